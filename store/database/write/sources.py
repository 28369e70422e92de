"""Counting sources' token streams in and out, with their records and kept text in step."""

from itertools import count
from typing import NamedTuple, Self

import numpy as np
from sqlalchemy import update

from ...counting.tallies import Tally
from ...errors import InputError
from ...text.marks import END_ID, UNKNOWN_ID, Ids
from ..read.documents import listed, records_of, weighted_text
from ..schema import document_rows
from ..tables.sources import OpenRecord, Record, Source, Sources, pack_ids, sizes
from .revision import Revision


def require_text(record: Record, action: str, remedy: str) -> None:
    if record.source.is_imported:
        raise InputError(
            f"Cannot {action}: {record.source.name} was imported as counts. Import it again, "
            "leave it out, or remove that source first."
        )
    if not record.has_text:
        raise InputError(
            f"Cannot {action}: the store keeps no text of {record.source.name}, only its counts "
            f"(keep_text=False). {remedy}"
        )


class KeptPart(NamedTuple):
    """What a source keeps of a part of its token stream."""

    sentences: int
    tokens: int
    packed: bytes

    @classmethod
    def of(cls, stream: Ids, *, keep_text: bool) -> Self:
        return cls(*sizes(stream), pack_ids(stream) if keep_text and len(stream) else b"")


class SourceWriter:
    """`sentences` and `tokens` total the text that was added."""

    def __init__(self, revision: Revision) -> None:
        self.revision = revision
        self._texts: list[tuple[int, int, bytes]] = []
        self._growth: list[tuple[int, int, int]] = []
        self._unwritten_tokens = 0
        self.sources = Sources(revision.connection)
        self.sentences = 0
        self.tokens = 0

    def open(
        self, source: Source, *, has_text: bool = True, copy_of: Record | None = None
    ) -> OpenRecord:
        keep_text = has_text and self.revision.database.settings.keep_text
        record = self.sources.add(source, keep_text=keep_text, copy_of=copy_of)
        self.revision.documents.added([-record.id])
        return record

    def keep(
        self, stream: Ids, record: OpenRecord | None, repeats: Tally | int | None = None
    ) -> None:
        """Record the next part of a source's text. Of unnamed text, only that there was some.

        `repeats` is how often its tokens were counted, if not once.
        """
        self.keep_part(KeptPart.of(stream, keep_text=bool(record and record.keeps_text)), record)
        if repeats is not None:
            more = np.broadcast_to(np.subtract(repeats, 1), stream.shape)
            self.sentences += int(more[stream == END_ID].sum())
            self.tokens += int(more[stream != END_ID].sum())

    def keep_part(self, part: KeptPart, record: OpenRecord | None) -> None:
        self.sentences += part.sentences
        self.tokens += part.tokens
        if not record:
            self.revision.adds_unnamed |= part.tokens > 0
            return
        if part.packed:
            self._texts.append((record.id, record.position, part.packed))
        self.grow(record, part.sentences, part.tokens)
        self._unwritten_tokens += part.sentences + part.tokens
        if self._unwritten_tokens > self.revision.block_size // 2:
            self.flush()

    def grow(self, record: OpenRecord, sentences: int, tokens: int) -> None:
        self._growth.append((sentences, tokens, record.id))
        record.position += sentences + tokens

    def take_back_end(self, stream: Ids, record: OpenRecord) -> None:
        """Uncount a source's last sentences, of which `stream` is a fresh reading."""
        if len(stream):
            if record.keeps_text:  # What was counted may differ, if a word has been forgotten.
                stream = self.sources.cut_text(record.id, sizes(stream)[0])
            self.revision.count(stream, -1)
            sentences, tokens = sizes(stream)
            self.grow(record, -sentences, -tokens)

    def take_back(self, record: Record) -> None:
        """Uncount a whole source, whose text must have been kept, and drop its record."""
        self.revision.documents.changing_source(record.id)
        for stream, repeats in weighted_text(self.revision.connection, record.id):
            self.revision.count(stream, -1, repeats)
        self.sources.drop(record)

    def set_aside(self, record: Record) -> Record:
        """Free a record's name for another text. Its own text stays counted."""
        old = record.source
        names = (f"{old.last_name} (earlier {number})" for number in count(record.id))
        name = next(name for name in names if not self.sources.named(name, is_file=old.is_file))
        source = old._replace(name=name, earlier_name=old.last_name, stamp=None)
        self.sources.rewrite(record.id, source)
        return record._replace(source=source)

    def mask(self, source_id: int, words: list[int]) -> bool:
        """Put `<unk>` for these words in a source's kept text. Return whether it had any."""
        places: list[Tally] = []
        for position, stream in self.sources.parts(source_id):
            if (is_word := np.isin(stream, words)).any():
                if not places:
                    self.revision.documents.changing_source(source_id)
                masked = pack_ids(np.where(is_word, UNKNOWN_ID, stream))
                self.sources.keep_text([(source_id, position, masked)])
                places.append(position + np.flatnonzero(is_word))
        if places and (records := records_of(self.revision.connection, source_id)):
            holders = np.unique(records.stops.searchsorted(np.concatenate(places), "right"))
            self.drop_digests(records.numbers[holders].tolist())
        return bool(places)

    def drop_digests(self, numbers: list[int]) -> None:
        """A record's digest would confirm a guess at a word that it has lost."""
        chosen = document_rows.c.id.in_(listed(numbers))
        self.revision.connection.execute(update(document_rows).values(digest=None).where(chosen))

    def flush(self) -> None:
        """Write the records and text that are held back, since many at once are quicker."""
        self.sources.grow(self._growth)
        self.sources.keep_text(self._texts)
        self._growth, self._texts, self._unwritten_tokens = [], [], 0

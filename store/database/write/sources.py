"""Counting sources' token streams in and out, with their records and kept text in step."""

from typing import NamedTuple, Self

from ...errors import InputError
from ...text.marks import Ids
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
    """`sentences` and `tokens` total what was added."""

    def __init__(self, revision: Revision) -> None:
        self._revision = revision
        self._texts: list[tuple[int, int, bytes]] = []
        self._growth: list[tuple[int, int, int]] = []
        self._unwritten_tokens = 0
        self.sources = Sources(revision.connection)
        self.sentences = 0
        self.tokens = 0

    def open(self, source: Source, *, has_text: bool = True, time: str | None = None) -> OpenRecord:
        keep_text = has_text and self._revision.database.settings.keep_text
        return self.sources.add(source, keep_text=keep_text, time=time)

    def add(self, stream: Ids, record: OpenRecord | None) -> None:
        """Count the next part of a text, which with a record belongs to that source."""
        self._revision.count(stream, 1)
        sentences, tokens = self.keep(stream, record) if record else sizes(stream)
        self.sentences += sentences
        self.tokens += tokens

    def keep(self, stream: Ids, record: OpenRecord) -> tuple[int, int]:
        """Add to a source a part that is counted already, and return that part's sizes."""
        part = KeptPart.of(stream, keep_text=record.keeps_text)
        self._keep(part, record)
        return part.sentences, part.tokens

    def add_counted(self, part: KeptPart, record: OpenRecord) -> None:
        """Add the next part of a source that others count."""
        self._keep(part, record)
        self.sentences += part.sentences
        self.tokens += part.tokens

    def _keep(self, part: KeptPart, record: OpenRecord) -> None:
        if part.packed:
            self._texts.append((record.id, record.position, part.packed))
        self.grow(record, part.sentences, part.tokens)
        self._unwritten_tokens += part.sentences + part.tokens
        if self._unwritten_tokens > self._revision.block_size // 2:
            self.flush()

    def grow(self, record: OpenRecord, sentences: int, tokens: int) -> None:
        self._growth.append((sentences, tokens, record.id))
        record.position += sentences + tokens

    def take_back_end(self, stream: Ids, record: OpenRecord) -> None:
        """Uncount a source's last sentences, of which `stream` is a fresh reading."""
        if len(stream):
            if record.keeps_text:  # What was counted may differ, if a word has been forgotten.
                stream = self.sources.cut_text(record.id, sizes(stream)[0])
            self._revision.count(stream, -1)
            sentences, tokens = sizes(stream)
            self.grow(record, -sentences, -tokens)

    def take_back(self, record: Record) -> None:
        """Uncount a whole source, whose text must have been kept, and drop its record."""
        for stream in self.sources.text(record.id):
            self._revision.count(stream, -1)
        self.sources.drop(record)

    def flush(self) -> None:
        """Write the records and text that are held back, since many at once are quicker."""
        self.sources.grow(self._growth)
        self.sources.keep_text(self._texts)
        self._growth, self._texts, self._unwritten_tokens = [], [], 0

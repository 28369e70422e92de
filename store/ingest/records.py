"""Taking records in as documents: only those whose text is new to the store are counted."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import select

from ..corpus.field_values import cell_text, weight_of
from ..corpus.readers.fields import Row, plain_name
from ..corpus.readers.options import ReadOptions
from ..database.read.documents import Documents, chosen_documents, document_text
from ..database.schema import document_rows
from ..database.sqlite.bulk import ListedQuery
from ..database.sqlite.connection import PARAMETER, to_sql
from ..database.tables.sources import OpenRecord
from ..database.write.documents import DocumentWriter
from ..errors import InputError
from ..text.marks import END_ID, Ids, Text
from ..text.passages import Part, sentence_parts
from ..text.tokenizers import Tokenizer, first_unstorable
from .encode import RECORD_END, RecordEncoder
from .forgotten import forgotten_words
from .found_file import options_of
from .metadata import MetadataWriter
from .pipeline import Ingest
from .similarity import Sentences
from .versions import count_as_unknown

_BATCH_ROWS = 4096
# A new export that lacks more records than this, and most of them, may be only the latest batch.
_MOST_DROPPED_UNASKED = 20


class _Held(NamedTuple):
    """A record that the store has."""

    key: str | None
    id: int
    source_id: int
    digest: int | None
    weight: int
    ordinal: int | None


_SELECT_HELD = select(*(document_rows.c[name] for name in _Held._fields))
_OF_SOURCE = to_sql(
    _SELECT_HELD.where(document_rows.c.source_id == PARAMETER, document_rows.c.id > 0)
)
_WITH_KEYS = ListedQuery(_SELECT_HELD, document_rows.c.key)


class _Given(NamedTuple):
    """A record as it is read. `digest` is None if it has no text, and only brings metadata."""

    key: str | None
    digest: int | None
    weight: int
    ordinal: int
    cells: list[str]


@dataclass
class Intake:
    """One file or batch, and the source that it goes to.

    Attributes:
        is_whole: Whether it has all of the source's records, as a file does.
        erased: The places of records that were removed from this very file.
        keeps_absent: Whether the source keeps the records that it lacks. None if nobody said.
        takes_over: Whether its ids are known to mean the records of other sources too.
        is_reread: Whether its text is now read by other options, so that all is counted again.
    """

    name: str
    options: ReadOptions
    record: OpenRecord
    corpus: str | None
    is_whole: bool
    erased: frozenset[int] = field(default_factory=frozenset)
    keeps_absent: bool | None = None
    takes_over: bool = False
    is_reread: bool = False


def _digest(text: Text) -> int:
    written = text if isinstance(text, str) else "\0" + "\0".join(text)
    return int.from_bytes(hashlib.sha256(written.encode()).digest()[:8], signed=True)


def digests_agree(work: Ingest, source_id: int, rows: list[Row]) -> bool:
    """Whether a source's records are each in their old place, as far as digests are left."""
    digests = dict(enumerate((text is not None and _digest(text) for text, _ in rows), 1))
    held = map(_Held._make, work.revision.connection.rows(_OF_SOURCE, [source_id]))
    return all(one.digest in (None, digests.get(one.ordinal or 0)) for one in held)


def has_lost_word(work: Ingest, source_id: int) -> bool:
    rows = document_rows.c
    masked = select(rows.id).filter_by(source_id=source_id, digest=None).where(rows.id > 0)
    return work.revision.connection.execute(masked.limit(1)).first() is not None


class RecordReader:
    """Sorts each record into counted afresh, staying, or moving here from another source."""

    def __init__(self, work: Ingest, encoder: RecordEncoder, intake: Intake) -> None:
        self._work, self._encoder, self._intake = work, encoder, intake
        self._writer, self._connection = work.writer, work.revision.connection
        self._documents = DocumentWriter(work.writer)
        self._source_id = intake.record.id
        self._fresh: list[_Given] = []
        self._staying: list[tuple[_Given, _Held]] = []
        self._moving: list[tuple[_Given, _Held]] = []
        self._outdated: list[tuple[_Given, _Held]] = []
        self._seen: dict[str, _Given] = {}
        self.has_relabelled = False
        # The source's own records that have not been met yet, by id or else by digest.
        self._unmet: defaultdict[str | int | None, list[_Held]] = defaultdict(list)
        rows = self._connection.rows(_OF_SOURCE, [self._source_id]) if intake.is_whole else []
        for held in map(_Held._make, reversed(rows)):
            is_keyed = intake.options.id_field and held.key
            self._unmet[held.key if is_keyed else held.digest].append(held)
        self._held_before = len(rows)

    def read(self, rows: Iterable[Row], tokenizer: Tokenizer) -> bool:
        """Bring the store in step with these rows. Return whether any text came or went."""
        record, metadata = self._intake.record, MetadataWriter(self._work, self._intake.options)
        start = record.position
        texts = sentence_parts(tokenizer, self._fresh_texts(iter(rows)))
        sentences, tokens = self._count(self._work.tokenizer.passages(_ended(texts), tokenizer))
        absent = self._absent()
        moving = self._copy_moving()
        self._writer.flush()
        arriving = self._fresh + [given for given, _ in self._moving]
        everyone = arriving + [given for given, _ in self._staying]
        columns = metadata.columns(
            self._intake.name,
            {
                name: [given.cells[place] for given in everyone]
                for place, name in enumerate(self._intake.options.kept_meta)
            },
            replacing=[self._source_id] * (self._intake.is_whole and not self._intake.keeps_absent),
        )
        own: dict[str, Sequence[Any]] = {
            "sentences": sentences + moving.sentences.tolist(),
            "tokens": tokens + moving.tokens.tolist(),
            **{name: [one[at] for one in arriving] for at, name in enumerate(_Given._fields[:4])},
        }
        if not self._intake.is_whole:
            own["ordinal"] = self._later_ordinals(len(arriving))
        new = {one.column: values[: len(arriving)] for one, values in columns.items()}
        numbers = self._documents.add(self._source_id, start, own | new)
        earlier = {given.ordinal: held.id for given, held in self._outdated + self._moving}
        pairs = zip(numbers, arriving, strict=True) if earlier else ()
        heirs = {number: earlier[one.ordinal] for number, one in pairs if one.ordinal in earlier}
        self._documents.inherit(heirs, apart_from=columns)
        self._update_staying(metadata, {f: v[len(arriving) :] for f, v in columns.items()})
        leaving = [held for _, held in self._outdated] + absent
        self._keep_forgotten_out(leaving, numbers[: len(self._fresh)])
        if leaving or self._moving:
            self._documents.take_back(self._chosen(leaving))
            gone = self._chosen(leaving + [held for _, held in self._moving])
            self._documents.cut(gone, rereading=self._source_id)
        self._note(len(absent))
        self.has_relabelled = metadata.has_changed
        return bool(arriving or leaving)

    def _chosen(self, held: list[_Held]) -> Documents:
        return chosen_documents(self._connection, numbers=[one.id for one in held])

    def _fresh_texts(self, rows: Iterator[Row]) -> Iterator[Text]:
        intake, numbered = self._intake, enumerate(rows, 1)
        while batch := list(islice(numbered, _BATCH_ROWS)):
            read = [
                (text, self._given(ordinal, text, values))
                for ordinal, (text, values) in batch
                if ordinal not in intake.erased and not (text is None and intake.is_whole)
            ]
            elsewhere = self._elsewhere(given.key for _, given in read)
            for text, given in read:
                if given.key and self._is_repeated(given.key, given):
                    continue
                held = self._met(given) or elsewhere.get(given.key)
                if text is None:
                    if not held:
                        raise self._error(
                            given.ordinal,
                            f"it has no field {intake.options.field!r}",
                            "Give each new record its text",
                        )
                    self._staying.append((given, held))
                elif held and held[3:5] == given[1:3] and not intake.is_reread:
                    is_own = held.source_id == self._source_id
                    (self._staying if is_own else self._moving).append((given, held))
                else:
                    self._outdated += [(given, held)] if held else []
                    if given.weight:
                        self._fresh.append(given)
                        yield text

    def _given(self, ordinal: int, text: Text | None, values: Sequence[Any]) -> _Given:
        options, cells = self._intake.options, list(map(cell_text, values))
        weight = weight_of(cell := cells.pop()) if options.weight_field and text is not None else 1
        if weight is None:
            raise self._error(
                ordinal,
                f"its weight is {cell[:40]!r}",
                "Give each record a whole number from 0 to 1,000,000,000,000",
            )
        key = cells[len(options.kept_meta)] if options.id_field else None
        if key is not None and (not key or first_unstorable(key) >= 0):
            raise self._error(ordinal, f"it has no usable {options.id_field}", "Give it an id")
        return _Given(key, None if text is None else _digest(text), weight, ordinal, cells)

    def _error(self, ordinal: int, problem: str, remedy: str) -> InputError:
        return InputError(f"{self._intake.name}, record {ordinal}: {problem}. {remedy}.")

    def _is_repeated(self, key: str, given: _Given) -> bool:
        first = self._seen.setdefault(key, given)
        if first is not given and first._replace(ordinal=given.ordinal) != given:
            raise self._error(
                given.ordinal,
                f"its id {key[:60]!r} is that of record {first.ordinal} too",
                "Name an id field that differs for each record, or leave one of the two out",
            )
        return first is not given

    def _met(self, given: _Given) -> _Held | None:
        unmet = self._unmet.get(given.key) if given.key else None
        unmet = unmet or self._unmet.get(given.digest)
        return unmet.pop() if unmet and given.digest is not None else None

    @cached_property
    def _kindred(self) -> set[int]:
        """The sources whose ids mean the same: they have this label, and this name for the id."""
        name = plain_name(self._intake.options.id_field or "")
        kindred = {
            record.id
            for record in self._writer.sources.with_ids()
            if record.source.corpus == self._intake.corpus
            and plain_name(options_of(record.source).id_field or "") == name
        }
        own = {self._source_id}
        return kindred - own if self._intake.is_whole else kindred | own

    def _elsewhere(self, keys: Iterable[str | None]) -> dict[str | None, _Held]:
        if not self._intake.options.id_field or not self._kindred:
            return {}
        wanted = [key for key in keys if key and key not in self._unmet]
        found = map(_Held._make, _WITH_KEYS.rows(self._connection, wanted))
        return {held.key: held for held in found if held.source_id in self._kindred}

    def _count(self, passages: Iterable[bytes]) -> tuple[list[int], list[int]]:
        """Count and keep the fresh records' text. Return the sentences and tokens of each."""
        lengths, sentences = [0], [0]
        for stream, sizes in self._encoder.streams(passages):
            first = len(lengths) - 1
            weights = None
            if self._intake.options.weight_field:
                each = [given.weight for given in self._fresh[first : first + len(sizes)]]
                weights = np.repeat(each, sizes[: len(each)])
            self._work.revision.count(stream, 1, weights)
            self._writer.keep(stream, self._intake.record, weights)
            ends = np.flatnonzero(stream == END_ID).searchsorted(sizes.cumsum())
            for totals, more in ((lengths, sizes), (sentences, np.diff(ends, prepend=0))):
                totals[first:] = [totals[first] + int(more[0]), *more[1:].tolist()]
        return sentences[:-1], np.subtract(lengths, sentences)[:-1].tolist()

    def _absent(self) -> list[_Held]:
        """The records to drop. Refuses where they, or those replaced, may be other records."""
        intake = self._intake
        replaced = [held for _, held in self._outdated if held.source_id != self._source_id]
        if not intake.takes_over and len(replaced) > 3 * len(self._moving):
            other = self._writer.sources.numbered(replaced[0].source_id).source.name
            raise InputError(
                f"{intake.name} has ids that {other} has too, such as {replaced[0].key!r}, but "
                "with other text. Nothing was changed. If they are new versions of those records, "
                'give --replace (reused="replace" in Python). If it is another table, ingest it '
                "with a label of its own, by --corpus."
            )
        absent = [held for unmet in self._unmet.values() for held in unmet]
        met = self._held_before - len(absent)
        if intake.keeps_absent:
            self._documents.put("ordinal", [held.id for held in absent], [None] * len(absent))
            return []
        is_unclear = not met or len(absent) > max(met, _MOST_DROPPED_UNASKED)
        if absent and is_unclear and intake.keeps_absent is None:
            raise InputError(
                f"{intake.name} lacks {len(absent):,} of the {self._held_before:,} records that "
                "were ingested under that name, so it may be a rewrite or a new batch. Nothing "
                "was changed. Give --replace to drop those, or --keep-earlier to keep them "
                '(reused="replace" or "keep" in Python). The choice is remembered for that file.'
            )
        return absent

    def _copy_moving(self) -> Documents:
        """Their text is counted already, so it is only kept anew."""
        self._moving.sort(key=lambda pair: (pair[1].source_id, pair[1].id))
        moving, record = self._chosen([held for _, held in self._moving]), self._intake.record
        if record.keeps_text:
            for stream, _ in document_text(self._connection, moving):
                self._writer.keep(stream, record, 0)
        else:
            self._writer.grow(record, int(moving.sentences.sum()), int(moving.tokens.sum()))
        return moving

    def _later_ordinals(self, count: int) -> range:
        last = select(document_rows.c.ordinal).filter_by(source_id=self._source_id)
        last = last.order_by(document_rows.c.id.desc()).limit(1)
        first = (self._connection.execute(last).scalar() or 0) + 1
        return range(first, first + count)

    def _update_staying(self, metadata: MetadataWriter, columns: dict[Any, list[Any]]) -> None:
        numbers = [held.id for _, held in self._staying]
        for one, values in columns.items():
            metadata.put(one, numbers, values)
        for name in ("key", "ordinal") if self._intake.is_whole else ():
            of = attrgetter(name)
            changed = {held.id: of(new) for new, held in self._staying if of(new) != of(held)}
            self._documents.put(name, list(changed), list(changed.values()))

    def _keep_forgotten_out(self, leaving: list[_Held], fresh: range) -> None:
        """A record that lost a word has no digest, so it is read again, with that word."""
        if fresh and (masked := [held for held in leaving if held.digest is None]):
            old, new = self._chosen(masked), chosen_documents(self._connection, numbers=fresh)
            before, after = (Sentences(partial(self._text, one)) for one in (old, new))
            if words := forgotten_words(before, after, self._work.revision.vocabulary.first_new_id):
                count_as_unknown(self._writer, self._source_id, words)
                self._work.revision.erase()

    def _text(self, documents: Documents) -> Iterator[Ids]:
        return (stream for stream, _ in document_text(self._connection, documents))

    def _note(self, removed: int) -> None:
        figures = {
            "new": max(len(self._fresh) - len(self._outdated), 0),
            "changed": len(self._outdated),
            "unchanged": len(self._staying) + len(self._moving),
            "removed": removed,
        }
        for name, figure in figures.items():
            self._work.report.records[name] = self._work.report.records.get(name, 0) + figure


def _ended(parts: Iterable[Part]) -> Iterator[Part]:
    for part in parts:
        yield part
        yield RECORD_END

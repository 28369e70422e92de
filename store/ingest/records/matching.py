"""Taking records in as documents: only those whose text is new to the store are counted."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import select

from ...corpus.readers.fields import Row, plain_name
from ...corpus.readers.options import ReadOptions
from ...database.read.documents import Documents, chosen_documents, document_text, numbers_in_source
from ...database.schema import document_rows
from ...database.sqlite.bulk import ListedQuery
from ...database.sqlite.connection import PARAMETER, to_sql
from ...database.tables.sources import OpenRecord
from ...database.write.documents import DocumentWriter
from ...errors import InputError
from ...text.marks import END_ID, Ids, Text
from ...text.passages import TEXT_END, Part, sentence_parts
from ...text.tokenizers import Tokenizer
from ..encode import RecordEncoder
from ..forgotten import forgotten_words
from ..found_file import options_of
from ..pipeline import Ingest
from ..resemblance import Sentences
from ..versions import count_as_unknown
from .given import GivenRecords, digests_of
from .metadata import MetadataWriter

# A new export that lacks more records than this, and most of them, may be only the latest batch.
_MOST_DROPPED_UNASKED = 20


# A record that the store has, as a plain row, since there may be millions.
Held = tuple[Any, ...]
_HELD_COLUMNS = "key", "id", "source_id", "digest", "weight", "ordinal"
_KEY, _NUMBER, _SOURCE, _DIGEST, _WEIGHT, _ORDINAL = range(len(_HELD_COLUMNS))

_SELECT_HELD = select(*(document_rows.c[name] for name in _HELD_COLUMNS))
_OF_SOURCE = to_sql(
    _SELECT_HELD.where(document_rows.c.source_id == PARAMETER, document_rows.c.id > 0)
)
_LAST_ORDINAL = to_sql(
    select(document_rows.c.ordinal)
    .where(document_rows.c.source_id == PARAMETER)
    .order_by(document_rows.c.id.desc())
    .limit(1)
)
_WITH_KEYS = ListedQuery(_SELECT_HELD, document_rows.c.key)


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


def digests_agree(work: Ingest, source_id: int, rows: list[Row]) -> bool:
    """Whether a source's records are each in their old place, as far as digests are left."""
    digests = dict(enumerate(digests_of(text for text, _ in rows), 1))
    held = work.revision.connection.rows(_OF_SOURCE, [source_id])
    return all(one[_DIGEST] in (None, digests.get(one[_ORDINAL])) for one in held)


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
        self._given = GivenRecords(intake.name, intake.options)
        # By their place among the given records, with the record that each was before.
        self._fresh: list[int] = []
        self._staying: dict[int, Held] = {}
        self._moving: dict[int, Held] = {}
        self._outdated: dict[int, Held] = {}
        self.has_relabelled = False
        self._own = self._connection.rows(_OF_SOURCE, [self._source_id]) if intake.is_whole else []
        # Its own records that have not been met yet: by id, or else by digest.
        self._by_key = {held[_KEY]: held for held in self._own if intake.options.id_field}
        self._by_key.pop(None, None)
        self._by_digest: defaultdict[int | None, list[Held]] = defaultdict(list)
        for held in reversed(self._own) if len(self._by_key) < len(self._own) else ():
            if held[_KEY] not in self._by_key:
                self._by_digest[held[_DIGEST]].append(held)

    def read(self, rows: Iterable[Row], tokenizer: Tokenizer) -> bool:
        """Bring the store in step with these rows. Return whether any text came or went."""
        start = self._intake.record.position
        texts = sentence_parts(tokenizer, self._fresh_texts(rows))
        sentences, tokens = self._count(self._work.tokenizer.passages(_ended(texts), tokenizer))
        absent = self._absent()
        if self._moving:
            moving = self._copy_moving()
            sentences += moving.sentences.tolist()
            tokens += moving.tokens.tolist()
        self._writer.flush()
        numbers = self._write_rows(start, sentences, tokens)
        leaving = [*self._outdated.values(), *absent]
        self._keep_forgotten_out(leaving, numbers[: len(self._fresh)])
        if leaving or self._moving:
            self._documents.take_back(self._chosen(leaving))
            gone = self._chosen([*leaving, *self._moving.values()])
            self._documents.cut(gone, rereading=self._source_id)
        self._note(len(absent))
        return bool(numbers or leaving)

    def _chosen(self, records: Iterable[Held]) -> Documents:
        return chosen_documents(self._connection, numbers=[held[_NUMBER] for held in records])

    def _fresh_texts(self, rows: Iterable[Row]) -> Iterator[Text]:
        intake, given = self._intake, self._given
        keys, digests, weights = given.keys, given.digests, given.weights
        for texts in given.batches(rows, intake.erased, needs_text=intake.is_whole):
            elsewhere = self._elsewhere(keys[place] for place in texts)
            for place, text in texts.items():
                held = self._by_key.pop(keys[place], None) or elsewhere.get(keys[place])
                if not held and (alike := self._by_digest.get(digests[place])):
                    held = alike.pop()
                is_same = (
                    held and held[_DIGEST] == digests[place] and held[_WEIGHT] == weights[place]
                )
                if held and (text is None or (is_same and not intake.is_reread)):
                    stays = text is None or held[_SOURCE] == self._source_id
                    (self._staying if stays else self._moving)[place] = held
                    continue
                if text is None:
                    problem = f"it has no field {intake.options.field!r}"
                    raise given.error(place, problem, "Give each new record its text")
                if held:
                    self._outdated[place] = held
                if weights[place]:
                    self._fresh.append(place)
                    yield text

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

    def _elsewhere(self, keys: Iterable[str | None]) -> dict[str | None, Held]:
        if not self._intake.options.id_field or not self._kindred:
            return {}
        wanted = [key for key in keys if key and key not in self._by_key]
        found = _WITH_KEYS.rows(self._connection, wanted)
        return {held[_KEY]: held for held in found if held[_SOURCE] in self._kindred}

    def _count(self, passages: Iterable[bytes]) -> tuple[list[int], list[int]]:
        """Count and keep the fresh records' text. Return the sentences and tokens of each."""
        lengths, sentences = [0], [0]
        for stream, sizes in self._encoder.streams(passages):
            first = len(lengths) - 1
            weights = None
            if self._intake.options.weight_field:
                each = [self._given.weights[at] for at in self._fresh[first : first + len(sizes)]]
                weights = np.repeat(each, sizes[: len(each)])
            self._work.revision.count(stream, 1, weights)
            self._writer.keep(stream, self._intake.record, weights)
            ends = np.flatnonzero(stream == END_ID).searchsorted(sizes.cumsum())
            for totals, more in ((lengths, sizes), (sentences, np.diff(ends, prepend=0))):
                totals[first:] = [totals[first] + int(more[0]), *more[1:].tolist()]
        return sentences[:-1], np.subtract(lengths, sentences)[:-1].tolist()

    def _absent(self) -> list[Held]:
        """The records to drop. Refuses where they, or those replaced, may be other records."""
        intake = self._intake
        replaced = [held for held in self._outdated.values() if held[_SOURCE] != self._source_id]
        if not intake.takes_over and len(replaced) > 3 * len(self._moving):
            other = self._writer.sources.numbered(replaced[0][_SOURCE]).source.name
            raise InputError(
                f"{intake.name} has ids that {other} has too, such as {replaced[0][_KEY]!r}, but "
                "with other text. Nothing was changed. If they are new versions of those records, "
                'give --replace (reused="replace" in Python). If it is another table, ingest it '
                "with a label of its own, by --corpus."
            )
        absent = [*self._by_key.values(), *chain.from_iterable(self._by_digest.values())]
        met = len(self._own) - len(absent)
        if intake.keeps_absent:
            self._documents.put("ordinal", [held[_NUMBER] for held in absent], [None] * len(absent))
            return []
        is_unclear = not met or len(absent) > max(met, _MOST_DROPPED_UNASKED)
        if absent and is_unclear and intake.keeps_absent is None:
            raise InputError(
                f"{intake.name} lacks {len(absent):,} of the {len(self._own):,} records that "
                "were ingested under that name, so it may be a rewrite or a new batch. Nothing "
                "was changed. Give --replace to drop those, or --keep-earlier to keep them "
                '(reused="replace" or "keep" in Python). The choice is remembered for that file.'
            )
        return absent

    def _copy_moving(self) -> Documents:
        """Their text is counted already, so it is only kept anew."""
        in_order = sorted(self._moving.items(), key=lambda it: (it[1][_SOURCE], it[1][_NUMBER]))
        self._moving = dict(in_order)
        moving, record = self._chosen(self._moving.values()), self._intake.record
        if record.keeps_text:
            for stream, _ in document_text(self._connection, moving):
                self._writer.keep(stream, record, 0)
        else:
            self._writer.grow(record, int(moving.sentences.sum()), int(moving.tokens.sum()))
        return moving

    def _write_rows(self, start: int, sentences: list[int], tokens: list[int]) -> range:
        """Add the rows of the records that arrive, and update those that stay."""
        intake, given, arriving = self._intake, self._given, [*self._fresh, *self._moving]
        metadata, everyone = MetadataWriter(self._work, intake.options), [*arriving, *self._staying]
        columns = metadata.columns(
            intake.name,
            {name: _picked(cells, everyone) for name, cells in given.cells.items()},
            replacing=[self._source_id] * (intake.is_whole and not intake.keeps_absent),
        )
        first = 1 if intake.is_whole else self._last_ordinal() + 1
        rows = {
            "sentences": sentences,
            "tokens": tokens,
            "key": _picked(given.keys, arriving),
            "digest": _picked(given.digests, arriving),
            "weight": _picked(given.weights, arriving),
            "ordinal": [first + place for place in arriving],
            **{one.column: values[: len(arriving)] for one, values in columns.items()},
        }
        numbers = self._documents.add(self._source_id, start, rows)
        earlier = self._outdated | self._moving
        pairs = zip(numbers, arriving, strict=True) if earlier else ()
        heirs = {number: earlier[place][_NUMBER] for number, place in pairs if place in earlier}
        self._documents.inherit(heirs, apart_from=columns)
        staying = [held[_NUMBER] for held in self._staying.values()]
        for one, values in columns.items() if staying else ():
            metadata.put(one, staying, values[len(arriving) :])
        self.has_relabelled = metadata.has_changed
        if intake.is_whole:
            for at, now in ((_KEY, given.keys), (_ORDINAL, range(1, len(given.keys) + 1))):
                changed = {h[_NUMBER]: now[p] for p, h in self._staying.items() if h[at] != now[p]}
                self._documents.put(_HELD_COLUMNS[at], list(changed), list(changed.values()))
        return numbers

    def _last_ordinal(self) -> int:
        rows = self._connection.rows(_LAST_ORDINAL, [self._source_id])
        return (rows[0][0] or 0) if rows else 0

    def _keep_forgotten_out(self, leaving: list[Held], fresh: range) -> None:
        """A record that lost a word has no digest, so it is read again, with that word."""
        if not fresh or not (masked := [held for held in leaving if held[_DIGEST] is None]):
            return
        first_new_id = self._work.revision.vocabulary.first_new_id
        heirs = {
            self._outdated[place][_NUMBER]: number
            for place, number in zip(self._fresh, fresh, strict=True)
            if place in self._outdated and self._outdated[place][_DIGEST] is None
        }
        texts = self._texts_by_number([*heirs, *heirs.values()])
        words, unexplained = set[int](), []
        for held in masked:
            pair = [texts.get(number) for number in (held[_NUMBER], heirs.get(held[_NUMBER]))]
            before, after = (Sentences(partial(iter, one or ())) for one in pair)
            if all(pair) and (found := forgotten_words(before, after, first_new_id)):
                words.update(found)
            else:  # Its text may have another id now, as where ids are the numbers of rows.
                unexplained.append(held)
        if unexplained:
            old, new = self._chosen(unexplained), chosen_documents(self._connection, numbers=fresh)
            before, after = (Sentences(partial(self._text, one)) for one in (old, new))
            # Under another id it is likelier to be other text, so a word that the store has stays.
            least = first_new_id if self._intake.options.id_field else 0
            words.update(w for w in forgotten_words(before, after, first_new_id) if w >= least)
        if lost := self._in_no_other_record(sorted(words), fresh):
            count_as_unknown(self._writer, self._source_id, lost)
            self._work.revision.erase()

    def _in_no_other_record(self, words: list[int], fresh: range) -> list[int]:
        """`forget` took every occurrence, so it is no word that another record still has."""
        if min(words, default=sys.maxsize) < self._work.revision.vocabulary.first_new_id:
            numbers = numbers_in_source(self._connection, self._source_id)[1:]
            others = [number for number in numbers if number not in fresh]
            for stream in self._text(chosen_documents(self._connection, numbers=others)):
                words = np.setdiff1d(words, stream).tolist()
        return words

    def _texts_by_number(self, numbers: list[int]) -> dict[int | None, list[Ids]]:
        documents = chosen_documents(self._connection, numbers=numbers)
        parts = defaultdict[int, list[Ids]](list)
        for stream, owners in document_text(self._connection, documents):
            starts = np.flatnonzero(np.diff(owners, prepend=-1))
            for owner, part in zip(owners[starts], np.split(stream, starts[1:]), strict=True):
                parts[int(documents.numbers[owner])].append(part)
        return {number: [np.concatenate(own)] for number, own in parts.items()}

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


def _picked(column: list[Any], places: list[int]) -> list[Any]:
    return list(map(column.__getitem__, places))


def _ended(parts: Iterable[Part]) -> Iterator[Part]:
    for part in parts:
        yield part
        yield TEXT_END

"""Each occurrence of a phrase, with the words round it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import exists, select

from ...database.handle import Database
from ...database.read.documents import Numbers, document_names, document_values, fields, find_field
from ...database.schema import document_rows
from ...database.sqlite.connection import to_sql
from ...errors import OptionError
from ...estimators.options import whole
from ...text.marks import Ids
from ..kept_text import KeptText, Labels
from ..patterns import Step, words_of
from ..word_keys import WordKeys
from .line_order import SORTS, LineSorter, Rows, first_rows, sampled_rows
from .phrases import Hits, Phrase, find, longest_match
from .stored_matches import stored_matches

WIDEST = 1000
_OPENING_TOKENS = 1 << 18


class _Line(NamedTuple):
    source: str
    sentence: int
    left: tuple[str, ...]
    match: tuple[str, ...]
    right: tuple[str, ...]


class Line(_Line):
    """A row of `Store.concordance`: one occurrence of a phrase.

    Attributes:
        source: The name of the source that it is in.
        sentence: The sentence's number in its document, from 1. Blank lines are not sentences.
        left: The words before the phrase.
        match: The phrase, as it is spelled there.
        right: The words after it.
        document: The document's name, such as `reviews.csv#17` for the record with that id, or else
            in that place. It is read by name only: a row unpacks into the five above.
        metadata: The document's fields by name, such as `year`. It too is read by name only.
    """

    document = ""
    metadata: Mapping[str, Any] = MappingProxyType({})

    def _asdict(self) -> dict[str, Any]:
        metadata = {"metadata": self.metadata} if self.metadata else {}
        return {**super()._asdict(), "document": self.document, **metadata}

    def __repr__(self) -> str:
        return f"Line({', '.join(f'{name}={value!r}' for name, value in self._asdict().items())})"


def concordance(
    database: Database,
    steps: list[Step],
    width: int,
    corpus: Labels,
    *,
    limit: int | None,
    sort: str | None,
    sample: int | None,
    seed: int,
    across_sentences: bool,
    meta: str | Iterable[str] | None,
    where: str | None,
    ignore_case: bool,
) -> list[Line]:
    """Answer `Store.concordance`."""
    width, seed = whole(width, "a width", least=0, most=WIDEST), whole(seed, "a seed", least=0)
    limit = None if limit is None else whole(limit, "a limit", least=0)
    sample = None if sample is None else whole(sample, "a sample's size", least=0)
    if sort is not None and sort not in SORTS:
        raise OptionError(f"Cannot sort by {sort!r}. Use one of {', '.join(SORTS)}.")
    with database.reading() as connection:
        text = KeptText(connection, where, corpus)
        if meta is None:
            names = [field.name for field in fields(connection) if field.name.lower() != "id"]
        else:
            given = [meta] if isinstance(meta, str) else meta
            names = [find_field(connection, name).name for name in given]
        text.warn_if_partial()
        as_written, lowered = (WordKeys(database, connection, it) for it in (False, True))
        words, blocks = lowered if ignore_case else as_written, text.blocks()
        rows = Rows(text, width, longest_match(steps), bool(across_sentences))
        if (
            limit
            and (sort, sample) == (None, None)
            and any(map(words.must_read_all, words_of(steps)))
        ):
            opening = next(blocks, np.zeros(0, np.int32))
            if len(early := _in_opening(opening, words, steps, rows, limit)) == limit:
                return list(_lines(rows, as_written, early, names))
            blocks = chain([opening], blocks)
        phrase = Phrase(words, steps)
        found = find(blocks, [phrase], rows.reach, rows.reach)
        if len(steps) <= database.settings.order and phrase.has_few_forms:
            found = _until(found, stored_matches(connection, phrase).total())
        is_sorted = width or sort == "match"
        sorter = LineSorter(rows, lowered, sort, limit) if sort and is_sorted else None
        if sample is not None:
            drawn = sampled_rows(found, rows, sample, seed)
            chosen = sorter.sorted(drawn) if sorter else drawn[:limit]
        else:
            chosen = sorter.first_of(found) if sorter else first_rows(found, rows, limit)
        return list(_lines(rows, as_written, chosen, names))


def _in_opening(text: Ids, words: WordKeys, steps: list[Step], rows: Rows, limit: int) -> Numbers:
    """The first lines often lie at the text's start, which has few of the store's words."""
    text = text[:_OPENING_TOKENS]
    phrase = Phrase(words.among(np.flatnonzero(np.bincount(text))), steps)
    found = first_rows(find([text], [phrase], rows.reach, rows.reach), rows, limit)
    return found[found[:, 0] + phrase.longest + rows.reach < len(text)]


def _until(found: Iterator[Hits], most: int) -> Iterator[Hits]:
    """The text has no more hits than the store counted, so the rest of it need not be read."""
    while most > 0 and (hits := next(found, None)):
        most -= len(hits)
        yield hits


def has_records(database: Database) -> bool:
    """Whether any document is only a part of its source."""
    with database.reading() as connection:
        return bool(connection.value(to_sql(select(exists().where(document_rows.c.id > 0)))))


def _lines(rows: Rows, words: WordKeys, found: Numbers, field_names: list[str]) -> Iterator[Line]:
    text, documents = rows.text, rows.text.documents
    sentences_before = np.cumsum(documents.sentences) - documents.sentences
    owners = text.owners(found[:, 0])
    # A whole source's number as a document is its id, negated.
    sources, own = (-documents.sources[owners]).tolist(), documents.numbers[owners].tolist()
    names = document_names(text.connection, list({*sources, *own}))
    values = document_values(text.connection, list(set(own)), field_names) if field_names else {}
    sentences = (found[:, 1] - sentences_before[owners] + 1).tolist()
    spell: Callable[[int], Any] = words.spelled(found[:, 2:]).__getitem__
    parts = [found[:, rows.columns[part]] for part in ("left", "match", "right")]
    for source, document, sentence, *ids in zip(sources, own, sentences, *parts, strict=True):
        left, match, right = (tuple(map(spell, filter(None, part.tolist()))) for part in ids)
        line = Line(names[source], sentence, left[::-1], match, right)
        line.document = names[document]
        if values:
            line.metadata = values[document]
        yield line

"""The text that a store keeps, read as one stream of word ids, and phrases found in it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..database.sqlite.connection import Connection
from ..database.tables.sources import unpack_ids
from ..errors import InputError, OptionError
from ..text.marks import END, END_ID, NO_WORD, START, Ids
from .named import run_query
from .selection import Place, matching_ids

Integers = NDArray[np.int64]
# One corpus label or several. None stands for all the text.
Labels = str | Iterable[str] | None

_BLOCK_TOKENS = 1 << 16
_HITS_AT_A_TIME = 1 << 13

_SOURCES = """
SELECT id, name, corpus, sentences, tokens FROM source_records
WHERE EXISTS (SELECT 1 FROM source_tokens WHERE source_id = source_records.id) ORDER BY id
"""
_PARTS = "SELECT rowid, source_id FROM source_tokens ORDER BY source_id, position"


class KeptSource(NamedTuple):
    """A source whose text can be searched."""

    id: int
    name: str
    corpus: str | None
    sentences: int
    tokens: int


class Hits(NamedTuple):
    """Occurrences of a phrase. `sentences` and `positions` count from 0 over the whole stream.

    A row of `windows` starts at its position. It has the words before the phrase, the phrase and
    the words after, with `NO_WORD` for what is outside the sentence.
    """

    sentences: Integers
    positions: Integers
    windows: Ids


def kept_sources(connection: Connection) -> list[KeptSource]:
    """The sources that have text, in the order of ingest."""
    return list(map(KeptSource._make, connection.rows(_SOURCES)))


def tokens_without_text(connection: Connection) -> int:
    """How many counted tokens are in no kept text."""
    ((_, tokens, *_),) = run_query(connection, "sizes")
    return int(tokens - sum(source.tokens for source in kept_sources(connection)))


def _labelled(kept: list[KeptSource], corpus: str | Iterable[str]) -> list[KeptSource]:
    is_list = isinstance(corpus, Iterable) and not isinstance(corpus, str)
    wanted = list(corpus) if is_list else [str(corpus)]
    if not wanted:
        raise OptionError("The list of corpus labels is empty. Name one, or leave the list out.")
    labels = sorted({source.corpus for source in kept if source.corpus})
    for label in wanted:
        if label not in labels:
            raise OptionError(
                f"No kept text has the corpus label {label!r}. Labels here: "
                f"{', '.join(labels) or 'none; give one with `ingest --corpus`'}."
            )
    return [source for source in kept if source.corpus in wanted]


class KeptText:
    """All the sources that have text, or those with some corpus labels, in the order of ingest."""

    def __init__(self, connection: Connection, corpus: Labels = None) -> None:
        self.connection = connection
        kept = kept_sources(connection)
        if not kept:
            raise OptionError(
                f"The store {connection.name} keeps no text to search. Ingest files, or text with "
                "a source name, into a store that was not made with --no-keep-text."
            )
        self.sources = kept if corpus is None else _labelled(kept, corpus)
        self._starts = np.cumsum([0, *(source.sentences for source in self.sources)])

    def locate(self, sentences: Integers) -> tuple[Integers, Integers]:
        """Each sentence's place in `sources`, and its number there, from 1."""
        owners = np.searchsorted(self._starts, sentences, "right") - 1
        return owners, sentences - self._starts[owners] + 1

    def blocks(self) -> Iterator[Ids]:
        """Small sources are joined, since numpy's cost per call would outweigh their text."""
        parts, size = [], 0
        chosen = {source.id for source in self.sources}
        for row in (row for row, source in self.connection.rows(_PARTS) if source in chosen):
            packed = self.connection.value("SELECT ids FROM source_tokens WHERE rowid = ?", [row])
            parts.append(unpack_ids(packed))
            size += len(parts[-1])
            if size >= _BLOCK_TOKENS:
                yield np.concatenate(parts)
                parts, size = [], 0
        if parts:
            yield np.concatenate(parts)

    def spell(self, number: int) -> str:
        """The word that has this id."""
        return str(self.connection.value("SELECT word FROM words WHERE id = ?", [number]))

    def id_limit(self) -> int:
        """One more than the highest word id."""
        return int(self.connection.value("SELECT max(id) FROM words")) + 1

    def word_counts(self) -> Integers:
        """How often each id occurs."""
        counts = np.zeros(self.id_limit(), np.int64)
        for block in self.blocks():
            np.add.at(counts, block, 1)
        return counts

    def find(self, phrase: "Phrase", before: int = 0, after: int = 0) -> Iterator[Hits]:
        """The occurrences of a phrase, each with this many words before and after."""
        if not all(phrase.choices):
            return
        # One more each side, to see a sentence's edge.
        behind, ahead = before + 1, len(phrase.choices) + after + 1
        # A block is searched up to `ahead` from its end. The rest waits for the next one.
        carried: Ids = np.full(behind, END_ID, np.int32)
        position = sentence = 0
        for block in chain(self.blocks(), [np.full(ahead, END_ID, np.int32)]):
            text = np.concatenate([carried, block])
            size = max(len(text) - behind - ahead, 0)
            starts = phrase.starts(text, behind, size)
            is_end = text[behind : behind + size] == END_ID
            ends = np.flatnonzero(is_end) + behind if len(starts) else starts
            for at in range(0, len(starts), _HITS_AT_A_TIME):
                some = starts[at : at + _HITS_AT_A_TIME]
                yield Hits(
                    sentence + np.searchsorted(ends, some),
                    position + some - behind - before,
                    _windows(text, some, before, len(phrase.choices), after),
                )
            carried = text[size:]
            position += size
            sentence += int(np.count_nonzero(is_end))


class Phrase:
    """The ids that each word may have. It may start with `<s>` and end with `</s>`."""

    def __init__(
        self, connection: Connection, places: Sequence[Place], *, ignore_case: bool
    ) -> None:
        self._opens, self._closes = places[0] == (START,), places[-1] == (END,)
        words = places[self._opens : len(places) - self._closes]
        if not words or (START,) in words or (END,) in words:
            raise InputError(
                "A phrase needs a word, and lies within one sentence. Write <s> only first and "
                "</s> only last."
            )
        self.choices = [matching_ids(connection, w, ignore_case=ignore_case) for w in words if w]

    def starts(self, text: Ids, first: int, size: int) -> Integers:
        """Where the phrase begins, among the `size` places from `first`."""
        starts = np.flatnonzero(np.isin(text[first : first + size], self.choices[0], kind="sort"))
        starts += first
        rest = list(enumerate([*self.choices, *[[END_ID]] * self._closes]))[1:]
        for offset, ids in rest + [(-1, [END_ID])] * self._opens:
            starts = starts[np.isin(text[starts + offset], ids)]
        return starts


def _windows(text: Ids, starts: Integers, before: int, length: int, after: int) -> Ids:
    windows: Ids = text[starts[:, None] + np.arange(-before, length + after)]
    for outwards in (windows[:, :before][:, ::-1], windows[:, before + length :]):
        outwards[np.logical_or.accumulate(outwards == END_ID, axis=1)] = NO_WORD
    return windows

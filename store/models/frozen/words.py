"""A frozen model's vocabulary, as the tasks read one."""

import heapq
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...files.outputs import Access
from ...frozen.table import Table
from ...text.marks import END_ID, Ids
from ...text.prefixes import prefix_range
from ..vocabulary import ANY_COUNT, CountedVocabulary


class FrozenWords:
    """All of a table's words, or those from the id `first` up to `end`."""

    stamp = 0

    def __init__(
        self, table: Table, access: Access, first: int = END_ID, end: int | None = None
    ) -> None:
        self._table = table
        self._ids = slice(first, end or len(table.counts))
        self.access = access
        self.vocabulary_size = self._ids.stop - first

    @property
    def origin(self) -> Self:
        return self

    def vocabulary(self) -> CountedVocabulary:
        self._table.require_unchanged()
        return self._vocabulary

    def tokens(self) -> int:
        self._table.require_unchanged()
        return self._tokens

    def counts(self, words: list[str]) -> dict[str, int]:
        from ...frozen.word_index import numbers_of  # It loads numba.

        ids = numbers_of(self._table.index, len(self._table.counts), words)
        found = zip(words, ids.tolist(), self._table.counts.take(ids).tolist(), strict=True)
        first, end = self._ids.start, self._ids.stop
        return {word: count for word, number, count in found if first <= number < end}

    def known_among(self, words: set[str]) -> set[str]:
        return set(self.counts(list(words)))

    def seen_words(self, least: int = 0, most: int = ANY_COUNT) -> str:
        vocabulary = self.vocabulary()
        wanted = (vocabulary.counts >= least) & (vocabulary.counts <= most)
        return " ".join([*compress(vocabulary.words, wanted.tolist()), ""])

    def next_characters(self, prefix: str) -> list[str]:
        spelled, found = self._by_spelling[0], []
        at = bisect_right(spelled, prefix)
        while at < len(spelled) and spelled[at].startswith(prefix):
            found.append(spelled[at][len(prefix)])
            at = bisect_right(spelled, prefix_range(prefix + found[-1])[1], at + 1)
        return found

    def commonest_starting(self, prefixes: list[str], limit: int) -> list[str]:
        spelled, found = self._by_spelling[0], []
        for lowest, highest in map(prefix_range, prefixes):
            first = bisect_left(spelled, lowest)
            if first < len(spelled) and spelled[first] <= highest:
                found += spelled[first : bisect_right(spelled, highest, first)]
        counts = self.counts(found)
        return heapq.nlargest(limit, counts, key=counts.__getitem__)

    def start_with(self, ids: Ids, prefix: str) -> NDArray[np.bool_]:
        spelled, ranks = self._by_spelling
        lowest, highest = prefix_range(prefix)
        own = ranks.take(ids)
        return (own >= bisect_left(spelled, lowest)) & (own < bisect_right(spelled, highest))

    @cached_property
    def _vocabulary(self) -> CountedVocabulary:
        words, counts = self._table.words[self._ids], self._table.counts[self._ids]
        return CountedVocabulary(words, np.r_[self._ids], counts)

    @cached_property
    def _tokens(self) -> int:
        return int(self._table.counts[self._ids].sum())

    @cached_property
    def _by_spelling(self) -> tuple[list[str], NDArray[np.int32]]:
        """The words in order, and each id's place among them."""
        words = self._table.words
        ids = sorted(range(END_ID, len(words)), key=words.__getitem__)
        ranks = np.full(len(words), -1, np.int32)
        ranks[ids] = np.arange(len(ids))
        return [words[number] for number in ids], ranks

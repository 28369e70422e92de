"""A frozen model's vocabulary, as the tasks read one."""

from bisect import bisect_left, bisect_right
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...database.tables.words import prefix_range
from ...frozen.table import Table
from ...text.marks import END_ID, Ids
from ..reading import CountedVocabulary


class FrozenWords:
    stamp = 0

    def __init__(self, table: Table) -> None:
        self._table = table
        self.vocabulary_size = len(table.counts) - END_ID

    @property
    def origin(self) -> Self:
        return self

    def vocabulary(self) -> CountedVocabulary:
        return self._vocabulary

    def tokens(self) -> int:
        return self._tokens

    def counts(self, words: list[str]) -> dict[str, int]:
        from ...frozen.word_index import numbers_of  # It loads numba.

        ids = numbers_of(self._table.index, len(self._table.counts), words)
        found = zip(words, ids.tolist(), self._table.counts.take(ids).tolist(), strict=True)
        return {word: count for word, number, count in found if number > 0}

    def next_characters(self, prefix: str) -> list[str]:
        spelled, found = self._by_spelling[0], []
        at = bisect_right(spelled, prefix)
        while at < len(spelled) and spelled[at].startswith(prefix):
            found.append(spelled[at][len(prefix)])
            at = bisect_right(spelled, prefix_range(prefix + found[-1])[1], at + 1)
        return found

    def start_with(self, ids: Ids, prefix: str) -> NDArray[np.bool_]:
        spelled, ranks = self._by_spelling
        lowest, highest = prefix_range(prefix)
        own = ranks.take(ids)
        return (own >= bisect_left(spelled, lowest)) & (own < bisect_right(spelled, highest))

    @cached_property
    def _vocabulary(self) -> CountedVocabulary:
        words, counts = self._table.words, self._table.counts
        return CountedVocabulary(words[END_ID:], np.arange(END_ID, len(words)), counts[END_ID:])

    @cached_property
    def _tokens(self) -> int:
        return int(self._table.counts.sum())

    @cached_property
    def _by_spelling(self) -> tuple[list[str], NDArray[np.int32]]:
        """The words in order, and each id's place among them."""
        words = self._table.words
        ids = sorted(range(END_ID, len(words)), key=words.__getitem__)
        ranks = np.full(len(words), -1, np.int32)
        ranks[ids] = np.arange(len(ids))
        return [words[number] for number in ids], ranks

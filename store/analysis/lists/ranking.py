"""Keeping the best of more n-grams than fit in memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...counting.tallies import Tally, sort_order
from ...text.marks import NO_WORD
from ..word_keys import WordKeys

# Breaking ties takes the words' spellings, so it waits until there are this many.
_MOST_TIED = 1 << 14


class Ranking:
    """The `limit` n-grams with the highest scores, or all if it is -1. Ties go by spelling."""

    def __init__(self, words: WordKeys, order: int, limit: int) -> None:
        self._words, self._order, self._limit = words, order, limit
        self._tallies: list[Tally] = []
        self._scores: list[NDArray[Any]] = []
        # The score to reach, once the list is full.
        self.lowest: Any = None

    def add(self, tally: Tally, scores: NDArray[Any]) -> None:
        """Offer some n-grams that were not offered before, with any figures below their words."""
        if self.lowest is not None:
            is_high = scores >= self.lowest
            tally, scores = tally.compress(is_high, axis=1), scores[is_high]
        self._tallies.append(tally)
        self._scores.append(scores)
        if not 0 <= self._limit <= sum(map(len, self._scores)):
            return
        tally, scores = self._joined()
        kept = np.zeros(0, np.intp)
        if self._limit:
            self.lowest = np.partition(scores, -self._limit)[-self._limit].item()
            kept = np.flatnonzero(scores >= self.lowest)
        self._tallies, self._scores = [tally.take(kept, axis=1)], [scores[kept]]
        if len(kept) > 2 * self._limit + _MOST_TIED:
            self.best()

    def best(self) -> Tally:
        """The list so far, best first. Something must have been offered, if only an empty tally."""
        tally, scores = self._joined()
        ranked = sort_order(self._words.ranks(tally[: self._order]))
        ranked = ranked[np.argsort(-scores[ranked], kind="stable")]
        ranked = ranked[: self._limit] if self._limit >= 0 else ranked
        self._tallies, self._scores = [tally.take(ranked, axis=1)], [scores[ranked]]
        return self._tallies[0]

    def rows(
        self, figures: Callable[[Tally], Iterable[NDArray[Any]]] | None = None
    ) -> Iterator[tuple[Any, ...]]:
        """The words of each n-gram, best first, and what is below them or else its `figures`.

        An n-gram that is shorter than the rest ends in `NO_WORD`, which is left out.
        """
        if not any(map(len, self._scores)):
            return iter(())
        best = self.best()
        ngrams, columns = best[: self._order], figures(best) if figures else best[self._order :]
        spelled: Iterator[tuple[str, ...]] = zip(*self._words.spelled(ngrams)[ngrams], strict=True)
        if (ngrams[-1] == NO_WORD).any():
            spelled = (tuple(filter(None, words)) for words in spelled)
        return zip(spelled, *(column.tolist() for column in columns), strict=True)

    def _joined(self) -> tuple[Tally, NDArray[Any]]:
        return np.concatenate(self._tallies, axis=1), np.concatenate(self._scores)

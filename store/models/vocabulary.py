"""A model's words."""

from bisect import bisect_left, bisect_right
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..runtime.cache import BoundedCache
from ..text.prefixes import prefix_range

ANY_COUNT = 2**63 - 1


class Vocabulary:
    """The words that a distribution covers, in the order of its array."""

    def __init__(self, words: list[str]) -> None:
        self.words = words

    @cached_property
    def places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}


class CountedVocabulary(Vocabulary):
    def __init__(self, words: list[str], ids: NDArray[np.int64], counts: NDArray[np.int64]) -> None:
        super().__init__(words)
        self.ids, self.counts = ids, counts
        self._starting = BoundedCache[str, NDArray[np.intp]](2000)

    def starting_with(self, prefix: str) -> NDArray[np.intp]:
        """The places of the words with a prefix, commonest first."""
        remembered = self._starting.entries()
        if prefix not in remembered:
            if prefix:
                spelled, places = self._by_spelling
                lowest, highest = prefix_range(prefix)
                places = places[bisect_left(spelled, lowest) : bisect_right(spelled, highest)]
            else:
                places = np.arange(len(self.words))
            remembered[prefix] = places.take(np.argsort(-self.counts.take(places), kind="stable"))
        return remembered[prefix]

    @cached_property
    def _by_spelling(self) -> tuple[list[str], NDArray[np.intp]]:
        places = sorted(range(len(self.words)), key=self.words.__getitem__)
        return [self.words[place] for place in places], np.array(places)

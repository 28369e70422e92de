"""A model's words."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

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

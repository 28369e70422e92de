"""The n-gram that ends at each token."""

import numpy as np

from ..text.marks import END_ID, NO_WORD, START_ID, Ids
from .tallies import Tally

MAX_ORDER = 20


def windows(marked: Ids, order: int) -> Ids:
    """Give each token a column: itself last, after the tokens before it in its sentence.

    Input: ids with their `<s>` and `</s>`. Places before a `<s>` hold `NO_WORD`.
    """
    columns = np.full((order, len(marked)), NO_WORD, np.int32)
    columns[-1] = marked
    for place in range(order - 2, -1, -1):
        later = columns[place + 1]
        np.multiply(later[:-1], later[1:] > START_ID, out=columns[place, 1:])
    return columns


class StreamWindows:
    """Tallies a token stream that arrives in parts, which may end inside a sentence."""

    def __init__(self, order: int) -> None:
        self._order = order
        self._history = np.array([END_ID], np.int32)

    def tally(self, stream: Ids, weight: int) -> Tally:
        """Count each window `weight` times. The output is not sorted."""
        previous = np.concatenate([self._history[-1:], stream[:-1]])
        marked = np.insert(stream, np.flatnonzero(previous == END_ID), START_ID)
        joined = np.concatenate([self._history, marked])
        ngrams = windows(joined, self._order)[:, len(self._history) :]
        self._history = joined[-self._order :].copy()
        return np.vstack([ngrams, np.full(len(marked), weight, np.int32)])

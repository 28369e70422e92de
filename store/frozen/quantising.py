"""Choosing a few values to stand for all of an order's log probabilities or backoff weights."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..estimators.search import Floats

# Values are first put in narrow bins. 0 has one of its own, and so has all that lies past ±100.
_BINS_A_UNIT = 4096
_LAST_BIN = 100 * _BINS_A_UNIT + 1


class Codebook:
    """At most 2 ** `most_bits` `values`, each the mean of those that it stands for."""

    def __init__(self, parts: Iterable[Floats], most_bits: int) -> None:
        counts, sums = np.zeros((2, 2 * _LAST_BIN + 1))
        for part in parts:
            bins = _bins(part)
            np.add.at(counts, bins, 1.0)
            np.add.at(sums, bins, part)
        used = np.flatnonzero(counts > 0)
        counts, sums = counts.take(used), sums.take(used)
        # Rare values belong to the commonest n-grams, so they weigh more than their number.
        starts = _clusters(used - _LAST_BIN, np.sqrt(counts), 1 << most_bits)
        self.values = (np.add.reduceat(sums, starts) / np.add.reduceat(counts, starts)).astype(
            "<f4"
        )
        self.bits = max(len(starts) - 1, 0).bit_length()
        self._codes = np.zeros(2 * _LAST_BIN + 1, np.uint16)
        self._codes[used] = np.searchsorted(starts, np.arange(len(used)), "right") - 1

    def codes(self, values: Floats) -> NDArray[np.uint16]:
        return self._codes.take(_bins(values))


def _bins(values: Floats) -> NDArray[np.int64]:
    outward = np.copysign(np.fmin(np.ceil(np.abs(values) * _BINS_A_UNIT), _LAST_BIN), values)
    bins: NDArray[np.int64] = outward.astype(np.int64) + _LAST_BIN
    return bins


def _clusters(places: NDArray[np.int64], weights: Floats, most: int) -> NDArray[np.int64]:
    """Where each starts. Neighbours whose merging adds least squared error are merged (Ward)."""
    starts, moments = np.arange(len(places)), places * weights
    is_alone = (places == 0) | (np.abs(places) == _LAST_BIN)
    while (excess := len(starts) - most) > 0:
        mass, alone = np.add.reduceat(weights, starts), is_alone.take(starts)
        costs = np.diff(np.add.reduceat(moments, starts) / mass) ** 2 / (
            1 / mass[1:] + 1 / mass[:-1]
        )
        costs[alone[1:] | alone[:-1]] = np.inf
        # Each round merges the cheapest pairs, and of those that overlap only every other one.
        pairs = np.sort(np.argsort(costs, kind="stable")[: min(excess, len(costs) // 8 + 1)])
        overlaps = np.diff(pairs, prepend=-2) == 1
        starts = np.delete(starts, pairs[~overlaps | (pairs % 2 == 0)] + 1)
    return starts

"""Summing sorted runs by key range, so that the ranges, end to end, are one sorted run."""

import sys
from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from ...counting.changes import suffix_tally
from ...counting.sorter import Sorter
from ...counting.tallies import Tally, sum_repeats
from ...runtime.memory import Budget
from .connection import Cluster, Task

# No task reads more runs than this, and no run is cut into more pieces. With more, the sum takes
# several rounds, which keeps the number of tasks from growing as the square of the text.
FAN = 16

_SAMPLES_PER_RUN = 256


def by_range(cluster: Cluster, runs: list[Task[Tally]], order: int) -> list[Task[Tally]]:
    """Input: runs that each ascend. Output: as many ranges, of about equal size, in key order."""
    if len(runs) == 1:
        return runs
    samples = [cluster.submit(sample, run, order, seed) for seed, run in enumerate(runs)]
    edges = cluster.submit(find_edges, samples, order, len(runs))

    def reduced(runs: list[Task[Tally]], first: int, end: int) -> Iterator[Task[Tally]]:
        step = -(-(end - first) // FAN)
        for low in range(first, end, step):
            high = min(low + step, end)
            pieces = [cluster.submit(between, run, edges, low, high) for run in runs]
            groups = (pieces[start : start + FAN] for start in range(0, len(pieces), FAN))
            sums = [cluster.submit(merged, group, order) for group in groups]
            yield from sums if high - low == len(sums) == 1 else reduced(sums, low, high)

    return list(reduced(runs, 0, len(runs)))


def sample(run: Tally, order: int, seed: int) -> Tally:
    """Evenly spaced n-grams, each with the number that it stands for."""
    step = max(run.shape[1] // _SAMPLES_PER_RUN, 1)
    # Runs are much alike, so samples from the same places in each would bunch.
    ngrams = run[:order, np.random.default_rng(seed).integers(step) :: step]
    return np.vstack([ngrams, np.full(ngrams.shape[1], step)])


def find_edges(samples: list[Tally], order: int, ranges: int) -> Tally:
    """Range r holds the n-grams from column r up to, but without, column r + 1."""
    tally = sum_repeats(np.concatenate(samples, axis=1), order)
    reached = tally[order].cumsum()
    inner = tally[:order, reached.searchsorted(reached[-1] * np.arange(1, ranges) // ranges)]
    return np.hstack([np.full((order, 1), -1), inner, np.full((order, 1), 2**31)])


def between(run: Tally, edges: Tally, low: int, high: int) -> Tally:
    """The part of a run that lies in the ranges from `low` up to, but without, `high`."""
    ngrams = run[: len(edges)].T
    start, end = (
        bisect_left(ngrams, edges[:, edge].tolist(), key=np.ndarray.tolist) for edge in (low, high)
    )
    return columns(run, start, end)


def columns(run: Tally, start: int, end: int) -> Tally:
    """The n-grams of a run from place `start` up to `end`."""
    return run[:, start:end].copy()  # A view would keep the whole run in memory.


def length(run: Tally) -> int:
    """How many n-grams a run has."""
    return int(run.shape[1])


def merged(runs: list[Tally], order: int) -> Tally:
    """Input: runs that each ascend. Output: their sum, ascending."""
    sorter = Sorter(order, memory=sys.maxsize, block_size=Budget().block_size(order), folder=None)
    for run in runs:
        sorter.add_sorted(run)
    return np.concatenate([runs[0][:, :0], *sorter.blocks()], axis=1)


def summed(tally: Tally, order: int) -> Tally:
    """Input: a tally in any order. Output: ascending, each n-gram once."""
    size = Budget().block_size(order)
    blocks = (tally[:, start : start + size] for start in range(0, tally.shape[1], size))
    return merged([tally[:, :0], *(sum_repeats(block, order) for block in blocks)], order)


def suffixes(run: Tally, order: int) -> Tally:
    """Input: a range of n-grams that are all new. Output: their change to the next order down."""
    return summed(suffix_tally(run[:order], run[order], None), order - 1)

"""Sorting and summing more n-grams than fit in memory."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from ..runtime.memory import cores
from ..runtime.ordered_jobs import OrderedJobs
from ..runtime.scratch import ScratchFile
from .tallies import Tally, stack, sum_repeats

_SMALLEST_PART = 256
# Below this many n-grams, handing a block over costs more than sorting it.
_SMALLEST_SHARED = 1 << 14
# What sorting a block takes, for each number in its tally.
_SORTING_BYTES = 16


class _Run:
    """Sorted n-grams, taken from the front.

    `samples` is a tally of a few of them, each with the number of n-grams since the one before.
    """

    def __init__(self, parts: Iterator[Tally], samples: Tally) -> None:
        self._parts = parts
        self.samples = samples
        self._front = next(parts)

    def take_through(self, last: list[int]) -> Iterator[Tally]:
        word = np.int32(last[0])  # A wider type would have every id converted.
        while True:
            front = self._front
            start, end = front[0].searchsorted(word), front[0].searchsorted(word, "right")
            size = bisect_right(front[: len(last)].T, last, start, end, key=np.ndarray.tolist)
            if size:
                yield front[:, :size]
                self._front = front[:, size:]
            if size < front.shape[1] or (part := next(self._parts, None)) is None:
                return
            self._front = part


def _samples(ngrams: Tally, step: int) -> Tally:
    ends = np.append(np.arange(step, ngrams.shape[1], step), ngrams.shape[1])
    return stack(ngrams.take(ends - 1, axis=1), np.diff(ends, prepend=0)[None])


class Sorter:
    """Takes tallies in any order, and gives back their sum, ascending, in blocks."""

    def __init__(self, order: int, *, memory: int, block_size: int, folder: Path | None) -> None:
        self._order = order
        thread_bytes = block_size * (order + 3) * _SORTING_BYTES
        # One core is left to the thread that runs SQL, which everything else waits for.
        threads = max(min(cores() - 1, memory // (2 * thread_bytes)), 1)
        self._jobs: OrderedJobs[Tally] = OrderedJobs(threads, threads)
        self._is_threaded = threads > 1
        self._memory = memory - (threads - 1) * thread_bytes
        self._block_size = block_size
        self._held: list[Tally] = []
        self._held_bytes = 0
        self._spilled: list[tuple[range, Tally]] = []
        self._scratch = ScratchFile(folder)
        self._size = 0
        self._merged = 0

    @property
    def size(self) -> int:
        """At least as many as there are distinct n-grams."""
        self._hold(self._jobs.rest())
        return self._size

    @property
    def share_merged(self) -> float:
        """How far `blocks` has come, from 0 to 1."""
        return self._merged / max(self._size, 1)

    def add(self, tally: Tally) -> None:
        """The tally may be read after the call, so it must not be changed."""
        if size := tally.shape[1]:
            self._hold(self._put(partial(sum_repeats, tally, self._order), size))
            self._spill_if_full()

    def add_sorted(self, tally: Tally) -> None:
        """Input: ascending, each n-gram once."""
        if tally.shape[1]:
            self._hold([tally])
            self._spill_if_full()

    def blocks(self) -> Iterator[Tally]:
        """Yield the sum once, each n-gram in one block only."""
        with closing(self):
            self._hold(self._jobs.rest())
            if len(self._held) == 1 and not self._spilled and self._size <= self._block_size:
                self._merged = self._size
                yield self._held.pop()
            else:
                spilled = [_Run(self._scratch.read(parts), ends) for parts, ends in self._spilled]
                yield from self._merge(spilled + self._take_held())

    def clear(self) -> None:
        """Drop all that has been added."""
        self._take_held()
        self._spilled, self._size = [], 0

    def close(self) -> None:
        """End the threads, and free the temporary file."""
        self._jobs.close()
        self._scratch.close()

    def _put(self, job: Callable[[], Tally], size: int) -> list[Tally]:
        return self._jobs.put(job, is_small=size < _SMALLEST_SHARED)

    def _hold(self, runs: Iterable[Tally]) -> None:
        for run in runs:
            # glibc has a heap for each thread. What is kept for long must not swell them all.
            self._held.append(run.copy() if self._is_threaded else run)
            self._held_bytes += run.nbytes
            self._size += run.shape[1]

    def _take_held(self) -> list[_Run]:
        self._hold(self._jobs.rest())
        # A block may overshoot by a step of each run.
        step = max(self._block_size // (2 * len(self._held) or 1), _SMALLEST_PART)
        runs = [_Run(iter([run]), _samples(run[: self._order], step)) for run in self._held]
        self._held, self._held_bytes = [], 0
        return runs

    def _spill_if_full(self) -> None:
        if self._held_bytes <= self._memory:
            return
        first = len(self._scratch)
        # Small parts, since the last merge holds one from every run.
        part_size = max(self._block_size // 32, _SMALLEST_PART)
        samples = []
        for block in self._merge(self._take_held()):
            samples.append(_samples(block[: self._order], part_size))
            self._size += block.shape[1]
            for start in range(0, block.shape[1], part_size):
                self._scratch.append(block[:, start : start + part_size])
        self._spilled.append((range(first, len(self._scratch)), np.hstack(samples)))
        self._size -= self._merged
        self._merged = 0

    def _merge(self, runs: list[_Run]) -> Iterator[Tally]:
        for last in self._block_ends(runs):
            parts = [part for run in runs for part in run.take_through(last)]
            taken = sum(part.shape[1] for part in parts)
            self._merged += taken
            yield from self._put(partial(self._sum, parts), taken)
        yield from self._jobs.rest()

    def _block_ends(self, runs: list[_Run]) -> list[list[int]]:
        """N-grams that cut the runs into blocks of about the right size, the highest included."""
        if not runs:
            return []
        samples = sum_repeats(np.hstack([run.samples for run in runs]), self._order)
        blocks = (samples[-1].cumsum(dtype=np.int64) - 1) // self._block_size
        ends: list[list[int]] = samples[:-1, np.diff(blocks, append=-1) != 0].T.tolist()
        return ends

    def _sum(self, parts: list[Tally]) -> Tally:
        if len(parts) == 1:
            return parts[0]
        return sum_repeats(np.concatenate(parts, axis=1), self._order)

"""Fetching the ranges that workers have summed, a block at a time, for the store's one writer."""

from collections.abc import Iterator

from ...counting.tallies import Tally
from ...database.write.counts import SortedChanges
from ...database.write.revision import Revision
from .connection import Cluster, Task
from .shuffle import by_range, columns, length, suffixes

_BLOCKS_PER_FETCH = 4


class ClusterCounts:
    """`runs` has the windows of the top order. A worker holds each for as long as it is listed."""

    def __init__(self, cluster: Cluster, revision: Revision) -> None:
        self._cluster = cluster
        self._database = revision.database
        self._block_size = revision.block_size
        self._share_fetched = 0.0
        self.runs: list[Task[Tally]] = []

    def top_order(self) -> SortedChanges:
        order = self._database.settings.order
        return self._changes(self._ranges(order), order)

    def all_orders(self) -> Iterator[SortedChanges]:
        """Every n-gram is new, so the workers can sum the lower orders too."""
        ranges = self._ranges(self._database.settings.order)
        for n in range(self._database.settings.order, 0, -1):
            current = ranges
            if n > 1:
                self.runs = [self._cluster.submit(suffixes, task, n) for task in current]
                ranges = self._ranges(n - 1)
            yield self._changes(current, n)

    def _ranges(self, n: int) -> list[Task[Tally]]:
        runs, self.runs = self.runs, []
        return by_range(self._cluster, runs, n)

    def _changes(self, ranges: list[Task[Tally]], n: int) -> SortedChanges:
        size = self._block_size
        fetched = self._cluster.fetch_each(self._slices(ranges, size * _BLOCKS_PER_FETCH))
        blocks = (
            rows[:, at : at + size] for rows in fetched for at in range(0, rows.shape[1], size)
        )
        return SortedChanges(self._database.tables(n), blocks, lambda: self._share_fetched)

    def _slices(self, ranges: list[Task[Tally]], size: int) -> Iterator[Task[Tally]]:
        cluster, count = self._cluster, len(ranges)
        lengths = [cluster.submit(length, task) for task in ranges]
        for number in range(count):
            task, rows = ranges.pop(0), cluster.fetch(lengths[number])
            for start in range(0, rows, size):
                self._share_fetched = (number + start / rows) / count
                yield cluster.submit(columns, task, start, start + size)

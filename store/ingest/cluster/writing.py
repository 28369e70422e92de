"""Writing the ranges that workers have summed, a block at a time."""

from collections.abc import Iterator

from ...counting.tallies import Tally
from ...database.read.point import fetch_total
from ...database.sqlite.journal import flushing
from ...database.write.counts import Conveyor, OrderWriter
from ...database.write.revision import Revision
from ...runtime.progress import Progress
from .connection import Cluster, Task
from .shuffle import by_range, columns, length, suffixes

_BLOCKS_PER_FETCH = 4


class _Ranges:
    """One order's n-grams, on the workers."""

    def __init__(self, cluster: Cluster, runs: list[Task[Tally]], order: int) -> None:
        self._cluster = cluster
        self.tasks = by_range(cluster, runs, order)
        self.share_fetched = 0.0

    def blocks(self, size: int) -> Iterator[Tally]:
        for rows in self._cluster.fetch_each(self._slices(size * _BLOCKS_PER_FETCH)):
            for start in range(0, rows.shape[1], size):
                yield rows[:, start : start + size]

    def _slices(self, size: int) -> Iterator[Task[Tally]]:
        cluster, count = self._cluster, len(self.tasks)
        lengths = [cluster.submit(length, task) for task in self.tasks]
        for number in range(count):
            task = self.tasks.pop(0)  # Once it is written, its worker may forget it.
            rows = cluster.fetch(lengths[number])
            for start in range(0, rows, size):
                self.share_fetched = (number + start / rows) / count
                yield cluster.submit(columns, task, start, start + size)


def is_empty(revision: Revision) -> bool:
    return not fetch_total(revision.connection, revision.database.tables(1))


def fill(cluster: Cluster, runs: list[Task[Tally]], revision: Revision, progress: Progress) -> None:
    """Write an empty store. Every n-gram is new, so the workers can sum the lower orders too."""
    database, worker = revision.database, revision.worker
    worker.start()
    writers, conveyor = [], Conveyor()
    with flushing(database.pool):
        ranges = _Ranges(cluster, _taken(runs), database.settings.order)
        for n in range(database.settings.order, 0, -1):
            current = ranges
            if n > 1:
                lower = [cluster.submit(suffixes, task, n) for task in current.tasks]
                ranges = _Ranges(cluster, _taken(lower), n - 1)
            writer = OrderWriter(
                revision.connection, database.tables(n), worker, revision.vocabulary
            )
            for block in current.blocks(revision.block_size):
                conveyor.put(writer.prepare(block, None))
                progress(f"Writing {n}-grams", current.share_fetched)
            writers.append(writer)
        conveyor.flush()
        for writer in writers:
            writer.write_buckets()
    worker.finish()
    revision.vocabulary.finish()


def add(cluster: Cluster, runs: list[Task[Tally]], revision: Revision, progress: Progress) -> None:
    """Count the top order only: what the lower ones gain depends on what the store holds."""
    ranges = _Ranges(cluster, _taken(runs), revision.database.settings.order)
    for block in ranges.blocks(revision.block_size):
        revision.count_windows(block, 1)
        progress("Fetching counts", ranges.share_fetched)


def _taken(runs: list[Task[Tally]]) -> list[Task[Tally]]:
    """Empty the list, since a worker holds a result for as long as its task is held here."""
    taken = runs[:]
    runs.clear()
    return taken

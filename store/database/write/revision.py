"""One change to a store's counts: token streams in, every order written in key order."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext

import numpy as np
from sqlalchemy import delete, func, select

from ...counting.sorter import Sorter
from ...counting.tallies import Tally, stack, without_zeros
from ...counting.totals import exact_sum, require_fitting
from ...counting.windows import StreamWindows
from ...runtime.memory import Budget
from ...runtime.progress import Progress
from ...runtime.worker import Worker
from ...text.marks import END_ID, Ids
from ..handle import Database
from ..read.point import fetch_total
from ..read.windows import stored_windows
from ..schema import count_buckets
from ..sqlite.connection import Connection
from ..sqlite.journal import flushing
from ..sqlite.pool import larger_cache
from ..sqlite.secure_delete import empty_log, rewrite_tables_of_text
from ..tables.imports import imported
from .counts import Conveyor, OrderWriter
from .words import VocabularyWriter

_THREADED_TOKENS = 5000


class Revision:
    def __init__(
        self, database: Database, connection: Connection, budget: Budget, cleanup: ExitStack
    ) -> None:
        self.database = database
        self.connection = connection
        self.budget = budget
        self.vocabulary = VocabularyWriter(connection, is_fixed=database.settings.fixed_vocabulary)
        order = database.settings.order
        self.block_size = budget.block_size(order)
        self._sorters = {
            n: Sorter(n, memory=budget.sorter, block_size=self.block_size, folder=database.folder)
            for n in range(1, order + 1)
        }
        self._top = self._sorters[order]
        for sorter in self._sorters.values():
            cleanup.callback(sorter.close)
        self.worker = cleanup.enter_context(closing(Worker()))
        self._windows = {weight: StreamWindows(order) for weight in (1, -1)}
        self._waiting: dict[int, list[Ids]] = {1: [], -1: []}
        self._waiting_tokens = {1: 0, -1: 0}
        self._size = 0
        self._growth = 0
        self._had_imports = bool(imported(connection))
        self._takes_back = False
        self._erases = False

    @property
    def erases(self) -> bool:
        return self._erases or self.vocabulary.has_dropped

    def erase(self) -> None:
        """Leave no trace in the file of what this revision deletes."""
        self._erases = True

    def count(self, stream: Ids, weight: int) -> None:
        """Add (1) or take back (-1) the next part of a token stream."""
        self._expect(len(stream), weight)
        self._growth += weight * (len(stream) + int(np.count_nonzero(stream == END_ID)))
        self._waiting[weight].append(stream)
        self._waiting_tokens[weight] += len(stream)
        if self._waiting_tokens[weight] > self.block_size // 2:
            self._submit_waiting(weight)

    def count_windows(self, tally: Tally, weight: int) -> None:
        """Add or take back windows of the top order, each with how often it occurs."""
        self._expect(tally.shape[1], weight)
        self._growth += weight * exact_sum(tally[-1])
        self.worker.submit(self._top.add, stack(tally[:-1], tally[-1:] * weight))

    def _expect(self, size: int, weight: int) -> None:
        self._size += size
        self._takes_back |= weight < 0
        if self._size > _THREADED_TOKENS:
            self.worker.start()

    def _submit_waiting(self, weight: int) -> None:
        if self._waiting[weight]:
            stream = np.concatenate(self._waiting[weight])
            self._waiting[weight], self._waiting_tokens[weight] = [], 0
            for start in range(0, len(stream), self.block_size):
                self.worker.submit(self._tally, stream[start : start + self.block_size], weight)

    def _tally(self, stream: Ids, weight: int) -> None:
        self._top.add(self._windows[weight].tally(stream, weight))

    def empty_tables(self) -> None:
        """Delete every count and derived figure, so that `write` starts from nothing."""
        self.connection.execute(delete(count_buckets))
        for tables in map(self.database.tables, self._sorters):
            self.connection.execute(delete(tables.counts))
            self.connection.execute(delete(tables.contexts))

    def write(self, progress: Progress) -> None:
        if self._size:
            self._write_counts(progress)
        if self._size or self.erases:
            self.vocabulary.finish()
        if self.erases:
            rewrite_tables_of_text(self.connection)

    def _changes_much(self, total: int) -> bool:
        """Whether more n-grams come than the store has, or a third of its `total` tokens go."""
        if self._size <= self.block_size or self._had_imports:  # Only text can be read back.
            return False
        if self._takes_back:
            return -3 * self._growth > total
        self.worker.finish()
        order = self.database.settings.order
        in_top = select(func.sum(count_buckets.c.by_count)).where(count_buckets.c.n == order)
        return 0 < (self.connection.execute(in_top).scalar() or 0) < self._top.size

    def _absorb_store(self) -> None:
        """Rows go into empty tables several times as fast, so add the old counts to the changes."""
        for tally in stored_windows(self.database, self.connection, self.database.settings.order):
            self.count_windows(tally, 1)
        self.empty_tables()

    def _write_counts(self, progress: Progress) -> None:
        # No count or aggregate of any order exceeds the sum of the unigrams.
        total = fetch_total(self.connection, self.database.tables(1))
        require_fitting(total + self._growth, f"The counts in {self.connection.name}")
        for weight in self._waiting:
            self._submit_waiting(weight)
        self.vocabulary.clear_cache()
        if is_rewritten := self._changes_much(total):
            self._absorb_store()
        writers = {
            n: OrderWriter(self.connection, self.database.tables(n), self.worker, self.vocabulary)
            for n in self._sorters
        }
        conveyor = Conveyor()
        # From the top down: a continuation count depends on which longer n-grams are new.
        for n, sorter in reversed(self._sorters.items()):
            # Most of an edited text is taken back and added again, which cancels out.
            blocks = without_zeros(sorter.blocks(), n) if self._takes_back else sorter.blocks()
            blocks = self.worker.ahead(blocks)
            conveyor.flush()  # While the worker starts on this order.
            for block in blocks:
                conveyor.put(writers[n].prepare(block, self._sorters.get(n - 1)))
                progress(f"Writing {n}-grams", sorter.share_merged)
        conveyor.flush()
        # Last, since writing one page twice makes SQLite checksum the whole WAL again.
        for writer in writers.values():
            writer.write_buckets()
        self.worker.finish()
        if self._takes_back:
            self.vocabulary.drop_uncounted(self.database.tables(1).counts, old_too=is_rewritten)


@contextmanager
def revise(database: Database, budget: Budget, progress: Progress) -> Iterator[Revision]:
    """Commit what the block counted, with all derived figures, or nothing."""
    with database.writing() as connection, ExitStack() as cleanup:
        revision = Revision(database, connection, budget, cleanup)
        # New words go all over their index, so its pages would be written again and again.
        with larger_cache(connection, budget.word_pages):
            yield revision
        with flushing(database.pool) if revision.worker.is_started else nullcontext():
            revision.write(progress)
    if revision.erases:
        empty_log(database.pool)

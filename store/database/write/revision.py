"""One change to a store's counts: token streams in, every order written in key order."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from functools import cache, partial
from importlib import import_module
from typing import Protocol

import numpy as np
from sqlalchemy import delete, func, select, update

from ...counting.sorter import Sorter
from ...counting.tallies import Tally, stack, without_zeros
from ...counting.totals import exact_sum, require_fitting
from ...counting.windows import StreamWindows
from ...runtime.memory import Budget
from ...runtime.progress import Progress
from ...runtime.worker import Worker
from ...text.marks import END_ID, Ids
from ..handle import Database
from ..read.documents import counted_sizes, weighted_text
from ..read.point import fetch_total
from ..read.windows import stored_windows
from ..schema import count_buckets, document_rows, source_records, store_info
from ..sqlite.connection import PARAMETER, Connection, to_sql
from ..sqlite.journal import erase_wal, flushing
from ..sqlite.pool import larger_cache
from ..tables.imports import imported
from ..tables.sources import Sources
from ..tables.word_classes import drop_lost_words, unlearn
from . import erasing
from .counts import SortedChanges, write_counts
from .document_changes import DocumentChanges
from .groups import GroupIndexes
from .words import VocabularyWriter

_THREADED_TOKENS = 5000
_COMPILED_TOKENS = 1 << 21


class RemoteCounts(Protocol):
    """Windows that other machines have counted."""

    def top_order(self) -> SortedChanges: ...

    def all_orders(self) -> Iterator[SortedChanges]:
        """From the top down, as they would go into an empty store."""


@cache
def _finish_sql(*, adds_unnamed: bool) -> str:
    """Record the new V, and the stamp that tells readers their caches are stale."""
    old = store_info.c
    values = {
        old.vocabulary_size: old.vocabulary_size + PARAMETER,
        old.revision: old.revision + 1,
        old.stamp: func.random(),
    }
    if adds_unnamed:
        values[old.unnamed_lineage] = func.coalesce(
            old.unnamed_lineage, func.hex(func.randomblob(16))
        )
        values[old.unnamed_stamp] = func.random()
    return to_sql(update(store_info).values(values))


class Revision:
    """Gathers changes through `count` and `count_windows`, until `write` applies them."""

    def __init__(
        self, database: Database, connection: Connection, budget: Budget, cleanup: ExitStack
    ) -> None:
        self.database = database
        self.connection = connection
        self.budget = budget
        self.vocabulary = VocabularyWriter(
            connection, budget, is_fixed=database.settings.fixed_vocabulary
        )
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
        self._repeated = {weight: StreamWindows(order) for weight in (1, -1)}
        self._waiting: dict[int, list[Ids]] = {1: [], -1: []}
        self._waiting_tokens = {1: 0, -1: 0}
        self._size = 0
        self._growth = 0
        self._had_imports = bool(imported(connection))
        self._takes_back = False
        self._is_owed = erasing.is_owed(connection)
        self._erases = self._is_owed
        self._look_for_copies: Callable[[], None] | None = None
        self.documents = DocumentChanges(connection)
        self.groups = GroupIndexes(database, connection, budget, self.documents, cleanup)
        self.adds_unnamed = False
        self.remote: RemoteCounts | None = None
        self.is_written = False
        self._larger_cache = cleanup.enter_context(ExitStack())
        self._cache_words()

    def _cache_words(self) -> None:
        """Words come and go all over their index, whose pages would be written again and again."""
        self._larger_cache.enter_context(larger_cache(self.connection, self.budget.word_pages))

    @property
    def erases(self) -> bool:
        return self._erases or self.vocabulary.dropped != []

    def erase(self) -> None:
        """Leave no trace in the file of what this revision deletes."""
        self._erases = True

    def erase_text(self) -> None:
        """Also drop what models have learnt, since it may reflect the text that goes."""
        self.erase()
        unlearn(self.connection)

    def count(self, stream: Ids, weight: int, repeats: Tally | None = None) -> None:
        """Add (1) or take back (-1) the next part of a token stream, each token `repeats` times."""
        if repeats is not None:
            for start in range(0, len(stream), self.block_size):
                part = slice(start, start + self.block_size)
                self.count_windows(
                    self._repeated[weight].tally(stream[part], repeats[part]), weight
                )
                require_fitting(self._growth, f"The counts in {self.connection.name}")
            return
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

    def count_kept_text(self) -> None:
        for record in Sources(self.connection).where(has_text=True):
            for stream, repeats in weighted_text(self.connection, record.id):
                self.count(stream, 1, repeats)

    def _expect(self, size: int, weight: int) -> None:
        self._size += size
        self._takes_back |= weight < 0
        if self._size > _THREADED_TOKENS:
            self.worker.start()
        if self._size > _COMPILED_TOKENS:
            import_module("numba")  # Which sorting then uses.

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
        """Apply all that was counted to the tables, with every derived figure."""
        self.groups.follow_renames()
        self.documents.finish()
        self.groups.write(progress)
        self._larger_cache.close()
        if self.remote:
            self.worker.start()
        with flushing(self.database.pool) if self.worker.is_started else nullcontext():
            if self._size or self.remote:
                self._write_counts(progress)
            if self._size or self.remote or self.erases or self.documents.has_changed:
                finish = _finish_sql(adds_unnamed=self.adds_unnamed)
                self.connection.rows(finish, [self.vocabulary.growth])
            if self.erases:
                self._erase()
        self.is_written = True

    def _erase(self) -> None:
        dropped = self.vocabulary.dropped
        tables = [*erasing.TABLES_OF_WORDS] * (dropped != [] or self._is_owed)
        if tables:
            drop_lost_words(self.connection)
        tables += [source_records.name, *[document_rows.name] * self._erases]
        tables += self.groups.tables_of_text
        may_wait = dropped is not None and not self._is_owed
        if may_wait and (ticket := erasing.put_off(self.database, self.connection)):
            look = erasing.rewrite_where_found
            self._look_for_copies = partial(look, self.database, ticket, tables, dropped or [])
        else:
            erasing.rewrite(self.connection, tables)

    def finish_erasing(self) -> None:
        """After the commit."""
        if self.erases:
            erase_wal(self.database.pool)
        if self._look_for_copies:
            self._look_for_copies()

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

    def _absorb_store(self, new_total: int) -> None:
        """Rows go into empty tables several times as fast, so start again from all that remains."""
        connection, order = self.connection, self.database.settings.order
        kept = counted_sizes(connection, Sources(connection).where(has_text=True))
        if self._takes_back and new_total == sum(r.tokens + 2 * r.sentences for r in kept):
            self.worker.finish()
            self._top.clear()
            self.count_kept_text()
            self._submit_waiting(1)
        else:
            for tally in stored_windows(self.database, connection, order):
                self.count_windows(tally, 1)
        self.empty_tables()

    def _write_counts(self, progress: Progress) -> None:
        unigrams = self.database.tables(1)
        total = fetch_total(self.connection, unigrams)
        self.vocabulary.clear_cache()
        if self.remote and not (total or self._size):
            self._write_orders(self.remote.all_orders(), progress)
            return
        if self.remote:  # What the lower orders gain depends on what the store holds.
            top = self.remote.top_order()
            for block in top.blocks:
                self.count_windows(block, 1)
                progress("Fetching counts", top.share_done())
        # No count or aggregate of any order exceeds the sum of the unigrams.
        require_fitting(total + self._growth, f"The counts in {self.connection.name}")
        for weight in self._waiting:
            self._submit_waiting(weight)
        if is_rewritten := self._changes_much(total):
            self._absorb_store(total + self._growth)
        self._write_orders(self._orders(), progress)
        if self._takes_back:
            drop = self.vocabulary.keep_counted if is_rewritten else self.vocabulary.drop_uncounted
            drop(unigrams.counts)

    def _write_orders(self, orders: Iterator[SortedChanges], progress: Progress) -> None:
        """With a WAL, the worker looks up old rows on a connection of its own."""
        connection, worker = self.connection, self.worker
        has_second = worker.is_started and connection.driver.is_wal
        reading = self.database.reading() if has_second else nullcontext(connection)
        with reading as reader, closing(worker):
            write_counts(connection, reader, orders, worker, self.vocabulary, progress)

    def _orders(self) -> Iterator[SortedChanges]:
        """From the top down: a continuation count depends on which longer n-grams are new."""
        for n, sorter in reversed(self._sorters.items()):
            if n == 1 and self._takes_back:
                self._cache_words()
            # Most of an edited text is taken back and added again, which cancels out.
            blocks = without_zeros(sorter.blocks(), n) if self._takes_back else sorter.blocks()
            share_done = partial(getattr, sorter, "share_merged")
            lower = self._sorters.get(n - 1)
            yield SortedChanges(
                self.database.tables(n), self.worker.ahead(blocks), share_done, lower
            )


@contextmanager
def revise(database: Database, budget: Budget) -> Iterator[Revision]:
    """A transaction for one revision. The block ends by calling its `write`."""
    with database.writing() as connection, ExitStack() as cleanup:
        revision = Revision(database, connection, budget, cleanup)
        yield revision
        assert revision.is_written
    revision.finish_erasing()

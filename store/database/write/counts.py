"""Writing counts, an order at a time, and keeping the figures derived from them exact."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from sqlalchemy import literal, select
from sqlalchemy.dialects.sqlite import insert

from ...counting.changes import LAST_BUCKET, DerivedChange, derived_change, suffix_tally
from ...counting.sorter import Sorter
from ...counting.tallies import Places, Tally
from ...errors import DamagedStoreError
from ...runtime.progress import Progress
from ...runtime.worker import Worker
from ...text.marks import NO_WORD, START_ID
from ..schema import HEAVY_FOLLOWERS, OrderTables, count_buckets
from ..sqlite.connection import PARAMETER, Connection, to_sql
from ..sqlite.edits import Edit
from ..tables.counts import fetch_aggregates, fetch_counts, find_heavy
from .words import VocabularyWriter

_ROWS_TO_UPDATE = 1 << 13
_FIRST_CONTEXT = np.zeros(1, np.intp)

_bucket_row = insert(count_buckets).values(dict.fromkeys(count_buckets.c, PARAMETER))
_ADD_BUCKETS = to_sql(
    _bucket_row.on_conflict_do_update(
        index_elements=list(count_buckets.primary_key),
        set_={
            name: count_buckets.c[name] + _bucket_row.excluded[name]
            for name in ("by_count", "by_continuation")
        },
    )
)


@cache
def _any_row_sql(tables: OrderTables) -> str:
    return to_sql(select(literal(1)).select_from(tables.counts).limit(1))


class _Plan(NamedTuple):
    """What one block does to the store."""

    old: Tally | None
    counts: Edit
    derived: DerivedChange | None
    # The contexts that may have stored aggregates, before the block or after it.
    heavy: Places
    dropped_words: Tally | None


class SortedChanges(NamedTuple):
    """What to add to one order, in ascending blocks. `lower` is to be given their suffixes."""

    tables: OrderTables
    blocks: Iterator[Tally]
    share_done: Callable[[], float]
    lower: Sorter | None = None


def write_counts(
    connection: Connection,
    reader: Connection,
    orders: Iterable[SortedChanges],
    worker: Worker,
    vocabulary: VocabularyWriter,
    progress: Progress,
) -> None:
    """Write each order in key order. The worker plans a block while this thread writes the last.

    The old rows come from `reader`: `connection` itself, or another that sees the last revision.
    """
    writers = []
    planned: list[Callable[[], None]] = []
    for tables, blocks, share_done, lower in orders:
        while planned:  # While the worker starts on this order.
            planned.pop()()
        writers.append(writer := OrderWriter(connection, reader, tables, worker, vocabulary))
        for block in chain.from_iterable(map(writer.parts, blocks)):
            planned.append(writer.prepare(block, lower))
            if len(planned) > 1:
                planned.pop(0)()
            progress(f"Writing {tables.n}-grams", share_done())
    for write in planned:
        write()
    # Last, since writing one page twice makes SQLite checksum the whole WAL again.
    for writer in writers:
        writer.write_buckets()
    worker.finish()


class OrderWriter:
    """Applies ascending blocks of changes to one order, and passes their suffixes down."""

    def __init__(
        self,
        connection: Connection,
        reader: Connection,
        tables: OrderTables,
        worker: Worker,
        vocabulary: VocabularyWriter,
    ) -> None:
        self._connection = connection
        self._reader = reader
        self._tables = tables
        self._worker = worker
        self._vocabulary = vocabulary
        self._was_empty = not connection.rows(_any_row_sql(tables))
        # Two threads must not share a connection. A worker that is not started runs jobs at once.
        self._planner = worker if self._was_empty or reader is not connection else Worker()
        self._buckets = np.zeros((2, LAST_BUCKET), np.int64)

    def write_buckets(self) -> None:
        rows = enumerate(self._buckets.T.tolist(), 1)
        self._connection.repeat(
            _ADD_BUCKETS, ([self._tables.n, bucket, *row] for bucket, row in rows)
        )

    def parts(self, block: Tally) -> Iterator[Tally]:
        """Old rows are read and then written, so take few enough for their pages to stay cached."""
        size = block.shape[1] if self._was_empty else _ROWS_TO_UPDATE
        return (block[:, start : start + size] for start in range(0, block.shape[1], size or 1))

    def prepare(self, block: Tally, lower: Sorter | None) -> Callable[[], None]:
        """Have a block planned, and return what writes it. Blocks are written in this order."""
        n = self._tables.n
        # Windows that reach before their sentence belong to lower orders only. They sort first.
        whole = block[:, np.searchsorted(block[0], np.int32(NO_WORD), "right") :]
        plan = self._planner.submit(self._plan, whole[:n], whole[n:])
        if lower:
            self._worker.submit(
                lambda: lower.add(suffix_tally(block[:n], block[n], plan.result().old))
            )
        return lambda: self._apply(plan.result())

    def _plan(self, ngrams: Tally, added: Tally) -> _Plan:
        old = None
        if not self._was_empty:
            old = fetch_counts(self._reader, self._tables, self._tables.kinds, ngrams)
        new = added if old is None else old + added
        if new.min(initial=0) < 0:
            raise DamagedStoreError(
                f"The counts in {self._connection.name} are lower than its sources' text. "
                "Run `ngramstore check`, and restore a copy."
            )
        existed = np.zeros(new.shape[1], bool) if old is None else old[0] > 0
        counts = Edit(self._tables.counts, ngrams, new, existed=existed, keep=new[0] > 0)
        dropped_words, before = None, old
        if self._tables.n == 1:
            dropped_words = ngrams[0, new[0] == 0]
            if ngrams[0, 0] == START_ID:  # Counted, but it follows nothing and is never predicted.
                ngrams, new, before = ngrams[:, 1:], new[:, 1:], None if old is None else old[:, 1:]
        if not ngrams.size:
            return _Plan(old, counts, None, _FIRST_CONTEXT, dropped_words)
        derived = derived_change(ngrams, before, new)
        return _Plan(old, counts, derived, self._find_heavy(derived), dropped_words)

    def _find_heavy(self, change: DerivedChange) -> Places:
        """The first context is always among them, since the block before may have changed it."""
        if self._was_empty or self._tables.n == 1:
            return _FIRST_CONTEXT
        missing = np.maximum(HEAVY_FOLLOWERS - change.aggregates[1], 0)
        missing[0] = 0
        return find_heavy(self._reader, self._tables, change.contexts, missing)

    def _apply(self, plan: _Plan) -> None:
        if plan.derived:  # First, since it reads the aggregates from the rows as they were.
            self._buckets[: len(plan.derived.buckets)] += plan.derived.buckets
            self._edit_contexts(plan.derived, plan.heavy).apply(self._connection)
        plan.counts.apply(self._connection)
        if plan.dropped_words is not None:
            self._vocabulary.drop(plan.dropped_words)

    def _edit_contexts(self, change: DerivedChange, known: Places) -> Edit:
        connection, tables = self._connection, self._tables
        # The empty context is always stored.
        threshold = HEAVY_FOLLOWERS if tables.n > 1 else 1
        before = fetch_aggregates(connection, tables, tables.kinds, change.contexts[:, known])
        after = change.aggregates
        after[:, known] += before
        existed = np.zeros(after.shape[1], bool)
        existed[known] = before[1] >= threshold
        keys = change.contexts if tables.n > 1 else np.full((1, 1), NO_WORD)
        return Edit(tables.contexts, keys, after, existed=existed, keep=after[1] >= threshold)

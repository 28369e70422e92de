"""One pass over an order's rows, for `check`. It shares no arithmetic with the writer.

Two sets of rows are compared by a fingerprint: the sum, modulo 2**64, of each row's hash times its
amount. That takes no sorting and no memory. Hashes are odd, so one wrong amount always shows.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Table, func, select, tuple_

from ..counting.changes import LAST_BUCKET
from ..counting.hashing import hashed
from ..counting.tallies import ascends
from ..database.schema import HEAVY_FOLLOWERS, OrderTables
from ..database.sqlite.bulk import parse_integers
from ..database.sqlite.connection import PARAMETER, Connection, to_sql
from ..runtime.worker import Worker
from ..text.marks import END_ID, NO_WORD, START_ID

Rows = NDArray[np.int64]
Hashes = NDArray[np.uint64]

_PAGE_ROWS = 1 << 14


class MalformedError(Exception):
    """A value is not one that the table can hold."""


def pages(connection: Connection, table: Table) -> Iterator[Rows]:
    """All of a table's columns, in the order of its key."""
    key = list(table.primary_key)
    first = select(table).order_by(*key).limit(_PAGE_ROWS)
    later = first.where(tuple_(*key) > tuple_(*[PARAMETER] * len(key)))
    sql, later_sql = (
        to_sql(
            select(*(func.group_concat(column, " ") for column in page.subquery().c), func.count())
        )
        for page in (first, later)
    )
    last: Sequence[int] = ()
    while True:
        *texts, size = connection.rows(sql, last)[0]
        if not size:
            return
        if not all(text and not text.encode().translate(None, b"0123456789 ") for text in texts):
            raise MalformedError
        columns = list(map(parse_integers, texts))
        if any(len(column) != size for column in columns):
            raise MalformedError
        page = np.vstack(columns)
        # An aggregate such as group_concat sees a subquery's rows in its order.
        if not ascends(page[: len(key)]):
            raise MalformedError
        sql, last = later_sql, page[: len(key), -1].tolist()
        yield page


class OrderChecksums:
    """`buckets` has a row for each kind of count. `prints` has the fingerprints, by name."""

    def __init__(self, connection: Connection, tables: OrderTables) -> None:
        self._n = n = tables.n
        self.buckets = np.zeros((len(tables.kinds), LAST_BUCKET), np.int64)
        self.prints: Counter[str] = Counter()
        # The last context of a page, with its figures so far, may go on in the next.
        self._open = np.zeros((n - 1 + 4 * len(tables.kinds), 0), np.int64)
        with closing(Worker()) as worker:
            for page in pages(connection, tables.counts):
                if page[: n + 1].min() < 1:
                    raise MalformedError
                worker.submit(self._add_links, page[:n], page[n:])
                worker.submit(self._add_figures, page[:, page[0] != START_ID] if n == 1 else page)
                if page.shape[1] == _PAGE_ROWS:
                    worker.start()
            worker.finish()
        self._add_contexts(self._open)
        try:
            for page in pages(connection, tables.contexts):
                self._add("stored aggregates", hashed(page))
        except MalformedError:
            self.prints["stored aggregates"] = -1

    def _add(self, name: str, hashes: Hashes, amounts: Rows | None = None) -> None:
        terms = hashes if amounts is None else hashes * amounts.astype(np.uint64)
        self.prints[name] = (self.prints[name] + int(terms.sum())) % 2**64

    def _add_links(self, ngrams: Rows, amounts: Rows) -> None:
        count, suffixes = amounts[0], hashed(ngrams[1:])
        self._add("prefix counts", hashed(ngrams[:-1]), count)
        self._add("suffix counts", suffixes, count)
        self._add("suffixes", suffixes)
        own, starts, ends = hashed(ngrams), ngrams[0] == START_ID, ngrams[-1] == END_ID
        self._add("counts", own, count)
        if len(amounts) > 1:
            self._add("followed counts", own, count * ~ends)
            self._add("preceded counts", own, count * ~starts)
            self._add("continuations", own, amounts[1] * ~starts)
            self._add("surplus at starts", own, (amounts[1] - count) * starts)

    def _add_figures(self, page: Rows) -> None:
        if not page.shape[1]:
            return
        contexts, amounts = page[: self._n - 1], page[self._n :]
        for buckets, kind in zip(self.buckets, amounts, strict=True):
            buckets += np.bincount(kind.clip(max=LAST_BUCKET), minlength=LAST_BUCKET + 1)[1:]
        terms = [term for kind in amounts for term in (kind, kind > 0, kind == 1, kind == 2)]
        rows = np.hstack([self._open, np.vstack([contexts, *terms])])
        keys, figures = rows[: self._n - 1], rows[self._n - 1 :]
        firsts = np.flatnonzero(np.r_[True, (keys[:, 1:] != keys[:, :-1]).any(axis=0)])
        summed = np.vstack([keys[:, firsts], np.add.reduceat(figures, firsts, axis=1)])
        self._add_contexts(summed[:, :-1])
        self._open = summed[:, -1:]

    def _add_contexts(self, summed: Rows) -> None:
        if self._n == 1:
            stored = np.vstack([np.full(summed.shape[1], NO_WORD), summed])
        else:
            stored = summed[:, summed[self._n] >= HEAVY_FOLLOWERS]
        self._add("aggregates", hashed(stored))

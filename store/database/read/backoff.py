"""The join over a context's followers that a backing-off weight needs."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import FromClause, func, select

from ...counting.changes import LAST_BUCKET
from ...counting.tallies import Tally
from ...estimators.evidence import FollowerHistogram, Kind
from ...runtime.cache import BoundedCache
from ..handle import Database
from ..schema import HEAVY_FOLLOWERS, order_tables
from ..sqlite.bulk import BatchStatement, Packed, batch_table, parse_integers
from ..sqlite.connection import Connection
from ..tables.counts import is_predicted, key_starts_with
from .halves import in_halves

# Twice over, for own and lower counts: how many followers fall in each bucket, then the mean
# count in the last one.
Histograms = NDArray[np.float64]
_SIDE = LAST_BUCKET + 1

_FOLLOWERS_AT_A_TIME = 1 << 19
_MOST_CACHED = 200_000


class HistogramKey(NamedTuple):
    """`kinds` ends with this order's kind of count, so its length is the order."""

    store_order: int
    kinds: tuple[Kind, ...]
    cutoff: int


def as_histogram(histograms: Any) -> FollowerHistogram:
    """Read a column of histograms as floats, or all the columns as arrays."""
    sides = (histograms[:_SIDE], histograms[_SIDE:])
    return FollowerHistogram(*([*enumerate(side[:-2], 1), (side[-1], side[-2])] for side in sides))


class HistogramCache:
    """Fetches histograms for one revision, remembering those of heavy contexts."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cached: BoundedCache[tuple[HistogramKey, tuple[int, ...]], Histograms] = BoundedCache(
            _MOST_CACHED
        )

    def fetch(
        self,
        connection: Connection,
        key: HistogramKey,
        contexts: Tally,
        followers: NDArray[np.int64],
    ) -> Histograms:
        """A column for each context, given its number of followers."""
        cached = self._cached.entries()
        histograms = np.zeros((2 * _SIDE, len(followers)))
        wanted = followers > 0
        heavy = np.flatnonzero(followers >= HEAVY_FOLLOWERS)
        missing = []
        for place, context in zip(heavy.tolist(), contexts[:, heavy].T.tolist(), strict=True):
            if (name := (key, tuple(context))) in cached:
                histograms[:, place], wanted[place] = cached[name], False
            else:
                missing.append((place, name))
        if wanted.any():
            asked = np.vstack([contexts, followers]).compress(wanted, axis=1)
            fetch = partial(_in_parts, key)
            histograms[:, wanted] = in_halves(self._database, connection, fetch, asked)
        cached.update((name, histograms[:, place].copy()) for place, name in missing)
        return histograms

    def fetch_one(
        self, connection: Connection, key: HistogramKey, context: Sequence[int], followers: int
    ) -> FollowerHistogram:
        if not followers:
            return FollowerHistogram([], [])
        found = self.fetch(connection, key, np.array([context], np.int64).T, np.array([followers]))
        return as_histogram(found[:, 0].tolist())


def _in_parts(key: HistogramKey, connection: Connection, asked: Tally) -> Histograms:
    """Each column is a context, then its number of followers."""
    ends = np.flatnonzero(np.diff(asked[-1].cumsum() // _FOLLOWERS_AT_A_TIME)) + 1
    return np.hstack([_histograms(connection, key, part) for part in np.hsplit(asked[:-1], ends)])


def _histograms(connection: Connection, key: HistogramKey, contexts: Tally) -> Histograms:
    size = contexts.shape[1]
    found = _query(key).run(connection, Packed(np.vstack([contexts, np.arange(size)])))
    found = [row for row in found if row[1]]
    counts = parse_integers(" ".join(text for _, text in found))
    # Each text lists the own counts, then as many lower ones.
    lengths = np.array([(text.count(" ") + 1) // 2 for _, text in found], np.intp)
    sides = np.array([(2 * number, 2 * number + 1) for number, _ in found], np.intp).reshape(-1)
    owners = np.repeat(sides, np.repeat(lengths, 2))
    cells = owners * _SIDE + np.minimum(counts, LAST_BUCKET) - 1
    table = np.bincount(cells, minlength=2 * size * _SIDE).reshape(-1, _SIDE).astype(np.float64)
    large = np.bincount(owners, counts * (counts >= LAST_BUCKET), 2 * size)
    table[:, -1] = large / np.maximum(table[:, -2], 1)
    return table.reshape(size, -1).T


@cache
def _query(key: HistogramKey) -> BatchStatement:
    n = len(key.kinds)
    tables = order_tables(n, key.store_order)
    batch = batch_table(n)
    *context, number = batch.c
    own = lower = tables.counts.c[key.kinds[-1]]
    rows: FromClause = tables.counts
    if n > 1:
        shorter = order_tables(n - 1, key.store_order).counts
        lower = shorter.c[key.kinds[-2]]
        rows = rows.outerjoin(shorter, key_starts_with(shorter, tables.key[1:]))
    listed = (
        select(func.group_concat(own, " ").op("||")(" ").op("||")(func.group_concat(lower, " ")))
        .select_from(rows)
        .where(key_starts_with(tables.counts, context), is_predicted(tables), own >= key.cutoff)
    )
    return BatchStatement(select(number, listed.correlate(batch).scalar_subquery()))

"""Moving arrays into and out of SQLite in bulk.

A statement here reads a table called `batch`, which is bound as one long VALUES list. Binding is
a third of the cost of a row, so small numbers travel several to an integer and SQL unpacks them.
"""

from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from operator import mul
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    ClauseElement,
    ColumnElement,
    Integer,
    Select,
    TableClause,
    column,
    func,
    literal_column,
    select,
    table,
)

from ...counting.tallies import Tally
from ...counting.totals import TOO_LARGE
from .connection import Connection, to_sql

# SQLite's default limit is 32,766. This leaves room for the constants.
_MOST_VARIABLES = 32_000
_MOST_LISTED = 1024


def batch_table(width: int) -> TableClause:
    return table("batch", *(column(f"c{place}", Integer) for place in range(width)))


def as_text(values: Sequence[ColumnElement[Any]]) -> ColumnElement[str]:
    """Several integers as one value, which is all that a scalar subquery can return."""
    return func.printf(" ".join(["%d"] * len(values)), *values)


def listing(*columns: ColumnElement[Any]) -> "Select[*tuple[Any, ...]]":
    """A value for each column. Unlike `as_text` it allocates nothing, which takes a global lock."""
    return select(*(func.group_concat(one, " ") for one in columns))


def parse_integers(text: str) -> NDArray[np.int64]:
    return np.fromstring(text, np.int64, sep=" ")


def _layout(bases: Sequence[int]) -> tuple[int, ...]:
    """How many digits go into each of as few integers as will hold them."""
    sizes: list[int] = []
    span = TOO_LARGE
    for base in bases:
        span *= base
        if span >= TOO_LARGE:
            sizes.append(0)
            span = base
        sizes[-1] += 1
    return tuple(sizes)


class Packed:
    """Columns of non-negative integers, as the digits of a few numbers with mixed bases.

    SQLite divides in its main loop, but calls functions to shift and mask, which is slower.
    """

    def __init__(self, columns: Tally) -> None:
        self.size = columns.shape[1]
        bases = [highest + 1 for highest in columns.max(axis=1, initial=0).tolist()]
        # Bound, not written into the SQL, so that one prepared statement serves many batches.
        self._constants = []
        self.layout, self.has_offset = _layout(bases), False
        # The first column ascends, so it spans few values above its lowest.
        lowest = int(columns[0].min()) if len(self.layout) > 1 else 0
        if lowest and len(offset := _layout([bases[0] - lowest, *bases[1:]])) < len(self.layout):
            self.layout, self.has_offset = offset, True
            bases[0] -= lowest
            self._constants.append(lowest)
        self._words = np.empty((self.size, len(self.layout)), np.int64)
        for word, (start, end) in enumerate(pairwise(accumulate(self.layout, initial=0))):
            spans = list(accumulate(bases[start : end - 1], mul, initial=1))
            self._constants += chain.from_iterable(zip(bases[start:], spans[1:], strict=False))
            self._words[:, word] = np.array(spans, np.int64) @ columns[start:end]
        if self.has_offset:
            self._words[:, 0] -= lowest

    def slices(self, most_rows: int) -> Iterator[tuple[int, bool, memoryview]]:
        """Cut into a few fixed numbers of rows, so that prepared statements are used again.

        Each comes with whether it is padded. If so, its last value is its real number of rows.
        """
        constants = array("q", self._constants).tobytes()
        while most_rows * len(self.layout) > _MOST_VARIABLES:
            most_rows //= 4
        for start in range(0, self.size, most_rows):
            size = min(most_rows, self.size - start)
            rows = min(1 << (size - 1).bit_length(), most_rows)
            values = constants + self._words[start : start + size].tobytes()
            if is_padded := size < most_rows:
                values += bytes(8 * (rows - size) * len(self.layout)) + array("q", [size]).tobytes()
            # sqlite3 reads a memoryview as Python integers, with no list in between.
            yield rows, is_padded, memoryview(values).cast("q")


@lru_cache(maxsize=1024)
def _with_batch(
    sql: str, layout: tuple[int, ...], has_offset: bool, rows: int, is_padded: bool
) -> str:
    """`layout` says how many columns each bound integer holds, the first as its lowest digit."""
    fields = [
        f"(column{word}{' / ?' if place else ''}{' % ?' if place < size - 1 else ''})"
        for word, size in enumerate(layout, 1)
        for place in range(size)
    ]
    named = ", ".join(f"{field} AS c{place}" for place, field in enumerate(fields))
    values = ",".join([f"({','.join('?' * len(layout))})"] * rows)
    batch = f"SELECT {'? + ' * has_offset}{named} FROM (VALUES {values}){' LIMIT ?' * is_padded}"
    return f"WITH batch AS ({batch}) {sql}"


class BatchStatement:
    def __init__(self, statement: ClauseElement, most_rows: int = 1024) -> None:
        self._most_rows = most_rows
        self._sql = to_sql(statement)

    def run(self, connection: Connection, packed: Packed) -> list[Any]:
        rows = []
        for size, is_padded, parameters in packed.slices(self._most_rows):
            sql = _with_batch(self._sql, packed.layout, packed.has_offset, size, is_padded)
            rows += connection.rows(sql, parameters)
        return rows

    def run_few(self, connection: Connection, keys: list[tuple[int, ...]]) -> list[Any]:
        """For a few keys, which it would take longer to pack than to bind."""
        size, width = 1 << (len(keys) - 1).bit_length(), len(keys[0])
        values = [*chain.from_iterable(keys), *[0] * (width * (size - len(keys))), len(keys)]
        return connection.rows(_with_batch(self._sql, (1,) * width, False, size, True), values)

    def integers(self, connection: Connection, columns: Tally, width: int) -> NDArray[np.int64]:
        """Run a `listing` of `width` columns, and give a row for each."""
        found = [row for row in self.run(connection, Packed(columns)) if row[0]]
        return np.array([parse_integers(" ".join(row[at] for row in found)) for at in range(width)])

    def look_up(self, connection: Connection, keys: Tally, width: int) -> NDArray[np.int64]:
        """Fetch `width` integers for each key, zeros where the query finds nothing.

        The keys' numbers go in as the last column, and come back first in each result.
        """
        size = keys.shape[1]
        numbered = np.concatenate([keys, np.arange(size, dtype=np.int32)[None]])
        found = self.integers(connection, numbered, width + 1)
        values = np.zeros((width, size), np.int64)
        values[:, found[0]] = found[1:]
        return values


class ListedQuery:
    """A query for the rows whose `key` is among many values."""

    def __init__(self, query: "Select[*tuple[Any, ...]]", key: ColumnElement[Any]) -> None:
        self._query = query
        self._key = key
        self._sql: dict[int, str] = {}

    def rows(
        self, connection: Connection, wanted: Sequence[object], leading: Sequence[object] = ()
    ) -> list[Any]:
        """`leading` has the values of the query's own parameters."""
        rows = []
        for start in range(0, len(wanted), _MOST_LISTED):
            part = wanted[start : start + _MOST_LISTED]
            # Padded to a power of two, so that prepared statements are used again.
            size = 1 << (len(part) - 1).bit_length()
            if size not in self._sql:
                is_listed = self._key.op("IN")(literal_column(f"({','.join('?' * size)})"))
                self._sql[size] = to_sql(self._query.where(is_listed))
            padding = [None] * (size - len(part))
            rows += connection.rows(self._sql[size], [*leading, *part, *padding])
        return rows

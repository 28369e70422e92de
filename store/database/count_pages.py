"""Reading a whole table of counts into arrays."""

from collections.abc import Iterator, Sequence

import numpy as np
from sqlalchemy import ColumnElement, func, select, tuple_

from ..counting.tallies import Tally, sort_order
from ..errors import DamagedStoreError
from ..estimators.evidence import Kind
from ..text.marks import NO_WORD
from .batches import parse_integers
from .schema import OrderTables
from .session import PARAMETER, Session, to_sql

_PAGE_ROWS = 1 << 15
_ID_BITS = 31


def count_pages(
    session: Session,
    tables: OrderTables,
    kinds: Sequence[Kind] = ("count",),
    conditions: Sequence[ColumnElement[bool]] = (),
) -> Iterator[Tally]:
    """Yield the rows in key order, each with its counts of these kinds."""
    # The cost goes by the number of values that SQLite spells out, so ids travel in pairs.
    pairs = [tables.key[start : start + 2] for start in range(0, tables.n, 2)]
    packed = [pair[0] * (1 << _ID_BITS) + pair[1] if len(pair) > 1 else pair[0] for pair in pairs]
    values = [*packed, *(tables.counts.c[kind] for kind in kinds)]
    after = tuple_(*tables.key) > tuple_(*[PARAMETER] * tables.n)
    rows = select(*(value.label(None) for value in values)).where(after, *conditions)
    page = rows.order_by(*tables.key).limit(_PAGE_ROWS).subquery()
    sql = to_sql(select(*(func.group_concat(column, " ") for column in page.c)))
    last = [NO_WORD] * tables.n
    while (texts := session.rows(sql, last)[0])[0]:
        columns = list(map(parse_integers, texts))
        ids = [
            (column >> (_ID_BITS * place)) & ((1 << _ID_BITS) - 1)
            for column, pair in zip(columns, pairs, strict=False)
            for place in reversed(range(len(pair)))
        ]
        tally = np.vstack([*ids, *columns[len(pairs) :]])
        # SQLite does not promise the order in which an aggregate sees its rows.
        if not _ascends(columns[: len(pairs)]):
            tally = tally.take(sort_order(tally[: tables.n]), axis=1)
        previous, last = last, tally[: tables.n, -1].tolist()
        if last <= previous:
            raise DamagedStoreError(f"{session.name} has an impossible word id. Restore a copy.")
        yield tally


def _ascends(columns: list[Tally]) -> bool:
    rises = np.zeros(len(columns[0]) - 1, bool)
    for column in reversed(columns):
        rises = (column[1:] > column[:-1]) | (column[1:] == column[:-1]) & rises
    return bool(rises.all())

"""Reading a whole table of counts into arrays."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
from sqlalchemy import ColumnElement, func, select, tuple_

from ..counting.tallies import Tally, sort_order
from ..estimators.evidence import Kind
from ..text.marks import NO_WORD
from .batches import parse_integers
from .schema import OrderTables, words
from .session import PARAMETER, Session, to_sql

_PAGE_ROWS = 1 << 16
_LAST_ID = to_sql(select(func.max(words.c.id)))


def count_pages(
    session: Session,
    tables: OrderTables,
    kinds: Sequence[Kind] = ("count",),
    conditions: Sequence[ColumnElement[bool]] = (),
) -> Iterator[Tally]:
    """Yield the rows in key order, each with its counts of these kinds.

    The cost goes by the number of values that SQLite spells out, so ids share them.
    """
    bits = session.value(_LAST_ID).bit_length()
    each = 63 // bits
    shared = [tables.key[start : start + each] for start in range(0, tables.n, each)]
    packed = [reduce(lambda high, low: high * (1 << bits) + low, keys) for keys in shared]
    values = [*packed, *(tables.counts.c[kind] for kind in kinds)]
    after = tuple_(*tables.key) > tuple_(*[PARAMETER] * tables.n)
    rows = select(*(value.label(None) for value in values)).where(after, *conditions)
    page = rows.order_by(*tables.key).limit(_PAGE_ROWS).subquery()
    sql = to_sql(select(*(func.group_concat(column, " ") for column in page.c)))
    last = [NO_WORD] * tables.n
    while (texts := session.rows(sql, last)[0])[0]:
        columns = list(map(parse_integers, texts))
        ids = [
            (column >> (bits * place)) & ((1 << bits) - 1)
            for column, keys in zip(columns, shared, strict=False)
            for place in reversed(range(len(keys)))
        ]
        tally = np.vstack([*ids, *columns[len(shared) :]])
        # SQLite does not promise the order in which an aggregate sees its rows.
        if not _ascends(columns[: len(shared)]):
            tally = tally.take(sort_order(tally[: tables.n]), axis=1)
        last = tally[: tables.n, -1].tolist()
        yield tally


def _ascends(columns: list[Tally]) -> bool:
    rises = np.zeros(len(columns[0]) - 1, bool)
    for column in reversed(columns):
        rises = (column[1:] > column[:-1]) | (column[1:] == column[:-1]) & rises
    return bool(rises.all())

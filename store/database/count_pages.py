"""Reading a whole table of counts into arrays."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial

import numpy as np
from sqlalchemy import ColumnElement, func, select, tuple_

from ..counting.tallies import Tally, ascends
from ..counting.worker import Worker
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
    extras: Sequence[ColumnElement[int]] = (),
) -> Iterator[Tally]:
    """Yield the rows in key order, each with its counts of these kinds, then `extras`."""
    # The cost goes by the number of values that SQLite spells out, so ids travel in pairs.
    pairs = [tables.key[start : start + 2] for start in range(0, tables.n, 2)]
    packed = [pair[0] * (1 << _ID_BITS) + pair[1] if len(pair) > 1 else pair[0] for pair in pairs]
    values = [*packed, *(tables.counts.c[kind] for kind in kinds), *extras]
    after = tuple_(*tables.key) > tuple_(*[PARAMETER] * tables.n)
    rows = select(*(value.label(None) for value in values)).where(after, *conditions)
    # An aggregate such as group_concat sees a subquery's rows in its order. `_unpacked` checks.
    page = rows.order_by(*tables.key).limit(_PAGE_ROWS).subquery()
    sql = to_sql(select(*(func.group_concat(column, " ") for column in page.c)))
    unpack = partial(_unpacked, session.name, [len(pair) for pair in pairs])
    last: list[int] = [NO_WORD] * tables.n
    with closing(Worker()) as worker:
        # Each page is parsed while SQLite reads the next.
        coming = None
        while (texts := session.rows(sql, last)[0])[0]:
            ends = [text[text.rfind(" ") + 1 :] for text in texts]
            previous, last = last, unpack(ends)[: tables.n, 0].tolist()
            if last <= previous:
                raise _disordered(session.name)
            if coming:
                worker.start()
                yield coming.result()
            coming = worker.submit(unpack, texts)
        if coming:
            yield coming.result()


def _unpacked(name: str, widths: list[int], texts: list[str]) -> Tally:
    try:
        columns = np.vstack(list(map(parse_integers, texts)))
    except ValueError:
        raise _disordered(name) from None
    keys = columns[: len(widths)]
    if not ascends(keys):
        raise _disordered(name)
    ids = [
        (key >> (_ID_BITS * place)) & ((1 << _ID_BITS) - 1)
        for key, width in zip(keys, widths, strict=True)
        for place in reversed(range(width))
    ]
    return np.vstack([*ids, columns[len(widths) :]])


def _disordered(name: str) -> DamagedStoreError:
    return DamagedStoreError(
        f"The counts in {name} are not whole numbers in key order. Run `ngramstore check`."
    )

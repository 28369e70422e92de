"""Reading a store's counts back as the windows that its text gave."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, func, or_, select, tuple_

from ..counting.budget import Budget
from ..counting.completion import padded
from ..counting.tallies import Tally, stack
from ..text.marks import NO_WORD, START_ID
from .batches import parse_integers
from .handle import Database
from .kept_counts import KeptCounts
from .schema import OrderTables, words
from .session import PARAMETER, Session, to_sql

_PAGE_ROWS = 1 << 15


def stored_windows(
    database: Database, session: Session, order: int, *, holding: int | None = None
) -> Iterator[Tally]:
    """Yield every window of this order with its count, or only those that hold one word.

    A window is an n-gram of the full order, or a shorter one that starts a sentence. These make
    up the whole store only if nothing was imported.
    """
    for n in range(1, order + 1):
        tables = database.tables(n)
        conditions = [] if holding is None else [or_(*(key == holding for key in tables.key))]
        for page in _pages(session, tables, conditions, starts_only=n < order):
            yield padded(page, order)


def text_windows(
    database: Database, session: Session, order: int, budget: Budget, *, holding: int | None = None
) -> Iterator[tuple[Tally, int]]:
    """The windows of the store's text alone: tallies to add (1), and imports' to take off (-1)."""
    for tally in stored_windows(database, session, order, holding=holding):
        yield tally, 1
    for ngrams, counts, *_ in KeptCounts(database, session).completed(budget):
        if len(ngrams) <= order:
            was_read = (ngrams[0] == START_ID) | (len(ngrams) == order)
            if holding is not None:
                was_read &= (ngrams == holding).any(axis=0)
            yield padded(stack(ngrams, counts[None]).compress(was_read, axis=1), order), -1


def stored_counts(database: Database, session: Session, n: int) -> Iterator[Tally]:
    return _pages(session, database.tables(n), [], starts_only=False)


def word_counts(database: Database, session: Session) -> NDArray[np.int64]:
    """How often each word id occurs."""
    counts = np.zeros(session.execute(select(func.max(words.c.id))).scalar_one() + 1, np.int64)
    for ids, amounts in stored_counts(database, session, 1):
        counts[ids] = amounts
    return counts


def _pages(
    session: Session,
    tables: OrderTables,
    conditions: list[ColumnElement[bool]],
    *,
    starts_only: bool,
) -> Iterator[Tally]:
    if starts_only:
        conditions = [*conditions, tables.key[0] <= START_ID]
    after = tuple_(*tables.key) > tuple_(*[PARAMETER] * tables.n)
    rows = select(*tables.key, tables.counts.c["count"]).where(after, *conditions)
    page = rows.order_by(*tables.key).limit(_PAGE_ROWS).subquery()
    sql = to_sql(select(*(func.group_concat(column, " ") for column in page.c)))
    last = [NO_WORD] * tables.n
    while (texts := session.rows(sql, last)[0])[0]:
        tally = np.vstack(list(map(parse_integers, texts)))
        last = _highest(tally[:-1])
        yield tally


def _highest(ngrams: Tally) -> list[int]:
    """SQLite does not promise the order in which an aggregate sees its rows."""
    for place in range(len(ngrams)):
        ngrams = ngrams[:, ngrams[place] == ngrams[place].max()]
    return [int(word) for word in ngrams[:, 0]]

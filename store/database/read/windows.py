"""Reading a store's counts back as the windows that its text gave."""

from collections.abc import Iterator

from sqlalchemy import or_

from ...counting.completion import padded
from ...counting.tallies import Tally, stack
from ...runtime.memory import Budget
from ...text.marks import START_ID
from ..handle import Database
from ..sqlite.connection import Connection
from ..tables.counts import count_pages
from ..tables.imports import KeptCounts


def stored_windows(
    database: Database, connection: Connection, order: int, *, holding: int | None = None
) -> Iterator[Tally]:
    """Yield every window of this order with its count, or only those that hold one word.

    A window is an n-gram of the full order, or a shorter one that starts a sentence. These make
    up the whole store only if nothing was imported.
    """
    for n in range(1, order + 1):
        tables = database.tables(n)
        conditions = [] if holding is None else [or_(*(key == holding for key in tables.key))]
        if n < order:
            conditions.append(tables.key[0] <= START_ID)
        for page in count_pages(connection, tables, conditions=conditions):
            yield padded(page, order)


def text_windows(
    database: Database,
    connection: Connection,
    order: int,
    budget: Budget,
    *,
    holding: int | None = None,
) -> Iterator[tuple[Tally, int]]:
    """The windows of the store's text alone: tallies to add (1), and imports' to take off (-1)."""
    for tally in stored_windows(database, connection, order, holding=holding):
        yield tally, 1
    for ngrams, counts, *_ in KeptCounts(database, connection).completed(budget):
        if len(ngrams) <= order:
            was_read = (ngrams[0] == START_ID) | (len(ngrams) == order)
            if holding is not None:
                was_read &= (ngrams == holding).any(axis=0)
            yield padded(stack(ngrams, counts[None]).compress(was_read, axis=1), order), -1

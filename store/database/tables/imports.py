"""Imported counts, kept as given so that they can be taken out again, and what they lack."""

from collections.abc import Container, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from sqlalchemy import delete, func, insert, or_, select

from ...counting.completion import Completed, completed
from ...counting.tallies import Tally, stack
from ...errors import DamagedStoreError, InputError
from ...runtime.memory import Budget
from ...text.marks import END_ID, START_ID
from ..handle import Database
from ..schema import imported_orders, order_tables, source_counts
from ..sqlite.connection import Connection, to_sql
from .sources import pack_ids, unpack_ids

# In place of a record's id, for counts that came from a pipe or have lost their name.
UNNAMED = 0


class Part(NamedTuple):
    """A negative `n` marks n-grams by year: each has its year and volumes before its count."""

    source_id: int
    n: int
    position: int

    @property
    def width(self) -> int:
        """How many numbers come before each count."""
        return self.n if self.n > 0 else 2 - self.n


class KeptCounts:
    """The table of imported counts, inside one transaction."""

    def __init__(self, database: Database, connection: Connection) -> None:
        self._database = database
        self._connection = connection

    def parts(self, source_id: int | None = None, *, by_year: bool = False) -> list[Part]:
        keys = select(*source_counts.primary_key).order_by(*source_counts.primary_key)
        keys = keys.where(source_counts.c.n < 0 if by_year else source_counts.c.n > 0)
        if source_id is not None:
            keys = keys.where(source_counts.c.source_id == source_id)
        return list(map(Part._make, self._connection.execute(keys)))

    def read(self, part: Part) -> Tally:
        query = select(source_counts.c.ngrams).filter_by(**part._asdict())
        numbers = unpack_ids(self._connection.execute(query).scalar_one())
        if len(numbers) % (part.width + 2):
            raise DamagedStoreError(
                f"The imported counts kept in {self._connection.name} are damaged. Restore a copy."
            )
        rows = numbers.reshape(part.width + 2, -1)
        counts = rows[-1].astype(np.int64) << 32 | rows[-2].view(np.uint32)
        return stack(rows[:-2], counts[None])

    def write(self, part: Part, tally: Tally) -> None:
        counts = tally[-1].astype(np.int64)
        rows = np.vstack([tally[:-1], counts, counts >> 32], dtype=np.int32, casting="unsafe")
        row = {**part._asdict(), "ngrams": pack_ids(rows.ravel())}
        self._connection.execute(insert(source_counts).prefix_with("OR REPLACE"), row)

    def append(self, source_id: int, tally: Tally, *, by_year: bool = False) -> None:
        n = 3 - len(tally) if by_year else len(tally) - 1
        last = select(func.max(source_counts.c.position)).filter_by(source_id=source_id, n=n)
        self.write(Part(source_id, n, (self._connection.execute(last).scalar() or 0) + 1), tally)

    def drop(self, source_id: int) -> None:
        self._connection.execute(delete(source_counts).filter_by(source_id=source_id))

    def completed(self, budget: Budget, only: Container[int] | None = None) -> Iterator[Completed]:
        """What all imports, or those of some records, add to the store's counts."""
        parts = [part for part in self.parts() if only is None or part.source_id in only]

        def given(n: int) -> Iterator[Tally]:
            return (self.read(part) for part in parts if part.n == n)

        order = max((part.n for part in parts), default=0)
        return completed(given, order, budget, self._database.folder)


# Backing off subtracts sums of probabilities from 1. Past this, one occurrence is lost in rounding.
_MOST_ESTIMATED = 2**48

_IMPORTED = to_sql(select(imported_orders).order_by(imported_orders.c.n))


class ImportedOrder(NamedTuple):
    """All imports together: their distinct n-grams of one order, and the sum of the counts.

    `implied` n-grams were not given, or only with less than longer ones need. Models wait until
    those are `accepted`.
    """

    n: int
    given: int
    implied: int
    total: int
    accepted: bool


def imported(connection: Connection) -> list[ImportedOrder]:
    """The orders that imports have a share in, from 1 up."""
    return list(map(ImportedOrder._make, connection.rows(_IMPORTED)))


def may_be_pruned(connection: Connection, orders: list[ImportedOrder], total: int) -> bool:
    """False only if every context occurs as often as its followers do. `total` is the unigrams'.

    In whole counts, each sentence that is long enough has one n-gram fewer at the next order.
    """
    unigrams = order_tables(1, 1)
    marks = select(unigrams.counts.c["count"]).where(unigrams.key[0].in_([START_ID, END_ID]))
    starts, sentences, *_ = *connection.execute(marks).scalars(), 0, 0
    # With text among the counts, these figures are not the imports' own.
    if total != orders[0].total or starts != sentences:
        return True
    for shorter, longer in pairwise(orders):
        if shorter.n > 2:
            sentences -= _whole_sentences(connection, shorter.n - 1)
        if shorter.total - longer.total != sentences:
            return True
    return False


def _whole_sentences(connection: Connection, n: int) -> int:
    tables = order_tables(n, n + 1)
    is_whole = tables.key[0] == START_ID, tables.key[-1] == END_ID
    total = select(func.sum(tables.counts.c["count"])).where(*is_whole)
    return connection.execute(total).scalar() or 0


def require_estimable(connection: Connection, orders: list[ImportedOrder], order: int) -> None:
    name = connection.name
    if gaps := [_described(gap) for gap in orders[:order] if not gap.accepted]:
        raise InputError(
            f"The counts imported into {name} are incomplete: {'; '.join(gaps)}. Import the files "
            f"that hold them, or derive them from the longer n-grams with `ngramstore import "
            f"{name} --derive-lower` (import_counts(derive_lower=True) in Python)."
        )
    if (highest := len(orders)) < order and _stops_short(connection, highest):
        raise InputError(
            f"The counts imported into {name} stop at order {highest}, and order {order} cannot be "
            f"derived from them. Import the longer n-grams, or give the model --order {highest} "
            f"(order={highest} in Python)."
        )
    if orders[0].total >= _MOST_ESTIMATED:
        raise InputError(
            f"The counts imported into {name} add up to 2**48 or more, too much for probabilities "
            "to be worked out exactly. Scale them down, and import them again."
        )


def _described(gap: ImportedOrder) -> str:
    if not gap.given:
        return f"order {gap.n} is missing"
    return f"at order {gap.n}, longer n-grams need {gap.implied:,} that are missing or too rare"


def _stops_short(connection: Connection, n: int) -> bool:
    """Whether the store has nothing above order n, though its sentences are longer."""
    tables, above = order_tables(n, n + 1), order_tables(n + 1, n + 1)
    extends = or_(tables.key[0] != START_ID, tables.key[-1] != END_ID)
    return not connection.execute(select(above.key[0]).limit(1)).first() and bool(
        connection.execute(select(tables.key[0]).where(extends).limit(1)).first()
    )

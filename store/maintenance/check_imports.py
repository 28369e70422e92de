"""What `check` asks of a store with imported counts, which need not add up as a text's do."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Select, func, or_, select

from ..counting.totals import exact_sum
from ..database.handle import Database
from ..database.schema import OrderTables
from ..database.sqlite.connection import Connection
from ..database.tables.counts import fetch_counts, key_starts_with
from ..database.tables.imports import UNNAMED, KeptCounts, imported
from ..database.tables.sources import IMPORTED, Sources
from ..runtime.memory import Budget

_MEMORY = 64 << 20


def loose_chain_faults(
    lower: OrderTables, higher: OrderTables
) -> "Iterator[tuple[str, Select[*tuple[Any, ...]]]]":
    """An n-gram covers its extensions, and each further occurrence is a continuation of its own."""
    count, continuation = lower.counts.c["count"], lower.counts.c.continuation
    total, extensions = func.sum(higher.counts.c["count"]), func.count()
    for side, key in (("end", higher.key[1:]), ("start", higher.key[:-1])):
        sums = select(*key, total, extensions).group_by(*key).subquery()
        *ngram, summed, distinct = sums.c
        joined = sums.outerjoin(lower.counts, key_starts_with(lower.counts, ngram))
        wrong = [count.is_(None), count < summed]
        if side == "end":
            wrong.append(continuation != count - summed + distinct)
        yield (
            f"{lower.n}-grams disagree with the {higher.n}-grams that {side} with them",
            select(summed).select_from(joined).where(or_(*wrong)),
        )
    # With the extended rows right, this leaves the others no room to differ from their counts.
    excess = select(func.coalesce(total - extensions, 0)).scalar_subquery()
    own = select(func.coalesce(func.sum(count - continuation), 0)).scalar_subquery()
    yield (
        f"continuation counts of {lower.n}-grams are wrong",
        select(own).where(or_(own != excess, select(count).where(continuation > count).exists())),
    )


def damaged_imports(database: Database, connection: Connection) -> Iterator[str]:
    kept = KeptCounts(database, connection)
    owners = {UNNAMED, *(record.id for record in Sources(connection).where(format=IMPORTED))}
    if any(part.source_id not in owners for part in kept.parts() + kept.parts(by_year=True)):
        yield "some imported counts belong to no source"
    totals = {order.n: order.total for order in imported(connection)}
    lacking = set()
    for ngrams, counts, *_ in kept.completed(Budget(_MEMORY)):
        n = len(ngrams)
        totals[n] = totals.get(n, 0) - exact_sum(counts)
        if (fetch_counts(connection, database.tables(n), ("count",), ngrams)[0] < counts).any():
            lacking.add(n)
    if any(totals.values()):
        yield "the kept counts of imported files are not of the recorded size"
    yield from (f"counts of {n}-grams are lower than was imported" for n in sorted(lacking))

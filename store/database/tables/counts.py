"""Reading the tables of counts: n-grams' counts, their contexts' aggregates, or all the rows."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Column, ColumnElement, Table, and_, func, literal, or_, select, true, tuple_

from ...counting.changes import context_terms
from ...counting.tallies import Places, Tally, ascends, run_sums, starts_run
from ...errors import DamagedStoreError
from ...estimators.evidence import Kind
from ...runtime.worker import Worker
from ...text.marks import NO_WORD, START_ID
from ..schema import HEAVY_FOLLOWERS, OrderTables, aggregate_names, order_tables
from ..sqlite.bulk import BatchStatement, as_text, batch_table, listing, parse_integers
from ..sqlite.connection import PARAMETER, Connection, to_sql

Expression = ColumnElement[Any]


def key_starts_with(table: Table, words: Sequence[Expression]) -> ColumnElement[bool]:
    return and_(true(), *(key == word for key, word in zip(table.primary_key, words, strict=False)))


def is_predicted(tables: OrderTables) -> ColumnElement[bool]:
    """Leave out the unigram `<s>`, which follows no context."""
    return tables.key[0] != START_ID if tables.n == 1 else true()


def summed(counts: Column[int]) -> list[Expression]:
    """A context's total, followers, and followers seen once and twice, over its rows."""
    return [func.sum(counts), func.count(), func.sum(counts == 1), func.sum(counts == 2)]


def _stored_or_scanned(
    tables: OrderTables, context: Sequence[Expression], stored: Expression, scanned: Expression
) -> Expression:
    """A figure from the row of a heavy context, or else from one short range scan."""
    from_row = select(stored).where(key_starts_with(tables.contexts, context or [literal(NO_WORD)]))
    from_scan = select(scanned).where(key_starts_with(tables.counts, context), is_predicted(tables))
    return func.coalesce(
        from_row.correlate_except(tables.contexts).scalar_subquery(),
        from_scan.correlate_except(tables.counts).scalar_subquery(),
    )


def context_aggregates(
    tables: OrderTables, kinds: Sequence[Kind], context: Sequence[Expression]
) -> ColumnElement[str]:
    names = [name for kind in kinds for name in aggregate_names(kind)]
    stored = as_text([tables.contexts.c[name] for name in names])
    scanned = as_text([value for kind in kinds for value in summed(tables.counts.c[kind])])
    return _stored_or_scanned(tables, context, stored, scanned)


def level_figures(tables: OrderTables, kind: Kind, ngram: Sequence[Expression]) -> list[Expression]:
    """An n-gram's count, NULL if it is unseen, and its context's aggregates."""
    count = select(tables.counts.c[kind]).where(key_starts_with(tables.counts, ngram))
    aggregates = context_aggregates(tables, (kind,), ngram[:-1])
    return [count.correlate_except(tables.counts).scalar_subquery(), aggregates]


def context_count(context: Sequence[Expression]) -> Expression:
    """How often a context occurs, as an n-gram of the order below."""
    counts = order_tables(len(context), len(context) + 1).counts
    found = select(counts.c["count"]).where(key_starts_with(counts, context))
    return found.correlate_except(counts).scalar_subquery()


def context_cut(tables: OrderTables, context: Sequence[Expression]) -> Expression:
    """The occurrences of a context that its followers do not account for. 0 if it has none."""
    scanned = func.sum(tables.counts.c["count"])
    total = _stored_or_scanned(tables, context, tables.contexts.c.total, scanned)
    return func.coalesce(context_count(context) - total, 0)


@cache
def rows_query(table: Table, width: int, names: tuple[str, ...]) -> BatchStatement:
    """Lists the number of each key of this width, with these values of the rows that start so."""
    batch = batch_table(width + 1)
    *key, number = batch.c
    # A LEFT JOIN keeps the batch as the outer loop, whatever the planner guesses of its size.
    joined = batch.outerjoin(table, key_starts_with(table, key if width else [literal(NO_WORD)]))
    values = [table.c[name] for name in names]
    # Unlike IS NOT NULL, this test does not let SQLite make it an inner join.
    is_found = func.coalesce(values[0], 0) > 0
    return BatchStatement(listing(number, *values).select_from(joined).where(is_found))


@cache
def level_query(tables: OrderTables, kind: Kind) -> BatchStatement:
    """Gives each n-gram, and one text with its count and its context's aggregates."""
    ngram = list(batch_table(tables.n).c)
    return BatchStatement(select(*ngram, func.printf("%d %s", *level_figures(tables, kind, ngram))))


@cache
def _cuts_query(tables: OrderTables) -> BatchStatement:
    batch = batch_table(tables.n)
    *context, number = batch.c
    return BatchStatement(listing(number, context_cut(tables, context)).select_from(batch))


@cache
def _heavy_query(tables: OrderTables) -> BatchStatement:
    batch = batch_table(tables.n + 1)
    *context, missing, number = batch.c
    rows = select(func.count()).where(key_starts_with(tables.counts, context)).correlate(batch)
    joined = batch.outerjoin(tables.contexts, key_starts_with(tables.contexts, context))
    fills_up = and_(missing < HEAVY_FOLLOWERS, rows.scalar_subquery() >= missing)
    is_heavy = or_(tables.contexts.c.total.is_not(None), fills_up)
    return BatchStatement(
        select(func.group_concat(number, " ").filter(is_heavy)).select_from(joined)
    )


def find_heavy(
    connection: Connection, tables: OrderTables, contexts: Tally, missing: Tally
) -> Places:
    """Find the contexts that are stored, or have at least their `missing` number of followers.

    Counting rows costs under half of what aggregating them does.
    """
    columns = np.vstack([contexts, missing, np.arange(len(missing))])
    found: Places = np.sort(_heavy_query(tables).integers(connection, columns, 1)[0])
    return found


def fetch_counts(
    connection: Connection, tables: OrderTables, kinds: tuple[Kind, ...], ngrams: Tally
) -> NDArray[np.int64]:
    """A row for each kind of count. Ascending n-grams are the quickest to look up."""
    return rows_query(tables.counts, tables.n, kinds).look_up(connection, ngrams, len(kinds))


def fetch_cuts(connection: Connection, tables: OrderTables, contexts: Tally) -> NDArray[np.int64]:
    """One row, of each context's `context_cut`."""
    return _cuts_query(tables).look_up(connection, contexts, 1)


def fetch_aggregates(
    connection: Connection, tables: OrderTables, kinds: tuple[Kind, ...], contexts: Tally
) -> NDArray[np.int64]:
    """Four rows for each kind of count: total, followers, once and twice."""
    names = tuple(name for kind in kinds for name in aggregate_names(kind))
    found = rows_query(tables.contexts, tables.n - 1, names).look_up(
        connection, contexts, len(names)
    )
    # The empty context is stored whenever it has a follower.
    if tables.n > 1 and len(light := np.flatnonzero(found[0] == 0)):
        numbered = np.vstack([contexts.take(light, axis=1), light])
        rows = rows_query(tables.counts, tables.n - 1, kinds).integers(
            connection, numbered, 1 + len(kinds)
        )
        if rows.size:
            starts = np.flatnonzero(starts_run(rows[:1]))
            found[:, rows[0].take(starts)] = run_sums(context_terms(rows[1:]), starts)
    return found


_PAGE_ROWS = 1 << 15
_ID_BITS = 31


def count_pages(
    connection: Connection,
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
    unpack = partial(_unpacked, connection.name, [len(pair) for pair in pairs])
    last: list[int] = [NO_WORD] * tables.n
    with closing(Worker()) as worker:
        # Each page is parsed while SQLite reads the next.
        coming = None
        while (texts := connection.rows(sql, last)[0])[0]:
            ends = [text[text.rfind(" ") + 1 :] for text in texts]
            previous, last = last, unpack(ends)[: tables.n, 0].tolist()
            if last <= previous:
                raise _disordered(connection.name)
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

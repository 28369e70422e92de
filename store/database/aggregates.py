"""The SQL that every estimator reads: an n-gram's count and its context's aggregates."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Column, ColumnElement, Table, and_, func, literal, or_, select, true

from ..counting.tallies import Places, Tally
from ..estimators.evidence import Kind
from ..text.marks import NO_WORD, START_ID
from .batches import BatchStatement, as_text, batch_table
from .schema import HEAVY_FOLLOWERS, OrderTables, aggregate_names, order_tables
from .session import Session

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
def _counts_query(tables: OrderTables, kinds: tuple[Kind, ...]) -> BatchStatement:
    batch = batch_table(tables.n + 1)
    *ngram, number = batch.c
    counts = [tables.counts.c[kind] for kind in kinds]
    # A LEFT JOIN keeps the batch as the outer loop, whatever the planner guesses of its size.
    joined = batch.outerjoin(tables.counts, key_starts_with(tables.counts, ngram))
    listed = func.group_concat(as_text([number, *counts]), " ").filter(counts[0].is_not(None))
    return BatchStatement(select(listed).select_from(joined))


@cache
def _aggregates_query(tables: OrderTables, kinds: tuple[Kind, ...]) -> BatchStatement:
    batch = batch_table(tables.n)
    *context, number = batch.c
    numbered = func.printf("%d %s", number, context_aggregates(tables, kinds, context))
    return BatchStatement(select(func.group_concat(numbered, " ")).select_from(batch))


@cache
def _cuts_query(tables: OrderTables) -> BatchStatement:
    batch = batch_table(tables.n)
    *context, number = batch.c
    numbered = as_text([number, context_cut(tables, context)])
    return BatchStatement(select(func.group_concat(numbered, " ")).select_from(batch))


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


def find_heavy(session: Session, tables: OrderTables, contexts: Tally, missing: Tally) -> Places:
    """Find the contexts that are stored, or have at least their `missing` number of followers.

    Counting rows costs under half of what aggregating them does.
    """
    columns = np.vstack([contexts, missing, np.arange(len(missing))])
    found: Places = np.sort(_heavy_query(tables).integers(session, columns, 1)[0])
    return found


def fetch_counts(
    session: Session, tables: OrderTables, kinds: tuple[Kind, ...], ngrams: Tally
) -> NDArray[np.int64]:
    """A row for each kind of count. Ascending n-grams are the quickest to look up."""
    return _counts_query(tables, kinds).look_up(session, ngrams, len(kinds))


def fetch_cuts(session: Session, tables: OrderTables, contexts: Tally) -> NDArray[np.int64]:
    """One row, of each context's `context_cut`."""
    return _cuts_query(tables).look_up(session, contexts, 1)


def fetch_aggregates(
    session: Session, tables: OrderTables, kinds: tuple[Kind, ...], contexts: Tally
) -> NDArray[np.int64]:
    """Four rows for each kind of count: total, followers, once and twice."""
    return _aggregates_query(tables, kinds).look_up(session, contexts, 4 * len(kinds))

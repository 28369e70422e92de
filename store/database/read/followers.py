"""The words that follow one context: the commonest, all of them, or a given few."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import FromClause, func, select

from ...estimators.evidence import Kind
from ...text.prefixes import prefix_range
from ..schema import FREQUENT_WORD, OrderTables, order_tables, words
from ..sqlite.bulk import ListedQuery, parse_integers
from ..sqlite.connection import PARAMETER, Connection, to_sql
from ..tables.counts import Expression, is_predicted, key_starts_with

# Words with their counts, commonest first.
Ranking = list[tuple[str, int]]


def best_followers(
    connection: Connection, tables: OrderTables, kind: Kind, context: list[int], limit: int
) -> Ranking:
    if tables.n == 1:  # The index of frequent words spares a scan of them all.
        rows = connection.rows(_best_sql(tables, kind, frequent=True), [limit])
        if len(rows) == limit and rows[-1][1] >= FREQUENT_WORD:
            return rows
    return connection.rows(_best_sql(tables, kind, frequent=False), [*context, limit])


def best_with_prefix(
    connection: Connection,
    tables: OrderTables,
    kind: Kind,
    context: list[int],
    limit: int,
    prefix: str,
    *,
    scan_words: bool,
) -> Ranking:
    """Go through the words with the prefix, or through the followers: whichever are fewer."""
    sql = _prefix_sql(tables, kind, scan_words=scan_words)
    return [row for row in connection.rows(sql, [*context, *prefix_range(prefix), limit]) if row[1]]


def all_followers(
    connection: Connection, tables: OrderTables, kind: Kind, context: list[int]
) -> NDArray[np.int64]:
    """A row of word ids, and a row of their counts."""
    ids, counts = connection.rows(_all_sql(tables, kind), context)[0]
    return parse_integers(f"{ids} {counts}").reshape(2, -1) if ids else np.zeros((2, 0), np.int64)


def counts_after(
    connection: Connection,
    store_order: int,
    kinds: tuple[Kind, ...],
    context: list[int],
    wanted: list[str],
) -> dict[str, list[int]]:
    """Each order's count for those of the words that the store knows."""
    contexts = [word for n in range(1, len(kinds)) for word in context[-n:]]
    rows = _counts_query(store_order, kinds).rows(connection, wanted, contexts)
    return {word: counts for word, *counts in rows}


def _in_context(tables: OrderTables) -> list[Expression]:
    return [key_starts_with(tables.counts, [PARAMETER] * (tables.n - 1)), is_predicted(tables)]


@cache
def _best_sql(tables: OrderTables, kind: Kind, *, frequent: bool) -> str:
    count = tables.counts.c[kind]
    best = select(tables.key[-1].label("id"), count.label("n")).where(*_in_context(tables))
    if frequent:
        best = best.where(tables.counts.c["count"] >= FREQUENT_WORD)
    top = best.order_by(count.desc()).limit(PARAMETER).subquery()
    word = select(words.c.word).where(words.c.id == top.c.id).scalar_subquery()
    return to_sql(select(word, top.c.n).order_by(top.c.n.desc()))


@cache
def _prefix_sql(tables: OrderTables, kind: Kind, *, scan_words: bool) -> str:
    count, is_word = tables.counts.c[kind], words.c.id == tables.key[-1]
    if scan_words:
        looked_up = select(count).where(*_in_context(tables), is_word).scalar_subquery().label("n")
        found = select(words.c.word, looked_up).where(words.c.word.between(PARAMETER, PARAMETER))
        return to_sql(found.order_by(looked_up.desc()).limit(PARAMETER))
    word = select(words.c.word).where(is_word).scalar_subquery()
    found = select(word, count).where(*_in_context(tables), word.between(PARAMETER, PARAMETER))
    return to_sql(found.order_by(count.desc()).limit(PARAMETER))


@cache
def _all_sql(tables: OrderTables, kind: Kind) -> str:
    lists = (func.group_concat(column, " ") for column in (tables.key[-1], tables.counts.c[kind]))
    return to_sql(select(*lists).where(*_in_context(tables)))


@cache
def _counts_query(store_order: int, kinds: tuple[Kind, ...]) -> ListedQuery:
    joined: FromClause = words
    counts = []
    for n, kind in enumerate(kinds, 1):
        table = order_tables(n, store_order).counts
        joined = joined.outerjoin(
            table, key_starts_with(table, [*[PARAMETER] * (n - 1), words.c.id])
        )
        counts.append(func.coalesce(table.c[kind], 0))
    return ListedQuery(select(words.c.word, *counts).select_from(joined), words.c.word)

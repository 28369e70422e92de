"""Fetching a store's statistics, and the evidence for one n-gram in one statement."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select

from ...counting.changes import LAST_BUCKET
from ...estimators.evidence import Context, Kind, Level, Statistics
from ...text.marks import END_ID, START_ID, UNKNOWN_ID
from ..schema import OrderTables, count_buckets, order_tables, store_info, words
from ..sqlite.bulk import ListedQuery
from ..sqlite.connection import PARAMETER, Connection, to_sql
from ..tables.counts import (
    Expression,
    context_cut,
    count_pages,
    is_predicted,
    level_figures,
)
from ..tables.imports import imported, may_be_pruned, require_estimable
from ..tables.words import all_words, id_limit, lacking_word

_STATE = to_sql(select(store_info.c.stamp, store_info.c.revision, store_info.c.vocabulary_size))
_STAMP = to_sql(select(store_info.c.stamp))
_BUCKETS = to_sql(select(count_buckets).where(count_buckets.c.n <= PARAMETER))

word_id = select(words.c.id).where(words.c.word == PARAMETER).scalar_subquery()


class NgramEvidence(NamedTuple):
    stamp: int
    ids: list[int]
    levels: list[Level]


def fetch_state(connection: Connection) -> tuple[int, int, int]:
    """The stamp that caches are keyed by, the revision, and V."""
    stamp, revision, vocabulary_size = connection.rows(_STATE)[0]
    return stamp, revision, vocabulary_size


def fetch_stamp(connection: Connection) -> int:
    stamp: int = connection.rows(_STAMP)[0][0]
    return stamp


def fetch_statistics(connection: Connection, kinds: tuple[Kind, ...]) -> Statistics:
    """Every model and every frozen copy starts here, so unusable imports are refused here."""
    is_pruned = False
    if orders := imported(connection):
        require_estimable(connection, orders, len(kinds))
        total = fetch_total(connection, order_tables(1, 1))
        is_pruned = may_be_pruned(connection, orders[: len(kinds)], total)
    counts_of_counts = [dict.fromkeys(range(1, LAST_BUCKET + 1), 0) for _ in kinds]
    for n, bucket, raw, continuation in connection.rows(_BUCKETS, [len(kinds)]):
        counts_of_counts[n - 1][bucket] = raw if kinds[n - 1] == "count" else continuation
    return Statistics(fetch_state(connection)[2], counts_of_counts, is_pruned)


def fetch_total(connection: Connection, unigrams: OrderTables) -> int:
    """The sum of the unigrams' counts, `<s>` among them."""
    return sum(figure or 0 for figure in connection.rows(_total_sql(unigrams))[0])


@cache
def _total_sql(unigrams: OrderTables) -> str:
    starts = select(unigrams.counts.c["count"]).where(unigrams.key[0] == START_ID)
    predicted = select(unigrams.contexts.c.total)
    return to_sql(select(starts.scalar_subquery(), predicted.scalar_subquery()))


def fetch_occurrences(connection: Connection, tables: OrderTables) -> int:
    """The sum of one order's counts, by a scan."""
    total = select(func.sum(tables.counts.c["count"])).where(is_predicted(tables))
    return connection.execute(total).scalar() or 0


def fetch_vocabulary(
    connection: Connection,
) -> tuple[list[str], NDArray[np.int64], NDArray[np.int64]]:
    """Every word that can be predicted, in order of id. Then their ids, and their counts."""
    ids, listed = all_words(connection, END_ID)
    return listed, ids, word_counts(connection)[ids]


def word_counts(connection: Connection) -> NDArray[np.int64]:
    """How often each word id occurs."""
    counts = np.zeros(id_limit(connection), np.int64)
    for ids, amounts in count_pages(connection, order_tables(1, 1)):
        if ids[-1] >= len(counts):
            raise lacking_word(connection)
        counts[ids] = amounts
    return counts


def fetch_word_counts(
    connection: Connection, unigrams: OrderTables, wanted: list[str]
) -> dict[str, int]:
    """Of those words that the store knows."""
    return dict(_word_counts_query(unigrams).rows(connection, wanted))


@cache
def _word_counts_query(unigrams: OrderTables) -> ListedQuery:
    joined = words.outerjoin(unigrams.counts, unigrams.key[0] == words.c.id)
    count = func.coalesce(unigrams.counts.c["count"], 0)
    return ListedQuery(select(words.c.word, count).select_from(joined), words.c.word)


def fetch_ngram(
    connection: Connection,
    store_order: int,
    kinds: tuple[Kind, ...],
    ngram: list[str],
    *,
    with_cut: bool,
) -> NgramEvidence:
    """One statement, so it needs no transaction round it."""
    size = len(ngram)
    stamp, *figures = connection.rows(_ngram_sql(store_order, kinds[:size], with_cut), ngram)[0]
    counts, aggregates = figures[size : 3 * size : 2], figures[size + 1 : 3 * size : 2]
    levels = [
        Level(count or 0, Context(*map(int, text.split())))
        for count, text in zip(counts, aggregates, strict=True)
    ]
    if with_cut:
        for n, cut in enumerate(figures[3 * size :], 1):
            levels[n] = levels[n]._replace(cut=cut)
    return NgramEvidence(stamp, figures[:size], levels)


@cache
def _ngram_sql(store_order: int, kinds: tuple[Kind, ...], with_cut: bool) -> str:
    given = select(
        *(func.coalesce(word_id, UNKNOWN_ID).label(f"id{place}") for place in range(len(kinds)))
    ).subquery("given")
    figures: list[Expression] = [select(store_info.c.stamp).scalar_subquery(), *given.c]
    for n, kind in enumerate(kinds, 1):
        figures += level_figures(order_tables(n, store_order), kind, list(given.c)[-n:])
    for n in range(2, len(kinds) + 1) if with_cut else ():
        figures.append(context_cut(order_tables(n, store_order), list(given.c)[-n:-1]))
    return to_sql(select(*figures).select_from(given))

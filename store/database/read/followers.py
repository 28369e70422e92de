"""The words that follow one context: the commonest, all of them, or a given few."""

from functools import cache
from json import JSONDecoder
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select

from ...estimators.evidence import Context, Kind
from ...text.prefixes import prefix_range
from ..schema import FREQUENT_WORD, OrderTables, aggregate_names, words
from ..sqlite.bulk import ListedQuery, listing, parse_integers
from ..sqlite.connection import PARAMETER, Connection, to_sql
from ..tables.counts import is_predicted, key_starts_with

# From word ids to their counts.
Counts = dict[int, int]

# To read this many followers costs no more than to ask for the best, and then for some others.
MOST_READ_WHOLE = 200
_parsed = JSONDecoder().raw_decode


class Followers(NamedTuple):
    """Names a context, and the kind of count to read after it."""

    tables: OrderTables
    kind: Kind
    context: tuple[int, ...]

    def summary(self, connection: Connection) -> tuple[Context, Counts | None]:
        """The aggregates and, unless there are many followers, all their counts."""
        text = connection.value(_queries(self.tables, self.kind).summary, self.context * 2)
        figures = _parsed(text)[0]
        if len(figures) == len(Context._fields):
            return Context(*figures), None
        ids, counts = figures
        aggregates = Context(sum(counts), len(counts), counts.count(1), counts.count(2))
        return aggregates, dict(zip(ids, counts, strict=True))

    def counts(self, connection: Connection, ids: list[int]) -> Counts:
        """Of those of the words that follow."""
        return dict(_queries(self.tables, self.kind).given.rows(connection, ids, self.context))

    def best(self, connection: Connection, limit: int, aggregates: Context) -> Counts:
        """Commonest first."""
        queries = _queries(self.tables, self.kind)
        if not self.context:  # The index of frequent words spares a scan of them all.
            rows = connection.rows(queries.frequent, [limit])
            if len(rows) == limit and rows[-1][1] >= FREQUENT_WORD:
                return dict(rows)
        # Most followers are rare, and it is quicker to skip a row than to rank it.
        repeated = aggregates.followers - aggregates.once
        skipped = (repeated >= limit) + (repeated - aggregates.twice >= limit)
        return dict(connection.rows(queries.best, [*self.context, skipped, limit]))

    def best_with_prefix(
        self, connection: Connection, limit: int, prefix: str, *, scan_words: bool
    ) -> Counts:
        """Go through the words with the prefix, or through the followers: whichever are fewer."""
        queries = _queries(self.tables, self.kind)
        sql = queries.best_of_words if scan_words else queries.best_starting
        rows = connection.rows(sql, [*self.context, *prefix_range(prefix), limit])
        return {word: count for word, count in rows if count}

    def first_with_count(
        self, connection: Connection, limit: int, prefix: str, count: int
    ) -> list[str]:
        """Those with a prefix and this very count that come first by code point."""
        sql = _queries(self.tables, self.kind).tied
        rows = connection.rows(sql, [*self.context, count, *prefix_range(prefix), limit])
        return [word for (word,) in rows]

    def all(self, connection: Connection) -> NDArray[np.int64]:
        """A row of word ids, and a row of their counts."""
        ids, counts = connection.rows(_queries(self.tables, self.kind).all, self.context)[0]
        return parse_integers(f"{ids} {counts}" if ids else "").reshape(2, -1)


class _Queries:
    def __init__(self, tables: OrderTables, kind: Kind) -> None:
        follower, count = tables.key[-1], tables.counts.c[kind]
        context = [PARAMETER] * (tables.n - 1)
        in_context = key_starts_with(tables.counts, context) & is_predicted(tables)
        rows = select(follower, count).where(in_context)
        ranked = rows.order_by(count.desc()).limit(PARAMETER)
        figures = [tables.contexts.c[name] for name in aggregate_names(kind)]
        stored = select(func.printf("[%d,%d,%d,%d]", *figures)).where(
            key_starts_with(tables.contexts, context), figures[1] > MOST_READ_WHOLE
        )
        lists = func.printf("[[%s],[%s]]", func.group_concat(follower), func.group_concat(count))
        listed = select(lists).where(in_context)
        self.summary = to_sql(
            select(func.coalesce(stored.scalar_subquery(), listed.scalar_subquery()))
        )
        self.all = to_sql(listing(follower, count).where(in_context))
        self.given = ListedQuery(rows, follower)
        self.best = to_sql(ranked.where(count > PARAMETER))
        self.frequent = to_sql(ranked.where(tables.counts.c["count"] >= FREQUENT_WORD))

        is_word, in_range = words.c.id == follower, words.c.word.between(PARAMETER, PARAMETER)
        word = select(words.c.word).where(is_word).scalar_subquery()
        self.best_starting = to_sql(ranked.where(word.between(PARAMETER, PARAMETER)))
        looked_up = select(count).where(in_context, is_word).scalar_subquery().label("n")
        by_word = select(words.c.id, looked_up).where(in_range)
        self.best_of_words = to_sql(by_word.order_by(looked_up.desc()).limit(PARAMETER))
        # A LEFT JOIN keeps the followers as the outer loop, if no test rules out a NULL word.
        spelling = func.coalesce(words.c.word, "")
        tied = select(spelling).select_from(tables.counts.outerjoin(words, is_word))
        tied = tied.where(in_context, count == PARAMETER, spelling.between(PARAMETER, PARAMETER))
        self.tied = to_sql(tied.order_by(spelling).limit(PARAMETER))


_queries = cache(_Queries)

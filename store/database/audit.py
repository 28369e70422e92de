"""Recomputing every derived figure from the raw counts, in SQL that the writer does not use."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from sqlalchemy import ColumnElement, Select, and_, func, literal, or_, select, union_all

from ..counting.changes import LAST_BUCKET
from ..errors import DamagedStoreError
from ..text.marks import END_ID, NO_WORD, START_ID, UNKNOWN_ID
from .aggregates import is_predicted, summed
from .handle import Database
from .schema import HEAVY_FOLLOWERS, OrderTables, count_buckets, source_records, store_info, words
from .session import Session
from .sources import Sources, sizes

Query: TypeAlias = "Select[*tuple[Any, ...]]"
# What is wrong, and a query that finds a row if it is.
Fault = tuple[str, Query]


def check(database: Database) -> None:
    with database.reading() as session:
        problems = [row[0] for row in session.rows("PRAGMA integrity_check(3)") if row[0] != "ok"]
        if not problems:
            problems = [
                problem
                for problem, query in _faults(database)
                if session.execute(query.limit(1)).first()
            ]
            problems += _damaged_texts(session)
    if problems:
        raise DamagedStoreError(
            f"The store {database.pool.name} is inconsistent: {'; '.join(problems)}. It was "
            "damaged or edited by hand. Restore a copy, or ingest the text into a new store."
        )


def _faults(database: Database) -> Iterator[Fault]:
    order = database.settings.order
    yield from _vocabulary_faults(database.tables(1), is_fixed=database.settings.fixed_vocabulary)
    for n in range(1, order + 1):
        yield from _aggregate_faults(database.tables(n))
        if n < order:
            yield from _chain_faults(database.tables(n), database.tables(n + 1))


def _difference(stored: Query, computed: Query) -> Query:
    """Rows that only one side has."""
    both = union_all(stored, computed).subquery()
    return select(both).group_by(*both.c).having(func.count() != 2)


def _vocabulary_faults(unigrams: OrderTables, *, is_fixed: bool) -> Iterator[Fault]:
    (word,) = unigrams.key
    predictable = select(func.count()).where(words.c.id != START_ID).scalar_subquery()
    yield (
        "the vocabulary size is not the number of words",
        select(store_info).where(store_info.c.vocabulary_size != predictable),
    )
    listed = select(words.c.id).where(words.c.id > UNKNOWN_ID)
    counted = select(word).where(word > UNKNOWN_ID)
    if is_fixed:
        yield "a word that has counts is not listed", counted.where(word.not_in(listed))
    else:
        yield "the words are not those that have counts", _difference(listed, counted)


def _aggregate_faults(tables: OrderTables) -> Iterator[Fault]:
    n, counts = tables.n, tables.counts
    yield f"a {n}-gram's count is below 1", select(counts).where(counts.c["count"] < 1)
    context: list[ColumnElement[Any]] = list(tables.key[:-1])
    figures = [figure for kind in tables.kinds for figure in summed(counts.c[kind])]
    grouped = (
        select(*(context or [literal(NO_WORD)]), *(figure.label(None) for figure in figures))
        .where(is_predicted(tables))
        .group_by(*context)
        .subquery()
    )
    followers = list(grouped.c)[-3]
    heavy = select(grouped).where(followers >= (HEAVY_FOLLOWERS if context else 1))
    yield f"the aggregates of {n}-grams are wrong", _difference(select(tables.contexts), heavy)
    for kind in tables.kinds:
        capped = func.min(counts.c[kind], LAST_BUCKET)
        numbers = range(1, LAST_BUCKET + 1)
        recounted = select(*(func.count().filter(capped == k) for k in numbers))
        stored = count_buckets.c[f"by_{kind}"]
        listed = select(*(func.total(stored).filter(count_buckets.c.bucket == k) for k in numbers))
        yield (
            f"the {kind} buckets of {n}-grams are wrong",
            _difference(
                listed.where(count_buckets.c.n == n), recounted.where(is_predicted(tables))
            ),
        )


def _chain_faults(lower: OrderTables, higher: OrderTables) -> Iterator[Fault]:
    """Each occurrence extends by one word on either side, unless its sentence ends there."""
    count, continuation = lower.counts.c["count"], lower.counts.c.continuation
    total = func.sum(higher.counts.c["count"])
    starts, ends = lower.key[0] == START_ID, lower.key[-1] == END_ID
    suffix, prefix = higher.key[1:], higher.key[:-1]
    yield (
        f"counts or continuation counts of {lower.n}-grams disagree with the {higher.n}-grams",
        _mismatches(lower, ~starts, select(*suffix, total, func.count()).group_by(*suffix)),
    )
    yield (
        f"counts of {lower.n}-grams disagree with the totals of their followers",
        _mismatches(lower, ~ends, select(*prefix, total).group_by(*prefix)),
    )
    yield (
        f"a {lower.n}-gram that starts a sentence has a wrong continuation count",
        select(count).where(starts, continuation != count),
    )


def _mismatches(tables: OrderTables, covered: ColumnElement[bool], computed: Query) -> Query:
    """Find a row unless `computed` gives exactly the covered rows. Cheaper than sorting both."""
    expected = computed.subquery()
    stored = zip(tables.counts.c, expected.c, strict=False)
    joined = expected.outerjoin(tables.counts, and_(*(left == right for left, right in stored)))
    tally = select(func.count().label("expected"), func.count(tables.key[0]).label("found"))
    totals = tally.select_from(joined).subquery()
    size = select(func.count()).select_from(tables.counts).where(covered).scalar_subquery()
    return select(totals).where(or_(totals.c.found != totals.c.expected, totals.c.found != size))


def _damaged_texts(session: Session) -> Iterator[str]:
    sources = Sources(session)
    for record in session.execute(select(source_records).where(source_records.c.has_text)).all():
        parts = [(0, 0), *map(sizes, sources.text(record.id))]
        if tuple(map(sum, zip(*parts, strict=True))) != (record.sentences, record.tokens):
            yield f"the kept text of {record.name} is not of the recorded size"

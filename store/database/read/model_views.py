"""The SQL of a published model: its own formula, run on columns in place of numbers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy

from sqlalchemy import (
    ColumnElement,
    FromClause,
    Table,
    and_,
    func,
    literal,
    literal_column,
    select,
    true,
)
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.sql.selectable import NamedFromClause
from sqlalchemy.sql.visitors import iterate

from ...counting.changes import LAST_BUCKET
from ...errors import OptionError
from ...estimators.estimator import Estimator, Smoother
from ...estimators.evidence import Context, Kind, Level, Statistics, where
from ...estimators.recursion import Formula
from ...text.marks import NO_WORD, START_ID
from ..schema import (
    OrderTables,
    aggregate_names,
    count_buckets,
    imported_orders,
    order_tables,
    store_info,
    words,
)
from ..sqlite.connection import to_sql
from ..tables.counts import Expression, context_cut, is_predicted, key_starts_with, summed

_EMPTY = literal(NO_WORD)
# Pruned counts may be imported after a view is made.
_HAS_IMPORTS = select(imported_orders.c.n).exists()


class _Row:
    """Figures as the columns of a one-row subquery, so that each is worked out only once.

    A formula names a figure many times, and SQLite would run its subquery at every mention.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._figures: dict[str, Expression] = {}

    def add(self, name: str, figure: Expression) -> Expression:
        self._figures[f"{self._name}.{name}"] = figure.label(name)
        return literal_column(f"{self._name}.{name}")

    @property
    def figures(self) -> list[Expression]:
        return list(self._figures.values())

    def read_by(self, *readers: Expression) -> list[Expression]:
        named = {getattr(part, "name", None) for reader in readers for part in iterate(reader)}
        return [figure for name, figure in self._figures.items() if name in named]


def lookup_view(estimator: Estimator, store_order: int) -> str:
    """A row for every sequence of known words."""
    spellings = _spellings(estimator.order)
    rows: FromClause = spellings[0]
    for spelling in spellings[1:]:
        rows = rows.join(spelling, true())
    ids = [spelling.c.id for spelling in spellings]
    columns = [s.c.word.label(s.name) for s in spellings]
    return _view(estimator, store_order, rows, ids, columns, joins=True)


def seen_view(estimator: Estimator, store_order: int) -> str:
    """A row for every counted n-gram of the model's order."""
    seen = order_tables(estimator.order, store_order).counts.alias("seen")
    spellings = _spellings(estimator.order)
    rows: FromClause = seen
    for spelling in spellings:
        rows = rows.join(spelling, spelling.c.id == seen.c[spelling.name])
    columns = [*(s.c.word.label(s.name) for s in spellings), seen.c["count"].label("count")]
    return _view(
        estimator, store_order, rows, [seen.c[s.name] for s in spellings], columns, joins=False
    )


def _spellings(order: int) -> list[NamedFromClause]:
    return [words.alias(f"w{place}") for place in range(1, order + 1)]


def _view(
    estimator: Estimator,
    store_order: int,
    rows: FromClause,
    keys: Sequence[Expression],
    columns: Sequence[Expression],
    *,
    joins: bool,
) -> str:
    """Joining the counts makes a lookup quicker, but SQLite runs the joins even for `count(*)`."""
    # As bare names, since SQLAlchemy would add their tables to each subquery that reads them.
    ids: list[Expression] = [literal_column(to_sql(key)) for key in keys]
    buckets = _Row("buckets")
    with _refusing(estimator):
        formula, constants = _formula(estimator, buckets)
    rows = rows.join(constants, true())
    evidence, levels = _Row("evidence"), []
    for n, kind in enumerate(estimator.kinds(), 1):
        tables, ngram = order_tables(n, store_order), ids[-n:]
        for table, key in ((tables.counts, ngram), (tables.contexts, ngram[:-1] or [_EMPTY])):
            rows = rows.outerjoin(table, key_starts_with(table, key)) if joins else rows
        level = _level(tables, kind, ngram, evidence, is_joined=joins)
        if estimator.restores_cut and n > 1:
            cut = where(_HAS_IMPORTS, context_cut(tables, ngram[:-1]), 0)
            level = level._replace(cut=evidence.add(f"cut_{n}", cut))
        levels.append(level)
    with _refusing(estimator):
        result = where(ids[-1] == START_ID, 0.0, formula.probability(levels))
        to_sql(result)
    if statistics := buckets.read_by(result):  # A smoother may hold them in a list, unhoisted.
        rows = rows.join(select(*statistics).suffix_with("LIMIT 1").subquery("buckets"), true())
    # SQLite never merges a subquery that has no FROM into the query round it.
    figures = select(*evidence.read_by(result)).subquery("evidence")
    probability = select(result).select_from(figures).scalar_subquery()
    return to_sql(select(*columns, probability.label("probability")).select_from(rows))


@contextmanager
def _refusing(estimator: Estimator) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, AttributeError, NotImplementedError, SQLAlchemyError) as error:
        raise OptionError(
            f"Cannot publish {type(estimator).__name__}: SQL cannot run its formula ({error}). Use "
            "only + - * /, comparisons and ngramstore.where, or call prob() in `ngramstore sql`."
        ) from error


def _level(
    tables: OrderTables, kind: Kind, ngram: list[Expression], evidence: _Row, *, is_joined: bool
) -> Level:
    def stored(table: Table, key: list[Expression], name: str) -> Expression:
        if is_joined:
            return literal_column(f"{table.name}.{name}")
        found = select(table.c[name]).where(key_starts_with(table, key))
        return found.correlate(None).scalar_subquery()

    counts, context = tables.counts, ngram[:-1]
    count: Expression = func.coalesce(stored(counts, ngram, kind), 0)
    aggregates = []
    for name, total in zip(aggregate_names(kind), summed(counts.c[kind]), strict=True):
        kept = stored(tables.contexts, context or [_EMPTY], name)
        scanned = select(total).where(key_starts_with(counts, context), is_predicted(tables))
        figure = func.coalesce(kept, scanned.correlate(None).scalar_subquery(), 0)
        aggregates.append(evidence.add(f"{name}_{tables.n}", figure))
    # Words before a sentence's start are padding.
    present = and_(*(word != START_ID for word in context[1:])) if context[1:] else True
    return Level(evidence.add(f"count_{tables.n}", count), Context(*aggregates), present)


def _formula(estimator: Estimator, buckets: _Row) -> tuple[Formula, FromClause]:
    """The formula, and the one row that holds V and the discounts of the counts as they are."""
    constants = _Row("constants")
    counts_of_counts = [
        {k: buckets.add(f"t{k}_{n}", _bucket(n, k, kind)) for k in range(1, LAST_BUCKET + 1)}
        for n, kind in enumerate(estimator.kinds(), 1)
    ]
    size = buckets.add("size", select(store_info.c.vocabulary_size).scalar_subquery())
    formula = Formula(estimator, Statistics(size, counts_of_counts))

    def hoisted(n: int, smoother: Smoother) -> Smoother:
        moved = copy(smoother)
        for name, value in vars(smoother).items():
            if isinstance(value, ColumnElement):
                vars(moved)[name] = constants.add(f"{name}_{n}", value)
        return moved

    formula.uniform = constants.add("uniform", formula.uniform)
    formula.smoothers = [hoisted(n, smoother) for n, smoother in enumerate(formula.smoothers, 1)]
    source = select(*buckets.read_by(*constants.figures)).subquery("buckets")
    # Nor does it merge one that has a LIMIT into a join.
    row = select(*constants.figures).select_from(source).suffix_with("LIMIT 1")
    return formula, row.subquery("constants")


def _bucket(n: int, k: int, kind: Kind) -> Expression:
    number = select(count_buckets.c[f"by_{kind}"]).where(
        count_buckets.c.n == n, count_buckets.c.bucket == k
    )
    return func.coalesce(number.scalar_subquery(), 0)

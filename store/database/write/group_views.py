"""Making and dropping an index by group, and the views that spell it out."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import FromClause, Select, delete, insert, quoted_name, select
from sqlalchemy.schema import CreateTable, DropTable

from ...errors import OptionError
from ...runtime.memory import Budget
from ...runtime.progress import Progress
from ..handle import Database
from ..read.documents import fields
from ..read.groups import field_and_period, kind_of_groups
from ..schema import words
from ..sqlite.connection import Connection, to_sql
from ..tables.groups import YEAR, Grouping, GroupSize, catalogue, find_grouping, groupings
from ..tables.imports import KeptCounts, imported
from .revision import Revision, revise

_DEFAULT_ORDER = 2
_PREFIXES = {1: "unigrams", 2: "bigrams", 3: "trigrams"}
# It tells our views from a user's own.
_LABEL = "/* ngramstore counts by group */"


def index_by(
    database: Database,
    by: str,
    order: int | None,
    budget: Budget,
    progress: Progress,
) -> list[str]:
    """Make an index, or give one another order. Return the names of its views."""
    order = None if order is None else database.checked_order(order)
    with revise(database, budget) as revision:
        has_years = KeptCounts(database, revision.connection).parts(by_year=True)
        if not (has_years or database.settings.keep_text):
            raise OptionError(
                f"Cannot index by {by}: this store keeps no text (keep_text=False). Ingest the "
                "files into a store that does."
            )
        views = ensure_index(revision, by, order, has_years=bool(has_years))
        revision.write(progress)
    return views


def ensure_index(revision: Revision, by: str, order: int | None, *, has_years: bool) -> list[str]:
    """`has_years` says that imports give a year, even if no document does."""
    connection = revision.connection
    if not (old := _existing(connection, by)):
        grouping = _new_grouping(revision, by, has_years=has_years)
        old = find_grouping(connection, grouping.field, grouping.period)
    grouping = old or grouping
    grouping = grouping._replace(order=order or grouping.order)
    if old:
        _unlist(connection, old)
    connection.execute(CreateTable(catalogue, if_not_exists=True))
    connection.execute(insert(catalogue).values(tuple(grouping)))
    if grouping != old:
        revision.groups.rebuild(grouping)
    return _create_views(connection, grouping)


def drop_index(database: Database, by: str, progress: Progress) -> list[str]:
    with revise(database, Budget()) as revision:
        connection = revision.connection
        if not (grouping := _existing(connection, by)):
            names = ", ".join(other.name for other in groupings(connection))
            raise OptionError(
                f"There is no index by {by}, so nothing was dropped. "
                + (f"Name one of {names}." if names else "The store has none by any field.")
            )
        _unlist(connection, grouping)
        revision.groups.drop(grouping)
        if not groupings(connection):
            connection.execute(DropTable(catalogue))
        revision.write(progress)
    return list(_views(grouping))


def _existing(connection: Connection, by: str) -> Grouping | None:
    for grouping in groupings(connection):
        spelled = ":".join(filter(None, (grouping.field, grouping.period)))
        if str(by).lower() in (grouping.name.lower(), spelled.lower()):
            return grouping
    return None


def _new_grouping(revision: Revision, by: str, *, has_years: bool) -> Grouping:
    connection = revision.connection
    known, others = fields(connection), groupings(connection)
    may_give_years = any(field.kind == "date" or field.name.lower() == YEAR for field in known)
    if has_years and str(by).lower() == YEAR and not may_give_years:
        field, period = YEAR, None
    elif str(by).lower() == YEAR and not may_give_years and imported(connection):
        raise OptionError(
            "Cannot index by year: the imported counts were kept without years. Import Google "
            "Books' files again with --keep-years (keep_years=True in Python)."
        )
    else:
        (_, field, _), period = field_and_period(connection, by)
    taken = {other.name.lower() for other in others} | {other.name.lower() for other in known}
    name = f"{field}_{period}" if period in taken else period or field
    return Grouping(
        max((other.id for other in others), default=0) + 1,
        name,
        field,
        period,
        kind_of_groups(connection, field, period),
        min(_DEFAULT_ORDER, revision.database.settings.order),
    )


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _definitions(connection: Connection, name: str) -> Iterator[str]:
    named = "SELECT sql FROM sqlite_master WHERE name = ? COLLATE NOCASE AND type != 'trigger'"
    return (sql for (sql,) in connection.rows(named, [name]))


def _unlist(connection: Connection, grouping: Grouping) -> None:
    connection.execute(delete(catalogue).filter_by(id=grouping.id))
    for name in _views(grouping):
        if any(_LABEL in sql for sql in _definitions(connection, name)):
            connection.rows(f"DROP VIEW {_quoted(name)}")


def _create_views(connection: Connection, grouping: Grouping) -> list[str]:
    views = _views(grouping)
    for name, query in views.items():
        if any(_definitions(connection, name)):
            raise OptionError(
                f"Cannot index by {grouping.name}: the store already has something called {name}, "
                "which was left alone. Rename it, or drop it."
            )
        connection.rows(f"CREATE VIEW {_quoted(name)} AS {_LABEL} {to_sql(query)}")
    return list(views)


def _views(grouping: Grouping) -> "dict[str, Select[*tuple[Any, ...]]]":
    groups = grouping.tables.groups

    def with_value(before: list[Any], after: list[Any]) -> "Select[*tuple[Any, ...]]":
        is_taken = grouping.name.lower() in (column.name for column in (*before, *after))
        name = quoted_name(grouping.name + "_value" * is_taken, quote=True)
        return select(*before, groups.c.value.label(name), *after)

    views = {}
    for n, counts in grouping.tables.counts.items():
        rows: FromClause = counts.join(groups, groups.c.id == counts.c.group_id)
        spellings = [words.alias(f"w{place}") for place in range(1, n + 1)]
        for spelling in spellings:
            rows = rows.join(spelling, spelling.c.id == counts.c[spelling.name])
        amounts = [counts.c[name].label(name) for name in ("count", "documents")]
        query = with_value([s.c.word.label(s.name) for s in spellings], amounts)
        views[f"{_PREFIXES.get(n, f'grams_{n}')}_by_{grouping.name}"] = query.select_from(rows)
    totals = with_value([], [groups.c[name].label(name) for name in GroupSize._fields])
    return views | {f"totals_by_{grouping.name}": totals}

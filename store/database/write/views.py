"""What a user may add to a store's schema: published views, and the index by last word."""

import re

from ...errors import OptionError
from ...estimators.estimator import Estimator
from ..handle import Database
from ..read.endless_scans import LOOKUP_LABEL
from ..read.model_views import lookup_view, seen_view
from ..sqlite.connection import Connection
from ..sqlite.journal import flushing

# Older versions of SQLite parse with a small fixed stack, and each order nests the formula deeper.
HIGHEST_PUBLISHED_ORDER = 10

# By the ending of a view's name. These comments tell our views from a user's own.
_LABELS = {
    "": LOOKUP_LABEL,
    "_seen": "/* ngramstore model: seen n-grams */",
}


def publish(database: Database, estimator: Estimator, name: str) -> list[str]:
    """Create a model's two views, in place of any published under that name."""
    if estimator.cutoffs():
        raise OptionError(
            "Cannot publish a model that backs off: each lookup would join all of a context's "
            "followers. Publish an interpolated one, or call prob() in `ngramstore sql`."
        )
    if estimator.order > HIGHEST_PUBLISHED_ORDER:
        raise OptionError(
            f"Cannot publish a model of order {estimator.order}: its SQL is too deep for many "
            f"SQLite clients. Use --order {HIGHEST_PUBLISHED_ORDER} or lower."
        )
    _check_name(name)
    queries = [view(estimator, database.settings.order) for view in (lookup_view, seen_view)]
    with database.writing() as connection:
        _drop_views(connection, name)
        for (ending, label), query in zip(_LABELS.items(), queries, strict=True):
            connection.rows(f'CREATE VIEW "{name}{ending}" AS {label} {query}')
    return [name + ending for ending in _LABELS]


def unpublish(database: Database, name: str) -> None:
    _check_name(name)
    with database.writing() as connection:
        if not _drop_views(connection, name):
            raise OptionError(f"No model is published as {name}. Give the name of its view.")


def _check_name(name: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"(?i)(?!sqlite_|\d)\w+", name):
        raise OptionError(
            f"Cannot call a view {name!r}. Give a --name of letters, digits and underscores that "
            "starts with neither a digit nor sqlite_."
        )


def _drop_views(connection: Connection, name: str) -> int:
    dropped = 0
    for ending, label in _LABELS.items():
        for kind, definition in connection.rows(
            "SELECT type, sql FROM sqlite_master WHERE name = ? COLLATE NOCASE", [name + ending]
        ):
            if kind != "view" or label not in definition:
                raise OptionError(
                    f"The store has a {kind} called {name}{ending} that is not this published "
                    "model, so it was left alone. Choose another name."
                )
            connection.rows(f'DROP VIEW "{name}{ending}"')
            dropped += 1
    return dropped


def set_reverse_index(database: Database, *, wanted: bool) -> None:
    """Index each order from its last word backwards, or drop those indexes."""
    with database.writing() as connection, flushing(database.pool):
        connection.rows("PRAGMA temp_store = FILE")  # The sort is as large as the table.
        for n in range(2, database.settings.order + 1):
            counts = database.tables(n).counts.name
            key = ", ".join(f"w{place}" for place in range(n, 0, -1))
            connection.rows(
                f"CREATE INDEX IF NOT EXISTS {counts}_reversed ON {counts} ({key})"
                if wanted
                else f"DROP INDEX IF EXISTS {counts}_reversed"
            )

"""Running the .sql files in queries/.

A file runs in the shell as written. Where it says `/*<name>*/ … /*</name>*/`, a caller may put
other SQL: another order, a filter on words, or counts that were taken from the kept text.
"""

import re
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from importlib import resources
from typing import Any, NamedTuple

from ..database.read.user_sql import add_basics, with_basics
from ..database.sqlite.connection import Connection, allow_interrupts, explained
from ..estimators.options import whole

_PART = re.compile(r"/\*<(\w+)>\*/(.*?)/\*</\1>\*/", re.DOTALL)


class Given(NamedTuple):
    """Rows that stand in for a part of a query."""

    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]


def _query(name: str, parts: Mapping[str, str]) -> str:
    package = __name__.split(".")[0]
    text = (resources.files(f"{package}.queries") / f"{name}.sql").read_text("utf-8")
    # Statements before the last one prepare the shell.
    last = text.split(";\n\n")[-1]
    return _PART.sub(lambda match: parts.get(match[1], match[2]), last)


def bounds(limit: int | None, min_count: int = 1) -> dict[str, Any]:
    """The two parameters that most queries share. SQLite takes a limit of -1 for none."""
    return {
        "limit": -1 if limit is None else whole(limit, "a limit", least=0),
        "min_count": whole(min_count, "a minimum count", least=0),
    }


def run_query(connection: Connection, name: str, values: Any = (), **parts: str) -> list[Any]:
    return with_basics(connection).rows(_query(name, parts), values)


def run_on_rows(name: str, values: Mapping[str, Any], **parts: Given) -> list[Any]:
    """Run a query on figures that are in no one store."""
    with closing(sqlite3.connect(":memory:")) as scratch:
        add_basics(scratch)
        allow_interrupts(scratch)
        query = _query(name, {part: f"SELECT * FROM given_{part}" for part in parts})
        try:
            for part, (columns, rows) in parts.items():
                scratch.execute(f"CREATE TABLE given_{part} ({', '.join(columns)})")
                scratch.executemany(
                    f"INSERT INTO given_{part} VALUES ({', '.join('?' * len(columns))})", rows
                )
            return scratch.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise explained(error, "a temporary table") from error

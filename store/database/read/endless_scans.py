"""Refusing a query that would go through every sequence of words in a published model."""

import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from ...errors import InputError
from ..sqlite.connection import Connection, allow_interrupts

LOOKUP_LABEL = "/* ngramstore model: look rows up, never scan */"

# A probability takes some microseconds, so more rows than this take minutes at least.
_MOST_ROWS = 10**7
# Such a query may yet stop early, as by a LIMIT. It gets this many thousand of SQLite's steps.
_TRIAL_STEPS = 10_000
# A loop of the plan over the words at one place, unless it seeks a given word.
_OPEN_PLACE = re.compile(r"(?:SCAN|SEARCH) (?:TABLE words AS )?w\d+\b(?!.*\(\w+=\?\))")
_PUBLISHED = f"SELECT name FROM sqlite_master WHERE type = 'view' AND instr(sql, '{LOOKUP_LABEL}')"


def endless_scan(
    connection: Connection, query: str, values: Any, authorize: Callable[..., int]
) -> InputError | None:
    """The refusal that a query has earned by its plan, if any."""
    if not (published := {name.lower() for (name,) in connection.rows(_PUBLISHED)}):
        return None
    read: set[str] = set()

    def noting_views(*request: Any) -> int:
        read.add((request[-1] or "").lower())  # The view, as the query spells it.
        return authorize(*request)

    connection.driver.set_authorizer(noting_views)
    try:
        plan = connection.driver.cursor().execute(f"EXPLAIN QUERY PLAN {query}", values).fetchall()
    except (sqlite3.ProgrammingError, sqlite3.OperationalError):
        return None  # Running it will say what is wrong.
    finally:
        connection.driver.set_authorizer(authorize)
    loops = Counter(parent for _, parent, _, step in plan if _OPEN_PLACE.match(step))
    places = max(loops.values(), default=0)
    if places < 2 or not published & read:
        return None
    rows = connection.value("SELECT vocabulary_size + 1 FROM store_info") ** places
    view = min(published & read)
    refusal = InputError(
        f"Cannot run the query: {view} has a row for every sequence of known words, and this "
        f"would go through about {rows:.0e} of them. Give its words, as in WHERE w1 = 'a' AND "
        f"w2 = 'b', by a plain JOIN and not a LEFT JOIN; or query {view}_seen, which has only the "
        "n-grams that were counted."
    )
    return refusal if rows > _MOST_ROWS else None


@contextmanager
def on_trial(connection: Connection, refusal: InputError) -> Iterator[None]:
    """Stop the block's query with `refusal`, unless it ends within moments."""
    steps = count()
    connection.driver.set_progress_handler(lambda: next(steps) >= _TRIAL_STEPS, 1000)
    try:
        yield
    except sqlite3.OperationalError:
        if next(steps) > _TRIAL_STEPS:
            raise refusal from None
        raise
    finally:
        allow_interrupts(connection.driver)

"""Running SQL that a user wrote, on a connection that can only read."""

import math
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Engine, MetaData, NullPool, Table, create_engine

from ...errors import InputError, OptionError, ReadOnlyError
from ..handle import Database
from ..sqlite.connection import Connection, explained, is_interruption
from .endless_scans import endless_scan, on_trial

Functions = Mapping[str, Callable[..., Any]]
Values = Sequence[Any] | Mapping[str, Any]

_READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}
_DESCRIBING_PRAGMAS = {
    *("table_info", "table_xinfo", "table_list", "foreign_key_list", "database_list"),
    *("index_list", "index_info", "index_xinfo", "function_list", "compile_options"),
}
# These only read so long as they are given no value.
_SETTING_PRAGMAS = {"read_uncommitted", "data_version", "page_count", "page_size", "user_version"}
_MOST_FETCHED = 256
_QUERY_FAULTS = (0, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_MISMATCH, sqlite3.SQLITE_TOOBIG)


class Stream(NamedTuple):
    """A query's column names, and its rows as SQLite finds them."""

    columns: list[str]
    rows: Iterator[tuple[Any, ...]]


def _authorize(action: int, subject: str | None, detail: str | None, *origin: str | None) -> int:
    if action == sqlite3.SQLITE_PRAGMA:
        name = (subject or "").lower()
        reads = name in _DESCRIBING_PRAGMAS or (name in _SETTING_PRAGMAS and detail is None)
        return sqlite3.SQLITE_OK if reads else sqlite3.SQLITE_DENY
    if action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master":
        # SQLite asks this as it sets up a table-valued function such as json_each.
        return sqlite3.SQLITE_IGNORE
    return sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY


class _Calls:
    """Stands between a connection and its functions, since sqlite3 swallows what they raise."""

    def __init__(self, driver: sqlite3.Connection) -> None:
        self.functions: Functions = {}
        self.failure: BaseException | None = None
        self._counted: dict[str, Any] = {}
        self._returned = 0
        # Some builds of SQLite lack these, and its lower() knows only ASCII.
        for name, function in {"ln": math.log, "log10": math.log10, "sqrt": math.sqrt}.items():
            self._register(driver, name, 1, self._or_null(function))
        self._register(driver, "fold", 1, self._fold)

    def add(self, driver: sqlite3.Connection, functions: Functions) -> None:
        self.functions = functions
        for name in functions.keys() - self._counted.keys():
            self._register(driver, name, -1, partial(self._call, name))

    def were_cut_short(self) -> bool:
        """Whether a call began and never returned, which tells Ctrl-C from a bad argument."""
        begun = sum(counted.cache_info().misses for counted in self._counted.values())
        returned, self._returned = self._returned, begun
        return bool(begun != returned)

    def _register(
        self, driver: sqlite3.Connection, name: str, size: int, function: Callable[..., Any]
    ) -> None:
        # A cache of nothing counts calls in C, where Ctrl-C cannot come before the count.
        self._counted[name] = lru_cache(0)(function)
        driver.create_function(name, size, self._counted[name], deterministic=True)

    def _or_null(self, function: Callable[[float], float]) -> Callable[[Any], float | None]:
        def call(number: Any) -> float | None:
            try:
                result = function(float(number))
            except (TypeError, ValueError):
                result = None
            self._returned += 1
            return result

        return call

    def _fold(self, text: Any) -> Any:
        folded = text.lower() if isinstance(text, str) else text
        self._returned += 1
        return folded

    def _call(self, name: str, *arguments: Any) -> Any:
        try:
            result = self.functions[name](*arguments)
        except BaseException as error:
            self.failure = error
            raise
        self._returned += 1
        return result


def with_basics(connection: Connection) -> Connection:
    if "calls" not in connection.core.info:
        connection.core.info["calls"] = _Calls(connection.driver)
    return connection


@contextmanager
def _guarded(connection: Connection, functions: Functions) -> Iterator[_Calls]:
    calls: _Calls = with_basics(connection).core.info["calls"]
    # Put back afterwards, or an idle connection would keep the store from being collected.
    outer = calls.functions
    calls.add(connection.driver, functions)
    connection.driver.set_authorizer(_authorize)
    try:
        yield calls
    finally:
        if not connection.driver.failure:
            connection.driver.set_authorizer(None)
        calls.functions = outer


@contextmanager
def _explaining(connection: Connection, calls: _Calls) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OverflowError, UnicodeError) as error:
        failure, calls.failure = calls.failure or connection.driver.failure, None
        is_cut_short = calls.were_cut_short()
        if failure:
            raise failure from None
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_AUTH or "VACUUM from within" in str(error):
            raise ReadOnlyError(
                "This SQL may only read: it cannot write, attach a file or change a setting. "
                "To keep tables of your own in a store, use another SQLite client."
            ) from error
        if code in _QUERY_FAULTS and is_interruption(error) and not is_cut_short:
            raise InputError(
                "Cannot run the query: it gives a function text that is not UTF-8. Leave such "
                "bytes as a blob."
            ) from error
        if code in _QUERY_FAULTS and not is_interruption(error):
            raise InputError(
                f"Cannot run the query: {str(error).rstrip('.')}. Check its SQL and parameters; "
                "`SELECT name FROM sqlite_master` lists the tables and views, such as "
                "unigrams(w1, count) and bigrams(w1, w2, count)."
            ) from error
        raise explained(error, connection.name) from error


def _bindable(values: Values) -> Values:
    """A numpy integer would be bound as a blob, and a lone string as its letters."""

    def plain(value: Any) -> Any:
        return value.item() if isinstance(value, np.generic) else value

    if isinstance(values, Mapping):
        return {name: plain(value) for name, value in values.items()}
    if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        raise InputError(f"Cannot use {values!r} as parameters. Give a list or a dict of them.")
    return list(map(plain, values))


@contextmanager
def stream(
    database: Database, query: str, values: Values, functions: Functions
) -> Iterator[Stream]:
    if not isinstance(query, str):
        raise InputError("The query must be a str. Run SQLAlchemy statements on Store.engine.")
    with (
        database.reading() as connection,
        _guarded(connection, functions) as calls,
        closing(connection.driver.cursor()) as cursor,
    ):

        def rows() -> Iterator[tuple[Any, ...]]:
            with _explaining(connection, calls):
                size = 2
                while found := cursor.fetchmany(size):
                    yield from found
                    if len(found) < size:
                        return
                    size = min(2 * size, _MOST_FETCHED)

        with _explaining(connection, calls):
            bound, found = _bindable(values), rows()
            if refusal := endless_scan(connection, query, bound, _authorize):
                with on_trial(connection, refusal):
                    found = iter(cursor.execute(query, bound).fetchall())
            else:
                cursor.execute(query, bound)
        if cursor.description is None:
            raise InputError("The query has no columns to return. Give one SELECT statement.")
        yield Stream([column[0] for column in cursor.description], found)


def guarded_rows(connection: Connection, query: str) -> list[Any]:
    """Run a query that holds a user's SQL inside a transaction that is under way."""
    with _guarded(connection, {}) as calls, _explaining(connection, calls):
        return connection.driver.execute(query).fetchall()


def reading_engine(database: Database, functions: Functions) -> Engine:
    pool = database.pool
    if not pool.path:
        raise OptionError("A store in memory has no engine. Use sql(), or keep it in a file.")

    def connect() -> sqlite3.Connection:
        driver = pool.connect()
        driver.reader = threading.get_ident()
        _Calls(driver).add(driver, functions)
        driver.set_authorizer(_authorize)
        return driver

    return create_engine("sqlite://", creator=connect, poolclass=NullPool)


def reflect(database: Database) -> Mapping[str, Table]:
    found = MetaData()
    with database.reading() as connection:
        found.reflect(connection.core, views=True)
    return found.tables

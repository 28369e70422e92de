"""One connection, used by one thread at a time."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy
from sqlalchemy import (
    ClauseElement,
    ColumnElement,
    CursorResult,
    Executable,
    literal_column,
)
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError

from ...errors import (
    BusyError,
    DamagedStoreError,
    DiskError,
    NgramStoreError,
    ReadOnlyError,
    StoreFileError,
)
from ...runtime.forks import no_fork
from .driver import Driver
from .replacement import Signature

Parameters = Sequence[Any] | memoryview
Rows = list[Any]

# Stands for the next positional parameter in a statement given to `to_sql`.
PARAMETER: ColumnElement[Any] = literal_column("?")

_DIALECT = sqlite.dialect()
# Or an insert gains a RETURNING, which SQLite 3.34 lacks and executemany() can fail on.
_DIALECT.insert_returning = False

NOT_A_STORE = (
    "{name} is not an ngramstore file. Name the store first, then any text files. To make a store "
    "of text, run `ngramstore ingest NEW.db FILE`."
)

_FAILURES: dict[int, tuple[type[NgramStoreError], str]] = {
    sqlite3.SQLITE_BUSY: (
        BusyError,
        "The store {name} is busy: another connection kept it locked. "
        "Try again when that one has finished, or open the store with a longer timeout.",
    ),
    sqlite3.SQLITE_READONLY: (
        ReadOnlyError,
        "The store {name} is read-only. Get write permission on the file and its folder.",
    ),
    sqlite3.SQLITE_FULL: (
        DiskError,
        "The disk is full, so {name} was left as it was. Free some space and try again.",
    ),
    sqlite3.SQLITE_IOERR: (
        DiskError,
        "The disk failed while using {name} ({cause}). Check whether it is full or faulty.",
    ),
    sqlite3.SQLITE_CANTOPEN: (
        StoreFileError,
        "Cannot open {name}. Check that it is a file, that its folder exists, and its permissions.",
    ),
    sqlite3.SQLITE_NOTADB: (StoreFileError, NOT_A_STORE),
    sqlite3.SQLITE_CORRUPT: (
        DamagedStoreError,
        "The store {name} is damaged ({cause}). Restore a copy, or ingest the text into a new one.",
    ),
}


def _cause(error: BaseException | None) -> BaseException | None:
    return error.orig if isinstance(error, DBAPIError) else error


def _error_code(error: BaseException | None) -> int:
    return int(getattr(_cause(error), "sqlite_errorcode", 0)) & 0xFF


def allow_interrupts(driver: sqlite3.Connection) -> None:
    """Let Ctrl-C stop a long statement: Python sees signals only while it runs Python code."""
    driver.set_progress_handler(lambda: 0, 200_000)


def is_interruption(error: BaseException) -> bool:
    """sqlite3 swallows a KeyboardInterrupt in a callback. Our SQL functions raise nothing else."""
    is_from_function = str(_cause(error)) == "user-defined function raised exception"
    return is_from_function or _error_code(error) == sqlite3.SQLITE_INTERRUPT


def explained(error: BaseException, name: str) -> BaseException:
    """Turn a failure of SQLite into one of ours, or into the Ctrl-C that caused it."""
    if is_interruption(error):
        return KeyboardInterrupt()
    unforeseen = NgramStoreError, "SQLite failed on {name}: {cause}. Run `ngramstore check` on it."
    kind, message = _FAILURES.get(_error_code(error), unforeseen)
    return kind(message.format(name=name, cause=_cause(error)))


def to_sql(statement: ClauseElement) -> str:
    """Compile a statement once, for the paths where SQLAlchemy's cost per call would dominate."""
    return str(statement.compile(dialect=_DIALECT, compile_kwargs={"literal_binds": True}))


class Connection:
    """Runs SQLAlchemy statements or compiled SQL. Transactions are begun and ended by hand."""

    def __init__(self, core: sqlalchemy.Connection, name: str, signature: Signature) -> None:
        self.core = core
        self.name = name
        # The file's, when the pages in the cache were last known to be its own.
        self.signature = signature
        self.trusted_until = 0.0
        # The schema's version when the connection last made sure of the store.
        self.schema: int | None = None
        self.has_stand_ins = self.may_skip_transaction = False
        driver = core.connection.driver_connection
        assert isinstance(driver, Driver)
        self.driver = driver

    def execute(self, statement: Executable, parameters: Any = None) -> CursorResult[Any]:
        if self.driver.failure:
            raise self.driver.failure
        try:
            return self.core.execute(statement, parameters)
        except DBAPIError as error:
            raise explained(error, self.name) from error

    def rows(self, sql: str, parameters: Parameters = ()) -> Rows:
        try:
            with no_fork.lock:
                return self.driver.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise self.driver.failure or explained(error, self.name) from error

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        return self.rows(sql, parameters)[0][0]

    def repeat(self, sql: str, parameters: Iterable[Parameters]) -> None:
        try:
            with no_fork.lock:
                self.driver.executemany(sql, parameters)
        except sqlite3.Error as error:
            raise self.driver.failure or explained(error, self.name) from error

    def set(self, pragma: str, value: object) -> None:
        if not self.driver.failure:
            self.rows(f"PRAGMA {pragma} = {value}")

    def note_journal(self) -> str:
        mode: str = self.value("PRAGMA journal_mode")
        self.driver.is_wal = mode == "wal"
        return mode

    def roll_back(self) -> None:
        if not self.driver.failure and self.driver.in_transaction:
            self.rows("ROLLBACK")

    def close(self) -> None:
        self.core.close()

"""sqlite3's connection and cursor, extended so that a fork or a first write can deal with them."""

import pickle
import sqlite3
import tempfile
import time
import weakref
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ...errors import NgramStoreError
from ...runtime.forks import no_fork

_drivers: "weakref.WeakValueDictionary[int, Driver]" = weakref.WeakValueDictionary()


def _delaying_forks(method: Callable[..., Any]) -> Any:
    def call(*arguments: Any) -> Any:
        with no_fork.lock:
            return method(*arguments)

    return call


class Cursor(sqlite3.Cursor):
    execute = _delaying_forks(sqlite3.Cursor.execute)
    executemany = _delaying_forks(sqlite3.Cursor.executemany)
    connection: "Driver"
    _rest: Iterator[Any] | None = None
    _is_closed = False

    def fetchone(self) -> Any:
        with no_fork.lock:
            return next(self._rest or self, None)

    def fetchmany(self, size: int | None = 1) -> list[Any]:
        with no_fork.lock:
            if self._rest:
                return list(islice(self._rest, size))
            return super().fetchall() if size is None else super().fetchmany(size)

    def fetchall(self) -> list[Any]:
        return self.fetchmany(None)

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            if not self.connection.failure:
                with no_fork.lock:
                    super().close()

    __del__ = close

    def read_ahead(self, deadline: float) -> None:
        """Finish the query into a temporary file, so that it holds no lock."""
        if self._rest or not self.description:
            return
        file, failure = tempfile.TemporaryFile(), None  # noqa: SIM115
        weakref.finalize(self, file.close)
        try:
            while rows := self.fetchmany(1024):
                pickle.dump(rows, file)
                if time.monotonic() > deadline:
                    break
        except sqlite3.Error as error:
            failure = error
        size, cursor = file.tell(), weakref.proxy(self)
        file.seek(0)

        def rest() -> Iterator[Any]:
            while file.tell() < size:
                yield from pickle.load(file)
            if failure:
                raise failure
            yield from cursor

        self._rest = rest()


class Driver(sqlite3.Connection):
    """Make one, and call its own `execute`, only under `no_fork.lock`."""

    __slots__ = (
        "__weakref__",
        "_cursors",
        "failure",
        "file",
        "is_draft",
        "is_wal",
        "path",
        "reader",
    )

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.path: Path | None = None
        # The file's device and inode.
        self.file = (0, 0)
        self.is_wal = self.is_draft = False
        # The thread that has it for reading, if one has.
        self.reader: int | None = None
        # Why it can no longer be used.
        self.failure: NgramStoreError | None = None
        self._cursors: weakref.WeakSet[Cursor] = weakref.WeakSet()
        _drivers[id(self)] = self

    def cursor(self) -> Cursor:  # type: ignore[override]
        self._cursors.add(cursor := super().cursor(Cursor))
        return cursor

    def cursors(self) -> list[Cursor]:
        return list(self._cursors)

    def rollback(self) -> None:
        # After some failures, such as a full disk, SQLite has rolled back already.
        if not self.failure and self.in_transaction:
            with no_fork.lock:
                self.execute("ROLLBACK")

    def close(self, failure: NgramStoreError | None = None) -> None:
        if not self.failure:
            with no_fork.lock:
                # SQLite keeps the file open for as long as a statement is unfinished.
                for cursor in self.cursors():
                    cursor.close()
                super().close()
                self.retire(failure or NgramStoreError("This read has ended. Start another."))

    def retire(self, failure: NgramStoreError) -> None:
        self.failure = failure
        _drivers.pop(id(self), None)


def open_drivers() -> list[Driver]:
    return [driver for reference in _drivers.valuerefs() if (driver := reference())]

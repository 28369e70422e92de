"""Lending connections to threads, and keeping them from crossing a fork."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from ...errors import StoreFileError
from .connection import NOT_A_STORE, Connection, allow_interrupts, explained
from .migrate import add_stand_ins

MEMORY = ":memory:"
MINIMUM_SQLITE = (3, 34, 0)

CACHE_BYTES = 16 << 20

_PRAGMAS = {
    "page_size": 16384,  # Takes effect in a new file only.
    # FULL, and in DELETE mode also a sync of the folder, which is what makes that commit durable.
    "synchronous": "EXTRA",
    "fullfsync": "ON",  # On macOS, a plain fsync stops at the drive's cache.
    "cache_size": -CACHE_BYTES // 1024,
    "secure_delete": "ON",
    # The journal module checkpoints, under the write lock.
    "wal_autocheckpoint": 0,
    "journal_size_limit": 32 << 20,
}

_file_pools: "weakref.WeakSet[Pool]" = weakref.WeakSet()


class Pool:
    """A stack of idle sessions. SQLAlchemy's own pools cost more per loan than a whole query."""

    def __init__(
        self,
        name: str,
        *,
        timeout: float,
        create: bool = False,
        readonly: bool = False,
        draft: Path | None = None,
    ) -> None:
        if sqlite3.sqlite_version_info < MINIMUM_SQLITE:
            raise StoreFileError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and ngramstore needs "
                f"{'.'.join(map(str, MINIMUM_SQLITE))} or later. Use a newer build of Python."
            )
        self.name = name
        self.path = None if name == MEMORY else Path(draft or name).resolve()
        self.is_draft = draft is not None
        # SQLite takes a file of one byte for an empty database, and would write over it.
        with suppress(OSError):
            if self.path and self.path.stat().st_size == 1:
                raise StoreFileError(NOT_A_STORE.format(name=name))
        self.create = create
        self.readonly = readonly
        self.timeout = timeout
        self.closed = False
        # Set for an older store that is read as it is.
        self.has_stand_ins = False
        self._idle: list[Connection] = []
        self._engine = create_engine(
            "sqlite://", creator=self._connect, poolclass=NullPool, isolation_level="AUTOCOMMIT"
        )
        # A database in memory lives in one connection, which threads take turns with.
        self._turn = threading.RLock()
        self._only = None if self.path else self._open()
        if self.path:
            _file_pools.add(self)

    def take(self) -> Connection:
        if self.closed:
            raise StoreFileError(f"The store {self.name} is closed. Open it again to use it.")
        if self._only:
            self._turn.acquire()
            return self._only
        try:
            return self._idle.pop()
        except IndexError:
            return self._open()

    def give_back(self, connection: Connection) -> None:
        if self._only:
            self._turn.release()
        elif self.closed:
            connection.close()
        else:
            self._idle.append(connection)

    def close_idle(self) -> None:
        idle, self._idle = self._idle, []
        while idle:
            idle.pop().close()

    def close(self) -> None:
        self.closed = True
        self.close_idle()
        if self._only:
            with self._turn:
                self._only.close()

    def _open(self) -> Connection:
        try:
            connection = Connection(self._engine.connect(), self.name)
        except DBAPIError as error:
            raise explained(error, self.name) from error
        try:
            if self.has_stand_ins:
                add_stand_ins(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _connect(self) -> sqlite3.Connection:
        # Not mode=ro, which cannot recover from a crash. SQLite falls back to it where it must.
        mode = "rwc" if self.create else "rw"
        target = f"{self.path.as_uri()}?mode={mode}" if self.path else MEMORY
        driver = sqlite3.connect(
            target, timeout=self.timeout, uri=True, check_same_thread=False, cached_statements=512
        )
        allow_interrupts(driver)
        try:
            for name, value in {**_PRAGMAS, "query_only": int(self.readonly)}.items():
                driver.execute(f"PRAGMA {name} = {value}")
            if self.is_draft:  # It has no readers, and is thrown away after a crash.
                driver.execute("PRAGMA journal_mode = MEMORY")
        except BaseException:
            driver.close()
            raise
        return driver


@contextmanager
def larger_cache(connection: Connection, size: int) -> Iterator[None]:
    connection.rows(f"PRAGMA cache_size = {-max(size, CACHE_BYTES) // 1024}")
    try:
        yield
    finally:
        connection.rows(f"PRAGMA cache_size = {_PRAGMAS['cache_size']}")


def open_paths() -> list[Path]:
    """The files of the stores that this process has open."""
    return [pool.path for pool in list(_file_pools) if pool.path and not pool.closed]


def _close_idle_connections() -> None:
    # A child inherits SQLite's record of the locks on a file, but not the locks.
    for pool in list(_file_pools):
        pool.close_idle()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_idle_connections)

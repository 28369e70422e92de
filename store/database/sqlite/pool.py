"""Lending connections to threads, each on the very file that the store was opened on."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from numbers import Real
from pathlib import Path
from time import perf_counter

from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from ...errors import BusyError, DiskError, NgramStoreError, OptionError, StoreFileError
from ...files.sqlite_files import sqlite_uri
from ...runtime.forks import brief_calls, no_fork, pausing
from . import inherited
from .connection import NOT_A_STORE, Connection, Parameters, Rows, allow_interrupts, explained
from .driver import Driver
from .replacement import MISSING, Signature, disown_wal, has_foreign_wal, remove_wal, signature

MEMORY = ":memory:"
MINIMUM_SQLITE = (3, 34, 0)

CACHE_BYTES = 16 << 20
WAL_BYTES = 32 << 20

# SQLite takes a wait in milliseconds, as a 32-bit number. This is 23 days.
_LONGEST_TIMEOUT = 2e6
# Looking at the file costs a tenth of a point query, so a look holds for this long. A store that
# can be copied in less is small enough to be all in the cache, and SQLite refuses half of one.
_TRUSTED_SECONDS = 0.001

_PRAGMAS = {
    "page_size": 16384,  # Takes effect in a new file only.
    # FULL, and in DELETE mode also a sync of the folder, which is what makes that commit durable.
    "synchronous": "EXTRA",
    "fullfsync": "ON",  # On macOS, a plain fsync stops at the drive's cache.
    "cache_size": -CACHE_BYTES // 1024,
    "secure_delete": "ON",
    # The journal module checkpoints, under the write lock.
    "wal_autocheckpoint": 0,
    "journal_size_limit": WAL_BYTES,
}

_pools: "weakref.WeakValueDictionary[int, Pool]" = weakref.WeakValueDictionary()


class Pool:
    """A stack of idle connections. SQLAlchemy's own pools cost more per loan than a whole query."""

    def __init__(
        self,
        name: str,
        *,
        timeout: float | None,
        create: bool = False,
        readonly: bool = False,
        draft: Path | None = None,
    ) -> None:
        if sqlite3.sqlite_version_info < MINIMUM_SQLITE:
            raise StoreFileError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and ngramstore needs "
                f"{'.'.join(map(str, MINIMUM_SQLITE))} or later. Use a newer build of Python."
            )
        if timeout is not None and not (isinstance(timeout, Real) and float(timeout) >= 0):
            raise OptionError(f"Cannot wait {timeout!r} seconds. Give 0 or more, or None.")
        self.timeout = (
            _LONGEST_TIMEOUT if timeout is None else min(float(timeout), _LONGEST_TIMEOUT)
        )
        self.name = name
        self.path = None if name == MEMORY else Path(draft or name).resolve()
        self.is_draft = draft is not None
        # Empty if nobody else can reach the database.
        self._shared = str(self.path) if self.path and not draft else ""
        self._signature = signature(self.path or "")
        # SQLite takes a file of one byte for an empty database, and would write over it.
        if self._signature[2] == 1:
            raise StoreFileError(NOT_A_STORE.format(name=name))
        self.file = self._signature[:2]
        self.create = create
        self.readonly = readonly
        self.closed = self._is_lost = False
        self.keeps_idle = self.path is not None
        # The thread that is writing.
        self.writer: int | None = None
        # Readies a connection that meets a new schema, or refuses the store that it finds.
        self.adapt: Callable[[Connection], None] | None = None
        self.after_read: Callable[[Pool], None] | None = None
        # How much of the WAL had been copied when a reader outlasted an erasure, or another wait.
        self.stuck_at: dict[bool, int] = {}
        self.patience = 5.0
        self.eraser: threading.Thread | None = None
        self._idle: list[Connection] = []
        self._engine = create_engine(
            "sqlite://", creator=self.connect, poolclass=NullPool, isolation_level="AUTOCOMMIT"
        )
        # A database in memory lives in one connection, which threads take turns with.
        self._turn = threading.RLock()
        self._only = None if self.path else self._open()
        # The cheapest way to read: each call of its `rows` is a whole read.
        self.one_statement: Connection = _SingleReads(self)
        for other in open_pools():
            # A handle whose file has moved must let go of the WAL before we meet either.
            if self.path and (other.path == self.path or other.file == self.file):
                other.drop_stale()
        _pools[id(self)] = self

    @contextmanager
    def borrowed(self) -> Iterator[Connection]:
        connection = self.lend()
        try:
            yield connection
        finally:
            self.receive(connection)

    def lend(self) -> Connection:
        if self.closed:
            raise StoreFileError(f"The store {self.name} is closed. Open it again to use it.")
        if self._only:
            self._turn.acquire()
            return self._only
        try:
            return self._idle.pop()
        except IndexError:
            return self._open()

    def lend_to_write(self) -> Connection:
        while True:
            connection = self.lend()
            try:
                if self._only and connection.driver.reader:
                    # Go on with a copy, so that the read under way keeps its revision.
                    copy = self._open()
                    with no_fork.lock:
                        connection.driver.backup(copy.driver)
                        self._only = copy
                elif self.is_stale(connection):
                    _discard(connection)
                else:
                    return connection
            except BaseException:
                self.receive(connection)
                raise
            self.receive(connection)

    def receive(self, connection: Connection) -> None:
        if self._only:
            if connection is not self._only and not connection.driver.reader:
                connection.close()
            self._turn.release()
        elif not self.keeps_idle or connection.driver.failure:
            _discard(connection)
        else:
            self._idle.append(connection)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Everything read in the block comes from one revision of one store."""
        if self._only:
            with self.borrowed() as connection:
                if connection.driver.in_transaction:  # The caller is inside another block.
                    yield connection
                    return
        connection = self._snapshot()
        try:
            yield connection
        except Exception:
            connection.trusted_until = 0
            raise
        finally:
            is_brief = perf_counter() < connection.trusted_until
            try:
                if not is_brief:
                    self._require_untouched(connection)
            finally:
                self._end_read(connection)
            if not is_brief and self.after_read and connection.driver.is_wal:
                self.after_read(self)

    def _snapshot(self) -> Connection:
        while True:
            connection = self.lend()
            try:
                if self._begin_read(connection):
                    return connection
            except BaseException as error:
                self._end_read(connection)
                self._blame_overwriting(error, connection.signature)
                raise
            self._end_read(connection)

    def _require_untouched(self, connection: Connection) -> None:
        # A file that was only moved has given a whole answer.
        now = signature(self._shared) if self._shared else connection.signature
        if now != connection.signature and now[:2] == self.file and not connection.driver.failure:
            with suppress(NgramStoreError):  # A coarse clock may have hidden a switch to WAL.
                connection.note_journal()
            if self.is_stale(connection):
                raise self.overwritten()

    def _begin_read(self, connection: Connection) -> bool:
        driver = connection.driver
        driver.reader = threading.get_ident()
        connection.rows("BEGIN")
        schema = connection.rows("PRAGMA schema_version")[0][0]
        connection.trusted_until = perf_counter() + _TRUSTED_SECONDS
        if self.is_stale(connection):
            driver.rollback()
            _discard(connection)
            return False
        if schema != connection.schema:
            connection.note_journal()
            if self.adapt:
                driver.rollback()
                self.adapt(connection)
            connection.schema = schema
            # In a WAL, an older format gives no sign of having been replaced.
            connection.may_skip_transaction = not (connection.has_stand_ins and driver.is_wal)
            self._signature = connection.signature
            return not self.adapt
        return True

    def _end_read(self, connection: Connection) -> None:
        try:
            connection.roll_back()
            connection.driver.reader = None
        finally:
            self.receive(connection)

    def is_stale(self, connection: Connection) -> bool:
        """Whether the file may have been overwritten under a connection. Refuses one that moved."""
        if not self._shared or (now := signature(self._shared)) == connection.signature:
            return False
        self.require_in_place()
        if not connection.driver.is_wal or has_foreign_wal(Path(self._shared)):
            return True
        connection.signature = now  # It was a checkpoint.
        return False

    def require_in_place(self) -> None:
        if self._shared and (self._is_lost or signature(self._shared)[:2] != self.file):
            self._is_lost, self.keeps_idle = True, False
            self.close_idle()
            raise StoreFileError(
                f"The store {self.name} was moved, deleted or replaced while it was open. Open it "
                "again. To replace a store that is in use, run `ngramstore restore`."
            )

    def overwritten(self) -> StoreFileError:
        return StoreFileError(
            f"The store {self.name} was overwritten while it was being used. Try again. To replace "
            "a store that is in use, run `ngramstore restore`."
        )

    def _blame_overwriting(self, error: BaseException, before: Signature) -> None:
        """A file that is half copied fails in many ways, none of which names the cause."""
        is_from_sqlite = isinstance(error, NgramStoreError) and error.__cause__
        if self.adapt and self._shared and is_from_sqlite:
            self.require_in_place()
            is_changed = not before == self._signature == signature(self._shared)
            if is_changed and not isinstance(error, BusyError | DiskError):
                raise self.overwritten() from error

    def drop_stale(self) -> None:
        with suppress(StoreFileError):
            self.require_in_place()
            if self._idle and self.path and has_foreign_wal(self.path):
                self.close_idle()

    def close_idle(self) -> None:
        with suppress(IndexError):
            while True:
                _discard(self._idle.pop())

    def close(self) -> None:
        self.closed, self.keeps_idle = True, False
        self.close_idle()
        if self._only:
            with self._turn:
                self._only.close()

    def _open(self) -> Connection:
        before = signature(self._shared)
        try:
            with no_fork.lock:
                return Connection(self._engine.connect(), self.name, before)
        except DBAPIError as error:
            failure = explained(error, self.name)
            failure.__cause__ = error
            self._blame_overwriting(failure, before)
            raise failure from error

    def connect(self) -> Driver:
        if self.file in inherited.unusable:
            raise StoreFileError(
                f"Cannot use {self.name} in this process: it was forked while a connection that it "
                "cannot close had the file open. Fork before or after that, or use `spawn`."
            )
        if self.file != MISSING[:2]:
            self.require_in_place()
        if self.path and has_foreign_wal(self.path):
            remove_wal(self.path)
        # Not mode=ro, which cannot recover from a crash. SQLite falls back to it where it must.
        mode = "rwc" if self.create else "rw"
        target = sqlite_uri(self.path, f"mode={mode}") if self.path else MEMORY
        with no_fork.lock:
            driver = Driver(
                target, self.timeout, uri=True, check_same_thread=False, cached_statements=512
            )
            if self.path and self.file == MISSING[:2]:
                self.file = signature(self.path)[:2]
            driver.path, driver.file, driver.is_draft = self.path, self.file, self.is_draft
            allow_interrupts(driver)
            try:
                for name, value in {**_PRAGMAS, "query_only": int(self.readonly)}.items():
                    driver.execute(f"PRAGMA {name} = {value}")
                if self.is_draft:  # It has no readers, and is thrown away after a crash.
                    driver.execute("PRAGMA journal_mode = MEMORY").fetchall()
            except BaseException:
                driver.close()
                raise
        return driver

    def _after_fork(self) -> None:
        self._idle.clear()
        if not self._only:
            self.writer = None
        elif self._turn.acquire(blocking=False):
            self._turn.release()
        elif not (driver := self._only.driver).failure:  # Its thread is gone.
            self._turn, self.writer = threading.RLock(), None
            for cursor in driver.cursors():
                cursor.close()
            driver.set_authorizer(None)
            driver.rollback()
            driver.reader = None


class _SingleReads(Connection):
    """Runs a statement with no transaction round it, and afterwards sees that this was safe."""

    def __init__(self, pool: Pool) -> None:
        self.name, self._pool = pool.name, pool

    def rows(self, sql: str, parameters: Parameters = ()) -> Rows:
        pool = self._pool
        # This is the hottest path, so it does the usual work of `lend` and `receive` itself.
        idle = pool._idle
        try:
            connection = idle.pop()
        except IndexError:
            connection = pool.lend()
        try:
            brief_calls.add(connection)
            if connection.may_skip_transaction and not pausing:
                rows = connection.driver.execute(sql, parameters).fetchall()
                if (now := perf_counter()) < connection.trusted_until or not pool._shared:
                    return rows
                if signature(pool._shared) == connection.signature:
                    connection.trusted_until = now + _TRUSTED_SECONDS
                    return rows
        except sqlite3.Error as error:
            if isinstance(failure := explained(error, self.name), BusyError | KeyboardInterrupt):
                raise failure from error
        finally:
            brief_calls.discard(connection)
            if pool.keeps_idle and not connection.driver.failure:
                idle.append(connection)
            else:
                pool.receive(connection)
        with pool.reading() as connection:
            return connection.rows(sql, parameters)


def _discard(connection: Connection) -> None:
    disown_wal(connection.driver)
    connection.close()


@contextmanager
def larger_cache(connection: Connection, size: int) -> Iterator[None]:
    connection.set("cache_size", -max(size, CACHE_BYTES) // 1024)
    try:
        yield
    finally:
        connection.set("cache_size", _PRAGMAS["cache_size"])


def open_pools() -> list[Pool]:
    return [pool for reference in _pools.valuerefs() if (pool := reference()) and not pool.closed]


def open_paths() -> list[Path]:
    """The files of the stores that this process has open."""
    return [pool.path for pool in open_pools() if pool.path]


def _before_fork() -> None:
    for pool in open_pools():
        pool.close_idle()


def _after_fork() -> None:
    inherited.close_inherited()
    for pool in open_pools():
        pool._after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)

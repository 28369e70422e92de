"""The journal policy: WAL while a store is written, one plain file while it rests."""

import os
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ...errors import BusyError, DiskError, NgramStoreError
from .connection import Connection
from .pool import Pool

CHECKPOINT_BYTES = 32 << 20

# A writer that waits to leave DELETE mode keeps new readers out, so it waits in short spells.
_SPELL_SECONDS = 0.1
_FLUSH_SECONDS = 0.2


def _wal_bytes(path: Path) -> int | None:
    try:
        return Path(f"{path}-wal").stat().st_size
    except FileNotFoundError:
        return None


@contextmanager
def _waiting_at_most(seconds: float, connection: Connection, pool: Pool) -> Iterator[None]:
    connection.rows(f"PRAGMA busy_timeout = {int(seconds * 1000)}")
    try:
        yield
    finally:
        connection.rows(f"PRAGMA busy_timeout = {int(pool.timeout * 1000)}")


def in_turn(connection: Connection, pool: Pool, attempt: Callable[[], object]) -> None:
    """Try something that needs the write lock until it gets it, up to the pool's timeout."""
    deadline = time.monotonic() + pool.timeout
    with _waiting_at_most(min(_SPELL_SECONDS, pool.timeout), connection, pool):
        while True:
            try:
                attempt()
                return
            except BusyError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(random.SystemRandom().uniform(0, _SPELL_SECONDS / 2))


def begin_writing(connection: Connection, pool: Pool, *, wal: bool) -> None:
    """Take the write lock, waiting up to the pool's timeout."""

    def begin() -> None:
        connection.rows("BEGIN IMMEDIATE")
        # Asked under the lock, since a closing handle may just have switched it back.
        is_wanted = wal
        while is_wanted and connection.value("PRAGMA journal_mode") not in ("wal", "memory"):
            connection.roll_back()
            # A file system that cannot do WAL keeps its mode, and readers wait there.
            is_wanted = connection.value("PRAGMA journal_mode = WAL") == "wal"
            connection.rows("BEGIN IMMEDIATE")

    in_turn(connection, pool, begin)


@contextmanager
def flushing(pool: Pool) -> Iterator[None]:
    """Send a long write to disk as it goes, so that its commit has little to wait for."""
    done = threading.Event()
    path = Path(f"{pool.path}{'' if pool.is_draft else '-wal'}")

    def flush() -> None:
        # Closing the file here drops no lock that matters: SQLite keeps none on a WAL, and a draft
        # has one user. A failure to write is reported to SQLite's own descriptor as well.
        while not done.wait(_FLUSH_SECONDS) and pool.path:
            with suppress(OSError), path.open("r+b", buffering=0) as file:
                os.fsync(file.fileno())

    thread = threading.Thread(target=flush, name="ngramstore-flush", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def checkpoint_if_large(connection: Connection, pool: Pool) -> None:
    if pool.path and (_wal_bytes(pool.path) or 0) > CHECKPOINT_BYTES:
        _checkpoint(connection, pool)


def _checkpoint(connection: Connection, pool: Pool) -> None:
    """Copy the WAL into the file, unless a writer is at work or the disk is full.

    Before SQLite 3.51.3, a commit at the same instant as a checkpoint can corrupt the file. So one
    connection holds the write lock while another checkpoints. The WAL is durable either way.
    """
    with suppress(BusyError, DiskError), _waiting_at_most(0, connection, pool):
        connection.rows("BEGIN IMMEDIATE")
        copier = None
        try:
            copier = pool.take()
            copier.rows("PRAGMA wal_checkpoint(PASSIVE)")
        finally:
            connection.roll_back()
            if copier:
                pool.give_back(copier)


def empty_wal(connection: Connection, pool: Pool) -> None:
    """Checkpoint, then cut the WAL short, as far as other connections allow.

    A TRUNCATE checkpoint goes on without the write lock when it is busy. An empty write is safe,
    and starts the WAL afresh too.
    """
    _checkpoint(connection, pool)
    limit = connection.value("PRAGMA journal_size_limit")
    with suppress(BusyError, DiskError), _waiting_at_most(0, connection, pool):
        try:
            connection.rows("PRAGMA journal_size_limit = 0")
            _write_nothing(connection)
        finally:
            connection.rows(f"PRAGMA journal_size_limit = {limit}")


def _write_nothing(connection: Connection) -> None:
    try:
        connection.rows("BEGIN IMMEDIATE")
        connection.rows(f"PRAGMA user_version = {connection.value('PRAGMA user_version')}")
        connection.rows("COMMIT")
    finally:
        connection.roll_back()


def put_to_rest(path: Path, *, readonly: bool) -> None:
    """Go back to DELETE mode, unless another connection remains. Its handle will, on closing."""
    if not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
        return
    for _ in range(5):
        with closing(Pool(str(path), timeout=0)) as pool, suppress(NgramStoreError):
            connection = pool.take()
            try:
                connection.rows("PRAGMA journal_mode = DELETE")
                # A journal that a kill left before it took effect stays until the next write.
                if Path(f"{path}-journal").exists():
                    with suppress(BusyError):
                        _write_nothing(connection)
                return
            except BusyError:
                if not readonly:
                    empty_wal(connection, pool)
            finally:
                pool.give_back(connection)
        # If the WAL went with our connection, the other one was closing too.
        if _wal_bytes(path) is not None:
            return

"""Copying a store: to a backup, or onto itself without its gaps."""

import os
import sqlite3
from contextlib import closing

from ..database.handle import Database
from ..database.sqlite import journal
from ..database.sqlite.connection import Connection, explained
from ..database.sqlite.pool import MEMORY
from ..database.write.create import new_store_file
from ..errors import OptionError
from ..files.outputs import STANDARD_OUTPUT, copy_permissions
from ..runtime.progress import Progress

_PAGES_AT_A_TIME = 2048


def backup(database: Database, name: str, progress: Progress) -> None:
    if name in (MEMORY, STANDARD_OUTPUT) or "\0" in name:
        raise OptionError(f"Cannot keep a backup in {name!r}. Give the name of a file.")

    def report(status: int, left: int, pages: int) -> None:
        # Bit by bit, since Ctrl-C cannot stop one long sync at the end.
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        progress("Copying", 1 - left / pages)

    with new_store_file(name) as draft:
        draft.touch()
        if database.pool.path:
            copy_permissions(database.pool.path.stat(), draft)
        try:
            with closing(sqlite3.connect(draft.absolute())) as copy:
                copy.execute("PRAGMA synchronous = OFF")  # It is synced before it is named.
                with database.reading() as connection:
                    # Outside a read that has begun, each commit would start the copy again.
                    _size(connection)
                    connection.driver.backup(copy, pages=_PAGES_AT_A_TIME, progress=report)
            with closing(sqlite3.connect(draft.absolute())) as copy:
                copy.execute("PRAGMA journal_mode = DELETE")
        except sqlite3.Error as error:
            raise explained(error, name) from error


def compact(database: Database) -> int:
    """Rewrite the store in place, and return how many bytes smaller it is."""
    pool = database.pool
    with database.writing() as connection:  # Which leaves it in WAL mode, so that readers carry on.
        before = _size(connection)
    connection = pool.take()
    try:
        with journal.flushing(pool):
            journal.in_turn(connection, pool, lambda: connection.rows("VACUUM"))
        if pool.path:
            journal.empty_wal(connection, pool)
        return max(before - _size(connection), 0)
    finally:
        pool.give_back(connection)


def _size(connection: Connection) -> int:
    return int(connection.value("PRAGMA page_count") * connection.value("PRAGMA page_size"))

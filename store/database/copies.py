"""Copying a store: to a backup, or onto itself without its gaps."""

import os
import sqlite3
from contextlib import closing

from ..errors import OptionError
from ..text.outputs import STANDARD_OUTPUT, copy_permissions
from . import journal
from .handle import Database
from .new_stores import new_store_file
from .pool import MEMORY
from .revision import Progress
from .session import Session, explained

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
                with database.reading() as session:
                    # Outside a read that has begun, each commit would start the copy again.
                    _size(session)
                    session.driver.backup(copy, pages=_PAGES_AT_A_TIME, progress=report)
            with closing(sqlite3.connect(draft.absolute())) as copy:
                copy.execute("PRAGMA journal_mode = DELETE")
        except sqlite3.Error as error:
            raise explained(error, name) from error


def compact(database: Database) -> int:
    """Rewrite the store in place, and return how many bytes smaller it is."""
    pool = database.pool
    with database.writing() as session:  # Which leaves it in WAL mode, so that readers carry on.
        before = _size(session)
    session = pool.take()
    try:
        with journal.flushing(pool):
            journal.in_turn(session, pool, lambda: session.rows("VACUUM"))
        if pool.path:
            journal.empty_wal(session, pool)
        return max(before - _size(session), 0)
    finally:
        pool.give_back(session)


def _size(session: Session) -> int:
    return int(session.value("PRAGMA page_count") * session.value("PRAGMA page_size"))

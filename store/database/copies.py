"""Making a store's file: a new one that appears whole, a backup, or the same one without gaps."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..errors import OptionError, StoreFileError
from ..text.databases import belongs_to_database, companions
from ..text.drafts import drafting, put_in_place
from ..text.outputs import STANDARD_OUTPUT, copy_permissions, write_errors
from . import journal
from .handle import Database
from .pool import MEMORY
from .revision import Progress
from .session import Session, explained

_PAGES_AT_A_TIME = 2048


def require_free(name: str) -> None:
    # SQLite would apply a journal that an earlier store of this name left behind.
    for path in companions(Path(name)):
        if os.path.lexists(path):
            raise StoreFileError(f"{path} already exists. Choose another name, or delete it.")
    if belongs_to_database(name):
        raise StoreFileError(f"SQLite needs the name {name} for a journal. Choose another name.")
    if not Path(name).parent.is_dir():
        raise StoreFileError(f"Cannot make {name}: its folder does not exist. Make that first.")


@contextmanager
def new_store_file(name: str) -> Iterator[Path]:
    """Give a path to make a store at. Once the block has closed it, it takes the name `name`."""
    require_free(name)
    with write_errors(name), drafting(Path(name)) as draft:
        yield draft
        require_free(name)
        put_in_place(draft, Path(name), replace=False)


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

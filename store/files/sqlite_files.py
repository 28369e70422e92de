"""Telling SQLite's files from others, without disturbing this process's locks on them."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from .paths import PathLike

COMPANION_SUFFIXES = ("-wal", "-shm", "-journal")

_HEADER_BYTES = 100


def companions(path: Path) -> list[Path]:
    """A database's file and those that SQLite keeps beside it."""
    return [Path(f"{path}{suffix}") for suffix in ("", *COMPANION_SUFFIXES)]


def belongs_to_database(path: PathLike) -> bool:
    """Whether this is a SQLite file, or a name that SQLite uses beside one.

    Ask before opening a file that a user named: closing any descriptor of a database drops the
    locks that this process holds on it.
    """
    real = os.path.realpath(path)
    is_companion = real.endswith(COMPANION_SUFFIXES) and _is_database(real.rpartition("-")[0])
    return is_companion or _is_database(real)


def _is_database(real: str) -> bool:
    # Not Path's own tests, which can raise.
    if not os.path.isfile(real) or os.path.getsize(real) < _HEADER_BYTES:  # noqa: PTH113, PTH202
        return False
    # SQLite puts off closing its descriptor while another of its connections has a lock.
    target = f"{Path(real).as_uri()}?mode=ro&immutable=1"
    try:
        with closing(sqlite3.connect(target, uri=True)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_CORRUPT
    return True

"""Naming and recognising SQLite's files, without disturbing this process's locks on them."""

import os
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path, PurePath

from ..runtime.forks import no_fork
from .paths import PathLike

COMPANION_SUFFIXES = ("-wal", "-shm", "-journal")

_HEADER_BYTES = 100


def companions(path: Path) -> list[Path]:
    """A database's file and those that SQLite keeps beside it."""
    return [Path(f"{path}{suffix}") for suffix in ("", *COMPANION_SUFFIXES)]


def sqlite_uri(path: PurePath, options: str) -> str:
    """SQLite refuses a host in a URI, so a Windows share's goes into the path."""
    rest = path.as_uri().removeprefix("file://")
    return f"file://{'' if rest.startswith('/') else '//'}{rest}?{options}"


def descriptors() -> list[tuple[int, tuple[int, int], str]]:
    """This process's open files: each one's number, device and inode, and on Linux its name."""
    found = []
    folder = Path("/proc/self/fd" if sys.platform == "linux" else "/dev/fd")
    for link in list(folder.iterdir()) if folder.is_dir() else ():
        with suppress(OSError):
            status = os.fstat(int(link.name))
            name = str(link.readlink()).removesuffix(" (deleted)") if link.is_symlink() else ""
            found.append((int(link.name), (status.st_dev, status.st_ino), name))
    return found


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
    target = sqlite_uri(Path(real), "mode=ro&immutable=1")
    try:
        with no_fork.lock, closing(sqlite3.connect(target, uri=True)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_CORRUPT
    return True

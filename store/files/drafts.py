"""Hidden files that take their real name once they are whole.

A writer locks a marker beside its draft. The lock ends with the process, so the next writer in
that folder can tell what a killed one left from what a live one is still writing.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .sqlite_files import companions

if sys.platform != "win32":
    import fcntl

_PREFIX = ".ngramstore-"
_MARKER = ".lock"


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """Give an unused name beside `target`. Whatever has it when the block ends is deleted."""
    clear_abandoned(target.parent)
    writer = os.getpid()
    while True:
        marker = target.with_name(f"{_PREFIX}{os.urandom(6).hex()}{_MARKER}")
        try:
            with marker.open("xb") as file:
                # Another writer may have cleared it away before we could lock it.
                if _claim(file) and marker.exists():
                    yield marker.with_suffix("")
                    return
        finally:
            if os.getpid() == writer:  # A forked child that exits leaves its parent's draft alone.
                with suppress(OSError):
                    _remove(marker)


def marker_of(draft: Path) -> Path:
    return draft.with_suffix(_MARKER)


def is_draft(path: str) -> bool:
    return Path(path).name.startswith(_PREFIX)


def put_in_place(draft: Path, target: Path, *, replace: bool) -> None:
    """Name a closed draft, durably. Without `replace`, a taken name raises FileExistsError."""
    sync_file(draft)
    if replace:
        draft.replace(target)
    else:
        try:
            os.link(draft, target)
        except OSError:  # FAT and some network disks have no links.
            if os.path.lexists(target):
                raise
            draft.rename(target)
        draft.unlink(missing_ok=True)
    with suppress(OSError):  # Not every system can sync a folder.
        sync_file(target.parent)


def sync_file(path: Path) -> None:
    """Send a file to the disk. Not for a database that others use, as it drops our locks."""
    descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
    try:
        # On macOS, `fsync` leaves the bytes in the drive's own cache.
        if sys.platform != "win32" and hasattr(fcntl, "F_FULLFSYNC"):
            with suppress(OSError):  # Network disks do not have it.
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
                return
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _claim(marker: BinaryIO) -> bool:
    """Some file systems have no locks. Drafts are written there, but never taken for abandoned."""
    try:
        if sys.platform != "win32":
            fcntl.flock(marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True


def clear_abandoned(folder: Path) -> None:
    for marker in folder.glob(f"{_PREFIX}{'[0-9a-f]' * 12}{_MARKER}"):
        with suppress(OSError):
            if sys.platform == "win32":
                marker.unlink()  # Which fails there while its writer has it open.
                _remove(marker)
            else:
                with marker.open("r+b") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    _remove(marker)


def _remove(marker: Path) -> None:
    for path in [*companions(marker.with_suffix("")), marker]:
        path.unlink(missing_ok=True)

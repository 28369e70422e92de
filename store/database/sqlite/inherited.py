"""Disposing of the connections that a forked child finds open.

A child inherits SQLite's record of the locks on a file, but not the locks. Until every inherited
connection is closed, new ones share that record and take no locks of their own. But closing one
would checkpoint, or undo the parent's write, so it is first cut off from the files.
"""

import mmap
import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from ...errors import StoreFileError
from ...files.sqlite_files import descriptors
from .driver import Driver, open_drivers

_MAPS = Path("/proc/self/maps")
_MAP_FIXED = 0x10

# The files for which this process still has its parent's record.
unusable: set[tuple[int, int]] = set()


def close_inherited() -> None:
    drivers = [driver for driver in open_drivers() if driver.path]
    for file in {driver.file for driver in drivers}:
        unusable.add(file)
        if _close([driver for driver in drivers if driver.file == file]):
            unusable.remove(file)


def _close(drivers: list[Driver]) -> bool:
    import ctypes

    failure = StoreFileError(
        f"This use of {drivers[0].path} began before the process forked, and only the parent can "
        "finish it. Start it again in this process."
    )
    own = {number: name for number, file, name in descriptors() if file == drivers[0].file}
    indexes = {f"{name}-shm" for name in (drivers[0].path, *own.values())}
    writers = [driver for driver in drivers if driver.in_transaction and not driver.reader]
    # Undoing a write clears the WAL's index in shared memory, or deletes a rollback journal.
    if not all(each.is_draft or (each.is_wal and _unshare(indexes)) for each in writers):
        for driver in drivers:
            driver.set_authorizer(lambda *_: sqlite3.SQLITE_DENY)
            driver.retire(failure)
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(driver))  # Not even closed at exit.
        return False
    saved = {number: os.dup(number) for number in own}
    with Path(os.devnull).open("rb") as nothing:
        for number in own:
            os.dup2(nothing.fileno(), number, inheritable=False)
        for driver in drivers:
            driver.close(failure)
    for number, copy in saved.items():
        with suppress(OSError):
            os.fstat(number)  # If it is still open, it was not ours.
            os.dup2(copy, number, inheritable=False)
        os.close(copy)
    return not any(name in indexes for _, _, name in descriptors())


def _unshare(names: set[str]) -> bool:
    """Put blank private memory in place of this process's mappings of the named files."""
    import ctypes

    remap = ctypes.CDLL(None).mmap
    remap.restype = ctypes.c_void_p
    remap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]
    access = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_FIXED
    done = []
    with suppress(OSError):
        for line in os.fsdecode(_MAPS.read_bytes()).splitlines():
            span, *_, name = line.removesuffix(" (deleted)").split(maxsplit=5)
            if name in names:
                start, end = (int(address, 16) for address in span.split("-"))
                done.append(remap(start, end - start, *access, -1, 0) == start)
    return bool(done) and all(done)

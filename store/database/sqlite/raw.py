"""Reading a database file's bytes, past SQLite and without disturbing its locks."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import filterfalse, repeat
from pathlib import Path

import numpy as np

# Takes a size and an offset.
Read = Callable[[int, int], bytes]

# Never closed while the file has a name, since that would drop this process's locks on it.
kept_open: dict[tuple[int, int], int] = {}

_INTERIOR_PAGES = 2, 5
_HEADER = np.dtype("u1, >u2, >u2, >u2, u1")
_HEADER.names = "kind", "free_block", "cells", "content", "fragments"
_ONLY_NOTES = re.compile(
    rb"""
    # A page that loses cells keeps their offsets after those in use. An offset from 8 KiB up looks
    # like two characters, so only one such is let pass, however often it is repeated.
    (?:(?!\0\0)[\0-\x1f].)*+  (?:([\x20-\x3f].) (?:\1|(?!\0\0)[\0-\x1f].)*+)?
    # A freed cell is zeros but for a header of four bytes, and two such may overlap. The start of
    # a copy would have no more than two bytes of a value in six.
    (?:\0\0++ (?:(?!\0\0\0).){0,6}+)*+ \0?
    """,
    re.DOTALL | re.VERBOSE,
)


@contextmanager
def reading_bytes(path: Path) -> Iterator[Read]:
    if not hasattr(os, "pread"):  # On Windows, a lock goes only with its own descriptor.
        with path.open("rb") as opened:

            def read(size: int, offset: int) -> bytes:
                opened.seek(offset)
                return opened.read(size)

            yield read
        return
    for file, number in list(kept_open.items()):
        if not os.fstat(number).st_nlink and kept_open.pop(file, -1) == number:
            os.close(number)
    status = path.stat()
    if (file := (status.st_dev, status.st_ino)) not in kept_open:
        kept_open[file] = os.open(path, os.O_RDONLY)
    yield partial(os.pread, kept_open[file])


def unused_parts(read: Read, page_size: int, root: int) -> Iterator[bytes]:
    """The unallocated space of each page of a B-tree, where that is not all zeros.

    See "B-tree Pages" in SQLite's description of its file format.
    """
    level, zeros = np.array([root]), bytes(page_size)
    while len(level):
        offsets, children = (level - 1) * page_size, []
        headers = np.frombuffer(b"".join(map(read, repeat(8), offsets.tolist())), _HEADER)
        is_interior = np.isin(headers["kind"], _INTERIOR_PAGES)
        starts = 8 + 4 * is_interior + 2 * headers["cells"].astype(np.int64)
        # A content area that starts at 65,536 is written as 0.
        sizes = (headers["content"] - np.uint16(1)).astype(np.int64) + 1 - starts
        parts = map(read, sizes[sizes > 0].tolist(), (offsets + starts)[sizes > 0].tolist())
        yield from filterfalse(zeros.startswith, parts)
        for offset, cells in zip(offsets[is_interior], headers["cells"][is_interior], strict=True):
            page = np.frombuffer(read(page_size, offset), np.uint8)
            places = np.append(8, page[12:].view(">u2")[:cells])
            children.append(page[places[:, None] + np.arange(4)].view(">u4").ravel())
        level = np.concatenate([level[:0], *children])


def may_hold_values(unused: bytes) -> bool:
    """Whether a page's unallocated space has more than SQLite's notes of where cells were."""
    return not _ONLY_NOTES.fullmatch(unused)

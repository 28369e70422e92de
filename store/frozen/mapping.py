"""A frozen file's bytes in memory, and noticing when they are not those that were saved."""

import math
import mmap
import os
import sys
import weakref
from contextlib import suppress
from time import perf_counter
from typing import BinaryIO

from ..errors import DamagedStoreError, StoreFileError

_MOST_SECONDS_BETWEEN_LOOKS = 3e-4
# They hold the header's checksum. With subwords in it, the header itself has megabytes.
_WATCHED_BYTES = 64


def crc32(data: bytes | memoryview, so_far: int = 0) -> int:
    """zlib's CRC, nearly four times as fast."""
    from zlib_ng import zlib_ng

    return zlib_ng.crc32(data, so_far)


class MappedFile:
    """Once its header is read, `expect` says what the file should hold."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.name = name
        self.next_look, self._pause = 0.0, 0.0
        self._has_changed = False
        self.data: mmap.mmap | bytes
        if sys.platform == "win32":  # There, nobody could replace the file while it was mapped.
            file.seek(0)
            self.data, self.next_look = file.read(), math.inf
            return
        self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor)
        self._modified = os.fstat(self._descriptor).st_mtime_ns
        self.data = mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_READ)
        with suppress(AttributeError, OSError):  # Only Linux takes this advice.
            self.data.madvise(mmap.MADV_HUGEPAGE)

    def expect(self, header_end: int, crc: int) -> None:
        self.header, self.checksum = self.data[:header_end], crc
        self._start = self.data[:_WATCHED_BYTES]

    def verify(self) -> None:
        """Read all of it."""
        self.require_unchanged()
        if not self._is_whole():
            raise DamagedStoreError(
                f"{self.name} is damaged: its checksum is wrong. Copy it or freeze it again."
            )

    def require_unchanged(self) -> None:
        """A mapping shows what is written into its file, and to read past the end is fatal."""
        if (now := perf_counter()) < self.next_look:
            return
        status = os.fstat(self._descriptor)
        self._has_changed = (
            self._has_changed
            or status.st_size != len(self.data)
            or self.data[:_WATCHED_BYTES] != self._start
            or (status.st_mtime_ns != self._modified and not self._is_whole())
        )
        if self._has_changed:
            raise StoreFileError(
                f"{self.name} was written over while it was in use. Load it again. To replace a "
                "model under its readers, use save() or `freeze`, or rename a copy into place."
            )
        self._modified = status.st_mtime_ns
        # A look costs as much as to score a sentence, so a tight loop takes ever fewer.
        most = _MOST_SECONDS_BETWEEN_LOOKS
        self._pause = min(1.3 * self._pause + 1e-6, most) if now < self.next_look + most else 0.0
        self.next_look = now + self._pause

    def _is_whole(self) -> bool:
        return crc32(memoryview(self.data)[len(self.header) :]) == self.checksum

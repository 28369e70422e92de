"""A file's bytes, as they were when it was found."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple, Self

from .digests import Digest
from .paths import STANDARD_INPUT, file_errors
from .urls import Url

_HELD_BYTES = 1 << 20
_MAGIC_BYTES = 16


class Prefix(io.RawIOBase):
    """The start of a file. A `digest` is given what is read."""

    def __init__(self, file: Any, size: int | None, digest: Digest | None = None) -> None:
        self._file = file
        self._size = sys.maxsize if size is None else size
        self._digest = digest
        self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        read = self._file.readinto(memoryview(buffer)[: self._size - self._position]) or 0
        self._position += read
        if self._digest:
            self._digest.update(memoryview(buffer)[:read])
        return read


class Content(NamedTuple):
    """The first `size` bytes, so that a file which grows meanwhile is counted as it was hashed.

    With no size, it is a stream that is read once, to its end. With a `start`, it is a slice of
    the file. With a `url`, or with `member` to open it in its archive, the path only names it.
    `text_size` cuts it short once it is decompressed, and a `digest` is given those bytes as they
    are read.
    """

    path: str
    size: int | None
    held: bytes | None = None
    url: Url | None = None
    start: int = 0
    text_size: int | None = None
    digest: Digest | None = None
    member: Callable[[], io.RawIOBase] | None = None

    def held_if_small(self) -> Self:
        """Read a small file once and for all."""
        path, size = self.path, self.size
        if size is None or size > _HELD_BYTES:
            return self
        if self.url or self.member:
            return self.loaded()
        # Three system calls, against seven through a file object. Each hands over the GIL.
        with file_errors(path):
            descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
            try:
                held = b""
                while len(held) < size and (more := os.read(descriptor, size - len(held))):
                    held += more
            finally:
                os.close(descriptor)
        return type(self)(path, len(held), held)

    def loaded(self) -> Self:
        with self.opened() as file:
            held = file.read(self.size or 0)
        return self._replace(size=len(held), held=held)

    def prefix(self, size: int) -> Self:
        return self._replace(size=size, held=self.held and self.held[:size])

    @contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        if self.held is not None:
            yield io.BytesIO(self.held)
            return
        with file_errors(self.path):
            if self.path == STANDARD_INPUT:
                yield sys.stdin.buffer
            else:
                with self.whole_file(seekable=self.start > 0) as file:
                    if self.start:
                        file.seek(self.start)
                    yield io.BufferedReader(file if self.size is None else Prefix(file, self.size))

    def whole_file(self, *, seekable: bool = True) -> io.RawIOBase:
        if self.member:
            return self.member()
        return self.url.open(seekable=seekable) if self.url else io.FileIO(self.path)

    def starts_with(self, magic: bytes | tuple[bytes, ...]) -> bool:
        """Never true of a stream, which cannot be looked into."""
        if self.size is None:
            return False
        if self.held is not None:
            return self.held.startswith(magic)
        with self.opened() as file:
            return file.read(_MAGIC_BYTES).startswith(magic)

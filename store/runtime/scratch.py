"""Arrays parked on disk."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import DiskError


class ScratchFile:
    """A list of arrays in a file that has no name, so not even a kill leaves it behind."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._file: IO[bytes] | None = None
        self._arrays: list[tuple[int, tuple[int, ...], np.dtype[Any]]] = []
        self._end = 0

    def __len__(self) -> int:
        return len(self._arrays)

    def append(self, array: NDArray[Any]) -> None:
        """Write an array. The first one makes the file."""
        with self._opened() as file:
            file.seek(self._end)
            file.write(array.tobytes())
            file.flush()
        self._arrays.append((self._end, array.shape, array.dtype))
        self._end += array.nbytes

    def read(self, numbers: Iterable[int]) -> Iterator[NDArray[Any]]:
        """Yield the arrays at these places in the list."""
        for number in numbers:
            offset, shape, dtype = self._arrays[number]
            with self._opened() as file:
                file.seek(offset)
                data = file.read(int(np.prod(shape)) * dtype.itemsize)
            yield np.frombuffer(data, dtype).reshape(shape)

    def close(self) -> None:
        """Give the disk space back."""
        if self._file:
            with self._opened() as file:
                file.close()

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        try:
            self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            yield self._file
        except OSError as error:
            raise DiskError(
                f"Cannot use temporary space in {self._folder or tempfile.gettempdir()}: "
                f"{error.strerror}. If the disk is full, free some space and try again."
            ) from error

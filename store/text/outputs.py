"""Writing a file whole or not at all, and never over a store or an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from ..errors import DiskError, OptionError
from .files import decompressor
from .paths import PathLike, label


def require_replaceable(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    target = Path(path)
    if target.exists() and any(Path(given).exists() and target.samefile(given) for given in inputs):
        raise OptionError(f"The output {label(path)} is also an input. Choose another name.")


@contextmanager
def replacing(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[BinaryIO]:
    """Give a seekable file that takes the name `path` once the block has ended well."""
    require_replaceable(path, inputs)
    target = Path(path)
    partial = target.with_name(f".{target.name}.partial")
    try:
        with partial.open("w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise DiskError(
            f"Cannot write {label(path)}: {error.strerror or error}. Check the folder, and if the "
            "disk is full, free some space."
        ) from error
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def compressing(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[BinaryIO]:
    """As `replacing`, through the compressor that the name's ending asks for, if any."""
    module = decompressor(os.fspath(path))
    with replacing(path, inputs) as file:
        if module:
            with import_module(module).open(file, "wb") as stream:
                yield stream
        else:
            yield file

"""Writing a file: whole or not at all, never over a store or an input, and as private as those."""

import errno
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from ..errors import DiskError, OptionError
from .decoding import decompressor
from .drafts import drafting, marker_of, put_in_place
from .paths import STANDARD_INPUT, PathLike, label
from .sqlite_files import belongs_to_database

STANDARD_OUTPUT = "-"

# Who may use the files that something was made from: each one's permission bits and group.
Access = frozenset[tuple[int, int]]

_STANDARD_INPUT_DESCRIPTOR = 0
_OUTPUT_DESCRIPTORS = (1, 2)


def require_replaceable(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse an output that must not or cannot be written. Call it before any long work."""
    name = os.fspath(path)
    if name == STANDARD_OUTPUT:
        return
    if not name or "\0" in name:
        raise OptionError(f"Cannot write to {name!r}. Give the name of a file.")
    status = _status(name)
    if name.endswith(os.sep) or (status and stat.S_ISDIR(status.st_mode)):
        raise OptionError(f"The output {label(name)} is a folder. Name a file in it.")
    if belongs_to_database(name):
        raise OptionError(
            f"The output {label(name)} is a store or another SQLite database, or a file that "
            "SQLite keeps beside one. Choose another name."
        )
    if not status or not stat.S_ISREG(status.st_mode):
        return
    if any(_is_file(given, status) for given in _named(inputs)):
        raise OptionError(f"The output {label(name)} is also an input. Choose another name.")
    if not os.access(name, os.R_OK | os.W_OK):
        raise OptionError(f"The output {label(name)} is protected. Choose another name.")


def access_of(*paths: PathLike | None) -> Access:
    """Pipes, URLs and what is only in memory (None) set no limit."""
    found = set()
    for file in _named(filter(None, paths)):
        if (status := _status(file)) and stat.S_ISREG(status.st_mode):
            mode = status.st_mode
            with suppress(AttributeError, OSError):
                # With an access list, the group's bits are only the most that anyone listed has.
                os.getxattr(file, "system.posix_acl_access")
                mode &= ~stat.S_IRWXG
            found.add((mode, status.st_gid))
    return frozenset(found)


def open_draft(draft: Path, access: Access, replaced: os.stat_result | None = None) -> BinaryIO:
    """Make a draft like the file that it replaces, or like any new one, but within `access`."""
    # Private at first, since whoever opens a file while it is empty can read what comes later.
    file = open(draft, "x+b", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
    with suppress(OSError):
        usual = replaced or marker_of(draft).stat()
        _copy_owner(usual, draft)
        mode, own_group = usual.st_mode & 0o777, draft.stat().st_gid
        for bits, group in {*access, (usual.st_mode, usual.st_gid)}:
            # Under another group, people get only what both the group and the others had.
            mode &= bits if group == own_group else (bits & bits >> 3 & 0o7) * 0o11 | 0o700
        draft.chmod(mode | 0o600)
    return file


@contextmanager
def replacing(
    path: PathLike, inputs: Iterable[PathLike] = (), access: Access = frozenset()
) -> Iterator[BinaryIO]:
    """Give a seekable file that takes the name `path` once the block has ended well.

    It is no more open than any of `inputs`, than `access`, or than the file that it replaces. A
    link is followed. A pipe, a device or `-`, for standard output, is sent the bytes at the end.
    """
    name, inputs = os.fspath(path), list(inputs)
    require_replaceable(name, inputs)
    status = _status(name)
    with write_errors(name):
        if (stream := _stream(name, status)) is not None:
            with tempfile.TemporaryFile() as spool:
                yield spool
                spool.seek(0)
                sys.stdout.flush()
                with open(stream, "wb", closefd=isinstance(stream, str)) as sink:
                    shutil.copyfileobj(spool, sink)
            return
        target = Path(os.path.realpath(name))
        with drafting(target) as draft:
            with open_draft(draft, access | access_of(*inputs), status) as file:
                yield file
            require_replaceable(name, inputs)  # A store may have been made there meanwhile.
            put_in_place(draft, target, replace=True)


@contextmanager
def compressing(
    path: PathLike, inputs: Iterable[PathLike] = (), access: Access = frozenset()
) -> Iterator[BinaryIO]:
    """As `replacing`, through the compressor that the name's ending asks for, if any."""
    name = os.fspath(path)
    module = decompressor(name)
    with replacing(name, inputs, access) as file:
        if not module:
            yield file
            return
        library = import_module(module)
        # Left alone, gzip would record the draft's name and the time.
        is_gzip = module == "gzip"
        with library.GzipFile("", "wb", 6, file, 0) if is_gzip else library.open(file, "wb") as out:
            yield out


@contextmanager
def write_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has had enough, as `head` does.
    except OSError as error:
        remedy = "Check the folder, and if the disk is full, free some space."
        if isinstance(error, PermissionError) or error.errno == errno.EROFS:
            remedy = "Get write permission on its folder, or choose another."
            if sys.platform == "win32":
                remedy += " If a program has the file open, close it."
        raise DiskError(
            f"Cannot write {label(path)}: {error.strerror or error}. {remedy}"
        ) from error


def copy_permissions(status: os.stat_result, draft: Path) -> None:
    """As far as the user and the file system allow."""
    _copy_owner(status, draft)
    with suppress(OSError):
        draft.chmod(status.st_mode & 0o777 | 0o600)


def _copy_owner(status: os.stat_result, draft: Path) -> None:
    if sys.platform != "win32":
        for owner in (-1, status.st_uid):
            with suppress(OSError):
                os.chown(draft, owner, status.st_gid)


def _named(inputs: Iterable[PathLike]) -> Iterator[str | int]:
    names = (os.fspath(given) for given in inputs)
    return (_STANDARD_INPUT_DESCRIPTOR if name == STANDARD_INPUT else name for name in names)


def _status(file: str | int) -> os.stat_result | None:
    try:
        return os.stat(file)  # noqa: PTH116
    except OSError:
        return None


def _is_file(file: str | int, status: os.stat_result) -> bool:
    other = _status(file)
    return other is not None and os.path.samestat(other, status)


def _stream(name: str, status: os.stat_result | None) -> str | int | None:
    """What to open, for an output that can only be written into and not replaced."""
    if name == STANDARD_OUTPUT:
        return _OUTPUT_DESCRIPTORS[0]
    if status is None:
        return None
    # /dev/stdout may lead to a file that the shell is appending to.
    for descriptor in _OUTPUT_DESCRIPTORS:
        if _is_file(descriptor, status):
            return descriptor
    return None if stat.S_ISREG(status.st_mode) else name

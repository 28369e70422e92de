"""Zip and tar archives, read as folders. No member is ever written under its own name."""

import io
import os
import re
import shutil
import stat
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from ..errors import InputError
from .content import Content
from .decoding import unpacked
from .paths import label

MAX_MEMBERS = 1_000_000
# Text packs about four to one. An archive may unpack to the larger of these.
MAX_GROWTH, ALWAYS_ALLOWED_BYTES = 200, 1 << 28

_SUFFIXES = r"\.(?:zip|tar(?:\.(?:gz|bz2|xz|zst))?|tgz|tbz2?|txz|tzst)"
_LAST_SUFFIX = re.compile(_SUFFIXES + "$", re.IGNORECASE)
_SUFFIX = re.compile(_SUFFIXES + r"(?=[/\\])", re.IGNORECASE)
_SHORT_SUFFIXES = {"tgz": ".gz", "tbz": ".bz2", "tbz2": ".bz2", "txz": ".xz", "tzst": ".zst"}


def is_archive(path: str) -> bool:
    """Whether a file is named as one."""
    return bool(_LAST_SUFFIX.search(path))


def without_archive_suffix(name: str) -> str:
    return _LAST_SUFFIX.sub("", name)


def member_name(name: str) -> str:
    """What follows an archive's name in a source's name, if anything does."""
    suffix = _SUFFIX.search(name)
    return name[suffix.end() + 1 :] if suffix else ""


def split_at_archive(path: str) -> tuple[str, str] | None:
    """Part a path such as `a.zip/b/c.txt` into an archive on disk and what follows it."""
    for suffix in _SUFFIX.finditer(path):
        archive, inner = path[: suffix.end()], path[suffix.end() + 1 :]
        if inner and os.path.isfile(archive):  # noqa: PTH113 (Path's own test can raise)
            return archive, inner.replace(os.sep, "/")
    return None


def require_modest(unpacked_bytes: int, packed_bytes: int, name: str) -> None:
    """Refuse a small file that would fill the disk or the memory."""
    if unpacked_bytes > (most := max(ALWAYS_ALLOWED_BYTES, MAX_GROWTH * packed_bytes)):
        raise InputError(
            f"{name} unpacks to more than {most:,} bytes, the limit for a file of its size. If "
            "you trust it, unpack it or save its text, and give that."
        )


class _Spool:
    """The wanted members of one archive, end to end in a temporary file that has no name."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        self.starts: dict[str, int] = {}
        weakref.finalize(self, self.file.close)


class _Window(io.RawIOBase):
    def __init__(self, spool: _Spool, start: int, size: int) -> None:
        self._spool, self._start, self._size = spool, start, size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max((0, self._position, self._size)[whence] + offset, 0)
        return self._position

    def readinto(self, buffer: "bytearray | memoryview") -> int:  # type: ignore[override]
        self._spool.file.seek(self._start + self._position)
        read = self._spool.file.readinto(memoryview(buffer)[: max(self._size - self._position, 0)])
        self._position += read
        return read


class Archive:
    """`sizes` lists its files. Those in `wanted` are unpacked together, when one is first opened.

    A tar can only be read from its start, so seeking each member would take quadratic time.
    Archives that share `spools` keep only the latest of them unpacked.
    """

    def __init__(self, content: Content, spools: "dict[str, _Spool] | None" = None) -> None:
        self._content = content
        self._name = label(content.path)
        self._spools = {} if spools is None else spools
        self.wanted: set[str] = set()
        with self._errors():
            # Of two members with one name the later counts, as it does when they are unpacked.
            self.sizes = {name: size for name, size, _ in self._entries(set())}

    def open(self, name: str) -> io.RawIOBase:
        spool = self._spools.get(self._content.path)
        if not spool or name not in spool.starts:
            self._spools.clear()
            spool = self._spools[self._content.path] = self._unpack()
        return _Window(spool, spool.starts[name], self.sizes[name])

    def _unpack(self) -> _Spool:
        spool, sizes = _Spool(), {}
        with self._errors():
            for name, _, file in self._entries(self.wanted):
                if file:
                    spool.starts[name] = spool.file.tell()
                    shutil.copyfileobj(file, spool.file)
                    sizes[name] = spool.file.tell() - spool.starts[name]
        if any(sizes.get(name) != self.sizes[name] for name in self.wanted):
            raise InputError(f"{self._name} changed while it was read. Run the command again.")
        return spool

    def _entries(self, wanted: set[str]) -> Iterator[tuple[str, int, IO[bytes] | None]]:
        is_zip = self._content.path.lower().endswith(".zip")
        return self._zip_entries(wanted) if is_zip else self._tar_entries(wanted)

    def _zip_entries(self, wanted: set[str]) -> Iterator[tuple[str, int, IO[bytes] | None]]:
        import zipfile

        with io.BufferedReader(self._content.whole_file()) as raw, zipfile.ZipFile(raw) as archive:
            entries = archive.infolist()
            self._require_within_limits(len(entries), sum(entry.file_size for entry in entries))
            for entry in entries:
                if entry.is_dir() or stat.S_ISLNK(entry.external_attr >> 16):
                    continue
                if (name := _tidy(entry.filename)) not in wanted:
                    yield name, entry.file_size, None
                elif entry.flag_bits & 1:
                    raise InputError(f"{self._name} needs a password. Unpack it, and give that.")
                else:
                    with archive.open(entry) as file:
                        yield name, entry.file_size, file

    def _tar_entries(self, wanted: set[str]) -> Iterator[tuple[str, int, IO[bytes] | None]]:
        import tarfile

        content = self._content
        most = max(ALWAYS_ALLOWED_BYTES, MAX_GROWTH * (content.size or 0))
        suffix = _SHORT_SUFFIXES.get(content.path.rpartition(".")[2].lower())
        # The cut bounds headers too, whose sizes no member states.
        with unpacked(content._replace(text_size=most + 1), suffix) as (_, stream):
            with tarfile.open(fileobj=stream, mode="r|", encoding="utf-8") as archive:
                total = 0
                for number, entry in enumerate(archive, 1):
                    self._require_within_limits(number, total := total + entry.size)
                    if entry.isfile():
                        name = _tidy(entry.name)
                        yield (
                            name,
                            entry.size,
                            archive.extractfile(entry) if name in wanted else None,
                        )
            while stream.read(1 << 20):  # The checksum is at the end.
                pass
            self._require_within_limits(0, stream.tell())

    def _require_within_limits(self, members: int, size: int) -> None:
        require_modest(size, self._content.size or 0, self._name)
        if members > MAX_MEMBERS:
            raise InputError(
                f"{self._name} has more than {MAX_MEMBERS:,} members. Unpack it, and give that."
            )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # The archivers and decompressors share no error class.
            raise InputError(
                f"Cannot unpack {self._name}: {error}. If it is cut short or damaged, fetch it "
                "again, or leave it out with --exclude. Unpacking needs room in "
                f"{tempfile.gettempdir()}, or the folder that TMPDIR names."
            ) from error


class Member(NamedTuple):
    archive: Archive
    name: str

    def open(self) -> io.RawIOBase:
        return self.archive.open(self.name)


def _tidy(name: str) -> str:
    """A source is named after its member, and that name must stay inside the archive's."""
    parts = name.replace("\\", "/").split("/")
    return "/".join("__" if part == ".." else part for part in parts if part not in ("", "."))

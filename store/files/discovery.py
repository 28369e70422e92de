"""Finding the files that a user means by paths, folders and patterns."""

import glob
import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import accumulate, filterfalse, repeat
from typing import Any, NamedTuple

from ..errors import InputError
from ..runtime.progress import Progress
from .archives import Archive, Member, is_archive, split_at_archive
from .content import Content
from .decoding import OnRead
from .drafts import is_draft
from .paths import STANDARD_INPUT, PathLike, file_errors, label, storable
from .urls import Url, is_url, local_path

Patterns = str | Iterable[str]


class Input(NamedTuple):
    """A path as given and with links followed. Pipes and standard input have no status.

    `link` is where the file was found, if that is a link to it. `below` is its path from the
    folder that was searched, and empty for a file that was named itself. Of a `url`, only the size
    is known, and the paths hold no credentials. A `member` has the status of its archive.
    """

    path: str
    real: str
    status: os.stat_result | None
    link: str | None = None
    below: str = ""
    url: Url | None = None
    member: Member | None = None

    @property
    def label(self) -> str:
        """What messages call the file."""
        return storable(self.real) if self.url else label(self.path)

    @property
    def size(self) -> int | None:
        """In bytes, or None for a stream."""
        if self.member:
            return self.member.archive.sizes[self.member.name]
        return self.status.st_size if self.status else None

    def content(self, *, hold: bool = True) -> Content:
        """Its bytes, wherever they are. With `hold`, a small file is read once and for all."""
        member = self.member.open if self.member else None
        content = Content(self.path, self.size, url=None if member else self.url, member=member)
        return content.held_if_small() if hold else content


@dataclass(frozen=True)
class _Filter:
    include: list[str]
    exclude: list[str]

    def admits(self, below: str) -> bool:
        """Like a folder, an archive is looked into for the files to include."""
        is_included = not self.include or _matches(below, self.include) or is_archive(below)
        return is_included and not (self.exclude and _matches(below, self.exclude))


def _listed(patterns: Patterns) -> list[str]:
    listed = [patterns] if isinstance(patterns, str) else patterns
    return [pattern.lower().removeprefix("./").removeprefix("**/").strip("/") for pattern in listed]


def _matches(below: str, patterns: list[str]) -> bool:
    """Whether a pattern fits a file's or folder's name, or a stretch of the path."""
    path = f"/{below.lower()}/"
    return any(
        fnmatchcase(path, f"*/{form}/*")
        if "/" in form
        else any(fnmatchcase(part, form) for part in path[1:-1].split("/"))
        for pattern in patterns
        for form in {pattern, pattern.replace("/**/", "/")}
    )


def find_inputs(
    paths: PathLike | Iterable[PathLike], include: Patterns = (), exclude: Patterns = ()
) -> list[Input]:
    """List each file once, however many paths lead to it. Folders are read in name order."""
    wanted = _Filter(_listed(include), _listed(exclude))
    found: dict[str, Input] = {}
    archives: dict[str, Archive] = {}
    spools: dict[str, Any] = {}
    for path in _expanded_paths(paths):
        outer, inner = split_at_archive(path) or (path, "")
        with file_errors(path):
            for file in _inputs(outer, wanted):
                if not (file.status and is_archive(file.path)):
                    found.setdefault(file.real, file)
                    continue
                if file.real not in archives:
                    archives[file.real] = Archive(file.content(hold=False), spools)
                for member in _members(file, archives[file.real], inner.strip("/"), wanted):
                    found.setdefault(member.real, member)
    return list(found.values())


def _members(file: Input, archive: Archive, inner: str, wanted: _Filter) -> Iterator[Input]:
    """The files of an archive, or those at the path `inner` in it, as a folder would give them."""
    if inner in archive.sizes:
        names = [inner]
    else:
        inside = f"{inner}/" if inner else ""
        names = [name for name in archive.sizes if name.startswith(inside)]
        if inner and not names:
            raise InputError(f"Cannot read {file.label}: it has no member {inner}. Check the path.")
    whole = file.below or os.path.basename(file.path)
    if _matches(whole, wanted.include):
        wanted = replace(wanted, include=[])
    for name in sorted(names, key=lambda name: name.split("/")):
        rest = name[len(inner) :].lstrip("/")
        if any(map(_is_hidden, rest.split("/"))):
            continue
        if wanted.admits(f"{whole}/{name}") and not (
            is_archive(name) and wanted.include and not _matches(name, wanted.include)
        ):
            archive.wanted.add(name)
            ending = f"/{name}" if file.url else os.sep + name.replace("/", os.sep)
            yield file._replace(
                path=file.path + ending,
                real=file.real + ending,
                link=file.link and file.link + ending,
                below=f"{file.below}/{rest}" if file.below else rest,
                member=Member(archive, name),
            )


def with_progress(files: list[Input], progress: Progress) -> Iterator[tuple[Input, OnRead]]:
    """Each file, with what to tell how many of its bytes have been read."""
    sizes = [file.size or 0 for file in files]
    total = sum(sizes) if all(file.status for file in files) else 0

    def on_read(before: int, position: int) -> None:
        progress("Reading", (before + position) / total if total else None)

    return zip(files, map(partial, repeat(on_read), accumulate(sizes, initial=0)), strict=False)


def require_paths(paths: PathLike | Iterable[PathLike]) -> None:
    """Refuse a path, pattern or URL that leads nowhere."""
    for path in filter(is_url, _expanded_paths(paths)):
        next(Url(path).files(), None)


def has_pipe(paths: Iterable[PathLike]) -> bool:
    """Whether any of these can be read only once."""
    return any(
        path == STANDARD_INPUT
        or (os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)))
        for path in _expanded_paths(paths)
    )


def _expanded_paths(paths: PathLike | Iterable[PathLike]) -> list[str]:
    expanded = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if not isinstance(given, str | os.PathLike) or given == "" or "\0" in os.fspath(given):
            raise InputError(f"{given!r} is not a path. To add text itself, use ingest().")
        expanded += _expanded(local_path(os.fspath(given)))
    return expanded


def _expanded(path: str) -> list[str]:
    if path == STANDARD_INPUT or is_url(path) or os.path.exists(path) or split_at_archive(path):
        return [path]
    if glob.escape(path) == path:
        with file_errors(path):
            os.stat(path)
    matches = sorted(filterfalse(is_draft, glob.glob(path, recursive=True)))
    if not matches:
        raise InputError(f"Cannot read {path}: no file matches. Check the pattern and the folder.")
    return matches


def _inputs(path: str, wanted: _Filter) -> Iterator[Input]:
    if path == STANDARD_INPUT:
        yield Input(path, path, None)
        return
    if is_url(path):
        yield from _remote(Url(path), wanted)
        return
    status, real = os.stat(path), os.path.realpath(path)
    parent, name = os.path.split(path)
    if stat.S_ISDIR(status.st_mode):
        shown = "" if path == os.curdir else os.path.join(path, "")
        yield from _walk(shown, os.path.join(real, ""), "", wanted)
    elif not stat.S_ISREG(status.st_mode):
        yield Input(path, real, None)
    elif wanted.admits(name if os.path.isabs(path) else path.replace(os.sep, "/")):
        link = os.path.join(os.path.realpath(parent), name) if os.path.islink(path) else None
        yield Input(path, real, status, link)


def _remote(given: Url, wanted: _Filter) -> Iterator[Input]:
    for url, size, below in given.files():
        if wanted.admits(below or url.bare.rpartition("/")[2]):
            status = os.stat_result((stat.S_IFREG, 0, 0, 1, 0, 0, size, 0, 0, 0))
            yield Input(url.bare, url.name, status, None, below, url)


def _is_hidden(name: str) -> bool:
    """What Windows and macOS add by themselves is hidden too, as is Office's lock on a file."""
    is_lock = name.startswith("~$") and name.endswith((".docx", ".xlsx"))
    return (
        is_lock or name.startswith(".") or name.lower() in ("desktop.ini", "thumbs.db", "__macosx")
    )


def _walk(shown: str, real: str, below: str, wanted: _Filter) -> Iterator[Input]:
    """The three prefixes each end with a separator, or are empty."""
    with os.scandir(shown or os.curdir) as scan:
        entries = {entry.name: entry for entry in scan if not _is_hidden(entry.name)}
    for name in sorted(entries):
        entry, path, place, inner = entries[name], shown + name, real + name, below + name
        if entry.is_dir(follow_symlinks=False):
            if not _matches(inner, wanted.exclude):
                yield from _walk(path + os.sep, place + os.sep, inner + "/", wanted)
        elif entry.is_file() and wanted.admits(inner):
            link = place if entry.is_symlink() else None
            # Not entry.stat(), which has no file number on Windows.
            yield Input(path, os.path.realpath(link) if link else place, os.stat(path), link, inner)

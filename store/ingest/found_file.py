"""A file as it is now, and what is known of the source that it is."""

import json
import os
import zlib
from functools import cache
from typing import Any, Literal

from ..corpus.readers.options import ReadOptions
from ..database.tables.sources import Record, Source
from ..files.content import Content
from ..files.digests import Digest
from ..files.discovery import Input
from .rotation import defies_rotation, log_name

Outcome = Literal["added", "appended", "replaced", "moved", "unchanged"]

_SECOND = 10**9


def options_of(source: Source) -> ReadOptions:
    """How the user has asked for a source to be read."""
    return _options(source.encoding, source.format, source.field, source.read_options)


@cache
def _options(
    encoding: str | None, format: str | None, field: str | None, others: str | None
) -> ReadOptions:
    given = {"keeps_markup": True} if others is None else json.loads(others)
    named: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in given.items()}
    return ReadOptions(encoding, format, field, **named)


def option_columns(options: ReadOptions) -> dict[str, Any]:
    """Three options have columns of their own, and the rest share one."""
    encoding, format, field = options[:3]
    return {"encoding": encoding, "format": format, "field": field, "read_options": _rest(options)}


@cache
def _rest(options: ReadOptions) -> str:
    return json.dumps({name: value for name, value in list(options._asdict().items())[3:] if value})


def with_options(source: Source, options: ReadOptions) -> Source:
    return source._replace(**option_columns(options))


def text_size(source: Source) -> int:
    return source.bytes if source.text_bytes is None else source.text_bytes


class FoundFile:
    """A file as it is now. `own` is the record of its name, and `match` one of its first bytes."""

    own: Record | None = None
    match: Record | None = None
    digest: Digest | None = None
    # The record of its very bytes, if they are now to be read with other options.
    reread: Record | None = None
    # Whether the file beside it, compressed or unpacked, already gives its text.
    is_spare_copy = False
    # Whether both a file being written and numbered ones of its name are among the files.
    is_in_log = False
    # Whether other files of its log have changed too, as they do when it is rotated.
    is_rotated = False

    def __init__(self, file: Input, name: str, now: int) -> None:
        assert file.status
        self.file, self.name, self.status = file, name, file.status
        self.size = file.size or 0
        # The members of an archive share its number, and must be told apart.
        within = zlib.crc32(os.fsencode(file.member.name)) << 31 if file.member else 0
        self.inode = (file.status.st_ino ^ within) % 2**63  # SQLite's integers are signed.
        self.modified = None if file.url else file.status.st_mtime_ns % 2**63
        self.stamp = None if file.url else stamp_of(file.status, now)

    def content(self) -> Content:
        return self.file.content()

    def measured(self, source: Source, digest: Digest) -> Source:
        return source._replace(sha256=digest.sha256, bytes=self.size, text_bytes=digest.size)

    def is_vouched_for(self, old: Source) -> bool:
        """Whether its status alone shows that it still holds what `old` did."""
        is_same_size = old.bytes == self.size or not old.sha256
        return (
            bool(self.stamp) and (old.stamp, old.inode) == (self.stamp, self.inode) and is_same_size
        )

    def may_follow(self, old: Source) -> bool:
        """A text that was put aside does not come back: the same again is a new batch."""
        is_log = self.is_in_log or log_name(old.last_name).is_suffixed
        return old.earlier_name != self.name and not (
            is_log and defies_rotation(old.last_name, self.name)
        )

    def is_renamed_from(self, old: Source) -> bool:
        return bool(old.stamp) and old.inode == self.inode and old.name != self.name

    @property
    def has_grown(self) -> bool:
        old = self.match.source if self.match else None
        return bool(old and old.sha256 and self.digest and self.digest.size > text_size(old))

    @property
    def outcome(self) -> Outcome:
        """As far as its bytes tell."""
        if self.is_spare_copy:
            return "moved"
        if not self.match:
            return "replaced" if self.own else "added"
        is_own = self.own and self.own.id == self.match.id
        return "appended" if self.has_grown else "unchanged" if is_own else "moved"


def stamp_of(status: os.stat_result, now: int) -> str | None:
    """A file's times vouch for its content only once the file system's clock has moved on."""
    tick = _SECOND // 20 if status.st_mtime_ns % (_SECOND // 100) else 2 * _SECOND
    if max(status.st_mtime_ns, status.st_ctime_ns) > now - tick:
        return None
    return f"{status.st_mtime_ns} {status.st_ctime_ns}"

"""Deciding whether a file is new, already in, moved, appended to or edited. Nothing is written."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from ..corpus.readers.documents import Document, ReadOptions
from ..database.tables.sources import Record, Source, Sources
from ..files import paths
from ..files.content import Content
from ..files.discovery import Input

Outcome = Literal["added", "appended", "replaced", "moved", "unchanged"]

_SECOND = 10**9


class Change(NamedTuple):
    """`earlier` is the record to go on with, and `outdated` one whose text must be taken back."""

    outcome: Outcome
    source: Source
    earlier: Record | None = None
    outdated: Record | None = None


def reading_of(source: Source) -> ReadOptions:
    return ReadOptions(source.encoding, source.format, source.field)


def _inode(status: os.stat_result) -> int:
    return status.st_ino % 2**63  # SQLite's integers are signed.


def _stamp(file: Input, now: int) -> str | None:
    """A file's times vouch for its content only once the file system's clock has moved on."""
    status = file.status
    if file.url or not status:
        return None
    tick = _SECOND // 20 if status.st_mtime_ns % (_SECOND // 100) else 2 * _SECOND
    if max(status.st_mtime_ns, status.st_ctime_ns) > now - tick:
        return None
    return f"{status.st_mtime_ns} {status.st_ctime_ns}"


class ChangeDetector:
    """Matches each of the files of one call with at most one record, and no record twice."""

    def __init__(self, sources: Sources, folder: Path | None, files: list[Input]) -> None:
        self._sources = sources
        self._folder = folder
        # Before any file is read, so that a later write must give a later time.
        self._now = time.time_ns()
        self._names = {file.real: paths.portable_name(file.real, folder) for file in files}
        self._named = sources.files_named(list(self._names.values()))
        self._present = set(self._names.values())
        self._claimed: set[int] = set()
        self._vanished: dict[str, list[Record]] = {}
        # Only a record that none of these files is named by can be of a file that has moved.
        self._has_others = sources.has_more_files_than(len(self._named))

    def is_untouched(self, file: Input, asked: ReadOptions, corpus: str | None) -> bool:
        """Whether the file's record needs no change at all, as its status alone can tell."""
        record = self._named.get(self._names[file.real])
        if not record or not self._is_vouched_for(record.source, file) or file.link:
            return False
        old = record.source
        is_as_asked = corpus in (None, old.corpus) and (
            not any(asked) or asked.over(reading_of(old)) == reading_of(old)
        )
        return is_as_asked and (old.path, old.link) == (file.real, None)

    def change(self, file: Input, asked: ReadOptions, corpus: str | None) -> tuple[Change, Content]:
        assert file.status
        name, path = self._names[file.real], paths.storable(file.real)
        inode, size = _inode(file.status), file.status.st_size
        own = self._own_record(name, path)
        if own and self._is_vouched_for(own.source, file):
            content, sha256 = Content(file.path, size), own.source.sha256
        else:
            content = Content.of(file.path, size, file.url)
            size, sha256 = content.size or 0, content.sha256()
        if own and (own.source.sha256 == sha256 or _extends(content, own.source)):
            match: Record | None = own
        else:
            match = self._moved_here(sha256, inode, content)
        last = match or own
        reading = asked.over(reading_of(last.source) if last else ReadOptions())
        corpus = corpus or (last.source.corpus if last else None)
        link = file.link and paths.portable_name(file.link, self._folder)
        stamp = _stamp(file, self._now)
        source = Source(name, True, sha256, size, corpus, path, link, inode, stamp, *reading)
        change = _change(source, content, own, match)
        self._claimed.update(record.id for record in (change.earlier, change.outdated) if record)
        return change, content

    def _is_vouched_for(self, old: Source, file: Input) -> bool:
        assert file.status
        now = _stamp(file, self._now), _inode(file.status), file.status.st_size
        return old.stamp is not None and now == (old.stamp, old.inode, old.bytes)

    def gone_from(self, real: str) -> Iterator[Record]:
        """The records of files that were in this folder, and are nowhere now. Call it last."""
        inside = os.path.join(real, "")
        for record in self._sources.files_other_than(self._present) if self._has_others else []:
            source = record.source
            place = paths.located(source.link or source.name, self._folder)
            if not place.startswith(inside) and self._has_vanished(record):
                place = paths.located(source.path or "", None)  # The store has moved by itself.
            if record.id not in self._claimed and place.startswith(inside) and paths.is_gone(place):
                yield record

    def _own_record(self, name: str, path: str) -> Record | None:
        if record := self._named.get(name):
            return None if record.id in self._claimed else record
        # If the store has moved by itself, the name leads nowhere, but the path still fits.
        return next(filter(self._has_vanished, self._unclaimed(path=path)), None)

    def _moved_here(self, sha256: str, inode: int, content: Content) -> Record | None:
        """Find the record of a file that has left its place, with this content or its start."""
        if not content.size:
            return None
        if sha256 not in self._vanished:
            self._vanished[sha256] = list(filter(self._has_left, self._unclaimed(sha256=sha256)))
        while self._vanished[sha256]:
            if (record := self._vanished[sha256].pop()).id not in self._claimed:
                return record
        for record in self._unclaimed(inode=inode) if inode else []:
            if record.source.bytes and self._has_left(record) and _extends(content, record.source):
                return record
        return None

    def _unclaimed(self, **values: object) -> list[Record]:
        found = self._sources.where(**values) if self._has_others else []
        return [record for record in found if record.id not in self._claimed]

    def _has_vanished(self, record: Record) -> bool:
        return paths.is_gone(paths.located(record.source.name, self._folder))

    def _has_left(self, record: Record) -> bool:
        source = record.source
        return source.is_file and source.name not in self._present and self._has_vanished(record)


def _change(source: Source, content: Content, own: Record | None, match: Record | None) -> Change:
    """`own` is the record of the file's name, and `match` one of its content or of its start."""
    if not match or not _reads_alike(content, reading_of(source), reading_of(match.source)):
        outdated = own or match
        return Change("replaced" if outdated else "added", source, outdated=outdated)
    outcome: Outcome = "appended"
    if match.source.sha256 == source.sha256:
        outcome = "unchanged" if match is own else "moved"
    return Change(outcome, source, match, None if match is own else own)


def _extends(content: Content, old: Source) -> bool:
    return old.bytes < (content.size or 0) and content.prefix(old.bytes).sha256() == old.sha256


def _reads_alike(content: Content, new: ReadOptions, old: ReadOptions) -> bool:
    if new == old or new.encoding != old.encoding:
        return new == old
    new_format, old_format = Document(content, new).format, Document(content, old).format
    return new_format == old_format and (new_format == "text" or new.field == old.field)

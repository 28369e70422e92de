"""Telling from its bytes whether a file is already in: unchanged, moved, compressed or grown.

Nothing is written here, so a dry run shares it. Edits are told later, in versions.py.
"""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Literal

from ..corpus.readers.documents import Document, ReadOptions
from ..database.tables.sources import NO_DIGEST, Record, Source, Sources, new_lineage
from ..database.write.sources import SourceWriter
from ..errors import InputError
from ..files import paths
from ..files.content import Content
from ..files.decoding import decompressor, digest_of
from ..files.digests import Digest
from ..files.discovery import Input
from .rotation import defies_rotation, log_name

Outcome = Literal["added", "appended", "replaced", "moved", "unchanged"]

_SECOND = 10**9
# Past this many, the files that may have moved are looked for by folder, digest and file number.
_LATEST_SEARCHED = 2000
# Past this many, a file is tried as the continuation of likely records only.
_MOST_PREFIXES = 64


def options_of(source: Source) -> ReadOptions:
    return ReadOptions(source.encoding, source.format, source.field)


def text_size(source: Source) -> int:
    return source.bytes if source.text_bytes is None else source.text_bytes


class FoundFile:
    """A file as it is now. `own` is the record of its name, and `match` one of its first bytes."""

    own: Record | None = None
    match: Record | None = None
    digest: Digest | None = None
    # The record of its very bytes, if they are now to be read with other options.
    reread: Record | None = None
    # Whether both a file being written and numbered ones of its name are among the files.
    is_in_log = False
    # Whether other files of its log have changed too, as they do when it is rotated.
    is_rotated = False

    def __init__(self, file: Input, name: str, now: int) -> None:
        assert file.status
        self.file, self.name, self.status = file, name, file.status
        self.inode = file.status.st_ino % 2**63  # SQLite's integers are signed.
        self.modified = None if file.url else file.status.st_mtime_ns % 2**63
        self.stamp = None if file.url else _stamp(file.status, now)

    def content(self) -> Content:
        return Content.of(self.file.path, self.status.st_size, self.file.url)

    def is_vouched_for(self, old: Source) -> bool:
        """Whether its status alone shows that it still holds what `old` did."""
        is_same_size = old.bytes == self.status.st_size or not old.sha256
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
        if not self.match:
            return "replaced" if self.own else "added"
        is_own = self.own and self.own.id == self.match.id
        return "appended" if self.has_grown else "unchanged" if is_own else "moved"


def _stamp(status: os.stat_result, now: int) -> str | None:
    """A file's times vouch for its content only once the file system's clock has moved on."""
    tick = _SECOND // 20 if status.st_mtime_ns % (_SECOND // 100) else 2 * _SECOND
    if max(status.st_mtime_ns, status.st_ctime_ns) > now - tick:
        return None
    return f"{status.st_mtime_ns} {status.st_ctime_ns}"


class ChangeDetector:
    """Matches each of the files of one call with at most one record, and no record twice."""

    def __init__(self, sources: Sources, folder: Path | None, files: list[Input]) -> None:
        self._sources = sources
        self._folder = folder
        self._mount_point = cache(paths.mount_point)
        now = time.time_ns()  # Before any file is read, so that a later write gives a later time.
        self.found = {
            file.real: FoundFile(file, paths.portable_name(file.real, folder), now)
            for file in files
            if file.status
        }
        self._present = {found.name for found in self.found.values()}
        named = sources.files_named(list(self._present))
        self._latest = sources.latest_files(_LATEST_SEARCHED + 2 * len(self.found))
        self._has_others = len(self._latest) > len(named)
        self.claimed: set[int] = set()
        self._changed = []
        for found in self.found.values():
            found.own = named.get(found.name) or self._record_by_path(found)
            if found.own and found.is_vouched_for(found.own.source):
                self._claim(found, found.own)
            else:
                self._changed.append(found)
        # The records of files that have changed or gone, whose text may be elsewhere now.
        self.candidates = {found.own.id: found.own for found in self._changed if found.own}
        if self._changed:
            self._add_departed()
        if self.candidates or (self._changed and self._is_partly_searched):
            self._match_by_content()

    def source(self, found: FoundFile, asked: ReadOptions, corpus: str | None) -> Source:
        """What to record of a file. What is not asked for is as it was last time."""
        file, last = found.file, found.match or found.own
        old = last.source if last else Source("", True, "", 0)
        if (
            found.match
            and not found.digest
            and (old.path, old.link, file.link) == (file.real, None, None)
        ):
            is_as_asked = not any(asked) or asked.over(options_of(old)) == options_of(old)
            if is_as_asked and corpus in (None, old.corpus) and old.name == found.name:
                return old
        options = asked.over(options_of(old))
        source = old._replace(
            name=found.name,
            earlier_name=None,
            corpus=corpus or old.corpus,
            path=paths.storable(file.real),
            link=file.link and paths.portable_name(file.link, self._folder),
            inode=found.inode,
            stamp=found.stamp,
            modified=found.modified,
            mount=None if file.url else self._mount_point(os.path.dirname(file.real)),
            reused=found.own.source.reused if found.own else None,
            **options._asdict(),
        )
        if found.match and not _reads_alike(found, options, options_of(old)):
            self.claimed.remove(found.match.id)
            self.candidates[found.match.id] = found.reread = found.match
            found.match = None
        if not found.match:
            source = source._replace(lineage=new_lineage())
        if not found.match or found.has_grown:
            source = source._replace(origin=None)
        is_measured = found.digest and (old.sha256 or not found.match)
        return measured(source, found, found.digest) if found.digest and is_measured else source

    def free_name(self, found: FoundFile, writer: SourceWriter) -> None:
        """Put aside the record that has a file's name, unless it is still that file's."""
        own, match = found.own, found.match
        if own and not (match and match.id == own.id):
            for holder in self._sources.where(id=own.id, name=own.source.name):
                writer.set_aside(holder)

    def gone_from(self, folder: str) -> tuple[list[Record], bool]:
        """The texts that were in this folder and are nowhere now, and whether any other stays."""
        inside, gone = os.path.join(folder, ""), []
        staying = bool(self.claimed) or any(found.own for found in self.found.values())
        for record in self._others(self._sources.latest_files()) if self._has_others else []:
            source = record.source
            place = paths.located(source.link or source.last_name, self._folder)
            if not place.startswith(inside) and self._has_left(record):
                place = paths.located(source.path or "", None)  # The store has moved by itself.
            # An imported file is often deleted once it is in.
            if record.id in self.claimed or source.is_imported or not place.startswith(inside):
                continue
            if source.earlier_name or paths.is_gone(place):
                gone.append(record)
            else:
                staying = True
        return gone, staying

    @property
    def _is_partly_searched(self) -> bool:
        return len(self._latest) == _LATEST_SEARCHED + 2 * len(self.found)

    def _others(self, names: Iterable[str]) -> Iterable[Record]:
        return self._sources.files_named(list(set(names) - self._present)).values()

    def _has_left(self, record: Record) -> bool:
        source = record.source
        if not source.is_file or source.name in self._present or record.id in self.claimed:
            return False
        return bool(source.earlier_name) or paths.is_gone(paths.located(source.name, self._folder))

    def _record_by_path(self, found: FoundFile) -> Record | None:
        """If the store has moved by itself, the name leads nowhere, but the path still fits."""
        listed = (
            self._sources.where(path=paths.storable(found.file.real)) if self._has_others else []
        )
        return next((r for r in listed if not r.source.earlier_name and self._has_left(r)), None)

    def _add_departed(self) -> None:
        names = set(self._latest if self._has_others else ())
        if self._is_partly_searched:
            folders = {
                found.name[: found.name.rfind("/") + 1]
                for found in self._changed
                if found.file.below
            }
            names.update(name for folder in folders for name in self._sources.files_under(folder))
            for found in self._changed:
                self._add_candidates(self._sources.where(inode=found.inode) if found.inode else [])
        self._add_candidates(self._others(names))

    def _add_candidates(self, records: Iterable[Record]) -> None:
        self.candidates.update((record.id, record) for record in records if self._has_left(record))

    def _claim(self, found: FoundFile, record: Record) -> None:
        found.match = record
        self.claimed.add(record.id)

    def _match_by_content(self) -> None:
        by_log = _grouped(self.candidates.values(), lambda old: log_name(old.last_name).live)
        by_inode = _grouped(self.candidates.values(), lambda old: old.inode)
        few = list(self.candidates.values()) if len(self.candidates) <= _MOST_PREFIXES else []
        for found in self._changed:
            live = log_name(found.name).live
            likely = [*few, *by_inode[found.inode or -1], *filter(None, [found.own])]
            self._measure(found, likely + (by_log[live] if live in self._present else []))
        by_digest = _grouped(self.candidates.values(), lambda old: old.sha256)
        by_time = _grouped(self.candidates.values(), lambda old: (old.sha256, old.modified))

        def take(
            found: FoundFile, records: list[Record], is_allowed: Callable[[Source], bool]
        ) -> None:
            while records and records[-1].id in self.claimed:  # Many files may have one content.
                records.pop()
            for record in () if found.match else reversed(records):
                if record.id not in self.claimed and is_allowed(record.source):
                    self._claim(found, record)
                    return

        measured = [(found, found.digest) for found in self._changed if found.digest]
        # A move keeps a file's time, which tells apart files of the same content.
        for found, digest in measured:
            if (own := found.own) and (own.source.sha256, own.source.modified) == (
                digest.sha256,
                found.modified,
            ):
                self._claim(found, own)
        for found, digest in measured:
            take(found, by_time[digest.sha256, found.modified or -1], bool)
            take(found, by_time[NO_DIGEST, found.modified or -1], found.is_renamed_from)
        logs = {
            log_name(name).live for name in self._present if log_name(name).number
        } & self._present
        for found in self._changed:
            found.is_in_log = log_name(found.name).live in logs
        prefixes = []
        for found, digest in measured:
            own = found.own and self.candidates[found.own.id]
            for size, sha256 in {**digest.prefixes, digest.size: digest.sha256}.items():
                is_own = bool(own and own.source.sha256 == sha256)
                # In a log, a name's last text may be the start of another day's by chance.
                is_sure = is_own and size > 0 and not found.is_in_log
                if own and is_own:
                    prefixes.append(((is_sure, size, True), found, [own]))
                if sha256 in by_digest and (size or not digest.size):
                    prefixes.append(((False, size, False), found, by_digest[sha256]))
        for (*_, is_own), found, records in sorted(prefixes, key=itemgetter(0), reverse=True):
            take(found, records, bool if is_own else found.may_follow)
        self._find_rotations()

    def _measure(self, found: FoundFile, likely: list[Record]) -> None:
        try:
            content = found.content()
            if decompressor(found.file.path):
                likely = [self._by_text(record, content) for record in likely]
            found.digest = digest_of(content, {text_size(record.source) for record in likely})
        except InputError:
            return  # It is reported with the others when it is read.
        if self._is_partly_searched:
            self._add_candidates(self._sources.where(sha256=found.digest.sha256))

    def _by_text(self, record: Record, content: Content) -> Record:
        """Before format 0004, a compressed file was recorded by its compressed bytes."""
        record = self.candidates[record.id]
        old, start = record.source, content.prefix(record.source.bytes)
        if (
            old.text_bytes is None
            and decompressor(old.last_name)
            and old.bytes <= (content.size or 0)
        ) and digest_of(start, unpack=False).sha256 == old.sha256:
            digest = digest_of(start)
            source = old._replace(sha256=digest.sha256, text_bytes=digest.size)
            record = self.candidates[record.id] = record._replace(source=source)
        return record

    def _find_rotations(self) -> None:
        changes = defaultdict(list)
        for found in self._changed:
            if found.outcome != "unchanged":
                changes[log_name(found.name).live].append(found)
        for live, files in changes.items():
            left = {found: found.match.source.last_name for found in files if found.match}
            has_turned = any(
                log_name(name).live == live and log_name(name) != log_name(found.name)
                for found, name in left.items()
            )
            has_suffixes = files[0].is_in_log and any(
                log_name(found.name).is_suffixed for found in files
            )
            for found in files:
                # Under any naming, a file that left its name to a new one has been rotated.
                has_made_way = left.get(found) != found.name and left.get(found) in self._present
                found.is_rotated = has_turned or has_made_way or (has_suffixes and len(files) > 1)


def measured(source: Source, found: FoundFile, digest: Digest) -> Source:
    return source._replace(sha256=digest.sha256, bytes=found.status.st_size, text_bytes=digest.size)


def _grouped(
    records: Iterable[Record], key: Callable[[Source], Hashable]
) -> defaultdict[Hashable, list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[key(record.source)].append(record)
    return groups


def _reads_alike(found: FoundFile, new: ReadOptions, old: ReadOptions) -> bool:
    if new == old or new.encoding != old.encoding:
        return new == old
    content = found.content()
    new_format, old_format = Document(content, new).format, Document(content, old).format
    return new_format == old_format and (new_format == "text" or new.field == old.field)

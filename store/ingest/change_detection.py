"""Finding, for the files of one call, the sources that they already are.

Bytes are compared in content_matching.py. Edits are told after counting, in versions.py.
"""

import os
import time
from collections.abc import Iterable
from functools import cache

from ..corpus.readers.documents import Document
from ..corpus.readers.options import ReadOptions
from ..database.handle import Database
from ..database.tables.sources import IMPORTED, Record, Source, Sources, new_lineage
from ..database.write.sources import SourceWriter
from ..files import paths
from ..files.discovery import Input
from ..text.marks import UNKNOWN_ID
from .content_matching import ContentMatcher, mark_spare_copies
from .found_file import FoundFile, option_columns, options_of
from .unpacked_copies import Whereabouts, mark_unpacked_copies, unpacked_members

# Past this many, the files that may have moved are looked for by folder, digest and file number.
_LATEST_SEARCHED = 2000
_UNKNOWN = Source("", True, "", 0, read_options="{}")


class ChangeDetector:
    """Matches each of the files of one call with at most one record, and no record twice."""

    def __init__(self, sources: Sources, database: Database, files: list[Input]) -> None:
        self._sources = sources
        self._folder = folder = database.folder
        self._tokenizer = database.tokenizer
        self._whereabouts = Whereabouts(files)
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
                found.match = found.own
                self.claimed.add(found.own.id)
            else:
                self._changed.append(found)
        if not all(found.own for found in self._changed):
            mark_spare_copies(self.found.values())
        unpacked = self._match_archives() if self._changed else []
        self._changed = [found for found in self._changed if not found.is_spare_copy]
        # The records of files that have changed or gone, whose text may be elsewhere now.
        self.candidates = {found.own.id: found.own for found in self._changed if found.own}
        if self._changed:
            self.candidates.update((record.id, record) for record in unpacked)
            self._add_departed()
        if self.candidates or (self._changed and self._is_partly_searched):
            matcher = ContentMatcher(self.candidates, self.claimed, self._present)
            matcher.match(self._changed, self._by_digest)
        if not database.settings.fixed_vocabulary:
            self._doubt_old_digests()

    def _doubt_old_digests(self) -> None:
        """Release 0.3.0 kept a digest after `forget`. Such a text goes on as if it had none."""
        grown = {found.match.id for found in self._changed if found.match and found.has_grown}
        doubted = {
            old.id: old._replace(source=old.source.without_digest())
            for old in self.candidates.values()
            if old.source.lineage is None
            and (old.id in grown or old.id not in self.claimed)
            and any(UNKNOWN_ID in part for part in self._sources.text(old.id))
        }
        self.candidates.update(doubted)
        self.claimed -= doubted.keys()
        for found in self._changed if doubted else ():
            found.own = found.own and doubted.get(found.own.id, found.own)
            if found.match and found.match.id in doubted:
                found.match = None

    def source(self, found: FoundFile, asked: ReadOptions, corpus: str | None) -> Source:
        """What to record of a file. What is not asked for is as it was last time."""
        file, last = found.file, found.match or found.own
        old = last.source if last else _UNKNOWN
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
            **option_columns(options),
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
        )
        if found.match and not self._reads_alike(found, options, old):
            self.claimed.remove(found.match.id)
            self.candidates[found.match.id] = found.reread = found.match
            found.match = None
        if not found.match:
            source = source._replace(lineage=new_lineage(), origin=None)
        elif found.has_grown:
            source = source._replace(origin=None)
        is_measured = found.digest and (old.sha256 or not found.match)
        return found.measured(source, found.digest) if found.digest and is_measured else source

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
            if source.earlier_name or self._whereabouts.is_gone(place, source):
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
        place = paths.located(source.name, self._folder)
        return bool(source.earlier_name) or self._whereabouts.is_gone(place, source)

    def _match_archives(self) -> list[Record]:
        """Mark the spare copies. Return the members' records that unpacked files may take over."""
        new = [found for found in self._changed if not found.own]
        others = set(self._latest) - self._present if self._has_others and new else set()
        if any(found.file.member for found in self.found.values()):
            endings = {os.path.basename(found.name) for found in new if found.file.member}
            listed = self._others(name for name in others if os.path.basename(name) in endings)
            mark_unpacked_copies(self.found.values(), [r for r in listed if not self._has_left(r)])
        return list(self._others(unpacked_members(others, new)))

    def _reads_alike(self, found: FoundFile, new: ReadOptions, source: Source) -> bool:
        old = options_of(source)
        if new == old or new.encoding != old.encoding or IMPORTED in (new.format, old.format):
            return new == old
        content, tokenizer = found.content(), self._tokenizer
        before, after = Document(content, old), Document(content, new)
        if before.format != after.format or old.used_by(before.format) != new.used_by(after.format):
            return False
        if new.sentences == old.sentences:
            return True
        return after.sentence_rule(tokenizer) == (
            source.sentence_rule or before.sentence_rule(tokenizer)
        )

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
        # Release 0.3.0 gave some URLs one name, so only their content can tell whose record it is.
        urls = (found.file.url for found in self._changed if found.file.url and not found.own)
        for record in self._others(paths.storable(url.former_name) for url in urls):
            if record.source.lineage is None:
                self.candidates[record.id] = record

    def _add_candidates(self, records: Iterable[Record]) -> None:
        self.candidates.update((record.id, record) for record in records if self._has_left(record))

    def _by_digest(self, sha256: str) -> list[Record]:
        found = self._sources.where(sha256=sha256) if self._is_partly_searched else []
        return list(filter(self._has_left, found))

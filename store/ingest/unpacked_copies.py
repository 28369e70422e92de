"""An archive's members as sources: whether one has gone, and whether a file is one, unpacked."""

import os
import time
from collections import defaultdict
from collections.abc import Container, Iterable
from contextlib import suppress

from ..database.tables.sources import Record, Source
from ..errors import InputError
from ..files import paths
from ..files.archives import Archive, member_name, split_at_archive
from ..files.content import Content
from ..files.decoding import digest_of
from ..files.discovery import Input
from .found_file import FoundFile, stamp_of


class Whereabouts:
    """Lists an archive at most once, and only if it has changed."""

    def __init__(self, files: list[Input]) -> None:
        self._members: dict[str, Container[str]] = {
            file.real[: -len(file.member.name) - 1]: file.member.archive.sizes
            for file in files
            if file.member
        }

    def is_gone(self, place: str, source: Source) -> bool:
        """Whether a source's file is certainly not at this place."""
        if not (parts := split_at_archive(place)):
            return paths.is_gone(place)
        archive, name = parts
        try:
            if archive not in self._members:
                status = os.stat(archive)
                if source.stamp and source.stamp == stamp_of(status, time.time_ns()):
                    return False
                self._members[archive] = Archive(Content(archive, status.st_size)).sizes
        except (OSError, InputError):
            self._members[archive] = _Everything()
        return name not in self._members[archive]


class _Everything:
    """What an archive that cannot be read may hold."""

    def __contains__(self, name: object) -> bool:
        return True


def unpacked_members(names: Iterable[str], new: list[FoundFile]) -> list[str]:
    """Those of the sources' `names` that are members, and have the name of a new file on disk."""
    endings = {os.path.basename(found.name) for found in new if not found.file.member}
    return [name for name in names if member_name(name) and os.path.basename(name) in endings]


def mark_unpacked_copies(files: Iterable[FoundFile], others: list[Record]) -> None:
    """A member and a file of its name and bytes are one text. The one already in, if any, is read.

    `others` are the records of files that are not among these, but still exist.
    """
    # By a file's own name, and whether it is a member.
    digests: defaultdict[tuple[str, bool], set[str]] = defaultdict(set)
    for record in others:
        if not member_name(record.source.name):
            digests[os.path.basename(record.source.name), False].add(record.source.sha256)
    keys = {found: (os.path.basename(found.name), bool(found.file.member)) for found in files}
    present = {*digests, *keys.values()}
    measured = {}
    for found, (name, is_member) in keys.items():  # In their order, so each archive opens once.
        if (name, not is_member) in present:
            if found.own:
                digests[name, is_member].add(found.own.source.sha256)
            with suppress(InputError):  # It is reported with the others when it is read.
                if not found.match:
                    measured[found] = digest_of(found.content()).sha256
    for found in sorted(measured, key=lambda found: (not found.own, keys[found][1])):
        name, is_member = keys[found]
        if not found.own and measured[found] in digests[name, not is_member]:
            found.is_spare_copy = True
        else:
            digests[name, is_member].add(measured[found])

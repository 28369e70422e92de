"""Giving the files of one call their metadata, whether or not their text had to be read."""

import os
from collections.abc import Iterable

from ...corpus.file_metadata import Cells, checked_pattern, listed_cells, named_groups
from ...corpus.readers.options import ReadOptions
from ...database.read.documents import fields
from ...errors import InputError
from ...files import paths
from ...files.discovery import Input
from ..found_file import FoundFile, options_of
from ..pipeline import Ingest
from .metadata import MetadataWriter, remembered_cells

_MOST_NAMED = 3


def shared_pattern(files: Iterable[FoundFile]) -> str | None:
    """The name pattern that the known files were all given, which holds for new ones too."""
    known = [found.match or found.own for found in files]
    if all(known):
        return None
    patterns = {options_of(record.source).name_pattern for record in known if record}
    return patterns.pop() if len(patterns) == 1 else None


def describe_files(
    work: Ingest,
    files: Iterable[FoundFile],
    asked: ReadOptions,
    table: Input | None,
    changed: set[FoundFile],
) -> list[FoundFile]:
    """`changed` are those that have been read or moved. Return those whose metadata changed."""
    is_asked = bool(asked.name_pattern or table)
    if not (is_asked or (changed and fields(work.revision.connection))):
        return []
    wanted = {found.name: found for found in files if is_asked or found in changed}
    records = work.writer.sources.files_named(list(wanted))
    listed = [(found, records[name]) for name, found in wanted.items() if name in records]
    given: dict[int, Cells] = {}
    unmatched = []
    for found, record in listed:
        if found in changed and record.source.metadata:
            given[record.id] = remembered_cells(record)
        if pattern := options_of(record.source).name_pattern:
            if cells := named_groups(checked_pattern(pattern), _path(found)):
                given[record.id] = given.get(record.id, {}) | cells
            else:
                unmatched.append(found)
    if asked.name_pattern and unmatched and len(unmatched) == len(listed):
        raise InputError(
            f"The name pattern {asked.name_pattern} matches none of the files, such as "
            f"{unmatched[0].file.label}. Mend the pattern."
        )
    _note(work, "The name pattern does not match", unmatched)
    if table and listed:
        rows = listed_cells(table, [_path(found) for found, _ in listed], asked.encoding)
        for (_, record), row in zip(listed, rows, strict=True):
            given[record.id] = given.get(record.id, {}) | (row or {})
        unlisted = [found for (found, _), row in zip(listed, rows, strict=True) if row is None]
        _note(work, f"{table.label} does not list", unlisted)
    for _, record in listed if given else ():  # How values were typed is remembered too.
        asked = asked.over(options_of(record.source))
    place = table.label if table else "The files' names"
    relabelled = MetadataWriter(work, asked).give_sources(place, given) if given else set()
    return [found for found, record in listed if record.id in relabelled]


def _path(found: FoundFile) -> str:
    return found.name if found.file.url else paths.storable(os.path.abspath(found.file.path))


def _note(work: Ingest, problem: str, files: list[FoundFile]) -> None:
    if files:
        names = ", ".join(found.file.label for found in files[:_MOST_NAMED])
        more = f" and {len(files) - _MOST_NAMED:,} more" if files[_MOST_NAMED:] else ""
        work.report.notes.append(f"{problem} {names}{more}, which got no metadata from it.")

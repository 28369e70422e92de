"""Listing a store's sources, and choosing among them by name, label and age."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any

from ...errors import OptionError
from ...files import paths
from ...files.urls import Url, is_url
from ..handle import Database
from .sources import Record, Sources


@dataclass(frozen=True)
class SourceInfo:
    """A named source. A file's name is its path from the store's folder.

    `sentence_rule` is "lines" or "prose", or None where the store's own rule was used.
    """

    name: str
    corpus: str | None
    ingested_at: datetime
    sentences: int
    tokens: int
    bytes: int
    is_file: bool
    has_text: bool
    encoding: str | None
    field: str | None
    is_imported: bool = False
    sentence_rule: str | None = None


SourceName = paths.PathLike | SourceInfo
SourceNames = SourceName | Iterable[SourceName]
Labels = str | Iterable[str]


def _time(record: Record) -> datetime:
    return datetime.fromisoformat(record.ingested_at).replace(tzinfo=UTC)


def _info(record: Record) -> SourceInfo:
    source = record.source
    return SourceInfo(
        source.name,
        source.corpus,
        _time(record),
        record.sentences,
        record.tokens,
        source.bytes,
        bool(source.is_file),
        bool(record.has_text),
        source.encoding,
        None if source.is_imported else source.field,
        source.is_imported,
        source.sentence_rule,
    )


def _flattened(names: Any) -> list[SourceName]:
    if isinstance(names, str) or not isinstance(names, Iterable):
        return [names]
    return [name for item in names for name in _flattened(item)]


def _moment(when: date) -> datetime:
    """A day starts at midnight, and a time without a zone is local."""
    if not isinstance(when, date):
        raise OptionError(f"Cannot use {when!r} as a time. Give a datetime or a date.")
    try:
        moment = when if isinstance(when, datetime) else datetime.combine(when, time())
        return moment.astimezone(UTC)
    except (OverflowError, ValueError, OSError):
        raise OptionError(f"The time {when} is out of range. Give one nearer today.") from None


class Selection:
    """The sources that meet every condition given. None sets no condition."""

    def __init__(
        self,
        names: SourceNames | Iterable[SourceNames] | None,
        labels: Labels | None,
        before: date | None = None,
    ) -> None:
        self._names = None if names is None else _flattened(names)
        self._labels = (
            None if labels is None else {labels} if isinstance(labels, str) else {*labels}
        )
        self._before = None if before is None else _moment(before)

    @property
    def is_everything(self) -> bool:
        return self._names is None and self._labels is None and self._before is None

    def records(self, sources: Sources, folder: Path | None) -> list[Record]:
        if self._names is None:
            chosen = sources.where()
        else:
            named = (record for name in self._names for record in _named(sources, folder, name))
            chosen = list({record.id: record for record in named}.values())
        if self._labels is not None:
            known = sources.labels()
            if unknown := self._labels - known:
                raise OptionError(
                    f"No source has the label {min(unknown)!r}. The labels in use are: "
                    f"{', '.join(sorted(known)[:20]) or 'none'}."
                )
            chosen = [record for record in chosen if record.source.corpus in self._labels]
        return [record for record in chosen if not self._before or _time(record) < self._before]


def _named(sources: Sources, folder: Path | None, given: SourceName) -> list[Record]:
    """A name is one given from Python, a path to a file or folder, or a name as listed."""
    if isinstance(given, SourceInfo):
        name = given.name
        found = sources.where(name=name, is_file=given.is_file)
    elif isinstance(given, str | os.PathLike) and (path := os.fspath(given)) and "\0" not in path:
        name = paths.storable(path)
        found = sources.where(name=name, is_file=False) or _files_at(sources, folder, path)
        if not found and is_url(path):
            name = Url(path).name
            found = sources.where(name=name, is_file=True)
    else:
        raise OptionError(f"Cannot use {given!r} as a source's name. Give a name or a path.")
    if not found:
        raise OptionError(f"No source is named {name!r}. List them with `ngramstore sources`.")
    return found


def _files_at(sources: Sources, folder: Path | None, path: str) -> list[Record]:
    real = os.path.realpath(path)
    by_path = sources.where(name=paths.portable_name(real, folder), is_file=True)
    as_listed = sources.where(name=paths.storable(path), is_file=True)
    if by_path and as_listed and by_path != as_listed:
        raise OptionError(
            f"{path} is one source from here and another from the store's folder. "
            "Give its absolute path."
        )
    if found := by_path or as_listed:
        name, is_current = found[0].source.name, not found[0].source.earlier_name
        return found + (sources.where(earlier_name=name) if is_current else [])
    if found := sources.where(path=paths.storable(real)):
        return found
    inside = os.path.join(real, "")
    return [
        record
        for record in sources.where(is_file=True)
        for name in [record.source.link or record.source.name]
        if os.path.join(paths.located(name, folder), "").startswith(inside)
    ]


def list_sources(database: Database, selection: Selection) -> list[SourceInfo]:
    with database.reading() as connection:
        records = selection.records(Sources(connection), database.folder)
    return sorted(map(_info, records), key=lambda info: info.name)

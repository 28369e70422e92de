"""Ingesting files, and keeping a store in step with a folder."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from ..corpus.parallel import ParallelTokenizer
from ..corpus.readers.documents import Document, ReadOptions
from ..database.handle import Database
from ..database.sqlite.pool import open_paths
from ..database.tables.sources import Sources
from ..database.write.sources import require_text
from ..errors import InputError
from ..files import paths
from ..files.content import Content
from ..files.decoding import OnRead, all_at_once
from ..files.discovery import Input, Patterns, find_inputs
from ..files.sqlite_files import COMPANION_SUFFIXES, companions
from ..reports import IngestReport
from ..runtime.memory import Budget
from ..runtime.progress import Progress
from .change_detection import Change, ChangeDetector, reading_of
from .dispatch import FileDispatcher, SharedFile
from .pipeline import Ingest, ingesting, require_names, require_possible, require_unlabelled
from .process_dispatch import ProcessDispatcher

_SQLITE_MAGIC = b"SQLite format 3\0"


@dataclass(frozen=True)
class FileOptions:
    reading: ReadOptions
    corpus: str | None
    label_folders: bool
    sharing: Callable[[Ingest, Progress], FileDispatcher[Any]] = ProcessDispatcher

    def __post_init__(self) -> None:
        require_names(corpus=self.corpus, field=self.reading.field)

    def label_of(self, file: Input) -> str | None:
        subfolder, separator, _ = file.below.partition("/")
        return paths.storable(subfolder) if self.label_folders and separator else self.corpus


class Listing(NamedTuple):
    """A folder, and which of its files are wanted."""

    folder: paths.PathLike
    include: Patterns
    exclude: Patterns


def ingest_files(
    database: Database, files: list[Input], options: FileOptions, budget: Budget, progress: Progress
) -> IngestReport:
    report = IngestReport()
    with _writing(database, options, report, budget, progress) as work:
        work.read(files, progress)
    return report


@contextmanager
def _writing(
    database: Database,
    options: FileOptions,
    report: IngestReport,
    budget: Budget,
    progress: Progress,
) -> Iterator["_Pass"]:
    with (
        ingesting(database, report, budget, progress) as ingest,
        closing(options.sharing(ingest, progress)) as sharing,
    ):
        yield _Pass(database, ingest.source_writer.sources, sharing, options, report)
        sharing.finish()


def require_folder(folder: paths.PathLike) -> str:
    path = os.fspath(folder)
    if not os.path.isdir(path):
        raise InputError(
            f"Cannot sync {paths.label(path)}: there is no such folder, so nothing was changed. "
            "Check the path. To take out the text of a folder that is gone, use `remove`."
        )
    return os.path.join(os.curdir, path) if path == paths.STANDARD_INPUT else path


def sync(
    database: Database,
    listing: Listing,
    options: FileOptions,
    budget: Budget,
    progress: Progress,
    *,
    dry_run: bool,
) -> IngestReport:
    def run(work: _Pass) -> None:
        # Listed under the lock, or a sync that had to wait would work from an old listing.
        files = find_inputs(require_folder(listing.folder), listing.include, listing.exclude)
        recogniser = work.read(files, progress)
        # Asked again, since a disk may be unplugged meanwhile.
        work.remove_gone(recogniser, require_folder(listing.folder))

    report = IngestReport()
    if dry_run:
        with database.reading() as connection:
            run(_Pass(database, Sources(connection), None, options, report))
    else:
        with _writing(database, options, report, budget, progress) as work:
            run(work)
    return report


class _Pass:
    """Goes through the files of one call. With no `sharing`, they are read but not counted."""

    def __init__(
        self,
        database: Database,
        sources: Sources,
        sharing: FileDispatcher[Any] | None,
        options: FileOptions,
        report: IngestReport,
    ) -> None:
        self._database = database
        self._sources = sources
        self._sharing = sharing
        self._ingest = sharing.ingest if sharing else None
        self._options = options
        self._report = report

    def read(self, found: list[Input], progress: Progress) -> ChangeDetector:
        files = without_open_stores(found)
        regular = [file for file in files if file.status]
        recogniser = ChangeDetector(self._sources, self._database.folder, regular)
        total = sum(file.size or 0 for file in files) if len(regular) == len(files) else 0

        def on_read(before: int, position: int) -> None:
            progress("Reading", (before + position) / total if total else None)

        errors: list[InputError] = []
        done = 0
        asked, label_of = self._options.reading, self._options.label_of
        for file in files:
            try:
                if file.status and recogniser.is_untouched(file, asked, label_of(file)):
                    self._report.unchanged.append(file.label)
                else:
                    self._read_one(file, recogniser, partial(on_read, done))
            except InputError as error:
                errors.append(error)
                self._ingest = None  # All is undone, so the rest is read only for its errors.
            done += file.size or 0
        if self._sharing:
            self._sharing.drain()
            errors[:0] = self._sharing.errors  # No file is shared out after the first error here.
        if errors:
            raise all_at_once(errors)
        return recogniser

    def remove_gone(self, recogniser: ChangeDetector, folder: str) -> None:
        for record in recogniser.gone_from(os.path.realpath(folder)):
            action = "remove a file that has gone from the folder"
            require_text(record, action, "Use `ingest`, which only adds, or make a new store.")
            self._report.removed.append(record.source.name)
            if self._ingest:
                self._ingest.source_writer.take_back(record)
                self._ingest.revision.erase()

    def _read_one(self, file: Input, recogniser: ChangeDetector, on_read: OnRead) -> None:
        label = file.label
        if not file.status:
            self._read_stream(file, label, on_read)
            return
        change, content = recogniser.change(
            file, self._options.reading, self._options.label_of(file)
        )
        if change.outcome == "added" and _is_database(content):
            if not file.below:
                raise InputError(
                    f"{label} is a SQLite database, not text. To add another store, use `merge`."
                )
            self._report.ignored.append(label)
            return
        require_possible(change, label)
        getattr(self._report, change.outcome).append(label)
        if change.outcome in ("unchanged", "moved"):
            if self._ingest:
                self._ingest.apply(change, iter(()))
            return
        reading = reading_of(change.source)
        # The two versions of a file that grew must give the same bytes, so neither is sliced.
        spreader = self._ingest.spreader if self._ingest and not change.earlier else None
        passages = self._passages(content, reading, on_read, spreader)
        if not self._ingest or not self._sharing:
            deque(passages, 0)
        elif not change.earlier and self._sharing.takes(content, reading):
            record = self._ingest.open(change)
            self._sharing.add(SharedFile(content, reading, change.source.sha256, record), on_read)
        else:
            self._sharing.drain()
            self._ingest.apply(change, passages, self._before(change, content))

    def _read_stream(self, file: Input, label: str, on_read: OnRead) -> None:
        """A pipe cannot be read twice, so it is unnamed text."""
        require_unlabelled(label, self._options.corpus)
        if self._ingest and self._sharing:
            self._sharing.drain()
            content, spreader = Content(file.path, None), self._ingest.spreader
            passages = self._passages(content, self._options.reading, on_read, spreader)
            self._ingest.intake.add(passages, None)

    def _passages(
        self,
        content: Content,
        reading: ReadOptions,
        on_read: OnRead,
        spreader: ParallelTokenizer | None,
    ) -> Iterator[bytes]:
        document = Document(content, reading, on_read)
        yield from document.passages(self._database.tokenizer, spreader)
        self._report.notes += document.notes

    def _before(self, change: Change, content: Content) -> Iterator[bytes] | None:
        """The earlier version of a file that was appended to is still there, as its start."""
        if not change.earlier:
            return None
        old = change.earlier.source
        document = Document(content.prefix(old.bytes), reading_of(old))
        return document.passages(self._database.tokenizer)


def without_open_stores(files: list[Input]) -> list[Input]:
    """Closing any descriptor of an open store's file would drop this process's locks on it."""
    names: set[str] = set()
    inodes = set()
    for path in open_paths():
        names.update(map(str, companions(path)))
        with suppress(OSError):
            status = path.stat()
            inodes.add((status.st_dev, status.st_ino or None))
    others = [
        file
        for file in files
        if file.real not in names
        and not (file.status and (file.status.st_dev, file.status.st_ino) in inodes)
    ]
    if not others and (named := [file.path for file in files if not file.below]):
        raise InputError(
            f"{paths.label(named[0])} is a SQLite database, not text. Name the store first, then "
            "the files to read. To add another store, use `merge`."
        )
    return others


def _is_database(content: Content) -> bool:
    """Whether this is a SQLite file, such as a copy of the store, or one kept beside it."""
    if content.path.endswith(COMPANION_SUFFIXES):
        main = content.path.rpartition("-")[0]
        if os.path.isfile(main):
            content = Content(main, len(_SQLITE_MAGIC))
    return content.starts_with(_SQLITE_MAGIC)

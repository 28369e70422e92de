"""Importing count files, each as a source."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from ..corpus.readers.documents import ReadOptions
from ..database.handle import Database
from ..database.tables.imports import UNNAMED, imported
from ..database.tables.sources import IMPORTED, Record
from ..database.write.imports import ImportWriter
from ..database.write.revision import Revision, revise
from ..database.write.sources import SourceWriter, require_text
from ..files import paths
from ..files.content import Content
from ..files.decoding import OnRead
from ..files.discovery import Input
from ..reports import ImportReport
from ..runtime.memory import Budget
from ..runtime.progress import Progress
from .change_detection import ChangeDetector, reading_of
from .count_rows import CountRowEncoder, Rows
from .files import without_open_stores
from .pipeline import require_names, require_unlabelled

# Given a file, its encoding and its layout.
Reader = Callable[[Content, str, str, OnRead], Iterator[Rows]]


@dataclass(frozen=True)
class ImportOptions:
    layout: str
    encoding: str | None
    corpus: str | None
    skip_longer: bool
    derive_lower: bool

    def __post_init__(self) -> None:
        require_names(corpus=self.corpus)


def import_files(
    database: Database,
    found: list[Input],
    reader: Reader,
    options: ImportOptions,
    budget: Budget,
    progress: Progress,
) -> ImportReport:
    files = without_open_stores(found)
    total, done = sum(file.size or 0 for file in files), 0

    def on_read(before: int, position: int) -> None:
        progress("Reading", (before + position) / total if total else None)

    with revise(database, budget, progress) as revision:
        work = _Import(revision, files, reader, options, progress)
        for file in files:
            work.read(file, partial(on_read, done))
            done += file.size or 0
        return work.finish()


class _Import:
    def __init__(
        self,
        revision: Revision,
        files: list[Input],
        reader: Reader,
        options: ImportOptions,
        progress: Progress,
    ) -> None:
        self._revision = revision
        self._reader = reader
        self._options = options
        self._source_writer = SourceWriter(revision)
        self._imports = ImportWriter(revision, progress)
        regular = [file for file in files if file.status]
        self._recogniser = ChangeDetector(
            self._source_writer.sources, revision.database.folder, regular
        )
        self._report = ImportReport(rows=[0] * revision.database.settings.order)

    def read(self, file: Input, on_read: OnRead) -> None:
        label, options = paths.label(file.path), self._options
        if not file.status:
            require_unlabelled(label, options.corpus)
            self._add(Content(file.path, None), options.encoding, UNNAMED, on_read)
            return
        asked = ReadOptions(options.encoding, IMPORTED, options.layout)
        change, content = self._recogniser.change(file, asked, options.corpus)
        outcome = "replaced" if change.outcome == "appended" else change.outcome
        getattr(self._report, outcome).append(label)
        if change.outdated:
            self._take_back(change.outdated, label)
        if change.earlier:
            if outcome != "replaced":
                self._source_writer.sources.rewrite(change.earlier, change.source)
                return
            self._take_back(change.earlier, label)
        record = self._source_writer.open(change.source, has_text=False)
        intake = self._add(content, reading_of(change.source).encoding, record.id, on_read)
        self._source_writer.grow(record, intake.sentences, intake.tokens)

    def finish(self) -> ImportReport:
        self._source_writer.flush()
        self._revision.vocabulary.clear_cache()
        self._imports.finish(accept=self._options.derive_lower)
        orders = imported(self._revision.connection)
        self._report.implied = [order.implied for order in orders]
        self._report.implied += [0] * (len(self._report.rows) - len(orders))
        self._report.is_complete = all(order.accepted for order in orders)
        return self._report

    def _take_back(self, record: Record, label: str) -> None:
        if record.source.is_imported:
            self._imports.take_back(record, self._source_writer.sources)
        else:
            action = f"import {label}, which was ingested as text"
            require_text(record, action, "Import it into a new store.")
            self._source_writer.take_back(record)

    def _add(
        self, content: Content, encoding: str | None, source_id: int, on_read: OnRead
    ) -> CountRowEncoder:
        label, options = paths.label(content.path), self._options
        intake = CountRowEncoder(
            self._revision, label, self._report, skip_longer=options.skip_longer
        )
        batches = self._reader(content, encoding or "utf-8", options.layout, on_read)
        for tally in intake.tallies(batches):
            self._imports.add(source_id, tally)
        return intake

"""The methods of `Store` that take text in."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from ..corpus.readers.documents import ReadOptions
from ..database.handle import Database
from ..files.discovery import Patterns, find_inputs
from ..files.paths import PathLike
from ..ingest import files
from ..ingest.pipeline import ingest_sentences
from ..reports import IngestReport
from ..runtime.memory import DEFAULT_MEMORY, Budget
from ..runtime.progress import Progress, silent
from ..text.marks import Text


@contextmanager
def _on(scheduler: str | None, options: files.FileOptions) -> Iterator[files.FileOptions]:
    if scheduler is None:
        yield options
        return
    from ..ingest.cluster.connection import connected
    from ..ingest.cluster.dispatch import ClusterDispatcher

    with connected(scheduler) as cluster:
        yield replace(options, sharing=partial(ClusterDispatcher, cluster))


class Ingesting:
    _database: Database

    def ingest(
        self,
        sentences: Iterable[Text],
        source: str | None = None,
        corpus: str | None = None,
        *,
        memory: int = DEFAULT_MEMORY,
        progress: Progress = silent,
    ) -> IngestReport:
        """Count sentences, each a string or a list of tokens. All are committed, or none.

        Unnamed text always adds. Text with a `source` replaces what that name held before.
        """
        return ingest_sentences(
            self._database,
            sentences,
            source=source,
            corpus=corpus,
            budget=Budget(memory),
            progress=progress,
        )

    def ingest_files(
        self,
        paths: PathLike | Iterable[PathLike],
        encoding: str | None = None,
        corpus: str | None = None,
        *,
        field: str | None = None,
        format: str | None = None,
        include: Patterns = (),
        exclude: Patterns = (),
        label_folders: bool = False,
        memory: int = DEFAULT_MEMORY,
        progress: Progress = silent,
        scheduler: str | None = None,
    ) -> IngestReport:
        """Count files, folders, glob patterns and URLs. All are committed, or none.

        Of a file that is already in, only what has changed is counted. `field` names the text in
        JSON Lines, CSV or Parquet. It, `format` and `encoding` default to how the file was last
        read. With `label_folders`, each subfolder's name labels its files. `-` is standard input.
        `scheduler` is the address of a Dask cluster, whose workers then read and count.
        """
        options = files.FileOptions(
            ReadOptions(encoding, format, field).checked(), corpus, label_folders
        )
        found = find_inputs(paths, include, exclude)
        with _on(scheduler, options) as options:
            return files.ingest_files(self._database, found, options, Budget(memory), progress)

    def sync(
        self,
        folder: PathLike,
        encoding: str | None = None,
        corpus: str | None = None,
        *,
        dry_run: bool = False,
        field: str | None = None,
        format: str | None = None,
        include: Patterns = (),
        exclude: Patterns = (),
        label_folders: bool = False,
        memory: int = DEFAULT_MEMORY,
        progress: Progress = silent,
        scheduler: str | None = None,
    ) -> IngestReport:
        """Ingest a folder as `ingest_files` does, and remove the files that have gone from it.

        A dry run reports what would happen to each file, and counts nothing.
        """
        options = files.FileOptions(
            ReadOptions(encoding, format, field).checked(), corpus, label_folders
        )
        listing = files.Listing(folder, include, exclude)
        with _on(None if dry_run else scheduler, options) as options:
            return files.sync(
                self._database, listing, options, Budget(memory), progress, dry_run=dry_run
            )

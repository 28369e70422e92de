"""The methods of `Store` that take text in."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from ..counting.budget import DEFAULT_MEMORY, Budget
from ..database import folders
from ..database.handle import Database
from ..database.ingest import ingest_sentences
from ..database.reports import IngestReport
from ..database.revision import Progress, silent
from ..text.finding import Patterns, find_inputs
from ..text.marks import Text
from ..text.paths import PathLike
from ..text.readers.documents import Reading


@contextmanager
def _on(scheduler: str | None, options: folders.FileOptions) -> Iterator[folders.FileOptions]:
    if scheduler is None:
        yield options
        return
    from ..cluster.connection import connected
    from ..cluster.sharing import ClusterSharing

    with connected(scheduler) as cluster:
        yield replace(options, sharing=partial(ClusterSharing, cluster))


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
        options = folders.FileOptions(
            Reading(encoding, format, field).checked(), corpus, label_folders
        )
        files = find_inputs(paths, include, exclude)
        with _on(scheduler, options) as options:
            return folders.ingest_files(self._database, files, options, Budget(memory), progress)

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
        options = folders.FileOptions(
            Reading(encoding, format, field).checked(), corpus, label_folders
        )
        listing = folders.Listing(folder, include, exclude)
        with _on(None if dry_run else scheduler, options) as options:
            return folders.sync(
                self._database, listing, options, Budget(memory), progress, dry_run=dry_run
            )

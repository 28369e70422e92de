"""The methods of `Store` that take text in."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from ..corpus.readers.options import ReadOptions
from ..database.handle import Database
from ..files.discovery import Patterns, find_inputs
from ..files.paths import PathLike
from ..ingest.files import FileOptions, ingest_files
from ..ingest.sentences import ingest_sentences
from ..ingest.sync import Folder, plan_sync, sync
from ..ingest.versions import Reused
from ..reports import IngestReport
from ..runtime.memory import DEFAULT_MEMORY, Budget
from ..runtime.progress import Progress, silent
from ..text.marks import Text
from .relearning import relearn


@contextmanager
def _on(scheduler: str | None, options: FileOptions) -> Iterator[FileOptions]:
    if scheduler is None:
        yield options
        return
    from ..ingest.cluster.connection import connected
    from ..ingest.cluster.dispatch import ClusterDispatcher

    with connected(scheduler) as cluster:
        yield replace(options, dispatcher=partial(ClusterDispatcher, cluster))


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
        """Count sentences. All are committed, or none.

        Args:
            sentences: Each is a string, which is tokenised, or a list of ready tokens.
            source: A name for the text, which replaces what that name held before. Unnamed text
                always adds, and only its counts are kept.
            corpus: A label for the source, to choose it by later.
            memory: Working memory in bytes. What does not fit goes to temporary files.
            progress: Called with a stage's name and the share of it that is done, or None.

        >>> store.ingest(["the cat sat still", ["ready", "tokens"]]).tokens
        6
        """
        return ingest_sentences(self._database, sentences, source, corpus, Budget(memory), progress)

    def ingest_files(
        self,
        paths: PathLike | Iterable[PathLike],
        encoding: str | None = None,
        corpus: str | None = None,
        *,
        reused: Reused | None = None,
        field: str | None = None,
        format: str | None = None,
        sentences: str | None = None,
        strip: str | None = None,
        skip_ids: bool | None = None,
        include: Patterns = (),
        exclude: Patterns = (),
        label_folders: bool = False,
        memory: int = DEFAULT_MEMORY,
        progress: Progress = silent,
        scheduler: str | None = None,
    ) -> IngestReport:
        """Count files. Of one that is already in, only what has changed is counted.

        All are committed, or none. `encoding`, `corpus`, `reused` and the options from `field` to
        `skip_ids` are remembered for each file.

        Args:
            paths: Files, folders, archives, glob patterns or URLs. `-` is standard input.
            encoding: The files' encoding, at first UTF-8. It is never guessed.
            corpus: A label for these files, to choose them by later.
            reused: What to do when a file's name now holds a quite different text: "replace"
                drops the earlier text, and "keep" counts both. Without it, that is refused.
            field: The field, column or element that holds the text, in records, XML or CoNLL-U.
            format: Such as "text", "csv" or "html", if a file does not show it.
            sentences: "lines" if each line is a sentence, "prose" to find them in running text, or
                "auto" to tell from each file's start. At first the store's own rule.
            strip: The markup to take out of each field: "html" or "markdown".
            skip_ids: Leave out the first word of each line of plain text, as Kaldi's files need.
            include: Glob patterns for the files to read.
            exclude: Glob patterns for the files and folders to skip.
            label_folders: Label each file with the name of its top subfolder, or of its folder.
            memory: Working memory in bytes. What does not fit goes to temporary files.
            progress: Called with a stage's name and the share of it that is done, or None.
            scheduler: The address of a Dask cluster, whose workers then read and count.

        >>> from pathlib import Path
        >>> _ = Path("tea.txt").write_text("green tea")
        >>> store.ingest_files("tea.txt").added
        ['tea.txt']
        >>> store.ingest_files("tea.txt").unchanged
        ['tea.txt']
        """
        read = ReadOptions(encoding, format, field, strip, skip_ids, sentences).checked()
        options = FileOptions(read, corpus, label_folders, reused)
        files = find_inputs(paths, include, exclude)
        with _on(scheduler, options) as options:
            return ingest_files(self._database, files, options, Budget(memory), progress)

    def sync(
        self,
        folder: PathLike,
        encoding: str | None = None,
        corpus: str | None = None,
        *,
        dry_run: bool = False,
        force: bool = False,
        field: str | None = None,
        format: str | None = None,
        sentences: str | None = None,
        strip: str | None = None,
        skip_ids: bool | None = None,
        include: Patterns = (),
        exclude: Patterns = (),
        label_folders: bool = False,
        memory: int = DEFAULT_MEMORY,
        progress: Progress = silent,
        scheduler: str | None = None,
    ) -> IngestReport:
        """Make the store hold what a folder holds now: ingest it, and remove what has gone.

        Args:
            folder: The folder. The arguments not listed here are those of `ingest_files`.
            dry_run: Report what would happen to each file, and change nothing.
            force: Go on even if every source of the folder has gone, or a drive in it is not
                mounted. Without it, that is refused.
        """
        read = ReadOptions(encoding, format, field, strip, skip_ids, sentences).checked()
        options = FileOptions(read, corpus, label_folders)
        listing = Folder(folder, include, exclude, force)
        if dry_run:
            return plan_sync(self._database, listing, options, progress)
        with _on(scheduler, options) as options:
            report = sync(self._database, listing, options, Budget(memory), progress)
        relearn(self._database, memory, progress)
        return report

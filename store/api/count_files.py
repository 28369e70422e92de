"""The methods of `Store` that read and write count files."""

from collections.abc import Iterable
from functools import partial

from ..database.handle import Database
from ..files.decoding import codec_name
from ..files.discovery import Patterns, find_inputs
from ..files.paths import PathLike
from ..formats.recognising import output_format
from ..reports import ImportReport
from ..runtime.memory import DEFAULT_MEMORY, Budget
from ..runtime.progress import Progress, silent


class CountFiles:
    _database: Database

    def import_counts(
        self,
        paths: PathLike | Iterable[PathLike] = (),
        encoding: str | None = None,
        corpus: str | None = None,
        *,
        format: str = "auto",
        skip_longer: bool = False,
        derive_lower: bool = False,
        keep_years: bool = False,
        include: Patterns = (),
        exclude: Patterns = (),
        memory: int = DEFAULT_MEMORY,
        progress: Progress = silent,
    ) -> ImportReport:
        """Add the counts in files, folders and glob patterns. All are committed, or none.

        Args:
            paths: Count files or frequency lists. Each is a source.
            encoding: The files' encoding, if it is not UTF-8.
            corpus: A label for these sources.
            format: `counts`, `web1t`, `google-books` or `parquet`; or the order of a list's
                columns: `word-count`, `count-word`, `rank-word-count` or `rank-count-word`. By
                default each file's own start tells.
            skip_longer: Leave out n-grams above the store's order.
            derive_lower: Let models use, for n-grams that no file gave, what longer ones imply.
            keep_years: Also keep Google Books' counts for each year, in an index by year.
            include, exclude: Patterns that choose among a folder's files.
            memory: The bytes to work in.
            progress: Called with each stage's name and the share of it that is done.

        >>> written = store.export_counts("words.csv", order=1)
        >>> Store.create(":memory:").import_counts("words.csv").rows
        [9, 0, 0]
        """
        from ..formats.counts import count_files
        from ..ingest.count_files import ImportOptions, import_files

        count_files.require_format(format, count_files.IMPORT_FORMATS)
        encoding = None if encoding is None else codec_name(encoding)
        options = ImportOptions(format, encoding, corpus, skip_longer, derive_lower, keep_years)
        files, ignored = count_files.count_files(find_inputs(paths, include, exclude))
        budget = Budget(memory)
        reader = partial(count_files.read_rows, budget=budget, skipped=ignored)
        report = import_files(self._database, files, reader, options, budget, progress)
        report.ignored = ignored
        return report

    def export_counts(
        self, path: PathLike, format: str | None = None, order: int | None = None
    ) -> list[int]:
        """Write the counts to a file, and return how many n-grams of each order were written.

        Args:
            path: The file. It may end in `.gz`, `.bz2`, `.xz` or `.zst`.
            format: SRILM's `counts`, `csv`, `tsv` or `parquet`. By default the one that the name
                ends in, or else `counts`.
            order: The longest n-grams to write. By default the store's order.

        >>> store.export_counts("words.csv", order=1)
        [9]
        """
        from ..formats.counts import count_files

        if format is not None:
            count_files.require_format(format, count_files.EXPORT_FORMATS)
        format = output_format(path, count_files.EXPORT_FORMATS, format)
        database = self._database
        order = database.settings.order if order is None else database.checked_order(order)
        return count_files.export_counts(database, path, format, order)

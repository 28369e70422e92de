"""The methods of `Store` that read and write count files."""

from collections.abc import Iterable
from functools import partial

from ..database.handle import Database
from ..files.decoding import codec_name
from ..files.discovery import Patterns, find_inputs
from ..files.paths import PathLike
from ..formats.counts import count_files
from ..ingest.count_files import ImportOptions, import_files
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
        include: Patterns = (),
        exclude: Patterns = (),
        memory: int = DEFAULT_MEMORY,
        progress: Progress = silent,
    ) -> ImportReport:
        """Add the counts in files, folders and glob patterns. All are committed, or none.

        Each file is a source. `skip_longer` leaves out n-grams above the store's order.
        `derive_lower` lets models use, for n-grams that no file gave, what longer ones imply.
        """
        count_files.require_format(format, count_files.IMPORT_FORMATS)
        encoding = None if encoding is None else codec_name(encoding)
        options = ImportOptions(format, encoding, corpus, skip_longer, derive_lower)
        files, ignored = count_files.count_files(find_inputs(paths, include, exclude))
        budget = Budget(memory)
        reader = partial(count_files.read_rows, budget=budget)
        report = import_files(self._database, files, reader, options, budget, progress)
        report.ignored = ignored
        return report

    def export_counts(
        self, path: PathLike, format: str = "counts", order: int | None = None
    ) -> list[int]:
        """Write the counts up to an order, as SRILM's `counts` or as `parquet`.

        Return how many n-grams of each order were written.
        """
        count_files.require_format(format, count_files.EXPORT_FORMATS)
        database = self._database
        order = database.settings.order if order is None else database.checked_order(order)
        return count_files.export_counts(database, path, format, order)

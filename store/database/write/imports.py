"""Changing a store's imported counts, with its counts in step."""

from collections.abc import Iterator

import numpy as np
from sqlalchemy import delete, insert, update

from ...counting.completion import Completed
from ...counting.tallies import Tally
from ...counting.totals import exact_sum
from ...runtime.progress import Progress
from ...text.marks import END_ID, UNKNOWN_ID
from ..schema import imported_orders
from ..tables.imports import ImportedOrder, KeptCounts, imported
from ..tables.sources import Record, Sources
from .revision import Revision


class ImportWriter:
    """One file's counts may explain another's, so imports are completed all together.

    The first change takes all of them back, and `finish` counts them as they then are. What is the
    same in both cancels out before any row is read.
    """

    def __init__(self, revision: Revision, progress: Progress) -> None:
        self._revision = revision
        self._progress = progress
        self._kept = KeptCounts(revision.database, revision.connection)
        self._has_changed = False

    def add(self, source_id: int, tally: Tally) -> None:
        self._begin()
        self._kept.append(source_id, tally)

    def add_years(self, source_id: int, tally: Tally) -> None:
        """Keep how some added n-grams divide among years: words, year, volumes and count."""
        self._kept.append(source_id, tally, by_year=True)
        self._revision.groups.count_years(tally, 1)

    def take_back(self, record: Record, sources: Sources) -> None:
        """Uncount an imported source, and drop its record."""
        self._begin()
        for part in self._kept.parts(record.id, by_year=True):
            self._revision.groups.count_years(self._kept.read(part), -1)
        self._kept.drop(record.id)
        sources.drop(record)

    def mask(self, word_id: int) -> None:
        """Put `<unk>` in a word's place."""
        for part in self._kept.parts():
            tally = self._kept.read(part)
            if (is_word := tally[:-1] == word_id).any():
                self._begin()
                tally[:-1][is_word] = UNKNOWN_ID
                self._kept.write(part, tally)
        for part in self._kept.parts(by_year=True):
            tally = self._kept.read(part)
            if (is_word := tally[:-3] == word_id).any():
                changed = is_word.any(axis=0)
                self._revision.groups.count_years(tally[:, changed], -1)
                tally[:-3][is_word] = UNKNOWN_ID
                self._revision.groups.count_years(tally[:, changed], 1)
                self._kept.write(part, tally)

    def finish(self, *, accept: bool = False) -> None:
        """Implied counts that were accepted stay so, unless their number has grown.

        Sentence marks need no accepting: Google Books lists them only in longer n-grams.
        """
        connection = self._revision.connection
        if self._has_changed:
            allowed = {old.n: old.implied for old in imported(connection) if old.accepted}
            figures: dict[int, list[int]] = {}
            marks = 0
            for block in self._counted(1):
                given, implied, total = figures.get(n := len(block.ngrams), (0, 0, 0))
                figures[n] = [
                    given + int(np.count_nonzero(block.given)),
                    implied + int(np.count_nonzero(block.counts > block.given)),
                    total + exact_sum(block.counts),
                ]
                if n == 1:
                    marks += int(np.count_nonzero(block.given[block.ngrams[0] <= END_ID] == 0))
            allowed[1] = max(allowed.get(1, 0), marks)
            connection.execute(delete(imported_orders))
            for n, (given, implied, total) in figures.items():
                row = ImportedOrder(n, given, implied, total, implied <= allowed.get(n, 0))
                connection.execute(insert(imported_orders), row._asdict())
        if accept:
            connection.execute(update(imported_orders).values(accepted=True))

    def _begin(self) -> None:
        if not self._has_changed:
            self._has_changed = True
            for _ in self._counted(-1):
                pass

    def _counted(self, weight: int) -> Iterator[Completed]:
        revision = self._revision
        for block in self._kept.completed(revision.budget):
            self._progress(f"Sorting imported {len(block.ngrams)}-grams", None)
            revision.count_windows(block.windows(revision.database.settings.order), weight)
            yield block

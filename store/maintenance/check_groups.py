"""Checking each index by group against the documents' text, by fingerprints as for the counts."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from sqlalchemy import select

from ..counting.hashing import hashed
from ..database.handle import Database
from ..database.read.documents import Documents, Numbers
from ..database.read.groups import batches, document_windows, grouped_documents, whole_ngrams
from ..database.sqlite.connection import Connection, to_sql
from ..database.tables.groups import GROUP_FIGURES, Grouping, groupings
from ..database.tables.imports import KeptCounts
from ..runtime.progress import Progress
from ..text.marks import END_ID
from .checksums import Hashes, MalformedError, pages

_BLOCK_SIZE = 1 << 18


def damaged_groups(database: Database, connection: Connection, progress: Progress) -> Iterator[str]:
    present = {name for (name,) in connection.rows("SELECT name FROM sqlite_master")}
    for grouping in groupings(connection):
        progress(f"Checking counts by {grouping.name}", None)
        if not present.issuperset(table.name for table in grouping.tables.all):
            yield f"a table of the index by {grouping.name} is missing"
        else:
            yield from _Recount(connection, grouping).faults(KeptCounts(database, connection))


class _Recount:
    """What the sources give is added, and what is stored is taken away. All must come to 0."""

    def __init__(self, connection: Connection, grouping: Grouping) -> None:
        self._connection = connection
        self._grouping = grouping
        self._prints: Counter[tuple[int, str]] = Counter()
        self._totals: Counter[tuple[int, str]] = Counter()
        self._ids: dict[Any, int] = {}
        for id_, value, *figures in connection.rows(to_sql(select(grouping.tables.groups))):
            self._ids[value] = id_
            for name, figure in zip(GROUP_FIGURES, figures, strict=True):
                self._totals[id_, name] = -figure if isinstance(figure, int) else 1

    def faults(self, kept: KeptCounts) -> Iterator[str]:
        connection, grouping = self._connection, self._grouping
        documents = grouped_documents(connection, grouping.field, grouping.period)
        groups = self._groups(documents.values.tolist())
        members = dict(connection.rows(to_sql(select(grouping.tables.members))))
        if members != dict(zip(documents.numbers.tolist(), groups.tolist(), strict=True)):
            yield f"some documents are in the wrong group by {grouping.name}"
        weights = documents.weights
        sizes = {"sentences": documents.sentences * weights, "tokens": documents.tokens * weights}
        self._add_totals(groups, documents=np.ones_like(groups), **sizes)
        documents, groups = documents[weights > 0], groups[weights > 0]
        for batch in batches(documents, _BLOCK_SIZE):
            self._add_text(documents[batch], groups[batch])
        for part in kept.parts(by_year=True) if grouping.takes_imports else ():
            if -part.n <= grouping.order:
                self._add_years(kept.read(part).astype(np.int64))
        if any(self._totals.values()):
            yield f"the totals by {grouping.name} are wrong"
        yield from (
            f"the counts of {n}-grams by {grouping.name} are wrong"
            for n in grouping.tables.counts
            if not self._is_as_stored(n)
        )

    def _groups(self, values: list[Any]) -> Numbers:
        return np.array([self._ids.get(value, 0) for value in values], np.int64)

    def _add(self, n: int, hashes: Hashes, **amounts: Any) -> None:
        for name, amount in amounts.items():
            self._prints[n, name] += int((hashes * np.asarray(amount).astype(np.uint64)).sum())

    def _add_totals(self, groups: Numbers, **figures: Numbers) -> None:
        ids, places = np.unique(groups, return_inverse=True)
        for name, amounts in figures.items():
            np.add.at(sums := np.zeros_like(ids), places, amounts)
            for id_, amount in zip(ids.tolist(), sums.tolist(), strict=True):
                self._totals[id_, name] += amount

    def _add_text(self, documents: Documents, groups: Numbers) -> None:
        order = self._grouping.order
        # Hashes of the n-grams met so far, each with its document, which may span blocks.
        met = {n: np.empty(0, np.uint64) for n in range(1, order + 1)}
        for windows in document_windows(self._connection, documents, order, _BLOCK_SIZE):
            for n, earlier in met.items():
                *ngrams, owners = whole_ngrams(windows, n)
                hashes = hashed([*ngrams, groups[owners]])
                self._add(n, hashes, count=documents.weights[owners])
                own, firsts = np.unique(hashed([hashes, owners]), return_index=True)
                is_new = ~np.isin(own, earlier, assume_unique=True)
                self._add(n, hashes[firsts[is_new]], documents=1)
                met[n] = np.concatenate([earlier, own[is_new]])

    def _add_years(self, tally: Numbers) -> None:
        *ngrams, years, volumes, counts = tally
        groups, words = self._groups(years.tolist()), ngrams[0] * (len(ngrams) == 1)
        self._add(len(ngrams), hashed([*ngrams, groups]), count=counts, documents=volumes)
        sizes = {"sentences": counts * (words == END_ID), "tokens": counts * (words > END_ID)}
        self._add_totals(groups, imported=np.ones_like(groups), **sizes)

    def _is_as_stored(self, n: int) -> bool:
        try:
            for page in pages(self._connection, self._grouping.tables.counts[n]):
                if page[-2].min() < 1:
                    return False
                self._add(n, hashed(page[:-2]), count=-page[-2], documents=-page[-1])
        except MalformedError:
            return False
        return not any(self._prints[n, name] % 2**64 for name in ("count", "documents"))

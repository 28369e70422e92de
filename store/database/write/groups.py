"""Keeping a store's indexes by group in step with one revision."""

from contextlib import ExitStack, closing

from sqlalchemy import func, select, update
from sqlalchemy.schema import DropTable

from ...counting.tallies import Tally
from ...runtime.memory import Budget
from ...runtime.progress import Progress
from ..handle import Database
from ..read.documents import chosen_documents
from ..read.groups import grouped_documents, kind_of_groups
from ..schema import source_records
from ..sqlite.connection import Connection, to_sql
from ..tables.groups import Grouping, catalogue, groupings
from ..tables.imports import KeptCounts
from .document_changes import DocumentChanges
from .group_counts import GroupCounter

# Columns of the documents view that change when a source is renamed or labelled.
_FROM_SOURCES = {"id", "source", "corpus"}
_NAMES = to_sql(select(source_records.c.id, source_records.c.name, source_records.c.corpus))
_TOKENS = to_sql(select(func.total(source_records.c.tokens)))
# Documents leave a source at a time, and each time costs as much as counting this many tokens.
_TOKENS_A_DEPARTURE = 10_000
_FEW_DEPARTURES = 20


class GroupIndexes:
    """Follows a revision's documents and imports. With no index, it does nothing."""

    def __init__(
        self,
        database: Database,
        connection: Connection,
        budget: Budget,
        documents: DocumentChanges,
        cleanup: ExitStack,
    ) -> None:
        self._database = database
        self._connection = connection
        self._budget = budget
        self._documents = documents
        self._cleanup = cleanup
        self.groupings = {grouping.id: grouping for grouping in groupings(connection)}
        self._counters: dict[int, GroupCounter] = {}
        self._stale: set[int] = set()
        self._departures = 0
        self._names: set[tuple[int, str, str | None]] = set()
        if self.groupings:
            documents.followers.append(self._follow)
        if any(grouping.field in _FROM_SOURCES for grouping in self.groupings.values()):
            self._names = set(connection.rows(_NAMES))

    @property
    def tables_of_text(self) -> list[str]:
        """Those that hold values of metadata."""
        return [grouping.tables.groups.name for grouping in self.groupings.values()]

    @property
    def takes_imports(self) -> bool:
        return any(grouping.takes_imports for grouping in self.groupings.values())

    def rebuild(self, grouping: Grouping) -> None:
        """Have an index, which may be new, counted afresh when the revision is written."""
        self.groupings[grouping.id] = grouping
        self._stale.add(grouping.id)
        if counter := self._counters.pop(grouping.id, None):
            counter.close()

    def drop(self, grouping: Grouping) -> None:
        del self.groupings[grouping.id]
        self._drop_tables(grouping)

    def count_years(self, tally: Tally, sign: int) -> None:
        """Add (1) or take back (-1) imported n-grams, each with its year, volumes and count."""
        for grouping in self._current():
            if grouping.takes_imports:
                self._counter(grouping).count_years(tally, sign)

    def follow_renames(self) -> None:
        """Call it before the documents' changes are finished."""
        if self._names:
            now = {row[0]: row for row in self._connection.rows(_NAMES)}
            for old in self._names:
                if now.get(old[0], old) != old:
                    self._documents.changing_source(old[0])

    def write(self, progress: Progress) -> None:
        self._current()
        for grouping in self.groupings.values():
            if grouping.id in self._stale:
                progress(f"Counting by {grouping.name}", None)
                self._count_afresh(grouping)
            if counter := self._counters.get(grouping.id):
                counter.write(progress)
                counter.close()

    def _current(self) -> list[Grouping]:
        """Those that are kept up by changes. One whose field has changed its kind is not."""
        for old in list(self.groupings.values()):
            if (kind := kind_of_groups(self._connection, old.field, old.period)) != old.kind:
                self._connection.execute(update(catalogue).filter_by(id=old.id).values(kind=kind))
                self.rebuild(old._replace(kind=kind))
        return [grouping for id_, grouping in self.groupings.items() if id_ not in self._stale]

    def _counter(self, grouping: Grouping) -> GroupCounter:
        if grouping.id not in self._counters:
            share = 1 / len(self.groupings)
            counter = GroupCounter(self._database, self._connection, grouping, self._budget, share)
            self._counters[grouping.id] = self._cleanup.enter_context(closing(counter))
        return self._counters[grouping.id]

    def _follow(self, numbers: list[int], sign: int) -> None:
        if self._stale == self.groupings.keys():
            return
        if sign < 0 and self._is_quicker_afresh():
            for grouping in self._current():
                self.rebuild(grouping)
        elif sign < 0:
            leaving = chosen_documents(self._connection, numbers=numbers)
            for grouping in self._current():
                self._counter(grouping).take_back(leaving)
        else:
            for grouping in self._current():
                field, period = grouping.field, grouping.period
                self._counter(grouping).add(
                    grouped_documents(self._connection, field, period, numbers)
                )

    def _is_quicker_afresh(self) -> bool:
        """Note one more departure. Have they cost more by now than counting all the text would?"""
        self._departures += 1
        if self._departures % _FEW_DEPARTURES:
            return False
        return bool(self._departures * _TOKENS_A_DEPARTURE > self._connection.value(_TOKENS))

    def _drop_tables(self, grouping: Grouping) -> None:
        for table in grouping._replace(order=self._database.settings.order).tables.all:
            self._connection.execute(DropTable(table, if_exists=True))

    def _count_afresh(self, grouping: Grouping) -> None:
        self._drop_tables(grouping)
        for table in grouping.tables.all:
            table.create(self._connection.core)
        counter = self._counter(grouping)
        counter.add(grouped_documents(self._connection, grouping.field, grouping.period))
        if grouping.takes_imports:
            kept = KeptCounts(self._database, self._connection)
            for part in kept.parts(by_year=True):
                counter.count_years(kept.read(part), 1)

"""Giving documents their metadata, with each field's values all of one kind."""

import json
from collections.abc import Mapping, Sequence

from sqlalchemy import select

from ...corpus.field_values import Value, typed
from ...corpus.readers.options import ReadOptions
from ...database.read.documents import FIGURES, Field, listed, numbers_in_source
from ...database.schema import document_rows, field_column
from ...database.sqlite.connection import to_sql
from ...database.tables.sources import Record
from ...database.write.documents import DocumentWriter
from ...errors import InputError
from ..pipeline import Ingest

# The view needs these names for itself.
_RESERVED = {"source", "tokens", "document", *FIGURES}


def field_name(column: str) -> str:
    name = column.strip()
    if name.isdecimal():
        return f"column_{name}"
    return f"meta_{name}" if name.lower() in _RESERVED else name


class MetadataWriter:
    """`options` say how dates are written, and which fields are text whatever they look like."""

    def __init__(self, work: Ingest, options: ReadOptions) -> None:
        self._work = work
        self._options = options
        self._documents = DocumentWriter(work.writer)
        self.has_changed = False

    def columns(
        self, place: str, cells: Mapping[str, Sequence[str]], replacing: Sequence[int] = ()
    ) -> dict[Field, list[Value]]:
        """Type each column, and make its field. The sources `replacing` lose their old values."""
        columns, notes = {}, self._work.report.notes
        as_text = {field_name(name).lower() for name in self._options.as_text or ()}
        for column, written in cells.items():
            name = field_name(column)
            if name != column.strip() and not self._documents.find(name):
                notes.append(f"The column {column} is kept as the field {name}.")
            known = self._documents.kind_in_use(name, replacing)
            try:
                wanted = "text" if name.lower() in as_text else known
                kind, values = typed(name, written, wanted, self._options.date_format)
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
            columns[self._documents.field(name, kind)] = values
        return columns

    def put(self, field: Field, numbers: Sequence[int], values: Sequence[Value]) -> list[int]:
        """Give documents these values. Return those that had others."""
        rows = document_rows.c
        low, high = min(numbers, default=0), max(numbers, default=0)
        is_dense = high - low < 2 * len(numbers)
        chosen = rows.id.between(low, high) if is_dense else rows.id.in_(listed(numbers))
        held = select(rows.id, field_column(field.id)).where(chosen)
        old = dict(self._work.revision.connection.rows(to_sql(held)))
        new = {n: value for n, value in zip(numbers, values, strict=True) if old.get(n) != value}
        if new:
            self._documents.put(field.column, list(new), list(new.values()))
            self.has_changed = True
        return list(new)

    def give_sources(self, place: str, given: Mapping[int, Mapping[str, str]]) -> set[int]:
        """Set fields for whole sources, by id. Return those in which anything changed.

        A source also remembers them, for its later records and versions.
        """
        sources, connection = self._work.writer.sources, self._work.revision.connection
        records = {source_id: sources.numbered(source_id) for source_id in given}
        numbers = {}
        for record in records.values():
            whole, *parts = numbers_in_source(connection, record.id)
            numbers[record.id] = parts or [whole] * (record.tokens > 0)
        owners = {number: source_id for source_id in given for number in numbers[source_id]}
        remembered = {source_id: remembered_cells(record) for source_id, record in records.items()}
        changed: set[int] = set()
        for column in dict.fromkeys(column for cells in given.values() for column in cells):
            ids = [source_id for source_id, cells in given.items() if column in cells]
            cells = [given[source_id][column] for source_id in ids]
            ((field, values),) = self.columns(place, {column: cells}, ids).items()
            of_source = dict(zip(ids, values, strict=True))
            chosen = [number for source_id in ids for number in numbers[source_id]]
            differing = self.put(field, chosen, [of_source[owners[number]] for number in chosen])
            changed.update(owners[number] for number in differing)
            for source_id, value in of_source.items():
                remembered[source_id][field.name] = "" if value is None else str(value)
        for source_id, record in records.items():
            if numbers[source_id] and remembered[source_id] != remembered_cells(record):
                metadata = json.dumps(remembered[source_id], ensure_ascii=False)
                sources.rewrite(source_id, record.source._replace(metadata=metadata))
            if source_id in changed:
                self._documents.mark_changed(record)
        return changed


def remembered_cells(record: Record) -> dict[str, str]:
    return dict(json.loads(record.source.metadata or "{}"))

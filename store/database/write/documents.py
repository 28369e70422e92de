"""Writing documents' rows and metadata, and cutting records out of their sources."""

import os
from collections.abc import Container, Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np
from sqlalchemy import column, delete, func, insert, literal_column, select, table, update

from ...corpus.field_values import FieldKind, Value
from ...errors import OptionError
from ...text.marks import Ids
from ..read.documents import (
    Documents,
    Field,
    Numbers,
    document_text,
    fields,
    listed,
    view_columns,
)
from ..schema import DOCUMENTS_LABEL, document_fields, document_rows, field_column, select_documents
from ..sqlite.connection import PARAMETER, to_sql
from ..sqlite.migrate import documents_view
from ..tables.sources import Record, Source, pack_ids, unpack_ids
from .sources import SourceWriter, require_text

MOST_FIELDS = 200

_rows = document_rows.c
_SQL_TYPES = {"integer": "INTEGER", "number": "REAL", "date": "TEXT", "text": "TEXT"}
_DROP = to_sql(delete(document_rows).where(_rows.id == PARAMETER))
_ROW_AFTER = to_sql(select(_rows.id).where(_rows.source_id == PARAMETER)) + " LIMIT 1 OFFSET ?"
_SHIFT = to_sql(
    update(document_rows)
    .prefix_with("OR FAIL")  # Which needs no journal for the statement.
    .values(start=_rows.start - PARAMETER)
    .where(_rows.source_id == PARAMETER, _rows.id > PARAMETER, _rows.id < PARAMETER)
)


def erased_ordinals(source: Source) -> Ids:
    """The places in its file of the records that have left a source."""
    return unpack_ids(source.erased) if source.erased else np.empty(0, np.int32)


def _with_columns(names: Sequence[str]) -> Any:
    return table(document_rows.name, *map(column, dict.fromkeys(["id", *names])))


@lru_cache
def _any_value_sql(field_id: int, apart_from: tuple[int, ...]) -> str:
    has_value = field_column(field_id).is_not(None), _rows.source_id.not_in(listed(apart_from))
    return to_sql(select(_rows.id).where(*has_value).limit(1))


@lru_cache
def _insert_sql(names: tuple[str, ...]) -> str:
    return to_sql(insert(_with_columns(list(names))).values(dict.fromkeys(names, PARAMETER)))


class DocumentWriter:
    """Within a source, records' numbers ascend with their places in its token stream."""

    def __init__(self, writer: SourceWriter) -> None:
        self._writer = writer
        self._connection = writer.revision.connection
        self._changes = writer.revision.documents

    def find(self, name: str) -> Field | None:
        return next((f for f in fields(self._connection) if f.name.lower() == name.lower()), None)

    def kind_in_use(self, name: str, apart_from: Sequence[int] = ()) -> FieldKind | None:
        """A field's kind, if any document outside these sources has a value of it."""
        if not (field := self.find(name)):
            return None
        rows = self._connection.rows(_any_value_sql(field.id, tuple(apart_from)))
        return field.kind if rows else None

    def field(self, name: str, kind: FieldKind) -> Field:
        """Make sure of a field's column, whose type lets any client compare its values rightly."""
        old, connection = self.find(name), self._connection
        if old and old.kind == kind:
            return old
        known = fields(connection)
        if not old and len(known) >= MOST_FIELDS:
            raise OptionError(f"A store has at most {MOST_FIELDS} fields. Keep fewer columns.")
        new = Field(max((one.id for one in known), default=0) + 1, old.name if old else name, kind)
        connection.rows(f"ALTER TABLE {document_rows.name} ADD {new.column} {_SQL_TYPES[kind]}")
        if old:  # A column's type cannot be changed, so its values move to the new one.
            has_value = select(_rows.id).where(field_column(old.id).is_not(None))
            self._changes.changing(connection.execute(has_value).scalars().all())
            moved = {new.column: field_column(old.id), old.column: None}
            connection.execute(update(_with_columns(list(moved))).values(moved))
            connection.execute(delete(document_fields).filter_by(id=old.id))
        connection.execute(insert(document_fields), new._asdict())
        view = documents_view(connection)
        query = to_sql(select_documents(view_columns(connection)))
        connection.rows(f"DROP VIEW IF EXISTS {view}")
        connection.rows(f"CREATE VIEW {view} AS {DOCUMENTS_LABEL} {query}")
        return new

    def add(self, source_id: int, start: int, columns: Mapping[str, Sequence[Any]]) -> range:
        """Add rows for records whose text follows on from `start`. Return their numbers."""
        lengths = np.add(columns["sentences"], columns["tokens"], dtype=np.int64, casting="unsafe")
        first = max(self._connection.execute(select(func.max(_rows.id))).scalar() or 0, 0) + 1
        numbers = range(first, first + len(lengths))
        starts = (start + lengths.cumsum() - lengths).tolist()
        rows = {"id": numbers, "source_id": [source_id] * len(starts), "start": starts, **columns}
        self._connection.repeat(_insert_sql(tuple(rows)), zip(*rows.values(), strict=True))
        self._changes.added(numbers)
        return numbers

    def put(self, name: str, numbers: Sequence[int], values: Sequence[Value]) -> None:
        """Set a column of some rows. A whole source gets a row if it has none."""
        if name != "ordinal":
            self._changes.changing(numbers)
        rows = _with_columns([name])
        whole = insert(document_rows).prefix_with("OR IGNORE")
        self._connection.repeat(
            to_sql(whole.values(id=PARAMETER, source_id=PARAMETER)),
            ((number, -number) for number in numbers if number < 0),
        )
        setting = update(rows).values({name: PARAMETER}).where(rows.c.id == PARAMETER)
        self._connection.repeat(to_sql(setting), zip(values, numbers, strict=True))

    def inherit(self, heirs: Mapping[int, int], apart_from: Container[Field]) -> None:
        """Give each new record the other fields of the one that it replaces."""
        names = [field.column for field in fields(self._connection) if field not in apart_from]
        if names and heirs:
            rows, old = _with_columns(names), _with_columns(names).alias("earlier")
            values = {
                n: select(old.c[n]).where(old.c.id == literal_column("?2")).scalar_subquery()
                for n in names
            }
            copying = update(rows).values(values).where(rows.c.id == literal_column("?1"))
            self._connection.repeat(to_sql(copying), heirs.items())

    def mark_changed(self, record: Record) -> None:
        """Make it a later version, for `merge`, but leave it as old as it is, for `remove`."""
        time = datetime.fromisoformat(record.ingested_at) + timedelta(microseconds=1)
        self._writer.sources.follow(record.id, record, time.isoformat(" ", "microseconds"))

    def take_back(self, documents: Documents) -> None:
        """Uncount records. `cut` then takes them out of their sources."""
        for source_id, _ in documents.by_source():
            record = self._writer.sources.numbered(source_id)
            require_text(record, "take back its records", "Ingest the rest into a new store.")
        is_weighted = (documents.weights != 1).any()
        for stream, owners in document_text(self._connection, documents):
            weights = documents.weights[owners] if is_weighted else None
            self._writer.revision.count(stream, -1, weights)

    def cut(self, documents: Documents, *, rereading: int | None = None) -> None:
        """Drop records' rows and text. Unless their file is being read again, note their places."""
        self._writer.flush()
        self._changes.changing(documents.numbers.tolist())
        sources = self._writer.sources
        for source_id, own in documents.by_source():
            gone, record = documents[own], sources.numbered(source_id)
            numbers = gone.numbers.tolist()
            if source_id != rereading:
                self._note_erased(record, numbers)
            shifts = (gone.sentences + gone.tokens).cumsum()
            self._cut_text(source_id, gone, np.r_[0, shifts])
            self._connection.repeat(_DROP, zip(numbers, strict=True))
            between = zip(shifts.tolist(), numbers, [*numbers[1:], 2**62], strict=True)
            self._connection.repeat(
                _SHIFT, ((by, source_id, low, high) for by, low, high in between if high > low + 1)
            )
            sources.grow([(-int(gone.sentences.sum()), -int(gone.tokens.sum()), source_id)])

    def _note_erased(self, record: Record, numbers: list[int]) -> None:
        source = record.source
        if source.is_file:
            places = select(_rows.ordinal).where(_rows.id.in_(listed(numbers)), _rows.ordinal > 0)
            ordinals = [ordinal for (ordinal,) in self._connection.rows(to_sql(places))]
            erased = np.union1d(erased_ordinals(source), np.array(ordinals, np.int32))
            source = source._replace(erased=pack_ids(erased))
        elif source.sha256:  # It is random, and stands for a version.
            source = source._replace(sha256=os.urandom(32).hex())
        if not self._connection.rows(_ROW_AFTER, [record.id, len(numbers)]):
            source = source._replace(metadata=None)
        self._writer.sources.rewrite(record.id, source)
        self.mark_changed(record)

    def _cut_text(self, source_id: int, gone: Documents, shifts: Numbers) -> None:
        """`shifts[n]` is the length of the first n records that go."""
        sources, starts, stops = self._writer.sources, gone.starts, gone.stops
        for position, end in sources.extents(source_id):
            first, last = np.searchsorted(stops, position, "right"), np.searchsorted(starts, end)
            shift, rest = int(shifts[first]), None
            if first < last:
                shift += max(position - int(starts[first]), 0)
                stream = sources.part(source_id, position)
                edges = np.zeros(len(stream) + 1, np.int8)
                np.add.at(edges, (starts[first:last] - position).clip(0, len(stream)), 1)
                np.add.at(edges, (stops[first:last] - position).clip(0, len(stream)), -1)
                rest = stream[edges.cumsum(dtype=np.int8)[:-1] == 0]
            if shift or rest is not None:
                sources.move_part(source_id, position, position - shift, rest)

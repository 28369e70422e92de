"""Choosing documents by a condition on their metadata, and reading their text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, LargeBinary, Select, Text, func, literal_column, select

from ...corpus.field_values import FieldKind
from ...errors import InputError, OptionError
from ...text.marks import Ids
from ..schema import (
    document_columns,
    document_fields,
    document_rows,
    field_column,
    select_documents,
    source_records,
)
from ..sqlite.bulk import parse_integers
from ..sqlite.connection import PARAMETER, Connection, to_sql
from ..tables.sources import Record, Sources
from .conditions import require_comparable, strict
from .user_sql import guarded_rows

Numbers = NDArray[np.int64]

_rows, _sources = document_rows.c, source_records.c
_OWN = document_columns({})
FIGURES: dict[str, ColumnElement[Any]] = {
    "_number": _OWN["document"],
    "_source": _sources.id,
    "_start": func.coalesce(_rows.start, 0),
    "_sentences": _OWN["sentences"],
    "_tokens": _OWN["tokens"],
    "_weight": _OWN["weight"],
}
_of_source = select(_rows.id).where(_rows.source_id == PARAMETER, _rows.id > 0)
_NUMBERS = to_sql(_of_source)
_ANY_NUMBER = to_sql(_of_source.limit(1))
_ANY_WEIGHT = to_sql(_of_source.where(_rows.weight != 1).limit(1))
# A record without an id is named with a `#`.
_ONE_ID = re.compile(r"\s*id\s*==?\s*(?:(0|[1-9][0-9]{0,17})|'([^'#]*)')\s*", re.I | re.ASCII)
_WITH_ID = to_sql(
    select(_rows.id)
    .where(_rows.key == literal_column("?1"))
    .union_all(select(-_sources.id).where(_sources.name == literal_column("?1")))
)
_FIELDS = to_sql(select(document_fields).order_by(document_fields.c.id))


class Field(NamedTuple):
    id: int
    name: str
    kind: FieldKind

    @property
    def column(self) -> str:
        return f"field_{self.id}"


@dataclass(frozen=True)
class Documents:
    """Arrays with an item for each document, in order of source and then of start.

    `numbers` are the view's `document`. Each is `[start, stop)` of its source's token stream.
    `sentences` and `tokens` are not multiplied by `weights`. `values` are those of a field.
    """

    numbers: Numbers
    sources: Numbers
    starts: Numbers
    sentences: Numbers
    tokens: Numbers
    weights: Numbers
    values: NDArray[np.object_]

    @property
    def stops(self) -> Numbers:
        return self.starts + self.sentences + self.tokens

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, which: NDArray[Any] | slice) -> "Documents":
        return Documents(*(array[which] for array in vars(self).values()))

    def by_source(self) -> Iterator[tuple[int, slice]]:
        """Each source's id, and where its documents are in the arrays."""
        edges = np.flatnonzero(np.diff(self.sources, prepend=-1, append=-1)).tolist()
        return ((int(self.sources[first]), slice(first, last)) for first, last in pairwise(edges))


def fields(connection: Connection) -> list[Field]:
    return list(map(Field._make, connection.rows(_FIELDS)))


def view_columns(connection: Connection) -> dict[str, ColumnElement[Any]]:
    return document_columns({field.name: field.id for field in fields(connection)})


def find_field(connection: Connection, name: str) -> Field:
    """A column of the view, in any letter case. Those that are not metadata have the id 0."""
    known = {own: Field(0, own, "integer") for own in _OWN}
    known |= {own: Field(0, own, "text") for own in ("id", "source", "corpus")}
    known |= {
        field.name.lower(): field for field in fields(connection) if field.name.lower() != "id"
    }
    if not isinstance(name, str) or name.lower() not in known:
        raise OptionError(f"The documents have no field {name!r}. {_fields_hint(connection)}")
    return known[name.lower()]


def _fields_hint(connection: Connection) -> str:
    names = (name if name.isidentifier() else f'"{name}"' for name in view_columns(connection))
    return (
        f"They have {', '.join(names)}. Ingest with --meta, --name-pattern or "
        "--metadata to keep more."
    )


def chosen_documents(
    connection: Connection,
    where: str | None = None,
    field: str | None = None,
    *,
    numbers: Sequence[int] | None = None,
) -> Documents:
    """Those that meet an SQL condition, or have these numbers, or all. With a field's values."""
    own = tuple(fields(connection))
    column = None if field is None else find_field(connection, field).name
    queries = [_all_sql(own, column)]
    if numbers is None and all(one.name.lower() != "id" for one in own):
        numbers = _may_meet(connection, where)
    if numbers is not None:
        queries = [_figures_sql(query, column) for query in _numbered(_view(own), numbers)]
    found = [row for query in queries for row in rows_meeting(connection, query, where) if row[0]]
    figures = [parse_integers(" ".join(row[at] for row in found)) for at in range(len(FIGURES))]
    values = np.full(len(figures[0]), None, object)
    if field is not None and found:
        quoted = b"\xff".join(row[-1] for row in found).split(b"\xff")
        distinct = {value: _unquoted(value.decode()) for value in set(quoted)}
        values[:] = list(map(distinct.__getitem__, quoted))
    documents = Documents(*figures, values)  # type: ignore[arg-type, call-arg]
    return documents[np.lexsort((documents.numbers, documents.starts, documents.sources))]


def _may_meet(connection: Connection, where: str | None) -> list[int] | None:
    """The view's `id` has no index, so a single one is looked up as a key and as a name."""
    if not (found := isinstance(where, str) and where.isprintable() and _ONE_ID.fullmatch(where)):
        return None
    return [number for (number,) in connection.rows(_WITH_ID, [found[1] or found[2]])]


def _view(own: tuple[Field, ...]) -> Select[Any]:
    return select_documents(document_columns({field.name: field.id for field in own}) | FIGURES)


@lru_cache(64)
def _all_sql(own: tuple[Field, ...], column: str | None) -> str:
    return _figures_sql(_view(own), column)


def _figures_sql(query: Select[Any], column: str | None) -> str:
    view = query.subquery("documents")
    # One value a column costs far less than a row a document.
    wanted: list[Any] = [func.group_concat(view.c[name], " ") for name in FIGURES]
    if column is not None:
        value = func.quote(view.c[column])
        wanted.append(func.group_concat(value, literal_column("x'ff'")).cast(LargeBinary))
    return to_sql(select(*wanted))


def _numbered(documents: Select[Any], numbers: Sequence[int]) -> list[Select[Any]]:
    """One query for the records that have these numbers, and one for the whole sources."""
    records, wholes = [n for n in numbers if n > 0], [-n for n in numbers if n < 0]
    return [
        documents.where(_rows.id.in_(listed(records)), _rows.source_id == _sources.id),
        documents.where(_sources.id.in_(listed(wholes)), _rows.start.is_(None)),
    ]


def listed(numbers: Sequence[int]) -> list[ColumnElement[int]]:
    """For `in_`, however many they are."""
    return [literal_column(",".join(map(str, numbers)))]


def _unquoted(literal: str) -> str | float | None:
    if literal.startswith("'"):
        return literal[1:-1].replace("''", "'")
    return None if literal == "NULL" else float(literal) if "." in literal else int(literal)


def rows_meeting(connection: Connection, query: str, where: str | None) -> list[Any]:
    if where is None:
        return connection.rows(query)
    if not isinstance(where, str) or not where.strip():
        raise OptionError(f'Cannot use where={where!r}. Give a condition, such as "year >= 1900".')
    own = {field.name.lower(): field for field in fields(connection) if field.name.lower() != "id"}

    def is_iso(name: str) -> bool:
        start = func.substr(field_column(own[name].id).concat("-"), 1, 5)
        others = select(_rows.id).where(start.op("NOT GLOB")("[0-9][0-9][0-9][0-9]-")).limit(1)
        return not connection.rows(to_sql(others))

    require_comparable(where, {name: field.kind for name, field in own.items()}, is_iso)
    try:
        return guarded_rows(connection, f"{query} WHERE (\n{strict(where)}\n)")
    except InputError as error:
        cause = str(error.__cause__).rstrip(".")
        raise InputError(
            f"Cannot choose documents where {where}: {cause}. Give an SQL condition, "
            f"with text in 'single quotes'. {_fields_hint(connection)}"
        ) from error


def numbers_in_source(connection: Connection, source_id: int) -> list[int]:
    """The number that the source has as a whole, and then those of its records."""
    return [-source_id, *(number for (number,) in connection.rows(_NUMBERS, [source_id]))]


def has_records(connection: Connection, source_id: int) -> bool:
    return bool(connection.rows(_ANY_NUMBER, [source_id]))


def records_of(connection: Connection, source_id: int) -> Documents | None:
    """None if the source is one document."""
    numbers = numbers_in_source(connection, source_id)[1:]
    return chosen_documents(connection, numbers=numbers) if numbers else None


def weighted_text(connection: Connection, source_id: int) -> Iterator[tuple[Ids, Numbers | None]]:
    """A source's kept text, with each token's weight, or None if all are 1."""
    records = (
        records_of(connection, source_id) if connection.rows(_ANY_WEIGHT, [source_id]) else None
    )
    if records is None:
        return ((stream, None) for stream in Sources(connection).text(source_id))
    return ((ids, records.weights[owners]) for ids, owners in document_text(connection, records))


def counted_sizes(connection: Connection, records: Sequence[Record]) -> list[Record]:
    """The same sources, with their sentences and tokens as often as weights made them count."""
    repeats = [func.sum(size * (_rows.weight - 1)) for size in (_rows.sentences, _rows.tokens)]
    query = select(_rows.source_id, *repeats).where(_rows.weight > 1).group_by(_rows.source_id)
    query = query.where(_rows.source_id.in_(listed([record.id for record in records])))
    more = {row[0]: row[1:] for row in connection.rows(to_sql(query))}
    return [
        record._replace(sentences=record.sentences + sentences, tokens=record.tokens + tokens)
        for record in records
        for sentences, tokens in [more.get(record.id, [0, 0])]
    ]


def document_names(connection: Connection, numbers: Sequence[int]) -> dict[int, str]:
    """A source's name, and for a record `#` and its id, or else its place in the file."""
    place = func.coalesce("#" + _rows.key, "#" + _rows.ordinal.cast(Text), "")
    of_records = select(_rows.id, _sources.name + place).where(
        _rows.source_id == _sources.id, _rows.id.in_(listed(numbers))
    )
    wholes = listed([-number for number in numbers if number < 0])
    of_sources = select(-_sources.id, _sources.name).where(_sources.id.in_(wholes))
    return dict(connection.rows(to_sql(of_records.union_all(of_sources))))


def document_values(
    connection: Connection, numbers: Sequence[int], names: Sequence[str]
) -> dict[int, dict[str, Any]]:
    """For each document, its values of some columns of the view."""
    columns = view_columns(connection)
    query = select_documents({"_number": FIGURES["_number"]} | {n: columns[n] for n in names})
    rows = (row for part in _numbered(query, numbers) for row in connection.rows(to_sql(part)))
    return {number: dict(zip(names, values, strict=True)) for number, *values in rows}


def require_kept_text(connection: Connection, documents: Documents) -> None:
    lacking = select(_sources.id, _sources.name).where(~_sources.has_text)
    names = dict(connection.rows(to_sql(lacking)))
    for source_id in documents.sources[np.isin(documents.sources, list(names))][:1].tolist():
        raise InputError(
            f"Cannot read documents: the store keeps no text of {names[source_id]}, only its "
            "counts (keep_text=False). Ingest the files into a store that keeps text."
        )


def document_text(connection: Connection, documents: Documents) -> Iterator[tuple[Ids, Numbers]]:
    """The documents' token ids in order, in parts, with each token's index into `documents`.

    A part may end inside a sentence, and the next then goes on with it.
    """
    require_kept_text(connection, documents)
    sources, all_stops = Sources(connection), documents.stops
    for source_id, own in documents.by_source():
        extents = sources.extents(source_id)
        if documents.numbers[own.start] < 0:  # A whole source, of which there may be very many.
            for part in sources.parts_ahead(source_id, [position for position, _ in extents]):
                yield part, np.broadcast_to(np.int64(own.start), len(part))
            continue
        starts, stops = documents.starts[own], all_stops[own]
        # For each part that holds some of the documents, which of them.
        held = {}
        for position, end in extents:
            first, last = np.searchsorted(stops, position, "right"), np.searchsorted(starts, end)
            if first < last:
                held[position] = first, last
        streams = sources.parts_ahead(source_id, list(held))
        for (position, (first, last)), stream in zip(held.items(), streams, strict=True):
            begins = (starts[first:last] - position).clip(0, len(stream))
            lengths = (stops[first:last] - position).clip(0, len(stream)) - begins
            if (size := int(lengths.sum())) < len(stream):
                shifts = begins - (lengths.cumsum() - lengths)
                stream = stream[shifts.repeat(lengths) + np.arange(size)]
            if size:
                yield stream, np.arange(own.start + first, own.start + last).repeat(lengths)

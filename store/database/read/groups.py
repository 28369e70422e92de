"""Which group each document belongs to, and the documents' n-grams."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...counting.tallies import Tally
from ...counting.windows import StreamWindows
from ...errors import OptionError
from ...text.marks import NO_WORD, Ids
from ..sqlite.connection import Connection
from .documents import (
    Documents,
    Field,
    Numbers,
    chosen_documents,
    document_text,
    fields,
    find_field,
    view_columns,
)

# How much of an ISO date each keeps.
PERIODS = {"year": 4, "month": 7, "day": 10}


def field_and_period(connection: Connection, by: str) -> tuple[Field, str | None]:
    """Read `author`, `date:month`, or `month` for that of the only date if no field is so named."""
    if not isinstance(by, str) or _has_field(connection, by):
        return find_field(connection, by), None
    name, _, period = by.lower().rpartition(":")
    if name:
        field = find_field(connection, name)
        if field.kind != "date":
            raise OptionError(
                f"Cannot group by {by}: {name} is not a date. Leave :{period} out, or ingest again "
                "with its layout in --date-format (date_format= in Python), %s for Unix times."
            )
        if period not in PERIODS:
            raise OptionError(f"Cannot group by {by}. End it in :year, :month or :day.")
        return field, period
    dates = [field for field in fields(connection) if field.kind == "date"]
    if period not in PERIODS or not dates:
        return find_field(connection, by), None  # Says which fields there are.
    if len(dates) > 1:
        raise OptionError(
            f"The documents have several dates: {', '.join(date.name for date in dates)}. "
            f"Name one, as in --by {dates[0].name}:{period}."
        )
    return dates[0], period


def _has_field(connection: Connection, name: str) -> bool:
    return name.lower() in map(str.lower, view_columns(connection))


def kind_of_groups(connection: Connection, field: str, period: str | None) -> str:
    if period or not _has_field(connection, field):
        return "integer" if period in (None, "year") else "text"
    found = find_field(connection, field)
    return "mixed" if found[:2] == (0, "id") else found.kind


def grouped_documents(
    connection: Connection, field: str, period: str | None, numbers: Sequence[int] | None = None
) -> Documents:
    """Documents whose `values` are their groups. A field that has gone is None in all of them."""
    is_there = _has_field(connection, field)
    if is_there and period:
        is_there = find_field(connection, field).kind == "date"
    documents = chosen_documents(connection, field=field if is_there else None, numbers=numbers)
    return in_periods(documents, period) if period else documents


def in_periods(documents: Documents, period: str) -> Documents:
    """Cut their values, which are dates, to the year as a number, or to the month or the day."""
    size, kind = PERIODS[period], int if period == "year" else str
    cut = [None if date is None else kind(str(date)[:size]) for date in documents.values]
    return replace(documents, values=np.array(cut, object))


def batches(documents: Documents, size: int) -> Iterator[slice]:
    """Runs of whole documents that have about `size` tokens, or more if one document does."""
    lengths = documents.sentences + documents.tokens
    firsts = np.flatnonzero(np.diff((lengths.cumsum() - lengths) // size, prepend=-1)).tolist()
    return map(slice, firsts, [*firsts[1:], len(documents)])


def document_windows(
    connection: Connection, documents: Documents, order: int, size: int
) -> Iterator[Tally]:
    """About `size` windows at a time, each followed by its document's index in `documents`."""
    windows = StreamWindows(order)
    for stream, owners in _in_blocks(document_text(connection, documents), size):
        yield windows.tally(stream, owners)


def whole_ngrams(windows: Tally, n: int) -> Tally:
    """The last n words of those windows that have as many, and the row after them."""
    ends = windows[-n - 1 :]
    return ends.compress(ends[0] != NO_WORD, axis=1) if n > 1 else ends


def _in_blocks(parts: Iterator[tuple[Ids, Numbers]], size: int) -> Iterator[tuple[Ids, Numbers]]:
    held: list[tuple[Ids, Numbers]] = []
    length = 0
    while (part := next(parts, None)) or held:
        if part:
            held.append(part)
            length += len(part[0])
        if not part or length >= size:
            stream, owners = map(np.concatenate, zip(*held, strict=True))
            held, length = [], 0
            cuts = max(len(stream) // size, 1)
            yield from zip(np.array_split(stream, cuts), np.array_split(owners, cuts), strict=True)

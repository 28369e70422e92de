"""Excel workbooks, through openpyxl."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import Any

from ...errors import InputError
from .fields import Row, column_of, field_error, matching, repeated_error
from .paragraphs import office_package, optional, read_as

_HEAD_ROWS = 30
_PROLOGUE_BYTES = 4096
_PLAIN_START = re.compile(rb"[^<]*+(?:<\?.*?\?>[^<]*|<!--.*?-->[^<]*)*+<\w", re.DOTALL)


def xlsx_rows(data: bytes, name: str, field: str | None, others: Sequence[str]) -> Iterator[Row]:
    """Yield the rows of every sheet that has the field."""
    names: dict[str, None] = {}
    is_found = False
    for title, values in sheets(data, name):
        rows = map(cell_texts, values)
        head = list(islice(rows, _HEAD_ROWS))
        filled = [[cell for cell in row if cell] for row in head]
        widest = max(map(len, filled), default=0)
        names |= dict.fromkeys(next((row for row in filled if len(row) == widest), []))
        if field and (place := field_place(head, field, f"{name}, sheet {title}")):
            is_found, (start, column) = True, place
            header = head[max(start - 1, 0)] if head else []
            places = [
                column_of(header, other, f"{name}, sheet {title}") for other in others if head
            ]
            for row in chain(head[start:], rows):
                # Tables joined end to end repeat their header.
                if not (start and len(row) > 1 and row == head[start - 1]):
                    row += [""] * (max(column, *places, 0) + 1 - len(row))
                    yield row[column], [row[place] for place in places]
    if names and not is_found:
        raise field_error(name, "an Excel workbook", field, names)


def sheets(data: bytes, name: str) -> Iterator[tuple[str, Iterator[list[Any]]]]:
    """Yield each sheet's title, and the values of its rows that are not empty."""
    openpyxl = optional("openpyxl", name, "an Excel workbook")
    with read_as("an Excel workbook", name):
        _require_no_entities(data, name)
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        with closing(book):
            yield from ((sheet.title, _rows(sheet, name)) for sheet in book.worksheets)


def _require_no_entities(data: bytes, name: str) -> None:
    with office_package(data, name) as package:
        for part in package.namelist():
            if part.endswith((".xml", ".rels")):
                with package.open(part) as file:
                    # Only a DOCTYPE declares them, and one comes before the first element.
                    start = file.read(_PROLOGUE_BYTES).replace(b"\0", b"")
                if start and not _PLAIN_START.match(start):
                    raise InputError(
                        f"{name}: its part {part} may declare entities, which are never expanded. "
                        "Save it again from a spreadsheet program."
                    )


def _rows(sheet: Any, name: str) -> Iterator[list[Any]]:
    with read_as("an Excel workbook", name):
        sheet.reset_dimensions()  # Some programs state them wrongly.
        for row in sheet.iter_rows(values_only=True):
            if any(cell is not None for cell in row):
                yield list(row)


def cell_texts(row: list[Any]) -> list[str]:
    # Excel spells a carriage return so.
    return ["" if cell is None else str(cell).replace("_x000D_", "") for cell in row]


def field_place(head: list[list[str]], field: str, place: str) -> tuple[int, int] | None:
    """The first row below the header, and the field's column."""
    headers = [(number, row) for number, row in enumerate(head, 1) if matching(row, field)]
    if not headers:
        return (0, int(field) - 1) if field.isdecimal() and int(field) else None
    # A title may be the field's name too.
    near = [header for header in headers if header[0] <= headers[0][0] + 3]
    number, row = next((one for one in near if sum(map(bool, one[1])) > 1), near[0])
    if len(found := matching(row, field)) > 1:
        raise repeated_error(place, len(found), field)
    return number, row.index(found[0])

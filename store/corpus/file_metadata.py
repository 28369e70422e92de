"""Metadata for whole files: from named groups in their paths, or from a table that lists them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ..errors import InputError, OptionError
from ..files.discovery import Input
from .field_values import cell_text
from .readers.documents import Document
from .readers.fields import plain_name, repeated_error
from .readers.json_records import json_records
from .readers.options import RECORD_FORMATS, ReadOptions
from .readers.parquet import parquet_file
from .readers.spreadsheets import sheets
from .readers.tables import table_rows

Cells = dict[str, str]

_HEAD_ROWS = 30


def checked_pattern(pattern: str) -> re.Pattern[str]:
    example = r"Give one such as '(?P<year>\d{4})-(?P<speaker>\w+)'."
    try:
        # Most other languages name a group without the P.
        compiled = re.compile(re.sub(r"(?<!\\)\(\?<(?=\w)", "(?P<", pattern))
    except (re.error, TypeError) as error:
        raise OptionError(f"Cannot use the name pattern {pattern}: {error}. {example}") from None
    if not compiled.groupindex:
        raise OptionError(f"The name pattern {pattern} has no named group. {example}")
    return compiled


def _endings(path: str) -> list[str]:
    """The file's name, and then ever more of its path."""
    parts = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
    return ["/".join(parts[start:]) for start in reversed(range(len(parts)))]


def named_groups(pattern: re.Pattern[str], path: str) -> Cells | None:
    """Matches as little of the path as it can, so that the folders above play no part."""
    found = (match.groupdict("") for end in _endings(path) if (match := pattern.search(end)))
    return max(found, key=lambda cells: sum(map(bool, cells.values())), default=None)


def listed_cells(table: Input, paths: Sequence[str], encoding: str | None) -> list[Cells | None]:
    """Each file's row. The column that names the files is the one that names the most."""
    rows = list(_table(table, encoding))
    spellings = [list(_spellings(path)) for path in paths]
    known = {name for names in spellings for name in names}
    naming = Counter(
        column
        for column, cell in {(c, _plain(v)): 0 for row in rows for c, v in row.items()}
        if cell in known
    )
    if not naming:
        raise InputError(
            f"No column of {table.label} names any of the files, such as {_endings(paths[0])[0]}. "
            "Give it a header, and a column of the files' names or paths."
        )
    ((column, _),) = naming.most_common(1)
    by_name: dict[str, Cells] = {}
    for row in rows:
        name = _plain(row.pop(column, ""))
        if by_name.setdefault(name, row) != row and name in known:
            raise InputError(f"{table.label} lists {name} twice, with other values. Delete one.")
    chosen = [next((name for name in names if name in by_name), None) for names in spellings]
    for name, count in Counter(filter(None, chosen)).most_common(1):
        if count > 1:
            raise InputError(
                f"{table.label} lists {name}, which could be any of {count} files. Write more of "
                "its path there, with the folder and the suffix."
            )
    return [by_name[name] if name else None for name in chosen]


def _plain(name: str) -> str:
    name = unicodedata.normalize("NFC", name).replace("\\", "/").casefold()
    return re.sub(r"^(?:\.\.?/)+", "", name)


def _spellings(path: str) -> Iterator[str]:
    """The ways to name a file, surest first: with its suffixes, and without."""
    for ending in reversed(_endings(path.casefold())):
        yield ending
        for _ in range(2):
            yield (ending := re.sub(r"\.\w+$", "", ending))


def _table(table: Input, encoding: str | None) -> Iterator[Cells]:
    document = Document(table.content(), ReadOptions(encoding))
    raw = document.raw
    objects: list[Any] = []
    if document.format == "jsonl":
        objects = [value for _, value, _ in json_records(raw.lines(), raw.name)]
    elif document.format == "parquet":
        with parquet_file(raw.content) as file:
            objects = file.read().to_pylist()
    elif document.format == "xlsx":
        for _, rows in sheets(raw.whole_bytes(), raw.name):
            yield from _under_header([list(map(cell_text, row)) for row in rows], raw.name)
    elif document.format in (*RECORD_FORMATS, "text"):
        _, lines = table_rows(raw.lines(), raw.name, None, ",\t"[document.format == "tsv"])
        yield from _under_header([list(map(cell_text, row)) for row, _ in lines], raw.name)
    else:
        raise InputError(f"{raw.name} is no table. Give CSV, TSV, JSON, Parquet or Excel.")
    for row in objects:
        if isinstance(row, dict):
            yield {name: cell_text(value) for name, value in row.items() if name.strip()}


def _under_header(rows: list[list[str]], name: str) -> Iterator[Cells]:
    """A title above the header has one cell. Headings over several columns leave gaps."""
    widths = [sum(map(bool, row)) for row in rows[:_HEAD_ROWS]]
    top = next((place for place, width in enumerate(widths) if width > 1), len(rows))
    if top + 1 < len(widths) and not all(rows[top][1:]) and widths[top + 1] > widths[top]:
        top += not re.search(r"[\d.]", "".join(rows[top + 1]))
    for header in rows[top : top + 1]:
        for column, count in Counter(map(plain_name, filter(None, header))).most_common(1):
            if count > 1:
                raise repeated_error(name, count, column)
        for row in rows[top + 1 :]:
            if any(row[len(header) :]):
                raise InputError(
                    f"{name}: the row of {row[0]} has more cells than the header. Put text that "
                    "holds a separator in double quotes."
                )
            cells = zip(header, row + [""] * len(header), strict=False)
            yield {column: cell for column, cell in cells if column}

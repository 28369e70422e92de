"""CSV and TSV, as programs and spreadsheets save them."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, takewhile
from typing import NamedTuple

from ...errors import InputError
from ...text.lines import MAX_LINE_CHARACTERS
from .fields import FENCE, column_of, field_error, matching, plain_name, repeated_error

MAX_CELL_CHARACTERS = 1 << 24

_SEPARATORS = ",\t;|"
# Stands in where a table has one column, so that a comma is only text.
_NO_SEPARATOR = "\x1f"
_HEAD_LINES = 30
_LONGEST_NAME = 256
_NAMES = re.compile(r'\ufeff?("?)(?:[^\W\d]\w*)?\1([,;\t])(?:"?[^\W\d]\w*"?(?:\2|\n))+')
_ID = re.compile(r"[^\s\d]*\d\S*")
_UTTERANCE_ID = re.compile(r"(?=\S{,80}\d)(?=\S{,80}[-_])(?!\d{4}-\d\d-\d\d[\sT])[\w.-]{,80}\s")
_CELL_START = re.compile(r"[^\s\d]")
_FIRST_WORD = re.compile(r"^\s*\S+\s*")
_SNIFFED_CHARACTERS = 1 << 14

# The number of its first line, its cells, and its lines as they are written.
Row = tuple[int, list[str], list[str]]


class _Header(NamedTuple):
    """`line` counts from 1, and is 0 in a table without a header."""

    line: int
    separator: str
    names: list[str]


class Table(NamedTuple):
    """`above` has the lines down to the header. A table of one column has no `separator`.

    Each row has its field, all its cells, its lines, and whether those have just so many cells.
    The list of lines holds only until the next row is read.
    """

    above: list[str]
    names: list[str]
    separator: str | None
    rows: Iterator[tuple[str, list[str], list[str], bool]]


def looks_like_table(head: str, field: str | None) -> bool:
    """Whether a file that is not named as a table plainly is one."""
    if field is not None and not field.isdecimal():
        header = _header_with(head.split("\n", _HEAD_LINES)[:_HEAD_LINES], field, ",")
        # A sentence may end in the field's name too, but has a space after its commas.
        if header and len(header.names) > 1:
            return f"{header.separator} " not in head.split("\n", header.line)[header.line - 1]
    if not (names := _NAMES.match(head)):
        return False
    with suppress(csv.Error):
        lines = head.splitlines(keepends=True)
        top, *rows = islice(filter(None, csv.reader(lines, delimiter=names[2])), 10)
        is_even = len(rows) > 1 and all(len(row) == len(top) for row in rows)
        return is_even and any(" " in cell.strip() for row in rows for cell in row)
    return False


def _first_lines(head: str) -> list[str]:
    lines = head[:_SNIFFED_CHARACTERS].split("\n", _HEAD_LINES)
    is_cut = len(lines) > _HEAD_LINES or len(head) > _SNIFFED_CHARACTERS
    return list(filter(str.strip, lines[: -1 if is_cut else None]))


def has_id_column(head: str, field: str | None) -> bool:
    """Whether each line is an id or label, a tab and text; or has the column numbered `field`."""
    is_numbered = field is not None and field.isdecimal()
    lines = [line for line in _first_lines(head) if not line.startswith(FENCE)]
    for separator in (one for one in _SEPARATORS if lines and one in lines[-1]):
        # A title or a comment may stand above the rows.
        titles = sum(1 for _ in takewhile(lambda line: separator not in line, lines[:4]))  # noqa: B023
        if not all(separator in line for line in lines[titles:]) or len(lines) <= 2 * titles:
            continue
        rows = [line.split(separator) for line in lines[titles:]]
        if is_numbered and separator in "\t|":
            return True
        keys = [row[0].strip() for row in rows]
        are_ids = len(keys) > 1 and all(map(_ID.fullmatch, keys[len(keys) > 2 :]))
        are_labels = len(keys) > 2 * len(set(keys)) and all(key.isalpha() for key in keys)
        # In a sentence, a space or a digit follows a comma.
        is_cut = separator == "\t" or all(_CELL_START.match(row[1]) for row in rows)
        if (are_ids or are_labels) and is_cut:
            return any(" " in row[-1].strip() + row[1].strip() for row in rows)
    return False


def has_utterance_ids(head: str) -> bool:
    """Whether each line starts with an id of its own, as in Kaldi's `spk1-0001 the boat left`."""
    ids = list(map(_UTTERANCE_ID.match, _first_lines(head) if _UTTERANCE_ID.match(head) else []))
    return len(ids) > 1 and len({found[0] for found in ids if found}) == len(ids)


def without_id(line: str) -> str:
    return _FIRST_WORD.sub("", line)


def table_columns(
    lines: Iterator[str], name: str, field: str | None, others: Sequence[str], usual: str
) -> Iterator[tuple[str, list[str]]]:
    """Yield each row's text and other cells. `usual` is the separator that `name` suggests."""
    table = table_records(lines, name, field, usual)
    places: list[int] = []
    for text, cells, _, _ in table.rows:
        if others and not places:
            places = [column_of(table.names or [""] * len(cells), other, name) for other in others]
        yield text, [cells[place] for place in places] if places else []


def table_records(lines: Iterator[str], name: str, field: str | None, usual: str) -> Table:
    # The limit is the whole process's, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    head = _head(lines)
    is_whole_file = len(head) < _HEAD_LINES and sum(map(len, head)) <= MAX_CELL_CHARACTERS
    if is_whole_file and not "".join(head).strip("\ufeff \t"):
        return Table([], [], None, iter(()))
    head[0] = head[0].lstrip("\ufeff")
    header, column = _layout(head, name, field, usual)
    rows = _checked_rows(chain(head[header.line :], lines), header, column, name)
    separator = None if header.separator == _NO_SEPARATOR else header.separator
    return Table(head[: header.line], header.names if header.line else [], separator, rows)


def _checked_rows(
    body: Iterator[str], header: _Header, column: int, name: str
) -> Iterator[tuple[str, list[str], list[str], bool]]:
    width, repeated = len(header.names), list(map(plain_name, header.names))
    for number, row, written in _rows(body, header, name):
        if row == [FENCE]:
            continue
        if not (is_even := len(row) == width):
            if not "".join(row).strip():
                continue
            if "".join(row[width:]).strip() or (len(row) == 1 and column == 0):
                raise InputError(
                    f"{name}, line {number}: the table has {width} columns, but this row has "
                    f"{len(row)}. Put text that holds a separator or line end in double quotes, "
                    "and delete lines that are not rows."
                )
            row = (row + [""] * width)[:width]
        # Tables joined end to end repeat their header.
        is_short = len(row[column]) < _LONGEST_NAME
        is_header = header.line and is_short and plain_name(row[column]) == repeated[column]
        if not (is_header and width > 1 and list(map(plain_name, row)) == repeated):
            yield row[column], row, written, is_even


def table_rows(
    lines: Iterator[str], name: str, field: str | None, usual: str
) -> tuple[list[str] | None, Iterator[tuple[list[str], str]]]:
    """The lines down to the header, if a field tells them, and each later row's cells and text."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    head = [line.lstrip("\ufeff") for line in _head(lines)]
    if field is None:
        separator = _separator(head, usual)
        width = max((len(_cells(line, separator)) for line in head), default=0)
        header = _Header(0, separator, [""] * width)
    else:
        header, _ = _layout(head, name, field, usual)
    rows = (
        (cells, "\n".join(written).lstrip("\ufeff"))
        for _, cells, written in _rows(chain(head[header.line :], lines), header, name)
        if cells != [FENCE] and "".join(cells).strip()
    )
    return None if field is None else head[: header.line], rows


def _head(lines: Iterator[str]) -> list[str]:
    """The lines that may hold the header. They are fewer if they are huge."""
    head = []
    for line in islice(lines, _HEAD_LINES):
        head.append(line)
        if sum(map(len, head)) > MAX_CELL_CHARACTERS:
            break
    return head


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])


def _separator(head: list[str], usual: str) -> str:
    """A separator splits most lines, and commas in the text do not outweigh it."""
    return max(usual + "\t;|,", key=lambda mark: sum(len(_cells(line, mark)) > 1 for line in head))


def _layout(head: list[str], name: str, field: str | None, usual: str) -> tuple[_Header, int]:
    if field is not None and not field.isdecimal() and (header := _header_with(head, field, usual)):
        names = matching(header.names, field)
        if len(names) > 1:
            raise repeated_error(f"{name}, line {header.line}", len(names), field)
        return header, header.names.index(names[0])
    filled = [(number, line) for number, line in enumerate(head, 1) if line.strip()] or [(1, "")]
    separator = _separator(head, usual)
    rows = [(number, _cells(line, separator)) for number, line in filled]
    # A title has too few cells to hold any column but the first.
    wide = (
        row for _, row in rows[:4] if field and field.isdecimal() and 1 <= int(field) <= len(row)
    )
    if field and (names := next(wide, [])):
        return _Header(0, separator if len(names) > 1 else _NO_SEPARATOR, names), int(field) - 1
    number, names = next((row for row in rows if len(list(filter(None, row[1]))) > 1), rows[0])
    raise field_error(f"{name}, line {number}", "a table", field, names)


def _header_with(head: list[str], field: str, usual: str) -> _Header | None:
    """Find the first line that has the field's name as a cell. Those above it are a title."""
    found = [
        _Header(number, separator, names)
        for number, line in enumerate(head, 1)
        if plain_name(field) in line.casefold()
        for separator in dict.fromkeys(usual + _SEPARATORS)
        if matching(names := _cells(line, separator), field)
    ]
    if not found:
        return None
    first = max(found, key=lambda header: (-header.line, len(header.names)))
    filled, place = len(list(filter(None, first.names))), _place_of(field, first)
    # A title may be the field's name too, or have it among fewer cells and in another column.
    for later in found:
        is_wider = len(later.names) > 1 and f"{later.separator} " not in head[later.line - 1]
        is_fuller = all(later.names) and len(later.names) > filled and first.names[0]
        is_title = filled == 1 or (is_fuller and _place_of(field, later) != place)
        if is_wider and is_title and 0 < later.line - first.line <= 3:
            return later
    return first if len(first.names) > 1 else first._replace(separator=_NO_SEPARATOR)


def _place_of(field: str, header: _Header) -> int:
    return header.names.index(matching(header.names, field)[0])


def _rows(lines: Iterator[str], header: _Header, name: str) -> Iterator[Row]:
    """Yield each row with the number of its first line."""
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        size = 0
        for line in chain((again.popleft() for _ in range(len(again))), lines):
            size = len(line) + (size + 1 if taken else 0)
            taken.append(line)
            if size > MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{name}, line {number}: more than {MAX_LINE_CHARACTERS:,} characters in one "
                    "row. Check its quoting, or break it into shorter rows."
                )
            yield line.lstrip("\ufeff") + "\n"

    separator, number = header.separator, header.line + 1
    while True:
        try:
            for row in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                if separator == "\t" and len(taken) > 1 and _are_rows(taken, header):
                    raise csv.Error
                yield number, row, taken
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            # Much TSV is written with no quoting, so there a quotation mark may be only text.
            if separator != "\t" or not _are_rows(taken[:2], header):
                raise InputError(
                    f"{name}, line {number}: the quoting is broken ({error}). Close the quoted "
                    'cell, and write a quotation mark inside it as "".'
                ) from None
            yield number, taken[0].split("\t"), taken[:1]
            number += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _are_rows(lines: list[str], header: _Header) -> bool:
    return all(line.count("\t") == len(header.names) - 1 for line in lines)

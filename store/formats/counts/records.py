"""Frequency lists that are not lines of text, rewritten as tables that are."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from ...corpus.readers.documents import Document, Raw
from ...corpus.readers.json_records import json_records, looks_like_json
from ...corpus.readers.options import ReadOptions
from ...corpus.readers.spreadsheets import sheets
from ...errors import InputError
from ...files.content import Content
from ...files.decoding import OnRead
from ...text.storable import require_storable
from ..spreadsheets import guarded

_PAIRS = re.compile(r'[\s\ufeff]*\[\s*\[\s*(?:\[\s*)?"(?:[^"\\\n]|\\.)*"\s*[,\]]')
_BREAK = re.compile(r"[\t\r\n]")
_ROWS_AT_A_TIME = 4096


def list_text(content: Content, encoding: str, on_read: OnRead | None = None) -> Iterator[str]:
    """A file's text or, for JSON or a workbook, a table with a line for each of its entries."""
    document = Document(content, ReadOptions(encoding, "text"), on_read)
    raw = document.raw
    if document.format == "xlsx":
        return _as_table(_first_sheet(raw))
    if document.format != "text":
        raise InputError(
            f"{raw.name} is a {document.format} file, from which counts cannot be read here. Save "
            "them as CSV; to count text, use `ingest`."
        )
    if looks_like_json(raw.head) or _PAIRS.match(raw.head):
        records = (value for _, value, _ in json_records(raw.lines(), raw.name))
        return _as_table(_json_rows(records, raw.name))
    return raw.chunks


def _first_sheet(raw: Raw) -> Iterator[list[Any]]:
    for _, rows in sheets(raw.whole_bytes(), raw.name):
        if first := next(rows, None):
            yield from chain([first], rows)
            return


def _as_table(rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    """A list in a cell is an n-gram's words."""
    texts = (list(map(_text, row)) for row in rows)
    while some := list(islice(texts, _ROWS_AT_A_TIME)):
        table = io.StringIO()
        csv.writer(table, delimiter=";", lineterminator="\n").writerows(some)
        require_storable(table.getvalue())
        yield table.getvalue()


def _text(cell: object) -> str:
    parts = cell if isinstance(cell, list) else [] if cell is None else [cell]
    return _BREAK.sub(" ", " ".join(map(str, parts)))


def _json_rows(records: Iterator[Any], name: str) -> Iterator[Sequence[Any]]:
    """`{"the": 9}`, `[["the", 9]]`, or records such as `{"word": "the", "count": 9}`."""
    first, *others = islice(records, 2)
    rows: Iterator[Any] = chain([first], others, records)
    if isinstance(first, dict) and not others and _has_counts(first):
        rows, first = map(list, first.items()), []
    names = list(first) if isinstance(first, dict) else ["word", "count"]
    yield names
    for row in rows:
        if type(row) is not type(first) or (isinstance(row, list) and len(row) != 2):
            raise InputError(
                f"{name} has the entry {_text(row)[:60]!r}, which is no word with its count. Write "
                'it as {"the": 9}, [["the", 9]] or [{"word": "the", "count": 9}].'
            )
        yield [*map(row.get, names)] if isinstance(row, dict) else [guarded(_text(row[0])), row[1]]


def _has_counts(record: dict[str, Any]) -> bool:
    """Whether its keys are words. Unlike those of a record, nearly all their values are numbers."""
    figures = sum(str(value)[:1].isdecimal() for value in record.values())
    return figures == len(record) or figures >= max(3, 0.75 * len(record))

"""Frequency lists that are not lines of text, rewritten as tables that are."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from ...corpus.readers.json_records import json_records, looks_like_json
from ...errors import InputError
from ...text.lines import split_lines
from ...text.tokenizers import require_storable
from ..spreadsheets import guarded

_PAIRS = re.compile(r'[\s\ufeff]*\[\s*\[\s*(?:\[\s*)?"(?:[^"\\\n]|\\.)*"\s*[,\]]')
_ROWS_AT_A_TIME = 4096


def without_json(chunks: Iterator[str], name: str) -> Iterator[str]:
    """Pass on a file's text or, if it is JSON, a table with a line for each of its entries."""
    head = next(chunks, "")
    chunks = chain([head], chunks)
    if not (looks_like_json(head) or _PAIRS.match(head)):
        return chunks
    records = (record.value for record in json_records(split_lines(chunks, name), name))
    return as_table(_json_rows(records, name))


def as_table(rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    """Write rows as `export` writes TSV. A list in a cell is an n-gram's words."""
    texts = ([guarded(_text(cell)) for cell in row] for row in rows)
    while some := list(islice(texts, _ROWS_AT_A_TIME)):
        table = io.StringIO()
        csv.writer(table, "excel-tab", lineterminator="\n").writerows(some)
        require_storable(table.getvalue())
        yield table.getvalue()


def _text(cell: object) -> str:
    if isinstance(cell, list):
        return " ".join(map(str, cell))
    return "" if cell is None else str(cell)


def _json_rows(records: Iterator[Any], name: str) -> Iterator[Sequence[Any]]:
    """`{"the": 9}`, `[["the", 9]]`, or records such as `{"word": "the", "count": 9}`."""
    first, *others = islice(records, 2)
    rows = chain([first], others, records)
    if isinstance(first, dict) and not others and all(map(_is_figure, first.values())):
        rows, first = map(list, first.items()), []
    names = list(first) if isinstance(first, dict) else ["word", "count"]
    yield names
    for row in rows:
        if type(row) is not type(first) or (isinstance(row, list) and len(row) != 2):
            raise InputError(
                f"{name} has the entry {_text(row)[:60]!r}, which is no word with its count. Write "
                'it as {"the": 9}, [["the", 9]] or [{"word": "the", "count": 9}].'
            )
        yield list(map(row.get, names)) if isinstance(row, dict) else row


def _is_figure(value: object) -> bool:
    return isinstance(value, str) and value.lstrip("-")[:1].isdecimal()

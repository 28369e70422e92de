"""Printing any number of rows as they arrive: a table, CSV or JSON."""

import csv
import json
import sys
from collections.abc import Iterable, Sequence
from functools import wraps
from itertools import chain, islice
from typing import Any

import click

from . import options
from .options import Command
from .output import finite, print_aligned, printable

Rows = Iterable[Sequence[Any]]

# A table's columns are as wide as these first rows need.
_SAMPLE_ROWS = 1000
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def row_formats(function: Command) -> Command:
    """Add the options that choose a format, and pass their outcome on as `form`."""

    @click.option("--csv", "as_csv", is_flag=True, help="Print CSV that is safe in a spreadsheet.")
    @click.option("--raw-csv", is_flag=True, help="Print CSV with every text exactly as it is.")
    @wraps(function)
    def command(*given: Any, as_json: bool, as_csv: bool, raw_csv: bool, **named: Any) -> None:
        flags = {"json": as_json, "csv": as_csv, "raw-csv": raw_csv}
        chosen = [form for form, is_set in flags.items() if is_set]
        if len(chosen) > 1:
            raise click.UsageError("Give only one of --json, --csv and --raw-csv.")
        function(*given, form=chosen[0] if chosen else "table", **named)

    return command


def rows_command(function: Command) -> click.Command:
    """Make a command that takes DB and a choice of format."""
    return click.command()(options.database(options.as_json(row_formats(function))))


def print_rows(columns: Sequence[str], rows: Rows, form: str, *, right: Sequence[str] = ()) -> None:
    """In a table, numbers and the columns named in `right` are set to the right."""
    if form == "json":
        _print_json(columns, rows)
    elif form == "table":
        _print_table(columns, rows, right)
    else:
        _print_csv(columns, rows, is_raw=form == "raw-csv")
    sys.stdout.flush()


def _flat(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.hex()
    return " ".join(value) if isinstance(value, tuple) else value


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e5 else f"{value:.1f}"
    return "" if value is None else printable(str(_flat(value)))


def _print_table(columns: Sequence[str], rows: Rows, right: Sequence[str]) -> None:
    rest = iter(rows)
    sample = [columns, *islice(rest, _SAMPLE_ROWS)]
    to_right = [
        column[0] in right or any(isinstance(value, int | float) for value in column)
        for column in zip(*sample, strict=True)
    ]
    first = [list(map(_cell, row)) for row in sample]
    print_aligned(first, (list(map(_cell, row)) for row in rest), to_right)


def _inert(value: Any) -> Any:
    """Keep a spreadsheet from running text as a formula, and a terminal from obeying it."""
    if not isinstance(value, str):
        return value
    text = value if value.isprintable() else "\n".join(map(printable, value.split("\n")))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _print_csv(columns: Sequence[str], rows: Rows, *, is_raw: bool) -> None:
    flat = (map(_flat, row) for row in chain([columns], rows))
    sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
    csv.writer(sys.stdout).writerows(flat if is_raw else (map(_inert, row) for row in flat))


def _json_value(value: Any) -> Any:
    return value.hex() if isinstance(value, bytes) else finite(value)


def _print_json(columns: Sequence[str], rows: Rows) -> None:
    keys: list[str] = []
    for name in columns:
        while name in keys:  # A join can repeat a name, and an object would lose one value.
            name += "_"
        keys.append(name)
    lead = "["
    for row in rows:
        sys.stdout.write(lead + json.dumps(dict(zip(keys, map(_json_value, row), strict=True))))
        lead = ",\n "
    sys.stdout.write("[]\n" if lead == "[" else "]\n")

"""Printing results for people or as JSON."""

import json
import math
import re
import sys
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import click

from ..runtime.progress import Progress, silent

_WIDEST_COLUMN = 100

# Controls and direction overrides, with which users' text could drive a terminal.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    text = _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def finite(value: Any) -> Any:
    """JSON has no infinity, so it becomes null."""
    if isinstance(value, Mapping):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(value: Any) -> None:
    click.echo(json.dumps(finite(value)))


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    return f"{share:.2%}"


def cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.4f}"
    if isinstance(value, list | tuple):
        return "  ".join(map(cell, value))
    return printable(str(value))


def print_fields(fields: Mapping[str, Any], *, as_json: bool) -> None:
    if as_json:
        print_json(fields)
        return
    width = max(map(len, fields))
    for name, value in fields.items():
        click.echo(f"{name:<{width}}  {cell(value)}")


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[Any]], *, left: Container[int] = (0,)
) -> None:
    """Columns are set to the right, but for those in `left`."""
    lines = [header, *(list(map(cell, row)) for row in rows)]
    print_aligned(lines, (), [at not in left for at in range(len(header))])


def print_aligned(
    first: Sequence[Sequence[str]], rest: Iterable[Sequence[str]], to_right: Sequence[bool]
) -> None:
    """Columns are as wide as the `first` lines need, up to a limit. The rest are streamed."""
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*first, strict=True)]
    for line in chain(first, rest):
        cells = (
            text.rjust(width) if is_right else text.ljust(width)
            for text, width, is_right in zip(line, widths, to_right, strict=True)
        )
        sys.stdout.write("  ".join(cells).rstrip() + "\n")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show each stage on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from tqdm import tqdm

    with tqdm(desc="Starting", total=1, leave=False, bar_format="{desc}", miniters=0) as bar:

        def show(stage: str, share: float | None) -> None:
            bar.bar_format = "{desc} [{elapsed}]" if share is None else "{l_bar}{bar}| {elapsed}"
            bar.set_description_str(stage, refresh=False)
            bar.n = min(share or 0, 1)
            bar.update(0)

        yield show

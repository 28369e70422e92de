"""Laying values out as lines of text for people."""

import re
import sys
import unicodedata
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice

Rows = Iterable[Iterable[object]]

_WIDEST_COLUMN = 100
# A streamed table's columns are as wide as these first rows need.
_SAMPLE_ROWS = 1000
# Controls and direction overrides, with which users' text could drive a terminal.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Escape what a terminal would obey, and what the output's encoding lacks."""
    if text.isascii() and text.isprintable():
        return text
    text = _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    return f"{share:.2%}"


def flat(value: object) -> object:
    """Make one cell of a blob, or of a sequence such as an n-gram."""
    if isinstance(value, bytes):
        return value.hex()
    return " ".join(map(str, value)) if isinstance(value, tuple | list) else value


def field_lines(fields: Mapping[str, object]) -> list[str]:
    """A line for each name and its value."""
    width = max(map(len, fields))
    return [f"{name:<{width}}  {_figure(value)}" for name, value in fields.items()]


def outcome_lines(outcomes: Mapping[str, Sequence[str]], most: int | None = 10) -> Iterator[str]:
    """Say what became of each source, naming at most `most` of them for each outcome."""
    for outcome, names in outcomes.items():
        yield from (f"{outcome}: {name}" for name in names[:most])
        if most and len(names) > most:
            yield f"{outcome}: {len(names) - most:,} more"


def table(header: Sequence[str], rows: Rows, *, left: Container[int] = (0,)) -> Iterator[str]:
    """A table of figures. Columns are set to the right, but for those in `left`."""
    lines = [header, *(list(map(_figure, row)) for row in rows)]
    yield from _aligned(lines, (), [at not in left for at in range(len(header))])


def streamed_table(columns: Sequence[str], rows: Rows, right: Container[str]) -> Iterator[str]:
    """A table of any length. Numbers, and the columns named in `right`, are set to the right."""
    rest = iter(rows)
    sample = [columns, *islice(rest, _SAMPLE_ROWS)]
    to_right = [
        column[0] in right or any(isinstance(value, int | float) for value in column)
        for column in zip(*sample, strict=True)
    ]
    first = [list(map(_cell, row)) for row in sample]
    return _aligned(first, (list(map(_cell, row)) for row in rest), to_right)


def _figure(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:,.4f}"
    if isinstance(value, list | tuple):
        return "  ".join(map(_figure, value))
    return printable(str(value))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e5 else f"{value:.1f}"
    return "" if value is None else printable(str(flat(value)))


def _aligned(
    first: Sequence[Sequence[str]], rest: Iterable[Sequence[str]], to_right: Sequence[bool]
) -> Iterator[str]:
    widths = [min(max(map(_width, column)), _WIDEST_COLUMN) for column in zip(*first, strict=True)]
    for line in chain(first, rest):
        yield "  ".join(map(_padded, line, widths, to_right)).rstrip()


def _padded(text: str, width: int, is_right: bool) -> str:
    spaces = " " * (width - _width(text))
    return spaces + text if is_right else text + spaces


def _width(text: str) -> int:
    """The columns that a terminal gives to text: two for `船`, and none for a combining accent."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


@cache
def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1

"""Reading a recogniser's n-best lists, and their references."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from ..files.decoding import read_lines
from ..files.paths import PathLike, label
from ..text.storable import MAX_TOKEN_CHARACTERS

_MOSES = "|||"
_HEADERS = {"id score text", "id text", "id reference"}


def _rows(path: PathLike, encoding: str) -> Iterator[tuple[str, str]]:
    """Each line that holds data, after where it is."""
    is_first = True
    for number, line in enumerate(read_lines(path, encoding, longest=MAX_TOKEN_CHARACTERS), 1):
        if line := line.strip():
            if not (is_first and " ".join(re.findall(r"\w+", line.lower())) in _HEADERS):
                yield f"{label(Path(path))}, line {number}", line
            is_first = False


def _fields(line: str, most: int) -> list[str]:
    """Split at tabs if there are any, so that an id may hold spaces."""
    fields = [
        field.strip()
        for field in re.split("\t+" if "\t" in line else " +", line, maxsplit=most - 1)
    ]
    return fields + [""] * (most - len(fields))


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _candidate(line: str) -> list[str]:
    moses = [field.strip() for field in line.split(_MOSES)]
    if len(moses) > 3:
        return [moses[0], moses[3], moses[1]]
    # Plain fields come first, since a quotation mark there is part of the text.
    plain = _fields(line, 3)
    if math.isnan(_number(plain[1])) and len(line) < csv.field_size_limit():
        for delimiter in "\t;,":
            (row,) = csv.reader([line], delimiter=delimiter)
            if len(row) == 3 and not math.isnan(_number(row[1])):
                return [field.strip() for field in row]
    return plain


def read_candidates(path: PathLike, encoding: str = "utf-8") -> dict[str, list[tuple[str, float]]]:
    """Read lines of `id score text`, or Moses's `id ||| text ||| features ||| score`."""
    lists: dict[str, list[tuple[str, float]]] = {}
    for place, line in _rows(path, encoding):
        name, score, text = _candidate(line)
        value = _number(score)
        if not math.isfinite(value):
            raise InputError(
                f"{place}: {score!r} is not a score. Write each line as an id, a score such as "
                "-1.5 and the text, with tabs between."
            )
        lists.setdefault(name, []).append((text, value))
    return lists


def read_references(path: PathLike, names: list[str], encoding: str = "utf-8") -> list[str]:
    """Read lines of `id text`, and give the text for each of `names`."""
    references: dict[str, str] = {}
    for place, line in _rows(path, encoding):
        name, text = _fields(line, 2)
        if references.setdefault(name, text) != text:
            raise InputError(f"{place}: a second reference for {name!r}. Keep one.")
    for name in names:
        if name not in references:
            raise InputError(
                f"{label(Path(path))} has no reference for {name!r}. Write each line as an id and "
                "the text, with a tab between."
            )
    return [references[name] for name in names]

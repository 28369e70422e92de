"""Reading a column of metadata as numbers, dates or text, however a spreadsheet wrote it."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Literal

from ..errors import InputError
from ..text.storable import require_storable

# A date is ISO 8601 text, such as 1961-01, 1961-01-20 or 1961-01-20 12:00:00.
FieldKind = Literal["integer", "number", "date", "text"]
Value = str | float | None

# Among numbers or dates, these stand for an empty cell.
_GAPS = {"na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "unknown", "n.d.", "-", "?"}
_GAPS |= {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
_GROUPING = r"[ '’\xa0\u202f]"
_NUMBER = {
    point: re.compile(
        rf"(?:(?:0?\d|[1-9]\d*|[1-9]\d{{0,2}}(?:(?:[{comma}]|{_GROUPING})\d{{3}})+)"
        rf"(?:[{point}]\d+)?|[{point}]\d+)(?:[eE][-+]\d\d?)?",
        re.ASCII,
    )
    for point, comma in (".,", ",.")
}
_SIGNED = re.compile(r"([-−+]?)[$€£¥]?\s?(.*?)\s?[$€£¥%]?", re.DOTALL)
_WHOLE = re.compile(rf"(\d+)(?:[.,]0{{1,2}})?|([1-9]\d{{0,2}}(?:(?:[.,]|{_GROUPING})\d{{3}})+)")
_MOST_WEIGHT = 10**12

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in (3, 4, None)
}
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:.*)?")
# Those that mail may use, and those of central Europe.
_ZONES = {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_ZONES |= {"cet": 1, "cest": 2}
_TIME = re.compile(
    r",?\s(?:at\s)?(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?\s?([ap]m)?\s?"
    rf"(?:({'|'.join(_ZONES)})|(?:utc|gmt|z)?(?:([-+]\d\d?):?(\d\d)?)?)(?=\s|$)"
)
_UNIX_TIME = re.compile(r"(\d{9,10})(?:\.\d+|\d{3})?")
_UNIX_NAME = re.compile(r"(?i)date|time|utc|epoch|created|updated|(?:^|[\W_])(?:ts|at)$")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(\.\d{3})?|0")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s")
_PART = r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
_PARTS = re.compile(rf"{_PART}([-/._, ]+){_PART}(?:[-/._, ]+{_PART})?\.?")
_YEAR = re.compile(r"[1-9]\d{3}")
# A date that has lost its cell's format is a number of days, which only its column's name tells.
_DATE_NAME = re.compile(r"(?i:(?:^|[\W_])date(?:$|[\W_])|^day$|_at$|_on$)|[a-z]Date$")
_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)


class _NoCenturyError(Exception):
    """A date's year has two digits."""


def cell_text(value: object) -> str:
    """Any value as a table would show it. Empty if it is missing."""
    if isinstance(value, str):
        return value.strip() if value.isascii() else unicodedata.normalize("NFC", value.strip())
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    text = "" if value is None else str(value)
    if text in ("nan", "NaT", "<NA>"):
        return ""
    return {"True": "1", "False": "0"}.get(text) or text.removesuffix(".0")


def is_named_as_date(name: str) -> bool:
    return bool(_DATE_NAME.search(name))


def weight_of(cell: str) -> int | None:
    """None unless it is a whole number from 0 up to the limit."""
    if len(cell) > 30 or not (found := _WHOLE.fullmatch(cell)):
        return None
    weight = int(found[1] or re.sub(r"\D", "", found[2]))
    return weight if weight <= _MOST_WEIGHT else None


def typed(
    name: str, cells: Sequence[str], known: FieldKind | None, date_format: str | None
) -> tuple[FieldKind, list[Value]]:
    """A field's kind and values. `known` is the kind of the values that it has already."""
    counts = Counter(cells)
    require_storable("".join(counts))
    filled = [cell for cell in counts if cell and cell.lower() not in _GAPS]
    kind: FieldKind = "text"
    values: dict[str, Value] = {}
    if known != "text":
        kind, values = _best_reading(name, filled, known, date_format)
        fitting = sum(map(counts.__getitem__, values))
        if (stray := next((cell for cell in filled if cell not in values), None)) is not None:
            if known or 3 * fitting >= 2 * sum(map(counts.__getitem__, filled)):
                are_dates = known == "date" or (not known and kind == "date")
                raise InputError(
                    f"The field {name} holds {'dates' if are_dates else 'numbers'}, but "
                    f"{stray[:60]!r} is not one. Mend or empty that cell, or keep the whole field "
                    f"as text with --as-text {name} (as_text= in Python)."
                )
            kind = "text"
    if kind == "text":
        return kind, [cell or None for cell in cells]
    return kind, list(map(values.get, cells))


def _best_reading(
    name: str, cells: list[str], known: FieldKind | None, date_format: str | None
) -> tuple[FieldKind, dict[str, Value]]:
    """The cells that can be read as numbers, or as dates if more can."""
    is_unix = date_format == "%s" and _UNIX_NAME.search(name)
    reader = _unix_time if is_unix else partial(_formatted, date_format or "")
    if date_format and (dates := _read(reader, cells)):
        return "date", _read(partial(_date, None), set(cells) - dates.keys()) | dates
    numbers = _read(partial(_number, "," if _groups_by_dots(cells) else "."), cells)
    if len(numbers) < len(cells):
        numbers = max(numbers, _read(partial(_number, ","), cells), key=len)
    days = [number for number in numbers.values() if not isinstance(number, str | None)]
    is_dated = known == "date" or (not known and is_named_as_date(name))
    if is_dated and days and all(10_000 <= day < 80_000 for day in days):
        moments = (_DAY_ZERO + timedelta(seconds=round(day * 86_400)) for day in days)
        serials = dict(zip(numbers, map(_iso, moments), strict=True))
        return "date", _dates(name, [cell for cell in cells if cell not in numbers]) | serials
    if known == "date" or len(numbers) < len(cells):
        dates = _dates(name, cells)
        if known == "date" or (len(dates) > len(numbers) and known != "number"):
            return "date", dates
    is_whole = known != "number" and all(isinstance(number, int) for number in numbers.values())
    return "integer" if is_whole else "number", numbers


def _groups_by_dots(cells: list[str]) -> bool:
    """Decimals are padded in every cell or in none, so `1.200` beside `950` is no decimal."""
    return (
        all(map(_THOUSANDS.fullmatch, cells))
        and any("." not in cell for cell in cells)
        and any("." in cell and cell.endswith("0") for cell in cells)
    )


def _read(reader: Callable[[str], Value], cells: Collection[str]) -> dict[str, Value]:
    return {cell: value for cell in cells if len(cell) < 60 and (value := reader(cell)) is not None}


def _number(point: str, cell: str) -> float | None:
    """Codes such as 007, and whole numbers too long for SQLite, are not numbers."""
    signed = _SIGNED.fullmatch(unicodedata.normalize("NFKC", cell))
    if not signed or not _NUMBER[point].fullmatch(signed[2]):
        return None
    plain = re.sub(rf"[^\d{point}eE+-]", "", signed[2]).replace(",", ".")
    number = int(plain) if plain.isdecimal() else float(plain)
    if isinstance(number, int) and number >= 2**63:
        return None
    number = int(number) if number == math.floor(number) and number < 2**53 else number
    return -number if signed[1] in ("-", "−") else number


def _dates(name: str, cells: list[str]) -> dict[str, Value]:
    """Whether the day or the month comes first is one choice for the whole column."""
    remedy = "Give its layout, as in --date-format {} (date_format= in Python), or write it as "
    remedy += "2021-03-04."
    unsure = []

    def read(day_first: bool, cell: str) -> str | None:
        try:
            return _date(day_first, cell)
        except _NoCenturyError:
            unsure.append(cell)
            return None

    by_day = _read(partial(read, True), cells)
    others = [cell for cell in cells if not _YEAR.match(cell)]
    by_month = {cell: by_day[cell] for cell in by_day.keys() - set(others)}
    by_month |= _read(partial(read, False), others)
    if unsure and 4 * len({*unsure, *by_day, *by_month}) >= 3 * len(cells):
        raise InputError(
            f"The date {unsure[0]!r} in the field {name} is ambiguous: its year has no century. "
            + remedy.format("%d/%m/%y")
        )
    if by_day != by_month and not (
        by_day.keys() < by_month.keys() or by_day.keys() > by_month.keys()
    ):
        cell = next(cell for cell in cells if by_day.get(cell) != by_month.get(cell))
        if 4 * len(by_day | by_month) >= 3 * len(cells):
            raise InputError(
                f"The date {cell!r} in the field {name} is ambiguous: the column does not show "
                "whether the day or the month comes first. " + remedy.format("%d/%m/%Y")
            )
    return max(by_day, by_month, key=len)


def _date(day_first: bool | None, cell: str) -> str | None:
    """With `day_first` None, only dates that start with their year are read."""
    if _YEAR.fullmatch(cell):
        return cell
    with suppress(ValueError, OverflowError):
        if _ISO.fullmatch(cell):
            with suppress(ValueError):
                return _iso(datetime.fromisoformat(cell))
        text, clock = _without_time(_WEEKDAY.sub("", cell.lower()))
        if not (found := _PARTS.fullmatch(text)) or (day_first is None and len(found[1]) != 4):
            return None
        year, month, day = _in_order(found, day_first=bool(day_first))
        start = f"{year:0>4}-{_MONTH_NUMBERS.get(month) or int(month):02}"
        moment = _iso(datetime.fromisoformat(f"{start}-{int(day or 1):02} {clock}"))
        # Three short numbers with dots may as well be a version.
        if len(year) == 2 and (found[2] != "." or len(cell) == 8) and (day or month.isalpha()):
            raise _NoCenturyError
        if len(year) == 4 and (day or found[2] != "."):
            return moment if day else start
    return None


def _without_time(text: str) -> tuple[str, str]:
    """The rest of a lower-case date, and its time of day in ISO form."""
    if not (time := _TIME.search(text)):
        return text, "00:00"
    hour = int(time[1]) % 12 + 12 * (time[4] == "pm") if time[4] else int(time[1])
    hours = f"{_ZONES[time[5]]:+}" if time[5] else time[6]
    zone = f"{hours[0]}{hours[1:]:0>2}:{time[7] or '00'}" if hours else ""
    return text.replace(time[0], ""), f"{hour:02}:{time[2]}:{time[3] or '00'}{zone}"


def _in_order(found: re.Match[str], *, day_first: bool) -> tuple[str, str, str | None]:
    """A date's parts as year, month and day."""
    first, separator, second, third = found.groups()
    if _YEAR.fullmatch(first):
        return first, second, third
    if third is None:
        return second, first, None
    # Nobody puts the month first with dots between.
    if second.isalpha() or (not first.isalpha() and (day_first or separator[0] == ".")):
        return third, second, first
    return third, first, second


def _formatted(date_format: str, cell: str) -> str | None:
    """A time may follow the layout. A year of two digits is the latest that is not to come."""
    for text, clock in ((cell, None), _without_time(cell.lower())):
        with suppress(ValueError, OverflowError, re.error):
            moment = datetime.strptime(text, date_format)
            if "%y" in date_format and moment.year > datetime.now(UTC).year:
                moment = moment.replace(year=moment.year - 100)
            return _iso(datetime.fromisoformat(f"{moment.date()} {clock}") if clock else moment)
    return None


def _unix_time(cell: str) -> str | None:
    """In seconds or milliseconds."""
    found = _UNIX_TIME.fullmatch(cell)
    return _iso(datetime.fromtimestamp(int(found[1]), UTC)) if found else None


def _iso(moment: datetime) -> str:
    moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return moment.isoformat(" ", "seconds").removesuffix(" 00:00:00")

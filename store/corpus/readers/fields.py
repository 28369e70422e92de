"""What the readers of records share: finding the field, and taking its value as text."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...errors import InputError
from ...text.marks import Text
from ...text.storable import checked_tokens, require_storable
from ...text.token_ids import Number

# Stands round records that were copied from a chat or a Markdown page.
FENCE = "```"

# A record's text, or None if it lacks that field, and the values of the other fields asked for.
Row = tuple[Text | None, Sequence[Any]]

_MOST_NAMES = 20
# A longer item of a list is a sentence or a paragraph, and no token.
_MOST_TOKEN_WORDS = 3
_AS_TOKEN = {int: Number, float: str}


def plain_name(name: str) -> str:
    """A field's name without letter case, padding or a byte order mark."""
    return name.replace("\ufeff", "").strip().casefold()


def matching(names: Iterable[str], field: str) -> list[str]:
    """The names that are the field's exactly, or else apart from letter case and padding."""
    alike = [name for name in names if plain_name(str(name)) == plain_name(field)]
    return [name for name in alike if name == field] or alike


def field_error(place: str, kind: str, field: str | None, names: Iterable[str]) -> InputError:
    """The error for a `kind` of file whose fields, `names`, do not include the one asked for."""
    listed = ", ".join(repr(name[:40]) for name in list(names)[:_MOST_NAMES]) or "none"
    problem = f"this is {kind}, not plain text" if field is None else f"no field is named {field!r}"
    by_number = "With no header, give the column's number, as in --field 2. " * (kind == "a table")
    is_binary = kind in ("an Excel workbook", "a Parquet table")
    as_it_stands = ", or count it as it stands with --format text" * (not is_binary)
    return InputError(
        f"{place}: {problem}. Name the field that holds the text with --field (field= in Python); "
        f"the fields are {listed}. {by_number}Or leave the file out with --exclude{as_it_stands}."
    )


def repeated_error(place: str, columns: int, field: str) -> InputError:
    return InputError(f"{place}: {columns} columns are named {field!r}. Rename all but one.")


def other_field_error(place: str, field: str, names: Iterable[str]) -> InputError:
    listed = ", ".join(repr(name[:40]) for name in list(names)[:_MOST_NAMES]) or "none"
    return InputError(f"{place}: no field is named {field!r}. Name one of {listed}.")


def column_of(names: Sequence[str], field: str, place: str) -> int:
    """Where another field than the text is in a table's header. It may be given by number."""
    if len(found := matching(names, field)) > 1:
        raise repeated_error(place, len(found), field)
    if found:
        return names.index(found[0])
    if field.isdecimal() and 1 <= int(field) <= len(names):
        return int(field) - 1
    if not any(names):
        raise InputError(
            f"{place}: no field is named {field!r}, since a --field that is a number means that "
            "there is no header. Give all the columns by name, or all by number."
        )
    raise other_field_error(place, field, names)


def object_rows(
    objects: Iterable[tuple[int, dict[str, Any], Any]],
    place: str,
    others: Sequence[str],
    optional: Iterable[str] = (),
) -> Iterator[Row]:
    """Each object is a number, a record, and the value of its text, or `...` if it has none.

    Some record must have each of the `others`, unless that is `optional`.
    """
    unseen, names = set(others).difference(optional), None
    for number, record, value in objects:
        names = names or list(map(str, record))
        values = []
        for other in others:
            try:
                values.append(nested(record, other))
                unseen.discard(other)
            except KeyError:
                values.append(None)
        yield None if value is ... else as_text(value, place, number), values
    if names and unseen:
        raise other_field_error(place.rpartition(",")[0], min(unseen), names)


def nested(record: Any, field: str) -> Any:
    """Follow a field's name, in which dots may lead inwards. Raises KeyError if it is absent."""
    if not isinstance(record, dict):
        raise KeyError(field)
    if field in record:
        return record[field]
    if names := matching(record, field):
        return record[names[0]]
    outer, dot, inner = field.partition(".")
    if not dot:
        raise KeyError(field)
    return nested(nested(record, outer), inner)


def as_text(value: Any, place: str, number: int) -> Text:
    """A string is text, a list of strings or numbers is ready tokens, and null is blank."""
    try:
        if isinstance(value, str):
            require_storable(value)
            return value
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return ""
        if not isinstance(value, list):
            raise InputError(
                f"The field holds {type(value).__name__}, not text. Name another field, or one "
                "inside it as outer.inner."
            )
        if dict in map(type, value) and str in map(type, value):
            raise InputError(
                "The field holds a list of both text and records. Join their text into one string."
            )
        if value and isinstance(value[0], dict):
            raise InputError(
                "The field holds a list of records, not text. Save those as a file of their own, "
                "as `jq -c '.FIELD[]'` does, and name their field."
            )
        tokens = checked_tokens(
            _AS_TOKEN[type(one)](one) if type(one) in _AS_TOKEN else one for one in value
        )
        if any(token.strip().count(" ") >= _MOST_TOKEN_WORDS for token in tokens):
            raise InputError(
                "A list is taken as tokens, but this one holds longer text. Join its items with "
                "line feeds into one string."
            )
    except InputError as error:
        raise InputError(f"{place} {number}: {error}") from None
    return tokens

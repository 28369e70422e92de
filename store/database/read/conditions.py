"""Slips in a user's condition that SQLite would run, and so choose the wrong documents."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from ...corpus.field_values import FieldKind, is_named_as_date
from ...errors import InputError

_TEXT = r"'(?:[^']|'')*+'"
_AS_LISTS = {"=": "IN", "==": "IN", "!=": "NOT IN", "<>": "NOT IN"}
_ORDERINGS = "<", "<=", ">", ">="
# Texts are matched too, so as to pass over them. A value that an expression goes on from is left.
_ID_TEST = re.compile(
    rf"""{_TEXT} | \b(id["`]?) \s* ([=!<>]+(?=\s*') | (?:not\s+)?in(?=\s*\()) \s*
    ({_TEXT} | \((?:{_TEXT}|[\s,0-9-])*+\)) (?!\s*(?:[|+*%&]|-(?!-)|/(?!\*)|collate))""",
    re.IGNORECASE | re.VERBOSE,
)
_NAME = r"""[^\W\d]\w*+|"(?:[^"]|"")*+"|`[^`]*+`"""
_VALUE = rf"{_TEXT}|\d[\d./-]*+"
_COMPARISON = re.compile(
    rf"""(?: (?P<before>{_VALUE}) \s* (?P<reversed>[=!<>]+) \s* (?P<after>{_NAME}) (?!\s*[(.|+*/%-])
    | (?P<name>{_NAME}) \s* (?P<sign>[=!<>]+ | (?:not\s+)?(?:between|in)\b) \s*
    (?P<values>(?:{_VALUE})(?:\s+and\s+(?:{_VALUE})(?!\s*[=!<>]))? | \((?:{_VALUE}|[\s,])*+\))
    (?!\s*[|+*/%-]) ) | {_TEXT} | {_NAME}""",
    re.IGNORECASE | re.VERBOSE,
)
_BARE_DATE = re.compile(rf"{_TEXT}|{_NAME}|(\d{{4}}([-/])\d\d?\2\d\d?|\d\d?([-/])\d\d?\3\d{{4}})\b")
_QUOTED_YEAR = re.compile(r"'\d{4}['-]")
_ISO_START = re.compile(r"'(\d{4}(-\d\d(-\d\d([ T][\d:.]*Z?)?)?)?)?'")


def strict(condition: str) -> str:
    """SQLite takes an unknown name in double quotes for a string, which would match everything."""
    return re.sub(
        r"""'[^']*'|"((?:[^"`]|"")*)\"""",
        lambda found: found[0] if found[1] is None else "`" + found[1].replace('""', '"') + "`",
        _with_bare_ids(condition),
    )


def require_comparable(
    condition: str, kinds: Mapping[str, FieldKind], is_iso: Callable[[str], bool]
) -> None:
    """`kinds` are the fields', by lower-case name. `is_iso` looks at a field of text."""
    if problem := next(_problems(condition, kinds, is_iso), None):
        raise InputError(f"Cannot choose documents where {condition}: {problem}")


def _problems(
    condition: str, kinds: Mapping[str, FieldKind], is_iso: Callable[[str], bool]
) -> Iterator[str]:
    as_iso = "Write a date from its year down and in single quotes, as '2024-03-14' or '2024-03'."
    for found in _BARE_DATE.finditer(condition):
        if found[1]:
            yield f"SQL reads {found[1]} as arithmetic. {as_iso}"
    for name, sign, value in _comparisons(condition):
        kind, is_quoted = kinds.get(name), value.startswith("'")
        means_date = _QUOTED_YEAR.match(value) and ("-" in value or is_named_as_date(name))
        if kind == "date" and not _ISO_START.fullmatch(value if is_quoted else f"'{value}'"):
            yield f"{name} holds dates, and {value} is not written as they are. {as_iso}"
        elif kind == "date" and not is_quoted and not value.isdecimal():
            yield f"SQL reads {value} as arithmetic. {as_iso}"
        elif kind == "date" and not is_quoted and sign not in ("<", ">="):
            yield (
                f"{name} holds dates, so {value} would stand for the instant before that year. "
                f"Use >= and <, as in {name} >= '{value}' AND {name} < '{int(value) + 1}'."
            )
        elif kind == "text" and sign in _ORDERINGS and not is_quoted:
            yield (
                f"{name} holds text, which is compared letter by letter. If that is meant, write "
                f"'{value}'. If not, mend the cells that are not numbers, and ingest again."
            )
        elif kind == "text" and sign in _ORDERINGS and means_date and not is_iso(name):
            yield (
                f"{name} was not understood as dates, and holds text. Ingest again with its "
                "layout, as in --date-format '%d %B %Y' (date_format= in Python)."
            )


def _comparisons(condition: str) -> Iterator[tuple[str, str, str]]:
    """Each name that is compared with a constant, how, and the constant as it is written."""
    for found in _COMPARISON.finditer(condition):
        if not (name := found["name"] or found["after"]):
            continue
        sign = found["sign"] or found["reversed"].translate(str.maketrans("<>", "><"))
        for place, value in enumerate(re.findall(_VALUE, found["values"] or found["before"])):
            own = ("<=" if place else ">=") if "between" in sign.lower() else sign
            yield name.strip('"`').lower(), own, value


def _with_bare_ids(condition: str) -> str:
    """The view gives a record's id such as 500 as an integer, which SQLite never takes for '500'.

    A source of that name has the text for its id, so a test of equality takes both.
    """

    def bare(text: re.Match[str], *, keeps_text: bool) -> str:
        is_number = re.fullmatch(r"'(0|-?[1-9][0-9]{0,18})'", text[0])
        if not is_number or abs(int(is_number[1])) >= 2**63:
            return text[0]
        return is_number[1] + f", {text[0]}" * keeps_text

    def mended(test: re.Match[str]) -> str:
        column, sign, given = test.groups()
        if not column:
            return test[0]
        values = re.sub(_TEXT, partial(bare, keeps_text=sign not in _ORDERINGS), given)
        if values != given and sign in _AS_LISTS:
            sign, values = _AS_LISTS[sign], f"({values})"
        return f"{column} {sign} {values}"

    return _ID_TEST.sub(mended, condition)

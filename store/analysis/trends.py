"""How often phrases occur in each group of documents: by year, by author, by source."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..database.handle import Database
from ..database.read.documents import Numbers, document_names, find_field
from ..errors import InputError
from ..text.tokenizers import Tokenizer
from .kept_text import KeptText
from .phrases import Phrase, find
from .selection import Pattern, Place, parse_pattern

# A value of a field. None stands for the documents that have none.
Group = str | float | None

_UNITS = {"year": 4, "month": 7, "day": 10}


class Frequency(NamedTuple):
    """A row of `Store.frequency`.

    Attributes:
        name: A source, a corpus label or another field's value. None stands for what has none.
        count: How often the phrase occurs there.
        tokens: The size of that text.
        per_million: Occurrences in a million tokens, for comparing texts of different sizes.
    """

    name: Group
    count: int  # type: ignore[assignment]
    tokens: int
    per_million: float


class Trend(NamedTuple):
    """A row of `Store.trend`.

    Attributes:
        phrase: The phrase or pattern, as it was given.
        group: A value of the field, such as a year. None stands for the documents that have none.
        count: How often the phrase occurs in those documents.
        per_million: Occurrences in a million of their tokens.
    """

    phrase: str
    group: Group
    count: int  # type: ignore[assignment]
    per_million: float


class GroupCounts(NamedTuple):
    """The `groups`, ascending, each one's `tokens`, and a row of `counts` for each phrase."""

    groups: list[Group]
    tokens: Numbers
    counts: Numbers
    are_dates: bool


def named_patterns(
    tokenizer: Tokenizer, phrases: str | Iterable[Pattern]
) -> dict[str, list[Place]]:
    """The places of each pattern, under the name that results give it."""
    patterns = {}
    for phrase in [phrases] if isinstance(phrases, str) else phrases:
        if not (places := parse_pattern(tokenizer, phrase)):
            raise InputError(f"The phrase {phrase!r} has no words. Give at least one.")
        name = phrase if isinstance(phrase, str) else " ".join(word or "*" for word in phrase)
        patterns[name] = places
    if not patterns:
        raise InputError("The list of phrases is empty. Give at least one.")
    return patterns


def count_by_group(
    database: Database,
    phrases: Sequence[list[Place]],
    by: str,
    *,
    where: str | None,
    ignore_case: bool,
) -> GroupCounts:
    """Count some phrases in each group of the documents that meet a condition."""
    with database.reading() as connection:
        name, _, unit = by.partition(":")
        field = find_field(connection, name)
        text = KeptText(connection, where, field=field.name)
        values = text.documents.values.tolist()
        distinct = dict.fromkeys(values)
        if field.name == "document" and not field.id:
            labels = document_names(connection, values)
        else:
            labels = {value: value for value in distinct}
        groups = sorted(set(labels.values()), key=_rank)
        places = {group: at for at, group in enumerate(groups)}
        place_of = {value: places[labels[value]] for value in distinct}
        group_of = np.fromiter(map(place_of.__getitem__, values), np.intp, len(values))
        weights = text.documents.weights
        tokens = np.zeros(len(groups), np.int64)
        np.add.at(tokens, group_of, text.documents.tokens * weights)
        counts = np.zeros((len(phrases), len(groups)), np.int64)
        wanted = [Phrase(connection, phrase, ignore_case=ignore_case) for phrase in phrases]
        for hits in find(text.blocks(), wanted):
            owners = text.owners(hits.positions)
            np.add.at(counts[hits.phrase], group_of[owners], weights[owners])
    return GroupCounts(groups, tokens, counts, field.kind == "date" and unit != "year")


def _rank(group: Group) -> tuple[bool, bool, Group]:
    """Numbers, then text, then None."""
    return group is None, isinstance(group, str), group


def frequency_rows(found: GroupCounts) -> list[Frequency]:
    """Answer `Store.frequency`, highest rate first."""
    figures = zip(found.groups, found.counts[0].tolist(), found.tokens.tolist(), strict=True)
    rows = [Frequency(name, count, size, 1e6 * count / size) for name, count, size in figures]
    return sorted(rows, key=lambda row: -row.per_million)


def trend_rows(names: Sequence[str], found: GroupCounts) -> list[Trend]:
    """Answer `Store.trend`."""
    return [
        Trend(name, group, count, 1e6 * count / size)
        for name, counts in zip(names, found.counts.tolist(), strict=True)
        for group, count, size in zip(found.groups, counts, found.tokens.tolist(), strict=True)
    ]

"""How often phrases occur in each group of documents: by year, by author, by source."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import func, select

from ..database.handle import Database
from ..database.read.documents import Field, Numbers, document_names
from ..database.read.groups import field_and_period, in_periods
from ..database.sqlite.connection import Connection, to_sql
from ..database.tables.groups import (
    YEAR,
    Grouping,
    find_grouping,
    group_counts,
    group_sizes,
    groupings,
)
from ..database.tables.words import all_words
from ..errors import InputError, OptionError
from ..text.marks import END_ID, START_ID, UNKNOWN_ID
from ..text.tokenizers import Tokenizer
from .kept_text import KeptText
from .phrases import Phrase, find
from .selection import Pattern, Place, parse_pattern

# A value of a field. None stands for the documents that have none.
Group = str | float | None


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
    patterns: Sequence[list[Place]],
    by: str,
    *,
    where: str | None,
    ignore_case: bool,
) -> GroupCounts:
    """Count some phrases in each group of the documents that meet a condition."""
    with database.reading() as connection:
        phrases = [Phrase(connection, places, ignore_case=ignore_case) for places in patterns]
        imports = index_of_imports(connection, by) if where is None else None
        if imports:
            field, period = Field(0, imports.field, "integer"), imports.period
        else:
            field, period = field_and_period(connection, by)
        index = imports or find_grouping(connection, field.name, period)
        longest = max(map(len, patterns))
        if imports and longest > imports.order:
            raise OptionError(
                f"Cannot follow a phrase of {longest} tokens: imported counts have no text, and "
                f"are kept by year up to order {imports.order}. Use a shorter phrase."
            )
        # Where any word will do, the text is quicker to search than most of the index.
        is_quick = index and longest <= index.order and all(map(all, patterns))
        if index and (imports or (is_quick and where is None)):
            values, figures = _from_index(connection, index, phrases)
        else:
            values, figures = _from_text(
                KeptText(connection, where, None, field.name), period, phrases
            )
        if field[:2] == (0, "document"):
            values = list(map(document_names(connection, values).get, values))
    ranked = sorted(range(len(values)), key=lambda at: _rank(values[at]))
    groups, sums = [values[at] for at in ranked], figures[:, ranked]
    return GroupCounts(groups, sums[0], sums[1:], field.kind == "date" and period != "year")


def index_of_imports(connection: Connection, by: str) -> Grouping | None:
    """The index by year, if that is what is asked for and it holds imported counts."""
    for index in groupings(connection):
        if index.takes_imports and str(by).lower() in (YEAR, f"{index.field}:{YEAR}".lower()):
            imported = select(func.max(index.tables.groups.c.imported))
            return index if connection.value(to_sql(imported)) else None
    return None


def _from_index(
    connection: Connection, index: Grouping, phrases: Sequence[Phrase]
) -> tuple[list[Any], Numbers]:
    """Each group's value; and a row of their tokens, then one of counts for each phrase."""
    sizes = {value: size.tokens for value, size in group_sizes(connection, index).items()}
    rows = [sizes]
    for phrase in phrases:
        choices = (
            all_words(connection, UNKNOWN_ID + 1)[0] if ids is None else ids
            for ids in phrase.choices
        )
        places = [[START_ID]] * phrase.opens + [ids.tolist() for ids in choices]
        rows.append(group_counts(connection, index, places + [[END_ID]] * phrase.closes))
    values = [value for value, tokens in sizes.items() if tokens]
    return values, np.array([[row.get(value, 0) for value in values] for row in rows], np.int64)


def _from_text(
    text: KeptText, period: str | None, phrases: Sequence[Phrase]
) -> tuple[list[Any], Numbers]:
    """As `_from_index`, from one pass over the text."""
    documents = in_periods(text.documents, period) if period else text.documents
    values = documents.values.tolist()
    places = {value: at for at, value in enumerate(dict.fromkeys(values))}
    group_of = np.fromiter(map(places.__getitem__, values), np.intp, len(values))
    figures = np.zeros((1 + len(phrases), len(places)), np.int64)
    np.add.at(figures[0], group_of, documents.tokens * documents.weights)
    for hits in find(text.blocks(), phrases):
        owners = text.owners(hits.positions)
        np.add.at(figures[1 + hits.phrase], group_of[owners], documents.weights[owners])
    return list(places), figures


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

"""Where a phrase occurs: each line of it, or how often by source or label."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..database.handle import Database
from ..errors import OptionError
from ..estimators.options import whole
from .kept_text import KeptText, Labels, Phrase
from .selection import Place

WIDEST = 1000
GROUPINGS = ("source", "corpus")


class Line(NamedTuple):
    """A row of `Store.concordance`: one occurrence of a phrase.

    Attributes:
        source: The name of the source that it is in.
        sentence: The sentence's number there, from 1. Blank lines are not sentences.
        left: The words before the phrase, within the sentence.
        match: The phrase, as it is spelled there.
        right: The words after it.
    """

    source: str
    sentence: int
    left: tuple[str, ...]
    match: tuple[str, ...]
    right: tuple[str, ...]


class Frequency(NamedTuple):
    """A row of `Store.frequency`.

    Attributes:
        name: A source's name or a corpus label. None stands for the sources with no label.
        count: How often the phrase occurs there.
        tokens: The size of that text.
        per_million: Occurrences in a million tokens, for comparing texts of different sizes.
    """

    name: str | None
    count: int  # type: ignore[assignment]
    tokens: int
    per_million: float


def concordance(
    database: Database,
    places: list[Place],
    width: int,
    limit: int | None,
    corpus: Labels,
    *,
    ignore_case: bool,
) -> list[Line]:
    """Answer `Store.concordance`."""
    width = whole(width, "a width", least=0, most=WIDEST)
    limit = None if limit is None else whole(limit, "a limit", least=0)
    with database.reading() as connection:
        text = KeptText(connection, corpus)
        phrase = Phrase(connection, places, ignore_case=ignore_case)
        return list(islice(_lines(text, phrase, width), limit))


def _lines(text: KeptText, phrase: Phrase, width: int) -> Iterator[Line]:
    spell = cache(text.spell)
    end = width + len(phrase.choices)
    for hits in text.find(phrase, width, width):
        owners, numbers = text.locate(hits.sentences)
        for owner, number, row in zip(owners.tolist(), numbers.tolist(), hits.windows, strict=True):
            ids = row.tolist()
            left, match, right = (
                tuple(map(spell, filter(None, part)))
                for part in (ids[:width], ids[width:end], ids[end:])
            )
            yield Line(text.sources[owner].name, number, left, match, right)


def frequency(
    database: Database, places: list[Place], by: str, *, ignore_case: bool
) -> list[Frequency]:
    """Answer `Store.frequency`."""
    if by not in GROUPINGS:
        raise OptionError(f"Cannot count by {by!r}. Use {' or '.join(GROUPINGS)}.")
    with database.reading() as connection:
        text = KeptText(connection)
        found = np.zeros(len(text.sources), np.int64)
        for hits in text.find(Phrase(connection, places, ignore_case=ignore_case)):
            np.add.at(found, text.locate(hits.sentences)[0], 1)
    counts: Counter[str | None] = Counter()
    tokens: Counter[str | None] = Counter()
    for source, count in zip(text.sources, found.tolist(), strict=True):
        name = source.name if by == "source" else source.corpus
        counts[name] += count
        tokens[name] += source.tokens
    rows = [Frequency(k, count, tokens[k], 1e6 * count / tokens[k]) for k, count in counts.items()]
    return sorted(rows, key=lambda row: (-row.per_million, row.name or ""))

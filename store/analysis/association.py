"""Words that go together, and words that mark a text out."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from ..database.handle import Database
from ..database.sqlite.connection import Connection
from ..errors import EmptyStoreError, OptionError
from ..estimators.options import whole
from ..text.marks import END_ID, NO_WORD
from .concordance import WIDEST
from .frequencies import fitted_pattern
from .kept_text import Integers, KeptText, Phrase
from .named import Given, run_on_rows, run_query
from .selection import Place, WordFilter, ngram_counts

MEASURES = ("log-likelihood", "pmi", "t-score", "dice")

_WORD_COUNTS = ("w1 PRIMARY KEY", "count")


class Collocation(NamedTuple):
    """`expected` is the count that chance would give."""

    ngram: tuple[str, str]
    count: int  # type: ignore[assignment]
    expected: float
    score: float


class Collocate(NamedTuple):
    word: str
    count: int  # type: ignore[assignment]
    expected: float
    score: float


class Keyword(NamedTuple):
    """`score` is the log-likelihood, and `log_ratio` the log2 of the ratio of the two rates."""

    word: str
    count: int  # type: ignore[assignment]
    reference_count: int
    score: float
    log_ratio: float


def with_measure(values: dict[str, Any], measure: str) -> dict[str, Any]:
    if measure not in MEASURES:
        raise OptionError(f"There is no measure {measure!r}. Use one of {', '.join(MEASURES)}.")
    return {**values, "measure": measure}


def collocations(
    database: Database,
    places: list[Place] | None,
    allowed: WordFilter,
    values: dict[str, Any],
    *,
    ignore_case: bool,
) -> list[Collocation]:
    places = fitted_pattern(places, database.checked_order(2))
    with database.reading() as connection:
        least = 1 if ignore_case else values["min_count"]
        pairs = ngram_counts(connection, places, allowed, ignore_case=ignore_case, least=least)
        if ignore_case:
            # As real tables, since SQLite would join the case-folded subqueries with no index.
            common = f"SELECT * FROM ({pairs}) WHERE count >= {values['min_count']}"
            given = Given(("w1", "w2", "count"), connection.rows(common))
            singles = Given(_WORD_COUNTS, _by_word(connection, None, ignore_case=True).items())
            rows = run_on_rows("collocations", values, pairs=given, seconds=singles)
        else:
            # The LIMIT keeps each pair from being spelled again wherever the query names it.
            rows = run_query(connection, "collocations", values, pairs=f"{pairs} LIMIT -1")
    return [Collocation(row[:2], *row[2:]) for row in rows]


def collocates(
    database: Database,
    places: list[Place],
    window: int | tuple[int, int],
    corpus: str | None,
    allowed: WordFilter,
    values: dict[str, Any],
    *,
    ignore_case: bool,
) -> list[Collocate]:
    """Score the tokens in the windows against the whole text, as the first word of a pair."""
    sides = window if isinstance(window, tuple | list) and len(window) == 2 else (window, window)
    before, after = (whole(side, "a window", least=0, most=WIDEST) for side in sides)
    with database.reading() as connection:
        text, phrase = (
            KeptText(connection, corpus),
            Phrase(connection, places, ignore_case=ignore_case),
        )
        by_id = _counts_near(text, phrase, before, after), text.word_counts()
        near, overall = (_by_word(connection, counts, ignore_case=ignore_case) for counts in by_id)
    pairs = (("", word, count) for word, count in near.items() if allowed.allows(word))
    rows = run_on_rows(
        "collocations",
        values,
        pairs=Given(("w1", "w2", "count"), pairs),
        firsts=Given(_WORD_COUNTS, [("", near.total())]),
        seconds=Given(_WORD_COUNTS, overall.items()),
    )
    return [Collocate(*row[1:]) for row in rows]


def _counts_near(text: KeptText, phrase: Phrase, before: int, after: int) -> Integers:
    """A token in several windows counts once."""
    counts = np.zeros(text.id_limit(), np.int64)
    length = len(phrase.choices)
    offsets = np.r_[:before, before + length : before + length + after]
    counted = np.zeros(0, np.int64)
    for hits in text.find(phrase, before, after):
        ids = hits.windows[:, offsets]
        inside = ids != NO_WORD
        positions, firsts = np.unique((hits.positions[:, None] + offsets)[inside], True)
        np.add.at(counts, ids[inside][firsts[~np.isin(positions, counted)]], 1)
        counted = np.concatenate([counted, positions])
        counted = counted[counted >= hits.positions[-1]]
    return counts


def _by_word(connection: Connection, counts: Integers | None, *, ignore_case: bool) -> Counter[str]:
    """Spell counts that go by id; None stands for the store's own. Sentence marks are left out."""
    by_id = None if counts is None else counts.tolist()
    found: Counter[str] = Counter()
    listed = connection.rows("SELECT id, word, count FROM vocabulary WHERE id > ?", [END_ID])
    for number, word, stored in listed:
        if count := stored if by_id is None else by_id[number]:
            found[word.lower() if ignore_case else word] += count
    return found


def keywords(
    database: Database,
    other: Database | None,
    corpus: str | None,
    allowed: WordFilter,
    values: dict[str, Any],
    *,
    ignore_case: bool,
) -> list[Keyword]:
    if other is None and corpus is None:
        raise OptionError("Keywords need a comparison. Give another store, or a corpus label.")
    if other and other.settings.lowercase != database.settings.lowercase:
        ignore_case = True  # Or each capitalised word would seem to be missing from one of them.
    with database.reading() as connection:
        labelled = None if corpus is None else KeptText(connection, corpus).word_counts()
        target = _by_word(connection, labelled, ignore_case=ignore_case)
        if other is None:
            reference = _by_word(connection, None, ignore_case=ignore_case) - target
    if other:
        with other.reading() as connection:
            reference = _by_word(connection, None, ignore_case=ignore_case)
    if not target or not reference:
        raise EmptyStoreError("One side of the comparison has no text. Ingest some first.")
    listed = ((word, count, allowed.allows(word)) for word, count in target.items())
    rows = run_on_rows(
        "keywords",
        values,
        target=Given(("w1", "count", "listed"), listed),
        reference=Given(_WORD_COUNTS, reference.items()),
    )
    return list(map(Keyword._make, rows))

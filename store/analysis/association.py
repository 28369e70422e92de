"""Words that go together, and words that mark a text out."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import select

from ..database.handle import Database
from ..database.read.documents import Numbers
from ..database.sqlite.connection import Connection
from ..errors import EmptyStoreError, OptionError
from ..estimators.options import whole
from ..text.marks import END_ID, NO_WORD
from .concordance import WIDEST
from .frequencies import fitted_pattern
from .kept_text import KeptText, Labels
from .named import run_on_rows, run_query
from .ngram_queries import Ngrams, Query, Shape, number
from .phrases import Phrase, find
from .recounting import Recount
from .selection import Place, WordFilter, lowering

MEASURES = ("log-likelihood", "pmi", "t-score", "dice")


class Collocation(NamedTuple):
    """A row of `Store.collocations`.

    Attributes:
        ngram: Two adjacent words.
        count: How often they occur together.
        expected: The count that chance would give, from the two words' own counts.
        score: The measure that was asked for. Higher means more strongly tied.
    """

    ngram: tuple[str, str]
    count: int  # type: ignore[assignment]
    expected: float
    score: float


class Collocate(NamedTuple):
    """A row of `Store.collocates`.

    Attributes:
        word: A word found near the phrase.
        count: How often it occurs in the windows around the phrase.
        expected: The count that chance would give, from its rate in the whole text.
        score: The measure that was asked for. Higher means more strongly tied.
    """

    word: str
    count: int  # type: ignore[assignment]
    expected: float
    score: float


class Keyword(NamedTuple):
    """A row of `Store.keywords`.

    Attributes:
        word: A word that is more frequent here than in the text that this is compared with.
        count: How often it occurs here.
        reference_count: How often it occurs there.
        score: The log-likelihood, which says how sure the difference is.
        log_ratio: How large the difference is: 1 for twice as frequent, 2 for four times.
    """

    word: str
    count: int  # type: ignore[assignment]
    reference_count: int
    score: float
    log_ratio: float


def with_measure(values: dict[str, Any], measure: str) -> dict[str, Any]:
    """Add a measure to a query's parameters, or refuse one that is unknown."""
    if measure not in MEASURES:
        raise OptionError(f"There is no measure {measure!r}. Use one of {', '.join(MEASURES)}.")
    return {**values, "measure": measure}


def collocations(
    database: Database,
    places: list[Place] | None,
    allowed: WordFilter,
    values: dict[str, Any],
    *,
    where: str | None,
    ignore_case: bool,
) -> list[Collocation]:
    """Answer `Store.collocations`."""
    places, least = fitted_pattern(places, database.checked_order(2)), values["min_count"]
    with database.reading() as connection:
        if where is None and not ignore_case:
            stored = Ngrams(connection, places, allowed, ignore_case).sql(_pairs, least)
            rows = run_query(connection, "collocations", values, pairs=stored)
        else:
            pairs: Iterable[tuple[Any, ...]]
            if where is None:
                # As real tables, since SQLite would join the case-folded subqueries with no index.
                ngrams = Ngrams(connection, places, allowed, ignore_case)
                pairs, counts = connection.rows(ngrams.sql(_common_pairs, min_count=least)), None
            else:
                text = KeptText(connection, where)
                pairs = Recount(text, places, allowed, ignore_case).rows(least)
                counts = text.word_counts()
            singles = _by_word(connection, counts, ignore_case=ignore_case)
            rows = run_on_rows("collocations", values, pairs=pairs, seconds=singles.items())
    return [Collocation(row[:2], *row[2:]) for row in rows]


def _pairs(shape: Shape) -> Query:
    """The LIMIT keeps each pair from being spelled again wherever the query names it."""
    return shape.rows().limit(-1)


def _common_pairs(shape: Shape) -> Query:
    pairs = shape.counts().subquery()
    return select(pairs).where(pairs.c["count"] >= number("min_count"))


def collocates(
    database: Database,
    places: list[Place],
    window: int | tuple[int, int],
    corpus: Labels,
    allowed: WordFilter,
    values: dict[str, Any],
    *,
    where: str | None,
    ignore_case: bool,
) -> list[Collocate]:
    """Score the tokens in the windows against the whole text, as the first word of a pair."""
    sides = window if isinstance(window, tuple | list) and len(window) == 2 else (window, window)
    before, after = (whole(side, "a window", least=0, most=WIDEST) for side in sides)
    with database.reading() as connection:
        text = KeptText(connection, where, corpus)
        phrase = Phrase(connection, places, ignore_case=ignore_case)
        by_id = _counts_near(text, phrase, before, after), text.word_counts()
        near, overall = (_by_word(connection, counts, ignore_case=ignore_case) for counts in by_id)
    pairs = (("", word, count) for word, count in near.items() if allowed.allows(word))
    firsts = [("", near.total())]
    rows = run_on_rows("collocations", values, pairs=pairs, firsts=firsts, seconds=overall.items())
    return [Collocate(*row[1:]) for row in rows]


def _counts_near(text: KeptText, phrase: Phrase, before: int, after: int) -> Numbers:
    """A token in several windows counts once."""
    counts = np.zeros(text.id_limit(), np.int64)
    length = len(phrase.choices)
    offsets = np.r_[-before:0, length : length + after]
    counted = np.zeros(0, np.int64)
    for hits in find(text.blocks(), [phrase], before, after):
        ids = hits.windows[:, before + offsets]
        inside = ids != NO_WORD
        positions, firsts = np.unique((hits.positions[:, None] + offsets)[inside], True)
        is_new = ~np.isin(positions, counted)
        np.add.at(counts, ids[inside][firsts[is_new]], text.weights(positions[is_new]))
        counted = np.concatenate([counted, positions])
        counted = counted[counted >= hits.positions[-1] - before]
    return counts


def _by_word(connection: Connection, counts: Numbers | None, *, ignore_case: bool) -> Counter[str]:
    """Spell counts that go by id; None stands for the store's own. Sentence marks are left out."""
    by_id = None if counts is None else counts.tolist()
    found: Counter[str] = Counter()
    lower = lowering(connection, ignore_case=ignore_case)
    listed = connection.rows("SELECT id, word, count FROM vocabulary WHERE id > ?", [END_ID])
    for id_, word, stored in listed:
        if count := stored if by_id is None else by_id[id_]:
            found[lower(word)] += count
    return found


def keywords(
    database: Database,
    other: Database | None,
    corpus: Labels,
    allowed: WordFilter,
    values: dict[str, Any],
    *,
    where: str | None,
    against: str | None,
    ignore_case: bool,
) -> list[Keyword]:
    """Answer `Store.keywords`."""
    if other is None and corpus is None and where is None:
        raise OptionError(
            "Keywords need a comparison. Give another store, a corpus label, or a condition on "
            "documents with --where."
        )
    if other and other.settings.lowercase != database.settings.lowercase:
        ignore_case = True  # Or each capitalised word would seem to be missing from one of them.

    def counted(connection: Connection, where: str | None, corpus: Labels = None) -> Counter[str]:
        is_whole = where is None and corpus is None
        counts = None if is_whole else KeptText(connection, where, corpus).word_counts()
        return _by_word(connection, counts, ignore_case=ignore_case)

    with database.reading() as connection:
        target = counted(connection, where, corpus)
        if other is None:
            reference = counted(connection, against)
            if against is None:
                reference -= target
    if other:
        with other.reading() as connection:
            reference = counted(connection, against)
    if not target or not reference:
        raise EmptyStoreError(
            f"The {'second' if target else 'first'} side of the comparison has no text. Ingest "
            "some first, or choose labels or conditions that leave documents on each side."
        )
    listed = ((word, count, allowed.allows(word)) for word, count in target.items())
    rows = run_on_rows("keywords", values, target=listed, reference=reference.items())
    return list(map(Keyword._make, rows))

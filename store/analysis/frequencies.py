"""Questions that the counts answer directly."""

from typing import NamedTuple

from ..database.handle import Database
from ..database.sqlite.connection import Connection
from ..errors import OptionError
from .named import bounds, run_query
from .selection import ALL_WORDS, Place, WordFilter, ngram_counts, ngram_rows, spelled, word_columns

_FIRST_ROWS = 100_000


class Frequent(NamedTuple):
    ngram: tuple[str, ...]
    count: int  # type: ignore[assignment]


class Neighbour(NamedTuple):
    word: str
    count: int  # type: ignore[assignment]
    share: float


class WordStats(NamedTuple):
    """The `k` most frequent words make up the share `coverage[k]` of the tokens."""

    tokens: int
    types: int
    hapaxes: int
    coverage: dict[int, float]


class Uncertainty(NamedTuple):
    """`entropy` is that of the words seen after the context, in bits."""

    context: tuple[str, ...]
    total: int
    followers: int
    entropy: float


def fitted_pattern(places: list[Place] | None, n: int) -> list[Place]:
    if places is not None and len(places) != n:
        raise OptionError(
            f"The pattern has {len(places)} words, but these n-grams have {n}. Write one word or "
            "* for each place, with spaces between."
        )
    return places or [None] * n


def top(
    database: Database,
    n: int | None,
    places: list[Place] | None,
    allowed: WordFilter,
    values: dict[str, int],
    *,
    ignore_case: bool,
) -> list[Frequent]:
    n = database.checked_order((len(places) if places else 1) if n is None else n)
    with database.reading() as connection:
        places, least = fitted_pattern(places, n), values["min_count"]
        if values["limit"] > 0:
            # Knowing the lowest count that can make the list saves spelling all the other rows.
            rows_sql = ngram_rows(connection, places, allowed, ignore_case=ignore_case)
            least = max(least, _floor(connection, rows_sql, n, values["limit"]))
        ngrams = ngram_counts(connection, places, allowed, ignore_case=ignore_case, least=least)
        values = {**values, "min_count": least}
        rows = run_query(connection, "top", values, ngrams=ngrams, words=word_columns(n))
    return [Frequent(row[:-1], row[-1]) for row in rows]


def _floor(connection: Connection, rows: str, n: int, limit: int) -> int:
    """A count that `limit` n-grams reach, even if some of the highest rows differ only in case.

    Any rows give such a count. The first give a high one, since common words have low ids.
    """
    size = min(4 * limit, 2**60)
    highest = f"SELECT * FROM ({rows} LIMIT {_FIRST_ROWS + size}) ORDER BY count DESC LIMIT {size}"
    sums = f"SELECT sum(count) FROM ({highest}) GROUP BY {word_columns(n)} ORDER BY 1 DESC"
    return connection.value(f"SELECT ({sums} LIMIT 1 OFFSET {limit - 1})") or 0


def neighbours(
    database: Database, phrase: list[Place], limit: int | None, *, before: bool, ignore_case: bool
) -> list[Neighbour]:
    places = [None, *phrase] if before else [*phrase, None]
    if len(places) > database.settings.order:
        raise OptionError(
            f"The neighbours of this phrase need order {len(places)}, and this store counts up to "
            f"order {database.settings.order}. Use a shorter phrase, or `collocates`."
        )
    with database.reading() as connection:
        ngrams = ngram_counts(connection, places, ALL_WORDS, ignore_case=ignore_case)
        words = f"SELECT w{1 if before else len(places)}, count FROM ({ngrams})"
        rows = run_query(connection, "neighbours", bounds(limit), neighbours=words)
    return list(map(Neighbour._make, rows))


def stats(database: Database, allowed: WordFilter, *, ignore_case: bool) -> WordStats:
    with database.reading() as connection:
        counted = ngram_counts(connection, [None], allowed, ignore_case=ignore_case)
        rows = run_query(connection, "stats", counted=counted)
    types, tokens, hapaxes, _ = rows[-1] if rows else (0, 0, 0, 0)
    return WordStats(tokens, types, hapaxes, {row[0]: row[-1] for row in rows})


def uncertain(
    database: Database, n: int, values: dict[str, int], *, ignore_case: bool
) -> list[Uncertainty]:
    if database.checked_order(n) == 1:
        raise OptionError("Unigrams have no context. Use order 2 or higher.")
    key = word_columns(n - 1)
    with database.reading() as connection:
        if ignore_case:
            ngrams = ngram_counts(connection, [None] * n, ALL_WORDS, ignore_case=True)
            context = key
        else:  # Grouped by id, the rows need no sorting, and only the contexts are spelled.
            ngrams = f"SELECT * FROM counts_{n}"
            context = ", ".join(spelled(f"ngrams.w{place}") for place in range(1, n))
        rows = run_query(connection, "uncertain", values, ngrams=ngrams, context=context, key=key)
    return [Uncertainty(row[:-3], *row[-3:]) for row in rows]

"""The figures that each plot shows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..database.handle import Database
from ..errors import EmptyStoreError
from ..models.comparison import Comparison
from ..models.explanation import Explanation
from ..text.marks import UNKNOWN_ID
from .kept_text import Integers, KeptText

_POINTS = 400


class Series(NamedTuple):
    """One curve of a chart: its `name` in the legend, and its points' `x` and `y`.

    `style` is "line", "dots", "both", "guide" (a line to compare with) or "bars".
    """

    name: str
    x: Sequence[float]
    y: Sequence[float]
    style: str = "line"


@dataclass(frozen=True)
class Chart:
    """What `Store.plot` drew: its title, the axes' labels and the curves in `series`.

    Attributes:
        logarithmic: The axes that have a logarithmic scale: "", "y" or "xy".
        ticks: Labels for places on the x axis.
        notes: Labels for single points, as (x, y, text).
    """

    title: str
    x_label: str
    y_label: str
    series: list[Series]
    logarithmic: str = ""
    ticks: dict[int, str] = field(default_factory=dict)
    notes: list[tuple[float, float, str]] = field(default_factory=list)


def _spaced(highest: int, points: int = _POINTS) -> Integers:
    """Whole numbers from 1 up that are evenly spaced on a logarithmic axis."""
    return np.unique(np.geomspace(1, highest, points).round().astype(np.int64))


def _require(rows: Sequence[object]) -> None:
    if not rows:
        raise EmptyStoreError("There is nothing to plot: the store is empty. Ingest some text.")


def zipf(database: Database) -> Chart:
    """Each word's count by its rank, beside Zipf's law."""
    query = "SELECT word, count FROM vocabulary WHERE id > ? AND count ORDER BY count DESC, word"
    with database.reading() as connection:
        rows = connection.rows(query, [UNKNOWN_ID])
    _require(rows)
    ranks = _spaced(len(rows)).tolist()
    counts = [rows[rank - 1][1] for rank in ranks]
    scale = float(np.median(np.multiply(ranks, counts)))
    series = [
        Series("words", ranks, counts),
        Series("count ∝ 1 / rank", [1, len(rows)], [scale, scale / len(rows)], "guide"),
    ]
    notes = [(r, rows[r - 1][1], rows[r - 1][0]) for r in _spaced(len(rows), 9).tolist()[:-1]]
    return Chart("Word frequency by rank", "rank", "count", series, "xy", notes=list(notes))


def growth(database: Database) -> Chart:
    """Distinct words by tokens read, over the kept text."""
    with database.reading() as connection:
        text = KeptText(connection)
        never = np.iinfo(np.int64).max
        first_seen, tokens = np.full(text.id_limit(), never), 0
        for block in text.blocks():
            words = block[block >= UNKNOWN_ID]
            np.minimum.at(first_seen, words, np.arange(tokens, tokens + len(words)))
            tokens += len(words)
    read = np.unique(np.linspace(0, tokens, _POINTS).round().astype(np.int64))
    types = np.searchsorted(np.sort(first_seen), read)
    series = [Series("distinct words", read.tolist(), types.tolist())]
    return Chart("Vocabulary growth", "tokens read", "distinct words", series)


def counts_of_counts(database: Database) -> Chart:
    """How many n-grams have each count, for each order."""
    query = "SELECT count, ngrams FROM counts_of_counts WHERE n = ? ORDER BY count"
    series = []
    with database.reading() as connection:
        for n in range(1, database.settings.order + 1):
            if rows := connection.rows(query, [n]):
                counts, ngrams = zip(*rows, strict=True)
                series.append(Series(f"{n}-grams", counts, ngrams, "dots"))
    _require(series)
    return Chart("Counts of counts", "count", "n-grams with that count", series, "xy")


def perplexity(rows: Iterable[Comparison]) -> Chart:
    """Perplexity by order, a curve for each estimator."""
    by_name: dict[str, dict[int, float]] = {}
    for row in rows:
        by_name.setdefault(row.name, {})[row.order] = row.perplexity
    series = [Series(name, list(at), list(at.values()), "both") for name, at in by_name.items()]
    ticks = {order: str(order) for at in by_name.values() for order in at}
    return Chart("Perplexity by order and estimator", "order", "perplexity", series, "y", ticks)


def delta_search(perplexities: dict[float, float], best: float) -> Chart:
    """Held-out perplexity by δ, with the best marked."""
    deltas = sorted(perplexities)
    series = [
        Series("add-δ", deltas, [perplexities[delta] for delta in deltas]),
        Series(f"best: δ = {best:.3g}", [best], [perplexities[best]], "both"),
    ]
    return Chart("The search for δ", "δ", "held-out perplexity", series, "xy")


def surprisal(rows: Sequence[Explanation]) -> Chart:
    """The bits that each token of a sentence costs."""
    by_cause: dict[str, dict[int, float]] = {}
    for place, row in enumerate(rows):
        cause = "unknown word" if row.unknown else f"{row.order}-gram seen"
        by_cause.setdefault(cause, {})[place] = float(-row.logprob / np.log10(2))
    series = [Series(k, list(at), list(at.values()), "bars") for k, at in sorted(by_cause.items())]
    ticks = {place: row.token for place, row in enumerate(rows)}
    notes = [(place, 0.0, "∞") for place, row in enumerate(rows) if not row.probability]
    return Chart("Surprisal by token", "", "bits", series, ticks=ticks, notes=list(notes))

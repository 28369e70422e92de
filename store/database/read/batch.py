"""The evidence for every token of a text, fetched in bulk and once however many models ask."""

from collections import defaultdict
from collections.abc import Hashable
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...counting.tallies import Places, Tally, distinct, starts_run
from ...counting.windows import windows
from ...estimators.evidence import Context, FollowerHistogram, Kind, Level
from ...runtime.cache import BoundedCache
from ...text.marks import NO_WORD, START_ID, UNKNOWN_ID, Ids
from ..handle import Database
from ..schema import order_tables
from ..sqlite.bulk import parse_integers
from ..sqlite.connection import Connection
from ..tables.counts import fetch_aggregates, fetch_counts, fetch_cuts, level_query
from .backoff import HistogramCache, HistogramKey, as_histogram
from .halves import in_halves
from .remembered import for_revision

_FEW_TOKENS = 128
_MOST_REMEMBERED = 30_000
_UNSEEN = "0 0 0 0 0"


def _met() -> dict[tuple[int, Kind], BoundedCache[tuple[int, ...], str]]:
    """For each order, what `level_query` gave for the n-grams of earlier short texts."""
    return defaultdict(partial(BoundedCache, _MOST_REMEMBERED))


class _Order(NamedTuple):
    """A level, with its distinct contexts and the place of each token's among them."""

    level: Level
    contexts: Tally
    followers: NDArray[np.int64]
    places: Places


def _by_token(values: NDArray[Any], places: Places) -> NDArray[np.float64]:
    """Give each token its column. The place -1 gives zeros."""
    padded = np.zeros((len(values), values.shape[1] + 1))
    padded[:, :-1] = values
    return padded.take(places, axis=1)


class TextEvidence:
    def __init__(self, database: Database, connection: Connection, stamp: int, ids: Ids) -> None:
        self._met = for_revision(database, stamp, _met)
        self._connection = connection
        self._in_halves = partial(in_halves, database, connection)
        self._store_order = database.settings.order
        self._ids = ids
        self._predicted = np.flatnonzero(self._ids > START_ID)
        self.unknown: NDArray[np.bool_] = self._ids[self._predicted] == UNKNOWN_ID
        self._orders: dict[tuple[int, Kind], _Order] = {}
        self._histograms: dict[Hashable, FollowerHistogram] = {}
        self._cuts: dict[int, NDArray[np.float64]] = {}

    def levels(
        self,
        kinds: tuple[Kind, ...],
        cutoffs: tuple[int, ...] | None,
        cache: HistogramCache,
        *,
        with_cut: bool,
    ) -> list[Level]:
        """Each order's evidence as arrays. With `cutoffs`, also what backing off needs."""
        levels: list[Level] = []
        if len(self._predicted) <= _FEW_TOKENS and any(
            order not in self._orders for order in enumerate(kinds, 1)
        ):
            self._fetch_few(kinds)
        for n, kind in enumerate(kinds, 1):
            if (n, kind) not in self._orders:
                self._orders[n, kind] = self._fetch(n, kind, levels[-1] if levels else None)
            level, contexts, _, places = self._orders[n, kind]
            if with_cut and n > 1:
                if n not in self._cuts:
                    cuts = fetch_cuts(
                        self._connection, order_tables(n, self._store_order), contexts
                    )
                    self._cuts[n] = _by_token(cuts, places)[0]
                level = level._replace(cut=self._cuts[n])
            levels.append(level)
        for n, cutoff in enumerate(cutoffs or (), 1):
            key = HistogramKey(self._store_order, kinds[:n], cutoff)
            next_cutoff = (cutoffs or ())[n : n + 1]
            name = key, kinds[n : n + 1], next_cutoff
            if name not in self._histograms:
                # A token that the next order keeps never backs off to this one.
                reached = levels[n].occurrences < next_cutoff[0] if next_cutoff else slice(None)
                self._histograms[name] = self._histogram(key, reached, cache)
            levels[n - 1] = levels[n - 1]._replace(histogram=self._histograms[name])
        return levels

    def _histogram(
        self, key: HistogramKey, reached: NDArray[np.bool_] | slice, cache: HistogramCache
    ) -> FollowerHistogram:
        _, contexts, followers, places = self._orders[len(key.kinds), key.kinds[-1]]
        wanted = np.zeros(len(followers) + 1, bool)
        wanted[places[reached]] = True
        histograms = cache.fetch(self._connection, key, contexts, followers * wanted[:-1])
        # Every token has the empty context, so plain numbers do there.
        return as_histogram(
            _by_token(histograms, places) if len(contexts) else histograms[:, 0].tolist()
        )

    def _fetch_few(self, kinds: tuple[Kind, ...]) -> None:
        """As `_fetch`, for a text so short that sorting would cost more than it saves."""
        ngrams = windows(self._ids, len(kinds)).take(self._predicted, axis=1)
        words, texts = ngrams.tolist(), list[str]()
        is_live = [True] * len(self._predicted)
        for n, kind in enumerate(kinds, 1):
            met, keys = self._met[n, kind].entries(), list(zip(*words[-n:], strict=True))
            if missing := [key for key in compress(keys, is_live) if key not in met and key[0]]:
                query = level_query(order_tables(n, self._store_order), kind)
                met.update({row[:-1]: row[-1] for row in query.run_few(self._connection, missing)})
            texts += (found := [met.get(key, _UNSEEN) for key in keys])
            # The next order's context is this order's n-gram of the token before, or else `<s>`.
            before = zip([_UNSEEN, *found], words[-2] if n < len(kinds) else (), strict=False)
            is_live = [text[0] != "0" or word == START_ID for text, word in before]
        figures = parse_integers(" ".join(texts)).reshape(len(kinds), -1, 5).transpose(0, 2, 1)
        present, places = ngrams != NO_WORD, np.arange(len(self._predicted))
        for n, (count, *context) in enumerate(figures.astype(np.float64, order="C"), 1):
            level = Level(count, Context(*context), present[-n])
            self._orders[n, kinds[n - 1]] = _Order(level, ngrams[-n:-1], figures[n - 1, 2], places)
        # Every token has the one empty context.
        level, contexts, followers, _ = self._orders[1, kinds[0]]
        self._orders[1, kinds[0]] = _Order(level, contexts[:, :1], followers[:1], 0 * places)

    def _fetch(self, n: int, kind: Kind, lower: Level | None) -> _Order:
        tables = order_tables(n, self._store_order)
        ngrams = windows(self._ids, n).take(self._predicted, axis=1)
        present = ngrams[0] != NO_WORD
        # A context is seen only if its suffix is, and the same goes for an n-gram.
        is_live = present & (lower.context.total > 0) if lower else present
        if lower:  # The context is also the shorter n-gram of the token before.
            is_live[1:] &= (lower.occurrences[:-1] > 0) | (ngrams[-2, 1:] == START_ID)
        live = np.flatnonzero(is_live)
        ngrams, places = distinct(ngrams.take(live, axis=1))
        starts = starts_run(ngrams[:-1])
        contexts, owners = ngrams[:-1, starts], starts.cumsum() - 1
        aggregates = self._in_halves(
            lambda at, keys: fetch_aggregates(at, tables, (kind,), keys), contexts
        )
        possible = np.ones(len(starts), bool)
        if lower:
            possible[places] = lower.occurrences.take(live) > 0
        possible &= aggregates[0].take(owners) > 0
        counts = np.zeros(len(starts))
        counts[possible] = self._in_halves(
            lambda at, keys: fetch_counts(at, tables, (kind,), keys), ngrams[:, possible]
        )[0]
        occurrences, context_places = np.zeros(len(present)), np.full(len(present), -1)
        occurrences[live], context_places[live] = counts.take(places), owners.take(places)
        level = Level(occurrences, Context(*_by_token(aggregates, context_places)), present)
        return _Order(level, contexts, aggregates[1], context_places)

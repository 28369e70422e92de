"""A model after one context, built on the same model after the next shorter context."""

from collections.abc import Callable, Hashable
from functools import partial
from math import inf
from typing import NamedTuple, TypeVar

import numpy as np

from ...counting.changes import LAST_BUCKET
from ...database.read.backoff import HistogramCache, HistogramKey
from ...database.read.followers import Counts, Followers
from ...database.schema import HEAVY_FOLLOWERS
from ...database.tables.counts import fetch_cuts
from ...database.tables.words import count_words
from ...estimators.evidence import Context, Level
from ...estimators.recursion import Formula, OfCount, Split
from ...runtime.cache import BoundedCache
from ...text.marks import UNKNOWN, UNKNOWN_ID
from ..store_snapshot import StoreSnapshot

T = TypeVar("T")

# An estimator that is not linear is tried at every count, if the words left have no more than this.
_MOST_TRIED = 1 << 17
_MOST_CONTEXTS = 4000
# How many words' probabilities, and how many rankings, are kept for a context and for the unigrams.
_MOST_WORDS, _MOST_UNIGRAMS = 256, 100_000
_MOST_RANKINGS, _MOST_UNIGRAM_RANKINGS = 4, 1000
_DEEPEST_KEPT = 64
_LONG_SCAN, _DEPTH_OF_LONG_SCANS = 1000, 128

NO_FOLLOWERS = Context(0, 0, 0, 0)


class Ranking(NamedTuple):
    """Likely words, and a probability that no other exceeds: None if there is no other.

    With `is_even`, the others follow no context that has weight.
    """

    ids: list[int]
    bound: float | None
    is_even: bool


class _Splits(dict[int, tuple[float, float]]):
    """Alpha and gamma by count. A context has far fewer different counts than followers."""

    __slots__ = ("_split",)

    def __init__(self, split: Split) -> None:
        self._split = split

    def __missing__(self, count: int) -> tuple[float, float]:
        alpha, gamma = self._split(count)
        found = self[count] = float(alpha), float(gamma)
        return found


class After:
    """It holds for one revision, and threads share it. So each call brings its own snapshot."""

    def __init__(
        self,
        formula: Formula,
        followers: Followers,
        level: Level,
        counts: Counts | None,
        shorter: "After | None",
    ) -> None:
        """`counts` are those of all the followers, if they have been read."""
        self.formula, self.followers, self.level, self.shorter = formula, followers, level, shorter
        self._kept: OfCount | None
        self.split, self._kept = formula.splitter(
            followers.tables.n, level, shorter._kept if shorter else None
        )
        self._splits = _Splits(self.split)
        self._is_whole, self._counts = counts is not None, counts or {}
        self._most_words = _MOST_WORDS if shorter else _MOST_UNIGRAMS
        self._probabilities: BoundedCache[int, float] = BoundedCache(self._most_words)
        self._rankings: BoundedCache[Hashable, Ranking] = BoundedCache(
            _MOST_RANKINGS if shorter else _MOST_UNIGRAM_RANKINGS
        )

    def probabilities(self, snapshot: StoreSnapshot, ids: list[int]) -> dict[int, float]:
        """Of these words, and perhaps of others."""
        known = self._probabilities.entries() if len(ids) <= self._most_words else {}
        if missing := [word for word in ids if word not in known]:
            counts, splits = self._counts_of(snapshot, missing), self._splits
            if self.shorter:
                below = self.shorter.probabilities(snapshot, missing)
            else:
                below = dict.fromkeys(missing, self.formula.uniform)
            for word in missing:
                alpha, gamma = splits[counts.get(word, 0)]
                known[word] = alpha + gamma * below[word]
        return known

    def _counts_of(self, snapshot: StoreSnapshot, ids: list[int]) -> Counts:
        counts = self._counts
        if self._is_whole or not (missing := [word for word in ids if word not in counts]):
            return counts
        return counts | self.followers.counts(snapshot.connection, missing)

    def ranking(
        self, snapshot: StoreSnapshot, depth: int, prefixes: tuple[str, ...], lowest: int = 1
    ) -> Ranking:
        """Look `depth` words deep at each order from `lowest` up."""
        kept = self._rankings.entries() if depth <= _DEEPEST_KEPT else {}
        if (key := (depth, prefixes, lowest)) not in kept:
            kept[key] = self._rank(snapshot, depth, prefixes, lowest)
        return kept[key]

    def _rank(
        self, snapshot: StoreSnapshot, depth: int, prefixes: tuple[str, ...], lowest: int
    ) -> Ranking:
        ids, below, is_even = lower = self.ranking_below(snapshot, depth, prefixes, lowest)
        if below is None:
            return lower
        is_read = self.followers.tables.n >= lowest
        best, limit = self.best(snapshot, depth, prefixes if is_read else ())
        least = 0
        if is_read and not self.shorter:
            best += [UNKNOWN_ID] * UNKNOWN.startswith(prefixes)
            uncounted = snapshot.vocabulary_size - self.level.context.followers
            least = int(uncounted == (UNKNOWN_ID not in self._counts_of(snapshot, [UNKNOWN_ID])))
        ids = list({*ids, *best})
        if limit < least:
            return Ranking(ids, None, is_even=False)
        bound, is_even = self.highest(least, limit, below), is_even and not limit
        if len(ids) > depth and not is_even:
            probabilities = self.probabilities(snapshot, ids)
            ids.sort(key=probabilities.__getitem__, reverse=True)
            ids, bound = ids[:depth], max(bound, probabilities[ids[depth]])
        return Ranking(ids, bound, is_even)

    def ranking_below(
        self, snapshot: StoreSnapshot, depth: int, prefixes: tuple[str, ...], lowest: int = 1
    ) -> Ranking:
        """The shorter context's, unless no weight reaches it."""
        if self.shorter and (not self.formula.estimator.is_linear or self._splits[0][1]):
            return self.shorter.ranking(snapshot, depth, prefixes, lowest)
        return Ranking([], self.formula.uniform, is_even=True)

    def highest(self, least: int, limit: int, below: float) -> float:
        """The most that a word can have with a count in this range, and `below` an order down."""
        if self.formula.estimator.is_linear:
            # It need not rise with a small count, but does with a larger one.
            splits = map(self._splits.__getitem__, [*range(least, min(limit, LAST_BUCKET)), limit])
            return max([alpha + gamma * below for alpha, gamma in splits])
        if limit > _MOST_TRIED or below == inf:
            return inf
        alpha, gamma = self.split(np.arange(least, limit + 1.0))
        return float(np.max(alpha + gamma * below))

    def best(
        self, snapshot: StoreSnapshot, depth: int, prefixes: tuple[str, ...]
    ) -> tuple[list[int], int]:
        """The commonest followers, and a count that no other exceeds: 0 if there is no other."""
        ids: list[int] = []
        limit = 0
        for prefix in prefixes if self.level.context.followers else ():
            counts = self._commonest(snapshot, depth, prefix)
            if len(counts) > depth:
                *best, left = sorted(counts, key=counts.__getitem__, reverse=True)[: depth + 1]
                ids, limit = ids + best, max(limit, counts[left])
            else:
                ids += counts
        return ids, limit

    def _commonest(self, snapshot: StoreSnapshot, depth: int, prefix: str) -> Counts:
        """More than `depth` of them, if there are."""
        if self._is_whole and not prefix:
            return self._counts
        connection, size = snapshot.connection, self.level.context.followers
        # A long scan is not worth repeating for the sake of a shorter list.
        limit = 1 + (max(depth, _DEPTH_OF_LONG_SCANS) if size > _LONG_SCAN else depth)

        def fetch() -> Counts:
            if not prefix:
                return self.followers.best(connection, limit, self.level.context)
            words = snapshot.remembered(("words", prefix), partial(count_words, connection, prefix))
            return self.followers.best_with_prefix(
                connection, limit, prefix, scan_words=words <= size
            )

        counts = self.shared(snapshot, (limit, prefix), fetch)
        if not self._is_whole:
            self._counts = counts
        return counts

    def shared(self, snapshot: StoreSnapshot, key: Hashable, fetch: Callable[[], T]) -> T:
        """Fetch, and remember the answer for all the store's models if the context is heavy."""
        if self.level.context.followers < HEAVY_FOLLOWERS:
            return fetch()
        return snapshot.remembered((self.followers, key), fetch)


class Contexts:
    """One model's contexts at one revision. The heavy ones are kept."""

    def __init__(self, formula: Formula, histograms: HistogramCache) -> None:
        self._formula, self._histograms = formula, histograms
        self._kinds = formula.estimator.kinds()
        self._heavy = BoundedCache[tuple[int, ...], After](_MOST_CONTEXTS)

    def find(self, snapshot: StoreSnapshot, context: tuple[int, ...]) -> After:
        """If the estimator skips unseen contexts, this is for the longest end that was seen."""
        heavy = self._heavy.entries()
        if context in heavy:
            return heavy[context]
        formula, connection, n = self._formula, snapshot.connection, len(context) + 1
        shorter = self.find(snapshot, context[1:]) if context else None
        followers = Followers(snapshot.database.tables(n), self._kinds[n - 1], context)
        counts: Counts | None
        aggregates, counts = NO_FOLLOWERS, {}
        if not shorter or (
            shorter.followers.context == context[1:] and shorter.level.context.total
        ):
            aggregates, counts = followers.summary(connection)
        if shorter and not aggregates.total and formula.estimator.skips_unseen:
            return shorter
        histogram = cut = None
        if formula.cutoffs:
            key = HistogramKey(
                snapshot.database.settings.order, self._kinds[:n], formula.cutoffs[n - 1]
            )
            histogram = self._histograms.fetch_one(connection, key, context, aggregates.followers)
        if formula.needs_cut and context:
            cut = fetch_cuts(connection, followers.tables, np.array([context]).T).item()
        after = After(
            formula, followers, Level(0, aggregates, True, histogram, cut), counts, shorter
        )
        if aggregates.followers >= HEAVY_FOLLOWERS or not context:
            heavy[context] = after
        return after

"""Counting a cache's words and bigrams, each worth less the longer ago it came.

A `rate` is what a word's worth is multiplied by when another is cached. Time is counted in those.
"""

from bisect import bisect
from collections import Counter
from math import ceil, log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..counting.tallies import sort_order, starts_run
from ..estimators.search import Floats
from .scores import Flags

Numbers = NDArray[np.int64]


class Recent(NamedTuple):
    """The worth of a word's occurrences and of all words'. Then the same after the latest word.

    Then that of its class's words, the class's probability, and the word's usual share of it.
    """

    hits: Any
    total: Any
    pair_hits: Any = 0.0
    pair_total: Any = 0.0
    class_total: Any = 0.0
    of_class: Any = 0.0
    share: Any = 0.0


def total_worth(held: Any, rate: float) -> Any:
    return held if rate == 1 else (1 - rate**held) / (1 - rate)


def worth_of_each(held: int, rate: float) -> Floats:
    """Oldest first."""
    return rate ** np.arange(held - 1.0, -1, -1)


def worths_along(keys: Numbers, enters: Flags, held: Numbers, rates: list[float]) -> list[Floats]:
    """At each token, the worth of the entries with its key among the `held` latest."""
    # Sorted by key and then time, a window is one range, and memory is read in order.
    ranked = sort_order(keys[None])
    owners, now = starts_run(keys.take(ranked)[None]).cumsum(), enters.cumsum() - enters
    stamps, is_entry = owners * 2 * len(keys) + now.take(ranked), enters.take(ranked)
    entries = stamps[is_entry]
    ends, starts = is_entry.cumsum() - is_entry, np.searchsorted(entries, stamps - held[ranked])
    found, worths = np.flatnonzero(ends > starts), []
    first, last, latest = starts[found], ends[found] - 1, stamps[found] - 1
    for rate in rates:
        worths.append(worth := np.zeros(len(keys)))
        if rate == 1:
            worth[ranked] = ends - starts
        else:
            sums = _running_worths(entries, rate, len(keys))
            too_old = (sums[first] - 1) * rate ** (latest - entries[first])
            worth[ranked[found]] = sums[last] * rate ** (latest - entries[last]) - too_old
    return worths


def _running_worths(times: Numbers, rate: float, longest: int) -> Floats:
    """What each entry and those before it are worth at its time, up to a gap of `longest`."""
    # What is older than this would be lost in rounding.
    horizon = min(longest, ceil(log((1 - rate) * 2.0**-55, rate)))
    powers, sums = rate ** np.arange(horizon), np.ones(len(times))
    at, reach = np.arange(len(times)), 1
    # Each round doubles how many entries are in a sum.
    while len(at := at[at.searchsorted(reach) :]):
        gaps = times.take(at) - times.take(at - reach)
        at, gaps = at[gaps < horizon], gaps[gaps < horizon]
        sums[at] += sums.take(at - reach) * powers.take(gaps)
        reach *= 2
    return sums


def along_text(
    words: Numbers, enters: Flags, held: Numbers, rates: list[float], *, pairs: bool
) -> list[Recent]:
    """For each rate, the figures at every token, when the cache holds the `held` latest words."""
    columns = [
        worths_along(words, enters, held, rates),
        [total_worth(held, rate) for rate in rates],
    ]
    if pairs:
        latest = np.append(0, words[enters])[enters.cumsum() - enters]
        bigrams = latest * (int(words.max(initial=0)) + 1) + words
        columns += [
            worths_along(keys, enters, (held - 1).clip(0), rates) for keys in (bigrams, latest)
        ]
    return [Recent(*figures) for figures in zip(*columns, strict=True)]


def after_text(words: Numbers, rate: float, *, pairs: bool) -> Recent:
    """The figures of each word, numbered from 0, once all of these are cached."""
    worths = worth_of_each(len(words), rate)
    recent = Recent(np.bincount(words, worths), total_worth(len(words), rate))
    if not pairs:
        return recent
    worths = worths[1:] * (words[:-1] == words[-1:])
    return Recent(*recent[:2], np.bincount(words[1:], worths, len(recent.hits)), worths.sum())


class Recall:
    """Spells one text's cache as a short string, without what cannot matter, so that states merge.

    A word that comes once is never a hit, so all those share a letter.
    """

    def __init__(self, tokens: list[str], size: int, *, in_order: bool) -> None:
        repeated = (token for token, count in Counter(tokens).items() if count > 1)
        self._letters = {token: chr(number) for number, token in enumerate(repeated, 1)}
        self._size = size
        self._in_order = in_order or len(tokens) > size

    def added(self, recent: str, token: str) -> str:
        letter = self._letters.get(token, "\0")
        if self._in_order:
            return (recent + letter)[-self._size :]
        at = bisect(recent, letter)
        return recent[:at] + letter + recent[at:]

    def figures(self, recent: str, token: str, rates: list[float]) -> list[tuple[float, ...]]:
        """The first four fields of a `Recent`, for each rate in turn."""
        letter, latest = self._letters.get(token), recent[-1:].strip("\0")
        hits = _ages(recent, letter) if letter else []
        followers = [age - 1 for age in _ages(recent, latest) if age] if latest else []
        pairs = [age for age in followers if age in hits]
        return [
            (
                _sum(hits, rate),
                total_worth(len(recent), rate),
                _sum(pairs, rate),
                _sum(followers, rate),
            )
            for rate in rates
        ]


def worth_of(recent: str, letter: str, rates: list[float]) -> list[float]:
    ages = _ages(recent, letter)
    return [_sum(ages, rate) for rate in rates]


def _sum(ages: list[int], rate: float) -> float:
    return sum([rate**age for age in ages]) if ages else 0.0


def _ages(recent: str, letter: str) -> list[int]:
    ages, at = [], len(recent)
    while (at := recent.rfind(letter, 0, at)) >= 0:
        ages.append(len(recent) - 1 - at)
    return ages

"""How likely a word is that no store has: a character model of the words that they do have.

It is counted in arrays, since a store for it would take longer to fill than all else that the
first correction does. An n-gram is one number, with a digit for each letter and 0 before `<s>`.
"""

import math
from collections import defaultdict
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...counting.changes import bucket_sizes, context_terms
from ...counting.tallies import starts_run
from ...counting.windows import windows
from ...estimators.evidence import Context, Statistics
from ...estimators.kneser_ney import KneserNeyEstimator
from ...runtime.cache import BoundedCache
from ...text.marks import END_ID, START_ID, UNKNOWN_ID
from ..letters import code_points

_ORDER = 5
_LONGEST_AFFIX, _SHORTEST_STEM = 5, 3
# How many common words show whether an affix is freely added.
_STEMS = 100
# The alpha of an n-gram that was never seen, and the gamma of such a context.
_UNLISTED = np.array([0.0, 1.0])[:, None, None]


class Affixes(NamedTuple):
    """The log10 of the percentages of words that take a word's suffix and its prefix, else 0."""

    suffixed: float = 0.0
    prefixed: float = 0.0
    # The known word that is left without the commoner of them.
    stem: str = ""


class NewWords:
    """The log10 probability that a token is a word never seen, and is spelled as it is."""

    def __init__(self, words: list[str], singletons: int, tokens: int) -> None:
        """The commonest `words` come first."""
        # Good-Turing's estimate, kept off 0 and 1 for tiny stores.
        self._rate = math.log10(min((singletons + 1) / (tokens + 1), 0.1))
        words = list(dict.fromkeys(map(str.lower, words)))
        self._words = set(words)
        self._percentages = BoundedCache[tuple[str, str, str], float](20_000)
        # By their last two letters, since `use` does not take `ing` as `ask` does.
        self._stems = defaultdict(list, {"": words[300 : 300 + 4 * _STEMS]})
        for word in words[:20_000]:
            if len(word) >= _SHORTEST_STEM and len(self._stems[word[-2:]]) < _STEMS:
                self._stems[word[-2:]].append(word)
        letters = np.flatnonzero(np.bincount(code_points("".join(words))))
        self._base = UNKNOWN_ID + 1 + len(letters)
        # By code point. The last stands for all higher ones.
        self._ids = np.full(letters[-1] + 2, UNKNOWN_ID, np.int32)
        self._ids[letters] = np.arange(UNKNOWN_ID + 1, self._base)
        self._ids[[START_ID, END_ID]] = START_ID, END_ID
        self._tabulate(self._ngrams(words), len(letters) + 2)

    def _tabulate(self, longest: NDArray[Any], letters: int) -> None:
        """List all the n-grams with their alphas, and all the contexts with their gammas."""
        orders: list[tuple[NDArray[Any], NDArray[np.int64]]] = []
        ngrams, counts = np.unique(longest, return_counts=True)
        for n in range(_ORDER, 0, -1):
            span = self._base ** (n - 1)
            short = np.searchsorted(ngrams, span)
            orders.insert(0, (ngrams[short:], counts[None, short:]))
            # A suffix counts the letters seen before it. What starts with `<s>` keeps its count.
            suffixes = np.append(np.repeat(ngrams[:short], counts[:short]), ngrams[short:] % span)
            ngrams, counts = np.unique(suffixes, return_counts=True)
        buckets = [dict(enumerate(bucket_sizes(counts)[0].tolist(), 1)) for _, counts in orders]
        estimator = KneserNeyEstimator(_ORDER, modified=True)
        smoothers = estimator.smoothers(Statistics(letters, buckets))
        keys, figures = list[NDArray[Any]](), list[NDArray[np.float64]]()
        for (ngrams, counts), smoother in zip(orders, smoothers, strict=True):
            is_first = starts_run(ngrams[None] // self._base)
            sums = np.add.reduceat(context_terms(counts), np.flatnonzero(is_first), axis=1)
            alphas, gammas = smoother.alpha_gamma(
                counts[0], Context(*sums[:, is_first.cumsum() - 1])
            )
            # A context is listed as an n-gram whose last digit is 0, which no letter has.
            keys += ngrams, ngrams[is_first] // self._base * self._base
            figures += alphas, gammas[is_first]
        order = np.concatenate(keys).argsort(kind="stable")
        self._keys, self._figures = np.concatenate(keys)[order], np.concatenate(figures)[order]
        self._uniform = 1 / letters
        self._spans = np.array([[self._base**n] for n in range(_ORDER + 1)], longest.dtype)

    def logprobs(self, words: list[str]) -> list[tuple[float, float]]:
        """That of each word, and that of its least likely letter."""
        if not words:
            return []
        words = list(map(str.lower, words))
        ngrams = self._ngrams(words) % self._spans[1:]
        wanted = np.array([ngrams, ngrams - ngrams % self._base])
        places = self._keys.searchsorted(wanted, "right") - 1
        # Near a word's start there is no n-gram of the higher orders.
        is_listed = (self._keys[places] == wanted) & (ngrams >= self._spans[:-1])
        probabilities = self._uniform
        for alpha, gamma in zip(
            *np.where(is_listed, self._figures[places], _UNLISTED), strict=True
        ):
            probabilities = alpha + gamma * probabilities
        letters = iter(np.log10(probabilities).tolist())
        spelled = (list(islice(letters, len(word) + 1)) for word in words)
        return [(self._rate + sum(each), min(each)) for each in spelled]

    def affixes(self, word: str) -> Affixes:
        """A word may have both, as `unfriended` has."""
        word = word.lower()
        suffixed, prefixed = self._suffixed(word), (0.0, "")
        for size in range(2, min(_LONGEST_AFFIX, len(word) - _SHORTEST_STEM) + 1):
            rest = word[size:]
            inner, stem = (math.inf, rest) if rest in self._words else self._suffixed(rest)
            if stem and (share := self._taking(word[:size], "", "")):
                prefixed = max(prefixed, (min(share, inner), stem))
        return Affixes(suffixed[0], prefixed[0], max(suffixed, prefixed)[1])

    def _suffixed(self, word: str) -> tuple[float, str]:
        """The `_taking` of its commonest suffix, and the known word before that."""
        best = 0.0, ""
        for size in range(1, min(_LONGEST_AFFIX, len(word) - _SHORTEST_STEM) + 1):
            stem = word[:-size]
            if stem in self._words and (share := self._taking("", stem[-2:], word[-size:])):
                best = max(best, (share, stem))
        return best

    def _taking(self, prefix: str, ending: str, suffix: str) -> float:
        """The log10 of the percentage of common words with an ending that take an affix."""
        known, key = self._percentages.entries(), (prefix, ending, suffix)
        if key not in known:
            stems = self._stems.get(ending, ())
            found = len(self._words.intersection([f"{prefix}{stem}{suffix}" for stem in stems]))
            # The word that is asked about may be among them.
            known[key] = math.log10(1 + 100 * max(found - 1, 0) / (len(stems) + 5))
        return known[key]

    def _ngrams(self, words: list[str]) -> NDArray[Any]:
        """The longest n-gram that ends at each letter, and at each word's end."""
        start, end = chr(START_ID), chr(END_ID)
        ids = self._ids.take(code_points(start + (end + start).join(words) + end), mode="clip")
        # Thousands of letters, as in Chinese, need Python's integers.
        ngrams: Any = np.zeros(len(ids), np.int64 if self._base**_ORDER < 2**63 else object)
        for digits in windows(ids, _ORDER):
            ngrams *= self._base
            ngrams += digits
        return np.compress(ids != START_ID, ngrams)

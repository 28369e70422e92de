"""The trusted words of some stores, during one reading."""

import math
from typing import NamedTuple

from ...models.reading import Snapshot
from ..letters import caseless
from ..near_misses import most_for_slip, near_misses
from ..trust import Trust
from .index import SpellingIndex

# The words with one plain form: by lower-case form, each as written, with its count.
Forms = dict[str, dict[str, int]]


class Source(NamedTuple):
    """Some words of a store, which must have seen each `least` times, or the accepted words."""

    words: SpellingIndex
    store: Snapshot | None = None
    least: int = 0


class Lexicon:
    """An old index only suggests words. Its store says which it still has, and how often."""

    def __init__(self, sources: list[Source], trust: Trust, found: dict[str, Forms]) -> None:
        """`found` keeps what has been fetched, and may outlive this."""
        self._sources = [source for source in sources if len(source.words.counts)]
        self._trust = trust
        self._found = found
        self._sizes = {store: store.tokens() for _, store, _ in sources if store}
        self.tokens = sum(self._sizes.values()) + len(trust.accepted) + 1

    def forms(self, key: str) -> Forms:
        """The trusted words that have this plain form."""
        if (found := self._found.get(key)) is None:
            found = {}
            for index, store, least in self._sources:
                if counts := index.spelled(key):
                    if store and store.stamp != index.stamp:
                        counts = store.counts(list(counts))
                    for word in self._trust.offerable(counts):
                        if counts[word] >= least:
                            written = found.setdefault(caseless(word, self._trust.language), {})
                            written[word] = written.get(word, 0) + counts[word]
            self._found[key] = found
        return found

    def near(self, key: str, edits: int, floor: float, most: int) -> dict[str, float]:
        """As for an index, but in lower case, and by the log10 of a word's share of the text."""
        found, whole = dict[str, float](), math.log10(self.tokens)
        for source in self._sources:
            for word, weight in source.words.near(key, edits, floor + whole, most):
                found.setdefault(caseless(word, self._trust.language), weight - whole)
        return found

    def misspelt(self, counts: dict[str, int]) -> set[str]:
        """Those of some words, given with their counts, that a store has only by mistake."""
        rare = [word for word, count in counts.items() if count <= most_for_slip(word, self.tokens)]
        if not (rare := [word for word in rare if not self._trust.is_accepted(word)]):
            return set()
        # A habit in a personal store is no mistake, though the base may have it as one.
        base, *others = sorted(self._sizes, key=lambda store: -self._sizes[store])
        found = near_misses(rare, base)
        return found.difference(*(store.known_among(found) for store in others if found))

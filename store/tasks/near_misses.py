"""Telling the misspellings that any large corpus has, such as `seperate`, from its rare words."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from weakref import WeakKeyDictionary

from ..models.reading import Origin, Snapshot
from .letters import plain

# A word is rare if it was seen twice at most, or no more often than once in so many tokens.
_TOKENS_FOR_RARE = 1_000_000
# How many times as often the common word must have been seen.
_RATIO = 40
# Shorter words are near one another by chance.
_SHORTEST, _SHORTEST_BY_SOUND = 6, 8
_LAST_GH = re.compile(r"(?<=[nrtc]ou|lau)gh(?![tb])")


@lru_cache(10_000)
def sound(key: str) -> str:
    """The Metaphone code of a plain form. It is empty outside the Latin alphabet."""
    from jellyfish import metaphone

    # Metaphone takes a last `gh` for silent, where those who spell by ear write `enuf`.
    return metaphone(_LAST_GH.sub("f", key.replace("'", ""))) if key.isascii() else ""


def most_for_rare(tokens: int) -> int:
    """The highest count at which a word of so much text may be a mere misspelling."""
    return max(2, tokens // _TOKENS_FOR_RARE)


class _CommonWords:
    def __init__(self, store: Snapshot) -> None:
        self.tokens = store.tokens()
        self._by_length, self._by_sound = defaultdict(list), defaultdict(list)
        for word in store.seen_words(_RATIO * max(most_for_rare(self.tokens) // 4, 1)).split():
            if len(word) >= _SHORTEST - 1 and word.islower():
                self._by_length[len(word)].append(word)
                self._by_sound[sound(plain(word))].append(word)

    def like(self, word: str) -> list[str]:
        """Those one edit away, or that sound the same and share most of the letters."""
        from rapidfuzz import distance, process

        found = [
            other
            for length in range(len(word) - 1, len(word) + 2)
            for other, *_ in process.extract(
                word, self._by_length.get(length, ()), scorer=distance.OSA.distance, score_cutoff=1
            )
        ]
        if len(word) >= _SHORTEST_BY_SOUND and (code := sound(plain(word))):
            alike = self._by_sound.get(code, ())
            found += [one for one in alike if distance.Indel.normalized_distance(word, one) < 0.35]
        # Another first letter or another ending mostly makes another word.
        shared = (distance.Prefix.similarity(word, other) for other in found)
        return [
            other
            for other, size in zip(found, shared, strict=True)
            if 0 < size < min(len(word), len(other)) - 1 and word[-1] == other[-1]
        ]


_common: WeakKeyDictionary[Origin, _CommonWords] = WeakKeyDictionary()


def near_misses(words: Iterable[str], store: Snapshot) -> set[str]:
    """Those of the words that are rare in a store, and much like a word that is common there.

    Words with capitals are taken for names, and words that the store lacks are not judged.
    """
    tokens = store.tokens()
    judged = [word for word in words if len(word) >= _SHORTEST and word.islower()]
    counts = store.counts([*judged, *map(str.capitalize, judged)]) if judged else {}
    totals = {w: counts[w] + counts.get(w.capitalize(), 0) for w in judged if w in counts}
    rare = {word: total for word, total in totals.items() if total <= most_for_rare(tokens)}
    if not rare:
        return set()
    common = _common.get(store.origin)
    if not common or abs(tokens - common.tokens) > common.tokens / 10:
        common = _common[store.origin] = _CommonWords(store)
    like = {word: common.like(word) for word in rare}
    counts = store.counts(list({other for others in like.values() for other in others}))
    return {
        word
        for word, others in like.items()
        if any(counts.get(other, 0) >= _RATIO * max(rare[word], 1) for other in others)
    }

"""Finding a vocabulary's words by edit distance, and keeping up as the vocabulary grows."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...models.reading import Snapshot
from ..letters import code_points, plain

# Added words are indexed anew after each ingest. Past this many characters, they join the rest.
_MOST_ADDED = 20_000


def _letter_sets(keys: list[str]) -> NDArray[np.uint32]:
    """A bit for each letter that a key has. The keys are of one length. Letters may share a bit."""
    bits = np.uint32(1) << (code_points("".join(keys)) & 31)
    sets: NDArray[np.uint32] = np.bitwise_or.reduce(bits.reshape(len(keys), len(keys[0])), axis=1)
    return sets


class SpellingIndex:
    def __init__(self, words: Iterable[str]) -> None:
        # By plain form.
        self.words: dict[str, tuple[str, ...]] = {}
        for word in words:
            key = plain(word)
            self.words[key] = (*self.words.get(key, ()), word)
        by_length = defaultdict(list)
        for key in self.words:
            by_length[len(key)].append(key)
        self._by_length = {
            length: (np.array(keys, object), _letter_sets(keys))
            for length, keys in by_length.items()
        }

    def near(self, key: str, edits: int) -> list[str]:
        """The plain forms within so many insertions, deletions, substitutions and swaps."""
        from rapidfuzz import distance, process

        (own,), possible = _letter_sets([key]), []
        for growth in range(-edits, edits + 1):
            if len(key) + growth in self._by_length:
                keys, sets = self._by_length[len(key) + growth]
                # An insertion loses no letter, a deletion gains none, and no edit more than one.
                gains_few = np.bitwise_count(sets & ~own) <= edits + min(growth, 0)
                loses_few = np.bitwise_count(own & ~sets) <= edits - max(growth, 0)
                possible += keys[gains_few & loses_few].tolist()
        found = process.extract(
            key, possible, scorer=distance.OSA.distance, score_cutoff=edits, limit=None
        )
        return sorted((match for match, *_ in found), key=len)


class Spellings(NamedTuple):
    """A store's words at one revision: those that `listed` has, and those added since."""

    stamp: int
    listed: str
    settled: SpellingIndex
    added: SpellingIndex

    @classmethod
    def of(cls, snapshot: Snapshot, earlier: "Spellings | None") -> "Spellings":
        if earlier and earlier.stamp == snapshot.stamp:
            return earlier
        # Ids are used again after a removal, so only the words themselves show what is new.
        listed = snapshot.seen_words()
        if earlier and listed.startswith(earlier.listed):
            added = listed[len(earlier.listed) :]
            if len(added) <= _MOST_ADDED:
                return earlier._replace(stamp=snapshot.stamp, added=SpellingIndex(added.split()))
        return cls(snapshot.stamp, listed, SpellingIndex(listed.split()), SpellingIndex([]))

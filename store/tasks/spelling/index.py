"""Finding a vocabulary's words by spelling and by sound, and keeping up as the vocabulary grows.

Everything is in arrays, since millions of Python strings would take gigabytes.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...models.reading import Snapshot
from ...runtime.multipliers import MIXER_32
from ..letters import code_points, plain
from ..near_misses import sound

# Added words are indexed anew after each ingest. Past this many characters, they join the rest.
_MOST_ADDED = 20_000
_PAGE = re.compile(r"(?s).{1,200000}\S*")
# So many of the commonest words are found at two edits or by their sound, and at three edits.
_COMMON, _FREQUENT = 70_000, 40_000
_MOST_SOUNDS = 1_000_000
_WORDS_AT_A_TIME = 20_000
# A search has a bit for each letter of a key.
_LONGEST_KEY = 64


def _pages(listed: str) -> Iterator[list[str]]:
    """The words of a long list, some thousands at a time."""
    return (page[0].split() for page in _PAGE.finditer(listed))


def _bytes(text: str) -> NDArray[np.uint8]:
    """The letters of one alphabet differ in their last byte."""
    return code_points(text).astype(np.uint8)


def _hashes(texts: Iterable[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, texts), np.int64)


def _in_order(listed: str, store: Snapshot | None) -> tuple[NDArray[Any], ...]:
    """The words, their counts and the lengths of their plain forms, in an index's order."""
    columns: list[list[NDArray[Any]]] = [[] for _ in range(3)]
    for page in chain([[]], _pages(listed)):
        words = [word for word in page if word[0].isalpha()]
        found = store.counts(words) if store else {}
        columns[0].append(np.fromiter(map(len, map(plain, words)), np.int32))
        columns[1].append(np.array([found.get(word, 1) for word in words], np.int64))
        columns[2].append(np.array(words, "T"))
    # Each column's pages are freed as soon as they are joined.
    lengths, counts = np.concatenate(columns.pop(0)), np.concatenate(columns.pop(0))
    order = np.lexsort((-counts, lengths)).astype(np.int32)
    return np.concatenate(columns.pop())[order], counts[order], lengths[order]


class _Lookup:
    """The places at which an array of hashes has a text's. They are kept in buckets."""

    def __init__(self, hashes: NDArray[np.int64], places: NDArray[np.int32]) -> None:
        self._buckets = len(hashes) + 1
        buckets = (hashes % self._buckets).astype(np.int32)
        order = buckets.argsort(kind="stable")
        self._starts = np.bincount(buckets + 1, minlength=self._buckets + 1).cumsum(dtype="i4").data
        self._hashes, self._places = hashes[order].data, places[order].data

    def find(self, text: str) -> list[int]:
        bucket = (wanted := hash(text)) % self._buckets
        near = range(self._starts[bucket], self._starts[bucket + 1])
        return [self._places[at] for at in near if self._hashes[at] == wanted]


class SpellingIndex:
    """Words in order of length, and then from the commonest down.

    A word's key is its plain form: without case or accents.
    """

    def __init__(self, listed: str, store: Snapshot | None = None) -> None:
        """`listed` has a space after each word. Without a `store`, each counts once."""
        from .kernels import Letters, nearest, sign

        self._nearest = nearest
        self.stamp = store.stamp if store else None
        self.words, self.counts, lengths = _in_order(listed, store)
        size, starts = len(lengths), np.append(0, lengths.cumsum())
        self._weights = weights = np.log10(np.maximum(self.counts, 1), dtype=np.float32)
        # By the number of edits. In a word list all words tie, so all are common.
        ranked = np.append(np.sort(weights)[::-1], np.float32(0))
        least = ranked[np.minimum([size, size, _COMMON, _FREQUENT], size)]
        common = np.flatnonzero(weights >= least[2])[:_MOST_SOUNDS].astype(np.int32)
        self._by_sound = _Lookup(_hashes(sound(plain(word)) for word in self.words[common]), common)
        letters, hashes = np.empty(starts[-1], np.uint8), np.empty(size, np.int64)
        for at in range(0, size, _WORDS_AT_A_TIME):
            keys = list(map(plain, self.words[at : at + _WORDS_AT_A_TIME].tolist()))
            letters[starts[at] : starts[at + len(keys)]] = _bytes("".join(keys))
            hashes[at : at + len(keys)] = _hashes(keys)
        self._by_key = _Lookup(hashes, np.arange(size, dtype=np.int32))
        sign(letters, starts, signatures := np.empty(size, np.uint64))
        by_length = lengths.searchsorted(np.arange(_LONGEST_KEY + 1))
        self._letters = Letters(letters, starts, signatures, weights, by_length, least)

    def spelled(self, key: str) -> dict[str, int]:
        """The words that have a plain form, with their counts when they were indexed."""
        return {self.words[at]: self.counts.item(at) for at in self._by_key.find(key)}

    def near(self, key: str, edits: int, floor: float, most: int) -> list[tuple[str, float]]:
        """The likeliest words that sound the same, or are within so many edits, swaps among them.

        Each comes with the log10 of its count. Less a rough cost of the edits, that tops `floor`.
        """
        if len(key) > _LONGEST_KEY:
            return []
        # No word has the sound of a space, which stands for a key without a code.
        alike = np.array(self._by_sound.find(sound(key) or " "), np.int64)
        places = np.empty(most, np.int64)
        room = np.zeros(256, np.uint64), places, np.empty(most)
        found = self._nearest(_bytes(key), self._letters, edits, alike, floor, *room)
        return [(self.words[at], self._weights.item(at)) for at in places[:found].tolist()]

    def commonest(self, most: int) -> NDArray[np.intp]:
        """The places of so many words. Of words that tie, they are an even sample."""
        spread = np.arange(len(self.counts), dtype=np.uint32) * np.uint32(MIXER_32)
        return np.lexsort((spread, -self._weights))[:most]


class Spellings(NamedTuple):
    """A store's words at one revision: those that `settled` has, and those added since."""

    stamp: int
    # The store's tokens when `settled` was made, and the length and hash of its list of words.
    tokens: int
    length: int
    digest: int
    settled: SpellingIndex
    added: SpellingIndex

    @classmethod
    def of(cls, snapshot: Snapshot, earlier: "Spellings | None") -> "Spellings":
        """Keeps the `earlier` index while the store has only gained a few words."""
        if earlier and earlier.stamp == snapshot.stamp:
            return earlier
        # Ids are used again after a removal, so only the words themselves show what is new.
        listed, tokens = snapshot.seen_words(), snapshot.tokens()
        if (
            earlier
            and abs(tokens - earlier.tokens) <= earlier.tokens / 10
            and len(listed) - earlier.length <= _MOST_ADDED
            and hash(listed[: earlier.length]) == earlier.digest
        ):
            added = SpellingIndex(listed[earlier.length :], snapshot)
            return earlier._replace(stamp=snapshot.stamp, added=added)
        settled, none = (SpellingIndex(each, snapshot) for each in (listed, ""))
        return cls(snapshot.stamp, tokens, len(listed), hash(listed), settled, none)

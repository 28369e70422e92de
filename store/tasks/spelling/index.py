"""Finding a vocabulary's words by spelling and by sound, and keeping up as the vocabulary grows.

Everything is in arrays, since millions of Python strings would take gigabytes.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...models.reading import Snapshot
from ..letters import code_points, plain
from ..near_misses import sound

# Added words are indexed anew after each ingest. Past this many characters, they join the rest.
_MOST_ADDED = 20_000
_PAGE = re.compile(r"(?s).{1,200000}\S*")
# A search may be limited to so many of the commonest words.
FREQUENT, COMMON, ALL = 10_000, 60_000, 2**62
_MOST_TIED = 1_000_000


class Matches(NamedTuple):
    """Plain forms that are like some keys. Each array has an entry for each."""

    # The number of the key.
    owners: NDArray[np.intp]
    forms: NDArray[Any]
    edits: NDArray[np.int64]
    # The log10 of the word's share of the text.
    priors: NDArray[np.float32]

    @classmethod
    def together(cls, parts: Iterable["Matches"]) -> "Matches":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def pages(listed: str) -> Iterator[list[str]]:
    """The words of a long list, some thousands at a time."""
    return (page[0].split() for page in _PAGE.finditer(listed))


def _signatures(keys: list[str]) -> NDArray[np.uint64]:
    """A bit for each letter of a key, and another if it comes twice. Letters may share bits."""
    once, twice = np.zeros((2, len(keys)), np.uint64)
    lengths = np.fromiter(map(len, keys), np.intp, len(keys))
    bits = np.uint64(1) << (code_points("".join(keys)) & 31)
    starts, going, at = lengths.cumsum() - lengths, np.arange(len(keys)), 0
    while len(going := going[lengths[going] > at]):
        letters = bits[starts[going] + at]
        twice[going] |= once[going] & letters
        once[going] |= letters
        at += 1
    return once | twice << np.uint64(32)


def _hashes(texts: Iterable[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, texts), np.int64)


class _Lookup:
    """The places at which an array of hashes has a text's."""

    def __init__(self, hashes: NDArray[np.int64], places: NDArray[Any]) -> None:
        order = hashes.argsort()
        self._hashes, self._places = hashes[order], places[order]

    def find(self, texts: list[str]) -> tuple[NDArray[np.intp], NDArray[Any]]:
        """For each hit, the number of its text, and its place."""
        wanted = _hashes(texts)
        first = self._hashes.searchsorted(wanted)
        sizes = self._hashes.searchsorted(wanted, "right") - first
        owners = np.arange(len(texts)).repeat(sizes)
        return owners, self._places[
            np.arange(len(owners)) + (first - sizes.cumsum() + sizes)[owners]
        ]


class SpellingIndex:
    """Words in order of length, and then from the commonest down."""

    def __init__(self, listed: str, counted: Callable[[list[str]], dict[str, int]], tokens: int):
        """`listed` has a space after each word. `counted` gives the counts of some of them."""
        columns: list[list[NDArray[Any]]] = [[] for _ in range(6)]
        for page in chain([[]], pages(listed)):
            words = [word for word in page if word[0].isalpha()]
            keys, counts = list(map(plain, words)), counted(words)
            for column, values in zip(
                columns,
                [
                    np.fromiter(map(len, keys), np.int32),
                    np.array([counts.get(word) or 1 for word in words], np.float32),
                    np.array(words, "T"),
                    np.array(keys, "T"),
                    _signatures(keys),
                    _hashes(keys),
                ],
                strict=True,
            ):
                column.append(values)
        lengths, counts_of_all = np.concatenate(columns.pop(0)), np.concatenate(columns.pop(0))
        order = np.lexsort((-counts_of_all, lengths)).astype(np.int32)
        self.words, self._keys, self._signatures, hashes = (
            np.concatenate(columns.pop(0))[order] for _ in range(4)
        )
        lengths, counts_of_all = lengths[order], counts_of_all[order]
        self._priors = np.log10(counts_of_all / (tokens + 1))
        self._by_key = _Lookup(hashes, np.arange(len(order), dtype=np.int32))
        ranked = np.append(np.sort(counts_of_all)[::-1], 0)
        # In a word list all words tie. None is frequent, and all are common unless too many.
        least = {FREQUENT: ranked[min(FREQUENT, len(order))] + 1, ALL: 0}
        least[COMMON] = ranked[min(COMMON, len(order))]
        least[COMMON] += least[COMMON] == ranked[min(_MOST_TIED, len(order))] > 0
        edges = np.flatnonzero(np.diff(lengths, prepend=-1, append=-1)).tolist()
        self._slices = {
            (among, int(lengths[start])): (
                start,
                start + int((counts_of_all[start:end] >= n).sum()),
            )
            for start, end in pairwise(edges)
            for among, n in least.items()
        }
        common = np.flatnonzero(counts_of_all >= least[COMMON]).astype(np.int32)
        self._by_sound = _Lookup(_hashes(map(sound, self._keys[common])), common)

    def spelled(self, keys: list[str]) -> Iterable[tuple[str, str]]:
        """Each word that has one of the plain forms, after that form."""
        places = self._by_key.find(keys)[1]
        return zip(self._keys[places].tolist(), self.words[places].tolist(), strict=True)

    def near(self, keys: list[str], edits: int, among: int = ALL) -> Matches:
        """For each key, those within so many insertions, deletions, substitutions and swaps."""
        signatures, lengths = _signatures(keys), np.fromiter(map(len, keys), np.intp)
        owners, places = [np.zeros(0, np.intp)], [np.zeros(0, np.intp)]
        for length in set(lengths.tolist()):
            asking = np.flatnonzero(lengths == length)
            for growth in range(-edits, edits + 1):
                start, end = self._slices.get((among, length + growth), (0, 0))
                step = 1 + 30_000 // (end - start + 1)
                for first in range(0, len(asking) * (end > start), step):
                    some = asking[first : first + step]
                    # A substitution changes two bits at most, and any other edit one.
                    changed = np.bitwise_count(signatures[some, None] ^ self._signatures[start:end])
                    hits = (changed <= 2 * edits - abs(growth)).ravel().nonzero()[0]
                    owners.append(some[hits // (end - start)])
                    places.append(start + hits % (end - start))
        return self._matches(keys, np.concatenate(owners), np.concatenate(places), edits)

    def alike(self, keys: list[str], edits: int) -> Matches:
        """For each key, the common words that sound the same and are within so many edits."""
        # No word has the sound of a space, which stands for a key without a code.
        return self._matches(keys, *self._by_sound.find([sound(key) or " " for key in keys]), edits)

    def _matches(
        self, keys: list[str], owners: NDArray[Any], places: NDArray[Any], edits: int
    ) -> Matches:
        from rapidfuzz import distance, process

        forms, apart = self._keys[places], np.zeros(0, np.int64)
        if len(owners):
            asked = np.array(keys, object)[owners].tolist()
            scorer = distance.OSA.distance
            apart = process.cpdist(asked, forms.tolist(), scorer=scorer, score_cutoff=edits)
        near = apart <= edits
        edited = apart[near].astype(np.int64)
        return Matches(owners[near], forms[near], edited, self._priors[places[near]])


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
            added = SpellingIndex(listed[earlier.length :], snapshot.counts, tokens)
            return earlier._replace(stamp=snapshot.stamp, added=added)
        settled, none = (SpellingIndex(each, snapshot.counts, tokens) for each in (listed, ""))
        return cls(snapshot.stamp, tokens, len(listed), hash(listed), settled, none)

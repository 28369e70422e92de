"""Many words as one buffer of UTF-8, searched in bulk. A word is known by its place in it."""

import re
from collections.abc import Callable, Iterable
from fnmatch import translate
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..counting.tallies import starts_run
from ..database.read.documents import Numbers
from ..database.tables.words import SEPARATOR
from ..runtime.multipliers import MIXER
from ..text.patterns import emptied_lines, whole_matches

_AS_TEXT = SEPARATOR.decode(errors="surrogateescape")
_MIXERS = np.array([MIXER, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
_LOW_HALF = np.uint64(0xFFFFFFFF)
_FIRST_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_WILDCARD = re.compile(r"[*?](?:(?<!\[.)|(?!\]))")
_ESCAPED = re.compile(r"\[([*?[])\]")


def glob_pieces(glob: str) -> list[str]:
    """The text before, between and after a glob's wildcards."""
    return [_ESCAPED.sub(r"\1", piece) for piece in _WILDCARD.split(glob)]


class WordBuffer:
    """`joined` has a `SEPARATOR` after each word."""

    def __init__(self, joined: bytes) -> None:
        self.joined = joined
        self._bytes = np.frombuffer(joined, np.uint8)
        self._ends = np.flatnonzero(self._bytes == SEPARATOR[0])
        self._starts = np.append(0, self._ends + 1)[:-1]

    @classmethod
    def of(cls, words: Iterable[str]) -> "WordBuffer":
        return cls(_AS_TEXT.join([*words, ""]).encode(errors="surrogateescape"))

    def lowered(self, lower: Callable[[str], str]) -> "WordBuffer":
        text = self.joined.decode(errors="surrogateescape")
        return WordBuffer(lower(text).encode(errors="surrogateescape"))

    def words(self, places: Numbers) -> list[str]:
        edges = map(slice, self._starts[places].tolist(), self._ends[places].tolist())
        return list(map(bytes.decode, map(self.joined.__getitem__, edges)))

    def wordless(self) -> Numbers:
        """Those with no letter or digit."""
        is_plain = np.array([bytes([code]).isalnum() for code in range(256)])
        doubtful = np.flatnonzero(~is_plain[self._bytes[self._starts]])
        return doubtful[[not any(map(str.isalnum, word)) for word in self.words(doubtful)]]

    def matching(self, expression: str) -> Numbers:
        """Those that a regular expression matches whole."""
        if b"\n" not in self.joined:
            lines = self.joined.replace(SEPARATOR, b"\n").decode()
            if (left := emptied_lines(expression, lines)) is not None:
                rest = WordBuffer(left.encode().replace(b"\n", SEPARATOR))
                return np.flatnonzero(rest._starts == rest._ends)
        words = self.joined.decode(errors="surrogateescape").split(_AS_TEXT)[:-1]
        return np.array(whole_matches(expression, words), np.int64)

    def fitting(self, glob: str) -> Numbers:
        """Those that fit a glob, which has a wildcard."""
        first, *inner, last = map(str.encode, glob_pieces(glob))
        places = np.flatnonzero(self._ends - self._starts >= len(first) + len(last))
        for edges, piece, shift in (self._starts, first, 0), (self._ends, last, -len(last)):
            for at, code in enumerate(piece, shift):
                places = places[self._bytes[edges[places] + at] == code]
        reached = self._starts[places] + len(first)
        for piece in filter(None, inner):  # Each is taken as early as it can be.
            found = np.flatnonzero(self._bytes == piece[0])
            for at, code in enumerate(piece[1:], 1):
                found = found[self._bytes[found + at] == code]
            reached = np.append(found, len(self._bytes))[found.searchsorted(reached)] + len(piece)
            fits = reached <= self._ends[places] - len(last)
            places, reached = places[fits], reached[fits]
        if "?" in glob:  # So far it stood for any letters.
            fit = map(re.compile(translate(glob)).match, self.words(places))
            places = places[list(map(bool, fit))]
        return places

    def find(self, other: "WordBuffer") -> Numbers:
        """For each of the other's words, the first place that has it here, or -1."""
        table, _, unsure = self._index
        if not len(table):
            return np.full(len(other._ends), -1)
        outlines = other._outlines()
        entries = table.take(table.searchsorted(_hashes(outlines)), mode="clip")
        places = (entries & _LOW_HALF).astype(np.int64)
        others = _unconfirmed(outlines, self._outlines(places))
        places[others] = [unsure.get(word, -1) for word in other.words(others)]
        return places

    @property
    def firsts(self) -> Numbers:
        """For each word, the first place that has it."""
        return self._index[1]

    @cached_property
    def _index(self) -> tuple[NDArray[np.uint64], Numbers, dict[str, int]]:
        """Each hash and place, sorted; `firsts`; and the words that outlines do not settle."""
        outlines = self._outlines()
        table = np.sort(_hashes(outlines) | np.arange(len(self._ends), dtype=np.uint64))
        places, opens = (table & _LOW_HALF).astype(np.int64), starts_run(table[None] >> 32)
        firsts = np.empty_like(places)
        firsts[places] = places[opens][opens.cumsum() - 1]
        others = _unconfirmed(outlines, [part[firsts] for part in outlines])
        unsure: dict[str, int] = {}
        firsts[others] = list(map(unsure.setdefault, self.words(others), others.tolist()))
        return table, firsts, unsure

    def _outlines(self, places: Numbers | slice = slice(None)) -> list[NDArray[np.uint64]]:
        """A word's length, and its first and last eight bytes. They are all of a short word."""
        eights = np.ndarray(len(self.joined), "<u8", self.joined + bytes(8), strides=(1,))
        starts, ends = self._starts[places], self._ends[places]
        sizes = np.minimum(ends - starts, 8)
        own = _FIRST_BYTES[sizes]
        return [(ends - starts).view(np.uint64), eights[starts] & own, eights[ends - sizes] & own]


def _hashes(outlines: list[NDArray[np.uint64]]) -> NDArray[np.uint64]:
    """In the high half."""
    mixed: NDArray[np.uint64] = (
        outlines[0] * _MIXERS[0] + outlines[1] * _MIXERS[1] + outlines[2] * _MIXERS[2]
    )
    hashes: NDArray[np.uint64] = (mixed ^ mixed << np.uint64(32)) & ~_LOW_HALF
    return hashes


def _unconfirmed(ours: list[NDArray[np.uint64]], theirs: list[NDArray[np.uint64]]) -> Numbers:
    differs = (ours[0] != theirs[0]) | (ours[1] != theirs[1]) | (ours[2] != theirs[2])
    return np.flatnonzero(differs | (ours[0] > 16))

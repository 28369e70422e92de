"""N-grams as lines of text, for ARPA files and count files."""

import numpy as np
from numpy import uint64 as U
from numpy.typing import NDArray

from ..estimators.search import Floats
from ..runtime.jit import compiled
from ..text.marks import Bytes, Ids

Integers = NDArray[np.int64]

# The most characters that a figure and a count are written with.
FIGURE_WIDTH, COUNT_WIDTH = 10, 19

_TAB, _LINE_FEED, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"
# What SRILM writes for the logarithm of 0, less its sign.
_NEVER = 99.0
_FOUR_DIGITS = np.frombuffer(b"%04d" * 10_000 % tuple(range(10_000)), "<u4")
# Bytes move eight at a time, so both buffers have some to spare.
_SPARE = 16
_NO_FIGURES, _NO_COUNTS = np.zeros((0, 0)), np.zeros(0, np.int64)


@compiled
def _put_eight(out: Bytes, at: int, eight: np.uint64) -> None:
    """The compiler makes one move of this loop."""
    for place in range(8):
        out[U(at) + U(place)] = eight >> U(8 * place)


@compiled
def _put_word(out: Bytes, at: int, letters: Bytes, start: int, end: int) -> int:
    while start < end:
        eight = U(0)
        for place in range(8):
            eight |= U(letters[U(start) + U(place)]) << U(8 * place)
        _put_eight(out, at, eight)
        start, at = start + 8, at + 8
    return at - (start - end)


@compiled
def _put_figure(out: Bytes, at: int, value: float) -> int:
    """Eight digits at most, and no zeros at the end."""
    digits, before_point = U((abs(value) if abs(value) < 1e7 else _NEVER) * 1e7 + 0.5), 1
    while digits >= U(10**8):
        digits, before_point = (digits + U(5)) // U(10), before_point + 1
    out[U(at)] = _MINUS
    at += digits > 0 and not value > 0  # type: ignore[assignment]
    eight = U(_FOUR_DIGITS[digits // U(10_000)]) | U(_FOUR_DIGITS[digits % U(10_000)]) << U(32)
    _put_eight(out, at, eight)
    _put_eight(out, at + before_point, eight >> U(8 * before_point - 8))
    out[U(at + before_point)] = _POINT
    at += 9
    while out[U(at - 1)] == _ZERO:
        at -= 1
    return at - 1 if out[U(at - 1)] == _POINT else at


@compiled
def _put_count(out: Bytes, at: int, count: int) -> int:
    end, rest = at + 1, U(count)
    while rest >= U(10):
        end, rest = end + 1, rest // U(10)
    rest = U(count)
    for place in range(end - 1, at - 1, -1):
        out[U(place)], rest = U(_ZERO) + rest % U(10), rest // U(10)
    return end


@compiled
def _write(
    ngrams: Ids, figures: Floats, counts: Integers, letters: Bytes, offsets: Integers, out: Bytes
) -> int:
    at = 0
    for row in range(ngrams.shape[1]):
        if len(figures):
            at = _put_figure(out, at, min(figures[0, row], 0.0)) + 1
            out[U(at - 1)] = _TAB
        for place in range(len(ngrams)):
            word = U(ngrams[place, row])
            at = _put_word(out, at, letters, offsets[word], offsets[word + U(1)]) + 1
            out[U(at - 1)] = _SPACE
        out[U(at - 1)] = _TAB
        if len(figures) > 1:
            at = _put_figure(out, at, figures[1, row]) + 1
        elif len(counts):
            at = _put_count(out, at, counts[row]) + 1
        out[U(at - 1)] = _LINE_FEED
    return at


class LineWriter:
    """The word of id w is `letters[offsets[w] : offsets[w + 1]]`."""

    def __init__(self, letters: Bytes, offsets: Integers) -> None:
        self._letters = np.pad(letters, (0, _SPARE))
        self._offsets = offsets
        self._sizes = np.diff(offsets) + 1

    def sizes(self, ngrams: Ids) -> Integers:
        """The bytes of each column's words, with a separator after each."""
        sizes: Integers = self._sizes.take(ngrams).sum(axis=0)
        return sizes

    def lines(
        self, ngrams: Ids, figures: Floats = _NO_FIGURES, counts: Integers = _NO_COUNTS
    ) -> Bytes:
        """A line for each column: any log probability, the words, then any backoff or count."""
        numbers = figures.size * (FIGURE_WIDTH + 1) + counts.size * (COUNT_WIDTH + 1)
        out = np.empty(self.sizes(ngrams).sum() + numbers + _SPARE, np.uint8)
        return out[: _write(ngrams, figures, counts, self._letters, self._offsets, out)]

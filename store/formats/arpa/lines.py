"""Kernels that read the n-gram lines of an ARPA file."""

import numpy as np
from numpy import uint64 as U
from numpy.typing import NDArray

from ...frozen import word_index
from ...frozen.table import Slots, read_only
from ...frozen.word_index import END, KEY, KIND, LINE_END, PLAIN, SPACE, START
from ...runtime.jit import compiled
from ...text.marks import Bytes, Ids

Figures = NDArray[np.float32]

FINE, FIELDS, NOT_A_NUMBER, POSITIVE, UNLISTED = range(5)

KINDS = np.full(256, PLAIN, np.uint8)
KINDS[list(b" \t")], KINDS[ord("\n")] = SPACE, LINE_END
KINDS = read_only(KINDS)

_PLUS, _MINUS, _POINT, _ZERO, _E = b"+-.0e"
_LOWER_CASE = 0x20
_INFINITY = np.frombuffer(b"infinity", np.uint8)
_TENS = 10.0 ** np.arange(-60, 61)
# Writers that round give log probabilities a little above 0.
_ROUNDING = 1e-4
_LARGEST_BACKOFF = 1000
# The shape of the room that `parse` works in.
PIECES = (512, 4)


@compiled
def _number(text: Bytes, at: int, end: int) -> float:
    """A decimal number or minus infinity. Anything else gives NaN."""
    sign = -1.0 if text[U(at)] == _MINUS else 1.0
    at += text[U(at)] == _MINUS or text[U(at)] == _PLUS
    start, digits, whole, scale, past_point = at, 0, 0, 0, False
    while at < end:
        digit = np.int64(text[U(at)]) - _ZERO
        if 0 <= digit <= 9:
            if whole < 10**17:
                whole, scale = whole * 10 + digit, scale - past_point  # type: ignore[assignment]
            else:
                scale += not past_point
            digits += 1
        elif text[U(at)] == _POINT and not past_point:
            past_point = True
        else:
            break
        at += 1
    if not digits:
        is_infinite = sign < 0 and at == start and (end - at == 3 or end - at == 8)
        for place in range(end - at if is_infinite else 0):
            is_infinite &= text[at + place] | _LOWER_CASE == _INFINITY[place]
        return -np.inf if is_infinite else np.nan
    if at + 1 < end and text[at] | _LOWER_CASE == _E:
        direction, exponent = -1 if text[at + 1] == _MINUS else 1, 0
        at += 1 + (at + 2 < end and (text[at + 1] == _MINUS or text[at + 1] == _PLUS))
        while at < end and _ZERO <= text[at] <= _ZERO + 9:
            exponent = min(exponent * 10 + text[at] - _ZERO, 999)
            at += 1
        scale += direction * exponent
    return sign * whole * _TENS[U(min(max(scale, -60), 60) + 60)] if at == end else np.nan


@compiled
def parse(
    text: Bytes,
    n: int,
    kinds: Bytes,
    words: Bytes,
    slots: Slots,
    ngrams: Ids,
    figures: Figures,
    pieces: word_index.Pieces,
) -> tuple[int, int, int, int, int]:
    """Read whole lines into columns. For unigrams, `ngrams` gets where each word starts and ends.

    Return the numbers of n-grams and of lines read, then any fault with its start and end.
    """
    at, rows, lines = np.int64(0), 0, 0
    while at < len(text):
        found, _ = word_index.cut(text, at, kinds, pieces)  # type: ignore[arg-type]
        for piece in range(found if n > 1 else 0):
            if text[U(pieces[U(piece), START])] != _MINUS:
                word_index.expect(slots, pieces[U(piece), KEY])
        first = 0
        for last in range(found):
            if pieces[U(last), KIND] != LINE_END:
                continue
            if last > first:
                if not n + 1 <= last - first <= n + 2:
                    return rows, lines, FIELDS, pieces[first, START], pieces[last, START]
                for figure in range(2):
                    piece = first + figure * (n + 1)
                    start, end = pieces[U(piece), START], pieces[U(piece), END]
                    value = _number(text, start, end) if piece < last else 0.0
                    if not value <= _LARGEST_BACKOFF:
                        return rows, lines, NOT_A_NUMBER, start, end
                    if figure == 0 and value > _ROUNDING:
                        return rows, lines, POSITIVE, start, end
                    figures[figure, U(rows)] = value if figure else min(value, 0.0)
                for place in range(n):
                    piece = first + 1 + place
                    start, end = pieces[U(piece), START], pieces[U(piece), END]
                    if n == 1:
                        ngrams[0, rows], ngrams[1, rows] = start, end
                        break
                    key = pieces[U(piece), KEY]
                    number = word_index.number_of(words, slots, text, start, end, key)
                    if number < 0:
                        return rows, lines, UNLISTED, start, end
                    ngrams[place, U(rows)] = number
                rows += 1
            first, lines, at = last + 1, lines + 1, pieces[U(last), END]
        if not first:
            return rows, lines, FIELDS, at, len(text)  # type: ignore[return-value]
    return rows, lines, FINE, 0, 0

"""The loops that see every byte of a count file as it is read."""

import numpy as np
from numpy import uint64 as U
from numpy.typing import NDArray

from ...runtime.jit import compiled
from ...text.marks import Bytes, Ids

Integers = NDArray[np.int64]

# How a line's counts are laid out. Where it was guessed, two columns of numbers are in doubt.
ONE_COUNT, ONE_COUNT_GUESSED, BY_YEAR = range(3)
# What is wrong with a line.
NO_COUNT, TOO_LARGE, NO_WORDS, TWO_NUMBERS, NO_YEARS = range(-1, -6, -1)

_TAB, _LINE_FEED, _SPACE, _COMMA, _ZERO, _NINE = b"\t\n ,09"
_LARGEST = 2**63 - 1


@compiled
def _is_blank(byte: int) -> bool:
    return (byte == _SPACE) | (byte == _TAB)


@compiled
def _number(text: Bytes, start: int, end: int) -> int:
    value = 0
    for at in range(start, end):
        if text[U(at)] < _ZERO or text[U(at)] > _NINE:
            return NO_COUNT
        digit = np.int64(text[U(at)]) - _ZERO
        if at - start > 17 and value > (_LARGEST - digit) // 10:
            return TOO_LARGE
        value = value * 10 + digit  # type: ignore[assignment]
    return value if end > start else NO_COUNT


@compiled
def _field_start(text: Bytes, start: int, end: int) -> int:
    while end > start and not _is_blank(text[U(end - 1)]):
        end -= 1
    return end


@compiled
def _trimmed(text: Bytes, start: int, end: int) -> int:
    while end > start and _is_blank(text[U(end - 1)]):
        end -= 1
    return end


@compiled
def _matches(text: Bytes, start: int, end: int) -> int:
    """Add up the second number of each year: `year,matches,volumes` after each tab, or one year
    in three or four columns."""
    has_commas = False
    for at in range(start, end):
        has_commas |= text[U(at)] == _COMMA
    total = fields = 0
    for at in range(start, end + 1):
        if at == end or text[U(at)] == _TAB or text[U(at)] == _COMMA:
            value = _number(text, start, at)
            if value < 0:
                return TOO_LARGE if value == TOO_LARGE else NO_YEARS
            place = fields % 3 if has_commas else fields
            if has_commas and (place < 2) != (at < end and text[U(at)] == _COMMA):
                return NO_YEARS
            if place == 1:
                if value > _LARGEST - total:
                    return TOO_LARGE
                total += value
            fields += 1
            start = at + 1
    return total if has_commas or 3 <= fields <= 4 else NO_YEARS


@compiled
def parse_lines(text: Bytes, layout: int, lengths: Ids, counts: Integers) -> None:
    """Give each line its number of words and its count, or a fault in place of that.

    `text` ends with a line feed. All but the words is overwritten with spaces.
    """
    start = 0
    for line in range(len(counts)):
        stop = start
        while text[U(stop)] != _LINE_FEED:
            stop += 1
        end = _trimmed(text, start, stop)
        if end == start:
            split, count = start, 0
        elif layout == BY_YEAR:
            split = start
            while split < end and text[U(split)] != _TAB:
                split += 1
            count = _matches(text, split + 1, end)
        else:
            split = _field_start(text, start, end)
            count = _number(text, split, end)
        length, was_blank = 0, True
        for at in range(start, split):
            is_blank = _is_blank(text[U(at)])
            length += was_blank and not is_blank
            was_blank = is_blank
        if count >= 0 and end > start and not length:
            count = NO_WORDS
        if count >= 0 and layout == ONE_COUNT_GUESSED and length > 1:
            last_end = _trimmed(text, start, split)
            last = _field_start(text, start, last_end)
            if text[U(last - 1)] == _TAB and _number(text, last, last_end) != NO_COUNT:
                count = TWO_NUMBERS
        lengths[line], counts[line] = length, count
        for at in range(split, stop + 1):
            text[U(at)] = _SPACE
        start = stop + 1


@compiled
def parse_years(text: Bytes, found: Integers) -> int:
    """Fill the columns of `found` with a line, a year, its volumes and its matches. Say how many.

    Input: lines of Google Books that `parse_lines` found no fault in.
    """
    size = line = fields = start = 0
    is_past_words = False
    for at in range(len(text)):
        byte = text[U(at)]
        if byte != _TAB and byte != _LINE_FEED and not (byte == _COMMA and is_past_words):
            continue
        value = _number(text, start, _trimmed(text, start, at)) if is_past_words else NO_COUNT
        if value >= 0:
            if fields == 0:
                found[0, size], found[1, size] = line, value
                size += 1
            else:  # The volumes come last, after the pages if those are given.
                found[3 if fields == 1 else 2, size - 1] = value
            ends_triple = fields == 2 and text[U(start - 1)] == _COMMA
            fields = 0 if ends_triple else fields + 1
        is_past_words, start = byte != _LINE_FEED, at + 1
        if byte == _LINE_FEED:
            line, fields = line + 1, 0
    return size

"""Kernels that cut bytes into pieces and look those up in a `WordIndex`.

A slot holds a key, then the word's number and its place in the text. A word of up to eight bytes
is its own key. A longer one is hashed, and then compared with the text.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import uint64 as U
from numpy.typing import NDArray

from ..runtime.jit import compiled, inlined
from ..runtime.multipliers import MIXER
from ..runtime.prefetching import prefetch
from ..text.marks import UNKNOWN_ID, Bytes, Ids
from .table import ABSENT, Slots, WordIndex, read_only

# A row for each piece: its start, end, key and kind.
Pieces = NDArray[np.int64]
START, END, KEY, KIND = range(4)

# The kinds of byte. A piece has the highest of its bytes', and one above `SPACE` stands alone.
PLAIN, ODD, SPACE, LINE_END, ITEM_END = range(5)

_BETWEEN_NULS = read_only(np.array([ITEM_END, *[PLAIN] * 255], np.uint8))
# No UTF-8 holds the byte 0xFF, so no short word's key is taken for a long word's.
_LONG = U(0xFF << 56)
_BLOCK = (256, 4)


@compiled
def cut(text: Bytes, at: int, kinds: Bytes, pieces: Pieces) -> tuple[int, int]:
    """Fill `pieces`, reading from `at`. Return their number and where to go on."""
    size, found = len(text), 0
    while at < size and found < len(pieces):
        start, key = at, U(text[U(at)])
        kind = kinds[key]
        at += 1
        if kind == SPACE:
            continue
        while at < size and kind < SPACE:
            byte = text[U(at)]
            if kinds[byte] >= SPACE:
                break
            kind |= kinds[byte]
            key = ((key << U(8)) | U(byte)) + (key >> U(56)) * MIXER
            at += 1
        pieces[U(found), START], pieces[U(found), END], pieces[U(found), KIND] = start, at, kind
        pieces[U(found), KEY] = key | _LONG if at - start > 8 else key
        found += 1
    return found, at


@inlined
def _home(slots: Slots, key: int) -> np.uint64:
    return (((U(key) ^ (U(key) >> U(29))) * MIXER) >> U(32)) & U(len(slots) - 1)


@inlined
def expect(slots: Slots, key: int) -> None:
    prefetch(slots, 2 * np.int64(_home(slots, key)))


@inlined
def number_of(words: Bytes, slots: Slots, text: Bytes, start: int, end: int, key: int) -> int:
    """The number of the word `text[start:end]`, or `ABSENT`."""
    slot, number, tries = _home(slots, key), ABSENT, len(slots)
    while tries and slots[slot, 0]:
        if slots[slot, 0] == U(key):
            place, at = np.int64(slots[slot, 1] & U(0xFFFFFFFF)), start
            while end - start > 8 and at < end and place < len(words) - 1:
                if words[U(place)] != text[U(at)]:
                    break
                place, at = place + 1, at + 1
            if end - start <= 8 or (at == end and words[U(place)] == 0):
                number = np.int64(slots[slot, 1] >> U(32))  # type: ignore[assignment]
                break
        slot, tries = (slot + U(1)) & U(len(slots) - 1), tries - 1
    return number


@compiled
def _enter(words: Bytes, slots: Slots, at: int, number: int, pieces: Pieces) -> None:
    while at < len(words):
        found, at = cut(words, at, _BETWEEN_NULS, pieces)
        for piece in range(found):
            if pieces[piece, KIND] == ITEM_END:
                number += 1
                continue
            slot = _home(slots, pieces[piece, KEY])
            while slots[slot, 0]:
                slot = (slot + U(1)) & U(len(slots) - 1)
            slots[slot, 0], slots[slot, 1] = pieces[piece, KEY], number << 32 | pieces[piece, START]


def enter(words: Bytes, slots: Slots, at: int = 0, number: int = 0) -> None:
    """Index the words from the byte `at` on, the first of which has this number."""
    _enter(read_only(words), slots, at, number, np.empty(_BLOCK, np.int64))


def empty_slots(words: int) -> Slots:
    return np.zeros((1 << (words + words // 2).bit_length(), 2), np.uint64)


def as_bytes(text: str) -> Bytes:
    return np.frombuffer(text.encode(), np.uint8)


def index_words(words: Sequence[str]) -> WordIndex:
    return index_text(as_bytes("\0".join([*words, ""])), len(words))


def index_text(text: Bytes, words: int) -> WordIndex:
    slots = empty_slots(words)
    enter(text, slots)
    return WordIndex(text, read_only(slots))


@compiled
def _numbers(
    words: Bytes, slots: Slots, size: int, stranger: int, text: Any, numbers: Ids, pieces: Pieces
) -> None:
    at, item = np.int64(0), 0
    while at < len(text):
        found, at = cut(text, at, _BETWEEN_NULS, pieces)  # type: ignore[arg-type, assignment]
        for piece in range(found):
            if pieces[piece, KIND] == ITEM_END:
                item += 1
            elif item < len(numbers):
                start, end, key = pieces[piece, START], pieces[piece, END], pieces[piece, KEY]
                number = number_of(words, slots, text, start, end, key)
                numbers[item] = number if 0 <= number < size else stranger


def numbers_of(index: WordIndex, size: int, tokens: Sequence[str], stranger: int = ABSENT) -> Ids:
    """Each token's number among `size` words, or 0 for an empty token."""
    text, numbers = "\0".join(tokens).encode(), np.zeros(len(tokens), np.int32)
    _numbers(*index, size, stranger, text, numbers, np.empty(_BLOCK, np.int64))
    return numbers


def ids_of(index: WordIndex, size: int, tokens: Sequence[str]) -> Ids:
    return numbers_of(index, size, tokens, UNKNOWN_ID)

"""Dropping, by a rolling hash, the text that cannot be in any match of a given length.

A window is so many words in a row. None holds a mark, so `<unk>` and `NO_WORD` part them.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy import uint64 as U
from numpy.typing import NDArray

from ...database.read.documents import Numbers
from ...runtime.jit import compiled, inlined
from ...runtime.multipliers import MIXER
from ...text.marks import END_ID, NO_WORD, UNKNOWN_ID, Ids

Bits = NDArray[np.uint64]
# Gives one id to the words that are to count as the same.
Fold = Callable[[Ids], Ids]

# At this load about one in 1,000 of the other windows passes.
_WINDOWS_A_CELL = 2
_FEWEST_CELLS = 1 << 12


class WindowFilter:
    """A Bloom filter of windows. It passes all that were added, and a few others."""

    def __init__(self, length: int, fold: Fold, windows: int, most_bytes: int) -> None:
        self._length, self._fold = length, fold
        self._leaving = U(pow(int(MIXER), length, 1 << 64))
        cells = min(windows // _WINDOWS_A_CELL, most_bytes // 16)
        self._cells = np.zeros(1 << max(cells, _FEWEST_CELLS).bit_length(), np.uint64)

    def add(self, blocks: Iterable[Ids], *, only_repeats: bool = False) -> None:
        """Add the windows of a stream, or only those that it has more than once."""
        once = np.zeros_like(self._cells) if only_repeats else self._cells
        for _, ids in self._overlapping(blocks):
            _add(self._fold(ids), self._length, self._leaving, once, self._cells)

    def passed(self, blocks: Iterable[Ids]) -> Iterator[tuple[Ids, Numbers]]:
        """The words of the windows that pass, each once, with their positions in the stream.

        `NO_WORD` stands for whatever was dropped before a word.
        """
        done = -1
        for first, ids in self._overlapping(blocks):
            kept, places = np.empty(len(ids) + 1, np.int32), np.empty(len(ids) + 1, np.int64)
            test = self._fold(ids), self._length, self._leaving, self._cells
            if size := _pass(*test, ids, done - first, kept, places):
                done = first + int(places[size - 1]) + 1
                yield kept[:size].copy(), places[:size] + first

    def _overlapping(self, blocks: Iterable[Ids]) -> Iterator[tuple[int, Ids]]:
        """Arrays with each window whole in just one of them, after their positions."""
        first, carried = 0, np.empty(0, np.int32)
        for block in blocks:
            ids = np.concatenate([carried, block])
            yield first, ids
            finished = max(len(ids) - self._length + 1, 0)
            first, carried = first + finished, ids[finished:]


@inlined
def _rolled(digest: U, ids: Ids, at: int, length: int, leaving: U) -> U:
    """The hash of the window that ends at `at`, from that of the one before."""
    change = U(ids[U(at)])
    if at >= length:
        change -= U(ids[U(at - length)]) * leaving
    return digest * MIXER + change


@inlined
def _cell_and_bits(digest: U, cells: Bits) -> tuple[U, U]:
    """Three bits of one cell, so that a test is one read."""
    mixed = digest * MIXER
    bits = U(1) << (mixed >> U(58))
    bits |= U(1) << ((mixed >> U(52)) & U(63))
    bits |= U(1) << ((mixed >> U(46)) & U(63))
    return (mixed >> U(18)) & U(len(cells) - 1), bits


@compiled
def _add(ids: Ids, length: int, leaving: U, once: Bits, twice: Bits) -> None:
    """Given one array for both, every window is in it."""
    digest, run = U(0), 0
    for at in range(len(ids)):
        digest = _rolled(digest, ids, at, length, leaving)
        run = run + 1 if ids[at] > UNKNOWN_ID else 0
        if run >= length:
            cell, bits = _cell_and_bits(digest, once)
            if once[cell] & bits == bits:
                twice[cell] |= bits
            once[cell] |= bits


@compiled
def _pass(
    keys: Ids, length: int, leaving: U, cells: Bits, ids: Ids, done: int, kept: Ids, places: Numbers
) -> int:
    """Test the windows of `keys`, and keep their `ids`. Those before `done` were kept earlier."""
    digest, size, checked, last_mark = U(0), 0, 0, -1
    for at in range(len(keys)):
        digest = _rolled(digest, keys, at, length, leaving)
        cell, bits = _cell_and_bits(digest, cells)
        if cells[cell] & bits != bits:
            continue
        start = at + 1 - length
        for place in range(max(checked, start), at + 1):
            if keys[place] <= UNKNOWN_ID:
                last_mark = place
        checked = at + 1
        if start <= last_mark:
            continue
        if start > done:
            kept[size], places[size] = NO_WORD, start - 1
            size += 1
        for place in range(max(done, start), at + 1):
            kept[size], places[size] = ids[place], place
            size += 1
        done = at + 1
    return size


def running_text(block: Ids, text_ends: Numbers) -> Ids:
    """Drop each `</s>`, but put `NO_WORD` for the last of a text. Those precede `text_ends`."""
    words = np.empty_like(block)
    return words[: _run_on(block, text_ends, words)]


@compiled
def _run_on(block: Ids, text_ends: Numbers, words: Ids) -> int:
    size = start = 0
    for text in range(len(text_ends) + 1):
        stop = text_ends[text] - 1 if text < len(text_ends) else len(block)
        for at in range(start, stop):
            word = block[U(at)]
            words[U(size)] = word
            size += word != END_ID
        if stop < len(block):
            words[size] = NO_WORD
            size += 1
        start = stop + 1
    return size

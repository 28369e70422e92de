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
from ...runtime.prefetching import prefetch
from ...text.marks import END_ID, NO_WORD, UNKNOWN_ID, Ids

Bits = NDArray[np.uint64]
# Gives one id to the words that are to count as the same.
Fold = Callable[[Ids], Ids]

# At this load about one in 1,000 of the other windows passes.
_WINDOWS_A_CELL = 2
_FEWEST_CELLS = 1 << 12
# A large filter is not in the processor's cache, so each cell is asked for this many windows early.
_AHEAD = 32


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
            _add(ids, self._hashes(ids), self._length, once, self._cells)

    def passed(self, blocks: Iterable[Ids]) -> Iterator[tuple[Ids, Numbers]]:
        """The words of the windows that pass, each once, with their positions in the stream.

        `NO_WORD` stands for whatever was dropped before a word.
        """
        done = -1
        for first, ids in self._overlapping(blocks):
            kept, places = np.empty(len(ids) + 1, np.int32), np.empty(len(ids) + 1, np.int64)
            test = ids, self._hashes(ids), self._length, self._cells
            if size := _pass(*test, done - first, kept, places):
                done = first + int(places[size - 1]) + 1
                yield kept[:size].copy(), places[:size] + first

    def _hashes(self, ids: Ids) -> Bits:
        hashes = np.empty(len(ids) + _AHEAD, np.uint64)
        _hash(self._fold(ids), self._length, self._leaving, hashes)
        return hashes

    def _overlapping(self, blocks: Iterable[Ids]) -> Iterator[tuple[int, Ids]]:
        """Arrays with each window whole in just one of them, after their positions."""
        first, carried = 0, np.empty(0, np.int32)
        for block in blocks:
            ids = np.concatenate([carried, block])
            yield first, ids
            finished = max(len(ids) - self._length + 1, 0)
            first, carried = first + finished, ids[finished:]


@compiled
def _hash(ids: Ids, length: int, leaving: U, hashes: Bits) -> None:
    """That of the window that ends at each place, each from the one before."""
    digest = U(0)
    for at in range(len(ids)):
        change = U(ids[U(at)])
        if at >= length:
            change -= U(ids[U(at - length)]) * leaving
        digest = hashes[U(at)] = (digest + change) * MIXER


@inlined
def _cell(hashes: Bits, at: int, cells: Bits) -> U:
    return U((hashes[U(at)] >> U(18)) & U(len(cells) - 1))


@inlined
def _bits(digest: U) -> U:
    """Three of one cell, so that a test is one read."""
    bits = U(1) << (digest >> U(58))
    bits |= U(1) << ((digest >> U(52)) & U(63))
    return bits | U(1) << ((digest >> U(46)) & U(63))


@compiled
def _add(ids: Ids, hashes: Bits, length: int, once: Bits, twice: Bits) -> None:
    """Given one array for both, every window is in it."""
    run = 0
    for at in range(len(ids)):
        prefetch(once, _cell(hashes, at + _AHEAD, once))
        run = run + 1 if ids[U(at)] > UNKNOWN_ID else 0
        if run >= length:
            cell, bits = _cell(hashes, at, once), _bits(hashes[U(at)])
            if once[cell] & bits == bits:
                twice[cell] |= bits
            once[cell] |= bits


@compiled
def _pass(
    ids: Ids, hashes: Bits, length: int, cells: Bits, done: int, kept: Ids, places: Numbers
) -> int:
    """Keep the ids of the windows that pass. Those before `done` were kept earlier."""
    size, checked, last_mark = 0, 0, -1
    for at in range(len(ids)):
        prefetch(cells, _cell(hashes, at + _AHEAD, cells))
        if _bits(hashes[U(at)]) & ~cells[_cell(hashes, at, cells)]:
            continue
        start = at + 1 - length
        for place in range(max(checked, start), at + 1):
            if ids[place] <= UNKNOWN_ID:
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

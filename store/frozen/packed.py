"""Kernels that read and write the records of a compact table. See `compact_table` for the layout.

Every read goes through `_cell` or `_bits`, which stay inside the table even if it is damaged.
"""

import numpy as np
from numpy import uint64 as U
from numpy.typing import NDArray

from ..runtime.branchless import choose
from ..runtime.jit import compiled, inlined
from ..runtime.prefetching import prefetch
from ..text.marks import Ids
from .table import ABSENT, BACKOFF, LOGPROB, WIDE, Bounds, Cells, Entries

# So many records share a head, and with it their widths.
BLOCK_BITS = 5
BLOCK = 1 << BLOCK_BITS
# What `unpack` can give besides `LOGPROB` and `BACKOFF`.
KEY, FIRST, END = 0, 3, 4
# An order's cells in the directory: where its heads, records, log probabilities and backoff
# weights start, and the bits of a code for each of the last two.
DIRECTORY = 6
# Records are fetched this many lookups before they are read.
AHEAD = 12

# An order's first entry, its number of records and the cells of a head; then its directory.
Level = tuple[int, int, int, int, int, int, int, int, int]
_BASE, _SIZE, _STRIDE, _HEADS, _RECORDS, _LOGPROBS, _BACKOFFS, _P_BITS, _B_BITS = range(9)
_LOW = 0xFFFFFFFF
_SMALL_BITS = 28
_SMALL = (1 << _SMALL_BITS) - 1


@inlined
def _cell(cells: Cells, at: int) -> int:
    return np.int64(cells[min(U(at), U(len(cells) - 1))])  # type: ignore[return-value]


@inlined
def _bits(cells: Cells, bit: int, width: int) -> int:
    at, shift = min(U(bit >> 6), U(len(cells) - 2)), U(bit & 63)
    both = cells[at] >> shift | cells[at + U(1)] << U(1) << (U(63) - shift)
    return np.int64(both & ((U(1) << U(width & 63)) - U(1)))  # type: ignore[return-value]


@inlined
def level(cells: Cells, bounds: Bounds, n: int) -> Level:
    at = (n - 1) * DIRECTORY
    return (
        bounds[n - 1],
        (bounds[n] - bounds[n - 1]) // WIDE,
        1 if n == len(bounds) - 1 else 2,
        _cell(cells, at),
        _cell(cells, at + 1),
        _cell(cells, at + 2),
        _cell(cells, at + 3),
        _cell(cells, at + 4),
        _cell(cells, at + 5),
    )


@inlined
def _record(cells: Cells, own: Level, slot: int) -> tuple[int, int, int, int, int]:
    """Its first bit and its width; its block's least key, bits of a key, and second head cell."""
    at = own[_HEADS] + (slot >> BLOCK_BITS) * own[_STRIDE]
    head, links = _cell(cells, at), _cell(cells, at + 1) if own[_STRIDE] == 2 else 0
    key_bits = head >> 32 & 31
    width = key_bits + own[_P_BITS] + own[_B_BITS] + (links >> 32)
    bit = own[_RECORDS] * 64 + (head & _LOW) * BLOCK + (slot & BLOCK - 1) * width
    return bit, width, head >> 37, key_bits, links


@inlined
def _slot(own: Level, entry: int) -> int:
    return (entry - own[_BASE]) // WIDE


@inlined
def _decoded(cells: Cells, codebook: int, code: int) -> np.float32:
    return np.uint32(_cell(cells, codebook + (code >> 1)) >> (code & 1) * 32 & _LOW).view(
        np.float32
    )


@inlined
def logprob(cells: Cells, own: Level, entry: int) -> np.float32:
    bit, _, _, key_bits, _ = _record(cells, own, _slot(own, entry))
    return _decoded(cells, own[_LOGPROBS], _bits(cells, bit + key_bits, own[_P_BITS]))


@inlined
def backoff(cells: Cells, own: Level, entry: int) -> np.float32:
    bit, _, _, key_bits, _ = _record(cells, own, _slot(own, entry))
    code = _bits(cells, bit + key_bits + own[_P_BITS], own[_B_BITS])
    return _decoded(cells, own[_BACKOFFS], code)


@inlined
def _key(cells: Cells, own: Level, slot: int) -> int:
    bit, _, least, key_bits, _ = _record(cells, own, slot)
    return least + _bits(cells, bit, key_bits)


@inlined
def _span(cells: Cells, own: Level, slot: int) -> tuple[int, int]:
    """The slots of a record's followers, which start where those of the one before it end."""
    bit, width, _, _, links = _record(cells, own, slot)
    first, link_bits = links & _LOW, links >> 32 & 31
    before = _bits(cells, bit - link_bits, link_bits if slot & BLOCK - 1 else 0)
    return first + before, first + _bits(cells, bit + width - link_bits, link_bits)


@inlined
def is_context(cells: Cells, own: Level, entry: int) -> bool:
    first, end = _span(cells, own, _slot(own, entry))
    return end > first


@inlined
def expect(cells: Cells, own: Level, entry: int) -> None:
    prefetch(cells, _record(cells, own, _slot(own, entry))[0] >> 6)


@inlined
def _pair(slot: int, small: int) -> int:
    return slot << _SMALL_BITS | small & _SMALL


@inlined
def aim(
    cells: Cells, own: Level, deeper: Level, context: int, word: int, key: int
) -> tuple[int, int]:
    """Two pairs: the first slot to search and how many; the context's first slot and the key."""
    first, end = _span(cells, own, _slot(own, context))
    # Keys ascend from 0, so none is further in than its own value.
    left = max(min(end, deeper[_SIZE], first + key + 1) - first, 0)
    prefetch(cells, deeper[_HEADS] + (first >> BLOCK_BITS) * deeper[_STRIDE])
    return _pair(first, left), _pair(first, key)


@inlined
def _is_wide(aimed: int) -> bool:
    return (aimed >> _SMALL_BITS & BLOCK - 1) + (aimed & _SMALL) >= 2 * BLOCK


@inlined
def _halved(cells: Cells, own: Level, aimed: int, key: int) -> int:
    """A block in the middle has only one context's keys, so its head gives the first of them."""
    slot, left = aimed >> _SMALL_BITS, aimed & _SMALL
    middle = (slot >> BLOCK_BITS) + (slot + left >> BLOCK_BITS) >> 1
    least, before = _cell(cells, own[_HEADS] + middle * own[_STRIDE]) >> 37, middle * BLOCK - slot
    return choose(least <= key, aimed + (before << _SMALL_BITS) - before, aimed - left + before)  # type: ignore[no-any-return]


@inlined
def fetch(cells: Cells, own: Level, aimed: int) -> None:
    """Ask for the records that are left to search, which seldom take more than five cache lines."""
    bit, width, _, _, _ = _record(cells, own, aimed >> _SMALL_BITS)
    for quarters in range(5):
        prefetch(cells, bit + ((aimed & _SMALL) * width * quarters >> 2) >> 6)


@inlined
def narrow(cells: Cells, own: Level, walks: Entries, number: int, wide: Entries) -> None:
    """Halve many searches in step, so that they wait for memory together, and `fetch` the first."""
    waiting = 0
    for walk in range(number):
        wide[U(waiting), 0] = walk
        waiting += _is_wide(walks[U(walk), 2])
    while waiting:
        halving, waiting = waiting, 0
        for at in range(halving):
            walk = wide[U(waiting), 0] = wide[U(at), 0]
            aimed = _halved(cells, own, walks[U(walk), 2], walks[U(walk), 3] & _SMALL)
            walks[U(walk), 2] = aimed
            waiting += _is_wide(aimed)
    for walk in range(min(number, AHEAD)):
        fetch(cells, own, walks[U(walk), 2])


@inlined
def follower(cells: Cells, own: Level, context: int, aimed: int, sought: int) -> tuple[int, int]:
    """The entry that `aim` looked for and its rank among its context's followers, or `ABSENT`."""
    first, key, entry, rank = sought >> _SMALL_BITS, sought & _SMALL, ABSENT, ABSENT
    while _is_wide(aimed):
        aimed = _halved(cells, own, aimed, key)
    slot, left = aimed >> _SMALL_BITS, aimed & _SMALL
    if left:
        before = BLOCK - (slot & BLOCK - 1)
        if left > before:
            is_past = _key(cells, own, slot + before) <= key
            slot, left = slot + choose(is_past, before, 0), choose(is_past, left - before, before)
        bit, width, least, key_bits, _ = _record(cells, own, slot)
        while left > 1:
            half = left >> 1
            step = choose(_bits(cells, bit + half * width, key_bits) <= key - least, half, 0)
            slot, bit, left = slot + step, bit + step * width, left - half
        if _bits(cells, bit, key_bits) == key - least:
            entry, rank = own[_BASE] + slot * WIDE, slot - first
    return entry, rank


@compiled
def find_suffixes(cells: Cells, bounds: Bounds, ngrams: Ids, entries: Entries) -> None:
    """Give `entries[k]` those of `ngrams[k:]`. Each word's shorter contexts give it its keys."""
    for last in range(len(ngrams)):
        for at in range(ngrams.shape[1]):
            key = word = np.int64(ngrams[last, at])
            entries[last, at] = word * WIDE
            for first in range(last - 1, -1, -1):
                own, deeper = (
                    level(cells, bounds, last - first),
                    level(cells, bounds, last - first + 1),
                )
                context = entries[first, at]
                aimed, sought = aim(cells, own, deeper, context, 0, key if context >= 0 else ABSENT)  # type: ignore[arg-type]
                entries[first, at], key = follower(cells, deeper, context, aimed, sought)  # type: ignore[assignment]


@compiled
def unpack(
    cells: Cells, bounds: Bounds, entries: Entries, field: int, values: NDArray[np.float64]
) -> None:
    """One field of entries of any order, or 0 for `ABSENT`."""
    for n in range(1, len(bounds)):
        own = level(cells, bounds, n)
        for at, entry in enumerate(entries):
            if not bounds[n - 1] <= entry < bounds[n]:
                continue
            if field == LOGPROB:
                values[at] = logprob(cells, own, entry)
            elif field == BACKOFF:
                values[at] = backoff(cells, own, entry)
            elif field == KEY:
                values[at] = _key(cells, own, _slot(own, entry))
            else:
                values[at] = _span(cells, own, _slot(own, entry))[field - FIRST]


@compiled
def pack(fields: NDArray[np.int64], widths: NDArray[np.int64], cells: Cells, bit: int) -> None:
    """Write a record for each column, from this bit on. `widths` has a column for each block."""
    for record in range(fields.shape[1]):
        for field in range(len(fields)):
            value, shift = U(fields[field, record]), U(bit & 63)
            cells[bit >> 6] |= value << shift
            cells[(bit >> 6) + 1] |= value >> U(1) >> (U(63) - shift)
            bit += widths[field, record >> BLOCK_BITS]

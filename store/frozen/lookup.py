"""Kernels that find, place and score entries. They stay inside the table even if it is damaged.

Numba checks every signed index for a minus sign, hence `U` round those in hot loops.
"""

import numpy as np
from numpy import uint64 as U
from numpy.typing import NDArray

from ..runtime.jit import by_element_type, compiled, inlined
from ..runtime.multipliers import MIXER_32
from ..runtime.prefetching import prefetch
from ..text.marks import START_ID, Ids
from . import packed
from .compact_table import CompactTable
from .table import (
    ABSENT,
    BACKOFF,
    LOGPROB,
    NARROW,
    REGION,
    REGION_SIZES,
    WIDE,
    WORD_BITS,
    WORD_MASK,
    Bounds,
    Cells,
    Entries,
    Table,
    read_only,
)

# An order's first cell, its end, and the cells of an entry.
Level = tuple[int, int, int]

# Lookups that are asked for together. More would push one another out of the first cache.
_BLOCK = 192
# The shape of the room that `score_into` works in: a row for each walk, and as many to spare.
WALKS = (2 * _BLOCK, 4)


@inlined
def _region(cells: Cells, context: int, word: int, base: int, width: int) -> tuple[int, int, int]:
    """The first cell and the end of a context's region, and where the search for a word starts."""
    size = REGION_SIZES[U(cells[U(context)] >> WORD_BITS)]
    first = base + np.int64(cells[U(context + REGION)]) * width
    home = (((word * MIXER_32) & 0xFFFFFFFF) * size) >> 32
    return first, first + size * width, first + home * width  # type: ignore[return-value]


@inlined
def _follower(cells: Cells, context: int, word: int, base: int, limit: int, width: int) -> int:
    """Only lower words lie between a word and its home, so any other ends the search."""
    first, end, home = _region(cells, context, word, base, width)
    found = ABSENT
    at = home
    while first < end <= limit:
        held = np.int64(cells[U(at)] & WORD_MASK)
        if U(held - 1) >= U(word - 1):
            found = at if held == word else ABSENT
            break
        at = at + width if at + width < end else first
        if at == home:
            break
    return found


@inlined
def _width(bounds: Bounds, n: int) -> int:
    return NARROW if n == len(bounds) - 1 else WIDE


@inlined
def _float(cells: Cells, place: int) -> np.float32:
    return np.uint32(cells[U(place)]).view(np.float32)


@inlined
def _hashed_level(cells: Cells, bounds: Bounds, n: int) -> Level:
    return bounds[n - 1], bounds[n], _width(bounds, n)


@inlined
def _hashed_logprob(cells: Cells, own: Level, entry: int) -> np.float32:
    return _float(cells, entry + LOGPROB)


@inlined
def _hashed_backoff(cells: Cells, own: Level, entry: int) -> np.float32:
    return _float(cells, entry + BACKOFF)


@inlined
def _hashed_is_context(cells: Cells, own: Level, entry: int) -> bool:
    return bool(cells[U(entry)] >> WORD_BITS)


@inlined
def _hashed_expect(cells: Cells, own: Level, entry: int) -> None:
    prefetch(cells, entry)


@inlined
def _hashed_aim(
    cells: Cells, own: Level, deeper: Level, context: int, word: int, key: int
) -> tuple[int, int]:
    prefetch(cells, _region(cells, context, word, deeper[0], deeper[2])[2])
    return 0, word


@inlined
def _hashed_narrow(cells: Cells, own: Level, walks: Entries, number: int, room: Entries) -> None:
    pass


@inlined
def _hashed_fetch(cells: Cells, own: Level, aimed: int) -> None:
    pass


@inlined
def _hashed_follower(
    cells: Cells, own: Level, context: int, aimed: int, word: int
) -> tuple[int, int]:
    return _follower(cells, context, word, own[0], own[1], own[2]), 0


# All that scoring needs of a table. A lookup has two halves: `aim` asks for the memory, and gives
# two numbers for `follower`. That gives the entry, and its word's key in the next order. Between
# them, `narrow` and `fetch` may get ahead with the work, if one cache line is not enough.
level = by_element_type(uint32=_hashed_level, uint64=packed.level)
logprob_of = by_element_type(uint32=_hashed_logprob, uint64=packed.logprob)
backoff_of = by_element_type(uint32=_hashed_backoff, uint64=packed.backoff)
is_context = by_element_type(uint32=_hashed_is_context, uint64=packed.is_context)
expect = by_element_type(uint32=_hashed_expect, uint64=packed.expect)
aim = by_element_type(uint32=_hashed_aim, uint64=packed.aim)
narrow = by_element_type(uint32=_hashed_narrow, uint64=packed.narrow)
fetch = by_element_type(uint32=_hashed_fetch, uint64=packed.fetch)
follower = by_element_type(uint32=_hashed_follower, uint64=packed.follower)


@compiled
def _find(cells: Cells, bounds: Bounds, ngrams: Ids, entries: Entries) -> None:
    for start in range(0, len(entries), _BLOCK):
        block = range(start, min(start + _BLOCK, len(entries)))
        for at in block:
            entries[at] = ngrams[0, at] * WIDE
        for n in range(2, len(ngrams) + 1):
            base, limit, width, words = bounds[n - 1], bounds[n], _width(bounds, n), ngrams[n - 1]
            for at in block:
                if entries[at] != ABSENT:
                    prefetch(cells, _region(cells, entries[at], words[at], base, width)[2])
            for at in block:
                if entries[at] != ABSENT:
                    entries[at] = _follower(cells, entries[at], words[at], base, limit, width)


def find(table: Table, ngrams: Ids) -> Entries:
    """The entry of each column, or `ABSENT`."""
    if isinstance(table, CompactTable):
        return table.suffixes(ngrams)[0]  # type: ignore[no-any-return]
    entries = np.empty(ngrams.shape[1], np.int64)
    _find(table.cells, table.bounds, read_only(np.ascontiguousarray(ngrams, np.int32)), entries)
    return entries


@compiled
def score_into(
    cells: Cells,
    bounds: Bounds,
    ids: Ids,
    logprobs: NDArray[np.float64],
    matched: NDArray[np.int8],
    walks: Entries,
) -> None:
    """Give each token its log probability and the order that matched; 0 for `<s>` and a break.

    A walk down the trie starts at every token, and a block of them take each step together. They
    go from the last to the first, so that every token meets its shorter contexts first, and each
    walk comes just after the one that finds the key for its next step.
    """
    size, order = len(ids), len(bounds) - 1
    for start in range((size - 1) // _BLOCK * _BLOCK, -1, -_BLOCK):
        end = min(start + _BLOCK, size)
        own, deeper = level(cells, bounds, 1), level(cells, bounds, min(2, order))
        for at in range(end - 1, start - 1, -1):
            expect(cells, own, ids[U(at)] * WIDE)
        alive = 0
        for at in range(end - 1, start - 1, -1):
            word = ids[U(at)]
            logprobs[U(at)] = logprob_of(cells, own, word * WIDE) if word > START_ID else 0.0
            matched[U(at)] = word > START_ID
            if at + 1 < size and word and ids[U(at + 1)] > START_ID and order > 1:
                after = np.int64(ids[U(at + 1)])
                aimed, sought = aim(cells, own, deeper, word * WIDE, after, after)
                walks[U(alive), 0], walks[U(alive), 1] = at + 1, word * WIDE
                walks[U(alive), 2], walks[U(alive), 3] = aimed, sought
                alive += 1
        for n in range(2, order + 1):
            shorter, own, deeper = own, deeper, level(cells, bounds, min(n + 1, order))
            narrow(cells, own, walks, alive, walks[_BLOCK:])
            walking, alive, key = alive, 0, walks[_BLOCK + n, 1]
            for walk in range(walking):
                at, context, next_key = walks[U(walk), 0], walks[U(walk), 1], key
                if walk + packed.AHEAD < walking:
                    fetch(cells, own, walks[U(walk + packed.AHEAD), 2])
                entry, key = follower(cells, own, context, walks[U(walk), 2], walks[U(walk), 3])
                if entry == ABSENT:
                    logprobs[U(at)] += backoff_of(cells, shorter, context)
                    continue
                logprobs[U(at)], matched[U(at)] = logprob_of(cells, own, entry), n
                if n < order and at + 1 < size and ids[U(at + 1)] > START_ID:
                    aimed, sought = aim(
                        cells, own, deeper, entry, np.int64(ids[U(at + 1)]), next_key
                    )
                    walks[U(alive), 0], walks[U(alive), 1] = at + 1, entry
                    walks[U(alive), 2], walks[U(alive), 3] = aimed, sought
                    alive += 1
            walks[_BLOCK + n, 1] = key


def score(table: Table, ids: Ids) -> tuple[NDArray[np.float64], NDArray[np.int8]]:
    """Score a stream of ids, which has a 0 before each text."""
    logprobs, matched = np.empty(len(ids)), np.empty(len(ids), np.int8)
    score_into(table.cells, table.bounds, ids, logprobs, matched, np.empty(WALKS, np.int64))
    return logprobs, matched


def last_logprobs(table: Table, ngrams: Ids) -> NDArray[np.float64]:
    """The log probability of each column's last word after its others, listed or not."""
    stream = np.zeros((ngrams.shape[1], len(ngrams) + 1), np.int32)
    stream[:, 1:] = ngrams.T
    return score(table, stream.reshape(-1))[0].reshape(stream.shape)[:, -1]


@compiled
def place(
    cells: Cells, base: int, width: int, contexts: Entries, rows: Cells, entries: Entries
) -> None:
    """Put rows of word, log probability and backoff into the regions that their contexts have.

    A row takes the place of a higher word, which moves on. So `entries` stay true only if each
    context's words come in ascending order. A word that is there already gets `ABSENT`.
    """
    for at in range(len(contexts)):
        if at + 32 < len(contexts):
            prefetch(cells, contexts[at + 32])
            prefetch(cells, _region(cells, contexts[at + 16], rows[0, at + 16], base, width)[2])
        word, logprob, backoff = rows[0, at], rows[1, at], rows[2, at]
        first, end, entry = _region(cells, contexts[at], word, base, width)
        while word:
            held = cells[U(entry)]
            if held == word:
                entries[at] = ABSENT
                break
            if held == 0 or held > word:
                entries[at] = entry
                cells[U(entry)], word = word, held
                cells[U(entry + LOGPROB)], logprob = logprob, cells[U(entry + LOGPROB)]
                if width == WIDE:
                    cells[U(entry + BACKOFF)], backoff = backoff, cells[U(entry + BACKOFF)]
            entry = entry + width if entry + width < end else first

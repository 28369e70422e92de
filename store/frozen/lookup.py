"""Kernels that find, place and score entries. They stay inside the table even if it is damaged.

Numba checks every signed index for a minus sign, hence `U` round those in hot loops.
"""

import numpy as np
from numpy import uint64 as U
from numpy.typing import NDArray

from ..runtime.jit import compiled, inlined
from ..runtime.prefetching import prefetch
from ..text.marks import START_ID, Ids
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
    Cells,
    Entries,
    Table,
    read_only,
)

Bounds = NDArray[np.int64]

# Lookups that are asked for together. More would push one another out of the first cache.
_BLOCK = 192
# The shape of the room that `score_into` works in.
WALKS = (_BLOCK, 2)


@inlined
def _region(cells: Cells, context: int, word: int, base: int, width: int) -> tuple[int, int, int]:
    """The first cell and the end of a context's region, and where the search for a word starts."""
    size = REGION_SIZES[U(cells[U(context)] >> WORD_BITS)]
    first = base + np.int64(cells[U(context + REGION)]) * width
    home = (((word * 0x9E3779B1) & 0xFFFFFFFF) * size) >> 32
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

    A walk down the trie starts at every token, and a block of them take each step together. Blocks
    go from the last to the first, so that every token meets its shorter contexts first.
    """
    size = len(ids)
    for start in range((size - 1) // _BLOCK * _BLOCK, -1, -_BLOCK):
        end = min(start + _BLOCK, size)
        for at in range(start, end):
            prefetch(cells, ids[U(at)] * WIDE)
        alive = 0
        for at in range(start, end):
            word = ids[U(at)]
            logprobs[U(at)] = _float(cells, word * WIDE + LOGPROB) if word > START_ID else 0.0
            matched[U(at)] = word > START_ID
            if at + 1 < size and word and ids[U(at + 1)] > START_ID and len(bounds) > 2:
                width = _width(bounds, 2)
                prefetch(cells, _region(cells, word * WIDE, ids[U(at + 1)], bounds[1], width)[2])
                walks[U(alive), 0], walks[U(alive), 1] = at + 1, word * WIDE
                alive += 1
        for n in range(2, len(bounds)):
            base, limit, width = bounds[n - 1], bounds[n], _width(bounds, n)
            walking, alive = alive, 0
            for walk in range(walking):
                at, context = walks[U(walk), 0], walks[U(walk), 1]
                entry = _follower(cells, context, ids[U(at)], base, limit, width)
                if entry == ABSENT:
                    logprobs[U(at)] += _float(cells, context + BACKOFF)
                    continue
                logprobs[U(at)], matched[U(at)] = _float(cells, entry + LOGPROB), n
                if width == WIDE and at + 1 < size and ids[U(at + 1)] > START_ID:
                    deeper = _width(bounds, n + 1)
                    prefetch(cells, _region(cells, entry, ids[U(at + 1)], limit, deeper)[2])
                    walks[U(alive), 0], walks[U(alive), 1] = at + 1, entry
                    alive += 1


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

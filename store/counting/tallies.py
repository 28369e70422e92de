"""Sorting and summing n-grams held in arrays.

A tally has a column for each n-gram. Its first `order` rows are word ids; the rest are amounts.
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Tally = NDArray[np.signedinteger[Any]]
Places = NDArray[np.intp]

# Below this many n-grams, packing them costs more than it saves.
_FEWEST_TO_PACK = 128
_FEWEST_FOR_RADIX = 1 << 13


def _sorted(keys: NDArray[np.int64], unsorted_bits: int) -> NDArray[np.int64]:
    """Ascending in all but the lowest bits. Ties end either in their order or by those bits.

    On some processors a radix sort is five times as fast as numpy's, but it is not worth loading
    numba for.
    """
    if len(keys) < _FEWEST_FOR_RADIX or "numba" not in sys.modules:
        keys.sort()
        return keys
    from .radix import radix_sorted

    return radix_sorted(keys, range(unsorted_bits, int(keys.max()).bit_length()))


def sort_order(ngrams: Tally) -> Places:
    """Rank n-grams by word id, first word most significant.

    numpy sorts plain integers several times as fast as it argsorts, so each pass packs as many
    bits as fit above the column's own place, which also makes the pass stable.
    """
    size = ngrams.shape[1]
    if size < _FEWEST_TO_PACK and len(ngrams):
        return np.lexsort(ngrams[::-1])
    places = np.arange(size)
    place_bits = size.bit_length()
    ranked = places
    for keys in _packed_digits(ngrams, 63 - place_bits):
        if ranked is not places:
            keys = keys.take(ranked)
        keys <<= place_bits
        keys |= places
        keys = _sorted(keys, place_bits)
        keys &= (1 << place_bits) - 1
        ranked = keys if ranked is places else ranked.take(keys)
    return ranked


def _packed_digits(ngrams: Tally, most_bits: int) -> Iterator[NDArray[np.int64]]:
    """Read each n-gram as one long number, and cut it into digits, lowest first."""
    digit, used = np.zeros(ngrams.shape[1], np.int64), 0
    for words in ngrams[::-1] if ngrams.size else ():
        lowest = int(words.min())
        bits = (int(words.max()) - lowest).bit_length()
        rest = np.subtract(words, lowest, dtype=np.int64)
        if used + bits > most_bits:
            room = most_bits - used
            digit |= (rest & ((1 << room) - 1)) << used
            yield digit
            rest >>= room
            digit, used = rest, bits - room
        else:
            rest <<= used
            digit |= rest
            used += bits
    yield digit


def ascends(keys: Tally) -> bool:
    """Whether each column comes after the one before."""
    rises = np.zeros(keys.shape[1] - 1, bool)
    for key in keys[::-1]:
        rises = (key[1:] > key[:-1]) | (key[1:] == key[:-1]) & rises
    return bool(rises.all())


def starts_run(ngrams: Tally) -> NDArray[np.bool_]:
    """Flag each column of sorted n-grams that differs from the one before."""
    starts = np.zeros(ngrams.shape[1], bool)
    starts[:1] = True
    for words in ngrams:
        starts[1:] |= words[1:] != words[:-1]
    return starts


def run_sums(amounts: NDArray[Any], starts: Places) -> NDArray[np.int64]:
    """Add up, in each row, the runs that begin at `starts`."""
    totals = amounts.astype(np.int64)  # Widening while summing takes twice as long.
    totals.cumsum(axis=1, out=totals)
    sums = totals.take(np.append(starts[1:], amounts.shape[1]) - 1, axis=1)
    sums[:, 1:] -= sums[:, :-1].copy()
    return sums


def sum_repeats(tally: Tally, order: int) -> Tally:
    """Input: a tally in any order, not empty. Output: ascending, each n-gram once."""
    tally = _ascending(tally, order)
    starts = np.flatnonzero(starts_run(tally[:order]))
    return stack(tally[:order].take(starts, axis=1), run_sums(tally[order:], starts))


def _ascending(tally: Tally, order: int) -> Tally:
    if tally.shape[1] < _FEWEST_TO_PACK:
        return tally.take(sort_order(tally[:order]), axis=1)
    lowest = tally.min(axis=1).tolist()
    bits = [
        (high - low).bit_length()
        for low, high in zip(lowest, tally.max(axis=1).tolist(), strict=True)
    ]
    if sum(bits) > 63:
        return tally.take(sort_order(tally[:order]), axis=1)
    # A whole column is one digit, so one pass sorts it and no place need be kept.
    (keys,) = _packed_digits(tally, 63)
    keys = _sorted(keys, sum(bits[order:]))
    columns = np.empty_like(tally)
    for row, low, size in zip(columns[::-1], lowest[::-1], bits[::-1], strict=True):
        np.bitwise_and(keys, (1 << size) - 1, out=row, casting="unsafe")
        row += low
        keys >>= size
    return columns


def without_zeros(tallies: Iterator[Tally], order: int) -> Iterator[Tally]:
    """Leave out the n-grams whose amounts are all zero, and tallies that have no others."""
    for tally in tallies:
        if (matters := tally[order:].any(axis=0)).any():
            yield tally.compress(matters, axis=1)


def stack(ngrams: Tally, amounts: Tally) -> Tally:
    """Join ids and amounts, in 32 bits where they fit."""
    fits = max(amounts.max(initial=0), -amounts.min(initial=0)) < 2**31
    return np.concatenate([ngrams, amounts], dtype=np.int32 if fits else np.int64)


def distinct(ngrams: Tally) -> tuple[Tally, Places]:
    """Return the distinct n-grams, ascending, and where each input column is among them."""
    ranked = sort_order(ngrams)
    ascending = ngrams.take(ranked, axis=1)
    starts = starts_run(ascending)
    places = np.empty_like(ranked)
    places[ranked] = starts.cumsum() - 1
    return ascending.compress(starts, axis=1), places

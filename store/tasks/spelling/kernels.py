"""The corrector's inner loops: finding the words near a typed one, and aligning them with it."""

import math
from typing import Any

import numpy as np
from numpy import uint64 as U
from numpy.typing import NDArray

from ...runtime.jit import compiled, inlined
from ...runtime.multipliers import MIXER

Array = NDArray[Any]

# Roughly what an edit costs in log10, and what the same sound makes up for.
_AN_EDIT, _SAME_SOUND = 1.8, 1.6
# Letters are left out more often than added, and the first is seldom wrong.
_LONGER, _FIRST = 0.5, 0.8
# By those costs, no context makes up for being this far behind the best.
_HOPELESS = 5.0
# Of the words of one length, only so many are tried at more than one edit.
_MOST_TRIED = 60_000
# How far apart a substring edit may start in the two words.
_DRIFT = 2
_SPACE, _APOSTROPHE, _END = map(ord, " '\0")
# The first so many classes of letters are vowels.
_VOWELS = 7


@compiled
def _signature(key: Array) -> np.uint64:
    """A bit for each letter, and another if it comes twice. Letters may share bits."""
    bits = U(0)
    for letter in key:
        bit = U(1) << U(letter & 31)
        bits |= bit | (bits & bit) << U(32)
    return bits


@compiled
def sign(letters: Array, starts: Array, signatures: Array) -> None:
    for at in range(len(signatures)):
        signatures[at] = _signature(letters[starts[at] : starts[at + 1]])


@compiled
def _ones(bits: np.uint64) -> np.int64:
    """The compiler makes one instruction of this."""
    bits -= bits >> U(1) & U(0x5555555555555555)
    bits = (bits & U(0x3333333333333333)) + (bits >> U(2) & U(0x3333333333333333))
    return np.int64(
        (bits + (bits >> U(4)) & U(0x0F0F0F0F0F0F0F0F)) * U(0x0101010101010101) >> U(56)
    )


@compiled
def _distance(masks: Array, size: int, other: Array) -> int:
    """Edits, with swaps, from a key whose letters' places are in `masks` (Hyyrö 2003)."""
    up, down, level, before, last, edits = ~U(0), U(0), U(0), U(0), U(1) << U(size - 1), size
    for letter in other:
        same = masks[letter]
        swapped = (~level & same) << U(1) & before
        level = ((same & up) + up ^ up) | same | down | swapped
        more, less = down | ~(level | up), level & up
        edits += int((more & last) != 0) - int((less & last) != 0)
        more = more << U(1) | U(1)
        up, down, before = less << U(1) | ~(level | more), more & level, same
    return edits


@compiled
def _enter(place: int, score: float, places: Array, scores: Array) -> None:
    """Keep a list in order, best first. Its last score is the one to beat."""
    at = len(scores) - 1
    if score > scores[at]:
        while at and scores[at - 1] < score:
            places[at], scores[at] = places[at - 1], scores[at - 1]
            at -= 1
        places[at], scores[at] = place, score


@compiled
def nearest(
    key: Array,
    index: tuple[Array, ...],
    edits: int,
    alike: Array,
    floor: float,
    masks: Array,
    places: Array,
    scores: Array,
) -> int:
    """Fill `places` with the likeliest words by rough costs. Return how many are above `floor`.

    They are within `edits` of the key, or sound `alike`. `masks` has a zero for each byte.
    """
    letters, starts, signatures, priors, by_length, least = index
    size, signature = len(key), _signature(key)
    for at in range(size):
        masks[key[at]] |= U(1) << U(at)
    scores[:] = floor
    for place in alike:
        other = letters[starts[place] : starts[place + 1]]
        apart = _distance(masks, size, other)
        if 2 <= apart <= 2 * edits:
            _enter(place, priors[place] - _AN_EDIT * (1 + apart / 2) + _SAME_SOUND, places, scores)
    # The nearest come first, since they raise the score that the others must beat.
    for apart in range(1, edits + 1):
        for length in range(max(size - apart, 1), min(size + apart + 1, len(by_length) - 1)):
            start, end = by_length[length], by_length[length + 1]
            cost = _AN_EDIT * apart - _LONGER * (length - size)
            needed = max(max(scores[-1], scores[0] - _HOPELESS) + cost, least[apart])
            end = end if apart == 1 else min(end, start + _MOST_TRIED)
            # An edit takes away one letter at most, and brings one at most.
            lost, gained = apart - max(length - size, 0), apart - max(size - length, 0)
            for place in range(start, end):
                if priors[U(place)] < needed:
                    break
                bits = signatures[U(place)]
                if (_ones(signature & ~bits) <= lost) & (_ones(bits & ~signature) <= gained):
                    other = letters[starts[place] : starts[place + 1]]
                    score = priors[place] - cost - _FIRST * (other[0] != key[0])
                    if score > scores[-1] and max(_distance(masks, size, other), 1) == apart:
                        _enter(place, score, places, scores)
    found = 0
    for score in scores:
        found += score > max(floor, scores[0] - _HOPELESS)
    return found


@inlined
def _extended(digest: np.uint64, letter: int) -> np.uint64:
    return (digest + U(letter)) * MIXER ^ digest >> U(29)


@compiled
def digest(letters: Array) -> np.int64:
    found = U(0)
    for letter in letters:
        found = _extended(found, letter)
    return np.int64(found)


@compiled
def _base(letter: int, bases: Array) -> np.int64:
    return np.int64(bases[letter] if letter < len(bases) else letter)


@compiled
def _kind(word: Array, at: int, classes: Array) -> int:
    """Any letter, a vowel, one of a double, a space or an apostrophe."""
    letter = word[at]
    if letter in (_SPACE, _APOSTROPHE):
        return 3 if letter == _SPACE else 4
    if letter == word[max(at - 1, 0)] or letter == word[min(at + 1, len(word) - 1)]:
        return 2
    return int(classes[min(letter, len(classes) - 1)] < _VOWELS)


@compiled
def align(
    words: Array, costs: tuple[Array, ...], edits: tuple[Array, ...], room: Array, found: Array
) -> None:
    """Give each word after the first the log10 chance of its being typed as the first.

    A zero follows each of the `words`. `TypingErrors` lays out the `costs` and the `edits`.
    `room` has four squares, with sides longer than any word.
    """
    bases, classes, dropping, adding, changing, others = costs
    typed_digests, meant_digests, meant_sizes, edit_costs, shares = edits
    swap, accent, first = others[0], others[1], others[2]
    table, digests, firsts = room[0], room[1].view(np.int64), room[2].view(np.int64)
    gaps = room[3, 0]
    size, longest = 0, int(others[3])
    while words[size] != _END:
        size += 1
    typed, end = words[:size], size
    for i in range(size):
        running = U(0)
        for n in range(1, min(longest, size - i) + 1):
            running = _extended(running, typed[i + n - 1])
            low, high = 0, len(typed_digests)
            while low < high:
                middle = (low + high) // 2
                is_past = typed_digests[middle] < np.int64(running)
                low, high = (middle + 1, high) if is_past else (low, middle)
            is_listed = low < len(typed_digests) and typed_digests[low] == np.int64(running)
            firsts[i, n] = low if is_listed else -1
    for number in range(len(found)):
        start = end = end + 1
        while words[end] != _END:
            end += 1
        meant, length = words[start:end], end - start
        place = -math.log10(max(length - 2, 1))
        for j in range(length):
            gaps[j] = dropping[_kind(meant, j, classes)] + place
            running = U(0)
            for n in range(1, min(longest, length - j) + 1):
                running = _extended(running, meant[j + n - 1])
                digests[j, n] = np.int64(running)
        table[: size + 1, : length + 1] = -np.inf
        table[0, 0] = table[1, 1] = 0
        for i in range(size + 1):
            letter = typed[max(i - 1, 0)]
            added = adding[_kind(typed, max(i - 1, 0), classes)] + place
            for j in range(1, length + 1 if i else 0):
                other, best = meant[j - 1], table[i - 1, j - 1]
                if letter != other:
                    if letter == _base(other, bases):
                        best += accent
                    else:
                        one = classes[min(letter, len(classes) - 1)]
                        best += changing[one, classes[min(other, len(classes) - 1)]] + place
                    if i > 2 and j > 2 and letter == meant[j - 2] and typed[i - 2] == other:
                        best = max(best, table[i - 2, j - 2] + swap + place)
                dropped = table[i, j - 1] + gaps[j - 1]
                table[i, j] = max(table[i, j], best, dropped, table[i - 1, j] + added)
            for n in range(1, min(longest, size - i) + 1):
                edit = firsts[i, n]
                while (
                    0 <= edit < len(shares) and typed_digests[edit] == typed_digests[firsts[i, n]]
                ):
                    span, wanted = meant_sizes[edit], meant_digests[edit]
                    for j in range(max(i - _DRIFT, 0), min(i + _DRIFT, length - span) + 1):
                        if digests[U(j), U(span)] == wanted:
                            cost = table[i, j] + edit_costs[edit] + shares[edit] * place
                            table[i + n, j + span] = max(table[i + n, j + span], cost)
                    edit += 1
        is_first = _base(typed[1], bases) != _base(meant[1], bases)
        found[number] = table[size, length] + (first if is_first else 0)

"""The inner loops: finding the words near a typed one, aligning them, and weighing."""

import math
from typing import Any, NamedTuple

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


class Letters(NamedTuple):
    """An index's words as `nearest` reads them: in order of length, then from the commonest."""

    # A byte for each letter of the plain forms, and where each word starts among them.
    letters: Array
    starts: Array
    # Each word's `_signature`, and the log10 of its count.
    signatures: Array
    weights: Array
    # The first word of each length.
    by_length: Array
    # By the number of edits, the least weight of a word that is looked for so far away.
    least: Array


class Costs(NamedTuple):
    """A channel's costs for single letters, as `align` reads them."""

    # By code point: the letter without its accents, and its class.
    bases: Array
    classes: Array
    # By the letter's `_kind`.
    dropping: Array
    adding: Array
    # By the classes of the two letters.
    changing: Array
    swap: float
    accent: float
    first: float


class Edits(NamedTuple):
    """A channel's substring edits, in order of `typed`. Each side is known by its `digest`."""

    typed: Array
    meant: Array
    meant_sizes: Array
    costs: Array
    # 1 where the cost is for a whole word, so that its letters share it. Else 0.
    is_shared: Array
    # The most letters that any has on one side.
    longest: int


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
    index: Letters,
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
    letters, starts, signatures, weights, by_length, least = index
    size, signature = len(key), _signature(key)
    for at in range(size):
        masks[key[at]] |= U(1) << U(at)
    scores[:] = floor
    for place in alike:
        other = letters[starts[place] : starts[place + 1]]
        apart = _distance(masks, size, other)
        if 2 <= apart <= 2 * edits:
            _enter(place, weights[place] - _AN_EDIT * (1 + apart / 2) + _SAME_SOUND, places, scores)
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
                if weights[U(place)] < needed:
                    break
                bits = signatures[U(place)]
                if (_ones(signature & ~bits) <= lost) & (_ones(bits & ~signature) <= gained):
                    other = letters[starts[place] : starts[place + 1]]
                    score = weights[place] - cost - _FIRST * (other[0] != key[0])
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
    """A hash that can be built up a letter at a time."""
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


@inlined
def _find_edits(typed: Array, edits: Edits, firsts: Array) -> None:
    """Make `firsts[i, n]` the first edit that gives the `n` letters typed at `i`, or -1."""
    for i in range(len(typed)):
        running = U(0)
        for n in range(1, min(edits.longest, len(typed) - i) + 1):
            running = _extended(running, typed[i + n - 1])
            low, high = 0, len(edits.typed)
            while low < high:
                middle = (low + high) // 2
                is_past = edits.typed[middle] < np.int64(running)
                low, high = (middle + 1, high) if is_past else (low, middle)
            is_listed = low < len(edits.typed) and edits.typed[low] == np.int64(running)
            firsts[i, n] = low if is_listed else -1


@inlined
def _fill_row(
    table: Array, i: int, typed: Array, meant: Array, costs: Costs, gaps: Array, share: float
) -> None:
    """Reach row `i` by single letters: kept, changed, swapped, left out or added."""
    classes, letter = costs.classes, typed[i - 1]
    added = costs.adding[_kind(typed, i - 1, classes)] + share
    changing = costs.changing[classes[min(letter, len(classes) - 1)]]
    for j in range(1, len(meant) + 1):
        other, best = meant[j - 1], table[i - 1, j - 1]
        if letter != other:
            if letter == _base(other, costs.bases):
                best += costs.accent
            else:
                best += changing[classes[min(other, len(classes) - 1)]] + share
            if i > 2 and j > 2 and letter == meant[j - 2] and typed[i - 2] == other:
                best = max(best, table[i - 2, j - 2] + costs.swap + share)
        table[i, j] = max(table[i, j], best, table[i, j - 1] + gaps[j - 1], table[i - 1, j] + added)


@inlined
def _apply_edits(
    table: Array, i: int, n: int, first: int, edits: Edits, digests: Array, size: int, share: float
) -> None:
    """Reach row `i + n` by the edits that give the next `n` letters. `size` letters were meant."""
    edit = first
    while 0 <= edit < len(edits.typed) and edits.typed[edit] == edits.typed[first]:
        span, wanted = edits.meant_sizes[edit], edits.meant[edit]
        for j in range(max(i - _DRIFT, 0), min(i + _DRIFT, size - span) + 1):
            if digests[U(j), U(span)] == wanted:
                cost = table[i, j] + edits.costs[edit] + edits.is_shared[edit] * share
                table[i + n, j + span] = max(table[i + n, j + span], cost)
        edit += 1


@inlined
def _word_at(words: Array, start: int) -> Array:
    end = start
    while words[end] != _END:
        end += 1
    return words[start:end]


@compiled
def align(words: Array, costs: Costs, edits: Edits, room: Array, found: Array) -> None:
    """Give each word after the first the log10 chance of its being typed as the first.

    Each of the `words` is between `^` and `$`, with a zero after it. `room` has four squares, with
    sides longer than any word. `table[i, j]` is the best way to type `i` letters for `j` meant.
    """
    table, gaps = room[0], room[1, 0]
    digests, firsts = room[2].view(np.int64), room[3].view(np.int64)
    typed, longest = _word_at(words, 0), edits.longest
    _find_edits(typed, edits, firsts)
    start = len(typed) + 1
    for number in range(len(found)):
        meant = _word_at(words, start)
        start += len(meant) + 1
        # A kind of slip costs the same in any word, so each letter has a share of its chance.
        share = -math.log10(max(len(meant) - 2, 1))
        for j in range(len(meant)):
            gaps[j] = costs.dropping[_kind(meant, j, costs.classes)] + share
            running = U(0)
            for n in range(1, min(longest, len(meant) - j) + 1):
                running = _extended(running, meant[j + n - 1])
                digests[j, n] = np.int64(running)
        table[: len(typed) + 1, : len(meant) + 1] = -np.inf
        table[0, 0] = table[1, 1] = 0
        for i in range(len(typed) + 1):
            if i:
                _fill_row(table, i, typed, meant, costs, gaps, share)
            for n in range(1, min(longest, len(typed) - i) + 1):
                _apply_edits(table, i, n, firsts[i, n], edits, digests, len(meant), share)
        is_first = _base(typed[1], costs.bases) != _base(meant[1], costs.bases)
        found[number] = table[len(typed), len(meant)] + (costs.first if is_first else 0)


@compiled
def _odds(
    kind: int, word: Array, change: Array, weights: tuple[Array, ...], hidden: Array
) -> float:
    """By the formula of `Weights`. `hidden` is room for that layer."""
    linear, inner, bias, outer = weights
    total, first = linear[kind, kind], len(inner) - len(word) - len(change)
    for unit in range(len(bias)):
        hidden[unit] = bias[unit] + inner[kind, unit]
    for at in range(len(word) + len(change)):
        if feature := word[at] if at < len(word) else change[at - len(word)]:
            total += feature * linear[kind, first + at]
            row = inner[first + at]
            for unit in range(len(row)):
                hidden[unit] += feature * row[unit]
    for unit in range(len(bias)):
        # This is tanh, which the C library works out more slowly.
        total += outer[unit] * (1 - 2 / (1 + math.exp(2 * hidden[unit])))
    return math.exp(min(total, 500))


@compiled
def weigh(
    kinds: Array,
    words: Array,
    owners: Array,
    changes: Array,
    unfound: tuple[Array, ...],
    corrected: tuple[Array, ...],
    hidden: Array,
    found: Array,
) -> None:
    """Fill `found` with the confidences of an `Evidence`, by the two parts of a `Network`."""
    end = 0
    for place in range(len(kinds)):
        kind, word, start = kinds[place], words[place], end
        # The word as typed has odds of 1.
        total = 1 + _odds(kind, word, word[:0], unfound, hidden)
        while end < len(owners) and owners[end] == place:
            found[end] = _odds(kind, word, changes[end], corrected, hidden)
            total += found[end]
            end += 1
        for at in range(start, end):
            found[at] /= total

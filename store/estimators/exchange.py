"""Sorting words into classes by the exchange algorithm (Kneser and Ney, 1993).

Each word in turn moves to the class that makes the text likeliest under a bigram model of classes.
With f(x) = x log x, that log likelihood is a constant plus the sum of f over the counts of class
bigrams, less the sums of f over their row totals and their column totals.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import uint64 as U
from numpy.typing import NDArray

from ..runtime.jit import compiled, inlined
from ..text.marks import Ids
from .search import Floats

Counts = NDArray[np.int64]

_MOST_PASSES = 8
# A pass that moves less than this share of the words is the last.
_SETTLED = 0.01
_TABULATED = 1 << 16
# A kernel cannot be interrupted, so it is given only so many words at a time.
_WORDS_AT_A_TIME = 2000


class Neighbours(NamedTuple):
    """The words on one side of each word. Those of w are from `starts[w]` to `starts[w + 1]`."""

    starts: Counts
    words: Ids
    counts: Counts


@inlined
def _f(table: Floats, x: int) -> float:
    return table[U(x)] if x < _TABULATED else x * math.log(x)


@compiled
def _gather(side: Neighbours, word: int, classes: Ids, counts: Counts, used: Counts) -> int:
    """Add up a word's neighbours other than itself by class, and list the classes that have any."""
    size = 0
    for at in range(side.starts[word], side.starts[word + 1]):
        if side.words[at] != word:
            other = classes[side.words[at]]
            if not counts[other]:
                used[size] = other
                size += 1
            counts[other] += side.counts[at]
    return size


@compiled
def _count_pairs(after: Neighbours, classes: Ids, pairs: Counts) -> None:
    for word in range(len(classes)):
        for at in range(after.starts[word], after.starts[word + 1]):
            pairs[0, classes[after.words[at]], classes[word]] += after.counts[at]
            pairs[1, classes[word], classes[after.words[at]]] += after.counts[at]


@compiled
def _shift(pairs: Counts, side: int, own: int, used: Counts, counts: Counts, sign: int) -> None:
    for other in used:
        pairs[side, other, own] += sign * counts[other]
        pairs[1 - side, own, other] += sign * counts[other]


@compiled
def _add_gains(pairs: Counts, used: Counts, counts: Counts, table: Floats, gains: Floats) -> None:
    for other in used:
        row, added = pairs[other], counts[other]
        for own in range(len(gains)):
            gains[U(own)] += _f(table, row[U(own)] + added) - _f(table, row[U(own)])


@compiled
def _move(
    after: Neighbours,
    before: Neighbours,
    span: tuple[int, int],
    fixed: int,
    classes: Ids,
    pairs: Counts,
    room: Counts,
    table: Floats,
    gains: Floats,
) -> int:
    """Put each word of a span in its best class, and return how many moved.

    `pairs[0, d, c]` and `pairs[1, c, d]` both count class c before d, so that either is read in
    rows. `room` has each class's total on the left and on the right, and four rows to work in.
    """
    lefts, rights, following, preceding, moved = room[0], room[1], room[2], room[3], 0
    for word in range(span[0], span[1]):
        nexts = room[4, : _gather(after, word, classes, following, room[4])]
        lasts = room[5, : _gather(before, word, classes, preceding, room[5])]
        left = right = repeats = 0
        for at in range(after.starts[word], after.starts[word + 1]):
            left += after.counts[at]
            repeats += after.counts[at] * (after.words[at] == word)
        for at in range(before.starts[word], before.starts[word + 1]):
            right += before.counts[at]
        old = best = classes[word]
        for sign in (-1, 1):
            _shift(pairs, 0, best, nexts, following, sign)
            _shift(pairs, 1, best, lasts, preceding, sign)
            pairs[0, best, best] += sign * repeats
            pairs[1, best, best] += sign * repeats
            lefts[best] += sign * left
            rights[best] += sign * right
            if sign > 0:
                break
            for own in range(len(gains)):
                gain = _f(table, lefts[own]) - _f(table, lefts[own] + left)
                gain += _f(table, rights[own]) - _f(table, rights[own] + right)
                # A class that follows itself gains from both sides in one count.
                one, other = following[own], preceding[own]
                if repeats or (one and other):
                    same = pairs[0, own, own]
                    gain += _f(table, same + one + other + repeats) + _f(table, same)
                    gain -= _f(table, same + one) + _f(table, same + other)
                gains[own] = gain
            _add_gains(pairs[0], nexts, following, table, gains)
            _add_gains(pairs[1], lasts, preceding, table, gains)
            for own in range(fixed, len(gains)):
                if gains[own] > gains[best] + 1e-6:
                    best = own
        classes[word] = best
        moved += best != old
        for other in nexts:
            following[other] = 0
        for other in lasts:
            preceding[other] = 0
    return moved


def exchange(
    after: Neighbours,
    before: Neighbours,
    fixed: int,
    size: int,
    seed: int,
    report: Callable[[float], None],
) -> Ids:
    """Give each word one of `size` classes, numbered from `fixed`.

    The first `fixed` words stay alone, each in the class of its own number. The others should come
    commonest first. `report` is told the share of the work that is done.
    """
    words, width = len(after.starts) - 1, fixed + size
    classes = np.arange(words, dtype=np.int32)
    if words <= width:
        return classes
    # The raw stream of a bit generator is the same in every version of numpy.
    classes[width:] = fixed + np.random.PCG64(seed).random_raw(words - width) % size
    pairs, room = np.zeros((2, width, width), np.int64), np.zeros((6, width), np.int64)
    _count_pairs(after, classes, pairs)
    room[:2] = pairs.sum(axis=1)
    table = np.arange(_TABULATED) * np.log(np.arange(_TABULATED).clip(1))
    for done in range(_MOST_PASSES):
        moved = 0
        for first in range(fixed, words, _WORDS_AT_A_TIME):
            report((done + first / words) / _MOST_PASSES)
            span = first, min(first + _WORDS_AT_A_TIME, words)
            moved += _move(after, before, span, fixed, classes, pairs, room, table, np.zeros(width))
        if moved <= _SETTLED * words:
            break
    return classes

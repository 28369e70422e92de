"""What a formula is given. Each figure is a float, an array or a SQL expression."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

# The three types share their arithmetic, but no static type.
Number = Any

# How often an n-gram occurs, or how many distinct words are seen before it.
Kind = Literal["count", "continuation"]


class Context(NamedTuple):
    """Totals over the words that follow a context.

    Attributes:
        total: The sum of their counts.
        followers: How many distinct words they are.
        once: How many of them have a count of 1.
        twice: How many have a count of 2.
    """

    total: Number
    followers: Number
    once: Number
    twice: Number


class FollowerHistogram(NamedTuple):
    """The followers that a backing-off model keeps, as pairs of a count and how many have it.

    `lower` has the same words' counts after the next shorter context. Counts above 8 are given
    as their mean, which is exact because every smoother that backs off is linear there.
    """

    own: list[tuple[Number, Number]]
    lower: list[tuple[Number, Number]]


class Kept(NamedTuple):
    """The words that a backing-off model lists after a context, and their mass here and below."""

    words: Number
    mass: Number
    lower_mass: Number


class Level(NamedTuple):
    """One order's evidence for a word. Too near a sentence's start, it is not `present`.

    On pruned counts, `cut` is how often the context occurs before a word that was left out.
    """

    occurrences: Number
    context: Context
    present: Number = True
    histogram: FollowerHistogram | None = None
    cut: Number = None

    def at(self, places: Number) -> "Level":
        """The evidence for some of a text's tokens."""

        def taken(figure: Any) -> Any:
            if isinstance(figure, list | tuple):
                return getattr(figure, "_make", list)(map(taken, figure))
            return figure.take(places) if isinstance(figure, np.ndarray) else figure

        return Level(*map(taken, self))


class Statistics(NamedTuple):
    """Figures for a whole store.

    Attributes:
        vocabulary_size: How many words a distribution covers, `</s>` and `<unk>` among them.
        counts_of_counts: `counts_of_counts[n - 1][k]` n-grams have the count k, from 1 to 8.
        may_be_pruned: Whether imported counts may leave rare n-grams out.
    """

    vocabulary_size: Number
    counts_of_counts: list[dict[int, Number]]
    may_be_pruned: bool = False


def where(condition: Number, if_true: Number, if_false: Number) -> Number:
    """Choose between two figures in a formula, where Python's `if` fails on arrays and on SQL.

    Args:
        condition: A comparison. Join several with `&` and `|`.
        if_true: The result where it holds.
        if_false: The result elsewhere. Both are always worked out, so neither may divide by 0.

    >>> where(3 > 2, 0.5, 0.0)
    0.5
    """
    if condition is True:
        return if_true
    if condition is False:
        return if_false
    if isinstance(condition, np.ndarray | np.bool_):
        return np.where(condition, if_true, if_false)
    return _case([(condition, if_true)], if_false)


def step(value: Number, limits: Sequence[int], results: Sequence[float]) -> Number:
    """The result for the first limit that `value` is within, else the last result."""
    if isinstance(value, int | float):
        return results[bisect_left(limits, value)]
    if isinstance(value, np.ndarray):
        return np.take(results, np.searchsorted(limits, value))
    branches = [(value <= limit, result) for limit, result in zip(limits, results, strict=False)]
    return _case(branches, results[-1]) if branches else results[0]


def _case(branches: list[tuple[Number, Number]], otherwise: Number) -> Number:
    from sqlalchemy import case  # Whoever has a SQL expression has loaded it.

    return case(*branches, else_=otherwise)

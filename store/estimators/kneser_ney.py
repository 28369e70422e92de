"""Kneser-Ney and its discounts. Absolute discounting is the same formula on raw counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from itertools import starmap
from operator import and_
from typing import Any, ClassVar, Self

from ..errors import OptionError
from .backoff import BackoffEstimator
from .estimator import HeldOut, Smoother
from .evidence import Context, Number, Statistics, where
from .options import by_order, flag, is_list, positive, smallest
from .recursion import Formula
from .search import climb


@dataclass
class Discounts(Smoother):
    """What is taken from a count of one, of two, and of three or more."""

    one: Number
    two: Number
    more: Number

    def discounted(self, count: Number, context: Context) -> Number:
        discount = where(count > 2, self.more, where(count == 2, self.two, self.one * count))
        return (count - discount) / context.total

    def alpha_gamma(self, count: Number, context: Context) -> tuple[Number, Number]:
        total, followers, once, twice = context
        taken = self.one * once + self.two * twice + self.more * (followers - once - twice)
        return self.discounted(count, context), taken / total


# What KenLM's --discount_fallback uses.
_FALLBACK = (0.5, 1.0, 1.5)


@dataclass(frozen=True)
class AbsoluteDiscountingEstimator(BackoffEstimator):
    """`discounts` has for each order one number, three if `modified`, or None to estimate them."""

    modified: bool = False
    discounts: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        flag(self.modified, "modified")
        given = by_order(self.discounts, "discounts", self.order)
        self.settle(discounts=tuple(None if d is None else self._checked(d) for d in given))

    def _checked(self, given: object) -> tuple[float, ...]:
        values = list(given) if is_list(given) else [given]
        if len(values) not in (1, 3 if self.modified else 1):
            raise OptionError(
                f"Cannot use {given!r} as an order's discounts. Give one number, or three if the "
                "model is modified."
            )
        # Backing off, a count that is discounted to 0 would have no probability.
        limit = "below" if self.backoff else "most"
        least = smallest(self.order)
        checked = [
            positive(d, "a discount", least=least, **{limit: k}) for k, d in enumerate(values, 1)
        ]
        return tuple(checked * (3 if self.modified and len(checked) == 1 else 1))

    def _estimate_discounts(self, t: dict[int, Number]) -> tuple[Number, ...]:
        """D_k = k - (k+1) Y t_(k+1) / t_k, with Y = t_1 / (t_1 + 2 t_2). D_1 is Y itself.

        A discount of exactly 0 is out of range too: it can leave unseen words no probability.
        """
        sizes = (1, 2, 3) if self.modified else (1,)
        # As fractions of whole numbers, so that the range is tested without rounding.
        below = [t[k] * (t[1] + 2 * t[2]) for k in sizes]
        above = [k * below[k - 1] - (k + 1) * t[1] * t[k + 1] for k in sizes]
        # Backing off, the last discount must be below its count too.
        needed = [t[2], *above, *([t[len(sizes) + 1]] if self.backoff else [])]
        usable = reduce(and_, (figure > 0 for figure in needed))
        return tuple(
            where(usable, numerator / where(denominator > 0, denominator, 1), fallback)
            for numerator, denominator, fallback in zip(above, below, _FALLBACK, strict=False)
        )

    def in_use(self, statistics: Statistics) -> list[tuple[float, ...]]:
        orders = zip(self.discounts, statistics.counts_of_counts, strict=True)
        return [given or self._estimate_discounts(t) for given, t in orders]

    def smoothers(self, statistics: Statistics) -> list[Smoother]:
        return [Discounts(*(discounts * 3)[:3]) for discounts in self.in_use(statistics)]

    def fitted(self, held_out: HeldOut) -> Self:
        """Fit every order but the unigrams, on the known words; a unigram model, on all words.

        The unigram discounts set the probability of `<unk>`. Fitting them would gain only by
        moving mass between known and unknown words.
        """
        fixed = self.discounts[: int(self.order > 1)]
        if fixed and self.backoff:
            found = (self._fitted_alone(n, held_out) for n in range(1, self.order))
            return replace(self, discounts=[*fixed, *found])
        counted = held_out.known if fixed else slice(None)
        whole, in_use = Formula(self, held_out.statistics), self.in_use(held_out.statistics)
        start, width = in_use[len(fixed) :], len(in_use[0])

        def grouped(flat: list[float]) -> list[tuple[float, ...]]:
            return [tuple(flat[at : at + width]) for at in range(0, len(flat), width)]

        @lru_cache(self.order + 1)  # A step of the search changes one order.
        def split(n: int, discounts: tuple[float, ...]) -> tuple[Number, Number]:
            return self._with([discounts], n, held_out).splits([held_out.levels[n]])[0]

        def probabilities(flat: list[float]) -> Number:
            orders = enumerate([*in_use[: len(fixed)], *grouped(flat)])
            return whole.combined(starmap(split, orders))[counted]

        highest = [float(k + 1) for _ in start for k in range(width)]
        flat = [d for order in start for d in order]
        best = climb(probabilities, flat, highest, linear=not self.backoff)
        return replace(self, discounts=[*fixed, *grouped(best)])

    def _with(self, discounts: list[Sequence[float]], n: int, held_out: HeldOut) -> Formula:
        """The formula for a few orders alone, from place `n` up."""
        places = slice(n, n + len(discounts))
        least = self.min_counts and self.min_counts[places]
        part = replace(self, order=len(discounts), discounts=discounts, min_counts=least)
        if self.backoff:  # The lowest of them must back off as the longer contexts do.
            part = replace(part, srilm_unigrams=True)
        counts_of_counts = held_out.statistics.counts_of_counts[places]
        return Formula(part, held_out.statistics._replace(counts_of_counts=counts_of_counts))

    def _fitted_alone(self, n: int, held_out: HeldOut) -> list[float]:
        """Backing off, the discounts at place `n` can be fitted apart from the others.

        A probability is then a product. They bear only on the factors of their own order and the
        next, and only for the tokens that the next order does not keep.
        """
        levels, cutoffs = held_out.levels[n : n + 2], (self.cutoffs() or ())[n : n + 2]
        start, *above = self.in_use(held_out.statistics)[n : n + 2]
        reached = held_out.known & (levels[0].context.total > 0)
        if above:
            reached &= levels[1].occurrences < cutoffs[1]
        if not reached.any():
            return list(start)
        levels = [level.at(reached.nonzero()[0]) for level in levels]

        def probabilities(discounts: list[float]) -> Number:
            return self._with([discounts, *above], n, held_out).probability(levels)

        return climb(probabilities, list(start), [1.0, 2.0, 3.0][: len(start)], linear=False)


class KneserNeyEstimator(AbsoluteDiscountingEstimator):
    """Below the top order, discounts the number of words seen before an n-gram."""

    uses_continuation_counts: ClassVar[bool] = True

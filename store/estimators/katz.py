"""Katz backoff with Good-Turing discounts, as SRILM defines them."""

from dataclasses import dataclass
from typing import Any

from .backoff import BackoffEstimator
from .estimator import Smoother
from .evidence import Context, Number, Statistics, step
from .options import by_order, whole

# The store keeps counts of counts up to 8, and discounting r needs that of r + 1.
HIGHEST_DISCOUNTED = 7


@dataclass(frozen=True)
class GoodTuring:
    """One order's Good-Turing figures. Each mapping is keyed by the count r.

    Attributes:
        counts_of_counts: How many n-grams were seen r times.
        adjusted_counts: r*, what a count of r is worth.
        coefficients: The factor by which Katz's method discounts a count of r.
        unseen_mass: The estimated probability of all the n-grams that were never seen.
    """

    counts_of_counts: dict[int, int]
    adjusted_counts: dict[int, float]
    coefficients: dict[int, float]
    unseen_mass: float


def adjusted_counts(n: dict[int, int]) -> dict[int, float]:
    """r* = (r + 1) n_(r+1) / n_r, where that is defined."""
    return {r: (r + 1) * n[r + 1] / n[r] for r in range(1, HIGHEST_DISCOUNTED + 1) if n[r]}


def coefficients(n: dict[int, int], highest: int) -> list[float]:
    """d_r = (r*/r - A) / (1 - A) for r up to k, with A = (k + 1) n_(k+1) / n_1.

    k is lowered until n_(k+1) is not 0. A coefficient out of range becomes 1.
    """
    k = next((k for k in range(highest, 0, -1) if n[k + 1]), 0)
    if not n[1] or (k + 1) * n[k + 1] >= n[1]:
        return []
    common, adjusted = (k + 1) * n[k + 1] / n[1], adjusted_counts(n)
    found = ((adjusted.get(r, r) / r - common) / (1 - common) for r in range(1, k + 1))
    return [coefficient if 1e-9 < coefficient <= 1 else 1.0 for coefficient in found]


@dataclass
class _Scaled(Smoother):
    """It always backs off, so the recursion works out its gamma."""

    coefficients: list[float]

    def discounted(self, count: Number, context: Context) -> Number:
        limits = range(1, len(self.coefficients) + 1)
        return step(count, limits, [*self.coefficients, 1.0]) * count / context.total


@dataclass(frozen=True)
class KatzEstimator(BackoffEstimator):
    backoff: bool = True
    max_counts: Any = None

    def __post_init__(self) -> None:
        # The defaults are SRILM's.
        if self.min_counts is None:
            self.settle(min_counts=([1, 1] + [2] * self.order)[: self.order])
        super().__post_init__()
        default = [1] + [HIGHEST_DISCOUNTED] * (self.order - 1)
        given = default if self.max_counts is None else self.max_counts
        most = by_order(given, "max_counts", self.order)
        checked = (whole(k, "a maximum count", least=0, most=HIGHEST_DISCOUNTED) for k in most)
        self.settle(max_counts=tuple(checked))

    def smoothers(self, statistics: Statistics) -> list[Smoother]:
        orders = zip(statistics.counts_of_counts, self.max_counts, strict=True)
        return [_Scaled(coefficients(n, highest)) for n, highest in orders]

    def good_turing(self, statistics: Statistics, order: int, occurrences: int) -> GoodTuring:
        n = statistics.counts_of_counts[order - 1]
        return GoodTuring(
            counts_of_counts={r: n[r] for r in range(1, HIGHEST_DISCOUNTED + 2)},
            adjusted_counts=adjusted_counts(n),
            coefficients=dict(enumerate(coefficients(n, self.max_counts[order - 1]), 1)),
            unseen_mass=n[1] / max(occurrences, 1),
        )

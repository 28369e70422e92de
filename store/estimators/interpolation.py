"""Linear interpolation of relative frequencies, with fixed weights or ones that go by context."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, ClassVar, Self

import numpy as np

from ..errors import OptionError
from .estimator import Estimator, HeldOut, Smoother
from .evidence import Context, Number, Statistics, step
from .options import by_order, checked_weights, fraction, is_list
from .recursion import Formula
from .search import MOST_ROUNDS, TOLERANCE, mean_log

# Contexts seen once, twice, 3 or 4 times, 5 to 8 times and so on. The last bucket has no limit.
BUCKET_LIMITS = tuple(2**power for power in range(15))


@dataclass
class _Blend(Smoother):
    """Keeps a share λ of the weight that reaches this order, by the bucket of its context."""

    limits: Sequence[int]
    lambdas: Sequence[float]
    # 1 - λ, where λ is too near 1 for the subtraction to keep it.
    rest: float = 0.0

    def alpha_gamma(self, count: Number, context: Context) -> tuple[Number, Number]:
        kept = step(context.total, self.limits, self.lambdas)
        return kept * count / context.total, self.rest or 1 - kept


@dataclass(frozen=True)
class InterpolatedEstimator(Estimator):
    """`weights` go from the top order down, and the last is the uniform distribution's."""

    weights: Any = None

    is_linear: ClassVar[bool] = True

    def __post_init__(self) -> None:
        meaning = "from the top order down and last for the uniform distribution"
        self.settle(weights=checked_weights(self.weights, self.order + 1, meaning))

    def smoothers(self, statistics: Statistics) -> list[Smoother]:
        rising, blends = self.weights[::-1], list[Smoother]()
        for weight, below in zip(rising[1:], accumulate(rising), strict=False):
            kept = weight / (below + weight) if below + weight else 1.0
            blends.append(_Blend((), [kept], below / weight if below < 1e-12 * weight else 0.0))
        return blends

    def fitted(self, held_out: HeldOut) -> Self:
        weights, reaching = [], 1.0
        start = ContextInterpolatedEstimator(self.order, 0.5)
        for kept, *_ in reversed(_fit(start, held_out, ()).lambdas):
            weights.append(reaching * kept)
            reaching *= 1 - kept
        return replace(self, weights=[*weights, reaching])


@dataclass(frozen=True)
class ContextInterpolatedEstimator(Estimator):
    """`lambdas` has for each order one λ, or one for each bucket."""

    lambdas: Any = None

    is_linear: ClassVar[bool] = True

    def __post_init__(self) -> None:
        rows = by_order(self.lambdas, "lambdas", self.order)
        self.settle(lambdas=tuple(_checked_row(row, n) for n, row in enumerate(rows, 1)))

    def smoothers(self, statistics: Statistics) -> list[Smoother]:
        return [_Blend(BUCKET_LIMITS if len(row) > 1 else (), row) for row in self.lambdas]

    def fitted(self, held_out: HeldOut) -> Self:
        start = ContextInterpolatedEstimator(self.order)
        return replace(self, lambdas=_fit(start, held_out, BUCKET_LIMITS).lambdas)


def _checked_row(row: object, n: int) -> tuple[float, ...]:
    if row is None:
        # Untuned, trust a context more the more often it was seen.
        most = 0.9 if n == 1 else 0.7
        row = [min(seen / (seen + 4), most) for seen in (*BUCKET_LIMITS, 2 * BUCKET_LIMITS[-1])]
    values = list(row) if is_list(row) else [row]
    if len(values) not in (1, len(BUCKET_LIMITS) + 1):
        raise OptionError(
            f"Cannot use {len(values)} lambdas for order {n}. Give one, or one for each of the "
            f"{len(BUCKET_LIMITS) + 1} buckets."
        )
    return tuple(fraction(value, "a lambda") for value in values)


def _fit(
    start: ContextInterpolatedEstimator, held_out: HeldOut, limits: Sequence[int]
) -> ContextInterpolatedEstimator:
    """EM: each λ becomes the share that its order explains of the tokens that reach it.

    One imagined token at the starting value keeps a bucket with little evidence sensible.
    """
    order, size = start.order, len(limits) + 1
    buckets = [np.searchsorted(limits, level.context.total) for level in held_out.levels]
    # The formula is linear in each λ, so one run of it, with every λ at 1, serves all the rounds.
    formula = Formula(ContextInterpolatedEstimator(order, 1.0), held_out.statistics)
    splits = [(alpha, 1 - gamma) for alpha, gamma in formula.splits(held_out.levels)]
    prior = np.array(start.lambdas)
    lambdas, likelihood = prior.copy(), -np.inf
    for _ in range(MOST_ROUNDS):
        estimate, steps = formula.uniform, []
        for row, bucket, (alpha, taken) in zip(lambdas, buckets, splits, strict=True):
            trust = row.take(bucket) if limits else row[0]
            steps.append((passed := taken * estimate, 1 - trust * taken))
            estimate = estimate + trust * (alpha - passed)
        previous, likelihood = likelihood, mean_log(estimate)
        if abs(likelihood - previous) < TOLERANCE / 10:
            break
        weight = 1 / estimate
        for n in reversed(range(order)):
            passed, gamma = steps[n]
            here, below = (
                np.bincount(buckets[n], weight * part, size) if limits else (weight * part).sum()
                for part in (splits[n][0], passed)
            )
            kept = lambdas[n] * here
            lambdas[n] = (kept + prior[n]) / (kept + (1 - lambdas[n]) * below + 1)
            weight *= gamma
    return ContextInterpolatedEstimator(order, lambdas)

"""Add-δ, of which Laplace is δ = 1."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from .estimator import Estimator, HeldOut, Smoother
from .evidence import Context, Level, Number, Statistics
from .options import positive, smallest, whole
from .recursion import Formula
from .search import best_between, mean_log

_LOG_DELTAS = range(-8, 3)
# A δ this large already drowns any count, and a larger one could overflow.
_LARGEST = 1e100


@dataclass
class _Added(Smoother):
    """Leaves nothing to the next order, so an unseen context gives the uniform distribution."""

    delta: float
    vocabulary_size: Number
    total: int | None

    def alpha_gamma(self, count: Number, context: Context) -> tuple[Number, Number]:
        total = self.total or context.total
        return (count + self.delta) / (total + self.delta * self.vocabulary_size), 0.0


@dataclass(frozen=True)
class AddDeltaEstimator(Estimator):
    """`vocabulary_size` and `total` stand in for the store's V and its number of tokens."""

    delta: float = 1.0
    vocabulary_size: int | None = None
    total: int | None = None

    skips_unseen: ClassVar[bool] = False
    restores_cut: ClassVar[bool] = False
    is_linear: ClassVar[bool] = True

    def __post_init__(self) -> None:
        self.settle(delta=positive(self.delta, "delta", least=smallest(1)))
        for name in ("vocabulary_size", "total"):
            if (value := getattr(self, name)) is not None:
                self.settle(**{name: whole(value, name)})

    def why_not_a_table(self) -> str | None:
        falls_back = "it falls back to the uniform distribution, and not to the next order"
        return falls_back if self.order > 1 else None

    def smoothers(self, statistics: Statistics) -> list[Smoother]:
        size = self.vocabulary_size or statistics.vocabulary_size
        delta = min(self.delta, _LARGEST)
        return [_Added(delta, size, self.total), *[_Added(delta, size, None)] * (self.order - 1)]

    def adjusted_count(self, formula: Formula, levels: list[Level]) -> float:
        """c* = (c + δ) T / (T + δ V), where T is the context's total."""
        total = (len(levels) == 1 and self.total) or levels[-1].context.total
        return float(formula.probability(levels) * total)

    def fitted(self, held_out: HeldOut) -> Self:
        def likelihood(log_delta: float) -> float:
            formula = Formula(replace(self, delta=10**log_delta), held_out.statistics)
            return mean_log(formula.probability(held_out.levels))

        # The curve can have two peaks, so a coarse look comes first.
        start = min(max(self.delta, 1 / _LARGEST), _LARGEST)
        best = max([math.log10(start), *_LOG_DELTAS], key=likelihood)
        found = best_between(likelihood, best - 1, best + 1, 1e-3)
        return replace(self, delta=10 ** max(best, found, key=likelihood))

"""Stupid backoff: relative frequencies, times a fixed factor for each step to a shorter context."""

from dataclasses import dataclass
from typing import ClassVar

from .estimator import Estimator, Smoother
from .evidence import Context, Number, Statistics, where
from .options import positive, smallest


@dataclass
class _Unigrams(Smoother):
    """Scores a word never seen as a fraction of one occurrence, so that no score is infinite."""

    penalty: Number

    def alpha_gamma(self, count: Number, context: Context) -> tuple[Number, Number]:
        return count / context.total, where(count > 0, 0.0, self.penalty / context.total)


@dataclass(frozen=True)
class StupidBackoffEstimator(Estimator):
    factor: float = 0.4

    is_distribution: ClassVar[bool] = False
    skips_unseen: ClassVar[bool] = False
    is_linear: ClassVar[bool] = True

    def __post_init__(self) -> None:
        least = smallest(self.order)
        self.settle(factor=positive(self.factor, "the backoff factor", least=least, most=1))

    def alpha_gamma(self, count: Number, context: Context) -> tuple[Number, Number]:
        total = where(context.total > 0, context.total, 1)
        return count / total, where(count > 0, 0.0, self.factor)

    def smoothers(self, statistics: Statistics) -> list[Smoother]:
        return [_Unigrams(self.factor * statistics.vocabulary_size), *[self] * (self.order - 1)]

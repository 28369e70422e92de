"""Relative frequencies: plain, and with stupid backoff."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from .estimator import Estimator, Smoother
from .evidence import Context, Number, Statistics, where
from .options import positive


class _Frequency(NamedTuple):
    penalty: float

    def alpha(self, count: Number, context: Context) -> Number:
        return count / where(context.total > 0, context.total, 1)

    def gamma(self, count: Number, context: Context) -> Number:
        return where(count > 0, 0.0, self.penalty)


@dataclass(frozen=True)
class RelativeFrequency(Estimator):
    restores_cut: ClassVar[bool] = False

    def why_not_a_table(self) -> str:
        return "it gives unseen words the probability 0, which has no logarithm"

    def smoothers(self, statistics: Statistics) -> list[Smoother]:
        return [_Frequency(0.0)] * self.order


class _UnigramFrequency(NamedTuple):
    """Scores a word never seen as a fraction of one occurrence, so that no score is infinite."""

    penalty: float
    vocabulary_size: int

    def alpha(self, count: Number, context: Context) -> Number:
        return count / context.total

    def gamma(self, count: Number, context: Context) -> Number:
        return where(count > 0, 0.0, self.penalty * self.vocabulary_size / context.total)


@dataclass(frozen=True)
class Stupid(Estimator):
    factor: float = 0.4

    is_distribution: ClassVar[bool] = False
    skips_unseen: ClassVar[bool] = False

    def __post_init__(self) -> None:
        self.settle(factor=positive(self.factor, "the backoff factor", most=1))

    def why_not_a_table(self) -> str:
        return "it also penalises contexts that were never seen, which a table cannot list"

    def smoothers(self, statistics: Statistics) -> list[Smoother]:
        unigrams = _UnigramFrequency(self.factor, statistics.vocabulary_size)
        return [unigrams, *[_Frequency(self.factor)] * (self.order - 1)]

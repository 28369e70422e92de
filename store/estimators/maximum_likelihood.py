"""Maximum likelihood: plain relative frequencies."""

from typing import ClassVar

from .estimator import Estimator
from .evidence import Context, Number


class MaximumLikelihoodEstimator(Estimator):
    restores_cut: ClassVar[bool] = False
    is_linear: ClassVar[bool] = True

    def alpha_gamma(self, count: Number, context: Context) -> tuple[Number, Number]:
        return count / context.total, 0.0

    def why_not_a_table(self) -> str:
        return "it gives unseen words the probability 0, which has no logarithm"

"""Estimators as a user would write them."""

from dataclasses import dataclass

import numpy as np

from ngramstore import Estimator, Smoother, register_estimator, where


@register_estimator("prior")
class Prior(Estimator):
    mu: float = 3

    def alpha_gamma(self, count, context):
        return count / (context.total + self.mu), self.mu / (context.total + self.mu)


@register_estimator("own-kneser-ney")
@dataclass(frozen=True)
class OwnKneserNey(Estimator):
    alpha: float = 0.3
    uses_continuation_counts = True

    def alpha_gamma(self, count, context):
        kept = where(count > 0, count - self.alpha, 0)
        return kept / context.total, self.alpha * context.followers / context.total


@dataclass
class Added(Smoother):
    sizes: list

    def alpha_gamma(self, count, context):
        return (count + 1) / (context.total + self.sizes[0]), 0


@register_estimator("own-laplace")
class OwnLaplace(Estimator):
    def smoothers(self, statistics):
        return [Added([statistics.vocabulary_size])] * self.order


@register_estimator("bump")
class Bump(Estimator):
    """Likes a count of 12 best, and has a gamma that depends on the count."""

    is_distribution = False

    def alpha_gamma(self, count, context):
        return np.exp(-abs(count - 12.0)) * (count > 0), where(count > 0, 0.5, 0.0)

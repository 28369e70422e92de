"""Witten-Bell: each distinct follower is one more event, kept for the shorter context."""

from .backoff import BackoffEstimator
from .evidence import Context, Number


class WittenBellEstimator(BackoffEstimator):
    def alpha_gamma(self, count: Number, context: Context) -> tuple[Number, Number]:
        return self.discounted(count, context), self.discounted(context.followers, context)

    def discounted(self, count: Number, context: Context) -> Number:
        return count / (context.total + context.followers)

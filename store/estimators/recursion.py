"""The one recursion that combines the orders, interpolating or backing off."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from .estimator import Estimator, Smoother
from .evidence import Context, FollowerHistogram, Kept, Level, Number, Statistics, where

_ROUNDING = 1e-12


class _Pruned(NamedTuple):
    """Smooths the followers that were kept, and passes the share that was cut down an order."""

    smoother: Smoother
    share: Number
    is_distribution: bool

    def alpha(self, count: Number, context: Context) -> Number:
        return (1 - self.share) * self.smoother.alpha(count, context)

    def gamma(self, count: Number, context: Context) -> Number:
        gamma = self.smoother.gamma(count, context)
        # A mere score has a penalty here, and no mass to account for.
        return self.share + (1 - self.share) * gamma if self.is_distribution else gamma


class Formula:
    """An estimator with the statistics of one revision put in."""

    def __init__(self, estimator: Estimator, statistics: Statistics) -> None:
        self.statistics = statistics
        self.smoothers = estimator.smoothers(statistics)
        self.cutoffs = estimator.cutoffs()
        self.uniform = 1 / statistics.vocabulary_size
        self.needs_cut = statistics.may_be_pruned and estimator.restores_cut
        self._skips_unseen = estimator.skips_unseen
        self._is_distribution = estimator.is_distribution
        # The unigram estimate for every word, once a whole distribution has needed it.
        self.dense_unigrams: Number = None

    def probability(self, levels: list[Level]) -> Number:
        return self.combined(self.splits(levels))

    def combined(self, splits: Iterable[tuple[Number, Number]]) -> Number:
        """Work up from the uniform distribution."""
        estimate = self.uniform
        for alpha, gamma in splits:
            estimate = alpha + gamma * estimate
        return estimate

    def shares(self, levels: list[Level]) -> list[tuple[Number, Number]]:
        """The weight that reaches each order and what it adds, from the uniform distribution up."""
        shares, weight = [], 1.0
        for alpha, gamma in reversed([(self.uniform, 0.0), *self.splits(levels)]):
            shares.append((weight, weight * alpha))
            weight = weight * gamma
        return shares[::-1]

    def splits(self, levels: list[Level]) -> list[tuple[Number, Number]]:
        """Each order's alpha and gamma."""
        splits = []
        lower: Callable[[Number], Number] = lambda count: self.uniform  # noqa: E731
        for n, (count, context, present, spread, cut) in enumerate(levels):
            smoother, applies = self.smoothers[n], present
            if cut is not None:
                smoother = self.pruned(smoother, context, cut)
            if self._skips_unseen:
                applies = context.total > 0
                context = Context(where(applies, context.total, 1), *context[1:])
            if self.cutoffs and spread:
                lower, weight = self._back_off(smoother, context, spread, lower)
                kept = count >= self.cutoffs[n]
                alpha, gamma = where(kept, lower(count), 0.0), where(kept, 0.0, weight)
            else:
                alpha, gamma = smoother.alpha(count, context), smoother.gamma(count, context)
            splits.append((where(applies, alpha, 0.0), where(applies, gamma, 1.0)))
        return splits

    def pruned(self, smoother: Smoother, context: Context, cut: Number) -> Smoother:
        share = cut / (context.total + where(cut > 0, cut, 1))
        return _Pruned(smoother, share, self._is_distribution)

    def scale_and_weight(self, total: Number, kept: Kept) -> tuple[Number, Number]:
        """Backing off: the factor for kept words, and the weight that makes the context sum to 1.

        As in SRILM, a context with no mass left gets one more in its denominator, and one that
        every word follows is rescaled.
        """
        is_full = kept.words == self.statistics.vocabulary_size
        one_more = where(kept.mass > 1 - _ROUNDING, total / (total + 1), 1.0)
        scale = where(is_full, 1 / where(is_full, kept.mass, 1.0), one_more)
        left_below = where(is_full | (kept.lower_mass >= 1), 1.0, 1 - kept.lower_mass)
        return scale, (1 - scale * kept.mass) / left_below

    def _back_off(
        self,
        smoother: Smoother,
        context: Context,
        spread: FollowerHistogram,
        lower: Callable[[Number], Number],
    ) -> tuple[Callable[[Number], Number], Number]:
        """Give the probability of a kept count, and the backoff weight."""
        kept = Kept(
            sum(number for _, number in spread.own),
            sum(number * smoother.alpha(count, context) for count, number in spread.own),
            sum(number * lower(count) for count, number in spread.lower),
        )
        scale, weight = self.scale_and_weight(context.total, kept)
        return lambda count: scale * smoother.alpha(count, context), weight

"""The one recursion that combines the orders, interpolating or backing off."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from .backoff import BackoffEstimator
from .estimator import Estimator, Smoother
from .evidence import Context, FollowerHistogram, Kept, Level, Number, Statistics, where

# A context that backs off leaves at least this for other words. It is SRILM's Prob_Epsilon.
_LEAST_LEFT = 3e-6

OfCount = Callable[[Number], Number]
Split = Callable[[Number], tuple[Number, Number]]


class Backoff(NamedTuple):
    """How a context backs off. With P for a word's probability after the next shorter context,
    a kept word has `scale * discounted + shared * P`, and any other `reserved + weight * P`.
    """

    scale: Number
    weight: Number
    shared: Number = 0.0
    reserved: Number = 0.0


@dataclass
class _Pruned(Smoother):
    """Smooths the followers that were kept, and passes the share that was cut down an order."""

    smoother: Smoother
    share: Number
    is_distribution: bool

    def discounted(self, count: Number, context: Context) -> Number:
        return (1 - self.share) * self.smoother.discounted(count, context)

    def alpha_gamma(self, count: Number, context: Context) -> tuple[Number, Number]:
        alpha, gamma = self.smoother.alpha_gamma(count, context)
        left = 1 - self.share
        # A mere score has a penalty here, and no mass to account for.
        return left * alpha, self.share + left * gamma if self.is_distribution else gamma


class Formula:
    """An estimator with the statistics of one revision put in."""

    def __init__(self, estimator: Estimator, statistics: Statistics) -> None:
        self.estimator = estimator
        self.statistics = statistics
        self.smoothers = estimator.smoothers(statistics)
        self.cutoffs = estimator.cutoffs()
        self.uniform = 1 / statistics.vocabulary_size
        self.needs_cut = statistics.may_be_pruned and estimator.restores_cut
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
        splits, lower = [], None
        for n, level in enumerate(levels, 1):
            split, lower = self.splitter(n, level, lower)
            splits.append(split(level.occurrences))
        return splits

    def splitter(self, n: int, level: Level, lower: OfCount | None) -> tuple[Split, OfCount | None]:
        """Alpha and gamma after the level's context, for any count.

        Backing off, the second result gives a kept word's probability: the next order's `lower`.
        """
        _, context, applies, histogram, cut = level
        smoother, backoff, cutoff = self.smoothers[n - 1], None, 0
        if cut is not None:
            smoother = self.pruned(smoother, context, cut)
        if self.estimator.skips_unseen and (applies := context.total > 0) is not True:
            context = Context(where(applies, context.total, 1), *context[1:])
        if self.cutoffs and histogram:
            lower, backoff = self._back_off(n, smoother, context, histogram, lower)
            cutoff = self.cutoffs[n - 1]

        def split(count: Number) -> tuple[Number, Number]:
            if backoff:
                kept, own = count >= cutoff, backoff.scale * smoother.discounted(count, context)
                alpha = where(kept, own, backoff.reserved)
                gamma = where(kept, backoff.shared, backoff.weight)
            else:
                alpha, gamma = smoother.alpha_gamma(count, context)
            if applies is True:
                return alpha, gamma
            return where(applies, alpha, 0.0), where(applies, gamma, 1.0)

        return split, lower

    def pruned(self, smoother: Smoother, context: Context, cut: Number) -> Smoother:
        share = cut / (context.total + where(cut > 0, cut, 1))
        return _Pruned(smoother, share, self.estimator.is_distribution)

    def backoff(self, n: int, context: Context, kept: Kept) -> Backoff:
        """The factors that make a context of order `n` sum to 1.

        As in SRILM, the denominator of a context with next to no mass left grows by ones until
        there is enough, and a longer context that every word follows is rescaled.
        """
        total, unseen = context.total, self.statistics.vocabulary_size - kept.words
        is_spent = (kept.mass > 1 - _LEAST_LEFT) & (unseen > 0)
        rounded_up = -((total - total * kept.mass / (1 - _LEAST_LEFT)) // 1)
        scale = total / (total + where(is_spent, rounded_up, 0))
        if n == 1:
            return self._share_leftover(context, scale, 1 - scale * kept.mass, unseen, is_spent)
        is_full = unseen == 0
        scale = scale / where(is_full, kept.mass, 1.0)
        left_below = where(is_full | (kept.lower_mass >= 1), 1.0, 1 - kept.lower_mass)
        return Backoff(scale, (1 - scale * kept.mass) / left_below)

    def _share_leftover(
        self, context: Context, scale: Number, left: Number, unseen: Number, is_spent: Number
    ) -> Backoff:
        """Share what the unigrams leave among all words, so that none gains by being unseen.

        SRILM gives it all to the unseen ones, which are usually `<unk>` alone. Here they have
        first call only on mass that was added for their sake, up to the worth of one occurrence.
        """
        reserved = where(unseen > 0, left / where(unseen > 0, unseen, 1), 0.0)
        if not (isinstance(self.estimator, BackoffEstimator) and self.estimator.srilm_unigrams):
            once = scale * self.smoothers[0].discounted(1, context)
            reserved = where(is_spent, where(reserved < once, reserved, once), 0.0)
        shared = where(left > reserved * unseen, left - reserved * unseen, 0.0)
        return Backoff(scale, shared, shared, reserved)

    def _back_off(
        self,
        n: int,
        smoother: Smoother,
        context: Context,
        histogram: FollowerHistogram,
        lower: OfCount | None,
    ) -> tuple[OfCount, Backoff]:
        """Give the probability of a kept count, and the context's factors."""
        discounted = smoother.discounted
        kept = Kept(
            sum(number for _, number in histogram.own),
            sum(number * discounted(count, context) for count, number in histogram.own),
            sum(number * lower(count) for count, number in histogram.lower) if lower else 0,
        )
        backoff = self.backoff(n, context, kept)
        scale, even = backoff.scale, backoff.shared * self.uniform
        return lambda count: scale * discounted(count, context) + even, backoff

"""What every estimator provides."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

from ..errors import OptionError
from .evidence import Context, Kind, Level, Number, Statistics


class Smoother:
    """The formula of one order. An `Estimator` is its own, unless `smoothers` says otherwise."""

    def alpha_gamma(self, count: Number, context: Context) -> tuple[Number, Number]:
        """Split P(w | h) into alpha + gamma * P(w | h without its first word).

        The figures may be numbers, arrays or SQL, so branch with `where` and never with `if`.

        Args:
            count: How often the word follows the context h. It may be 0.
            context: The totals over all the words that follow h.
        """
        raise NotImplementedError("it defines no alpha_gamma(count, context)")

    def discounted(self, count: Number, context: Context) -> Number:
        """Alpha alone, as by `alpha_gamma`, for backing off. Override it only to save time."""
        return self.alpha_gamma(count, context)[0]


class HeldOut(NamedTuple):
    """The evidence for each token of a text, fetched once for tuning."""

    levels: list[Level]
    statistics: Statistics
    known: Number


@dataclass(frozen=True)
class Estimator(Smoother):
    """A smoothing method. Subclass it with `alpha_gamma`, and with its parameters as fields.

    `register_estimator` has an example.

    Attributes:
        order: The length of the longest n-grams that it reads.
        is_distribution: Set it to False if the scores do not sum to 1.
        skips_unseen: Whether a context that was never seen passes straight to the next shorter
            one. If not, the formula is also given contexts whose total is 0.
        uses_continuation_counts: Below the top order, count the distinct words seen before an
            n-gram in place of its occurrences, as Kneser-Ney does.
    """

    order: int

    is_distribution: ClassVar[bool] = True
    skips_unseen: ClassVar[bool] = True
    uses_continuation_counts: ClassVar[bool] = False
    # Whether the mass of followers that were pruned can go to the next shorter context.
    restores_cut: ClassVar[bool] = True
    # A promise that spares work: alpha rises in a line from a count of 8, and gamma ignores the
    # count (or, where there is no table form, only drops to 0 for a word that was seen).
    is_linear: ClassVar[bool] = False

    def settle(self, **options: object) -> None:
        """Replace options by their checked form, in `__post_init__`."""
        vars(self).update(options)

    def kinds(self) -> tuple[Kind, ...]:
        """The kind of count that each order reads, unigrams first."""
        lower: Kind = "continuation" if self.uses_continuation_counts else "count"
        return (*[lower] * (self.order - 1), "count")

    def cutoffs(self) -> tuple[int, ...] | None:
        """The least count that each order keeps if the estimator backs off, else None."""
        return None

    def why_not_a_table(self) -> str | None:
        """What stops listed n-grams and backoff weights from giving exactly these scores."""
        if not self.skips_unseen and self.order > 1:
            return "it also scores contexts that were never seen, which a table cannot list"
        return None if self.is_distribution else "its scores are not probabilities"

    def smoothers(self, statistics: Statistics) -> list[Smoother]:
        """Each order's formula, unigrams first. Override it to use the store's `statistics`."""
        return [self] * self.order

    def fitted(self, held_out: HeldOut) -> Self:
        """The same method with the parameters that suit `held_out`, the evidence from a text.

        Unless this is overridden, tuning searches the fields that are floats.
        """
        return self


def no_backoff_form(name: str, reason: str) -> OptionError:
    return OptionError(
        f"{name} has no exact backoff form: {reason}. Use it on the store, or choose "
        "Kneser-Ney, Witten-Bell, absolute discounting, Katz or an interpolation."
    )

"""What every estimator provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self

from .evidence import Context, Kind, Level, Number, Statistics


class Smoother(Protocol):
    """Splits P(w|h) into alpha + gamma * P(w|h'), where h' is h without its first word."""

    def alpha(self, count: Number, context: Context) -> Number: ...

    def gamma(self, count: Number, context: Context) -> Number: ...


class HeldOut(NamedTuple):
    """The evidence for each token of a text, fetched once for tuning."""

    levels: list[Level]
    statistics: Statistics
    known: Number


@dataclass(frozen=True)
class Estimator(ABC):
    """A method and its options. Lists that go by order start with the unigrams."""

    order: int

    is_distribution: ClassVar[bool] = True
    # Whether a context that was never seen passes straight to the next shorter one.
    skips_unseen: ClassVar[bool] = True
    # Whether the mass of followers that were pruned can go to the next shorter context.
    restores_cut: ClassVar[bool] = True

    def settle(self, **options: Any) -> None:
        """Replace options by their checked form, while the estimator is being made."""
        for name, value in options.items():
            object.__setattr__(self, name, value)

    def kinds(self) -> tuple[Kind, ...]:
        """The kind of count that each order reads."""
        raw: Kind = "count"
        return (raw,) * self.order

    def cutoffs(self) -> tuple[int, ...] | None:
        """The least count that each order keeps if the estimator backs off, else None."""
        return None

    def why_not_a_table(self) -> str | None:
        """What stops listed n-grams and backoff weights from giving exactly these scores."""
        return None

    @abstractmethod
    def smoothers(self, statistics: Statistics) -> list[Smoother]: ...

    def fitted(self, held_out: HeldOut) -> Self:
        """The same method with the parameters that suit a text, if it has any."""
        return self

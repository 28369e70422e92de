"""What a model gives for a batch of tokens, and the terms that make it up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from ..estimators.search import Floats
from ..text.marks import Text
from .reading import Snapshot
from .vocabulary import Vocabulary

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Term:
    """One addend of a probability. Order 0 is the uniform distribution.

    `count` and `total` are the n-gram's and its context's, of the kind that the order reads.
    `weight` is how much of the probability reaches this term, and `share` is what it adds.
    """

    source: str
    order: int
    count: Any
    total: Any
    followers: Any
    weight: Any
    share: Any

    def scaled(self, factor: float | Floats, prefix: str = "") -> Self:
        """The term in a mixture that weights its model by `factor`, and names it by `prefix`."""
        weight, share = self.weight * factor, self.share * factor
        return replace(self, source=prefix + self.source, weight=weight, share=share)


class Scores(NamedTuple):
    """An entry for each predicted token. `matched` is the longest n-gram that was found."""

    probabilities: Floats
    unknown: Flags
    matched: NDArray[np.int64]
    terms: Callable[[], list[Term]]

    def log10(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log10(self.probabilities)


class Candidates(NamedTuple):
    """Likely words, and a probability that no other exceeds: None if there is no other.

    With `in_order`, the likeliest `depth` words are all there, with ties going by spelling.
    `scanned` is about how many rows a deeper look would read. The words' `probabilities` are
    given if they are at hand.
    """

    words: list[str]
    bound: float | None
    in_order: bool
    scanned: int = 0
    probabilities: list[float] | None = None


class Next(Protocol):
    """A model's distribution after one context."""

    def probabilities(self, words: list[str]) -> tuple[Floats, Flags]:
        """Each token's probability, and whether it is unknown."""

    def candidates(self, depth: int, prefixes: Sequence[str]) -> Candidates:
        """Look `depth` words deep at each order, among those with one of the prefixes."""

    def distribution(self) -> Floats:
        """A new array with the probability of each word of the vocabulary."""


class Scorer(Protocol):
    """A model during one `ReadScope`."""

    @property
    def snapshots(self) -> list[Snapshot]:
        """The stores whose words make up the vocabulary."""

    def vocabulary(self) -> Vocabulary: ...

    def after(self, context: Text) -> Next: ...

    def batch(self, tokens: list[str]) -> Scores:
        """Score the next batch of a text."""

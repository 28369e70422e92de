"""The options of estimators that can back off. `recursion` works out the backoff weights."""

from dataclasses import dataclass
from typing import Any, ClassVar

from ..errors import OptionError
from .estimator import Estimator
from .options import checked_cutoffs, flag


@dataclass(frozen=True)
class BackoffEstimator(Estimator):
    """Interpolates, or with `backoff` uses the shorter context only for words not seen."""

    backoff: bool = False
    min_counts: Any = None
    srilm_unigrams: bool = False

    is_linear: ClassVar[bool] = True

    def __post_init__(self) -> None:
        flag(self.srilm_unigrams, "srilm_unigrams")
        if not flag(self.backoff, "backoff") and (
            self.srilm_unigrams or self.min_counts is not None
        ):
            raise OptionError(
                "min_counts and srilm_unigrams apply only when backing off. Set backoff too."
            )
        if self.min_counts is not None:
            self.settle(min_counts=checked_cutoffs(self.min_counts, self.order))

    def cutoffs(self) -> tuple[int, ...] | None:
        return (self.min_counts or (1,) * self.order) if self.backoff else None

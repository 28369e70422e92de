"""Estimators that can interpolate or back off."""

from dataclasses import dataclass
from typing import Any

from ..errors import OptionError
from .estimator import Estimator
from .options import checked_cutoffs, flag


@dataclass(frozen=True)
class EitherWay(Estimator):
    backoff: bool = False
    min_counts: Any = None

    def __post_init__(self) -> None:
        flag(self.backoff, "backoff")
        if self.min_counts is not None:
            if not self.backoff:
                raise OptionError("Minimum counts apply only when backing off. Set backoff too.")
            self.settle(min_counts=checked_cutoffs(self.min_counts, self.order))

    def cutoffs(self) -> tuple[int, ...] | None:
        return (self.min_counts or (1,) * self.order) if self.backoff else None

"""Exact sums of counts, and the limit on them."""

import numpy as np

from ..errors import InputError
from .tallies import Tally

# Neither SQLite nor numpy holds this in a signed integer.
TOO_LARGE = 2**63


def exact_sum(counts: Tally) -> int:
    """Add up fewer than 2**31 counts, whose sum may pass 64 bits."""
    if counts.dtype == np.int32:
        return int(counts.sum(dtype=np.int64))
    return (int((counts >> 32).sum()) << 32) + int((counts & 0xFFFFFFFF).sum())


def require_fitting(total: int, subject: str) -> None:
    """Refuse a `total` that a store cannot hold. The error says that it is that of `subject`."""
    if total >= TOO_LARGE:
        raise InputError(
            f"{subject} would add up to 2**63 or more, which a store cannot hold. "
            "Scale the counts down, or keep them in separate stores."
        )

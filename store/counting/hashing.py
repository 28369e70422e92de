"""Hashing n-grams, or any columns of integers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..runtime.multipliers import MIXER


def hashed(rows: NDArray[Any] | Sequence[NDArray[Any]]) -> NDArray[np.uint64]:
    """An odd number for each column."""
    hashes = np.ones(rows.shape[1] if isinstance(rows, np.ndarray) else len(rows[0]), np.uint64)
    for row in rows:
        hashes += row.astype(np.uint64)
        for _ in range(2):
            hashes *= MIXER
            hashes ^= hashes >> np.uint64(29)
    return hashes | np.uint64(1)

"""Room for a table while it is built: memory, or past a budget a file that has no name."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..errors import DiskError
from ..runtime.memory import Budget

_ZEROS_AT_A_TIME = 1 << 22


@dataclass(frozen=True)
class Workspace:
    budget: Budget
    folder: Path | None = None

    def zeros(self, size: int, dtype: DTypeLike, share: float = 1 / 8) -> NDArray[Any]:
        """The array is in memory if it takes no more than its share of the budget."""
        length = size * np.dtype(dtype).itemsize
        if length <= self.budget.total * share:
            return np.zeros(size, dtype)
        try:
            with tempfile.TemporaryFile(dir=self.folder) as file:
                # Written out, since a full disk under a sparse mapping would kill the process.
                for _ in range(0, length, _ZEROS_AT_A_TIME):
                    file.write(bytes(_ZEROS_AT_A_TIME))
                file.flush()
                return np.asarray(np.memmap(file, dtype, "r+", shape=size))
        except OSError as error:
            raise DiskError(
                f"Cannot use {length:,} bytes of temporary space in "
                f"{self.folder or tempfile.gettempdir()}: {error.strerror}. Free some space, or "
                "allow more memory."
            ) from error

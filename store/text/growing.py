"""Arrays that are written at their end."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Element = TypeVar("Element", bound=np.generic)


def extended(array: NDArray[Element], used: int, more: NDArray[Any]) -> NDArray[Element]:
    """Write after the used part, doubling the array when it is full."""
    end = used + len(more)
    if end > len(array):
        array = np.concatenate([array[:used], np.empty(2 * end - used, array.dtype)])
    array[used:end] = more
    return array

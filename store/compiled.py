"""Compiling hot loops. Code that only reads a store never imports this, so never loads numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def compiled(function: Kernel) -> Kernel:
    try:
        return cast(Kernel, numba.njit(nogil=True, cache=True)(function))
    except RuntimeError:  # No folder for the cache is writable.
        return cast(Kernel, numba.njit(nogil=True)(function))


def inlined(function: Kernel) -> Kernel:
    """For a step of a kernel's inner loop, where a call would cost more than the step."""
    return cast(Kernel, numba.njit(inline="always")(function))

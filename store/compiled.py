"""Compiling hot loops. Code that only reads a store never imports this, so never loads numba.

numba's cache notices a change to a kernel's own file only. After editing a kernel that another file
calls, delete the `__pycache__` folders.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def compiled(function: Kernel, **options: Any) -> Kernel:
    try:
        return cast(Kernel, numba.njit(nogil=True, cache=True, **options)(function))
    except RuntimeError:  # No folder for the cache is writable.
        return cast(Kernel, numba.njit(nogil=True, **options)(function))


def borrowing(function: Kernel) -> Kernel:
    """Compile a kernel that makes no arrays, so that it need not count references to any."""
    return compiled(function, _nrt=False)


def inlined(function: Kernel) -> Kernel:
    """For a step of a kernel's inner loop, where a call would cost more than the step."""
    return cast(Kernel, numba.njit(inline="always")(function))


def with_types_of(kernel: Kernel, *arguments: object) -> Kernel:
    """The kernel for arguments like these, without the microsecond that checking types takes."""
    types = tuple(map(numba.typeof, arguments))
    return cast(Kernel, cast(Any, kernel).compile(types))

"""Compiling hot loops. Code that only reads a store never imports this, so never loads numba.

numba's cache notices a change to a kernel's own file only. After editing a kernel that another file
calls, delete the `__pycache__` folders.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


class _BareCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first loading the compiler, which takes 0.15 s."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def compiled(function: Kernel) -> Kernel:
    """A kernel may make no arrays. So it counts no references, and needs no runtime from numba."""
    kernel: Any = numba.njit(nogil=True, _nrt=False)(function)
    with suppress(RuntimeError):  # No folder for the cache is writable.
        kernel._cache = _BareCache(function)
    return cast(Kernel, kernel)


def inlined(function: Kernel) -> Kernel:
    """For a step of a kernel's inner loop, where a call would cost more than the step."""
    return cast(Kernel, numba.njit(inline="always")(function))


def with_types_of(kernel: Kernel, *arguments: object) -> Kernel:
    """The kernel for arguments like these, without the microsecond that checking types takes."""
    types = tuple(map(numba.typeof, arguments))
    return cast(Kernel, cast(Any, kernel).compile(types))

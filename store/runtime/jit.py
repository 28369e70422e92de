"""Compiling hot loops. Code that only reads a store never imports this, so never loads numba.

numba's own cache looks only at a kernel's own file, and trusts whatever it reads back. So kernels
are saved here, under a checksum of the machine code and of all that went into it. That takes some
of numba's private names. If one of them changes, each process compiles for itself.
"""

import hashlib
import inspect
import marshal
import os
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

_CHECKSUM_BYTES = 32


def compiled(function: Kernel) -> Kernel:
    """A kernel may make no arrays. So it counts no references, and needs no runtime from numba."""
    kernel = numba.njit(nogil=True)(function)
    with suppress(AttributeError):
        if hasattr(kernel.targetdescr.options, "_nrt"):
            kernel.targetoptions["_nrt"] = False
        cache = _Cache(kernel)
        kernel._cache.load_overload, kernel._cache.save_overload = cache.load, cache.save
    return cast(Kernel, kernel)


def inlined(function: Kernel) -> Kernel:
    """For a step of a kernel's inner loop, where a call would cost more than the step."""
    return cast(Kernel, numba.njit(inline="always")(function))


def by_element_type(**steps: Callable[..., Any]) -> Callable[..., Any]:
    """One step from several `inlined` ones, named by the dtype of their first argument.

    The choice is made in compiling, so one kernel serves several layouts and pays for none.
    """
    choices = tuple(steps.items())

    def step(array: Any, *others: Any) -> Any:
        return dict(choices)[array.dtype.name](array, *others)

    @numba.extending.overload(step, jit_options={"forceinline": True}, strict=False)  # type: ignore[untyped-decorator]
    def _chosen(array: Any, *others: Any) -> Any:
        return steps[array.dtype.name].py_func  # type: ignore[attr-defined]

    return step


def with_types_of(kernel: Kernel, *arguments: object) -> Kernel:
    """The kernel for arguments like these, without the microsecond that checking types takes."""
    types = tuple(map(numba.typeof, arguments))
    return cast(Kernel, cast(Any, kernel).compile(types))


class _Cache:
    """A file for each signature and processor, in the folder that numba would use."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def load(self, *arguments: Any) -> Any:
        with suppress(Exception):  # Whatever is wrong, compiling mends it.
            signature, context = arguments
            saved = self._path(signature).read_bytes()
            checksum, code = saved[:_CHECKSUM_BYTES], saved[_CHECKSUM_BYTES:]
            if checksum == self._checksum(signature, code):
                if "_nrt" not in self._kernel.targetoptions:
                    context.refresh()  # Loads the runtime, and the compiler with it: 0.15 s.
                return numba.core.compiler.CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save(self, *arguments: Any) -> None:
        with suppress(Exception):  # Such as a full disk, or no folder that is writable.
            signature, result = arguments
            if result.library.has_dynamic_globals:  # It holds addresses of this process.
                return
            path, code = self._path(signature), numba.core.serialize.dumps(result._reduce())
            draft = path.with_suffix(f".{uuid.uuid4().hex[:8]}")
            try:
                draft.write_bytes(self._checksum(signature, code) + code)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _path(self, signature: Any) -> Path:
        function, processor = self._kernel.py_func, self._kernel.targetctx.codegen().magic_tuple()
        variant = _digest((signature, processor, sys.implementation.cache_tag)).hex()[:16]
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}.{variant}.kernel"
        return Path(numba.core.caching.FunctionCache(function).cache_path, name)

    def _checksum(self, signature: Any, code: bytes) -> bytes:
        compiler = numba.__version__, np.__version__, numba.config.BOUNDSCHECK
        source = _digest((compiler, _described((self._kernel, *signature))))
        return hashlib.sha256(source + code).digest()


def _digest(value: object) -> bytes:
    return hashlib.sha256(repr(value).encode()).digest()


def _described(value: Any) -> object:
    """What the compiler takes from a value: of a function, its code and all that the code names.

    This goes by what is in memory, since an upgrade may replace the files of a running program.
    """
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, tuple | numba.types.BaseTuple):
        fields = getattr(value, "fields", None) or getattr(value, "_fields", None)
        return fields, [_described(item) for item in value]
    if not isinstance(function := inspect.unwrap(value), FunctionType):
        return value, getattr(value, "_fields", None)
    names, package = sorted(set(_names(function.__code__))), function.__module__.partition(".")[0]
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    for module in used:  # It grows, as `module.name` leads to more.
        if isinstance(module, ModuleType) and module.__name__.partition(".")[0] == package:
            inner = [vars(module)[name] for name in names if name in vars(module)]
            used += [each for each in inner if not any(each is known for known in used)]
    used += [function.__defaults__, *(cell.cell_contents for cell in function.__closure__ or ())]
    # Later versions of marshal also record which objects are shared, and that varies.
    code = marshal.dumps(function.__code__, 2)
    return _digest((code, getattr(value, "targetoptions", None), _described(tuple(used))))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _await_compiler() -> None:
    with numba.core.compiler_lock.global_compiler_lock:
        pass


# A fork in the middle of another thread's compiling would leave the child a lock that nobody frees.
# Holding the lock through the fork could deadlock with other handlers, so the child gets a new one.
with suppress(AttributeError):  # Windows has no fork.
    _renew_lock = numba.core.compiler_lock.global_compiler_lock.__init__
    os.register_at_fork(before=_await_compiler, after_in_child=_renew_lock)

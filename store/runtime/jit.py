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
from itertools import product
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.misc.appdirs import user_cache_dir

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

_CHECKSUM_BYTES = 32
# What numba calls a processor with no optional instructions, and its features.
_ANY_PROCESSOR = "generic", ""

# Of all the kernels that this process has imported.
caches: list["_Cache"] = []
# False while compiling ahead of time, when each processor is to get its own code.
takes_portable_code = True


def compiled(function: Kernel) -> Kernel:
    """A kernel may make no arrays. So it counts no references, and needs no runtime from numba."""
    kernel = numba.njit(nogil=True)(function)
    with suppress(AttributeError):
        if hasattr(kernel.targetdescr.options, "_nrt"):
            kernel.targetoptions["_nrt"] = False
        caches.append(cache := _Cache(kernel))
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
    """A file for each signature and processor. `kept` has the folder of each that was used."""

    def __init__(self, kernel: Any) -> None:
        self.kernel = kernel
        self.kept: list[Path] = []

    def load(self, *arguments: Any) -> Any:
        """Code for this processor is best, but an image may have been built on another."""
        processors = [None, _ANY_PROCESSOR] if takes_portable_code else [None]
        for processor, folder in product(processors, self._folders()):
            with suppress(Exception):  # Whatever is wrong, compiling mends it.
                signature, context = arguments
                name = self._name(signature, processor)
                saved = (folder / name).read_bytes()
                checksum, code = saved[:_CHECKSUM_BYTES], saved[_CHECKSUM_BYTES:]
                if checksum != self._checksum(signature, code):
                    continue
                self._keep(name, saved, found_in=folder)
                if "_nrt" not in self.kernel.targetoptions:
                    context.refresh()  # Loads the runtime, and the compiler with it: 0.15 s.
                return numba.core.compiler.CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save(self, *arguments: Any) -> None:
        with suppress(Exception):
            signature, result = arguments
            if not result.library.has_dynamic_globals:  # Those are addresses in this process.
                code = numba.core.serialize.dumps(result._reduce())
                self._keep(self._name(signature), self._checksum(signature, code) + code)

    def _keep(self, name: str, saved: bytes, found_in: Path | None = None) -> None:
        """In the first folder that takes it."""
        for folder in self._folders():
            draft = (folder / name).with_suffix(f".{uuid.uuid4().hex[:8]}")
            with suppress(OSError):  # Such as a full disk, or a folder that is read-only.
                if folder != found_in:
                    folder.mkdir(parents=True, exist_ok=True)
                    try:
                        draft.write_bytes(saved)
                        draft.replace(folder / name)
                    finally:
                        draft.unlink(missing_ok=True)
                self.kept.append(folder)
                return

    def _folders(self) -> list[Path]:
        """numba's own, but it would not read from one that it cannot write to."""
        source = Path(inspect.getfile(self.kernel.py_func)).parent
        own, chosen = f"{source.name}_{_digest(str(source)).hex()[:16]}", numba.config.CACHE_DIR
        usual = [source / "__pycache__", Path(user_cache_dir("numba", False), own)]
        return [Path(chosen, own), *usual] if chosen else usual

    def _name(self, signature: Any, processor: tuple[str, str] | None = None) -> str:
        function, (system, *own) = (
            self.kernel.py_func,
            self.kernel.targetctx.codegen().magic_tuple(),
        )
        target = system, *(processor or own), sys.implementation.cache_tag, numba.config.BOUNDSCHECK
        variant = _digest((signature, target)).hex()[:16]
        return f"{function.__module__.rpartition('.')[2]}.{function.__name__}.{variant}.kernel"

    def _checksum(self, signature: Any, code: bytes) -> bytes:
        compiler = numba.__version__, np.__version__
        source = _digest((compiler, _described((self.kernel, *signature))))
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
    if isinstance(value, ModuleType):
        return value.__name__
    if not isinstance(function := inspect.unwrap(value), FunctionType):
        return value, getattr(value, "_fields", None)
    # Later versions of marshal also record which objects are shared, and that varies.
    code = marshal.dumps(_unplaced(function.__code__), 2)
    return _digest((code, getattr(value, "targetoptions", None), _described(_used(function))))


def _unplaced(code: CodeType) -> CodeType:
    """So that a package can be moved with its kernels."""
    inner = (_unplaced(each) if isinstance(each, CodeType) else each for each in code.co_consts)
    return code.replace(co_filename="", co_consts=tuple(inner))


def _used(function: FunctionType) -> tuple[Any, ...]:
    names, package = sorted(set(_names(function.__code__))), function.__module__.partition(".")[0]
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    for module in used:  # It grows, as `module.name` leads to more.
        if isinstance(module, ModuleType) and module.__name__.partition(".")[0] == package:
            inner = [vars(module)[name] for name in names if name in vars(module)]
            used += [each for each in inner if not any(each is known for known in used)]
    cells = (cell.cell_contents for cell in function.__closure__ or ())
    return *used, function.__defaults__, *cells


def unused_kernels(package: str) -> list[str]:
    """Those imported that have not run. To be part of another is enough, unless Python calls it."""
    modules = [each for name, each in sys.modules.items() if name.partition(".")[0] == package]
    direct = {id(value) for module in modules for value in _named_by_python(module)}
    used: list[Any] = [cache.kernel for cache in caches if cache.kernel.signatures]
    for value in used:  # It grows.
        parts = _used(part) if isinstance(part := inspect.unwrap(value), FunctionType) else value
        if isinstance(parts, tuple):
            known = direct.union(map(id, used))
            used += [each for each in parts if id(each) not in known]
    idle = (cache.kernel for cache in caches if id(cache.kernel) not in map(id, used))
    return [f"{kernel.__module__}.{kernel.__name__}" for kernel in idle]


def _named_by_python(module: ModuleType) -> Iterator[object]:
    """The kernels that a module's classes and uncompiled functions name."""
    scope, get_code = vars(module), getattr(module.__loader__, "get_code", None)
    inner = [vars(each) for each in scope.values() if isinstance(each, ModuleType)]
    for code in get_code(module.__name__).co_consts if get_code else ():
        if isinstance(code, CodeType) and not hasattr(scope.get(code.co_name), "py_func"):
            named = (each.get(name) for name in _names(code) for each in (scope, *inner))
            yield from (each for each in named if any(each is cache.kernel for cache in caches))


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

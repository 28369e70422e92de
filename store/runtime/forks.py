"""Making a fork wait until no other thread is where the child could not carry on from.

A lock that another thread holds at a fork stays locked in the child for ever. SQLite takes such
locks inside each call, Python while it imports a module, and numba while it loads a kernel.
"""

import os
import sys
import threading
import time
import weakref
from functools import cached_property
from types import FrameType

_PACKAGE = __name__.partition(".")[0]
_LOADERS = ("importlib._bootstrap", "_frozen_importlib", "numba.core.dispatcher")
# The loading may itself be waiting for the thread that forks.
_LOADING_SECONDS = 120

_joining = threading.RLock()
_locks: "weakref.WeakSet[threading.RLock]" = weakref.WeakSet()
# Quicker than the lock: add something to `brief_calls`, and go ahead unless a fork is `pausing`.
brief_calls: set[object] = set()
pausing: "list[threading.RLock]" = []


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.lock = threading.RLock()
        with _joining:
            _locks.add(self.lock)


# `with no_fork.lock:` delays a fork until the block ends. Threads never wait for each other on it.
no_fork = _PerThread()


def _is_loading_for_us(frame: FrameType | None) -> bool:
    is_loading = False
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if is_loading and module.partition(".")[0] == _PACKAGE:
            return True
        is_loading |= module in _LOADERS
        frame = frame.f_back
    return False


def _stop_threads(patience: float) -> bool:
    _joining.acquire()
    pausing.append(_joining)
    for lock in list(_locks):
        if not lock.acquire(timeout=patience):
            return False
        pausing.append(lock)
    deadline = time.monotonic() + patience
    while brief_calls:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.001)
    frames = sys._current_frames()
    del frames[threading.get_ident()]
    return patience > _LOADING_SECONDS or not any(map(_is_loading_for_us, frames.values()))


def _pause() -> None:
    # One thread's call may be waiting for another that we have stopped, so let go now and then.
    started = time.monotonic()
    while not _stop_threads(patience=0.1 + time.monotonic() - started):
        _resume()
        time.sleep(0.01)


def _resume() -> None:
    held, pausing[:] = pausing[:], []
    for lock in reversed(held):
        lock.release()


def _start_child() -> None:
    brief_calls.clear()
    _resume()
    if sys.version_info < (3, 12):  # Until then, each cached property has a lock.
        modules = [each for name, each in sys.modules.items() if name.startswith(f"{_PACKAGE}.")]
        classes = {it for each in modules for it in vars(each).values() if isinstance(it, type)}
        for member in (member for owner in classes for member in vars(owner).values()):
            if isinstance(member, cached_property):
                vars(member)["lock"] = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_pause, after_in_parent=_resume, after_in_child=_start_child)

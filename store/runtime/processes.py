"""Python processes that run this package's functions, for work that holds the GIL.

They are fresh interpreters. `multiprocessing` would fork a process that has threads and open
stores, or else run the caller's main script again.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from .futures import Threads

T = TypeVar("T")

_SERVE = """
import os, pickle, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path[:] = sys.argv[1:]
while True:
    job, arguments = pickle.load(sys.stdin.buffer)
    pickle.dump(job(*arguments), sys.stdout.buffer)
    sys.stdout.flush()
"""


def can_start_python() -> bool:
    """In a bundled or embedding program, `sys.executable` is that program."""
    return Path(sys.executable or "").name.lower().startswith("python")


class Processes:
    """Each starts with its first job, and ends at `close` or with this process."""

    def __init__(self, count: int) -> None:
        self._threads = Threads(count)
        # By process and thread, so that a forked child leaves its parent's alone.
        self._started: dict[tuple[int, int], subprocess.Popen[bytes]] = {}

    def submit(self, job: Callable[..., T], *arguments: Any) -> Future[T]:
        """Start `job(*arguments)`. If its process is lost, the job is run in this one."""
        return self._threads.submit(self._run, job, arguments)

    def close(self) -> None:
        """End the processes, dropping the jobs that they have not begun."""
        self._threads.close()
        for owner in [owner for owner in self._started if owner[0] == os.getpid()]:
            with suppress(BrokenPipeError), self._started.pop(owner) as process:
                process.kill()

    def _run(self, job: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        owner = os.getpid(), threading.get_ident()
        try:
            process = self._started[owner] = self._started.get(owner) or subprocess.Popen(
                [sys.executable, "-P", "-c", _SERVE, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            assert process.stdin and process.stdout
            pickle.dump((job, arguments), process.stdin)
            process.stdin.flush()
            return cast(T, pickle.load(process.stdout))
        except (OSError, EOFError, pickle.UnpicklingError):
            # The process was killed, or the job raised, which it will now do here.
            if failed := self._started.get(owner):
                failed.kill()
            return job(*arguments)

"""Python processes that run this package's functions, for work that holds the GIL.

They are fresh interpreters. `multiprocessing` would fork a process that has threads and open
stores, or else run the caller's main script again.
"""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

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
        self._threads = ThreadPoolExecutor(count, thread_name_prefix="ngramstore")
        self._started: dict[int, subprocess.Popen[bytes]] = {}

    def submit(self, job: Callable[..., T], *arguments: Any) -> Future[T]:
        return self._threads.submit(self._run, job, arguments)

    def _run(self, job: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        try:
            process = self._own_process()
            assert process.stdin and process.stdout
            pickle.dump((job, arguments), process.stdin)
            process.stdin.flush()
            return cast(T, pickle.load(process.stdout))
        except (OSError, EOFError, pickle.UnpicklingError):
            # The process was killed, or the job raised, which it will now do here.
            if failed := self._started.get(threading.get_ident()):
                failed.kill()
            return job(*arguments)

    def _own_process(self) -> "subprocess.Popen[bytes]":
        if (thread := threading.get_ident()) not in self._started:
            self._started[thread] = subprocess.Popen(
                [sys.executable, "-P", "-c", _SERVE, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        return self._started[thread]

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        while self._started:
            with suppress(BrokenPipeError), self._started.popitem()[1] as process:
                process.kill()

"""A second thread that counts while the first reads text or talks to SQLite."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

_MOST_WAITING = 5


class Worker:
    """Runs jobs in order, and makes the caller wait once a few are queued.

    Until `start`, jobs run in the caller: for a few sentences that is quicker than a thread.
    """

    def __init__(self) -> None:
        self._pool: ThreadPoolExecutor | None = None
        self._waiting: deque[Future[Any]] = deque()

    @property
    def is_started(self) -> bool:
        return self._pool is not None

    def start(self) -> None:
        if not self._pool:
            # Once glibc has freed a block this large, it keeps smaller ones for reuse and stops
            # mapping fresh pages for every temporary array. That halves the cost of counting.
            np.empty(30 << 20, np.uint8)
            self._pool = ThreadPoolExecutor(1, thread_name_prefix="ngramstore")

    def submit(self, job: Callable[..., T], *arguments: Any) -> Future[T]:
        if not self._pool:
            done: Future[T] = Future()
            done.set_result(job(*arguments))
            return done
        while self._waiting and (len(self._waiting) >= _MOST_WAITING or self._waiting[0].done()):
            self._waiting.popleft().result()
        future = self._pool.submit(job, *arguments)
        self._waiting.append(future)
        return future

    def ahead(self, items: Iterator[T]) -> Iterator[T]:
        """Start on the first items now, and keep two ahead of the caller."""
        coming = deque(self.submit(next, items, None) for _ in range(2))

        def taken() -> Iterator[T]:
            while (item := coming.popleft().result()) is not None:
                yield item
                coming.append(self.submit(next, items, None))

        return taken()

    def finish(self) -> None:
        """Wait for every job, raising what any of them raised."""
        while self._waiting:
            self._waiting.popleft().result()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

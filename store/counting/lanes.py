"""Sorting several blocks at once, on threads, which numpy lets run side by side."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from .tallies import Tally

# Below this many n-grams, handing a block over costs more than sorting it.
_SMALLEST_SHARED = 1 << 14


class Lanes:
    """Runs up to `count` jobs at once, and gives their results in the order of the jobs."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._pool: ThreadPoolExecutor | None = None
        self._running: deque[Future[Tally]] = deque()

    def put(self, job: Callable[[], Tally], size: int) -> list[Tally]:
        """Start a job on `size` n-grams, and return the results that are due."""
        if not self._pool:
            if self._count < 2 or size < _SMALLEST_SHARED:
                return [job()]
            self._pool = ThreadPoolExecutor(self._count, thread_name_prefix="ngramstore")
        due = [self._oldest()] if len(self._running) == self._count else []
        self._running.append(self._pool.submit(job))
        return due

    def rest(self) -> Iterator[Tally]:
        while self._running:
            yield self._oldest()

    def _oldest(self) -> Tally:
        # glibc has a heap for each thread. What is kept for long must not swell them all.
        return self._running.popleft().result().copy()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

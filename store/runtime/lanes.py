"""Running jobs side by side on threads, which numpy and the kernels allow, but in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import Generic, TypeVar

from .memory import cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_FEWEST_FOR_THREADS = 3


class Lanes(Generic[Result]):
    """Gives results in the order of the jobs, with up to `most_out` of them under way."""

    def __init__(self, threads: int, most_out: int) -> None:
        self._most_out = most_out
        self._threads = threads
        self._pool: ThreadPoolExecutor | None = None
        self._running: deque[Future[Result]] = deque()

    def put(self, job: Callable[[], Result], *, is_small: bool) -> list[Result]:
        """Start a job, and return the results that are due."""
        if not self._running and (self._most_out < 2 or is_small):
            return [job()]
        self._pool = self._pool or ThreadPoolExecutor(self._threads, "ngramstore")
        due = list(self.rest(self._most_out - 1))
        self._running.append(self._pool.submit(job))
        return due

    def rest(self, staying_out: int = 0) -> Iterator[Result]:
        while len(self._running) > staying_out:
            yield self._running.popleft().result()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def in_order(
    job: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """`map` on threads, which reads only a few items ahead."""
    items, threads = iter(items), threads or cores()
    first = list(islice(items, _FEWEST_FOR_THREADS))
    is_small = threads == 1 or len(first) < _FEWEST_FOR_THREADS
    with closing(Lanes[Result](threads, 2 * threads + 1)) as lanes:
        for item in chain(first, items):
            yield from lanes.put(partial(job, item), is_small=is_small)
        yield from lanes.rest()

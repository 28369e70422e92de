"""Running jobs side by side on threads, which numpy and the kernels allow, but in order."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import Generic, TypeVar

from .futures import Backlog, ForkedError, Threads
from .memory import cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_FEWEST_FOR_THREADS = 3


class OrderedJobs(Generic[Result]):
    """Gives results in the order of the jobs, with up to `most_out` of them under way.

    A job must be safe to run twice, since a forked child repeats those that it inherits.
    """

    def __init__(self, threads: int, most_out: int) -> None:
        self._is_useful = most_out > 1
        self._threads = Threads(threads)
        self._running = Backlog(most_out, self._result)

    def put(self, job: Callable[[], Result], *, is_small: bool) -> list[Result]:
        """Start a job, and return the results that are due. A small one may run in the caller."""
        if not self._running and (is_small or not self._is_useful):
            return [job()]
        return self._running.put((job, self._threads.submit(job)))

    def rest(self) -> Iterator[Result]:
        """Yield the results that are still to come."""
        return self._running.results()

    def close(self) -> None:
        """End the threads, dropping the jobs that they have not begun."""
        self._threads.close()

    @staticmethod
    def _result(ticket: tuple[Callable[[], Result], Future[Result]]) -> Result:
        job, future = ticket
        return job() if isinstance(future.exception(), ForkedError) else future.result()


def in_order(
    job: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """`map` on threads, which reads only a few items ahead."""
    items, threads = iter(items), threads or cores()
    first = list(islice(items, _FEWEST_FOR_THREADS))
    is_small = threads == 1 or len(first) < _FEWEST_FOR_THREADS
    with closing(OrderedJobs[Result](threads, 2 * threads + 1)) as jobs:
        for item in chain(first, items):
            yield from jobs.put(partial(job, item), is_small=is_small)
        yield from jobs.rest()

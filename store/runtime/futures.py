"""Work that is under way: the threads that do it, and the queue that takes it back in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from ..errors import NgramStoreError

Ticket = TypeVar("Ticket")
Result = TypeVar("Result")


class Backlog(deque[Ticket], Generic[Ticket, Result]):
    """Jobs that have been started, oldest first. Bounding them bounds the memory that they hold.

    Args:
        limit: How many jobs may stay under way.
        collect: Waits for one job and gives its result. It is passed the job's ticket, which is
            a future or whatever else was `put`.
    """

    def __init__(self, limit: int, collect: Callable[[Ticket], Result]) -> None:
        super().__init__()
        self._limit = limit
        self._collect = collect

    def put(self, ticket: Ticket) -> list[Result]:
        """Add a job. If that makes one too many, wait for the oldest and return its result."""
        self.append(ticket)
        return [self.take()] if len(self) > self._limit else []

    def take(self) -> Result:
        """Wait for the oldest job."""
        return self._collect(self.popleft())

    def drain(self) -> list[Result]:
        """Wait for every job."""
        return list(self.results())

    def results(self, tickets: Iterable[Ticket] = ()) -> Iterator[Result]:
        """Yield every result, drawing more jobs from `tickets` as there is room for them."""
        for ticket in tickets:
            yield from self.put(ticket)
        while self:
            yield self.take()


class ForkedError(NgramStoreError):
    """A forked child waited for a job that its parent had started."""

    def __str__(self) -> str:
        return "This work was begun before a fork, so only the parent can end it. Begin it again."


class Threads:
    """A pool of `count` threads that starts with its first job.

    A fork copies no threads. So a child gets a new pool, and the futures that it inherits raise
    `ForkedError`, where they would wait for ever.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self._pools: dict[int, ThreadPoolExecutor] = {}

    def submit(self, job: Callable[..., Result], *arguments: Any) -> Future[Result]:
        """Start `job(*arguments)` once a thread is free."""
        if (process := os.getpid()) not in self._pools:
            self._pools[process] = ThreadPoolExecutor(self._count, "ngramstore")
        future = self._pools[process].submit(job, *arguments)
        _futures.add(future)
        return future

    def close(self) -> None:
        """Wait for the jobs that are running, and drop the rest."""
        if pool := self._pools.get(os.getpid()):
            pool.shutdown(cancel_futures=True)


def _fail_inherited() -> None:
    for future in _futures:
        Future.__init__(future)  # A thread that is gone may hold its lock.
        future.set_exception(ForkedError())


_futures: WeakSet[Future[Any]] = WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_fail_inherited)

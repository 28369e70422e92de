"""Running kernels on all cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from ..counting.budget import cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_FEWEST_FOR_THREADS = 3


def in_order(
    job: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """`map` on threads, which reads only a few items ahead."""
    items, threads = iter(items), threads or cores()
    first = list(islice(items, _FEWEST_FOR_THREADS))
    if threads == 1 or len(first) < _FEWEST_FOR_THREADS:
        yield from map(job, chain(first, items))
        return
    with ThreadPoolExecutor(threads, thread_name_prefix="ngramstore") as pool:
        waiting: deque[Future[Result]] = deque()
        for item in chain(first, items):
            waiting.append(pool.submit(job, item))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

"""Reaching a Dask cluster, and waiting for it without waiting for ever."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any, Generic, Protocol, TypeVar

from ...errors import ClusterError, NgramStoreError, OptionError, install_advice
from ...runtime.futures import Backlog
from ...runtime.worker import Worker

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

CONNECT_SECONDS = 10.0
WORKERLESS_SECONDS = 60.0

_POLL_SECONDS = 1.0
_STARTED_AHEAD = 4


class Task(Protocol, Generic[T_co]):
    """A result that stays on a worker. If that worker is lost, it is worked out again."""

    status: str

    def result(self, timeout: float) -> T_co: ...
    def done(self) -> bool: ...


class Cluster:
    """A Dask `client` whose failures are all `ClusterError`s that name the `address`."""

    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address
        self._fetcher = Worker()

    def threads(self) -> int:
        """How many tasks the workers can run at once. It waits for the first worker."""
        deadline = time.monotonic() + WORKERLESS_SECONDS
        with self._errors():
            while not (threads := sum(self._client.nthreads().values())):
                if time.monotonic() > deadline:
                    raise ClusterError(
                        f"The Dask scheduler at {self._address} has had no worker for "
                        f"{WORKERLESS_SECONDS:g} seconds. Start some with `dask worker ADDRESS`."
                    )
                time.sleep(_POLL_SECONDS / 10)
        return int(threads)

    def submit(self, job: Callable[..., T], *arguments: Any) -> Task[T]:
        """A task among the arguments, or in a list there, stands for its result."""
        with self._errors():
            task: Task[T] = self._client.submit(job, *arguments, pure=False)
        return task

    def fetch(self, task: Task[T]) -> T:
        """Wait for a task's result, for as long as there are workers."""
        with self._errors():
            while True:
                try:
                    return task.result(WORKERLESS_SECONDS if task.done() else _POLL_SECONDS)
                except TimeoutError:
                    if task.status == "error":
                        raise
                self.threads()

    def fetch_each(self, tasks: Iterable[Task[T]]) -> Iterator[T]:
        """Start a few tasks ahead, and fetch each result while the caller uses the last."""
        self._fetcher.start()
        started: Backlog[Task[T], T] = Backlog(_STARTED_AHEAD, self.fetch)
        return self._fetcher.ahead(started.results(tasks))

    def close(self) -> None:
        """End all tasks, and the wait of any thread for one."""
        self._client.close()
        self._fetcher.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except NgramStoreError:
            raise
        except Exception as error:  # Whatever a task raised, or one of Dask's many.
            raise ClusterError(
                f"The Dask cluster at {self._address} failed ({type(error).__name__}: {error}). "
                "Nothing was changed. Check that it is running, that its workers have enough "
                "memory, and that they and the scheduler have this version of ngramstore."
            ) from error


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    """Connect to the scheduler at `address`, and wait until it has a worker."""
    if not isinstance(address, str) or not address.strip() or "@" in address:
        raise OptionError("Give the scheduler as its address alone, such as tcp://10.0.0.5:8786.")
    try:
        from distributed import Client
    except ImportError:
        raise ClusterError(
            f"Counting on a cluster needs Dask. {install_advice('cluster')}"
        ) from None

    class TidyClient(Client):  # type: ignore[misc]
        def start(self, **options: Any) -> None:
            try:
                super().start(**options)
            except BaseException:
                self.close()  # Left to the collector, this can block the next client's start.
                raise

    try:
        client = TidyClient(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise ClusterError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Check the address, and that "
            "`dask scheduler` is running there."
        ) from error
    with closing(Cluster(client, address)) as cluster:
        cluster.threads()  # Before the store is locked.
        yield cluster

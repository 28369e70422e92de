"""A process that answers requests, one message at a time. The server kills it to stop a call."""

import gc
import os
import signal
import socket
import sys
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from ..api.public import Store
from ..errors import BusyError, DiskError, NgramStoreError, StoreFileError
from .answers import Answer, failure
from .arguments import checked
from .privacy import hide_folders, require_public_sql
from .processes import Job, Role, framed, next_jobs
from .routes import ROUTES, Route
from .served import Served
from .settings import Settings

_SPARE_SECONDS = 2


class _Worker:
    def __init__(self, settings: Settings, role: Role) -> None:
        # So that messages name it in a way that cannot be taken for other text.
        self._settings = replace(settings, path=str(Path(settings.path).absolute()))
        self._role = role
        self._served: Served | None = None

    def warm_up(self) -> None:
        """Load code and caches now, so that no request's time goes on them."""
        if self._role == "writing":
            with Store.create(":memory:") as scratch:
                scratch.ingest(["a b"])
                scratch.ingest_documents([{"text": "a b"}])
            # A first write switches to a WAL. Done now, it need not wait for a slow read.
            if not Path(f"{self._settings.path}-wal").exists():
                with suppress(NgramStoreError), self._current().store._database.writing():
                    pass
        else:
            self._answer(Job("score", b'{"sentence": "a b"}'))
        if self._role == "quick":
            self._answer(Job("complete", b'{"text": "a thw"}'))
        gc.freeze()

    def answers(self, jobs: list[Job]) -> list[Answer]:
        """Several jobs are writes. They share a commit, and a bad one is found by halving."""
        if len(jobs) == 1:
            with warnings.catch_warnings(record=True, action="always") as caught:
                answer = self._answer(*jobs)
            said = (str(one.message) for one in caught if issubclass(one.category, UserWarning))
            return [answer._replace(warning=next(said, ""))]
        try:
            return self._current().answer_together(list(map(_parsed, jobs)))
        except (BusyError, DiskError) as error:  # No write is to blame, and all may be in.
            return [self._failure(error)] * len(jobs)
        except Exception:
            half = len(jobs) // 2
            return [*self.answers(jobs[:half]), *self.answers(jobs[half:])]

    def close(self) -> None:
        served, self._served = self._served, None
        if served:
            served.close()

    def _answer(self, job: Job) -> Answer:
        try:
            route, given = _parsed(job)
            try:
                return self._current().answer(route, given)
            except StoreFileError:  # Another file, or a store with other settings, has its name.
                self.close()
                return self._current().answer(route, given)
        except Exception as error:
            return self._failure(error)

    def _failure(self, error: Exception) -> Answer:
        return failure(error, hide_folders(error, self._settings.path))

    def _current(self) -> Served:
        if not self._served or self._served.is_outdated:
            self._served = Served(self._settings, writes=self._role == "writing")
        return self._served


def _parsed(job: Job) -> tuple[Route, dict[str, Any]]:
    given = checked(ROUTES[job.route].request, job.body)
    require_public_sql(given)
    return ROUTES[job.route], given


def _confine(settings: Settings, role: Role) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server says when to stop.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if sys.platform != "win32" and role != "writing":
        import resource

        with suppress(ValueError, OSError):  # The system's own limit may be lower.
            resource.setrlimit(resource.RLIMIT_DATA, (settings.limits.memory_bytes,) * 2)


def _die_in(seconds: float) -> float:
    """So that an endless query ends even if the server was killed. 0 calls it off.

    Return the seconds that were left.
    """
    return 0 if sys.platform == "win32" else signal.setitimer(signal.ITIMER_REAL, seconds)[0]


def _send(replies: IO[bytes], message: list[Answer] | bool) -> None:
    replies.write(framed(message))
    replies.flush()


def _stop_clocks_to_compile(replies: IO[bytes]) -> None:
    """A kernel's first use after installing can take longer than a request may."""
    from numba.core import event

    class Pauses(event.Listener):  # type: ignore[misc]
        depth, left = 0, 0.0

        def on_start(self, _: object) -> None:
            self.depth += 1
            if self.depth == 1:
                self.left = _die_in(0)
                _send(replies, True)

        def on_end(self, _: object) -> None:
            self.depth -= 1
            if not self.depth:
                _die_in(self.left)
                _send(replies, False)

    event.register("numba:compile", Pauses())


def work(settings: Settings, role: Role, channel: socket.socket) -> None:
    requests, replies = channel.makefile("rb"), channel.makefile("wb")
    _confine(settings, role)
    worker, answers = _Worker(settings, role), list[Answer]()
    try:
        worker.warm_up()
        if role != "quick" or "numba" in sys.modules:
            _stop_clocks_to_compile(replies)
        if role != "quick" and sys.platform != "win32":
            os.nice(5)  # Completions come first.
        while True:
            _send(replies, answers)
            if not (jobs := next_jobs(requests)):
                return
            _die_in(settings.limits.seconds + _SPARE_SECONDS)
            answers = worker.answers(jobs)
            _die_in(0)
    finally:
        worker.close()

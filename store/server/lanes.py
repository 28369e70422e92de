"""Worker processes, in lanes so that one kind of request never waits for another.

Threads would share the GIL with a slow call, and could not be stopped at the time limit.
"""

import asyncio
import time
from contextlib import suppress
from functools import partial

from .answers import Answer, RequestError
from .processes import Job, Process, Role
from .settings import Settings
from .worker import work

_GRACE_SECONDS = 3
# A shorter wait is not worth another process.
_PATIENCE_SECONDS = 0.3
# A process that replaces a stopped one needs time to start.
_LEAST_WAIT_SECONDS = 30


async def _answers(process: Process, seconds: float | None) -> list[Answer]:
    """Before its answers, a process may send True to stop the clock and False to start it."""
    is_paused = False
    while True:
        began = time.monotonic()
        async with asyncio.timeout(None if is_paused else seconds):
            reply = await process.receive()
        if isinstance(reply, list):
            return reply
        if seconds and not is_paused:
            seconds -= time.monotonic() - began
        is_paused = bool(reply)


class Lane:
    """Keeps `least` processes, and starts more, up to `most`, when all are busy."""

    def __init__(self, settings: Settings, role: Role, least: int, most: int) -> None:
        self._settings, self._role, self._least, self._most = settings, role, least, most
        # The last one used has the warmest caches. None tells a waiter that none will come.
        self._idle = asyncio.LifoQueue[Process | None]()
        self._processes: set[Process] = set()
        self._busy: set[Process] = set()
        self._lives: set[asyncio.Task[None]] = set()
        self._requests = 0
        self._is_closed = False

    async def start(self) -> None:
        """Return once the first processes are ready."""
        self._grow()
        for process in [await self._take() for _ in range(self._least)]:
            self._idle.put_nowait(process)

    async def run(self, jobs: list[Job], spent: float = 0) -> list[Answer]:
        """To cancel this is to stop the work. `spent` is the time that earlier tries took."""
        seconds = self._settings.limits.seconds
        self._requests += 1
        try:
            async with asyncio.timeout(max(seconds, _LEAST_WAIT_SECONDS)):
                process = await self._take()
            return await self._run_in(process, jobs, spent)
        except TimeoutError:
            raise RequestError(503, "The server is too busy, and did nothing. Try again.") from None
        finally:
            self._requests -= 1

    async def close(self) -> None:
        """A write has a few seconds to finish. A read is stopped at once."""
        self._is_closed = True
        for _ in range(self._requests):
            self._idle.put_nowait(None)
        for process in self._processes:
            process.send([])
            if self._role != "writing" and process in self._busy:
                process.kill()
        while self._lives:
            await asyncio.wait(self._lives, timeout=_GRACE_SECONDS)
            for process in self._processes:
                process.kill()

    async def _take(self) -> Process:
        while not self._is_closed:
            if (process := await self._next_idle()) is None:
                break
            if process.is_alive and not self._is_closed:
                return process
        raise RequestError(
            503, "The server is stopping, or cannot start a process. Try again, or raise --memory."
        )

    async def _next_idle(self) -> Process | None:
        if not self._idle.empty():
            return self._idle.get_nowait()
        patience = _PATIENCE_SECONDS if self._lives else 0
        growth = asyncio.get_running_loop().call_later(patience, self._grow)
        try:
            return await self._idle.get()
        finally:
            growth.cancel()

    async def _run_in(self, process: Process, jobs: list[Job], spent: float) -> list[Answer]:
        seconds = self._settings.limits.seconds
        doubt = " Look at the store before you repeat it." * (self._role == "writing")
        self._busy.add(process)
        try:
            process.send(jobs)
            answers = await _answers(process, seconds - spent)
        except BaseException as error:
            process.kill()
            if isinstance(error, TimeoutError):
                raise RequestError(
                    504,
                    f"The request was stopped at the time limit of {seconds:g} s. Ask for less, or "
                    f"raise the server's --timeout.{doubt}",
                ) from None
            if isinstance(error, EOFError | OSError):
                raise RequestError(
                    503, f"The request's process ended.{doubt or ' Try again.'}"
                ) from None
            raise
        self._busy.remove(process)
        self._idle.put_nowait(process)
        return answers

    def _grow(self) -> None:
        wanted = min(max(self._least, self._requests), self._most)
        while len(self._lives) < wanted and not self._is_closed:
            self._lives.add(asyncio.create_task(self._live()))

    async def _live(self) -> None:
        """Start a process, offer it once it is ready, and replace it when it ends."""
        process, was_ready = None, False
        with suppress(EOFError, OSError):
            process = await Process(partial(work, self._settings, self._role)).connected()
            self._processes.add(process)
            self._busy.add(process)
            if self._is_closed:
                process.kill()
            await _answers(process, None)
            self._busy.remove(process)
            self._idle.put_nowait(process)
            was_ready = True
        if process:
            await process.wait()
            self._processes.remove(process)
            self._busy.discard(process)
        self._lives.discard(asyncio.current_task())
        if was_ready:
            self._grow()
        else:
            self._idle.put_nowait(None)

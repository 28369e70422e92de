"""A worker process, and the messages that pass between it and the server."""

import asyncio
import gc
import multiprocessing
import os
import pickle
import socket
import struct
import sys
from collections.abc import Callable
from typing import IO, Literal, NamedTuple, Self

Role = Literal["quick", "slow", "writing"]

# The size of the pickle that follows.
_HEADER = struct.Struct("<Q")
# A copy of the server need not import anything, and shares its memory. That is safe on Linux, as
# long as the server answers in one thread and keeps no store open.
_FORKS = sys.platform == "linux"


class Job(NamedTuple):
    route: str
    body: bytes


def framed(message: object) -> bytes:
    data = pickle.dumps(message)
    return _HEADER.pack(len(data)) + data


def next_jobs(stream: IO[bytes]) -> list[Job]:
    """There are none when the server says to stop, or has gone."""
    header = stream.read(_HEADER.size)
    return pickle.loads(stream.read(*_HEADER.unpack(header))) if header else []


def _run(work: Callable[[socket.socket], None], channel: socket.socket) -> None:
    """Let go of the server's connections, and of its log: a print could hold a client's text."""
    gc.freeze()
    nowhere = os.open(os.devnull, os.O_RDWR)
    inherited = map(int, os.listdir("/proc/self/fd")) if _FORKS else (1, 2)  # noqa: PTH208
    for number in set(inherited) - {nowhere, channel.fileno()}:
        os.dup2(nowhere, number)  # Not closed, since objects here still hold those numbers.
    work(channel)


class Process(asyncio.StreamReaderProtocol):
    """`work` runs in it, and is given its end of a connection."""

    def __init__(self, work: Callable[[socket.socket], None]) -> None:
        self._replies, self._has_hung_up = asyncio.StreamReader(), asyncio.Event()
        super().__init__(self._replies)
        self._channel, theirs = socket.socketpair()
        kind = multiprocessing.get_context("fork" if _FORKS else "spawn").Process  # type: ignore[attr-defined]
        with theirs:
            self._process = kind(target=_run, args=(work, theirs))
            self._process.start()

    async def connected(self) -> Self:
        loop = asyncio.get_running_loop()
        self._requests, _ = await loop.create_connection(lambda: self, sock=self._channel)
        return self

    def eof_received(self) -> bool:
        super().eof_received()
        return False

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        self._has_hung_up.set()

    @property
    def is_alive(self) -> bool:
        """The system is asked, since the event loop hears of an end some time after it."""
        return bool(self._process.is_alive())

    def send(self, jobs: list[Job]) -> None:
        self._requests.write(framed(jobs))

    async def receive(self) -> object:
        (size,) = _HEADER.unpack(await self._replies.readexactly(_HEADER.size))
        return pickle.loads(await self._replies.readexactly(size))

    def kill(self) -> None:
        self._process.kill()
        self._requests.abort()  # A child of its own may hold the connection open.

    async def wait(self) -> None:
        await self._has_hung_up.wait()
        while self.is_alive:
            await asyncio.sleep(0.01)

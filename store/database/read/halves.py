"""Sharing many lookups between two connections, since SQLite lets go of the GIL."""

from collections.abc import Callable
from contextlib import closing, suppress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ...counting.tallies import Tally
from ...errors import NgramStoreError
from ...runtime.memory import cores
from ...runtime.worker import Worker
from ..handle import Database
from ..sqlite.connection import Connection
from .point import fetch_stamp

Figures = TypeVar("Figures", NDArray[np.int64], NDArray[np.float64])

_FEWEST_KEYS = 1 << 13


def in_halves(
    database: Database,
    connection: Connection,
    fetch: Callable[[Connection, Tally], Figures],
    keys: Tally,
) -> Figures:
    """`fetch(connection, keys)`. Another thread takes half, if it finds the same revision."""
    if keys.shape[1] < _FEWEST_KEYS or not database.pool.path or cores() < 2:
        return fetch(connection, keys)
    # Blocks are dealt out in turn, since the first keys are of common words, and cost more.
    is_ours = np.arange(keys.shape[1]) // (_FEWEST_KEYS // 8) % 2 == 0
    stamp, rest = fetch_stamp(connection), keys.compress(~is_ours, axis=1)

    def elsewhere() -> Figures | None:
        with suppress(NgramStoreError), database.reading() as other:
            if fetch_stamp(other) == stamp:
                return fetch(other, rest)
        return None

    with closing(Worker()) as worker:
        worker.start()
        coming = worker.submit(elsewhere)
        ours = fetch(connection, keys.compress(is_ours, axis=1))
        theirs = coming.result()
    figures = np.empty((len(ours), keys.shape[1]), ours.dtype)
    figures[:, is_ours] = ours
    figures[:, ~is_ours] = fetch(connection, rest) if theirs is None else theirs
    return figures

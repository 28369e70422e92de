"""Scoring one word after a decoder's hypothesis, in one call of a kernel."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba.cpython.unsafe.tuple import tuple_setitem
from numpy import uint64 as U

from ..runtime.jit import compiled, inlined, with_types_of
from .lookup import aim, backoff_of, follower, is_context, level, logprob_of
from .table import ABSENT, WIDE, Bounds, Cells, Table

# The ids of the words that bear on the next, latest first, and then zeros.
History = tuple[int, ...]
# From a history and a word's id: its log probability, the order matched, and the next history.
Kernel = Callable[[History, int], tuple[float, int, History]]

# Each length is compiled apart, so the usual orders share two.
_LENGTHS = (2, 5)


@inlined
def _after(cells: Cells, shorter: Any, own: Any, context: int, word: int, key: int) -> Any:
    aimed, sought = aim(cells, shorter, own, context, word, key)
    return follower(cells, own, context, aimed, sought)


@compiled
def _step(cells: Cells, bounds: Bounds, history: Any, word: int) -> tuple[float, int, History]:
    """As in KenLM, a word stays in the history only while it can change a later score."""
    order, entry = len(bounds) - 1, word * WIDE
    keys, key = history, word
    logprob, matched, kept = np.float64(0), 0, 0
    for n in range(1, order + 1):
        own = level(cells, bounds, 1)
        if n > 1:
            context = history[U(n - 2)] * WIDE
            if not 0 < context < bounds[1]:
                break
            for k in range(2, n):
                if context != ABSENT:
                    at, shorter, own = n - 1 - k, own, level(cells, bounds, k)
                    context, found = _after(cells, shorter, own, context, history[at], keys[at])
                    keys = tuple_setitem(keys, at, found)
            if context == ABSENT:
                continue
            shorter, own = own, level(cells, bounds, n)
            entry, key = _after(cells, shorter, own, context, word, key)
            if entry == ABSENT:
                logprob += backoff_of(cells, shorter, context)
                continue
        logprob, matched = np.float64(logprob_of(cells, own, entry)), n
        if n < order and (is_context(cells, own, entry) or backoff_of(cells, own, entry)):
            kept = n
    after = history
    for place in range(len(history)):
        after = tuple_setitem(after, place, word if place < kept else 0)
        word = history[place]
    return logprob, matched, after


def no_history(order: int) -> History:
    return (0,) * next(length for length in (*_LENGTHS, order) if length >= order - 1)


def step_kernel(table: Table) -> Kernel:
    arrays = table.cells, table.bounds
    return partial(with_types_of(_step, *arrays, no_history(table.order), 0), *arrays)

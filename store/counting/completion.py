"""Completing counts that were pruned, or lack orders, into the windows that a store is built of.

An n-gram occurs at least as often as all its extensions to the left do, and as all those to the
right. So its count is the greatest of those two sums and what was given. The occurrences that no
extension to the left explains become a window with nothing before it, as a sentence's start does.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..runtime.memory import Budget
from ..text.marks import NO_WORD
from .sorter import Sorter
from .tallies import Tally, stack
from .totals import exact_sum, require_fitting

_GIVEN, _AS_SUFFIX, _AS_PREFIX = range(3)


class Completed(NamedTuple):
    """Ascending n-grams of one order."""

    ngrams: Tally
    counts: Tally
    given: Tally
    unexplained: Tally

    def windows(self, order: int) -> Tally:
        tally = stack(self.ngrams, self.unexplained[None])
        return padded(tally.compress(self.unexplained > 0, axis=1), order)


def completed(
    given: Callable[[int], Iterable[Tally]], order: int, budget: Budget, folder: Path | None
) -> Iterator[Completed]:
    """Input: for each order, tallies that may repeat n-grams. Output: from the top order down."""
    with ExitStack() as cleanup:
        # Half the usual share, since the sorter that takes the windows is filling too.
        memory, size = budget.sorter // 2, budget.block_size(order)
        sorters = {}
        for n in range(order, 0, -1):
            sorter = Sorter(n, memory=memory, block_size=size, folder=folder)
            sorters[n] = cleanup.enter_context(closing(sorter))
        for n, sorter in sorters.items():
            subject, total = f"The counts of {n}-grams", 0
            for tally in given(n):
                require_fitting(total := total + exact_sum(tally[-1]), subject)
                for start in range(0, tally.shape[1], size):
                    part = tally[:, start : start + size]
                    sorter.add(_in_role(part[:-1], part[-1], _GIVEN))
            total = 0
            for block in sorter.blocks():
                ngrams, amounts = block[:n], block[n:]
                counts = amounts.max(axis=0)
                require_fitting(total := total + exact_sum(counts), subject)
                if n > 1:
                    sorters[n - 1].add(_in_role(ngrams[1:], counts, _AS_SUFFIX))
                    sorters[n - 1].add(_in_role(ngrams[:-1], counts, _AS_PREFIX))
                yield Completed(ngrams, counts, amounts[_GIVEN], counts - amounts[_AS_SUFFIX])


def padded(tally: Tally, order: int) -> Tally:
    """Make windows of an order from shorter n-grams and their counts."""
    return np.pad(tally, ((order + 1 - len(tally), 0), (0, 0)), constant_values=NO_WORD)


def _in_role(ngrams: Tally, counts: Tally, role: int) -> Tally:
    amounts = np.zeros((3, len(counts)), counts.dtype)
    amounts[role] = counts
    return stack(ngrams, amounts)

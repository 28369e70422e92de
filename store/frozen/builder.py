"""Filling a table, one order after another."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..counting.tallies import Places, Tally, starts_run
from ..errors import DamagedStoreError, OptionError
from ..estimators.search import Floats
from ..text.marks import START_ID, Ids
from . import lookup
from .table import (
    BACKOFF,
    LOGPROB,
    REGION,
    REGION_SIZES,
    WIDE,
    WORD_BITS,
    WORD_MASK,
    Entries,
    Table,
    WordIndex,
    read_only,
)
from .workspace import Workspace

# The most followers that each size of region takes. A small one is scanned whole, so may be full.
_MOST_FOLLOWERS = np.where(REGION_SIZES < 5, REGION_SIZES, REGION_SIZES * 0.8).astype(np.int64)
_MOST_SLOTS_EACH = float(np.max(REGION_SIZES[1:] / (_MOST_FOLLOWERS[:-1] + 1)))
_MOST_SLOTS = 2**32 - 1
# Less than this is taken for no probability at all, since the entries have only 24 bits.
_LEAST_MASS = 1e-7


def most_slots(ngrams: int) -> int:
    return int(ngrams * _MOST_SLOTS_EACH) + 1


def log10(probabilities: Any) -> Floats:
    with np.errstate(divide="ignore"):
        logs: Floats = np.log10(np.maximum(probabilities, 0.0))
    return logs


def power10(logs: Any) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):
        powers: Floats = np.exp(logs * np.log(10))
    return powers


class Groups:
    """The runs of ascending n-grams that share a context."""

    def __init__(self, ngrams: Tally) -> None:
        self.starts: Places = np.flatnonzero(starts_run(ngrams[:-1]))
        self.sizes = np.diff(self.starts, append=ngrams.shape[1])
        self.contexts: Any = ngrams[:-1].take(self.starts, axis=1)

    def sums(self, values: NDArray[Any]) -> Floats:
        sums: Floats = np.add.reduceat(values, self.starts, dtype=np.float64)
        return sums

    def spread(self, values: Any) -> Any:
        """From a value for each context to one for each n-gram."""
        return np.repeat(values, self.sizes)


def whole_contexts(tallies: Iterable[Tally], n: int) -> Iterator[Tally]:
    """Cut ascending n-grams anew, so that no context's followers are in two parts."""
    held: list[Tally] = []
    for tally in tallies:
        if cut := int(np.flatnonzero(starts_run(tally[: n - 1]))[-1]):
            yield np.hstack([*held, tally[:, :cut]])
            held = []
        elif held and (held[0][: n - 1, 0] != tally[: n - 1, 0]).any():
            yield np.hstack(held)
            held = []
        held.append(tally[:, cut:])
    if held:
        yield np.hstack(held)


class Builder:
    """`table` answers for the orders that are finished. `most` bounds each order's size."""

    def __init__(
        self, index: WordIndex, counts: NDArray[np.int64], most: Sequence[int], space: Workspace
    ) -> None:
        if len(counts) > WORD_MASK or len(index.text) >= 2**32:
            raise OptionError(
                f"A frozen model holds at most {WORD_MASK:,} words, of 4 GB in all. Make a smaller "
                "vocabulary with `ngramstore derive --max-words`."
            )
        self._bounds = np.array([0, *[len(counts) * WIDE] * len(most)])
        sizes = [len(counts) - START_ID, *[0] * (len(most) - 1)]
        self.table = table = Table(index, counts, np.zeros(0, np.uint32), self._bounds, sizes)
        cells = sum(table.width(n) * most_slots(size) for n, size in enumerate(most[1:], 2))
        self._cells = space.zeros(len(counts) * WIDE + cells, np.uint32, share=3 / 4)
        self._floats = self._cells.view(np.float32)
        table.cells, table.bounds = read_only(self._cells), read_only(self._bounds)

    def set_unigrams(self, logprobs: ArrayLike, backoffs: ArrayLike = 0.0) -> None:
        """By word id."""
        self._floats[LOGPROB : self._bounds[1] : WIDE] = logprobs
        self._floats[BACKOFF : self._bounds[1] : WIDE] = backoffs

    def reserve(self, n: int, contexts: Entries, followers: NDArray[np.int64]) -> None:
        """Give contexts their regions, each once."""
        classes = np.searchsorted(_MOST_FOLLOWERS, followers)
        sizes = REGION_SIZES.take(classes)
        used, wanted = self.table.capacity(n), int(sizes.sum())
        if used + wanted > _MOST_SLOTS:
            raise OptionError(
                f"A frozen model holds about 3 billion n-grams of each order, and order {n} has "
                "more. Use a lower order, or a smaller vocabulary."
            )
        if self._bounds[n] + wanted * self.table.width(n) > len(self._cells):
            raise DamagedStoreError(
                "There are more n-grams than the store's own figures say. Run `ngramstore check`."
            )
        self._cells[contexts] |= (classes << WORD_BITS).astype(np.uint32)
        self._cells[contexts + REGION] = used + sizes.cumsum() - sizes
        self._bounds[n:] += wanted * self.table.width(n)

    def place(
        self, n: int, contexts: Entries, words: Ids, logprobs: ArrayLike, backoffs: ArrayLike = 0.0
    ) -> Entries:
        """Return the new entries, as `lookup.place` gives them."""
        rows = np.empty((3, len(words)), np.uint32)
        rows[0], rows.view(np.float32)[1], rows.view(np.float32)[2] = words, logprobs, backoffs
        entries = np.empty(len(words), np.int64)
        base, width = int(self._bounds[n - 1]), self.table.width(n)
        lookup.place(self._cells, base, width, contexts, rows, entries)
        self.table.sizes[n - 1] += int(np.count_nonzero(entries >= 0))
        return entries

    def add(self, groups: Groups, words: Ids, logprobs: Floats, backoffs: Floats) -> Entries:
        """Add all the followers of some contexts, and those contexts' backoff weights."""
        n, contexts = len(groups.contexts) + 1, lookup.find(self.table, groups.contexts)
        require_listed(contexts, n)
        self.reserve(n, contexts, groups.sizes)
        self._floats[contexts + BACKOFF] = backoffs
        return self.place(n, groups.spread(contexts), words, logprobs)

    def add_normalised(self, ngrams: Ids, logprobs: Floats) -> None:
        """As `add`, with the backoff weights that make each context sum to 1."""
        groups = Groups(ngrams)
        lower = lookup.last_logprobs(self.table, ngrams[1:])
        left, left_below = (1 - groups.sums(power10(logs)) for logs in (logprobs, lower))
        self.add(groups, ngrams[-1], logprobs, backoff_weights(left, left_below))

    def finished(self) -> Table:
        self.table.cells = self.table.cells[: self._bounds[-1]]
        return self.table


def backoff_weights(left: Floats, left_below: Floats) -> Floats:
    """The log weight that gives the words not listed the mass `left`, in place of `left_below`."""
    return log10(np.maximum(left, _LEAST_MASS) / np.maximum(left_below, _LEAST_MASS))


def require_listed(entries: Entries, n: int) -> None:
    if entries.min(initial=0) < 0:
        raise DamagedStoreError(
            f"The store has {n}-grams whose shorter parts are missing or rarer. Run "
            "`ngramstore check --repair`."
        )

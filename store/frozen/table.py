"""The arrays of a frozen model: what an ARPA file holds, as a trie of small hash tables.

An n-gram is an *entry* of 32-bit cells: its last word, its log probability, its backoff weight and
where its followers are. The top order has only the first two. Unigrams lie in order of word id.
The followers of a longer context share a *region* of the next order, hashed by word, so a lookup
reads one cache line and prediction needs no index. An entry is named by its first cell's place.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..counting.tallies import sort_order
from ..errors import DamagedStoreError
from ..text.marks import FIXED_IDS, START_ID, Bytes, Ids
from .mapping import MappedFile

# Of 32 bits, or of 64 in a compact table. Kernels tell the two kinds apart by that.
Cells = NDArray[Any]
Bounds = NDArray[np.int64]
Entries = NDArray[np.int64]
Slots = NDArray[np.uint64]
Array = TypeVar("Array", bound=NDArray[Any])

LOGPROB, BACKOFF, REGION = 1, 2, 3
WIDE, NARROW = 4, 2
ABSENT = -1
# The bits above an entry's word choose the size of its region. No entry has the word 0.
WORD_BITS = 26
WORD_MASK = (1 << WORD_BITS) - 1
REGION_SIZES = np.array([0, 1, 2, 3, *(round(4 * 1.345**step) for step in range(60))], np.int64)

_PAGE_SLOTS = 1 << 17


class WordIndex(NamedTuple):
    """Words that each end in a NUL, and a hash table from a word to its number."""

    text: Bytes
    slots: Slots

    def copy(self) -> "WordIndex":
        return WordIndex(read_only(self.text.copy()), read_only(self.slots.copy()))


class Page(NamedTuple):
    """N-grams in columns, ascending. Each context has all its followers in one page."""

    ngrams: Ids
    entries: Entries


def read_only(array: Array) -> Array:
    """numba compiles a kernel again for a writable array, so lookups are never given one."""
    view = array.view()
    view.flags.writeable = False
    return view


def spread_runs(starts: NDArray[Any], sizes: NDArray[np.int64]) -> tuple[Entries, Entries]:
    """For every place in some runs, which run it is in, and the place itself."""
    owners = np.repeat(np.arange(len(starts)), sizes)
    return owners, (starts - (sizes.cumsum() - sizes)).take(owners) + np.arange(len(owners))


def damaged() -> DamagedStoreError:
    return DamagedStoreError("The frozen model is damaged. Fetch it or freeze it again.")


@dataclass(eq=False)
class Table:
    """Order n has the cells from `bounds[n - 1]` to `bounds[n]`, and `sizes[n - 1]` n-grams.

    `counts` has each word's count, or a guess at it. It is for choosing words to suggest.
    """

    index: WordIndex
    counts: NDArray[np.int64]
    cells: Cells
    bounds: NDArray[np.int64]
    sizes: list[int]
    file: MappedFile | None = None

    def require_unchanged(self) -> None:
        """Call it before the arrays are read, and after any long reading of them."""
        if self.file:
            self.file.require_unchanged()

    @property
    def order(self) -> int:
        return len(self.sizes)

    @property
    def text(self) -> Bytes:
        return self.index.text

    @cached_property
    def words(self) -> list[str]:
        """By id."""
        return self.checked_text().decode().split("\0")[:-1]

    def checked_text(self) -> bytes:
        """The words as valid UTF-8, with a NUL after each."""
        text = self.text.tobytes().rpartition(b"\0")[0] + b"\0"
        marks = "\0".join([*FIXED_IDS, ""]).encode()
        if text.count(0) != len(self.counts) or not text.startswith(marks):
            raise damaged()
        return text if text.isascii() else text.decode(errors="replace").encode()

    def __reduce__(self) -> tuple[Any, ...]:
        self.require_unchanged()
        return _unpickled, (*self.index, self.counts, self.cells, self.bounds, self.sizes)

    def width(self, n: int) -> int:
        return NARROW if 1 < n == self.order else WIDE

    def slots(self, n: int, entries: Any) -> Any:
        """Number entries within their order, to index arrays that are kept beside it."""
        return (entries - self.bounds[n - 1]) // self.width(n)

    def capacity(self, n: int) -> int:
        return int(self.slots(n, self.bounds[n]))

    def logprobs(self, entries: Entries) -> NDArray[np.float64]:
        return self.cells.view(np.float32).take(entries + LOGPROB).astype(np.float64)

    def backoffs(self, entries: Entries) -> NDArray[np.float64]:
        """A context that is absent has the weight 1, whose logarithm is 0."""
        found = self.cells.view(np.float32).take(entries + BACKOFF)
        return np.where(entries == ABSENT, 0.0, found.astype(np.float64))

    def room(self, contexts: Entries) -> NDArray[np.int64]:
        """The slots that each context has for followers, which is 0 only if it has none."""
        return REGION_SIZES.take(self.cells.take(contexts) >> WORD_BITS)

    def followers(self, contexts: Page) -> tuple[Entries, Ids, Entries]:
        """The n-grams that extend some contexts, unsorted: each one's context, word and entry."""
        n, sizes = len(contexts.ngrams) + 1, self.room(contexts.entries)
        starts = self.cells.take(contexts.entries + REGION)
        if np.any(starts + sizes > self.capacity(n)):
            raise damaged()
        owners, slots = spread_runs(starts, sizes)
        entries = self.bounds[n - 1] + slots * self.width(n)
        words = (self.cells.take(entries) & WORD_MASK).view(np.int32)
        if words.max(initial=0) >= len(self.counts):
            raise damaged()
        used = np.flatnonzero(words > START_ID)
        return owners.take(used), words.take(used), entries.take(used)

    def pages(self, n: int, ranks: Ids | None = None) -> Iterator[Page]:
        """Every n-gram of one order. They ascend by their words' `ranks`, or else by their ids."""
        left = self.sizes[n - 1]
        for page in self._walk(n, ranks):
            left -= len(page.entries)
            if left < 0:
                raise damaged()
            self.require_unchanged()
            yield page

    def _walk(self, n: int, ranks: Ids | None) -> Iterator[Page]:
        if n == 1:
            words = np.arange(len(self.counts)) if ranks is None else np.argsort(ranks)
            yield Page(words[None, START_ID:].astype(np.int32), words[START_ID:] * WIDE)
            return
        for shorter in self.pages(n - 1, ranks):
            parts = self.room(shorter.entries).cumsum() // _PAGE_SLOTS
            edges = [0, *(np.flatnonzero(np.diff(parts)) + 1).tolist(), len(parts)]
            for start, end in pairwise(edges):
                contexts = Page(shorter.ngrams[:, start:end], shorter.entries[start:end])
                owners, last, entries = self.followers(contexts)
                if len(last):
                    keys = last if ranks is None else ranks.take(last)
                    ranked = sort_order(np.vstack([owners, keys]))
                    before = contexts.ngrams.take(owners, axis=1)
                    yield Page(np.vstack([before, last.take(ranked)]), entries.take(ranked))


def _unpickled(*parts: Any) -> Table:
    text, slots, counts, cells, bounds = map(read_only, parts[:-1])
    return Table(WordIndex(text, slots), counts, cells, bounds, parts[-1])

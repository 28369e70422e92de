"""A frozen table in a fifth of the room: a trie of sorted, bit-packed records.

A record has four fields: a *key*, codes for its log probability and backoff weight, and where its
followers end in the next order. A bigram's key is its last word. A longer n-gram's key is the rank
of its suffix among that suffix's siblings, a far smaller number (Pibiri and Venturini 2017). So
every suffix must be listed. Each block of records has a head with its least key, its first
follower and the widths of its fields. docs/frozen.md gives the bits.

Entries are numbered as if each record had `WIDE` cells, so a word's is the same in both tables.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..text.marks import START_ID, Bytes, Ids
from .mapping import MappedFile
from .table import (
    BACKOFF,
    LOGPROB,
    WIDE,
    Cells,
    Entries,
    Page,
    Table,
    WordIndex,
    damaged,
    read_only,
    spread_runs,
)


class CompactTable(Table):
    """`lexicon` is what `packed_lexicon` gives. One that is damaged raises `ValueError`."""

    def __init__(
        self, lexicon: Bytes, cells: Cells, sizes: list[int], file: MappedFile | None = None
    ) -> None:
        from zlib_ng import zlib_ng

        try:
            plain = np.frombuffer(zlib_ng.decompress(lexicon.data), np.uint8)
        except zlib_ng.error:  # type: ignore[misc]
            raise ValueError("its words cannot be read") from None
        words = sizes[0] + START_ID
        counts, self._text = plain[: 8 * words], plain[8 * words :]
        if np.count_nonzero(self._text == 0) != words or self._text[-1:].any():
            raise ValueError("it has more or fewer words than its header says")
        self.lexicon, self.cells, self.sizes, self.file = lexicon, read_only(cells), sizes, file
        self.counts = read_only(counts.reshape(8, -1).T.copy().view("<i8").reshape(-1))
        self.bounds = read_only(np.cumsum([0, words, *sizes[1:]], dtype=np.int64) * WIDE)

    def __reduce__(self) -> tuple[Any, ...]:
        self.require_unchanged()
        return CompactTable, (self.lexicon, self.cells, self.sizes)

    @property
    def text(self) -> Bytes:
        return self._text

    @cached_property
    def index(self) -> WordIndex:  # type: ignore[override]
        """It would be a fifth of the file, and takes milliseconds to make."""
        from .word_index import index_text  # It loads numba, as `packed` does.

        return index_text(self._text, len(self.counts))

    def width(self, n: int) -> int:
        return WIDE

    def logprobs(self, entries: Entries) -> NDArray[np.float64]:
        return self._field(entries, LOGPROB)

    def backoffs(self, entries: Entries) -> NDArray[np.float64]:
        return self._field(entries, BACKOFF)

    def room(self, contexts: Entries) -> NDArray[np.int64]:
        from .packed import END, FIRST

        return (self._field(contexts, END) - self._field(contexts, FIRST)).astype(np.int64)

    def suffixes(self, ngrams: Ids) -> Entries:
        """A row with the entry of each column, then one with that of its suffix, and so on."""
        from .packed import find_suffixes

        entries = np.empty(ngrams.shape, np.int64)
        columns = read_only(np.ascontiguousarray(ngrams, np.int32))
        find_suffixes(self.cells, self.bounds, columns, entries)
        return entries

    def followers(self, contexts: Page) -> tuple[Entries, Ids, Entries]:
        from .packed import FIRST, KEY

        n, sizes = len(contexts.ngrams) + 1, self.room(contexts.entries)
        starts = self._field(contexts.entries, FIRST).astype(np.int64)
        if np.any((sizes < 0) | (starts < 0) | (starts + sizes > self.capacity(n))):
            raise damaged()
        owners, slots = spread_runs(starts, sizes)
        entries = self.bounds[n - 1] + slots * WIDE
        keys = self._field(entries, KEY)
        for shorter, suffixes in enumerate(self.suffixes(contexts.ngrams[1:]), 1):
            slots = (self._field(suffixes, FIRST).take(owners) + keys).astype(np.int64)
            keys = self._field(self.bounds[n - 1 - shorter] + slots * WIDE, KEY)
        if np.any((keys <= START_ID) | (keys >= len(self.counts))):
            raise damaged()
        return owners, keys.astype(np.int32), entries

    def _field(self, entries: Entries, field: int) -> NDArray[np.float64]:
        from .packed import unpack

        values = np.zeros(len(entries))
        entries = read_only(np.ascontiguousarray(entries, np.int64))
        unpack(self.cells, self.bounds, entries, field, values)
        return values


def packed_lexicon(words: list[str], counts: NDArray[np.int64]) -> Bytes:
    """The counts' lowest bytes come first, then their next, since that compresses best."""
    from zlib_ng import zlib_ng

    planes = counts.astype("<i8").view(np.uint8).reshape(-1, 8).T.tobytes()
    return np.frombuffer(zlib_ng.compress(planes + "\0".join([*words, ""]).encode()), np.uint8)

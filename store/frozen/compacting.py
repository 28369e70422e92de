"""From a table to a compact one, and back."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..counting.tallies import distinct
from ..errors import OptionError
from ..text.marks import FIXED_IDS, Ids
from . import lookup
from .assembly import Rows, assemble
from .builder import Groups
from .compact_table import CompactTable, packed_lexicon
from .packed import BLOCK, DIRECTORY, pack
from .quantising import Codebook
from .table import ABSENT, WIDE, Entries, Table, damaged, read_only
from .workspace import Workspace

# Every score that backs off goes through the unigrams, and there are few of them.
_UNIGRAM_BITS, _BITS = 12, 8
_RECORDS_AT_A_TIME = BLOCK << 12
_MOST_BITS = BLOCK << 32


class _NoSuffixError(Exception):
    """Few tables lack one, so that is not looked for beforehand."""


class _Order(NamedTuple):
    """The entries of one order in the sequence of their records, and those records' keys."""

    entries: Entries
    keys: NDArray[np.uint32]


def compacted(table: Table, personal_words: int, space: Workspace) -> CompactTable:
    try:
        return _compacted(table, personal_words, space)
    except _NoSuffixError:
        pass
    try:
        return _compacted(_with_suffixes(table, space), personal_words, space)
    except _NoSuffixError:
        raise damaged() from None


def _compacted(table: Table, personal_words: int, space: Workspace) -> CompactTable:
    old_ids = _commonest_first(table, personal_words)
    new_ids = np.argsort(old_ids).astype(np.int32)
    order = _Order(old_ids.astype(np.int64) * WIDE, np.zeros(len(old_ids), np.uint32))
    ranks: NDArray[Any] = new_ids
    levels = []
    for n in range(2, table.order + 1):
        followers = space.zeros(table.capacity(n - 1), np.uint32)
        longer, ranks = _sorted(table, n, new_ids, ranks, followers, space)
        levels.append(_packed(table, n - 1, order, followers, space))
        order = longer
    levels.append(_packed(table, table.order, order, None, space))
    at = DIRECTORY * len(levels)
    size = at + sum(len(part) for parts, _ in levels for part in parts)
    cells = space.zeros(size, np.uint64, share=1 / 4)
    for directory, (parts, bits) in zip(cells[:at].reshape(-1, DIRECTORY), levels, strict=True):
        directory[len(parts) :] = bits
        for place, part in enumerate(parts):
            directory[place], cells[at : at + len(part)] = at, part
            at += len(part)
    words = list(map(table.words.__getitem__, old_ids.tolist()))
    return CompactTable(packed_lexicon(words, table.counts.take(old_ids)), cells, list(table.sizes))


def _commonest_first(table: Table, personal_words: int) -> Ids:
    """Words that end many bigrams get low ids, which take few bits. Personal words stay last."""
    ids = np.arange(len(table.counts), dtype=np.int32)
    bigrams = np.zeros(len(ids), np.int64)
    for page in table.pages(2) if table.order > 1 else ():
        np.add.at(bigrams, page.ngrams[-1], 1)
    movable = ids[len(FIXED_IDS) : len(ids) - personal_words]
    # Equals go by spelling, which compresses well.
    movable[:] = sorted(movable.tolist(), key=table.words.__getitem__)
    movable[:] = movable.take(np.argsort(-bigrams.take(movable), kind="stable"))
    return ids


def _sorted(
    table: Table,
    n: int,
    new_ids: Ids,
    shorter_ranks: NDArray[Any],
    followers: NDArray[np.uint32],
    space: Workspace,
) -> tuple[_Order, NDArray[np.uint32]]:
    """Also give each slot's rank among its siblings, and count those into `followers`."""
    size, at = table.sizes[n - 1], 0
    order = _Order(space.zeros(size, np.int64), space.zeros(size, np.uint32))
    ranks = space.zeros(table.capacity(n) * (n < table.order), np.uint32)
    for ngrams, entries in table.pages(n, new_ids):
        groups, end = Groups(ngrams), at + len(entries)
        suffixes, contexts = lookup.find(table, ngrams[1:]), lookup.find(table, groups.contexts)
        if ABSENT in suffixes or ABSENT in contexts:
            raise _NoSuffixError
        order.entries[at:end] = entries
        order.keys[at:end] = shorter_ranks.take(table.slots(n - 1, suffixes))
        followers[table.slots(n - 1, contexts)] = groups.sizes
        if n < table.order:
            ranks[table.slots(n, entries)] = np.arange(len(entries)) - groups.spread(groups.starts)
        at = end
    if at != size:
        raise damaged()
    return order, ranks


def _packed(
    table: Table, n: int, order: _Order, followers: NDArray[np.uint32] | None, space: Workspace
) -> tuple[list[NDArray[np.uint64]], tuple[int, int]]:
    """The parts that the directory points to, and the bits of the two codes."""

    def parts(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
        for start in range(0, len(array), _RECORDS_AT_A_TIME):
            yield array[start : start + _RECORDS_AT_A_TIME]

    figures = [table.logprobs, np.zeros_like if followers is None else table.backoffs]
    most_bits = _UNIGRAM_BITS if n == 1 else _BITS
    books = [Codebook(map(figure, parts(order.entries)), most_bits) for figure in figures]
    # No record takes more than 12 bytes.
    records = space.zeros((len(order.entries) + BLOCK) * 3 // 2, np.uint64)
    heads, bit, first = [np.zeros(0, np.int64)], 0, 0
    for entries, keys in zip(parts(order.entries), parts(order.keys), strict=True):
        fields = np.zeros((4, len(entries)), np.int64)
        fields[0] = keys
        fields[1:3] = [book.codes(each(entries)) for book, each in zip(books, figures, strict=True)]
        if followers is not None:
            fields[3] = first + followers.take(table.slots(n, entries)).cumsum(dtype=np.int64)
        fields = np.pad(fields, [(0, 0), (0, -len(entries) % BLOCK)], "edge")
        blocks = fields.reshape(4, -1, BLOCK)
        least, firsts = blocks[0].min(axis=1), np.append(first, blocks[3, :-1, -1])
        first = int(fields[3, -1])
        blocks[0] -= least[:, None]
        blocks[3] -= firsts[:, None]
        widths = np.frexp(blocks.max(axis=2))[1].astype(np.int64)
        widths[1], widths[2] = books[0].bits, books[1].bits
        ends = bit // BLOCK + widths.sum(axis=0).cumsum()
        pack(fields, widths, records, bit)
        head = ends - widths.sum(axis=0) | widths[0] << 32 | least << 37
        links = firsts | widths[3] << 32
        heads.append(head if followers is None else np.column_stack([head, links]).reshape(-1))
        if (bit := int(ends[-1]) * BLOCK) >= _MOST_BITS:
            raise OptionError(
                f"A compact model holds at most 17 GB of each order, and order {n} has more. "
                "Prune it, or use a lower order."
            )
    values = (np.pad(book.values, (0, len(book.values) % 2)).view(np.uint64) for book in books)
    arrays = [np.concatenate(heads).view(np.uint64), records[: bit // 64 + 2], *values]
    return arrays, (books[0].bits, books[1].bits)


def _with_suffixes(table: Table, space: Workspace) -> Table:
    """Other toolkits prune suffixes. They come back with what backing off gave them."""
    missing: list[list[Ids]] = [[] for _ in range(table.order + 1)]
    for n in range(table.order, 2, -1):
        for ngrams in chain((page.ngrams for page in table.pages(n)), missing[n]):
            if (lacks := lookup.find(table, ngrams[1:]) == ABSENT).any():
                missing[n - 1].append(ngrams[1:, lacks])
    return hashed(table, space, missing)


def hashed(table: Table, space: Workspace, more: Sequence[list[Ids]] = ()) -> Table:
    """A table of the ordinary kind that gives the same scores, with `more[n]` listed in order n."""
    orders = []
    for n in range(2, table.order + 1):
        orders.append([_rows(table, n, *page) for page in table.pages(n)])
        if more and more[n]:
            ngrams: Ids = distinct(np.hstack(more[n]))[0]
            logprobs = lookup.last_logprobs(table, ngrams)
            orders[-1].append(Rows(ngrams, np.array([logprobs, np.zeros(len(logprobs))], "f4")))
    words = np.arange(len(table.counts))
    unigrams = _rows(table, 1, words[None], words * WIDE).figures
    # Copied, so that the new table does not depend on the old one's file.
    index, counts = table.index.copy(), read_only(table.counts.copy())
    return assemble(index, counts, unigrams, orders, "The frozen model", space)


def _rows(table: Table, n: int, ngrams: Any, entries: Entries) -> Rows:
    backoffs = table.backoffs(entries) if n < table.order else np.zeros(len(entries))
    return Rows(ngrams, np.array([table.logprobs(entries), backoffs], np.float32))

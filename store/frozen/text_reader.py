"""From text to a stream of a frozen model's ids.

The kernel knows no rules of tokenising. A piece of *plain* bytes is one token as it stands. Any
other goes to the tokenizer the first time that it is met, and its ids are remembered.
"""

import sys
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np
from numpy import uint64 as U
from numpy.typing import NDArray

from ..runtime.jit import compiled, with_types_of
from ..text.growing import extended
from ..text.marks import BREAK, END_ID, NO_WORD, START_ID, UNKNOWN_ID, Bytes, Ids
from . import word_index
from .cutting import Cutting
from .inner_stops import BYTE_PAIRS, doubtful_items
from .lookup import WALKS, score_into
from .table import ABSENT, WIDE, Bounds, Cells, Slots, Table
from .word_index import END, ITEM_END, KEY, KIND, ODD, PLAIN, START

# With SIFT, `score` gives up on an item that may be prose.
BOS, EOS, SKIP_BLANK, SIFT = 1, 2, 4, 8

# What the kernel returns in place of a size.
_NEW_PIECES, _NEEDS_PYTHON = -1, -2
_BLOCK = 128
# At most, with the marks round it. A piece with more tokens than bytes is left to Python.
_IDS_A_BYTE = 3
_MOST_PIECES, _MOST_BYTES = 1 << 20, 1 << 25
_MOST_BYTES_OF_ONE = 1 << 14
# Before the ids of the pieces met come that of the gap between pieces, and room to spell one.
_FIRST_MET = 1 << 12


@compiled
def _by_characters(text: Any, at: int, end: int, lone: Ids, met_ids: Ids) -> int:
    """Spell a piece at the front of `met_ids` and give its place, if its characters are lone."""
    place = 1
    while at < end and place < _FIRST_MET - 1:
        point = np.int64(text[U(at)])
        at += 1
        if point >= 0xC0:
            more = 1 + (point >= 0xE0) + (point >= 0xF0)
            point &= 0x3F >> more
            for _ in range(more):
                point, at = point << 6 | text[U(at)] & 0x3F, at + 1
        if lone[U(point)] <= 0:
            return ABSENT
        met_ids[U(place)] = lone[U(point)]
        place += 1
    met_ids[U(place)] = NO_WORD
    return 1 if at == end else ABSENT


@compiled
def _read(
    text: Any,
    options: int,
    ids: Ids,
    bounds: Bounds,
    words: Bytes,
    word_slots: Slots,
    kinds: Bytes,
    met: Bytes,
    met_slots: Slots,
    met_ids: Ids,
    lone: Ids,
    pieces: word_index.Pieces,
) -> tuple[int, int]:
    """Write the ids of items that NULs separate. Return how many ids and items there are.

    Where pieces are new, `ids` gets the start and end of each, and their number is returned second.
    """
    size_of_vocabulary, gap = bounds[1] // WIDE, met_ids[0]
    opening = 2 if options & BOS else 1
    ids[0], ids[1] = NO_WORD, START_ID
    at, size, items, new, first, boundary = np.int64(0), opening, 0, 0, opening, False
    is_last = False
    while not is_last:
        found, at = word_index.cut(text, at, kinds, pieces[:_BLOCK])  # type: ignore[arg-type, assignment]
        for piece in range(found):
            word_index.expect(word_slots, pieces[U(piece), KEY])
        is_last = at == len(text)
        if is_last:
            pieces[found, KIND] = ITEM_END
            found += 1
        for piece in range(found):
            start, end = pieces[U(piece), START], pieces[U(piece), END]
            key, kind = pieces[U(piece), KEY], pieces[U(piece), KIND]
            word, more = START_ID, 0
            if kind == ODD:
                more = _by_characters(text, start, end, lone, met_ids) if gap else ABSENT
                if more < 0:
                    more = word_index.number_of(met, met_slots, text, start, end, key)
                if more < 0:
                    ids[2 * new], ids[2 * new + 1] = start, end
                    new += 1
                    continue
                word = met_ids[U(more)]
            elif kind == PLAIN:
                word = word_index.number_of(words, word_slots, text, start, end, key)
                word = word if 0 < word < size_of_vocabulary else UNKNOWN_ID
            if new:
                continue
            if kind == ITEM_END:
                if size == first and options & SKIP_BLANK:
                    size -= opening
                elif options & EOS:
                    ids[U(size)] = END_ID
                    size += 1
                ids[U(size)], ids[U(size + 1)] = NO_WORD, START_ID
                size = first = size + opening
                items, boundary = items + 1, False
                continue
            if gap and word > END_ID and size > first and not boundary:
                ids[U(size)] = gap
                size += 1
            while word:
                if word > END_ID:
                    if boundary:
                        ids[U(size)], ids[U(size + 1)] = END_ID, START_ID
                        size, boundary = size + 2, False
                    ids[U(size)] = word
                    size += 1
                elif options & BOS and options & EOS:
                    boundary = size > first
                else:
                    return _NEEDS_PYTHON, 0
                if kind != ODD:
                    break
                more += 1
                word = met_ids[U(more)]
    return (_NEW_PIECES, new) if new else (size - opening, items)


@compiled
def _score_one(
    cells: Cells,
    bounds: Bounds,
    words: Bytes,
    word_slots: Slots,
    kinds: Bytes,
    met: Bytes,
    met_slots: Slots,
    met_ids: Ids,
    lone: Ids,
    pieces: word_index.Pieces,
    ids: Ids,
    logprobs: NDArray[np.float64],
    matched: NDArray[np.int8],
    pairs: Bytes,
    item: bytes,
    options: int,
) -> float:
    """Read and score in one call, since a call costs as much as five tokens. NaN if it cannot."""
    if len(item) > _MOST_BYTES_OF_ONE:
        return np.nan
    if options & SIFT and doubtful_items(item, pairs, pieces[0]):
        return np.nan
    size, items = _read(
        item, options, ids, bounds, words, word_slots, kinds, met, met_slots, met_ids, lone, pieces
    )
    if size < 0 or items != 1:
        return np.nan
    score_into(cells, bounds, ids[:size], logprobs, matched, pieces)
    total = 0.0
    for logprob in logprobs[:size]:
        total += logprob
    return total


def _room(size: int) -> int:
    return _IDS_A_BYTE * (size + 3)


class TextReader:
    """For one thread at a time."""

    def __init__(self, table: Table, cutting: Cutting) -> None:
        self._table = table
        self._cutting = cutting
        # It serves for the walks of scoring too.
        self._block = np.empty((WALKS[0], 4), np.int64)
        size = _room(_MOST_BYTES_OF_ONE)
        self._room_for_one = np.empty(size, np.int32), np.empty(size), np.empty(size, np.int8)
        self._score_one: Any = None
        # Each character's id: 0 until it is met, and `ABSENT` unless it is lone.
        self._lone = np.zeros(sys.maxunicode + 1 if cutting.lone_token else 0, np.int32)
        self._forget()

    def ids(self, items: bytes, number: int, options: int) -> Ids | None:
        """Read so many items, joined by NULs. None if they take Python."""
        ids = np.empty(_room(len(items)), np.int32)
        if self._pieces > _MOST_PIECES or self._text_used > _MOST_BYTES:
            self._forget()
        while True:
            size, found = _read(items, options, ids, *self._arguments)
            if size != _NEW_PIECES:
                return ids[:size] if found == number else None
            edges = iter(ids[: 2 * found].tolist())
            new = dict.fromkeys(items[start:end] for start, end in zip(edges, edges, strict=True))
            if not (self._learn_characters(new) or self._learn(new)):
                return None

    def _forget(self) -> None:
        self._text, self._ids = np.zeros(1, np.uint8), np.zeros(_FIRST_MET, np.int32)
        if self._cutting.lone_token:
            self._ids[:1] = self._ids_of([" "])
        self._slots = word_index.empty_slots(0)
        self._pieces, self._text_used, self._ids_used = 0, 0, _FIRST_MET
        self._gather_arguments()

    def _learn_characters(self, pieces: Collection[bytes]) -> bool:
        """Whether any were new."""
        lone_token = self._cutting.lone_token
        if not lone_token:
            return False
        new = [each for each in set(b"".join(pieces).decode()) if not self._lone[ord(each)]]
        if new:
            ids = self._ids_of([lone_token(each) or BREAK for each in new])
            self._lone[list(map(ord, new))] = np.where(ids, ids, ABSENT)
        return bool(new)

    def _ids_of(self, tokens: list[str]) -> Ids:
        return word_index.ids_of(self._table.index, len(self._table.counts), tokens)

    def _learn(self, pieces: Collection[bytes]) -> bool:
        """A piece's number is the place of its ids, which end in a 0."""
        tokens: list[str] = []
        padded = []
        for piece in pieces:
            own = self._cutting.tokens(piece.decode())
            if own is None or len(own) > len(piece):
                return False
            tokens += own
            tokens.append(BREAK)
            # Each NUL counts one on, so a piece is followed by as many as it has ids.
            padded.append(piece + bytes(len(own) + 1))
        text, ids = np.frombuffer(b"".join(padded), np.uint8), self._ids_of(tokens)
        start = self._text_used, self._ids_used
        self._text = extended(self._text, self._text_used, text)
        self._ids = extended(self._ids, self._ids_used, ids)
        self._text_used += len(text)
        self._ids_used += len(ids)
        self._pieces += len(pieces)
        if 2 * self._pieces >= len(self._slots):
            self._slots, start = word_index.empty_slots(2 * self._pieces), (0, _FIRST_MET)
        word_index.enter(self._text[: self._text_used], self._slots, *start)
        self._gather_arguments()
        return True

    def _gather_arguments(self) -> None:
        table = self._table
        met = self._text, self._slots, self._ids, self._lone
        fixed = table.bounds, *table.index, self._cutting.kinds
        self._arguments: tuple[Any, ...] = *fixed, *met, self._block
        # Of one item and the options. NaN unless it is short, and its pieces have all been met.
        self.score: Callable[[bytes, int], float] = self._first_score

    def _first_score(self, item: bytes, options: int) -> float:
        arguments = self._table.cells, *self._arguments, *self._room_for_one, BYTE_PAIRS
        self._score_one = self._score_one or with_types_of(_score_one, *arguments, b"", 0)
        self.score = partial(self._score_one, *arguments)
        return float(self.score(item, options))

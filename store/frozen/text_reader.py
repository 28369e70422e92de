"""From text to a stream of a frozen model's ids, for tokenizers that work piece by piece.

The kernel knows no rules of tokenising. A piece of *plain* bytes is one token as it stands. Any
other goes to the tokenizer the first time that it is met, and its ids are remembered.
"""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np
from numpy import uint64 as U

from ..compiled import borrowing, compiled, with_types_of
from ..text.growing import extended
from ..text.marks import END_ID, NO_WORD, START_ID, UNKNOWN_ID, Ids
from ..text.tokenizers import Tokenizer
from . import word_index
from .lookup import WALKS, Bounds, score_into
from .table import WIDE, Bytes, Cells, Slots, Table, read_only
from .word_index import END, ITEM_END, KEY, KIND, LINE_END, ODD, PLAIN, SPACE, START

BOS, EOS, SKIP_BLANK = 1, 2, 4

# What the kernel returns in place of a size.
_NEW_PIECES, _NEEDS_PYTHON = -1, -2
_BLOCK = 128
_PIECES = (_BLOCK + 1, 4)
# At most, with the marks round it. A piece with more tokens than bytes is left to Python.
_IDS_A_BYTE = 3
_MOST_PIECES, _MOST_BYTES = 1 << 20, 1 << 25
# With these come the first bytes of all the white space outside ASCII.
_NOT_LEFT_ALONE = "\x85\u1680\u2000\u3000\ufeff"


def reads_pieces(tokenizer: Tokenizer) -> bool:
    return tokenizer.is_piecewise and tokenizer.name != "prose"


def _byte_kinds(tokenizer: Tokenizer) -> Bytes:
    kinds = np.full(256, ODD, np.uint8)
    kinds[list(tokenizer.plain_characters.encode())] = PLAIN
    if tokenizer == Tokenizer("whitespace"):
        kinds[128:] = PLAIN
        kinds[[character.encode()[0] for character in _NOT_LEFT_ALONE]] = ODD
    kinds[list(b" \t")], kinds[list(b"\r\n")], kinds[0] = SPACE, LINE_END, ITEM_END
    return read_only(kinds)


@borrowing
def _read(
    text: Bytes,
    options: int,
    ids: Ids,
    pieces: word_index.Pieces,
    bounds: Bounds,
    words: Bytes,
    word_slots: Slots,
    kinds: Bytes,
    met: Bytes,
    met_slots: Slots,
    met_ids: Ids,
) -> tuple[int, int]:
    """Write the ids of items that NULs separate. Return how many ids and items there are.

    Where pieces are new, `ids` gets the start and end of each, and their number is returned second.
    """
    size_of_vocabulary = bounds[1] // WIDE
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
    item: bytes,
    options: int,
) -> float:
    """Read and score in one call, since a call costs as much as five tokens. NaN if it cannot."""
    text = np.frombuffer(item, np.uint8)
    ids = np.empty(_IDS_A_BYTE * (len(text) + 3), np.int32)
    size, items = _read(
        text,
        options,
        ids,
        np.empty(_PIECES, np.int64),
        bounds,
        words,
        word_slots,
        kinds,
        met,
        met_slots,
        met_ids,
    )
    if size < 0 or items != 1:
        return np.nan
    logprobs = np.empty(size)
    score_into(
        cells, bounds, ids[:size], logprobs, np.empty(size, np.int8), np.empty(WALKS, np.int64)
    )
    total = 0.0
    for logprob in logprobs:
        total += logprob
    return total


class TextReader:
    """For one thread at a time."""

    def __init__(self, table: Table, tokenizer: Tokenizer) -> None:
        self._table = table
        self._tokenizer = tokenizer
        self._kinds = _byte_kinds(tokenizer)
        self._forget()

    def ids(self, items: bytes, number: int, options: int) -> Ids | None:
        """Read so many items, joined by NULs. None if it takes Python to mark their sentences."""
        text = np.frombuffer(items, np.uint8)
        ids = np.empty(_IDS_A_BYTE * (len(text) + 3), np.int32)
        if self._pieces > _MOST_PIECES or self._text_used > _MOST_BYTES:
            self._forget()
        while True:
            size, found = _read(
                text, options, ids, np.empty(_PIECES, np.int64), *self._arguments[1:]
            )
            if size != _NEW_PIECES:
                return ids[:size] if found == number else None
            edges = iter(ids[: 2 * found].tolist())
            new = dict.fromkeys(items[start:end] for start, end in zip(edges, edges, strict=True))
            if not self._learn(list(new)):
                return None

    def _forget(self) -> None:
        self._text, self._ids = np.zeros(1, np.uint8), np.zeros(1, np.int32)
        self._slots = word_index.empty_slots(0)
        self._pieces = self._text_used = self._ids_used = 0
        self._gather_arguments()

    def _learn(self, pieces: list[bytes]) -> bool:
        """A piece's number is the place of its ids, which end in a 0."""
        tokenised = [[*self._tokenizer.split(piece.decode()), ""] for piece in pieces]
        if any(
            len(tokens) > len(piece) + 1 for tokens, piece in zip(tokenised, pieces, strict=True)
        ):
            return False
        table = self._table
        ids = word_index.ids_of(table.index, len(table.counts), list(chain(*tokenised)))
        # Each NUL counts one on, so a piece is followed by as many as it has ids.
        parts = (
            piece + bytes(len(tokens)) for piece, tokens in zip(pieces, tokenised, strict=True)
        )
        text = np.frombuffer(b"".join(parts), np.uint8)
        start = self._text_used, self._ids_used
        self._text = extended(self._text, self._text_used, text)
        self._ids = extended(self._ids, self._ids_used, ids)
        self._text_used += len(text)
        self._ids_used += len(ids)
        self._pieces += len(pieces)
        if 2 * self._pieces >= len(self._slots):
            self._slots, start = word_index.empty_slots(2 * self._pieces), (0, 0)
        word_index.enter(self._text[: self._text_used], self._slots, *start)
        self._gather_arguments()
        return True

    def _gather_arguments(self) -> None:
        table = self._table
        met = read_only(self._text), read_only(self._slots), read_only(self._ids)
        self._arguments: tuple[Any, ...] = (
            table.cells,
            table.bounds,
            *table.index,
            self._kinds,
            *met,
        )
        vars(self).pop("score", None)

    @cached_property
    def score(self) -> Callable[[bytes, int], float]:
        """Of one item and the options. NaN unless its pieces have all been met."""
        return partial(with_types_of(_score_one, *self._arguments, b"", 0), *self._arguments)

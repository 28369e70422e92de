"""Numbers the distinct pieces of passages: the one loop that sees every byte of a corpus."""

import numpy as np
from numpy import uint64 as U
from numpy.typing import NDArray

from ..runtime.jit import compiled, inlined
from ..runtime.multipliers import MIXER
from ..runtime.prefetching import prefetch
from .marks import Bytes, Ids

Slots = NDArray[np.int64]
# A row for each piece of a block.
Pieces = NDArray[np.int64]
_START, _LENGTH, _TAIL, _HOME = range(4)
_BLOCK = 64

_NUL, _TAB, _LINE_FEED, _RETURN, _SPACE = b"\0\t\n\r "
# Valid UTF-8 never holds this byte, so it can end each piece in the arena.
_PIECE_END = 0xFF
# From this many slots on, memory matters more than how often the table is refilled.
_LARGE_TABLE = 1 << 18


@inlined
def _cut(text: Bytes, at: int, slots: Slots, pieces: Pieces) -> tuple[int, int]:
    """Fill `pieces`, and ask for their slots. Return their number and where to go on."""
    size, found = len(text), 0
    while at < size and found < len(pieces):
        first = text[U(at)]
        start = at
        at += 1
        if first == _SPACE or first == _TAB or first == _PIECE_END:  # noqa: SIM109
            continue
        tail = digest = U(first)
        if first != _LINE_FEED and first != _RETURN:
            while at < size:
                byte = text[U(at)]
                if first == _NUL:
                    if byte == _NUL:
                        at += 1
                        break
                elif byte <= _SPACE:
                    if byte == _SPACE or byte == _LINE_FEED or byte == _TAB or byte == _RETURN:  # noqa: SIM109
                        break
                elif byte == _PIECE_END:
                    break
                tail = (tail << U(8)) | U(byte)
                digest = (digest ^ tail) * MIXER
                at += 1
        home = np.int64((((digest ^ (digest >> U(29))) * MIXER) >> U(32)) & U(len(slots) - 1))
        prefetch(slots, 3 * home)
        pieces[U(found), _START], pieces[U(found), _LENGTH] = start, at - start
        pieces[U(found), _TAIL], pieces[U(found), _HOME] = np.int64(tail), home
        found += 1
    return found, at


@compiled
def _intern(
    text: Bytes, slots: Slots, arena: Bytes, numbers: Ids, state: NDArray[np.int64], pieces: Pieces
) -> None:
    """Number pieces until the text ends or the table is half full.

    A slot holds a piece's last eight bytes, its length and number, and its place in the arena.
    The arena is read only for longer pieces. `state` carries on from the last call.
    """
    at, written, known, used = state[0], state[1], state[2], state[3]
    while at < len(text) and known * 2 < len(slots):
        found, at = _cut(text, at, slots, pieces)
        for piece in range(found):
            start, length = pieces[U(piece), _START], pieces[U(piece), _LENGTH]
            tail, slot = pieces[U(piece), _TAIL], U(pieces[U(piece), _HOME])
            while True:
                entry = slots[slot, 1]
                if entry == 0:
                    slots[slot, 0] = tail
                    slots[slot, 1] = (length << 32) | known
                    slots[slot, 2] = used
                    for offset in range(length):
                        arena[used + offset] = text[start + offset]
                    arena[used + length] = _PIECE_END
                    numbers[written] = known
                    used += length + 1
                    known += 1
                    break
                if slots[slot, 0] == tail and entry >> 32 == length:
                    place = slots[slot, 2]
                    offset = 0
                    while offset < length - 8 and arena[place + offset] == text[start + offset]:
                        offset += 1
                    if offset >= length - 8:
                        numbers[U(written)] = entry & 0xFFFFFFFF
                        break
                slot = (slot + U(1)) & U(len(slots) - 1)
            written += 1
    state[0], state[1], state[2], state[3] = at, written, known, used


class Interner:
    """Gives equal pieces one number, counting from 0 in order of first appearance."""

    def __init__(self) -> None:
        self._slots = np.zeros((1 << 10, 3), np.int64)
        self._pieces = np.empty((_BLOCK, 4), np.int64)
        self._arena = np.empty(0, np.uint8)
        self._used = 0
        self.known = 0

    @property
    def text_bytes(self) -> int:
        """The room that the distinct pieces take."""
        return self._used

    def number(self, passage: bytes) -> tuple[Ids, list[str]]:
        """Return the number of each piece, and the pieces not met before."""
        needed = self._used + 2 * len(passage)
        if needed > len(self._arena):
            grown = np.empty(2 * needed, np.uint8)
            grown[: self._used] = self._arena[: self._used]
            self._arena = grown
        numbers = np.empty(len(passage), np.int32)
        state = np.array([0, 0, self.known, self._used], np.int64)
        while True:
            self._intern(passage, numbers, state)
            if state[0] == len(passage):
                break
            self._grow(known=int(state[2]), used=int(state[3]))
        fresh = self._arena[self._used : state[3]].tobytes().split(bytes([_PIECE_END]))[:-1]
        self.known, self._used = state[2:].tolist()
        return numbers[: state[1]], list(map(bytes.decode, fresh))

    def _grow(self, *, known: int, used: int) -> None:
        """Fill a larger table by reading the arena as text: each piece keeps its number."""
        size = len(self._slots) * (4 if len(self._slots) < _LARGE_TABLE else 2)
        self._slots = np.zeros((size, 3), np.int64)
        self._intern(self._arena[:used].tobytes(), np.empty(known, np.int32), np.zeros(4, np.int64))

    def _intern(self, text: bytes, numbers: Ids, state: NDArray[np.int64]) -> None:
        _intern(
            np.frombuffer(text, np.uint8), self._slots, self._arena, numbers, state, self._pieces
        )

"""Numbers the distinct pieces of passages: the one loop that sees every byte of a corpus."""

import numpy as np
from numpy.typing import NDArray

from ..compiled import borrowing
from .marks import Ids

Bytes = NDArray[np.uint8]

_NUL, _TAB, _LINE_FEED, _RETURN, _SPACE = b"\0\t\n\r "
# Valid UTF-8 never holds this byte, so it can end each piece in the arena.
_PIECE_END = 0xFF
_MIXER = np.uint64(0x9E3779B97F4A7C15)
# From this many slots on, memory matters more than how often the table is refilled.
_LARGE_TABLE = 1 << 18


@borrowing
def _intern(
    text: Bytes, slots: NDArray[np.uint64], arena: Bytes, numbers: Ids, state: NDArray[np.int64]
) -> None:
    """Number pieces until the text ends or the table is half full.

    A slot holds a piece's last eight bytes, its length and number, and its place in the arena.
    The arena is read only for longer pieces. `state` carries on from the last call.
    """
    at, written, known, used = state[0], state[1], state[2], state[3]
    mask = np.uint64(len(slots) - 1)
    size = len(text)
    while at < size and known * 2 < len(slots):
        first = text[np.uint64(at)]
        start = at
        at += 1
        if first == _SPACE or first == _TAB or first == _PIECE_END:  # noqa: SIM109
            continue
        tail = digest = np.uint64(first)
        if first != _LINE_FEED and first != _RETURN:
            while at < size:
                byte = text[np.uint64(at)]
                if first == _NUL:
                    if byte == _NUL:
                        at += 1
                        break
                elif byte <= _SPACE:
                    if byte == _SPACE or byte == _LINE_FEED or byte == _TAB or byte == _RETURN:  # noqa: SIM109
                        break
                elif byte == _PIECE_END:
                    break
                tail = (tail << np.uint64(8)) | np.uint64(byte)
                digest = (digest ^ tail) * _MIXER
                at += 1
        length = at - start
        slot = (((digest ^ (digest >> np.uint64(29))) * _MIXER) >> np.uint64(32)) & mask
        while True:
            entry = np.int64(slots[slot, 1])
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
                place = np.int64(slots[slot, 2])
                offset = 0
                while offset < length - 8 and arena[place + offset] == text[start + offset]:
                    offset += 1
                if offset >= length - 8:
                    numbers[np.uint64(written)] = entry & 0xFFFFFFFF
                    break
            slot = (slot + np.uint64(1)) & mask
        written += 1
    state[0], state[1], state[2], state[3] = at, written, known, used


class Interner:
    """Gives equal pieces one number, counting from 0 in order of first appearance."""

    def __init__(self) -> None:
        self._slots = np.zeros((1 << 10, 3), np.uint64)
        self._arena = np.empty(0, np.uint8)
        self._used = 0
        self.known = 0

    @property
    def text_bytes(self) -> int:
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
            _intern(np.frombuffer(passage, np.uint8), self._slots, self._arena, numbers, state)
            if state[0] == len(passage):
                break
            self._grow(known=int(state[2]), used=int(state[3]))
        fresh = self._arena[self._used : state[3]].tobytes().split(bytes([_PIECE_END]))[:-1]
        self.known, self._used = state[2:].tolist()
        return numbers[: state[1]], list(map(bytes.decode, fresh))

    def _grow(self, *, known: int, used: int) -> None:
        """Fill a larger table by reading the arena as text: each piece keeps its number."""
        size = len(self._slots) * (4 if len(self._slots) < _LARGE_TABLE else 2)
        self._slots = np.zeros((size, 3), np.uint64)
        pieces = np.frombuffer(self._arena[:used].tobytes(), np.uint8)
        _intern(pieces, self._slots, self._arena, np.empty(known, np.int32), np.zeros(4, np.int64))

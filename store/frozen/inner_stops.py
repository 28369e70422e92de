"""Sifting out, at the kernel's speed, the few strings that may hold several sentences."""

from typing import Any

import numpy as np
from numpy import uint64 as U
from numpy.typing import NDArray

from ..runtime.jit import compiled
from ..text.layout import STOPS
from ..text.marks import Bytes
from .table import read_only

_ASCII_STOP, _BREAK, _ITEM_END = 1, 2, 3
_SPACE, _UPPER_A, _LOWER_A = b" Aa"


def _byte_pairs() -> Bytes:
    """What each byte is, given the one before it."""
    pairs = np.zeros((256, 256), np.uint8)
    for *lead, last in map(str.encode, STOPS):
        pairs[lead[-1] if lead else slice(None), last] = _BREAK if lead else _ASCII_STOP
    pairs[_SPACE] = 0
    pairs[:, list(b"\r\n")], pairs[:, 0] = _BREAK, _ITEM_END
    return read_only(pairs.reshape(-1))


BYTE_PAIRS = _byte_pairs()


@compiled
def doubtful_items(text: Any, pairs: Bytes, found: NDArray[np.int64]) -> int:
    """List the items that `looks_like_prose` might accept, of those that NULs separate."""
    size, item, last, count, pair = len(text), 0, -1, 0, U(0)
    for at in range(size - 1):
        pair = (pair << U(8) | U(text[U(at)])) & U(0xFFFF)
        kind = pairs[pair]
        if kind == 0:
            continue
        if kind == _ITEM_END:
            item += 1
            continue
        after = at + 1
        if kind == _ASCII_STOP:  # A space must follow, and then a letter that is not lower case.
            has_space, byte = False, np.int64(0)
            while after < min(size, at + 32):
                byte = np.int64(text[U(after)])
                if byte == 0 or byte > 127 or 0 <= (byte | 32) - _LOWER_A < 26:
                    break
                has_space |= bool(byte <= _SPACE)
                after += 1
            if not (byte > 127 or after == at + 32 or (has_space and 0 <= byte - _UPPER_A < 26)):
                continue
        elif text[U(after)] == 0:
            continue
        if item != last:
            if count < len(found):
                found[count] = item
            last, count = item, count + 1
    return count

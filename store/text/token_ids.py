"""Taking a neural model's token ids for tokens."""

from contextlib import suppress
from typing import Any

import numpy as np

from ..errors import InputError


class Number(str):
    """A whole number in a file, as it is written there."""

    __slots__ = ()


def as_ids(tokens: Any) -> list[int] | None:
    """The numbers in an array, a tensor or a list. None for anything else."""
    listed = tokens
    if not isinstance(tokens, list | tuple):
        to_list = getattr(tokens, "tolist", None) or getattr(tokens, "to_list", None)
        listed = to_list and to_list()
    if not (isinstance(listed, list | tuple) and listed) or type(listed[0]) is str:
        return None
    kinds = set(map(type, listed))
    if kinds == {int}:
        return list(listed)
    if all(kind in (int, Number) or issubclass(kind, np.integer) for kind in kinds):
        with suppress(ValueError):  # Thousands of digits.
            return list(map(int, listed))
    return None


def tokens_of_ids(ids: list[int], pieces: list[str] | None) -> list[str]:
    """Each id's piece, less any padding. Where there are no subwords, its digits."""
    if pieces is None:
        return list(map(str, ids))
    if not 0 <= min(ids) <= max(ids) < len(pieces):
        stranger = next(one for one in ids if not 0 <= one < len(pieces))
        raise InputError(
            f"There is no token id {stranger}: the subwords go from 0 to {len(pieces) - 1}. Use "
            "the tokenizer that the model was made with."
        )
    return list(filter(None, map(pieces.__getitem__, ids)))

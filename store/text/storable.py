"""Refusing text and tokens that a store cannot hold."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..errors import InputError

MAX_TOKEN_CHARACTERS = 1 << 22


def checked_tokens(tokens: Any) -> Sequence[str]:
    """Refuse anything but a sequence of non-empty strings."""
    if isinstance(tokens, bytes | bytearray) or not isinstance(tokens, Iterable):
        raise InputError(
            f"Text must be a str or a sequence of str, not {type(tokens).__name__}. "
            "Decode bytes and drop missing values first."
        )
    listed = list(tokens)
    try:
        joined = "".join(listed)
    except TypeError:
        stranger = next(token for token in listed if not isinstance(token, str))
        raise InputError(
            f"A token must be a str, not {type(stranger).__name__}. Convert each with str()."
        ) from None
    if len(joined) > MAX_TOKEN_CHARACTERS and max(map(len, listed)) > MAX_TOKEN_CHARACTERS:
        raise InputError(
            f"A token has more than {MAX_TOKEN_CHARACTERS:,} characters. Split it, or drop it."
        )
    require_storable(joined)
    if not all(listed):
        raise InputError("A token is the empty string. Drop empty tokens first.")
    return listed


def first_unstorable(text: str) -> int:
    """Find a NUL or a lone surrogate, neither of which SQLite holds as text; -1 if none."""
    position = text.find("\0")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:
            return error.start if position < 0 else min(position, error.start)
    return position


def require_storable(text: str) -> None:
    """Refuse text that SQLite cannot hold."""
    position = first_unstorable(text)
    if position >= 0:
        culprit = "a NUL character" if text[position] == "\0" else "an undecoded byte"
        raise InputError(
            f"The text holds {culprit} near {text[max(0, position - 20) : position + 20]!r}. "
            "Decode it with the right encoding, or remove that character."
        )

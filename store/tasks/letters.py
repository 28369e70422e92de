"""Comparing words as people see them: whatever their case and accents."""

import re
import unicodedata
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

SENTENCE_ENDS = frozenset(".!?。")

_ACCENTS = re.compile("[\u0300-\u036f]")


def plain(text: str) -> str:
    """Without case, accents, or the difference between apostrophes."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFD", text.casefold().replace("’", "'"))
    return _ACCENTS.sub("", decomposed)


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


def in_case_of(typed: str, word: str) -> str:
    """Give a word the capitals of what was typed, keeping any of its own."""
    if len(typed) > 1 and typed.isupper():
        return word.upper()
    return word[:1].upper() + word[1:] if typed[:1].isupper() else word


@cache
def word_pattern() -> Any:
    """Letters, with apostrophes and hyphens inside."""
    import regex

    letters = r"\p{L}[\p{L}\p{M}\u200c\u200d]*+"
    return regex.compile(rf"{letters}(?:['’\-]{letters})*+")

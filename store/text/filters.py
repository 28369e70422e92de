"""Leaving out punctuation, and the fillers, fragments and repeats of speech."""

import string
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from ..errors import OptionError
from .patterns import compiled_pattern
from .rules import listed_names

DROPPABLE = ("punctuation", "fillers", "fragments", "repeats")

# Hesitations that are no word in any common language, then those that are one somewhere.
_FILLERS = "e+h+m*|u+h+m*|a+h+m+|[äö]+h+m*|h?eu+h+|h+m+|m{3,}|m+h+m+"
_MORE_FILLERS = {"en": "|u+m+|e+r+m+|er|a+h+", "es": "|e+m+|u+m+|a+h+", "ru": "|э+м*|хм+"}
_FRAGMENT = r"(?<![\w\-‐‑'’])\p{L}[\p{L}\p{M}'’]*+[\-‐‑](?=[,.…]*+(?![^\s\x1c-\x1f]))"
_PAUSES = frozenset([",", "..", "...", "…", "-", "--", "–", "—"])
_LONGEST_REPEAT = 3


def checked_kinds(drop: str | Iterable[str]) -> tuple[str, ...]:
    """Put the `drop` option, a list or a string with commas, in one form."""
    kinds = set(listed_names(drop))
    if unknown := kinds.difference(DROPPABLE):
        raise OptionError(f"Cannot drop {min(unknown)!r}. Choose from {', '.join(DROPPABLE)}.")
    return tuple(kind for kind in DROPPABLE if kind in kinds)


def without_fragments(text: str) -> str:
    """Take out words that break off with a hyphen, before a tokenizer parts the two."""
    return compiled_pattern(_FRAGMENT).sub("", text)


def kept(tokens: list[str], drop: tuple[str, ...], language: str | None) -> list[str]:
    """The tokens that are of no kind in `drop`. The `language` says which words are fillers."""
    tokens = [token for token in tokens if not _is_slip(token, drop, language)]
    if "repeats" in drop:  # While the full stops still show where a repeat is none.
        tokens = _without_repeats(tokens)
    if "punctuation" in drop:
        tokens = [token for token in tokens if not _is_punctuation(token)]
    return tokens


@lru_cache(maxsize=1 << 14)
def _is_slip(token: str, drop: tuple[str, ...], language: str | None) -> bool:
    if "fragments" in drop and not without_fragments(token):
        return True
    if "fillers" not in drop or (token.isupper() and len(token) == 2):  # ER, UM: initials.
        return False
    fillers = compiled_pattern(_FILLERS + _MORE_FILLERS.get(language or "", ""))
    return bool(fillers.fullmatch(token.lower()))


@lru_cache(maxsize=1 << 14)
def _is_punctuation(token: str) -> bool:
    return all(c in string.punctuation or unicodedata.category(c)[0] == "P" for c in token)


def _without_repeats(tokens: list[str]) -> list[str]:
    """Keep the first of words or short phrases said twice, with or without a pause between."""
    result: list[str] = []
    # The words since the last token that is neither word nor pause, and where each one ends.
    said: list[str] = []
    ends: list[int] = []
    for token in tokens:
        result.append(token)
        if token[0].isalpha():
            said.append(token.casefold())
            ends.append(len(result))
            for size in range(1, _LONGEST_REPEAT + 1):
                if said[-size:] == said[-2 * size : -size]:
                    del said[-size:], ends[-size:], result[ends[-1] :]
                    break
        elif token not in _PAUSES:
            said, ends = [], []
    return result

"""Finding the words of a line that may be corrected."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..letters import word_pattern

# Addresses, paths, file names, code, numbers and the marks are left as they are.
_NOT_PROSE = re.compile(r"[\d_@/\\<>=#]|\w[.:]\w")
_LONGEST_WORD = 40


class Span(NamedTuple):
    start: int
    end: int
    is_word: bool


def spans(line: str, is_token: Callable[[str], bool]) -> Iterator[Span]:
    """Cover all but the white space. A piece such as `Mr.` stays whole if `is_token` says so."""
    for piece in re.finditer(r"\S+", line):
        at, end = piece.span()
        is_plain = word_pattern().fullmatch(piece[0])
        if is_plain or not (_NOT_PROSE.search(piece[0]) or is_token(piece[0])):
            for word in word_pattern().finditer(line, at, end):
                if word.start() > at:
                    yield Span(at, word.start(), False)
                yield Span(word.start(), word.end(), len(word[0]) <= _LONGEST_WORD)
                at = word.end()
        if at < end:
            yield Span(at, end, False)

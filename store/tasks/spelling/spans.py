"""Dividing a text into sentences of tokens, and saying which of those may be corrected."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from ..word_finder import WordFinder

# Addresses, paths, file names, code, numbers and the marks are left as they are.
_NOT_PROSE = r"[\d@/\\<>=#]|\w[.:_]\w|__"
# So are the halves of a word that a line end has broken.
_BROKEN = r"\S+(?<=\w[-‐\u00ad])[^\S\r\n]*+(?:\r\n?|\n)[^\S\r\n]*+\S+"
_LEFT_ALONE = re.compile(rf"(?<!\S)(?:{_BROKEN}|\S*?(?:{_NOT_PROSE})\S*)")
_LONGEST_WORD = 40


class Typed(NamedTuple):
    """A token, in the case in which it was typed, and its place in the text."""

    token: str
    start: int
    end: int
    is_word: bool


def typed_sentences(
    text: str, finder: WordFinder, is_known: Callable[[str], bool], rule: str | None
) -> Iterator[list[Typed]]:
    edges = [edge for found in _LEFT_ALONE.finditer(text) for edge in found.span()]
    starts = finder.sentence_starts(text, rule)

    def is_word(token: str, start: int) -> bool:
        is_prose = bisect_right(edges, start) % 2 == 0
        return is_prose and len(token) <= _LONGEST_WORD and finder.has_spelling(token)

    spans = finder.spans(text, is_known)
    for _, sentence in groupby(spans, lambda span: bisect_right(starts, span.start)):
        yield [Typed(*span, is_word(span.token, span.start)) for span in sentence]

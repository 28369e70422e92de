"""Dividing a text into sentences of tokens, and saying which of those may be corrected."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from ...text.spans import Span
from ..word_finder import WordFinder

FENCE = r"[ \t]*(```|~~~)"
# Addresses, paths, file names, code, numbers and the marks are left as they are.
_NOT_PROSE = r"[\d@/\\<>=#${}]|\w[.:_]\w|__|\w\(\)|(?<!\S)--?[a-z]"
# So are the halves of a word that a line end has broken.
_BROKEN = r"\S+(?<=\w[-‐\u00ad])[^\S\r\n]*+(?:\r\n?|\n)[^\S\r\n]*+\S+"
_CODE = rf"(?ms:^{FENCE}[^`\n]*$.*?(?:^[ \t]*\1|\Z))|(?<![\w`])(``?)(?![ `])[^`\n]+\2"
_LEFT_ALONE = re.compile(rf"{_CODE}|(?<!\S)(?:{_BROKEN}|[^\s`]*?(?:{_NOT_PROSE})[^\s`]*)")
_LINE_END = re.compile(r"\r\n?|\n")
_POSSESSIVE = re.compile(r"(?i)(?<=\w\w)['’]s\Z")
_LONGEST_WORD = 40
_LONGEST_ACRONYM = 6
# Most tokenizers need not be asked about plain letters between spaces.
_PART = re.compile(rf"([A-Za-z]{{1,{_LONGEST_WORD}}})(?!\S)|\S+")
_WHOLE = re.compile(r"(?s).+")


class Typed(NamedTuple):
    """A token, in the case in which it was typed, and its place in the text."""

    token: str
    start: int
    end: int
    is_word: bool


class Sentence(NamedTuple):
    """`line` is the number of the line on which it starts."""

    line: int
    tokens: list[Typed]


def typed_sentences(
    text: str,
    finder: WordFinder,
    is_known: Callable[[str], bool],
    rule: str | None,
    pieces: dict[str, list[Span]] | None,
) -> Iterator[Sentence]:
    """`rule` says whether sentences run on over line ends.

    `pieces` keeps the tokens of what stands between spaces. It is None for a tokenizer whose tokens
    depend on more than that.
    """
    # What is left alone lies between each even edge and the next.
    edges = [edge for found in _LEFT_ALONE.finditer(text) for edge in found.span()]
    # The last stop starts no sentence, and a text with no other is not worth searching.
    starts = finder.sentence_starts(text.rstrip(".!? \r\n"), rule)
    line_ends = [found.start() for found in _LINE_END.finditer(text)]

    def typed(token: str, start: int, end: int) -> Typed:
        is_prose = bisect_right(edges, start) % 2 == 0
        is_word = is_prose and len(token) <= _LONGEST_WORD and finder.has_spelling(token)
        # Any noun may have a possessive, so one that the stores lack is judged by its noun.
        if is_word and not token.isalpha() and _POSSESSIVE.search(token) and not is_known(token):
            return Typed(token[:-2], start, end - 2, not is_known(token.lower()))
        return Typed(token, start, end, is_word)

    def tokens() -> Iterator[Typed]:
        found = {} if pieces is None else pieces
        for part in (_WHOLE if pieces is None else _PART).finditer(text):
            piece, (start, end) = part[0], part.span()
            if part.lastindex:
                yield Typed(piece, start, end, bisect_right(edges, start) % 2 == 0)
                continue
            if (spans := found.get(piece)) is None:
                spans = list(finder.spans(piece, is_known))
                if len(piece) <= _LONGEST_WORD:
                    found[piece] = spans
            for token, first, last in spans:
                yield typed(token, start + first, start + last)

    for _, sentence in groupby(tokens(), lambda one: bisect_right(starts, one.start)):
        row = list(sentence)
        yield Sentence(bisect_right(line_ends, row[0].start), row)


def is_spelled_on_purpose(row: list[Typed], at: int) -> bool:
    """Whether its capitals show an acronym or a name such as `iPhone`, and not shouting."""
    token = row[at].token
    if token.islower():
        return False
    if len(token) == 2 and token.istitle() and at:  # Such as `Ms`, `Jo` or `Fe`.
        return True
    if token[1:].islower() or not any(map(str.isupper, token[1:])):
        return False
    if not token.isupper():
        return True
    is_shouted = (
        sum(one.is_word and one.token.isupper() for one in row)
        > sum(one.is_word and not one.token.isupper() for one in row) + 1
    )
    return len(token) <= (3 if is_shouted else _LONGEST_ACRONYM)

"""Lines of text."""

import re
from collections.abc import Iterable, Iterator

from ..errors import InputError

# The one line of the text8 corpus has 100 million.
MAX_LINE_CHARACTERS = 1 << 27

COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[mK]")


class Line(str):
    """A line of a file. Unlike other items, it may end inside a sentence of prose."""

    __slots__ = ()


class Paragraph(str):
    """Text that its file marks as a paragraph, so that its looks need not show it to be prose."""

    __slots__ = ()


class Split(str):
    """Text whose sentences have been found. Each line is one, whatever the tokenizer's rule."""

    __slots__ = ()


def line_feeds(text: str) -> str:
    """End every line with a line feed alone."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def without_colours(text: str) -> str:
    """Take out the codes that text saved from a terminal has."""
    return COLOUR_CODE.sub("", text)


def within_line_limit(
    chunks: Iterable[str], name: str, longest: int, first_line: int = 1
) -> Iterator[str]:
    """Pass on running text, in chunks shorter than `longest`, until a line is longer."""
    number, length = first_line, 0
    for chunk in chunks:
        ends = [end for end in map(chunk.find, "\n\r") if end >= 0]
        length += min(ends, default=len(chunk))
        if length > longest:
            raise InputError(
                f"{name}, line {number}: more than {longest:,} characters in one line. Break it "
                "into shorter lines, with `fold -s` for example."
            )
        if ends:
            number += chunk.count("\n")
            length = len(chunk) - 1 - max(map(chunk.rfind, "\n\r"))
        yield chunk


def split_lines(
    chunks: Iterable[str], name: str, longest: int = MAX_LINE_CHARACTERS, first_line: int = 1
) -> Iterator[str]:
    """Yield the lines of running text, without their line feeds."""
    unfinished: list[str] = []
    for chunk in within_line_limit(chunks, name, longest, first_line):
        *lines, tail = chunk.split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished.clear()
            yield from lines
        unfinished.append(tail)
    if last := "".join(unfinished):
        unfinished.clear()
        yield last

"""Finding tokens and sentences again in the text that they were made from."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from .lines import COLOUR_CODE
from .patterns import compiled_pattern

_WHITE_SPACE = re.compile(r"\s")


class Span(NamedTuple):
    """A token as the store spells it. It was made from `text[start:end]`."""

    token: str
    start: int
    end: int


def located(tokens: Iterable[str], text: str, fold: Callable[[str], str]) -> Iterator[Span]:
    """Give each of a text's tokens its place. `fold` spells text as the tokens are."""
    folded, starts, ends = _folded(text, fold)
    folded, at = _comparable(folded), 0
    for token in tokens:
        found = folded.find(_comparable(token), at)
        if found < 0:  # A pattern took in a run of white space, or part of a letter.
            place = starts[at] if at < len(starts) else len(text)
            yield Span(token, place, place)
        else:
            at = found + len(token)
            yield Span(token, starts[found], ends[at - 1])


def _folded(text: str, fold: Callable[[str], str]) -> tuple[str, Sequence[int], Sequence[int]]:
    """With where each of its characters starts and ends in `text`."""
    if text.isascii() and "\x1b" not in text:
        return fold(text), range(len(text)), range(1, len(text) + 1)
    parts, starts, ends = [], list[int](), list[int]()
    for found in compiled_pattern(rf"({COLOUR_CODE.pattern})|\s|\X").finditer(text):
        parts.append(part := "" if found[1] else fold(found[0]))
        starts += [found.start()] * len(part)
        ends += [found.end()] * len(part)
    return "".join(parts), starts, ends


def _comparable(text: str) -> str:
    """Level what folds in one way alone, and in another beside its neighbours."""
    for one, other in ("ςσ", "´'", "`'", "′'"):
        text = text.replace(one, other)
    return _WHITE_SPACE.sub(" ", text.replace("<UNK>", "<unk>"))


def line_starts(lines: Iterable[str], text: str) -> list[int]:
    """Where in `text` each of `lines` starts. They differ from it only in white space."""
    visible = [found.start() for found in re.finditer(r"\S", text)]
    starts, seen = [], 0
    for line in lines:
        if size := len("".join(line.split())):
            starts.append(visible[seen])
            seen += size
    return starts

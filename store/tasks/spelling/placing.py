"""Carrying corrections from a document's text over to the markup that it was read from."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterator

from .corrector import Correction

_PIECE = r"\w+|\S"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")
_CODE = (
    r"(?P<ticks>`++)(?:(?!\n\s*\n).)+?(?<!`)(?P=ticks)(?!`)"
    r"|<(?P<tag>(?i:code|pre|kbd|samp|tt))\b.*?(?:</(?P=tag)>|\Z)"
)
# Code is never changed. Tags and the targets of links often repeat the words beside them.
_SOURCE_PIECE = re.compile(rf"(?ms){_CODE}|</?[A-Za-z][^<>]*>|\]\([^()\n]*\)|(?P<seen>{_PIECE})")


def placed(
    corrections: list[Correction], text: str, source: str, code_lines: Container[int] = ()
) -> Iterator[Correction]:
    """Those whose words stand in the source just as in the text, with their places there."""
    if not corrections or (source.startswith(text) and not code_lines):
        yield from corrections
        return
    from rapidfuzz.distance import Levenshtein

    ours = list(re.finditer(_PIECE, text))
    lines = enumerate(_LINE.findall(source))
    prose = "".join(" " * (len(line) - 1) + "\n" if n in code_lines else line for n, line in lines)
    theirs = [piece for piece in _SOURCE_PIECE.finditer(prose) if piece["seen"]]
    edits = Levenshtein.editops([piece[0] for piece in ours], [piece[0] for piece in theirs])
    partners = {
        block.a + at: theirs[block.b + at]
        for block in edits.as_matching_blocks()
        for at in range(block.size)
    }
    for correction in corrections:
        if partner := partners.get(bisect_left(ours, correction.start, key=re.Match.start)):
            start = partner.start()
            if source.startswith(correction.original, start):
                yield correction._replace(start=start, end=start + len(correction.original))

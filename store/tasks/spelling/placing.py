"""Carrying corrections from a document's text over to the markup that it was read from."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from .corrector import Correction

_PIECE = r"\w+|\S"
_CODE = (
    r"^(?P<fence>```|~~~).*?(?:^(?P=fence)|\Z)|`[^`\n]+`|<(?P<tag>code|pre)\b.*?(?:</(?P=tag)>|\Z)"
)
# Code is never changed. Tags and the targets of links often repeat the words beside them.
_SOURCE_PIECE = re.compile(rf"(?ms){_CODE}|</?[A-Za-z][^<>]*>|\]\([^()\n]*\)|(?P<seen>{_PIECE})")


def placed(corrections: list[Correction], text: str, source: str) -> Iterator[Correction]:
    """Those whose words stand in the source just as in the text, with their places there."""
    if not corrections or source.startswith(text):
        yield from corrections
        return
    from rapidfuzz.distance import Levenshtein

    ours = list(re.finditer(_PIECE, text))
    theirs = [piece for piece in _SOURCE_PIECE.finditer(source) if piece["seen"]]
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

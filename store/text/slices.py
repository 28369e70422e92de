"""Cutting plain text between sentences."""

import re
from collections.abc import Iterable, Iterator

from .tokenizers import Tokenizer

_LINE_END = re.compile(rb"[\r\n]")
_BLANK_LINE = re.compile(rb"\n[ \t\r]*\n")


def cut(blocks: Iterable[bytes], size: int, tokenizer: Tokenizer) -> Iterator[bytes | None]:
    """Pass plain text on, with None where a slice ends: once past `size`, between sentences."""
    boundary = _BLANK_LINE if tokenizer.sentences == "prose" else _LINE_END
    length = 0
    for block in blocks:
        while found := boundary.search(block, max(size - length, 0)):
            yield block[: found.end()]
            yield None
            block, length = block[found.end() :], 0
        yield block
        length += len(block)
    yield None

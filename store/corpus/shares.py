"""Shares of the input that can be read apart from each other, in any process."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..errors import InputError
from ..files.content import Content
from ..files.decoding import digest_of
from ..text.tokenizers import Tokenizer
from .readers.documents import Document
from .readers.options import ReadOptions

_MOST_LOADED = 1 << 25


class Share(NamedTuple):
    """A file, or a slice of plain text. With `sha256`, the reader must find those very bytes."""

    content: Content
    reading: ReadOptions
    sha256: str | None = None


class Verdict(NamedTuple):
    """`problem` says why a share could not be read, and is empty if it was."""

    notes: list[str]
    problem: str = ""


def read_share(
    share: Share, tokenizer: Tokenizer, use: Callable[[Iterator[bytes]], None]
) -> Verdict:
    try:
        content = share.content
        if share.sha256:
            content = content.loaded() if (content.size or 0) <= _MOST_LOADED else content
            if digest_of(content).sha256 != share.sha256:
                return Verdict([], "It has other content there.")
        document = Document(content, share.reading)
        use(document.passages(tokenizer))
    except InputError as error:
        return Verdict([], str(error))
    return Verdict(document.notes)


def passages_of(shares: list[Share], tokenizer: Tokenizer) -> list[tuple[Verdict, list[bytes]]]:
    passages: list[list[bytes]] = [[] for _ in shares]
    return [
        (read_share(share, tokenizer, own.extend), own)
        for share, own in zip(shares, passages, strict=True)
    ]

"""The bytes that the interner reads, made from files' text or from Python's sentences.

A passage is UTF-8 that ends between two pieces. A piece is a run of bytes up to ASCII white
space, a line end, or a caller's ready token between two NULs, which text itself never holds.
"""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any

from ..errors import InputError
from .lines import MAX_LINE_CHARACTERS, Line, line_feeds, split_lines, within_line_limit
from .marks import Text
from .prose import sentence_lines
from .tokenizers import MAX_TOKEN_CHARACTERS, Tokenizer, checked_tokens, require_storable

QUOTE = "\0"
MAX_PIECE_CHARACTERS = MAX_TOKEN_CHARACTERS

_PASSAGE_CHARACTERS = 1 << 16
_CHUNK_LINES = 256
_SPACES = " \n\t"


def text_passages(tokenizer: Tokenizer, chunks: Iterable[str], name: str) -> Iterator[bytes]:
    """Turn running text, whose lines end in line feeds, into passages."""
    chunks = within_line_limit(chunks, name, MAX_LINE_CHARACTERS)
    if tokenizer.name == "prose":
        chunks = sentence_lines(chunks, tokenizer.language)
    if tokenizer.is_piecewise:
        return _cut_at_white_space(chunks, name)
    lines = split_lines(chunks, name, MAX_PIECE_CHARACTERS)
    return _gathered(_tokenised(tokenizer, line) for line in lines)


def _cut_at_white_space(chunks: Iterable[str], name: str) -> Iterator[bytes]:
    """A line is never held whole here."""
    carried = ""
    line = 1
    for chunk in chunks:
        if len(carried) + len(chunk) > MAX_PIECE_CHARACTERS:
            room = chunk[: MAX_PIECE_CHARACTERS - len(carried) + 1]
            if not any(space in room for space in _SPACES):
                raise InputError(
                    f"{name}, line {line}: more than {MAX_PIECE_CHARACTERS:,} characters without "
                    "a space, tab or line end. Put white space between the words."
                )
        if cut := max(map(chunk.rfind, _SPACES)) + 1:
            yield (carried + chunk[:cut]).encode()
            line += chunk.count("\n")
            carried = chunk[cut:]
        else:
            carried += chunk
    yield f"{carried}\n".encode()


def each_sentence(sentences: Any) -> Iterator[Text]:
    """Iterate over sentences, taking a lone string as one item and never as its letters."""
    if isinstance(sentences, str):
        return iter([sentences])
    if isinstance(sentences, bytes) or not isinstance(sentences, Iterable):
        raise InputError(
            f"Expected sentences, not {type(sentences).__name__}. Pass an iterable of strings or "
            "of token lists; for a file, use ingest_files() or read_lines()."
        )
    return iter(sentences)


class _Paragraph:
    """Lines of a file, up to a blank one. In prose, a sentence may run on over them."""

    def __init__(self, lines: Iterator[Any]) -> None:
        self._lines = lines

    def chunks(self) -> Iterator[str]:
        while lines := list(islice(self._lines, _CHUNK_LINES)):
            require_storable(chunk := "\n".join([*lines, ""]))
            yield chunk


def _with_paragraphs(sentences: Any) -> Iterator[Text | _Paragraph]:
    items = each_sentence(sentences)
    if isinstance(sentences, io.TextIOBase):
        items = (Line(str(line).rstrip("\r\n")) for line in items)
    for is_wrapped, run in groupby(items, lambda item: type(item) is Line and bool(item.strip())):
        if is_wrapped:
            yield _Paragraph(run)
        else:
            yield from run


def rejoined(sentences: Any) -> Iterator[Text]:
    """Where the items are a file's lines, give its paragraphs."""
    for item in _with_paragraphs(sentences):
        yield "".join(item.chunks()) if isinstance(item, _Paragraph) else item


def sentence_passages(tokenizer: Tokenizer, sentences: Iterable[Text]) -> Iterator[bytes]:
    """Turn items into passages. Each item ends a sentence."""
    return _gathered(_item_lines(tokenizer, sentences))


def _item_lines(tokenizer: Tokenizer, sentences: Iterable[Text]) -> Iterator[str | bytes]:
    is_prose = tokenizer.name == "prose"
    is_plain = tokenizer.is_piecewise and not is_prose
    items = _with_paragraphs(sentences) if is_prose else each_sentence(sentences)
    for number, item in enumerate(items, 1):
        if isinstance(item, _Paragraph):
            yield from text_passages(tokenizer, item.chunks(), f"Paragraph at item {number}")
            continue
        try:
            if not isinstance(item, str):
                yield _quoted(checked_tokens(item) if is_plain else tokenizer.tokens(item))
                continue
            require_storable(item)
        except InputError as error:
            raise InputError(f"Sentence {number}: {error}") from None
        if is_plain and len(item) <= _PASSAGE_CHARACTERS:
            yield item
        else:
            text = line_feeds(item)
            starts = range(0, len(text), _PASSAGE_CHARACTERS)
            chunks = (text[start : start + _PASSAGE_CHARACTERS] for start in starts)
            yield from text_passages(tokenizer, chunks, f"Sentence {number}")


def _gathered(parts: Iterable[str | bytes]) -> Iterator[bytes]:
    """Join lines, and passages that may be tiny, into passages of a useful size."""
    passage = bytearray()
    for part in parts:
        passage += f"{part}\n".encode() if isinstance(part, str) else part
        if len(passage) > _PASSAGE_CHARACTERS:
            yield bytes(passage)
            passage.clear()
    yield bytes(passage)


def _tokenised(tokenizer: Tokenizer, line: str) -> str:
    return _quoted(tokenizer.trim(tokenizer.split(line.strip())))


def _quoted(tokens: Sequence[str]) -> str:
    return QUOTE + (QUOTE * 2).join(tokens) + QUOTE if tokens else ""

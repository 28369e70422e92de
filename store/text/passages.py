"""The bytes that the interner reads, made from files' text or from Python's sentences.

A passage is UTF-8 that ends between two pieces. A piece is a run of bytes up to ASCII white
space, a line end, or a caller's ready token between two NULs, which text itself never holds.
"""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice
from typing import Any, NamedTuple, TypeVar

from ..errors import InputError
from .layout import SAMPLE_CHARACTERS
from .lines import MAX_LINE_CHARACTERS, Line, Split, line_feeds, split_lines, within_line_limit
from .marks import Text
from .storable import MAX_TOKEN_CHARACTERS, checked_tokens, first_unstorable, require_storable
from .tokenizers import Tokenizer

T = TypeVar("T")

QUOTE = "\0"
# An empty quoted token, which no caller can pass. The encoder begins a new stream at it.
TEXT_END = QUOTE * 2

_PASSAGE_CHARACTERS = 1 << 16
_LONGEST_PATH = 4096
_CHUNK_LINES = 256
_SPACES = " \n\t"


class Running(NamedTuple):
    """Text whose lines end in line feeds: all of it, or a stream of chunks."""

    text: str | Iterable[str]
    name: str
    first_line: int = 1
    is_prose: bool = False


# A string is a line that the interner can read as it stands.
Part = str | Running


def is_plain(tokenizer: Tokenizer) -> bool:
    """Whether its text goes to the interner as it is, with no work for each line."""
    return tokenizer.is_piecewise and tokenizer.sentences != "prose"


def rendered(tokenizer: Tokenizer, parts: Iterable[Part]) -> Iterator[bytes]:
    """Turn parts into passages of a useful size. Each part ends a sentence."""
    held: list[bytes] = []
    size = 0
    for part in parts:
        for more in (
            (f"{part}\n".encode(),) if isinstance(part, str) else _passages(tokenizer, part)
        ):
            held.append(more)
            if (size := size + len(more)) > _PASSAGE_CHARACTERS:
                yield b"".join(held)
                held, size = [], 0
    yield b"".join(held)


def _passages(tokenizer: Tokenizer, running: Running) -> Iterator[bytes]:
    text, name, first_line, is_prose = running
    if isinstance(whole := text, str):
        starts = range(0, len(whole), _PASSAGE_CHARACTERS)
        text = (whole[start : start + _PASSAGE_CHARACTERS] for start in starts)
    chunks = within_line_limit(text, name, MAX_LINE_CHARACTERS, first_line)
    if is_prose:
        chunks = tokenizer.sentence_lines(chunks)
    if tokenizer.is_piecewise:
        return _cut_at_white_space(chunks, name, first_line)
    lines = split_lines(chunks, name, MAX_TOKEN_CHARACTERS, first_line)
    return (f"{_tokenised(tokenizer, line)}\n".encode() for line in lines)


def _cut_at_white_space(chunks: Iterable[str], name: str, line: int) -> Iterator[bytes]:
    """A line is never held whole here."""
    carried = ""
    for chunk in chunks:
        if len(carried) + len(chunk) > MAX_TOKEN_CHARACTERS:
            room = chunk[: MAX_TOKEN_CHARACTERS - len(carried) + 1]
            if not any(space in room for space in _SPACES):
                raise InputError(
                    f"{name}, line {line}: more than {MAX_TOKEN_CHARACTERS:,} characters without "
                    "a space, tab or line end. Put white space between the words."
                )
        if cut := max(map(chunk.rfind, _SPACES)) + 1:
            yield (carried + chunk[:cut]).encode()
            line += chunk.count("\n")
            carried = chunk[cut:]
        else:
            carried += chunk
    yield f"{carried}\n".encode()


def _names_a_file(text: str) -> bool:
    """A plain word that is also a folder's name is taken as the word."""
    if len(text) >= _LONGEST_PATH or first_unstorable(text) >= 0:
        return False
    path = os.path.expanduser(text)
    return os.path.isfile(path) or (len(text) > 1 and os.sep in text and os.path.isdir(path))


def refuse_file_names(sentences: object) -> None:
    """One name alone passes, so that a program can put any text in a list and be safe."""
    if not isinstance(sentences, list | tuple) or len(sentences) < 2:
        return
    if all(isinstance(one, str) and _names_a_file(one) for one in sentences):
        raise InputError(
            f"{sentences[0]!r} and the rest are names of files, but sentences were expected. To "
            "count their text, call ingest_files(). To count the names, pass iter() of the list."
        )


def each_sentence(sentences: Any) -> Iterator[Text]:
    """Iterate over sentences, taking a lone string as one item and never as its letters."""
    if isinstance(sentences, str):
        if _names_a_file(sentences):
            raise InputError(
                f"{sentences!r} is the name of a file, but sentences were expected. To use its "
                "text, call ingest_files(), or pass read_lines() of it. To use the name itself, "
                "put it in a list."
            )
        return iter([sentences])
    # A dict or a data frame would give its keys or columns.
    is_table = isinstance(sentences, Mapping) or hasattr(sentences, "columns")
    if is_table or isinstance(sentences, bytes) or not isinstance(sentences, Iterable):
        raise InputError(
            f"Expected sentences, not {type(sentences).__name__}. Pass an iterable of strings or "
            "of token lists, such as one column of a table. For a file, use ingest_files() or "
            "read_lines()."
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


def _with_paragraphs(
    tokenizer: Tokenizer, sentences: Any, use: Callable[[_Paragraph], T]
) -> Iterator[Text | T]:
    """Where the items are a file's lines, read them as that file would be."""
    items = each_sentence(sentences)
    if tokenizer.sentences == "lines":
        return items
    if isinstance(sentences, io.TextIOBase):
        items = (Line(str(line).rstrip("\r\n")) for line in items)
    runs = groupby(items, type)
    return chain.from_iterable(
        _of_file(tokenizer, run, use) if kind is Line else run for kind, run in runs
    )


def _of_file(
    tokenizer: Tokenizer, lines: Iterator[Any], use: Callable[[_Paragraph], T]
) -> Iterator[Split | T]:
    head, size = [], 0
    while size < SAMPLE_CHARACTERS and (line := next(lines, None)) is not None:
        head.append(line)
        size += len(line) + 1
    lines = chain(head, lines)
    if tokenizer.for_text("\n".join(head)).sentences == "lines":
        return map(Split, lines)
    runs = groupby(lines, lambda line: bool(line.strip()))
    return (use(_Paragraph(run)) for has_text, run in runs if has_text)


def rejoined(tokenizer: Tokenizer, sentences: Any) -> Iterator[Text]:
    """Where the items are the lines of a file of prose, give each paragraph's sentences."""
    return _with_paragraphs(
        tokenizer, sentences, lambda lines: tokenizer.found_sentences("".join(lines.chunks()))
    )


def sentence_parts(tokenizer: Tokenizer, sentences: Iterable[Text]) -> Iterator[Part]:
    stands = is_plain(tokenizer)
    items = _with_paragraphs(tokenizer, sentences, lambda paragraph: paragraph)
    for number, item in enumerate(items, 1):
        if isinstance(item, _Paragraph):
            head = list(islice(chunks := item.chunks(), 2))
            text = chain(head, chunks) if head[1:] else head[0]
            yield Running(text, f"Paragraph at item {number}", is_prose=True)
            continue
        try:
            if not isinstance(item, str):
                item = tokenizer.without_ids(item)
                yield _quoted(checked_tokens(item) if stands else tokenizer.tokens(item))
                continue
            require_storable(item)
        except InputError as error:
            raise InputError(f"Sentence {number}: {error}") from None
        is_prose = tokenizer.is_prose(item)
        if stands and not is_prose and len(item) <= _PASSAGE_CHARACTERS:
            yield item
        else:
            yield Running(line_feeds(item), f"Sentence {number}", is_prose=is_prose)


def _tokenised(tokenizer: Tokenizer, line: str) -> str:
    return _quoted(tokenizer.trim(tokenizer.split(line.strip())))


def _quoted(tokens: Sequence[str]) -> str:
    return QUOTE + (QUOTE * 2).join(tokens) + QUOTE if tokens else ""

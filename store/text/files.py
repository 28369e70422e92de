"""Reading files as text."""

import codecs
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from typing import BinaryIO

from ..errors import InputError, OptionError
from .content import Content
from .databases import belongs_to_database
from .lines import MAX_LINE_CHARACTERS, Line, split_lines, within_line_limit
from .paths import STANDARD_INPUT, PathLike, label
from .tokenizers import first_unstorable

OnRead = Callable[[int], None]

ZSTD_MODULE = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"

_DECOMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": ZSTD_MODULE}
_CHUNK_CHARACTERS = 1 << 17

# A bad byte becomes a lone surrogate, so that its line can be counted in the decoded text.
_MARK_BAD_BYTES = "ngramstore.mark"
codecs.register_error(_MARK_BAD_BYTES, lambda error: ("\udfff", len(error.object)))


@cache
def codec_name(encoding: str) -> str:
    """Give the one name that Python has for a text encoding."""
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except LookupError:
        raise OptionError(
            f"Unknown encoding {encoding!r}. Use a name such as utf-8, utf-16, latin-1 or cp1252."
        ) from None


def decompressor(path: str) -> str | None:
    return _DECOMPRESSORS.get(path[path.rfind(".") :].lower())


def read_exactly(path: PathLike, encoding: str) -> str:
    """A file's whole text, with its line ends as they are."""
    chunks = _named_text(path, encoding, newline="")
    return "".join(within_line_limit(chunks, label(path), MAX_LINE_CHARACTERS))


def _named_text(path: PathLike, encoding: str, newline: str | None = None) -> Iterator[str]:
    name = os.fspath(path)
    if "\0" in name:
        raise InputError(f"{name!r} is not a path. Give the name of a file.")
    if name != STANDARD_INPUT and belongs_to_database(name):
        raise InputError(f"{label(name)} is a SQLite database, not text. Name a text file.")
    yield from decode(Content(name, None), encoding, newline=newline)


def decode(
    content: Content, encoding: str, on_read: OnRead | None = None, newline: str | None = None
) -> Iterator[str]:
    """Yield a file's text in chunks, decompressed, by default with line feeds for line ends.

    `on_read` is told how many bytes of the file have been read, where that can be known.
    """
    name = label(content.path)
    with ExitStack() as stack:
        raw = stack.enter_context(content.opened())
        module = decompressor(content.path)
        stream: BinaryIO = stack.enter_context(import_module(module).open(raw)) if module else raw
        text = io.TextIOWrapper(stream, codec_name(encoding), _MARK_BAD_BYTES, newline)
        stack.callback(text.detach)  # Leaves standard input open.
        line = 1
        while chunk := _read_chunk(text, name, compressed=bool(module)):
            bad = first_unstorable(chunk)
            if bad >= 0:
                cause = "holds a NUL character" if chunk[bad] == "\0" else f"is not {encoding} text"
                line += chunk.count("\n", 0, bad)
                raise UndecodableError(f"{name}, line {line}: {cause}")
            line += chunk.count("\n")
            if on_read:
                on_read(0 if content.size is None else raw.tell())
            yield chunk


def _read_chunk(text: io.TextIOWrapper, name: str, *, compressed: bool) -> str:
    try:
        return text.read(_CHUNK_CHARACTERS)
    except UnicodeError as error:
        raise UndecodableError(f"{name}, line 1: is not {text.encoding} text ({error})") from error
    except Exception as error:  # The four decompressors share no error class.
        if not compressed:
            raise
        raise InputError(
            f"Cannot decompress {name}: {error}. The file is cut short, damaged or not a "
            f"{name[name.rfind('.') :]} file. Fetch it again or rename it."
        ) from error


class UndecodableError(InputError):
    """Its one argument says where and why, so that several files can share the remedy."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]}. If this is a text file, name its encoding with --encoding "
            "(encoding= in Python), such as latin-1, cp1252, utf-16 or utf-16-le."
        )


def all_at_once(errors: list[InputError]) -> InputError:
    """One error that names every file, so that the user need not try again for each."""
    if len(errors) == 1:
        return errors[0]
    places = [error.args[0] for error in errors if isinstance(error, UndecodableError)]
    messages = [str(error) for error in errors if not isinstance(error, UndecodableError)]
    if places:
        messages.append(
            f"{'; '.join(places)}. Ingest those that are text by themselves, with --encoding "
            "(encoding= in Python), which is remembered. Leave the rest out with --exclude."
        )
    return InputError(f"{len(errors):,} files cannot be ingested. {' '.join(messages)}")


def read_lines(
    path: PathLike, encoding: str = "utf-8", *, longest: int = MAX_LINE_CHARACTERS
) -> Iterator[str]:
    """Yield the lines of a file, read as ingest reads it. `-` is standard input.

    A line of more than `longest` characters is refused.
    """
    lines = split_lines(_named_text(path, encoding), label(path), longest)
    return (Line(line.removeprefix("\ufeff")) for line in lines)

"""Reading files as text."""

import codecs
import io
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from typing import IO, AnyStr, BinaryIO, cast

from ..errors import InputError, OptionError
from ..text.lines import MAX_LINE_CHARACTERS, Line, split_lines, within_line_limit
from ..text.tokenizers import first_unstorable
from .content import Content, Prefix
from .digests import Digest
from .paths import STANDARD_INPUT, PathLike, label
from .sqlite_files import belongs_to_database

OnRead = Callable[[int], None]

ZSTD_MODULE = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"

_DECOMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": ZSTD_MODULE}
_CHUNK_CHARACTERS = 1 << 17
_CHUNK_BYTES = 1 << 20

# A bad byte becomes a lone surrogate, so that its line can be counted in the decoded text.
_MARK_BAD_BYTES = "ngramstore.mark"
codecs.register_error(
    _MARK_BAD_BYTES, lambda error: ("\udfff", cast(UnicodeDecodeError, error).end)
)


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


def named_content(path: PathLike) -> Content:
    """A file that a user has named as text."""
    name = os.fspath(path)
    if "\0" in name:
        raise InputError(f"{name!r} is not a path. Give the name of a file.")
    if name != STANDARD_INPUT and belongs_to_database(name):
        raise InputError(f"{label(name)} is a SQLite database, not text. Name a text file.")
    return Content(name, None)


def _named_text(path: PathLike, encoding: str, newline: str | None = None) -> Iterator[str]:
    yield from decode(named_content(path), encoding, newline=newline)


@contextmanager
def _unpacked(content: Content) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """The file, and its bytes once decompressed."""
    with ExitStack() as opened:
        stream = raw = opened.enter_context(content.opened())
        if name := decompressor(content.path):
            module, options = import_module(name), {}
            if name == ZSTD_MODULE:  # Large dumps are made with `zstd --long=31`.
                window = module.DecompressionParameter.window_log_max
                options = {"options": {window: window.bounds()[1]}}
            stream = opened.enter_context(module.open(raw, **options))
        if content.digest or content.text_size is not None:
            stream = io.BufferedReader(Prefix(stream, content.text_size, content.digest))
        yield raw, stream


def _read(stream: IO[AnyStr], size: int, path: str) -> AnyStr:
    try:
        return stream.read(size)
    except Exception as error:  # The four decompressors share no error class.
        if isinstance(error, UnicodeError) or not decompressor(path):
            raise
        name = label(path)
        raise InputError(
            f"Cannot decompress {name}: {error}. The file is truncated (cut short), damaged or not "
            f"a {name[name.rfind('.') :]} file. Fetch it again or rename it."
        ) from error


def decompressed(content: Content) -> Iterator[bytes]:
    with _unpacked(content) as (_, stream):
        while chunk := _read(stream, _CHUNK_BYTES, content.path):
            yield chunk


def digest_of(content: Content, sizes: Iterable[int] = (), *, unpack: bool = True) -> Digest:
    """Hash a file's bytes once decompressed, and their first n for each n of `sizes`."""
    digest = Digest(sizes)
    if unpack and decompressor(content.path):
        deque(map(digest.update, decompressed(content)), 0)
    elif content.held is not None:
        digest.update(content.held)
    else:
        with content.opened() as file:
            deque(map(digest.update, iter(lambda: file.read(_CHUNK_BYTES), b"")), 0)
    digest.update(b"")
    return digest


def decode(
    content: Content, encoding: str, on_read: OnRead | None = None, newline: str | None = None
) -> Iterator[str]:
    """Yield a file's text in chunks, decompressed, by default with line feeds for line ends.

    `on_read` is told how many bytes of the file have been read, where that can be known.
    """
    name = label(content.path)
    with ExitStack() as stack:
        raw, stream = stack.enter_context(_unpacked(content))
        text = io.TextIOWrapper(stream, codec_name(encoding), _MARK_BAD_BYTES, newline)
        # Leaves standard input open. The collector may have closed an abandoned file first.
        stack.callback(lambda: text.closed or text.detach())
        line = 1
        while chunk := _read_chunk(text, content.path):
            bad = first_unstorable(chunk)
            if bad >= 0:
                cause = "holds a NUL character" if chunk[bad] == "\0" else f"is not {encoding} text"
                line += chunk.count("\n", 0, bad)
                raise UndecodableError(f"{name}, line {line}: {cause}")
            line += chunk.count("\n")
            if on_read:
                on_read(0 if content.size is None else raw.tell())
            yield chunk


def _read_chunk(text: io.TextIOWrapper, path: str) -> str:
    try:
        return _read(text, _CHUNK_CHARACTERS, path)
    except UnicodeError as error:
        cause = f"is not {text.encoding} text ({error})"
        raise UndecodableError(f"{label(path)}, line 1: {cause}") from error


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

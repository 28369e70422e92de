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
from itertools import chain
from typing import BinaryIO, cast

from ..errors import InputError, OptionError
from ..text.lines import MAX_LINE_CHARACTERS, Line, split_lines
from ..text.storable import first_unstorable
from .content import Content, Prefix
from .digests import Digest
from .paths import STANDARD_INPUT, PathLike, label
from .refusals import Undecodable, UndecodableError, nul_error
from .sqlite_files import belongs_to_database

OnRead = Callable[[int], None]

ZSTD_MODULE = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"

_DECOMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": ZSTD_MODULE}
_CHUNK_BYTES = 1 << 17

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
def unpacked(content: Content, suffix: str | None = None) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """The file, and its bytes once decompressed as its own suffix, or the one given, says."""
    with ExitStack() as opened:
        stream = raw = opened.enter_context(content.opened())
        if name := decompressor(suffix or content.path):
            module, options = import_module(name), {}
            if name == ZSTD_MODULE:  # Large dumps are made with `zstd --long=31`.
                window = module.DecompressionParameter.window_log_max
                options = {"options": {window: window.bounds()[1]}}
            stream = opened.enter_context(module.open(raw, **options))
        if content.digest or content.text_size is not None:
            stream = io.BufferedReader(Prefix(stream, content.text_size, content.digest))
        yield raw, stream


def _read(stream: BinaryIO, size: int, path: str) -> bytes:
    try:
        return stream.read(size)
    except Exception as error:  # The four decompressors share no error class.
        if not decompressor(path):
            raise
        name = label(path)
        raise InputError(
            f"Cannot decompress {name}: {error}. The file is truncated (cut short), damaged or not "
            f"a {name[name.rfind('.') :]} file. Fetch it again or rename it."
        ) from error


def decompressed(content: Content, on_read: OnRead | None = None) -> Iterator[bytes]:
    """`on_read` is told how many bytes of the file have been read, where that can be known."""
    with unpacked(content) as (raw, stream):
        while chunk := _read(stream, _CHUNK_BYTES, content.path):
            if on_read:
                on_read(0 if content.size is None else raw.tell())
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
    """Yield a file's text in chunks, decompressed, by default with line feeds for line ends."""
    return decoded(decompressed(content, on_read), label(content.path), encoding, newline)


def decoded(
    blocks: Iterable[bytes], name: str, encoding: str, newline: str | None = None
) -> Iterator[str]:
    """Yield the text of a file's bytes. A byte order mark outranks `encoding`."""
    decoder = text_decoder(encoding)
    line_ends = io.IncrementalNewlineDecoder(None, translate=newline is None)
    line = 1
    for block in chain(filter(None, blocks), [b""]):
        try:
            chunk = line_ends.decode(decoder(block, not block), not block)
        except UnicodeError as error:
            raise UndecodableError([Undecodable(name, 1, encoding)]) from error
        if (bad := first_unstorable(chunk)) >= 0:
            line += chunk.count("\n", 0, bad)
            if chunk[bad] == "\0":
                raise nul_error(name, line)
            raise UndecodableError([Undecodable(name, line, encoding)])
        line += chunk.count("\n")
        if chunk:
            yield chunk


def text_decoder(encoding: str) -> Callable[[bytes, bool], str]:
    """Give a function of the next bytes and whether they are the last."""
    import webencodings

    codec = codecs.lookup(codec_name(encoding))
    if codec.name.startswith("utf-32"):  # Its mark starts as that of UTF-16 does.
        return codec.incrementaldecoder(_MARK_BAD_BYTES).decode
    named = webencodings.Encoding(codec.name, codec)
    decoder = webencodings.IncrementalDecoder(named, _MARK_BAD_BYTES)
    return cast("Callable[[bytes, bool], str]", decoder.decode)


def read_lines(
    path: PathLike, encoding: str = "utf-8", *, longest: int = MAX_LINE_CHARACTERS
) -> Iterator[str]:
    """Yield the lines of a file, read as ingest reads it. `-` is standard input.

    A line of more than `longest` characters is refused.
    """
    lines = split_lines(_named_text(path, encoding), label(path), longest)
    return (Line(line.removeprefix("\ufeff")) for line in lines)

"""An ARPA file as lines: single ones for its headings, and long runs for its n-grams."""

import codecs
from collections.abc import Iterator

from ...errors import InputError
from ...files.decoding import codec_name, decode, decompressed, named_content
from ...files.paths import label

# How the chars tokenizer's space is written, since a space separates words.
SPACE_WORD = "<space>"
# The format has no counts, so a merged model says in a comment which words are not to be offered.
PERSONAL_NOTE = b"# ngramstore: personal words seen once, at the end of the unigrams: "

_LONGEST_LINE = 1 << 25


class ArpaText:
    """`line` is the number of the last line read. Whoever takes a run adds its lines to that."""

    def __init__(self, path: str, encoding: str) -> None:
        self.name = label(path)
        self.line = 0
        content = named_content(path)
        # Only the unigrams need decoding, so UTF-8 is taken as it is.
        if codec_name(encoding) == "utf-8":
            self._blocks = self._whole_lines(decompressed(content))
        else:
            self._blocks = self._whole_lines(map(str.encode, decode(content, encoding)))
        self._block, self._at = b"", 0

    def fault(self, cause: str, later: int = 0) -> InputError:
        return InputError(f"{self.name}, line {self.line + later}: {cause}")

    def next_line(self) -> bytes | None:
        while self._has_more():
            start, self._at = self._at, self._block.index(b"\n", self._at) + 1
            self.line += 1
            if line := self._block[start : self._at].removeprefix(codecs.BOM_UTF8).strip():
                return line
        return None

    def runs(self) -> Iterator[memoryview]:
        """The lines up to the next one that starts with a backslash."""
        while self._has_more():
            start, self._at = self._at, self._next_heading()
            yield memoryview(self._block)[start : self._at]
            if self._at < len(self._block):
                return

    def read_to_end(self) -> None:
        """A compressed file's checksum comes last. Little else should."""
        for _ in zip(range(8), self._blocks, strict=False):
            pass

    def close(self) -> None:
        self._blocks.close()  # type: ignore[attr-defined]

    def _has_more(self) -> bool:
        if self._at == len(self._block):
            self._block, self._at = next(self._blocks, b""), 0
        return bool(self._block)

    def _next_heading(self) -> int:
        block, at = self._block, self._at
        while (backslash := block.find(b"\\", at)) >= 0:
            start = block.rfind(b"\n", 0, backslash) + 1
            if not block[start:backslash].strip():
                return start
            at = block.index(b"\n", backslash)
        return len(block)

    def _whole_lines(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        rest = b""
        for chunk in chunks:
            block = rest + chunk
            # A return at the very end may be half of a line end.
            cut = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
            block, rest = block[:cut], block[cut:]
            if len(rest) > _LONGEST_LINE:
                raise InputError(
                    f"{self.name} is not an ARPA text file: it has a line of over "
                    f"{_LONGEST_LINE:,} bytes. Check that it is the right file."
                )
            if b"\r" in block:
                block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            if block:
                yield block
        yield rest.rstrip(b"\r") + b"\n"

"""Writing a frozen table as an ARPA file, laid out as KenLM's lmplz lays it out."""

import re
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from ...errors import OptionError
from ...files.outputs import compressing
from ...files.paths import PathLike
from ...frozen.file import Provenance
from ...frozen.table import Page, Table
from ...runtime.ordered_jobs import in_order
from ...runtime.worker import Worker
from ...text.marks import Bytes
from ..line_writing import FIGURE_WIDTH, LineWriter
from .text import PERSONAL_NOTE, SPACE_WORD

_SEPARATOR = re.compile(rb"[ \t\r\n]")
_SPELLED_SPACE = f"\0{SPACE_WORD}\0".encode()


class ArpaWriter:
    def __init__(self, table: Table, provenance: Provenance) -> None:
        self._table = table
        self._provenance = provenance
        # As bytes, since a list of millions of words would outweigh the table.
        text = table.checked_text()
        spells_space = provenance.tokenizer is not None and provenance.tokenizer.name == "chars"
        is_taken = spells_space and _SPELLED_SPACE in text
        if spells_space:
            text = text.replace(b"\0 \0", _SPELLED_SPACE)
        if is_taken or _SEPARATOR.search(text):
            culprit = next(filter(_SEPARATOR.search, text.split(b"\0")), b"").decode() or SPACE_WORD
            raise OptionError(
                f"An ARPA file cannot hold the word {culprit!r}, since white space separates its "
                "words. Use `ngramstore freeze`, or ingest the text with such words joined by _."
            )
        ends = np.flatnonzero(np.frombuffer(text, np.uint8) == 0) - np.arange(len(table.counts))
        letters = np.frombuffer(text.replace(b"\0", b""), np.uint8)
        self._writer = LineWriter(letters, np.append(0, ends))

    def most_bytes(self, page: Page) -> NDArray[np.int64]:
        """The longest that each n-gram's line can be, also after others are pruned."""
        sizes = self._writer.sizes(page.ngrams) + FIGURE_WIDTH + 1
        if self._has_backoffs(len(page.ngrams)):
            is_context = self._table.room(page.entries) > 0
            sizes += 2 + is_context * (FIGURE_WIDTH - 1)
        return sizes

    def bytes_of_headings(self) -> int:
        return sum(map(len, self._headings()))

    def write(self, path: PathLike) -> None:
        *headings, ending = self._headings()
        with compressing(path, access=self._provenance.access) as file, closing(Worker()) as writer:
            writer.start()
            for n, heading in enumerate(headings, 1):
                writer.submit(file.write, heading)
                if n <= self._table.order:
                    for lines in in_order(self._lines, self._table.pages(n)):
                        writer.submit(file.write, lines.data)
            writer.submit(file.write, ending)
            writer.finish()

    def _headings(self) -> list[bytes]:
        # KenLM loads nothing below order 2.
        sizes = self._table.sizes + [0] * (self._table.order == 1)
        header = "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1))
        first, *others = (f"\n\\{n}-grams:\n" for n in range(1, len(sizes) + 1))
        personal = self._table.counts[::-1][: self._provenance.personal_words]
        once = np.count_nonzero(personal <= 1)
        note = f"{PERSONAL_NOTE.decode()}{once}\n" if once else ""
        texts = f"{note}\\data\\\n{header}{first}", *others, "\n\\end\\\n"
        return [text.encode() for text in texts]

    def _has_backoffs(self, n: int) -> bool:
        return n == 1 or n < self._table.order

    def _lines(self, page: Page) -> Bytes:
        table, (ngrams, entries) = self._table, page
        figures = [table.logprobs(entries)]
        if self._has_backoffs(len(ngrams)):
            figures.append(table.backoffs(entries) if table.order > 1 else np.zeros(len(entries)))
        return self._writer.lines(ngrams, np.array(figures))

"""Tokenising on all the cores of this machine, where the tokenizer runs a line at a time."""

from collections.abc import Iterator
from concurrent.futures import Future
from itertools import chain

from ..errors import InputError
from ..text.content import Content
from ..text.files import OnRead, decode, decompressor
from ..text.passages import text_passages
from ..text.paths import label
from ..text.processes import Processes, can_start_python
from ..text.readers.documents import Document, Reading
from ..text.shares import Share, Verdict, cut, passages_of
from .ingest import Ingest
from .revision import Progress
from .sharing import SharedFile, Sharing

Ticket = Future[list[tuple[Verdict, list[bytes]]]]

_PART_BYTES = 1 << 18
_LONGEST_SLICE = 1 << 21
# Less than this is tokenised in about the time that Python takes to start.
_WORTHWHILE_BYTES = 1 << 21
_USUAL_COMPRESSION = 3


class ProcessSharing(Sharing[Ticket]):
    def __init__(self, ingest: Ingest, progress: Progress) -> None:
        self._count = ingest.revision.budget.processes
        super().__init__(ingest, _PART_BYTES, 2 * self._count)
        self._processes: Processes | None = None
        self._offered = 0

    def takes(self, content: Content, reading: Reading) -> bool:
        if self._count < 2 or (self._tokenizer.is_piecewise and self._tokenizer.name != "prose"):
            return False
        growth = _USUAL_COMPRESSION if decompressor(content.path) else 1
        self._offered += (content.size or 0) * growth
        if self._offered < _WORTHWHILE_BYTES or not can_start_python():
            return False
        return _is_small(content) or Document(content, reading).format == "text"

    def add(self, file: SharedFile, on_read: OnRead) -> None:
        if _is_small(file.content):
            self._queue(file, Share(file.content, file.reading))
            on_read(file.content.size or 0)
            return
        chunks = decode(file.content, file.reading.encoding or "utf-8", on_read)
        try:
            self._add_slices(file, cut(map(str.encode, chunks), _PART_BYTES, self._tokenizer))
        except InputError as error:
            self.drain()
            self._heed(file, Verdict([], str(error)))

    def _add_slices(self, file: SharedFile, blocks: Iterator[bytes | None]) -> None:
        text = bytearray()
        for block in blocks:
            if block is None:
                content = Content("slice", len(text), bytes(text))
                self._queue(file, Share(content, Reading("utf-8", "text")))
                text.clear()
                continue
            text += block
            if len(text) > _LONGEST_SLICE:  # With nowhere to cut, this slice is read here.
                self.drain()
                rest = map(bytes.decode, chain([bytes(text)], iter(blocks.__next__, None)))
                passages = text_passages(self._tokenizer, rest, label(file.content.path))
                self.ingest.intake.add(passages, file.record)
                text.clear()

    def finish(self) -> None:
        """The revision writes what was counted."""

    def close(self) -> None:
        if self._processes:
            self._processes.close()

    def _send(self, shares: list[Share]) -> Ticket:
        self._processes = self._processes or Processes(self._count)
        return self._processes.submit(passages_of, shares, self._tokenizer)

    def _receive(self, files: list[SharedFile], ticket: Ticket) -> None:
        intake = self.ingest.intake  # First, so that it loads while the processes start.
        for file, (verdict, passages) in zip(files, ticket.result(), strict=True):
            self._heed(file, verdict)
            intake.add(passages, file.record)


def _is_small(content: Content) -> bool:
    return content.held is not None and not decompressor(content.path)

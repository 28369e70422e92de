"""Reading small files on all the cores of this machine, several to a job."""

from concurrent.futures import Future

from ..corpus.parallel import BATCH_SIZE, LONGEST_SENT
from ..corpus.readers.documents import ReadOptions
from ..corpus.shares import Share, Verdict, passages_of
from ..files.content import Content
from ..files.decoding import OnRead, decompressed, decompressor
from ..runtime.progress import Progress
from .dispatch import FileDispatcher, SharedFile
from .pipeline import Ingest

Ticket = Future[list[tuple[Verdict, list[bytes]]]]

_USUAL_COMPRESSION = 3


class ProcessDispatcher(FileDispatcher[Ticket]):
    def __init__(self, ingest: Ingest, progress: Progress) -> None:
        self._spreader = ingest.spreader
        self._taken_size = 0
        super().__init__(ingest, BATCH_SIZE, self._spreader.most_out)

    def takes(self, content: Content, reading: ReadOptions) -> bool:
        growth = _USUAL_COMPRESSION if decompressor(content.path) else 1
        if not self._spreader.offer((content.size or 0) * growth) or content.held is None:
            return False
        # All its passages come back at once, so what counts is its size once unpacked.
        self._taken_size = 0
        for block in decompressed(content):
            self._taken_size += len(block)
            if self._taken_size > LONGEST_SENT:
                return False
        return True

    def add(self, file: SharedFile, on_read: OnRead) -> None:
        self._queue(file, Share(file.content, file.reading), self._taken_size)
        on_read(file.content.size or 0)

    def finish(self) -> None:
        """The revision writes what was counted."""

    def close(self) -> None:
        """The processes end with the ingest."""

    def _send(self, shares: list[Share]) -> Ticket:
        return self._spreader.processes.submit(passages_of, shares, self._tokenizer)

    def _receive(self, files: list[SharedFile], ticket: Ticket) -> None:
        intake = self.ingest.intake  # First, so that it loads while the processes start.
        for file, (verdict, passages) in zip(files, ticket.result(), strict=True):
            self._heed(file, verdict)
            intake.add(passages, file.record)

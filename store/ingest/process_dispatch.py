"""Reading small files on all the cores of this machine, several to a job."""

from concurrent.futures import Future
from importlib import import_module

from ..corpus.parallel import BATCH_SIZE, LONGEST_SENT
from ..corpus.readers.options import ReadOptions
from ..corpus.shares import Share, Verdict, passages_of
from ..files.content import Content
from ..files.decoding import OnRead, decompressed, decompressor
from .dispatch import FileDispatcher, SharedFile, Texts
from .encode import NewText
from .pipeline import Ingest

Ticket = Future[list[tuple[Verdict, list[bytes]]]]

_USUAL_COMPRESSION = 3


class ProcessDispatcher(FileDispatcher[Ticket]):
    def __init__(self, ingest: Ingest) -> None:
        self._parallel = ingest.tokenizer
        self._taken_size = 0
        super().__init__(ingest, BATCH_SIZE, self._parallel.most_out)

    def takes(self, content: Content, options: ReadOptions) -> bool:
        growth = _USUAL_COMPRESSION if decompressor(content.path) else 1
        if not self._parallel.offer((content.size or 0) * growth) or content.held is None:
            return False
        # All its passages come back at once, so what counts is its size once unpacked.
        self._taken_size = 0
        for block in decompressed(content):
            self._taken_size += len(block)
            if self._taken_size > LONGEST_SENT:
                return False
        return True

    def add(self, file: SharedFile, on_read: OnRead) -> Texts:
        on_read(file.content.size or 0)
        return self._queue(file, Share(file.content, file.options), self._taken_size)

    def _send(self, shares: list[Share]) -> Ticket:
        return self._parallel.processes.submit(passages_of, shares, self._tokenizer)

    def _receive(self, files: list[SharedFile], ticket: Ticket) -> Texts:
        import_module("..text.encoder", __package__)  # It loads while the processes start.
        for file, (verdict, passages) in zip(files, ticket.result(), strict=True):
            self._heed(file, verdict)
            yield NewText(passages, file.record)

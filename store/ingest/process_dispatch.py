"""Reading small files on all the cores of this machine, several to a job."""

from concurrent.futures import Future
from importlib import import_module

from ..corpus.parallel import BATCH_SIZE, LONGEST_SENT
from ..corpus.readers.options import PROSE_FORMATS, ReadOptions
from ..corpus.shares import Share, Verdict, passages_of
from ..files.content import Content
from ..files.decoding import OnRead, decompressed, decompressor
from .dispatch import FileDispatcher, SharedFile, Texts
from .encode import NewText
from .pipeline import Ingest

Ticket = Future[list[tuple[Verdict, list[bytes]]]]

_USUAL_COMPRESSION = 3
_MARKUP_COST, _LARGEST_MARKUP = 2, 1 << 24


class ProcessDispatcher(FileDispatcher[Ticket]):
    def __init__(self, ingest: Ingest) -> None:
        self._parallel = ingest.tokenizer
        self._taken_size = 0
        super().__init__(ingest, BATCH_SIZE, self._parallel.most_out)

    def takes(self, content: Content, options: ReadOptions) -> bool:
        growth = _USUAL_COMPRESSION if decompressor(content.path) else 1
        size = (content.size or 0) * growth
        # Markup is slow to parse whatever the tokenizer, and gives less text than it takes.
        if options.format in PROSE_FORMATS:
            is_worthwhile = self._parallel.offer(size * _MARKUP_COST, is_slow=True)
            return is_worthwhile and self._is_at_most(content, _LARGEST_MARKUP)
        is_worthwhile = self._parallel.offer(size, is_slow=options.sentences == "prose")
        return (
            is_worthwhile and content.held is not None and self._is_at_most(content, LONGEST_SENT)
        )

    def _is_at_most(self, content: Content, most: int) -> bool:
        """All its passages come back at once, so what counts is its size once unpacked."""
        self._taken_size = 0
        for block in decompressed(content):
            self._taken_size += len(block)
            if self._taken_size > most:
                return False
        return True

    def add(self, file: SharedFile, on_read: OnRead) -> Texts:
        on_read(file.content.size or 0)
        held = file.content if file.content.held is not None else file.content.loaded()
        share = Share(held._replace(member=None), file.options)
        return self._queue(file, share, self._taken_size)

    def _send(self, shares: list[Share]) -> Ticket:
        return self._parallel.processes.submit(passages_of, shares, self._tokenizer)

    def _receive(self, files: list[SharedFile], ticket: Ticket) -> Texts:
        import_module("..text.encoder", __package__)  # It loads while the processes start.
        for file, (verdict, passages) in zip(files, ticket.result(), strict=True):
            self._heed(file, verdict)
            yield NewText(passages, file.record)

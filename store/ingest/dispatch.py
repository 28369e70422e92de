"""Handing files to other processes, and taking their work back in the order of the files."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Generic, TypeVar

from ..corpus.readers.documents import Document
from ..corpus.readers.options import ReadOptions
from ..corpus.shares import Share, Verdict
from ..database.tables.sources import OpenRecord
from ..errors import InputError
from ..files.content import Content
from ..files.decoding import OnRead
from ..files.paths import label
from ..runtime.futures import Backlog
from .encode import NewText
from .pipeline import Ingest

Ticket = TypeVar("Ticket")
# What has come back and is still to be counted.
Texts = Iterator[NewText | None]

# What opening a file is worth, so that a part holds no endless list of empty ones.
_BYTES_PER_SHARE = 1 << 10


@dataclass
class SharedFile:
    content: Content
    options: ReadOptions
    sha256: str
    record: OpenRecord
    has_failed: bool = False


class FileDispatcher(ABC, Generic[Ticket]):
    """Shares go out in parts of about `part_bytes`, with up to `most_out` parts away at once.

    Since they come back in order, words get the ids that one reader would have given them.
    """

    def __init__(self, ingest: Ingest, part_bytes: int, most_out: int) -> None:
        self.ingest = ingest
        self.errors: list[InputError] = []
        self._tokenizer = ingest.revision.database.tokenizer
        self._part_bytes = part_bytes
        self._part: list[tuple[SharedFile, Share]] = []
        self._filled = 0
        self._out: Backlog[tuple[list[SharedFile], Ticket], Texts] = Backlog(
            most_out, lambda sent: self._receive(*sent)
        )

    @abstractmethod
    def takes(self, content: Content, options: ReadOptions) -> bool:
        """Whether this file should be given to `add`, and not read by the caller."""

    @abstractmethod
    def add(self, file: SharedFile, on_read: OnRead) -> Texts:
        """Share a file out. What is wrong with it may show only later, in `errors`."""

    @abstractmethod
    def _send(self, shares: list[Share]) -> Ticket:
        """Start the reading of one part."""

    @abstractmethod
    def _receive(self, files: list[SharedFile], ticket: Ticket) -> Texts:
        """Take a part in. `files` has the file of each of its shares."""

    def drain(self) -> Texts:
        """Take in all that was shared out, so that what the caller reads next comes after it."""
        yield from self._send_part()
        yield from chain.from_iterable(self._out.results())

    def _queue(self, file: SharedFile, share: Share, size: int | None) -> Texts:
        self._part.append((file, share))
        self._filled += (size or 0) + _BYTES_PER_SHARE
        if self._filled >= self._part_bytes:
            yield from self._send_part()

    def _send_part(self) -> Texts:
        if self._part:
            files, shares = map(list, zip(*self._part, strict=True))
            self._part, self._filled = [], 0
            yield from chain.from_iterable(self._out.put((files, self._send(shares))))

    def _heed(self, file: SharedFile, verdict: Verdict) -> None:
        self.ingest.report.notes += verdict.notes
        if verdict.problem and not file.has_failed:
            file.has_failed = True
            self.errors.append(self._error(file, verdict.problem))

    def _error(self, file: SharedFile, problem: str) -> InputError:
        """A slice does not know its line numbers, so the file is read again, here and whole."""
        try:
            deque(Document(file.content, file.options).passages(self._tokenizer), 0)
        except InputError as error:
            return error
        return InputError(
            f"{label(file.content.path)} can be read here, but not by a worker. {problem} Every "
            "worker must find the same file at the same path or URL, and it must not be edited "
            "meanwhile."
        )

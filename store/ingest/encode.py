"""Taking passages into a revision, in batches that may span many small documents."""

from collections.abc import Iterable
from concurrent.futures import Future

import numpy as np

from ..database.sqlite.connection import Connection
from ..database.tables.sources import OpenRecord
from ..database.tables.words import token_ids
from ..database.write.revision import Revision
from ..database.write.sources import SourceWriter
from ..runtime.worker import Worker
from ..text.encoder import Encoder, Numbered
from ..text.marks import Ids
from ..text.sample import Sample

_BYTES_PER_TOKEN = 4


class _KnownWords:
    """A vocabulary that adds nothing."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def ids(self, tokens: list[str]) -> Ids:
        return token_ids(self._connection, tokens)

    def clear_cache(self) -> None:
        """It has none."""

    def __len__(self) -> int:
        return 0


class BatchEncoder:
    def __init__(self, revision: Revision, source_writer: SourceWriter, sample: Sample) -> None:
        self._sample = sample
        self._revision = revision
        self._source_writer = source_writer
        tokenizer, memory = revision.database.tokenizer, revision.budget.vocabulary
        self._encoder = Encoder(tokenizer, revision.vocabulary, memory)
        self._pending: list[tuple[OpenRecord | None, bytearray]] = []
        self._pending_bytes = 0
        self._worker = Worker()
        self._ahead: tuple[list[OpenRecord | None], Future[Numbered]] | None = None

    def add(self, passages: Iterable[bytes], record: OpenRecord | None) -> None:
        """Count one document. With a record, its sizes and text are kept too."""
        for passage in passages:
            self._sample.add(passage)
            if not self._pending or self._pending[-1][0] is not record:
                self._pending.append((record, bytearray()))
            self._pending[-1][1].extend(passage)
            self._pending_bytes += len(passage)
            if self._pending_bytes > self._revision.block_size * _BYTES_PER_TOKEN:
                self._worker.start()
                self._advance()

    def known_ids(self, passages: Iterable[bytes]) -> Ids:
        """Encode text that was counted before, without counting it."""
        revision = self._revision
        known = _KnownWords(revision.connection)
        encoder = Encoder(revision.database.tokenizer, known, revision.budget.vocabulary)
        return np.concatenate([encoder.encode([passage])[0] for passage in passages])

    def flush(self) -> None:
        while self._pending or self._ahead:
            self._advance()

    def close(self) -> None:
        self._worker.close()

    def _advance(self) -> None:
        """Start to number the pending batch, and meanwhile count the one before it."""
        earlier = self._ahead and (self._ahead[0], self._ahead[1].result())
        self._ahead = None
        if self._pending:
            job = self._encoder.numbering([passage for _, passage in self._pending])
            self._ahead = [record for record, _ in self._pending], self._worker.submit(job)
            self._pending, self._pending_bytes = [], 0
        if earlier:
            records, numbered = earlier
            for record, stream in zip(records, self._encoder.streams(numbered), strict=True):
                self._source_writer.add(stream, record)

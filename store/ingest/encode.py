"""Passages to word ids, in batches that may span many small documents."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..database.sqlite.connection import Connection
from ..database.tables.sources import OpenRecord
from ..database.tables.words import token_ids
from ..database.write.revision import Revision
from ..runtime.collector import collector_paused
from ..runtime.worker import Worker
from ..text.marks import Ids

if TYPE_CHECKING:
    from ..text.encoder import Encoder, Numbered, Vocabulary

_BYTES_PER_TOKEN = 4

Batch = list[tuple[OpenRecord | None, bytearray]]
Records = tuple[OpenRecord | None, ...]


class NewText(NamedTuple):
    """One document. It has no record if it is unnamed."""

    passages: Iterable[bytes]
    record: OpenRecord | None


def encode(
    texts: Iterable[NewText | None], revision: Revision
) -> Generator[tuple[Ids, OpenRecord | None], None, None]:
    """Yield token streams, adding new words to the store. At a None, nothing is held back."""
    encoder = cache(lambda: _encoder(revision, revision.vocabulary))
    with closing(_encoded(texts, encoder, revision.block_size)) as batches:
        for streams, records in batches:
            yield from zip(streams, records, strict=True)


def _encoded(
    texts: Iterable[NewText | None], encoder: Callable[[], "Encoder"], block_size: int
) -> Generator[tuple[list[Ids], Records], None, None]:
    """The worker finds the pieces of one batch while the caller counts the one before."""
    with closing(Worker()) as worker:
        ahead: list[tuple[Records, Future[Numbered]]] = []
        for batch, is_full in _batches(texts, block_size * _BYTES_PER_TOKEN):
            if is_full:
                worker.start()
            due = [(records, numbered.result()) for records, numbered in ahead]
            ahead.clear()
            if batch:
                records, passages = zip(*batch, strict=True)
                ahead.append((records, worker.submit(encoder().numbering(passages))))
            for records, numbered in due:
                yield encoder().streams(numbered), records


def _batches(texts: Iterable[NewText | None], most_bytes: int) -> Iterator[tuple[Batch, bool]]:
    """Each with whether it is full. An empty one follows each that ends the text for now."""
    batch: Batch = []
    size = 0
    for text in chain(texts, [None]):
        for passage in text.passages if text else ():
            assert text
            if not batch or batch[-1][0] is not text.record:
                batch.append((text.record, bytearray()))
            batch[-1][1].extend(passage)
            if (size := size + len(passage)) > most_bytes:
                yield batch, True
                batch, size = [], 0
        if not text:
            yield from [(batch, False), ([], False)]
            batch, size = [], 0


class RecordEncoder:
    """For passages in which `TEXT_END` follows each record."""

    def __init__(self, revision: Revision) -> None:
        self._encoder = cache(lambda: _encoder(revision, revision.vocabulary))
        self._block_size = revision.block_size

    def streams(self, passages: Iterable[bytes]) -> Iterator[tuple[Ids, NDArray[np.int64]]]:
        """Yield token streams, each with its records' lengths. The last goes on in the next."""
        texts = [NewText(filter(None, passages), None)]
        with closing(_encoded(texts, self._encoder, self._block_size)) as batches:
            for streams, _ in batches:
                yield np.concatenate(streams), np.fromiter(map(len, streams), np.int64)


def known_ids(passages: Iterable[bytes], revision: Revision) -> Iterator[Ids]:
    """Encode text without adding to the store. A word that it lacks is `<unk>`."""
    encoder = _encoder(revision, _KnownWords(revision.connection))
    return (encoder.encode([passage])[0] for passage in passages)


def _encoder(revision: Revision, vocabulary: "Vocabulary") -> "Encoder":
    with collector_paused():
        from ..text.encoder import Encoder  # It loads numba, which only new text has a use for.

    return Encoder(revision.database.tokenizer, vocabulary, revision.budget.vocabulary)


class _KnownWords:
    """A vocabulary that adds nothing."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def ids(self, tokens: list[str]) -> Ids:
        return token_ids(self._connection, tokens)

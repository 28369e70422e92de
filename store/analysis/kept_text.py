"""The text of some of a store's documents, read as one stream of word ids."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
from sqlalchemy import func, select

from ..database.read.documents import Numbers, chosen_documents, document_text, require_kept_text
from ..database.schema import document_columns, select_documents, source_records
from ..database.sqlite.connection import Connection, to_sql
from ..database.tables.words import id_limit
from ..errors import OptionError
from ..runtime.memory import reuse_freed_memory
from ..runtime.warning import warn
from ..text.marks import END_ID, START_ID, Ids
from .named import run_query

# One corpus label or several. None stands for all the text.
Labels = str | Iterable[str] | None

NOT_SEARCHED = "Not searched"

_BLOCK_TOKENS = 1 << 16

_sources = source_records.c
_KEPT = to_sql(select(_sources.id, _sources.corpus).where(_sources.has_text, _sources.tokens > 0))


@cache
def _kept_tokens_sql() -> str:
    own = document_columns({})
    total = func.coalesce(func.sum(own["tokens"] * own["weight"]), 0)
    return to_sql(select_documents({"total": total}).where(_sources.has_text))


def tokens_without_text(connection: Connection) -> int:
    """How many counted tokens are in no kept text."""
    ((_, tokens, *_),) = run_query(connection, "sizes")
    return int(tokens - connection.value(_kept_tokens_sql()))


def lack_of_text(connection: Connection) -> str | None:
    """Why the kept text cannot stand for the whole store, if it cannot."""
    missed, has_text = tokens_without_text(connection), connection.rows(f"{_KEPT} LIMIT 1")
    if has_text and not missed:
        return None
    lack = f"which lacks {missed:,} of the tokens" if has_text else "and there is none"
    return (
        f"the kept text, {lack}: only files and text with a source name are kept, and not with "
        "--no-keep-text"
    )


def _labelled(kept: dict[int, str | None], corpus: str | Iterable[str]) -> list[int]:
    is_list = isinstance(corpus, Iterable) and not isinstance(corpus, str)
    wanted = list(corpus) if is_list else [str(corpus)]
    if not wanted:
        raise OptionError("The list of corpus labels is empty. Name one, or leave the list out.")
    labels = sorted(set(filter(None, kept.values())))
    for label in wanted:
        if label not in labels:
            raise OptionError(
                f"No kept text has the corpus label {label!r}. Labels here: "
                f"{', '.join(labels) or 'none; give one with `ingest --corpus`'}."
            )
    return [source for source, label in kept.items() if label in wanted]


class KeptText:
    """The documents that meet a condition and have some corpus labels, or all that have text.

    They are in the order of ingest, with their values of `field`.
    """

    def __init__(
        self,
        connection: Connection,
        where: str | None = None,
        corpus: Labels = None,
        field: str | None = None,
    ) -> None:
        self.connection = connection
        kept = dict(connection.rows(_KEPT))
        if not kept and ((where, field) == (None, None) or tokens_without_text(connection)):
            raise OptionError(
                f"The store {connection.name} keeps no text to search. Ingest files, or text with "
                "a source name, into a store that was not made with --no-keep-text."
            )
        chosen = chosen_documents(connection, where, field)
        chosen = chosen[(chosen.tokens > 0) & (chosen.weights > 0)]
        if where is not None:  # A figure from some of them would pass for that of all.
            require_kept_text(connection, chosen)
        sources = list(kept) if corpus is None else _labelled(kept, corpus)
        self.documents = chosen[np.isin(chosen.sources, sources)]
        self._ends = np.cumsum(self.documents.tokens + self.documents.sentences)
        self._is_weighted = bool((self.documents.weights != 1).any())
        self._is_whole = where is None and corpus is None
        self._held: list[Ids] | None = None

    def hold(self, most_bytes: int) -> None:
        """Keep the text in memory for several passes, unless it is too large."""
        if self._held is None and 4 * self._ends.max(initial=0) <= most_bytes:
            self._held = list(self.blocks())

    def owners(self, positions: Numbers) -> Numbers:
        """The place in `documents` of each of these positions in the stream."""
        return np.searchsorted(self._ends, positions, "right")

    def weights(self, positions: Numbers) -> Numbers:
        """How many times the token at each of these positions counts."""
        if not self._is_weighted:
            return np.ones(len(positions), np.int64)
        return self.documents.weights[self.owners(positions)]

    def extents(self, owners: Numbers) -> tuple[Numbers, Numbers]:
        """Where each of these `documents` starts in the stream, and where the next does."""
        stops = self._ends[owners]
        return stops - self.documents.tokens[owners] - self.documents.sentences[owners], stops

    def blocks(self) -> Iterator[Ids]:
        """The stream, in which `END_ID` follows each sentence. A block may end inside one.

        Small sources are joined, since numpy's cost per call would outweigh their text.
        """
        reuse_freed_memory()
        parts, size = [], 0
        for part, _ in document_text(self.connection, self.documents):
            parts.append(part)
            size += len(part)
            if size >= _BLOCK_TOKENS:
                yield np.concatenate(parts) if len(parts) > 1 else part
                parts, size = [], 0
        if parts:
            yield np.concatenate(parts)

    def weighted_blocks(self) -> Iterator[tuple[Ids, Numbers]]:
        """Each block, with how many times each of its tokens counts."""
        position = 0
        for block in self._held or self.blocks():
            if self._is_weighted:
                yield block, self.weights(np.arange(position, position + len(block)))
            else:
                yield block, np.broadcast_to(np.int64(1), len(block))
            position += len(block)

    def warn_if_partial(self) -> None:
        """Say so if the whole store was asked for, and some of its text was not kept."""
        if self._is_whole and (missed := tokens_without_text(self.connection)) > 0:
            note = f"{NOT_SEARCHED}: the store counted {missed:,} of its tokens with no text kept."
            warn(note)

    def word_counts(self) -> Numbers:
        """How often each id occurs."""
        counts = np.zeros(id_limit(self.connection), np.int64)
        for block, weights in self.weighted_blocks():
            np.add.at(counts, block, weights)
        counts[START_ID] = counts[END_ID]
        return counts

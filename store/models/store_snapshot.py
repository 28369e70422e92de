"""The `Snapshot` of a store."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from ..database.handle import Database
from ..database.read.batch import TextEvidence
from ..database.read.point import fetch_state, fetch_vocabulary, fetch_word_counts
from ..database.read.remembered import for_revision
from ..database.sqlite.connection import Connection
from ..database.tables.counts import fetch_aggregates
from ..database.tables.words import (
    commonest_starting,
    joined_words,
    next_characters,
    spell,
    token_ids,
)
from ..runtime.cache import BoundedCache
from .vocabulary import ANY_COUNT, CountedVocabulary

T = TypeVar("T")


class _Memory:
    """What has been read from one revision of a store, shared by all its models."""

    def __init__(self) -> None:
        self.vocabulary: CountedVocabulary | None = None
        self.answers = BoundedCache[Hashable, Any](20_000)
        self.ids = BoundedCache[str, int](50_000)
        self.words = BoundedCache[int, str](50_000)
        self.known = BoundedCache[str, int](200_000)


class StoreSnapshot:
    """One store at one revision."""

    def __init__(self, database: Database, connection: Connection) -> None:
        self.database = self.origin = database
        self.connection = connection
        self.stamp, self.revision, self.vocabulary_size = fetch_state(connection)
        self._latest: tuple[list[str], TextEvidence] | None = None
        self._memory = for_revision(database, self.stamp, _Memory)

    def remembered(self, key: Hashable, fetch: Callable[[], T]) -> T:
        entries = self._memory.answers.entries()
        if key not in entries:
            entries[key] = fetch()
        found: T = entries[key]
        return found

    def ids(self, tokens: list[str]) -> list[int]:
        """That of `<unk>` for a word that the store lacks."""
        known = self._memory.ids.entries()
        try:
            return [known[token] for token in tokens]
        except KeyError:
            ids: list[int] = token_ids(self.connection, tokens, known).tolist()
            return ids

    def words(self, ids: list[int]) -> list[str]:
        known = self._memory.words.entries()
        if missing := [word for word in ids if word not in known]:
            found = spell(self.connection, missing)
            known.update(zip(missing, found, strict=True))
            self._memory.ids.entries().update(zip(found, missing, strict=True))
        return [known[word] for word in ids]

    def evidence(self, tokens: list[str]) -> TextEvidence:
        """Models that score the same batch in turn share what was fetched for it."""
        if not self._latest or self._latest[0] is not tokens:
            ids = token_ids(self.connection, tokens, self._memory.ids.entries())
            self._latest = tokens, TextEvidence(self.database, self.connection, self.stamp, ids)
        return self._latest[1]

    def vocabulary(self) -> CountedVocabulary:
        if not self._memory.vocabulary:
            self._memory.vocabulary = CountedVocabulary(*fetch_vocabulary(self.connection))
        return self._memory.vocabulary

    def tokens(self) -> int:
        def fetch() -> int:
            unigrams, empty = self.database.tables(1), np.zeros((0, 1), np.int32)
            return int(fetch_aggregates(self.connection, unigrams, ("count",), empty)[0, 0])

        return self.remembered("tokens", fetch)

    def counts(self, words: list[str]) -> dict[str, int]:
        return fetch_word_counts(self.connection, self.database.tables(1), words)

    def known_among(self, words: set[str]) -> set[str]:
        known = self._memory.known.entries()
        new = words.difference(known)
        known.update(self.counts(list(new)))
        return words - new.difference(known)

    def seen_words(self, least: int = 0, most: int = ANY_COUNT) -> str:
        return joined_words(self.connection, self.database.tables(1), least, most)

    def next_characters(self, prefix: str) -> list[str]:
        return self.remembered(
            ("characters", prefix), lambda: next_characters(self.connection, prefix)
        )

    def commonest_starting(self, prefixes: list[str], limit: int) -> list[str]:
        return commonest_starting(self.connection, self.database.tables(1), prefixes, limit)

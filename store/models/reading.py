"""One look at any number of stores, each held at one revision, and of frozen models."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from functools import cached_property
from typing import Any, Protocol, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..database.handle import Database
from ..database.read.batch import TextEvidence
from ..database.read.followers import counts_after
from ..database.read.point import fetch_state, fetch_vocabulary
from ..database.sqlite.connection import Connection
from ..database.tables.counts import fetch_aggregates
from ..database.tables.words import joined_words, next_characters, prefix_range
from ..runtime.cache import BoundedCache

T = TypeVar("T")

ANY_COUNT = 2**63 - 1


class Vocabulary:
    """The words that a distribution covers, in the order of its array."""

    def __init__(self, words: list[str]) -> None:
        self.words = words

    @cached_property
    def places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}


class CountedVocabulary(Vocabulary):
    def __init__(self, words: list[str], ids: NDArray[np.int64], counts: NDArray[np.int64]) -> None:
        super().__init__(words)
        self.ids, self.counts = ids, counts
        self._starting = BoundedCache[str, NDArray[np.intp]](2000)

    def starting_with(self, prefix: str) -> NDArray[np.intp]:
        """The places of the words with a prefix, commonest first."""
        remembered = self._starting.entries()
        if prefix not in remembered:
            if prefix:
                spelled, places = self._by_spelling
                lowest, highest = prefix_range(prefix)
                places = places[bisect_left(spelled, lowest) : bisect_right(spelled, highest)]
            else:
                places = np.arange(len(self.words))
            remembered[prefix] = places.take(np.argsort(-self.counts.take(places), kind="stable"))
        return remembered[prefix]

    @cached_property
    def _by_spelling(self) -> tuple[list[str], NDArray[np.intp]]:
        places = sorted(range(len(self.words)), key=self.words.__getitem__)
        return [self.words[place] for place in places], np.array(places)


class Snapshot(Protocol):
    """The words of one store at one revision, or of one frozen model."""

    stamp: int
    vocabulary_size: int

    @property
    def origin(self) -> "Origin": ...

    def vocabulary(self) -> CountedVocabulary: ...

    def tokens(self) -> int: ...

    def counts(self, words: list[str]) -> dict[str, int]:
        """How often each word occurs. Words that are not in the vocabulary are left out."""

    def known_among(self, words: set[str]) -> set[str]:
        """Those that are in the vocabulary."""

    def seen_words(self, least: int = 0, most: int = ANY_COUNT) -> str:
        """The words with a count in this range, oldest first, each with a space after it."""

    def next_characters(self, prefix: str) -> list[str]: ...


# Where a model's words come from. What never changes is its own snapshot.
Origin = Database | Snapshot


class _Memory:
    """What has been read from one revision of a store, shared by all its models."""

    def __init__(self, stamp: int) -> None:
        self.stamp = stamp
        self.vocabulary: CountedVocabulary | None = None
        self.answers = BoundedCache[Hashable, Any](20_000)
        self.known = BoundedCache[str, int](200_000)


_memories: WeakKeyDictionary[Database, _Memory] = WeakKeyDictionary()


class StoreSnapshot:
    """One store at one revision."""

    def __init__(self, database: Database, connection: Connection) -> None:
        self.database = self.origin = database
        self.connection = connection
        self.stamp, self.revision, self.vocabulary_size = fetch_state(connection)
        self._latest: tuple[list[str], TextEvidence] | None = None
        memory = _memories.get(database)
        if not memory or memory.stamp != self.stamp:
            memory = _memories[database] = _Memory(self.stamp)
        self._memory = memory

    def remembered(self, key: Hashable, fetch: Callable[[], T]) -> T:
        entries = self._memory.answers.entries()
        if key not in entries:
            entries[key] = fetch()
        found: T = entries[key]
        return found

    def evidence(self, tokens: list[str]) -> TextEvidence:
        """Models that score the same batch in turn share what was fetched for it."""
        if not self._latest or self._latest[0] is not tokens:
            order = self.database.settings.order
            self._latest = tokens, TextEvidence(self.connection, order, tokens)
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
        found = counts_after(self.connection, self.database.settings.order, ("count",), [], words)
        return {word: count for word, (count,) in found.items()}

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


class ReadScope(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._snapshots: dict[Database, StoreSnapshot] = {}

    def of_store(self, database: Database) -> StoreSnapshot:
        if database not in self._snapshots:
            connection = self.enter_context(database.reading())
            self._snapshots[database] = StoreSnapshot(database, connection)
        return self._snapshots[database]

    def of(self, origin: Origin) -> Snapshot:
        return self.of_store(origin) if isinstance(origin, Database) else origin

"""One look at any number of stores, each held at one revision, and of frozen models."""

from contextlib import ExitStack
from functools import cache
from typing import TYPE_CHECKING, Protocol, TypeAlias, TypeGuard, cast

from .vocabulary import ANY_COUNT, CountedVocabulary

if TYPE_CHECKING:  # Only a model that reads a store is to load SQLAlchemy.
    from ..database.handle import Database
    from .store_snapshot import StoreSnapshot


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

    def commonest_starting(self, prefixes: list[str], limit: int) -> list[str]:
        """The commonest words that have one of the prefixes, none of which starts another."""


# Where a model's words come from. What never changes is its own snapshot.
Origin: TypeAlias = "Database | Snapshot"


def is_store(origin: Origin) -> TypeGuard["Database"]:
    return getattr(origin, "origin", None) is not origin


@cache
def _snapshot_class() -> type["StoreSnapshot"]:
    from .store_snapshot import StoreSnapshot

    return StoreSnapshot


class ReadScope(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._snapshots: dict[Database, StoreSnapshot] = {}

    def of_store(self, database: "Database") -> "StoreSnapshot":
        if database not in self._snapshots:
            connection = self.enter_context(database.reading())
            self._snapshots[database] = _snapshot_class()(database, connection)
        return self._snapshots[database]

    def of(self, origin: Origin) -> Snapshot:
        return self.of_store(origin) if is_store(origin) else cast(Snapshot, origin)

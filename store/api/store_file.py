"""The methods of `Store` that open, close, copy and check its file."""

import os
from collections.abc import Iterable
from typing import Self

from ..corpus.wordlists import WordList
from ..database.handle import DEFAULT_TIMEOUT, Database
from ..database.write.create import create_store
from ..files.paths import PathLike
from ..maintenance import backup
from ..maintenance.check import check
from ..maintenance.repair import repair
from ..runtime.memory import DEFAULT_MEMORY, Budget
from ..runtime.progress import Progress, silent


class StoreFile:
    def __init__(self, database: Database) -> None:
        self._database = database

    @classmethod
    def create(
        cls,
        path: PathLike,
        order: int | None = None,
        exist_ok: bool = False,
        tokenizer: str | None = None,
        lowercase: bool | None = None,
        keep_text: bool | None = None,
        *,
        pattern: str | None = None,
        language: str | None = None,
        map_digits: bool | None = None,
        drop: str | Iterable[str] | None = None,
        vocabulary: WordList | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Self:
        """Make a store: by default of order 3, with the `words` tokenizer, keeping case and text.

        `drop` chooses among punctuation, fillers, fragments and repeats. `vocabulary`, a list of
        words or a file of them, fixes the words; all others count as `<unk>`.

        With `exist_ok`, an existing store is opened. An option left out then takes the store's
        value, and one that conflicts with it is refused.
        """
        options = {
            "order": order,
            "tokenizer": tokenizer,
            "lowercase": lowercase,
            "keep_text": keep_text,
            "pattern": pattern,
            "language": language,
            "map_digits": map_digits,
            "drop": drop,
        }
        name = os.fspath(path)
        return cls(create_store(name, options, vocabulary, exist_ok=exist_ok, timeout=timeout))

    @classmethod
    def open(
        cls, path: PathLike, readonly: bool = False, *, timeout: float = DEFAULT_TIMEOUT
    ) -> Self:
        """Open an existing store. A call waits up to `timeout` seconds for another writer."""
        return cls(Database.open(os.fspath(path), readonly=readonly, timeout=timeout))

    @property
    def order(self) -> int:
        return self._database.settings.order

    def backup(self, path: PathLike, *, progress: Progress = silent) -> None:
        """Copy one revision of the store to a new file, while others go on using it."""
        backup.backup(self._database, os.fspath(path), progress)

    def compact(self) -> int:
        """Give the store's free space back to the disk. Return how many bytes that was."""
        return backup.compact(self._database)

    def check(self, *, progress: Progress = silent) -> None:
        """Raise `DamagedStoreError` if a page is damaged, or the counts and figures disagree."""
        check(self._database, progress)

    def repair(self, *, memory: int = DEFAULT_MEMORY, progress: Progress = silent) -> list[str]:
        """Rebuild what `check` finds wrong, and return its findings. All is mended, or nothing."""
        return repair(self._database, Budget(memory), progress)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Store {self._database.pool.name!r}, order {self.order}>"

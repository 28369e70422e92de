"""An open store: its connections and its settings."""

import os
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

from ..errors import OptionError, ReadOnlyError, StoreFileError
from ..text.databases import COMPANION_SUFFIXES, belongs_to_database
from ..text.drafts import clear_abandoned
from ..text.dropping import checked_kinds
from ..text.wordlists import WordList, listed_words, read_words
from . import commits, journal
from .pool import MEMORY, Pool
from .schema import OrderTables, order_tables
from .session import Session
from .settings import Settings, checked_order, read_settings, write_settings
from .transactions import Transactions
from .versions import CURRENT_FORMAT, known_format, migrate, require_upgradable, stored_format
from .vocabulary import VocabularyWriter, spellings

DEFAULT_TIMEOUT = 60.0


class Database(Transactions):
    def __init__(self, pool: Pool, options: dict[str, Any] | None = None) -> None:
        """`options` are those that the store must have been made with."""
        super().__init__(pool)
        with self.reading() as session:
            if not (found := stored_format(session)):
                raise StoreFileError(f"{pool.name} is an empty file. Ingest text to make a store.")
            self.settings = read_settings(session)
            self.settings.require(options or {}, pool.name)
            if found != CURRENT_FORMAT and not pool.readonly:
                require_upgradable(session, found)
        self.tokenizer = self.settings.make_tokenizer()
        self.folder = pool.path.parent if pool.path else None
        # Also runs when the handle is dropped, or Python exits, without close().
        self.close = weakref.finalize(self, _close, pool)
        try:
            if found != CURRENT_FORMAT and not (not pool.readonly and self._upgrade()):
                pool.close_idle()
                pool.has_stand_ins = True
        except BaseException:
            self.close()
            raise

    @classmethod
    def open(cls, name: str, *, readonly: bool, timeout: float) -> Self:
        if name == MEMORY or not os.path.exists(name):  # noqa: PTH110 (Path's can raise)
            raise StoreFileError(
                f"There is no store at {name}. Check the path, or make one with "
                "`ngramstore ingest` or Store.create()."
            )
        pool = Pool(name, readonly=readonly, timeout=timeout)
        try:
            return cls(pool)
        except BaseException:
            pool.close()
            raise

    @classmethod
    def create(
        cls,
        name: str,
        options: dict[str, Any],
        vocabulary: WordList | None = None,
        *,
        exist_ok: bool,
        timeout: float,
        draft: Path | None = None,
    ) -> Self:
        """An option that is None is left out. A `draft` is where the file is for now."""
        options = {option: value for option, value in options.items() if value is not None}
        if "drop" in options:
            options["drop"] = checked_kinds(options["drop"])
        if "pattern" in options:
            options = {"tokenizer": "regex", **options}
        if vocabulary is not None:
            options = {**options, "fixed_vocabulary": True}
            vocabulary = read_words(vocabulary)
        settings = Settings(**options)
        if name.endswith(COMPANION_SUFFIXES) and belongs_to_database(name.rpartition("-")[0]):
            raise StoreFileError(f"SQLite needs the name {name} for a journal. Choose another.")
        pool = Pool(name, create=True, timeout=timeout, draft=draft)
        try:
            is_new = _create_if_empty(Transactions(pool), settings, vocabulary)
            if not is_new and not exist_ok:
                raise StoreFileError(
                    f"The store {name} already exists. Use Store.open(), or pass exist_ok=True."
                )
            if is_new and pool.path and not draft:
                clear_abandoned(pool.path.parent)  # An earlier try may have been killed.
            pool.create = False
            database = cls(pool, options)
            if vocabulary is not None and not is_new:
                database._require_vocabulary(vocabulary)
        except BaseException:
            pool.close()
            raise
        return database

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the file anew."""
        pool = self.pool
        if not pool.path:
            raise StoreFileError("Cannot pickle a store that is in memory. Keep it in a file.")
        return partial(self.open, readonly=pool.readonly, timeout=pool.timeout), (str(pool.path),)

    @contextmanager
    def writing(self, *, wal: bool = True) -> Iterator[Session]:
        with super().writing(wal=wal) as session:
            known_format(session)  # A newer version may have upgraded it since it was opened.
            yield session
            if not self.pool.is_draft:
                commits.begun.add(self.pool.name)

    def tables(self, n: int) -> OrderTables:
        return order_tables(n, self.settings.order)

    def checked_order(self, order: Any) -> int:
        return checked_order(order, self.settings.order, "this store counts")

    def _upgrade(self) -> bool:
        """Migrate in one transaction, unless the file or its folder is read-only."""
        try:
            with super().writing() as session:
                if known_format(session) != CURRENT_FORMAT:  # Or another process got there first.
                    migrate(session, self.settings.order)
        except ReadOnlyError:
            return False
        return True

    def _require_vocabulary(self, words: Sequence[str]) -> None:
        with self.reading() as session:
            if set(spellings(session).values()) != set(listed_words(words, self.tokenizer)):
                raise OptionError(
                    f"The store {self.pool.name} was made with another word list. Leave the list "
                    "out, or make a new store."
                )


def _create_if_empty(
    transactions: Transactions, settings: Settings, vocabulary: Sequence[str] | None
) -> bool:
    with transactions.reading() as session:
        if stored_format(session):
            return False
    with transactions.writing(wal=False) as session:
        if stored_format(session):  # Another process got there first.
            return False
        migrate(session, settings.order)
        write_settings(session, settings)
        if vocabulary is not None:
            VocabularyWriter(session).enlist(listed_words(vocabulary, settings.make_tokenizer()))
    return True


def _close(pool: Pool) -> None:
    pool.close()
    if pool.path and not pool.is_draft:
        journal.put_to_rest(pool.path, readonly=pool.readonly)

"""An open store: its connections and its settings."""

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Self

from ..errors import ReadOnlyError, StoreFileError
from ..runtime import commits
from .schema import OrderTables, order_tables
from .settings import Settings, checked_order, read_settings
from .sqlite import journal
from .sqlite.connection import Connection
from .sqlite.migrate import (
    CURRENT_FORMAT,
    known_format,
    migrate,
    require_upgradable,
    set_stand_ins,
    stored_format,
)
from .sqlite.pool import MEMORY, Pool
from .sqlite.transactions import Transactions

DEFAULT_TIMEOUT = 60.0


class Database(Transactions):
    def __init__(self, pool: Pool, options: dict[str, Any] | None = None) -> None:
        """`options` are those that the store must have been made with."""
        super().__init__(pool)
        # The stamp of the last revision that a count was read from.
        self.counted_stamp: int | None = None
        with self.reading() as connection:
            if not (found := stored_format(connection)):
                raise StoreFileError(f"{pool.name} is an empty file. Ingest text to make a store.")
            self.settings = read_settings(connection)
            self.settings.require(options or {}, pool.name)
            if found != CURRENT_FORMAT:
                connection.schema, connection.may_skip_transaction = None, False
                if not pool.readonly:
                    require_upgradable(connection, found)
        self.tokenizer = self.settings.make_tokenizer()
        self.folder = pool.path.parent if pool.path else None
        # Also runs when the handle is dropped, or Python exits, without close().
        self.close = weakref.finalize(self, journal.close, pool)
        try:
            if found != CURRENT_FORMAT and not pool.readonly:
                self._upgrade()
        except BaseException:
            self.close()
            raise
        pool.adapt = partial(_adapt, self.settings)

    @classmethod
    def open(cls, name: str, *, readonly: bool, timeout: float | None) -> Self:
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

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the file anew."""
        pool = self.pool
        if not pool.path:
            raise StoreFileError("Cannot pickle a store that is in memory. Keep it in a file.")
        return partial(self.open, readonly=pool.readonly, timeout=pool.timeout), (str(pool.path),)

    @contextmanager
    def writing(self, *, wal: bool = True) -> Iterator[Connection]:
        with super().writing(wal=wal) as connection:
            if known_format(connection) != CURRENT_FORMAT:
                raise ReadOnlyError(
                    f"The store {self.pool.name} has an older format, and is read-only until it is "
                    "upgraded. Open it again, with write permission on the file and its folder."
                )
            if (schema := connection.value("PRAGMA schema_version")) != connection.schema:
                _adapt(self.settings, connection)
                connection.schema, connection.may_skip_transaction = schema, True
            yield connection
            if not self.pool.is_draft:
                commits.begun.add(self.pool.name)

    def follow(self, settings: Settings) -> None:
        """Take up the settings that this handle has just written."""
        self.settings, self.tokenizer = settings, settings.make_tokenizer()
        self.pool.adapt = partial(_adapt, settings)

    def tables(self, n: int) -> OrderTables:
        return order_tables(n, self.settings.order)

    def checked_order(self, order: Any) -> int:
        return checked_order(order, self.settings.order, "this store counts")

    def _upgrade(self) -> None:
        """Migrate in one transaction, unless the file or its folder is read-only."""
        with suppress(ReadOnlyError), super().writing() as connection:
            if known_format(connection) != CURRENT_FORMAT:  # Or another process got there first.
                migrate(connection, self.settings.order)


def _adapt(settings: Settings, connection: Connection) -> None:
    """Follow an upgrade or a restore, unless the store now reads text in another way."""
    set_stand_ins(connection, known_format(connection))
    if read_settings(connection) != settings:
        raise StoreFileError(
            f"The store {connection.name} was replaced by one with another order or tokenizer "
            "while it was open. Open it again."
        )

"""An open store: its connections and its settings."""

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Self

from ..errors import ReadOnlyError, StoreFileError
from ..runtime import commits
from .schema import OrderTables, order_tables
from .settings import checked_order, read_settings
from .sqlite import journal
from .sqlite.connection import Connection
from .sqlite.migrate import CURRENT_FORMAT, known_format, migrate, require_upgradable, stored_format
from .sqlite.pool import MEMORY, Pool
from .sqlite.transactions import Transactions

DEFAULT_TIMEOUT = 60.0


class Database(Transactions):
    def __init__(self, pool: Pool, options: dict[str, Any] | None = None) -> None:
        """`options` are those that the store must have been made with."""
        super().__init__(pool)
        with self.reading() as connection:
            if not (found := stored_format(connection)):
                raise StoreFileError(f"{pool.name} is an empty file. Ingest text to make a store.")
            self.settings = read_settings(connection)
            self.settings.require(options or {}, pool.name)
            if found != CURRENT_FORMAT and not pool.readonly:
                require_upgradable(connection, found)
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

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the file anew."""
        pool = self.pool
        if not pool.path:
            raise StoreFileError("Cannot pickle a store that is in memory. Keep it in a file.")
        return partial(self.open, readonly=pool.readonly, timeout=pool.timeout), (str(pool.path),)

    @contextmanager
    def writing(self, *, wal: bool = True) -> Iterator[Connection]:
        with super().writing(wal=wal) as connection:
            known_format(connection)  # A newer version may have upgraded it since it was opened.
            yield connection
            if not self.pool.is_draft:
                commits.begun.add(self.pool.name)

    def tables(self, n: int) -> OrderTables:
        return order_tables(n, self.settings.order)

    def checked_order(self, order: Any) -> int:
        return checked_order(order, self.settings.order, "this store counts")

    def _upgrade(self) -> bool:
        """Migrate in one transaction, unless the file or its folder is read-only."""
        try:
            with super().writing() as connection:
                if (
                    known_format(connection) != CURRENT_FORMAT
                ):  # Or another process got there first.
                    migrate(connection, self.settings.order)
        except ReadOnlyError:
            return False
        return True


def _close(pool: Pool) -> None:
    pool.close()
    if pool.path and not pool.is_draft:
        journal.put_to_rest(pool.path, readonly=pool.readonly)

"""Read and write transactions. Every write takes the one path here."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ...errors import BusyError, ReadOnlyError
from . import journal
from .connection import Connection
from .migrate import drop_stale_stand_ins
from .pool import Pool


class Transactions:
    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self._writer: int | None = None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Everything read in the block comes from one revision."""
        connection = self.pool.take()
        # In memory there is one connection, so a caller's generator may be inside a transaction.
        is_outermost = not connection.driver.in_transaction
        try:
            if is_outermost:
                connection.rows("BEGIN")
                if self.pool.has_stand_ins:
                    drop_stale_stand_ins(connection)
            yield connection
        finally:
            if is_outermost:
                connection.roll_back()
            self.pool.give_back(connection)

    @contextmanager
    def writing(self, *, wal: bool = True) -> Iterator[Connection]:
        """Commit the whole block, or none of it."""
        if self.pool.readonly:
            raise ReadOnlyError(
                f"The store {self.pool.name} was opened read-only. Open it without readonly=True."
            )
        connection = self.pool.take()
        try:
            if connection.driver.in_transaction or self._writer == threading.get_ident():
                raise BusyError(
                    f"The store {self.pool.name} is busy with the call that is reading these "
                    "sentences. Collect them in a list first."
                )
            try:
                connection.rows("PRAGMA temp_store = MEMORY")  # For the journals of statements.
                journal.begin_writing(connection, self.pool, wal=wal)
                self._writer = threading.get_ident()
                try:
                    yield connection
                finally:
                    self._writer = None
                connection.rows("COMMIT")
            finally:
                connection.roll_back()
                connection.rows("PRAGMA temp_store = DEFAULT")
            journal.checkpoint_if_large(connection, self.pool)
        finally:
            self.pool.give_back(connection)

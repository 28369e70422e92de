"""Read and write transactions. Every write takes the one path here."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import BusyError, ReadOnlyError
from . import journal
from .pool import Pool
from .session import Session
from .versions import drop_stale_stand_ins


class Transactions:
    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self._writer: int | None = None

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """Everything read in the block comes from one revision."""
        session = self.pool.take()
        # In memory there is one connection, so a caller's generator may be inside a transaction.
        is_outermost = not session.driver.in_transaction
        try:
            if is_outermost:
                session.rows("BEGIN")
                if self.pool.has_stand_ins:
                    drop_stale_stand_ins(session)
            yield session
        finally:
            if is_outermost:
                session.roll_back()
            self.pool.give_back(session)

    @contextmanager
    def writing(self, *, wal: bool = True) -> Iterator[Session]:
        """Commit the whole block, or none of it."""
        if self.pool.readonly:
            raise ReadOnlyError(
                f"The store {self.pool.name} was opened read-only. Open it without readonly=True."
            )
        session = self.pool.take()
        try:
            if session.driver.in_transaction or self._writer == threading.get_ident():
                raise BusyError(
                    f"The store {self.pool.name} is busy with the call that is reading these "
                    "sentences. Collect them in a list first."
                )
            try:
                session.rows("PRAGMA temp_store = MEMORY")  # For the journals of statements.
                journal.begin_writing(session, self.pool, wal=wal)
                self._writer = threading.get_ident()
                try:
                    yield session
                finally:
                    self._writer = None
                session.rows("COMMIT")
            finally:
                session.roll_back()
                session.rows("PRAGMA temp_store = DEFAULT")
            journal.checkpoint_if_large(session, self.pool)
        finally:
            self.pool.give_back(session)

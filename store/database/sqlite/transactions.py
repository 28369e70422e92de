"""Read and write transactions. Every write takes the one path here."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ...errors import BusyError, OptionError, ReadOnlyError
from . import journal
from .connection import Connection
from .pool import Pool


class Transactions:
    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.reading = pool.reading
        pool.after_read = journal.finish_erasing

    @contextmanager
    def writing(self, *, wal: bool = True) -> Iterator[Connection]:
        """Commit the whole block, or none of it."""
        pool = self.pool
        if pool.readonly:
            raise ReadOnlyError(
                f"The store {pool.name} was opened read-only. Open it without readonly=True."
            )
        if pool.writer == threading.get_ident():
            raise BusyError(
                f"The store {pool.name} is busy with the call that is reading these "
                "sentences. Collect them in a list first."
            )
        connection = pool.lend_to_write()
        try:
            # For the journals of statements. It also drops any temporary views.
            connection.set("temp_store", "MEMORY")
            if connection.has_stand_ins:
                connection.schema, connection.may_skip_transaction = None, False
            journal.begin_writing(connection, pool, wal=wal)
            pool.writer = threading.get_ident()
            try:
                yield connection
            finally:
                pool.writer = None
            if connection.driver.is_wal and pool.is_stale(connection):
                raise pool.overwritten()
            connection.rows("COMMIT")
            pool.require_in_place()
        finally:
            try:
                connection.roll_back()
                connection.set("temp_store", "DEFAULT")
            finally:
                pool.receive(connection)
        if connection.driver.is_wal:
            journal.checkpoint_if_large(pool)

    def rest_in(self, mode: str) -> None:
        if not isinstance(mode, str) or mode.lower() not in journal.RESTING_MODES:
            raise OptionError(f"There is no journal mode {mode!r}. Choose wal or delete.")
        with self.writing() as connection:
            connection.set("application_id", journal.RESTING_MODES[mode.lower()])

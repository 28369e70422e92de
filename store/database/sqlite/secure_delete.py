"""Clearing deleted words out of the file's bytes."""

import os
from collections.abc import Sequence

from ..schema import source_records, word_classes, words
from . import journal
from .connection import Connection
from .pool import Pool


def rewrite_tables_of_text(connection: Connection, others: Sequence[str]) -> None:
    """Write the tables that hold words and names afresh.

    `secure_delete` zeroes a row where it stands, but not the copies that it left in the unused
    parts of pages as the tree was balanced. Emptying a table zeroes all its pages. The
    copy waits in the store's own file, since a temporary table would be held in memory.
    """
    copy = f"main.ngramstore_{os.urandom(8).hex()}"
    for table in (words.name, source_records.name, word_classes.name, *others):
        connection.rows(f"CREATE TABLE {copy} AS SELECT * FROM main.{table} WHERE 0")
        for source, target in ((f"main.{table}", copy), (copy, f"main.{table}")):
            # OR FAIL needs no journal for the statement, which would be held in memory too.
            connection.rows(f"INSERT OR FAIL INTO {target} SELECT * FROM {source}")
            connection.rows(f"DELETE FROM {source}")
        connection.rows(f"DROP TABLE {copy}")


def empty_log(pool: Pool) -> None:
    """Overwrite the old pages, in the file and in the WAL: now, or once no read needs them."""
    if pool.path and not pool.is_draft:
        journal.erase_wal(pool)

"""Clearing deleted words and names out of the file's bytes.

`secure_delete` zeroes a row where it stands, but not the copies that it left in the unused parts
of pages as the tree was balanced. Writing a table afresh clears those, at a cost that grows with
the table, so a small erasure looks first. Among the words it looks for those that went. Any other
table may hold copies of a row as it was before an edit, so there a copy of anything is enough.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from sqlalchemy import func, select, update

from ...errors import NgramStoreError
from ..handle import Database
from ..schema import document_rows, source_records, store_info, word_classes, words
from ..sqlite import raw
from ..sqlite.connection import PARAMETER, Connection, to_sql
from ..sqlite.journal import erase_wal, is_all_in_file

TABLES_OF_WORDS = words.name, word_classes.name

# Below this many words, sources and records, writing the tables afresh is as quick as looking.
_FEWEST_ROWS = 10_000
# Looking keeps a descriptor of the file open.
_MOST_FILES = 32
# A copy may have lost either end. It is known by this many bytes, or by fewer at the very edge.
_TELLING_BYTES, _TELLING_AT_EDGE = 8, 4

_OWED = to_sql(select(store_info.c.owes_rewrite))
_SET_OWED = to_sql(update(store_info).values(owes_rewrite=PARAMETER))
_LAST_IDS = (select(func.max(t.c.id)).scalar_subquery() for t in (source_records, document_rows))
_SIZE = to_sql(select(sum((func.ifnull(n, 0) for n in _LAST_IDS), store_info.c.vocabulary_size)))
_DEFINITION = "SELECT sql FROM main.sqlite_master WHERE type = 'table' AND name = ?"
_INDEXES = "SELECT sql FROM main.sqlite_master WHERE type = 'index' AND tbl_name = ? AND sql > ''"
# A user's own index may be written in any way. Without its twin, the copying is only slower.
_OWN_INDEX = re.compile(r'CREATE INDEX \w+ ON \w+ (\([\w", ]+\)(?: WHERE [\w" ]+)?)')
_ROOTS = "SELECT rootpage FROM main.sqlite_master WHERE tbl_name = ? AND rootpage > 0"


def is_owed(connection: Connection) -> bool:
    """Whether an earlier erasure was cut short before it had looked."""
    return bool(connection.value(_OWED))


def put_off(database: Database, connection: Connection) -> int | None:
    """Leave the rewriting to `rewrite_where_found`, if that can save time. Gives its ticket."""
    is_worth_it = connection.driver.is_wal and connection.value(_SIZE) >= _FEWEST_ROWS
    if is_worth_it and (database.pool.file in raw.kept_open or len(raw.kept_open) < _MOST_FILES):
        connection.rows(_SET_OWED, [ticket := int.from_bytes(os.urandom(7)) + 1])
        return ticket
    return None


def rewrite(connection: Connection, tables: Sequence[str]) -> None:
    for table in tables:
        write_afresh(connection, table)
    connection.rows(_SET_OWED, [None])


def write_afresh(connection: Connection, table: str, kept: str | None = None) -> None:
    """Copy out a table, or the rows of the query `kept`, and put them back.

    Emptying the table zeroes all its pages. The copy waits in the store's own file, since a
    temporary table would be held in memory.
    """
    copy = f"ngramstore_{os.urandom(8).hex()}"
    # Between tables of one definition, SQLite copies an index in its order. That needs no
    # searching, and no balancing, which would leave new copies.
    columns = connection.value(_DEFINITION, [table]).partition("(")[2]
    connection.rows(f"CREATE TABLE main.{copy} ({columns}")
    for number, (index,) in enumerate(connection.rows(_INDEXES, [table])):
        if own := _OWN_INDEX.fullmatch(index):
            connection.rows(f"CREATE INDEX main.{copy}_{number} ON {copy} {own[1]}")
    for source, target, rows in ((table, copy, kept), (copy, table, None)):
        # OR FAIL needs no journal for the statement, which would be held in memory too.
        rows = rows or f"SELECT * FROM main.{source}"
        connection.rows(f"INSERT OR FAIL INTO main.{target} {rows}")
        connection.rows(f"DELETE FROM main.{source}")
    connection.rows(f"DROP TABLE main.{copy}")


def rewrite_where_found(
    database: Database, ticket: int, tables: Sequence[str], dropped: list[str]
) -> None:
    """After the commit, once the WAL is empty. If this fails, the next revision rewrites them."""
    with suppress(NgramStoreError, OSError):
        with database.writing() as connection:
            if connection.value(_OWED) != ticket:  # Another revision has seen to it.
                return
            if is_all_in_file(database.pool, connection):
                tables = [table for table in tables if _has_copy(connection, table, dropped)]
            rewrite(connection, tables)
        if tables:
            erase_wal(database.pool)


def _has_copy(connection: Connection, table: str, dropped: list[str]) -> bool:
    if table not in TABLES_OF_WORDS:
        return any(map(raw.may_hold_values, _unused_parts(connection, table)))
    if not dropped:
        return False
    found = [part.strip(b"\0") for part in _unused_parts(connection, table)]
    spelled = [word.encode() for word in dropped]
    sizes = range(_TELLING_AT_EDGE, _TELLING_BYTES + 1)
    heads = tuple(word[:size] for word in spelled for size in sizes)
    tails = tuple(word[-size:] for word in spelled for size in sizes)
    if any(part.endswith(heads) or part.startswith(tails) for part in found):
        return True
    joined = b"\0".join(found)
    return any(w[:_TELLING_BYTES] in joined or w[-_TELLING_BYTES:] in joined for w in spelled)


def _unused_parts(connection: Connection, table: str) -> Iterator[bytes]:
    assert connection.driver.path
    page_size = connection.value("PRAGMA page_size")
    with raw.reading_bytes(connection.driver.path) as read:
        for (root,) in connection.rows(_ROOTS, [table]):
            yield from raw.unused_parts(read, page_size, root)

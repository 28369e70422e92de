"""Reading raw counts, with words as text."""

from collections.abc import Iterator
from contextlib import closing
from functools import cache
from itertools import chain

from sqlalchemy import select

from ...counting.tallies import Tally, stack
from ...errors import DamagedStoreError, InputError
from ...runtime.scratch import ScratchFile
from ...text.marks import FIXED_IDS
from ..handle import Database
from ..schema import order_tables, store_info
from ..sqlite.connection import to_sql
from ..tables.counts import count_pages, key_starts_with
from ..tables.words import spellings
from .point import word_id

_HELD_PAGES = 16


@cache
def _count_sql(n: int) -> str:
    tables = order_tables(n, n)
    matches = key_starts_with(tables.counts, [word_id] * tables.n)
    count = select(tables.counts.c["count"]).where(matches).scalar_subquery()
    return to_sql(select(count, store_info.c.stamp))


def count_of(database: Database, ngram: list[str]) -> int:
    if not 1 <= len(ngram) <= database.settings.order:
        raise InputError(
            f"Cannot count {ngram}: that is {len(ngram)} tokens, and this store counts from 1 to "
            f"{database.settings.order}. Ask for an n-gram of that length."
        )
    sql = _count_sql(len(ngram))
    count, stamp = database.pool.one_statement.rows(sql, ngram)[0]
    if stamp != database.counted_stamp:  # Only a transaction makes sure of the tokenizer.
        with database.reading() as connection:
            count, database.counted_stamp = connection.rows(sql, ngram)[0]
    return count or 0


def each_ngram(database: Database, n: int) -> Iterator[tuple[tuple[str, ...], int]]:
    """Copy one revision's rows out first: a read left open for the caller would stop writers."""
    held: list[Tally] = []
    with closing(ScratchFile(None)) as spilled:
        with database.reading() as connection:
            spelled = spellings(connection) | {id_: mark for mark, id_ in FIXED_IDS.items()}
            for page in count_pages(connection, database.tables(n)):
                (held if len(held) < _HELD_PAGES else spilled).append(stack(page[:n], page[n:]))
        for page in chain(held, spilled.read(range(len(spilled)))):
            *ids, counts = page.tolist()
            try:
                words = [list(map(spelled.__getitem__, place)) for place in ids]
            except KeyError:
                raise DamagedStoreError(
                    f"The store {database.pool.name} counts a word that it does not list. "
                    "Restore a copy."
                ) from None
            yield from zip(zip(*words, strict=True), counts, strict=True)

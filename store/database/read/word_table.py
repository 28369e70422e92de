"""Many of a store's words in one buffer, at a fraction of the memory that strings take."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from ...counting.tallies import Tally
from ...text.marks import START_ID, UNKNOWN_ID
from ...text.prefixes import prefix_range
from ..handle import Database
from ..schema import FREQUENT_WORD, order_tables, words
from ..sqlite.bulk import BatchStatement, Packed, batch_table, listing, parse_integers
from ..sqlite.connection import PARAMETER, Connection, to_sql
from ..tables.words import JOINED, SEPARATOR, word_pages
from .windows import word_counts

# As `word_pages` gives them.
Pages = Iterator[tuple[NDArray[np.int64], bytes]]

_LISTED = listing(words.c.id).add_columns(JOINED).where(words.c.id + 0 > UNKNOWN_ID)


class WordTable(NamedTuple):
    """The word of id w is `letters[offsets[w] : offsets[w + 1]]`, in UTF-8."""

    letters: bytearray
    offsets: NDArray[np.int64]
    is_counted: NDArray[np.bool_]

    def word(self, id_: int) -> str:
        return self.letters[self.offsets[id_] : self.offsets[id_ + 1]].decode()


def read_word_table(database: Database, connection: Connection) -> WordTable:
    is_counted = word_counts(database, connection) > 0
    letters, sizes = bytearray(), np.zeros(len(is_counted) + 1, np.int64)
    for ids, joined in word_pages(connection, START_ID):
        letters += joined.replace(SEPARATOR, b"")
        ends = np.flatnonzero(np.frombuffer(joined + SEPARATOR, np.uint8) == ord(SEPARATOR))
        sizes[ids + 1] = np.diff(ends, prepend=-1) - 1
    return WordTable(letters, sizes.cumsum(), is_counted)


def frequent_ids(connection: Connection) -> NDArray[np.int64]:
    """Those of the words that occur `FREQUENT_WORD` times or more."""
    unigrams = order_tables(1, 1).counts.c
    query = listing(unigrams.w1).where(unigrams["count"] >= FREQUENT_WORD)
    return parse_integers(connection.value(to_sql(query)) or "")


def pages_of(connection: Connection, ids: Tally) -> Pages:
    """The words of some ascending ids, but for the marks."""
    return _parsed(_by_id().run(connection, Packed(ids[None])))


def pages_starting(connection: Connection, prefix: str) -> Pages:
    """The words with a prefix, but for the marks, in the order of their spelling."""
    query = _LISTED.where(words.c.word.between(PARAMETER, PARAMETER))
    return _parsed(connection.rows(to_sql(query), prefix_range(prefix)))


@cache
def _by_id() -> BatchStatement:
    return BatchStatement(_LISTED.where(words.c.id.in_(select(batch_table(1)))))


def _parsed(rows: Iterable[Any]) -> Pages:
    return ((parse_integers(ids), joined) for ids, joined in rows if ids)

"""Many of a store's words in one buffer, at a fraction of the memory that strings take."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...text.marks import START_ID
from ..schema import FREQUENT_WORD, order_tables
from ..sqlite.bulk import listing, parse_integers
from ..sqlite.connection import Connection, to_sql
from ..tables.words import SEPARATOR, lacking_word, word_pages
from .point import word_counts


class WordTable(NamedTuple):
    """The word of id w is `letters[offsets[w] : offsets[w + 1]]`, in UTF-8."""

    letters: bytearray
    offsets: NDArray[np.int64]
    is_counted: NDArray[np.bool_]

    def word(self, id_: int) -> str:
        return self.letters[self.offsets[id_] : self.offsets[id_ + 1]].decode()


def read_word_table(connection: Connection) -> WordTable:
    is_counted = word_counts(connection) > 0
    letters, sizes = bytearray(), np.zeros(len(is_counted) + 1, np.int64)
    for ids, joined in word_pages(connection, START_ID):
        letters += joined.replace(SEPARATOR, b"")
        ends = np.flatnonzero(np.frombuffer(joined + SEPARATOR, np.uint8) == ord(SEPARATOR))
        sizes[ids + 1] = np.diff(ends, prepend=-1) - 1
    if not sizes[1:][is_counted].all():
        raise lacking_word(connection)
    return WordTable(letters, sizes.cumsum(), is_counted)


def frequent_ids(connection: Connection) -> NDArray[np.int64]:
    """Those of the words that occur `FREQUENT_WORD` times or more."""
    unigrams = order_tables(1, 1).counts.c
    query = listing(unigrams.w1).where(unigrams["count"] >= FREQUENT_WORD)
    return parse_integers(connection.value(to_sql(query)) or "")

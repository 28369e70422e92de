"""All of a store's words in one buffer, at a fraction of the memory that strings take."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import LargeBinary, cast, select

from ..handle import Database
from ..schema import words
from ..sqlite.connection import Connection
from .windows import word_counts

_PAGE_ROWS = 1 << 14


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
    query = select(words.c.id, cast(words.c.word, LargeBinary)).order_by(words.c.id)
    for page in connection.execute(query).partitions(_PAGE_ROWS):
        ids, spelled = zip(*page, strict=True)
        letters += b"".join(spelled)
        sizes[np.array(ids) + 1] = list(map(len, spelled))
    return WordTable(letters, sizes.cumsum(), is_counted)

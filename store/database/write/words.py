"""Adding words to the vocabulary, and dropping them."""

from functools import cache
from itertools import count, filterfalse

import numpy as np
from sqlalchemy import ColumnElement, Table, delete, exists, func, select, update

from ...counting.tallies import Tally
from ...text.marks import FIXED_IDS, UNKNOWN_ID, Ids
from ..schema import store_info, words
from ..sqlite.bulk import BatchStatement, Packed, batch_table
from ..sqlite.connection import Connection, to_sql
from ..tables.words import find_ids

# A string, and its places in the lists and tables that hold it on its way in.
BYTES_PER_WORD = 400

_MOST_WORDS = 1024
_LAST_ID = to_sql(select(func.max(words.c.id)))


@cache
def _insert_sql(size: int) -> str:
    """Takes the first id, then the words. SQLite numbers the rest, which is quicker."""
    # Written out, since SQLAlchemy is slow to compile a thousand rows.
    return "INSERT OR FAIL INTO words VALUES (?,?)" + ",(NULL,?)" * (size - 1)


@cache
def _delete_statement() -> BatchStatement:
    return BatchStatement(delete(words).where(words.c.id.in_(select(batch_table(1)))))


class VocabularyWriter:
    """Keeps the words table current inside one write transaction. `growth` is the change in V.

    A fixed vocabulary neither grows nor shrinks with the text.
    """

    def __init__(self, connection: Connection, *, is_fixed: bool = False) -> None:
        self._connection = connection
        self._is_fixed = is_fixed
        self.first_new_id = self._next_id = int(connection.value(_LAST_ID)) + 1
        self.growth = 0
        self.has_dropped = False
        self.clear_cache()
        # While the cache holds the whole table, a word that is not in it needs no lookup.
        self._cache_is_whole = self._next_id == UNKNOWN_ID + 1

    def __len__(self) -> int:
        return len(self._cache)

    def clear_cache(self) -> None:
        self._cache = dict(FIXED_IDS)
        self._cache_is_whole = False

    def trim_cache(self, memory: int) -> None:
        if len(self._cache) * BYTES_PER_WORD > memory:
            self.clear_cache()

    def ids(self, tokens: list[str]) -> Ids:
        """Give each token its id, adding the words that are new, or else counting them unknown."""
        cache = self._cache
        missing = list(filterfalse(cache.__contains__, dict.fromkeys(tokens)))
        if not self._cache_is_whole:
            cache.update(find_ids(self._connection, missing))
            missing = list(filterfalse(cache.__contains__, missing))
        if self._is_fixed:
            cache.update(dict.fromkeys(missing, UNKNOWN_ID))
        else:
            self._add(missing)
        return np.fromiter(map(cache.__getitem__, tokens), np.int32, len(tokens))

    def enlist(self, listed: list[str]) -> None:
        """Give a new store its fixed vocabulary, or the next part of it."""
        self._add(listed)
        size = store_info.c.vocabulary_size + len(listed)
        self._connection.execute(update(store_info).values(vocabulary_size=size))

    def _add(self, missing: list[str]) -> None:
        self._cache.update(zip(missing, count(self._next_id)))
        start = 0
        while start < len(missing):
            # Powers of two, so that prepared statements are used again.
            size = min(1 << (len(missing) - start).bit_length() - 1, _MOST_WORDS)
            part = missing[start : start + size]
            self._connection.rows(_insert_sql(size), [self._next_id + start, *part])
            start += size
        self._next_id += len(missing)
        self.growth += len(missing)

    def drop(self, ids: Tally) -> None:
        """Forget words whose count fell to zero. The marks always stay."""
        ids = ids[ids > UNKNOWN_ID]
        if len(ids) and not self._is_fixed:
            _delete_statement().run(self._connection, Packed(ids[None]))
            self.growth -= len(ids)
            self.has_dropped = True

    def drop_uncounted(self, unigrams: Table, *, old_too: bool = False) -> None:
        """Forget new words, or any, whose counts cancelled out before they reached a row."""
        first = UNKNOWN_ID + 1 if old_too else self.first_new_id
        if self._next_id > first and not self._is_fixed:
            self._delete(words.c.id >= first, ~exists().where(unigrams.c.w1 == words.c.id))

    def strike(self, word_id: int) -> None:
        """Forget a word that has no counts left, even from a fixed vocabulary."""
        if self._is_fixed:
            self._delete(words.c.id == word_id)

    def _delete(self, *conditions: ColumnElement[bool]) -> None:
        deleted = self._connection.execute(delete(words).where(*conditions)).rowcount
        self.growth -= deleted
        self.has_dropped |= deleted > 0

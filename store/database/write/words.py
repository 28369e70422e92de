"""Adding words to the vocabulary, and dropping them."""

from functools import cache
from itertools import compress, count, filterfalse

import numpy as np
from sqlalchemy import ColumnElement, Table, delete, exists, func, select, update

from ...counting.tallies import Tally
from ...runtime.memory import Budget
from ...text.growing import extended
from ...text.marks import FIXED_IDS, UNKNOWN_ID, Ids
from ..schema import store_info, words
from ..sqlite.bulk import BatchStatement, Packed, batch_table
from ..sqlite.connection import Connection, to_sql
from ..tables.words import all_words, find_ids, id_limit, spell, token_ids
from .erasing import write_afresh

_BYTES_PER_CACHED_WORD = 200
_TOKENS_PER_CACHED_WORD = 8
_MOST_WORDS = 1024
_MOST_LISTED = 256
_SIZE = to_sql(select(func.count()).select_from(words))
_INSERTED = to_sql(select(func.changes(), func.last_insert_rowid()))


@cache
def _insert_sql(size: int) -> str:
    """Passes over known words, and NULLs. SQLite numbers the rest."""
    # Written out, since SQLAlchemy is slow to compile a thousand rows.
    return "INSERT OR IGNORE INTO words (word) VALUES " + ",".join(["(?)"] * size)


@cache
def _delete_statement() -> BatchStatement:
    return BatchStatement(delete(words).where(words.c.id.in_(select(batch_table(1)))))


def _is_counted(unigrams: Table) -> ColumnElement[bool]:
    return exists().where(unigrams.c.w1 == words.c.id)


class VocabularyWriter:
    """Keeps the words table current inside one write transaction. `growth` is the change in V.

    A fixed vocabulary neither grows nor shrinks with the text.
    """

    def __init__(self, connection: Connection, budget: Budget, *, is_fixed: bool = False) -> None:
        self._connection = connection
        self._most_cached = budget.word_ids // _BYTES_PER_CACHED_WORD
        self._is_fixed = is_fixed
        self.first_new_id = id_limit(connection)
        self.growth = 0
        self._has_added = self._most_are_new = False
        # None if they are too many to list, or were not spelled out.
        self.dropped: list[str] | None = []
        self.clear_cache()

    def clear_cache(self) -> None:
        # A word's place is that of its first token, so that one pass finds or notes each word.
        self._places = {word: place for place, word in enumerate(FIXED_IDS)}
        self._ids = np.array(list(FIXED_IDS.values()), np.int32)
        self._tokens = len(self._ids)

    def ids(self, tokens: list[str]) -> Ids:
        """Give each token its id, adding the words that are new, or else counting them unknown."""
        if max(len(self._places), self._tokens // _TOKENS_PER_CACHED_WORD) > self._most_cached:
            self.clear_cache()
        first, size = self._tokens, len(tokens)
        places = np.fromiter(map(self._places.setdefault, tokens, count(first)), np.intp, size)
        is_missing = places == np.arange(first, first + size)
        missing = list(compress(tokens, is_missing.tolist()))
        ids = np.zeros(size, np.int32)
        ids[is_missing] = (
            token_ids(self._connection, missing) if self._is_fixed else self._add(missing)
        )
        self._ids, self._tokens = extended(self._ids, first, ids), first + size
        return self._ids.take(places)

    def enlist(self, listed: list[str]) -> None:
        """Give a new store its fixed vocabulary, or the next part of it."""
        self._add(listed)
        self.clear_cache()
        size = store_info.c.vocabulary_size + len(listed)
        self._connection.execute(update(store_info).values(vocabulary_size=size))

    def _add(self, missing: list[str]) -> Ids:
        parts = (missing[at : at + _MOST_WORDS] for at in range(0, len(missing), _MOST_WORDS))
        return np.concatenate([self._ids[:0], *map(self._add_part, parts)])

    def _add_part(self, part: list[str]) -> Ids:
        """While most words are new, inserting comes first, and spares their lookups."""
        connection = self._connection
        known = {} if self._most_are_new else find_ids(connection, part)
        fresh = list(filterfalse(known.__contains__, part)) if known else part
        added = last = 0
        if fresh:
            # Padded to a power of two, so that prepared statements are used again.
            size = 1 << (len(fresh) - 1).bit_length()
            connection.rows(_insert_sql(size), [*fresh, *[None] * (size - len(fresh))])
            added, last = connection.rows(_INSERTED)[0]
        self.growth += added
        self._has_added |= added > 0
        self._most_are_new = 2 * added > len(part)
        first = last - added + 1
        if added == len(part):
            return np.arange(first, last + 1, dtype=np.int32)
        if added:
            new = fresh if added == len(fresh) else all_words(connection, first)[1]
            known.update(zip(new, count(first)))
        return token_ids(connection, part, known)

    def drop(self, ids: Tally) -> None:
        """Forget words whose count fell to zero. The marks always stay."""
        ids = ids[ids > UNKNOWN_ID]
        if len(ids) and not self._is_fixed:
            if self.dropped is not None and len(self.dropped) + len(ids) <= _MOST_LISTED:
                self.dropped += spell(self._connection, ids.tolist())
            else:
                self.dropped = None
            _delete_statement().run(self._connection, Packed(ids[None]))
            self.growth -= len(ids)

    def drop_uncounted(self, unigrams: Table) -> None:
        """Forget new words whose counts cancelled out before they reached a row."""
        if self._has_added and not self._is_fixed:
            self._delete(words.c.id >= self.first_new_id, ~_is_counted(unigrams))

    def keep_counted(self, unigrams: Table) -> None:
        """Forget all the words that have no count. For many, that beats deleting each."""
        if not self._is_fixed:
            before = self._connection.value(_SIZE)
            kept = select(words).where((words.c.id <= UNKNOWN_ID) | _is_counted(unigrams))
            write_afresh(self._connection, words.name, to_sql(kept))
            self.growth += self._connection.value(_SIZE) - before
            self.dropped = None

    def strike(self, word_id: int) -> None:
        """Forget a word that has no counts left, even from a fixed vocabulary."""
        if self._is_fixed:
            self._delete(words.c.id == word_id)

    def _delete(self, *conditions: ColumnElement[bool]) -> None:
        deleted = self._connection.execute(delete(words).where(*conditions)).rowcount
        self.growth -= deleted
        if deleted:
            self.dropped = None

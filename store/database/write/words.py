"""Adding words to the vocabulary, and dropping them."""

from functools import cache
from itertools import compress, count

import numpy as np
from sqlalchemy import ColumnElement, Table, delete, exists, func, select, update

from ...counting.tallies import Tally
from ...runtime.memory import Budget
from ...text.growing import extended
from ...text.marks import FIXED_IDS, UNKNOWN_ID, Ids
from ..schema import store_info, words
from ..sqlite.bulk import BatchStatement, Packed, batch_table
from ..sqlite.connection import Connection, to_sql
from ..tables.words import all_words, id_limit, spelled_parts, token_ids

_BYTES_PER_CACHED_WORD = 200
_TOKENS_PER_CACHED_WORD = 8
_MOST_WORDS = 1024
_MOST_LISTED = 256
_INSERTED = to_sql(select(func.changes(), func.last_insert_rowid()))


@cache
def _insert_sql(size: int) -> str:
    """Passes over known words, and NULLs. SQLite numbers the rest."""
    # Written out, since SQLAlchemy is slow to compile a thousand rows.
    return "INSERT OR IGNORE INTO words (word) VALUES " + ",".join(["(?)"] * size)


@cache
def _delete_statement() -> BatchStatement:
    return BatchStatement(delete(words).where(words.c.id.in_(select(batch_table(1)))))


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
        self._has_added = False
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
        """Inserting first spares the lookups of all the words that turn out to be new."""
        ids = np.empty(len(missing), np.int32)
        for start in range(0, len(missing), _MOST_WORDS):
            part = missing[start : start + _MOST_WORDS]
            # Padded to a power of two, so that prepared statements are used again.
            size = 1 << (len(part) - 1).bit_length()
            self._connection.rows(_insert_sql(size), [*part, *[None] * (size - len(part))])
            added, last = self._connection.rows(_INSERTED)[0]
            first, own = last - added + 1, ids[start : start + len(part)]
            if added == len(part):
                own[:] = np.arange(first, last + 1)
            else:
                new = all_words(self._connection, first)[1] if added else []
                own[:] = token_ids(self._connection, part, dict(zip(new, count(first))))
            self.growth += added
            self._has_added |= added > 0
        return ids

    def drop(self, ids: Tally) -> None:
        """Forget words whose count fell to zero. The marks always stay."""
        ids = ids[ids > UNKNOWN_ID]
        if len(ids) and not self._is_fixed:
            if self.dropped is not None and len(self.dropped) + len(ids) <= _MOST_LISTED:
                for _, spelled in spelled_parts(self._connection, ids):
                    self.dropped += spelled
            else:
                self.dropped = None
            _delete_statement().run(self._connection, Packed(ids[None]))
            self.growth -= len(ids)

    def drop_uncounted(self, unigrams: Table, *, old_too: bool = False) -> None:
        """Forget new words, or any, whose counts cancelled out before they reached a row."""
        first = UNKNOWN_ID + 1 if old_too else self.first_new_id
        if (old_too or self._has_added) and not self._is_fixed:
            self._delete(words.c.id >= first, ~exists().where(unigrams.c.w1 == words.c.id))

    def strike(self, word_id: int) -> None:
        """Forget a word that has no counts left, even from a fixed vocabulary."""
        if self._is_fixed:
            self._delete(words.c.id == word_id)

    def _delete(self, *conditions: ColumnElement[bool]) -> None:
        deleted = self._connection.execute(delete(words).where(*conditions)).rowcount
        self.growth -= deleted
        if deleted:
            self.dropped = None

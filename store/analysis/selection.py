"""Choosing n-grams by their words: patterns, stop words, punctuation and case."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..database.read.user_sql import with_basics
from ..database.sqlite.connection import Connection
from ..database.tables.words import find_ids
from ..errors import InputError
from ..text.marks import END, START, UNKNOWN, Text
from ..text.tokenizers import Tokenizer, require_storable

# In a string `*` is a wildcard and `\*` a star. In a sequence words are literal, and None is any.
Pattern = str | Sequence[str | None]

# What one word must be: the literal pieces between its wildcards, or None for any word.
Place = tuple[str, ...] | None

MARKS = (START, END, UNKNOWN)

# SQLite's own lower() does for ASCII, and spares a call into Python.
_FOLDED = "iif(length(word) = length(CAST(word AS BLOB)), lower(word), fold(word))"


def parse_pattern(tokenizer: Tokenizer, pattern: Pattern) -> list[Place]:
    if not isinstance(pattern, str):
        return [None if word is None else (*tokenizer.tokens([word]),) for word in pattern]
    require_storable(pattern)
    places: list[Place] = []
    for written in pattern.split():
        pieces = [""]
        for symbol in re.findall(r"\\[*\\]|.", written):
            if symbol == "*":
                pieces.append("")
            else:
                pieces[-1] += symbol[-1]
        if len(pieces) == 1:
            places += [(token,) for token in tokenizer.tokens(pieces[0])]
        else:
            places.append(tuple(map(tokenizer.spell, pieces)) if any(pieces) else None)
    return places


def parse_phrase(tokenizer: Tokenizer, phrase: Text) -> list[Place]:
    """Text with no wildcards."""
    tokens = tokenizer.tokens(phrase)
    if not tokens:
        raise InputError("The phrase has no words. Give at least one.")
    return [(token,) for token in tokens]


@dataclass(frozen=True)
class WordFilter:
    """Which words a result may list. Stop words are matched in any case."""

    stop_words: frozenset[str] = frozenset()
    punctuation: bool = True
    marks: bool = False

    def allows(self, word: str) -> bool:
        if word in MARKS:
            return self.marks
        is_word = self.punctuation or word.isalnum() or any(map(str.isalnum, word))
        return is_word and word.lower() not in self.stop_words


def word_filter(
    tokenizer: Tokenizer, stop_words: Iterable[str], *, punctuation: bool, marks: bool = False
) -> WordFilter:
    """Each stop word counts as it is written, and as the tokens that the store makes of it."""
    entries = [stop_words] if isinstance(stop_words, str) else list(stop_words)
    tokens = [token for entry in entries for token in tokenizer.tokens(entry)]
    tokens += [entry for entry in entries if isinstance(entry, str)]
    return WordFilter(frozenset(map(str.lower, tokens)), punctuation, marks)


ALL_WORDS = WordFilter(marks=True)


def matching_ids(
    connection: Connection, pieces: tuple[str, ...], *, ignore_case: bool
) -> list[int]:
    if len(pieces) == 1 and not ignore_case:
        return list(find_ids(connection, pieces).values())
    word = _FOLDED if ignore_case else "word"
    wanted = [piece.lower() if ignore_case else piece for piece in pieces]
    if len(pieces) == 1:
        test, value = "=", wanted[0]
    else:
        test, value = "GLOB", "*".join(re.sub(r"[*?[]", r"[\g<0>]", piece) for piece in wanted)
    found = with_basics(connection).rows(f"SELECT id FROM words WHERE {word} {test} ?", [value])
    return [number for (number,) in found]


def word_columns(n: int) -> str:
    return ", ".join(f"w{place}" for place in range(1, n + 1))


def spelled(key: str, *, ignore_case: bool = False) -> str:
    return f"(SELECT {_FOLDED if ignore_case else 'word'} FROM words WHERE id = {key})"


def ngram_counts(
    connection: Connection,
    places: Sequence[Place],
    allowed: WordFilter,
    *,
    ignore_case: bool,
    least: int = 1,
) -> str:
    """SQL for the rows `(w1, …, count)` that match, with words as text, summed over their cases.

    Rows whose count is below `least` may be left out.
    """
    if not ignore_case:
        return ngram_rows(connection, places, allowed, ignore_case=False, least=least)
    query = ngram_rows(connection, places, allowed, ignore_case=True)
    if least > 1:  # No n-gram is commoner than its words, and few words are that common.
        totals = f"SELECT id, sum(count) OVER (PARTITION BY {_FOLDED}) AS total FROM vocabulary"
        rows = connection.rows(f"SELECT id FROM ({totals}) WHERE total >= ?", [least])
        common = _listed(number for (number,) in rows)
        query += "".join(f" AND +counts.w{n} IN {common}" for n in range(1, len(places) + 1))
    key = word_columns(len(places))
    # The LIMIT keeps SQLite from merging the two queries, and then spelling each word twice.
    return f"SELECT {key}, sum(count) AS count FROM ({query} LIMIT -1) GROUP BY {key}"


def ngram_rows(
    connection: Connection,
    places: Sequence[Place],
    allowed: WordFilter,
    *,
    ignore_case: bool,
    least: int = 1,
) -> str:
    """SQL for the stored rows that match, with words as text.

    Words are chosen by id, so that no text enters the SQL, and only the rows that a query keeps
    are spelled. A word that a pattern names in full is exempt from the filter.
    """
    skipped = _listed(_skipped_ids(with_basics(connection), allowed))
    # SQLite tries the tests in this order, and the first is much the cheapest.
    tests, columns = [f"count >= {least}"], []
    for number, place in enumerate(places, 1):
        key = f"counts.w{number}"
        if place:
            tests.append(
                f"{key} IN {_listed(matching_ids(connection, place, ignore_case=ignore_case))}"
            )
        if not place or len(place) > 1:
            tests.append(f"{key} NOT IN {skipped}")
        columns.append(f"{spelled(key, ignore_case=ignore_case)} AS w{number}")
    rows = f"FROM counts_{len(places)} AS counts WHERE {' AND '.join(tests)}"
    return f"SELECT {', '.join(columns)}, count {rows}"


def _skipped_ids(connection: Connection, allowed: WordFilter) -> list[int]:
    if allowed.punctuation and not allowed.stop_words:
        known: Any = find_ids(connection, MARKS).items()
    else:
        known = connection.rows("SELECT word, id FROM words")
    return [number for word, number in known if not allowed.allows(word)]


def _listed(ids: Iterable[int]) -> str:
    return f"({','.join(map(str, ids))})"

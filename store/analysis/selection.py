"""Choosing words: patterns, stop words, punctuation and case."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from sqlalchemy import ColumnElement, LargeBinary, String, cast, column, func, or_, select

from ..corpus.wordlists import has_touching_words
from ..database.read.user_sql import with_basics
from ..database.schema import store_info, words
from ..database.sqlite.connection import PARAMETER, Connection, to_sql
from ..database.tables.words import all_words, find_ids
from ..errors import InputError
from ..text.marks import END, START, START_ID, UNKNOWN, Text
from ..text.spelling import TURKIC, turkic_lower
from ..text.storable import require_storable
from ..text.tokenizers import Tokenizer
from ..text.words import is_unspaced

# In a string `*` is a wildcard and `\*` a star. In a sequence words are literal, and None is any.
Pattern = str | Sequence[str | None]

# What one word must be: the literal pieces between its wildcards, or None for any word.
Place = tuple[str, ...] | None

MARKS = (START, END, UNKNOWN)

_IS_TURKIC = select(or_(*(store_info.c.language == code for code in TURKIC)))


def parse_pattern(tokenizer: Tokenizer, pattern: Pattern) -> list[Place]:
    """A place for each token of a pattern such as `of * the`."""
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
            for word in _words_with_wildcards(tokenizer, pieces):
                places.append(tuple(map(tokenizer.spell, word)) if any(word) else None)
    return places


def _words_with_wildcards(tokenizer: Tokenizer, pieces: list[str]) -> list[list[str]]:
    """Part what stands between spaces where words touch in it, as in `l'*` and `坐*`."""
    written, tried = "\0".join(pieces), "a".join(pieces)
    # Under ICU, a wildcard beside a character is the rest of its word.
    is_one_word = tokenizer.name == "icu" and any(map(is_unspaced, tried))
    if is_one_word or not has_touching_words(tried, tokenizer):
        return [pieces]
    spans = replace(tokenizer, drop=()).spans(tried)
    return [written[start:end].split("\0") for _, start, end in spans]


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
    lower: Callable[[str], str] = str.lower

    def allows(self, word: str) -> bool:
        """Whether a result may list this word."""
        if word in MARKS:
            return self.marks
        is_word = self.punctuation or word.isalnum() or any(map(str.isalnum, word))
        return is_word and self.lower(word) not in self.stop_words


def word_filter(
    tokenizer: Tokenizer, stop_words: Iterable[str], *, punctuation: bool, marks: bool = False
) -> WordFilter:
    """Each stop word counts as it is written, and as the tokens that the store makes of it."""
    entries = [stop_words] if isinstance(stop_words, str) else list(stop_words)
    tokens = [token for entry in entries for token in tokenizer.tokens(entry)]
    tokens += [tokenizer.spell(entry) for entry in entries if isinstance(entry, str)]
    if "elisions" in tokenizer.rules:  # Published lists have `l` and `qu` for `l'` and `qu'`.
        tokens += [f"{token}'" for token in tokens]
    lower = turkic_lower if tokenizer.language in TURKIC else str.lower
    return WordFilter(frozenset(map(lower, tokens)), punctuation, marks, lower)


ALL_WORDS = WordFilter(marks=True)


def matching_ids(
    connection: Connection, pieces: tuple[str, ...], *, ignore_case: bool
) -> list[int]:
    """The ids of the words that fit one place of a pattern."""
    if len(pieces) == 1 and not ignore_case:
        return list(find_ids(connection, pieces).values())
    wanted = "*".join(re.sub(r"[*?[]", r"[\g<0>]", piece) for piece in pieces)
    value = pieces[0] if len(pieces) == 1 else wanted
    query = _matching(len(pieces) > 1, ignore_case)
    value = lowering(connection, ignore_case=ignore_case)(value)
    found = with_basics(connection).rows(query, [value])
    return [number for (number,) in found]


@cache
def _matching(has_wildcards: bool, ignore_case: bool) -> str:
    fits = spelling(ignore_case).bool_op("GLOB" if has_wildcards else "=")(PARAMETER)
    return to_sql(select(words.c.id).where(fits))


def spelling(ignore_case: bool) -> ColumnElement[str]:
    """The `word` of a row of `words` or `vocabulary`, in lower case if case is ignored."""
    word: ColumnElement[str] = column("word", String)
    if not ignore_case:
        return word
    dotted = func.replace(func.replace(word, "İ", "i"), "I", "ı")
    # SQLite's own lower() does for ASCII, and spares a call into Python.
    is_ascii = func.length(word) == func.length(cast(word, LargeBinary))
    usual = func.iif(is_ascii, func.lower(word), func.fold(word))
    return func.iif(_IS_TURKIC.scalar_subquery(), func.fold(dotted), usual)


def lowering(connection: Connection, *, ignore_case: bool) -> Callable[[str], str]:
    """Does to a word what `spelling` does in SQL."""
    if not ignore_case:
        return str
    return turkic_lower if connection.value(_is_turkic_sql()) else str.lower


@cache
def _is_turkic_sql() -> str:
    return to_sql(_IS_TURKIC)


def skipped_ids(connection: Connection, allowed: WordFilter) -> list[int]:
    """The ids of the words that a filter leaves out."""
    known: Iterable[tuple[str, int]]
    if allowed.punctuation and not allowed.stop_words:
        known = find_ids(connection, MARKS).items()
    else:
        ids, spelled = all_words(connection, START_ID)
        known = list(zip(spelled, ids.tolist(), strict=True))
    return [number for word, number in known if not allowed.allows(word)]

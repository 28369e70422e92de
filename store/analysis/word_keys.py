"""A store's words, by id: which fit a pattern, which count as one, and how they are spelled."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..counting.tallies import Tally
from ..database.handle import Database
from ..database.read.documents import Numbers
from ..database.read.point import fetch_stamp
from ..database.read.remembered import for_revision
from ..database.sqlite.connection import Connection
from ..database.tables.words import (
    SEPARATOR,
    Pages,
    find_ids,
    id_limit,
    pages_of,
    pages_starting,
    spell,
    word_pages,
)
from ..runtime.cache import BoundedCache
from ..runtime.memory import reuse_freed_memory
from ..text.marks import FIXED_IDS, NO_WORD, UNKNOWN_ID, Ids
from ..text.spelling import TURKIC, turkic_lower
from ..text.tokenizers import Tokenizer
from .patterns import Word
from .word_buffer import WordBuffer, glob_pieces

T = TypeVar("T")
# For each word id, whether it may stand at some place.
Mask = NDArray[np.bool_]

# What is kept between calls takes up to about 200 bytes a word.
_MOST_WORDS_KEPT = 1 << 20


@dataclass(frozen=True)
class WordFilter:
    """Stop words are matched in any case."""

    stop_words: frozenset[str] = frozenset()
    punctuation: bool = True
    marks: bool = False


ALL_WORDS = WordFilter(marks=True)


def word_filter(
    tokenizer: Tokenizer, stop_words: Iterable[str], *, punctuation: bool, marks: bool = False
) -> WordFilter:
    """Each stop word counts as it is written, and as the tokens that the store makes of it."""
    entries = [stop_words] if isinstance(stop_words, str) else list(stop_words)
    tokens = [token for entry in entries for token in tokenizer.tokens(entry)]
    tokens += [tokenizer.spell(entry) for entry in entries if isinstance(entry, str)]
    if "elisions" in tokenizer.rules:  # Published lists have `l` and `qu` for `l'` and `qu'`.
        tokens += [f"{token}'" for token in tokens]
    return WordFilter(frozenset(tokens), punctuation, marks)


class _Kept:
    """The few things that any call may need, and the ids that fit the latest patterns' words."""

    def __init__(self) -> None:
        self.shared: dict[Hashable, Any] = {}
        self.fitting = BoundedCache[tuple[Word, bool], Ids](16)


def _gathered(found: Pages) -> tuple[Ids, WordBuffer]:
    reuse_freed_memory()
    pages = list(found)
    ids = np.concatenate([np.zeros(0, int), *(ids for ids, _ in pages)], dtype=np.int32)
    return ids, WordBuffer(b"".join(page + SEPARATOR for _, page in pages))


class WordKeys:
    """A word's key is its id or, if case is ignored, the lowest id among all its cases."""

    def __init__(self, database: Database, connection: Connection, ignore_case: bool) -> None:
        self.connection, self.ignore_case = connection, bool(ignore_case)
        self._database, self.size = database, id_limit(connection)
        self._pages: Callable[[], Pages] = partial(word_pages, connection, UNKNOWN_ID + 1)
        self._lower = turkic_lower if database.tokenizer.language in TURKIC else str.lower
        is_kept = self.size <= _MOST_WORDS_KEPT
        self._kept = for_revision(database, fetch_stamp(connection), _Kept) if is_kept else _Kept()

    def remembered(self, name: Hashable, work_out: Callable[[], T]) -> T:
        """Something about all the words that holds until the store changes. Do not alter it."""
        if name not in self._kept.shared:
            self._kept.shared[name] = work_out()
        found: T = self._kept.shared[name]
        return found

    def must_read_all(self, word: Word) -> bool:
        """Whether every word has to be tested, since no index finds those that fit."""
        has_prefixes = all(glob_pieces(glob)[0] for glob in word.globs)
        return self.ignore_case or bool(word.expressions) or not has_prefixes

    def among(self, ids: Tally) -> "WordKeys":
        """As if the store had no other words than these, which spares reading the rest."""
        few = WordKeys(self._database, self.connection, self.ignore_case)
        few._kept, few._pages = _Kept(), partial(pages_of, self.connection, ids[ids > UNKNOWN_ID])
        return few

    def _listed(self, lowered: bool) -> tuple[Ids, WordBuffer]:
        """The ids and spellings of all but the marks."""
        ids, words = self.remembered("words", lambda: _gathered(self._pages()))
        lower = partial(words.lowered, self._lower)
        return ids, self.remembered("lower", lower) if lowered else words

    def _case_keys(self) -> Ids:
        def work_out() -> Ids:
            keys, (ids, lowered) = np.arange(self.size, dtype=np.int32), self._listed(True)
            keys[ids] = ids[lowered.firsts]
            return keys

        return self.remembered("keys", work_out)

    def keys(self, ids: Tally) -> Tally:
        """The key of each of these ids."""
        return self._case_keys().take(ids) if self.ignore_case else ids

    def case_keys_of(self, words: Iterable[str]) -> Ids:
        """The key that each of these has if case is ignored, or `NO_WORD`."""
        return self._find(WordBuffer.of(map(self._lower, words)), lowered=True)

    def keys_in(self, other: "WordKeys") -> Ids:
        """Each word's key in another store, or `NO_WORD` if it is not there."""
        keys, (ids, words) = np.arange(self.size, dtype=np.int32), self._listed(self.ignore_case)
        keys[ids] = other._find(words, lowered=other.ignore_case)
        return keys

    def _find(self, wanted: WordBuffer, *, lowered: bool) -> Ids:
        ids, words = self._listed(lowered)
        return np.append(ids, np.int32(NO_WORD))[words.find(wanted)]

    def _in_any_case(self, words: Iterable[str]) -> Mask:
        mask = np.zeros(self.size, bool)
        mask[self.case_keys_of(words)] = True
        mask[NO_WORD] = False
        return mask.take(self._case_keys())

    def fitting(self, word: Word) -> Ids:
        """The ids, ascending, that fit a word of a pattern. Only its own spelling fits a mark."""
        known = self._kept.fitting.entries()
        if (found := known.get((word, self.ignore_case))) is not None:
            return found
        fits = np.zeros(self.size, bool)
        if texts := [text for text in word.spellings if text not in FIXED_IDS]:
            if self.ignore_case:
                fits = self._in_any_case(texts)
            else:
                fits[list(find_ids(self.connection, texts).values())] = True
        fits[[FIXED_IDS[text] for text in word.spellings if text in FIXED_IDS]] = True
        reads_all = self.must_read_all(word)
        for glob in word.globs:
            if reads_all:
                ids, words = self._listed(self.ignore_case)
            else:
                ids, words = _gathered(pages_starting(self.connection, glob_pieces(glob)[0]))
            glob = self._lower(glob) if self.ignore_case else glob
            if self.ignore_case and {*"σς"} & {*glob}:  # Which one it is depends on what follows.
                glob, words = glob.replace("ς", "σ"), words.lowered(lambda it: it.replace("ς", "σ"))
            fits[ids[words.fitting(glob)]] = True
        for expression in word.expressions:
            ids, words = self._listed(False)
            fits[ids[words.matching("(?i)" * self.ignore_case + expression)]] = True
        found = known[word, self.ignore_case] = np.flatnonzero(fits).astype(np.int32)
        return found

    def allowed(self, wanted: WordFilter) -> Mask:
        """The words that a filter lets through."""
        mask = np.ones(self.size, bool)
        mask[: 1 if wanted.marks else UNKNOWN_ID + 1] = False
        if not wanted.punctuation:
            ids, words = self._listed(False)
            mask[ids[self.remembered("wordless", words.wordless)]] = False
        return mask & ~self._in_any_case(wanted.stop_words) if wanted.stop_words else mask

    @cached_property
    def _keys(self) -> Ids:
        return self._case_keys() if self.ignore_case else np.arange(self.size, dtype=np.int32)

    @cached_property
    def cases(self) -> Numbers:
        """For each id, how many have its key."""
        return np.bincount(self._keys)[self._keys]

    def ids(self, keys: Tally) -> tuple[Numbers, Numbers]:
        """Every id that has one of these keys, in order, and the place of its key among them."""
        ids, cases = np.flatnonzero(self.mask(keys)), self.cases[keys]
        ids = ids[self._keys[ids].argsort(kind="stable")]
        owners, starts = np.arange(len(keys)).repeat(cases), self._keys[ids].searchsorted(keys)
        return ids[(starts - cases.cumsum() + cases)[owners] + np.arange(len(owners))], owners

    def totals(self, counts: Numbers) -> Numbers:
        """Give each id the sum of the counts of all its cases."""
        totals = np.zeros(self.size, np.int64)
        np.add.at(totals, self._keys, counts)
        return totals[self._keys]

    def total(self, totals: NDArray[Any]) -> Any:
        """The sum of what `totals` gave, in which all the cases of a word count once."""
        return totals[self._keys == np.arange(self.size)].sum()

    def mask(self, ids: Tally) -> Mask:
        """These words, in all their cases."""
        mask = np.zeros(self.size, bool)
        mask[self.keys(ids)] = True
        return mask.take(self._keys) if self.ignore_case else mask

    def spelled(self, ngrams: Tally) -> NDArray[np.object_]:
        """By id, the words of some n-grams, in lower case if it is ignored. The rest are empty."""
        is_used = np.zeros(self.size, bool)
        is_used[ngrams] = True
        is_used[NO_WORD] = False
        words = np.full(self.size, "", object)
        words[is_used] = self._spellings(np.flatnonzero(is_used))
        return words

    def ranks(self, ids: Tally) -> Numbers:
        """Numbers that compare as the words' spellings do. `NO_WORD` comes first."""
        # It is asked many times in one search, so it makes no array as long as the vocabulary.
        used, places = np.unique(np.append(ids, NO_WORD), return_inverse=True)
        spellings = np.array(["", *self._spellings(used[1:])], object)
        return np.unique(spellings, return_inverse=True)[1][places[:-1]].reshape(ids.shape)

    def _spellings(self, ids: Tally) -> list[str]:
        words = spell(self.connection, ids.tolist())
        return list(map(self._lower, words)) if self.ignore_case else words

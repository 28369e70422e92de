"""Suggestions for text as a person types it."""

import heapq
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import groupby, islice
from typing import NamedTuple

from ..errors import InputError
from ..estimators.options import whole
from ..models.base import BaseModel
from ..models.reading import ReadScope, Snapshot
from ..text.detokenize import QUOTES, spaced
from ..text.marks import MARK_SPELLINGS, START
from ..text.spans import Span
from ..text.words import is_unspaced
from .letters import caseless, in_case_of, plain, usual_apostrophe, with_apostrophe
from .prediction import State, best_first, next_state
from .trust import Trust
from .word_finder import known_test

# How much of a document is tokenised for each keystroke: usually, and for a model with a cache.
_REACHES = (300, 5000)


class Suggestion(NamedTuple):
    """Put `text` in place of `typed[start:end]`. `probability` is that of its words coming next."""

    text: str
    probability: float
    start: int
    end: int

    def __str__(self) -> str:
        return self.text


class _Phrase(NamedTuple):
    probability: float
    words: tuple[str, ...]
    state: State | None


def _is_word(token: str) -> bool:
    return token not in MARK_SPELLINGS and any(map(str.isalnum, token))


def _spellings(snapshot: Snapshot, rest: str, start: str = "") -> Iterator[str]:
    """The starts of the store's words that are `rest` but for case and accents."""
    if not rest:
        yield start
        return
    for character in snapshot.next_characters(start):
        letters = plain(character)
        # A bare accent adds no letter. Few can follow one another in a real word.
        if (rest.startswith(letters) or letters.startswith(rest)) and len(start) < 100:
            yield from _spellings(snapshot, rest[len(letters) :], start + character)


class _Completer:
    """Completes a text whose last word starts at `start`."""

    def __init__(
        self, model: BaseModel, reading: ReadScope, trust: Trust, k: int, text: str, start: int
    ) -> None:
        self._model, self._trust, self._k = model, trust, k
        self._scorer = model._scorer(reading)
        self._stores = trust.least_counts(reading)
        self._start, self._end = start, len(text)
        self._typed = trust.finder.words.spell(text[start:])
        self._apostrophe = usual_apostrophe(text[-_REACHES[0] :])
        for reach in _REACHES:
            self._before = text[max(start - reach, 0) : start]
            self._spans = list(trust.finder.spans(self._before, known_test(model, reading)))
            self.context = self._tokens_before()
            self._state = next_state(model, self.context)
            if start <= reach or len(self._state) < len(self.context) - 1:
                break

    def _tokens_before(self) -> list[str]:
        before = self._before + self._space_before("word")
        starts = self._trust.finder.sentence_starts(before)
        context = []
        # The last span stands for the word to come, which may start a sentence.
        spans = [*self._spans, Span("", len(before), len(before))]
        for _, sentence in groupby(spans, lambda span: bisect_right(starts, span.start)):
            tokens = [span.token for span in sentence if span.token]
            context += [START, *self._model.tokenizer.tokens(tokens)]
        return context

    def _space_before(self, word: str) -> str:
        """What the person would type before this word, if they have not begun it."""
        if self._typed or not self._spans or self._before[-1].isspace():
            return ""
        if self._before[-1] in QUOTES and not self._before[-2:-1].strip():
            return ""
        tokens = [*(span.token for span in self._spans[-50:]), word]
        return spaced(tokens, self._trust.finder.words)[-1].removesuffix(word)

    @cached_property
    def _article(self) -> str:
        """An elided word such as `l'`, which people see as a part of the next."""
        token, start, end = self._spans[-1] if self._spans else Span("", 0, 0)
        is_elided = end == len(self._before) and token[:1].isalpha() and token.endswith("'")
        return self._before[start:] if is_elided else ""

    def suggestions(self, words: int) -> list[Suggestion]:
        beam = list(islice(self._first_words(), self._k))
        for _ in range(words - 1):
            beam = self._longer(beam)
        found, article = [], self._article
        for probability, tokens, _ in beam:
            text = "".join(spaced(tokens, self._model.tokenizer) if tokens[1:] else tokens)
            text = in_case_of(self._typed, text, self._trust.language)
            text = self._space_before(tokens[0]) + with_apostrophe(text, self._apostrophe)
            found.append(
                Suggestion(article + text, probability, self._start - len(article), self._end)
            )
        return found

    def _first_words(self) -> Iterator[_Phrase]:
        following, typed = self._scorer.after(self._state), plain(self._typed)
        stores = dict.fromkeys(self._scorer.snapshots)
        prefixes = sorted({start for store in stores for start in _spellings(store, typed)})
        accepted = [word for word in self._trust.accepted if plain(word).startswith(typed)]
        listed = following.probabilities(accepted)[0].tolist() if accepted else []
        ranked = heapq.merge(
            best_first(following, prefixes, self._k),
            sorted(zip(accepted, listed, strict=True), key=lambda pair: -pair[1]),
            key=lambda pair: -pair[1],
        )
        shown = set()
        for word, probability in ranked:
            if not probability:
                return
            key = caseless(word, self._trust.language).casefold()
            if key not in shown and self._fits(word) and self._allows(word):
                shown.add(key)
                yield _Phrase(probability, (word,), next_state(self._model, self._state, word))

    def _longer(self, beam: list[_Phrase]) -> list[_Phrase]:
        """Add a word to each phrase, or end it where punctuation or the sentence's end is next."""
        grown = [phrase for phrase in beam if phrase.state is None]
        for probability, words, state in beam:
            if state is None:
                continue
            stop, ranked = 0.0, best_first(self._scorer.after(state), [""], self._k)
            for word, chance in islice(ranked, self._k):
                if self._allows(*words, word):
                    after = next_state(self._model, state, word)
                    grown.append(_Phrase(probability * chance, (*words, word), after))
                else:
                    stop += chance
            grown.append(_Phrase(probability * stop, words, None))
        grown.sort(key=lambda phrase: (-phrase.probability, phrase.words))
        return [phrase for phrase in grown[: self._k] if phrase.probability]

    def _fits(self, word: str) -> bool:
        """Whether a word can be joined to what was typed."""
        if is_unspaced(self._typed):
            return word.startswith(self._typed) and word != self._typed
        return not (self._article and self._space_before(word))

    def _allows(self, *words: str) -> bool:
        """Whether to offer the last of these words, after the others."""
        is_trusted = _is_word(words[-1]) and self._trust.allows(words[-1], self._stores)
        return is_trusted and not self._trust.ends_blocked([*self.context, *words])


def complete(model: BaseModel, text: str, k: int, words: int, trust: Trust) -> list[Suggestion]:
    if not isinstance(text, str):
        raise InputError(f"complete() takes text as typed, not {type(text).__name__}. Pass a str.")
    k, words = whole(k, "k", least=0, most=2**31), whole(words, "the number of words")
    tail = text[-_REACHES[0] :]
    typed = tail[trust.finder.unfinished(tail) :]
    with ReadScope() as reading:
        starting_at = partial(_Completer, model, reading, trust, k, text)
        # A stop may end a sentence or lie inside `U.S.`, and no space ends a word of Chinese.
        if not (typed.endswith(".") or is_unspaced(typed)):
            return starting_at(len(text) - len(typed)).suggestions(words)
        after = starting_at(len(text))
        found = after.suggestions(words)
        if after.context[-1] != START or typed[:-1].isupper():
            found += starting_at(len(text) - len(typed)).suggestions(words)
    return sorted(found, key=lambda suggestion: -suggestion.probability)[:k]

"""Suggestions for text as a person types it."""

import heapq
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice
from typing import NamedTuple

from ...errors import InputError, OptionError
from ...estimators.options import flag, whole
from ...models.base import BaseModel
from ...models.reading import ReadScope
from ...models.scores import Next, Scorer
from ...text.detokenize import QUOTES, spaced
from ...text.marks import START
from ...text.offsets import checked_offsets, offset_counter
from ...text.spans import Span
from ...text.words import is_unspaced
from ..keystroke_cache import memory_of_model
from ..letters import in_case_of, plain, usual_apostrophe, with_apostrophe
from ..prediction import State, best_first, next_state
from ..trust import Trust
from ..word_finder import known_test
from .half_words import SHORTEST_FOR_SLIPS, mistyped, slip_chances, spellings, usual_slips
from .phrases import LEAST_LINES_FOLLOWED, Phrase, PhraseSearch, is_word
from .recasing import readings

# How much of a document is tokenised for each keystroke: usually, and for a model with a cache.
_REACHES = (300, 5000)
# Words that start as typed, and together are as likely as this, are seldom beaten by a slip.
_LIKELY_AS_TYPED = 3e-5
# A word that needs a slip must be at least this likely beside them.
_DOUBT = 0.05
_FOLLOWERS_TRIED = 16


class Suggestion(NamedTuple):
    """Put `text` in place of `typed[start:end]`.

    `probability` is that of its words coming next, times that of any slip that it puts right.
    """

    text: str
    probability: float
    start: int
    end: int

    def __str__(self) -> str:
        return self.text


@dataclass
class Wanted:
    """The options of `Model.complete` that say what to give."""

    k: int
    words: int
    line: bool
    typos: bool
    offsets: str

    def __post_init__(self) -> None:
        self.k = whole(self.k, "k", least=0, most=2**31)
        self.words = whole(self.words, "the number of words")
        self.line, self.typos = flag(self.line, "line"), flag(self.typos, "typos")
        checked_offsets(self.offsets)
        if self.line and self.words > 1:
            raise OptionError("A whole line has as many words as it needs. Give line or words.")


class _Context(NamedTuple):
    """What is before the word being typed. Each reading has its weight and the model's state."""

    text: str
    spans: list[Span]
    tokens: list[str]
    readings: list[tuple[float, State]]


def _by_rank(phrase: Phrase) -> float:
    return -phrase.probability


class _Completer:
    """Completes a text whose last word starts at `start`."""

    def __init__(
        self,
        model: BaseModel,
        reading: ReadScope,
        trust: Trust,
        wanted: Wanted,
        text: str,
        start: int,
    ) -> None:
        self._model, self._reading, self._trust, self._wanted = model, reading, trust, wanted
        self._scorer = model._scorer(reading)
        self._stores = trust.least_counts(reading)
        self._start, self._end = start, len(text)
        self._typed = trust.finder.words.spell(text[start:])
        self._apostrophe = usual_apostrophe(text[-_REACHES[0] :])
        # The context is the same for each letter of a word.
        memory = memory_of_model(model, (store for store, _ in self._stores))
        before = text[max(start - _REACHES[-1] - 1, 0) : start]
        self.context = memory.recall(_Completer._read, self, before, bool(self._typed))
        # An elided word such as `l'`, which people see as a part of the next.
        token, first, last = self.context.spans[-1] if self.context.spans else Span("", 0, 0)
        is_elided = last == len(self.context.text) and token[:1].isalpha() and token.endswith("'")
        self._article = self.context.text[first:] if is_elided else ""

    def _read(self, text: str, is_begun: bool) -> _Context:
        model, finder = self._model, self._trust.finder
        for reach in _REACHES:
            before = text[-reach:]
            spans = list(finder.spans(before, known_test(model, self._reading)))
            padded = before if is_begun else before + self._space(before, spans, "word")
            starts, tokens = finder.sentence_starts(padded), []
            # The last span stands for the word to come, which may start a sentence.
            to_come = Span("", len(padded), len(padded))
            numbered = [(bisect_right(starts, span.start), span) for span in [*spans, to_come]]
            for _, sentence in groupby(numbered, lambda pair: pair[0]):
                listed = [span.token for _, span in sentence if span.token]
                tokens += [START, *model.tokenizer.tokens(listed)]
            if len(text) <= reach or len(next_state(model, tokens)) < len(tokens) - 1:
                break
        found = readings(self._scorer, tokens, 0 if model.tokenizer.lowercase else model.order - 1)
        states = [(weight, next_state(model, meant)) for weight, meant in found]
        return _Context(before, spans, tokens, states)

    def _space(self, before: str, spans: list[Span], word: str) -> str:
        """What the person would type before this word, if they have not begun it."""
        if self._typed or not spans or before[-1].isspace():
            return ""
        if before[-1] in QUOTES and not before[-2:-1].strip():
            return ""
        tokens = [*(span.token for span in spans[-50:]), word]
        return spaced(tokens, self._trust.finder.words)[-1].removesuffix(word)

    def suggestions(self) -> list[Suggestion]:
        k, words, line = self._wanted.k, self._wanted.words, self._wanted.line
        beam = self._first_words(max(k, LEAST_LINES_FOLLOWED) if line else k)
        if line or words > 1:
            search = PhraseSearch(self._model, self._reading, self._allows)
            beam = search.lines(beam, k) if line else beam
            for _ in range(words - 1):
                if any(phrase.before is not None for phrase in beam):
                    beam = search.longer(beam, k)
        found, article, (before, spans, *_) = [], self._article, self.context
        for probability, tokens, _ in beam:
            text = "".join(spaced(tokens, self._model.tokenizer)) if tokens[1:] else tokens[0]
            text = in_case_of(self._typed, text, self._trust.language)
            text = self._space(before, spans, tokens[0]) + with_apostrophe(text, self._apostrophe)
            found.append(
                Suggestion(article + text, probability, self._start - len(article), self._end)
            )
        return found

    def _first_words(self, k: int) -> list[Phrase]:
        typed, stores = self._typed, list(dict.fromkeys(self._scorer.snapshots))
        letters = plain(typed)
        starts = sorted({start for store in stores for start in spellings(store, letters)})
        accepted = {word: 1.0 for word in self._trust.accepted if plain(word).startswith(letters)}
        nexts = [(w, state, self._scorer.after(state)) for w, state in self.context.readings]
        ranked: list[Iterable[Phrase]] = [_ranked(self._scorer, *each, starts, k) for each in nexts]
        ranked += [_weighed(*each, accepted) for each in nexts if accepted]
        found = self._offered(heapq.merge(*ranked, key=_by_rank) if ranked[1:] else ranked[0], k)
        as_typed = sum(phrase.probability for phrase in found)
        if as_typed >= _LIKELY_AS_TYPED or not self._wanted.typos:
            return found
        for slips, shortest in SHORTEST_FOR_SLIPS.items():
            if len(letters) < shortest or not self._trust.finder.has_spelling(typed):
                break
            chances, is_cut = slip_chances(typed, self._trust.accepted, slips), False
            for store in stores:
                own, has_more = mistyped(store, typed, slips)
                chances, is_cut = chances | own, is_cut or has_more
            if is_cut:  # A rare word may be likely here.
                followers = nexts[0][2].candidates(_FOLLOWERS_TRIED, [""]).words
                chances |= slip_chances(typed, set(followers).difference(chances), slips)
            chances |= usual_slips((phrase.words[0] for phrase in found), chances)
            mended = (phrase for each in nexts if chances for phrase in _weighed(*each, chances))
            found += [phrase for phrase in mended if phrase.probability > as_typed * _DOUBT]
            if found := self._offered(sorted(found, key=_by_rank), k):
                break
        return found

    def _offered(self, ranked: Iterable[Phrase], k: int) -> list[Phrase]:
        """The first k that may be shown, with one spelling of each word."""
        found: dict[str, Phrase] = {}
        ranked = iter(ranked)
        while batch := list(islice(ranked, k - len(found))):
            words = [phrase.words[0] for phrase in batch if phrase.probability]
            fitting = [word for word in words if is_word(word) and self._fits(word)]
            trusted = self._trust.shown(fitting, self._stores)
            for phrase in batch:
                if phrase.words[0] in trusted and not self._ends_blocked(phrase.words):
                    found.setdefault(self._trust.key(phrase.words[0]), phrase)
            if len(words) < len(batch):
                break
        return list(found.values())

    def _fits(self, word: str) -> bool:
        """Whether a word can be joined to what was typed."""
        if is_unspaced(self._typed):
            return word.startswith(self._typed) and word != self._typed
        return not (self._article and self._space(*self.context[:2], word))

    def _ends_blocked(self, tokens: Sequence[str]) -> bool:
        return self._trust.blocks_phrases and self._trust.ends_blocked(
            [*self.context.tokens, *tokens]
        )

    def _allows(self, tokens: Sequence[str]) -> bool:
        return bool(self._trust.shown(tokens[-1:], self._stores)) and not self._ends_blocked(tokens)


def _ranked(
    scorer: Scorer, weight: float, state: State, following: Next, starts: list[str], k: int
) -> Iterator[Phrase]:
    for word, probability in best_first(scorer, following, starts, k):
        yield Phrase(weight * probability, (word,), state)


def _weighed(
    weight: float, state: State, following: Next, chances: dict[str, float]
) -> list[Phrase]:
    words = sorted(chances)
    pairs = zip(words, following.probabilities(words)[0].tolist(), strict=True)
    phrases = (Phrase(weight * chances[word] * p, (word,), state) for word, p in pairs)
    return sorted(phrases, key=_by_rank)


def complete(model: BaseModel, text: str, wanted: Wanted, trust: Trust) -> list[Suggestion]:
    if not isinstance(text, str):
        raise InputError(f"complete() takes text as typed, not {type(text).__name__}. Pass a str.")
    tail = text[-_REACHES[0] :]
    typed = tail[trust.finder.unfinished(tail) :]
    with ReadScope() as reading:
        starting_at = partial(_Completer, model, reading, trust, wanted, text)
        # A stop may end a sentence or lie inside `U.S.`, and no space ends a word of Chinese.
        if not (typed.endswith(".") or is_unspaced(typed)):
            found = starting_at(len(text) - len(typed)).suggestions()
        else:
            after = starting_at(len(text))
            found = after.suggestions()
            if after.context.tokens[-1] != START or typed[:-1].isupper():
                found += starting_at(len(text) - len(typed)).suggestions()
            found = sorted(found, key=lambda suggestion: -suggestion.probability)[: wanted.k]
    place = offset_counter(text, wanted.offsets)
    if place(len(text)) == len(text):
        return found
    return [one._replace(start=place(one.start), end=place(one.end)) for one in found]

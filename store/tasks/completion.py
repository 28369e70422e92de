"""Suggestions for text as a person types it."""

import heapq
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from ..errors import InputError
from ..estimators.options import whole
from ..models.base import BaseModel
from ..models.reading import ReadScope, Snapshot
from ..text.marks import MARK_SPELLINGS, START
from .letters import SENTENCE_ENDS, in_case_of, plain
from .prediction import State, best_first, next_state
from .trust import Trust

if TYPE_CHECKING:
    import regex

# No more of a document than this is tokenised for each keystroke.
_MOST_CHARACTERS = 5000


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


@cache
def _half_word() -> "regex.Pattern[str]":
    import regex

    # Matched backwards from the end, so that the cost does not grow with the text.
    return regex.compile(r"(?r)[\p{L}\p{N}](?:[\p{L}\p{N}\p{M}\u200c\u200d]|['’\-](?!['’\-]))*")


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
    def __init__(self, model: BaseModel, reading: ReadScope, trust: Trust, k: int) -> None:
        self._model = model
        self._scorer = model._scorer(reading)
        self._trust = trust
        self._stores = trust.least_counts(reading)
        self._k = k

    def first_words(self, state: State, typed: str) -> Iterator[_Phrase]:
        following = self._scorer.after(state)
        stores = dict.fromkeys(self._scorer.snapshots)
        prefixes = sorted({start for store in stores for start in _spellings(store, plain(typed))})
        accepted = [word for word in self._trust.accepted if plain(word).startswith(plain(typed))]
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
            if word.casefold() not in shown and self._allows(word):
                shown.add(word.casefold())
                yield _Phrase(probability, (word,), next_state(self._model, state, word))

    def longer(self, beam: list[_Phrase]) -> list[_Phrase]:
        """Add a word to each phrase, or end it where punctuation or the sentence's end is next."""
        grown = [phrase for phrase in beam if phrase.state is None]
        for probability, words, state in beam:
            if state is None:
                continue
            stop, ranked = 0.0, best_first(self._scorer.after(state), [""], self._k)
            for word, chance in islice(ranked, self._k):
                if self._allows(word):
                    after = next_state(self._model, state, word)
                    grown.append(_Phrase(probability * chance, (*words, word), after))
                else:
                    stop += chance
            grown.append(_Phrase(probability * stop, words, None))
        grown.sort(key=lambda phrase: (-phrase.probability, phrase.words))
        return [phrase for phrase in grown[: self._k] if phrase.probability]

    def _allows(self, word: str) -> bool:
        return _is_word(word) and self._trust.allows(word, self._stores)


def complete(model: BaseModel, text: str, k: int, words: int, trust: Trust) -> list[Suggestion]:
    if not isinstance(text, str):
        raise InputError(f"complete() takes text as typed, not {type(text).__name__}. Pass a str.")
    k, words = whole(k, "k", least=0, most=2**31), whole(words, "the number of words")
    half = _half_word().match(text)
    start = half.start() if half else len(text)
    typed, before = text[start:], text[max(start - _MOST_CHARACTERS, 0) : start]
    context = []
    for line in before.replace("\r", "\n").split("\n"):
        context += [START, *model.tokenizer.tokens(line)]
    if context[-1] in SENTENCE_ENDS:
        context.append(START)
    space = " " if not typed and text.endswith(tuple(".,;:!?)]»”")) else ""
    with ReadScope() as reading:
        completer = _Completer(model, reading, trust, k)
        beam = list(islice(completer.first_words(next_state(model, context), typed), k))
        for _ in range(words - 1):
            beam = completer.longer(beam)
    return [
        Suggestion(space + in_case_of(typed, " ".join(words)), probability, start, len(text))
        for probability, words, _ in beam
    ]

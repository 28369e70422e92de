"""Spelling correction as a noisy channel."""

import math
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from ...errors import InputError, OptionError
from ...models.base import BaseModel
from ...models.reading import Origin, ReadScope, Snapshot
from ...runtime.cache import BoundedCache
from ...text.marks import UNKNOWN
from ..decoder import LEAST_LOGPROB, Arc, Lattice, best_paths
from ..letters import usual_apostrophe, with_apostrophe
from ..trust import Trust
from ..word_finder import known_test
from .alternatives import Alternative, Alternatives, Channel
from .index import SpellingIndex, Spellings
from .lexicon import Forms, Lexicon
from .new_words import NewWords
from .spans import Typed, typed_sentences
from .typing_errors import TypingErrors

_BEAM = 3.5
# Added for keeping a word never seen, and more for a capital inside a sentence, as names have.
# Chosen on English and Spanish held-out text: changing a right word is worse than missing a typo.
_NEW_WORD, _NEW_NAME = 1.1, 2.5
_SENTENCES_AT_A_TIME = 500


class Correction(NamedTuple):
    """Put `replacement` in place of `text[start:end]`, which is `original`.

    `confidence`, from 0 to 1, is its share of the readings that were weighed.
    """

    start: int
    end: int
    original: str
    replacement: str
    confidence: float


def applied(corrections: Iterable[Correction], text: str) -> str:
    parts, at = [], 0
    for correction in corrections:
        parts += [text[at : correction.start], correction.replacement]
        at = correction.end
    return "".join([*parts, text[at:]])


class _Knowledge:
    """What the corrector has worked out from one revision of each store."""

    def __init__(self, stamps: list[int]) -> None:
        self.stamps = stamps
        self.forms = BoundedCache[str, Forms](100_000)
        self.corrections = BoundedCache[str, list[Alternative]](100_000)


class SpellingCorrector:
    """Corrects non-words, real-word slips, missing accents, and words split or run together.

    Args:
        model: Says which words exist, and which fit their context.
        channel: `channel(typed, intended)` gives log10 P(typed | intended). By default it is
            `TypingErrors()`.
        min_count: How often a word must have been seen to be trusted, as for `complete`.
        accept: Words that are never changed.
        block: Words that are never offered.
        sentences: `prose` if sentences run on over line ends, `lines` if they do not, or `auto`.
            By default as in the model's store.

    >>> SpellingCorrector(model).correct("teh cat sat dwon")
    'the cat sat down'
    """

    def __init__(
        self,
        model: BaseModel,
        channel: Channel | None = None,
        *,
        min_count: int | None = None,
        accept: Iterable[str] = (),
        block: Iterable[str] = (),
        sentences: str | None = None,
    ) -> None:
        if not isinstance(model, BaseModel):
            raise OptionError(f"A corrector needs a model, not {model!r}. Pass KneserNey(store).")
        self.model = model
        self._channel = channel or TypingErrors()
        self._trust = Trust(model, min_count, accept, block)
        self._sentences = model.tokenizer.with_sentences(sentences).sentences
        self._accepted = SpellingIndex(self._trust.accepted)
        self._spellings: dict[Origin, Spellings] = {}
        self._knowledge = _Knowledge([])
        self._new_words: tuple[tuple[int, int], NewWords | None] = (0, 0), None

    def correct(self, text: str) -> str:
        """The text with its corrections made, and all else as it was."""
        return applied(self.suggest(text), text)

    def suggest(self, text: str) -> list[Correction]:
        """The corrections that `correct` would make to `text`, in order, for an app to offer."""
        if not isinstance(text, str):
            raise InputError(f"Cannot correct {type(text).__name__}. Pass the text as a str.")
        with ReadScope() as reading:
            stores = self._trust.least_counts(reading)
            alternatives = self._alternatives(stores)
            reader = _Reader(self.model, reading, alternatives, self._trust, text)
            found: list[Correction] = []
            if new_words := self._spelling_model(stores):
                is_known = known_test(self.model, reading)
                rows = typed_sentences(text, self._trust.finder, is_known, self._sentences)
                while batch := list(islice(rows, _SENTENCES_AT_A_TIME)):
                    found += reader.corrections(batch, new_words)
            return found

    def _alternatives(self, stores: list[tuple[Snapshot, int]]) -> Alternatives:
        knowledge, stamps = self._knowledge, [snapshot.stamp for snapshot, _ in stores]
        if knowledge.stamps != stamps:
            knowledge = self._knowledge = _Knowledge(stamps)
        indexes = [self._accepted]
        for snapshot, _ in stores:
            spellings = Spellings.of(snapshot, self._spellings.get(snapshot.origin))
            self._spellings[snapshot.origin] = spellings
            indexes[-1:-1] = spellings.settled, spellings.added
        lexicon = Lexicon(indexes, stores, self._trust, knowledge.forms.entries())
        found = knowledge.corrections.entries()
        return Alternatives(lexicon, self._channel, found, self.model.tokenizer)

    def _spelling_model(self, stores: list[tuple[Snapshot, int]]) -> NewWords | None:
        """Learnt from the store with most words, and again once the stores change by a tenth."""
        sizes = (
            sum(snapshot.vocabulary_size for snapshot, _ in stores),
            sum(snapshot.tokens() for snapshot, _ in stores),
        )
        learnt_at, new_words = self._new_words
        if not new_words or any(abs(a - b) > b / 10 for a, b in zip(sizes, learnt_at, strict=True)):
            offerable, accepted = self._trust.offerable, self._trust.accepted
            lists = [offerable(store.seen_words(least).split()) for store, least in stores]
            words = max([*lists, offerable(accepted)], key=len)
            once, tokens = words, len(accepted)
            if words in lists:
                snapshot, least = stores[lists.index(words)]
                once = offerable(snapshot.seen_words(max(least, 1), 1).split())
                tokens = snapshot.tokens()
            new_words = NewWords(words, len(once), tokens) if words else None
            self._new_words = sizes, new_words
        return new_words


class _Reader:
    """Turns sentences into lattices and decodes them, during one reading of the stores."""

    def __init__(
        self,
        model: BaseModel,
        reading: ReadScope,
        alternatives: Alternatives,
        trust: Trust,
        text: str,
    ) -> None:
        self._text, self._apostrophe = text, usual_apostrophe(text)
        self._alternatives = alternatives
        self._model = model
        self._reading = reading
        self._tokens = cache(lambda typed: model.tokenizer.tokens([typed]))
        self._trust = trust
        self._scorer = model._scorer(reading)
        unknown = self._scorer.after([]).probabilities([UNKNOWN])[0][0]
        self._unknown = math.log10(unknown) if unknown else LEAST_LOGPROB

    def corrections(self, rows: list[list[Typed]], new_words: NewWords) -> Iterator[Correction]:
        words = {typed.token for row in rows for typed in row if typed.is_word}
        strangers = [word for word in words if not self._alternatives.as_typed(word)]
        # The model scores `<unk>` by its context. This swaps its unigram share for the spelling's.
        scores = (score - self._unknown for score in new_words.logprobs(strangers))
        keeping = dict(zip(strangers, scores, strict=True))
        lattices: list[Lattice] = [
            [list(self._arcs(at, row, keeping)) for at in range(len(row))] for row in rows
        ]
        paths = best_paths(self._model._steps(self._reading), lattices, 1.0, 0.0, _BEAM)
        for row, path in zip(rows, paths, strict=True):
            for arc, confidence in zip(path.arcs, path.confidences, strict=True):
                if arc.text != row[arc.start].token:
                    start, end = row[arc.start].start, row[arc.end - 1].end
                    original = self._text[start:end]
                    text = with_apostrophe(arc.text, usual_apostrophe(original) or self._apostrophe)
                    yield Correction(start, end, original, text, confidence)

    def _arcs(self, at: int, row: list[Typed], keeping: dict[str, float]) -> Iterator[Arc]:
        typed, alternatives, trust = row[at].token, self._alternatives, self._trust
        tokens = tuple(self._tokens(typed))
        if not (row[at].is_word and tokens):  # The store may drop a word, such as a filler.
            yield Arc(at, at + 1, typed, tokens, 0.0)
            return
        if known := alternatives.as_typed(typed):
            yield Arc(at, at + 1, typed, known.tokens, known.score)
        else:
            is_name = typed[0].isupper() and any(row[n].token[0].isalnum() for n in range(at))
            score = keeping[typed] + (_NEW_NAME if is_name else _NEW_WORD)
            yield Arc(at, at + 1, typed, (UNKNOWN,), score)
        if trust.is_accepted(typed):
            return
        before = [row[at - 1].token] if at else []
        for other in alternatives.corrections(typed):
            if not trust.ends_blocked([*before, *other.tokens]):
                yield Arc(at, at + 1, other.text, other.tokens, other.score)
        for after in row[at + 1 : at + 2]:
            is_next = after.is_word and self._text[row[at].end : after.start] == " "
            may_join = is_next and not trust.is_accepted(after.token)
            if may_join and (whole := alternatives.joined(typed, after.token)):
                yield Arc(at, at + 2, whole.text, whole.tokens, whole.score)

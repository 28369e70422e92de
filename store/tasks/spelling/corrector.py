"""The public corrector: its options, what it keeps between calls, and what it reports."""

import re
from collections.abc import Iterable, Iterator
from copy import copy
from itertools import groupby
from typing import NamedTuple, Self

from ...errors import InputError, OptionError
from ...models.base import BaseModel
from ...models.reading import Origin, ReadScope, Snapshot
from ...runtime.collector import collector_paused
from ...text.offsets import offset_counter
from ..letters import usual_apostrophe, with_apostrophe
from ..trust import Trust
from ..word_finder import known_test
from .alternatives import DEFAULT_CHANNEL, UNSEEN, Alternatives, Channel
from .index import SpellingIndex, Spellings
from .lexicon import Lexicon, Source
from .memory import Memory
from .new_words import NewWords
from .places import Place
from .proofreader import Proofreader
from .spans import Sentence, typed_sentences
from .typing_errors import TypingErrors

MIN_CONFIDENCE = 0.55
# A known word is doubtful if its corrections together are this likely. Others need less.
_DOUBTFUL = 0.15
_DOUBTFUL_HOMOPHONE, _DOUBTFUL_UNSEEN = 0.015, 1e-5
_TOKENS_AT_A_TIME = 20_000
# More add nothing to the model of what new words look like.
_MOST_EXAMPLES = 200_000
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")


class Correction(NamedTuple):
    """Put `replacement` in place of `text[start:end]`, which is `original`.

    `confidence` is the probability that it is what was meant. `alternatives` has each replacement
    with its confidence, this one first. `sure` says whether `correct` would make the change.
    """

    start: int
    end: int
    original: str
    replacement: str
    confidence: float
    alternatives: tuple[tuple[str, float], ...] = ()
    sure: bool = True


def applied(corrections: Iterable[Correction], text: str) -> str:
    """The text with those of the corrections made that are sure."""
    parts, at = [], 0
    for correction in corrections:
        if correction.sure:
            parts += [text[at : correction.start], correction.replacement]
            at = correction.end
    return "".join([*parts, text[at:]])


def counted_in(offsets: str, corrections: Iterable[Correction], text: str) -> list[Correction]:
    count = offset_counter(text, offsets)
    return [one._replace(start=count(one.start), end=count(one.end)) for one in corrections]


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
        min_confidence: How likely a correction must be for `correct` to make it.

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
        min_confidence: float = MIN_CONFIDENCE,
    ) -> None:
        if not isinstance(model, BaseModel):
            raise OptionError(f"A corrector needs a model, not {model!r}. Pass KneserNey(store).")
        if not isinstance(min_confidence, int | float) or not 0 <= min_confidence <= 1:
            raise OptionError(
                f"Cannot use {min_confidence!r} as the least confidence. Give a number from 0 to 1."
            )
        self.model = model
        self.channel = channel or DEFAULT_CHANNEL
        self._min_confidence = min_confidence
        self._trust = Trust(model, min_count, accept, block)
        self._sentences = model.tokenizer.with_sentences(sentences).sentences
        self._spellings: dict[Origin, Spellings] = {}
        self._accepted: SpellingIndex | None = None
        self._memory = Memory([])
        self._new_words: tuple[tuple[int, int], NewWords | None] = (0, 0), None

    def __getstate__(self) -> dict[str, object]:
        """The indexes hold hashes of strings, which another process works out differently."""
        return {**vars(self), "_spellings": {}, "_accepted": None, "_memory": Memory([])}

    def fit(self, pairs: Iterable[tuple[str, str]]) -> Self:
        """A new corrector, whose channel has also learnt the edits in some misspellings.

        Args:
            pairs: Each is a word as it was typed, and as it was meant.

        >>> SpellingCorrector(model).fit([("kt", "cat")] * 9).correct("the kt sat down")
        'the cat sat down'
        """
        if not isinstance(self.channel, TypingErrors):
            raise OptionError("A channel of your own cannot be fitted. Use TypingErrors().")
        fitted = copy(self)
        fitted.channel, fitted._spellings = self.channel.fit(pairs), dict(self._spellings)
        return fitted

    def correct(self, text: str) -> str:
        """The text with its sure corrections made, and all else as it was.

        Args:
            text: Any number of lines.
        """
        return applied(self.suggest(text), text)

    def suggest(self, text: str, *, offsets: str = "code-points") -> list[Correction]:
        """The places that are or may be wrong, in order, each with its ranked alternatives.

        Args:
            text: Any number of lines.
            offsets: What `start` and `end` count: `code-points`, as Python does, or `utf-16`, as
                JavaScript, Java and Swift's NSRange do.
        """
        if not isinstance(text, str):
            raise InputError(f"Cannot correct {type(text).__name__}. Pass the text as a str.")
        if not text.isascii():  # JavaScript may have cut an emoji in two.
            text = _HALF_CHARACTER.sub("\ufffd", text)
        with collector_paused(), ReadScope() as reading:
            apostrophe = usual_apostrophe(text)
            found = [self._correction(one, text, apostrophe) for one in self._places(text, reading)]
        return counted_in(offsets, found, text)

    def _places(self, text: str, reading: ReadScope) -> Iterator[Place]:
        model, trust = self.model, self._trust
        model._scorer(reading)  # An empty store is refused, whatever the text.
        stores = trust.least_counts(reading)
        memory = self._memory_for(stores)
        lexicon = Lexicon(self._sources(stores), trust, memory.forms)
        if new_words := self._spelling_model(stores):
            alternatives = Alternatives(lexicon, self.channel, memory, model.tokenizer)
            reader = Proofreader(model, reading, alternatives, trust, new_words, memory)
            pieces = memory.pieces if model.tokenizer.is_piecewise else None
            is_known = known_test(model, reading)
            sentences = typed_sentences(text, trust.finder, is_known, self._sentences, pieces)
            for batch in _batches(sentences):
                yield from _worth_showing(reader.places(batch, text))

    def _correction(self, place: Place, text: str, apostrophe: str | None) -> Correction:
        start, end = place.span
        original = text[start:end]
        apostrophe = usual_apostrophe(original) or apostrophe
        shares: dict[str, float] = {}
        for option, confidence in zip(place.options, place.confidences, strict=True):
            written = with_apostrophe(option.text, apostrophe)
            shares[written] = shares.get(written, 0.0) + confidence
        ranked = tuple(sorted(shares.items(), key=lambda entry: -entry[1]))
        is_sure = ranked[0][1] >= self._min_confidence
        return Correction(start, end, original, *ranked[0], ranked, is_sure)

    def _memory_for(self, stores: list[tuple[Snapshot, int]]) -> Memory:
        memory, stamps = self._memory, [snapshot.stamp for snapshot, _ in stores]
        if memory.stamps != stamps or memory.is_full():
            memory = self._memory = Memory(stamps)
        return memory

    def _sources(self, stores: list[tuple[Snapshot, int]]) -> list[Source]:
        """The indexes of each store's words, brought up to date, and that of the accepted ones."""
        sources = []
        for store, least in stores:
            spellings = Spellings.of(store, self._spellings.get(store.origin))
            self._spellings[store.origin] = spellings
            sources += [
                Source(words, store, least) for words in (spellings.settled, spellings.added)
            ]
        self._accepted = self._accepted or SpellingIndex(" ".join([*self._trust.accepted, ""]))
        return [*sources, Source(self._accepted)]

    def _spelling_model(self, stores: list[tuple[Snapshot, int]]) -> NewWords | None:
        """Learnt from the store with most words, and again once the stores change by a tenth."""
        sizes = (
            sum(snapshot.vocabulary_size for snapshot, _ in stores),
            sum(snapshot.tokens() for snapshot, _ in stores),
        )
        learnt_at, new_words = self._new_words
        if not new_words or any(abs(a - b) > b / 10 for a, b in zip(sizes, learnt_at, strict=True)):
            accepted = self._trust.offerable(self._trust.accepted)
            lists = [self._examples(store, least) for store, least in stores]
            words, once, tokens = max(
                [*lists, (accepted, len(accepted), len(accepted))], key=lambda each: len(each[0])
            )
            new_words = NewWords(words, once, tokens) if words else None
            self._new_words = sizes, new_words
        return new_words

    def _examples(self, store: Snapshot, least: int) -> tuple[list[str], int, int]:
        """A store's commonest trusted words, how many words it has once, and its tokens."""
        index = self._spellings[store.origin].settled
        places = index.commonest(_MOST_EXAMPLES)
        words = index.words[places[index.counts[places] >= least]].tolist()
        once = 0 if least else int((index.counts == 1).sum())
        return self._trust.offerable(words), once, store.tokens()


def _batches(sentences: Iterator[Sentence]) -> Iterator[list[Sentence]]:
    """A line's sentences stay together, unless they are more than a batch by themselves."""
    batch, size = list[Sentence](), 0
    for _, line in groupby(sentences, lambda sentence: sentence.line):
        if size > _TOKENS_AT_A_TIME:
            yield batch
            batch, size = [], 0
        for sentence in line:
            if size > 2 * _TOKENS_AT_A_TIME:
                yield batch
                batch, size = [], 0
            batch.append(sentence)
            size += len(sentence.tokens)
    if batch:
        yield batch


def _worth_showing(places: list[Place]) -> list[Place]:
    """Those that are doubtful enough. Two words that are likely one hide the places of each."""
    shown: list[Place] = []
    for place in places:
        # People mix up words that sound the same, where a few words of context can barely tell.
        least = _DOUBTFUL_HOMOPHONE if place.has_homophone() else _DOUBTFUL
        if sum(place.confidences) < (_DOUBTFUL_UNSEEN if place.kind == UNSEEN else least):
            continue
        rivals = [other for other in shown[-2:] if other.span[1] > place.span[0]]
        if all(_claim(place) > _claim(other) for other in rivals):
            shown[len(shown) - len(rivals) :] = [place]
    return shown


def _claim(place: Place) -> float:
    """A join has been weighed against both words, so from even odds up it outranks either."""
    best = max(place.confidences)
    return best + (best > 0.5 and place.end - place.first > 1)

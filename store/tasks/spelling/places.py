"""Finding the doubtful places of some sentences, and weighing their corrections in context."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from ...models.base import BaseModel
from ...models.reading import ReadScope
from ...text.marks import BREAK, END, START, UNKNOWN
from ..trust import Trust
from .alternatives import PAIR, UNSEEN, USUAL, Alternative, Alternatives, familiarity, sounds_alike
from .new_words import NewWords
from .odds import Evidence, OfChange, OfWord, of_change
from .spans import Sentence, Typed, is_spelled_on_purpose

Tokens = tuple[str, ...]

# Where a model gives 0, readings are still told apart by how often it does.
_LEAST_PROBABILITY = 1e-12
# A usual word is not doubted if its neighbours make it this much likelier, in log10.
_SUPPORTED = 1.5
# Nor is a correction tried that would need a better fit than this to draw level.
_BEST_FIT = 3.6
# The most that the words on one side may say for or against a correction.
_MOST_CONTEXT = 5.0
# A line is taken to have so many more words, with so many of them wrong.
_PRIOR_WORDS, _PRIOR_ERRORS = 10, 0.15
# A slip whose channel score is below this is a stray key. A text shows those from the first share
# of its words on, and fully at the second.
_STRAY_KEY, _FEW_STRAYS, _MANY_STRAYS = -3.6, 0.009, 0.018
# The model of spellings has learnt from the stores' misspellings, and thinks too well of them.
_LEARNT_FROM = -0.8
_UNSET = (0,) * OfChange._fields.index("channel")


@dataclass(slots=True)
class _Row:
    """A sentence. `reading` has the tokens that each typed one is taken for, between the marks."""

    line: int
    typed: list[Typed]
    known: list[Alternative | None]
    reading: list[Tokens]


@dataclass(slots=True)
class Place:
    """The typed tokens of a row from `first` up to `end`, and what may be put in their place."""

    row: _Row
    first: int
    end: int
    kind: int
    options: list[Alternative]
    kept: Tokens
    support: float
    confidences: list[float] = field(default_factory=list)

    @property
    def span(self) -> tuple[int, int]:
        return self.row.typed[self.first].start, self.row.typed[self.end - 1].end

    @property
    def typed(self) -> str:
        return " ".join(one.token for one in self.row.typed[self.first : self.end])

    def has_homophone(self) -> bool:
        """Whether the likeliest option sounds like the typed word, and is about as common."""
        best = self.options[self.confidences.index(max(self.confidences))]
        known = self.row.known[self.first]
        is_peer = known is not None and self.kind == USUAL and abs(best.prior - known.prior) < 1
        return is_peer and len(best.text) > 2 and sounds_alike(self.typed, best.text)


class Proofreader:
    """Works during one reading of the stores."""

    def __init__(
        self,
        model: BaseModel,
        reading: ReadScope,
        alternatives: Alternatives,
        trust: Trust,
        new_words: NewWords,
    ) -> None:
        self._alternatives, self._trust, self._new_words = alternatives, trust, new_words
        self._tokens = cache(lambda typed: tuple(model.tokenizer.tokens([typed])))
        self._scorer = model._apart()._scorer(reading)
        self._history = model.order - 1
        self._unknown = 0.0

    def places(self, sentences: list[Sentence], text: str) -> list[Place]:
        """The doubtful places in order, each with the confidences of its options."""
        self._alternatives.meet({one.token for _, row in sentences for one in row if one.is_word})
        rows = list(map(self._row, sentences))
        places = self._doubtful(rows, text)
        if places:
            confidences = iter(self.evidence(rows, places).confidences().tolist())
            for place in places:
                place.confidences = [next(confidences) for _ in place.options]
        return places

    def _row(self, sentence: Sentence) -> _Row:
        as_typed, typed = self._alternatives.trusted, sentence.tokens
        known = [as_typed(one.token) if one.is_word else None for one in typed]
        reading: list[Tokens] = [(START,)]
        for one, word in zip(typed, known, strict=True):
            tokens = self._tokens(one.token)  # The store may drop a word, such as a filler.
            reading.append(
                (word.tokens if word else (UNKNOWN,)) if one.is_word and tokens else tokens
            )
        return _Row(sentence.line, typed, known, [*reading, (END,)])

    def _logprobs(self, tokens: list[str]) -> NDArray[np.float64]:
        """One for each token, which is 0 for those that are not predicted."""
        probabilities = self._scorer.batch(tokens).probabilities
        found = np.zeros(len(tokens))
        is_predicted = [token != BREAK and token != START for token in tokens]
        found[is_predicted] = np.log10(np.maximum(probabilities, _LEAST_PROBABILITY))
        return found

    def _supports(self, rows: list[_Row]) -> Iterator[list[float]]:
        """For each token, how much likelier it and the next are here than anywhere, in log10."""
        text = [token for row in rows for token in chain([BREAK], *row.reading)]
        distinct = list({*text, UNKNOWN} - {BREAK, START})
        scores = self._logprobs(text + [token for one in distinct for token in (BREAK, one)])
        alone = dict(zip(distinct, scores[len(text) + 1 :: 2].tolist(), strict=True))
        self._unknown = alone[UNKNOWN]
        gains = iter((scores[: len(text)] - [alone.get(token, 0) for token in text]).tolist())
        for row in rows:
            next(gains)
            own = [next(gains) if tokens else 0.0 for tokens in row.reading]
            # Any word with a capital is far likelier after `<s>`, which says nothing for it.
            own[1] = min(own[1], 0)
            yield [one + following for one, following in pairwise(own[1:])]

    def _doubtful(self, rows: list[_Row], text: str) -> list[Place]:
        alternatives, trust = self._alternatives, self._trust
        singles, pairs = [], []
        for row, supports in zip(rows, self._supports(rows), strict=True):
            last = None
            for at, (typed, known) in enumerate(zip(row.typed, row.known, strict=True)):
                if not (typed.is_word and row.reading[at + 1]) or self._is_respected(row, at):
                    last = None
                    continue
                if familiarity(known) != USUAL or supports[at] < _SUPPORTED:
                    singles.append((row, at, supports[at]))
                if last and text[last.end : typed.start] == " " and typed.token.islower():
                    pairs.append((row, at - 1, last.token, typed.token, supports[at - 1]))
                last = typed
        corrections = alternatives.corrections({row.typed[at].token for row, at, _ in singles})
        places = []
        for row, at, support in singles:
            known, options = row.known[at], corrections[row.typed[at].token]
            kind = familiarity(known)
            if known and kind == USUAL:
                least = known.prior + max(support, -1.0) - _BEST_FIT
                options = [other for other in options if other.channel + other.prior > least]
            if options and trust.blocks_phrases:
                before = [row.typed[at - 1].token] if at else []
                options = [one for one in options if not trust.ends_blocked([*before, *one.tokens])]
            if options:
                places.append(Place(row, at, at + 1, kind, options, row.reading[at + 1], support))
        wholes = alternatives.listed_among({first + second for _, _, first, second, _ in pairs})
        for row, at, first, second, support in pairs:
            if first + second in wholes and (whole := alternatives.joined(first, second)):
                kept = row.reading[at + 1] + row.reading[at + 2]
                places.append(Place(row, at, at + 2, PAIR, [whole], kept, support))
        return sorted(places, key=lambda place: place.span)

    def _is_respected(self, row: _Row, at: int) -> bool:
        token = row.typed[at].token
        if self._trust.is_accepted(token) or is_spelled_on_purpose(row.typed, at):
            return True
        # People make up compounds freely.
        is_compound = "-" in token and familiarity(row.known[at]) != USUAL
        return is_compound and all(map(self._alternatives.as_typed, filter(None, token.split("-"))))

    def evidence(self, rows: list[_Row], places: list[Place]) -> Evidence:
        """Weigh each place among its neighbours as typed, and again once those are corrected."""
        words, priors = self._of_words(rows, places)
        sizes = [len(place.options) for place in places]
        owners = np.arange(len(places)).repeat(sizes)
        fixed = cache(of_change)
        changes = np.array(
            [(*_UNSET, *fixed(place.typed, other)) for place in places for other in place.options]
        )
        kinds = np.array([place.kind for place in places])
        evidence = Evidence(kinds, np.zeros(len(places)), words, owners, changes)
        commoner = (
            np.array([one.prior for place in places for one in place.options]) - priors[owners]
        )

        def weigh(wanted: NDArray[np.bool_]) -> None:
            sides = self._gains([places[at] for at in np.flatnonzero(wanted).tolist()])
            sides[:, 0] -= commoner[wanted[owners]]
            sides = sides.clip(-_MOST_CONTEXT, _MOST_CONTEXT)
            context = sides.sum(axis=1)
            columns = context, np.maximum(context - 2, 0), sides.min(axis=1)
            changes[wanted[owners], :3] = np.column_stack(columns)

        lines, lengths = [place.row.line for place in places], Counter[int]()
        for row in rows:
            lengths[row.line] += sum(one.is_word for one in row.typed)
        around = np.array([lengths[line] for line in lines]) + _PRIOR_WORDS
        evidence.word("noise")[:] = math.log10(_PRIOR_ERRORS / _PRIOR_WORDS)
        weigh(np.ones(len(places), bool))
        confidences = evidence.confidences()
        is_stray = (evidence.change("channel") < _STRAY_KEY) & (evidence.change("further") == 0)
        strays = (confidences[is_stray] > 0.5).sum() / (lengths.total() + 20 * _PRIOR_WORDS)
        evidence.stray[:] = np.interp(strays, [_FEW_STRAYS, _MANY_STRAYS], [0, 1])
        wrong, numbers = np.bincount(owners, confidences), np.array(lines) - lines[0]
        others = np.bincount(numbers, wrong)[numbers] - wrong
        evidence.word("noise")[:] = np.log10((others + _PRIOR_ERRORS) / around)
        if (beside := self._adopt(places, evidence)).any():
            weigh(beside)
        return evidence

    def _adopt(self, places: list[Place], evidence: Evidence) -> NDArray[np.bool_]:
        """Read the likely corrections into their rows. Tell which places they are context for."""
        options = [other for place in places for other in place.options]
        reach: set[tuple[int, int]] = set()
        for at in np.flatnonzero(evidence.confidences() > 0.5).tolist():
            place = places[evidence.owners[at]]
            if place.end == place.first + 1:
                place.row.reading[place.end] = options[at].tokens
                steps = range(1, self._history + 1)
                reach.update((id(place.row), place.first + s * n) for n in steps for s in (-1, 1))
        return np.array([(id(place.row), place.first) in reach for place in places])

    def _gains(self, places: list[Place]) -> NDArray[np.float64]:
        """For each option, how much it raises its own log10 probability, and that of the rest."""
        text: list[str] = []
        bounds, kept, options, history = list[int](), list[int](), list[int](), self._history
        for place in places:
            reading, first, end = place.row.reading, place.first + 1, place.end + 1
            before = [BREAK, *chain(*reading[max(first - history, 0) : first])]
            after = [*chain(*reading[end : end + history])] or [BREAK]
            number = len(bounds) // 2
            kept += [number] * len(place.options)
            options += range(number + 1, number + 1 + len(place.options))
            for tokens in (place.kept, *(other.tokens for other in place.options)):
                bounds.append(len(text))
                text += before
                text += tokens
                bounds.append(len(text))
                text += after
        # What comes before scores the same for every option, so it cancels out.
        totals = np.add.reduceat(self._logprobs(text), bounds).reshape(-1, 2)
        gains: NDArray[np.float64] = totals[options] - totals[kept]
        return gains

    def _of_words(
        self, rows: list[_Row], places: list[Place]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each place's `OfWord`, and the log10 share of the text that its tokens as typed have."""
        strangers, lengths = Counter[int](), Counter[int]()
        for row in rows:
            for one, known in zip(row.typed, row.known, strict=True):
                lengths[row.line] += one.is_word
                if not known and one.is_word and one.token.islower():
                    strangers[row.line] += 1
        unseen = [
            place.row.typed[at].token
            for place in places
            for at in range(place.first, place.end)
            if not place.row.known[at]
        ]
        spelling = {
            word: score + _LEARNT_FROM * bool(self._alternatives.as_typed(word))
            for word, score in zip(unseen, self._new_words.logprobs(unseen), strict=True)
        }
        times = Counter((row.line, one.token) for row in rows for one in row.typed)
        words, priors = [], []
        for place in places:
            row, typed, prior, own = place.row, place.typed, 0.0, 0.0
            for at in range(place.first, place.end):
                known = row.known[at]
                prior += known.prior if known else self._unknown
                own += known.prior if known else spelling[row.typed[at].token]
            others = (
                strangers[row.line] - (place.kind == UNSEEN and typed.islower()) + _PRIOR_ERRORS
            )
            has_capital = typed[0].isupper()
            is_inside = has_capital and any(
                row.typed[at].token[0].isalnum() for at in reversed(range(place.first))
            )
            words.append(
                OfWord(
                    bias=1,
                    typed_prior=own,
                    length=math.log2(len(typed)),
                    short=len(typed) <= 2,
                    name=is_inside,
                    opening=has_capital and not is_inside,
                    repeated=times[row.line, typed] > 1,
                    seen=math.log10(min(known.seen, 100)) if known else 0,
                    support=min(max(place.support, -3), 3),
                    strangers=math.log10(others / (lengths[row.line] + _PRIOR_WORDS)),
                    noise=0,
                )
            )
            priors.append(prior)
        return np.array(words, float), np.array(priors)

"""Asking the model how well words fit among their neighbours, as typed and as corrected."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...models.base import BaseModel
from ...models.reading import ReadScope
from ...runtime.cache import BoundedCache
from ...text.marks import BREAK, START, UNKNOWN
from .memory import Memory
from .places import Place, Row, Tokens

# Where a model gives 0, readings are still told apart by how often it does.
_LEAST_PROBABILITY = 1e-12
# The most that the words on one side may say for or against a correction.
_MOST_CONTEXT = 5.0
# A corpus's stock phrases overstate a gain beyond this.
_USUAL_GAIN = 3.0


class Fit(NamedTuple):
    """How one correction fits its place."""

    # How much better than the typed word it fits the words before, beyond being commoner.
    before: float
    # How much likelier it makes the words after.
    after: float
    # How many tokens before it the stores have it with, up to two, and the same for the next token.
    seen_before: int
    seen_after: int
    # The same for the word as typed.
    typed_before: int
    typed_after: int
    # The part of its whole gain that is beyond the usual.
    excess: float


class _Window(NamedTuple):
    """The n-grams that one reading of a place bears on: those that end in it, and after it."""

    within: list[Tokens]
    after: list[Tokens]


class ContextScorer:
    """Each method makes at most one call to the model, since a call costs as much as 20 tokens."""

    def __init__(self, model: BaseModel, reading: ReadScope, memory: Memory) -> None:
        self._scorer = model._apart()._scorer(reading)
        self._history = model.order - 1
        # A model with a cache of recent words scores an n-gram differently in each text.
        self._remembered = BoundedCache(0) if model._spans_sentences else memory.ngrams
        self._known: dict[Tokens, tuple[float, int]] = {}

    def add_gains(self, rows: list[Row]) -> None:
        """The first step for each batch of rows."""
        known = self._known = self._remembered.entries()
        ngrams = [self._ngrams(tuple(chain(*row.reading)), 1) for row in rows]
        self._score(chain(*ngrams, [ngram[-1:] for ngram in chain(*ngrams)], [(UNKNOWN,)]))
        for row, own in zip(rows, ngrams, strict=True):
            gains = (known[ngram][0] - known[ngram[-1:]][0] for ngram in own)
            row.gains = [next(gains) if tokens else 0.0 for tokens in row.reading[1:]]
            # Any word with a capital is far likelier after `<s>`, which says nothing for it.
            row.gains[0] = min(row.gains[0], 0)

    def fits(self, places: list[Place]) -> list[Fit]:
        """One for each option of each place, among the neighbours in its row's `reading`."""
        windows, fits = list(map(self._windows, places)), []
        self._score(chain.from_iterable(within + after for within, after in chain(*windows)))
        for place, own in zip(places, windows, strict=True):
            (typed_before, typed_after, *typed_seen), *others = map(self._figures, own)
            known = place.row.known[place.first : place.end]
            prior = sum(one.prior if one else self._known[UNKNOWN,][0] for one in known)
            for option, (before, after, *seen) in zip(place.options, others, strict=True):
                before, after = before - typed_before, after - typed_after
                excess = _limited(max(before + after - _USUAL_GAIN, 0))
                sides = _limited(before - option.prior + prior), _limited(after)
                fits.append(Fit._make((*sides, *seen, *typed_seen, excess)))
        return fits

    def _windows(self, place: Place) -> list[_Window]:
        """The place as typed, and then with each option."""
        reading, first, end = place.row.reading, place.first + 1, place.end + 1
        before = tuple(chain(*reading[max(first - self._history, 0) : first]))
        after = tuple(chain(*reading[end : end + self._history]))
        known = place.row.known[place.first : place.end]
        typed, windows = tuple([one.tokens[0] if one else UNKNOWN for one in known]), []
        for tokens in (typed, *[option.tokens for option in place.options]):
            ngrams = self._ngrams(before + tokens + after, len(before))
            windows.append(_Window(ngrams[: len(tokens)], ngrams[len(tokens) :]))
        return windows

    def _figures(self, window: _Window) -> tuple[float, float, int, int]:
        """The probability of each part, and how far the n-grams on each side of its end match."""
        known, before, after = self._known, 0.0, 0.0
        for ngram in window.within:
            before += known[ngram][0]
        for ngram in window.after:
            after += known[ngram][0]
        seen_after = known[window.after[0]][1] if window.after else 0
        return before, after, known[window.within[-1]][1], seen_after

    def _ngrams(self, tokens: Tokens, first: int) -> list[Tokens]:
        """Each token from the `first` on, after as much of its context as the model reads."""
        history = self._history
        return [
            tokens[at - history if at > history else 0 : at + 1] for at in range(first, len(tokens))
        ]

    def _score(self, ngrams: Iterable[Tokens]) -> None:
        """Give each its last token's probability, and how many tokens before that it is seen with.

        The model scores running text, so an n-gram that carries on from the last adds one token.
        """
        known = self._known
        if not (new := [ngram for ngram in dict.fromkeys(ngrams) if ngram not in known]):
            return
        text, ends, predicted = list[str](), [], 0
        context: Tokens = ()
        for ngram in new:
            added = ngram[-1:] if context and ngram[:-1] == context else (BREAK, *ngram)
            text += added
            predicted += len(added) - added.count(BREAK) - added.count(START)
            ends.append(predicted - 1)
            context = ngram[len(ngram) > self._history :]
        scores, places = self._scorer.batch(text), np.array(ends)
        logprobs = np.log10(np.maximum(scores.probabilities[places], _LEAST_PROBABILITY))
        seen = [2 if n > 2 else int(n == 2) for n in scores.matched[places].tolist()]
        known.update(zip(new, zip(logprobs.tolist(), seen, strict=True), strict=True))


def _limited(gain: float) -> float:
    return min(max(gain, -_MOST_CONTEXT), _MOST_CONTEXT)

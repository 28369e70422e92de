"""A model mixed with the recent words of the text being read."""

from bisect import bisect
from collections import Counter
from collections.abc import Hashable, Sequence
from copy import copy
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import OptionError
from ..estimators.options import positive, whole
from ..estimators.search import Floats, mixture_weights
from ..frozen.workspace import Workspace
from ..text.marks import BREAK, END, MARK_SPELLINGS, START, Text
from ..text.tokenizers import Tokenizer
from .base import BaseModel, MinCounts
from .explanation import predicted
from .joint import comparable
from .reading import Origin, ReadScope
from .scores import Candidates, Flags, Scorer, Scores, Term
from .steps import Move, Step, Steps
from .vocabulary import Vocabulary


class CacheModel(BaseModel):
    _spans_sentences = True

    def __init__(self, model: BaseModel, weight: float = 0.1, size: int = 500) -> None:
        (self.model,) = comparable([model], "a cache model")
        self.weight = positive(weight, "the cache's weight", below=1)
        self.size = whole(size, "the cache's size")
        self.order, self.tokenizer = model.order, model.tokenizer
        self._knows_tokenizer = model._knows_tokenizer

    @property
    def _origins(self) -> list[Origin]:  # type: ignore[override]
        return self.model._origins

    def _tabulated(self, space: Workspace, min_counts: MinCounts = None) -> NoReturn:
        raise OptionError(
            "A cache model has no backoff form, since it changes with the text that it reads. "
            "Freeze the model inside it, and put the cache round that."
        )

    def _adopting(self, tokenizer: Tokenizer) -> Self:
        return type(self)(self.model._adopting(tokenizer), self.weight, self.size)

    def _apart(self) -> Self:
        twin = copy(self)
        twin.model, twin._spans_sentences = self.model._apart(), False
        return twin

    def _history_needed(self, context: list[str]) -> int:
        needed = len(context)
        if needed > self.size:
            with ReadScope() as reading:
                known = self._scorer(reading).known(context)
            places = [at for at, token in enumerate(context) if token in known][-self.size :]
            needed -= places[0] if places else needed
        return max(needed, self.model._history_needed(context))

    def _blend(self, base: Any, hits: Any, held: Any) -> tuple[Any, Any, Any]:
        """The probability, and the cache's weight and share. An empty cache has no weight."""
        weight = self.weight * (held > 0)
        share = weight * hits / np.maximum(held, 1)
        return (1 - weight) * base + share, weight, share

    def _scorer(self, reading: ReadScope) -> "_CacheScorer":
        return _CacheScorer(self, self.model._scorer(reading))

    def _steps(self, reading: ReadScope) -> Steps:
        return _CacheSteps(self, self.model._steps(reading))

    def _fitted(self, reading: ReadScope, tokens: list[str]) -> Self:
        scores, hits, held = self._scorer(reading).read(tokens)
        rows = np.array([scores.probabilities, hits / np.maximum(held, 1)])
        weight = mixture_weights(rows[:, held > 0])[1] if held.any() else self.weight
        return type(self)(self.model, float(weight), self.size)


class _CacheScorer:
    def __init__(self, model: CacheModel, base: Scorer) -> None:
        self._model = model
        self._base = base
        self._recent: list[str] = []
        self.snapshots = base.snapshots

    def vocabulary(self) -> Vocabulary:
        return self._base.vocabulary()

    def known(self, tokens: list[str]) -> set[str]:
        words = set(tokens).difference(MARK_SPELLINGS)
        return set().union(*(snapshot.known_among(words) for snapshot in self.snapshots))

    def after(self, context: Text) -> "_CacheNext":
        history = self._model.tokenizer.tokens(context)
        known = self.known(history)
        recent = [token for token in history if token in known][-self._model.size :]
        return _CacheNext(self._model, self._base, context, recent)

    def read(self, tokens: list[str]) -> tuple[Scores, NDArray[np.intp], NDArray[np.intp]]:
        """Score by the base model. Also how often each token is in the cache, and its size then."""
        scores = self._base.batch(tokens)
        words = self._recent + predicted(tokens)
        numbering = {word: number for number, word in enumerate(dict.fromkeys([END, *words]))}
        numbers = np.fromiter(map(numbering.__getitem__, words), np.int64, len(words))
        carried = len(self._recent)
        enters = numbers > 0
        enters[carried:] &= ~scores.unknown
        # Time is counted in cached words. Sorted by word and then time, a window is one range.
        now = enters.cumsum() - enters
        held = np.minimum(now, self._model.size)
        if not self._model._spans_sentences:
            items = np.cumsum([token == BREAK for token in tokens if token != START])
            items = items[np.diff(items, prepend=0) == 0]
            since = now[carried:] - now[carried:][np.searchsorted(items, items)]
            held[carried:] = np.minimum(since, held[carried:])
        keys = numbers * (len(words) + 1) + now
        entries = np.sort(keys[enters])
        hits = np.searchsorted(entries, keys) - np.searchsorted(entries, keys - held)
        self._recent = [words[at] for at in np.flatnonzero(enters)[-self._model.size :].tolist()]
        return scores, hits[carried:], held[carried:]

    def batch(self, tokens: list[str]) -> Scores:
        scores, hits, held = self.read(tokens)
        probabilities, weight, share = self._model._blend(scores.probabilities, hits, held)

        def terms() -> list[Term]:
            cache = Term("cache", 1, hits, held, 0, weight, share)
            return [cache, *(term.scaled(1 - weight) for term in scores.terms())]

        return scores._replace(probabilities=probabilities, terms=terms)


class _Recall:
    """Spells one text's cache as a short string, without what cannot matter, so that states merge.

    A word that comes once is never a hit, so all those share a letter. Order matters only where
    the cache can fill.
    """

    def __init__(self, tokens: list[str], size: int) -> None:
        repeated = (token for token, count in Counter(tokens).items() if count > 1)
        self.letters = {token: chr(number) for number, token in enumerate(repeated, 1)}
        self._size = size
        self._can_fill = len(tokens) > size

    def added(self, recent: str, token: str) -> str:
        letter = self.letters.get(token, "\0")
        if self._can_fill:
            return (recent + letter)[-self._size :]
        at = bisect(recent, letter)
        return recent[:at] + letter + recent[at:]


class _CacheSteps:
    """A state is the base's, the recent words, and the `_Recall` that spells them."""

    def __init__(self, model: CacheModel, base: Steps) -> None:
        self._model = model
        self._base = base

    def start(self, tokens: list[str]) -> Hashable:
        return self._base.start(tokens), "", _Recall(tokens, self._model.size)

    def take(self, moves: list[Move]) -> list[Step]:
        taken = self._base.take([(state[0], token) for state, token in moves])
        figures: list[float] = []
        states = []
        for ((_, recent, recall), token), (base, unknown, state) in zip(moves, taken, strict=True):
            letter = recall.letters.get(token)
            figures += base, recent.count(letter) if letter else 0, len(recent)
            enters = not unknown and token not in MARK_SPELLINGS
            states.append((state, recall.added(recent, token) if enters else recent, recall))
        probabilities = self._model._blend(*np.reshape(figures, (-1, 3)).T)[0].tolist()
        return list(zip(probabilities, [step[1] for step in taken], states, strict=True))


class _CacheNext:
    def __init__(self, model: CacheModel, base: Scorer, context: Text, recent: list[str]) -> None:
        self._base = base
        self._next = base.after(context)
        self._recent = Counter(recent)
        self._model = model

    def _blend(self, probability: Any, hits: Any) -> Any:
        return self._model._blend(probability, hits, self._recent.total())[0]

    def probabilities(self, words: list[str]) -> tuple[Floats, Flags]:
        probabilities, unknown = self._next.probabilities(words)
        hits = np.array([self._recent.get(word, 0) for word in words])
        return self._blend(probabilities, hits), unknown

    def candidates(self, depth: int, prefixes: Sequence[str]) -> Candidates:
        words, bound, in_order = self._next.candidates(depth, prefixes)
        words = words + [word for word in self._recent if word.startswith(tuple(prefixes))]
        return Candidates(words, None if bound is None else self._blend(bound, 0), in_order)

    def distribution(self) -> Floats:
        places = list(map(self._base.vocabulary().places.__getitem__, self._recent))
        probabilities = self._next.distribution()
        recent = self._blend(probabilities[places], np.array(list(self._recent.values())))
        probabilities *= self._blend(1.0, 0)
        probabilities[places] = recent
        return probabilities

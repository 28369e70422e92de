"""A model mixed with the recent words of the text being read."""

import math
from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from operator import mul
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np

from ..errors import OptionError
from ..estimators.options import flag, fraction, is_list, positive, whole
from ..estimators.search import Floats, mixture_weights, weights_by_bucket
from ..frozen.workspace import Workspace
from ..text.marks import BREAK, END, MARK_SPELLINGS, START, Text
from ..text.tokenizers import Tokenizer
from .base import BaseModel, MinCounts
from .batches import rebatched
from .classes.model import ClassModel, no_class_table
from .explanation import predicted
from .joint import comparable
from .reading import Origin, ReadScope
from .recency import Recall, Recent, after_text, along_text, worth_of, worth_of_each, worths_along
from .scores import Candidates, Flags, Next, Scorer, Scores, Term
from .steps import Move, Step, Steps
from .vocabulary import Vocabulary

if TYPE_CHECKING:
    from .classes.scoring import ClassScorer

# The bigram cache leans on that of single words, and the class cache on the words' usual shares of
# their classes, as much as on this many recent words.
_LEANING = 0.3
# By default a cache holds this many words, or those that have not decayed this many times over.
_SIZE, _DECAYS_HELD = 500, 3


class CacheModel(BaseModel):
    _spans_sentences = True

    def __init__(
        self,
        model: BaseModel,
        weight: float | Sequence[float] = 0.1,
        size: int | None = None,
        *,
        decay: float | Sequence[float] | None = None,
        bigrams: bool = False,
        classes: ClassModel | None = None,
    ) -> None:
        (self.model,) = comparable([model], "a cache model")
        spans = list(decay) if is_list(decay) else [] if decay is None else [decay]
        self.decay = [positive(span, "the cache's decay", least=1, most=10**6) for span in spans]
        self.bigrams = flag(bigrams, "bigrams")
        self._rates = [math.exp(-1 / span) for span in self.decay] or [1.0]
        self.classes = classes
        if classes is not None and not (
            isinstance(classes, ClassModel) and classes._origins == self.model._origins
        ):
            raise OptionError(
                f"Cannot use {classes!r} as the cache's classes. Give a ClassBased model of the "
                "one Store that the inner model reads."
            )
        self._kinds = ["cache", *["bigram cache"] * bigrams, *["class cache"] * bool(classes)]
        parts = len(self._rates) * len(self._kinds)
        if is_list(weight):
            self.weights = [fraction(each, "a cache's weight") for each in weight]
            if len(self.weights) != parts:
                raise OptionError(
                    f"Cannot use the weights {self.weights} for {parts} caches. Give one for "
                    "them all, or for each decay one each for its words, bigrams and classes."
                )
        total = sum(self.weights) if is_list(weight) else weight
        self.weight = positive(total, "the cache's weight", below=1)
        if not is_list(weight):
            self.weights = [self.weight / parts] * parts
        usual = round(_DECAYS_HELD * max(self.decay)) if self.decay else _SIZE
        self.size = whole(usual if size is None else size, "the cache's size")
        self.order, self.tokenizer = (
            max(model.order, classes.order if classes else 1),
            model.tokenizer,
        )
        self._knows_tokenizer = model._knows_tokenizer

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that, with the inner model and `classes`, make this model again."""
        if self._is_plain:
            return {"weight": self.weight, "size": self.size}
        kinds = {"decay": self.decay or None, "bigrams": self.bigrams}
        return {"weight": self.weights, "size": self.size, **kinds}

    @property
    def _is_plain(self) -> bool:
        return not (self.decay or self.bigrams or self.classes)

    @property
    def _origins(self) -> list[Origin]:  # type: ignore[override]
        return self.model._origins

    def _tabulated(self, space: Workspace, min_counts: MinCounts = None) -> NoReturn:
        if self.classes:
            raise no_class_table()
        raise OptionError(
            "A cache model has no backoff form, since it changes with the text that it reads. "
            "Freeze the model inside it, and put the cache round that."
        )

    def _adopting(self, tokenizer: Tokenizer) -> Self:
        classes = self.classes._adopting(tokenizer) if self.classes else None
        return type(self)(self.model._adopting(tokenizer), **self.options, classes=classes)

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
        inner = filter(None, (self.model, self.classes))
        return max(needed, *(model._history_needed(context) for model in inner))

    def _estimates(self, figures: list[Recent]) -> list[Any]:
        """What each cache gives a word, in the order of the weights."""
        estimates = []
        for hits, total, pair_hits, pair_total, class_total, of_class, share in figures:
            estimates.append(single := hits / np.maximum(total, 1))
            if self.bigrams:
                estimates.append((pair_hits + _LEANING * single) / (pair_total + _LEANING))
            if self.classes:
                within = (hits + _LEANING * share) / (class_total + _LEANING)
                estimates.append(of_class * within * (total > 0))
        return estimates

    def _blend(self, figures: list[Recent]) -> tuple[Any, Any]:
        """The inner model's weight, and what the caches add. An empty cache has no weight."""
        added = sum(map(mul, self.weights, self._estimates(figures)))
        return 1 - self.weight * (figures[0].total > 0), added

    def _scorer(self, reading: ReadScope) -> "_CacheScorer":
        classes = self.classes._scorer(reading) if self.classes else None
        return _CacheScorer(self, self.model._scorer(reading), classes)

    def _steps(self, reading: ReadScope) -> Steps:
        steps = _CacheSteps(self, self.model._steps(reading))
        if self.classes:
            steps.classes = _ClassSteps(self.classes, reading, self.size, self._rates)
        return steps

    def _fitted(self, reading: ReadScope, tokens: list[str]) -> Self:
        scorer, found = self._scorer(reading), []
        for scores, figures in map(scorer.read, rebatched(tokens)):
            rows = np.array([scores.probabilities, *self._estimates(figures)])
            found.append(rows[:, figures[0].total > 0])
        rows, weights = np.hstack(found), np.array([1 - self.weight, *self.weights])
        if not self._is_plain:
            (weights,) = weights_by_bucket(rows, np.zeros(rows.shape[1], np.intp), weights[None])
        elif rows.size:
            weights = mixture_weights(rows)
        return type(self)(
            self.model, **self.options | {"weight": weights[1:].tolist()}, classes=self.classes
        )


class _CacheScorer:
    def __init__(self, model: CacheModel, base: Scorer, classes: "ClassScorer | None") -> None:
        self._classes = classes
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
        return _CacheNext(self._model, self._base, self._classes, context, recent)

    def read(self, tokens: list[str]) -> tuple[Scores, list[Recent]]:
        """Score by the base model, and find each token's figures in the cache."""
        scores = self._base.batch(tokens)
        words = self._recent + predicted(tokens)
        numbering = {word: number for number, word in enumerate(dict.fromkeys([END, *words]))}
        numbers = np.fromiter(map(numbering.__getitem__, words), np.int64, len(words))
        carried = len(self._recent)
        enters = numbers > 0
        enters[carried:] &= ~scores.unknown
        now = enters.cumsum() - enters
        held = np.minimum(now, self._model.size)
        if not self._model._spans_sentences:
            items = np.cumsum([token == BREAK for token in tokens if token != START])
            items = items[np.diff(items, prepend=0) == 0]
            since = now[carried:] - now[carried:][np.searchsorted(items, items)]
            held[carried:] = np.minimum(since, held[carried:])
        figures = along_text(numbers, enters, held, self._model._rates, pairs=self._model.bigrams)
        self._recent = [words[at] for at in np.flatnonzero(enters)[-self._model.size :].tolist()]
        if self._classes:
            ids, shares = self._classes.members.of_words(words)
            of_classes = np.append(np.zeros(carried), self._classes.batch(tokens).probabilities)
            totals = worths_along(ids.astype(np.int64), enters, held, self._model._rates)
            figures = [
                recent._replace(class_total=total, of_class=of_classes / shares, share=shares)
                for recent, total in zip(figures, totals, strict=True)
            ]
        return scores, [
            Recent(*(figure[carried:] if np.ndim(figure) else figure for figure in recent))
            for recent in figures
        ]

    def batch(self, tokens: list[str]) -> Scores:
        scores, figures = self.read(tokens)
        left, added = self._model._blend(figures)

        def terms() -> list[Term]:
            return [*self._terms(figures), *(term.scaled(left) for term in scores.terms())]

        return scores._replace(probabilities=left * scores.probabilities + added, terms=terms)

    def _terms(self, figures: list[Recent]) -> Iterator[Term]:
        model = self._model
        parts = zip(model.weights, model._estimates(figures), strict=True)
        for span, recent in zip(model.decay or [0], figures, strict=True):
            counts = {
                "cache": (1, recent.hits, recent.total),
                "bigram cache": (2, recent.pair_hits, recent.pair_total),
                "class cache": (1, recent.hits, recent.class_total),
            }
            for kind in model._kinds:
                (weight, estimate), (order, count, total) = next(parts), counts[kind]
                source = f"{kind}, decay {span:g}" if span else kind
                weight = weight * (recent.total > 0)
                yield Term(
                    source, order, np.rint(count), np.rint(total), 0, weight, weight * estimate
                )


class _CacheSteps:
    """A state is the base's, the recent words, the `Recall` that spells them, and the classes'."""

    def __init__(self, model: CacheModel, base: Steps) -> None:
        self._model = model
        self._base = base
        self.classes: _ClassSteps | None = None

    def start(self, tokens: list[str]) -> Hashable:
        recall = Recall(tokens, self._model.size, in_order=not self._model._is_plain)
        return self._base.start(tokens), "", recall, self.classes and self.classes.start(tokens)

    def take(self, moves: list[Move]) -> list[Step]:
        taken = self._base.take([(state[0], token) for state, token in moves])
        rates, rows, states = self._model._rates, [], []
        for ((_, recent, recall, _), token), (_, unknown, state) in zip(moves, taken, strict=True):
            rows.append(recall.figures(recent, token, rates))
            enters = not unknown and token not in MARK_SPELLINGS
            states.append((state, recall.added(recent, token) if enters else recent, recall))
        figures = [
            Recent(*each) for each in np.reshape(rows, (-1, len(rates), 4)).transpose(1, 2, 0)
        ]
        others: list[Hashable] = [None] * len(moves)
        if self.classes and moves:
            figures, others = self.classes.take(
                [(state[3], token) for state, token in moves], figures
            )
        left, added = self._model._blend(figures)
        probabilities = (left * np.array([step[0] for step in taken]) + added).tolist()
        after = [(*state, other) for state, other in zip(states, others, strict=True)]
        return list(zip(probabilities, [step[1] for step in taken], after, strict=True))


class _ClassSteps:
    """A state is the class model's, and the recent words' classes with a letter for each."""

    def __init__(
        self, model: ClassModel, reading: ReadScope, size: int, rates: list[float]
    ) -> None:
        self._steps, self._members = model._steps(reading), model._scorer(reading).members
        self._size, self._rates = size, rates

    def start(self, tokens: list[str]) -> Hashable:
        return self._steps.start(tokens), ""

    def take(self, moves: list[Move], figures: list[Recent]) -> tuple[list[Recent], list[Hashable]]:
        """The figures with those of the classes put in, and the states after the moves."""
        taken = self._steps.take([(state[0], token) for state, token in moves])
        ids, shares = self._members.of_words([token for _, token in moves])
        totals, states = [], list[Hashable]()
        steps = zip(moves, taken, map(chr, ids.tolist()), strict=True)
        for ((_, recent), token), (_, unknown, state), letter in steps:
            totals.append(worth_of(recent, letter, self._rates))
            enters = not unknown and token not in MARK_SPELLINGS
            states.append((state, (recent + letter)[-self._size :] if enters else recent))
        of_class = np.array([step[0] for step in taken]) / shares
        return [
            recent._replace(class_total=total, of_class=of_class, share=shares)
            for recent, total in zip(figures, np.transpose(totals), strict=True)
        ], states


class _CacheNext:
    def __init__(
        self,
        model: CacheModel,
        base: Scorer,
        classes: "ClassScorer | None",
        context: Text,
        recent: list[str],
    ) -> None:
        self._base = base
        self._next = base.after(context)
        numbering = {word: number for number, word in enumerate(dict.fromkeys(recent))}
        words = np.fromiter(map(numbering.__getitem__, recent), np.int64, len(recent))
        figures = [after_text(words, rate, pairs=model.bigrams) for rate in model._rates]
        # What the class cache gives to words by their usual shares, whether cached or not.
        self._usual: Next | None = None
        if classes and recent:
            of_classes, (ids, _) = (
                classes.of_classes(context),
                classes.members.of_words(list(numbering)),
            )
            usual = []
            for at, rate in enumerate(model._rates):
                totals = np.bincount(ids[words], worth_of_each(len(words), rate), len(of_classes))
                figures[at] = figures[at]._replace(
                    class_total=totals[ids], of_class=of_classes[ids]
                )
                usual.append(Recent(0.0, 1.0, class_total=totals, of_class=of_classes, share=1.0))
            self._usual = classes.spread(model._blend(usual)[1])
        self._left, added = model._blend(figures)
        self._added: dict[str, float] = dict(zip(numbering, added.tolist(), strict=True))

    def probabilities(self, words: list[str]) -> tuple[Floats, Flags]:
        probabilities, unknown = self._next.probabilities(words)
        probabilities = self._left * probabilities
        if self._usual:
            probabilities += self._usual.probabilities(words)[0]
        return probabilities + [self._added.get(word, 0) for word in words], unknown

    def candidates(self, depth: int, prefixes: Sequence[str]) -> Candidates:
        words, bound, in_order, scanned, _ = self._next.candidates(depth, prefixes)
        starts = tuple(prefixes)
        recent = [word for word in self._added if word.startswith(starts)]
        recent.sort(key=self._added.__getitem__, reverse=True)
        most = self._added[recent[depth]] if len(recent) > depth else 0.0
        usual, highest, *_ = (
            self._usual.candidates(depth, prefixes) if self._usual else ([], 0, False)
        )
        bound = None if bound is None else self._left * bound + (highest or 0) + most
        in_order = in_order and not (most or self._usual)
        return Candidates(words + usual + recent[:depth], bound, in_order, scanned)

    def distribution(self) -> Floats:
        places = list(map(self._base.vocabulary().places.__getitem__, self._added))
        probabilities = self._next.distribution()
        probabilities *= self._left
        if self._usual:
            probabilities += self._usual.distribution()
        probabilities[places] += list(self._added.values())
        return probabilities

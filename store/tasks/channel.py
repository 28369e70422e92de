"""The noisy channel: choosing among a recogniser's candidates, and tuning that choice."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ..counting.tallies import Places
from ..errors import InputError, OptionError
from ..estimators.search import Floats
from ..models.base import BaseModel
from ..models.reading import ReadScope
from ..text.marks import Text
from .decoder import LEAST_LOGPROB, Arc, best_paths

# Texts, each with its channel score log10 P(observation | text).
Scored = Iterable[tuple[Text, float]] | Mapping[str, float]

# Nearest the defaults first, so that a tie goes to them. Channel scores come in many scales.
_WEIGHTS = sorted([0.0, *(2 ** (step / 2) for step in range(-12, 13))], key=lambda w: abs(w - 1))
_BONUSES_PER_WEIGHT = (0, 0.5, -0.5, 1, -1, 1.5, 2, -2, 3, 4)


class Ranked(NamedTuple):
    """A candidate from `rank`: `score` is `channel` + weight * `logprob` + bonus * tokens."""

    text: Text
    score: float
    channel: float
    logprob: float


class Decoded(NamedTuple):
    """The best path: each position's choice, its share of all paths, and a `score` as in `rank`."""

    choices: list[str]
    confidences: list[float]
    score: float


@dataclass(frozen=True)
class ChannelTuning:
    """Word error rates by the channel alone, and with the model at this weight and bonus."""

    weight: float
    bonus: float
    error_rate_before: float
    error_rate_after: float


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _pairs(candidates: Scored) -> list[tuple[Text, float]]:
    pairs: list[Any] = list(candidates.items() if isinstance(candidates, Mapping) else candidates)
    for pair in pairs:
        if not (isinstance(pair, tuple | list) and len(pair) == 2 and _is_finite(pair[1])):
            raise InputError(
                f"Cannot use {pair!r} as a candidate. Give (text, finite channel score)."
            )
    return pairs


def _require_finite(weight: float, bonus: float) -> None:
    if not (_is_finite(weight) and _is_finite(bonus) and weight >= 0):
        raise OptionError(
            f"Cannot use the weight {weight!r} and bonus {bonus!r}. Give finite numbers, the "
            "weight not below 0."
        )


class _Lists:
    """N-best lists, scored by the model once."""

    def __init__(self, model: BaseModel, lists: Iterable[Scored]) -> None:
        self.lists = list(map(_pairs, lists))
        self.texts = [text for pairs in self.lists for text, _ in pairs]
        self.tokens = list(map(model.tokenizer.tokens, self.texts))
        self.lengths = np.array(list(map(len, self.tokens)))
        self.channel = np.array([score for pairs in self.lists for _, score in pairs], float)
        # Candidates are rivals, so a model that remembers earlier sentences must not see them.
        self.logprobs = model._apart().score_many(self.texts)
        self.owners = np.repeat(np.arange(len(self.lists)), list(map(len, self.lists)))

    def totals(self, weight: float, bonus: float) -> Floats:
        floored = np.maximum(self.logprobs, LEAST_LOGPROB * (self.lengths + 1))
        return np.asarray(self.channel + weight * floored + bonus * self.lengths)

    def ranking(self, weight: float, bonus: float) -> Places:
        """List by list, best first, ties as given."""
        return np.lexsort([-self.totals(weight, bonus), self.owners])


def rank_lists(
    model: BaseModel, lists: Iterable[Scored], weight: float, bonus: float
) -> list[list[Ranked]]:
    _require_finite(weight, bonus)
    scored = _Lists(model, lists)
    columns = (scored.totals(weight, bonus), scored.channel, scored.logprobs)
    rows = list(map(Ranked, scored.texts, *(column.tolist() for column in columns)))
    ranked: list[list[Ranked]] = [[] for _ in scored.lists]
    for place in scored.ranking(weight, bonus).tolist():
        ranked[scored.owners[place]].append(rows[place])
    return ranked


def _lattice(model: BaseModel, positions: Iterable[Scored]) -> list[list[Arc]]:
    def arc(at: int, text: Text, score: float) -> Arc:
        shown = text if isinstance(text, str) else " ".join(text)
        return Arc(at, at + 1, shown, tuple(model.tokenizer.tokens(text)), score)

    lattice = [[arc(at, *pair) for pair in _pairs(each)] for at, each in enumerate(positions)]
    if not all(lattice):
        raise InputError(
            f'Position {lattice.index([]) + 1} has no alternative. Give ("", 0) to skip it.'
        )
    return lattice


def decode(model: BaseModel, positions: Iterable[Scored], weight: float, bonus: float) -> Decoded:
    _require_finite(weight, bonus)
    lattice = _lattice(model, positions)
    with ReadScope() as reading:
        (path,) = best_paths(model._steps(reading), [lattice], weight, bonus)
    return Decoded([arc.text for arc in path.arcs], path.confidences, path.score)


def word_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> int:
    from rapidfuzz.distance import Levenshtein

    numbers = {word: number for number, word in enumerate({*reference, *hypothesis})}
    return Levenshtein.distance(*(list(map(numbers.get, text)) for text in (reference, hypothesis)))


def _references(
    model: BaseModel, references: Iterable[Text], items: Sequence[object]
) -> list[list[str]]:
    tokenised = list(map(model.tokenizer.tokens, references))
    if len(tokenised) != len(items) or not any(tokenised) or not all(items):
        raise InputError(
            f"Cannot tune on {len(items)} items and {len(tokenised)} references. Give one "
            "reference for each, and at least one candidate."
        )
    return tokenised


def _search(errors: Callable[[float, float], int], references: list[list[str]]) -> ChannelTuning:
    weight = min(_WEIGHTS, key=lambda weight: errors(weight, 0))
    near = [other for other in _WEIGHTS if weight / 2 <= other <= weight * 2]
    grid = [(weight, 0.0), *((w, w * b) for b, w in product(_BONUSES_PER_WEIGHT, near))]
    best, words = min(grid, key=lambda point: errors(*point)), sum(map(len, references))
    return ChannelTuning(*best, errors(0, 0) / words, errors(*best) / words)


def tune_ranking(
    model: BaseModel, lists: Iterable[Scored], references: Iterable[Text]
) -> ChannelTuning:
    scored = _Lists(model, lists)
    wanted = _references(model, references, scored.lists)
    pairs = zip(scored.owners.tolist(), scored.tokens, strict=True)
    errors = np.array([word_errors(wanted[owner], tokens) for owner, tokens in pairs])
    firsts = np.searchsorted(scored.owners, range(len(wanted)))
    return _search(lambda *point: int(errors[scored.ranking(*point)[firsts]].sum()), wanted)


def tune_decoding(
    model: BaseModel, items: Iterable[Iterable[Scored]], references: Iterable[Text]
) -> ChannelTuning:
    lattices = [_lattice(model, positions) for positions in items]
    wanted = _references(model, references, lattices)
    with ReadScope() as reading:
        steps = model._steps(reading)

        @cache
        def errors(weight: float, bonus: float) -> int:
            paths = (best_paths(steps, [lattice], weight, bonus)[0].arcs for lattice in lattices)
            found = ([token for arc in arcs for token in arc.tokens] for arcs in paths)
            return sum(map(word_errors, wanted, found))

        return _search(errors, wanted)

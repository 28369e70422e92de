"""Sampling sentences."""

import random
from dataclasses import dataclass

import numpy as np

from ..counting.tallies import Places
from ..errors import OptionError
from ..estimators.options import positive, whole
from ..estimators.search import Floats
from ..models.base import BaseModel
from ..models.reading import ReadScope
from ..text.marks import END, START, UNKNOWN, Text
from .prediction import next_state

_BLOCK = 256


@dataclass(frozen=True)
class Sampling:
    temperature: float
    top_k: int | None
    top_p: float
    max_length: int

    def __post_init__(self) -> None:
        if self.temperature != 0:
            positive(self.temperature, "a temperature other than 0")
        if self.top_k is not None:
            whole(self.top_k, "top_k")
        positive(self.top_p, "top_p", most=1)
        whole(self.max_length, "max_length", least=0)

    def draw(self, weights: Floats, chance: random.Random) -> int:
        if self.temperature == 0:
            return int(weights.argmax())
        if self.top_k is None and self.top_p == 1:
            return _pick(self._tempered(weights), chance)
        if self.top_k:
            # The k-th highest of the blocks' maxima is no higher than the k-th heaviest word.
            maxima = np.sort(np.maximum.reduceat(weights, np.arange(0, len(weights), _BLOCK)))
            least = maxima[-self.top_k] if self.top_k <= len(maxima) else 0
            places = np.flatnonzero(weights >= least)
            weights = self._tempered(weights[places])
            total = np.sort(weights)[-self.top_k :].sum()
        else:
            weights = self._tempered(weights)
            total = weights.sum()
            # All that are lighter than this hold too little together to be needed.
            places = np.flatnonzero(weights >= (1 - self.top_p) * total / len(weights))
            weights = weights[places]
        kept = _nucleus(weights, self.top_k or len(weights), self.top_p * total)
        return int(places[kept[_pick(weights[kept], chance)]])

    def _tempered(self, weights: Floats) -> Floats:
        if self.temperature == 1:
            return weights
        tempered: Floats = (weights / weights.max()) ** (1 / self.temperature)
        return tempered


def _nucleus(weights: Floats, top_k: int, wanted: float) -> Places:
    """The `top_k` heaviest, then the fewest of those whose weights add up to `wanted`."""
    ascending = np.sort(weights)[-top_k:]
    reached = ascending[::-1].cumsum()
    size = min(int(np.searchsorted(reached, wanted * (1 - 1e-12))) + 1, len(reached))
    above = np.flatnonzero(weights > ascending[-size])
    return np.concatenate([above, np.flatnonzero(weights == ascending[-size])[: size - len(above)]])


def _pick(weights: Floats, chance: random.Random) -> int:
    """Draw a block, then a place in it: a running sum of all the weights would cost far more."""

    def place(among: Floats) -> int:
        reached = among.cumsum()
        return int(np.searchsorted(reached, (1 - chance.random()) * reached[-1]))

    start = _BLOCK * place(np.add.reduceat(weights, np.arange(0, len(weights), _BLOCK)))
    return start + place(weights[start : start + _BLOCK])


def generate(
    model: BaseModel, number: int, prompt: Text, seed: int | None, sampling: Sampling
) -> list[list[str]]:
    number = whole(number, "the number of sentences", least=0)
    chance = random.Random(None if seed is None else whole(seed, "a seed", least=0, most=2**128))
    opening = model.tokenizer.tokens(prompt)
    opening = opening[opening[:1] == [START] :]
    if START in opening or END in opening:
        raise OptionError(
            f"The prompt {prompt!r} has a sentence boundary. Give one sentence's start."
        )
    sentences = []
    with ReadScope() as reading:
        scorer = model._scorer(reading)
        vocabulary = scorer.vocabulary()
        unknown = vocabulary.words.index(UNKNOWN)
        for _ in range(number):
            sentence, state = list(opening), next_state(model, [START], *opening)
            for _ in range(sampling.max_length):
                weights = scorer.after(state).distribution()
                weights[unknown] = 0
                # Without smoothing, `<unk>` may be all that ever followed.
                word = vocabulary.words[sampling.draw(weights, chance)] if weights.max() else END
                if word == END:
                    break
                sentence.append(word)
                state = next_state(model, state, word)
            sentences.append(sentence)
    return sentences

"""The steps from some sentences to their doubtful places, each with its confidences."""

from itertools import compress

import numpy as np
from numpy.typing import NDArray

from ...models.base import BaseModel
from ...models.reading import ReadScope
from ..trust import Trust
from . import fitted
from .alternatives import PAIR, Alternatives
from .context import ContextScorer, Fit
from .features import Features
from .memory import Memory
from .new_words import NewWords
from .odds import Evidence
from .places import Place, PlaceFinder
from .spans import Sentence


class Proofreader:
    """Works during one reading of the stores."""

    def __init__(
        self,
        model: BaseModel,
        reading: ReadScope,
        alternatives: Alternatives,
        trust: Trust,
        new_words: NewWords,
        memory: Memory,
    ) -> None:
        self._alternatives = alternatives
        self._new_words = new_words
        self._memory = memory
        self._finder = PlaceFinder(alternatives, trust, model.tokenizer, memory)
        self._context = ContextScorer(model, reading, memory)

    def places(self, sentences: list[Sentence], text: str) -> list[Place]:
        """In the order of the text."""
        rows = self._finder.rows(sentences)
        self._context.add_gains(rows)
        if places := self._finder.doubtful(rows, text):
            features = Features(rows, self._alternatives, self._new_words, self._memory)
            evidence, alone = self._weighed_alone(places, features)
            lengths, network = list(features.line_lengths.values()), fitted.constants().in_company
            confidences = iter(evidence.verdict(alone, lengths, network).tolist())
            for place in places:
                place.confidences = [next(confidences) for _ in place.options]
        return places

    def _weighed_alone(
        self, places: list[Place], features: Features
    ) -> tuple[Evidence, fitted.Floats]:
        """Weigh each place among its neighbours as typed, and again if those are corrected."""
        changes = zip(self._context.fits(places), features.of_changes(places), strict=True)
        evidence = Evidence(
            kinds=np.array([place.kind for place in places]),
            lines=np.array([place.row.line - places[0].row.line for place in places]),
            words=np.array(features.of_words(places), float),
            owners=np.array([at for at, place in enumerate(places) for _ in place.options]),
            changes=np.array([fit + change for fit, change in changes], float),
        )
        network = fitted.constants().alone
        confidences = evidence.confidences(network)
        if any(is_beside := _adopt_likely(places, evidence.owners, confidences)):
            fits = self._context.fits(list(compress(places, is_beside)))
            evidence.changes[np.take(is_beside, evidence.owners), : len(Fit._fields)] = fits
            confidences = evidence.confidences(network)
        return evidence, confidences


def _adopt_likely(
    places: list[Place], owners: NDArray[np.intp], confidences: fitted.Floats
) -> list[bool]:
    """Read the likely corrections into their rows, and tell which places are next to one."""
    options = [option for place in places for option in place.options]
    beside: set[tuple[int, int]] = set()
    for at in np.flatnonzero(confidences > 0.5).tolist():
        place = places[owners[at]]
        if place.kind != PAIR:
            place.row.reading[place.end] = options[at].tokens
            beside.update((id(place.row), place.first + step) for step in (-1, 1))
    return [(id(place.row), place.first) in beside for place in places]

"""A base model mixed with one person's, whose weight grows with what they have typed."""

from copy import copy
from typing import NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import OptionError
from ..estimators.options import positive
from ..estimators.search import best_between, mean_log
from ..frozen.workspace import Workspace
from ..text.marks import BREAK, START, UNKNOWN
from ..text.tokenizers import Tokenizer
from .base import BaseModel, MinCounts
from .joint import comparable
from .live.model import LiveModel
from .mixture import MixedModel, MixedScorer, words_before
from .reading import ReadScope

# Shares of the weight, each with the number of tokens at which half of it is earned. The first
# is little enough to do no harm where a person writes just as the base does.
_SHARES = ((0.2, 4000), (0.6, 500_000))
# The base can only guess what follows a word that it lacks.
_AFTER_OWN_WORD = 0.5
_MOST_PACE = 6  # As a power of ten.


def _personal_weight(tokens: float) -> float:
    return sum(share * tokens / (tokens + half) for share, half in _SHARES)


class _PersonalScorer(MixedScorer):
    """There are two kinds of context: after a word that only the person has used, and others."""

    def buckets(self, before: list[str]) -> NDArray[np.intp]:
        *shared, personal = self.snapshots
        own = personal.known_among(set(before) - {BREAK, START, UNKNOWN})
        for store in shared:
            own -= store.known_among(own)
        return np.array([word in own for word in before], np.intp)


class PersonalModel(MixedModel):
    def __init__(self, base: BaseModel, personal: LiveModel, pace: float) -> None:
        super().__init__([base, personal], by_context=True)
        self.pace = positive(pace, "the pace", most=10**_MOST_PACE)
        self._personal_origin = self._database = personal._database
        path = self._database.pool.path
        for origin in base._origins:
            pool = getattr(origin, "pool", None)
            if origin is self._database or (path and pool and pool.path == path):
                raise OptionError(
                    f"The base model already reads {self._database.pool.name}. Keep the person's "
                    "text in a store of its own."
                )

    def _weights_in(self, reading: ReadScope) -> tuple[float, ...]:
        weight = _personal_weight(self.pace * reading.of_store(self._database).tokens())
        return 1 - weight, weight

    def _scorer(self, reading: ReadScope) -> MixedScorer:
        plain = super()._scorer(reading)
        scorer = _PersonalScorer(
            self, dict(zip(plain.places, plain.parts, strict=True)), plain.weights
        )
        usual = self._weights_in(reading)
        raised = max(usual[1], _AFTER_OWN_WORD)
        scorer.by_context = [usual, (1 - raised, raised)] if len(plain.parts) == 2 else False
        return scorer

    def _tabulated(self, space: Workspace, min_counts: MinCounts = None) -> NoReturn:
        raise OptionError(
            "A personalised model changes as its store grows, so it has no backoff form. Keep it "
            "with save_model(), or use mix([model]) for a frozen one that is close to it now."
        )

    def _adopting(self, tokenizer: Tokenizer) -> Self:
        adopted = copy(self)
        adopted.models = comparable(
            [part._adopting(tokenizer) for part in self.models], "a mixture"
        )
        adopted.tokenizer = tokenizer
        return adopted

    def _fitted(self, reading: ReadScope, tokens: list[str]) -> Self:
        """With nothing to compare while either store is empty, the pace stays."""
        tuned, scorer = copy(self), self._scorer(reading)
        if len(scorer.parts) == 2:
            base, personal = (part.batch(tokens).probabilities for part in scorer.parts)
            usual = (base + personal > 0) & (scorer.buckets(words_before(tokens)) == 0)
            size = reading.of_store(self._database).tokens()

            def likelihood(power: float) -> float:
                weight = _personal_weight(10**power * size)
                return mean_log(((1 - weight) * base + weight * personal)[usual])

            tuned.pace = 10 ** best_between(likelihood, -3, _MOST_PACE - 2, 0.01)
        return tuned

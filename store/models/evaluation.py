"""Perplexity, and the figures behind it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..estimators.search import Floats
from ..text.marks import END
from .scores import Flags, Scores


@dataclass(frozen=True)
class Evaluation:
    """How well a model predicts a text.

    Attributes:
        perplexity: How many equally likely words would be as hard to guess. Lower is better.
        perplexity_known: The same, with the unknown words left out.
        tokens: How many tokens were predicted: each `</s>`, and no `<s>`.
        unknown: How many of them the model lacks.
        sentences: How many sentences were scored.
        logprob: The log10 probability of the whole text.
        unknown_rate: The share of the tokens that are unknown.
        bits_per_token: The cross-entropy, which is log2 of the perplexity.
        hit_rates: For each order from 1, the share of tokens whose longest n-gram found has it.
    """

    perplexity: float
    perplexity_known: float
    tokens: int
    unknown: int
    sentences: int
    logprob: float
    unknown_rate: float
    bits_per_token: float
    hit_rates: list[float]


def nothing_to_score() -> InputError:
    return InputError(
        "There is nothing to score: the text is blank, or the iterator was already used up. "
        "Pass at least one sentence."
    )


class Totals:
    """Adds up the batches of a text."""

    def __init__(self, order: int) -> None:
        self._matched = np.zeros(order + 1, np.int64)
        self._unknown = self._sentences = 0
        self._logprob = self._known_logprob = 0.0

    def add_batch(self, tokens: list[str], scores: Scores) -> None:
        self.add(tokens.count(END), scores.log10(), scores.unknown, scores.matched)

    def add(
        self, sentences: int, logprobs: Floats, unknown: Flags, matched: NDArray[np.integer]
    ) -> None:
        self._matched += np.bincount(matched, minlength=len(self._matched))
        self._unknown += int(unknown.sum())
        self._sentences += sentences
        self._logprob += float(logprobs.sum())
        self._known_logprob += float(logprobs[~unknown].sum())

    def evaluation(self) -> Evaluation:
        tokens = int(self._matched.sum())
        if not tokens:
            raise nothing_to_score()
        with np.errstate(over="ignore"):
            means = [self._logprob / tokens, self._known_logprob / (tokens - self._unknown)]
            perplexity, perplexity_known = np.power(0.1, means).tolist()
        return Evaluation(
            perplexity=perplexity,
            perplexity_known=perplexity_known,
            tokens=tokens,
            unknown=self._unknown,
            sentences=self._sentences,
            logprob=self._logprob,
            unknown_rate=self._unknown / tokens,
            bits_per_token=-means[0] / math.log10(2),
            hit_rates=(self._matched[1:] / tokens).tolist(),
        )

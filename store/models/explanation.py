"""Why each token has its probability."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..text.marks import BREAK, START
from .scores import Scores, Term


@dataclass(frozen=True)
class Explanation:
    """Why one token has its probability.

    Attributes:
        token: The token.
        probability: Its probability after the tokens before it.
        logprob: The log10 of that.
        order: The length of the longest n-gram that was found.
        unknown: Whether the model lacks the token.
        shares: What each order adds to the probability. Order 0 is the uniform distribution.
        terms: The same addends, each with its counts and weight.
    """

    token: str
    probability: float
    logprob: float
    order: int
    unknown: bool
    shares: dict[int, float]
    terms: list[Term]


def predicted(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token != BREAK and token != START]


def explanations(tokens: list[str], scores: Scores) -> Iterator[Explanation]:
    words = predicted(tokens)
    by_term = [_by_token(term, len(words)) for term in scores.terms()]
    figures = [scores.probabilities, scores.log10(), scores.matched, scores.unknown]
    columns = zip(words, *(column.tolist() for column in figures), strict=True)
    for row, terms in zip(columns, zip(*by_term, strict=True), strict=True):
        shares: dict[int, float] = {}
        for term in terms:
            shares[term.order] = shares.get(term.order, 0.0) + term.share
        token, probability, logprob, order, unknown = row
        yield Explanation(token, probability, logprob, order, unknown, shares, list(terms))


def _by_token(term: Term, size: int) -> list[Term]:
    counts = [np.asarray(figure, np.int64) for figure in (term.count, term.total, term.followers)]
    columns = (
        np.broadcast_to(column, size).tolist() for column in (*counts, term.weight, term.share)
    )
    return [Term(term.source, term.order, *row) for row in zip(*columns, strict=True)]

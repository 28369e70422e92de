"""Checking and tuning an estimator of which only the formula is known."""

import math
from dataclasses import fields, replace
from functools import partial

import numpy as np

from ..errors import OptionError
from .estimator import Estimator, HeldOut
from .evidence import Context, Level, Statistics
from .recursion import Formula
from .search import MOST_ROUNDS, TOLERANCE, best_between, mean_log

# Made-up contexts, each with a count for every word of a small vocabulary.
_SAMPLES = np.array([[0, 0, 0, 1, 1, 2, 3, 40], [0, 0, 0, 0, 0, 0, 0, 1], [0, 0, 1, 2, 4, 5, 9, 9]])
_COUNTS_OF_COUNTS = dict(enumerate([900, 300, 150, 90, 60, 43, 32, 200], 1))
# A search first tries a parameter at up to this many doublings and halvings.
_DOUBLINGS = 14


def check_formula(estimator: Estimator) -> None:
    """Refuse a formula that fails on arrays, or that gives no distribution when it says it does."""
    name, size = type(estimator).__name__, _SAMPLES.shape[1]
    terms = (_SAMPLES, _SAMPLES > 0, _SAMPLES == 1, _SAMPLES == 2)
    context = Context(*(np.repeat(term.sum(axis=1), size) * 1.0 for term in terms))
    levels = [Level(_SAMPLES.ravel() * 1.0, context)] * estimator.order
    try:
        with np.errstate(all="ignore"):
            formula = Formula(estimator, Statistics(size, [_COUNTS_OF_COUNTS] * estimator.order))
            splits = formula.splits(levels)
            sums = [formula.combined([split]).reshape(-1, size).sum(axis=1) for split in splits]
    except Exception as error:
        raise OptionError(
            f"Cannot run the formula of {name}: {error}. alpha_gamma must return two figures and "
            "work on arrays: use arithmetic, and ngramstore.where in place of if, min and max."
        ) from error
    figures = np.hstack([figure for split in splits for figure in split])
    if not np.all((figures >= 0) & np.isfinite(figures)):
        raise OptionError(
            f"{estimator!r} gives an alpha or a gamma that is negative or not finite. Check its "
            "parameters, and what its formula gives for a count of 0."
        )
    worst = max(np.hstack(sums), key=lambda total: abs(total - 1))
    if estimator.is_distribution and abs(worst - 1) > 1e-6:
        raise OptionError(
            f"The probabilities of {estimator!r} sum to {worst:.6g} after a context, and not to 1. "
            "Make gamma what the alphas leave, or set is_distribution = False in the class."
        )


def free_parameters(estimator: Estimator) -> list[str]:
    """The fields that are floats above 0. Mere scores have no likelihood to tune them by."""
    values = [(field, getattr(estimator, field.name)) for field in fields(estimator)]
    return [
        field.name
        for field, value in values
        if (field.type in (float, "float") or isinstance(value, float))
        and (field.init and estimator.is_distribution and (value or 0) > 0)
    ]


def fit_parameters(estimator: Estimator, held_out: HeldOut) -> Estimator:
    """Search each parameter in turn, on a logarithmic scale, among the values that are valid."""

    def scaled(name: str, doublings: float) -> Estimator:
        return replace(estimator, **{name: getattr(estimator, name) * 2.0**doublings})

    def likelihood(name: str, doublings: float) -> float:
        try:
            check_formula(candidate := scaled(name, doublings))
        except (ValueError, AssertionError):
            return -math.inf
        found = Formula(candidate, held_out.statistics).probability(held_out.levels)
        return mean_log(found) if np.all(found >= 0) else -math.inf

    for _ in range(MOST_ROUNDS):
        before = estimator
        for name in free_parameters(estimator):
            along = partial(likelihood, name)
            coarse = max(sorted(range(-_DOUBLINGS, _DOUBLINGS + 1), key=abs), key=along)
            best = max(coarse, best_between(along, coarse - 1, coarse + 1, 1e-3), key=along)
            if along(best) > along(0) + TOLERANCE:
                estimator = scaled(name, best)
        if estimator is before:
            break
    return estimator

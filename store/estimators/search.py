"""The numerical methods of tuning."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# A gain in mean log probability below this moves perplexity by under 0.001%.
TOLERANCE = 1e-5
MOST_ROUNDS = 500

# How many tokens of held-out text a first guess at a mixture's weights is worth.
_TRUST = 20
_GOLDEN = (math.sqrt(5) - 1) / 2


def mean_log(probabilities: Floats) -> float:
    with np.errstate(divide="ignore"):
        return float(np.log(probabilities).mean())


def best_between(
    objective: Callable[[float], float], low: float, high: float, precision: float
) -> float:
    """Golden-section search for the highest point of a function with one peak."""
    near, far = high - _GOLDEN * (high - low), low + _GOLDEN * (high - low)
    near_value, far_value = objective(near), objective(far)
    while high - low > precision:
        if near_value > far_value:
            high, far, far_value = far, near, near_value
            near = high - _GOLDEN * (high - low)
            near_value = objective(near)
        else:
            low, near, near_value = near, far, far_value
            far = low + _GOLDEN * (high - low)
            far_value = objective(far)
    return near if near_value > far_value else far


def climb(
    probabilities: Callable[[list[float]], Floats],
    start: list[float],
    highest: list[float],
    *,
    linear: bool,
) -> list[float]:
    """Raise the likelihood one parameter at a time, each between 0 and its highest.

    `linear` says that the probabilities are so in any one parameter. Then two points give them all.
    """
    point, here = list(start), probabilities(start)
    best, reach = mean_log(here), 1.0

    def moved(place: int, value: float) -> Floats:
        return probabilities([*point[:place], value, *point[place + 1 :]])

    def line(place: int) -> Callable[[float], Floats]:
        origin, base = point[place], here
        other = highest[place] * (0.25 if origin > highest[place] / 2 else 0.75)
        slope = (moved(place, other) - base) / (other - origin)
        return lambda value: base + (value - origin) * slope

    for _ in range(MOST_ROUNDS):
        before = best
        for place, limit in enumerate(highest):
            along = line(place) if linear else partial(moved, place)
            low = max(point[place] - reach * limit, 0)
            high = min(point[place] + reach * limit, limit)
            value = best_between(lambda x, f=along: mean_log(f(x)), low, high, reach * limit / 30)  # type: ignore[misc]
            if (found := mean_log(there := along(value))) > best:
                point[place], best, here = value, found, there
        if best - before < 10 * TOLERANCE:
            break
        reach = 0.1  # The first round has found the neighbourhood.
    return point


def mixture_weights(parts: Floats) -> Floats:
    """EM for the weights of a mixture, given a row of token probabilities for each part.

    One imagined token, shared by the parts, keeps every weight above 0.
    """
    parts = parts[:, parts.any(axis=0)]
    weights = np.full(len(parts), 1 / len(parts))
    for _ in range(MOST_ROUNDS):
        credit = weights * (parts / (weights @ parts)).sum(axis=1) + 1 / len(parts)
        previous, weights = weights, credit / credit.sum()
        if np.abs(weights - previous).max() < TOLERANCE:
            break
    return weights


def weights_by_bucket(parts: Floats, buckets: NDArray[np.intp], guess: Floats) -> Floats:
    """EM for a mixture's weights in each bucket of tokens. `guess` has a row for each bucket.

    A bucket with few tokens keeps nearly its guess.
    """
    useful = parts.any(axis=0)
    parts, buckets, weights, best = parts[:, useful], buckets[useful], guess, -math.inf
    for _ in range(MOST_ROUNDS if len(buckets) else 0):
        shares = parts * (weights.T.take(buckets, axis=1) if len(guess) > 1 else weights.T)
        mixed = shares.sum(axis=0)
        shares /= mixed
        credit = np.array([np.bincount(buckets, row, len(guess)) for row in shares]).T
        credit = credit + _TRUST * guess
        weights = credit / credit.sum(axis=1, keepdims=True)
        previous, best = best, mean_log(mixed)
        if best - previous < TOLERANCE:
            break
    return weights

"""Checking the parameters that users give."""

import math
import sys
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any, TypeGuard

from ..errors import OptionError


def is_list(value: object) -> TypeGuard[Iterable[Any]]:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _is_number(value: object) -> TypeGuard[float]:
    if isinstance(value, bool) or not isinstance(value, Real):
        return False
    # A whole number may be too large for a float, and `isfinite` would then raise.
    return abs(int(value)) <= sys.float_info.max if isinstance(value, int) else math.isfinite(value)


def smallest(factors: int) -> float:
    """The least parameter that a probability can be multiplied by so often, and not round to 0."""
    return float(f"1e-{250 // factors}")


def positive(
    value: object, name: str, *, least: float = 0, most: float = math.inf, below: float = math.inf
) -> float:
    if not (_is_number(value) and float(value) > 0 and least <= value <= most and value < below):
        lower = f"of at least {least}" if least else "above 0"
        upper = f" and below {below}" if below <= most else f" and at most {most}"
        upper = upper if min(most, below) < math.inf else ""
        raise OptionError(f"Cannot use {value!r} as {name}. Give a number {lower}{upper}.")
    return float(value)


def fraction(value: object, name: str) -> float:
    if not (_is_number(value) and 0 <= value <= 1):
        raise OptionError(f"Cannot use {value!r} as {name}. Give a number from 0 to 1.")
    return float(value)


def whole(value: object, name: str, *, least: int = 1, most: int = 2**62) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        limit = f"from {least} to {most}" if most < 2**62 else f"of at least {least}"
        raise OptionError(f"Cannot use {value!r} as {name}. Give a whole number {limit}.")
    return int(value)


def flag(value: object, name: str) -> bool:
    if not isinstance(value, bool):
        raise OptionError(f"Cannot use {value!r} as {name}. Give true or false.")
    return value


def by_order(value: object, name: str, order: int) -> list[Any]:
    """One entry for each order, from a list of them or from one value for all."""
    values = list(value) if is_list(value) else [value] * order
    if len(values) != order:
        raise OptionError(
            f"Cannot use {value!r} as {name}: the model has {order} orders. Give one value for "
            "all, or one for each order, unigrams first."
        )
    return values


def checked_cutoffs(min_counts: object, order: int) -> tuple[int, ...]:
    cutoffs = [
        whole(count, "a minimum count") for count in by_order(min_counts, "min_counts", order)
    ]
    if cutoffs != sorted(cutoffs):
        raise OptionError(
            f"Cannot use the minimum counts {cutoffs}: an n-gram would be kept without its "
            "suffix. Give each order, unigrams first, at least the minimum of the one before."
        )
    return tuple(cutoffs)


def checked_weights(weights: object, size: int, meaning: str) -> tuple[float, ...]:
    """Weights that sum to 1. None gives equal ones."""
    if weights is None:
        return (1 / size,) * size
    listed: list[Any] = list(weights) if is_list(weights) else [weights]
    if (
        len(listed) != size
        or not all(_is_number(weight) and weight >= 0 for weight in listed)
        or abs(sum(listed) - 1) > 1e-6
    ):
        raise OptionError(
            f"Cannot use the weights {', '.join(map(str, listed))}. Give {size} weights, "
            f"{meaning}, that are not negative and sum to 1."
        )
    for weight in filter(None, listed):
        positive(weight, "a weight that is not 0", least=smallest(1))
    return tuple(float(weight / sum(listed)) for weight in listed)


def weight_rows(rows: object, buckets: int, size: int, meaning: str) -> list[tuple[float, ...]]:
    """A row of `checked_weights` for each bucket of contexts."""
    listed = list(rows) if is_list(rows) else []
    if len(listed) != buckets:
        raise OptionError(
            f"Weights that depend on the context need {buckets} rows. Let tune() fit them."
        )
    return [checked_weights(row, size, meaning) for row in listed]

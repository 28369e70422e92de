"""Advancing one hypothesis by one token, as a decoder outside this package does."""

import math
from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple, cast

from ..runtime.cache import BoundedCache
from ..text.marks import UNKNOWN
from .reading import Origin, ReadScope, Snapshot, is_store

# The tokens that bear on what comes next. Hypotheses with equal states can be merged.
State = tuple[str, ...]


class Outcome(NamedTuple):
    """What a model says of a token after a state.

    `matched` is the longest n-gram found, or None if that takes more work to tell. `needed` is how
    many of the last tokens, this one among them, can change a later score.
    """

    probability: float
    unknown: bool
    matched: int | None
    needed: int


# It holds for as long as the model's stores keep their revisions.
Advancer = Callable[[State, str], Outcome]
# The token's log10 probability, the state after it, and all that was found.
Advance = tuple[float, State, Outcome]

_REMEMBERED = 100_000
# To ask a store for its revision costs as much as ten remembered steps. A write takes far longer
# than this, so whoever has waited for one sees it.
_TRUSTED_SECONDS = 5e-5


class _Known(NamedTuple):
    stamps: list[int]
    advancer: Advancer
    steps: BoundedCache[tuple[State, str], Advance]


class StepMemory:
    """The steps that a model has taken since its stores last changed."""

    def __init__(self, origins: list[Origin]) -> None:
        self._stores = [origin for origin in origins if is_store(origin)]
        self._tables = [cast(Snapshot, origin) for origin in origins if not is_store(origin)]
        if self._stores:
            from ..database.read.point import fetch_stamp  # It loads SQLAlchemy.

            self._fetch_stamp = fetch_stamp
        self._known: _Known | None = None
        self._trusted_until = 0.0

    def advance(self, begin: Callable[[ReadScope], Advancer], state: State, token: str) -> Advance:
        """`begin` is not kept, since a model that held itself would not be freed at once."""
        known = self._known
        if (now := perf_counter()) > self._trusted_until or not known:
            stamps = [self._fetch_stamp(store.pool.one_statement) for store in self._stores]
            for table in self._tables:
                table.tokens()  # Which refuses a file that was written over.
            if not known or known.stamps != stamps:
                with ReadScope() as reading:
                    known = self._known = _Known(stamps, begin(reading), BoundedCache(_REMEMBERED))
            self._trusted_until = now + _TRUSTED_SECONDS
        steps = known.steps.entries()
        if not (step := steps.get((state, token))):
            found = known.advancer(state, token)
            logprob = math.log10(found.probability) if found.probability else -math.inf
            tokens = (*state, UNKNOWN if found.unknown else token)
            after = tokens[max(len(tokens) - found.needed, 0) :]
            step = steps[state, token] = logprob, after, found
        return step

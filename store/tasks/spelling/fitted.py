"""The constants that `scripts/fit_spelling.py` fits. docs/spelling.md credits the data."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .typing_errors import TypingErrors

FILE = Path(__file__).with_suffix(".json")

Floats = NDArray[np.float64]


class Weights(NamedTuple):
    """Natural log odds are `x @ linear[kind] + tanh(x @ inner + bias) @ outer`.

    `x` has a flag for each kind of place, and then the features. The hidden layer is bounded, so
    evidence beyond all that was fitted still counts as it should.
    """

    linear: Floats
    inner: Floats
    bias: Floats
    outer: Floats


class Network(NamedTuple):
    """For the odds of an error that was not found, and for those of one correction."""

    unfound: Weights
    corrected: Weights


class Constants(NamedTuple):
    # How English is misspelled, and how one of its words is put for another.
    habits: TypingErrors
    mix_ups: TypingErrors
    # The two networks of `odds`.
    alone: Network
    in_company: Network


def channel_with(edits: dict[str, float]) -> TypingErrors:
    """An edit is written `meant>typed`. Those that nobody was seen to make cost more than usual."""
    listed = {(edit.partition(">")[0], edit.partition(">")[2]): edits[edit] for edit in edits}
    return TypingErrors(deletion=-2.3, swap=-2.7, insertion=-3.7, substitution=-4.2, edits=listed)


def _network(arrays: list[list[float]]) -> Network:
    return Network(Weights(*map(np.array, arrays[:4])), Weights(*map(np.array, arrays[4:])))


@cache
def constants() -> Constants:
    saved = json.loads(FILE.read_bytes())
    habits, mix_ups = map(channel_with, saved["edits"])
    return Constants(habits, mix_ups, _network(saved["alone"]), _network(saved["in_company"]))

"""How likely each correction of a word is to be right: a log-linear model of the evidence.

The log10 odds of a correction against the word as typed are a weighted sum. The weights were
fitted by `scripts/fit_spelling.py`; docs/spelling.md credits the data.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..letters import plain
from .alternatives import Alternative, sounds_alike


class OfWord(NamedTuple):
    """What is known of a typed word, whatever it is corrected to."""

    bias: float
    # Its log10 share of the text or, if it is unseen, the log10 probability of its spelling.
    typed_prior: float
    length: float
    short: float
    # It has a capital inside a sentence, or at the start of one.
    name: float
    opening: float
    # It is typed the same way elsewhere in its line.
    repeated: float
    # The log10 share of the line's other words that seem wrong.
    noise: float


class OfChange(NamedTuple):
    """What is known of one correction."""

    # How much better it fits its neighbours, in log10, beyond what being commoner explains.
    context: float
    # The part of that beyond 2, since a corpus's stock phrases overstate it.
    excess: float
    channel: float
    prior: float
    same_sound: float
    # The two differ only by an ending, as the forms of one word do.
    longer: float
    shorter: float
    # Only apostrophes or accents differ.
    marks: float
    split: float
    joined: float
    # A word in lower case becomes one that the stores know with a capital, or the reverse.
    to_name: float
    from_name: float


def of_change(typed: str, other: Alternative) -> tuple[float, ...]:
    """The fields of `OfChange` from `channel` on, which no context alters."""
    key, new, is_name = plain(typed), plain(other.text), other.tokens[0][0].isupper()
    marks = key.replace("'", "") == new.replace("'", "")
    return (
        other.channel,
        other.prior,
        sounds_alike(typed, other.text),
        not marks and new.startswith(key),
        not marks and key.startswith(new),
        marks,
        " " in new,
        " " in key,
        is_name and typed[0].islower(),
        not is_name and typed[0].isupper(),
    )


# A row for each field of `OfWord` and `OfChange`. The columns are for unseen, rare and usual words.
WEIGHTS = np.array(
    [
        [1.62, -1.84, 0.34],  # bias
        [-0.46, -0.87, -0.5],  # typed_prior
        [0.16, 0.53, 0.18],  # length
        [0.12, 0.09, 0.02],  # short
        [-0.71, -0.39, -0.04],  # name
        [-0.27, -0.07, -0.69],  # opening
        [-0.46, 0.25, -0.1],  # repeated
        [0.5, 0.45, 0.22],  # noise
        [0.58, 0.49, 0.7],  # context
        [-0.24, -0.09, -0.07],  # excess
        [0.55, 0.47, 0.57],  # channel
        [0.76, 0.88, 0.78],  # prior
        [0.03, 0.43, 0.26],  # same_sound
        [-0.42, 0.17, -0.11],  # longer
        [-0.7, -0.21, -0.24],  # shorter
        [-0.71, 0.39, 0.18],  # marks
        [-0.61, 0.0, 0.0],  # split
        [-0.45, -0.8, 1.49],  # joined
        [-0.6, -0.4, -0.16],  # to_name
        [-0.27, -0.38, -0.83],  # from_name
    ]
)
# By the fields of `OfWord`, the odds that a word is wrong and that no correction found is right.
ELSE_WEIGHTS = np.array(
    [
        [0.35, -0.27, -0.6],  # bias
        [-0.19, -0.41, -0.12],  # typed_prior
        [-0.75, -0.98, -0.54],  # length
        [-0.17, -0.11, -0.76],  # short
        [-0.94, -0.67, -0.31],  # name
        [-0.47, -0.09, -0.1],  # opening
        [-0.16, 0.15, -0.27],  # repeated
        [0.55, 0.84, 0.3],  # noise
    ]
)


class Evidence(NamedTuple):
    """A row of `words` for each place, and of `changes` for each correction of its `owner`."""

    kinds: NDArray[np.intp]
    words: NDArray[np.float64]
    owners: NDArray[np.intp]
    changes: NDArray[np.float64]

    def confidences(self) -> NDArray[np.float64]:
        """The probability that each correction is what was meant."""
        rows = np.hstack([self.words[self.owners], self.changes])
        scores = (rows * WEIGHTS.T[self.kinds[self.owners]]).sum(axis=1)
        otherwise = (self.words * ELSE_WEIGHTS.T[self.kinds]).sum(axis=1)
        odds, other_odds = (10 ** each.clip(-200, 200) for each in (scores, otherwise))
        totals = 1 + other_odds + np.bincount(self.owners, odds, len(self.kinds))
        shares: NDArray[np.float64] = odds / totals[self.owners]
        return shares

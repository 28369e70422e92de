"""How likely each correction of a word is to be right: a log-linear model of the evidence.

The log10 odds of a correction against the word as typed are a weighted sum. The weights were
fitted by `scripts/fit_spelling.py`; docs/spelling.md credits the data.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..letters import plain
from .alternatives import USUAL, Alternative, sounds_alike

# A line with less `noise` than this shows no other error.
_QUIET = -1.6
_VOWEL = re.compile("[aeiouy]")
_UNSOUNDED = re.compile(r"(?<=.)[aeiouy']|(.)(?=\1)")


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
    # The log10 of its count, up to 100.
    seen: float
    # How much likelier its neighbours make it, in log10.
    support: float
    # The log10 shares of the line's other words that are unseen, and that seem wrong.
    strangers: float
    noise: float


class OfChange(NamedTuple):
    """What is known of one correction."""

    # How much better it fits its neighbours, in log10, beyond what being commoner explains.
    context: float
    # The part of that beyond 2, since a corpus's stock phrases overstate it.
    excess: float
    # The lesser of its gains from the words before and from those after.
    both_sides: float
    channel: float
    prior: float
    same_sound: float
    # The two differ only by an ending, as the forms of one word do.
    longer: float
    shorter: float
    # Only apostrophes or accents differ.
    marks: float
    split: float
    # The number of edits beyond one, and of edits for each letter.
    further: float
    density: float
    # The same consonants come in the same order. The same letters come in any order.
    same_consonants: float
    anagram: float
    # One vowel of a short word is another. Short words are that near one another by chance.
    by_chance: float
    # Only a final `s` is added or dropped.
    plural: float
    # A word in lower case becomes one that the stores know with a capital, or the reverse.
    to_name: float
    from_name: float


@lru_cache(10_000)
def _consonants(key: str) -> str:
    return _UNSOUNDED.sub("", key)


def of_change(typed: str, other: Alternative) -> tuple[float, ...]:
    """The fields of `OfChange` from `channel` on, which no context alters."""
    from rapidfuzz.distance import OSA

    key, new, is_name = plain(typed), plain(other.text), other.tokens[0][0].isupper()
    marks = key.replace("'", "") == new.replace("'", "")
    edits = OSA.distance(key, new)
    return (
        other.channel,
        other.prior,
        sounds_alike(typed, other.text),
        not marks and new.startswith(key),
        not marks and key.startswith(new),
        marks,
        " " in new,
        max(edits - 1, 0),
        edits / max(len(key), len(new)),
        _consonants(key) == _consonants(new),
        edits > 0 and sorted(key) == sorted(new),
        edits == 1
        and len(key) == len(new) <= 4
        and _VOWEL.sub("a", key) == _VOWEL.sub("a", new)
        and sorted(key) != sorted(new),
        key == f"{new}s" or new == f"{key}s",
        is_name and typed[0].islower(),
        not is_name and typed[0].isupper(),
    )


# A row for each field of `OfWord` and `OfChange`. The columns are for unseen, rare and usual words,
# and for two words that may be one. Four more are added to those in proportion to `stray`.
WEIGHTS = np.array(
    [
        [1.64, -2.61, 0.43, -0.76, 0.31, 1.16, 0.57, -0.63],  # bias
        [-0.35, -0.96, -0.29, -0.48, -0.29, -0.22, -0.47, 0.18],  # typed_prior
        [0.47, 0.58, 0.32, 1.04, -0.84, -0.75, -0.53, -0.06],  # length
        [0.25, -0.37, -0.04, 0.0, -0.07, 0.39, -0.06, 0.0],  # short
        [-0.59, -0.39, 0.01, 0.06, -0.2, 0.26, -0.15, 0.0],  # name
        [-0.27, -0.22, -0.69, -0.07, 0.01, -0.01, -0.21, -0.0],  # opening
        [-0.27, 0.28, -0.09, 0.0, -0.51, -0.0, -0.49, 0.0],  # repeated
        [0.0, 0.01, -0.05, 0.46, 0.0, 0.11, 0.12, -0.03],  # seen
        [0.0, 0.03, -0.09, 0.06, -0.02, -0.06, -0.07, 0.01],  # support
        [0.09, 0.24, -0.14, 0.11, -0.14, -0.25, -0.28, 0.04],  # strangers
        [0.56, 0.32, 0.36, 0.02, -0.49, -0.41, 0.08, 0.04],  # noise
        [0.49, 0.6, 0.81, 0.26, 0.13, 0.32, 0.0, -0.03],  # context
        [-0.1, -0.15, -0.29, -0.27, 0.09, 0.05, 0.01, -0.0],  # excess
        [-0.08, -0.11, -0.16, -0.0, 0.14, -0.01, 0.18, 0.02],  # both_sides
        [0.58, 0.52, 0.58, 0.41, 0.03, 0.13, 0.09, 0.1],  # channel
        [0.67, 0.77, 0.62, 1.0, 0.24, 0.35, 0.52, 0.07],  # prior
        [0.13, 0.53, 0.48, 0.0, -0.33, -0.43, -0.37, 0.0],  # same_sound
        [0.12, 0.21, -0.09, 0.0, -0.49, 0.09, -0.02, 0.0],  # longer
        [-0.09, -0.09, 0.1, 0.0, -0.99, -0.32, -0.64, 0.0],  # shorter
        [-0.41, 0.59, 0.2, 0.0, -0.32, -0.01, -0.2, 0.0],  # marks
        [-0.39, 0.0, 0.0, 0.0, -0.05, 0.0, 0.0, 0.0],  # split
        [0.66, 0.36, 0.56, 0.0, -1.77, -0.44, -0.43, 0.0],  # further
        [-1.01, -0.24, -0.45, -0.14, -0.05, -0.01, -0.1, -0.01],  # density
        [0.06, 0.09, -0.24, 0.0, -0.23, -0.3, 0.11, 0.0],  # same_consonants
        [0.6, 0.51, 0.3, 0.0, 0.51, 0.14, 0.59, 0.0],  # anagram
        [0.1, -0.35, -0.22, 0.0, -0.16, -0.04, -0.49, 0.0],  # by_chance
        [-0.03, -0.1, -0.04, 0.0, -0.34, -0.04, 0.13, 0.0],  # plural
        [-0.49, -0.47, -0.03, -0.14, -0.03, -0.14, -0.1, -0.0],  # to_name
        [-0.24, -0.3, -0.71, -0.1, -0.23, -0.04, -0.08, -0.0],  # from_name
    ]
)
# By the fields of `OfWord`, the odds that a word is wrong and that no correction found is right.
ELSE_WEIGHTS = np.array(
    [
        [1.59, -2.08, -0.68, -1.63, -3.64, -0.58, -1.9, -0.18],  # bias
        [-0.1, -0.65, -0.16, 0.26, -0.34, 0.08, -0.46, 0.02],  # typed_prior
        [-0.55, -0.7, -0.46, -0.16, -0.48, -0.13, -0.58, -0.01],  # length
        [-0.17, 0.18, -0.43, 0.0, -0.05, -0.04, 0.67, 0.0],  # short
        [-0.93, -0.39, -0.56, -0.0, 0.41, 0.25, -0.15, 0.0],  # name
        [-0.38, -0.06, -0.7, -0.0, -0.1, -0.0, -0.1, -0.0],  # opening
        [-0.12, -0.25, -0.22, 0.0, -0.17, -0.0, 0.05, 0.0],  # repeated
        [0.0, 0.07, 0.17, -0.13, 0.0, -0.04, -0.26, -0.01],  # seen
        [-0.29, -0.43, -0.42, -0.11, 0.5, 0.08, -0.39, -0.01],  # support
        [0.06, 0.18, -0.22, 0.12, -0.51, -0.0, 0.08, 0.01],  # strangers
        [0.98, 0.81, 0.78, 0.11, -0.25, 0.01, -0.02, 0.01],  # noise
    ]
)


class Evidence(NamedTuple):
    """A row of `words` for each place, and of `changes` for each correction of its `owner`.

    `stray` says, from 0 to 1, how far a place's text shows stray keys, and not a speller's guesses.
    """

    kinds: NDArray[np.intp]
    stray: NDArray[np.float64]
    words: NDArray[np.float64]
    owners: NDArray[np.intp]
    changes: NDArray[np.float64]

    def word(self, name: str) -> NDArray[np.float64]:
        """A view of the column for a field of `OfWord`."""
        return self.words[:, OfWord._fields.index(name)]

    def change(self, name: str) -> NDArray[np.float64]:
        """A view of the column for a field of `OfChange`."""
        return self.changes[:, OfChange._fields.index(name)]

    def columns(self) -> NDArray[np.float64]:
        """For each place, how much each column of the weights counts."""
        own = np.eye(WEIGHTS.shape[1] // 2)[self.kinds]
        return np.hstack([own, own * self.stray[:, None]])

    def confidences(self) -> NDArray[np.float64]:
        """The probability that each correction was meant."""
        rows, columns = np.hstack([self.words[self.owners], self.changes]), self.columns()
        scores = (rows @ WEIGHTS * columns[self.owners]).sum(axis=1)
        # In a text that is otherwise right, a short word may be newer than the stores, as
        # `wifi` is beside `wife`. No context can tell, so the odds stay below even.
        is_quiet = (self.word("noise") < _QUIET) & (self.stray == 0) & (self.kinds != USUAL)
        np.minimum(
            scores, -0.2, out=scores, where=is_quiet[self.owners] & (self.change("by_chance") > 0)
        )
        otherwise = (self.words @ ELSE_WEIGHTS * columns).sum(axis=1)
        odds, other_odds = (10 ** each.clip(-200, 200) for each in (scores, otherwise))
        totals = 1 + other_odds + np.bincount(self.owners, odds, len(self.kinds))
        shares: NDArray[np.float64] = odds / totals[self.owners]
        return shares

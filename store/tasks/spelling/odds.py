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
    # From 0 to 1, how far the whole text shows stray keys, and not a poor speller's guesses.
    stray: float


class OfChange(NamedTuple):
    """What is known of one correction."""

    # How much better it fits its neighbours, in log10, beyond what being commoner explains.
    context: float
    # The part of that beyond 2, since a corpus's stock phrases overstate it.
    excess: float
    # The lesser of its gains from the words before and from those after.
    both_sides: float
    # `stray` times `channel`, `further` and `same_sound`, which say less of such a text.
    stray_channel: float
    stray_further: float
    stray_sound: float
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
        edits == 1 and len(key) == len(new) <= 4 and _VOWEL.sub("a", key) == _VOWEL.sub("a", new) and sorted(key) != sorted(new),
        key == f"{new}s" or new == f"{key}s",
        is_name and typed[0].islower(),
        not is_name and typed[0].isupper(),
    )


# A row for each field of `OfWord` and `OfChange`. The columns are for unseen, rare and usual words,
# and for two words that may be one.
WEIGHTS = np.array(
    [
        [1.7, -2.65, 0.8, -0.9],  # bias
        [-0.38, -1.03, -0.34, -0.51],  # typed_prior
        [0.29, 0.61, 0.11, 0.95],  # length
        [0.14, 0.08, -0.04, 0.0],  # short
        [-0.73, -0.36, -0.04, 0.14],  # name
        [-0.34, -0.04, -0.69, -0.08],  # opening
        [-0.26, 0.11, -0.14, -0.0],  # repeated
        [0.0, 0.09, -0.09, 0.43],  # seen
        [0.17, 0.12, -0.17, -0.07],  # support
        [0.08, 0.26, -0.07, 0.38],  # strangers
        [0.44, 0.39, 0.35, -0.38],  # noise
        [0.19, 0.28, 0.29, -0.13],  # stray
        [0.52, 0.45, 0.8, 0.13],  # context
        [-0.07, -0.08, -0.19, -0.17],  # excess
        [-0.1, 0.05, -0.13, 0.1],  # both_sides
        [-0.05, 0.03, 0.04, 0.5],  # stray_channel
        [-1.57, -0.31, -0.2, 0.0],  # stray_further
        [-0.63, -0.56, -0.74, 0.0],  # stray_sound
        [0.52, 0.46, 0.5, 0.44],  # channel
        [0.72, 0.85, 0.69, 0.95],  # prior
        [0.25, 0.51, 0.54, 0.0],  # same_sound
        [-0.07, 0.22, -0.01, -0.0],  # longer
        [-0.29, -0.11, -0.05, -0.0],  # shorter
        [-0.38, 0.42, 0.4, 0.0],  # marks
        [-0.41, 0.0, 0.0, 0.0],  # split
        [0.5, 0.33, 0.29, 0.0],  # further
        [-1.05, -0.23, -1.03, -0.13],  # density
        [-0.01, -0.03, -0.24, 0.0],  # same_consonants
        [0.79, 0.57, 0.34, 0.0],  # anagram
        [0.0, 0.0, 0.0, 0.0],  # by_chance
        [-0.25, -0.19, -0.16, 0.0],  # plural
        [-0.43, -0.32, -0.09, -0.14],  # to_name
        [-0.11, -0.35, -0.79, -0.08],  # from_name
    ]
)
# By the fields of `OfWord`, the odds that a word is wrong and that no correction found is right.
ELSE_WEIGHTS = np.array(
    [
        [0.86, -1.65, -0.06, -1.8],  # bias
        [-0.14, -0.61, -0.1, 0.24],  # typed_prior
        [-0.61, -0.84, -0.44, -0.14],  # length
        [-0.23, 0.51, -0.55, -0.0],  # short
        [-1.09, -0.67, -0.52, -0.0],  # name
        [-0.57, -0.02, -0.21, -0.0],  # opening
        [-0.17, -0.15, -0.32, -0.0],  # repeated
        [0.0, 0.04, 0.02, -0.12],  # seen
        [-0.32, -0.43, -0.36, -0.1],  # support
        [0.07, 0.05, -0.01, 0.11],  # strangers
        [0.68, 0.98, 0.62, 0.1],  # noise
        [-0.44, -0.81, -1.15, -0.01],  # stray
    ]
)


class Evidence(NamedTuple):
    """A row of `words` for each place, and of `changes` for each correction of its `owner`."""

    kinds: NDArray[np.intp]
    words: NDArray[np.float64]
    owners: NDArray[np.intp]
    changes: NDArray[np.float64]

    def word(self, name: str) -> NDArray[np.float64]:
        """A view of the column for a field of `OfWord`."""
        return self.words[:, OfWord._fields.index(name)]

    def change(self, name: str) -> NDArray[np.float64]:
        """A view of the column for a field of `OfChange`."""
        return self.changes[:, OfChange._fields.index(name)]

    def set_stray(self, stray: float) -> None:
        self.word("stray")[:] = stray
        for name, of in ("channel", "channel"), ("further", "further"), ("sound", "same_sound"):
            self.change(f"stray_{name}")[:] = stray * self.change(of)

    def confidences(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The probability that each correction was meant, and that each place is right as it is."""
        rows = np.hstack([self.words[self.owners], self.changes])
        scores = (rows * WEIGHTS.T[self.kinds[self.owners]]).sum(axis=1)
        # In a text that is otherwise right, such a word may well be newer than the stores, as
        # `wifi` is beside `wife`. No context can tell, so the odds stay below even.
        is_quiet = (self.word("noise") < _QUIET) & (self.word("stray") == 0) & (self.kinds != USUAL)
        np.minimum(scores, -0.2, out=scores, where=is_quiet[self.owners] & (self.change("by_chance") > 0))
        otherwise = (self.words * ELSE_WEIGHTS.T[self.kinds]).sum(axis=1)
        odds, other_odds = (10 ** each.clip(-200, 200) for each in (scores, otherwise))
        totals = 1 + other_odds + np.bincount(self.owners, odds, len(self.kinds))
        return odds / totals[self.owners], 1 / totals

"""How likely each correction is to be right: a small neural network over the features.

A network gives the odds of each correction against the word as typed, and the odds that the word
is wrong in a way that was not found. There are two, since errors come in company: the first sees
each place alone, and the second also knows what the first made of the rest of the line.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .alternatives import UNSEEN, USUAL
from .context import Fit
from .features import PRIOR_WORDS, OfChange, OfWord
from .fitted import Floats, Network

# So many of a line's `PRIOR_WORDS` are taken to be wrong.
_PRIOR_ERRORS = 0.1
# One edit that is less likely than this may be a stray key.
_STRAY_KEY = -3.3
# A text shows those from the first share of its words on, and fully at the second.
_FEW_STRAYS, _MANY_STRAYS = 0.006, 0.014

# What the confidence of a change that is held back may reach. It is offered, but not made.
_HELD_BACK = 0.4

_CHANGE = {name: at for at, name in enumerate([*Fit._fields, "is_nearby", *OfChange._fields])}
_WORD = {name: at for at, name in enumerate(OfWord._fields)}


class Evidence(NamedTuple):
    """The features of some places."""

    # For each place: its kind, its line counted from the first, and `Features.of_words`.
    kinds: NDArray[np.intp]
    lines: NDArray[np.intp]
    words: Floats
    # For each correction: the number of its place, and its `Fit` with `Features.of_changes`.
    owners: NDArray[np.intp]
    changes: Floats

    def confidences(self, network: Network) -> Floats:
        """The probability that each correction was meant."""
        from .kernels import weigh

        found, (unfound, corrected) = np.empty(len(self.owners)), map(tuple, network)
        hidden = np.empty(max(len(part.bias) for part in network))
        weigh(self.kinds, self.words, self.owners, self.changes, unfound, corrected, hidden, found)
        return found

    def in_company(self, confidences: Floats, line_lengths: list[int]) -> "Evidence":
        """With more features of each place, from the first network's `confidences`.

        Four are the log10 rates, in the rest of its line, of non-words, real-word errors, stray
        keys and poor spellers' habits. One is that of unseen words that seem right, which show a
        subject that the stores do not know. The last says how far, from 0 to 1, the whole text
        shows stray keys. Most texts show none.
        """
        is_unseen = self.kinds[self.owners] == UNSEEN
        is_habit, is_stray = self.changes[:, _CHANGE["habit"]] > 0, self._is_stray_key("habit")
        errors = np.array([is_unseen, ~is_unseen, is_stray, is_habit]) * confidences
        own = _sums(errors.T, self.owners, len(self.kinds))
        others = _sums(own, self.lines, self.lines[-1] + 1)[self.lines] - own
        length = 10 ** self.words[:, _WORD["line_length"], None] + PRIOR_WORDS
        rates = (others + _PRIOR_ERRORS) / length
        new_words = 10 ** self.words[:, _WORD["unseen_share"], None] - rates[:, :1]
        rates = np.hstack([rates, np.maximum(new_words, _PRIOR_ERRORS / length)])
        strays = errors[2].sum() / (sum(line_lengths) + (len(line_lengths) + 20) * PRIOR_WORDS)
        stray = min(max((strays - _FEW_STRAYS) / (_MANY_STRAYS - _FEW_STRAYS), 0), 1)
        words = np.hstack([self.words, np.log10(rates), np.full(length.shape, stray)])
        return self._replace(words=words)

    def verdict(self, alone: Floats, line_lengths: list[int], network: Network) -> Floats:
        """The final confidences, from those of the first network and by the second.

        Two kinds of change rest on the stores' having more of one word than of another, which
        says little of a writer who is newer than they are, or on another subject. These are held
        back, unless the rest of the line or the text shows errors. The rule is set by hand: the
        training text has too few such words to teach it.
        """
        company = self.in_company(alone, line_lengths)
        confidences = company.confidences(network)
        if company.words[0, -1] or confidences.max() <= _HELD_BACK:
            return confidences
        lines, kinds = self.lines[self.owners], self.kinds[self.owners]
        others = np.bincount(lines, alone)[lines] - np.bincount(self.owners, alone)[self.owners]
        # A short word that may be new, and is a vowel away from a common one: `wifi` and `wife`.
        is_new = (kinds < USUAL) & (self.changes[:, _CHANGE["is_short_vowel_change"]] > 0)
        # A usual word that people are not known to put for the other: `ate` and `are`.
        is_meant = (kinds == USUAL) & self._is_stray_key("mix_up")
        is_meant &= self.changes[:, _CHANGE["sounds_alike"]] == 0
        is_held = (is_new & (others < 0.4)) | (is_meant & (others < 1.5))
        return np.where(is_held, np.minimum(confidences, _HELD_BACK), confidences)

    def _is_stray_key(self, excuse: str) -> NDArray[np.bool_]:
        """Whether each slip is one unlikely edit, and not a known `habit` or `mix_up`."""
        changes = self.changes.T
        is_unlikely = (changes[_CHANGE["channel"]] < _STRAY_KEY) & (changes[_CHANGE[excuse]] < 0)
        is_stray: NDArray[np.bool_] = is_unlikely & (changes[_CHANGE["further_edits"]] == 0)
        return is_stray


def _sums(rows: Floats, groups: NDArray[np.intp], size: int) -> Floats:
    sums = np.zeros((size, rows.shape[1]))
    np.add.at(sums, groups, rows)
    return sums

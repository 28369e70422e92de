"""The default channel for spelling: how likely each slip of the fingers is."""

import math
from dataclasses import dataclass
from unicodedata import normalize

from ..letters import plain

MOST_EDITS = 2


@dataclass(frozen=True)
class TypingErrors:
    """log10 P(typed | intended), from a cost for each kind of edit.

    Each cost is the log10 chance of that kind of slip in a word. The letters share it evenly.

    Args:
        deletion: A letter is left out.
        swap: Two neighbours change places.
        insertion: A stray letter is added.
        substitution: One letter is typed for another.
        doubling: A letter is typed twice.
        space: A space is added or left out.
        accent: An accent is left out. This is the cost for each one.

    >>> round(TypingErrors(swap=-1.0)("teh", "the"), 2)
    -1.48
    """

    deletion: float = -2.0
    swap: float = -2.0
    insertion: float = -3.4
    substitution: float = -3.4
    doubling: float = -2.4
    space: float = -3.0
    accent: float = -1.6

    def __call__(self, typed: str, intended: str) -> float:
        """log10 P(typed | intended), which is minus infinity past two edits."""
        typed, intended = normalize("NFC", typed.lower()), normalize("NFC", intended.lower())
        return self._cost(typed, intended, -math.log10(len(intended)), MOST_EDITS)

    def _cost(self, typed: str, intended: str, place: float, edits: int, last: str = "") -> float:
        cost, at, common = 0.0, 0, min(len(typed), len(intended))
        while at < common:
            left, right = typed[at], intended[at]
            if left != right:
                if (left + right).isascii() or plain(left) != plain(right):
                    break
                # Leaving an accent out is common. Adding or changing one is not.
                cost += self.accent if left == plain(left) else self.substitution + place
            at += 1
        last = typed[at - 1] if at else last
        typed, intended = typed[at:], intended[at:]
        if not typed and not intended:
            return cost
        growth = len(intended) - len(typed)
        if not edits or abs(growth) > edits:
            return -math.inf
        # The cost of each edit that could be here, and how many letters it takes from each word.
        options = []
        if intended:
            options.append((self.space if intended[0] == " " else self.deletion, 0, 1))
        if typed:
            kind = {" ": self.space, last: self.doubling}.get(typed[0], self.insertion)
            options.append((kind, 1, 0))
        if typed and intended:
            options.append((self.substitution, 1, 1))
        if len(typed) > 1 and plain(typed[1::-1]) == plain(intended[:2]):
            options.append((self.swap, 2, 2))
        best = -math.inf
        for kind, used, meant in options:
            if abs(growth + used - meant) < edits:
                left, right = typed[used:], intended[meant:]
                if left == right:
                    best = max(best, kind)
                elif edits > 1 or plain(left) == plain(right):
                    best = max(best, kind + self._cost(left, right, place, edits - 1))
        return cost + place + best

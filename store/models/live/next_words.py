"""What comes after one context, under an estimator joined to a store."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...counting.tallies import Places
from ...database.tables.words import first_words
from ...estimators.evidence import Level
from ...estimators.search import Floats
from ...text.marks import END_ID, UNKNOWN_ID
from ..scores import Candidates, Flags
from ..store_snapshot import StoreSnapshot
from .contexts import NO_FOLLOWERS, After

# With this many followers, ties among them are broken by SQLite and not by looking deeper.
_CROWD = 2000


class LiveNext:
    def __init__(self, snapshot: StoreSnapshot, longest: After, order: int) -> None:
        """Contexts from above `longest` up to `order` were never seen."""
        self._snapshot, self._longest, self._order = snapshot, longest, order
        self._formula = longest.formula

    @property
    def levels(self) -> list[Level]:
        """Those of a word that follows nothing."""
        seen = [after.level for after in self._orders()]
        return seen + [Level(0, NO_FOLLOWERS)] * (self._order - len(seen))

    def _orders(self) -> list[After]:
        orders = [self._longest]
        while shorter := orders[-1].shorter:
            orders.append(shorter)
        return orders[::-1]

    def probabilities(self, words: list[str]) -> tuple[Floats, Flags]:
        ids = [word if word >= END_ID else UNKNOWN_ID for word in self._snapshot.ids(words)]
        unknown = np.array([word == UNKNOWN_ID for word in ids], bool)
        return np.array(self._of_ids(ids), float), unknown

    def _of_ids(self, ids: list[int]) -> list[float]:
        return list(map(self._longest.probabilities(self._snapshot, ids).__getitem__, ids))

    def candidates(self, depth: int, prefixes: Sequence[str]) -> Candidates:
        ids, bound, is_even = self._longest.ranking(self._snapshot, depth, tuple(prefixes))
        words = self._snapshot.words(ids)
        if bound is None:
            return Candidates(words, None, in_order=False)
        if is_even:  # The words that are left all tie.
            firsts = [first_words(self._snapshot.connection, prefix, depth) for prefix in prefixes]
            words += [word for first in firsts for word in first]
            if all(len(first) < depth for first in firsts):
                return Candidates(words, None, in_order=False)
        elif tied := self._first_tied(ids, bound, depth, tuple(prefixes)):
            return Candidates(words + tied, bound, in_order=True)
        scanned = sum(after.level.context.followers for after in self._orders()[1:])
        in_order = is_even and not self._formula.cutoffs
        given = None if is_even else self._of_ids(ids)
        return Candidates(words, bound, in_order, scanned * ("" in prefixes), given)

    def _first_tied(
        self, ids: list[int], bound: float, depth: int, prefixes: tuple[str, ...]
    ) -> list[str]:
        """Of the words that tie at the bound, at least the first `depth` by spelling, or none."""
        snapshot, longest = self._snapshot, self._longest
        if longest.level.context.followers < _CROWD or len(prefixes) > 1:
            return []
        if bound not in self._of_ids(ids):
            return []
        count = longest.best(snapshot, depth, prefixes)[1]
        below = longest.ranking_below(snapshot, depth, prefixes).bound
        # Only a word with this very count may be able to reach the bound.
        if not count or below is None or longest.highest(0, count - 1, below) >= bound:
            return []
        asked = depth, prefixes[0], count
        fetch = partial(longest.followers.first_with_count, snapshot.connection, *asked)
        tied = longest.shared(snapshot, asked, fetch)
        if len(tied) < depth or min(self.probabilities(tied)[0]) < bound:
            return []
        # The ranking may have left out tied words that the orders themselves listed.
        listed = longest.best(snapshot, depth, prefixes)[0]
        listed += longest.ranking_below(snapshot, depth, prefixes).ids
        return tied + snapshot.words(listed)

    def followers(self, depth: int, prefixes: Sequence[str]) -> tuple[list[str], float]:
        """As `candidates`, for a linear estimator whose unigrams give nothing."""
        ids, bound, is_even = self._longest.ranking(self._snapshot, depth, tuple(prefixes), 2)
        return self._snapshot.words(ids), 0.0 if is_even else bound or 0.0

    def distribution(self) -> Floats:
        unigrams, *higher = self._orders()
        if (estimate := self._formula.dense_unigrams) is None:
            uniform = np.full(len(self._snapshot.vocabulary().words), self._formula.uniform)
            estimate = self._formula.dense_unigrams = self._raised(uniform, unigrams)
        for after in higher:
            estimate = self._raised(estimate, after)
        whole: Floats = estimate if higher else estimate.copy()
        return whole

    def _raised(self, lower: Floats, after: After) -> Floats:
        """The whole distribution after a context, from that after the next shorter one."""
        places, counts = after.shared(self._snapshot, "all", partial(self._followers, after))
        # The last count is 0, and stands for every word that does not follow.
        alpha, gamma = (figure + 0 * counts for figure in after.split(counts))
        estimate: Floats = gamma[-1] * lower
        if alpha[-1]:
            estimate += alpha[-1]
        estimate[places] = alpha[:-1] + gamma[:-1] * lower.take(places)
        return estimate

    def _followers(self, after: After) -> tuple[Places, Floats]:
        ids, counts = after.followers.all(self._snapshot.connection)
        return np.searchsorted(self._snapshot.vocabulary().ids, ids), np.append(counts, 0.0)

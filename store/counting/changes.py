"""What a block of new counts does to the figures derived from them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..text.marks import NO_WORD
from .tallies import Tally, run_sums, stack, starts_run

# Counts of counts are exact up to 8. The last bucket holds all larger counts.
LAST_BUCKET = 9


class DerivedChange(NamedTuple):
    """Amounts to add. `aggregates` has four rows for each kind of count, `buckets` one."""

    contexts: Tally
    aggregates: NDArray[np.int64]
    buckets: NDArray[np.int64]


def derived_change(ngrams: Tally, old: Tally | None, new: Tally) -> DerivedChange:
    """Input: ascending n-grams, with a row for each kind of count. `old` is None if all are new."""
    starts = np.flatnonzero(starts_run(ngrams[:-1]))
    aggregates = run_sums(
        context_terms(new) if old is None else context_terms(new) - context_terms(old), starts
    )
    buckets = bucket_sizes(new) if old is None else bucket_sizes(new) - bucket_sizes(old)
    return DerivedChange(ngrams[:-1].take(starts, axis=1), aggregates, buckets)


def context_terms(counts: Tally) -> Tally:
    """What each n-gram adds to its context's total, followers, once and twice."""
    return np.array([term for kind in counts for term in (kind, kind > 0, kind == 1, kind == 2)])


def bucket_sizes(counts: Tally) -> NDArray[np.int64]:
    """For each kind of count, how many n-grams have it 1, 2, … `LAST_BUCKET` or more times."""
    capped = np.minimum(counts, LAST_BUCKET)
    return np.array([np.bincount(kind, minlength=LAST_BUCKET + 1)[1:] for kind in capped])


def suffix_tally(ngrams: Tally, added: Tally, old: Tally | None) -> Tally:
    """The change to the next order down, from adding to these counts. Not sorted.

    Each occurrence is one of its suffix too. An n-gram that appears or vanishes moves the suffix's
    continuation count by one. Nothing precedes `<s>`, so there the raw count stands in.
    `old` leaves out the leading windows that reach before their sentence.
    """
    appeared = np.sign(added)
    if old is not None:
        whole = np.s_[len(added) - old.shape[1] :]
        appeared[whole] = np.sign(old[0] + added[whole]) - np.sign(old[0])
    continuation = np.where(ngrams[0] == NO_WORD, added, appeared)
    return stack(ngrams[1:], np.array([added, continuation]))

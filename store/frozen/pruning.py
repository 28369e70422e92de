"""Making a table smaller. Listed n-grams keep their probabilities, and backoffs are renormalised.

An n-gram's prefix and suffix stay as long as it does, since KenLM needs both.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import OptionError
from ..estimators.search import Floats
from ..text.marks import END_ID, START_ID, Ids
from . import lookup
from .builder import Builder, Groups, backoff_weights, power10
from .table import Page, Table, read_only
from .workspace import Workspace

# An array by slot for each order from the bigrams up.
BySlot = Sequence[NDArray[Any]]
# A table as it is to be saved, and its file's bytes.
Packed = tuple[Table, int]

# Importance is ranked by its leading bits, so that a size is met without sorting every n-gram.
_DROPPED_BITS = 10
_RANKS = 1 << (31 - _DROPPED_BITS)
_FULL_ENOUGH = 0.98


def keeping(table: Table, kept: BySlot, space: Workspace) -> Table:
    _raise_parts(table, kept)
    return _rebuilt(table, kept, space)


def by_entropy(table: Table, threshold: float, space: Workspace) -> Table:
    """Drop each n-gram whose loss alone raises the perplexity by less than this share."""
    return _above(table, _importance(table, space), threshold, space)


def to_size(
    table: Table, most: int, cost: Callable[[Page], NDArray[Any]], unit: str, space: Workspace
) -> Table:
    """Drop the least important n-grams until the costs of the others sum to `most` or less."""
    _require_room(fixed := sum(int(cost(page).sum()) for page in table.pages(1)), most, unit)
    importance = _importance(table, space)
    ranks = np.searchsorted(_costs_of_best(table, importance, cost), most - fixed, "right")
    return table if ranks == _RANKS else _best(table, importance, int(ranks), space)


def to_fit(table: Table, most: int, pack: Callable[[Table], Packed], space: Workspace) -> Table:
    """As `to_size`, where the bytes are known only once a table is packed. Returns it packed."""
    whole, size = pack(table)
    if size <= most:
        return whole
    del whole
    importance = _importance(table, space)
    ngrams = np.append(0, _costs_of_best(table, importance, lambda page: np.ones(len(page[1]))))
    best, least = pack(_best(table, importance, 0, space))
    _require_room(least, most, "bytes")
    # False position between a size that fits and one that does not (the Illinois method).
    aim = most * (1 + _FULL_ENOUGH) / 2
    low, high, under, over, last_fitted = 0.0, ngrams[-1], aim - least, size - aim, None
    while least < most * _FULL_ENOUGH:
        guess = low + (high - low) * under / (under + over)
        ranks = max(np.searchsorted(ngrams, [guess, low], "right") - [1, 0])
        if ranks > _RANKS or ngrams[ranks] >= high:
            break
        packed, size = pack(_best(table, importance, int(ranks), space))
        if fitted := size <= most:
            best, least, low, under = packed, size, ngrams[ranks], aim - size
            over /= 1 + (last_fitted is True)
        else:
            high, over = ngrams[ranks], size - aim
            under /= 1 + (last_fitted is False)
        last_fitted = fitted
    return best


def _require_room(fixed: int, most: int, unit: str) -> None:
    if fixed > most:
        raise OptionError(
            f"The words alone take {fixed:,} {unit}, and are never pruned. Allow at least that, or "
            "make a smaller vocabulary with `ngramstore derive --max-words`."
        )


def _costs_of_best(
    table: Table, importance: BySlot, cost: Callable[[Page], NDArray[Any]]
) -> Floats:
    """That of the n-grams of the highest rank, of the two highest, and so on."""
    costs = np.zeros(_RANKS)
    for n, values in enumerate(importance, 2):
        for page in table.pages(n):
            ranks = values.take(table.slots(n, page.entries)).view(np.int32) >> _DROPPED_BITS
            np.add.at(costs, ranks, cost(page).astype(np.float64))
    return costs[::-1].cumsum()


def _best(table: Table, importance: BySlot, ranks: int, space: Workspace) -> Table:
    least = np.uint32(_RANKS - ranks << _DROPPED_BITS).view(np.float32) if ranks else np.inf
    return _above(table, importance, least, space)


def _above(table: Table, importance: BySlot, least: float | np.float32, space: Workspace) -> Table:
    kept = [np.greater_equal(each, least, out=space.zeros(len(each), bool)) for each in importance]
    return _rebuilt(table, kept, space)


def _rebuilt(table: Table, kept: BySlot, space: Workspace) -> Table:
    sizes = [int(np.count_nonzero(flags)) for flags in kept]
    # Copied, so that the new table does not depend on the old one's file.
    builder = Builder(table.index.copy(), read_only(table.counts.copy()), [0, *sizes], space)
    builder.set_unigrams(table.logprobs(np.arange(len(table.counts)) * table.width(1)))
    for n, flags in enumerate(kept, 2):
        for ngrams, entries in table.pages(n):
            if (stays := flags.take(table.slots(n, entries))).any():
                builder.add_normalised(ngrams[:, stays], table.logprobs(entries[stays]))
    return builder.finished()


def _raise_parts(table: Table, values: BySlot) -> None:
    """Give each n-gram at least the value of any that it begins or ends."""
    for n in range(table.order, 2, -1):
        for ngrams, entries in table.pages(n):
            own = values[n - 2].take(table.slots(n, entries))
            for part in (lookup.find(table, ngrams[:-1]), lookup.find(table, ngrams[1:])):
                np.maximum.at(values[n - 3], table.slots(n - 1, part[part >= 0]), own[part >= 0])


def _importance(table: Table, space: Workspace) -> BySlot:
    importance = []
    for n in range(2, table.order + 1):
        importance.append(space.zeros(table.capacity(n), np.float32))
        for page in table.pages(n):
            importance[-1][table.slots(n, page.entries)] = _rise_in_perplexity(table, page)
    _raise_parts(table, importance)
    return importance


def _rise_in_perplexity(table: Table, page: Page) -> Floats:
    """Stolcke (1998), "Entropy-based pruning of backoff language models", as SRILM's -prune."""
    groups = Groups(page.ngrams)
    logs = table.logprobs(page.entries), lookup.last_logprobs(table, page.ngrams[1:])
    logprobs, lower = (np.maximum(each, -99) for each in logs)
    own, below = power10(logprobs), power10(lower)
    left, left_below = (groups.spread(1 - groups.sums(each)) for each in (own, below))
    before = backoff_weights(left, left_below)
    after = backoff_weights(left + own, left_below + below)
    change = own * (lower + after - logprobs) + np.maximum(left, 0) * (after - before)
    entropy = -groups.spread(_chance_of(table, groups.contexts)) * change
    return np.clip(np.nan_to_num(power10(entropy) - 1), np.finfo(np.float32).tiny, 1e30)


def _chance_of(table: Table, contexts: Ids) -> Floats:
    """A sentence starts as often as one ends."""
    first = np.where(contexts[:1] == START_ID, np.int32(END_ID), contexts[:1])
    starts = [first, *(contexts[:n] for n in range(2, len(contexts) + 1))]
    return power10(sum(lookup.last_logprobs(table, start) for start in starts))

"""Building a table from n-grams that come in any order, with their backoff weights given."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..counting.tallies import distinct
from ..errors import InputError
from ..runtime.ordered_jobs import in_order
from ..text.marks import UNKNOWN_ID, Ids
from . import lookup
from .builder import Builder
from .table import ABSENT, Entries, Table, WordIndex
from .workspace import Workspace


class Rows(NamedTuple):
    """A column for each n-gram. `figures` has the log probabilities, then the backoff weights."""

    ngrams: Ids
    figures: NDArray[np.float32]

    def only(self, columns: slice | NDArray[np.bool_]) -> "Rows":
        return Rows(self.ngrams[:, columns].copy(), self.figures[:, columns].copy())


def assemble(
    index: WordIndex,
    counts: NDArray[np.int64],
    unigrams: NDArray[np.float32],
    orders: list[list[Rows]],
    name: str,
    space: Workspace,
) -> Table:
    sizes = [sum(rows.ngrams.shape[1] for rows in parts) for parts in orders]
    builder = Builder(index, counts, [0, *sizes], space)
    builder.set_unigrams(*unigrams)
    table = builder.table
    for n, parts in enumerate(orders, 2):
        contexts = list(in_order(partial(lookup.find, table), (rows.ngrams[:-1] for rows in parts)))
        if any(ABSENT in found for found in contexts):
            orders[n - 3].append(_missing_prefixes(table, parts, contexts))
            del builder, table, contexts
            return assemble(index, counts, unigrams, orders, name, space)
        followers = np.zeros(table.capacity(n - 1), np.int64)
        for found in contexts:
            np.add.at(followers, table.slots(n - 1, found), 1)
        slots = np.flatnonzero(followers)
        builder.reserve(n, table.bounds[n - 2] + slots * table.width(n - 1), followers.take(slots))
        for rows, found in zip(parts, contexts, strict=True):
            repeated = builder.place(n, found, rows.ngrams[-1], *rows.figures) == ABSENT
            if repeated.any():
                _require_same(table, rows.only(repeated), name)
    return builder.finished()


def _missing_prefixes(table: Table, parts: list[Rows], contexts: list[Entries]) -> Rows:
    """Listed with the probability that backing off gives them, so that no score changes."""
    missing = [rows.ngrams[:-1, at == ABSENT] for rows, at in zip(parts, contexts, strict=True)]
    prefixes: Ids = distinct(np.hstack(missing))[0]
    logprobs = lookup.last_logprobs(table, prefixes)
    return Rows(prefixes, np.array([logprobs, np.zeros(len(logprobs))], np.float32))


def _require_same(table: Table, repeats: Rows, name: str) -> None:
    """A file may have `<unk>` in two spellings. The first of those lines counts."""
    entries = lookup.find(table, repeats.ngrams)
    differs = table.logprobs(entries) != repeats.figures[0]
    if len(repeats.ngrams) < table.order:
        differs |= table.backoffs(entries) != repeats.figures[1]
    differs &= (repeats.ngrams != UNKNOWN_ID).all(axis=0)
    if differs.any():
        ngram = " ".join(table.words[word] for word in repeats.ngrams[:, differs.argmax()])
        raise InputError(
            f"{name} lists {ngram!r} twice, with different figures. Delete one of the lines, and "
            "correct the header."
        )

"""Static interpolation: several tables as one, the way SRILM's -mix-lm makes it.

Every n-gram that any part lists gets exactly the mixture's probability. The rest back off.
"""

from collections.abc import Container, Sequence
from contextlib import closing
from math import inf

import numpy as np

from ..counting.sorter import Sorter
from ..estimators.search import Floats
from ..text.marks import END_ID, FIXED_IDS, UNKNOWN_ID, Ids
from . import lookup
from .builder import Builder, log10, power10, whole_contexts
from .table import Table
from .word_index import ids_of, index_words
from .workspace import Workspace


class _Part:
    def __init__(self, table: Table, weight: float, joint: list[str]) -> None:
        self.table = table
        self._weight = weight
        self._own_ids = ids_of(table.index, len(table.counts), joint)
        self._unknown_share = 1 / (len(joint) - len(table.counts) + 1)

    def share(self, ngrams: Ids) -> Floats:
        own = self._own_ids.take(ngrams[-self.table.order :])
        factor = np.where(own[-1] == UNKNOWN_ID, self._unknown_share, 1.0)
        return self._weight * factor * power10(lookup.last_logprobs(self.table, own))


def blend(
    tables: Sequence[Table], weights: Sequence[float], base: Container[str], space: Workspace
) -> Table:
    """The words of `base`, which has the marks, come first, and then the others, commonest first.

    A word's count is its highest in any part, so that a word seen once never passes for more.
    """
    seen = dict.fromkeys(FIXED_IDS, 0)
    for table in tables:
        for word, count in zip(table.words, table.counts.tolist(), strict=True):
            seen[word] = max(count, seen.get(word, 0))
    words = sorted(seen, key=lambda word: -inf if word in base else -seen[word])
    index, counts = index_words(words), np.array([seen[word] for word in words], np.int64)
    joint_ids = [ids_of(index, len(words), table.words) for table in tables]
    parts = [_Part(table, weight, words) for table, weight in zip(tables, weights, strict=True)]

    def mixed(ngrams: Ids) -> Floats:
        return np.minimum(log10(sum(part.share(ngrams) for part in parts)), 0.0)

    orders = range(1, max(table.order for table in tables) + 1)
    most = [sum(table.sizes[n - 1] for table in tables if n <= table.order) for n in orders]
    builder = Builder(index, counts, most, space)
    unigrams = mixed(np.arange(END_ID, len(words), dtype=np.int32)[None])
    builder.set_unigrams(np.concatenate([np.zeros(END_ID), unigrams]))
    for n in orders[1:]:
        memory, size = space.budget.sorter, space.budget.block_size(n)
        sorter = Sorter(n, memory=memory, block_size=size, folder=space.folder)
        with closing(sorter):
            for table, ids in zip(tables, joint_ids, strict=True):
                for page in table.pages(n) if n <= table.order else ():
                    ones = np.ones(len(page.entries), np.int32)
                    sorter.add(np.vstack([ids.take(page.ngrams), ones]))
            for tally in whole_contexts(sorter.blocks(), n):
                builder.add_normalised(tally[:n], mixed(tally[:n]))
    return builder.finished()

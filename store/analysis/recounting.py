"""Counting the n-grams of some documents, which the store's own counts have mixed with the rest."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..counting.sorter import Sorter
from ..counting.tallies import Tally, run_sums, stack, starts_run
from ..counting.windows import StreamWindows
from ..database.tables.words import all_words, spelled_parts
from ..runtime.memory import Budget
from ..text.marks import NO_WORD, START_ID
from .kept_text import KeptText
from .selection import Place, WordFilter, lowering, matching_ids, skipped_ids

Rows = Iterator[tuple[Any, ...]]

_BLOCK_SIZE = 1 << 18


class Recount:
    """The n-grams of a text that fit a pattern, chosen as `Ngrams` chooses among stored ones."""

    def __init__(
        self, text: KeptText, places: Sequence[Place], allowed: WordFilter, ignore_case: bool
    ) -> None:
        connection = text.connection
        self._text, self._order = text, len(places)
        self._lower = lowering(connection, ignore_case=ignore_case)
        skipped = [NO_WORD, *skipped_ids(connection, allowed)]
        # For each place, whether each id may stand there.
        self._fitting: list[NDArray[np.bool_]] = []
        for place in places:
            fits = np.full(text.id_limit(), place is None)
            if place:
                fits[matching_ids(connection, place, ignore_case=ignore_case)] = True
            if len(place or ()) != 1:
                fits[skipped] = False
            self._fitting.append(fits)
        self._folded = self._one_id_for_all_cases() if ignore_case else None

    def rows(self, least: int = 1, limit: int = -1) -> Rows:
        """`(w1, …, count)`, unsorted. With a `limit`, only that many of the highest, and ties."""
        kept = [np.zeros((self._order + 1, 0), np.int32)]
        for tally in self._sums():
            kept.append(tally.compress(tally[-1] >= least, axis=1))
            if 0 < limit < sum(part.shape[1] for part in kept):
                best = np.concatenate(kept, axis=1)
                least = int(np.partition(best[-1], -limit)[-limit])
                kept = [best.compress(best[-1] >= least, axis=1)]
        return self._spelled(np.concatenate(kept, axis=1))

    def rows_of_contexts(self, least: int) -> Rows:
        """The rows whose context, which is all but the last word, occurs this often."""
        if not (parts := list(self._sums())):
            return iter(())
        tally = np.concatenate(parts, axis=1)
        opens = starts_run(tally[: self._order - 1])
        (totals,) = run_sums(tally[-1:], np.flatnonzero(opens))
        return self._spelled(tally.compress((totals >= least)[opens.cumsum() - 1], axis=1))

    def counts_of_counts(self) -> list[tuple[int, int]]:
        """Each count that occurs, ascending, and how many n-grams have it. `<s>` alone is none."""
        found: Counter[int] = Counter()
        for tally in self._sums():
            counts, sizes = np.unique(tally[-1, tally[-2] != START_ID], return_counts=True)
            found.update(dict(zip(counts.tolist(), sizes.tolist(), strict=True)))
        return sorted(found.items())

    def _sums(self) -> Iterator[Tally]:
        """Ascending, each n-gram once."""
        sorter = Sorter(self._order, memory=Budget().sorter, block_size=_BLOCK_SIZE, folder=None)
        with closing(sorter):
            for tally in self._occurrences():
                is_wanted = np.logical_and.reduce(list(map(np.take, self._fitting, tally)))
                tally = tally.compress(is_wanted, axis=1)
                if self._folded is not None:
                    tally[:-1] = self._folded[tally[:-1]]
                sorter.add(tally)
            yield from sorter.blocks()

    def _occurrences(self) -> Iterator[Tally]:
        if self._order == 1:
            counts = self._text.word_counts()
            ids = np.flatnonzero(counts)
            yield np.stack([ids, counts[ids]])
            return
        windows = StreamWindows(self._order)
        for block, weights in self._text.weighted_blocks():
            tally = windows.tally(block, 1)
            if weights.max() > 1:
                # Those that end in <s> are too short to count. That leaves one for each token.
                tally = stack(tally[:-1].compress(tally[-2] != START_ID, axis=1), weights[None])
            yield tally

    def _one_id_for_all_cases(self) -> Tally:
        ids, listed = all_words(self._text.connection, START_ID)
        firsts: dict[str, int] = {}
        folded = np.zeros(self._text.id_limit(), np.int32)
        folded[ids] = list(map(firsts.setdefault, map(self._lower, listed), ids.tolist()))
        return folded

    def _spelled(self, tally: Tally) -> Rows:
        words = np.empty(self._text.id_limit(), object)
        for ids, listed in spelled_parts(self._text.connection, np.unique(tally[:-1])):
            words[ids] = list(map(self._lower, listed))
        return zip(*words[tally[:-1]], tally[-1].tolist(), strict=True)

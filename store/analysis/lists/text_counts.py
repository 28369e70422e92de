"""Counting n-grams afresh: those of some documents, or those too long for the store's order.

A hash puts each n-gram in a bucket. No n-gram is commoner than its bucket, so the commonest are
found by sorting those of the fullest buckets only.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, reduce
from operator import and_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...counting.tallies import Places, Tally, distinct, run_sums, stack, starts_run
from ...database.read.documents import Numbers
from ...runtime.memory import Budget
from ...runtime.multipliers import MIXER_32
from ...text.marks import END_ID, NO_WORD, START_ID, Ids
from ..kept_text import KeptText
from ..word_keys import Mask, WordKeys
from .ngram_counts import Bar, NgramCounts, Templates, gathered, reaching, summed, whole_runs

# Short n-grams repeat so often that they stand out among few buckets, which stay in the cache.
_FEW_BUCKETS, _MOST_BUCKETS, _SHORT = 1 << 17, 1 << 22, 3
# How many buckets the first pass takes for each row of a list, and how that grows with each pass.
_BUCKETS_A_ROW, _GROWTH = 8, 32
_MULTIPLIER = np.uint32(MIXER_32)


class _Windows(NamedTuple):
    """A block of text, with an n-gram ending at each token. Those at `ends` are chosen.

    `words` has the keys at each place. `positions` says where the block starts in the whole text,
    or where each of its tokens is.
    """

    words: list[Ids]
    weights: Numbers
    positions: Numbers | int
    ends: Places

    def buckets(self, size: int) -> NDArray[np.uint32]:
        if 3 * len(self.ends) > len(self.weights):
            return _buckets(self.words, size).take(self.ends)
        return _buckets((keys.take(self.ends) for keys in self.words), size)


def _buckets(ngrams: Iterable[Ids] | Tally, size: int) -> NDArray[np.uint32]:
    first, *rest = (keys.astype(np.int32, copy=False).view(np.uint32) for keys in ngrams)
    hashes: NDArray[np.uint32] = first * _MULTIPLIER
    for keys in rest:
        hashes ^= keys
        hashes *= _MULTIPLIER
    hashes >>= 33 - size.bit_length()
    return hashes


class TextCounts(NgramCounts):
    """The counts of a kept text. With `by_document`, each count has its documents' number below."""

    def __init__(
        self, words: WordKeys, budget: Budget, text: KeptText, *, by_document: bool = False
    ) -> None:
        super().__init__(words, budget)
        self.text, self._by_document = text, by_document
        self._tokens = int((text.documents.tokens + text.documents.sentences).sum())

    def word_counts(self) -> Numbers:
        return self.words.totals(self._counts_by_id)

    @cached_property
    def _counts_by_id(self) -> Numbers:
        self.text.hold(self.budget.sorter)
        return self.text.word_counts()

    def occurrences(self, templates: Templates) -> Iterator[Tally]:
        if templates.order > 1 or self._by_document:
            return (self._tally(templates, some, some.ends) for some in self._windows(templates))
        counts = self._counts_by_id
        ids = np.flatnonzero(counts)
        return iter([templates.fitting(stack(self.words.keys(ids)[None], counts[ids][None]))])

    def sums(self, templates: Templates, bar: Bar) -> Iterator[Tally]:
        n = templates.order
        if (bar.least > 1 or bar.limit >= 0) and (n > 1 or self._by_document):
            found = self._fullest_first(templates, bar)
        else:
            found = self._summed(self.occurrences(templates), n)
        return (reaching(tally, n, bar.least) for tally in found)

    def documents(self, ngrams: Tally) -> Numbers:
        """In how many documents each of some n-grams of the text is. Needs `by_document`."""
        n, size = ngrams.shape
        if len(self.text.documents) == 1:
            return np.ones(size, np.int64)
        if n == 1:
            return self._word_documents(ngrams[0])
        is_wanted = np.zeros(self._bucket_count(size < _FEW_BUCKETS // 256), bool)
        is_wanted[_buckets(ngrams, len(is_wanted))] = True
        templates = Templates(list(map(self.words.mask, ngrams)))
        documents = np.zeros(size, np.int64)
        for found in gathered(self._of_buckets(templates, is_wanted), size):
            every, places = distinct(np.hstack([ngrams, found[:n]]))
            by_place = np.zeros(every.shape[1], np.int64)
            by_place[places[size:]] = found[-1]
            documents += by_place[places[:size]]
        return documents

    def _word_documents(self, keys: Tally) -> Numbers:
        """Common words are much of the text, so they are ticked off and not sorted."""
        size, position = len(keys) + 1, 0
        rows = np.zeros(self.words.size, np.int64)
        rows[keys] = np.arange(1, size)
        rows = rows[self.words.keys(np.arange(len(rows)))]
        documents, latest = np.zeros(size, np.int64), np.full(size, -1)
        for block, _ in self.text.weighted_blocks():
            end = position + len(block)
            first, last = self.text.owners(np.array([position, end - 1]))
            starts, stops = np.clip(self.text.extents(np.arange(first, last + 1)), position, end)
            cells = rows.take(block)
            cells += np.repeat(np.arange(len(starts)) * size, stops - starts)
            owners, seen = np.divmod(_each_once(cells, len(starts) * size) + first * size, size)
            np.add.at(documents, seen[latest[seen] != owners], 1)
            latest[seen[owners == last]], position = last, end
        return np.where(keys == START_ID, len(self.text.documents), documents[1:])

    def _bucket_count(self, few_will_do: bool) -> int:
        most = min(_FEW_BUCKETS if few_will_do else _MOST_BUCKETS, self.budget.total // 256)
        return 1 << min(most - 1, 2 * self._tokens + 1).bit_length()

    def _fullest_first(self, templates: Templates, bar: Bar) -> Iterator[Tally]:
        self.text.hold(self.budget.sorter)
        is_short_list = 0 <= bar.limit < _FEW_BUCKETS // 256
        totals = np.zeros(self._bucket_count(templates.order <= _SHORT and is_short_list), np.int64)
        for some in self._windows(templates):
            np.add.at(totals, some.buckets(len(totals)), some.weights[some.ends])
        taken = _BUCKETS_A_ROW * bar.limit if bar.limit > 0 else len(totals)
        while len(left := totals[totals >= max(bar.least, 1)]):
            rest = max(len(left) - taken, 0)
            is_wanted = totals >= np.sort(left)[rest]
            yield from self._of_buckets(templates, is_wanted)
            totals[is_wanted] = 0
            taken *= _GROWTH

    def _of_buckets(self, templates: Templates, is_wanted: Mask) -> Iterator[Tally]:
        found = (
            self._tally(templates, some, some.ends[is_wanted.take(some.buckets(len(is_wanted)))])
            for some in self._windows(templates)
        )
        return self._summed(found, templates.order)

    def _tally(self, templates: Templates, some: _Windows, ends: Places) -> Tally:
        rows, at = [some.weights[ends]], some.positions
        if self._by_document:
            rows.insert(0, self.text.owners(ends + at if isinstance(at, int) else at[ends]))
        ngrams = np.array([keys.take(ends) for keys in some.words])
        return templates.fitting(stack(ngrams, np.array(rows)))

    def _summed(self, tallies: Iterator[Tally], n: int) -> Iterator[Tally]:
        if not self._by_document:
            yield from summed(tallies, n, self.budget)
            return
        for block in whole_runs(summed(tallies, n + 1, self.budget), n):
            starts = np.flatnonzero(starts_run(block[:n]))
            sums = run_sums(np.vstack([block[-1], block[-1] > 0]), starts)
            yield stack(block[:n].take(starts, axis=1), sums)

    def _windows(self, templates: Templates) -> Iterator[_Windows]:
        """Chooses the n-grams that lie within a sentence and pass the templates' masks."""
        n, masks = templates.order, [mask.copy() for mask in templates.masks]
        for mask in masks[:-1]:
            mask[END_ID] = False
        tests, sizes = list(map(_test, masks)), list(map(np.count_nonzero, masks))
        # The narrowest test goes first. If it is narrow, it spares the others most of the text.
        ranked = sorted(range(n), key=sizes.__getitem__)
        together = 1 if 2 * min(sizes) < self.words.size else n
        carried = np.array([*[NO_WORD] * n, START_ID], np.int32)[2:]
        for block, weights, positions in self._blocks(n, masks[0][START_ID]) if all(sizes) else ():
            stream = np.concatenate([carried, self.words.keys(block)])
            carried = stream[len(block) :]
            words = [stream[at : at + len(block)] for at in range(n)]
            ends = np.flatnonzero(reduce(and_, (tests[at](words[at]) for at in ranked[:together])))
            for at in ranked[together:]:
                ends = ends[tests[at](words[at].take(ends))]
            yield _Windows(words, weights, positions, ends)

    def _blocks(self, n: int, with_starts: bool) -> Iterator[tuple[Ids, Numbers, Numbers | int]]:
        """With starts, a `<s>` follows each `</s>`, and shares its weight and position."""
        position, size = 0, self.budget.block_size(n)
        for whole, all_weights in self.text.weighted_blocks():
            for start in range(0, len(whole), size):
                block, weights = whole[start : start + size], all_weights[start : start + size]
                if with_starts:
                    origins = np.arange(len(block)).repeat(1 + (block == END_ID))
                    marked = np.where(np.diff(origins, prepend=-1), block[origins], START_ID)
                    yield marked, weights[origins], position + start + origins
                else:
                    yield block, weights, position + start
            position += len(whole)


def _each_once(numbers: Numbers, limit: int) -> Numbers:
    if limit > 8 * len(numbers):
        numbers = np.sort(numbers)
        return numbers[starts_run(numbers[None])]
    is_seen = np.zeros(limit, bool)
    is_seen[numbers] = True
    return np.flatnonzero(is_seen)


def _test(mask: Mask) -> Callable[[Ids], Mask]:
    """Comparing is quicker than looking up, and most masks leave out only the marks."""
    lowest = int(mask.argmax())
    return (lambda ids: ids >= lowest) if mask[lowest:].all() else mask.take

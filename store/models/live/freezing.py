"""Running an estimator's formula over all of a store's counts, to fill a frozen table."""

from contextlib import closing

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select

from ...counting.tallies import Tally
from ...database.read.point import word_counts
from ...database.schema import count_buckets
from ...database.sqlite.connection import to_sql
from ...database.tables.counts import context_count, count_pages
from ...database.tables.words import SEPARATOR, word_pages
from ...errors import DamagedStoreError
from ...estimators.estimator import no_backoff_form
from ...estimators.evidence import Context, Kept
from ...estimators.options import checked_cutoffs
from ...estimators.recursion import Formula
from ...estimators.search import Floats
from ...frozen import lookup
from ...frozen.builder import Builder, Groups, log10, most_slots, require_listed, whole_contexts
from ...frozen.pruning import keeping
from ...frozen.table import Table, WordIndex
from ...frozen.word_index import index_text
from ...frozen.workspace import Workspace
from ...runtime.worker import Worker
from ...text.marks import BREAK, END_ID, START, START_ID
from ..store_snapshot import StoreSnapshot


class Tabulator:
    """Turns counts into a table's entries: the unigrams, then each order's rows in key order.

    `counts` has each word's by its id, and `sizes` each order's number of n-grams.
    """

    def __init__(
        self,
        formula: Formula,
        words: WordIndex,
        counts: NDArray[np.int64],
        sizes: list[int],
        space: Workspace,
        least: tuple[int, ...] | None = None,
    ) -> None:
        self._formula = formula
        self._sizes = sizes
        self._space = space
        self._least = least
        self._builder = Builder(words, counts, sizes, space)
        # By slot, for the order being filled and the one below. Backoff weights divide by what
        # these leave of 1, for which the table's own 32 bits are too few.
        self._exact: Floats
        self._lower: Floats
        self._often: list[NDArray[np.bool_]] = []

    def table(self) -> Table:
        table = self._builder.finished()
        return keeping(table, self._often, self._space) if self._least else table

    def _renumbered(self, ngrams: Tally) -> NDArray[np.int32]:
        return ngrams.astype(np.int32, copy=False)

    def add_unigrams(self, rows: Tally) -> None:
        counts = np.zeros(len(self._builder.table.counts))
        counts[self._renumbered(rows[0])] = rows[1]
        counts = counts[END_ID:]
        groups = Groups(np.zeros((1, len(counts)), np.int32))
        uniform = np.full(len(counts), self._formula.uniform)
        probabilities, _, _ = self._estimate(1, groups, counts, uniform, None)
        # `<s>` is never predicted. KenLM writes its log probability as 0.
        self._exact = np.concatenate([np.ones(END_ID), probabilities])
        self._builder.set_unigrams(log10(self._exact))

    def begin(self, n: int) -> None:
        slots = most_slots(self._sizes[n - 1])
        self._lower = self._exact
        self._exact = self._space.zeros(slots * (n < len(self._sizes)), np.float64)
        if self._least:
            self._often.append(self._space.zeros(slots, bool))

    def add(self, n: int, rows: Tally) -> None:
        table, ngrams = self._builder.table, self._renumbered(rows[:n])
        groups, suffixes = Groups(ngrams), lookup.find(table, ngrams[1:])
        lower = self._lower.take(table.slots(n - 1, suffixes), mode="clip")
        counts, cut = rows[n].astype(np.float64), None
        if self._formula.needs_cut:
            cut = rows[-2].take(groups.starts) - groups.sums(rows[-1])
        probabilities, weights, kept = self._estimate(n, groups, counts, lower, cut)
        if not kept.all():
            weights = weights[groups.sums(kept) > 0]
            rows, ngrams = rows[:, kept], ngrams[:, kept]
            groups, probabilities, suffixes = Groups(ngrams), probabilities[kept], suffixes[kept]
        require_listed(suffixes, n)
        entries = self._builder.add(groups, ngrams[-1], log10(probabilities), log10(weights))
        if n < table.order:
            self._exact[table.slots(n, entries)] = probabilities
        if self._least:
            self._often[-1][table.slots(n, entries)] = rows[-1] >= self._least[n - 1]

    def _estimate(
        self, n: int, groups: Groups, counts: Floats, lower: Floats, cut: Floats | None
    ) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """Each n-gram's probability, each context's weight, and which n-grams are to be listed."""
        formula, smoother = self._formula, self._formula.smoothers[n - 1]
        total, *others = map(groups.sums, (counts, counts > 0, counts == 1, counts == 2))
        is_seen = total > 0
        context = Context(np.where(is_seen, total, 1), *others)
        by_ngram, each = smoother, Context(*map(groups.spread, context))
        if cut is not None:
            by_ngram = formula.pruned(smoother, each, groups.spread(cut))
            smoother = formula.pruned(smoother, context, cut)
        if formula.cutoffs:
            direct, kept = by_ngram.discounted(counts, each), counts >= formula.cutoffs[n - 1]
            sums = Kept(*map(groups.sums, (kept, direct * kept, lower * kept)))
            scale, weights, shared, reserved = formula.backoff(n, context, sums)
            own, backed_off = groups.spread(scale) * direct, groups.spread(weights) * lower
            if n == 1:
                own, backed_off = own + shared * lower, reserved + backed_off
            return np.where(kept, own, backed_off), weights, kept
        unseen_alpha, unseen_gamma = smoother.alpha_gamma(0.0, context)
        if n > 1 and np.any(unseen_alpha * is_seen):
            reason = "its alpha is not 0 for a count of 0, so every word would have to be listed"
            raise no_backoff_form(type(formula.estimator).__name__, reason)
        weights = np.where(is_seen, unseen_gamma, 1.0)
        if formula.estimator.is_linear:
            alpha, gamma = by_ngram.discounted(counts, each), groups.spread(weights)
        else:
            alpha, gamma = by_ngram.alpha_gamma(counts, each)
            applies = groups.spread(is_seen)
            alpha, gamma = np.where(applies, alpha, 0.0), np.where(applies, gamma, 1.0)
        return alpha + gamma * lower, weights, np.ones(len(counts), bool)


class Freezer(Tabulator):
    """This thread reads the counts while a worker turns them into entries, an order at a time."""

    def __init__(
        self, snapshot: StoreSnapshot, formula: Formula, space: Workspace, min_counts: object
    ) -> None:
        self._snapshot = snapshot
        self._kinds = kinds = formula.estimator.kinds()
        least = None if min_counts is None else checked_cutoffs(min_counts, len(kinds))
        # As bytes, since a list of millions of words would outweigh the table.
        parts, pages = zip(*word_pages(snapshot.connection, END_ID), strict=True)
        ids = np.concatenate(parts)
        text = SEPARATOR.join([BREAK.encode(), START.encode(), *pages, b""])
        del parts, pages
        # A store's ids have gaps where words were removed. The last place is for stray ids.
        self._ids = np.full(ids[-1] + 2, -1, np.int32)
        self._ids[ids] = np.arange(len(ids)) + END_ID
        self._ids[START_ID] = START_ID
        by_order = select(count_buckets.c.n, func.sum(count_buckets.c.by_count)).group_by("n")
        sizes = dict(snapshot.connection.rows(to_sql(by_order)))
        counts = np.concatenate([[0, 0], word_counts(snapshot.connection)[ids]])
        words = index_text(np.frombuffer(text.replace(SEPARATOR, b"\0"), np.uint8), len(counts))
        each = [sizes.get(n, 0) for n in range(1, len(kinds) + 1)]
        super().__init__(formula, words, counts, each, space, least)

    def read_counts(self) -> None:
        with closing(Worker()) as worker:
            worker.start()
            for n, kind in enumerate(self._kinds, 1):
                tables, extras = self._snapshot.database.tables(n), []
                if self._formula.needs_cut and n > 1:
                    extras.append(context_count(tables.key[:-1]))
                if self._least or extras:
                    extras.append(tables.counts.c["count"])
                pages = count_pages(self._snapshot.connection, tables, (kind,), extras=extras)
                if n == 1:
                    self.add_unigrams(np.hstack(list(pages)))
                    continue
                worker.submit(self.begin, n)
                for page in whole_contexts(pages, n):
                    worker.submit(self.add, n, page)
            worker.finish()

    def _renumbered(self, ngrams: Tally) -> NDArray[np.int32]:
        ids = self._ids.take(ngrams, mode="clip")
        if ids.min() < 0:
            raise DamagedStoreError(
                f"The store {self._snapshot.connection.name} counts a word that it does not list. "
                "Run `ngramstore check`."
            )
        return ids

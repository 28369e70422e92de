"""An estimator joined to a store. It answers from the counts as they are now."""

from copy import copy
from operator import ge
from typing import NamedTuple, Self

import numpy as np

from ...database.handle import Database
from ...database.read.backoff import HistogramCache, HistogramKey
from ...database.read.point import NgramEvidence, fetch_ngram, fetch_statistics
from ...database.sqlite.connection import Connection
from ...errors import EmptyStoreError
from ...estimators.custom import fit_parameters, free_parameters
from ...estimators.estimator import Estimator, HeldOut, no_backoff_form
from ...estimators.evidence import Level
from ...estimators.recursion import Formula
from ...frozen.file import Provenance
from ...frozen.table import Table
from ...frozen.workspace import Workspace
from ...text.marks import UNKNOWN_ID, Text
from ...text.sentences import context_tokens
from ...text.tokenizers import Tokenizer
from ..advancing import Advancer, Outcome, State
from ..base import BaseModel
from ..reading import ReadScope, Snapshot
from ..scores import Scores, Term
from ..store_snapshot import StoreSnapshot
from ..vocabulary import Vocabulary
from .contexts import Contexts
from .next_words import LiveNext


class _Current(NamedTuple):
    """All that is cached, under the revision that it holds for."""

    stamp: int
    formula: Formula
    histograms: HistogramCache
    contexts: Contexts


class LiveModel(BaseModel):
    def __init__(self, database: Database, estimator: Estimator) -> None:
        self.order = estimator.order
        self.tokenizer = database.tokenizer
        self.is_distribution = estimator.is_distribution
        self._database = database
        self._origins = [database]
        self.estimator = estimator
        self._kinds = estimator.kinds()
        self._current: _Current | None = None

    def __getstate__(self) -> dict[str, object]:
        """Neither a pickle nor a tuned copy takes the cache with it."""
        return {**vars(self), "_current": None}

    def _adopting(self, tokenizer: Tokenizer) -> Self:
        adopted = copy(self)
        adopted.tokenizer = tokenizer
        return adopted

    def _word_probability(self, word: str, context: Text) -> float:
        formula, found = self._point(word, context)
        return float(formula.probability(found.levels))

    def _advancer(self, reading: ReadScope) -> Advancer:
        self._scorer(reading)  # Which refuses an empty store.
        model = copy(self)
        # Else the score depends on how many contexts were unseen, or on words that were dropped.
        forgets = self.estimator.skips_unseen and not self.tokenizer.drop

        def advance(state: State, token: str) -> Outcome:
            formula, (_, ids, levels) = model._point(token, state)
            counts = [level.occurrences for level in levels]
            seen = len(counts) - counts.count(0)
            matched = sum(map(ge, counts, formula.cutoffs)) if formula.cutoffs else seen
            needed = min(seen, model.order - 1) if forgets else model.order - 1
            probability = float(formula.probability(levels))
            return Outcome(probability, ids[-1] == UNKNOWN_ID, matched, needed)

        return advance

    def _point(self, word: str, context: Text) -> tuple[Formula, NgramEvidence]:
        # While the cache holds, one statement answers, with no transaction round it.
        current, pool = self._current, self._database.pool
        if current and not current.formula.cutoffs:
            found = self._fetch(pool.one_statement, word, context, current.formula.needs_cut)
            if found.stamp == current.stamp:
                return current.formula, found
        with ReadScope() as reading:
            scorer = self._scorer(reading)
            return scorer.formula, scorer.evidence(word, context)

    def _fetch(
        self, connection: Connection, word: str, context: Text, with_cut: bool = False
    ) -> NgramEvidence:
        ngram = [*context_tokens(self.tokenizer, context, self.order - 1), word]
        return fetch_ngram(
            connection, self._database.settings.order, self._kinds, ngram, with_cut=with_cut
        )

    def _scorer(self, reading: ReadScope) -> "LiveScorer":
        snapshot, current = reading.of_store(self._database), self._current
        if not current or current.stamp != snapshot.stamp:
            statistics = fetch_statistics(snapshot.connection, self._kinds)
            if not any(statistics.counts_of_counts[0].values()):
                name = snapshot.connection.name
                raise EmptyStoreError(f"The store {name} is empty. Ingest some text first.")
            formula = Formula(self.estimator, statistics)
            histograms = HistogramCache(self._database)
            contexts = Contexts(formula, histograms)
            current = self._current = _Current(snapshot.stamp, formula, histograms, contexts)
        return LiveScorer(self, snapshot, current)

    def _tabulated(self, space: Workspace, min_counts: object = None) -> tuple[Table, Provenance]:
        if reason := self.estimator.why_not_a_table():
            raise no_backoff_form(self._title, reason)
        from .freezing import Freezer  # It loads numba.

        with ReadScope() as reading:
            scorer = self._scorer(reading)
            freezer = Freezer(scorer.snapshot, scorer.formula, space, min_counts)
            freezer.read_counts()
        return freezer.table(), Provenance(self.tokenizer, self._title, scorer.snapshot.revision)

    def _fitted(self, reading: ReadScope, tokens: list[str]) -> Self:
        scorer = self._scorer(reading)
        tuned = copy(self)
        fit = type(self.estimator).fitted
        if fit is not Estimator.fitted or free_parameters(self.estimator):
            known = ~scorer.snapshot.evidence(tokens).unknown
            held_out = HeldOut(scorer.levels(tokens), scorer.formula.statistics, known)
            search = fit_parameters if fit is Estimator.fitted else fit
            tuned.estimator = search(self.estimator, held_out)
        return tuned


class LiveScorer:
    def __init__(self, model: LiveModel, snapshot: StoreSnapshot, current: _Current) -> None:
        self._model = model
        self._histograms = current.histograms
        self._contexts = current.contexts
        self.formula = current.formula
        self.snapshot = snapshot
        self.snapshots: list[Snapshot] = [snapshot]

    def vocabulary(self) -> Vocabulary:
        return self.snapshot.vocabulary()

    def after(self, context: Text) -> LiveNext:
        tokens = context_tokens(self._model.tokenizer, context, self._model.order - 1)
        longest = self._contexts.find(self.snapshot, tuple(self.snapshot.ids(tokens)))
        return LiveNext(self.snapshot, longest, len(tokens) + 1)

    def evidence(self, word: str, context: Text) -> NgramEvidence:
        """With what backing off needs for this word."""
        connection = self.snapshot.connection
        stamp, ids, levels = self._model._fetch(connection, word, context, self.formula.needs_cut)
        cutoffs = (self.formula.cutoffs or ())[: len(levels)]
        for n, cutoff in enumerate(cutoffs, 1):
            is_kept_above = n < len(cutoffs) and levels[n].occurrences >= cutoffs[n]
            followers = 0 if is_kept_above else levels[n - 1].context.followers
            key = HistogramKey(self._model._database.settings.order, self._model._kinds[:n], cutoff)
            histogram = self._histograms.fetch_one(connection, key, ids[-n:-1], followers)
            levels[n - 1] = levels[n - 1]._replace(histogram=histogram)
        return NgramEvidence(stamp, ids, levels)

    def levels(self, tokens: list[str]) -> list[Level]:
        evidence, formula = self.snapshot.evidence(tokens), self.formula
        return evidence.levels(
            self._model._kinds, formula.cutoffs, self._histograms, with_cut=formula.needs_cut
        )

    def batch(self, tokens: list[str]) -> Scores:
        unknown = self.snapshot.evidence(tokens).unknown
        if not len(unknown):
            return Scores(np.zeros(0), unknown, np.zeros(0, np.int64), list)
        levels = self.levels(tokens)
        cutoffs = self.formula.cutoffs or [1] * len(levels)
        found = [level.occurrences >= least for level, least in zip(levels, cutoffs, strict=True)]
        probabilities = self.formula.probability(levels)
        return Scores(probabilities, unknown, np.sum(found, axis=0), lambda: self._terms(levels))

    def _terms(self, levels: list[Level]) -> list[Term]:
        uniform, *shares = self.formula.shares(levels)
        size = self.formula.statistics.vocabulary_size
        terms = [Term("uniform", 0, 1, size, size, *uniform)]
        for n, (level, share) in enumerate(zip(levels, shares, strict=True), 1):
            total, followers, *_ = level.context
            total = total if level.cut is None else total + level.cut
            source = f"{n}-gram" + (" continuation" if self._model._kinds[n - 1] != "count" else "")
            terms.append(Term(source, n, level.occurrences, total, followers, *share))
        return terms[::-1]

"""The `Scorer` of a frozen model."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...counting.windows import windows
from ...estimators.search import Floats
from ...frozen import lookup
from ...frozen.builder import power10
from ...frozen.table import ABSENT, Page, Table, damaged
from ...frozen.word_index import ids_of
from ...text.marks import BREAK, END_ID, START, START_ID, UNKNOWN_ID, Ids, Text
from ...text.sentences import context_tokens
from ...text.tokenizers import Tokenizer
from ..reading import Snapshot
from ..scores import Candidates, Flags, Scores, Term
from ..vocabulary import Vocabulary
from .words import FrozenWords

_REMEMBERED_RANKINGS = 2048
# Sums that are taken in another order may differ in their last bits.
_SLACK = 1e-12


class _Context(NamedTuple):
    words: tuple[int, ...]
    entry: int
    backoff: float


class FrozenScorer:
    """It keeps nothing of a text, so one serves every reading and thread."""

    def __init__(self, table: Table, words: FrozenWords, tokenizer: Tokenizer) -> None:
        self.table = table
        self._words = words
        self._tokenizer = tokenizer
        self.snapshots: list[Snapshot] = [words]
        self.best = lru_cache(_REMEMBERED_RANKINGS)(self._best)

    def vocabulary(self) -> Vocabulary:
        return self._words.vocabulary()

    def ids(self, tokens: Sequence[str]) -> Ids:
        return ids_of(self.table.index, len(self.table.counts), tokens)

    def after(self, context: Text) -> "_FrozenNext":
        tokens = context_tokens(self._tokenizer, context, self.table.order - 1)
        return _FrozenNext(self, self.ids(tokens))

    def figures(self, ids: Ids) -> tuple[Floats, Flags, NDArray[np.int64]]:
        """Each predicted token's log probability, whether it is unknown, and the order matched."""
        predicted = np.flatnonzero(ids > START_ID)
        logprobs, matched = lookup.score(self.table, ids)
        words, matched = ids.take(predicted), matched.take(predicted)
        # Every word has a unigram, but one that was never seen has matched nothing.
        orders = np.where(matched > 1, matched, self.table.counts.take(words) > 0).astype(np.int64)
        return logprobs.take(predicted), words == UNKNOWN_ID, orders

    def batch(self, tokens: list[str]) -> Scores:
        self.table.require_unchanged()
        ids = self.ids(tokens)
        logprobs, unknown, matched = self.figures(ids)
        if len(logprobs) != len(tokens) - tokens.count(BREAK) - tokens.count(START):
            raise damaged()
        probabilities = power10(logprobs)

        def terms() -> list[Term]:
            """The table holds no counts, and only the longest n-gram found has a share."""
            ngrams = windows(ids, self.table.order)[:, ids > START_ID]
            found, weight = [], np.ones(len(matched))
            for n in range(self.table.order, 0, -1):
                share = probabilities * (np.maximum(matched, 1) == n)
                found.append(Term(f"{n}-gram", n, 0, 0, 0, weight * (matched <= n), share))
                if n > 1:
                    contexts = lookup.find(self.table, ngrams[-n:-1])
                    weight = weight * power10(self.table.backoffs(contexts))
            return found

        return Scores(probabilities, unknown, matched, terms)

    def followers(self, context: _Context) -> tuple[Ids, Floats]:
        """The words listed after a context, with their log probabilities."""
        if not context.words:
            return self._unigrams
        _, words, entries = self.table.followers(
            Page(np.array(context.words, np.int32)[:, None], np.array([context.entry]))
        )
        return words, self.table.logprobs(entries)

    @cached_property
    def unigram_probabilities(self) -> Floats:
        return power10(self._unigrams[1])

    @cached_property
    def _unigrams(self) -> tuple[Ids, Floats]:
        words = np.arange(END_ID, len(self.table.counts))
        return words.astype(np.int32), self.table.logprobs(words * self.table.width(1))

    def _best(self, context: _Context, depth: int, prefix: str) -> tuple[list[str], float | None]:
        """The likeliest followers, and the log probability of the next: None if there is none."""
        words, logprobs = self.followers(context)
        if prefix:
            fits = self._words.start_with(words, prefix)
            words, logprobs = words[fits], logprobs[fits]
        limit = None
        if len(words) > depth:
            ranked = np.argpartition(-logprobs, depth)
            words, limit = words.take(ranked[:depth]), float(logprobs[ranked[depth]])
        return list(map(self.table.words.__getitem__, words.tolist())), limit


class _FrozenNext:
    def __init__(self, scorer: FrozenScorer, context: Ids) -> None:
        self._scorer = scorer
        self._context = context

    def probabilities(self, words: list[str]) -> tuple[Floats, Flags]:
        ngrams = np.empty((len(self._context) + 1, len(words)), np.int32)
        ngrams[:-1], ngrams[-1] = self._context[:, None], self._scorer.ids(words)
        ngrams[-1, ngrams[-1] <= START_ID] = UNKNOWN_ID
        return power10(lookup.last_logprobs(self._scorer.table, ngrams)), ngrams[-1] == UNKNOWN_ID

    def candidates(self, depth: int, prefixes: Sequence[str]) -> Candidates:
        words, bounds, weight = [], [], 0.0
        for context in reversed([_Context((), 0, 0.0), *self._contexts]):
            for prefix in prefixes:
                best, limit = self._scorer.best(context, depth, prefix)
                words += best
                bounds += [] if limit is None else [weight + limit]
            weight += context.backoff
        bound = float(power10(max(bounds) + _SLACK)) if bounds else None
        return Candidates(words, bound, in_order=False)

    def distribution(self) -> Floats:
        # The whole array is scaled once, and then each order's few words are put in.
        backoffs = [context.backoff for context in reversed(self._contexts)]
        weights = power10(np.cumsum([0.0, *backoffs]))[::-1]
        probabilities: Floats = self._scorer.unigram_probabilities * weights[0]
        for context, weight in zip(self._contexts, weights[1:], strict=True):
            words, logprobs = self._scorer.followers(context)
            probabilities[words - END_ID] = weight * power10(logprobs)
        if not np.isfinite(probabilities.sum()):
            raise damaged()
        return probabilities

    @cached_property
    def _contexts(self) -> list[_Context]:
        """The ends of the context that are listed, shortest first."""
        table, found = self._scorer.table, []
        for n in range(2, len(self._context) + 2):
            entry = lookup.find(table, self._context[1 - n :, None])
            if entry[0] != ABSENT:
                words = tuple(self._context[1 - n :].tolist())
                found.append(_Context(words, int(entry[0]), float(table.backoffs(entry)[0])))
        return found

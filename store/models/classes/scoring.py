"""Scoring words by their classes: P(class | classes before) times the word's share of its class."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from ...counting.tallies import Places
from ...counting.windows import windows
from ...database.tables.word_classes import Classes
from ...estimators.search import Floats
from ...frozen import lookup
from ...frozen.builder import power10
from ...runtime.cache import BoundedCache
from ...text.marks import BREAK, END_ID, NO_WORD, START, START_ID, UNKNOWN_ID, Ids, Text
from ...text.sentences import context_tokens
from ...text.tokenizers import Tokenizer
from ..reading import Snapshot
from ..scores import Candidates, Flags, Scores, Term
from ..store_snapshot import StoreSnapshot
from ..vocabulary import CountedVocabulary, Vocabulary

# The place of `<unk>` in a store's vocabulary, and what stands for one for the other two marks.
_UNKNOWN_PLACE = 1
_UNPREDICTED = {BREAK: -2, START: -1}
# What a word without counts is worth in its class.
_UNSEEN = 0.5
# For each candidate that is wanted, this many of the commonest words are scored.
_BREADTH = 64
# Sums that are taken in another order may differ in their last bits.
_SLACK = 1 + 1e-12


def places_of(vocabulary: Vocabulary, tokens: Sequence[str]) -> Places:
    """Those of `BREAK` and `<s>` count from the end."""
    found = map(
        vocabulary.places.get, tokens, map(_UNPREDICTED.get, tokens, repeat(_UNKNOWN_PLACE))
    )
    return np.fromiter(found, np.intp, len(tokens))


class Members:
    """Classes that were learnt earlier, with the words and counts that the store has now."""

    def __init__(self, classes: Classes, vocabulary: CountedVocabulary) -> None:
        self.table, self.vocabulary = classes.table, vocabulary
        found = map(classes.ids.get, vocabulary.words[1:], repeat(UNKNOWN_ID))
        # By place, with the two marks that are never predicted at the end.
        self.ids: Ids = np.array([END_ID, *found, NO_WORD, START_ID], np.int32)
        weights, width = np.maximum(vocabulary.counts, _UNSEEN), len(self.table.counts)
        self._totals = np.bincount(self.ids[:-2], weights, width)
        self.shares: Floats = weights / self._totals.take(self.ids[:-2])
        # A class whose words have all gone leaves its probability to the class of `<unk>`.
        self._emptied = END_ID + np.flatnonzero(self._totals[END_ID:] == 0)
        self._largest = BoundedCache[tuple[str, int], Floats](500)

    def of_words(self, tokens: Sequence[str]) -> tuple[Ids, Floats]:
        """Each one's class, and its share of that."""
        places = places_of(self.vocabulary, tokens)
        return self.ids.take(places), self.shares.take(places)

    def of_classes(self, context: list[str]) -> Floats:
        """The probability of each class after some words."""
        before, _ = self.of_words(context[max(len(context) + 1 - self.table.order, 0) :])
        ngrams = np.empty((len(before) + 1, len(self._totals)), np.int32)
        ngrams[:-1], ngrams[-1] = before[:, None], np.arange(len(self._totals))
        probabilities = power10(lookup.last_logprobs(self.table, ngrams))
        if len(self._emptied):
            probabilities[UNKNOWN_ID] += probabilities[self._emptied].sum()
        return probabilities

    def of_text(self, places: Places) -> tuple[Floats, NDArray[np.int64]]:
        """Each predicted word's probability, and the longest n-gram of classes that was found."""
        ids, predicted = self.ids.take(places), np.flatnonzero(places >= 0)
        logprobs, matched = lookup.score(self.table, ids)
        probabilities = power10(logprobs)
        if len(self._emptied):
            heirs = np.flatnonzero(ids == UNKNOWN_ID)
            ngrams = windows(ids, self.table.order).take(heirs, axis=1)
            for emptied in self._emptied:
                ngrams[-1] = emptied
                probabilities[heirs] += power10(lookup.last_logprobs(self.table, ngrams))
        shares = self.shares.take(places.take(predicted))
        return probabilities.take(predicted) * shares, matched.take(predicted).astype(np.int64)

    def term(self, places: Places, weight: Floats | float, probabilities: Floats) -> Term:
        """Its count is the word's, and its total that of the word's class."""
        places = places[places >= 0]
        counts, totals = self.vocabulary.counts[places], self._totals[self.ids[places]]
        source = f"{len(self._totals) - UNKNOWN_ID} classes"
        return Term(source, 1, counts, totals, 0, weight, weight * probabilities)

    def largest_shares(self, prefix: str, skipped: int) -> Floats:
        """In each class, among the words with a prefix, once the commonest are left out."""
        remembered = self._largest.entries()
        if (prefix, skipped) not in remembered:
            places = self.vocabulary.starting_with(prefix)[skipped:]
            largest = np.zeros(len(self._totals))
            np.maximum.at(largest, self.ids.take(places), self.shares.take(places))
            remembered[prefix, skipped] = largest
        return remembered[prefix, skipped]


class ClassesNext:
    """A weighted sum of some class models of one store, after one context."""

    def __init__(self, parts: list[Members], classes: list[Floats]) -> None:
        """`classes` has for each part what it gives each class, times the part's weight."""
        self._parts, self._classes = parts, classes
        self._vocabulary = parts[0].vocabulary

    def probabilities(self, words: list[str]) -> tuple[Floats, Flags]:
        places = places_of(self._vocabulary, words)
        places[places < 0] = _UNKNOWN_PLACE
        return self._at(places), places == _UNKNOWN_PLACE

    def candidates(self, depth: int, prefixes: Sequence[str]) -> Candidates:
        listed, bounds, most = [np.zeros(0, np.intp)], [], _BREADTH * depth
        for prefix in prefixes:
            places = self._vocabulary.starting_with(prefix)
            listed.append(places[:most])
            if len(places) > most:
                largest = (part.largest_shares(prefix, most) for part in self._parts)
                bounds.append(sum(map(np.max, map(np.multiply, self._classes, largest))))
        places = np.concatenate(listed)
        if len(places) > depth:
            probabilities = self._at(places)
            ranked = np.argpartition(-probabilities, depth)
            places = places.take(ranked[:depth])
            bounds.append(probabilities[ranked[depth]])
        words = list(map(self._vocabulary.words.__getitem__, places.tolist()))
        return Candidates(words, float(max(bounds)) * _SLACK if bounds else None, in_order=False)

    def distribution(self) -> Floats:
        return self._at(slice(len(self._vocabulary.words)))

    def _at(self, places: Places | slice) -> Floats:
        first, *others = (
            classes.take(part.ids[places]) * part.shares[places]
            for part, classes in zip(self._parts, self._classes, strict=True)
        )
        return sum(others, first)


class ClassScorer:
    def __init__(self, members: Members, snapshot: StoreSnapshot, tokenizer: Tokenizer) -> None:
        self.members = members
        self._tokenizer = tokenizer
        self.snapshots: list[Snapshot] = [snapshot]

    def vocabulary(self) -> Vocabulary:
        return self.members.vocabulary

    def after(self, context: Text) -> ClassesNext:
        return self.spread(self.of_classes(context))

    def of_classes(self, context: Text) -> Floats:
        order = self.members.table.order
        return self.members.of_classes(context_tokens(self._tokenizer, context, order - 1))

    def spread(self, classes: Floats) -> ClassesNext:
        """Share what each class is given among its words."""
        return ClassesNext([self.members], [classes])

    def batch(self, tokens: list[str]) -> Scores:
        places = places_of(self.members.vocabulary, tokens)
        probabilities, matched = self.members.of_text(places)
        unknown = places[places >= 0] == _UNKNOWN_PLACE
        return Scores(
            probabilities, unknown, matched, lambda: [self.members.term(places, 1.0, probabilities)]
        )

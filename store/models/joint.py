"""Putting models of different stores over one vocabulary."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..errors import OptionError
from ..estimators.search import Floats
from ..text.marks import UNKNOWN, Text
from .base import BaseModel
from .reading import Origin, Snapshot
from .scores import Candidates, Flags, Next, Scorer, Scores
from .vocabulary import Vocabulary

Places = slice | NDArray[np.intp]


def comparable(
    models: Sequence[BaseModel], purpose: str, *, any_rules: bool = False
) -> list[BaseModel]:
    """The models, all with the first one's tokenizer. With `any_rules`, rules may differ."""
    if not models or not all(isinstance(model, BaseModel) for model in models):
        raise OptionError(
            f"Cannot use {models!r} for {purpose}. Give a model such as KneserNey(store), or where "
            "several are taken, a list of models."
        )
    tokenizer = next((model for model in models if model._knows_tokenizer), models[0]).tokenizer
    adopted = []
    for model in models:
        model._require_distribution(purpose)
        own = model.tokenizer
        has_same_rules = any_rules or own.rules == tokenizer.rules
        if model._knows_tokenizer and not (own.is_akin(tokenizer) and has_same_rules):
            raise OptionError(
                f"Cannot use different tokenizers for {purpose}: {tokenizer} and {own}. Make the "
                "stores with the same options; `ngramstore derive --rules` changes the rules."
            )
        is_ready = model._knows_tokenizer and own == tokenizer
        adopted.append(model if is_ready else model._adopting(tokenizer))
    return adopted


class JointVocabulary:
    """Counts the words of several stores together, again only when one of them changes."""

    def __init__(self) -> None:
        self._sizes: dict[frozenset[Origin], tuple[dict[Origin, int], int]] = {}
        self._union: tuple[list[Vocabulary], Vocabulary, list[Places]] | None = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return JointVocabulary, ()

    def widen(self, scorers: list[Scorer]) -> "list[Widened]":
        joint = self._size([snapshot for scorer in scorers for snapshot in scorer.snapshots])
        return [Widened(scorer, joint - self._size(scorer.snapshots)) for scorer in scorers]

    def union(self, parts: list[Vocabulary]) -> tuple[Vocabulary, list[Places]]:
        """All the parts' words, and where each part's are among them, as an index."""
        cached = self._union
        if not cached or cached[0] != parts:
            largest = max(parts, key=lambda part: len(part.words))
            others = (word for part in parts if part is not largest for word in part.words)
            extra = [word for word in dict.fromkeys(others) if word not in largest.places]
            size = len(largest.words)
            added = {word: place for place, word in enumerate(extra, size)}

            def place(word: str) -> int:
                return added[word] if word in added else largest.places[word]

            places: list[Places] = [
                slice(size) if part is largest else np.array(list(map(place, part.words)))
                for part in parts
            ]
            cached = self._union = parts, Vocabulary(largest.words + extra), places
        return cached[1:]

    def _size(self, snapshots: list[Snapshot]) -> int:
        *others, largest = sorted(set(snapshots), key=lambda snapshot: snapshot.vocabulary_size)
        stamps = {snapshot.origin: snapshot.stamp for snapshot in snapshots}
        cached = self._sizes.get(frozenset(stamps))
        if not cached or cached[0] != stamps:
            extra = {word for other in others for word in other.vocabulary().words}
            size = largest.vocabulary_size + len(extra) - len(largest.known_among(extra))
            cached = self._sizes[frozenset(stamps)] = stamps, size
        return cached[1]


class Widened:
    """Splits a model's `<unk>` mass evenly among `<unk>` and the words that it lacks."""

    def __init__(self, scorer: Scorer, lacking: int) -> None:
        self._scorer = scorer
        self.part = 1 / (lacking + 1)
        self.snapshots = scorer.snapshots

    def vocabulary(self) -> Vocabulary:
        return self._scorer.vocabulary()

    def after(self, context: Text) -> Next:
        return _WidenedNext(self._scorer, context, self.part)

    def batch(self, tokens: list[str]) -> Scores:
        scores = self._scorer.batch(tokens)
        factor = np.where(scores.unknown, self.part, 1.0)
        return scores._replace(
            probabilities=scores.probabilities * factor,
            terms=lambda: [term.scaled(factor) for term in scores.terms()],
        )


class _WidenedNext:
    def __init__(self, scorer: Scorer, context: Text, part: float) -> None:
        self._scorer = scorer
        self._next = scorer.after(context)
        self._part = part

    def probabilities(self, words: list[str]) -> tuple[Floats, Flags]:
        probabilities, unknown = self._next.probabilities(words)
        return probabilities * np.where(unknown, self._part, 1.0), unknown

    def candidates(self, depth: int, prefixes: Sequence[str]) -> Candidates:
        return self._next.candidates(depth, prefixes)

    def distribution(self) -> Floats:
        """Over the model's own words. Each word that it lacks has the probability of `<unk>`."""
        probabilities = self._next.distribution()
        probabilities[self._scorer.vocabulary().places[UNKNOWN]] *= self._part
        return probabilities


def unknown_to_all(parts: list[Scores]) -> Flags:
    return np.asarray(np.all([part.unknown for part in parts], axis=0))

"""The public model classes, and the names of the built-in ones."""

import math
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import partial
from typing import Any

from ..database.read.point import fetch_occurrences
from ..database.settings import checked_order
from ..errors import OptionError
from ..estimators.additive import AddDeltaEstimator
from ..estimators.custom import check_formula
from ..estimators.estimator import Estimator
from ..estimators.interpolation import ContextInterpolatedEstimator, InterpolatedEstimator
from ..estimators.katz import GoodTuring, KatzEstimator
from ..estimators.kneser_ney import AbsoluteDiscountingEstimator, KneserNeyEstimator
from ..estimators.maximum_likelihood import MaximumLikelihoodEstimator
from ..estimators.stupid_backoff import StupidBackoffEstimator
from ..estimators.witten_bell import WittenBellEstimator
from ..models.cached import CacheModel
from ..models.live.model import LiveModel
from ..models.mixture import MixedModel
from ..models.reading import ReadScope
from ..text.marks import Text
from .model import Model
from .store_file import StoreFile

Counts = int | Sequence[int] | None
ByOrder = float | Sequence[float | Sequence[float] | None] | None


def order_in(store: StoreFile, order: int | None) -> int:
    if not isinstance(store, StoreFile):
        raise OptionError(f"A model needs a Store, not {store!r}. Use Store.open() first.")
    return store.order if order is None else store._database.checked_order(order)


class StoreModel(LiveModel, Model):
    """An estimator joined to a store, at the store's order or a lower one."""

    def __init__(
        self, store: StoreFile, order: int | None, method: type[Estimator], /, **options: object
    ) -> None:
        order = order_in(store, order)
        super().__init__(store._database, method(order=order, **options))
        self.store = store
        self._option_names = ("order", *options)

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that make this model again."""
        return {name: getattr(self.estimator, name) for name in self._option_names}

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self.options.items())
        return f"{self._title}({self.store!r}, {options})"


class CustomModel(StoreModel):
    """What `load_model` gives for an estimator that was registered under `name`."""

    def __init__(
        self, store: StoreFile, name: str, method: type[Estimator], options: dict[str, Any]
    ) -> None:
        options = dict(options)
        try:
            super().__init__(store, options.pop("order", None), method, **options)
        except (TypeError, ValueError) as error:
            raise OptionError(f"Cannot make {name} with these options: {error}") from error
        check_formula(self.estimator)
        self.name = name
        self._option_names = tuple(field.name for field in fields(method) if field.init)

    @property
    def _title(self) -> str:
        return type(self.estimator).__name__


class MaximumLikelihood(StoreModel):
    """Relative frequencies. A word never seen after a seen context has probability 0.

    Args:
        store: The store whose counts it reads.
        order: The longest n-grams to use; by default the store's.

    >>> MaximumLikelihood(store).prob("sat", "the cat")
    0.5
    """

    def __init__(self, store: StoreFile, order: int | None = None) -> None:
        super().__init__(store, order, MaximumLikelihoodEstimator)


class AddDelta(StoreModel):
    """Adds δ to every count; δ = 1 is Laplace.

    Args:
        store: The store whose counts it reads.
        delta: What is added.
        order: The longest n-grams to use; by default the store's.
        vocabulary_size: Replaces the store's V, to follow a textbook that leaves `</s>` and
            `<unk>` out. The probabilities then no longer sum to 1.
        total: Likewise replaces the store's number of tokens.

    >>> AddDelta(store).prob("cat", "the")
    0.25
    """

    estimator: AddDeltaEstimator

    def __init__(
        self,
        store: StoreFile,
        delta: float = 1.0,
        order: int | None = None,
        *,
        vocabulary_size: int | None = None,
        total: int | None = None,
    ) -> None:
        options = {"delta": delta, "vocabulary_size": vocabulary_size, "total": total}
        super().__init__(store, order, AddDeltaEstimator, **options)

    @property
    def delta(self) -> float:
        """What is added to every count."""
        return self.estimator.delta

    def adjusted_count(self, word: Text, context: Text = "") -> float:
        """c*, the count that maximum likelihood would turn into P(`word` | `context`)."""
        return self._counts(word, context)[1]

    def discount(self, word: Text, context: Text = "") -> float:
        """d = c* / c for `word` after `context`, which is NaN if it was never seen there."""
        count, adjusted = self._counts(word, context)
        return adjusted / count if count else math.nan

    def _counts(self, word: Text, context: Text) -> tuple[int, float]:
        with ReadScope() as reading:
            scorer = self._scorer(reading)
            levels = self._fetch(scorer.snapshot.connection, self._one_token(word), context).levels
        return levels[-1].occurrences, self.estimator.adjusted_count(scorer.formula, levels)


class Katz(StoreModel):
    """Backs off, with Good-Turing discounts. The default counts are SRILM's.

    Args:
        store: The store whose counts it reads.
        order: The longest n-grams to use; by default the store's.
        min_counts: Rarer n-grams are dropped. One value, or a list that starts with the unigrams;
            by default 1, 1, 2, 2 and so on.
        max_counts: Higher counts are not discounted; by default 1, 7, 7 and so on.
        srilm_unigrams: Give all the mass that the unigrams leave to words never seen, as SRILM
            does. An unknown word can then be likelier than a known one.
    """

    estimator: KatzEstimator

    def __init__(
        self,
        store: StoreFile,
        order: int | None = None,
        *,
        min_counts: Counts = None,
        max_counts: Counts = None,
        srilm_unigrams: bool = False,
    ) -> None:
        counts = {"min_counts": min_counts, "max_counts": max_counts}
        super().__init__(store, order, KatzEstimator, **counts, srilm_unigrams=srilm_unigrams)

    def good_turing(self, order: int | None = None) -> GoodTuring:
        """One order's counts of counts, discounts and unseen mass; by default the top order's.

        >>> Katz(store).good_turing(1).counts_of_counts[1]
        4
        """
        n = self.order if order is None else checked_order(order, self.order, "this model goes")
        with ReadScope() as reading:
            scorer = self._scorer(reading)
            occurrences = fetch_occurrences(scorer.snapshot.connection, self._database.tables(n))
        return self.estimator.good_turing(scorer.formula.statistics, n, occurrences)


class WittenBell(StoreModel):
    """Leaves the shorter context a weight that grows with the number of distinct followers.

    Args:
        store: The store whose counts it reads.
        order: The longest n-grams to use; by default the store's.
        backoff: Use the shorter context only for words not seen after the longer one.
        min_counts: When backing off, drop rarer n-grams, as `Katz` does.
        srilm_unigrams: When backing off, treat words never seen as SRILM does; see `Katz`.
    """

    def __init__(
        self,
        store: StoreFile,
        order: int | None = None,
        *,
        backoff: bool = False,
        min_counts: Counts = None,
        srilm_unigrams: bool = False,
    ) -> None:
        options = {"backoff": backoff, "min_counts": min_counts, "srilm_unigrams": srilm_unigrams}
        super().__init__(store, order, WittenBellEstimator, **options)


class _DiscountModel(StoreModel):
    estimator: AbsoluteDiscountingEstimator

    @property
    def discounts(self) -> list[tuple[float, ...]]:
        """The discounts in use now, for each order from the unigrams up."""
        with ReadScope() as reading:
            return self.estimator.in_use(self._scorer(reading).formula.statistics)


class AbsoluteDiscounting(_DiscountModel):
    """Takes a fixed discount from each count, and gives it to the shorter context.

    Args:
        store: The store whose counts it reads.
        order: The longest n-grams to use; by default the store's.
        discounts: One value, or a list that starts with the unigrams. None follows the counts.
        modified: Use three discounts an order, for counts of 1, 2 and more.
        backoff: Use the shorter context only for words not seen after the longer one.
        min_counts: When backing off, drop rarer n-grams, as `Katz` does.
        srilm_unigrams: When backing off, treat words never seen as SRILM does; see `Katz`.
    """

    def __init__(
        self,
        store: StoreFile,
        order: int | None = None,
        *,
        discounts: ByOrder = None,
        modified: bool = False,
        backoff: bool = False,
        min_counts: Counts = None,
        srilm_unigrams: bool = False,
    ) -> None:
        options = {"min_counts": min_counts, "discounts": discounts, "modified": modified}
        options |= {"backoff": backoff, "srilm_unigrams": srilm_unigrams}
        super().__init__(store, order, AbsoluteDiscountingEstimator, **options)


class KneserNey(_DiscountModel):
    """The usual choice. By default it is interpolated and modified, and equals KenLM's.

    Args:
        store: The store whose counts it reads.
        order: The longest n-grams to use; by default the store's.
        discounts: One value, or a list that starts with the unigrams. None follows the counts.
        modified: Use three discounts an order, for counts of 1, 2 and more.
        backoff: Use the shorter context only for words not seen after the longer one.
        srilm_unigrams: When backing off, treat words never seen as SRILM does; see `Katz`.

    >>> KneserNey(store).predict("the", 1)[0][0]
    'cat'
    """

    def __init__(
        self,
        store: StoreFile,
        order: int | None = None,
        *,
        discounts: ByOrder = None,
        modified: bool = True,
        backoff: bool = False,
        srilm_unigrams: bool = False,
    ) -> None:
        options = {"discounts": discounts, "modified": modified, "backoff": backoff}
        super().__init__(store, order, KneserNeyEstimator, **options, srilm_unigrams=srilm_unigrams)


class StupidBackoff(StoreModel):
    """A score and not a distribution: it ranks sentences, and refuses perplexity.

    Args:
        store: The store whose counts it reads.
        order: The longest n-grams to use; by default the store's.
        factor: What a score is multiplied by at each step to a shorter context.
    """

    def __init__(self, store: StoreFile, order: int | None = None, *, factor: float = 0.4) -> None:
        super().__init__(store, order, StupidBackoffEstimator, factor=factor)


class Interpolated(StoreModel):
    """A weighted sum of every order's relative frequency (Jelinek-Mercer). `tune` fits it.

    Args:
        store: The store whose counts it reads.
        weights: One for each order from the top down, and a last one for the uniform
            distribution. They sum to 1, and are equal by default.
        order: The longest n-grams to use; by default the store's.
    """

    estimator: InterpolatedEstimator

    def __init__(
        self, store: StoreFile, weights: Sequence[float] | None = None, order: int | None = None
    ) -> None:
        super().__init__(store, order, InterpolatedEstimator, weights=weights)

    @property
    def weights(self) -> tuple[float, ...]:
        """The weights in use, from the top order down."""
        return tuple(self.estimator.weights)


class ContextInterpolated(StoreModel):
    """Interpolates, trusting a context more or less by how often it was seen. `tune` fits it.

    Args:
        store: The store whose counts it reads.
        order: The longest n-grams to use; by default the store's.
        lambdas: For each order from the unigrams up, the share λ that it keeps: one value, or one
            for each of 16 buckets of context counts (1, 2, 3 to 4, 5 to 8 and so on).
    """

    def __init__(
        self, store: StoreFile, order: int | None = None, *, lambdas: ByOrder = None
    ) -> None:
        super().__init__(store, order, ContextInterpolatedEstimator, lambdas=lambdas)


class Mixture(MixedModel, Model):
    """A weighted sum of models, also of different stores.

    Args:
        models: The parts, which need the same tokenizer.
        weights: One for each part, summing to 1; equal by default. `tune` fits them.
        by_context: With True, `tune` fits other weights for each of 18 kinds of context, by how
            often the word before was seen. It also takes those 18 rows.

    >>> Mixture([model, WittenBell(store)], [0.75, 0.25]).predict("the", 1)[0][0]
    'cat'
    """

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that, with the parts, make this model again."""
        return {"weights": self.weights} | (
            {"by_context": self.by_context} if self.by_context else {}
        )


class Cached(CacheModel, Model):
    """Makes the words that a text has just used likelier.

    Args:
        model: The model that the cache is mixed with.
        weight: The share of the probability that goes to the cache. `tune` fits it. Several caches
            share it evenly, or take a list: for each decay, of its words, bigrams and classes.
        size: How many of the latest known words the cache holds: 500, or three times the longest
            decay.
        decay: A word counts e times less once this many more have come. A list gives a cache for
            each number. By default all the words that are held count the same.
        bigrams: Also make likelier what followed the latest word the last times that it came.
        classes: A `ClassBased` model of the same store. A recent word is then also made likelier
            where its class is likely.

    >>> fading = Cached(model, decay=[100, 1000], bigrams=True)
    >>> fading.prob("up", "dog up cat up dog") > model.prob("up", "dog up cat up dog")
    True
    """


BUILT_IN: dict[str, Callable[..., StoreModel]] = {
    "mle": MaximumLikelihood,
    "laplace": AddDelta,
    "add-delta": AddDelta,
    "stupid-backoff": StupidBackoff,
    "katz": Katz,
    "interpolated": Interpolated,
    "context-interpolated": ContextInterpolated,
    "witten-bell": WittenBell,
    "witten-bell-backoff": partial(WittenBell, backoff=True),
    "absolute": AbsoluteDiscounting,
    "absolute-backoff": partial(AbsoluteDiscounting, backoff=True),
    "kneser-ney-single": partial(KneserNey, modified=False),
    "kneser-ney-backoff": partial(KneserNey, backoff=True),
    "kneser-ney": KneserNey,
}

"""The public model classes. Options that go by order are one value, or a list from unigrams up."""

import math
from collections.abc import Sequence
from typing import Any

from ..database.read.point import fetch_occurrences
from ..database.settings import checked_order
from ..errors import OptionError
from ..estimators.additive import Additive
from ..estimators.discounting import Continuation, Discounting
from ..estimators.estimator import Estimator
from ..estimators.interpolation import Bucketed, FixedWeights
from ..estimators.katz import GoodTuring, KatzBackoff
from ..estimators.relative_frequency import RelativeFrequency, Stupid
from ..estimators.witten_bell import NovelEvents
from ..models.cached import CacheModel
from ..models.live.model import LiveModel
from ..models.mixture import MixedModel
from ..models.reading import ReadScope
from ..text.marks import Text
from .model import Model
from .store import Store

Counts = int | Sequence[int] | None
ByOrder = float | Sequence[float | Sequence[float] | None] | None


class StoreModel(LiveModel, Model):
    """An estimator joined to a store, at the store's order or a lower one."""

    def __init__(
        self, store: Store, order: int | None, method: type[Estimator], **options: Any
    ) -> None:
        if not isinstance(store, Store):
            raise OptionError(f"A model needs a Store, not {store!r}. Use Store.open() first.")
        order = store.order if order is None else store._database.checked_order(order)
        super().__init__(store._database, method(order, **options))
        self.store = store
        self._option_names = ("order", *options)

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that make this model again."""
        return {name: getattr(self.estimator, name) for name in self._option_names}

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self.options.items())
        return f"{type(self).__name__}({self.store!r}, {options})"


class MaximumLikelihood(StoreModel):
    """Relative frequencies. A word never seen after a seen context has probability 0."""

    def __init__(self, store: Store, order: int | None = None) -> None:
        super().__init__(store, order, RelativeFrequency)


class AddDelta(StoreModel):
    """Adds δ to every count; δ = 1 is Laplace.

    `vocabulary_size` and `total` replace the store's V and token count, to follow a textbook that
    leaves `</s>` and `<unk>` out. The probabilities then no longer sum to 1.
    """

    estimator: Additive

    def __init__(
        self,
        store: Store,
        delta: float = 1.0,
        order: int | None = None,
        *,
        vocabulary_size: int | None = None,
        total: int | None = None,
    ) -> None:
        options = {"delta": delta, "vocabulary_size": vocabulary_size, "total": total}
        super().__init__(store, order, Additive, **options)

    @property
    def delta(self) -> float:
        return self.estimator.delta

    def adjusted_count(self, word: Text, context: Text = "") -> float:
        """c*, the count that maximum likelihood would turn into this probability."""
        return self._counts(word, context)[1]

    def discount(self, word: Text, context: Text = "") -> float:
        """d = c* / c, which is NaN for an n-gram that was never seen."""
        count, adjusted = self._counts(word, context)
        return adjusted / count if count else math.nan

    def _counts(self, word: Text, context: Text) -> tuple[int, float]:
        with ReadScope() as reading:
            scorer = self.scorer(reading)
            levels = self.fetch(scorer.snapshot.connection, self.one_token(word), context).levels
        return levels[-1].occurrences, self.estimator.adjusted_count(scorer.formula, levels)


class Katz(StoreModel):
    """Backs off, with Good-Turing discounts. The defaults are SRILM's.

    N-grams below `min_counts` are dropped, and counts above `max_counts` are not discounted.
    """

    estimator: KatzBackoff

    def __init__(
        self,
        store: Store,
        order: int | None = None,
        *,
        min_counts: Counts = None,
        max_counts: Counts = None,
    ) -> None:
        super().__init__(store, order, KatzBackoff, min_counts=min_counts, max_counts=max_counts)

    def good_turing(self, order: int | None = None) -> GoodTuring:
        """One order's counts of counts, discounts and unseen mass; by default the top order's."""
        n = self.order if order is None else checked_order(order, self.order, "this model goes")
        with ReadScope() as reading:
            scorer = self.scorer(reading)
            occurrences = fetch_occurrences(scorer.snapshot.connection, self.database.tables(n))
        return self.estimator.good_turing(scorer.formula.statistics, n, occurrences)


class WittenBell(StoreModel):
    """Leaves the shorter context a weight that grows with the number of distinct followers."""

    def __init__(
        self,
        store: Store,
        order: int | None = None,
        *,
        backoff: bool = False,
        min_counts: Counts = None,
    ) -> None:
        super().__init__(store, order, NovelEvents, backoff=backoff, min_counts=min_counts)


class _DiscountModel(StoreModel):
    estimator: Discounting

    @property
    def discounts(self) -> list[tuple[float, ...]]:
        """The discounts in use now, for each order from the unigrams up."""
        with ReadScope() as reading:
            return self.estimator.in_use(self.scorer(reading).formula.statistics)


class AbsoluteDiscounting(_DiscountModel):
    """Takes a fixed discount from each count. Discounts not given are estimated from the store."""

    def __init__(
        self,
        store: Store,
        order: int | None = None,
        *,
        discounts: ByOrder = None,
        modified: bool = False,
        backoff: bool = False,
        min_counts: Counts = None,
    ) -> None:
        options = {"discounts": discounts, "modified": modified, "backoff": backoff}
        super().__init__(store, order, Discounting, min_counts=min_counts, **options)


class KneserNey(_DiscountModel):
    """By default interpolated and modified (three discounts an order), which equals KenLM's."""

    def __init__(
        self,
        store: Store,
        order: int | None = None,
        *,
        discounts: ByOrder = None,
        modified: bool = True,
        backoff: bool = False,
    ) -> None:
        options = {"discounts": discounts, "modified": modified, "backoff": backoff}
        super().__init__(store, order, Continuation, **options)


class StupidBackoff(StoreModel):
    """A score and not a distribution: it ranks sentences, and refuses perplexity."""

    def __init__(self, store: Store, order: int | None = None, *, factor: float = 0.4) -> None:
        super().__init__(store, order, Stupid, factor=factor)


class Interpolated(StoreModel):
    """One weight an order, from the top down, and a last one for the uniform distribution."""

    estimator: FixedWeights

    def __init__(
        self, store: Store, weights: Sequence[float] | None = None, order: int | None = None
    ) -> None:
        super().__init__(store, order, FixedWeights, weights=weights)

    @property
    def weights(self) -> tuple[float, ...]:
        return tuple(self.estimator.weights)


class ContextInterpolated(StoreModel):
    """Interpolates with a λ for each order and each bucket of context counts."""

    def __init__(self, store: Store, order: int | None = None, *, lambdas: ByOrder = None) -> None:
        super().__init__(store, order, Bucketed, lambdas=lambdas)


class Mixture(MixedModel, Model):
    """A weighted sum of models, also of different stores. Weights default to equal ones."""

    @property
    def options(self) -> dict[str, Any]:
        return {"weights": self.weights}


class Cached(CacheModel, Model):
    """Gives `weight` to the last `size` known words of the text being read."""

    @property
    def options(self) -> dict[str, Any]:
        return {"weight": self.weight, "size": self.size}

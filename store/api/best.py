"""`tune_best`: choosing and fitting the parts of the best model that a store's counts allow."""

import math
from collections.abc import Iterable

import numpy as np

from ..estimators.options import flag
from ..models.base import held_out_tokens
from ..models.batches import rebatched
from ..models.reading import ReadScope
from ..runtime.memory import DEFAULT_MEMORY, MINIMUM_MEMORY, Budget
from ..runtime.progress import Progress, silent
from ..text.marks import Text
from .class_models import ClassBackoff, ClassBased
from .model import Model
from .models import Cached, KneserNey
from .store_file import StoreFile

_DECAYS = (100, 1000)
_MOST_CLASSES = 800
# Each class model's size as a share of the largest, and its highest order.
_SHAPES = ((1 / 8, 4), (1 / 3, 5), (1, 5))


def tune_best(
    store: StoreFile,
    dev: Iterable[Text],
    cache: bool = True,
    *,
    order: int | None = None,
    seed: int = 0,
    memory: int = DEFAULT_MEMORY,
    progress: Progress = silent,
) -> Model:
    """Learn word classes, and fit the best model that can be built of them and the counts.

    Args:
        store: The store whose counts it reads. It may be read-only.
        dev: Sentences that the store has not seen, in their natural order.
        cache: Make recent words likelier. With False, a sentence's score does not depend on the
            others in its call.
        order: The longest n-grams to use; by default the store's.
        seed: The same seed, counts and sentences give the same model.
        memory: About how many bytes to work in. The rest goes to temporary files.
        progress: Called with the name of each stage and the share of it that is done.

    >>> tune_best(store, ["the dog sat down"]).complete("the c")[0].text
    'cat'
    """
    best: Model = KneserNey(store, order)
    cache, share = flag(cache, "cache"), max(Budget(memory).total // len(_SHAPES), MINIMUM_MEMORY)
    tokens = held_out_tokens(best.tokenizer, dev)
    with ReadScope() as reading:
        best._scorer(reading)  # An empty store is refused.
        counts = reading.of_store(store._database).vocabulary().counts
    parts = []
    if best.order > 1:
        # More text fills more classes, if it has the words for them.
        largest = min(math.sqrt(counts.sum(dtype=float)) / 2, len(counts) / 2, _MOST_CLASSES)
        orders = {max(round(largest * part), 2): min(n, best.order) for part, n in _SHAPES}
        parts = [
            ClassBased(store, size, n, seed=seed, memory=share, progress=progress)
            for size, n in orders.items()
        ]
        progress("Fitting weights", None)
        with ReadScope() as reading:
            classes = ClassBackoff(parts, order=best.order)._fitted(reading, tokens)
            best = max(best, classes, key=lambda model: _logprob(model, reading, tokens))
    if cache:
        progress("Fitting the cache", None)
        with ReadScope() as reading:
            fewest = parts[0] if isinstance(best, ClassBackoff) else None
            best = Cached(best, decay=_DECAYS, bigrams=True, classes=fewest)._fitted(
                reading, tokens
            )
    return best


def _logprob(model: Model, reading: ReadScope, tokens: list[str]) -> float:
    """That of the known words."""
    scored = map(model._scorer(reading).batch, rebatched(tokens))
    return float(sum(np.sum(scores.log10()[~scores.unknown]) for scores in scored))

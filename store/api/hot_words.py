"""`with_hot_words`: a model that favours some words and phrases."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ..errors import OptionError
from ..estimators.options import positive
from ..frozen.file import Provenance
from ..frozen.workspace import Workspace
from ..runtime.memory import DEFAULT_MEMORY, Budget
from ..text.marks import MARK_SPELLINGS, Text
from .model import FrozenModel, Model
from .models import Mixture


def with_hot_words(
    model: Model, phrases: Iterable[Text] | Mapping[str, float], weight: float = 0.9
) -> Model:
    """Favour some words or phrases, such as a user's contacts. The model itself is not changed.

    The result is a `Mixture`, so it sums to 1. Every other word, and `</s>`, loses the same share.

    Args:
        model: Any model that is a distribution.
        phrases: Words or phrases, which may be new to the model. A dict gives each a relative
            weight. Only a phrase's first word is favoured everywhere, and the rest after it.
        weight: The share of the probability that goes to the phrases.

    >>> with_hot_words(model, ["zebra crossing"]).predict("the zebra", 1)[0][0]
    'crossing'
    """
    from ..models.frozen.phrases import phrase_table  # It loads numba.

    if not isinstance(model, Model):
        raise OptionError(f"Hot words need a model, not {model!r}. Pass KneserNey(store).")
    weight = positive(weight, "the hot words' weight", below=1)
    if isinstance(phrases, str | bytes) or not isinstance(phrases, Iterable):
        raise OptionError(f"Cannot use {phrases!r} as hot words. Give a list of words or phrases.")
    weighted: dict[tuple[str, ...], float] = defaultdict(float)
    for phrase in phrases:
        tokens = model.tokenizer.tokens(phrase.strip() if isinstance(phrase, str) else phrase)
        if not MARK_SPELLINGS.keys().isdisjoint(tokens):
            raise OptionError(f"Cannot favour {phrase!r}, which holds a mark. Give only words.")
        if tokens:
            own = phrases[str(phrase)] if isinstance(phrases, Mapping) else 1
            weighted[tuple(tokens)] += positive(own, f"the weight of {phrase!r}")
    if not weighted:
        return model
    table = phrase_table(weighted, max(model.order, 2), Workspace(Budget(DEFAULT_MEMORY)))
    tokenizer = model.tokenizer if model._knows_tokenizer else None
    return Mixture(
        [model, FrozenModel(table, Provenance(tokenizer, "Phrases"))], [1 - weight, weight]
    )

"""`compare`: choosing the models for a table of estimators by order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..errors import OptionError
from ..models.base import BaseModel
from ..models.comparison import Comparison, compare_models
from ..text.marks import Text
from .catalogue import BUILT_IN, load_model, saved_models
from .store_file import StoreFile

Subject = StoreFile | BaseModel


def compare(
    subjects: Subject | Iterable[Subject] | Mapping[str, Subject],
    test: Iterable[Text],
    dev: Iterable[Text] | None = None,
    *,
    models: Sequence[str] | None = None,
    orders: Sequence[int] | None = None,
) -> list[Comparison]:
    """Evaluate models on one text, over their joint vocabulary. Gives a row for each.

    Args:
        subjects: Stores, models, or a mapping from the rows' names to either.
        test: The sentences to score.
        dev: Other sentences, on which each model is tuned first.
        models: The names that a store stands for; by default every built-in distribution.
        orders: The orders at which it does; by default all of its own.

    >>> [row.name for row in compare(store, ["the cat sat"], models=["mle", "katz"], orders=[2])]
    ['mle', 'katz']
    """
    if isinstance(subjects, Mapping):
        labelled = list(subjects.items())
    else:
        listed = list(subjects) if isinstance(subjects, Iterable) else [subjects]
        labelled = [(_label(subject, len(listed)), subject) for subject in listed]
    if models is None:
        # Untuned, add-delta would repeat laplace.
        left_out = {"stupid-backoff", "add-delta" if dev is None else ""}
        models = [name for name in BUILT_IN if name not in left_out]
    named, untuned = [], set()
    for label, subject in labelled:
        if not isinstance(subject, StoreFile):
            named.append((label, subject))
            continue
        for name, model in _models_of(
            subject, [models] if isinstance(models, str) else models, orders
        ):
            named.append((f"{label} {name}".strip(), model))
            if name == "laplace":
                untuned.add(model)
    return compare_models(named, test, dev, untuned)


def _label(subject: Subject, subjects: int) -> str:
    if isinstance(subject, StoreFile):
        return subject._database.pool.name if subjects > 1 else ""
    if isinstance(subject, BaseModel):
        return subject._title
    raise OptionError(f"Cannot compare {subject!r}. Give stores or models.")


def _models_of(
    store: StoreFile, names: Sequence[str], orders: Sequence[int] | None
) -> Iterator[tuple[str, BaseModel]]:
    saved = saved_models(store)
    for name in names:
        if name in BUILT_IN or name not in saved:
            for order in orders or range(1, store.order + 1):
                yield name, load_model(store, name, order=order)
        else:
            yield name, load_model(store, name)

"""`compare`: choosing the models for a table of estimators by order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..errors import OptionError
from ..models.base import Model
from ..models.comparison import Comparison, compare_models
from ..text.marks import Text
from .catalogue import BUILT_IN, load_model
from .store import Store

Subject = Store | Model


def compare(
    subjects: Subject | Iterable[Subject] | Mapping[str, Subject],
    test: Iterable[Text],
    dev: Iterable[Text] | None = None,
    *,
    models: Sequence[str] | None = None,
    orders: Sequence[int] | None = None,
) -> list[Comparison]:
    """Evaluate models on a test text over one vocabulary, first tuning them if `dev` is given.

    A store stands for each of `models` (names; by default every built-in distribution) at each of
    `orders` (by default all of its own). A mapping gives the rows their names.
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
        if not isinstance(subject, Store):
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
    if isinstance(subject, Store):
        return subject._database.pool.name if subjects > 1 else ""
    if isinstance(subject, Model):
        return type(subject).__name__
    raise OptionError(f"Cannot compare {subject!r}. Give stores or models.")


def _models_of(
    store: Store, names: Sequence[str], orders: Sequence[int] | None
) -> Iterator[tuple[str, Model]]:
    for name in names:
        if name in BUILT_IN:
            for order in orders or range(1, store.order + 1):
                yield name, load_model(store, name, order=order)
        else:
            yield name, load_model(store, name)

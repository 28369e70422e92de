"""`Store.plot`: running the models that a chart needs."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..analysis.plots import charts
from ..analysis.plots.charts import MOST_BARS, Chart
from ..analysis.plots.drawing import draw, require_drawable
from ..errors import InputError, OptionError
from ..models.base import BaseModel
from ..text.marks import Text
from ..text.passages import each_sentence
from .catalogue import load_model
from .comparing import compare
from .models import AddDelta
from .store_file import StoreFile

_OF_COUNTS = {"zipf": charts.zipf, "growth": charts.growth, "counts": charts.counts_of_counts}
_COMPARED = ("laplace", "interpolated", "katz", "witten-bell", "absolute", "kneser-ney")


def plot(
    store: StoreFile,
    kind: str,
    path: Path,
    text: Iterable[Text] | None,
    models: Sequence[str | BaseModel],
    order: int | None,
    where: str | None,
) -> Chart:
    require_drawable(path)
    if kind in _OF_COUNTS:
        if text is not None or models or order is not None:
            raise OptionError(f"The {kind} plot takes no text, model or order. Leave them out.")
        chart = _OF_COUNTS[kind](store._database, where)
    elif where is not None:
        raise OptionError(
            f"The {kind} plot is of a model, which reads the whole store. Make a store of those "
            "documents with `ngramstore derive --where`, and plot that."
        )
    elif text is None:
        raise OptionError(f"The {kind} plot needs text to score. Give --file or --sentence.")
    elif kind == "surprisal":
        chart = _surprisal(store, text, models, order)
    elif kind == "delta":
        chart = _delta(store, list(each_sentence(text)), models, order)
    else:
        chart = _perplexity(store, list(each_sentence(text)), models or _COMPARED, order)
    draw(chart, path, store._database.pool.path)
    return chart


def _perplexity(
    store: StoreFile, text: list[Text], models: Sequence[str | BaseModel], order: int | None
) -> Chart:
    highest = store.order if order is None else store._database.checked_order(order)
    names = [model for model in models if isinstance(model, str)]
    subjects: dict[str, StoreFile | BaseModel] = {"": store}
    for place, model in enumerate(models, 1):
        if isinstance(model, BaseModel):
            subjects[f"{place}: {model._title}"] = model
    rows = compare(subjects, text, models=names, orders=range(1, highest + 1))
    return charts.perplexity(rows)


def _delta(
    store: StoreFile, text: list[Text], models: Sequence[str | BaseModel], order: int | None
) -> Chart:
    if models:
        raise OptionError("The delta plot is always of add-delta. Leave the model out.")
    best = AddDelta(store, order=order).tune(text).delta
    deltas = [best, *(10 ** (step / 4) for step in range(-32, 9))]
    rows = compare([AddDelta(store, delta, order) for delta in deltas], text)
    found = {delta: row.perplexity for delta, row in zip(deltas, rows, strict=True)}
    return charts.delta_search(found, best)


def _surprisal(
    store: StoreFile, text: Iterable[Text], models: Sequence[str | BaseModel], order: int | None
) -> Chart:
    if len(models) > 1:
        raise OptionError("The surprisal plot is of one model. Leave the others out.")
    chosen = models[0] if models else "kneser-ney"
    model = load_model(store, chosen, order=order) if isinstance(chosen, str) else chosen
    rows = []
    for sentence in each_sentence(text):
        rows += model.explain(sentence)
        if len(rows) > MOST_BARS:
            raise InputError(f"A plot has room for {MOST_BARS} tokens. Give a shorter text.")
    if not rows:
        raise InputError("The text is empty. Give a sentence to plot.")
    return charts.surprisal(rows)

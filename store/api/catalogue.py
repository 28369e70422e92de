"""Models by name: the built-in ones, and those saved in a store."""

import inspect
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ..database.tables.saved_models import definitions, put_definition
from ..errors import DamagedStoreError, OptionError
from ..files.paths import located, portable_name
from ..models import base as base
from ..text.tokenizers import first_unstorable
from . import models
from .model import FrozenModel, Model
from .models import Cached, Mixture, StoreModel
from .store import Store

BUILT_IN: dict[str, Callable[..., StoreModel]] = {
    "mle": models.MaximumLikelihood,
    "laplace": models.AddDelta,
    "add-delta": models.AddDelta,
    "stupid-backoff": models.StupidBackoff,
    "katz": models.Katz,
    "interpolated": models.Interpolated,
    "context-interpolated": models.ContextInterpolated,
    "witten-bell": models.WittenBell,
    "witten-bell-backoff": partial(models.WittenBell, backoff=True),
    "absolute": models.AbsoluteDiscounting,
    "absolute-backoff": partial(models.AbsoluteDiscounting, backoff=True),
    "kneser-ney-single": partial(models.KneserNey, modified=False),
    "kneser-ney-backoff": partial(models.KneserNey, backoff=True),
    "kneser-ney": models.KneserNey,
}
_CLASSES = {make.__name__: make for make in BUILT_IN.values() if isinstance(make, type)}


def load_model(store: Store, name: str = "kneser-ney", **options: Any) -> Model:
    """Make a built-in model by its name, with any options, or load one that was saved."""
    if name in BUILT_IN:
        accepted = list(inspect.signature(BUILT_IN[name]).parameters)[1:]
        if unknown := set(options) - set(accepted):
            raise OptionError(f"{name} has no option {min(unknown)}. It has {', '.join(accepted)}.")
        return BUILT_IN[name](store, **options)
    definition = _saved(store, name)
    try:
        model = _build(json.loads(definition), store)
    except (ValueError, KeyError, TypeError) as error:
        raise DamagedStoreError(
            f"Cannot load the model {name} ({error}). Save it again."
        ) from error
    if set(options) - {"order"} or options.get("order") not in (None, model.order):
        raise OptionError(
            f"The saved model {name} has order {model.order} and fixed options. Leave them out, or "
            "tune and save another."
        )
    return model


def save_model(store: Store, name: str, model: Model) -> None:
    """Keep a model's parameters in a store, in place of any of that name.

    It goes on following the counts. Other stores that it uses are noted by their relative paths.
    """
    if not isinstance(name, str) or not name or name in BUILT_IN or first_unstorable(name) >= 0:
        raise OptionError(f"Cannot save a model as {name!r}. Give a name that is not built in.")
    put_definition(store._database, name, json.dumps(_with_files(describe(model, store))))


def delete_model(store: Store, name: str) -> None:
    _saved(store, name)
    put_definition(store._database, name, None)


def saved_models(store: Store) -> list[str]:
    return list(definitions(store._database))


def describe(model: base.Model, home: Store) -> dict[str, Any]:
    """A model's class and options, as they are saved."""
    if isinstance(model, Mixture | Cached):
        parts = model.models if isinstance(model, Mixture) else [model.model]
        kind = "Mixture" if isinstance(model, Mixture) else "Cached"
        return {
            "class": kind,
            "options": model.options,
            "parts": [describe(p, home) for p in parts],
        }
    if isinstance(model, FrozenModel):
        file = model.path and portable_name(str(model.path), home._database.folder)
        return {"class": "FrozenModel", "file": file}
    if not isinstance(model, StoreModel) or type(model) not in _CLASSES.values():
        raise OptionError(f"Cannot save {model!r}. Only ngramstore's own model classes can be.")
    described = {"class": type(model).__name__, "options": model.options}
    path = model.database.pool.path
    if model.database is home._database or (path and path == home._database.pool.path):
        return described
    if not path:
        raise OptionError("Cannot save a model of another store that is in memory. Use a file.")
    return {**described, "store": portable_name(str(path), home._database.folder)}


def _with_files(described: dict[str, Any]) -> dict[str, Any]:
    if described["class"] == "FrozenModel" and not described["file"]:
        raise OptionError(
            "Cannot save a model with a frozen part that has no file. Save that part, or turn its "
            "ARPA file into one with `ngramstore freeze`, and load it from there."
        )
    for part in described.get("parts", ()):
        _with_files(part)
    return described


def _saved(store: Store, name: str) -> str:
    saved = definitions(store._database)
    if name not in saved:
        raise OptionError(
            f"There is no model {name!r} here. Built in: {', '.join(BUILT_IN)}. "
            f"Saved: {', '.join(saved) or 'none'}."
        )
    return saved[name]


def _build(described: dict[str, Any], home: Store, opened: dict[str, Store] | None = None) -> Model:
    opened = {} if opened is None else opened
    parts = [_build(part, home, opened) for part in described.get("parts", ())]
    if described["class"] == "Mixture":
        return Mixture(parts, **described["options"])
    if described["class"] == "Cached":
        return Cached(parts[0], **described["options"])
    if described["class"] == "FrozenModel":
        return FrozenModel.load(located(described["file"], home._database.folder))
    store = home
    if name := described.get("store"):
        if name not in opened:
            opened[name] = Store.open(Path(home._database.folder or "", name), readonly=True)
        store = opened[name]
    model: Model = _CLASSES[described["class"]](store, **described["options"])
    return model

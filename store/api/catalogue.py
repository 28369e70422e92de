"""Models by name: the built-in ones, those saved in a store, and users' own estimators."""

import inspect
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from ..database.tables.saved_models import class_models, definitions, put_definition
from ..errors import DamagedStoreError, OptionError
from ..files.paths import located, portable_name
from ..models.base import BaseModel
from ..models.mixture import MixedModel
from ..models.personalized import PersonalModel
from ..text.storable import first_unstorable
from .class_models import ClassBackoff, ClassBased
from .model import FrozenModel, Model
from .models import BUILT_IN as BUILT_IN
from .models import Cached, CustomModel, Mixture, StoreModel
from .registry import estimator_names, find_estimator
from .store_file import StoreFile

_CLASSES = {make.__name__: make for make in BUILT_IN.values() if isinstance(make, type)}


class _NotRegisteredError(OptionError):
    """A saved model is whole, but this process lacks its estimator."""


def load_model(store: StoreFile, name: str = "kneser-ney", **options: Any) -> Model:
    """Make a model by its name.

    Args:
        store: The store whose counts it reads.
        name: A built-in name, else that of a model saved in the store, else that of an estimator
            given to `register_estimator`.
        **options: `order`, and the estimator's own options. A saved model takes none.

    >>> load_model(store, "add-delta", delta=1, order=2).prob("cat", "the")
    0.25
    """
    if name in BUILT_IN:
        _require_options(name, BUILT_IN[name], options)
        return BUILT_IN[name](store, **options)
    saved = definitions(store._database)
    if name not in saved:
        if name == "class-based" and not find_estimator(name):
            _require_options(name, ClassBased, options)
            return ClassBased(store, **options)
        if not (method := find_estimator(name)):
            raise _no_model(name, saved)
        _require_options(name, method, options)
        return CustomModel(store, name, method, options)
    try:
        model = _build(json.loads(saved[name]), store)
    except _NotRegisteredError:
        raise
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


def save_model(store: StoreFile, name: str, model: Model) -> None:
    """Keep a model's parameters in a store, for `load_model`. It goes on following the counts.

    Word classes are kept too, with the probabilities over them.

    Args:
        store: Where to keep it. Other stores that it uses are noted by their relative paths.
        name: What to call it. A saved model of that name is replaced.
        model: The model, usually a tuned one.

    >>> save_model(store, "mine", AddDelta(store, 0.5))
    >>> load_model(store, "mine").delta
    0.5
    """
    is_text = isinstance(name, str) and name and first_unstorable(name) < 0
    if not is_text or name in BUILT_IN or name in estimator_names():
        raise OptionError(
            f"Cannot save a model as {name!r}. Give a name that is not built in or registered."
        )
    described = _with_files(describe(model, store))
    for part in _class_parts(model):
        if not _is_in(part, store):
            _require_saved(part)
    try:
        definition = json.dumps(described)
    except TypeError as error:
        raise OptionError(
            f"Cannot save {name} ({error}). Give its estimator only numbers, text and lists."
        ) from error
    classes = {part.key: part for part in _class_parts(model) if _is_in(part, store)}.values()
    for part in classes:
        part._learn(saved=True)  # Again, if text was erased since.
    put_definition(store._database, name, definition, [part._write for part in classes])


def delete_model(store: StoreFile, name: str) -> None:
    """Drop the model that was saved in `store` as `name`."""
    if name not in (saved := saved_models(store)):
        raise _no_model(name, saved)
    put_definition(store._database, name, None)


def saved_models(store: StoreFile) -> list[str]:
    """The names of the models saved in `store`."""
    return list(definitions(store._database))


def describe(model: BaseModel, home: StoreFile) -> dict[str, Any]:
    """A model's class and options, as they are saved."""
    if isinstance(model, PersonalModel):
        parts = [describe(part, home) for part in model.models]
        return {"class": "Personalized", "options": {"pace": model.pace}, "parts": parts}
    for kind in (Mixture, Cached, ClassBackoff):
        if isinstance(model, kind):
            parts = [describe(part, home) for part in _parts(model)]
            return {"class": kind.__name__, "options": model.options, "parts": parts}
    if isinstance(model, FrozenModel):
        file = model.path and portable_name(str(model.path), home._database.folder)
        return {"class": "FrozenModel", "file": file}
    if isinstance(model, ClassBased):
        # Given classes are words, which belong where `forget` reaches them.
        given = {} if isinstance(model.classes, int) else {"classes": None}
        described = {"class": "ClassBased", "options": model.options | given, "key": model.key}
    elif isinstance(model, StoreModel) and type(model) in (CustomModel, *_CLASSES.values()):
        described = {"class": model._title, "options": model.options}
    else:
        raise OptionError(f"Cannot save {model!r}. Use a built-in or a registered estimator.")
    if isinstance(model, CustomModel):
        described["estimator"] = model.name
    if _is_in(model, home):
        return described
    if not (path := model._database.pool.path):
        raise OptionError("Cannot save a model of another store that is in memory. Use a file.")
    return {**described, "store": portable_name(str(path), home._database.folder)}


def _parts(model: BaseModel) -> Sequence[BaseModel]:
    if isinstance(model, Cached):
        return [model.model, *filter(None, [model.classes])]
    return model.models if isinstance(model, MixedModel | ClassBackoff) else []


def _class_parts(model: BaseModel) -> Iterator[ClassBased]:
    if isinstance(model, ClassBased):
        yield model
    for part in _parts(model):
        yield from _class_parts(part)


def _is_in(model: StoreModel | ClassBased, home: StoreFile) -> bool:
    path = model._database.pool.path
    return model._database is home._database or bool(path and path == home._database.pool.path)


def _require_saved(model: ClassBased) -> None:
    """Classes stay in the store that they came from, so that what it erases is gone."""
    with model._database.reading() as connection:
        if model.key not in class_models(connection):
            raise OptionError(
                f"This model uses word classes of {connection.name}, which are kept only there. "
                "Save that part in its own store first."
            )


def _with_files(described: dict[str, Any]) -> dict[str, Any]:
    if described["class"] == "FrozenModel" and not described["file"]:
        raise OptionError(
            "Cannot save a model with a frozen part that has no file. Save that part, or turn its "
            "ARPA file into one with `ngramstore freeze`, and load it from there."
        )
    for part in described.get("parts", ()):
        _with_files(part)
    return described


def _require_options(name: str, make: Callable[..., object], options: Iterable[str]) -> None:
    accepted = [option for option in inspect.signature(make).parameters if option != "store"]
    if unknown := set(options) - set(accepted):
        raise OptionError(f"{name} has no option {min(unknown)}. It has {', '.join(accepted)}.")


def _no_model(name: str, saved: Iterable[str]) -> OptionError:
    if name == "best":
        return OptionError(
            "No model is saved as 'best' here. Fit one to held-out text with `ngramstore tune DB "
            "DEV --model best --save best`, or with tune_best() and save_model()."
        )
    return OptionError(
        f"There is no model {name!r} here. Built in: {', '.join(BUILT_IN)}. Registered: "
        f"{', '.join(estimator_names()) or 'none'}. Saved: {', '.join(saved) or 'none'}."
    )


def _build(
    described: dict[str, Any], home: StoreFile, opened: dict[object, Any] | None = None
) -> Model:
    """`opened` has the stores and the class models that an earlier part has loaded."""
    opened = {} if opened is None else opened
    parts = [_build(part, home, opened) for part in described.get("parts", ())]
    if described["class"] == "Mixture":
        return Mixture(parts, **described["options"])
    if described["class"] == "Personalized":
        # By name, since it is built on `Store`, whose methods load models through this module.
        make: Callable[..., Model] = import_module(".personalized", __package__).Personalized
        return make(parts[0], cast(StoreModel, parts[1]).store, **described["options"])
    if described["class"] == "Cached":
        return Cached(
            parts[0], **described["options"] | dict(zip(["classes"], parts[1:], strict=False))
        )
    if described["class"] == "ClassBackoff":
        return ClassBackoff(parts, **described["options"])
    if described["class"] == "FrozenModel":
        return FrozenModel.load(located(described["file"], home._database.folder))
    store = home
    if name := described.get("store"):
        if name not in opened:
            opened[name] = home.open(Path(home._database.folder or "", name), readonly=True)
        store = opened[name]
    if described["class"] == "ClassBased":
        if (key := (name, described["key"])) not in opened:
            opened[key] = ClassBased._saved(store, described["key"], described["options"])
        return cast(ClassBased, opened[key])
    if not (name := described.get("estimator")):
        model: Model = _CLASSES[described["class"]](store, **described["options"])
        return model
    if not (method := find_estimator(name)):
        raise _NotRegisteredError(
            f"The saved model uses the estimator {name!r}, which is not registered here. Import "
            "the module that calls register_estimator for it, or install its package."
        )
    return CustomModel(store, name, method, described["options"])

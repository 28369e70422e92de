"""The options that choose a model."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from ..api.model import FrozenModel, Model
from ..errors import OptionError
from ..formats.recognising import kind_of
from . import options
from .options import Command

if TYPE_CHECKING:  # Only a command that is given a store is to load SQLAlchemy.
    from ..api.store import Store


class _ModelOption(click.Option):
    """The built-in models are loaded only when help is to name them."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        names = ", ".join(options.model_names(ctx, self, ""))
        self.help = f"A saved or installed model, or one of {names} (the default)."
        return super().get_help_record(ctx)


def _setting(text: str) -> tuple[str, object]:
    name, _, value = text.partition("=")
    try:
        return name.replace("-", "_"), json.loads(value if '"' in value else value.lower())
    except ValueError:
        raise ValueError(
            f"write {text!r} as delta=0.1, backoff=true or weights=[0.9,0.1]"
        ) from None


def model_choice(function: Command) -> Command:
    """Add the options, and pass them on as `choice`: the arguments of `load_model`."""

    @click.option(
        "--model",
        metavar="NAME",
        shell_complete=options.model_names,
        cls=_ModelOption,
        help="A saved, installed or built-in model.",
    )
    @options.order
    @click.option(
        "--set",
        "settings",
        type=_setting,
        multiple=True,
        metavar="KEY=VALUE",
        help="An option of the model, such as delta=0.1.",
    )
    @wraps(function)
    def command(
        model: str | None, order: int | None, settings: list[tuple[str, object]], **arguments: Any
    ) -> None:
        choice = {"order": None, **dict(settings)}
        for key, value in (("name", model), ("order", order)):
            if value is not None:
                if choice.get(key) not in (None, value):
                    raise click.UsageError(
                        f"The model's {key} is given twice. Leave out its --set."
                    )
                choice[key] = value
        function(choice=choice, **arguments)

    return command


def finished_model(path: str, **arpa: Any) -> FrozenModel:
    is_frozen = kind_of(path) == "frozen"
    return FrozenModel.load(path) if is_frozen else FrozenModel.from_arpa(path, **arpa)


@contextmanager
def opened_model(
    path: str,
    choice: dict[str, Any],
    *,
    for_stores_only: bool = False,
    **arpa: Any,
) -> Iterator[tuple["Store | None", Model]]:
    """Open a store's model, or a frozen or ARPA file. `arpa` has the options for the last."""
    kind = kind_of(path)
    if kind != "arpa" and any(map(arpa.get, ("tokenizer", "lowercase", "subwords"))):
        raise OptionError(
            f"{path} has its own tokenizer. Leave out --tokenizer, --lowercase and --subwords."
        )
    if kind == "store":
        from ..api.catalogue import load_model
        from ..api.store import Store

        with Store.open(path, readonly=True) as store:
            yield store, load_model(store, **choice)
        return
    model = finished_model(path, **arpa)
    if not for_stores_only and choice not in ({"order": None}, {"order": model.order}):
        raise OptionError(
            f"{path} is a finished model of order {model.order}. Leave out --model, --order and "
            "--set, or give a store."
        )
    yield None, model


def model_command(function: Command) -> click.Command:
    """Make a command that takes DB and a choice of model, and is called with the model."""

    @model_choice
    @options.as_json
    @wraps(function)
    def command(database: str, choice: dict[str, Any], **arguments: Any) -> None:
        with opened_model(database, choice) as (_, model):
            function(model, **arguments)

    return click.command()(options.database(command))


def store_model_command(
    *, writes_with: str = "", makes: str = ""
) -> Callable[[Command], click.Command]:
    """As `model_command`, for a command that is also given the store.

    The store is read-only unless the option named by `writes_with` is given. For the model
    name in `makes`, the command is given Kneser-Ney to start from, and `making=True`.
    """

    from ..api.catalogue import load_model
    from ..api.store import Store

    def decorate(function: Command) -> click.Command:
        @model_choice
        @options.as_json
        @wraps(function)
        def command(database: str, choice: dict[str, Any], **arguments: Any) -> None:
            if kind_of(database) != "store":
                raise OptionError(f"{database} is a finished model. This command needs a store.")
            with Store.open(database, readonly=arguments.get(writes_with) is None) as store:
                if makes and choice.get("name") == makes:
                    if choice.keys() - {"name", "order"}:
                        raise OptionError(f"{makes} chooses its own options. Leave out --set.")
                    choice, arguments["making"] = {"order": choice["order"]}, True
                function(store, load_model(store, **choice), **arguments)

        return click.command()(options.database(command))

    return decorate

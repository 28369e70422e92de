"""Commands that write a model or its counts to another file."""

import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from ..api import public as api
from ..api.public import FrozenModel, Mixture, Model, Store, read_lines
from ..errors import OptionError
from ..files.outputs import STANDARD_OUTPUT, require_replaceable
from ..text.tokenizers import TOKENIZERS
from . import options
from .model_options import model_choice, opened_model
from .options import Command
from .output import print_fields

_FORMATS_BY_ENDING = {".parquet": "parquet", ".counts": "counts"}


def _numbers(text: str) -> list[float]:
    return [float(number) for number in re.split(r"[,/ ]+", text.strip())]


def _counts(text: str) -> int | list[int]:
    counts = [int(count) for count in re.split(r"[, ]+", text.strip())]
    return counts if len(counts) > 1 else counts[0]


def _pruning_options(function: Command) -> Command:
    for name, kind, metavar, meaning in [
        ("--max-bytes", options.parse_size, "SIZE", "Prune until the ARPA text is this small."),
        ("--max-ngrams", int, "N", "Prune down to this many n-grams."),
        ("--entropy", float, "SHARE", "Prune by relative entropy, such as 1e-8."),
        ("--min-counts", _counts, "1,1,2", "Prune n-grams seen less often, by order."),
    ]:
        function = click.option(name, type=kind, metavar=metavar, help=meaning)(function)
    return function


def _arpa_options(function: Command) -> Command:
    function = click.option(
        "--lowercase", is_flag=True, default=None, help="Lower the text given to an ARPA model."
    )(function)
    return click.option(
        "--tokenizer",
        type=click.Choice([name for name in TOKENIZERS if name != "regex"]),
        help="How to split the text given to an ARPA model.  [default: whitespace]",
    )(function)


def _report(out: str, sizes: list[int], as_json: bool, **others: Any) -> None:
    if out != STANDARD_OUTPUT:
        print_fields({"path": out, "ngrams": sizes, **others}, as_json=as_json)


@click.command()
@options.database
@click.argument("out")
@model_choice
@_pruning_options
@_arpa_options
@options.encoding
@options.memory
@options.as_json
def freeze(
    database: str,
    out: str,
    choice: dict[str, Any],
    tokenizer: str | None,
    lowercase: bool | None,
    encoding: str,
    as_json: bool,
    **pruning: Any,
) -> None:
    """Write a model as a read-only file that scores fast. DB may be an ARPA file.

    Example: ngramstore freeze news.db news.frozen
    """
    require_replaceable(out, [database])
    reading: dict[str, Any] = {"tokenizer": tokenizer, "lowercase": lowercase, "encoding": encoding}
    with opened_model(database, choice, memory=pruning["memory"], **reading) as (_, model):
        frozen = model.freeze(**pruning)
        frozen.save(out)
    _report(out, frozen.ngrams, as_json)


@click.command()
@options.database
@click.argument("out")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["arpa", "counts", "parquet"]),
    help="[default: counts or parquet if OUT ends so, else arpa]",
)
@model_choice
@_pruning_options
@options.memory
@options.as_json
def export(
    database: str, out: str, kind: str | None, choice: dict[str, Any], as_json: bool, **pruning: Any
) -> None:
    """Write a model as an ARPA file, or a store's counts. OUT may end in .gz.

    Example: ngramstore export news.db news.arpa --min-counts 1,1,2
    """
    require_replaceable(out, [database])
    by_ending = (_FORMATS_BY_ENDING.get(ending.lower()) for ending in Path(out).suffixes[-2:])
    kind = kind or next(filter(None, by_ending), "arpa")
    if kind == "arpa":
        with opened_model(database, choice, memory=pruning["memory"]) as (_, model):
            sizes = model.to_arpa(out, **pruning)
    else:
        order = choice.pop("order")
        if choice or any(value for name, value in pruning.items() if name != "memory"):
            raise OptionError("Counts are written as they are. Leave out the model and pruning.")
        with Store.open(database, readonly=True) as store:
            sizes = store.export_counts(out, format=kind, order=order)
    _report(out, sizes, as_json)


@click.command()
@click.argument("out")
@click.argument("paths", metavar="MODEL...", nargs=-1, required=True)
@click.option("--weights", type=_numbers, metavar="A,B", help="[default: equal]")
@click.option("--dev", metavar="FILE", help="Tune the weights on this text.")
@model_choice
@_pruning_options
@options.encoding
@options.memory
@options.as_json
def mix(
    out: str,
    paths: tuple[str, ...],
    weights: list[float] | None,
    dev: str | None,
    choice: dict[str, Any],
    encoding: str,
    as_json: bool,
    min_counts: Any,
    **pruning: Any,
) -> None:
    """Merge stores, frozen models and ARPA files into one ARPA file, or one named .frozen.

    --model, --order, --set and --min-counts apply to the stores.

    Example: ngramstore mix adapted.arpa general.arpa.gz domain.db --dev dev.txt
    """
    require_replaceable(out, [*paths, *filter(None, [dev])])
    if len(paths) < 2:
        raise OptionError("There is one model to mix. Name the output first, then two or more.")
    with ExitStack() as opened:
        models: list[Model] = []
        memory = pruning["memory"]
        for path in paths:
            store, model = opened.enter_context(
                opened_model(path, choice, for_stores_only=True, memory=memory)
            )
            cut = store and min_counts is not None
            models.append(model.freeze(min_counts=min_counts, memory=memory) if cut else model)
        mixture = Mixture(models, weights)
        if dev is not None:
            mixture = mixture.tune(read_lines(dev, encoding))
        mixed: FrozenModel = api.mix(models, mixture.weights, memory=memory)
    if out.lower().endswith(".frozen"):
        mixed = mixed.freeze(**pruning)
        mixed.save(out)
        sizes = mixed.ngrams
    else:
        sizes = mixed.to_arpa(out, **pruning)
    _report(out, sizes, as_json, weights=mixture.weights)


COMMANDS = (freeze, export, mix)

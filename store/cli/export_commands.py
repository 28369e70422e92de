"""`freeze`, `export` and `mix`, which write a model or its counts to another file."""

import re
from contextlib import ExitStack
from typing import Any

import click

from ..api import public as api
from ..api.public import FrozenModel, Mixture, Model, Store
from ..corpus.reading import TextFiles
from ..errors import OptionError
from ..files.outputs import STANDARD_OUTPUT, require_replaceable
from ..formats.counts.count_files import EXPORT_FORMATS
from ..formats.recognising import output_format
from ..text.tokenizers import TOKENIZERS
from . import options
from .model_options import model_choice, model_command, opened_model
from .options import command, encoding, expanded, file_option, flag, path, text_input, together
from .output import print_fields
from .texts import watched

_EXPORTED = ("arpa", *EXPORT_FORMATS)


def _numbers(text: str) -> list[float]:
    return [float(number) for number in re.split(r"[,/ ]+", text.strip())]


def _counts(text: str) -> int | list[int]:
    counts = [int(count) for count in re.split(r"[, ]+", text.strip())]
    return counts if len(counts) > 1 else counts[0]


_pruning = together(
    *(
        click.option(name, type=kind, metavar=metavar, help=help)
        for name, kind, metavar, help in [
            ("--min-counts", _counts, "1,1,2", "Prune n-grams seen less often, by order."),
            ("--entropy", float, "SHARE", "Prune by relative entropy, such as 1e-8."),
            ("--max-ngrams", int, "N", "Prune down to this many n-grams."),
            (
                "--max-bytes",
                options.parse_size,
                "SIZE",
                "Prune to this size of ARPA or compact file.",
            ),
        ]
    ),
    options.memory,
)


_compact = flag("--compact", "Write a frozen file a quarter of the size, with rounded scores.")


def _report(out: str, sizes: list[int], **others: object) -> None:
    if out != STANDARD_OUTPUT:
        print_fields({"path": out, "ngrams": sizes, **others})


@command
@together(path("out"), model_choice, _compact, _pruning, encoding)
@click.option(
    "--tokenizer",
    type=click.Choice([name for name in TOKENIZERS if name not in ("regex", "subwords")]),
    help="How to split the text given to an ARPA model.  [default: whitespace]",
)
@file_option("--subwords", "The SentencePiece model or tokenizer.json of an ARPA model.")
@flag("--lowercase", "Lower an ARPA model's words, and the text given to it.", default=None)
def freeze(database: str, out: str, choice: dict[str, Any], **pruning: Any) -> None:
    """DB may be an ARPA file.

    Example: ngramstore freeze news.db news.frozen
    """
    require_replaceable(out, [database])
    output_format(out, ("frozen",))
    reading = {
        name: pruning.pop(name) for name in ("tokenizer", "lowercase", "subwords", "encoding")
    }
    with opened_model(database, choice, memory=pruning["memory"], **reading) as (_, model):
        frozen = model.freeze(**pruning)
        frozen.save(out)
    _report(out, frozen.ngrams)


@command
@click.option(
    "--format",
    type=click.Choice(_EXPORTED),
    help="What to write.  [default: as OUT ends, else arpa]",
)
@together(path("out"), model_choice, _pruning)
def export(
    database: str, out: str, format: str | None, choice: dict[str, Any], **pruning: Any
) -> None:
    """Name OUT .csv, .tsv, .counts or .parquet for counts. It may end in .gz.

    Example: ngramstore export news.db news.arpa --min-counts 1,1,2
    """
    require_replaceable(out, [database])
    format = output_format(out, _EXPORTED, format)
    if format == "arpa":
        with opened_model(database, choice, memory=pruning["memory"]) as (_, model):
            sizes = model.to_arpa(out, **pruning)
    else:
        order = choice.pop("order")
        if choice or any(value for name, value in pruning.items() if name != "memory"):
            raise OptionError("Counts are written as they are. Leave out the model and pruning.")
        with Store.open(database, readonly=True) as store:
            sizes = store.export_counts(out, format=format, order=order)
    _report(out, sizes)


@click.command()
@together(path("out"), path("paths", "MODEL...", nargs=-1, required=True), options.as_json)
@click.option("--weights", type=_numbers, metavar="A,B", help="The models' shares, if not equal.")
@file_option("--dev", "Tune the weights on this text.")
@together(model_choice, _compact, _pruning, text_input)
def mix(
    out: str,
    paths: tuple[str, ...],
    weights: list[float] | None,
    dev: str | None,
    choice: dict[str, Any],
    reading: dict[str, Any],
    compact: bool,
    **pruning: Any,
) -> None:
    """A MODEL is a store, a frozen model or an ARPA file. OUT is an ARPA file, unless it is named
    .frozen. --model, --order, --set and --min-counts apply to the stores.

    Example: ngramstore mix adapted.arpa general.arpa.gz domain.db --dev dev.txt
    """
    files, min_counts, memory = expanded(paths), pruning.pop("min_counts"), pruning["memory"]
    require_replaceable(out, [*files, *filter(None, [dev])])
    if len(files) < 2:
        raise OptionError("There is one model to mix. Name the output first, then two or more.")
    if dev is None and reading.keys() - {"encoding"}:
        raise OptionError("The options for reading text are for --dev. Give it, or leave them out.")
    format = output_format(out, ("arpa", "frozen"))
    if compact and format != "frozen":
        raise OptionError("An ARPA file cannot be compact. End the output's name in .frozen.")
    with ExitStack() as opened:
        models: list[Model] = []
        for file in files:
            store, model = opened.enter_context(
                opened_model(file, choice, for_stores_only=True, memory=memory)
            )
            cut = store and min_counts is not None
            models.append(model.freeze(min_counts=min_counts, memory=memory) if cut else model)
        mixture = Mixture(models, weights)
        if dev is not None:
            texts = TextFiles([dev], **reading).texts(dev, mixture.tokenizer)
            mixture = mixture.tune(watched(texts, dict(zip(files, mixture.models, strict=True))))
        mixed: FrozenModel = api.mix(models, mixture.weights, memory=memory)
    if format == "frozen":
        mixed = mixed.freeze(compact=compact, **pruning)
        mixed.save(out)
        sizes = mixed.ngrams
    else:
        sizes = mixed.to_arpa(out, **pruning)
    _report(out, sizes, weights=mixture.weights)


@model_command
@path("out")
@click.option("--letters", help="The acoustic model's letters. Words with others are left out.")
@click.option("--word-end", default="|", help="The label that ends a word.")
def lexicon(model: Model, out: str, letters: str | None, word_end: str) -> None:
    """Example: ngramstore lexicon news.db lexicon.txt --letters "abcdefghijklmnopqrstuvwxyz'" """
    require_replaceable(out, [click.get_current_context().params["database"]])
    words = model.to_lexicon(out, letters, word_end=word_end)
    if out != STANDARD_OUTPUT:
        print_fields({"path": out, "words": words})

"""`split`, `tune`, `compare` and `models`, which help to choose a model."""

import json
import re
from contextlib import ExitStack
from dataclasses import fields
from typing import Any

import click

from ..api import public as api
from ..api.catalogue import describe
from ..api.public import Cached, Mixture, Model, Store
from ..corpus.reading import TextFiles
from ..models.base import BaseModel
from ..models.joint import comparable
from . import options
from .model_options import opened_model, store_model_command
from .options import (
    as_csv,
    as_json,
    expanded,
    file_option,
    path,
    rows_command,
    text_input,
    together,
)
from .output import print_result, progress_bar
from .tables import percent, plural, table
from .texts import warn_of_unknown_words, watched


def _shares(text: str) -> list[float]:
    return [float(share) for share in re.split(r"[/,:]", text)]


@click.command()
@together(path("file"), as_json, as_csv)
@click.option(
    "--shares", type=_shares, default="80/10/10", metavar="A/B[/C]", help="The parts' sizes."
)
@click.option("--seed", default=0, help="The same seed gives the same parts.")
@click.option("--block", default=1, help="Keep runs of this many lines or records together.")
@file_option("--prefix", "Where the parts go.  [default: FILE less its endings]")
@click.option("--language", metavar="CODE", help="For the sentences of prose.  [default: en]")
@text_input
def split(file: str, reading: dict[str, Any], **given: Any) -> None:
    """The parts are PREFIX.train.txt, .dev.txt and .test.txt. Those of CSV, JSON Lines and the
    like have whole records, and keep their format.

    Example: ngramstore split news.txt --shares 90/10
    """
    parts = {str(part): size for part, size in api.split_file(file, **given, **reading).items()}
    unit = "line" if next(iter(parts)).endswith(".txt") else "record"
    text = (f"{part}: {plural(size, unit)}" for part, size in parts.items())
    print_result(parts, text, ["path", "lines"], parts.items())


@store_model_command(writes_with="save", makes="best")
@together(as_csv, path("dev"))
@click.option("--save", metavar="NAME", help="Keep the tuned model in DB, for --model NAME.")
@file_option("--mix", "Mix with this store or frozen model.", multiple=True)
@click.option("--cache", type=int, metavar="WORDS", help="Mix with this many recent words.")
@options.flag("--no-cache", "For --model best: score each sentence by itself.")
@click.option("--seed", default=0, help="For --model best: the same seed gives the same classes.")
@options.memory
@text_input
def tune(
    store: Store,
    model: Model,
    dev: str,
    save: str | None,
    mix: tuple[str, ...],
    cache: int | None,
    reading: dict[str, Any],
    no_cache: bool,
    seed: int,
    memory: int,
    making: bool = False,
) -> None:
    """--model best learns word classes and adds a cache, and is fitted anew even if one is saved.

    Example: ngramstore tune news.db dev.txt --model best --save best
    """
    if no_cache and cache is not None:
        raise click.UsageError("Give only one of --cache and --no-cache.")
    sentences = list(TextFiles([dev], **reading).texts(dev, model.tokenizer))
    with ExitStack() as stores:
        results = {"before": vars(model.evaluate(sentences))}
        with progress_bar() as progress:
            how: dict[str, Any] = {"order": model.order, "seed": seed, "memory": memory}
            how |= {"cache": not no_cache and cache is None, "progress": progress}
            tuned = api.tune_best(store, sentences, **how) if making else model.tune(sentences)
        parts: dict[str, BaseModel] = {"The model": model}
        if mix:
            others = [stores.enter_context(opened_model(file, {"order": None}))[1] for file in mix]
            tuned = Mixture([tuned, *others]).tune(sentences)
            parts |= zip(mix, tuned.models[1:], strict=True)
        warn_of_unknown_words(sentences, parts)
        if cache is not None:
            tuned = Cached(tuned, size=cache).tune(sentences)
        results["after"] = vars(tuned.evaluate(sentences))
        if save is not None:
            api.save_model(store, save, tuned)
        described = describe(tuned, store)
    shown = [
        [when, found["perplexity"], found["perplexity_known"], percent(found["unknown_rate"])]
        for when, found in results.items()
    ]
    # Weights by context would fill the screen. --json has them.
    brief = re.sub(r"\[(\[[\d., e-]+\], ){17,}\[[\d., e-]+\]\]", "[...]", json.dumps(described))
    text = [
        re.sub(r"(\d\.\d{4})\d{2,}", r"\1", brief),
        *table(["held-out", "perplexity", "known words", "unknown"], shown),
        f"Saved as {save}." if save else "Not saved: add --save NAME to keep it.",
    ]
    rows = ([when, *found.values()] for when, found in results.items())
    print_result({"model": described, **results}, text, ["tuning", *results["after"]], rows)


@click.command()
@together(path("databases", "DB...", nargs=-1, required=True), path("test"))
@together(as_json, as_csv)
@file_option("--dev", "Tune each model on this text first.")
@options.models("A model to try. May be repeated.  [default: all built in]")
@click.option("--order", "orders", type=int, multiple=True, help="An order to try.  [default: all]")
@text_input
def compare(
    databases: tuple[str, ...],
    test: str,
    dev: str | None,
    models: tuple[str, ...],
    orders: tuple[int, ...],
    reading: dict[str, Any],
) -> None:
    """Every model is measured on TEST, over the stores' joint vocabulary.

    Example: ngramstore compare news.db test.txt --dev dev.txt
    """
    with ExitStack() as opened:
        subjects, named, files = {}, {}, expanded(databases)
        for file in files:
            store, model = opened.enter_context(opened_model(file, {"order": None}))
            subjects["" if store and len(files) == 1 else file] = store or model
            named[file] = model
        alike = comparable(list(named.values()), "a comparison")
        texts, tokenizer = TextFiles(filter(None, [dev, test]), **reading), alike[0].tokenizer
        held_out = None if dev is None else texts.texts(dev, tokenizer)
        lines = watched(texts.texts(test, tokenizer), dict(zip(named, alike, strict=True)))
        found = api.compare(subjects, lines, held_out, models=models or None, orders=orders)
    header = ["model", "order", "perplexity", "known words", "bits", "unknown", "to model"]
    shown = (
        [
            row.name,
            row.order,
            *(f"{x:,.2f}" for x in (row.perplexity, row.perplexity_known, row.bits_per_token)),
            *map(percent, (row.unknown_rate, row.own_unknown_rate)),
            list(map(percent, row.hit_rates)),
        ]
        for row in found
    )
    columns = [field.name for field in fields(api.Comparison) if field.name != "model"]
    records = [{name: getattr(row, name) for name in columns} for row in found]
    print_result(records, table([*header, "hits by order"], shown, left={0, 7}), columns)


@rows_command
@click.option("--delete", metavar="NAME", help="Delete this saved model.")
def models(database: str, delete: str | None) -> None:
    """Example: ngramstore models news.db"""
    with Store.open(database, readonly=delete is None) as store:
        if delete is not None:
            api.delete_model(store, delete)
        names = api.saved_models(store)
    print_result(names, names or "No saved models.", ["name"])

"""Commands that split text, tune models and compare them."""

import json
import re
from contextlib import ExitStack

import click

from ..api import public as api
from ..api.catalogue import describe
from ..api.public import Cached, Mixture, Model, Store, read_lines
from . import options
from .model_options import opened_model, store_model_command
from .output import percent, plural, print_json, print_table, printable


def _shares(text: str) -> list[float]:
    return [float(share) for share in re.split(r"[/,:]", text)]


@click.command()
@click.argument("file")
@click.option("--shares", type=_shares, default="80/10/10", metavar="A/B[/C]", show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option(
    "--block", default=1, show_default=True, help="Keep runs of this many lines together."
)
@click.option("--prefix", help="Where the parts go.  [default: FILE less its endings]")
@options.encoding
@options.as_json
def split(
    file: str,
    shares: list[float],
    seed: int,
    block: int,
    prefix: str | None,
    encoding: str,
    as_json: bool,
) -> None:
    """Deal the lines of FILE into PREFIX.train.txt, .dev.txt and .test.txt.

    Example: ngramstore split news.txt --shares 90/10
    """
    parts = api.split_file(file, shares, seed, block, prefix=prefix, encoding=encoding)
    if as_json:
        print_json({str(path): size for path, size in parts.items()})
        return
    for path, size in parts.items():
        click.echo(f"{printable(str(path))}: {plural(size, 'line')}")


@store_model_command(writes_with="save")
@click.argument("dev")
@click.option("--save", metavar="NAME", help="Keep the tuned model in DB, for --model NAME.")
@click.option("--mix", metavar="DB", multiple=True, help="Mix with this store or frozen model.")
@click.option("--cache", type=int, metavar="WORDS", help="Mix with this many recent words.")
@options.encoding
def tune(
    store: Store,
    model: Model,
    dev: str,
    save: str | None,
    mix: tuple[str, ...],
    cache: int | None,
    encoding: str,
    as_json: bool,
) -> None:
    """Fit a model's parameters to held-out text.

    Example: ngramstore tune news.db dev.txt --model interpolated --save mine
    """
    sentences = list(read_lines(dev, encoding))
    with ExitStack() as stores:
        results = {"before": model.evaluate(sentences)}
        tuned = model.tune(sentences)
        if mix:
            others = [stores.enter_context(opened_model(path, {"order": None}))[1] for path in mix]
            tuned = Mixture([tuned, *others]).tune(sentences)
        if cache is not None:
            tuned = Cached(tuned, size=cache).tune(sentences)
        results["after"] = tuned.evaluate(sentences)
        if save is not None:
            api.save_model(store, save, tuned)
        described = describe(tuned, store)
    if as_json:
        print_json({"model": described, **{when: vars(found) for when, found in results.items()}})
        return
    click.echo(re.sub(r"\d\.\d{6,}", lambda match: match[0][:6], json.dumps(described)))
    rows = [
        [when, found.perplexity, found.perplexity_known, percent(found.unknown_rate)]
        for when, found in results.items()
    ]
    print_table(["held-out", "perplexity", "known words", "unknown"], rows)
    click.echo(f"Saved as {printable(save)}." if save else "Not saved: add --save NAME to keep it.")


@click.command()
@click.argument("databases", metavar="DB...", nargs=-1, required=True)
@click.argument("test")
@click.option("--dev", metavar="FILE", help="Tune each model on this text first.")
@click.option("--model", "models", metavar="NAME", multiple=True, help="[default: all built in]")
@click.option("--order", "orders", type=int, multiple=True, help="[default: all of the store's]")
@options.encoding
@options.as_json
def compare(
    databases: tuple[str, ...],
    test: str,
    dev: str | None,
    models: tuple[str, ...],
    orders: tuple[int, ...],
    encoding: str,
    as_json: bool,
) -> None:
    """Print the perplexity of TEST by estimator and order, over the stores' joint vocabulary.

    Example: ngramstore compare news.db test.txt --dev dev.txt
    """
    with ExitStack() as opened:
        subjects = {}
        for path in databases:
            store, model = opened.enter_context(opened_model(path, {"order": None}))
            subjects["" if store and len(databases) == 1 else path] = store or model
        held_out = None if dev is None else read_lines(dev, encoding)
        text = read_lines(test, encoding)
        found = api.compare(subjects, text, held_out, models=models or None, orders=orders)
    if as_json:
        print_json([{k: value for k, value in vars(row).items() if k != "model"} for row in found])
        return
    header = ["model", "order", "perplexity", "known words", "bits", "unknown", "to model"]
    rows = [
        [
            row.name,
            row.order,
            *(f"{x:,.2f}" for x in (row.perplexity, row.perplexity_known, row.bits_per_token)),
            percent(row.unknown_rate),
            percent(row.own_unknown_rate),
            list(map(percent, row.hit_rates)),
        ]
        for row in found
    ]
    print_table([*header, "hits by order"], rows, left={0, len(header)})


@click.command()
@options.database
@click.option("--delete", metavar="NAME", help="Delete this saved model.")
@options.as_json
def models(database: str, delete: str | None, as_json: bool) -> None:
    """List the models saved in a store.

    Example: ngramstore models news.db
    """
    with Store.open(database, readonly=delete is None) as store:
        if delete is not None:
            api.delete_model(store, delete)
        names = api.saved_models(store)
    if as_json:
        print_json(names)
    else:
        click.echo("\n".join(map(printable, names)) or "No saved models.")


COMMANDS = (split, tune, compare, models)

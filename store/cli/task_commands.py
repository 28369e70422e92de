"""Commands that predict, complete, generate, rank and correct."""

import sys
from dataclasses import asdict
from typing import Any

import click

from ..api.public import Model, SpellingCorrector, read_lines
from ..corpus.nbest import read_candidates, read_references
from ..errors import InputError
from ..files.decoding import read_exactly
from . import options
from .model_options import model_command
from .options import Command
from .output import percent, print_fields, print_json, print_table, printable

_top = click.option("-k", default=10, show_default=True, help="How many to print.")


def _trust_options(function: Command) -> Command:
    lists = {"--accept": "Words to trust, one a line.", "--block": "Words never to offer."}
    for name, meaning in lists.items():
        function = click.option(name, metavar="FILE", help=meaning, callback=_words)(function)
    return click.option("--min-count", type=int, help="Trust no word seen less often.")(function)


def _words(context: click.Context, parameter: click.Parameter, path: str | None) -> list[str]:
    lines = read_lines(path) if path else []
    return [word for line in lines for word in line.split()]


@model_command
@click.argument("context", default="")
@_top
@click.option("--prefix", default="", help="Only tokens that start with this.")
def predict(model: Model, context: str, k: int, prefix: str, as_json: bool) -> None:
    """Print the likeliest tokens after a context. Write <s> for a sentence's start.

    Example: ngramstore predict news.db "new" -k 5
    """
    found = model.predict(context, k, prefix)
    if as_json:
        print_json([{"word": word, "probability": probability} for word, probability in found])
    else:
        print_table(["word", "probability"], [[word, f"{p:.4g}"] for word, p in found])


@model_command
@click.argument("text", default="")
@_top
@click.option("--words", default=1, show_default=True, help="Look up to this many words ahead.")
@_trust_options
def complete(model: Model, text: str, as_json: bool, **choices: Any) -> None:
    """Print suggestions for text as typed, half a word included.

    Example: ngramstore complete news.db "the wea"
    """
    found = model.complete(text, **choices)
    if as_json:
        print_json([suggestion._asdict() for suggestion in found])
    else:
        rows = [[suggestion.text, f"{suggestion.probability:.4g}"] for suggestion in found]
        print_table(["suggestion", "probability"], rows)


@model_command
@click.argument("prompt", default="")
@click.option("-n", "--number", default=1, show_default=True, help="How many sentences.")
@click.option("--seed", type=int, help="The same seed gives the same sentences.")
@click.option("--temperature", default=1.0, show_default=True, help="0 takes the likeliest word.")
@click.option("--top-k", type=int, help="Draw from this many of the likeliest words.")
@click.option("--top-p", default=1.0, help="Draw from the likeliest that hold this much.")
@click.option("--max-length", default=100, show_default=True, help="Tokens after the prompt.")
def generate(model: Model, as_json: bool, **choices: Any) -> None:
    """Print sentences sampled from the model.

    Example: ngramstore generate news.db "The" -n 3 --seed 1
    """
    sentences = model.generate_many(**choices)
    if as_json:
        print_json(sentences)
        return
    separator = "" if model.tokenizer.name == "chars" else " "
    for sentence in sentences:
        click.echo(printable(separator.join(sentence)))


@model_command
@click.argument("file")
@click.option("--weight", default=1.0, show_default=True, help="Of the model's score.")
@click.option("--bonus", default=0.0, show_default=True, help="For each token.")
@click.option("-k", type=click.IntRange(1), help="Print only this many of each list.")
@click.option("--references", metavar="FILE", help="Tune weight and bonus on lines of: id text.")
@options.encoding
def rank(
    model: Model,
    file: str,
    weight: float,
    bonus: float,
    k: int | None,
    references: str | None,
    encoding: str,
    as_json: bool,
) -> None:
    """Rescore n-best lists, given as lines of: id, channel score, text.

    Example: ngramstore rank news.db nbest.tsv -k 1
    """
    lists = read_candidates(file, encoding)
    if not lists:
        raise InputError(f"{file} holds no candidates. Write lines of an id, a score and the text.")
    if references:
        wanted = read_references(references, list(lists), encoding)
        tuned = asdict(model.tune_ranking(lists.values(), wanted))
        shown = {name: percent(x) if "rate" in name else x for name, x in tuned.items()}
        print_fields(tuned if as_json else shown, as_json=as_json)
        return
    ranked = zip(lists, model.rank_many(lists.values(), weight, bonus), strict=True)
    rows = [{"id": name, **row._asdict()} for name, best in ranked for row in best[:k]]
    if as_json:
        print_json(rows)
    else:
        print_table(list(rows[0]), (list(row.values()) for row in rows), left={0, 1})


@model_command
@click.argument("file")
@_trust_options
@options.encoding
def correct(model: Model, file: str, encoding: str, as_json: bool, **trust: Any) -> None:
    """Print FILE (- is standard input) with its spelling corrected; with --json, the corrections.

    Example: ngramstore correct news.db draft.txt > corrected.txt
    """
    corrector, text = SpellingCorrector(model, **trust), read_exactly(file, encoding)
    if as_json:
        print_json([correction._asdict() for correction in corrector.suggest(text)])
    elif sys.stdout.isatty():
        for line in corrector.correct(text).splitlines():
            click.echo("\t".join(map(printable, line.split("\t"))))
    else:
        sys.stdout.buffer.write(corrector.correct(text).encode(encoding, "backslashreplace"))


COMMANDS = (predict, complete, generate, rank, correct)

"""Commands that ask a model about text."""

import sys
from dataclasses import asdict
from typing import Any

import click

from ..api.public import AddDelta, FrozenModel, Katz, Model, Store, read_lines
from . import options
from .model_options import model_command
from .output import percent, print_fields, print_json, print_table


@model_command
@click.argument("word")
@click.option("--context", default="", help="The words before. Write <s> for a sentence's start.")
def prob(model: Model, word: str, context: str, as_json: bool) -> None:
    """Print the probability of a word after a context.

    Example: ngramstore prob news.db york --context new
    """
    probability = model.prob(word, context)
    if not as_json:
        click.echo(f"{probability:.10g}")
        if not model.is_distribution:
            click.echo("This model gives scores, not probabilities.", err=True)
        return
    fields = {"probability": probability, "logprob": model.logprob(word, context)}
    if isinstance(model, AddDelta):
        fields["adjusted_count"] = model.adjusted_count(word, context)
        fields["discount"] = model.discount(word, context)
    print_json({**fields, "is_distribution": model.is_distribution})


@model_command
@click.argument("file")
@options.encoding
def score(model: Model, file: str, encoding: str, as_json: bool) -> None:
    """Print one log10 score for each line of FILE (- is standard input).

    Example: ngramstore score news.db candidates.txt
    """
    lines = read_lines(file, encoding)
    if as_json:
        print_json(model.score_many(lines).tolist())
        return
    parts = model.scores_in_parts(lines)
    # A slow reader of the output must not keep a store from being written.
    for scores in parts if isinstance(model, FrozenModel) else list(parts):
        sys.stdout.write("%.6f\n" * len(scores) % tuple(scores.tolist()))


@model_command
@click.argument("file")
@options.encoding
def perplexity(model: Model, file: str, encoding: str, as_json: bool) -> None:
    """Print the perplexity of FILE (- is standard input), with and without unknown words.

    Example: ngramstore perplexity news.db test.txt
    """
    fields = asdict(model.evaluate(read_lines(file, encoding)))
    if not as_json:
        fields["unknown_rate"] = percent(fields["unknown_rate"])
        fields["hit_rates"] = list(map(percent, fields["hit_rates"]))
    print_fields(fields, as_json=as_json)


@model_command
@click.argument("sentence")
def explain(model: Model, sentence: str, as_json: bool) -> None:
    """Print each token's probability, and the counts and weights that it is made of.

    Example: ngramstore explain news.db "new york city"
    """
    explained = model.explain(sentence)
    if as_json:
        print_json([asdict(row) for row in explained])
        return
    rows: list[list[Any]] = []
    for row in explained:
        lead = [row.token + " (unknown)" * row.unknown, f"{row.probability:.4g}", row.order]
        for term in row.terms:
            figures = [term.count, term.total, f"{term.weight:.4g}", f"{term.share:.4g}"]
            rows.append([*lead, term.source, *figures])
            lead = ["", "", ""]
    header = ["token", "probability", "order", "from", "count", "total", "weight", "share"]
    print_table(header, rows, left={0, 3})


@click.command("good-turing")
@options.database
@click.option("--order", type=int, help="[default: the store's]")
@options.as_json
def good_turing(database: str, order: int | None, as_json: bool) -> None:
    """Print one order's counts of counts, adjusted counts, Katz discounts and unseen mass.

    Example: ngramstore good-turing news.db --order 2
    """
    with Store.open(database, readonly=True) as store:
        found = Katz(store, order).good_turing()
    if as_json:
        print_json(asdict(found))
        return
    rows = [
        [r, number, found.adjusted_counts.get(r, ""), found.coefficients.get(r, 1.0)]
        for r, number in found.counts_of_counts.items()
    ]
    print_table(["r", "n-grams", "r*", "Katz's d"], rows, left=())
    print_fields({"unseen mass": found.unseen_mass}, as_json=False)


COMMANDS = (prob, score, perplexity, explain, good_turing)

"""Commands for corpus statistics, searches of the kept text, and plots."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import click

from ..analysis.association import MEASURES, Collocate, Collocation, Keyword
from ..analysis.concordance import GROUPINGS, Frequency, Line
from ..analysis.frequencies import Frequent, Neighbour, Uncertainty
from ..api.analysis import PLOTS
from ..api.store import Store
from ..files.decoding import read_lines
from ..files.outputs import require_replaceable
from . import options
from .options import Command
from .output import percent, plural, print_fields, print_json, printable
from .rows import print_rows, rows_command

Decorator = Callable[[Command], Command]

_phrase = click.argument("phrase")
_corpus = click.option("--corpus", metavar="LABEL", help="Only the sources with this label.")
_ignore_case = click.option("--ignore-case", "-i", is_flag=True, help="Take The and the as one.")
_measure = click.option(
    "--measure", type=click.Choice(MEASURES), default=MEASURES[0], show_default=True
)


def _limit(default: int = 20) -> Decorator:
    return click.option(
        "--limit",
        "-k",
        default=default,
        show_default=True,
        callback=lambda context, option, value: value or None,
        help="How many rows to print; 0 for all.",
    )


def _min_count(default: int) -> Decorator:
    return click.option("--min-count", default=default, show_default=True)


def _punctuation(default: bool) -> Decorator:
    return click.option("--punctuation/--no-punctuation", default=default, show_default=True)


def _word_list(*, min_count: int, punctuation: bool) -> Decorator:
    """The options of the commands that rank words."""
    stop_words = click.option("--stop-words", metavar="FILE", help="Words to leave out.")
    shared = [_limit(), _min_count(min_count), stop_words, options.encoding]

    def decorate(function: Command) -> Command:
        for option in reversed([*shared, _punctuation(punctuation), _ignore_case]):
            function = option(function)
        return function

    return decorate


def _answer(
    method: Callable[..., list[Any]], row: Any, database: str, form: str, **arguments: Any
) -> None:
    """Call a method of `Store` with the command's options, and print its rows."""
    if "stop_words" in arguments:
        path, encoding = arguments["stop_words"], arguments.pop("encoding")
        arguments["stop_words"] = [] if path is None else list(read_lines(path, encoding))
    with Store.open(database, readonly=True) as store:
        print_rows(row._fields, method(store, **arguments), form, right=["left"])
        if row in (Line, Frequency, Collocate) and (missed := store.tokens_without_text()):
            note = f"Not searched: {plural(missed, 'token')} counted with no text kept."
            click.echo(note, err=True)


@rows_command
@click.argument("pattern", required=False)
@click.option("--order", "-n", type=int, help="[default: the pattern's length, or 1]")
@click.option("--marks", is_flag=True, help="Let * match <s>, </s> and <unk>.")
@_word_list(min_count=1, punctuation=True)
def top(**arguments: Any) -> None:
    r"""List the most frequent n-grams. In PATTERN, * is a word or part of one, and \* a star.

    Example: ngramstore top news.db "of * the"
    """
    _answer(Store.top, Frequent, **arguments)


@rows_command
@click.argument("pattern", required=False)
@_measure
@_word_list(min_count=5, punctuation=False)
def collocations(**arguments: Any) -> None:
    """List the pairs of adjacent words that go together most strongly.

    Example: ngramstore collocations news.db "strong *" --measure pmi
    """
    _answer(Store.collocations, Collocation, **arguments)


def _sides(text: str) -> tuple[int, int]:
    before, _, after = text.partition(",")
    return int(before), int(after or before)


@rows_command
@_phrase
@click.option(
    "--window",
    type=_sides,
    default="5",
    metavar="N[,M]",
    show_default=True,
    help="Words on each side, or before and after.",
)
@_measure
@_corpus
@_word_list(min_count=5, punctuation=False)
def collocates(**arguments: Any) -> None:
    """List the words that occur near a phrase in the kept text.

    Example: ngramstore collocates news.db bank --window 4
    """
    _answer(Store.collocates, Collocate, **arguments)


@rows_command
@click.argument("other", required=False)
@_corpus
@_word_list(min_count=1, punctuation=False)
def keywords(**arguments: Any) -> None:
    """List the words that mark DB out from the store OTHER, or one label from the rest.

    Example: ngramstore keywords news.db fiction.db
    """
    _answer(Store.keywords, Keyword, **arguments)


@rows_command
@_phrase
@_limit()
@_ignore_case
def before(**arguments: Any) -> None:
    """List the words that come straight before a phrase.

    Example: ngramstore before news.db york
    """
    _answer(Store.before, Neighbour, **arguments)


@rows_command
@_phrase
@_limit()
@_ignore_case
def after(**arguments: Any) -> None:
    """List the words that come straight after a phrase.

    Example: ngramstore after news.db "new york"
    """
    _answer(Store.after, Neighbour, **arguments)


@rows_command
@click.option("--order", "-n", default=2, show_default=True, help="The context's length plus 1.")
@_limit()
@_min_count(5)
@_ignore_case
def uncertain(**arguments: Any) -> None:
    """List the contexts whose next word is hardest to guess.

    Example: ngramstore uncertain news.db --order 3
    """
    _answer(Store.uncertain, Uncertainty, **arguments)


@rows_command
@_phrase
@click.option("--width", default=8, show_default=True, help="Words on each side.")
@_corpus
@_limit(0)
@_ignore_case
def concordance(**arguments: Any) -> None:
    """Print each occurrence of a phrase in the kept text, with its source and sentence number.

    Example: ngramstore concordance news.db "new york"
    """
    _answer(Store.concordance, Line, **arguments)


@rows_command
@_phrase
@click.option("--by", type=click.Choice(GROUPINGS), default=GROUPINGS[0], show_default=True)
@_ignore_case
def frequency(**arguments: Any) -> None:
    """Print how often a phrase of any length occurs in each source, or under each label.

    Example: ngramstore frequency news.db "new york" --by corpus
    """
    _answer(Store.frequency, Frequency, **arguments)


@click.command()
@options.database
@_punctuation(True)
@_ignore_case
@options.as_json
def stats(database: str, punctuation: bool, ignore_case: bool, as_json: bool) -> None:
    """Print tokens, types, hapaxes, and how much text the most frequent words cover.

    Example: ngramstore stats news.db --ignore-case
    """
    with Store.open(database, readonly=True) as store:
        fields = store.stats(punctuation=punctuation, ignore_case=ignore_case)._asdict()
    if not as_json:
        coverage = fields.pop("coverage")
        fields |= {f"top {size:,} cover": percent(share) for size, share in coverage.items()}
    print_fields(fields, as_json=as_json)


@click.command()
@options.database
@click.argument("kind", type=click.Choice(PLOTS))
@click.argument("out")
@click.option("--file", metavar="FILE", help="Held-out text, for perplexity and delta.")
@click.option("--sentence", help="The text for surprisal.")
@click.option("--model", "models", metavar="NAME", multiple=True)
@click.option("--order", type=int, help="[default: the store's]")
@options.encoding
@options.as_json
def plot(
    database: str,
    kind: str,
    out: str,
    file: str | None,
    sentence: str | None,
    encoding: str,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Draw a plot into OUT, a .png or .svg file. --json prints the figures that it shows.

    Example: ngramstore plot news.db zipf zipf.png
    """
    if file is not None and sentence is not None:
        raise click.UsageError("Give either --file or --sentence, not both.")
    require_replaceable(out, [] if file is None else [file])
    text = sentence if file is None else read_lines(file, encoding)
    with Store.open(database, readonly=True) as store:
        chart = store.plot(kind, out, text, **chosen)
    if as_json:
        print_json({**asdict(chart), "series": [series._asdict() for series in chart.series]})
    else:
        click.echo(f"Wrote {printable(out)}.")


COMMANDS = (
    *(top, collocations, collocates, keywords, before, after, uncertain),
    *(concordance, frequency, stats, plot),
)

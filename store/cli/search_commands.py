"""`count`, `concordance` and the other commands that look for a phrase or a pattern."""

from typing import Any

import click

from ..analysis.search.collocates import Collocate
from ..analysis.search.concordance import Line
from ..analysis.search.dispersion import Dispersion
from ..analysis.search.line_order import SORTS
from ..analysis.search.phrase_counts import Neighbour
from ..analysis.search.trends import Frequency, Trend
from ..api import replies
from ..api.store import Store
from .listings import (
    by_option,
    case_option,
    corpus_option,
    limit_option,
    listing,
    measure_option,
    note_nothing_found,
    note_unsearched,
    phrase_argument,
    where_option,
    word_list_options,
)
from .options import file_option, flag, rows_command, together
from .output import print_result, print_rows


def _sides(text: str) -> tuple[int, int]:
    before, _, after = text.partition(",")
    return int(before), int(after or before)


_window = click.option(
    "--window", type=_sides, default="5", metavar="N[,M]", help="Words a side, or before and after."
)

_width = click.option("--width", default=8, help="Words on each side.")


_PATTERNS = (
    r"In a pattern, * is a word or part of one, a|b either word, *{0,3} a gap of up to three "
    r"words, and /un.+/ a regular expression for a word. \* is a star."
)


@rows_command
@click.argument("ngram")
@flag("--pattern", "Read NGRAM as a pattern, in which * is any word.")
@case_option
@where_option
def count(database: str, ngram: str, pattern: bool, ignore_case: bool, where: str | None) -> None:
    """Example: ngramstore count news.db "new york" --json"""
    with Store.open(database, readonly=True) as store:
        found = store.count(ngram, pattern=pattern, where=where, ignore_case=ignore_case)
        print_result(replies.count(store, found, ngram, pattern), str(found))
        if not found:
            note_nothing_found({"phrase": ngram, "ignore_case": ignore_case})
        if where is not None:
            note_unsearched(store)


_neighbours = phrase_argument, limit_option(), case_option

before = listing(Store.before, Neighbour, "york", *_neighbours, note=_PATTERNS)

after = listing(Store.after, Neighbour, '"new york"', *_neighbours, note=_PATTERNS)

concordance = listing(
    Store.concordance,
    Line,
    '"the * of free*" --sort right',
    phrase_argument,
    _width,
    flag("--across-sentences", "Let each side run on into other sentences of its document."),
    click.option("--sort", type=click.Choice(SORTS), help="Order the lines by these words."),
    click.option("--sample", type=int, metavar="N", help="Take this many lines at random."),
    click.option("--seed", default=0, help="The same seed takes the same sample."),
    click.option(
        "--meta",
        metavar="FIELD,...",
        multiple=True,
        callback=lambda _, __, lists: [name.strip() for one in lists for name in one.split(",")],
        help="Show these fields of each line's document.",
    ),
    corpus_option,
    limit_option(0),
    case_option,
    note=_PATTERNS,
)

collocates = listing(
    Store.collocates,
    Collocate,
    "bank",
    phrase_argument,
    _window,
    measure_option,
    corpus_option,
    word_list_options(5),
    note=_PATTERNS,
)

frequency = listing(
    Store.frequency,
    Frequency,
    '"new york"',
    phrase_argument,
    by_option("source"),
    case_option,
    note=_PATTERNS,
)

trend = listing(
    Store.trend,
    Trend,
    'freedom "United States" --by year --plot trend.png',
    click.argument("phrases", metavar="PHRASE...", nargs=-1, required=True),
    by_option("year"),
    case_option,
    file_option("--plot", "Also draw the rates, in a .png or .svg file."),
    click.option("--smooth", default=0, help="In the plot, pool this many groups on either side."),
    note=_PATTERNS,
)


@rows_command
@click.argument("phrases", metavar="PHRASE...", nargs=-1, required=True)
@together(by_option("document"), case_option, where_option)
@click.option("--parts", type=int, help="Instead of --by, cut the text into so many equal parts.")
@file_option("--plot", "Also draw where each phrase occurs, in a .png or .svg file.")
def dispersion(database: str, **given: Any) -> None:
    """A PHRASE may be a pattern. An even spread has a DP of 0, and a Juilland's D of 1.

    Example: ngramstore dispersion news.db freedom "United States" --plot spread.png
    """
    with Store.open(database, readonly=True) as store:
        rows = store.dispersions(**given)
    print_rows(Dispersion._fields, rows)
    if rows[0].parts == 1:
        click.echo(
            "Note: the text is all one part, so no spread can be measured. To cut it up, give "
            "--parts 10, or --by with another field.",
            err=True,
        )

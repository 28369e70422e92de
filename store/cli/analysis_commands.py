"""`count`, `top`, `concordance`, `plot` and the other commands that study a store's text."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from inspect import signature
from itertools import islice
from typing import Any

import click

from ..analysis.association import MEASURES, Collocate, Collocation, Keyword
from ..analysis.concordance import Line, has_records
from ..analysis.frequencies import Frequent, Neighbour, Uncertainty
from ..analysis.similarity import Similar
from ..analysis.trends import Frequency, Trend, imported_years
from ..api.analysis import PLOTS
from ..api.store import Store
from ..corpus.reading import read_lines
from ..corpus.wordlists import list_entries
from ..files.outputs import require_replaceable
from ..text.detokenize import join_ngram, spaced
from . import options
from .options import Decorator, command, file_option, flag, path, rows_command, together
from .output import chosen_format, print_fields, print_result, print_rows
from .tables import percent, plural


def _sides(text: str) -> tuple[int, int]:
    before, _, after = text.partition(",")
    return int(before), int(after or before)


_phrase = click.argument("phrase")
_pattern = click.argument("pattern", required=False)
_corpus = options.repeatable(
    "--corpus", metavar="LABEL", help="Only the sources with this label. May be repeated."
)
_ignore_case = click.option("--ignore-case", "-i", is_flag=True, help="Take The and the as one.")
_measure = click.option(
    "--measure", type=click.Choice(MEASURES), default=MEASURES[0], help="How to score a pair."
)
_window = click.option(
    "--window", type=_sides, default="5", metavar="N[,M]", help="Words a side, or before and after."
)
_width = click.option("--width", default=8, help="Words on each side.")
_where = click.option(
    "--where", metavar="CONDITION", help="Only the documents that meet this SQL condition."
)
_context = click.option("--order", "-n", default=2, help="The context's length plus 1.")


def _by(default: str) -> Decorator:
    help = "A field, source, corpus or document. For dates: FIELD:year, FIELD:month or FIELD:day."
    return click.option("--by", default=default, metavar="FIELD", help=help)


def _limit(default: int = 20) -> Decorator:
    return click.option("--limit", "-k", default=default, help="How many rows to print; 0 for all.")


def _min_count(default: int) -> Decorator:
    return click.option("--min-count", default=default, help="Leave out what is seen less often.")


def _punctuation(default: bool) -> Decorator:
    help = "Whether to include tokens with no letter or digit."
    return click.option("--punctuation/--no-punctuation", default=default, help=help)


def _word_list(min_count: int, *, punctuation: bool = False) -> Decorator:
    stop_words = file_option("--stop-words", "Words to leave out. May be repeated.", multiple=True)
    filters = _min_count(min_count), stop_words, options.encoding, _punctuation(punctuation)
    return together(_limit(), *filters, _ignore_case)


def _shown(store: Store, row: tuple[Any, ...]) -> Iterable[object]:
    """JSON keeps lists of tokens, and CSV the spaces by which `import` tells an n-gram's tokens."""
    tokenizer = store._database.tokenizer
    if isinstance(row, Line) and chosen_format() != "json":
        # Together, since a quotation may open on one side of the phrase and close on the other.
        parts = iter(spaced([*row.left, *row.match, *row.right], tokenizer))
        return [*row[:2], *("".join(islice(parts, len(cell))).lstrip() for cell in row[2:])]
    if chosen_format() != "text":
        return row
    return [join_ngram(cell, tokenizer) if isinstance(cell, tuple) else cell for cell in row]


def _searches_text(store: Store, row: Any, given: dict[str, Any]) -> bool:
    if row not in (Frequency, Trend):
        return row in (Line, Collocate) or given.get("where") is not None
    with store._database.reading() as connection:
        return not imported_years(connection, given["by"], given["where"])


def _note_unsearched(store: Store) -> None:
    if missed := store.tokens_without_text():
        click.echo(f"Not searched: {plural(missed, 'token')} counted with no text kept.", err=True)


def _listing(
    method: Callable[..., list[Any]], row: Any, example: str, *parameters: Decorator, note: str = ""
) -> click.Command:
    """Make the command that calls a method of `Store` with its options, and prints the rows."""

    def run(database: str, **given: Any) -> None:
        if "limit" in given:
            given["limit"] = given["limit"] or None
        if "stop_words" in given:
            given["stop_words"] = list_entries(given["stop_words"], given.pop("encoding"))
        with Store.open(database, readonly=True) as store:
            found = method(store, **given)
            columns, rows = row._fields, (_shown(store, one) for one in found)
            names_records = row is Line and has_records(store._database)
            if names_records and chosen_format() != "text":
                columns = (*columns, "document")
                rows = ((*_shown(store, line), line.document) for line in found)
            elif names_records:
                columns = ("document", *columns[1:])  # Its name begins with the source's.
                rows = (_shown(store, line._replace(source=line.document)) for line in found)
            print_rows(columns, rows, right=["left"])
            if _searches_text(store, row, given):
                _note_unsearched(store)

    name = method.__name__
    help = f"{note}\n\nExample: ngramstore {name} news.db {example}".lstrip()
    parameters += (_where,) * ("where" in signature(method).parameters)
    declared = together(options.database, options.as_json, options.as_csv, *parameters)
    return click.command(name, help=help)(declared(run))


top = _listing(
    Store.top,
    Frequent,
    '"of * the"',
    _pattern,
    click.option("--order", "-n", type=int, help="Words in a row.  [default: PATTERN's, or 1]"),
    flag("--marks", "Let * match <s>, </s> and <unk>."),
    _word_list(min_count=1, punctuation=True),
    note=r"In PATTERN, * is a word or part of one, and \* a star.",
)
before = _listing(Store.before, Neighbour, "york", _phrase, _limit(), _ignore_case)
after = _listing(Store.after, Neighbour, '"new york"', _phrase, _limit(), _ignore_case)
similar = _listing(
    Store.similar, Similar, "Monday", click.argument("word"), _limit(10), _min_count(1)
)
collocations = _listing(
    Store.collocations, Collocation, '"strong *"', _pattern, _measure, _word_list(min_count=5)
)
collocates = _listing(
    Store.collocates, Collocate, "bank", _phrase, _window, _measure, _corpus, _word_list(5)
)
keywords = _listing(
    Store.keywords,
    Keyword,
    "fiction.db",
    path("other", required=False),
    _corpus,
    _word_list(min_count=1),
    click.option("--against", metavar="CONDITION", help="Compare with these documents only."),
    note="Compares DB with the store OTHER, or what --where or --corpus choose with the rest.",
)
concordance = _listing(
    Store.concordance, Line, '"new york"', _phrase, _width, _corpus, _limit(0), _ignore_case
)
frequency = _listing(Store.frequency, Frequency, '"new york"', _phrase, _by("source"), _ignore_case)
trend = _listing(
    Store.trend,
    Trend,
    'freedom "United States" --by year --plot trend.png',
    click.argument("phrases", metavar="PHRASE...", nargs=-1, required=True),
    _by("year"),
    _ignore_case,
    file_option("--plot", "Also draw the rates, in a .png or .svg file."),
    click.option("--smooth", default=0, help="In the plot, pool this many groups on either side."),
    note=r"In a PHRASE, * is a word or part of one, and \* a star.",
)
uncertain = _listing(
    Store.uncertain, Uncertainty, "--order 3", _context, _limit(), _min_count(5), _ignore_case
)


@rows_command
@click.argument("ngram")
@_where
def count(database: str, ngram: str, where: str | None) -> None:
    """Example: ngramstore count news.db "new york" --json"""
    with Store.open(database, readonly=True) as store:
        found = store.count(ngram, where=where)
        print_result({"ngram": store.tokenize(ngram), "count": found}, str(found))
        if where is not None:
            _note_unsearched(store)


@rows_command
@together(_punctuation(True), _ignore_case, _where)
def stats(database: str, **given: Any) -> None:
    """Example: ngramstore stats news.db --ignore-case"""
    with Store.open(database, readonly=True) as store:
        fields = store.stats(**given)._asdict()
        if given["where"] is not None:
            _note_unsearched(store)
    shown = dict(fields)
    shown |= {f"top {size:,} cover": percent(x) for size, x in shown.pop("coverage").items()}
    print_fields(fields, shown)


@command
@click.argument("kind", type=click.Choice(PLOTS))
@path("out")
@file_option("--file", "Held-out text, for perplexity and delta.")
@click.option("--sentence", help="The text for surprisal.")
@options.models("A model to draw. May be repeated.")
@together(options.order, _where, options.text_input)
def plot(
    database: str,
    out: str,
    file: str | None,
    sentence: str | None,
    reading: dict[str, Any],
    **given: Any,
) -> None:
    """OUT is a .png or .svg file. --json prints the figures that it shows.

    Example: ngramstore plot news.db zipf zipf.png
    """
    if file is not None and sentence is not None:
        raise click.UsageError("Give either --file or --sentence, not both.")
    require_replaceable(out, [] if file is None else [file])
    with Store.open(database, readonly=True) as store:
        tokenizer = store._database.tokenizer
        text = sentence if file is None else read_lines(file, **reading, tokenizer=tokenizer)
        chart = store.plot(path=out, text=text, **given)
    series = [series._asdict() for series in chart.series]
    print_result({**asdict(chart), "series": series}, f"Wrote {out}.")

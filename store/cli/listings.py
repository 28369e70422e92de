"""The options that the analysis commands share, and a command made from a method."""

import sys
import warnings
from collections.abc import Callable, Iterable
from inspect import signature
from itertools import islice
from typing import Any

import click

from ..analysis.kept_text import NOT_SEARCHED
from ..analysis.lists.measures import MEASURES
from ..analysis.search.collocates import Collocate
from ..analysis.search.concordance import Line, has_records
from ..analysis.search.trends import Frequency, Trend, imported_years
from ..api.replies import reply
from ..api.store import Store
from ..corpus.wordlists import list_entries
from ..database.read.documents import find_field
from ..text.detokenize import join_ngram, spaced
from . import options
from .options import Decorator, file_option, together
from .output import chosen_format, print_json_rows, print_rows
from .tables import plural

phrase_argument = click.argument("phrase")

corpus_option = options.repeatable(
    "--corpus", metavar="LABEL", help="Only the sources with this label. May be repeated."
)

case_option = click.option("--ignore-case", "-i", is_flag=True, help="Take The and the as one.")

measure_option = click.option(
    "--measure", type=click.Choice(MEASURES), default=MEASURES[0], help="How to score a tie."
)

where_option = click.option(
    "--where", metavar="CONDITION", help="Only the documents that meet this SQL condition."
)


def by_option(default: str) -> Decorator:
    help = "A field, source, corpus or document. For dates: FIELD:year, FIELD:month or FIELD:day."
    return click.option("--by", default=default, metavar="FIELD", help=help)


def limit_option(default: int = 20) -> Decorator:
    return click.option("--limit", "-k", default=default, help="How many rows to print; 0 for all.")


def min_count_option(default: int) -> Decorator:
    return click.option("--min-count", default=default, help="Leave out what is seen less often.")


def punctuation_option(default: bool) -> Decorator:
    help = "Whether to include tokens with no letter or digit."
    return click.option("--punctuation/--no-punctuation", default=default, help=help)


def word_list_options(min_count: int, *, punctuation: bool = False) -> Decorator:
    stop_words = file_option("--stop-words", "Words to leave out. May be repeated.", multiple=True)
    filters = (
        min_count_option(min_count),
        stop_words,
        options.encoding,
        punctuation_option(punctuation),
    )
    return together(limit_option(), *filters, case_option)


def _shown(store: Store, row: tuple[Any, ...]) -> Iterable[object]:
    """CSV keeps the spaces by which `import` tells an n-gram's tokens."""
    tokenizer = store._database.tokenizer
    if isinstance(row, Line):
        # Together, since a quotation may open on one side of the phrase and close on the other.
        parts = iter(spaced([*row.left, *row.match, *row.right], tokenizer))
        return [*row[:2], *("".join(islice(parts, len(cell))).lstrip() for cell in row[2:])]
    if chosen_format() != "text":
        return row
    return [join_ngram(cell, tokenizer) if isinstance(cell, tuple) else cell for cell in row]


def _print_lines(store: Store, lines: list[Line], meta: list[str]) -> None:
    """People see the fields first, so that the three columns of text are together and last."""
    with store._database.reading() as connection:
        fields = list(dict.fromkeys(find_field(connection, name).name for name in meta))
    names_records, is_text = has_records(store._database), chosen_format() == "text"

    def arranged(cells: Iterable[object], document: str, values: Iterable[object]) -> list[Any]:
        source, *rest = cells
        if is_text:  # A document's name begins with the source's.
            return [document if names_records else source, *values, *rest]
        return [source, *rest, *[document] * names_records, *values]

    rows = (arranged(_shown(store, one), one.document, one.metadata.values()) for one in lines)
    print_rows(arranged(Line._fields, "document", fields), rows, right=["left"])


def _searches_text(store: Store, row: Any, given: dict[str, Any]) -> bool:
    if row not in (Frequency, Trend):
        return row in (Line, Collocate) or given.get("where") is not None
    with store._database.reading() as connection:
        return not imported_years(connection, given["by"], given["where"])


def note_unsearched(store: Store) -> None:
    if missed := store.tokens_without_text():
        click.echo(f"Not searched: {plural(missed, 'token')} counted with no text kept.", err=True)


def note_nothing_found(given: dict[str, Any]) -> None:
    """Tell someone at a terminal which defaults may have hidden what they look for."""
    if chosen_format() != "text" or not sys.stdout.isatty():
        return
    notes = ["Nothing was found."]
    if (given.get("phrase") or given.get("pattern")) and given.get("ignore_case") is False:
        notes.append("Letter case matters unless you give --ignore-case.")
    if (least := given.get("min_count") or 1) > 1:
        notes.append(f"What occurs under {least} times is left out: see --min-count.")
    click.echo(" ".join(notes), err=True)


def listing(
    method: Callable[..., list[Any]], row: Any, example: str, *parameters: Decorator, note: str = ""
) -> click.Command:
    """Make the command that calls a method of `Store` with its options, and prints the rows."""

    def run(database: str, **given: Any) -> None:
        if "limit" in given:
            given["limit"] = given["limit"] or None
        if "stop_words" in given:
            given["stop_words"] = list_entries(given["stop_words"], given.pop("encoding"))
        if "min_documents" in given:
            given["documents"] = False
        if row is Line and chosen_format() == "json":
            given["meta"] = given["meta"] or None
        with Store.open(database, readonly=True) as store:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", NOT_SEARCHED)  # It is said below the rows.
                found = method(store, **given)
            if chosen_format() == "json":
                print_json_rows(reply(store, name, found, given))
            elif row is Line:
                _print_lines(store, found, given["meta"])
            # Unless asked, `top` stays a list of n-grams and counts, which `import` can read.
            elif given.get("min_documents") is not None:
                rows = ((*_shown(store, one), one.documents) for one in found)
                print_rows((*row._fields, "documents"), rows)
            else:
                print_rows(row._fields, (_shown(store, one) for one in found))
            if not found:
                note_nothing_found(given)
            if _searches_text(store, row, given):
                note_unsearched(store)

    name = method.__name__
    help = f"{note}\n\nExample: ngramstore {name} news.db {example}".lstrip()
    parameters += (where_option,) * ("where" in signature(method).parameters)
    declared = together(options.database, options.as_json, options.as_csv, *parameters)
    return click.command(name, help=help)(declared(run))

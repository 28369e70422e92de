"""`overlap` and `duplicates`, which find shared passages."""

import heapq
import sys
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from ..analysis.overlap.rows import Overlap, Span
from ..api import replies
from ..api.replies import EXCERPT_TOKENS
from ..api.store import Store
from ..corpus.whole_files import UNITS, NamedTexts
from ..runtime.warning import warn
from .listings import case_option, where_option
from .options import flag, memory, path, rows_command, text_input, together
from .output import chosen_format, print_json_rows, print_result, print_rows
from .tables import percent, plural

_options = together(
    click.option("--min-length", default=13, help="The fewest tokens in a shared passage."),
    case_option,
    click.option(
        "--limit",
        "-k",
        type=click.IntRange(0),
        metavar="N",
        default=20,
        help="How many texts to show, and passages of each; 0 for all. JSON and CSV have all.",
    ),
    flag("--spans", "Print a row for each passage."),
    memory,
)


@dataclass
class _Totals:
    min_length: int
    texts: int = 0
    sharing: int = 0
    too_short: int = 0
    tokens: int = 0
    covered: int = 0

    def counting(self, rows: Iterable[Overlap]) -> Iterator[Overlap]:
        for row in rows:
            self.texts += bool(row.tokens)
            self.sharing += bool(row.spans)
            self.too_short += 0 < row.tokens < self.min_length
            self.tokens += row.tokens
            self.covered += row.covered
            yield row


@rows_command
@together(path("files", "FILE...", nargs=-1, required=True), _options, where_option, text_input)
@click.option("--each", type=click.Choice(UNITS), help="What one text is, if not guessed.")
@click.option("--id-field", help="The field or column that names each record.")
def overlap(
    database: str,
    files: tuple[str, ...],
    reading: dict[str, Any],
    each: str | None,
    id_field: str | None,
    limit: int,
    spans: bool,
    **search: Any,
) -> None:
    """A text is a record of a table, a whole file of prose, or a line of any other file.

    Example: ngramstore overlap news.db test.jsonl --field question
    """
    reading["id_field"] = id_field
    with Store.open(database, readonly=True) as store:
        texts = NamedTexts(files, reading, store._database.tokenizer, each)
        totals = _Totals(search["min_length"])
        _print(store._overlap(texts, **search), totals, "text", limit, by_span=spans)
        if not totals.tokens:  # Or a failed export would pass for a clean test set.
            warn("The input has no words, so nothing was checked.")
        if totals.too_short:
            click.echo(
                f"Note: too short to match, with under {totals.min_length} tokens: "
                f"{plural(totals.too_short, 'text')}. To check them, lower --min-length.",
                err=True,
            )
        if texts.guessed_lines and totals.texts > 1 and all(map(_can_be_read_again, files)):
            with warnings.catch_warnings(action="ignore"):  # Each has been given once.
                whole = store.overlap_files(files, each="file", **search, **reading)
                more = sum(row.covered for row in whole) - totals.covered
            if more > 0:
                click.echo(
                    f"Note: each line was taken for a text. If the lines belong together, give "
                    f"--each file, which finds {plural(more, 'more token')} in shared passages.",
                    err=True,
                )


def _can_be_read_again(name: str) -> bool:
    return Path(name).is_file() or Path(name).is_dir()


@rows_command
@_options
@click.option("--where", metavar="CONDITION", help="Check only the documents that meet this.")
@click.option("--against", metavar="CONDITION", help="Look only in the documents that meet this.")
def duplicates(database: str, limit: int, spans: bool, **search: Any) -> None:
    """Example: ngramstore duplicates news.db --min-length 50"""
    with Store.open(database, readonly=True) as store:
        rows = store.duplicates(**search)
    _print(rows, _Totals(search["min_length"]), "document", limit, by_span=spans)


def _print(
    rows: Iterable[Overlap], totals: _Totals, noun: str, limit: int, *, by_span: bool
) -> None:
    rows = totals.counting(rows)
    if by_span:
        each = ((row.name, *span.values()) for row in rows for span in replies.spans(row))
        print_rows(["name", *Span._fields, "text"], each)
    elif chosen_format() == "json":
        print_json_rows(replies.overlap(None, rows))
    elif chosen_format() != "text":
        print_rows([*Overlap._fields, "longest", "document", "text"], map(_with_longest, rows))
    else:
        sharing = (row for row in rows if row.spans)
        shown = heapq.nlargest(limit or sys.maxsize, sharing, lambda row: (row.share, row.covered))
        print_result(None, _report(shown, totals, noun, limit))


def _length(span: Span) -> int:
    return span.end - span.start


def _with_longest(row: Overlap) -> list[object]:
    longest = max(row.spans, key=_length, default=None)
    described = [_length(longest), longest.document, longest.text] if longest else [0, None, None]
    return [*row[:-1], len(row.spans), *described]


def _report(shown: list[Overlap], totals: _Totals, noun: str, limit: int) -> Iterator[str]:
    for row in shown:
        yield f"{row.name}: {row.covered:,} of {plural(row.tokens, 'token')} ({percent(row.share)})"
        longest = heapq.nlargest(limit or sys.maxsize, row.spans, _length)
        for span in sorted(longest):
            yield f"  {span.start}-{span.end} in {span.document}: {span.excerpt(EXCERPT_TOKENS)}"
        if more := len(row.spans) - len(longest):
            yield f"  and {plural(more, 'more passage')}"
    if more := totals.sharing - len(shown):
        yield f"and {plural(more, f'more {noun}')}; --limit 0 shows all"
    yield (
        f"Passages of {plural(totals.min_length, 'token')} or more are shared by "
        f"{totals.sharing:,} of {plural(totals.texts, noun)}, and cover {totals.covered:,} of "
        f"{plural(totals.tokens, 'token')} ({percent(totals.covered / (totals.tokens or 1))})."
    )

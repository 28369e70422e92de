"""`ingest`, `sync` and `import`, which read files into a store and create it if it is missing."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

import click

from ..api.filling import Report, fill
from ..api.store import Store
from ..corpus.readers.options import FORMATS, MARKUPS, SENTENCE_RULES
from ..counting.windows import MAX_ORDER
from ..database.sqlite.pool import MEMORY
from ..errors import InputError
from ..files.discovery import find_inputs, require_paths
from ..formats.counts.count_files import IMPORT_FORMATS, count_files, longest_ngram
from ..ingest.sync import require_folder
from ..reports import ImportReport, IngestReport
from ..runtime.memory import Budget
from ..text.filters import DROPPABLE
from ..text.tokenizers import TOKENIZERS
from .file_remedies import file_remedies
from .options import Decorator, command, file_option, flag, memory, path, repeatable, together
from .output import print_result, progress_bar
from .tables import outcome_lines, plural


def _order(default: str) -> Decorator:
    return click.option("--order", type=int, help=f"The longest n-gram.  [default: {default}]")


def _tokenizer(default: str) -> Decorator:
    help = f"How to split text into words.  [default: {default}]"
    return click.option("--tokenizer", type=click.Choice(TOKENIZERS), help=help)


def _names(
    context: click.Context, option: click.Parameter, given: Sequence[str]
) -> list[str] | None:
    return [name for names in given for name in names.split(",") if name] if given else None


# These go to `Store.create`. Every other option goes to the command's method, by its name.
_SETTINGS = {
    "order": _order("3; at most 20"),
    "tokenizer": _tokenizer("words"),
    "pattern": click.option("--pattern", metavar="REGEX", help="What one token looks like."),
    "subwords": file_option(
        "--subwords", "A SentencePiece model or a tokenizer.json, to split by."
    ),
    "language": click.option(
        "--language", metavar="CODE", help="For sentences, case and fillers.  [default: en]"
    ),
    "lowercase": flag("--lowercase", "Count and query in lower case.", default=None),
    "map_digits": flag("--map-digits", "Count every digit as 0.", default=None),
    "drop": repeatable("--drop", metavar="KIND,...", help=f"Leave out: {', '.join(DROPPABLE)}."),
    "rules": repeatable(
        "--rules", metavar="RULE,...", help="Rules for words: none, or no-RULE.  [default: all]"
    ),
    "vocabulary": file_option("--vocabulary", "The words, one a line. Others count as <unk>."),
    "keep_text": click.option(
        "--keep-text/--no-keep-text", default=None, help="Keep files' text in the store."
    ),
}
_any_files = together(
    click.option("--encoding", help="The files' encoding.  [default: as last time, else utf-8]"),
    click.option("--include", metavar="GLOB", multiple=True, help="Read only such files."),
    click.option("--exclude", metavar="GLOB", multiple=True, help="Skip such files and folders."),
    click.option("--corpus", metavar="LABEL", help="A label for these files."),
    memory,
)
_text_files = together(
    *_SETTINGS.values(),
    click.option("--field", help="The field, column or element with the text."),
    click.option(
        "--format",
        type=click.Choice(FORMATS),
        metavar="FORMAT",
        help=f"The files' format, if not guessed: {', '.join(FORMATS)}.",
    ),
    click.option(
        "--sentences",
        type=click.Choice(SENTENCE_RULES),
        help="Take each line as a sentence, or find them in prose.  [default: by each file]",
    ),
    click.option("--strip", type=click.Choice(MARKUPS), help="Take markup out of the field."),
    click.option(
        "--skip-ids/--no-skip-ids", default=None, help="Leave out each line's first word."
    ),
    click.option(
        "--meta",
        metavar="COLUMN,...",
        multiple=True,
        callback=_names,
        help="Keep these fields of each record.",
    ),
    click.option("--id-field", metavar="FIELD", help="The field that a record is known by."),
    click.option("--weight-field", metavar="FIELD", help="Count each record this many times."),
    click.option("--name-pattern", metavar="REGEX", help="Take metadata from its named groups."),
    file_option("--metadata", "A table of the files and their metadata."),
    click.option("--date-format", metavar="FORMAT", help="How dates are written, as in %d/%m/%Y."),
    click.option(
        "--as-text",
        metavar="FIELD,...",
        multiple=True,
        callback=_names,
        help="Keep these fields as text.",
    ),
    _any_files,
    flag("--label-folders", "Label files by their folder's name."),
    click.option("--scheduler", metavar="ADDRESS", help="Count on this Dask cluster."),
)


@command
@path("paths", "PATH...", nargs=-1, required=True)
@_text_files
@flag("--replace", "If a file now holds a quite different text, drop its earlier one.")
@flag("--keep-earlier", "If a file now holds a quite different text, count both.")
def ingest(
    database: str, paths: tuple[str, ...], replace: bool, keep_earlier: bool, **given: Any
) -> None:
    """A PATH may be a glob pattern, or - for standard input.

    Creates DB if it is missing. The options from --order to --keep-text are then fixed.

    Example: ngramstore ingest news.db articles/ more.txt.gz
    """
    if replace and keep_earlier:
        raise click.UsageError("Give either --replace or --keep-earlier, not both.")
    given["reused"] = "replace" if replace else "keep" if keep_earlier else None
    _require_paths(database, paths)
    with file_remedies(database, paths):
        report = _fill(database, Store.ingest_files, paths, given)
    print_result(asdict(report), _ingested(report))


@command
@path("folder", "DIR")
@flag("--dry-run", "Say what would change, and change nothing.")
@flag("--force", "Go on even if every source of the folder has gone.")
@_text_files
def sync(database: str, folder: str, **given: Any) -> None:
    """Ingests DIR, and removes the text of the files that have gone from it.

    Example: ngramstore sync notes.db notes/
    """
    paths = [require_folder(folder)]
    if given["dry_run"] and not os.path.lexists(database):
        database = MEMORY
    with file_remedies(database, paths):
        report = _fill(database, lambda to, _, **named: to.sync(folder, **named), paths, given)
    print_result(asdict(report), _planned(report) if given["dry_run"] else _ingested(report))


@command
@path("paths", "FILE...", nargs=-1)
@together(_order("that of the files"), _tokenizer("whitespace"), _SETTINGS["lowercase"])
@click.option(
    "--format", type=click.Choice(IMPORT_FORMATS), default="auto", help="The files' format."
)
@_any_files
@flag("--skip-longer", "Leave out n-grams above the store's order.")
@flag("--derive-lower", "Let models use counts that longer ones imply.")
@flag("--keep-years", "Keep Google Books' counts for each year, as in unigrams_by_year.")
def import_command(database: str, paths: tuple[str, ...], **given: Any) -> None:
    """Reads SRILM's, Google Web 1T, Google Books and Parquet files; - is standard input. Creates DB
    if it is missing. --order, --tokenizer and --lowercase are then fixed.

    Example: ngramstore import web.db counts.txt.gz
    """
    if not paths and not given["derive_lower"]:
        raise click.UsageError("Name the files to import.")
    _require_paths(database, paths)
    if not os.path.lexists(database):
        if not paths:
            Store.open(database)  # Says that there is no store.
        given["tokenizer"] = given["tokenizer"] or "whitespace"
        if given["order"] is None:
            given["order"] = _order_of(paths, given)
    report = _fill(database, Store.import_counts, paths, given)
    print_result(asdict(report), _imported(report))


def _require_paths(database: str, paths: Sequence[str]) -> None:
    """First, so that a mistyped path creates no store."""
    try:
        require_paths(paths)
    except InputError:
        # If the store's place holds something else, the arguments are the wrong way round.
        if os.path.exists(database) and os.path.getsize(database):  # noqa: PTH110, PTH202
            Store.open(database, readonly=True).close()
        raise


def _fill(
    database: str, method: Callable[..., Report], paths: Sequence[str], given: dict[str, Any]
) -> Report:
    settings = {name: given.pop(name) for name in _SETTINGS if name in given}
    with progress_bar() as progress:
        return fill(
            database, settings, paths, lambda to: method(to, paths, progress=progress, **given)
        )


def _order_of(paths: tuple[str, ...], given: dict[str, Any]) -> int | None:
    """None if there is no telling: a pipe can be read only once."""
    files, _ = count_files(find_inputs(paths, given["include"], given["exclude"]))
    if not all(file.status for file in files):
        return None
    reading = given["encoding"] or "utf-8", given["format"], Budget(given["memory"])
    return min(max((longest_ngram(file, *reading) for file in files), default=0), MAX_ORDER) or None


def _ingested(report: IngestReport) -> Iterator[str]:
    relabelled = {*report.relabelled, *report.described}
    outcomes = {
        "Skipped, already in and unchanged": [n for n in report.unchanged if n not in relabelled],
        "Skipped, already in under another name": report.moved,
        "Already in, and given the new label": report.relabelled,
        "Already in, and given new metadata": report.described,
        "Read as prose, so its sentences were found": report.prose,
        "Skipped, a database and not text": report.ignored,
        "Appended to, so only its new end was counted": report.appended,
        "Changed, so its earlier text was replaced": report.replaced,
        "A new text, counted beside the earlier one": report.kept,
        "Gone, so its text was removed": report.removed,
        "Note": report.notes,
    }
    yield from outcome_lines(outcomes)
    if records := [f"{size:,} {what}" for what, size in report.records.items() if size]:
        yield f"Records: {', '.join(records)}."
    yield f"Counted {plural(report.sentences, 'sentence')}, {plural(report.tokens, 'token')}."


def _planned(report: IngestReport) -> Iterator[str]:
    outcomes = {
        "Would add": report.added,
        "Would add the new end of": report.appended,
        "Would replace": report.replaced,
        "Would record the new name of": report.moved,
        "Would give a new label to": report.relabelled,
        "Would remove": report.removed,
        "Note": report.notes,
    }
    yield from outcome_lines(outcomes, most=None)
    yield f"Nothing was changed. Up to date: {plural(len(report.unchanged), 'file')}."


def _imported(report: ImportReport) -> Iterator[str]:
    outcomes = {
        "Skipped, already in and unchanged": report.unchanged,
        "Skipped, already in under another name": report.moved,
        "Skipped, no counts of its own": report.ignored,
        "Changed, so its earlier counts were replaced": report.replaced,
    }
    skipped = {
        "with a part-of-speech tag": report.tagged,
        "above the store's order": report.longer,
        "with a sentence mark inside": report.crossing,
        "with a word that this store drops": report.dropped,
    }
    yield from outcome_lines(outcomes)
    yield from (f"Skipped {plural(rows, 'row')} {why}." for why, rows in skipped.items() if rows)
    yield f"Imported {_by_order(report.rows) or 'no n-grams'}."
    if implied := _by_order(report.implied):
        yield f"Counts implied by longer n-grams: {implied}."
    if not report.is_complete:
        yield "Before using a model, import the files that hold those, or pass --derive-lower."


def _by_order(sizes: list[int]) -> str:
    return ", ".join(plural(size, f"{n}-gram") for n, size in enumerate(sizes, 1) if size)

"""Commands that read files into a store, and create it if it is missing."""

import os
from dataclasses import asdict
from typing import Any

import click

from ..api.filling import fill
from ..corpus.readers.documents import FORMATS
from ..database.sqlite.pool import MEMORY
from ..files.discovery import require_paths
from ..ingest.sync import require_folder
from ..reports import IngestReport
from ..text.filters import DROPPABLE
from ..text.tokenizers import TOKENIZERS
from . import options
from .output import plural, print_json, progress_bar
from .reports import print_outcomes, print_report

_STORE_OPTIONS = {
    "order": click.option("--order", type=int, help="The longest n-gram, 1 to 20.  [default: 3]"),
    "tokenizer": click.option(
        "--tokenizer", type=click.Choice(TOKENIZERS), help="[default: words]"
    ),
    "pattern": click.option("--pattern", metavar="REGEX", help="What one token looks like."),
    "language": click.option(
        "--language", metavar="CODE", help="For prose and fillers.  [default: en]"
    ),
    "lowercase": click.option(
        "--lowercase", is_flag=True, default=None, help="Count and query in lower case."
    ),
    "map_digits": click.option(
        "--map-digits", is_flag=True, default=None, help="Count every digit as 0."
    ),
    "drop": click.option(
        "--drop",
        metavar="KIND,...",
        multiple=True,
        callback=lambda context, option, kinds: kinds or None,
        help=f"Leave out any of: {', '.join(DROPPABLE)}.",
    ),
    "vocabulary": click.option(
        "--vocabulary", metavar="FILE", help="The words, one a line. Others count as <unk>."
    ),
    "keep_text": click.option(
        "--keep-text/--no-keep-text", default=None, help="Keep files' text in the store."
    ),
}
_FILE_OPTIONS = (
    click.option("--encoding", help="The files' encoding.  [default: as last time, else utf-8]"),
    click.option("--field", help="The field or column with the text, in JSON, CSV or Parquet."),
    click.option("--format", type=click.Choice(FORMATS), help="[default: by name and content]"),
    click.option("--include", metavar="GLOB", multiple=True, help="Read only such files."),
    click.option("--exclude", metavar="GLOB", multiple=True, help="Skip such files and folders."),
    click.option("--corpus", metavar="LABEL", help="A label for these files."),
    click.option("--label-folders", is_flag=True, help="Label files by their subfolder's name."),
    click.option("--scheduler", metavar="ADDRESS", help="Count on this Dask cluster."),
    options.memory,
    options.as_json,
)


def _reads_files(command: options.Command) -> options.Command:
    for option in reversed([*_STORE_OPTIONS.values(), *_FILE_OPTIONS]):
        command = option(command)
    return command


def _store_options(given: dict[str, Any]) -> dict[str, Any]:
    """Take them out of `given`."""
    return {name: given.pop(name) for name in _STORE_OPTIONS}


def _print(report: IngestReport, *, as_json: bool) -> None:
    outcomes = {
        "Skipped, already in and unchanged": report.unchanged,
        "Skipped, already in under another name": report.moved,
        "Skipped, a database and not text": report.ignored,
        "Appended to, so only its new end was counted": report.appended,
        "Changed, so its earlier text was replaced": report.replaced,
        "Gone, so its text was removed": report.removed,
        "Note": report.notes,
    }
    print_report(report, outcomes, "Counted", as_json=as_json)


@click.command()
@options.database
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@_reads_files
def ingest(database: str, paths: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Count files, folders, glob patterns, URLs or standard input (-).

    Creates DB if it is missing. The options from --order to --keep-text are then fixed.

    Example: ngramstore ingest news.db articles/ more.txt.gz
    """
    require_paths(paths)  # First, so that a mistyped path creates no store.
    with progress_bar() as progress:
        report = fill(
            database,
            _store_options(given),
            paths,
            lambda store: store.ingest_files(paths, progress=progress, **given),
        )
    _print(report, as_json=as_json)


@click.command()
@options.database
@click.argument("folder", metavar="DIR")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@_reads_files
def sync(database: str, folder: str, dry_run: bool, as_json: bool, **given: Any) -> None:
    """Ingest a folder, and remove the text of the files that have gone from it.

    Example: ngramstore sync notes.db notes/
    """
    paths = [require_folder(folder)]
    if dry_run and not os.path.lexists(database):
        database = MEMORY
    with progress_bar() as progress:
        report = fill(
            database,
            _store_options(given),
            paths,
            lambda store: store.sync(folder, dry_run=dry_run, progress=progress, **given),
        )
    if not dry_run:
        _print(report, as_json=as_json)
    elif as_json:
        print_json(asdict(report))
    else:
        outcomes = {
            "Would add": report.added,
            "Would add the new end of": report.appended,
            "Would replace": report.replaced,
            "Would record the new name of": report.moved,
            "Would remove": report.removed,
            "Note": report.notes,
        }
        print_outcomes(outcomes)
        click.echo(f"Nothing was changed. Up to date: {plural(len(report.unchanged), 'file')}.")


COMMANDS = (ingest, sync)

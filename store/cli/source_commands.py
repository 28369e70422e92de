"""Commands that list, import, remove and combine the sources that stores hold."""

import os
from dataclasses import asdict
from datetime import datetime
from typing import Any

import click

from ..api.filling import fill
from ..api.store import Store
from ..database.schema import MAX_ORDER
from ..files.decoding import read_lines
from ..files.discovery import find_inputs, require_paths
from ..formats.counts.count_files import IMPORT_FORMATS, count_files, longest_ngram
from ..runtime.memory import Budget
from ..text.tokenizers import TOKENIZERS
from . import options
from .output import plural, print_json, print_table, printable, progress_bar
from .reports import print_import, print_report

_labels = click.option(
    "--corpus",
    metavar="LABEL",
    multiple=True,
    callback=lambda context, option, labels: labels or None,
    help="Only the sources with this label. May be repeated.",
)


@click.command()
@options.database
@_labels
@options.as_json
def sources(database: str, corpus: tuple[str, ...] | None, as_json: bool) -> None:
    """List the named sources, with their labels, times and sizes.

    Example: ngramstore sources news.db
    """
    with Store.open(database, readonly=True) as store:
        listed = store.sources(corpus)
    if as_json:
        print_json([{**vars(one), "ingested_at": one.ingested_at.isoformat()} for one in listed])
        return
    rows = (
        [one.name, one.corpus or "-", time, one.sentences, one.tokens, one.bytes]
        for one in listed
        for time in [f"{one.ingested_at.astimezone():%Y-%m-%d %H:%M}"]
    )
    header = ["name", "corpus", "ingested", "sentences", "tokens", "bytes"]
    print_table(header, rows, left=(0, 1, 2))


@click.command()
@options.database
@click.argument("names", metavar="[SOURCE]...", nargs=-1)
@_labels
@click.option(
    "--before", type=datetime.fromisoformat, metavar="TIME", help="Such as 2026-01-31, local time."
)
@click.option("--older-than", type=options.parse_age, metavar="AGE", help="Such as 12h or 30d.")
@options.memory
@options.as_json
def remove(database: str, names: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Take sources out, as if they had never been ingested. They must meet every condition.

    Example: ngramstore remove news.db articles/retracted.txt
    """
    with Store.open(database) as store, progress_bar() as progress:
        report = store.remove(*names, progress=progress, **given)
    print_report(report, {"Removed": report.removed}, "Took back", as_json=as_json)


@click.command()
@options.database
@click.argument("word")
@options.memory
@options.as_json
def forget(database: str, word: str, memory: int, as_json: bool) -> None:
    """Erase a word, counting <unk> in its place. For WORD, - reads it from standard input.

    Example: ngramstore forget typing.db hunter2
    """
    if word == "-":  # Keeps a secret out of the shell's history.
        word = next(read_lines("-"), "").strip()
    with Store.open(database) as store, progress_bar() as progress:
        occurrences = store.forget(word, memory=memory, progress=progress)
    if as_json:
        print_json({"occurrences": occurrences})
    elif occurrences:
        click.echo(f"Forgot {plural(occurrences, 'occurrence')}.")
    else:
        click.echo("That word does not occur in the store. Check its spelling and letter case.")


@click.command()
@options.database
@click.argument("others", metavar="OTHER...", nargs=-1, required=True)
@options.memory
@options.as_json
def merge(database: str, others: tuple[str, ...], memory: int, as_json: bool) -> None:
    """Add the counts and sources of other stores to DB.

    Example: ngramstore merge all.db news.db mail.db
    """
    with Store.open(database) as store, progress_bar() as progress:
        report = store.merge(others, memory=memory, progress=progress)
    outcomes = {
        "Skipped, already in and unchanged": report.unchanged,
        "Renamed, since its name was taken": list(report.renamed.values()),
    }
    print_report(report, outcomes, "Added", as_json=as_json)


@click.command()
@options.database
@click.argument("new")
@click.option("--order", type=int, help="[default: that of DB]")
@click.option(
    "--source",
    "sources",
    metavar="NAME",
    multiple=True,
    callback=lambda context, option, names: names or None,
    help="Only this source or folder. May be repeated.",
)
@_labels
@click.option("--min-count", type=int, help="Count rarer words as <unk>.")
@click.option("--max-words", type=int, help="Keep only this many of the commonest words.")
@click.option("--vocabulary", metavar="FILE", help="Keep only these words, one a line.")
@click.option("--counts-only", is_flag=True, help="Leave out all text and sources' names.")
@options.memory
@options.as_json
def derive(database: str, new: str, as_json: bool, **given: Any) -> None:
    """Make the store NEW from DB, without the original files.

    Example: ngramstore derive news.db small.db --order 2 --min-count 2 --counts-only
    """
    with (
        Store.open(database, readonly=True) as store,
        progress_bar() as progress,
        store.derive(new, progress=progress, **given) as derived,
    ):
        info = derived.info()
    if as_json:
        print_json(asdict(info))
    else:
        sizes = plural(info.sentences, "sentence"), plural(info.tokens, "token")
        click.echo(f"Made {printable(new)}: {', '.join(sizes)}, {plural(info.words, 'word')}.")


@click.command("import")
@options.database
@click.argument("paths", metavar="FILE...", nargs=-1)
@click.option("--order", type=int, help="Of a new store.  [default: the longest n-gram's]")
@click.option(
    "--tokenizer", type=click.Choice(TOKENIZERS), help="Of a new store.  [default: whitespace]"
)
@click.option("--lowercase", is_flag=True, default=None, help="Count and query in lower case.")
@click.option("--format", type=click.Choice(IMPORT_FORMATS), default="auto", show_default=True)
@click.option("--encoding", help="The files' encoding.  [default: as last time, else utf-8]")
@click.option("--include", metavar="GLOB", multiple=True, help="Read only such files.")
@click.option("--exclude", metavar="GLOB", multiple=True, help="Skip such files and folders.")
@click.option("--corpus", metavar="LABEL", help="A label for these files.")
@click.option("--skip-longer", is_flag=True, help="Leave out n-grams above the store's order.")
@click.option("--derive-lower", is_flag=True, help="Let models use counts that longer ones imply.")
@options.memory
@options.as_json
def import_(database: str, paths: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Add count files: SRILM's, Google Web 1T, Google Books or Parquet. - is standard input.

    Creates DB if it is missing.

    Example: ngramstore import web.db counts.txt.gz
    """
    if not paths and not given["derive_lower"]:
        raise click.UsageError("Name the files to import.")
    require_paths(paths)  # First, so that a mistyped path creates no store.
    settings = {name: given.pop(name) for name in ("order", "tokenizer", "lowercase")}
    if not os.path.lexists(database):
        if not paths:
            Store.open(database)  # Says that there is no store.
        settings["tokenizer"] = settings["tokenizer"] or "whitespace"
        if settings["order"] is None:
            settings["order"] = _order_of(paths, given)
    with progress_bar() as progress:
        report = fill(
            database,
            settings,
            paths,
            lambda store: store.import_counts(paths, progress=progress, **given),
        )
    print_import(report, as_json=as_json)


def _order_of(paths: tuple[str, ...], given: dict[str, Any]) -> int | None:
    """None if there is no telling: a pipe can be read only once."""
    files, _ = count_files(find_inputs(paths, given["include"], given["exclude"]))
    if not all(file.status for file in files):
        return None
    reading = given["encoding"] or "utf-8", given["format"], Budget(given["memory"])
    return min(max((longest_ngram(file, *reading) for file in files), default=0), MAX_ORDER) or None


COMMANDS = (import_, sources, remove, forget, merge, derive)

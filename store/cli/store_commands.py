"""Commands that mirror the methods of `Store`."""

from dataclasses import asdict

import click

from ..api.public import Store
from ..formats.recognising import kind_of
from . import options
from .model_options import finished_model
from .output import plural, print_fields, print_json, printable, progress_bar

# Shown only where they are set.
_RARE_SETTINGS = ("pattern", "language", "map_digits", "drop", "fixed_vocabulary")


@click.command()
@options.database
@options.as_json
def info(database: str, as_json: bool) -> None:
    """Print the settings and sizes of a store, or of a frozen or ARPA file.

    Example: ngramstore info news.db
    """
    if kind_of(database) == "store":
        with Store.open(database, readonly=True) as store:
            fields = asdict(store.info())
    else:
        model = finished_model(database)
        fields = {name: getattr(model, name) for name in ("order", "estimator", "ngrams")}
        fields |= {"tokenizer": str(model.tokenizer), "revision": model.revision}
    shown = {name: value for name, value in fields.items() if value or name not in _RARE_SETTINGS}
    print_fields(fields if as_json else shown, as_json=as_json)


@click.command()
@options.database
@click.option("--repair", is_flag=True, help="Rebuild what can be derived.")
@options.memory
@options.as_json
def check(database: str, repair: bool, memory: int, as_json: bool) -> None:
    """Recompute every derived figure from the raw counts, or verify a frozen or ARPA file.

    Example: ngramstore check news.db
    """
    repaired = []
    if kind_of(database) != "store" and not repair:
        finished_model(database).check()
    else:
        with Store.open(database, readonly=not repair) as store, progress_bar() as progress:
            if repair:
                repaired = store.repair(memory=memory, progress=progress)
            else:
                store.check(progress=progress)
    if as_json:
        print_json({"ok": True, "repaired": repaired} if repair else {"ok": True})
        return
    for problem in repaired:
        click.echo(f"Repaired: {printable(problem)}")
    click.echo("ok")


@click.command()
@options.database
@click.argument("ngram")
@options.as_json
def count(database: str, ngram: str, as_json: bool) -> None:
    """Print how often an n-gram occurs.

    Example: ngramstore count news.db "new york"
    """
    with Store.open(database, readonly=True) as store:
        found = store.count(ngram)
        if as_json:
            print_json({"ngram": store.tokenize(ngram), "count": found})
        else:
            click.echo(found)


@click.command()
@options.database
@click.argument("out")
@options.as_json
def backup(database: str, out: str, as_json: bool) -> None:
    """Copy a store to the new file OUT, even while it is being written.

    Example: ngramstore backup news.db news-monday.db
    """
    with Store.open(database, readonly=True) as store, progress_bar() as progress:
        store.backup(out, progress=progress)
    if as_json:
        print_json({"path": out})
    else:
        click.echo(f"Wrote {printable(out)}.")


@click.command()
@options.database
@options.as_json
def compact(database: str, as_json: bool) -> None:
    """Give a store's free space back to the disk.

    Example: ngramstore compact news.db
    """
    with Store.open(database) as store, progress_bar() as progress:
        progress("Compacting", None)
        freed = store.compact()
    if as_json:
        print_json({"freed_bytes": freed})
    else:
        click.echo(f"Freed {plural(freed, 'byte')}.")


COMMANDS = (*(info, check, count, backup, compact),)

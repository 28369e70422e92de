"""`info`, `check`, `backup`, `restore`, `journal` and `compact`, which look after a store."""

import click

from ..api import replies
from ..api.store import Store
from ..formats.recognising import kind_of
from .model_options import finished_model
from .options import command, flag, memory, path, rows_command
from .output import print_fields, print_result, progress_bar
from .tables import plural

# Shown only where they are set.
_RARE_SETTINGS = ("pattern", "language", "map_digits", "drop", "fixed_vocabulary", "compact")


@rows_command
def info(database: str) -> None:
    """Example: ngramstore info news.db"""
    if kind_of(database) == "store":
        with Store.open(database, readonly=True) as store:
            fields = replies.records(store.info())
    else:
        fields = replies.frozen_info(finished_model(database))
    known = {name: x for name, x in fields.items() if x is not None}
    print_fields(fields, {name: x for name, x in known.items() if x or name not in _RARE_SETTINGS})


@command
@flag("--repair", "Rebuild what can be derived.")
@memory
def check(database: str, repair: bool, memory: int) -> None:
    """Recomputes every derived figure from the raw counts. DB may be a frozen or ARPA file.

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
    result = {"ok": True, "repaired": repaired} if repair else {"ok": True}
    print_result(result, [*(f"Repaired: {problem}" for problem in repaired), "ok"])


@command
@path("out")
def backup(database: str, out: str) -> None:
    """Example: ngramstore backup news.db news-monday.db"""
    with Store.open(database, readonly=True) as store, progress_bar() as progress:
        store.backup(out, progress=progress)
    print_result({"path": out}, f"Wrote {out}.")


@command
@path("copy")
def restore(database: str, copy: str) -> None:
    """COPY is a backup or a rebuilt store. DB may be damaged or missing.

    Example: ngramstore restore news.db news-monday.db
    """
    with progress_bar() as progress:
        Store.restore(database, copy, progress=progress)
    print_result({"path": database}, f"Restored {database} from {copy}.")


@command
@click.argument("mode", type=click.Choice(["wal", "delete"], case_sensitive=False), required=False)
def journal(database: str, mode: str | None) -> None:
    """With wal, another SQLite client's long query never holds up a write. With delete, the
    default, a closed store is one file that can be read from a read-only folder.

    Example: ngramstore journal news.db wal
    """
    with Store.open(database, readonly=not mode) as store:
        if mode:
            store.set_journal(mode)
        print_result({"journal": store.journal}, store.journal)


@command
def compact(database: str) -> None:
    """Example: ngramstore compact news.db"""
    with Store.open(database) as store, progress_bar() as progress:
        progress("Compacting", None)
        freed = store.compact()
    print_result({"freed_bytes": freed}, f"Freed {plural(freed, 'byte')}.")

"""Keeping stores, and other SQLite files, out of what is read as text."""

import os
from contextlib import suppress

from ..database.sqlite.pool import open_paths
from ..errors import InputError
from ..files import paths
from ..files.content import Content
from ..files.discovery import Input
from ..files.sqlite_files import COMPANION_SUFFIXES, companions

_SQLITE_MAGIC = b"SQLite format 3\0"


def without_open_stores(files: list[Input]) -> list[Input]:
    """Closing any descriptor of an open store's file would drop this process's locks on it."""
    names: set[str] = set()
    inodes = set()
    for path in open_paths():
        names.update(map(str, companions(path)))
        with suppress(OSError):
            status = path.stat()
            inodes.add((status.st_dev, status.st_ino or None))
    others = [
        file
        for file in files
        if file.real not in names
        and not (file.status and (file.status.st_dev, file.status.st_ino) in inodes)
    ]
    if not others and (named := [file.path for file in files if not file.below]):
        raise InputError(
            f"{paths.label(named[0])} is a SQLite database, not text. Name the store first, then "
            "the files to read. To add another store, use `merge`."
        )
    return others


def is_database(content: Content) -> bool:
    """Whether this is a SQLite file, such as a copy of the store, or one kept beside it."""
    if content.path.endswith(COMPANION_SUFFIXES):
        main = content.path.rpartition("-")[0]
        if os.path.isfile(main):
            content = Content(main, len(_SQLITE_MAGIC))
    return content.starts_with(_SQLITE_MAGIC)

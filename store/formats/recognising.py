"""Telling what kind of model a file holds, for commands that take any."""

import os
from typing import Literal

from ..files.content import Content
from ..files.decoding import decompressor
from ..files.sqlite_files import belongs_to_database
from ..frozen.file import MAGIC

Kind = Literal["store", "frozen", "arpa"]

_BYTES_OF_NOTES = 1 << 20


def kind_of(path: str) -> Kind:
    """What is nothing else is called a store, whose errors say best what is wrong."""
    if not os.path.isfile(path) or belongs_to_database(path):  # noqa: PTH113 (Path's can raise)
        return "store"
    with Content(path, None).opened() as file:
        start = file.read(_BYTES_OF_NOTES)
    name = os.path.basename(path).lower()  # noqa: PTH119
    if start.startswith(MAGIC):
        return "frozen"
    # KenLM's binary starts with the first, and the ARPA reader explains it.
    is_arpa = start.startswith(b"mmap lm ") or b"\\data\\" in start.lower()
    if is_arpa or decompressor(path) or name.endswith((".arpa", ".lm")):
        return "arpa"
    return "frozen" if name.endswith(".frozen") else "store"

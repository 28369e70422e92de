"""Telling what kind of model a file holds, for commands that take any."""

import os
from typing import Literal

from ..frozen.file import MAGIC
from ..text.content import Content
from ..text.files import decompressor

Kind = Literal["store", "frozen", "arpa"]

_SQLITE = b"SQLite format 3\0"
_BYTES_OF_NOTES = 1 << 20


def kind_of(path: str) -> Kind:
    """What is nothing else is called a store, whose errors say best what is wrong.

    Not for a file that this process has open as a store: closing it would drop the locks.
    """
    if not os.path.isfile(path):  # noqa: PTH113 (Path's can raise)
        return "store"
    with Content(path, None).opened() as file:
        start = file.read(len(MAGIC))
        if start.startswith(_SQLITE):
            return "store"
        start += file.read(_BYTES_OF_NOTES)
    name = os.path.basename(path).lower()  # noqa: PTH119
    if start.startswith(MAGIC):
        return "frozen"
    if b"\\data\\" in start.lower() or decompressor(path) or name.endswith((".arpa", ".lm")):
        return "arpa"
    if start.startswith(b"mmap lm "):  # KenLM's binary, which the ARPA reader explains.
        return "arpa"
    return "frozen" if name.endswith(".frozen") else "store"

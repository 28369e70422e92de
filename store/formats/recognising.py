"""Telling what kind of model a file holds, and what kind an output's name promises."""

import os
from typing import Literal

from ..errors import OptionError
from ..files.content import Content
from ..files.decoding import decompressor
from ..files.paths import PathLike, label
from ..files.sqlite_files import belongs_to_database
from ..frozen.file import MAGIC

Kind = Literal["store", "frozen", "arpa"]

_BYTES_OF_NOTES = 1 << 20

_OUR_ENDINGS = {
    **{name: name for name in ("arpa", "frozen", "counts", "csv", "tsv", "parquet")},
    "lm": "arpa",
    "tab": "tsv",
    "pq": "parquet",
}
_OTHER_ENDINGS = (
    "xlsx xlsm xls ods numbers docx doc odt rtf pdf md html htm xml json jsonl ndjson yaml yml sql "
    "sqlite sqlite3 duckdb arrow feather avro orc h5 hdf5 npy npz pkl pickle pt onnx safetensors "
    "rds klm fst zip tar tgz 7z rar lz4 br png svg jpg jpeg"
)


def output_format(path: PathLike, formats: tuple[str, ...], asked: str | None = None) -> str:
    """The format to write: the one `asked` for, or that of the name's ending, or else the first.

    A name that promises something other than `formats` is refused.
    """
    name = os.fspath(path).lower()
    name = os.path.splitext(name)[0] if decompressor(name) else name  # noqa: PTH122
    ending = os.path.splitext(name)[1][1:]  # noqa: PTH122
    format = asked or _OUR_ENDINGS.get(ending, formats[0])
    if format not in formats or ending in _OTHER_ENDINGS.split():
        advice = " A spreadsheet opens .csv." if "csv" in formats else ""
        raise OptionError(
            f"Cannot write {label(path)}: its name promises a .{ending} file, which this does not "
            f"make. End the name in {' or '.join(f'.{one}' for one in formats)}.{advice}"
        )
    return format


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

"""Passing a file's records through to another of its kind, with columns added or some left out."""

import csv
import io
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, OptionError
from ..text.marks import Text
from .readers.documents import Document, Raw
from .readers.fields import as_text
from .readers.json_records import json_fields, on_one_line
from .readers.parquet import batch_values, field_column, parquet_file
from .readers.tables import table_records

_CHARACTERS_AT_A_TIME = 1 << 20
_ROWS_AT_A_TIME = 1024
_BYTES_OF_A_ROW_GROUP = 1 << 26


class Part(NamedTuple):
    """Some records, as their format keeps them, and the text of each."""

    records: Any
    texts: list[Text]


class Verdict(NamedTuple):
    """A part's records, the new columns' values for each, and whether each is to be written."""

    records: Any
    columns: list[NDArray[Any]]
    kept: NDArray[np.bool_]


class Passage(NamedTuple):
    """`write` is given the verdicts on all the `parts`, in their order."""

    parts: Iterator[Part]
    write: Callable[[BinaryIO, Iterable[Verdict]], None]


def passage(document: Document, field: str | None, added: Mapping[str, type]) -> Passage:
    """`added` has the new columns' names and types."""
    raw = document.raw
    match format := document.format:
        case "jsonl":
            return _json(raw, field, list(added))
        case "csv" | "tsv":
            return _table(raw, field, ",\t"[format == "tsv"], list(added))
        case "parquet":
            return _parquet(raw, field, added)
        case "text":
            return _lines(raw, list(added))
    raise InputError(
        f"{raw.name} is {format}, whose records cannot be written out again. Save it as JSON "
        "Lines, CSV, TSV, Parquet, or text with a document on each line."
    )


def _parts(records: Iterable[tuple[Any, Text]]) -> Iterator[Part]:
    part, size = Part([], []), 0
    for record, text in records:
        part.records.append(record)
        part.texts.append(text)
        if (size := size + len(record) + 64) > _CHARACTERS_AT_A_TIME:
            yield part
            part, size = Part([], []), 0
    if part.texts:
        yield part


def _text(value: Any, place: str, number: int) -> Text:
    """Scoring mends a string that could not be stored."""
    if isinstance(value, str):
        return value
    return "" if value is ... else as_text(value, place, number)


def _require_new(added: Sequence[str], names: Any, place: str) -> None:
    for name in added:
        if name in names:
            raise OptionError(
                f"{place} already has a field named {name!r}, which would be lost. Give the new "
                "ones other names with --prefix (prefix= in Python), such as --prefix lm_."
            )


def _writer(
    line: Callable[[str, Sequence[Any]], str], head: str = "", gap: str = "", end: str = ""
) -> Callable[[BinaryIO, Iterable[Verdict]], None]:
    def write(file: BinaryIO, verdicts: Iterable[Verdict]) -> None:
        file.write(head.encode())
        lead = ""
        for records, columns, kept in verdicts:
            rows = compress(zip(records, *(one.tolist() for one in columns), strict=True), kept)
            if lines := [line(record, values) for record, *values in rows]:
                file.write((lead + gap.join(lines)).encode())
                lead = gap
        file.write(end.encode())

    return write


def _cells(values: Sequence[float]) -> list[str]:
    return ["" if math.isnan(value) else repr(value) for value in values]


def _json(raw: Raw, field: str | None, added: list[str]) -> Passage:
    keys = list(map(json.dumps, added))
    is_list = raw.is_json_list

    def records() -> Iterator[tuple[str, Text]]:
        for (number, record, written), value in json_fields(raw.lines(), raw.name, field):
            _require_new(added, record, raw.name)
            yield written, _text(value, f"{raw.name}, line", number)

    def line(record: str, values: Sequence[float]) -> str:
        """The record's own text is kept, so that its numbers and escapes stay as they were."""
        if values:
            own = record[:-1].rstrip()
            figures = (repr(value) if math.isfinite(value) else "null" for value in values)
            new = ", ".join(map("{}: {}".format, keys, figures))
            record = f"{own}{', ' * (own != '{')}{new}}}"
        return record if is_list else on_one_line(record) + "\n"

    return Passage(_parts(records()), _writer(line, *("[\n", ",\n", "\n]\n") * is_list))


def _table(raw: Raw, field: str | None, usual: str, added: list[str]) -> Passage:
    table = table_records(raw.lines(), raw.name, field, usual)
    separator = table.separator or usual
    _require_new(added, table.names, raw.name)

    def joined(cells: list[str]) -> str:
        csv.writer(text := io.StringIO(), delimiter=separator).writerow(cells)
        return text.getvalue().removesuffix("\r\n")

    def line(record: str, values: Sequence[float]) -> str:
        return separator.join([record, *_cells(values)]) + "\n"

    # A row is written anew only if more cells could not just follow it.
    def as_written(cells: list[str], written: list[str], is_even: bool) -> str:
        is_kept = not added or (is_even and table.separator)
        return "\n".join(written).lstrip("\ufeff") if is_kept else joined(cells)

    records = ((as_written(*row[1:]), row[0]) for row in table.rows)
    above = table.above
    if above and added:
        above = [*above[:-1], joined([*table.names, *added])]
    return Passage(_parts(records), _writer(line, "".join(f"{one}\n" for one in above)))


def _lines(raw: Raw, added: list[str]) -> Passage:
    """Lines have no columns, so the new ones go first, as they would with `paste`."""

    def line(record: str, values: Sequence[float]) -> str:
        return "\t".join([*_cells(values), record]) + "\n"

    lines = (line.removeprefix("\ufeff") for line in raw.lines())
    head = "\t".join([*added, "text\n"]) if added else ""
    return Passage(_parts((line, line) for line in lines), _writer(line, head))


def _parquet(raw: Raw, field: str | None, added: Mapping[str, type]) -> Passage:
    with parquet_file(raw.content) as source:
        schema = source.schema_arrow
    column = field_column(schema.names, field, raw.name)
    _require_new(list(added), schema.names, raw.name)

    def parts() -> Iterator[Part]:
        read = 0
        with parquet_file(raw.content) as source:
            for batch in source.iter_batches(_ROWS_AT_A_TIME, use_threads=False):
                values = batch_values(batch.select([column]), str(field), raw.name, schema.names)
                place = f"{raw.name}, row"
                texts = [_text(value, place, read := read + 1) for value in values]
                yield Part(batch, texts)

    def write(file: BinaryIO, verdicts: Iterable[Verdict]) -> None:
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter

        new = [pa.field(name, pa.from_numpy_dtype(kind)) for name, kind in added.items()]
        wider = pa.schema([*schema, *new], schema.metadata)
        with ParquetWriter(file, wider, compression="zstd") as writer:
            held, size = [], 0
            for batch, columns, kept in verdicts:
                arrays = [*batch.columns, *(pa.array(one, from_pandas=True) for one in columns)]
                held.append(pa.record_batch(arrays, schema=wider).filter(kept))
                if (size := size + held[-1].nbytes) > _BYTES_OF_A_ROW_GROUP:
                    writer.write_table(pa.Table.from_batches(held))
                    held, size = [], 0
            writer.write_table(pa.Table.from_batches(held, wider))

    return Passage(parts(), write)

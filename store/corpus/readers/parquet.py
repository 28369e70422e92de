"""Parquet, through pyarrow."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

from ...errors import InputError, install_advice
from ...files.content import Content
from ...files.paths import label
from .fields import Row, column_of, field_error, matching, nested, object_rows

# The format's mark, and the first byte of the Thrift structure that follows it.
MAGIC = b"PAR1\x15"

_BATCH_ROWS = 1024


@contextmanager
def parquet_file(content: Content, kind: str = "Parquet") -> Iterator[Any]:
    """Open a local or remote file with pyarrow. An error says that it cannot be read as `kind`."""
    name = label(content.path)
    if content.size is None:
        raise InputError(f"Parquet cannot be read from {name}, which is a stream. Save it first.")
    try:
        from pyarrow import ArrowException
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise InputError(
            f"{name} is a Parquet file, which needs pyarrow. {install_advice('parquet')}"
        ) from None
    try:
        with (
            content.whole_file() as raw,
            ParquetFile(raw, buffer_size=1 << 20, pre_buffer=False) as file,
        ):
            yield file
    except (ArrowException, OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {name} as {kind}: {error}. If it is cut short, fetch it again."
        ) from error


def parquet_rows(content: Content, field: str | None, others: Sequence[str]) -> Iterator[Row]:
    name = label(content.path)
    with parquet_file(content) as file:
        names = file.schema_arrow.names
        column = field_column(names, field, name)
        wanted = [
            (_columns(names, other) or [names[column_of(names, other, name)]])[0]
            for other in others
        ]
        columns, beside = list({column, *wanted}), list(set(wanted))

        def pairs(batch: Any) -> Iterator[tuple[Any, Any]]:
            records = batch.select(beside).to_pylist() if beside else [{}] * len(batch)
            values = batch_values(batch.select([column]), str(field), name, names)
            return zip(records, values, strict=True)

        batches = file.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False)
        found = chain.from_iterable(map(pairs, batches))
        objects = ((number, *pair) for number, pair in enumerate(found, 1))
        yield from object_rows(objects, f"{name}, row", others)


def _columns(names: list[str], field: str) -> list[str]:
    return matching(names, field) or matching(names, field.split(".")[0])


def field_column(names: list[str], field: str | None, name: str) -> str:
    """The column that is the field, or holds it."""
    columns = field and _columns(names, field)
    if not columns:
        raise field_error(name, "a Parquet table", field, names)
    return columns[0]


def batch_values(batch: Any, field: str, name: str, names: list[str]) -> Iterator[Any]:
    """The field in each row of its one column, or `...` where what should hold it is null."""
    for row in batch.to_pylist():
        try:
            yield nested(row, field)
        except KeyError:
            if (outer := next(iter(row.values()))) is not None:
                inner = list(outer) if isinstance(outer, dict) else names
                raise field_error(name, "a Parquet table", field, inner) from None
            yield ...

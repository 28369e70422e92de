"""Parquet, through pyarrow."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import tee
from typing import Any

from ...errors import InputError
from ...files.content import Content
from ...files.paths import label
from .fields import Row, field_error, matching, object_rows, other_field_error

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
            f"{name} is a Parquet file, which needs pyarrow. Run `pip install pyarrow`."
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

        def column(field: str) -> list[str]:
            return (matching(names, field) or matching(names, field.split(".")[0]))[:1]

        if field is None or not column(field):
            raise field_error(name, "a Parquet table", field, names)
        for other in others:
            if not column(other):
                raise other_field_error(name, other, names)
        columns = list(dict.fromkeys(column(one)[0] for one in (field, *others)))
        batches = file.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False)
        rows, again = tee(row for batch in batches for row in batch.to_pylist())
        found = object_rows(enumerate(rows, 1), f"{name}, row", field, others)
        for (text, values), row in zip(found, again, strict=True):
            if text is None and (outer := row[columns[0]]) is not None:
                inner = list(outer) if isinstance(outer, dict) else names
                raise field_error(name, "a Parquet table", field, inner)
            yield text, values

"""Counts as a Parquet table: `w1` … `wN`, null past an n-gram's end, and `count`."""

from collections.abc import Iterable, Iterator
from itertools import count, takewhile
from typing import Any, BinaryIO

import numpy as np

from ...corpus.readers.parquet import parquet_file
from ...counting.tallies import Tally
from ...database.read.word_table import WordTable
from ...errors import InputError, OptionError, install_advice
from ...files.content import Content
from ...files.paths import label
from ...ingest.count_rows import Rows
from ...runtime.memory import Budget
from ...text.storable import first_unstorable


def _arrow() -> Any:
    try:
        import pyarrow
        import pyarrow.compute
        import pyarrow.parquet
    except ImportError:
        raise OptionError(f"Parquet needs pyarrow. {install_advice('parquet')}") from None
    return pyarrow


def parquet_rows(content: Content, budget: Budget) -> Iterator[Rows]:
    """Yield the rows of a table of counts, in blocks that fit the `budget`."""
    name = label(content.path)
    with parquet_file(content, "a Parquet table of words and whole counts") as file:
        columns, first = _columns(file.schema_arrow.names, name), 1
        size = budget.block_size(len(columns))
        for batch in file.iter_batches(size, columns=columns, use_threads=False):
            yield _rows([batch[column] for column in columns], name, first)
            first += len(batch)


def _columns(names: list[str], name: str) -> list[str]:
    known = {column.strip().lower(): column for column in names}
    wanted = [*takewhile(known.__contains__, (f"w{place}" for place in count(1))), "count"]
    if len(wanted) < 2 or "count" not in known or len(known) < len(names):
        raise InputError(
            f"{name} has the columns {', '.join(names[:20])}. A table of counts needs w1, w2 and "
            "so on for the words, and count, each once. Rename them; to count text, use `ingest`."
        )
    return [known[column] for column in wanted]


def _rows(columns: list[Any], name: str, first: int) -> Rows:
    arrow = _arrow()
    *spelled, amounts = columns
    places = np.arange(first, first + len(amounts))
    counts = amounts.cast(arrow.int64()).fill_null(-1).to_numpy()
    coded = arrow.concat_arrays([c.cast(arrow.large_string()) for c in spelled]).dictionary_encode()
    words = coded.dictionary.to_pylist()
    pieces = coded.indices.fill_null(-1).to_numpy().reshape(len(spelled), -1)
    is_word = pieces >= 0
    unusable = [number for number, w in enumerate(words) if not w or first_unstorable(w) >= 0]
    faults = {
        "the count is missing or negative": counts < 0,
        "a word is missing": ~is_word[0] | (is_word[1:] > is_word[:-1]).any(axis=0),
        "a word is empty or holds a NUL character": np.isin(pieces, unusable).any(axis=0),
    }
    for fault, has_it in faults.items():
        if has_it.any():
            raise InputError(
                f"{name}, row {places[has_it][0]}: {fault}. Each row needs a count, and words from "
                "w1 on, with nulls after them."
            )
    lengths = is_word.sum(axis=0, dtype=np.int32)
    return Rows(words, 0, pieces.T[is_word.T], lengths, counts, places, "row")


def write_parquet(file: BinaryIO, words: WordTable, tallies: Iterable[Tally], order: int) -> None:
    """Write `tallies` of up to `order` words to `file`, spelling their ids with `words`."""
    arrow = _arrow()
    buffers = arrow.py_buffer(words.offsets), arrow.py_buffer(words.letters)
    spellings = arrow.LargeStringArray.from_buffers(len(words.offsets) - 1, *buffers)
    fields = [(f"w{place}", arrow.string()) for place in range(1, order + 1)]
    schema = arrow.schema([*fields, ("count", arrow.int64())])
    with arrow.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for *ngrams, counts in tallies:
            columns = [spellings.take(ids).cast(arrow.string()) for ids in ngrams]
            columns += [arrow.nulls(len(counts), arrow.string())] * (order - len(ngrams))
            writer.write_batch(arrow.record_batch([*columns, arrow.array(counts)], schema=schema))

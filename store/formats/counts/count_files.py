"""Count files in and out: which files hold counts, and which reader or writer each needs."""

import os
import re
from collections.abc import Iterator

from ...corpus.readers.parquet import MAGIC
from ...counting.tallies import Tally
from ...database.handle import Database
from ...database.read.word_table import read_word_table
from ...database.tables.counts import count_pages
from ...errors import InputError, OptionError
from ...files.content import Content
from ...files.decoding import OnRead
from ...files.discovery import Input
from ...files.outputs import access_of, compressing, replacing
from ...files.paths import PathLike, label
from ...ingest.count_rows import Rows
from ...runtime.memory import Budget
from .parquet import parquet_rows, write_parquet
from .records import list_text

LIST_FORMATS = ("word-count", "count-word", "rank-word-count", "rank-count-word")
IMPORT_FORMATS = ("auto", "counts", "web1t", "google-books", "parquet", *LIST_FORMATS)
EXPORT_FORMATS = ("counts", "csv", "tsv", "parquet")

# What Google's collections have beside their counts: totals, indexes and notes.
_NO_COUNTS = re.compile(
    r"[/\\](1gms[/\\]total|\dgm\.idx|(googlebooks-[\w-]+-)?totalcounts-\d+(\.txt)?|readme(\.\w+)?)$",
    re.IGNORECASE,
)


def require_format(format: str, known: tuple[str, ...]) -> None:
    if format not in known:
        raise OptionError(f"Unknown format {format!r}. Use one of {', '.join(known)}.")


def count_files(found: list[Input]) -> tuple[list[Input], list[str]]:
    """Tell the files to read from those that came along with them, and are only named."""
    places = {file.real for file in found}
    files, ignored = [], []
    for file in found:
        folder, name = os.path.split(file.real)
        # Web 1T lists its unigrams twice, the second time sorted by count.
        twin = name.replace("vocab_cs", "vocab")
        is_repeat = twin != name and os.path.join(folder, twin) in places  # noqa: PTH118
        if is_repeat or (len(found) > 1 and _NO_COUNTS.search(file.real)):
            ignored.append(label(file.path))
        else:
            files.append(file)
    return files, ignored


def _is_parquet(content: Content, format: str) -> bool:
    if content.starts_with(b"SQLite format 3\0"):
        raise InputError(
            f"{label(content.path)} is a SQLite database, not a count file. To add another store, "
            "use `merge`."
        )
    is_named = content.path.lower().endswith((".parquet", ".pq"))
    return format == "parquet" or (format == "auto" and (is_named or content.starts_with(MAGIC)))


def read_rows(
    content: Content,
    encoding: str,
    format: str,
    on_read: OnRead,
    by_year: bool,
    *,
    budget: Budget,
    skipped: list[str],
) -> Iterator[Rows]:
    """Yield a file's rows, and add to `skipped` the places of its titles and totals."""
    if _is_parquet(content, format):
        return parquet_rows(content, budget)
    from .text import parsed, text_rows

    chunks = list_text(content, encoding, on_read)
    batches = parsed(chunks, label(content.path), format, budget, skipped, by_year=by_year)
    return text_rows(batches, budget)


def longest_ngram(file: Input, encoding: str, format: str, budget: Budget) -> int:
    from .text import parsed

    content = file.content(hold=False)
    batches = (
        parquet_rows(content, budget)
        if _is_parquet(content, format)
        else parsed(list_text(content, encoding), label(file.path), format, budget, [])
    )
    return max((int(batch.lengths.max(initial=0)) for batch in batches), default=0)


def export_counts(database: Database, path: PathLike, format: str, order: int) -> list[int]:
    written, access = [0] * order, access_of(database.pool.path)
    with database.reading() as connection:

        def tallies() -> Iterator[Tally]:
            for n in range(1, order + 1):
                for tally in count_pages(connection, database.tables(n)):
                    written[n - 1] += tally.shape[1]
                    yield tally

        words = read_word_table(connection)
        if format == "parquet":
            with replacing(path, access=access) as file:
                write_parquet(file, words, tallies(), order)
        else:
            from .text import write_text

            with compressing(path, access=access) as file:
                write_text(file, words, tallies(), format)
    return written

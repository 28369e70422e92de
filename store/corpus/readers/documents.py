"""Telling a file's format, and reading it into passages."""

import os
from collections.abc import Iterator
from itertools import chain

from ...files.content import Content
from ...files.decoding import OnRead, decode, decompressor
from ...files.paths import label
from ...text.lines import Line, split_lines
from ...text.marks import Text
from ...text.passages import sentence_parts
from ...text.tokenizers import Tokenizer
from ..parallel import ParallelTokenizer
from .json_records import json_texts, looks_like_json
from .options import ReadOptions
from .parquet import MAGIC, parquet_texts
from .tables import looks_like_table, table_texts

_SUFFIXES = {
    **dict.fromkeys([".jsonl", ".ndjson", ".jsonlines", ".json"], "jsonl"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".tsv", ".tab"], "tsv"),
    ".csv": "csv",
}


class Document:
    """One pass over a file. Once it is done, `notes` says what the user may not expect."""

    def __init__(
        self, content: Content, reading: ReadOptions, on_read: OnRead | None = None
    ) -> None:
        self._content = content
        self._field = reading.field
        self._name = label(content.path)
        self._chunks = decode(content, reading.encoding or "utf-8", on_read)
        self.format = reading.format or self._format_by_name() or self._format_by_content()
        self.notes: list[str] = []

    def passages(
        self, tokenizer: Tokenizer, parallel: ParallelTokenizer | None = None
    ) -> Iterator[bytes]:
        parallel = parallel or ParallelTokenizer(tokenizer, 1)
        if self.format == "text":
            return parallel.text_passages(self._chunks, self._name)
        return parallel.passages(sentence_parts(tokenizer, self._texts()))

    def texts(self) -> Iterator[Text]:
        """Yield the file's text: each `Line` of plain text, or else its paragraphs or records."""
        if self.format != "text":
            return self._texts()
        return (Line(line.removeprefix("\ufeff")) for line in split_lines(self._chunks, self._name))

    def _format_by_name(self) -> str | None:
        stem, suffix = os.path.splitext(self._content.path.lower())
        return _SUFFIXES.get(os.path.splitext(stem)[1] if decompressor(suffix) else suffix)

    def _format_by_content(self) -> str:
        if self._content.starts_with(MAGIC):
            return "parquet"
        head = next(self._chunks, "")
        self._chunks = chain([head], self._chunks)
        if looks_like_json(head):
            return "jsonl"
        # Among files, a field may be meant for the others. A stream is alone.
        is_meant = self._field is not None and self._content.size is None
        return "csv" if is_meant or looks_like_table(head, self._field) else "text"

    def _texts(self) -> Iterator[Text]:
        lines = split_lines(self._chunks, self._name)
        texts: Iterator[Text | None]
        if self.format == "parquet":
            texts = parquet_texts(self._content, self._field)
        elif self.format == "jsonl":
            texts = json_texts(lines, self._name, self._field)
        else:
            texts = table_texts(lines, self._name, self._field, ",\t"[self.format == "tsv"])
        lacking, has_text = 0, False
        for text in texts:
            lacking += text is None
            if text:
                has_text = True
                yield text
        if lacking:
            self.notes.append(
                f"{self._name}: records skipped for having no field {self._field!r}: {lacking:,}."
            )
        if not has_text:
            self.notes.append(f"{self._name}: no record has any text.")

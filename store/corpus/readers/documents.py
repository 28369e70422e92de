"""Reading a file of any format into texts, and those into passages."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, tee
from operator import itemgetter
from typing import NamedTuple

from ...errors import InputError
from ...files.archives import is_archive
from ...files.content import Content
from ...files.decoding import OnRead, decoded, decompressed
from ...files.kinds import looks_binary, require_no_binary
from ...files.paths import label
from ...files.refusals import NulError, UndecodableError
from ...text.layout import looks_like_prose
from ...text.lines import Line, Paragraph, split_lines
from ...text.marks import Text
from ...text.passages import sentence_parts
from ...text.tokenizers import Tokenizer
from ..parallel import ParallelTokenizer
from . import annotated, markup, recognising
from .fields import Row
from .json_records import json_rows
from .options import BINARY_FORMATS, PROSE_FORMATS, RECORD_FORMATS, STRIPPED_FORMATS, ReadOptions
from .paragraphs import whole
from .parquet import parquet_rows
from .subtitles import subtitle_paragraphs
from .tables import has_utterance_ids, table_columns, without_id

_MARKUP_READERS = {
    "html": markup.html_paragraphs,
    "markdown": markup.markdown_paragraphs,
    "rtf": markup.rtf_paragraphs,
}
_with_sentences = lru_cache(Tokenizer.with_sentences)


def stripped(text: str, markup: str, name: str) -> str:
    return "\n\n".join(_MARKUP_READERS[markup](text, name))


class Raw(NamedTuple):
    """A file as it is written. Text has `chunks`, of which `head` is the first."""

    name: str
    content: Content
    head: str
    chunks: Iterator[str]
    whole_bytes: Callable[[], bytes]

    def lines(self) -> Iterator[str]:
        return split_lines(self.chunks, self.name)

    @property
    def is_json_list(self) -> bool:
        return self.head.lstrip("\ufeff \t\n").startswith("[")


class Document:
    """One pass over a file. Once it is done, `notes` says what the user may not expect."""

    def __init__(
        self, content: Content, reading: ReadOptions, on_read: OnRead | None = None
    ) -> None:
        self._content, self._reading = content, reading
        self._name = label(content.path)
        self.notes: list[str] = []
        blocks = decompressed(content, on_read)
        first = next(blocks, b"")
        self._blocks = chain([first], blocks)
        format = reading.format or recognising.format_by_name(content.path, reading)
        if format not in BINARY_FORMATS and not reading.keeps_markup:
            found = None if is_archive(content.path) else recognising.binary_format(first)
            if not found:
                require_no_binary(first, self._name)
            format = found or format
        elif not format and recognising.binary_format(first) == "parquet":
            format = "parquet"
        self.format = format if format in BINARY_FORMATS else self._decode(first, format)

    def _decode(self, first: bytes, format: str | None) -> str:
        """Begin to decode a file that is text, and return its format."""
        reading = self._reading
        encoding = reading.encoding or "utf-8"
        if encoding == "utf-8" and (format or b"<" in first[:64]):
            start = first[:4096].decode(errors="replace")
            kind = format or recognising.markup_format(start, reading)
            if kind in ("html", "xml"):
                encoding = recognising.declared_encoding(first) or encoding
        self.encoding = encoding
        chunks = decoded(self._blocks, self._name, encoding)
        try:
            self._head = next(chunks, "")
        except (UndecodableError, NulError):
            if not looks_binary(first):
                raise
            raise InputError(
                f"{self._name} is binary data of an unknown kind, not text. Save its text as .txt. "
                "To leave it out of a folder, use --exclude."
            ) from None
        self._chunks: Iterator[str] = chain([self._head], chunks)
        is_stream = self._content.size is None
        return format or recognising.text_format(self._head, reading, is_stream=is_stream)

    def sentence_rule(self, tokenizer: Tokenizer) -> str:
        """Give "lines" or "prose", by the file's start. Under "auto", each record is told alone."""
        if tokenizer.name == "whitespace" or self.format in ("conllu", "tagged"):
            return "lines"
        if (rule := self._reading.sentences or tokenizer.sentences) != "auto":
            return rule
        if self.format != "text":
            return "auto" if self.format in RECORD_FORMATS else "prose"
        return "prose" if not self._reading.skip_ids and looks_like_prose(self._head) else "lines"

    def decided(self, tokenizer: Tokenizer) -> ReadOptions:
        """Settle the format and the rule. Under these options a slice is read as the whole is."""
        rule = self.sentence_rule(tokenizer)
        self._reading = self._reading._replace(format=self.format, sentences=rule)
        return self._reading

    def passages(
        self, tokenizer: Tokenizer, parallel: ParallelTokenizer | None = None
    ) -> Iterator[bytes]:
        tokenizer = _with_sentences(tokenizer, self.sentence_rule(tokenizer))
        parallel = parallel or ParallelTokenizer(tokenizer, 1)
        if self.format == "text" and not self._reading.skip_ids:
            self._note_ids()
            return parallel.text_passages(self._chunks, self._name, tokenizer)
        return parallel.passages(sentence_parts(tokenizer, self.texts()), tokenizer)

    @property
    def raw(self) -> Raw:
        """For a pass that takes more of the file than its text."""
        head, chunks = (
            ("", iter(())) if self.format in BINARY_FORMATS else (self._head, self._chunks)
        )
        return Raw(self._name, self._content, head, chunks, self._bytes)

    def texts(self, *, keep_blank: bool = False) -> Iterator[Text]:
        """Yield the file's text: each `Line` of plain text, or else its paragraphs or records.

        With `keep_blank`, a record that has no text gives an empty string.
        """
        if self.format != "text":
            texts = self._noting_gaps(self._read(), keep_blank and self.format in RECORD_FORMATS)
            if self.format in RECORD_FORMATS:
                return texts
            return (Paragraph(text) if isinstance(text, str) else text for text in texts)
        lines = (line.removeprefix("\ufeff") for line in self._lines())
        return map(Line, map(without_id, lines) if self._reading.skip_ids else lines)

    def rows(self) -> Iterator[Row]:
        """Yield each record's text, and the values of the other fields that were asked for."""
        rows, again = tee(self._rows(self._reading.other_fields))
        texts = self._noting_gaps(map(itemgetter(0), rows), keep_blank=True)
        for text, (written, values) in zip(texts, again, strict=True):
            yield None if written is None else text, values

    def _rows(self, others: list[str]) -> Iterator[Row]:
        name, field = self._name, self._reading.field
        if self.format == "jsonl":
            return json_rows(self._lines(), name, field, others)
        if self.format == "parquet":
            return parquet_rows(self._content, field, others)
        if self.format == "xlsx":
            from .spreadsheets import xlsx_rows

            return xlsx_rows(self._bytes(), name, field, others)
        return table_columns(self._lines(), name, field, others, ",\t"[self.format == "tsv"])

    def _read(self) -> Iterator[Text | None]:
        """None stands for a record that lacks the field."""
        from . import pdf, xml_text  # Most programs need none of them.

        name, field = self._name, self._reading.field
        match self.format:
            case format if format in RECORD_FORMATS:
                yield from map(itemgetter(0), self._rows([]))
            case "docx":
                yield from xml_text.docx_paragraphs(self._bytes(), name)
            case "pdf":
                yield from pdf.pdf_paragraphs(self._bytes(), name)
            case "xml":
                yield from xml_text.xml_paragraphs(self._chunks, name, field)
            case "srt" | "vtt":
                yield from subtitle_paragraphs(self._lines(), name)
            case "conllu":
                yield from annotated.conllu_sentences(self._lines(), name, field)
            case "tagged":
                yield from annotated.tagged_sentences(self._lines(), name, field, self._head)
            case _:
                yield from _MARKUP_READERS[self.format]("".join(whole(self._chunks, name)), name)

    def _noting_gaps(self, texts: Iterable[Text | None], keep_blank: bool) -> Iterator[Text]:
        strip = self._reading.strip if self.format in STRIPPED_FORMATS else None
        lacking, has_text = 0, False
        for text in texts:
            lacking += text is None
            if strip and isinstance(text, str):
                text = stripped(text, strip, self._name)
            if text:
                has_text = True
                yield text
            elif keep_blank:
                yield ""
        if lacking:
            self.notes.append(
                f"{self._name}: records skipped for having no field {self._reading.field!r}: "
                f"{lacking:,}."
            )
        if not has_text:
            part = "paragraph" if self.format in PROSE_FORMATS else "record"
            self.notes.append(f"{self._name}: no {part} has any text.")

    def _note_ids(self) -> None:
        if not self._content.start and has_utterance_ids(self._head):
            self.notes.append(
                f"{self._name}: each line starts with an id, which was counted as a word. To "
                "leave it out, give --skip-ids."
            )

    def _lines(self) -> Iterator[str]:
        return split_lines(self._chunks, self._name)

    def _bytes(self) -> bytes:
        return b"".join(whole(self._blocks, self._name))

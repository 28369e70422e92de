"""Telling a file's format by its name, or else by how it starts."""

import re

from ...files.decoding import decompressor
from .annotated import tag_separator
from .json_records import looks_like_json
from .options import ReadOptions
from .parquet import MAGIC
from .subtitles import TIMES
from .tables import has_id_column, looks_like_table

_SUFFIXES = {
    f".{suffix}": format
    for format, suffixes in {
        "jsonl": "jsonl ndjson jsonlines json",
        "parquet": "parquet pq",
        "csv": "csv",
        "tsv": "tsv tab",
        "xlsx": "xlsx xlsm",
        "html": "html htm xhtml",
        "xml": "xml tei rss atom",
        "markdown": "md markdown mdown mkd",
        "rtf": "rtf",
        "docx": "docx docm",
        "pdf": "pdf",
        "srt": "srt",
        "vtt": "vtt",
        "conllu": "conllu",
    }.items()
    for suffix in suffixes.split()
}
_PLAIN_RECORDS = ("jsonl", "csv", "tsv", "parquet")
_BINARY_STARTS = {
    "parquet": re.compile(re.escape(MAGIC)),
    "pdf": re.compile(rb"%PDF-\d\.\d\s*[\r\n%]"),
    "docx": re.compile(rb"PK\x03\x04.*word/document2?\.xml", re.DOTALL),
    "xlsx": re.compile(rb"PK\x03\x04.*xl/(workbook\.xml|worksheets/)", re.DOTALL),
}
_PROLOGUE = r"(?:\s*+<(?:\?xml[^>]*|!--.*?--)>)*+\s*+"
_TEXT_STARTS = {
    "html": re.compile(_PROLOGUE + r"<(!doctype\s+html|html|head|body)[\s>]", re.I | re.DOTALL),
    "xml": re.compile(r"\s*<(\?xml\s|TEI[\s>.]|teiCorpus[\s>])"),
    "rtf": re.compile(r"\s*\{\\rtf\d"),
    "vtt": re.compile(r"\s*WEBVTT\b"),
    "srt": re.compile(rf"\s*\d+[ \t]*\n{TIMES}"),
    "conllu": re.compile(r"(?:#.*\n|[ \t]*\n)*+1(-\d+)?(\t[^\t\n]+){9}\n"),
}
_DECLARED_ENCODING = re.compile(
    rb"""<(?:\?xml[^>]*encoding|meta[^>]*charset)\s*=\s*["']?\s*([\w:.-]+)""", re.IGNORECASE
)
_DECLARING_BYTES = 2048


def format_by_name(path: str, reading: ReadOptions) -> str | None:
    name = (path.rpartition(".")[0] if decompressor(path) else path).lower()
    format = _SUFFIXES.get(name[name.rfind(".") :])
    return format if format in _PLAIN_RECORDS or not reading.keeps_markup else None


def binary_format(head: bytes) -> str | None:
    return next((format for format, start in _BINARY_STARTS.items() if start.match(head)), None)


def markup_format(head: str, reading: ReadOptions) -> str | None:
    formats = (format for format, start in _TEXT_STARTS.items() if start.match(head))
    return None if reading.keeps_markup else next(formats, None)


def text_format(head: str, reading: ReadOptions, *, is_stream: bool) -> str:
    field = reading.field
    if looks_like_json(head):
        return "jsonl"
    if format := markup_format(head, reading):
        return format
    if not reading.keeps_markup:
        if reading.skip_ids:
            return "text"
        if has_id_column(head, field):
            return "tsv"
        if tag_separator(head):
            return "tagged"
    # Among files, a field may be meant for the others. A stream is alone.
    return "csv" if (field is not None and is_stream) or looks_like_table(head, field) else "text"


def declared_encoding(head: bytes) -> str | None:
    """The encoding that an HTML or XML file says it has."""
    import webencodings

    found = _DECLARED_ENCODING.search(head, 0, _DECLARING_BYTES)
    declared = found and webencodings.lookup(found[1].decode())
    # Bytes in which the declaration could be read are not UTF-16, whatever it says.
    if not declared or declared.name.startswith(("utf-16", "x-user", "replacement")):
        return None
    return str(declared.codec_info.name)

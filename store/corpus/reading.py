"""Reading files for scoring and tuning, as ingest reads them."""

from collections.abc import Iterator

from ..files import decoding
from ..files.paths import PathLike
from ..text.lines import MAX_LINE_CHARACTERS
from ..text.marks import Text
from .readers.documents import Document, ReadOptions


def read_lines(
    path: PathLike,
    encoding: str | None = None,
    *,
    longest: int = MAX_LINE_CHARACTERS,
    format: str | None = None,
    field: str | None = None,
) -> Iterator[Text]:
    """Yield the text of a file, read as ingest reads it. `-` is standard input."""
    options = ReadOptions(encoding, format, field).checked()
    document = Document(decoding.named_content(path), options)
    if document.format == "text":
        return decoding.split_lines(document._chunks, str(path), longest)
    return document._texts()

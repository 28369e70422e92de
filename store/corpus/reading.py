"""Reading files for scoring and tuning, as ingest reads them."""

from collections.abc import Iterator

from ..files.decoding import named_content
from ..files.discovery import Patterns, find_inputs
from ..files.paths import PathLike
from ..text.marks import Text
from .readers.documents import Document
from .readers.options import ReadOptions


def read_lines(
    path: PathLike,
    encoding: str | None = None,
    *,
    field: str | None = None,
    format: str | None = None,
    strip: str | None = None,
    skip_ids: bool | None = None,
    sentences: str | None = None,
    include: Patterns = (),
    exclude: Patterns = (),
) -> Iterator[Text]:
    """Yield a file's lines, records or paragraphs, read as ingest reads them."""
    options = ReadOptions(encoding, format, field, strip, skip_ids, sentences).checked()
    for file in find_inputs(path, include, exclude):
        named_content(file.path)
        yield from Document(file.content(), options).texts()

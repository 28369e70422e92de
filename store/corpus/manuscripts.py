"""Reading files that are to be corrected, so that they can be written back as they were."""

from collections.abc import Container, Iterator
from functools import partial
from typing import NamedTuple

from ..files.content import Content
from ..files.decoding import decode, decompressed
from ..files.paths import PathLike, label
from ..text.lines import MAX_LINE_CHARACTERS, Paragraph, within_line_limit
from .readers.documents import Document
from .readers.markup import markdown_code_lines
from .readers.paragraphs import whole
from .reading import TextFiles

# In these a word is changed where it stands. Of any other format there is only the text.
_EDITED_IN_PLACE = ("text", "markdown", "html", "xml", "srt", "vtt")
_MARK = "\ufeff"
# The mark of UTF-32 starts as that of UTF-16 does.
_MARKED_ENCODINGS = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


class Manuscript(NamedTuple):
    """A file, or a record of one: the `text` that ingest would read, and the `source` it is in."""

    file: str
    record: int | None
    text: str
    source: str
    encoding: str = "utf-8"
    code_lines: Container[int] = ()


def manuscripts(path: PathLike, files: TextFiles) -> Iterator[Manuscript]:
    """Yield each file that can be edited in place, and each record or paragraph of the others."""
    for file in files.inputs[path]:
        name, content = label(file.path), _rereadable(file.content())
        document = Document(content, files.options)
        if len(files.inputs[path]) == 1:
            files.options.require_used([document.format])
        items = document.texts(keep_blank=True)
        texts = (item if isinstance(item, str) else " ".join(item) for item in items)
        if document.format not in _EDITED_IN_PLACE:
            yield from (Manuscript(name, n, text, f"{text}\n") for n, text in enumerate(texts, 1))
            continue
        source, encoding = _exact_text(content, document.encoding)
        if document.format != "text":
            text: str = Paragraph("\n\n".join(texts))
        else:
            text = "\n".join(texts) if files.options.skip_ids else source
        is_markdown = document.format == "markdown"
        code_lines = markdown_code_lines(source.removeprefix(_MARK)) if is_markdown else ()
        yield Manuscript(name, None, text, source, encoding, code_lines)


def _rereadable(content: Content) -> Content:
    if content.size is not None:
        return content
    with content.opened() as stream:
        blocks = whole(iter(partial(stream.read, 1 << 20), b""), label(content.path))
    return content._replace(held=b"".join(blocks))


def _exact_text(content: Content, encoding: str) -> tuple[str, str]:
    """With its byte order mark and line ends, and the encoding that gives its bytes again."""
    chunks = decode(content, encoding, newline="")
    text = "".join(within_line_limit(chunks, label(content.path), MAX_LINE_CHARACTERS))
    start = next(decompressed(content), b"")
    for marked in _MARKED_ENCODINGS:
        if start.startswith(_MARK.encode(marked)):
            return _MARK + text.removeprefix(_MARK), marked
    return text, encoding

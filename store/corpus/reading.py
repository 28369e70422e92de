"""Reading files for scoring and tuning, as ingest reads them."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from typing import Any

from ..files.decoding import named_content
from ..files.discovery import Input, Patterns, find_inputs
from ..files.paths import PathLike
from ..files.sqlite_files import belongs_to_database
from ..runtime.warning import warn
from ..text.lines import Paragraph, Split, split_lines
from ..text.marks import Text
from ..text.tokenizers import Tokenizer
from .readers.documents import Document
from .readers.options import ReadOptions

_CHUNK_LINES = 256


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
    tokenizer: Tokenizer | None = None,
) -> Iterator[Text]:
    """Yield a file's lines, records or paragraphs, for a model to read as ingest would.

    A blank line, or a record with no text, gives an empty string. Text that its file has already
    split into words, as CoNLL-U has, gives lists of tokens.

    Args:
        path: A file, folder, archive, glob pattern or URL. `-` is standard input.
        encoding, field, format, strip, skip_ids, sentences, include, exclude: As for
            `Store.ingest_files`.
        tokenizer: A model's `tokenizer`, by which to find the sentences at once. Plain text that
            is prose then gives its sentences, and not its lines. Without it they are found when a
            model reads the items, which one made with `sentences="lines"` never does.

    >>> from pathlib import Path
    >>> _ = Path("pets.csv").write_text("id,text\\n1,the cat sat\\n2,the dog ran\\n")
    >>> list(read_lines("pets.csv", field="text"))
    ['the cat sat', 'the dog ran']
    """
    options = ReadOptions(encoding, format, field, strip, skip_ids, sentences)
    return TextFiles([path], include, exclude, **options._asdict()).texts(path, tokenizer)


class TextFiles:
    """The files at some paths, and how to read them. `options` are those of `ReadOptions`."""

    def __init__(
        self,
        paths: Iterable[PathLike],
        include: Patterns = (),
        exclude: Patterns = (),
        **options: Any,
    ) -> None:
        self.options = ReadOptions(**options).checked()
        self.inputs = {
            path: list(filter(_is_text, find_inputs(path, include, exclude))) for path in paths
        }
        files = list(chain.from_iterable(self.inputs.values()))
        self._is_alone = len(files) == 1
        if not self._is_alone and all(file.status for file in files):
            self.options.require_used(Document(one.content(), self.options).format for one in files)

    def documents(self, path: PathLike) -> Iterator[Document]:
        for file in self.inputs[path]:
            document = Document(file.content(), self.options)
            if self._is_alone:
                self.options.require_used([document.format])
            yield document
            for note in document.notes:
                warn(note)

    def texts(self, path: PathLike, tokenizer: Tokenizer | None) -> Iterator[Text]:
        """The items of `read_lines`."""
        return chain.from_iterable(self._parts(path, tokenizer))

    def _parts(self, path: PathLike, tokenizer: Tokenizer | None) -> Iterator[Iterable[Text]]:
        follows_lines = False
        for document in self.documents(path):
            if tokenizer:
                yield with_sentences_found(document, tokenizer)
                continue
            # Or two files would be told together, and a sentence might run on into the next.
            yield [""] * (follows_lines and document.format == "text")
            follows_lines = document.format == "text"
            yield _marked(document, self.options)


def _is_text(file: Input) -> bool:
    """A database is passed over in a folder, and refused if it was named."""
    if file.url or file.member:
        return True
    return not belongs_to_database(file.path) if file.below else bool(named_content(file.path))


def _marked(document: Document, options: ReadOptions) -> Iterator[Text]:
    """Give the items the types by which a tokenizer knows what was asked of their sentences."""
    texts = document.texts(keep_blank=True)
    if options.sentences == "prose":
        if document.format == "text":
            runs = groupby(map(str, texts), lambda line: bool(line.strip()))
            texts = ("\n".join(run) for has_text, run in runs if has_text)
        return (Paragraph(text) if isinstance(text, str) else text for text in texts)
    if options.sentences == "lines" or (options.skip_ids and document.format == "text"):
        return (Split(text) if isinstance(text, str) else text for text in texts)
    return texts


def with_sentences_found(
    document: Document, tokenizer: Tokenizer, *, by_line: bool = False
) -> Iterator[Text]:
    """Yield a document's items, each with a sentence a line.

    Plain text that is prose gives each sentence, unless it is to be read `by_line`.
    """
    ruled = tokenizer.with_sentences(document.sentence_rule(tokenizer))
    texts = document.texts(keep_blank=True)
    if ruled.sentences == tokenizer.sentences == "lines":
        return texts
    if document.format != "text":
        return (_found(text, ruled) if isinstance(text, str) else text for text in texts)
    if ruled.sentences == "lines":
        return map(Split, texts)
    if by_line:
        return (ruled.found_sentences(str(line)) for line in texts)
    lines = split_lines(ruled.sentence_lines(_chunks(texts)), document.raw.name)
    return map(Split, filter(None, map(str.strip, lines)))


def _found(text: str, tokenizer: Tokenizer) -> Split:
    return tokenizer.found_sentences(text) if tokenizer.is_prose(text) else Split(text)


def _chunks(lines: Iterator[Any]) -> Iterator[str]:
    while some := list(islice(lines, _CHUNK_LINES)):
        yield "\n".join([*some, ""])

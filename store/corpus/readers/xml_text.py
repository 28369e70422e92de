"""The paragraphs of XML, TEI and Word files. Nothing is fetched, and no entity is expanded."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from html.entities import html5
from itertools import chain
from typing import NoReturn
from xml.parsers import expat

from ...errors import InputError
from .fields import field_error
from .paragraphs import MAX_DOCUMENT_SIZE, office_package, read_as, tidy

MAX_XML_DEPTH = 1000

_PARAGRAPHS = {"p", "para", "l", "s", "u", "ab", "head", "title", "li", "cell", "td", "stage"}
_BLOCKS = {*_PARAGRAPHS, "lg", "item", "row", "div", "sp", "speaker"}
_TOKENS = {"w", "c", "pc"}
_INLINE = {
    "a", "b", "i", "em", "strong", "span", "sub", "sup", "hi", "emph", "emphasis", "foreign",
    "term", "name", "persname", "placename", "orgname", "rs", "ref", "link", "q", "said", "seg",
    "w", "c", "pc", "mw", "choice", "corr", "reg", "expan", "add", "supplied", "unclear",
}  # fmt: skip
_BREAKS = {"lb", "pb", "cb", "br"}
_UNSEEN = {"teiheader", "fw", "del", "rdg", "figdesc", "facsimile", "standoff", "script", "style"}
# TEI's <choice> gives two readings. The editor's is taken.
_UNCHOSEN = {"sic", "orig", "abbr"}
_NOTES = {"note", "footnote"}

_WORD_PARTS = ("word/footnotes.xml", "word/endnotes.xml")
_WORD_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "nobreakhyphen": "-"}
# A text box is saved twice, and moved text stays where it was until the change is accepted.
_WORD_UNSEEN = {"fallback", "movefrom", "del", "ppr", "rt"}


@dataclass
class _Element:
    """`pieces` is the paragraph that its text goes to, or None if that is not wanted."""

    name: str
    pieces: list[str] | None = None
    is_unseen: bool = False
    has_own_text: bool = False
    ends_paragraph: bool = False


@dataclass
class _Reader:
    """Expat's handlers. A subclass says what each element does to the paragraph under way."""

    name: str
    _open: list[_Element] = field(default_factory=lambda: [_Element("")])
    _done: list[str] = field(default_factory=list)

    def paragraphs(self, chunks: Iterable[str] | Iterable[bytes]) -> Iterator[str]:
        parser = self._parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.UseForeignDTD(True)  # It is never read, but makes `&nbsp;` a skipped entity.
        parser.StartElementHandler = self._start
        parser.EndElementHandler = lambda _: self._leave(self._open.pop())
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = lambda entity, of_dtd, *_: of_dtd or self._refuse_entity(entity)
        parser.SkippedEntityHandler = self._undeclared_entity
        unfinished = 0
        try:
            for chunk in chunks:
                parser.Parse(chunk)
                unfinished = 0 if self._done else unfinished + len(chunk)
                if unfinished > MAX_DOCUMENT_SIZE:
                    self._refuse(f"no paragraph ends in {MAX_DOCUMENT_SIZE >> 20} MiB. Split it")
                yield from self._done
                self._done.clear()
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            self._refuse(
                f"not well-formed XML ({expat.ErrorString(error.code)}). Mend it, or read it "
                "leniently with --format html"
            )
        yield from self._done

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._open) > MAX_XML_DEPTH:
            self._refuse(f"elements are nested more than {MAX_XML_DEPTH:,} deep. Flatten them")
        parent = self._open[-1]
        element = _Element(tag.rpartition(":")[2].lower(), parent.pieces, parent.is_unseen)
        self._enter(element, parent, attributes)
        self._open.append(element)

    def _enter(self, element: _Element, parent: _Element, attributes: dict[str, str]) -> None:
        raise NotImplementedError

    def _text(self, text: str) -> None:
        raise NotImplementedError

    def _leave(self, element: _Element) -> None:
        if element.ends_paragraph:
            self._finish(element.pieces)

    def _finish(self, pieces: list[str] | None) -> None:
        if pieces:
            if paragraph := tidy("".join(pieces)):
                self._done.append(paragraph)
            pieces.clear()

    def _undeclared_entity(self, entity: str, is_of_dtd: bool) -> None:
        """One of HTML's names stands for a single character."""
        if not is_of_dtd:
            self._text(html5.get(f"{entity};") or self._refuse_entity(entity))

    def _refuse_entity(self, entity: str) -> NoReturn:
        self._refuse(
            f"the entity &{entity}; is the file's own, and entities are never expanded. If you "
            "trust the file, expand them with `xmllint --noent --dropdtd`"
        )

    def _refuse(self, problem: str) -> NoReturn:
        raise InputError(f"{self.name}, line {self._parser.CurrentLineNumber}: {problem}.")


@dataclass
class _XmlReader(_Reader):
    """An element that is not known is part of a paragraph if text stands beside it."""

    wanted: str | None = None
    names: dict[str, None] = field(default_factory=dict)
    # The paragraph that has ended, unless text follows.
    _ending: list[str] | None = None
    _last_closed: str = ""
    _is_joined: bool = False
    _follows_line_end: bool = False

    def _enter(self, element: _Element, parent: _Element, attributes: dict[str, str]) -> None:
        name = element.name
        is_spaced = self._ending and self._ending[-1] == " " and not self._follows_line_end
        if not (name in _NOTES or name in _TOKENS or (name in _INLINE and is_spaced)):
            self._finish(self._ending)
        self._ending = None
        if self.wanted:
            self._look_for_field(name, attributes)
        is_unchosen = name in _UNCHOSEN and parent.name == "choice"
        if name == self.wanted and (parent.pieces is None or name in _NOTES | _UNSEEN):
            element.pieces, element.ends_paragraph = [], True
        elif name in _UNSEEN or is_unchosen or parent.is_unseen:
            element.pieces, element.is_unseen = None, True
        elif parent is self._open[0] and not self.wanted:
            element.pieces, element.ends_paragraph = [], True
        elif element.pieces is None:
            return
        elif name in _NOTES:  # It stands inside the sentence that it is about.
            element.pieces, element.ends_paragraph = [], True
        elif name in _BREAKS and attributes.get("break") == "no":
            element.pieces[-1:] = [piece.rstrip().rstrip("-") for piece in element.pieces[-1:]]
            self._is_joined = True
        elif name in _BREAKS or name == self._last_closed == "w":
            element.pieces.append(" ")
        elif name in _BLOCKS and not (name == "title" and parent.has_own_text):
            self._finish(element.pieces)
            element.ends_paragraph = True
        elif parent.has_own_text:
            element.has_own_text = True

    def _look_for_field(self, name: str, attributes: dict[str, str]) -> None:
        for key, value in attributes.items():
            if key.lower() == self.wanted:
                self._done.append(value)
        for key in (name, *attributes):
            if len(self.names) < MAX_XML_DEPTH or key.lower() == self.wanted:
                self.names[key.lower()] = None

    def _text(self, text: str) -> None:
        element = self._open[-1]
        if not text.isspace():
            element.has_own_text, self._ending, self._last_closed = True, None, ""
        self._follows_line_end = "\n" in text
        if self._is_joined:
            text = text.lstrip()
            self._is_joined = not text
        if element.pieces is not None and not (element.name == "choice" and text.isspace()):
            element.pieces.append(text.replace("\n", " "))

    def _leave(self, element: _Element) -> None:
        super()._leave(element)
        self._last_closed = name = element.name
        parent = self._open[-1]
        if name in _INLINE and (parent.name in _PARAGRAPHS or parent.name in _INLINE):
            parent.has_own_text = True
        if not (parent.has_own_text or name in _BREAKS or element.pieces is None):
            self._ending = element.pieces


def xml_paragraphs(chunks: Iterator[str], name: str, field: str | None) -> Iterator[str]:
    """Yield all the text, or that of the elements or attributes named `field`."""
    reader = _XmlReader(name, wanted=field and field.rpartition(":")[2].lower())
    # A blank line before the declaration is common, though XML forbids it.
    if first := next(filter(None, (chunk.lstrip("\ufeff \t\n") for chunk in chunks)), ""):
        yield from reader.paragraphs(chain([first], chunks))
        if field and reader.wanted not in reader.names:
            raise field_error(name, "XML", field, reader.names)


class _WordReader(_Reader):
    def _enter(self, element: _Element, parent: _Element, attributes: dict[str, str]) -> None:
        if element.is_unseen or element.name in _WORD_UNSEEN:
            element.pieces, element.is_unseen = None, True
        elif element.name == "p":
            element.pieces, element.ends_paragraph = [], True
        elif element.pieces is not None and element.name in _WORD_CHARACTERS:
            element.pieces.append(_WORD_CHARACTERS[element.name])

    def _text(self, text: str) -> None:
        element = self._open[-1]
        if element.name == "t" and element.pieces is not None:
            element.pieces.append(text)


def docx_paragraphs(data: bytes, name: str) -> Iterator[str]:
    """Yield the body, with its tables and text boxes, and then the notes."""
    with read_as("a Word document", name), office_package(data, name) as package:
        parts = package.namelist()
        # Word on the web numbers it.
        body = "word/document2.xml" if "word/document2.xml" in parts else "word/document.xml"
        for part in (body, *(part for part in _WORD_PARTS if part in parts)):
            with package.open(part) as file:
                yield from _WordReader(name).paragraphs(iter(partial(file.read, 1 << 17), b""))

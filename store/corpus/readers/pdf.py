"""PDF, through PDFium. A page has only lines, so their lengths must tell the paragraphs."""

import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

from ...errors import InputError
from .paragraphs import optional, read_as

# PDFium must not be called from two threads at once, even for two files.
_LOCK = threading.Lock()
# How it marks a hyphen at a line's end.
_BROKEN_WORD = re.compile("[\x02\ufffe](?:\r\n)?")
_PAGE_NUMBER = re.compile(r"[-–\s]*(page )?\d+( ?(of|/) ?\d+)?[-–\s]*", re.IGNORECASE)
_BULLET = re.compile(r"[•◦▪‣\uf0a7\uf0b7]\s*")
_FEWEST_HEADED_PAGES = 3
# A line that fills less of the column than this ends its paragraph.
_FULL_LINE = 0.75


def pdf_paragraphs(data: bytes, name: str) -> Iterator[str]:
    pdfium = optional("pypdfium2", name, "a PDF file")
    pages = []
    with _LOCK, read_as("PDF", name), closing(pdfium.PdfDocument(data)) as document:
        for page in document:
            with closing(page), closing(page.get_textpage()) as text:
                lines = _BROKEN_WORD.sub("-\n", text.get_text_range()).replace("\0", "")
            pages.append([line.strip() for line in lines.splitlines() if line.strip()])
    if not any(pages):
        raise InputError(
            f"{name} is a PDF file with no text, perhaps a scan. Run it through OCR, such as "
            "ocrmypdf, or leave it out with --exclude."
        )
    return _paragraphs(list(_without_margins(pages)))


def _without_margins(pages: list[list[str]]) -> Iterator[str]:
    """Drop page numbers, and the first and last lines that many pages repeat."""
    edges = Counter(shape for page in pages for shape in set(map(_shape, page[:1] + page[-1:])))
    often = max(_FEWEST_HEADED_PAGES, len(pages) // 3)
    for page in pages:
        for number, line in enumerate(page):
            is_edge = number in (0, len(page) - 1)
            is_running = is_edge and len(page) > 2 and edges[_shape(line)] >= often
            if not (is_running or (is_edge and _PAGE_NUMBER.fullmatch(line))):
                yield line


def _shape(line: str) -> str:
    return re.sub(r"\d+", "0", line)


def _paragraphs(lines: list[str]) -> Iterator[str]:
    width = sorted(map(len, lines))[len(lines) * 9 // 10] if lines else 0
    held = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        held.append(line[bullet.end() :] if (bullet := _BULLET.match(line)) else line)
        is_short = len(line) < _FULL_LINE * width and not following[:1].islower()
        if is_short or not following or _BULLET.match(following):
            yield "\n".join(held)
            held = []

"""HTML, Markdown and RTF, as the paragraphs that a reader sees."""

import re
from functools import cache
from typing import Any

from ...errors import InputError
from .paragraphs import read_as, tidy

# The parser takes time in proportion to the square of this.
MAX_HTML_DEPTH = 10_000

_UNSEEN = (
    "head, title, script, style, template, noscript, iframe, object, svg, select, datalist, rt, "
    'rp, annotation, [hidden], [style*="display:none" i], [style*="display: none" i], '
    # The mark of a footnote would cling to the word before it.
    'sup > a[href^="#"], a[href^="#"] > sup, [role="doc-backlink"], .footnote-back'
)
_BLOCKS = (
    "address, article, aside, blockquote, button, caption, center, dd, details, dialog, div, dl, "
    "dt, fieldset, figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hr, legend, "
    "li, main, menu, nav, ol, p, pre, section, summary, table, td, textarea, th, tr, ul"
)
# Unicode keeps these two for a program's own use. In HTML a line feed is only a space.
_PARAGRAPH_END, _LINE_END = "\ufdd0", "\ufdd1"
_BREAK = re.compile(rf"{_PARAGRAPH_END}|{_LINE_END}\s*{_LINE_END}")
_NESTING = re.compile(r"<(/?)(?:div|span|[ou]l|dl|blockquote|section|table)\b", re.IGNORECASE)
_RTF_CELL = re.compile(r"(?<!\\)\\(?:nest)?cell\b")
_RTF_LINK = re.compile(r"(\\fldinst\b[^\"]{,200}?)HYPERLINK")


def html_paragraphs(html: str, name: str) -> list[str]:
    from selectolax.lexbor import LexborHTMLParser

    _require_shallow(html, name)
    page = LexborHTMLParser(html)
    for node in page.css(_UNSEEN):
        # A page may hide its whole body until a script has run.
        if node.tag not in ("html", "body"):
            node.decompose(recursive=False)
    for node in page.css("br"):
        node.insert_after(_LINE_END)
    for node in page.css("pre"):
        if node.child:
            node.insert_before(_PARAGRAPH_END + node.text().replace("\n", _LINE_END))
            node.insert_after(_PARAGRAPH_END)
            node.decompose(recursive=False)
    for node in page.css(_BLOCKS):
        node.insert_before(_PARAGRAPH_END)
        node.insert_after(_PARAGRAPH_END)
    text = page.body.text().replace("\n", " ") if page.body else ""
    return [tidy(part.replace(_LINE_END, "\n")) for part in _BREAK.split(text) if part.strip()]


def _require_shallow(html: str, name: str) -> None:
    depth = 0
    for closes in _NESTING.findall(html) if html.count("<") > MAX_HTML_DEPTH else ():
        if (depth := max(depth + (-1 if closes else 1), 0)) > MAX_HTML_DEPTH:
            raise InputError(
                f"{name}: its elements are nested more than {MAX_HTML_DEPTH:,} deep. Close them, "
                "or save the page as text."
            )


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote import footnote_plugin
    from mdit_py_plugins.front_matter import front_matter_plugin
    from mdit_py_plugins.tasklists import tasklists_plugin

    # Line ends are kept, for those who take each line as a sentence.
    parser = MarkdownIt("commonmark", {"breaks": True, "maxNesting": 100})
    parser.enable(["table", "strikethrough"])
    parser.use(front_matter_plugin).use(footnote_plugin).use(tasklists_plugin)
    for mark in ("footnote_ref", "footnote_anchor"):
        parser.add_render_rule(mark, lambda *_: "")
    return parser


def markdown_paragraphs(markdown: str, name: str) -> list[str]:
    return html_paragraphs(_markdown().render(markdown), name)


def markdown_code_lines(markdown: str) -> set[int]:
    """The numbers, from 0, of the lines of its blocks of code."""
    blocks = (one for one in _markdown().parse(markdown) if one.type in ("fence", "code_block"))
    return {line for block in blocks for line in range(*block.map)}


def rtf_paragraphs(rtf: str, name: str) -> list[str]:
    from striprtf.striprtf import rtf_to_text

    with read_as("RTF", name):
        # The library would write each link's address after its text, and a bar after each cell.
        rtf = _RTF_CELL.sub(r"\\par", _RTF_LINK.sub(r"\1", rtf))
        text = rtf_to_text(rtf)  # type: ignore[no-untyped-call]
        # RTF spells a character past U+FFFF as two halves.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16")
    return [tidy(line).removeprefix("• ") for line in text.split("\n")]

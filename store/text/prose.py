"""Finding the sentences of paragraphs, however their lines are wrapped."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from .lines import without_colours

Splitter = Callable[[str], list[str]]

_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n\s*")
# The splitter keeps what is in brackets whole, so a stray one can join all that it is shown.
# Showing it this much at a time bounds that harm, and memory too.
_WINDOW = 2000
_LOOK_AHEAD = 200

# Quotation marks hide the stops between them from the splitter, and dashes hide abbreviations.
_MASKS = [(mark, " " * len(mark)) for mark in ('"', "_", "`", "--", "''", " '", "' ")]
_WIDE_MASKS = [(mark, " " * len(mark)) for mark in (*"“”„«»‹›「」『』‘‚—–", "’ ")]
# In the gap between two sentences, the second starts with these.
_OPENING = re.compile(r"(?:(?<=\s)(?:[«—–] )?\S*|[“「『‘]*)$")
_SPEAKER = re.compile(r"(?:\w+\.? ){1,2}(?:said|asked|cried|replied|shouted|exclaimed|whispered)\b")


def splitter(language: str | None, *, in_quotations: bool) -> Splitter:
    """A function that cuts single-spaced text into sentences, which join up to it again."""
    from sentencex import segment

    return partial(_in_quotations if in_quotations else _sentences, partial(segment, language))


def sentence_lines(chunks: Iterable[str], split: Splitter) -> Iterator[str]:
    """Rewrite running text with one sentence a line. How it is cut into chunks plays no part."""
    rest = ""
    for chunk in chunks:
        *paragraphs, last = _PARAGRAPH_BREAK.split(rest + chunk)
        parts = [_whole(paragraph, split) for paragraph in paragraphs]
        done, rest = _leading(last, split)
        # The next chunk may finish a blank line.
        trailing = last[len(last.rstrip()) :]
        rest += "\n" if "\n" in trailing else trailing[:1]
        yield "".join([*parts, done])
    yield _whole(rest, split)


def _whole(paragraph: str, split: Splitter) -> str:
    done, rest = _leading(paragraph, split)
    return done + "\n".join([*split(rest), ""])


def _leading(paragraph: str, split: Splitter) -> tuple[str, str]:
    """Split off as much as no later text can change, and return that and the rest."""
    text = _single_spaced(paragraph)
    done = []
    start = 0
    while len(text) - start > _WINDOW:
        window = text[start : start + _WINDOW]
        *finished, last = split(window)
        if finished:
            done.append("\n".join([*finished, ""]))
            start += _WINDOW - len(last)
        else:
            safe = _WINDOW - _LOOK_AHEAD
            cut = window.rfind(" ", 0, safe + 1) + 1 or safe
            done.append(window[:cut])
            start += cut
    return "".join(done), text[start:]


def _single_spaced(text: str) -> str:
    text = text.replace("\n", " ").strip()
    if text.isprintable() and "  " not in text:  # Far quicker than taking it apart.
        return text
    return " ".join(without_colours(text).replace("\ufeff", "").split())


def _sentences(segment: Splitter, text: str) -> list[str]:
    parts: list[str] = []
    for part in segment(text):
        # In scripts with spaces, a stop with none after it is inside a token, such as a URL.
        if parts and parts[-1][-1:].isascii() and " " not in parts[-1][-1:] + part[:1]:
            parts[-1] += part
        else:
            parts.append(part)
    return parts or [text]


def _in_quotations(segment: Splitter, text: str) -> list[str]:
    """Find the stops with quotation marks blanked out, then give each mark to its sentence."""
    masked = text
    for mark, blank in _MASKS if text.isascii() else _WIDE_MASKS + _MASKS:
        if mark[0] in masked:
            masked = masked.replace(mark, blank)
    parts = []
    start = end = 0
    for part in segment(masked)[:-1]:
        end += len(part)
        if part[-2:] == ". " and text[end - 1] == " " != masked[end]:  # Nearly all are so.
            cut = end
        else:
            cut = _start_of_next(text, masked, end - len(part) + len(part.rstrip()))
        if cut > start:
            parts.append(text[start:cut])
            start = cut
    return [*parts, text[start:]]


def _start_of_next(text: str, masked: str, stop: int) -> int:
    """Where a sentence starts, if one ends at `stop`. Else 0."""
    word = len(masked) - len(masked[stop:].lstrip())
    gap, mark = text[stop:word], text[stop - 1]
    if not stop or word == len(text) or (mark.isascii() and " " not in gap and "--" not in gap):
        return 0
    # "Oh! how nice", and "Go!" said Ann, and "Go!" Ann said.
    if text[word] in ",;:" or (text[word].islower() and not text.islower()):
        return 0
    if mark in "!?" and gap[:1] != " " and _SPEAKER.match(text, word):
        return 0
    opening = _OPENING.search(gap)
    return stop + opening.start() if opening else word

"""SubRip and WebVTT subtitles, without their numbers, times and styles."""

import re
from collections.abc import Iterator
from itertools import chain

from ...errors import InputError

TIMES = r"[ \t]*(?:\d+:)?\d+:\d+(?:[,.:]\d+)?[ \t]*-->[ \t]*(?:\d+:)?\d+:\d+"

_TIMES = re.compile(TIMES)
_WORD_TIME = re.compile(r"<\d[\d:.]+>")
_STYLE = re.compile(r"<rt>[^<]*|</?[a-zA-Z][^<>]*>|<\d[\d:.]+>|\{\\[^{}]*\}")
_SPEAKER = re.compile(r"^[-–—](?!\d)\s*")
_SENTENCE_END = re.compile(r"[.!?…][\"'”’)]*$")
_MOST_JOINED_CUES = 6


def subtitle_paragraphs(lines: Iterator[str], name: str) -> Iterator[str]:
    """Yield what each speaker of each cue says. A sentence that runs over cues is joined."""
    held: list[str] = []
    for speech in _speeches(lines, name):
        if held and not (speech[0].islower() and len(held) < _MOST_JOINED_CUES):
            yield from held
            held = []
        held.append(speech)
        if _SENTENCE_END.search(speech):
            yield " ".join(held)
            held = []
    yield from held


def _speeches(lines: Iterator[str], name: str) -> Iterator[str]:
    import html  # Its table of names is slow to load.

    is_rolling, last = False, ""
    for cue in _cues(lines, name):
        # Automatic captions time each word, and repeat a line as it scrolls up.
        is_rolling = is_rolling or any(map(_WORD_TIME.search, cue))
        said = ""
        for styled in cue:
            line = " ".join(html.unescape(_STYLE.sub("", styled)).split())
            if line and not (is_rolling and line == last):
                is_turn = _SPEAKER.match(line) or styled.startswith("<v ")
                said, last = said + ("\n" if is_turn else " ") + _SPEAKER.sub("", line), line
        yield from filter(None, map(str.strip, said.split("\n")))


def _cues(lines: Iterator[str], name: str) -> Iterator[list[str]]:
    """A cue runs from its times to a blank line. What stands between cues is not shown."""
    cue: list[str] | None = None
    has_cues = has_others = False
    for line in chain(lines, [""]):
        line = line.lstrip("\ufeff")
        if _TIMES.match(line):
            if cue:  # No blank line came before this one's number.
                yield cue[:-1] if cue[-1].strip().isdecimal() else cue
            cue, has_cues = [], True
        elif cue is None:
            has_others = has_others or bool(line.strip() and not line.startswith("WEBVTT"))
        elif line.strip():
            cue.append(line)
        elif cue or not line:
            yield cue
            cue = None
    if has_others and not has_cues:
        raise InputError(
            f"{name} has no subtitles: no line has times such as 00:00:01,000 --> 00:00:02,000. "
            "To count it as it stands, give --format text."
        )

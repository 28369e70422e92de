"""Telling running prose from text with a sentence a line."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

SAMPLE_CHARACTERS = 1 << 15

# No space need follow the first three.
STOPS = "。！？.!?…।॥؟۔։።"
CLOSERS = "\"'”’“»«)\\]」』）_*"

_STOP = re.compile(rf"[{STOPS}][{CLOSERS}]*(?:\s|$)|[{STOPS[:3]}]")
_LAST_STOP = re.compile(rf"[{STOPS}][{CLOSERS} ]*$")
# A stop that stands alone is in text that has been tokenised, and so split, before.
_INNER_STOP = re.compile(
    rf"[{STOPS}](?<=\S.)(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St)\.)(?<!\bMrs\.)"
    rf"(?:(?<=[{STOPS[:3]}])[^\w\n]{{0,8}}|[{CLOSERS}]*[ \t\xa0][^\w\n]{{0,4}})([^\W\d_a-z])"
)
_LOWERED_STOP = re.compile(r"[.!?](?<=\w{4}.) +\w")
_SEVERAL = 5
_SHORTEST_WRAP = 12
_LONGEST_WORD = 15
# That a single sentence, such as one in a cell, is wrapped over.
_MOST_LINES = 20


def sampled(chunks: Iterable[str]) -> tuple[str, Iterator[str]]:
    """Return the start of running text, and all of its chunks again."""
    chunks, head, size = iter(chunks), [], 0
    while size < SAMPLE_CHARACTERS and (chunk := next(chunks, None)) is not None:
        head.append(chunk)
        size += len(chunk)
    return "".join(chunk[:SAMPLE_CHARACTERS] for chunk in head), chain(head, chunks)


def looks_like_prose(text: str) -> bool:
    """Whether, at its start, sentences plainly run on over line ends or end inside lines."""
    sample = text[:SAMPLE_CHARACTERS].strip()
    if "\n" not in sample and "\r" not in sample:
        return bool(_INNER_STOP.search(sample)) and _inner_stops(sample) > 0
    lines = [line.strip() for line in sample.replace("\r\n", "\n").replace("\r", "\n").split("\n")]
    pairs = [pair for pair in zip(lines, [*lines[1:], ""], strict=True) if pair[0]]
    ended = [bool(_LAST_STOP.search(line[-12:])) for line, _ in pairs]
    unended = [pair for pair, ends in zip(pairs, ended, strict=True) if pair[1] and not ends]
    inner = _inner_stops(sample)
    if sample.islower() and (lowered := len(_LOWERED_STOP.findall(sample))) >= _SEVERAL:
        inner = lowered
    has_paragraphs = inner >= len(pairs) / (4 if inner >= _SEVERAL else 2)
    # Joining lines does harm where most have no stop, as in a chat.
    if has_paragraphs and (len(unended) < len(pairs) / 2 or inner >= 2 * len(pairs)):
        return True
    # Transcripts, titles and lists have few stops, and those only at the ends of lines.
    stops, ends = len(_STOP.findall(sample)), sum(ended)
    is_punctuated = ends and (
        ends >= len(pairs) / 5 or stops - ends >= max(ends / 4, len(pairs) / 30)
    )
    is_long_sentence = ended[-1] and len(pairs) <= _MOST_LINES and not sample[0].islower()
    if not (is_punctuated or is_long_sentence) or (sample.islower() and stops < 2):
        return False
    return _is_wrapped([line for line, _ in pairs], unended, has_case=not sample.isupper())


def _inner_stops(sample: str) -> int:
    return sum(not letter.islower() for letter in _INNER_STOP.findall(sample))


def _is_wrapped(lines: list[str], unended: list[tuple[str, str]], *, has_case: bool) -> bool:
    """Whether the lines with no stop end for lack of room. Each is paired with the next."""
    if not unended:
        return False
    width = sorted(len(line) for line, _ in unended)[len(unended) * 9 // 10]
    full = [
        (line, after)
        for line, after in unended
        if len(line) + 1 + len(after[:_LONGEST_WORD].split()[0]) >= 0.8 * width
    ]
    size = sum(len(line) for line, _ in full)
    # Lines of verse and of logs start with a capital, a digit or a sign.
    goes_on = sum(
        after[0].isalpha() and (line[-1] == "-" or not (has_case and after[0].isupper()))
        for line, after in full
    )
    return (
        width >= _SHORTEST_WRAP
        and size >= 0.7 * sum(len(line) for line, _ in unended)
        and size >= 0.2 * sum(map(len, lines))
        and goes_on >= 0.4 * len(full)
    )

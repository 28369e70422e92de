"""Mending words that a line end has broken."""

import re
from collections.abc import Iterable, Iterator

_SOFT = "\u00ad"
_HYPHENS = f"-‐{_SOFT}"
# One pattern for each hyphen, since a search for one character is several times as fast.
_BREAKS = {
    hyphen: re.compile(rf"{hyphen}(?<=[^\W_].)[^\S\n]*\n[^\S\n]*(?=([^\W_]{{1,40}})(-?))")
    for hyphen in _HYPHENS
}
_REACH = 400
_LAST_WORD = re.compile(r"(?<![\w\-‐])[\w\-‐]*$")
_LAST_SAFE_SPACE = re.compile(rf"(?s).*[^\s\{_HYPHENS}]\s")

# English words that start or end a compound far more often than they are a syllable.
_HEADS = re.compile(
    "well|self|half|ill|non|high|low|long|short|full|far|good|old|anti|two|three|five|"
    "(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_TAILS = re.compile("based|known|term|year|old|free|looking|made|class|scale|time|up|off|than")
_SUFFIXES = re.compile("ness|ish|less|ly|er|est|ing|ed|age|way|u.*|sense|ther|cip.*|qu.*|ten.*")
# As in "pre- and post-war".
_CONJUNCTIONS = frozenset(["and", "or", "und", "oder", "bzw", "och", "og", "ja"])


def mended(chunks: Iterable[str]) -> Iterator[str]:
    """Join the halves of each word in running text. How it is cut into chunks plays no part."""
    rest = ""
    for chunk in chunks:
        text = rest + chunk
        start = max(len(text) - _REACH, 0)
        safe = _LAST_SAFE_SPACE.match(text, start)
        cut = safe.end() if safe else start
        yield _mended(text[:cut])
        rest = text[cut:]
    yield _mended(rest)


def _mended(text: str) -> str:
    for hyphen, pattern in _BREAKS.items():
        if hyphen in text:
            text = pattern.sub(_joint, text)
    return text


def _joint(found: re.Match[str]) -> str:
    """What stands for a hyphen and the line end after it: a guess, with no dictionary."""
    hyphen, tail, has_more = found[0][0], found[1], found[2]
    if hyphen == _SOFT:
        return ""
    if tail in _CONJUNCTIONS and not has_more:
        return found[0]
    last = _LAST_WORD.search(found.string[max(found.start() - 40, 0) : found.start()])
    head = last[0] if last else ""
    is_syllable = (
        len(head) > 1
        and head.isalpha()
        and tail.isalpha()
        and (head.isupper() if tail.isupper() else not tail[0].isupper())
        and not _TAILS.fullmatch(tail)
        and not (_HEADS.fullmatch(head.lower()) and not _SUFFIXES.fullmatch(tail))
    )
    # After the tail may come the hyphen of another line end.
    is_compound = has_more and found.string[found.end(2) : found.end(2) + 1].isalnum()
    return "" if is_syllable and not is_compound else hyphen

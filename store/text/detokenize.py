"""Writing tokens as people do: the reverse of tokenising."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from ..errors import InputError
from .storable import checked_tokens
from .tokenizers import Tokenizer
from .words import is_unspaced

# The sides on which a token touches its neighbour.
_APART, _LEFT, _RIGHT, _BOTH = range(4)

# Each mark that can open a quotation, and those that then close it.
QUOTES = {
    '"': '"”',
    "“": '”"',
    "„": '“”"',
    "”": "”",
    "«": "»",
    "»": "«»",
    "'": "'’",
    "‘": "’'",
    "‚": "‘’'",
    "’": "’",
    "`": "`'’",
    "‹": "›",
    "›": "‹›",
}
_APOSTROPHES = ("'", "’")
_CLOSERS = "”»›"
# Latin, Greek, Arabic, Urdu, Devanagari, Armenian, Ethiopic, Burmese and Khmer.
_STOPS = ".,;:!?…‼⁇⁈⁉‽·،؛؟۔।॥։՝።፣፤፥፧၊။។៕"
_PERCENT = "%‰٪"
_SIDES = {
    **dict.fromkeys(_STOPS + _PERCENT + "¢°′″™®", _LEFT),
    **dict.fromkeys("¿¡", _RIGHT),
    **dict.fromkeys("/\\־་", _BOTH),
}

_SPACED_PERCENT = frozenset(["cs", "da", "de", "es", "fi", "fr", "nb", "no", "sk", "sv"])
_CLOSED_DASH = frozenset(["en", "ja", "zh"])
# How many tokens back a new one could change the way in which a piece is read.
_REACH = 8


def detokenize(tokens: Iterable[str], tokenizer: Tokenizer) -> str:
    """Join tokens into text in which the tokenizer finds the same tokens again."""
    if isinstance(tokens, str):
        raise InputError("detokenize() takes a list of tokens, not a str. Use tokenize() first.")
    if tokenizer.subwords:
        return tokenizer.subwords.engine.join(tokenizer.tokens(tokenizer.without_ids(tokens)))
    return "".join(spaced(checked_tokens(tokens), tokenizer))


def spaced(tokens: Sequence[str], tokenizer: Tokenizer) -> list[str]:
    """Each token, with a space before it if it takes one."""
    if tokenizer.name == "chars":
        return list(tokens)
    if tokenizer.name in ("whitespace", "subwords"):
        return [*tokens[:1], *(f" {token}" for token in tokens[1:])]
    sides = list(_sides(tokens, tokenizer.language or "en"))
    written, start = list(tokens), 0
    for at, (before, token) in enumerate(pairwise(tokens), 1):
        touches = sides[at - 1] & _RIGHT or sides[at] & _LEFT or _run_together(before, token)
        piece = tuple(tokens[max(start, at - _REACH) : at + 1])
        if not (touches and _stay_apart(piece, tokenizer)):
            # A pattern's tokens may bring their own white space.
            written[at] = token if before[-1].isspace() or token[0].isspace() else f" {token}"
            start = at
    return written


def join_ngram(tokens: Sequence[str], tokenizer: Tokenizer) -> str:
    """Show where each token ends by a space, but not between characters that are counted alone."""
    if "characters" not in tokenizer.rules:
        return " ".join(tokens)
    rest = (" " * (not _run_together(before, token)) + token for before, token in pairwise(tokens))
    return "".join([*tokens[:1], *rest])


@lru_cache(maxsize=1 << 14)
def _stay_apart(piece: tuple[str, ...], tokenizer: Tokenizer) -> bool:
    """Whether tokens are still themselves with no space between, as `3`, `.` and `5` are not."""
    if all(map(is_unspaced, piece[-2:])) and tokenizer.name == "icu":
        return True  # Its dictionary may cut the run elsewhere, but a space is never right.
    if piece[-1][0].isalpha() and piece[-1].endswith(_APOSTROPHES):
        piece += ("a",)  # An elided article is known by the vowel after it.
    reader = replace(tokenizer, drop=()) if tokenizer.drop else tokenizer
    found = reader.split("".join(piece))
    return found == list(map(reader.spell, piece)) or found == reader.split(" ".join(piece))


def _run_together(before: str, token: str) -> bool:
    """Chinese and Japanese take no space even beside Latin letters. Thai and its kin do."""
    left, right = before[-1], token[0]
    if left.isascii() and right.isascii():
        return False
    return _is_wide(left) or _is_wide(right) or (is_unspaced(before) and is_unspaced(token))


def _is_wide(character: str) -> bool:
    is_wide = unicodedata.east_asian_width(character) in "WFH"
    return is_wide and (is_unspaced(character) or unicodedata.category(character)[0] == "P")


def _sides(tokens: Sequence[str], language: str) -> Iterator[int]:
    """For each token, the neighbours that it touches."""
    opened: list[str] = []
    last = {token: at for at, token in enumerate(tokens) if token in QUOTES}
    for at, token in enumerate(tokens):
        if token.isalnum():
            yield _APART
            continue
        before, after = tokens[at - 1] if at else "", tokens[at + 1] if at + 1 < len(tokens) else ""
        if token not in QUOTES:
            yield _side(before, token, after, language)
            continue
        partners = [place for place, quote in enumerate(opened) if token in QUOTES[quote]]
        is_paired = any(last.get(closer, 0) > at for closer in QUOTES[token])
        if opens := not partners and _opens(before, token, after, is_paired=is_paired):
            opened.append(token)
        elif partners:
            del opened[partners[-1] :]
        yield _APART if language == "fr" and token in "«»‹›" else _RIGHT if opens else _LEFT


def _opens(before: str, quote: str, after: str, *, is_paired: bool) -> bool:
    """For a mark that closes no known quotation. That may have begun in an earlier sentence."""
    if not before or not after:
        return bool(after)
    if before[-1].isdigit() and quote in "'\"" and not is_paired:  # Feet and inches.
        return False
    if quote in _APOSTROPHES:  # As in boys' and goin'.
        return not (before.endswith(("s", "in")) or (not is_paired and before[-1] in _STOPS))
    if quote in _CLOSERS:
        return is_paired and quote not in _STOPS and after[0] not in _STOPS and before not in ".!?"
    if quote != '"':
        return after[0] not in _STOPS or is_paired
    return is_paired or not (
        after[0] in _STOPS or before in ".!?" or (before == "," and after.islower())
    )


def _side(before: str, token: str, after: str, language: str) -> int:
    first, kind = token[0], unicodedata.category(token[0])
    if first.isalpha():  # An elided article, such as l'.
        return _RIGHT if token.endswith(_APOSTROPHES) else _APART
    if token.strip(first):
        return _APART
    if language == "fr" and first in ";:!?":
        return _LEFT if before in ("!", "?") else _APART
    if first in _PERCENT and language in _SPACED_PERCENT:
        return _APART
    is_prefix = first in "#№" or (kind == "Sc" and first != "¢") or (first, language) == ("%", "tr")
    if is_prefix:
        return _RIGHT if after[:1].isdigit() else _APART
    if first == "°" and after in ("C", "F", "c", "f"):
        return _BOTH
    if first == "—" or token == "--":
        return _BOTH if language in _CLOSED_DASH else _APART
    return _SIDES.get(first, {"Ps": _RIGHT, "Pe": _LEFT}.get(kind, _APART))

"""Splitting text into tokens."""

import re
import string
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import InputError, OptionError
from . import filters
from .lines import without_colours
from .marks import END, MARK_SPELLINGS, START, UNKNOWN, Text
from .patterns import compiled_pattern

TOKENIZERS = ("words", "prose", "whitespace", "chars", "regex")

MAX_TOKEN_CHARACTERS = 1 << 22
# Normalising a run of marks, and pairing flag letters, take time in the square of its length.
MAX_MARKS = 2000

_MARK = r"[\p{M}\p{Regional_Indicator}]"
_LONG_RUN = f"(?<!{_MARK}){_MARK}{{{MAX_MARKS + 1}}}"

_BYTE_ORDER_MARK = "\ufeff"
# A consonant that some scripts join to what is before it.
_JOINABLE = "क"

_WORD = r"""(?x)
    (?i: [a-z][a-z0-9+]{1,15}:// | www\. )            # a URL,
    (?: [^<>"“”«»()\[\]。，、] | \([^()]{0,200}\) )+   # with brackets only in pairs,
    (?<! [.,;:!?'’*…] )                               # less the punctuation after it
  | (?: \p{L}\p{M}*\. ){2,8} (?! [\p{L}\p{N}] )       # U.S.  e.g.
  | [\p{L}\p{N}]
    (?: [\p{L}\p{N}\p{M}\u200c\u200d׳]++              # vowel signs and joiners stay in a word
      | (?: ['’.@·״\-‐‑] | _++ ) (?= [\p{L}\p{N}] )   # it's  well-known  3.5  a@b.org
      | (?<= \d ) [,:/٫٬] (?= \d )                    # 1,000  12:30  1/2
    )*+
  | \.{2,} | -{2,}
  | \X                                                # any other character, an emoji whole
"""

# Soft hyphens and direction marks are layout, not spelling. A zero-width space ends a word.
_INVISIBLE = {"\u200b": " ", **dict.fromkeys("\u00ad\u200e\u200f\u2060\ufeff", "")}

_STANDING_MARK = re.compile(r"(?<!\S)(</?s>|<unk>|<UNK>)(?!\S)")
_WHITE_SPACE = re.compile(r"\s+")
_DIGIT = re.compile(r"\d")
_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]+)*")


@dataclass(frozen=True)
class Tokenizer:
    """How a store turns text into tokens, at ingest and in every query.

    Options are put in one form, so that two tokenizers are equal if they tokenise alike.

    Args:
        name: One of `TOKENIZERS`.
        lowercase: Whether to lower-case all text.
        pattern: For `regex`, a regular expression that matches one token.
        language: A code such as `es`, for the sentences of `prose` and for fillers.
        map_digits: Whether every digit counts as `0`.
        drop: What to leave out: any of `punctuation`, `fillers`, `fragments` and `repeats`.
    """

    name: str = "words"
    lowercase: bool = False
    pattern: str | None = None
    language: str | None = None
    map_digits: bool = False
    drop: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.name not in TOKENIZERS:
            raise OptionError(
                f"Unknown tokenizer {self.name!r}. Use one of {', '.join(TOKENIZERS)}. "
                "For a tokenizer of your own, ingest lists of tokens."
            )
        object.__setattr__(self, "lowercase", bool(self.lowercase))
        object.__setattr__(self, "map_digits", bool(self.map_digits))
        object.__setattr__(self, "drop", filters.checked_kinds(self.drop))
        object.__setattr__(self, "language", self._checked_language())
        if self.name == "chars" and set(self.drop) - {"punctuation"}:
            raise OptionError("The chars tokenizer sees no words. Drop only punctuation with it.")
        if (self.name == "regex") != bool(self.pattern):
            raise OptionError(
                "The regex tokenizer needs a pattern, and no other takes one. Give --pattern "
                "(pattern= in Python) and leave the tokenizer out."
            )
        if self.pattern:
            compiled_pattern(self.pattern)

    def _checked_language(self) -> str | None:
        tag = _LANGUAGE_TAG.fullmatch(str(self.language or "en").lower())
        if not tag:
            raise OptionError(f"Unknown language {self.language!r}. Use a code such as en or es.")
        return tag[1] if self.name == "prose" or "fillers" in self.drop else None

    def __str__(self) -> str:
        options = (f"{name}={value!r}" for name, value in list(vars(self).items())[1:] if value)
        return ", ".join([self.name, *options])

    @property
    def is_piecewise(self) -> bool:
        """Whether what stands between white space has the same tokens wherever it occurs."""
        return self.name not in ("chars", "regex") and "repeats" not in self.drop

    @property
    def plain_characters(self) -> str:
        """Where tokens are piecewise, a piece of only these is one token, just as it stands."""
        if self.drop:
            return ""
        whole = string.ascii_letters + string.digits
        if self.name == "whitespace":
            whole += string.punctuation.replace("<", "")  # With which marks start.
        return "".join(character for character in whole if self.spell(character) == character)

    def tokens(self, text: Text) -> list[str]:
        """Split a string, or take a sequence as ready tokens."""
        if isinstance(text, str):
            require_storable(text)
            return self.split(text)
        tokens = self._spelled(checked_tokens(text))
        return filters.kept(tokens, self.drop, self.language) if self.drop else tokens

    def split(self, text: str) -> list[str]:
        """Tokenise a string that is known to be storable."""
        if "\x1b" in text and self.name != "whitespace":
            text = without_colours(text)
        if "fragments" in self.drop:
            text = filters.without_fragments(text)
        tokens = self._spanning(text) if self.name in ("chars", "regex") else self._words(text)
        if self.drop:
            tokens = filters.kept(tokens, self.drop, self.language)
            if self.name == "chars":
                tokens = _single_spaced(tokens)
        return tokens

    def trim(self, tokens: list[str]) -> list[str]:
        """Take the spaces off a sentence's ends, where they are tokens."""
        if self.name != "chars":
            return tokens
        return tokens[tokens[:1] == [" "] : len(tokens) - (tokens[-1:] == [" "])]

    def characters_of_piece(self, piece: str) -> list[str] | None:
        """For `chars`: the tokens of what stands between spaces, or None if it takes one in."""
        tokens = self.trim(self.split(f"{piece} "))
        return None if tokens and tokens[-1].endswith(" ") else tokens

    def lone_token(self, character: str) -> str | None:
        """For `chars`: a character's token, if in a run of such characters each is one token."""
        if character in "<\x1b":  # With these start marks and colour codes.
            return None
        tokens = self.split(f"a{character}{character}a{character}{_JOINABLE}")
        own = "".join(tokens[1:2])
        return own if tokens == ["a", own, own, "a", own, _JOINABLE] else None

    def spell(self, token: str) -> str:
        """Give a caller's token the store's case, accents and digits, without splitting it."""
        return UNKNOWN if token == "<UNK>" else self._fold(token) or token

    def _spelled(self, tokens: Sequence[str]) -> list[str]:
        """Fold them all at once, unless one of them is a special case."""
        joined = "\0".join(tokens)
        folded = self._fold(joined).split("\0")
        if len(folded) == len(tokens) and all(folded) and "<UNK>" not in joined:
            return folded
        return list(map(self.spell, tokens))

    def _words(self, text: str) -> list[str]:
        text = self._fold(text)
        pieces = text.split()
        if "<UNK>" in text or _BYTE_ORDER_MARK in text:
            unmarked = (piece.lstrip(_BYTE_ORDER_MARK) for piece in pieces)
            pieces = [MARK_SPELLINGS.get(piece, piece) for piece in unmarked if piece]
        if self.name == "whitespace":
            return pieces
        tokens = []
        for piece in pieces:
            if piece.isalnum() or piece in MARK_SPELLINGS:
                tokens.append(piece)
            else:
                tokens += compiled_pattern(_WORD).findall(piece)
        return tokens

    def _spanning(self, text: str) -> list[str]:
        """Tokenise the stretches between marks, in which white space may be part of a token."""
        text = _composed(text)
        parts = ["", *(_STANDING_MARK.split(text) if "<" in text else [text]), ""]
        tokens: list[str] = []
        for before, stretch, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            stretch = stretch.lstrip() if before in (START, END) else stretch
            stretch = stretch.rstrip() if after in (START, END) else stretch
            if self.pattern:
                tokens += self._spelled(_matches(self.pattern, stretch))
            else:
                stretch = _WHITE_SPACE.sub(" ", self._fold(stretch))
                tokens += stretch if stretch.isascii() else _characters(stretch)
            if after:
                tokens.append(MARK_SPELLINGS[after])
        return tokens

    def _fold(self, text: str) -> str:
        if self.lowercase:
            text = text.lower()
        if self.map_digits:
            text = _DIGIT.sub("0", text)
        return text if self.name == "whitespace" else _composed(text)


def _composed(text: str) -> str:
    if text.isascii():
        return text
    for invisible, left in _INVISIBLE.items():
        text = text.replace(invisible, left)
    if len(text) > MAX_MARKS and compiled_pattern(_LONG_RUN).search(text):
        raise InputError(
            f"The text has more than {MAX_MARKS:,} combining marks or flag letters in a row. "
            "Remove them, or use the whitespace tokenizer."
        )
    return unicodedata.normalize("NFC", text)


def _matches(pattern: str, text: str) -> list[str]:
    compiled = compiled_pattern(pattern)
    found = (
        (match[0] for match in compiled.finditer(text))
        if compiled.groups
        else compiled.findall(text)
    )
    return list(filter(None, found))


def _characters(text: str) -> list[str]:
    """Characters as a reader sees them: a letter with its accents, an emoji whole."""
    found: list[str] = compiled_pattern(r" |\X").findall(text)
    return found


def _single_spaced(tokens: list[str]) -> list[str]:
    """Keep one space of each run, and none beside a sentence mark."""
    spaced: list[str] = []
    for token in tokens:
        if token in (START, END) and spaced[-1:] == [" "]:
            spaced.pop()
        if token != " " or not spaced or spaced[-1] not in (" ", START, END):
            spaced.append(token)
    return spaced


def checked_tokens(tokens: Any) -> Sequence[str]:
    """Refuse anything but a sequence of non-empty strings."""
    if isinstance(tokens, bytes | bytearray) or not isinstance(tokens, Iterable):
        raise InputError(
            f"Text must be a str or a sequence of str, not {type(tokens).__name__}. "
            "Decode bytes and drop missing values first."
        )
    listed = list(tokens)
    try:
        joined = "".join(listed)
    except TypeError:
        stranger = next(token for token in listed if not isinstance(token, str))
        raise InputError(
            f"A token must be a str, not {type(stranger).__name__}. Convert each with str()."
        ) from None
    if len(joined) > MAX_TOKEN_CHARACTERS and max(map(len, listed)) > MAX_TOKEN_CHARACTERS:
        raise InputError(
            f"A token has more than {MAX_TOKEN_CHARACTERS:,} characters. Split it, or drop it."
        )
    require_storable(joined)
    if not all(listed):
        raise InputError("A token is the empty string. Drop empty tokens first.")
    return listed


def first_unstorable(text: str) -> int:
    """Find a NUL or a lone surrogate, neither of which SQLite holds as text; -1 if none."""
    position = text.find("\0")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:
            return error.start if position < 0 else min(position, error.start)
    return position


def require_storable(text: str) -> None:
    """Refuse text that SQLite cannot hold."""
    position = first_unstorable(text)
    if position >= 0:
        culprit = "a NUL character" if text[position] == "\0" else "an undecoded byte"
        raise InputError(
            f"The text holds {culprit} near {text[max(0, position - 20) : position + 20]!r}. "
            "Decode it with the right encoding, or remove that character."
        )

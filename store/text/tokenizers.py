"""Splitting text into tokens."""

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from ..errors import InputError, OptionError
from . import filters, hyphens, prose
from .layout import looks_like_prose
from .lines import COLOUR_CODE, Paragraph, Split, line_feeds, without_colours
from .marks import END, MARK_SPELLINGS, START, UNKNOWN, Text
from .patterns import all_matches, compiled_pattern
from .rules import (
    RULES,
    SENTENCE_RULES,
    SPLITTING_RULES,
    WORD_RULES,
    checked_language,
    checked_rules,
)
from .spans import Span, line_starts, located
from .spelling import TURKIC, composed, respelled, turkic_lower
from .storable import checked_tokens, require_storable
from .subwords import Subwords
from .token_ids import as_ids, tokens_of_ids
from .words import UNSPACED, word_finder

TOKENIZERS = ("words", "prose", "whitespace", "chars", "regex", "icu", "subwords")

# These see a whole line, since white space may be part of a token.
_SPANNING = ("chars", "regex", "subwords")
_BYTE_ORDER_MARK = "\ufeff"
# A consonant that some scripts join to what is before it.
_JOINABLE = "क"

_STANDING_MARK = re.compile(r"(?<!\S)(</?s>|<unk>|<UNK>)(?!\S)")
_WHITE_SPACE = re.compile(r"\s+")
_DIGIT = re.compile(r"\d")
_UNSEEN = re.compile(f"{COLOUR_CODE.pattern}|{_BYTE_ORDER_MARK}")
_WRAP_IN_RUN = rf"(?<={UNSPACED})\n(?={UNSPACED})"


@dataclass(frozen=True)
class Tokenizer:
    """How a store turns text into tokens, at ingest and in every query.

    Options are put in one form, so that two tokenizers are equal if they tokenise alike.

    Args:
        name: One of `TOKENIZERS`.
        lowercase: Whether to lower-case all text.
        pattern: For `regex`, a regular expression that matches one token.
        language: A code such as `es`, for sentences, letter case and fillers.
        map_digits: Whether every digit counts as `0`.
        drop: What to leave out: any of `punctuation`, `fillers`, `fragments` and `repeats`.
        sentences: `lines`, `prose`, or `auto` to tell them apart. By default as suits `name`.
        rules: Which of `RULES` are on. Those that mean nothing to this tokenizer are left out.
        subwords: For `subwords`, the SentencePiece or Hugging Face tokenizer.
    """

    name: str = "words"
    lowercase: bool = False
    pattern: str | None = None
    language: str | None = None
    map_digits: bool = False
    drop: tuple[str, ...] = ()
    sentences: str = ""
    rules: tuple[str, ...] = RULES
    subwords: Subwords | None = None

    def __post_init__(self) -> None:
        if self.name not in TOKENIZERS:
            raise OptionError(
                f"Unknown tokenizer {self.name!r}. Use one of {', '.join(TOKENIZERS)}. "
                "For a tokenizer of your own, ingest lists of tokens."
            )
        object.__setattr__(self, "lowercase", bool(self.lowercase))
        object.__setattr__(self, "map_digits", bool(self.map_digits))
        object.__setattr__(self, "drop", filters.checked_kinds(self.drop))
        object.__setattr__(self, "sentences", self._checked_sentences())
        self._settle_rules_and_language()
        if self.name == "chars" and set(self.drop) - {"punctuation"}:
            raise OptionError("The chars tokenizer sees no words. Drop only punctuation with it.")
        if (self.name == "regex") != bool(self.pattern):
            raise OptionError(
                "The regex tokenizer needs a pattern, and no other takes one. Give --pattern "
                "(pattern= in Python) and leave the tokenizer out."
            )
        if self.pattern:
            compiled_pattern(self.pattern)
        if (self.name == "subwords") != bool(self.subwords) or (self.subwords and self.drop):
            raise OptionError(
                "The subwords tokenizer needs a model, and no other takes one. Give --subwords "
                "(subwords= in Python), and leave out the tokenizer and --drop."
            )
        if self.subwords and not isinstance(self.subwords, Subwords):
            object.__setattr__(self, "subwords", Subwords(self.subwords))

    def _checked_sentences(self) -> str:
        if self.sentences not in (None, "", *SENTENCE_RULES):
            raise OptionError(
                f"Unknown sentences {self.sentences!r}. Use one of {', '.join(SENTENCE_RULES)}."
            )
        if self.name != "whitespace":
            usual = {"words": "auto", "icu": "auto", "prose": "prose"}.get(self.name, "lines")
            return self.sentences or usual
        if self.sentences == "prose":
            raise OptionError(
                "The whitespace tokenizer takes each line for a sentence, as KenLM does. To have "
                "sentences found, use the words tokenizer."
            )
        return "lines"

    def _settle_rules_and_language(self) -> None:
        """Keep only what can make a difference."""
        rules = set(checked_rules(self.rules))
        language = checked_language(self.language, shorten=bool(rules))
        if not (self.lowercase and language in TURKIC):
            rules.discard("casing")
        if self.name in ("whitespace", "subwords"):
            rules &= {"casing"}
        elif self.name in ("chars", "regex"):
            rules -= WORD_RULES
        elif self.name == "icu":
            rules.discard("characters")
        matters = rules or self.sentences != "lines" or "fillers" in self.drop or self.name == "icu"
        object.__setattr__(self, "rules", checked_rules(rules))
        object.__setattr__(self, "language", language if matters else None)

    def __str__(self) -> str:
        usual = replace(self, sentences="", rules=RULES, drop=())
        names = "lowercase", "pattern", "language", "map_digits", "drop", "subwords"
        shown = {name: value for name in names if (value := getattr(self, name))}
        if self.language == "en" and self.name != "prose":
            del shown["language"]
        if self.sentences != usual.sentences:
            shown["sentences"] = self.sentences
        if self.rules != usual.rules:
            shown["rules"] = ",".join(self.rules) or "none"
        return ", ".join([self.name, *(f"{name}={value!r}" for name, value in shown.items())])

    def with_sentences(self, rule: str | None) -> Self:
        """The same tokenizer with another of `SENTENCE_RULES`. None changes nothing."""
        return self if rule in (None, self.sentences) else replace(self, sentences=str(rule))

    def is_akin(self, other: "Tokenizer") -> bool:
        """Whether the two differ at most in their rules, their sentences and their language."""

        def essence(one: Tokenizer) -> tuple[object, ...]:
            name = "words" if one.name == "prose" else one.name
            fillers = "fillers" in one.drop and one.language
            return name, one.lowercase, one.pattern, one.map_digits, one.drop, fillers, one.subwords

        return essence(self) == essence(other)

    def for_words(self, words: Sequence[str]) -> Self:
        """Without the rules that would split any of these words, those of a finished model."""
        fitted = self
        for rule in SPLITTING_RULES.intersection(self.rules):
            without = replace(fitted, rules=checked_rules(f"no-{rule}", fitted.rules))
            doubtful = (word for word in words if "'" in word or not word.isascii())
            if any(len(fitted.split(word)) > 1 == len(without.split(word)) for word in doubtful):
                fitted = without
        return fitted

    def for_text(self, sample: str) -> Self:
        """Settle `auto` as `lines` or `prose`, by the start of a text."""
        if self.sentences != "auto":
            return self
        return self.with_sentences("prose" if looks_like_prose(sample) else "lines")

    def is_prose(self, item: str) -> bool:
        """Whether a string's sentences have to be found. If not, they are its lines."""
        if self.sentences == "lines" or type(item) is Split:
            return False
        return self.sentences == "prose" or type(item) is Paragraph or looks_like_prose(item)

    def sentence_lines(self, chunks: Iterable[str]) -> Iterator[str]:
        """Rewrite running prose, whose lines end in line feeds, with one sentence a line."""
        if "hyphens" in self.rules and "fragments" not in self.drop:
            chunks = hyphens.mended(chunks)
        if self.name == "icu":
            chunks = _unwrapped(chunks)
        return prose.sentence_lines(chunks, self._splitter())

    def found_sentences(self, text: str) -> Split:
        """Rewrite a string of prose with one sentence a line."""
        return Split("".join(self.sentence_lines([line_feeds(text)])).strip())

    def sentence_starts(self, text: str) -> list[int]:
        """Where each sentence of a string starts, as ingest would find them.

        The last is `len(text)` if a capitalised word typed there would start a sentence.
        """
        seen = _UNSEEN.sub(lambda found: " " * len(found[0]), text) + "Then"
        lines = line_feeds(seen)
        if self.is_prose(seen):
            lines = "".join(prose.sentence_lines([lines], self._splitter()))
        return [at for at in line_starts(lines.split("\n"), seen) if at <= len(text)]

    def spans(self, text: str) -> list[Span]:
        """The tokens of a string, each with its start and end in it."""
        tokens = self.tokens(text)
        if not self.drop:
            return list(located(tokens, text, self._fold))
        # Or a token might be found inside one that was dropped.
        wanted, spans = tokens[::-1], []
        for span in replace(self, drop=()).spans(text):
            if wanted and span.token == wanted[-1]:
                spans.append(span)
                wanted.pop()
        return spans

    def _splitter(self) -> prose.Splitter:
        return prose.splitter(self.language or "en", in_quotations="quotations" in self.rules)

    @property
    def is_piecewise(self) -> bool:
        """Whether what stands between white space has the same tokens wherever it occurs."""
        return self.name not in _SPANNING and "repeats" not in self.drop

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
        """Split a string, or take a sequence as ready tokens or token ids."""
        if isinstance(text, str):
            require_storable(text)
            return self.split(text)
        tokens = self._spelled(checked_tokens(self.without_ids(text)))
        return filters.kept(tokens, self.drop, self.language) if self.drop else tokens

    def without_ids(self, tokens: Any) -> Any:
        """The tokens that an array or list of ids stands for. Anything else is left as it is."""
        if isinstance(tokens, dict):  # Its keys would pass for tokens.
            raise InputError("Expected text, not a dict. Give the field that holds the text.")
        if (ids := as_ids(tokens)) is None:
            return tokens
        return tokens_of_ids(ids, self.subwords.engine.pieces if self.subwords else None)

    def split(self, text: str) -> list[str]:
        """Tokenise a string that is known to be storable."""
        if "\x1b" in text and self.name != "whitespace":
            text = without_colours(text)
        if "fragments" in self.drop:
            text = filters.without_fragments(text)
        tokens = self._spanning(text) if self.name in _SPANNING else self._words(text)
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
        if token == "<UNK>":
            return UNKNOWN
        # A subword is a name, in which `Ġ` is no capital and `<0x41>` no number.
        return token if self.subwords else self._fold(token) or token

    def _spelled(self, tokens: Sequence[str]) -> list[str]:
        """Fold them all at once, unless one of them is a special case."""
        joined = "\0".join(tokens)
        folded = (joined if self.subwords else self._fold(joined)).split("\0")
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
        tokens, icu_language = [], self.language if self.name == "icu" else None
        for piece in pieces:
            # Scripts without spaces start with Thai.
            is_word = piece.isalnum() and (piece.isascii() or max(piece) < "\u0e00")
            if is_word or piece in MARK_SPELLINGS:
                tokens.append(piece)
            else:
                tokens += word_finder(self.rules, icu_language)(piece)
        return tokens

    def _spanning(self, text: str) -> list[str]:
        """Tokenise the stretches between marks, in which white space may be part of a token."""
        text = text if self.subwords else composed(text, self.rules)
        parts = ["", *(_STANDING_MARK.split(text) if "<" in text else [text]), ""]
        tokens: list[str] = []
        for before, stretch, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            stretch = stretch.lstrip() if before in (START, END) else stretch
            stretch = stretch.rstrip() if after in (START, END) else stretch
            if self.pattern:
                tokens += self._spelled(all_matches(self.pattern, stretch))
            elif self.subwords:
                tokens += self.subwords.engine.split(self._fold(stretch)) if stretch else ()
            else:
                stretch = _WHITE_SPACE.sub(" ", self._fold(stretch))
                tokens += stretch if stretch.isascii() else _characters(stretch)
            if after:
                tokens.append(MARK_SPELLINGS[after])
        return tokens

    def _fold(self, text: str) -> str:
        if self.lowercase:
            text = turkic_lower(text) if "casing" in self.rules else text.lower()
        if self.map_digits:
            text = _DIGIT.sub("0", text)
        return text if self.name in ("whitespace", "subwords") else respelled(text, self.rules)


def _unwrapped(chunks: Iterable[str]) -> Iterator[str]:
    """Where there are no spaces, a line may end inside a word."""
    rest = ""
    for chunk in chunks:
        text = compiled_pattern(_WRAP_IN_RUN).sub("", rest + chunk)
        yield text[:-2]
        rest = text[-2:]
    yield rest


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

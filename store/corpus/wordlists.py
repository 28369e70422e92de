"""Lists of words: a fixed vocabulary, and words to leave out, accept or block."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from ..errors import InputError
from ..files.decoding import read_lines
from ..files.paths import PathLike, label
from ..text.marks import FIXED_IDS
from ..text.storable import MAX_TOKEN_CHARACTERS, checked_tokens
from ..text.tokenizers import Tokenizer

WordList = PathLike | Iterable[str]

_WORD_AND_COUNT = re.compile(r"[^\W\d]+[,;]\d+")
# A comment, as in Snowball's and Lucene's lists, or a comma after a word.
_BETWEEN_ENTRIES = re.compile(r"(?<!\S)[|#]\s+\w.*|(?<=[^\W\d_])[,;]")


def read_words(words: WordList) -> Sequence[str]:
    """Take a list, or read a UTF-8 file of one word a line."""
    listed = checked_tokens(_read(words) if isinstance(words, str | os.PathLike) else words)
    if not listed:
        raise InputError("The word list is empty. List at least one word, or leave the list out.")
    return listed


def list_entries(paths: Iterable[PathLike], encoding: str = "utf-8") -> list[str]:
    """The words of some stop, accept or block lists."""
    lines = (line for path in paths for line in read_lines(path, encoding))
    return [word for line in lines for word in _BETWEEN_ENTRIES.sub(" ", line).split()]


def has_touching_words(entry: str, tokenizer: Tokenizer) -> bool:
    """Whether the tokenizer finds two words with nothing between, as in `l'eau` and `坐船`."""
    if entry.isascii() and entry.isalnum():
        return False
    if tokenizer.name != "icu" and {"elisions", "characters"}.isdisjoint(tokenizer.rules):
        return False
    pairs = pairwise(tokenizer.split(entry))
    return " " not in entry and any(
        left[0].isalnum() and right[0].isalnum() for left, right in pairs
    )


def listed_words(words: Sequence[str], tokenizer: Tokenizer) -> list[str]:
    """Spell words as the store does, each once and without the marks."""
    # A file has no way to show the space, which is the commonest character.
    space = [" "] if tokenizer.name == "chars" else []
    # The whole stays listed too, for text that comes as ready tokens.
    joined = (word for word in words if has_touching_words(word, tokenizer))
    parts = (part for word in joined for part in tokenizer.split(word))
    spelled = dict.fromkeys([*space, *map(tokenizer.spell, words), *parts])
    return [word for word in spelled if word not in FIXED_IDS]


def _read(path: PathLike) -> Iterator[str]:
    for number, line in enumerate(read_lines(path, longest=MAX_TOKEN_CHARACTERS), 1):
        words = line.replace("\ufeff", "").split()
        if len(words) > 1 or any(map(_WORD_AND_COUNT.fullmatch, words)):
            raise InputError(
                f"{label(path)}, line {number}: {line[:60]!r} is more than a word. "
                "Put one word on each line, with no count."
            )
        yield from words

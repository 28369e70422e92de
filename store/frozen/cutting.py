"""How the text kernel is to cut a tokenizer's strings, or its lists of tokens, into pieces."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..text.marks import Bytes
from ..text.sentences import marked_tokens
from ..text.storable import MAX_TOKEN_CHARACTERS
from ..text.tokenizers import Tokenizer
from .table import read_only
from .word_index import ITEM_END, LINE_END, ODD, PLAIN, SPACE

# With these come the first bytes of all the white space outside ASCII.
_NOT_LEFT_ALONE = "\x85\u1680\u2000\u3000\ufeff"
_BETWEEN_TOKENS = "\x1f"
_AS_GIVEN = Tokenizer("whitespace")


class Cutting(NamedTuple):
    """`rewrite` first makes text of an item, or raises `TypeError` or `ValueError`.

    `tokens` gives a piece's tokens, or None if they depend on its neighbours. Where tokens are
    characters, a space stands between pieces, and `lone_token` spares learning most pieces.
    `if_prose` is a `rewrite` that only strings with a stop or a line end inside them need.
    """

    kinds: Bytes
    tokens: Callable[[str], list[str] | None]
    rewrite: Callable[[Any], str] | None = None
    lone_token: Callable[[str], str | None] | None = None
    if_prose: Callable[[str], str] | None = None


def of_strings(tokenizer: Tokenizer) -> Cutting:
    kinds = partial(_kinds, tokenizer, spaces=" \t", line_ends="\r\n")
    if tokenizer.name == "chars" and tokenizer.sentences == "lines":
        return Cutting(kinds(""), tokenizer.characters_of_piece, None, tokenizer.lone_token)
    if not tokenizer.is_piecewise:
        return _after_tokenising(tokenizer)
    by_lines = partial(_sentence_lines, tokenizer)
    return Cutting(
        kinds(tokenizer.plain_characters),
        tokenizer.split,
        rewrite=by_lines if tokenizer.sentences == "prose" else None,
        if_prose=by_lines if tokenizer.sentences == "auto" else None,
    )


def of_token_lists(tokenizer: Tokenizer) -> Cutting:
    if "repeats" in tokenizer.drop:
        return _after_tokenising(tokenizer)
    kinds = _kinds(tokenizer, tokenizer.plain_characters)
    return Cutting(
        kinds,
        lambda token: tokenizer.tokens([token]),
        lambda item: _separated(tokenizer.without_ids(item)),
    )


def _after_tokenising(tokenizer: Tokenizer) -> Cutting:
    """Where tokens depend on their neighbours, the kernel is given them ready."""

    def rewrite(item: Any) -> str:
        if not isinstance(item, (str, list, tuple)):
            raise TypeError
        return _separated(marked_tokens(tokenizer, item, bos=False, eos=False))

    kinds = _kinds(_AS_GIVEN, _AS_GIVEN.plain_characters)
    return Cutting(kinds, lambda token: [token], rewrite)


def _kinds(
    tokenizer: Tokenizer, plain: str, spaces: str = _BETWEEN_TOKENS, line_ends: str = ""
) -> Bytes:
    kinds = np.full(256, ODD, np.uint8)
    kinds[list(plain.encode())] = PLAIN
    if tokenizer == _AS_GIVEN:
        kinds[128:] = PLAIN
        kinds[[character.encode()[0] for character in _NOT_LEFT_ALONE]] = ODD
    kinds[list(spaces.encode())], kinds[list(line_ends.encode())] = SPACE, LINE_END
    kinds[0] = ITEM_END
    return read_only(kinds)


def _sentence_lines(tokenizer: Tokenizer, item: Any) -> str:
    if not isinstance(item, str):
        raise TypeError
    return tokenizer.found_sentences(item) if tokenizer.is_prose(item) else item


def _separated(tokens: Any) -> str:
    """Text whose pieces are just these tokens."""
    if not isinstance(tokens, (list, tuple)):  # An iterator could not be read again.
        raise TypeError
    text = _BETWEEN_TOKENS.join(tokens)
    has_more = text and text.count(_BETWEEN_TOKENS) >= len(tokens)
    if has_more or not all(tokens) or len(text) > MAX_TOKEN_CHARACTERS:
        raise ValueError
    return text

"""Putting the marks round text that is to be scored, and reading a context."""

from .lines import line_feeds
from .marks import END, START, Text
from .storable import require_storable
from .tokenizers import Tokenizer


def marked_tokens(tokenizer: Tokenizer, text: Text, *, bos: bool, eos: bool) -> list[str]:
    """Tokenise one item to `<s> a b </s> <s> c </s>`, splitting sentences as ingest does.

    `bos` and `eos` add the first and last mark. A mark written in the text always counts.
    """
    if isinstance(text, str):
        tokens = tokenizer.trim(
            tokens_with_line_ends(tokenizer, _by_lines(tokenizer, text).strip())
        )
    else:
        tokens = tokenizer.tokens(text)
    if START not in tokens and END not in tokens:
        return [START] * bos + tokens + [END] * eos
    marked = []
    opens = bos
    inside = False
    for token in tokens:
        if token in (START, END):
            if inside:
                marked.append(END)
            opens = opens or inside or token == START
            inside = False
        else:
            if opens and not inside:
                marked.append(START)
            marked.append(token)
            inside = True
    if not marked:
        return [START] * opens + [END] * (eos or END in tokens)
    return marked + [END] * (eos and inside)


def _by_lines(tokenizer: Tokenizer, text: str) -> str:
    if not tokenizer.is_prose(text):
        return text
    require_storable(text)
    return tokenizer.found_sentences(text)


def tokens_with_line_ends(tokenizer: Tokenizer, text: Text) -> list[str]:
    if isinstance(text, str) and ("\n" in text or "\r" in text):
        text = text.strip("\r\n" if tokenizer.name == "chars" else None)
        text = line_feeds(text).replace("\n", f" {START} ")
    return tokenizer.tokens(text)


def context_tokens(tokenizer: Tokenizer, context: Text, length: int) -> list[str]:
    """Keep the last `length` tokens, and none before a `<s>`."""
    if isinstance(context, str):
        context = _by_lines(tokenizer, context)
    tokens = tokens_with_line_ends(tokenizer, context)[-length:] if length else []
    while START in tokens[1:]:
        del tokens[0]
    return tokens

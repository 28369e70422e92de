"""What the commands that score a file tell their user about it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, pairwise
from statistics import median
from typing import Any

import click

from ..corpus.readers.documents import Document
from ..corpus.reading import TextFiles, with_sentences_found
from ..models.base import BaseModel
from ..runtime.warning import warn
from ..text.layout import SAMPLE_CHARACTERS, STOPS
from ..text.marks import FIXED_IDS, Text
from ..text.tokenizers import Tokenizer
from .tables import printable

_SAMPLED_ITEMS, _SAMPLED_WORDS = 100, 200
_NEARLY_ALL = 0.85
# Fewer may be unknown by chance, or on purpose.
_FEWEST_WORDS = 5
_ENDED = re.compile(rf"[{STOPS}]\W*$")


def texts_to_score(file: str, reading: dict[str, Any], tokenizer: Tokenizer) -> Iterator[Text]:
    """An item for each line, so that scores can be set beside them, unless lines mean nothing."""

    def items(document: Document) -> Iterator[Text]:
        is_prose = document.format == "text" and document.sentence_rule(tokenizer) == "prose"
        by_line = not (is_prose and reading.get("sentences") == "prose")
        if is_prose and by_line and _is_wrapped(document.raw.head, tokenizer):
            by_line = False
            click.echo(
                f"Note: {printable(document.raw.name)} is hard-wrapped, so each score is a "
                "sentence's. For one a line, give --sentences lines.",
                err=True,
            )
        return with_sentences_found(document, tokenizer, by_line=by_line)

    return chain.from_iterable(map(items, TextFiles([file], **reading).documents(file)))


def _is_wrapped(prose: str, tokenizer: Tokenizer) -> bool:
    """Whether sentences both end inside lines and run on from full ones."""
    lines = [line.strip() for line in prose[:SAMPLE_CHARACTERS].split("\n")]
    widths = sorted(map(len, filter(None, lines)))
    cut = [
        len(line)
        for line, after in pairwise(lines)
        if line and after and not _ENDED.search(line[-9:])
    ]
    return (
        4 * len(cut) >= len(widths) > 0
        and median(cut) >= 0.75 * widths[len(widths) * 9 // 10]
        and any("\n" in tokenizer.found_sentences(line) for line in lines)
    )


def watched(texts: Iterator[Text], models: Mapping[str, BaseModel]) -> Iterator[Text]:
    """Pass the texts on, after `warn_of_unknown_words` has seen the first of them."""
    head = list(islice(texts, _SAMPLED_ITEMS))
    warn_of_unknown_words(head, models)
    return chain(head, texts)


def warn_of_unknown_words(texts: Sequence[Text], models: Mapping[str, BaseModel]) -> None:
    """Warn of each model that lacks nearly every word at the start of a text."""
    for name, model in models.items():
        starts = (text[:SAMPLE_CHARACTERS] for text in texts[:_SAMPLED_ITEMS])
        tokens = chain.from_iterable(map(model.tokenizer.tokens, starts))
        lettered = (one for one in tokens if one not in FIXED_IDS and any(map(str.isalpha, one)))
        words = list(islice(lettered, _SAMPLED_WORDS))
        unknown = [word for word in words if word not in model]
        if not words or len(unknown) < _NEARLY_ALL * len(words) or "</s>" not in model:
            continue
        if 2 * sum(word.upper() in model or word.lower() in model for word in unknown) > len(words):
            remedy = (
                "It has them in another letter case. Make it with --lowercase; for an ARPA file, "
                "run `ngramstore freeze MODEL.arpa MODEL.frozen --lowercase` and use the result."
            )
        elif len(words) >= _FEWEST_WORDS:
            remedy = "Check that the text has its language, and is read with the right options."
        else:
            continue
        warn(
            f"{name} lacks nearly every word: {len(unknown)} of the text's first {len(words)} are "
            f"unknown, such as {unknown[0][:40]!r}. {remedy}"
        )

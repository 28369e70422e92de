"""Text to be scored, in batches that bound memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..text.marks import BREAK, END, START, Text
from ..text.passages import each_sentence, rejoined
from ..text.sentences import marked_tokens
from ..text.tokenizers import Tokenizer

_FIGURES_PER_BATCH = 1 << 21
_TOKENS_TO_TUNE_ON = 1 << 16


@dataclass
class Batch:
    """Marked tokens with a `BREAK` before each item, and how many each item has to predict."""

    tokens: list[str] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)

    def sums(self, figures: ArrayLike) -> NDArray[np.float64]:
        """From a figure for each predicted token to one for each item."""
        items = np.repeat(np.arange(len(self.lengths)), self.lengths)
        return np.bincount(items, figures, len(self.lengths)).astype(np.float64)


def batches(
    tokenizer: Tokenizer,
    items: Iterable[Text],
    order: int,
    *,
    bos: bool = True,
    eos: bool = True,
    keep_blank: bool = False,
) -> Iterator[Batch]:
    batch = Batch()
    for item in each_sentence(items) if keep_blank else rejoined(tokenizer, items):
        marked = marked_tokens(tokenizer, item, bos=bos, eos=eos)
        if keep_blank or marked != [START, END]:
            batch.tokens.append(BREAK)
            batch.tokens += marked
            batch.lengths.append(len(marked) - marked.count(START))
            if len(batch.tokens) * (order + 1) > _FIGURES_PER_BATCH:
                yield batch
                batch = Batch()
    if batch.lengths:
        yield batch


def rebatched(tokens: list[str]) -> Iterator[list[str]]:
    """Cut a long batch before some of its breaks, so that scoring it takes little memory."""
    start = 0
    for at, token in enumerate(tokens):
        if token == BREAK and at - start > _TOKENS_TO_TUNE_ON:
            yield tokens[start:at]
            start = at
    yield tokens[start:]

"""Each document's score and perplexity."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..estimators.search import Floats
from ..text.marks import Text
from ..text.passages import each_sentence
from ..text.storable import first_unstorable

Counts = NDArray[np.int64]
# For some documents: the log10 probability, the tokens, and the unknown ones among them.
Sums = tuple[Floats, Counts, Counts]

COLUMNS = ("logprob", "tokens", "unknown", "perplexity")

_ROWS_AT_A_TIME = 1024


@dataclass(frozen=True, eq=False)
class DocumentScores:
    """Arrays with an entry for each document. `vars` of it makes a data frame.

    Attributes:
        logprob: The log10 probability of all its sentences.
        tokens: How many tokens were predicted, with each sentence's `</s>`.
        unknown: How many of them the model lacks.
        perplexity: 10 to the power of -logprob / tokens. It is NaN for a document with no text,
            whose other figures are 0.
    """

    logprob: Floats
    tokens: Counts
    unknown: Counts
    perplexity: Floats

    def __len__(self) -> int:
        return len(self.tokens)


def document_scores(parts: Iterable[Sums]) -> DocumentScores:
    none = np.zeros(0), np.zeros(0, np.int64), np.zeros(0, np.int64)
    logprob, tokens, unknown = map(np.concatenate, zip(none, *parts, strict=True))
    is_blank = tokens == 1  # It was scored as a sentence of no words.
    logprob[is_blank] = tokens[is_blank] = 0
    with np.errstate(over="ignore", invalid="ignore"):
        return DocumentScores(logprob, tokens, unknown, np.power(10, -logprob / tokens))


def each_document(texts: Any) -> Iterator[Text]:
    """The items of any iterable, or of a pandas, Polars or Arrow column. Null becomes blank."""
    if hasattr(texts, "columns"):
        raise InputError("Expected texts, not a whole table. Pass one column, as table['text'].")
    items = _arrow_items(texts) if hasattr(texts, "to_pylist") else each_sentence(texts)
    for item in items:
        if isinstance(item, str):
            yield item
        elif item is None or type(item).__name__ == "NAType" or _is_nan(item):
            yield ""
        else:
            yield item


def _arrow_items(column: Any) -> Iterator[Any]:
    for start in range(0, len(column), _ROWS_AT_A_TIME):
        yield from column.slice(start, _ROWS_AT_A_TIME).to_pylist()


def _is_nan(item: object) -> bool:
    return isinstance(item, float | np.floating) and bool(np.isnan(item))


def mended(text: Text) -> Text:
    """Text from the web has NULs and halves of emoji, and one such must not stop a filter."""
    if not isinstance(text, str) or first_unstorable(text) < 0:
        return text
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return type(text)(whole.replace("\0", " "))

"""Scoring whole texts with a frozen model, on several threads and with no Python for each token."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from ..estimators.search import Floats
from ..frozen import lookup
from ..frozen.parallel import in_order
from ..frozen.text_reader import BOS, EOS, SKIP_BLANK, TextReader, reads_pieces
from ..text.marks import END_ID, NO_WORD, Ids, Text
from ..text.passages import each_sentence, rejoined
from ..text.tokenizers import Tokenizer
from .batches import batches
from .evaluation import Evaluation, Totals
from .frozen_scorer import FrozenScorer

T = TypeVar("T")

_FIRST_ITEMS = 16
_CHARACTERS_AT_A_TIME = 1 << 17
# The kernel numbers bytes in 32 bits, and takes room for three ids a byte.
_MOST_CHARACTERS = 1 << 26


class FrozenTexts:
    def __init__(self, scorer: FrozenScorer, tokenizer: Tokenizer) -> None:
        self._scorer = scorer
        self._tokenizer = tokenizer
        self._reads_pieces = reads_pieces(tokenizer)
        # The readers that no thread is using.
        self._idle: list[TextReader] = []

    def score(self, sentence: Any, bos: bool, eos: bool) -> float:
        options = (BOS if bos else 0) | (EOS if eos else 0)
        try:
            item, reader = sentence.encode(), self._idle.pop()
        except (AttributeError, UnicodeError, IndexError):
            pass
        else:
            score = reader.score(item, options)
            self._idle.append(reader)
            if score == score:
                return score
        return float(self._sums(self._ids([sentence], options))[0])

    def scores(
        self, items: Iterable[Text], bos: bool, eos: bool, threads: int | None
    ) -> Iterator[Floats]:
        return self._each(self._sums, items, (BOS if bos else 0) | (EOS if eos else 0), threads)

    def evaluate(self, items: Iterable[Text], threads: int | None) -> Evaluation:
        def figures(ids: Ids) -> tuple[int, Any, Any, Any]:
            return int(np.count_nonzero(ids == END_ID)), *self._scorer.figures(ids)

        totals = Totals(self._scorer.table.order)
        items = rejoined(items) if self._tokenizer.name == "prose" else items
        for part in self._each(figures, items, BOS | EOS | SKIP_BLANK, threads):
            totals.add(*part)
        return totals.evaluation()

    def _each(
        self, job: Callable[[Ids], T], items: Iterable[Text], options: int, threads: int | None
    ) -> Iterator[T]:
        read = partial(self._ids, options=options)
        return in_order(lambda chunk: job(read(chunk)), _chunks(each_sentence(items)), threads)

    def _sums(self, ids: Ids) -> Floats:
        logprobs, _ = lookup.score(self._scorer.table, ids)
        return np.add.reduceat(logprobs, np.flatnonzero(ids == NO_WORD))

    def _ids(self, items: list[Any], options: int) -> Ids:
        if self._reads_pieces and (text := _joined(items)) is not None:
            try:
                reader = self._idle.pop()
            except IndexError:
                reader = TextReader(self._scorer.table, self._tokenizer)
            ids = reader.ids(text, len(items), options)
            self._idle.append(reader)
            if ids is not None:
                return ids
        marks = {"bos": bool(options & BOS), "eos": bool(options & EOS)}
        found = batches(self._tokenizer, items, 1, keep_blank=not options & SKIP_BLANK, **marks)
        return self._scorer.ids([token for batch in found for token in batch.tokens])


def _joined(items: list[Any]) -> bytes | None:
    try:
        text = "\0".join(items)
        return text.encode() if len(text) < _MOST_CHARACTERS else None
    except (TypeError, UnicodeError):  # Lists of tokens, or something for the tokenizer to refuse.
        return None


def _chunks(items: Iterator[Text]) -> Iterator[list[Text]]:
    """Each chunk has as many items as would have made the last one a good size."""
    size = _FIRST_ITEMS
    while chunk := list(islice(items, size)):
        yield chunk
        sample = chunk[:: len(chunk) // _FIRST_ITEMS + 1]
        length = sum(len(item) if isinstance(item, str | list) else 100 for item in sample)
        size = min(_CHARACTERS_AT_A_TIME * len(sample) // (length + 16 * len(sample)) + 1, 8 * size)

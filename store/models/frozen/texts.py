"""Scoring whole texts with a frozen model, on several threads and with no Python for each token."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from operator import length_hint
from time import perf_counter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...estimators.search import Floats
from ...frozen import lookup
from ...frozen.cutting import Cutting, of_strings, of_token_lists
from ...frozen.inner_stops import BYTE_PAIRS, doubtful_items
from ...frozen.table import Table
from ...frozen.text_reader import BOS, EOS, SIFT, SKIP_BLANK, TextReader
from ...runtime.ordered_jobs import in_order
from ...text.marks import END_ID, NO_WORD, START_ID, UNKNOWN_ID, Ids, Text
from ...text.passages import each_sentence, rejoined
from ...text.storable import first_unstorable
from ...text.tokenizers import Tokenizer
from ..batches import batches
from ..documents import Sums, mended
from ..evaluation import Evaluation, Totals
from ..scores import Flags
from .scorer import FrozenScorer

T = TypeVar("T")

_FIRST_ITEMS = 16
_CHARACTERS_AT_A_TIME = 1 << 17
# The kernel numbers bytes in 32 bits, and takes room for three ids a byte.
_MOST_BYTES = 1 << 27
_COUNTED_MARKS = np.array([[START_ID], [UNKNOWN_ID]], np.int32)


class _Readers:
    """Reads items of one kind, strings or lists, where the kernel can."""

    def __init__(self, table: Table, cutting: Cutting) -> None:
        self._table = table
        self._cutting = cutting
        self.rewrite, self.if_prose = cutting.rewrite, cutting.if_prose
        self.sift = SIFT if cutting.if_prose else 0
        # The readers that no thread is using.
        self.idle: list[TextReader] = []

    def ids(self, items: list[Any], options: int) -> Ids | None:
        try:
            text = "\0".join(map(self.rewrite, items) if self.rewrite else items).encode()
            if self.if_prose:
                text = _with_sentences_found(text, items, self.if_prose)
        except (TypeError, ValueError):  # Another kind, or something for the tokenizer to refuse.
            return None
        if len(text) > _MOST_BYTES:
            return None
        try:
            reader = self.idle.pop()
        except IndexError:
            reader = TextReader(self._table, self._cutting)
        ids = reader.ids(text, len(items), options)
        self.idle.append(reader)
        return ids


def _with_sentences_found(text: bytes, items: list[str], if_prose: Callable[[str], str]) -> bytes:
    found = np.empty(len(items), np.int64)
    rewritten = None
    for number in found[: doubtful_items(text, BYTE_PAIRS, found)].tolist():
        if number >= len(items):  # One of them holds a NUL.
            raise ValueError
        if (item := if_prose(items[number])) is not items[number]:
            rewritten = rewritten or list(items)
            rewritten[number] = item
    return "\0".join(rewritten).encode() if rewritten else text


class FrozenTexts:
    def __init__(self, scorer: FrozenScorer, tokenizer: Tokenizer) -> None:
        self._scorer = scorer
        self._file = scorer.table.file
        self._tokenizer = tokenizer
        self._strings = _Readers(scorer.table, of_strings(tokenizer))
        self._lists = _Readers(scorer.table, of_token_lists(tokenizer))

    def score(self, sentence: Any, bos: bool = True, eos: bool = True) -> float:
        """The log10 probability of a sentence, after `<s>` if `bos` and with `</s>` if `eos`."""
        if (file := self._file) is not None and perf_counter() > file.next_look:  # Spares a call.
            file.require_unchanged()
        options = (BOS if bos else 0) | (EOS if eos else 0)
        readers = self._strings if isinstance(sentence, str) else self._lists
        try:
            item = (readers.rewrite(sentence) if readers.rewrite else sentence).encode()
            reader = readers.idle.pop()
        except (TypeError, ValueError, IndexError):
            pass
        else:
            score = reader.score(item, options | readers.sift)
            if score != score and readers.if_prose and first_unstorable(sentence) < 0:
                score = reader.score(readers.if_prose(sentence).encode(), options)
            readers.idle.append(reader)
            if score == score:
                return score
        return float(self._sums(self._ids([sentence], options))[0])

    def scores(
        self, items: Iterable[Text], bos: bool, eos: bool, threads: int | None
    ) -> Iterator[Floats]:
        options = (BOS if bos else 0) | (EOS if eos else 0)
        return self._each(lambda chunk: self._sums(self._ids(chunk, options)), items, threads)

    def document_sums(self, items: Iterable[Text], threads: int | None) -> Iterator[Sums]:
        def sums(chunk: list[Text]) -> Sums:
            try:
                ids = self._ids(chunk, BOS | EOS)
            except InputError:  # To look at every text first would take a twentieth of the time.
                ids = self._ids(list(map(mended, chunk)), BOS | EOS)
            marks = np.flatnonzero(ids <= UNKNOWN_ID)
            kinds = ids.take(marks)
            breaks = np.flatnonzero(kinds == NO_WORD)
            starts, unknown = np.add.reduceat(kinds == _COUNTED_MARKS, breaks, 1, np.int64)
            firsts = marks.take(breaks)
            logprobs = np.add.reduceat(lookup.score(self._scorer.table, ids)[0], firsts)
            return logprobs, np.append(firsts[1:], len(ids)) - firsts - 1 - starts, unknown

        return self._each(sums, items, threads)

    def evaluate(self, items: Iterable[Text], threads: int | None) -> Evaluation:
        def figures(chunk: list[Text]) -> tuple[int, Floats, Flags, NDArray[np.int64]]:
            ids = self._ids(chunk, BOS | EOS | SKIP_BLANK)
            return int(np.count_nonzero(ids == END_ID)), *self._scorer.figures(ids)

        totals = Totals(self._scorer.table.order)
        items = rejoined(self._tokenizer, items)
        for part in self._each(figures, items, threads):
            totals.add(*part)
        return totals.evaluation()

    def _each(
        self, job: Callable[[list[Text]], T], items: Iterable[Text], threads: int | None
    ) -> Iterator[T]:
        def work(chunk: list[Text]) -> T:
            self._scorer.table.require_unchanged()
            result = job(chunk)
            self._scorer.table.require_unchanged()
            return result

        return in_order(work, _chunks(each_sentence(items)), threads)

    def _sums(self, ids: Ids) -> Floats:
        logprobs, _ = lookup.score(self._scorer.table, ids)
        return np.add.reduceat(logprobs, np.flatnonzero(ids == NO_WORD))

    def _ids(self, items: list[Any], options: int) -> Ids:
        readers = self._strings if isinstance(items[0], str) else self._lists
        if not isinstance(items[0], dict) and (ids := readers.ids(items, options)) is not None:
            return ids
        marks = {"bos": bool(options & BOS), "eos": bool(options & EOS)}
        found = batches(self._tokenizer, items, 1, keep_blank=not options & SKIP_BLANK, **marks)
        return self._scorer.ids(list(chain.from_iterable(batch.tokens for batch in found)))


def _chunks(items: Iterator[Text]) -> Iterator[list[Text]]:
    """Each chunk has as many items as would have made the last one a good size."""
    size = _FIRST_ITEMS
    while chunk := list(islice(items, size)):
        yield chunk
        sample = chunk[:: len(chunk) // _FIRST_ITEMS + 1]
        length = sum(map(_characters, sample))
        size = min(_CHARACTERS_AT_A_TIME * len(sample) // (length + 16 * len(sample)) + 1, 8 * size)


def _characters(item: Any) -> int:
    """A guess, for all but a string."""
    return len(item) if isinstance(item, str) else 5 * length_hint(item, 20)

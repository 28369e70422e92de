"""The longest spans that a stream of texts shares with the kept text, found a batch at a time.

Both sides are running text: there is no `</s>`, and one `NO_WORD` follows each text or document.
Hashes drop what cannot match on either side, and a suffix automaton compares what is left.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...database.read.documents import Numbers
from ...errors import OptionError
from ...runtime.memory import Budget
from ...text.marks import Ids
from ..kept_text import KeptText
from .suffix_automaton import BYTES_PER_WORD, SuffixAutomaton
from .window_filter import Fold, WindowFilter, running_text

# The automaton, the arrays that go into it and come out, and the encoder's share.
_BYTES_PER_TOKEN = 2 * BYTES_PER_WORD

# Some words of a stream, and their positions in it.
Part = tuple[Ids, Numbers]


class RunningText:
    """Some documents as running text. Document `d` has the positions from `starts[d]`."""

    def __init__(self, text: KeptText) -> None:
        self._text, self.documents = text, text.documents
        self.starts = np.cumsum(self.documents.tokens + 1) - self.documents.tokens - 1
        self.size = int((self.documents.tokens + 1).sum())

    def blocks(self) -> Iterator[Ids]:
        ends, position = np.cumsum(self.documents.tokens + self.documents.sentences), 0
        for block in self._text.blocks():
            first, last = np.searchsorted(ends, [position, position + len(block)], "right")
            yield running_text(block, ends[first:last] - position)
            position += len(block)

    def owners(self, positions: Numbers) -> Numbers:
        """The place in `documents` of each position."""
        return np.searchsorted(self.starts, positions, "right") - 1

    def numbers(self, positions: Numbers) -> Numbers:
        """The document's number at each of many ascending positions."""
        first, last = self.owners(positions[[0, -1]].clip(0))
        edges = positions.searchsorted(self.starts[first + 1 : last + 1])
        sizes = np.diff(edges, prepend=0, append=len(positions))
        return self.documents.numbers[first : last + 1].repeat(sizes)


class Words(NamedTuple):
    """Part of the texts. For each word, its position and the number of a document to leave out."""

    ids: Ids
    positions: Numbers
    left_out: Numbers

    def part(self, which: slice) -> "Words":
        return Words(self.ids[which], self.positions[which], self.left_out[which])


class Found(NamedTuple):
    """The spans in a batch, in order. No later one starts before the position `settled`.

    Span `i` has `lengths[i]` words from `ids[firsts[i]]`. It starts at `starts[i]` among the texts,
    and at `origins[i]` in the corpus.
    """

    ids: Ids
    firsts: Numbers
    lengths: Numbers
    starts: Numbers
    origins: Numbers
    settled: float


@dataclass(frozen=True)
class Matcher:
    corpus: RunningText
    min_length: int
    fold: Fold
    budget: Budget
    # Whether the texts are taken from the corpus.
    has_texts: bool = False

    def __post_init__(self) -> None:
        if self.min_length > self._batch_size // 2:
            raise OptionError(
                f"Spans of at least {self.min_length:,} tokens cannot be found in so little "
                f"memory. Give more, or a --min-length of {self._batch_size // 2:,} at most."
            )

    @property
    def _batch_size(self) -> int:
        return min(self.budget.total // _BYTES_PER_TOKEN, 1 << 27)  # Edges have 32-bit numbers.

    def new_filter(self, windows: int) -> WindowFilter:
        return WindowFilter(self.min_length, self.fold, windows, self.budget.total // 8)

    def spans(self, texts: Iterable[Words]) -> Iterator[Found]:
        """A batch may end inside a text. The next then starts where the unfinished span did."""
        held: list[Words] = []
        size, most = 0, self._batch_size
        for part in texts:
            held.append(part)
            size += len(part.ids)
            while size > most:
                held = [Words(*map(np.concatenate, zip(*held, strict=True)))]
                batch = held[0].part(slice(most))
                found, again = self._unfinished(batch, self._in_batch(batch))
                yield found
                held, size = [held[0].part(slice(again, None))], size - again
        if held:
            held = [Words(*map(np.concatenate, zip(*held, strict=True)))]
            yield self._in_batch(held[0])

    def _unfinished(self, batch: Words, found: Found) -> tuple[Found, int]:
        """The spans that more text cannot lengthen, and the place in the batch to go on from."""
        size, kept = len(batch.ids), len(found.starts)
        again = size - self.min_length + 1
        reaches_end = kept and found.starts[-1] + found.lengths[-1] > batch.positions[-1]
        # A longer span is given in pieces, so that every batch is at least half new.
        if reaches_end and found.lengths[-1] <= size // 2:
            again, kept = size - int(found.lengths[-1]), kept - 1
        firsts, lengths, starts, origins = (column[:kept] for column in found[1:5])
        settled = int(batch.positions[min(again, size - 1)])
        return Found(found.ids, firsts, lengths, starts, origins, settled), again

    def _candidates(self, texts: Ids) -> tuple[Part, Iterable[Part]]:
        """The words that may be in a match: of the texts, and of the corpus."""
        wanted = self.new_filter(len(texts))
        wanted.add([texts])
        if self.has_texts:
            return (texts, np.arange(len(texts))), wanted.passed(self.corpus.blocks())
        seen = self.new_filter(len(texts))
        held: list[Part] = []
        size = 0

        def candidates() -> Iterator[Ids]:
            nonlocal size
            for ids, positions in wanted.passed(self.corpus.blocks()):
                if (size := size + len(ids)) <= self._batch_size:
                    held.append((ids, positions))
                yield ids

        seen.add(candidates())
        nothing = np.empty(0, np.int32), np.empty(0, np.int64)
        parts = held if size <= self._batch_size else wanted.passed(self.corpus.blocks())
        return next(seen.passed([texts]), nothing), parts

    def _in_batch(self, batch: Words) -> Found:
        (ids, places), parts = self._candidates(batch.ids)
        automaton = SuffixAutomaton(self.fold(ids), self.min_length)
        for words, positions in parts if len(ids) else ():
            automaton.read(self.fold(words), positions, self.corpus.numbers(positions))
        lengths, ends = automaton.matches(batch.left_out[places])
        lasts = np.flatnonzero((lengths > 0) & (np.append(lengths[1:], 0) <= lengths))
        lengths = lengths[lasts]
        firsts = lasts + 1 - lengths
        starts = batch.positions[places[firsts]]
        return Found(ids, firsts, lengths, starts, ends[lasts] + 1 - lengths, np.inf)

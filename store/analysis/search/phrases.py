"""The scan: finding phrases and patterns in a stream of word ids.

    phrase = Phrase(words, parse_search(tokenizer, "the * of free*"))
    for hits in find(text.blocks(), [phrase]):
        total += text.weights(hits.positions).sum()

A match lies within a sentence. Each position starts at most one: the shortest that fits there.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ...database.read.documents import Numbers
from ...errors import InputError
from ...text.marks import END, END_ID, NO_WORD, START, UNKNOWN_ID, Ids
from ..patterns import Choice, Gap, Step, Word, extent, literal, words_of
from ..word_keys import Mask, WordKeys

# For each position, 0 if nothing matches from there, and else more the shorter the match is.
Slack = NDArray[np.unsignedinteger]

# The most tokens that the hits of one batch cover, with the words round them.
_BATCH_TOKENS = 1 << 19
# Up to this many ids, comparing the text with each is quicker than looking it up in a table.
_FEW_IDS = 4
_OPENING, _CLOSING = literal([START, END])


@dataclass(frozen=True)
class Hits:
    """Some occurrences of one of the phrases, in order.

    `phrase` is its place in the list. `starts` index `text`, a stretch of the stream whose first
    token has the position `offset` and comes after `ends_before` sentence ends.
    """

    phrase: int
    text: Ids
    starts: Numbers
    lengths: Numbers
    offset: int
    ends_before: int

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: Numbers | Mask | slice) -> "Hits":
        starts, lengths = self.starts[which], self.lengths[which]
        return Hits(self.phrase, self.text, starts, lengths, self.offset, self.ends_before)

    @property
    def positions(self) -> Numbers:
        """Where each starts, from 0 over the whole stream."""
        return self.starts + self.offset

    @property
    def sentences(self) -> Numbers:
        """The sentence of each, from 0 over the whole stream."""
        return self.ends_before + np.searchsorted(np.flatnonzero(self.text == END_ID), self.starts)

    def words(self) -> Ids:
        """A row of ids for each match, with `NO_WORD` after those shorter than the longest."""
        places = np.arange(self.lengths.max(initial=0))
        ids: Ids = self.text[self.starts[:, None] + places]
        ids[places >= self.lengths[:, None]] = NO_WORD
        return ids

    def beside(self, width: int, *, before: bool) -> Numbers:
        """A row for each match of indexes into `text`: the tokens on one side, nearest first."""
        if before:
            return self.starts[:, None] - 1 - np.arange(width)
        return (self.starts + self.lengths)[:, None] + np.arange(width)

    def context(self, width: int, *, before: bool) -> Ids:
        """The ids of those tokens, with `NO_WORD` for what is outside the sentence."""
        ids: Ids = self.text[self.beside(width, before=before)]
        ids[np.logical_or.accumulate(ids == END_ID, axis=1)] = NO_WORD
        return ids


class Phrase:
    """A pattern, with the ids that each of its words may have in one store.

    It may open with `<s>` and close with `</s>`, which are no part of a match. A wildcard or a gap
    stands for no mark. A match has at most `longest` tokens.
    """

    def __init__(self, words: WordKeys, steps: Sequence[Step]) -> None:
        if has_stray_marks(steps):
            raise InputError(
                "A phrase lies within one sentence. Write <s> only first and </s> only last, and "
                "neither among alternatives."
            )
        self.opens, self.closes = steps[0] == _OPENING, steps[-1] == _CLOSING
        self.steps, self._inner = steps, _inner(steps)
        self.longest = longest_match(steps)
        self.ids = {word: words.fitting(word) for word in set(words_of(steps))}
        # Most stretches of the text lack a word that arrived late, and need no closer look.
        needed = [step for step in self._inner if isinstance(step, Word)]
        late = [word for word in needed if 0 < len(self.ids[word]) <= _FEW_IDS]
        self._rarest = max(late, key=lambda word: self.ids[word][0], default=None)
        self._tables: dict[Word, Mask] = {}
        self.has_few_forms = len(late) == len(self._inner)
        self.is_possible = all(len(self.ids[word]) for word in needed)

    def matches(self, text: Ids, first: int, size: int) -> tuple[Numbers, Numbers]:
        """The starts, among the `size` positions from `first`, and the lengths of the matches."""
        stretch, full = text[first : first + size + self.longest], self.longest + 1
        if self._rarest is not None and not self._fits(self._rarest, stretch).any():
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        slack: Slack = np.full(len(stretch), full, np.min_scalar_type(full))
        if self.closes:
            slack *= stretch == END_ID
        slack = self._prefixed(self._inner, stretch, slack)[:size]
        if self.opens:
            slack *= text[first - 1 : first - 1 + size] == END_ID
        starts = np.flatnonzero(slack > 0)
        return starts + first, full - slack[starts].astype(np.int64)

    def _prefixed(self, steps: Sequence[Step], text: Ids, rest: Slack) -> Slack:
        """Put steps before the rest of a pattern, last first, so that nothing is tried twice."""
        for step in reversed(steps):
            if isinstance(step, Choice):
                best = np.zeros_like(rest)
                for option in step.options:
                    np.maximum(best, self._prefixed(option, text, rest), out=best)
                rest = best
            elif isinstance(step, Gap):
                is_word = text > UNKNOWN_ID
                for _ in range(step.least):
                    rest = _one_longer(is_word, rest)
                for _ in range(step.most - step.least):
                    rest = np.maximum(rest, _one_longer(is_word, rest))
            elif (fits := self._fits(step, text)).any():
                rest = _one_longer(fits, rest)
            else:
                rest = np.zeros_like(rest)
            if not rest.max(initial=0):
                break
        return rest

    def _fits(self, word: Word | None, text: Ids) -> Mask:
        if word is None:
            return text > UNKNOWN_ID
        ids = self.ids[word]
        if 0 < len(ids) <= _FEW_IDS:
            fits: Mask = text == ids[0]
            for other in ids[1:]:
                fits |= text == other
            return fits
        if word not in self._tables:
            self._tables[word] = np.zeros(ids.max(initial=0) + 2, bool)
            self._tables[word][ids] = True
        return self._tables[word].take(text, mode="clip")


def _one_longer(fits: Mask, rest: Slack) -> Slack:
    longer = np.zeros_like(rest)
    goes_on = (fits[:-1] & (rest[1:] > 0)).view(np.uint8)
    np.multiply(rest[1:] - 1, goes_on, out=longer[:-1])
    return longer


def _inner(steps: Sequence[Step]) -> Sequence[Step]:
    return steps[steps[0] == _OPENING : len(steps) - (steps[-1] == _CLOSING)]


def longest_match(steps: Sequence[Step]) -> int:
    return extent(_inner(steps))[1]


def has_stray_marks(steps: Sequence[Step]) -> bool:
    """Whether a sentence mark stands anywhere but at the pattern's own edge."""
    return any({START, END} & {*word.spellings} for word in words_of(_inner(steps)))


def find(
    blocks: Iterable[Ids], phrases: Sequence[Phrase], before: int = 0, after: int = 0
) -> Iterator[Hits]:
    """The occurrences of some phrases, in one pass. No batch is empty.

    `before` and `after` are the most tokens that will be asked for on each side of a match.
    """
    possible = {at: phrase for at, phrase in enumerate(phrases) if phrase.is_possible}
    if not possible:
        return
    # One more each side, to see a sentence's edge.
    behind, ahead = before + 1, max(phrase.longest for phrase in phrases) + after + 1
    batch = max(_BATCH_TOKENS // (behind + ahead), 1)
    # A block is searched up to `ahead` from its end. The rest waits for the next one.
    carried: Ids = np.full(behind, END_ID, np.int32)
    offset = ends_before = -behind
    for block in chain(blocks, [np.full(ahead, END_ID, np.int32)]):
        text = np.concatenate([carried, block])
        size = max(len(text) - behind - ahead, 0)
        for number, phrase in possible.items():
            hits = Hits(number, text, *phrase.matches(text, behind, size), offset, ends_before)
            yield from (hits[at : at + batch] for at in range(0, len(hits), batch))
        carried = text[size:]
        offset += size
        ends_before += int(np.count_nonzero(text[:size] == END_ID))

"""Finding phrases and patterns in a stream of word ids."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..database.read.documents import Numbers
from ..database.sqlite.connection import Connection
from ..errors import InputError
from ..text.marks import END, END_ID, NO_WORD, START, UNKNOWN_ID, Ids
from .selection import Place, matching_ids

_HITS_AT_A_TIME = 1 << 13
# Up to this many ids, comparing the text with each is quicker than looking it up in a table.
_FEW_IDS = 4


class Hits(NamedTuple):
    """Occurrences of one of the phrases. `sentences` and `positions` count from 0 over the stream.

    A row of `windows` has the words before the phrase, the phrase and the words after, with
    `NO_WORD` for what is outside the sentence.
    """

    phrase: int
    sentences: Numbers
    positions: Numbers
    windows: Ids


class Phrase:
    """The ids that each word may have, or None for any. It may open with `<s>` and end with `</s>`.

    A wildcard stands for no mark.
    """

    def __init__(
        self, connection: Connection, places: Sequence[Place], *, ignore_case: bool
    ) -> None:
        self.opens, self.closes = places[0] == (START,), places[-1] == (END,)
        words = places[self.opens : len(places) - self.closes]
        if not words or (START,) in words or (END,) in words:
            raise InputError(
                "A phrase needs a word, and lies within one sentence. Write <s> only first and "
                "</s> only last."
            )
        self.choices: list[Ids | None] = []
        for word in words:
            if word is None:
                self.choices.append(None)
            else:
                ids = np.array(matching_ids(connection, word, ignore_case=ignore_case), np.int32)
                self.choices.append(ids[ids > UNKNOWN_ID] if len(word) > 1 else ids)

    @property
    def is_possible(self) -> bool:
        """Whether the store has a word for each place."""
        return all(ids is None or len(ids) for ids in self.choices)

    def starts(self, text: Ids, first: int, size: int) -> Numbers:
        """Where the phrase begins, among the `size` places from `first`."""
        # Words before wildcards, since the first test is run on every token.
        (offset, ids), *rest = sorted(enumerate(self.choices), key=lambda test: test[1] is None)
        starts = np.flatnonzero(_fits(text[first + offset :][:size], ids)) + first
        edge = np.array([END_ID], np.int32)
        rest += [(len(self.choices), edge)] * self.closes + [(-1, edge)] * self.opens
        for offset, ids in rest:
            starts = starts[_fits(text[starts + offset], ids)]
        return starts


def _fits(text: Ids, ids: Ids | None) -> NDArray[np.bool_]:
    if ids is None:
        return text > UNKNOWN_ID
    if len(ids) <= _FEW_IDS:
        return np.isin(text, ids, kind="sort")
    table = np.zeros(ids.max() + 2, bool)
    table[ids] = True
    return table.take(text, mode="clip")


def find(
    blocks: Iterable[Ids], phrases: Sequence[Phrase], before: int = 0, after: int = 0
) -> Iterator[Hits]:
    """The occurrences of some phrases, in one pass, each with this many words before and after."""
    possible = {at: phrase for at, phrase in enumerate(phrases) if phrase.is_possible}
    if not possible:
        return
    # One more each side, to see a sentence's edge.
    behind, ahead = before + 1, max(len(phrase.choices) for phrase in phrases) + after + 1
    # A block is searched up to `ahead` from its end. The rest waits for the next one.
    carried: Ids = np.full(behind, END_ID, np.int32)
    position = sentence = 0
    for block in chain(blocks, [np.full(ahead, END_ID, np.int32)]):
        text = np.concatenate([carried, block])
        size = max(len(text) - behind - ahead, 0)
        is_end = text[behind : behind + size] == END_ID
        for number, phrase in possible.items():
            starts = phrase.starts(text, behind, size)
            ends = np.flatnonzero(is_end) + behind if len(starts) else starts
            for at in range(0, len(starts), _HITS_AT_A_TIME):
                some = starts[at : at + _HITS_AT_A_TIME]
                yield Hits(
                    number,
                    sentence + np.searchsorted(ends, some),
                    position + some - behind,
                    _windows(text, some, before, len(phrase.choices), after),
                )
        carried = text[size:]
        position += size
        sentence += int(np.count_nonzero(is_end))


def _windows(text: Ids, starts: Numbers, before: int, length: int, after: int) -> Ids:
    windows: Ids = text[starts[:, None] + np.arange(-before, length + after)]
    for outwards in (windows[:, :before][:, ::-1], windows[:, before + length :]):
        outwards[np.logical_or.accumulate(outwards == END_ID, axis=1)] = NO_WORD
    return windows

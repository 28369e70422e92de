"""Comparing two token streams sentence by sentence, to tell an edit from another text."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..counting.hashing import hashed
from ..text.marks import END_ID, START_ID, Ids

Hashes = NDArray[np.uint64]

# Changed sentences are compared word by word, which takes time in the product of their sizes.
_MOST_CHANGED, _MOST_ADDED, _MOST_WORDS = 16, 5000, 2000
# A sentence this long is a paragraph, and is still the same one with a tenth of it changed.
_PARAGRAPH_WORDS = 50
# Where most lines repeat, as a log's do, only a run of this many tells one text from another.
_RUN = 16
_SKETCHED = 32


def whole_sentences(parts: Iterable[Ids]) -> Iterator[Ids]:
    """Cut a token stream anew, so that each part ends a sentence."""
    held: list[Ids] = []
    for part in parts:
        if len(ends := np.flatnonzero(part == END_ID)):
            yield np.concatenate([*held, part[: ends[-1] + 1]])
            held, part = [], part[ends[-1] + 1 :]
        held.append(part)


def sentence_bounds(stream: Ids) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each sentence starts, and its length with its `</s>`."""
    ends = np.flatnonzero(stream == END_ID) + 1
    lengths = np.diff(ends, prepend=0)
    return ends - lengths, lengths


def sentence_hashes(stream: Ids) -> Hashes:
    starts, lengths = sentence_bounds(stream)
    places = np.arange(len(stream)) - starts.repeat(lengths)
    return np.add.reduceat(hashed(np.vstack([stream, places])), starts)


class Sentences:
    """A text that is read a part at a time, as often as needed."""

    def __init__(self, read: Callable[[], Iterable[Ids]]) -> None:
        self._read = read

    def __iter__(self) -> Iterator[Ids]:
        return whole_sentences(self._read())

    @cached_property
    def hashes(self) -> Hashes:
        return np.concatenate([np.empty(0, np.uint64), *map(sentence_hashes, self)])

    def chosen(self, numbers: NDArray[np.intp]) -> Ids:
        """The sentences of these numbers, as one stream."""
        is_chosen = np.zeros(len(self.hashes), bool)
        is_chosen[numbers] = True
        parts = [np.empty(0, np.int32)]
        for stream in self:
            lengths = sentence_bounds(stream)[1]
            parts.append(stream[is_chosen[: len(lengths)].repeat(lengths)])
            is_chosen = is_chosen[len(lengths) :]
        return np.concatenate(parts)

    def sketch(self, sentences: int = _SKETCHED) -> list[int]:
        """Hashes that an edit mostly leaves: of the first sentences, and the first's bigrams."""
        stream = next(iter(self), np.array([END_ID], np.int32))
        lengths = sentence_bounds(stream)[1]
        first = np.r_[START_ID, stream[: min(lengths[0], _SKETCHED)]]
        hashes = sentence_hashes(stream[: lengths[:sentences].sum()])
        return list({*hashes.tolist(), *hashed(np.vstack([first[:-1], first[1:]])).tolist()})


class Overlap(NamedTuple):
    """How much of an old text is in a new one. Sentences that repeat count once.

    `kept` is the share of the old sentences that the new text has, and `old` the share of the new
    ones that the old text had. `rewording` is how like a new sentence the lost ones are, from 0
    to 1, and `lost` and `shared` are numbers of sentences.
    """

    kept: float
    old: float
    rewording: float
    lost: int
    shared: int

    @property
    def is_edit_in_place(self) -> bool:
        """Under the same name, half of a text is enough, and so is a cutting from it."""
        is_reworded = self.lost == 1 and self.rewording >= 0.5
        return self.kept >= 0.5 or is_reworded or (self.old >= 0.75 and self.shared >= 3)

    def is_sure_edit(self, *, among_batches: bool) -> bool:
        """Batches often share their headings and the form of their lines, so they need more."""
        if self.kept >= 0.9:
            return True
        if among_batches:
            return self.kept >= 0.66 and self.rewording >= 0.6
        if self.kept >= 0.5:
            return self.rewording >= 0.5
        return self.lost == 1 and self.rewording >= 0.66


def overlap(old: Sentences, new: Sentences, *, in_order: bool = False) -> Overlap:
    """With `in_order`, even a short text whose lines repeat must have them in the same order."""
    before, after = old.hashes, new.hashes
    if 2 * len(np.unique(before)) < len(before) and (in_order or len(before) > 6 * _RUN):
        length = min(_RUN, max(3, len(before) // 6))
        before, after = (_runs(hashes, length) for hashes in (before, after))
    (before, old_numbers), (after, new_numbers) = (
        np.unique(hashes, return_index=True) for hashes in (before, after)
    )
    lost = np.sort(old_numbers[~np.isin(before, after, assume_unique=True)])
    added = np.sort(new_numbers[~np.isin(after, before, assume_unique=True)])
    shared = kept = len(before) - len(lost)
    rewording = 0.0
    if len(lost) and len(added):
        from rapidfuzz import distance, process

        changed = _listed(old.chosen(lost[:_MOST_CHANGED]))
        others = _listed(new.chosen(added[:_MOST_ADDED]))
        alike = process.cdist(changed, others, scorer=distance.Indel.normalized_similarity).max(1)
        rewording = float(np.median(alike))
        is_paragraph = np.array(list(map(len, changed))) >= _PARAGRAPH_WORDS
        kept += int(len(lost) * np.mean(is_paragraph & (alike >= 0.9)))
    shares = kept / len(before) if len(before) else 1.0, shared / max(len(after), 1)
    return Overlap(*shares, rewording, len(before) - kept, shared)


def _runs(hashes: Hashes, length: int) -> Hashes:
    """A hash of each sentence together with those just before it."""
    padded = np.r_[np.zeros(length - 1, np.uint64), hashes]
    return hashed([padded[start : start + len(hashes)] for start in range(length)])


def _listed(stream: Ids) -> list[list[int]]:
    bounds = zip(*sentence_bounds(stream), strict=True)
    return [stream[start : start + min(size - 1, _MOST_WORDS)].tolist() for start, size in bounds]

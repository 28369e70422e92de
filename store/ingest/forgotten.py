"""Keeping a forgotten word out of a later version of its source.

The store has no record of the word, not even a digest. So the word is found again by where it
stands: in a sentence of the new version that the old one has with `<unk>`.
"""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..counting.tallies import distinct
from ..database.tables.counts import fetch_counts
from ..database.tables.sources import Record
from ..database.write.revision import Revision
from ..text.marks import END_ID, UNKNOWN_ID
from .resemblance import Sentences, sentence_bounds, sentence_hashes

_MOST_TRIED = 20


def masked(text: Sentences, words: list[int]) -> Sentences:
    if not words:
        return text
    return Sentences(lambda: (np.where(np.isin(part, words), UNKNOWN_ID, part) for part in text))


def forgotten_words(old: Sentences, new: Sentences, first_new_id: int) -> list[int]:
    """The words of `new` that stand where `old` has lost one. Ids from `first_new_id` are new."""
    holds_unknown = [
        np.logical_or.reduceat(part == UNKNOWN_ID, sentence_bounds(part)[0]) for part in old
    ]
    survives = np.isin(old.hashes, new.hashes)
    lost = np.flatnonzero(np.concatenate([np.empty(0, bool), *holds_unknown]) & ~survives)
    numbers = np.flatnonzero(~np.isin(new.hashes, old.hashes))
    if not len(lost) or not len(numbers):
        return []
    added, sentences = new.chosen(numbers), old.chosen(lost)
    starts, lengths = sentence_bounds(added)
    old_words = set(np.unique(np.concatenate([np.unique(part) for part in old])).tolist())
    words: list[int] = []
    explained: set[int] = set()
    for number, start, size in zip(lost.tolist(), *sentence_bounds(sentences), strict=True):
        if int(old.hashes[number]) in explained:
            continue
        explained.add(int(old.hashes[number]))
        sentence = sentences[start : start + size - 1].tolist()
        shared = np.add.reduceat(np.isin(added, sentence) & (added > UNKNOWN_ID), starts, dtype=int)
        expected = np.flatnonzero(np.isin(numbers, _expected(old, new, survives, number))).tolist()
        likely = np.argsort(-shared, kind="stable")[:_MOST_TRIED]
        tried = [*expected, *likely[shared[likely] > 0]]
        versions = [added[starts[one] : starts[one] + lengths[one] - 1].tolist() for one in tried]
        is_last = number == len(old.hashes) - 1
        for version in _closest(
            sentence,
            versions[: len(expected)],
            versions[len(expected) :],
            is_last=is_last,
            is_anchored=bool(survives.any()),
        ):
            for standing in _in_place_of_unknown(sentence, version, old_words, is_last=is_last):
                # `forget` took every occurrence, so no word that the old version has can be it.
                possible = [word for word in standing if word not in old_words]
                words += [word for word in possible if word >= first_new_id] or possible
        if (is_found := np.isin(added, words)).any():
            added[is_found] = UNKNOWN_ID
            explained.update(sentence_hashes(added).tolist())
    return words


def _expected(
    old: Sentences, new: Sentences, survives: NDArray[np.bool_], number: int
) -> list[int]:
    """Where an old sentence would be now, by the surviving ones on either side of it."""
    anchors = np.flatnonzero(survives)
    after = int(anchors.searchsorted(number))
    places = [] if after else [number]
    for anchor in anchors[max(after - 1, 0) : after + 1]:
        found = np.flatnonzero(new.hashes == old.hashes[anchor])
        places.append(found[abs(found - anchor).argmin()] + number - anchor)
    return places


def _closest(
    sentence: list[int],
    expected: list[list[int]],
    others: list[list[int]],
    *,
    is_last: bool,
    is_anchored: bool,
) -> list[list[int]]:
    """The sentences that are versions of this one. Less likeness will do in the expected place."""
    from rapidfuzz.distance import LCSseq

    if not (known := [word for word in sentence if word != UNKNOWN_ID]):
        return [one for one in expected if is_last or len(one) == len(sentence)]
    shared = partial(LCSseq.similarity, known)
    most = max(map(shared, [*expected, *others]), default=0)
    if near := [one for one in expected if shared(one) == most > 0]:
        is_alike = 2 * most >= len(known)
        return [one for one in near if is_alike or (is_anchored and len(one) == len(sentence))]
    least = max(2 * len(known) / 3, 1 if is_anchored else 2)
    is_whole = most == len(known) > 2
    return [
        one for one in others if shared(one) == most >= least and (is_whole or 2 * most >= len(one))
    ]


def _in_place_of_unknown(
    sentence: list[int], version: list[int], old_words: set[int], *, is_last: bool
) -> Iterator[list[int]]:
    """For each `<unk>`, the words that may stand for it in another version of the sentence."""
    from rapidfuzz.distance import LCSseq

    pairs = list(zip(sentence, version, strict=False))
    is_start = len(pairs) == len(sentence) and all(
        old == new or (old == UNKNOWN_ID and new not in old_words) for old, new in pairs
    )
    if is_start and (is_last or len(version) == len(sentence)):  # A last line may be unfinished.
        yield from ([new] for old, new in pairs if old == UNKNOWN_ID)
        return
    blocks = [(0, 0, 0), *map(tuple, LCSseq.opcodes(sentence, version).as_matching_blocks())]
    for (old_start, new_start, size), (old_end, new_end, _) in pairwise(blocks):
        olds, news = sentence[old_start + size : old_end], version[new_start + size : new_end]
        for place in (place for place, word in enumerate(olds) if word == UNKNOWN_ID):
            yield [news[place]] if len(olds) == len(news) else news


def resume_counts(revision: Revision, old: Record, new: Sentences) -> bool:
    """Uncount the part of `new` that `old` gave, if it starts with that. Return whether it does.

    With no text and no digest to go by, `new` must have a word where `old` ended, in the same
    sentence, and up to there only bigrams that the store has counted.
    """
    size, first_new = old.sentences + old.tokens - 1, revision.vocabulary.first_new_id
    words: set[int] = set()
    last = np.empty(0, np.int32)
    position = sentences = 0
    for part in new:
        if position >= size:
            break
        start = np.r_[part[: size - position], [END_ID] * (position + len(part) > size)].astype(
            np.int32
        )
        words.update(start[start >= first_new].tolist())
        start[start >= first_new] = UNKNOWN_ID
        tables = revision.database.tables(min(revision.database.settings.order, 2))
        ngrams = np.vstack([start[:-1], start[1:]])[-tables.n :, start[:-1] != END_ID]
        if not fetch_counts(revision.connection, tables, ("count",), distinct(ngrams)[0]).all():
            return False
        starts = sentence_bounds(start)[0]
        position, sentences, last = (
            position + len(part),
            sentences + len(starts),
            start[starts[-1] :],
        )
    if position <= size or sentences != old.sentences:
        return False
    skipped = size + 1 - len(last)
    revision.count(last, -1)
    for part, with_unknown in zip(new, masked(new, list(words)), strict=True):
        revision.count(part, -1)
        revision.count(with_unknown[skipped:], 1)
        skipped = max(skipped - len(part), 0)
    return True

"""For each word of a text, the longest passage ending there that a corpus has too.

The text's suffix automaton (Blumer et al. 1985) reads the corpus a word at a time. Both steps take
linear time however repetitive either is, and words are compared themselves, not by a hash.

A state stands for some passages that are suffixes of one another. Its link leads to the state of
the next shorter suffix. State 0 is none, and 1 is the empty passage.
"""

import numpy as np
from numpy import uint64 as U

from ...database.read.documents import Numbers
from ...runtime.jit import compiled, inlined
from ...runtime.multipliers import MIXER
from ...text.marks import UNKNOWN_ID, Ids

# For each word there are at most two states and three edges. This covers them and their slots.
BYTES_PER_WORD = 240

_ROOT = 1
_LONGEST, _LINK, _FIRST_EDGE = range(3)
_SOURCE, _WORD, _TARGET, _NEXT_EDGE = range(4)
# A state has its best match, and the best in any other document, in case the first is left out.
_LENGTH, _END, _DOCUMENT = range(3)
_SECOND = 3


class SuffixAutomaton:
    """Only matches of `min_length` words or more are noted. No mark matches anything."""

    def __init__(self, text: Ids, min_length: int) -> None:
        size = len(text)
        states = np.zeros((2 * size + 2, 3), np.int32)
        self._edges = np.zeros((3 * size + 2, 4), np.int32)
        self._slots = np.zeros(1 << (4 * size).bit_length(), np.int32)
        self._state_at = np.empty(size, np.int32)
        self._states = states[: _build(text, states, self._edges, self._slots, self._state_at)]
        self._best = np.zeros((len(self._states), 2 * _SECOND), np.int64)
        self._min_length = min_length
        self._reached = _ROOT, 0

    def read(self, ids: Ids, positions: Numbers, documents: Numbers) -> None:
        """Go on through the corpus. Each word has its position, and its document's number."""
        tables = self._states, self._edges, self._slots, self._best
        self._reached = _read(ids, positions, documents, *tables, self._min_length, *self._reached)

    def matches(self, left_out: Numbers) -> tuple[Numbers, Numbers]:
        """The length of each word's match, or 0, and the corpus position where it first ends.

        `left_out` has, for each word, the number of a document that does not count.
        """
        _spread(self._states, self._best, np.argsort(self._states[:, _LONGEST]), self._min_length)
        best, states = self._best, self._state_at
        which = _SECOND * (best[states, _DOCUMENT] == left_out)
        return best[states, which + _LENGTH], best[states, which + _END]


@inlined
def _slot(edges: Ids, slots: Ids, state: int, word: int) -> int:
    """The one that has this edge's number, or else is free for it."""
    slot = np.int64((((U(state) << U(32)) + U(word)) * MIXER) >> U(33)) & (len(slots) - 1)
    edge = slots[slot]
    while edge and (edges[edge, _SOURCE] != state or edges[edge, _WORD] != word):
        slot = (slot + 1) & (len(slots) - 1)
        edge = slots[slot]
    return int(slot)


@inlined
def _connect(states: Ids, edges: Ids, edge: int, state: int, word: int, target: int) -> None:
    edges[edge, _SOURCE], edges[edge, _WORD], edges[edge, _TARGET] = state, word, target
    edges[edge, _NEXT_EDGE] = states[state, _FIRST_EDGE]
    states[state, _FIRST_EDGE] = edge


@compiled
def _build(text: Ids, states: Ids, edges: Ids, slots: Ids, state_at: Ids) -> int:
    """Return how many rows of `states` are used."""
    last_state, last_edge, whole = _ROOT, 0, _ROOT
    for at in range(len(text)):
        word, state, edge = text[at], whole, 0
        if word <= UNKNOWN_ID:  # Starting afresh, a passage that comes again adds no state.
            whole = state_at[at] = _ROOT
            continue
        new = 0
        while state:
            slot = _slot(edges, slots, state, word)
            edge = slots[slot]
            if edge:
                break
            if not new:
                new = last_state = last_state + 1
                states[new, _LONGEST] = states[whole, _LONGEST] + 1
            last_edge += 1
            slots[slot] = last_edge
            _connect(states, edges, last_edge, state, word, new)
            state = states[state, _LINK]
        suffix = target = edges[edge, _TARGET] if state else _ROOT
        if state and states[target, _LONGEST] > states[state, _LONGEST] + 1:
            # Only the target's shorter passages end here too, so they get a state of their own.
            suffix = last_state = last_state + 1
            states[suffix, _LONGEST] = states[state, _LONGEST] + 1
            states[suffix, _LINK] = states[target, _LINK]
            states[target, _LINK] = suffix
            copied = states[target, _FIRST_EDGE]
            while copied:
                last_edge += 1
                follower = edges[copied, _WORD]
                slots[_slot(edges, slots, suffix, follower)] = last_edge
                _connect(states, edges, last_edge, suffix, follower, edges[copied, _TARGET])
                copied = edges[copied, _NEXT_EDGE]
            while edges[edge, _TARGET] == target:
                edges[edge, _TARGET] = suffix
                state = states[state, _LINK]
                edge = slots[_slot(edges, slots, state, word)]
        if new:
            states[new, _LINK] = suffix
        whole = state_at[at] = new if new else suffix
    return last_state + 1


@inlined
def _beats(best: Numbers, state: int, rank: int, length: int, end: int) -> bool:
    held = best[state, rank + _LENGTH]
    return bool(length > held or (length == held and end < best[state, rank + _END]))


@inlined
def _offer(best: Numbers, state: int, length: int, end: int, document: int) -> None:
    """Note a match if it is longer than the state's, or as long and earlier."""
    is_other = document != best[state, _DOCUMENT]
    rank = 0 if _beats(best, state, 0, length, end) else _SECOND
    if rank == 0 and is_other:
        for field in range(_SECOND):
            best[state, _SECOND + field] = best[state, field]
    if rank == 0 or (is_other and _beats(best, state, _SECOND, length, end)):
        best[state, rank + _LENGTH], best[state, rank + _END] = length, end
        best[state, rank + _DOCUMENT] = document


@compiled
def _read(
    ids: Ids,
    positions: Numbers,
    documents: Numbers,
    states: Ids,
    edges: Ids,
    slots: Ids,
    best: Numbers,
    min_length: int,
    state: int,
    length: int,
) -> tuple[int, int]:
    for at in range(len(ids)):
        word, edge = ids[at], 0
        while state and word > UNKNOWN_ID:
            edge = slots[_slot(edges, slots, state, word)]
            if edge:
                break
            state = states[state, _LINK]
            length = states[state, _LONGEST]
        state, length = (edges[edge, _TARGET], length + 1) if edge else (_ROOT, 0)
        # The link too, for which this match may be the first though a later one is longer.
        noted, size = state, length
        for _ in range(2):
            if size >= min_length:
                _offer(best, noted, size, positions[at], documents[at])
            noted = states[noted, _LINK]
            size = states[noted, _LONGEST]
    return state, length


@compiled
def _spread(states: Ids, best: Numbers, shortest_first: Numbers, min_length: int) -> None:
    """A match is one of all its suffixes; and a passage that has none takes its suffix's."""
    for step in range(2 * len(states)):
        is_to_suffix = step < len(states)
        state = shortest_first[len(states) - 1 - step if is_to_suffix else step - len(states)]
        link = states[state, _LINK]
        giver, taker = (state, link) if is_to_suffix else (link, state)
        for rank in (0, _SECOND):
            length = min(best[giver, rank + _LENGTH], states[link, _LONGEST])
            if length >= min_length:
                _offer(best, taker, length, best[giver, rank + _END], best[giver, rank + _DOCUMENT])

"""Advancing many hypotheses by a token each, as a search does."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import filterfalse
from typing import Any, Protocol

import numpy as np

from ..text.marks import BREAK, END, START, UNKNOWN
from ..text.sentences import context_tokens
from ..text.tokenizers import Tokenizer
from .scores import Scorer

# A state, and the token that comes next.
Move = tuple[Any, str]
# The token's probability, whether it is unknown, and the state after it.
Step = tuple[float, bool, Hashable]
_Following = dict[tuple[str, ...], list[str]]

# To start a batch costs about as much as to ask after this many contexts.
_CONTEXTS_FOR_A_BATCH = 12
_MOVES_AT_A_TIME = 20_000


class Steps(Protocol):
    """A model during one `ReadScope`. Hypotheses with equal states can be merged."""

    def start(self, tokens: list[str]) -> Hashable:
        """The state at the start of a text that will use some of these, each at most once."""

    def take(self, moves: list[Move]) -> list[Step]: ...


class NgramSteps:
    """For a model that looks only at the last `order` - 1 tokens, which are its state."""

    def __init__(self, scorer: Scorer, tokenizer: Tokenizer, order: int) -> None:
        self._scorer = scorer
        self._tokenizer = tokenizer
        self._history = order - 1
        # Where repeats are dropped, a state is not the n-gram that was looked up.
        self._merges = "repeats" not in tokenizer.drop
        self._taken: dict[Move, Step] = {}
        self._alike: dict[tuple[int, tuple[str, ...]], tuple[str, ...]] = {}

    def start(self, tokens: list[str]) -> Hashable:
        return self._after((), START)

    def take(self, moves: list[Move]) -> list[Step]:
        missing = list(dict.fromkeys(filterfalse(self._taken.__contains__, moves)))
        for first in range(0, len(missing), _MOVES_AT_A_TIME):
            following = defaultdict(list)
            for state, token in missing[first : first + _MOVES_AT_A_TIME]:
                following[state].append(token)
            fetch = self._in_turn if len(following) < _CONTEXTS_FOR_A_BATCH else self._together
            self._taken.update(fetch(following))
        return list(map(self._taken.__getitem__, moves))

    def _after(self, state: tuple[str, ...], token: str) -> tuple[str, ...]:
        tokens = (START,) if token in (START, END) else (*state, token)
        return tokens[len(tokens) > self._history :]

    def _in_turn(self, following: _Following) -> Iterator[tuple[Move, Step]]:
        for state, tokens in following.items():
            probabilities, unknown = self._scorer.after(state).probabilities(tokens)
            for token, p, new in zip(tokens, probabilities.tolist(), unknown.tolist(), strict=True):
                yield (state, token), (p, new, self._after(state, token))

    def _together(self, following: _Following) -> Iterator[tuple[Move, Step]]:
        """A batch also tells how much of each n-gram was seen, and so which states are alike."""
        text: list[str] = []
        moves, places, predicted = [], [], 0
        for state, tokens in following.items():
            context = context_tokens(self._tokenizer, state, self._history)
            length = len(context) - context.count(START) + 1
            for token in tokens:
                moves.append((state, token))
                text += (BREAK, *context, UNKNOWN if token == START else token)
                predicted += length
                places.append(predicted - 1)
        scores = self._scorer.batch(text)
        seen = np.maximum(scores.matched, 1)  # Nothing that is kept follows an n-gram that is not.
        columns = (
            each.take(places).tolist() for each in (scores.probabilities, scores.unknown, seen)
        )
        for move, probability, unknown, length in zip(moves, *columns, strict=True):
            state = self._after(*move)
            if length < len(state) and self._merges:
                # Nothing that starts with an unseen n-gram is seen. Some estimators mind how many
                # contexts were not, but none which.
                state = self._alike.setdefault((len(state), state[-length:]), state)
            yield move, (probability, unknown, state)

"""The exact likeliest words after a context, and the state that a decoder carries."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from heapq import nsmallest
from itertools import compress, islice, repeat
from operator import eq, gt, itemgetter

import numpy as np

from ..estimators.options import whole
from ..estimators.search import Floats
from ..models.advancing import State as State
from ..models.base import BaseModel
from ..models.reading import ReadScope
from ..models.scores import Candidates, Next, Scorer
from ..text.marks import END, START, Text
from ..text.storable import checked_tokens

_LEAST_DEPTH = 16
# Looking up one word takes as long as scanning this many rows.
_ROWS_A_WORD = 50
_FEWEST_ROWS = 100_000


def best_first(
    scorer: Scorer, following: Next, prefixes: Sequence[str], wanted: int
) -> Iterator[tuple[str, float]]:
    """Yield the words with any of the prefixes, likeliest first and ties by spelling.

    A word is yielded once it beats the bound on all that have not been looked at. `wanted` only
    sets how deep the first look goes.
    """
    found: dict[str, float] = {}
    yielded = 0
    depth = max(_LEAST_DEPTH, 1 << (wanted + wanted // 2).bit_length())
    look, is_whole = partial(following.candidates, prefixes=prefixes), False
    while prefixes:
        words, bound, in_order, scanned, probabilities = look(depth)
        if probabilities:
            found.update(zip(words, probabilities, strict=True))
        elif new := [word for word in dict.fromkeys(words) if word not in found]:
            found.update(zip(new, following.probabilities(new)[0].tolist(), strict=True))
        ranked = sorted(sorted(found.items()), key=itemgetter(1), reverse=True)
        for pair in ranked[yielded:]:
            if not (bound is None or pair[1] > bound or (in_order and yielded < depth)):
                break
            yielded += 1
            yield pair
        if bound is None:
            return
        depth *= 2 if depth == _LEAST_DEPTH else 4  # A first look seldom falls far short.
        # Where very many words tie, the bound falls only once all of them have been looked at.
        size = max(_FEWEST_ROWS, *(store.vocabulary_size // 2 for store in scorer.snapshots))
        if not is_whole and scanned + len(words) * _ROWS_A_WORD > size:
            look, is_whole = partial(_likeliest, *_starting(scorer, following, prefixes)), True


def _starting(scorer: Scorer, following: Next, prefixes: Sequence[str]) -> tuple[list[str], Floats]:
    """The whole distribution, less the words that have none of the prefixes."""
    words, probabilities = scorer.vocabulary().words, following.distribution()
    if "" in prefixes:
        return words, probabilities
    fits = list(map(str.startswith, words, repeat(tuple(prefixes))))
    return list(compress(words, fits)), probabilities[fits]


def _likeliest(words: list[str], probabilities: Floats, depth: int) -> Candidates:
    if depth >= len(words):
        return Candidates(words, None, in_order=False)
    bound = float(np.partition(probabilities, -depth)[-depth])
    above, tied = (compress(words, (test(probabilities, bound)).tolist()) for test in (gt, eq))
    return Candidates([*above, *nsmallest(depth, tied)], bound, in_order=True)


def predict(model: BaseModel, context: Text, k: int, prefix: str) -> list[tuple[str, float]]:
    k = whole(k, "k", least=0, most=2**31)
    if prefix != "":
        prefix = model.tokenizer.spell(*checked_tokens([prefix]))
    with ReadScope() as reading:
        scorer = model._scorer(reading)
        return list(islice(best_first(scorer, scorer.after(context), [prefix], k), k))


def distribution(model: BaseModel, context: Text) -> tuple[list[str], Floats]:
    with ReadScope() as reading:
        scorer = model._scorer(reading)
        return list(scorer.vocabulary().words), scorer.after(context).distribution()


def next_state(model: BaseModel, state: Sequence[str], *tokens: str) -> State:
    """After `</s>`, a new sentence starts."""
    context = [*state, *(START if token == END else token for token in tokens)]
    return tuple(context[max(len(context) - model._history_needed(context), 0) :])


def advance(model: BaseModel, state: Text, word: Text) -> tuple[float, State]:
    token = model._one_token(word)
    if type(state) is not tuple:
        state = tuple(model.tokenizer.tokens(state))
    logprob, after, _ = (-math.inf, state, None) if token == START else model._advance(state, token)
    if token in (START, END):
        after = next_state(model, state if model._spans_sentences else (), token)
    return logprob, after

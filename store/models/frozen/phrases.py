"""A tiny model of a list of phrases, to be mixed with one that should favour them."""

from collections import Counter, defaultdict

import numpy as np

from ...frozen.assembly import Rows, assemble
from ...frozen.builder import log10
from ...frozen.table import Table
from ...frozen.word_index import index_words
from ...frozen.workspace import Workspace
from ...text.marks import FIXED_IDS, START_ID, UNKNOWN_ID

# What a phrase that has begun leaves for the start of another.
_BREAKS_OFF = 0.1
# Enough for `complete` and the corrector to trust a word.
_COUNT = 2
_NEVER = -99


def phrase_table(phrases: dict[tuple[str, ...], float], order: int, space: Workspace) -> Table:
    """A phrase starts anywhere, in proportion to its weight, and then mostly goes on.

    Nothing is given to `</s>`, as a store of the same phrases would give half of its mass.
    """
    numbering = dict(FIXED_IDS)
    # By the context's length: each context's followers, with their weights.
    following: list[defaultdict[tuple[int, ...], Counter[int]]] = [
        defaultdict(Counter) for _ in range(min(order, max(map(len, phrases))))
    ]
    for phrase, weight in phrases.items():
        ids = tuple(numbering.setdefault(word, len(numbering)) for word in phrase)
        for place, word in enumerate(ids):
            context = ids[max(place - len(following) + 1, 0) : place]
            following[len(context)][context][word] += weight  # type: ignore[assignment]

    def probability(word: int, context: tuple[int, ...]) -> float:
        followers = following[len(context)].get(context)
        own = followers[word] / totals[context] if followers else 0.0
        if not context:
            return own
        shorter = probability(word, context[1:])
        return own + _BREAKS_OFF * (shorter - own) if followers else shorter

    def figures(ngrams: list[tuple[int, ...]]) -> np.ndarray:
        logprobs = log10([probability(ngram[-1], ngram[:-1]) for ngram in ngrams])
        backoffs = log10([_BREAKS_OFF if ngram in totals else 1 for ngram in ngrams])
        return np.array([np.maximum(logprobs, _NEVER), backoffs], np.float32)

    totals = {context: own.total() for level in following for context, own in level.items()}
    orders = []
    for n, level in enumerate(following[1:], 2):
        listed = {(*context, word) for context, own in level.items() for word in own}
        # From the middle of a long phrase comes a context that has followers but follows nothing.
        ngrams = sorted(listed.union(*following[n : n + 1]))
        orders.append([Rows(np.array(ngrams, np.int32).T, figures(ngrams))])
    unigrams = figures([(word,) for word in numbering.values()])
    unigrams[0, START_ID] = 0
    counts = np.where(np.arange(len(numbering)) > UNKNOWN_ID, _COUNT, 0)
    return assemble(index_words(list(numbering)), counts, unigrams, orders, "The phrases", space)

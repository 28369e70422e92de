"""The words that are used like a given one: those with the same words before and after them."""

from typing import NamedTuple

import numpy as np

from ..database.handle import Database
from ..database.read.point import word_counts
from ..database.tables.counts import count_pages
from ..database.tables.words import find_ids, spell
from ..errors import InputError, OptionError
from ..estimators.options import whole
from ..text.marks import UNKNOWN_ID, Text

# Added to each word's squared length, so that a few chance neighbours make no close match.
_DOUBT = 10


class Similar(NamedTuple):
    """A word that is used like another.

    Attributes:
        word: The word.
        similarity: From 0, for no neighbours in common, towards 1.
        count: How often it occurs.
    """

    word: str
    similarity: float
    count: int  # type: ignore[assignment]


def similar(database: Database, word: Text, limit: int | None, min_count: int) -> list[Similar]:
    """By the cosine of their log bigram counts: the geometric mean of that on each side."""
    limit = None if limit is None else whole(limit, "the limit", least=0)
    min_count = whole(min_count, "min_count", least=0)
    if database.settings.order < 2:
        raise OptionError(
            "Words are compared by their neighbours, and this store counts single words. Make one "
            "with `ngramstore derive --order 2`."
        )
    if len(tokens := database.tokenizer.tokens(word)) != 1:
        raise InputError(f"Expected one word, but {word!r} is {len(tokens)} tokens: {tokens}.")
    with database.reading() as connection:
        if not (target := find_ids(connection, tokens).get(tokens[0])):
            return []
        counts, bigrams = word_counts(connection), database.tables(2)
        own, products, norms = (np.zeros((2, len(counts))) for _ in range(3))
        for side, key in enumerate(bigrams.key):
            for page in count_pages(connection, bigrams, conditions=[key == target]):
                own[side, page[1 - side]] = np.log1p(page[2])
        for page in count_pages(connection, bigrams):
            logs = np.log1p(page[2])
            for side in range(2):
                np.add.at(products[side], page[side], logs * own[side].take(page[1 - side]))
                np.add.at(norms[side], page[side], logs**2)
        lengths = np.sqrt(norms + _DOUBT)
        cosines = products / (lengths * lengths[:, target, None])
        scores = np.sqrt(cosines.prod(axis=0)).round(12)
        scores[: UNKNOWN_ID + 1] = scores[target] = scores[counts < min_count] = 0
        ranked = np.lexsort((-counts, -scores))[: np.count_nonzero(scores)][:limit]
        spelled = spell(connection, ranked.tolist())
    return list(map(Similar, spelled, scores[ranked].tolist(), counts[ranked].tolist()))

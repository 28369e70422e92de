"""The next token's probabilities after many contexts, by a neural model's token ids."""

from collections.abc import Iterable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..errors import OptionError
from ..estimators.options import whole
from ..models.base import BaseModel
from ..models.reading import ReadScope
from ..models.vocabulary import Vocabulary
from ..text.marks import BREAK, END, START, UNKNOWN, Text
from ..text.passages import each_sentence
from ..text.sentences import tokens_with_line_ends
from ..text.subwords import Subwords

MAX_IDS = 1 << 24


class _Columns(NamedTuple):
    """Each id's place in the vocabulary and its share of that word. Also the words with no id."""

    places: NDArray[np.intp]
    shares: NDArray[np.float64]
    unnumbered: NDArray[np.intp]


_columns: WeakKeyDictionary[Vocabulary, tuple[object, _Columns]] = WeakKeyDictionary()


def next_token_probabilities(
    model: BaseModel, contexts: Iterable[Text], size: int | None, end_id: int | None, bos: bool
) -> NDArray[np.float32]:
    tokenizer, listed = model.tokenizer, list(each_sentence(contexts))
    size = None if size is None else whole(size, "size", most=MAX_IDS)
    end_id = None if end_id is None else whole(end_id, "end_id", least=0, most=MAX_IDS - 1)
    with ReadScope() as reading:
        scorer = model._scorer(reading)
        vocabulary, key = scorer.vocabulary(), (tokenizer.subwords, size, end_id)
        if (cached := _columns.get(vocabulary)) is None or cached[0] != key:
            cached = _columns[vocabulary] = key, _numbered(vocabulary, _pieces(vocabulary, *key))
        places, shares, unnumbered = cached[1]
        ends = {END}
        if end_id is not None:
            ends.update(tokenizer.without_ids([end_id]))
        matrix = np.empty((len(listed), len(places)), np.float32)
        for row, context in zip(matrix, listed, strict=True):
            tokens = tokens_with_line_ends(tokenizer, context)
            tokens = [START] * bos + [START if token in ends else token for token in tokens]
            probabilities = scorer.after(tokens).distribution()
            probabilities[vocabulary.places[UNKNOWN]] += probabilities.take(unnumbered).sum()
            np.multiply(probabilities.take(places), shares, out=row)
    return matrix


def _pieces(
    vocabulary: Vocabulary, subwords: Subwords | None, size: int | None, end_id: int | None
) -> list[str]:
    """Each column's token."""
    if subwords:
        pieces = subwords.engine.pieces.copy()
    else:
        words = set(vocabulary.words) - {END, UNKNOWN}
        if not all(word.isascii() and word.isdecimal() and len(word) < 8 for word in words):
            raise OptionError(
                "This model's words have no ids. Make its store with subwords=, or from arrays of "
                "token ids; or use distribution()."
            )
        highest = max([*map(int, words), end_id or 0])
        pieces = list(map(str, range(max(size or 0, highest + 1))))
    if size is not None and size < len(pieces):
        raise OptionError(
            f"Cannot use size {size}: there are {len(pieces)} ids. Give at least that."
        )
    pieces += [BREAK] * ((size or 0) - len(pieces))
    if end_id is not None:
        if end_id >= len(pieces):
            raise OptionError(f"There is no id {end_id}. Give one below {len(pieces)}.")
        pieces = [BREAK if piece == END else piece for piece in pieces]
        pieces[end_id] = END
    return pieces


def _numbered(vocabulary: Vocabulary, pieces: list[str]) -> _Columns:
    unknown = vocabulary.places[UNKNOWN]
    places = np.array([vocabulary.places.get(piece, unknown) for piece in pieces], np.intp)
    is_predicted = np.array([piece not in (START, BREAK) for piece in pieces])
    sharing = np.bincount(places[is_predicted], minlength=len(vocabulary.words))
    shares = is_predicted / np.maximum(sharing.take(places), 1)
    sharing[[unknown, vocabulary.places[END]]] = 1
    return _Columns(places, shares, np.flatnonzero(sharing == 0))

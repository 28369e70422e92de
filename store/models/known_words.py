"""Questions about many words at once, which must stay cheap while a store is being added to."""

from itertools import compress

from ..database.tables.words import joined_words
from .reading import Snapshot, StoreSnapshot

_MOST_REMEMBERED = 200_000


def seen_words(snapshot: Snapshot, least: int = 0, most: int = 2**63 - 1) -> str:
    """The words with a count in this range, oldest first, each with a space after it."""
    if isinstance(snapshot, StoreSnapshot):
        return joined_words(snapshot.connection, snapshot.database.tables(1), least, most)
    vocabulary = snapshot.vocabulary()
    wanted = (vocabulary.counts >= least) & (vocabulary.counts <= most)
    return " ".join([*compress(vocabulary.words, wanted.tolist()), ""])


def known_among(snapshot: Snapshot, words: set[str]) -> set[str]:
    """Those that are in the vocabulary. A store is asked only once about a word that it has."""
    if not isinstance(snapshot, StoreSnapshot):
        return set(snapshot.counts(list(words)))
    known: set[str] = snapshot.remembered("known", set)
    found = words & known
    new = snapshot.counts(list(words - found))
    if len(known) < _MOST_REMEMBERED:
        known.update(new)
    return found | new.keys()

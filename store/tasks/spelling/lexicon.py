"""The trusted words of some stores, during one reading."""

from ...models.reading import Snapshot
from ..letters import caseless
from ..trust import Trust
from .index import SpellingIndex

# The words with one plain form: by lower-case form, each as written, with its count.
Forms = dict[str, dict[str, int]]


class Lexicon:
    """The indexes only suggest words. The stores say which they still have, and how often."""

    def __init__(
        self,
        indexes: list[SpellingIndex],
        stores: list[tuple[Snapshot, int]],
        trust: Trust,
        found: dict[str, Forms],
    ) -> None:
        """`found` keeps what has been fetched, and may outlive this."""
        self._indexes = [index for index in indexes if index.words]
        self._stores = stores
        self._trust = trust
        self._found = found
        self.tokens = sum(snapshot.tokens() for snapshot, _ in stores) + len(trust.accepted)

    def forms(self, key: str) -> Forms:
        if key not in self._found:
            self._fetch([key])
        return self._found[key]

    def near(self, key: str, edits: int) -> dict[str, Forms]:
        keys = [near for index in self._indexes for near in index.near(key, edits)]
        self._fetch([near for near in keys if near not in self._found])
        return {near: self._found[near] for near in keys}

    def _fetch(self, keys: list[str]) -> None:
        found: dict[str, Forms] = {key: {} for key in keys}
        owners = {
            word: forms
            for key, forms in found.items()
            for index in self._indexes
            for word in index.words.get(key, ())
        }
        if words := self._trust.offerable(owners):
            counted = [(snapshot.counts(words), least) for snapshot, least in self._stores]
            for word in words:
                counts = [own[word] for own, least in counted if own.get(word, -1) >= least]
                counts += [1] * (word in self._trust.accepted)
                if counts:
                    owners[word].setdefault(caseless(word, self._trust.language), {})[word] = sum(
                        counts
                    )
        self._found.update(found)

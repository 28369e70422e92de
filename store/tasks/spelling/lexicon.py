"""The trusted words of some stores, during one reading."""

from collections.abc import Iterable

from ...models.reading import Snapshot
from ..letters import caseless
from ..near_misses import most_for_rare, near_misses
from ..trust import Trust
from .index import Matches, SpellingIndex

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
        self._indexes = [index for index in indexes if len(index.words)]
        self._stores = stores
        self._trust = trust
        self._found = found
        self.tokens = sum(snapshot.tokens() for snapshot, _ in stores) + len(trust.accepted)

    def forms(self, key: str) -> Forms:
        if key not in self._found:
            self.fetch([key])
        return self._found[key]

    def near(self, keys: list[str], edits: int, among: int) -> Matches:
        return Matches.together(index.near(keys, edits, among) for index in self._indexes)

    def alike(self, keys: list[str], edits: int) -> Matches:
        return Matches.together(index.alike(keys, edits) for index in self._indexes)

    def misspelt(self, counts: dict[str, int]) -> set[str]:
        """Those of some words, given with their counts, that a store has only by mistake."""
        most, is_accepted = most_for_rare(self.tokens), self._trust.is_accepted
        rare = [word for word, count in counts.items() if count <= most and not is_accepted(word)]
        # A habit in a personal store is no mistake, though the base may have it as one.
        base, *others = sorted((store for store, _ in self._stores), key=lambda s: -s.tokens())
        found = near_misses(rare, base)
        return found.difference(*(store.known_among(found) for store in others if found))

    def fetch(self, keys: Iterable[str]) -> set[str]:
        """Ask about many plain forms at once, which is far quicker. Give those that have words."""
        wanted = set(keys)
        if new := wanted.difference(self._found):
            self._fetch(new)
        return set(filter(self._found.__getitem__, wanted))

    def _fetch(self, keys: set[str]) -> None:
        found: dict[str, Forms] = {key: {} for key in keys}
        owners = {
            word: found[key] for index in self._indexes for key, word in index.spelled(list(found))
        }
        if words := self._trust.offerable(owners):
            totals = dict.fromkeys(filter(self._trust.accepted.__contains__, words), 1)
            for snapshot, least in self._stores:
                for word, count in snapshot.counts(words).items():
                    if count >= least:
                        totals[word] = totals.get(word, 0) + count
            language = self._trust.language
            for word in filter(totals.__contains__, words):
                lower = word if word.isascii() and word.islower() else caseless(word, language)
                owners[word].setdefault(lower, {})[word] = totals[word]
        self._found.update(found)

"""Which words may be shown to a person, or taken as good spellings."""

from collections.abc import Iterable, Sequence
from itertools import filterfalse

from ..errors import OptionError
from ..estimators.options import whole
from ..models.base import BaseModel
from ..models.reading import ReadScope, Snapshot
from ..text.storable import checked_tokens
from .keystroke_cache import memory_of
from .letters import caseless
from .near_misses import near_misses
from .word_finder import word_finder

# A word typed once may be a password or a typo.
PERSONAL_MIN_COUNT = 2


def _word_list(words: Iterable[str], name: str) -> Sequence[str]:
    listed = [] if isinstance(words, str) else list(words)
    if isinstance(words, str) or not all(isinstance(word, str) for word in listed):
        raise OptionError(f"Cannot use {words!r} as the {name} list. Give a list of words.")
    return listed and checked_tokens(listed)


def base_among(stores: list[Snapshot]) -> Snapshot | None:
    """It must be both the first and the largest, so that a personal store is not taken for it."""
    first, *others = stores
    return first if all(first.tokens() > other.tokens() for other in others) else None


class Trust:
    def __init__(
        self, model: BaseModel, min_count: int | None, accept: Iterable[str], block: Iterable[str]
    ) -> None:
        if units := {"chars": "characters", "subwords": "subwords"}.get(model.tokenizer.name):
            raise OptionError(
                f"This store counts {units}, so it has no words to offer. Use predict(), or a "
                "store made with the words tokenizer."
            )
        self._origins, self._personal = model._origins, model._personal_origin
        default = PERSONAL_MIN_COUNT if len(self._origins) > 1 else 1
        self._min_count = default if min_count is None else whole(min_count, "min_count")
        self.finder, self.language = word_finder(model.tokenizer), model.tokenizer.language
        self.accepted: dict[str, None] = {}
        self._blocked, self._phrases = set[str](), set[tuple[str, ...]]()
        if listed := _word_list(accept, "accept"):
            parts = [part for word in listed for part in self._parts(word) if part[0].isalnum()]
            self.accepted = dict.fromkeys(model.tokenizer.tokens([*listed, *parts]))
        self._accepted = set(map(self.key, self.accepted))
        if listed := _word_list(block, "block"):
            self._blocked = set(map(self.key, model.tokenizer.tokens(listed)))
            # Such as a Chinese word, whose characters are harmless apart.
            phrases = (map(model.tokenizer.spell, self._parts(word)) for word in listed)
            self._phrases = {tuple(map(self.key, phrase)) for phrase in phrases} - {()}
        self._lengths = set(map(len, self._phrases))
        self.blocks_phrases = bool(self._phrases)
        self.blocks_phrases = bool(self._phrases)

    def _parts(self, entry: str) -> list[str]:
        """The tokens of a list's entry, unless it is one as it stands."""
        parts = [] if entry.isascii() and entry.isalnum() else self.finder.words.split(entry)
        return [] if parts == [entry] else parts

    def key(self, word: str) -> str:
        """What a word's spellings in any case have in common."""
        if word.isascii() and word.isalnum() and "I" not in word:
            return word.lower()
        return caseless(word, self.language).casefold()

    def least_counts(self, reading: ReadScope) -> list[tuple[Snapshot, int]]:
        """Each store, with how often it must have seen a word. 0 trusts all of its words."""
        stores = list(map(reading.of, self._origins))
        shared = [store for store in stores if store.origin is not self._personal]
        exempt = base_among(shared) if len(stores) > 1 else None
        least = self._min_count if self._min_count > 1 else 0
        return [(store, 0 if store is exempt else least) for store in stores]

    def is_blocked(self, word: str) -> bool:
        return self.key(word) in self._blocked

    def ends_blocked(self, tokens: Sequence[str]) -> bool:
        """Whether the last of the tokens are a blocked entry of several."""
        return any(tuple(map(self.key, tokens[-n:])) in self._phrases for n in self._lengths)

    def offerable(self, tokens: Iterable[str]) -> list[str]:
        """Those that are words made of letters, and are not blocked."""
        words = filter(self.finder.has_spelling, tokens)
        return list(filterfalse(self.is_blocked, words) if self._blocked else words)

    def is_accepted(self, word: str) -> bool:
        return bool(self._accepted) and self.key(word) in self._accepted

    def shown(self, words: Sequence[str], stores: list[tuple[Snapshot, int]]) -> set[str]:
        """Those to offer, of words that are accepted or in one of the stores.

        A store vouches for a word that it has seen often enough, unless it looks like a slip.
        """
        found = set(filter(self.is_accepted, words)) if self._accepted else set()
        for store, least in stores:
            memory = memory_of(store).answers
            if new := [word for word in words if word not in memory]:
                lowered = {word: word.lower() if word.istitle() else word for word in new}
                counts, slips = store.counts(new), near_misses(lowered.values(), store)
                for word in new:
                    memory[word] = -1 if lowered[word] in slips else counts.get(word, -1)
            found.update(word for word in words if memory[word] >= least)
        return set(filterfalse(self.is_blocked, found)) if self._blocked else found

"""Which words may be shown to a person, or taken as good spellings."""

from collections.abc import Iterable
from itertools import filterfalse

from ..errors import OptionError
from ..estimators.options import whole
from ..models.base import BaseModel
from ..models.reading import ReadScope, Snapshot
from .letters import word_pattern

# A word typed once may be a password or a typo.
PERSONAL_MIN_COUNT = 2


def _word_list(words: Iterable[str], name: str) -> list[str]:
    listed = [] if isinstance(words, str) else list(words)
    if isinstance(words, str) or not all(isinstance(word, str) for word in listed):
        raise OptionError(f"Cannot use {words!r} as the {name} list. Give a list of words.")
    return listed


def base_among(stores: list[Snapshot]) -> Snapshot | None:
    """It must be both the first and the largest, so that a personal store is not taken for it."""
    first, *others = stores
    return first if all(first.tokens() > other.tokens() for other in others) else None


class Trust:
    def __init__(
        self, model: BaseModel, min_count: int | None, accept: Iterable[str], block: Iterable[str]
    ) -> None:
        if model.tokenizer.name == "chars":
            raise OptionError(
                "This store counts characters, so it has no words to offer. Use predict(), or a "
                "store made with the words tokenizer."
            )
        self._origins = model._origins
        default = PERSONAL_MIN_COUNT if len(self._origins) > 1 else 1
        self._min_count = default if min_count is None else whole(min_count, "min_count")
        self.accepted = dict.fromkeys(model.tokenizer.tokens(_word_list(accept, "accept")))
        self._accepted = {word.casefold() for word in self.accepted}
        self._blocked = set(map(str.casefold, model.tokenizer.tokens(_word_list(block, "block"))))

    def least_counts(self, reading: ReadScope) -> list[tuple[Snapshot, int]]:
        """Each store, with how often it must have seen a word. 0 trusts all of its words."""
        stores = list(map(reading.of, self._origins))
        exempt = base_among(stores) if len(stores) > 1 else None
        least = self._min_count if self._min_count > 1 else 0
        return [(store, 0 if store is exempt else least) for store in stores]

    def is_blocked(self, word: str) -> bool:
        return word.casefold() in self._blocked

    def offerable(self, tokens: Iterable[str]) -> list[str]:
        """Those that are words made of letters, and are not blocked."""
        is_word = word_pattern().fullmatch
        words = [token for token in tokens if token.isalpha() or is_word(token)]
        return list(filterfalse(self.is_blocked, words)) if self._blocked else words

    def is_accepted(self, word: str) -> bool:
        return word.casefold() in self._accepted

    def allows(self, word: str, stores: list[tuple[Snapshot, int]]) -> bool:
        """For a word that is accepted, or is in one of the stores."""
        if self.is_blocked(word):
            return False
        if self.is_accepted(word) or not any(least for _, least in stores):
            return True
        return any(snapshot.counts([word]).get(word, -1) >= least for snapshot, least in stores)

"""Reading one store's words by the rules of another."""

from dataclasses import replace
from typing import NoReturn

from ..errors import OptionError
from ..text.marks import FIXED_IDS
from ..text.rules import SPLITTING_RULES
from ..text.tokenizers import Tokenizer


class Respelling:
    """Gives the tokens that a word of the store `name` is in a store with other rules."""

    def __init__(self, name: str, old: Tokenizer, new: Tokenizer) -> None:
        self._name = name
        self._old, self._new = old, new
        parting = SPLITTING_RULES.intersection(old.rules).difference(new.rules)
        self._parting = replace(new, rules=(*new.rules, *parting)) if parting else None

    def tokens(self, word: str) -> list[str]:
        """None of them, if the new rules leave nothing of the word."""
        if word in FIXED_IDS:
            return [word]
        if self._old.split(word) != [word]:  # A caller's own token is never split.
            return [self._new.spell(word)]
        if self._parting and self._is_part(word, self._parting):
            self._refuse_parted(word)
        return self._new.split(word)

    def _is_part(self, word: str, parting: Tokenizer) -> bool:
        """Whether only the old rules would end it before another letter."""
        return parting.split(f"{word}a") != self._new.split(f"{word}a")

    def refuse_counts(self, word: str) -> NoReturn:
        """Counts cannot follow a word that is no longer one token."""
        raise OptionError(
            f"By the new rules the word {word!r} of {self._name} is {len(self.tokens(word))} "
            "tokens, but some of that store's text was not kept. Ingest the files again, or use "
            f"a store with its rules: --rules {','.join(self._old.rules) or 'none'}."
        )

    def _refuse_parted(self, word: str) -> NoReturn:
        raise OptionError(
            f"{self._name} has split words by a rule that the other store lacks, as at {word!r}. "
            "Give the other store that rule first, with `ngramstore derive --rules all`, or "
            "ingest the files again."
        )

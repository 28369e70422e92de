"""What a typed word may have been meant as."""

import heapq
import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

from ...text.spelling import turkic_lower
from ...text.tokenizers import Tokenizer
from ..letters import caseless, in_case_of, plain, usual_apostrophe, with_apostrophe
from .lexicon import Lexicon
from .typing_errors import MOST_EDITS

# Gives log10 P(typed | intended).
Channel = Callable[[str, str], float]

_MOST_ALTERNATIVES = 10
# Among log10 scores without context, no context makes up for being this far behind.
_HOPELESS = 5.0
# For reading a word as one that the store has only in another case.
_OTHER_CASE = -1.0
# A real word is seldom a slip for another, and changing a right word is worse than missing one.
_REAL_WORD = -0.3


class Alternative(NamedTuple):
    text: str
    tokens: tuple[str, ...]
    score: float
    # The log10 unigram probability of the tokens, for pruning before the model is asked.
    prior: float


def _is_elided(word: str) -> bool:
    """Such as `l'`, which cannot stand alone."""
    return word.endswith(("'", "’"))


class Alternatives:
    def __init__(
        self,
        lexicon: Lexicon,
        channel: Channel,
        found: dict[str, list[Alternative]],
        tokenizer: Tokenizer,
    ) -> None:
        """`found` keeps each word's corrections, and may outlive this."""
        self._lexicon = lexicon
        self._channel = channel
        self._found = found
        self._tokenizer = tokenizer
        self._cased = not tokenizer.lowercase
        self._tokens = lexicon.tokens + 1

    def as_typed(self, typed: str) -> Alternative | None:
        """The word itself, if it is a trusted one in any case."""
        forms = self._lexicon.forms(plain(typed))
        if not forms:
            return None
        # A store of Turkish need not say so.
        written = forms.get(caseless(typed, self._tokenizer.language)) or {
            word: count
            for spellings in forms.values()
            for word, count in spellings.items()
            if turkic_lower(word) == turkic_lower(typed)
        }
        return self._written(typed, written) if written else None

    def corrections(self, typed: str) -> list[Alternative]:
        if typed not in self._found:
            self._found[typed] = [] if _is_elided(typed) else self._corrections(typed)
        return self._found[typed]

    def _corrections(self, typed: str) -> list[Alternative]:
        known = self.as_typed(typed)
        edits = 1 if known or len(typed) < 4 else MOST_EDITS
        found = [*self._respellings(typed, edits), *([] if known else self._splits(typed))]
        penalty = _REAL_WORD * bool(known)
        scored = [
            other._replace(score=other.score + self._channel(typed, other.text) + penalty)
            for other in found
            if not (known and other.tokens == known.tokens)
        ]
        best = heapq.nlargest(_MOST_ALTERNATIVES, scored, key=lambda one: one.score + one.prior)
        leader = max((other.score + other.prior for other in [*best, known] if other), default=0)
        return [other for other in best if other.score + other.prior > leader - _HOPELESS]

    def joined(self, first: str, second: str) -> Alternative | None:
        whole = self.as_typed(first + second)
        if not whole:
            return None
        score = whole.score + self._channel(f"{first} {second}", whole.text)
        return whole._replace(score=score) if score > -math.inf else None

    def _written(self, text: str, written: dict[str, int]) -> Alternative:
        token = text if text in written else max(written, key=written.__getitem__)
        score = _OTHER_CASE if self._cased and token[0] != text[0] else 0.0
        return Alternative(text, (token,), score, math.log10(max(written[token], 1) / self._tokens))

    def _respellings(self, typed: str, edits: int) -> Iterator[Alternative]:
        key, apostrophe = plain(typed), usual_apostrophe(typed)
        for near, forms in self._lexicon.near(key, edits).items():
            for lower, written in () if _is_elided(near) else forms.items():
                # The typed case stands, unless the slip took the capital or moved it.
                keeps_case = typed.islower() and (near[0] == key[0] or lower in written)
                usual = lower if keeps_case else max(written, key=written.__getitem__)
                word = lower if typed.istitle() and usual.isupper() else usual
                text = in_case_of(typed, word, self._tokenizer.language)
                yield self._written(with_apostrophe(text, apostrophe), written)

    def _splits(self, typed: str) -> Iterator[Alternative]:
        """With a space or, after an article such as `l`, the apostrophe that was left out."""
        joints = " '" if "elisions" in self._tokenizer.rules else " "
        for cut, joint in product(range(1, len(typed)), joints):
            first = self.as_typed((typed[:cut] + joint).strip())
            if first and (second := self.as_typed(typed[cut:])):
                score, prior = first.score + second.score, first.prior + second.prior
                text = typed[:cut] + joint + typed[cut:]
                if joint == " " or len(self._tokenizer.split(text)) == 2:
                    yield Alternative(text, first.tokens + second.tokens, score, prior)

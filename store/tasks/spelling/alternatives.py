"""What a typed word may have been meant as, whatever its context."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ...text.spelling import turkic_lower
from ...text.tokenizers import Tokenizer
from ..letters import caseless, in_case_of, plain, usual_apostrophe, with_apostrophe
from ..near_misses import sound
from . import fitted
from .candidate import Alternative
from .lexicon import Lexicon
from .memory import Memory
from .typing_errors import TypingErrors, spelled_out

# Gives log10 P(typed | intended).
Channel = Callable[[str, str], float]

# The kinds of place: a word by how well the stores know it, or two words that may be one.
UNSEEN, RARE, USUAL, PAIR = range(4)
# A word is rare below this log10 share of the text, or if it was seen only once or twice.
_RARE = -5.6


class _Search(NamedTuple):
    """How far to look for the corrections of one kind of word."""

    # How many spellings the channel is asked about, and how many of those are kept.
    asked: int
    kept: int
    # From what lengths a word may be two edits away, and three.
    two_edits: float = math.inf
    three_edits: float = math.inf


_SEARCHES = {UNSEEN: _Search(30, 7, 3, 5), RARE: _Search(8, 3, 4), USUAL: _Search(10, 4)}
# No context makes up for a score that is this far behind the best.
_HOPELESS = 4.0
# Nor for a word that is this much rarer than its two parts would be by chance.
_BEHIND_PARTS = 0.5
# How far the index's rough costs may fall short of the channel's.
_ROUGHNESS = 0.2
DEFAULT_CHANNEL = TypingErrors()
_LONGEST_ELISION = 6


def _is_elided(word: str) -> bool:
    """Such as `l'`, which cannot stand alone."""
    return word.endswith(("'", "’"))


def _is_change(typed: str, known: Alternative | None, other: Alternative) -> bool:
    """Whether it is one that may be proposed."""
    if _is_elided(other.text) or (known and other.tokens == known.tokens):
        return False
    # An apostrophe is typed on purpose, so the word is a form that the stores lack.
    if not known and usual_apostrophe(typed) and not usual_apostrophe(other.text):
        return False
    # Whether a compound has a hyphen is a matter of taste.
    return other.text.replace("-", "") != typed.replace("-", "")


def familiarity(known: Alternative | None) -> int:
    if not known:
        return UNSEEN
    return RARE if known.prior < _RARE or known.seen <= 2 else USUAL


def least_score(known: Alternative, support: float = -1.0) -> float:
    """What a known word's correction must score to be worth trying in context.

    `support` is how much likelier the word's neighbours make it. The weights are those of a
    logistic regression on real errors, rounded. It keeps nineteen in twenty of the right changes.
    """
    return 0.65 * known.prior + 1.2 * max(support, -1.0) - 3.2


class Alternatives:
    """Looks words up during one reading of the stores."""

    def __init__(
        self, lexicon: Lexicon, channel: Channel, memory: Memory, tokenizer: Tokenizer
    ) -> None:
        self._lexicon = lexicon
        self._channel = channel
        self._memory = memory
        self._tokenizer = tokenizer

    def trusted(self, words: set[str]) -> dict[str, Alternative | None]:
        """`as_typed` of these words and more, but a misspelling in a store counts as unseen."""
        trusted = self._memory.trusted
        found = {word: self.as_typed(word) for word in words if word not in trusted}
        misspelt = self._misspelt(filter(None, found.values()))
        for word, known in found.items():
            trusted[word] = None if known and known.tokens[0] in misspelt else known
        return trusted

    def as_typed(self, typed: str) -> Alternative | None:
        """The word itself, if the stores have it in any case."""
        if typed not in self._memory.as_typed:
            written = None
            if forms := self._lexicon.forms(plain(typed)):
                # A store of Turkish need not say so.
                written = forms.get(typed) or forms.get(caseless(typed, self._tokenizer.language))
                written = written or {
                    word: count
                    for spellings in forms.values()
                    for word, count in spellings.items()
                    if turkic_lower(word) == turkic_lower(typed)
                }
            self._memory.as_typed[typed] = self._written(typed, written) if written else None
        return self._memory.as_typed[typed]

    def corrections(self, words: set[str]) -> dict[str, list[Alternative]]:
        """Those of these words and more, the likeliest first. Ask for `trusted` of them first."""
        corrections = self._memory.corrections
        found = {word: self._best(word) for word in words if word not in corrections}
        misspelt = self._misspelt(other for others in found.values() for other in others)
        for word, others in found.items():
            corrections[word] = [other for other in others if other.tokens[0] not in misspelt]
        return corrections

    def _misspelt(self, words: Iterable[Alternative]) -> set[str]:
        """The tokens of those words that a store has only by mistake."""
        return self._lexicon.misspelt({word.tokens[0]: word.seen for word in words})

    def joined(self, first: str, second: str) -> Alternative | None:
        """The one word that two may be."""
        if not (whole := self.as_typed(first + second)):
            return None
        one, other = self._memory.trusted[first], self._memory.trusted[second]
        if one and other and whole.prior < one.prior + other.prior - _BEHIND_PARTS:
            return None
        (slip,) = self._slips(f"{first} {second}", [whole.text])
        return Alternative(*whole[:4], *slip) if slip[0] > -math.inf else None

    def _slips(self, typed: str, others: list[str]) -> list[tuple[float, float, float]]:
        """The `channel`, `habit` and `mix_up` of each."""
        if not typed.islower():
            others = [in_case_of(typed, other, self._tokenizer.language) for other in others]
        words, constants = spelled_out(typed, others), fitted.constants()
        # What a user's channel has learnt is not counted again as a habit.
        channels = counted = DEFAULT_CHANNEL._each(words)
        if (own := self._channel) is not DEFAULT_CHANNEL:
            if type(own) is TypingErrors:
                channels = own._each(words)
            else:
                channels = [own(typed, other) for other in others]
            counted = list(map(max, channels, counted))
        habits, mix_ups = constants.habits._each(words), constants.mix_ups._each(words)
        return [
            (channel, max(habit - usual, -1), max(mix_up - usual, -1))
            for channel, usual, habit, mix_up in zip(
                channels, counted, habits, mix_ups, strict=True
            )
        ]

    def _best(self, typed: str) -> list[Alternative]:
        known = self._memory.trusted[typed]
        search, highest = _SEARCHES[familiarity(known)], known.prior if known else -math.inf
        splits = {} if known else {split.text: split for split in self._splits(typed)}
        priors = self._near(typed, search, least_score(known) - _ROUGHNESS if known else -math.inf)
        priors.update((text, split.prior) for text, split in splits.items())
        # A store in lower case that does not know it is Turkish has `i` for `I`.
        is_dotted = typed[0] == "ı" and f"i{typed[1:]}" in priors
        if not priors or is_dotted or _is_elided(typed):
            return []
        slips = dict(zip(priors, self._slips(typed, list(priors)), strict=True))
        # As `Alternative.score`. Most are dropped before they are worth making into one.
        scores = {word: priors[word] + slip[0] + max(*slip[1:], 0) for word, slip in slips.items()}
        best: dict[str, Alternative] = {}
        for word in sorted(scores, key=scores.__getitem__, reverse=True):
            if len(best) == search.kept or scores[word] <= highest - _HOPELESS:
                break
            other = splits.get(word) or self._respelled(typed, word)
            if other and _is_change(typed, known, other):
                best.setdefault(other.text, Alternative(*other[:4], *slips[word]))
                highest = max(highest, scores[word])
        return list(best.values())

    def _near(self, typed: str, search: _Search, floor: float) -> dict[str, float]:
        """The other words that are spelled or sound much like it, in lower case, with priors."""
        key = plain(typed)
        edits = 1 + (len(key) >= search.two_edits) + (len(key) >= search.three_edits)
        priors = self._lexicon.near(key, edits, floor, search.asked)
        if isinstance(self._channel, TypingErrors):
            for word in self._channel.whole_words(typed):
                if whole := self.as_typed(word):
                    priors[whole.text] = whole.prior
        priors.pop(caseless(typed, self._tokenizer.language), None)
        return priors

    def _written(self, text: str, written: dict[str, int]) -> Alternative:
        """`written` has the count of each way in which the stores write the word."""
        token = text if text in written else max(written, key=written.__getitem__)
        count = max(sum(written.values()), 1)
        if written[token] * 50 < count:  # Too few to say what goes with it in this case.
            token = max(written, key=written.__getitem__)
        return Alternative(text, (token,), count, math.log10(count / self._lexicon.tokens))

    def _respelled(self, typed: str, lower: str) -> Alternative | None:
        """A word, if it is still trusted, in the case and with the apostrophe of what was typed."""
        key = plain(lower)
        if not (written := self._lexicon.forms(key).get(lower)):
            return None
        # The typed case stands, unless the slip took the capital or moved it.
        usual = max(written, key=written.__getitem__)
        is_name = written[usual] > 2 * written.get(lower, 0) and key[0] != plain(typed)[0]
        usual = lower if typed.islower() and not is_name else usual
        word = lower if typed.istitle() and usual.isupper() else usual
        text = in_case_of(typed, word, self._tokenizer.language)
        return self._written(with_apostrophe(text, usual_apostrophe(typed)), written)

    def _cuts(self, typed: str) -> Iterator[tuple[str, str, str]]:
        """With a space or, after an article such as `l`, the apostrophe that was left out."""
        for cut in range(1, len(typed)):
            first, second = typed[:cut], typed[cut:]
            yield first, second, f"{first} {second}"
            if cut <= _LONGEST_ELISION and "elisions" in self._tokenizer.rules:
                yield f"{first}'", second, f"{first}'{second}"

    def _splits(self, typed: str) -> Iterator[Alternative]:
        for left, right, text in self._cuts(typed):
            first = self.as_typed(left)
            second = first and self.as_typed(right)
            if first and second and (" " in text or len(self._tokenizer.split(text)) == 2):
                count, prior = min(first.seen, second.seen), first.prior + second.prior
                yield Alternative(text, first.tokens + second.tokens, count, prior)


def sounds_alike(typed: str, other: str) -> bool:
    code = sound(plain(typed))
    return bool(code) and code == sound(plain(other))


def is_homophone(known: Alternative, other: Alternative) -> bool:
    """Whether the two sound alike and are about as common, as `their` and `there` are."""
    is_peer = abs(other.prior - known.prior) < 1 and len(other.text) > 2
    return is_peer and sounds_alike(known.text, other.text)

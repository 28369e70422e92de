"""What a typed word may have been meant as, whatever its context."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ...text.spelling import turkic_lower
from ...text.tokenizers import Tokenizer
from ..letters import caseless, in_case_of, plain, usual_apostrophe, with_apostrophe
from ..near_misses import sound
from .index import ALL, COMMON, FREQUENT, Match
from .lexicon import Forms, Lexicon
from .typing_errors import TypingErrors

# Gives log10 P(typed | intended).
Channel = Callable[[str, str], float]

# How well the stores know a word. Each has its own search, and its own weights.
UNSEEN, RARE, USUAL = range(3)
# Two words that may be one have weights too.
PAIR = 3
# A word is rare below this log10 share of the text, or if it was seen only once or twice.
_RARE = -5.6
# By those three: how many spellings the channel is asked about, and how many are kept.
_ASKED, _KEPT = (16, 8, 6), (8, 5, 6)
# Before the channel is asked: roughly what an edit costs, and what the same sound makes up for.
_AN_EDIT, _SAME_SOUND = -2.0, 1.6
# Letters are left out more often than added, and the first is seldom wrong.
_LONGER, _FIRST = 0.6, 0.8
# Among log10 scores without context, no context makes up for being this far behind.
_HOPELESS = 5.5
_LONG_WORD = 7
_MOST_REMEMBERED = 400_000


class Alternative(NamedTuple):
    """`prior` is the log10 of the tokens' share of the text. `channel` is that of the slip."""

    text: str
    tokens: tuple[str, ...]
    count: int
    prior: float
    channel: float = 0.0


@dataclass
class Memory:
    """What has been worked out from one revision of each store."""

    stamps: list[int]
    forms: dict[str, Forms] = field(default_factory=dict)
    known: dict[str, Alternative | None] = field(default_factory=dict)
    trusted: dict[str, Alternative | None] = field(default_factory=dict)
    corrections: dict[str, list[Alternative]] = field(default_factory=dict)

    def is_full(self) -> bool:
        return len(self.known) + len(self.forms) > _MOST_REMEMBERED


def _is_elided(word: str) -> bool:
    """Such as `l'`, which cannot stand alone."""
    return word.endswith(("'", "’"))


def familiarity(known: Alternative | None) -> int:
    if not known:
        return UNSEEN
    return RARE if known.prior < _RARE or known.count <= 2 else USUAL


class Alternatives:
    def __init__(
        self,
        lexicon: Lexicon,
        channel: Channel,
        memory: Memory,
        tokenizer: Tokenizer,
    ) -> None:
        self._lexicon = lexicon
        self._channel = channel
        self._memory = memory
        self._known, self._found = memory.known, memory.corrections
        self._tokenizer = tokenizer
        self._tokens = lexicon.tokens + 1

    def look_up(self, words: Iterable[str]) -> None:
        """Get ready for `as_typed` of all these."""
        self._lexicon.fetch(plain(word) for word in words if word not in self._known)

    def meet(self, words: set[str]) -> None:
        """Get ready for `trusted` of all these."""
        if new := [word for word in words if word not in self._memory.trusted]:
            self.look_up(new)
            found = dict(zip(new, map(self.as_typed, new), strict=True))
            misspelt = self._misspelt(filter(None, found.values()))
            for word, known in found.items():
                self._memory.trusted[word] = None if known and known.tokens[0] in misspelt else known

    def trusted(self, typed: str) -> Alternative | None:
        """As `as_typed`, but a misspelling that got into a store counts as unseen."""
        return self._memory.trusted[typed]

    def as_typed(self, typed: str) -> Alternative | None:
        """The word itself, if the stores have it in any case."""
        if typed not in self._known:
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
            self._known[typed] = self._written(typed, written) if written else None
        return self._known[typed]

    def corrections(self, words: set[str]) -> dict[str, list[Alternative]]:
        """Each word's corrections, the likeliest first."""
        new = [word for word in words if word not in self._found]
        nearest = {}
        for kind in (UNSEEN, RARE, USUAL):
            if some := [word for word in new if familiarity(self.trusted(word)) == kind]:
                nearest.update(zip(some, self._nearest(some, kind), strict=True))
        unseen = [word for word in new if not self.trusted(word)]
        self.look_up(part for word in unseen for cut in self._cuts(word) for part in cut[:2])
        self._lexicon.fetch(key for keys in nearest.values() for key in keys)
        found = {word: self._best(word, keys) for word, keys in nearest.items()}
        misspelt = self._misspelt(other for others in found.values() for other in others)
        for word, others in found.items():
            self._found[word] = [other for other in others if other.tokens[0] not in misspelt]
        return {word: self._found[word] for word in words}

    def _misspelt(self, words: Iterable[Alternative]) -> set[str]:
        """The tokens of those words that a store has only by mistake."""
        return self._lexicon.misspelt({word.tokens[0]: word.count for word in words})

    def joined(self, first: str, second: str) -> Alternative | None:
        whole = self.as_typed(first + second)
        if not whole:
            return None
        channel = self._channel(f"{first} {second}", whole.text)
        return whole._replace(channel=channel) if channel > -math.inf else None

    def _nearest(self, words: list[str], kind: int) -> Iterator[list[str]]:
        """For each word, the plain forms that are worth asking the channel about."""
        keys, near = list(map(plain, words)), self._lexicon.near
        found = near(keys, 1, (ALL, COMMON, FREQUENT)[kind])
        searches = {UNSEEN: [(3, 2, COMMON), (_LONG_WORD, 3, COMMON)], RARE: [(4, 2, FREQUENT), (_LONG_WORD, 3, FREQUENT)]}
        for shortest, edits, among in searches.get(kind, ()):
            # Three edits are slow to search, and lose to a common word at one.
            wanted = [
                at
                for at, key in enumerate(keys)
                if len(key) >= shortest and (edits < 3 or not _has_close(found[at]))
            ]
            further = near([keys[at] for at in wanted], edits, among) if wanted else []
            for at, matches in zip(wanted, further, strict=True):
                found[at] += matches
        alike = self._lexicon.alike(keys, 2 if kind == USUAL else 5)
        for word, key, spelled, sounding in zip(words, keys, found, alike, strict=True):
            scores: dict[str, float] = {}
            for matches, bonus in ((spelled, 0.0), (sounding, _SAME_SOUND)):
                for other, edits, prior in matches:
                    score = prior + _AN_EDIT * edits + bonus * (edits > 1 or 0.5)
                    score += _LONGER * (len(other) - len(key)) - _FIRST * (other[0] != key[0])
                    if score > scores.get(other, -math.inf):
                        scores[other] = score
            known = self.trusted(word)
            floor = known.prior + 2 * _AN_EDIT if known else -math.inf
            best = heapq.nlargest(_ASKED[kind] + (key in scores), scores, key=scores.__getitem__)
            best = [other for other in best if scores[other] > floor]
            if isinstance(self._channel, TypingErrors):
                best += map(plain, self._channel.whole_words(word))
            yield list(dict.fromkeys(best))

    def _best(self, typed: str, keys: list[str]) -> list[Alternative]:
        if _is_elided(typed):
            return []
        known = self.trusted(typed)
        found = [*self._respellings(typed, keys), *([] if known else self._splits(typed))]
        if not known and usual_apostrophe(typed):
            # An apostrophe is typed on purpose, so the word is a form that the stores lack.
            found = [other for other in found if usual_apostrophe(other.text)]
        scored = [
            Alternative(*other[:4], self._channel(typed, other.text))
            for other in found
            if not (known and other.tokens == known.tokens) and other.text != typed
        ]
        scored.sort(key=lambda other: (-other.channel - other.prior, other.text))
        leader = max((one.channel + one.prior for one in [*scored[:1], known] if one), default=0)
        best = scored[: _KEPT[familiarity(known)]]
        return [other for other in best if other.channel + other.prior > leader - _HOPELESS]

    def _written(self, text: str, written: dict[str, int]) -> Alternative:
        token = text if text in written else max(written, key=written.__getitem__)
        count = max(sum(written.values()), 1)
        if written[token] * 50 < count:  # Too few to say what goes with it in this case.
            token = max(written, key=written.__getitem__)
        return Alternative(text, (token,), count, math.log10(count / self._tokens))

    def _respellings(self, typed: str, keys: list[str]) -> Iterator[Alternative]:
        key, apostrophe = plain(typed), usual_apostrophe(typed)
        for near in keys:
            for lower, written in () if _is_elided(near) else self._lexicon.forms(near).items():
                # The typed case stands, unless the slip took the capital or moved it.
                keeps_case = typed.islower() and (near[0] == key[0] or lower in written)
                usual = lower if keeps_case else max(written, key=written.__getitem__)
                word = lower if typed.istitle() and usual.isupper() else usual
                text = in_case_of(typed, word, self._tokenizer.language)
                yield self._written(with_apostrophe(text, apostrophe), written)

    def _cuts(self, typed: str) -> Iterator[tuple[str, str, str]]:
        """With a space or, after an article such as `l`, the apostrophe that was left out."""
        for cut in range(1, len(typed)):
            first, second = typed[:cut], typed[cut:]
            yield first, second, f"{first} {second}"
            if "elisions" in self._tokenizer.rules:
                yield f"{first}'", second, f"{first}'{second}"

    def _splits(self, typed: str) -> Iterator[Alternative]:
        for left, right, text in self._cuts(typed):
            first = self.as_typed(left)
            second = first and self.as_typed(right)
            if first and second and (" " in text or len(self._tokenizer.split(text)) == 2):
                count, prior = min(first.count, second.count), first.prior + second.prior
                yield Alternative(text, first.tokens + second.tokens, count, prior)


def _has_close(matches: list[Match]) -> bool:
    return any(match.edits < 2 and match.prior > _RARE for match in matches)


def sounds_alike(typed: str, other: str) -> bool:
    code = sound(plain(typed))
    return bool(code) and code == sound(plain(other))

"""What a typed word may have been meant as, whatever its context."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ...text.spelling import turkic_lower
from ...text.tokenizers import Tokenizer
from ..letters import caseless, in_case_of, plain, usual_apostrophe, with_apostrophe
from ..near_misses import sound
from .index import ALL, COMMON, FREQUENT, Match
from .lexicon import Lexicon
from .typing_errors import TypingErrors

# Gives log10 P(typed | intended).
Channel = Callable[[str, str], float]

# How well the stores know a word. Each has its own search, and its own weights.
UNSEEN, RARE, USUAL = range(3)
# A word is rare below this log10 share of the text, or if it was seen only once or twice.
_RARE = -5.6
# By those three: how many spellings the channel is asked about, and how many are kept.
_ASKED, _KEPT = (16, 10, 6), (10, 6, 6)
# Before the channel is asked: roughly what an edit costs, and what the same sound makes up for.
_AN_EDIT, _SAME_SOUND = -2.0, 2.0
# Among log10 scores without context, no context makes up for being this far behind.
_HOPELESS = 5.5
_LONG_WORD = 7


class Alternative(NamedTuple):
    """`prior` is the log10 of the tokens' share of the text. `channel` is that of the slip."""

    text: str
    tokens: tuple[str, ...]
    count: int
    prior: float
    channel: float = 0.0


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
        known: dict[str, Alternative | None],
        found: dict[str, list[Alternative]],
        tokenizer: Tokenizer,
    ) -> None:
        """`known` and `found` keep what is worked out for each word, and may outlive this."""
        self._lexicon = lexicon
        self._channel = channel
        self._known, self._found = known, found
        self._tokenizer = tokenizer
        self._tokens = lexicon.tokens + 1

    def look_up(self, words: Iterable[str]) -> None:
        """Get ready for `as_typed` of all these."""
        self._lexicon.fetch(plain(word) for word in words if word not in self._known)

    def as_typed(self, typed: str) -> Alternative | None:
        """The word itself, if it is a trusted one in any case."""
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
            if some := [word for word in new if familiarity(self.as_typed(word)) == kind]:
                nearest.update(zip(some, self._nearest(some, kind), strict=True))
        unseen = [word for word in new if not self.as_typed(word)]
        self.look_up(part for word in unseen for cut in self._cuts(word) for part in cut[:2])
        self._lexicon.fetch(key for keys in nearest.values() for key in keys)
        found = {word: self._best(word, keys) for word, keys in nearest.items()}
        offered = {one.tokens[0]: one.count for others in found.values() for one in others}
        misspelt = self._lexicon.misspelt(offered)
        for word, others in found.items():
            self._found[word] = [other for other in others if other.tokens[0] not in misspelt]
        return {word: self._found[word] for word in words}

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
        searches = {UNSEEN: [(3, 2, COMMON), (_LONG_WORD, 3, COMMON)], RARE: [(4, 2, FREQUENT)]}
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
                    if score > scores.get(other, -math.inf):
                        scores[other] = score
            known = self.as_typed(word)
            floor = known.prior + 2 * _AN_EDIT if known else -math.inf
            best = heapq.nlargest(_ASKED[kind] + (key in scores), scores, key=scores.__getitem__)
            best = [other for other in best if scores[other] > floor]
            if isinstance(self._channel, TypingErrors):
                best += map(plain, self._channel.whole_words(word))
            yield list(dict.fromkeys(best))

    def _best(self, typed: str, keys: list[str]) -> list[Alternative]:
        if _is_elided(typed):
            return []
        known = self.as_typed(typed)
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

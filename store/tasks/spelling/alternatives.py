"""What a typed word may have been meant as, whatever its context."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...text.spelling import turkic_lower
from ...text.tokenizers import Tokenizer
from ..letters import caseless, in_case_of, plain, usual_apostrophe, with_apostrophe
from ..near_misses import sound
from .index import ALL, COMMON, FREQUENT, Matches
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
_ASKED, _KEPT = (22, 8, 6), (10, 5, 6)
# Before the channel is asked: roughly what an edit costs, and what the same sound makes up for.
_AN_EDIT, _SAME_SOUND = -2.0, 1.6
# Letters are left out more often than added, and the first is seldom wrong.
_LONGER, _FIRST = 0.6, 0.8
# Among log10 scores without context, no context makes up for being this far behind.
_HOPELESS = 5.5
# The same by those rough costs, against a known word.
_BEHIND = 3.5
# For each of the three: from what length, within how many edits, and among which words.
_SEARCHES = (
    [(1, 1, ALL), (3, 2, COMMON), (6, 3, COMMON)],
    [(1, 1, COMMON), (4, 2, FREQUENT)],
    [(1, 1, FREQUENT)],
)
_LONGEST_ELISION = 6
_MOST_REMEMBERED = 400_000


class Alternative(NamedTuple):
    """`prior` is the log10 of the tokens' share of the text. `channel` is that of the slip."""

    text: str
    tokens: tuple[str, ...]
    seen: int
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
    return RARE if known.prior < _RARE or known.seen <= 2 else USUAL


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

    def listed_among(self, words: Iterable[str]) -> set[str]:
        """The words that may be known, which `as_typed` then answers for without a query."""
        listed = list(words)
        keys = self._lexicon.fetch(map(plain, listed))
        return {word for word in listed if plain(word) in keys}

    def meet(self, words: set[str]) -> None:
        """Get ready for `trusted` of all these."""
        if new := [word for word in words if word not in self._memory.trusted]:
            self.listed_among(new)
            found = dict(zip(new, map(self.as_typed, new), strict=True))
            misspelt = self._misspelt(filter(None, found.values()))
            for word, known in found.items():
                self._memory.trusted[word] = (
                    None if known and known.tokens[0] in misspelt else known
                )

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
        nearest: dict[str, list[str]] = {}
        for kind in (UNSEEN, RARE, USUAL):
            if some := [word for word in new if familiarity(self.trusted(word)) == kind]:
                nearest.update(zip(some, self._nearest(some, kind), strict=True))
        unseen = [word for word in new if not self.trusted(word)]
        self.listed_among({part for word in unseen for cut in self._cuts(word) for part in cut[:2]})
        self._lexicon.fetch(key for keys in nearest.values() for key in keys)
        found = {word: self._best(word, keys) for word, keys in nearest.items()}
        misspelt = self._misspelt(other for others in found.values() for other in others)
        for word, others in found.items():
            self._found[word] = [other for other in others if other.tokens[0] not in misspelt]
        return {word: self._found[word] for word in words}

    def _misspelt(self, words: Iterable[Alternative]) -> set[str]:
        """The tokens of those words that a store has only by mistake."""
        return self._lexicon.misspelt({word.tokens[0]: word.seen for word in words})

    def joined(self, first: str, second: str) -> Alternative | None:
        whole = self.as_typed(first + second)
        if not whole:
            return None
        channel = self._channel(f"{first} {second}", whole.text)
        return whole._replace(channel=channel) if channel > -math.inf else None

    def _nearest(self, words: list[str], kind: int) -> list[list[str]]:
        """For each word, the plain forms that are worth asking the channel about."""
        keys = list(map(plain, words))
        lengths, spelled = np.array(list(map(len, keys))), list[Matches]()
        for shortest, edits, among in _SEARCHES[kind]:
            is_wanted = lengths >= shortest
            if edits > 2:  # These are slow to search, and lose to a common word at one edit.
                is_wanted[spelled[0].owners[spelled[0].priors > _RARE]] = False
            if len(wanted := np.flatnonzero(is_wanted)):
                found = self._lexicon.near([keys[at] for at in wanted], edits, among)
                spelled.append(found._replace(owners=wanted[found.owners]))
        alike = self._lexicon.alike(keys, 2 if kind == USUAL else 5)
        owners, forms, apart, priors = Matches.together([alike, *spelled])
        scores = priors + _AN_EDIT * apart + _LONGER * (np.strings.str_len(forms) - lengths[owners])
        scores -= _FIRST * (forms.astype("U1") != np.array(keys, "U1")[owners])
        scores[: len(alike.owners)] += _SAME_SOUND * np.where(alike.edits > 1, 1, 0.5)
        own = [known.prior if (known := self.trusted(word)) else -math.inf for word in words]
        order = np.flatnonzero(scores > np.array(own)[owners] - _BEHIND)
        order = order[np.argsort(-scores[order], kind="stable")]
        best: list[dict[str, None]] = [{key: None} for key in keys]
        for owner, form in zip(owners[order].tolist(), forms[order].tolist(), strict=True):
            if len(best[owner]) <= _ASKED[kind]:
                best[owner][form] = None
        if isinstance(self._channel, TypingErrors):
            for word, chosen in zip(words, best, strict=True):
                chosen.update(dict.fromkeys(map(plain, self._channel.whole_words(word))))
        return list(map(list, best))

    def _best(self, typed: str, keys: list[str]) -> list[Alternative]:
        if _is_elided(typed):
            return []
        known = self.trusted(typed)
        found = [*self._respellings(typed, keys), *([] if known else self._splits(typed))]
        if not known and usual_apostrophe(typed):
            # An apostrophe is typed on purpose, so the word is a form that the stores lack.
            found = [other for other in found if usual_apostrophe(other.text)]
        if (
            typed[0] == "ı"
        ):  # A store in lower case that does not know it is Turkish has `i` for `I`.
            found = [other for other in found if other.text != f"i{typed[1:]}"]
        scored = [
            Alternative(*other[:4], self._channel(typed, other.text))
            for other in found
            if not (known and other.tokens == known.tokens)
            # Whether a compound has a hyphen is a matter of taste.
            and other.text.replace("-", "") != typed.replace("-", "")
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
        is_plain = typed == key and not apostrophe
        for near in keys:
            for lower, written in () if _is_elided(near) else self._lexicon.forms(near).items():
                if is_plain and lower in written:
                    if lower != typed:
                        yield self._written(lower, written)
                    continue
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

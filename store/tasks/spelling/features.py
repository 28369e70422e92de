"""Describing doubtful words and their corrections in numbers, for the networks to read.

The networks in fitted.json take the fields in the order given here. After any change to them, run
scripts/fit_spelling.py.
"""

import math
import re
from collections import Counter, defaultdict
from functools import lru_cache
from typing import NamedTuple

from ..letters import plain
from .alternatives import UNSEEN, USUAL, Alternatives, sounds_alike
from .candidate import Alternative
from .memory import Memory
from .new_words import NewWords
from .places import Place, Row

_VOWEL = re.compile("[aeiouy]")
_LAST_VOWELS = re.compile("[aeiou]{2}")
_UNSOUNDED = re.compile(r"(?<=.)[aeiouy']|(.)(?=\1)")
# A line is taken to have so many more words than it has, so that a short one shows little.
PRIOR_WORDS = 10
_PRIOR_UNSEEN = 0.2
_MOST_GAIN = 3
_SHORTEST_PART = 3


class OfWord(NamedTuple):
    """A typed word in its place, whatever it is corrected to."""

    # The log10 of its share of the text, and of its count up to 100. Both are 0 if it is unseen.
    prior: float
    seen: float
    # The log2 of its length, and whether that is two letters or less.
    length: float
    is_short: bool
    # It has a capital inside a sentence, or at the start of one. A neighbour has one too.
    is_name: bool
    is_opening: bool
    is_beside_name: bool
    # It is typed the same way elsewhere in its line.
    is_repeated: bool
    # How much likelier it is here than with no context, and the same for the next token.
    gain: float
    gain_after: float
    # The share of the line's other words that are unseen, and the line's length, in log10.
    unseen_share: float
    line_length: float
    # The best `score` among its corrections.
    rival: float


class OfSpelling(NamedTuple):
    """How much a word that is unseen or rare looks like a real one. Others have zeros."""

    # The probability that a new word is spelled so, and that for each letter.
    probability: float = 0.0
    per_letter: float = 0.0
    # It is a known word with an affix: the log10 of the percentage of words that take that.
    suffixed: float = 0.0
    prefixed: float = 0.0
    # It is two known words: the log10 of the rarer one's count.
    compound: float = 0.0
    # The stores have it, as what looks like a misspelling.
    is_slip: bool = False
    # The log10 of its stem's count, since a misspelling takes affixes too.
    stem_seen: float = 0.0
    # The probability of its least likely letter. A typo is odd in one place.
    oddest_letter: float = 0.0


class OfChange(NamedTuple):
    """One correction of a word, in any context. `channel`, `habit` and `mix_up` are its own."""

    channel: float
    habit: float
    # Those beyond the first, up to three.
    further_edits: int
    mix_up: float
    prior: float
    is_barely_seen: bool
    sounds_alike: bool
    # The two differ only by an ending, as the forms of one word do.
    adds_ending: bool
    drops_ending: bool
    differs_at_end: bool
    is_plural: bool
    differs_at_start: bool
    # Only apostrophes or accents differ.
    only_marks: bool
    has_apostrophe: bool
    has_space: bool
    edits_per_letter: float
    is_longer: bool
    is_shorter: bool
    same_consonants: bool
    is_anagram: bool
    makes_name: bool
    unmakes_name: bool
    drops_prefix: bool
    # An accent takes some trouble to type, so it is seldom there by mistake.
    drops_accent: bool
    # One vowel of a short word is another. Short words are that near one another by chance.
    is_short_vowel_change: bool
    # A last vowel is another. People seldom mistake it, and borrowed words differ there.
    changes_last_vowel: bool


class Features:
    """Describes the places of some rows."""

    def __init__(
        self, rows: list[Row], alternatives: Alternatives, new_words: NewWords, memory: Memory
    ) -> None:
        self._alternatives = alternatives
        self._new_words = new_words
        self._memory = memory
        self._words: dict[int, Counter[str]] = defaultdict(Counter)
        for row in rows:
            self._words[row.line].update([one.token for one in row.typed if one.is_word])
        self.line_lengths = {line: words.total() for line, words in self._words.items()}
        self._unseen = {
            line: sum(not memory.trusted[word] and word.islower() for word in words)
            for line, words in self._words.items()
        }

    def of_words(self, places: list[Place]) -> list[tuple[float, ...]]:
        """For each place, the fields of `OfWord` and then of `OfSpelling`."""
        spellings, usual = self._memory.spellings, OfSpelling()
        new = list({place.typed for place in places if place.kind < USUAL}.difference(spellings))
        spellings.update(
            zip(new, map(self._of_spelling, new, self._new_words.logprobs(new)), strict=True)
        )
        return [
            self._of_word(place) + (spellings[place.typed] if place.kind < USUAL else usual)
            for place in places
        ]

    def of_changes(self, places: list[Place]) -> list[tuple[float, ...]]:
        """For each option, whether it is typed elsewhere in its line, and then `OfChange`."""
        changes, found = self._memory.changes, list[tuple[float, ...]]()
        for place in places:
            for option in place.options:
                if (change := changes.get((place.typed, option))) is None:
                    change = changes[place.typed, option] = _of_change(place.typed, option)
                found.append((option.text in self._words[place.row.line], *change))
        return found

    def _of_word(self, place: Place) -> OfWord:
        row, typed, first, end = place.row, place.typed, place.first, place.end
        known = [one for one in row.known[first:end] if one]
        unseen = self._unseen[row.line] - (place.kind == UNSEEN and typed.islower())
        has_capital, length = typed[0].isupper(), self.line_lengths[row.line]
        is_inside = has_capital and any(
            row.typed[at].token[0].isalnum() for at in reversed(range(first))
        )
        beside = row.typed[max(first - 1, 1) : first] + row.typed[end : end + 1]
        return OfWord(
            prior=sum(one.prior for one in known),
            seen=math.log10(min(known[-1].seen, 100)) if known else 0,
            length=math.log2(len(typed)),
            is_short=len(typed) <= 2,
            is_name=is_inside,
            is_opening=has_capital and not is_inside,
            is_beside_name=has_capital and any(one.token.istitle() for one in beside),
            is_repeated=self._words[row.line][typed] > 1,
            gain=min(max(row.gains[first], -_MOST_GAIN), _MOST_GAIN),
            gain_after=min(max(row.gains[first + 1], -_MOST_GAIN), _MOST_GAIN),
            unseen_share=math.log10((unseen + _PRIOR_UNSEEN) / (length + PRIOR_WORDS)),
            line_length=math.log10(length),
            rival=place.options[0].score,
        )

    def _of_spelling(self, word: str, logprobs: tuple[float, float]) -> OfSpelling:
        as_typed, cuts = self._alternatives.as_typed, len(word) - _SHORTEST_PART + 1
        counts = [
            min(first.seen, second.seen)
            for cut in range(_SHORTEST_PART, cuts)
            if (first := as_typed(word[:cut])) and (second := as_typed(word[cut:]))
        ]
        (probability, oddest), affixes = logprobs, self._new_words.affixes(word)
        stem = as_typed(affixes.stem) if affixes.stem else None
        return OfSpelling(
            probability,
            probability / (len(word) + 1),
            affixes.suffixed,
            affixes.prefixed,
            compound=math.log10(min(max(counts, default=1), 1000)),
            is_slip=bool(as_typed(word)) and not self._memory.trusted[word],
            stem_seen=math.log10(min(stem.seen, 1000)) if stem else 0,
            oddest_letter=oddest,
        )


@lru_cache(10_000)
def _consonants(key: str) -> str:
    return _UNSOUNDED.sub("", key)


def _of_change(typed: str, other: Alternative) -> OfChange:
    from rapidfuzz import distance

    old, new, is_name = plain(typed), plain(other.text), other.tokens[0][0].isupper()
    only_marks = old.replace("'", "") == new.replace("'", "")
    edits, shared = distance.OSA.distance(old, new), distance.Prefix.similarity(old, new)
    longest = max(len(old), len(new))
    is_anagram = edits > 0 and len(old) == len(new) and sorted(old) == sorted(new)
    is_short_change = edits == 1 and longest <= 4 and not is_anagram
    return OfChange(
        channel=other.channel,
        habit=other.habit,
        further_edits=min(max(edits - 1, 0), 3),
        mix_up=other.mix_up,
        prior=other.prior,
        is_barely_seen=other.seen <= 2,
        sounds_alike=sounds_alike(typed, other.text),
        adds_ending=not only_marks and shared == len(old),
        drops_ending=not only_marks and shared == len(new),
        differs_at_end=longest - shared <= 2,
        is_plural=old == f"{new}s" or new == f"{old}s",
        differs_at_start=shared == 0,
        only_marks=only_marks,
        has_apostrophe="'" in new,
        has_space=" " in new,
        edits_per_letter=edits / longest,
        is_longer=len(new) > len(old),
        is_shorter=len(new) < len(old),
        same_consonants=_consonants(old) == _consonants(new),
        is_anagram=is_anagram,
        makes_name=is_name and typed[0].islower(),
        unmakes_name=not is_name and typed[0].isupper(),
        drops_prefix=len(old) > len(new) + 1 and old.endswith(new),
        drops_accent=not typed.isascii()
        and bool(set(typed.lower()) - set(old + other.text.lower())),
        is_short_vowel_change=is_short_change and _VOWEL.sub("a", old) == _VOWEL.sub("a", new),
        changes_last_vowel=shared == longest - 1
        and bool(_LAST_VOWELS.fullmatch(old[shared:] + new[shared:])),
    )

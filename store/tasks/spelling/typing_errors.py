"""The channel for spelling: how likely each slip of the fingers or of the memory is."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Self
from unicodedata import normalize

from ...errors import InputError
from ..letters import plain

_VOWELS = frozenset("aeiouyαεηιουωаеиоуыэюя")
_SIMILAR = "bp bv ck cq cs cz dt fv gj gk kq mn sx sz vw"
_KEYBOARD = (
    "qwertyuiop asdfghjkl zxcvbnm qaz wsx edc rfv tgb yhn ujm ik ol wa es rd tf yg uh ij ok pl"
)
# Spellings of one sound. `^` and `$` are a word's ends.
_ONE_SOUND = (
    "f/ph f/gh uf/ough t/ght te/ght t$/ed$ ys$/ies$ l/le ^n/^kn ^r/^wr ^w/^wh m$/mb$ k/ck k/ch "
    "kw/qu x/ks x/cs x/ct s/sc s/ce sh/ti sh/ci sh/ch ch/tch j/dg g/dg u/ou u/oo u/ew o/ou o/ow "
    "o/oa or/au or/aw ow/ou e/ea ee/ea e/ai a/ai a/ay i/igh y/ie y/ey le$/el$ le$/al$ er$/a$ "
    "er$/re$ ere/eir ere/ear r$/'re$ "
)
_NEIGHBOURS = {pair for keys in _KEYBOARD.split() for pair in pairwise(f"{keys} {keys[::-1]}")}
_SIMILAR_PAIRS = set(pairwise(f"{_SIMILAR} {_SIMILAR[::-1]}"))

# Pairs show only words that went wrong. This is the log10 of the share that do.
_WORD_ERROR_RATE = -1.2
# Added to how often some letters were meant, so that one pair does not make an edit certain.
_PSEUDOCOUNT = 4
_CONTEXT = 2
_LONGEST_PAIR = 100

# What was meant and what was typed.
Edit = tuple[str, str]
_plain_letter = lru_cache(10_000)(plain)


def _marked(word: str) -> str:
    lower = word.lower()
    return f"^{lower if lower.isascii() else normalize('NFC', lower).replace('’', chr(39))}$"


def _edits_of(meant: str, typed: str) -> Iterator[Edit]:
    """Each stretch that differs, with up to two letters beside it (Brill and Moore 2000)."""
    from rapidfuzz.distance import Levenshtein

    yield meant, typed
    blocks = [block for block in Levenshtein.opcodes(meant, typed) if block.tag != "equal"]
    # Two blocks are also taken as one, since a swap comes as an insertion and a deletion.
    close = [pair for pair in pairwise(blocks) if pair[1].src_start - pair[0].src_end < 2]
    for first, last in [*zip(blocks, blocks, strict=True), *close]:
        for before in range(min(_CONTEXT, first.src_start, first.dest_start) + 1):
            for after in range(_CONTEXT - before + 1):
                if source := meant[first.src_start - before : last.src_end + after]:
                    yield source, typed[first.dest_start - before : last.dest_end + after]


@dataclass(frozen=True)
class TypingErrors:
    """log10 P(typed | intended), by the likeliest edits that turn the one into the other.

    Each cost is the log10 chance of that kind of slip in a word. The letters share it evenly.

    Args:
        deletion: A letter is left out.
        swap: Two neighbours change places.
        insertion: A stray letter is added.
        substitution: One letter is typed for another.
        doubling: A letter is typed twice.
        space: A space is added or left out.
        accent: An accent is left out. This is the cost for each one.
        apostrophe: An apostrophe is left out.
        respelling: A sound is spelled in another way, as `f` for `ph`.
        single: Added to `deletion` where the letter is one of a double.
        vowel_gap: Added to `deletion` and `insertion` for a vowel.
        vowel_change: Added to `substitution` where both letters are vowels.
        similar: Added to `substitution` for consonants that sound alike, as `s` and `z` do.
        neighbour: Added to `substitution` for keys that touch on a QWERTY keyboard.
        first: Added once if the first letter is wrong.
        edits: log10 P(typed letters | intended letters), by the pair (intended, typed), as `fit`
            learns them. `^` and `$` stand for a word's start and end.

    >>> round(TypingErrors(swap=-1.0)("teh", "the"), 2)
    -1.48
    """

    deletion: float = -1.55
    swap: float = -2.23
    insertion: float = -3.12
    substitution: float = -3.56
    doubling: float = -2.40
    space: float = -3.15
    accent: float = -1.96
    apostrophe: float = -0.45
    respelling: float = -2.14
    single: float = 0.90
    vowel_gap: float = 0.39
    vowel_change: float = 1.12
    similar: float = 1.20
    neighbour: float = 0.14
    first: float = -0.51
    edits: Mapping[Edit, float] = field(default_factory=dict, repr=False, hash=False)

    def fit(self, pairs: Iterable[tuple[str, str]]) -> Self:
        """A channel that also has the substring edits of some misspellings.

        Args:
            pairs: Each is a word as it was typed, and as it was meant.
        """
        seen, words = Counter[Edit](), Counter[str]()
        for pair in pairs:
            is_pair = isinstance(pair, tuple | list) and len(pair) == 2
            if not is_pair or not all(
                isinstance(word, str) and 0 < len(word.strip()) <= _LONGEST_PAIR for word in pair
            ):
                raise InputError(
                    f"Cannot learn from {pair!r:.80}. Give pairs of words: (typed, meant)."
                )
            typed, meant = (_marked(word.strip()) for word in pair)
            words[meant] += 1
            seen.update({edit for edit in _edits_of(meant, typed) if edit[0] != edit[1]})
        if not seen:
            raise InputError("There is no misspelling to learn from. Give pairs of (typed, meant).")
        chances = Counter[str]()
        for word, count in words.items():
            for _, letters in _substrings(word, len(word)):
                chances[letters] += count
        learnt = {
            edit: _WORD_ERROR_RATE + math.log10(count / (chances[edit[0]] + _PSEUDOCOUNT))
            for edit, count in seen.items()
        }
        return replace(self, edits={**self.edits, **learnt})

    def whole_words(self, typed: str) -> list[str]:
        """The words for which this one is known to be typed, however unlike them it is.

        Args:
            typed: A word, in any case.
        """
        meant = self._by_typed.get(_marked(typed), ())
        return [word[1:-1] for word in meant if word[0] + word[-1] == "^$"]

    def __call__(self, typed: str, intended: str) -> float:
        """log10 P(typed | intended)."""
        place = -math.log10(max(len(intended), 1))
        typed, meant = _marked(typed), _marked(intended)
        if typed == meant:
            return 0.0
        # Only the part that differs is aligned, and what a substring edit reaches beside it.
        start, tail, shorter = 1, 1, min(len(typed), len(meant))
        while start < shorter - 1 and typed[start] == meant[start]:
            start += 1
        while start + tail < shorter and typed[-tail - 1] == meant[-tail - 1]:
            tail += 1
        jumps = defaultdict(list)
        low, high, growth = start, len(meant) - tail, len(typed) - len(meant)
        for at, written, others in self._substring_edits(typed):
            is_near = at <= len(typed) - tail and at + len(written) >= start
            for letters, cost in others.items() if is_near else ():
                if letters in meant and (to := meant.find(letters, max(at - 2, 0))) >= 0:
                    end = to + len(letters)
                    if to <= at + 2 and to <= len(meant) - tail and end >= start:
                        cost = self.respelling + place if cost is None else cost
                        jumps[at + len(written), end].append((at, to, cost))
                        low, high = min(low, at, to), max(high, end, at + len(written) - growth)
        total = self._aligned(typed, meant, range(low, high), place, jumps)
        is_first = start == 1 and _plain_letter(typed[1]) != _plain_letter(meant[1])
        return total + self.first if is_first else total

    def _aligned(
        self,
        typed: str,
        meant: str,
        part: range,
        place: float,
        jumps: Mapping[tuple[int, int], list[tuple[int, int, float]]],
    ) -> float:
        """The best alignment of `part` of what was meant. `jumps` are listed by where they end."""
        low = part.start
        dropped = [self._dropped(meant, at) + place for at in part]
        rows = [[0.0]]
        for cost in dropped:
            rows[0].append(rows[0][-1] + cost)
        for i in range(low, part.stop + len(typed) - len(meant)):
            letter, above = typed[i], rows[-1]
            added = self._added(typed, i) + place
            row = [above[0] + added]
            for n, j in enumerate(part):
                best = above[n]
                if letter != meant[j]:
                    best = best + self._changed(letter, meant[j], place)
                    if n and i > low and letter == meant[j - 1] and typed[i - 1] == meant[j]:
                        best = max(best, rows[-2][n - 1] + self.swap + place)
                best = max(best, above[n + 1] + added, row[n] + dropped[n])
                if jumps:
                    for at, to, cost in jumps.get((i + 1, j + 1), ()):
                        best = max(best, (row if at > i else rows[at - low])[to - low] + cost)
                row.append(best)
            rows.append(row)
        return rows[-1][-1]

    def _dropped(self, meant: str, at: int) -> float:
        letter = meant[at]
        if letter in " '":
            return self.space if letter == " " else self.apostrophe
        if letter in (meant[at - 1], meant[at + 1 : at + 2]):
            return self.deletion + self.single
        return self.deletion + self.vowel_gap if letter in _VOWELS else self.deletion

    def _added(self, typed: str, at: int) -> float:
        letter = typed[at]
        if letter == " ":
            return self.space
        if letter in (typed[at - 1], typed[at + 1 : at + 2]):
            return self.doubling
        return self.insertion + self.vowel_gap if letter in _VOWELS else self.insertion

    def _changed(self, typed: str, meant: str, place: float) -> float:
        pair, cost = (_plain_letter(typed), _plain_letter(meant)), self.substitution + place
        if pair[0] == pair[1]:
            # Leaving an accent out is common. Adding or changing one is not.
            return self.accent if typed == pair[0] else cost
        if pair[0] in _VOWELS and pair[1] in _VOWELS:
            return cost + self.vowel_change
        if pair in _SIMILAR_PAIRS and " " not in pair:
            return cost + self.similar
        return cost + self.neighbour if pair in _NEIGHBOURS and " " not in pair else cost

    @cached_property
    def _by_typed(self) -> dict[str, dict[str, float | None]]:
        """For some typed letters, what they may stand for. None costs `respelling`."""
        found: dict[str, dict[str, float | None]] = {}
        for entry in _ONE_SOUND.split():
            one, other = entry.split("/")
            found.setdefault(one, {})[other] = None
            found.setdefault(other, {})[one] = None
        found["^of$"] = {"^have$": None}  # As in `could of`. Nobody makes the reverse mistake.
        for (meant, typed), cost in self.edits.items():
            found.setdefault(typed, {})[meant] = cost
        return found

    def _substring_edits(self, typed: str) -> list[tuple[int, str, dict[str, float | None]]]:
        """Where in a typed word such edits may have been made. It is asked about many times."""
        last = self.__dict__.get("_last")
        if not last or last[0] != typed:
            table = self._by_typed
            parts = _substrings(typed, len(typed) if self.edits else 4)
            last = typed, [(at, part, table[part]) for at, part in parts if part in table]
            self.__dict__["_last"] = last
        return last[1]


def _substrings(word: str, longest: int) -> list[tuple[int, str]]:
    sizes = range(1, longest + 1)
    return [(at, word[at : at + size]) for size in sizes for at in range(len(word) - size + 1)]

"""The channel for spelling: how likely each slip of the fingers or of the memory is."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import combinations, pairwise
from typing import TYPE_CHECKING, NamedTuple, Self
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ..letters import code_points, plain

if TYPE_CHECKING:  # It loads numba.
    from .kernels import Costs, Edits

# The classes of letters, vowels first. `V` is any other vowel, and `?` all else.
_CLASSES = "Vaeiouybcdfghjklmnpqrstvwxz?"
_OTHER_VOWELS = "αεηιουωаеиоуыэюя"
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
# As in `could of`. Nobody makes the reverse mistake.
_OF_FOR_HAVE = "^have$", "^of$"

# Pairs show only words that went wrong. This is the log10 of the share that do.
_WORD_ERROR_RATE = -1.2
# Added to how often some letters were meant, so that one pair does not make an edit certain.
_PSEUDOCOUNT = 4
# How many letters beside an edit are learnt with it.
_CONTEXT = 2
_LONGEST_PAIR = 100

# What was meant and what was typed.
Edit = tuple[str, str]


class SpelledOut(NamedTuple):
    """A typed word and some others, laid out once for several channels to `align`."""

    letters: NDArray[np.uint32]
    room: NDArray[np.float64]
    found: NDArray[np.float64]


@cache
def _letters() -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """By code point, as far as letters have accents: the letter without them, and its class."""
    bases = [plain(chr(point))[:1] or chr(point) for point in range(0x2000)]
    classes = [0 if base in _OTHER_VOWELS else _CLASSES.find(base) for base in bases]
    return np.array(list(map(ord, bases))), np.array(classes) % len(_CLASSES)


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

    def __getstate__(self) -> dict[str, object]:
        """Without the tables, which are soon made again."""
        return {name: value for name, value in vars(self).items() if name[0] != "_"}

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
            for start, end in combinations(range(len(word) + 1), 2):
                chances[word[start:end]] += count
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
        return self._whole_words.get(_marked(typed), [])

    def __call__(self, typed: str, intended: str) -> float:
        """log10 P(typed | intended)."""
        return self._each(spelled_out(typed, [intended]))[0]

    @cached_property
    def _whole_words(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for meant, typed in [_OF_FOR_HAVE, *self.edits]:
            if meant[:1] + meant[-1:] == "^$":
                found.setdefault(typed, []).append(meant[1:-1])
        return found

    @cached_property
    def _each(self) -> Callable[[SpelledOut], list[float]]:
        """A function that does as `__call__` for many intended words."""
        from .kernels import align

        costs, edits = self._letter_costs(), self._substring_edits()

        def each(words: SpelledOut) -> list[float]:
            align(words.letters, costs, edits, words.room, words.found)
            scores: list[float] = words.found.tolist()
            return scores

        return each

    def _letter_costs(self) -> "Costs":
        from .kernels import Costs

        changing = np.full((len(_CLASSES),) * 2, self.substitution, float)
        for listed, extra in (_KEYBOARD, self.neighbour), (_SIMILAR, self.similar):
            for one, other in pairwise(map(_CLASSES.find, listed)):
                if min(one, other) >= 0:
                    changing[one, other] = changing[other, one] = self.substitution + extra
        vowels = _CLASSES.index("b")
        changing[:vowels, :vowels] = self.substitution + self.vowel_change
        np.fill_diagonal(changing[1:, 1:], self.substitution)  # Another accent on the same letter.
        gap, stray = self.deletion, self.insertion
        dropping = gap, gap + self.vowel_gap, gap + self.single, self.space, self.apostrophe
        adding = stray, stray + self.vowel_gap, self.doubling, self.space, stray
        return Costs(
            *_letters(),
            dropping=np.array(dropping, float),
            adding=np.array(adding, float),
            changing=changing,
            swap=float(self.swap),
            accent=float(self.accent),
            first=float(self.first),
        )

    def _substring_edits(self) -> "Edits":
        from .kernels import Edits, digest

        sounds = [tuple(entry.split("/")) for entry in _ONE_SOUND.split()]
        sounds += [pair[::-1] for pair in sounds]
        # Each has its cost, and whether the letters of the word share that.
        edits = {(meant, typed): (float(self.respelling), 1) for meant, typed in sounds}
        edits[_OF_FOR_HAVE] = self.respelling + 0.5, 0
        edits |= {edit: (float(cost), 0) for edit, cost in self.edits.items() if all(edit)}
        rows = sorted(
            (digest(code_points(typed)), digest(code_points(meant)), len(meant), *figures)
            for (meant, typed), figures in edits.items()
        )
        longest = max(len(side) for edit in edits for side in edit)
        return Edits._make([*map(np.array, zip(*rows, strict=True)), longest])


def spelled_out(typed: str, others: list[str]) -> SpelledOut:
    words = _marked("$\0^".join([typed, *others])) + "\0"
    side = max(map(len, words.split("\0"))) + 1
    return SpelledOut(code_points(words), np.empty((4, side, side)), np.empty(len(others)))

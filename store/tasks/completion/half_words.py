"""The words that half a typed word may be the start of, as it stands or but for a slip."""

from collections.abc import Collection, Iterable, Iterator

from ...models.reading import Snapshot
from ..keystroke_cache import memory_of
from ..letters import plain

# The chance that a word has this very slip. There are many letters to type by mistake, but only
# one way to leave a letter out, double it or swap it with the next.
_SIMPLE_SLIP, _WRONG_LETTER = 5e-3, 5e-4
# People seldom get a word's first letter wrong, and often a vowel.
_AT_THE_START, _VOWELS = 0.2, "aeiouy"
# A slip that the store's own text has is a usual one. Shorter words are alike by chance.
_USUAL_SLIP, _SHORTEST_WITH_USUAL_SLIP = 0.2, 8
# With fewer letters, a slip leaves too little to go on.
SHORTEST_FOR_SLIPS = {1: 3, 2: 6}
# Slips are looked for among this many of the commonest words that could have them.
_POOLS = {1: 40, 2: 300}


def spellings(store: Snapshot, letters: str) -> list[str]:
    """The starts of the store's words that are `letters` but for case and accents."""
    return memory_of(store).recall(_all_spellings, store, letters)


def _all_spellings(store: Snapshot, letters: str) -> list[str]:
    def extended(start: str, rest: str) -> Iterator[str]:
        if not rest:
            yield start
            return
        for character, adds in memory.recall(_next_letters, store, start):
            # A bare accent adds no letter. Few can follow one another in a real word.
            if (rest.startswith(adds) or adds.startswith(rest)) and len(start) < 100:
                yield from extended(start + character, rest[len(adds) :])

    memory = memory_of(store)
    return list(extended("", letters))


def _next_letters(store: Snapshot, start: str) -> list[tuple[str, str]]:
    return [(character, plain(character)) for character in store.next_characters(start)]


def slip_chances(typed: str, words: Iterable[str], slips: int) -> dict[str, float]:
    """For the words that someone may mean who types this, the chance of the slips that it takes."""
    letters = plain(typed)
    return {
        word: chance if meant[:1] == letters[0] else chance * _AT_THE_START
        for word in words
        if 0 < (chance := _chance(letters, meant := plain(word), slips)) < 1
    }


def usual_slips(written: Iterable[str], meant: Collection[str]) -> dict[str, float]:
    """The chance for the words `meant` of which a whole `written` word may be a misspelling."""
    long = [plain(word) for word in written if len(word) >= _SHORTEST_WITH_USUAL_SLIP]
    return {
        word: _USUAL_SLIP
        for wrong in long
        for word in meant
        if abs(len(word) - len(wrong)) <= 1
        and (word[0], word[-1]) == (wrong[0], wrong[-1])
        and _chance(wrong, plain(word), 1) == _SIMPLE_SLIP
    }


def _chance(typed: str, word: str, slips: int) -> float:
    if word.startswith(typed):
        return 1.0
    at = 0
    while typed[at] == word[at : at + 1]:
        at += 1
    is_doubled = at > 0 and typed[at] == typed[at - 1]
    rest, meant = typed[at + 1 :], word[at + 1 :]
    # Each slip, with what is left of the typed word and of the word meant.
    ways = [(_SIMPLE_SLIP if is_doubled else _WRONG_LETTER, rest, word[at:])]
    if at < len(word):
        wrong = _SIMPLE_SLIP if typed[at] in _VOWELS and word[at] in _VOWELS else _WRONG_LETTER
        ways += [(_SIMPLE_SLIP, typed[at:], meant), (wrong, rest, meant)]
    if rest and rest[0] + typed[at] == word[at : at + 2]:
        ways.append((_SIMPLE_SLIP, rest[1:], meant[1:]))
    if slips == 1:
        return max(chance * right.startswith(left) for chance, left, right in ways)
    return max(chance * _chance(left, right, slips - 1) for chance, left, right in ways)


def mistyped(store: Snapshot, typed: str, slips: int) -> tuple[dict[str, float], bool]:
    """The `slip_chances` of the store's commonest words, and whether rarer ones were left out."""
    return memory_of(store).recall(_mistyped, store, typed.lower(), slips)


def _mistyped(store: Snapshot, typed: str, slips: int) -> tuple[dict[str, float], bool]:
    letters = plain(typed)
    if slips == 1:
        pool = store.commonest_starting(_outermost(_mended(store, typed)), _POOLS[1])
        return slip_chances(typed, pool, 1), len(pool) == _POOLS[1]
    # Two slips leave at least this many of the letters.
    wanted, least = set(letters), len(set(letters)) - 2
    starting = memory_of(store).recall(_starting_alike, store, letters[:2])
    pool = [word for word, own in starting if len(wanted.intersection(own)) >= least]
    return slip_chances(typed, pool, 2), False


def _starting_alike(store: Snapshot, letters: str) -> list[tuple[str, str]]:
    words = store.commonest_starting(spellings(store, letters), _POOLS[2])
    return [(word, plain(word)) for word in words]


def _mended(store: Snapshot, typed: str) -> Iterator[str]:
    """What the typed letters become when one slip is undone, in the ways that the store allows."""
    memory = memory_of(store)
    for at in range(len(typed)):
        if not (starts := spellings(store, plain(typed[:at]))):
            return
        for start in starts:
            rest = typed[at:].upper() if start[1:] and start.isupper() else typed[at:]
            for character, letters in memory.recall(_next_letters, store, start):
                if letters.isalpha() or (start and letters in "'-"):
                    yield from (start + character + rest[1:], start + character + rest)
                    if letters == plain(rest[1:2]):
                        yield start + character + rest[2:]
                        yield start + character + rest[0] + rest[2:]
            if not rest[1:]:
                yield start


def _outermost(starts: Iterable[str]) -> list[str]:
    """Less those that only make another longer."""
    kept: list[str] = []
    for start in sorted(starts):
        if not (kept and start.startswith(kept[-1])):
            kept.append(start)
    return kept

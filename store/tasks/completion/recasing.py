"""Reading a context that may be typed in the wrong case, as `the united` is."""

from collections.abc import Sequence

from ...models.reading import Snapshot
from ...models.scores import Scorer
from ...text.marks import MARK_SPELLINGS, START
from ..keystroke_cache import memory_of
from ..letters import plain
from .half_words import spellings

# The chance of a word in the wrong case, from someone who uses both cases.
_WRONG_CASE = 0.1
# Inside a sentence, a spelling is tried if it is at least this common beside the one typed.
_RIVAL = 0.25
# A capital is typed on purpose.
_RIVAL_OF_A_CAPITAL = 10
# A reading is kept if it is at least this likely beside the best.
_DOUBT = 0.06
_MOST_READINGS = 3


def readings(scorer: Scorer, context: Sequence[str], reach: int) -> list[tuple[float, list[str]]]:
    """What a context may mean, with its last `reach` tokens in any case.

    Each reading has its chance beside that of the best, which is first.
    """
    sentence = list(context[len(context) - 1 - context[::-1].index(START) :])
    written = " ".join(sentence[1:])
    is_careful = not (written.islower() or written.isupper() or written.istitle())
    wrong = _WRONG_CASE if is_careful else 1.0
    first = max(len(sentence) - reach, 1)
    found = [(1.0, sentence[:first])]
    for token in sentence[first:]:
        starts = found[0][1][-1] == START
        forms = _forms(scorer.snapshots, token, starts=starts, is_careful=is_careful)
        if not forms[1:]:
            found = [(weight, [*tokens, *forms]) for weight, tokens in found]
            continue
        longer = [
            (weight * chance * (1 if form == token else wrong), [*tokens, form])
            for weight, tokens in found
            for form, chance in zip(
                forms, scorer.after(tokens[-reach:]).probabilities(forms)[0].tolist(), strict=True
            )
        ]
        longer.sort(key=lambda reading: -reading[0])
        if best := longer[0][0]:
            # The case of a sentence's first word says little about what follows.
            likeliest = longer[: 1 if starts else _MOST_READINGS]
            found = [(weight / best, tokens) for weight, tokens in likeliest]
            found = [reading for reading in found if reading[0] >= _DOUBT]
        else:
            found = [(1.0, longer[0][1])]
    return [(weight, [*context[: -len(sentence)], *tokens]) for weight, tokens in found]


def _counted_cases(store: Snapshot, token: str) -> dict[str, int]:
    cases = [token, token.lower(), token.capitalize(), token.upper()]
    if found := store.counts(cases):
        return found
    # Such as McDonald, or a word typed without its accents.
    return store.counts(spellings(store, plain(token))) if token.isalpha() else {}


def _forms(stores: list[Snapshot], token: str, *, starts: bool, is_careful: bool) -> list[str]:
    """The spellings that are worth trying for a token."""
    counts: dict[str, int] = {}
    for store in dict.fromkeys(stores) if token not in MARK_SPELLINGS else ():
        for form, count in memory_of(store).recall(_counted_cases, store, token).items():
            counts[form] = counts.get(form, 0) + count
    if token not in counts:
        return list(counts) or [token]
    if token.islower():
        least = 0 if starts else _RIVAL
    elif starts and token.istitle():
        return [token]
    else:
        least = _RIVAL_OF_A_CAPITAL if is_careful else _RIVAL
    return [token, *(f for f in counts if f != token and counts[f] >= least * counts[token])]

"""Reading a context that may be typed in the wrong case, as `the united` is."""

from collections import Counter
from collections.abc import Sequence

from ..models.reading import Snapshot
from ..models.scores import Scorer
from ..text.marks import MARK_SPELLINGS, START
from .half_words import spellings
from .letters import plain

# The chance of a word in the wrong case, from someone who uses both cases.
_WRONG_CASE = 0.1
# Inside a sentence, a spelling is tried if it is at least this common beside the one typed.
_RIVAL = 0.25
# A reading is kept if it is at least this likely beside the best.
_DOUBT = 0.03
_MOST_READINGS = 3


def readings(scorer: Scorer, context: Sequence[str], reach: int) -> list[tuple[float, list[str]]]:
    """What a context may mean, with its last `reach` tokens in any case.

    Each reading has its chance beside that of the best, which is first.
    """
    sentence = list(context[len(context) - 1 - context[::-1].index(START) :])
    written = "".join(sentence[1:])
    wrong = 1.0 if written.islower() or written.isupper() else _WRONG_CASE
    first = max(len(sentence) - reach, 1)
    found = [(1.0, sentence[:first])]
    counts = _counts(scorer.snapshots, sentence[first:])
    for token in sentence[first:]:
        forms = _forms(scorer.snapshots, token, counts, starts=found[0][1][-1] == START)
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
            found = [(weight / best, tokens) for weight, tokens in longer[:_MOST_READINGS]]
            found = [reading for reading in found if reading[0] >= _DOUBT]
        else:
            found = [(1.0, longer[0][1])]
    return [(weight, [*context[: -len(sentence)], *tokens]) for weight, tokens in found]


def _cases(token: str) -> list[str]:
    if token in MARK_SPELLINGS:
        return [token]
    return list(dict.fromkeys([token, token.lower(), token.capitalize(), token.upper()]))


def _counts(stores: list[Snapshot], tokens: list[str]) -> Counter[str]:
    counts, forms = Counter[str](), [form for token in tokens for form in _cases(token)]
    for store in dict.fromkeys(stores):
        counts.update(store.counts(forms))
    return counts


def _forms(stores: list[Snapshot], token: str, counts: Counter[str], *, starts: bool) -> list[str]:
    """The spellings that are worth trying for a token."""
    least = 0 if starts and token.islower() else _RIVAL * counts[token]
    forms = [form for form in _cases(token) if form in counts and counts[form] >= least]
    if not forms and token.isalpha():  # Such as McDonald, or a word typed without its accents.
        for store in stores:
            forms += store.counts(spellings(store, plain(token)))
    return list(dict.fromkeys(forms)) or [token]

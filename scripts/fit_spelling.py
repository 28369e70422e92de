"""Fit the corrector's weights and the default channel's costs, and write them into the source.

    .venv/bin/python scripts/fit_spelling.py FOLDER

FOLDER has the stores `mixed.db`, made with default settings, and `brown.db` and `spanish.db`, made
with the whitespace tokenizer. Every fourth line of the sets in ../shared/spelling is left out, so
that the benchmark can measure on those. The evidence depends a little on the constants, so
run it twice. It needs SciPy.
"""

import dataclasses
import difflib
import gzip
import random
import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from ngramstore import KneserNey, SpellingCorrector, Store, TypingErrors
from ngramstore.tasks.spelling import odds, typing_errors
from ngramstore.tasks.spelling.places import Proofreader

sys.path.append(str(Path(__file__).parent / "bench"))
from typos import SHARED, WORD, real_lines, with_typos

FIELDS = [*odds.OfWord._fields, *odds.OfChange._fields]
COSTS = [field.name for field in dataclasses.fields(TypingErrors) if field.name != "edits"]
CHANNEL, KINDS, LN10 = FIELDS.index("channel"), odds.WEIGHTS.shape[1], np.log(10)


class Tally(float):
    """A sum of costs that remembers which they were."""

    def __new__(cls, value, names):
        tally = super().__new__(cls, value)
        tally.names = names
        return tally

    def __add__(self, other):
        return Tally(float(self) + float(other), self.names + getattr(other, "names", ()))

    __radd__ = __add__


def corpus(name, step):
    text = gzip.decompress((SHARED / "corpora" / f"{name}.dev.txt.gz").read_bytes()).decode()
    return text.splitlines()[::step]


def with_learners_errors(lines, rate):
    """Put real misspellings, which come without context, into sentences."""
    known, chance = defaultdict(list), random.Random(0)
    for typed, meant in real_lines("pairs", held_out=False):
        known[meant].append(typed)

    def typed(word):
        options = known.get(word[0], ())
        is_wrong = options and len(word[0]) > 3 and chance.random() < rate
        return chance.choice(options) if is_wrong else word[0]

    return [(WORD.sub(typed, line), line) for line in lines]


def training_sets():
    """Each has a store, a weight, and lines as typed and as meant."""
    clean = real_lines("clean", held_out=False)
    yield "mixed", 1.5, real_lines("children", held_out=False)
    yield "mixed", 1.5, real_lines("web", held_out=False)
    yield "mixed", 1.0, clean
    yield "mixed", 0.3, with_learners_errors([line for line, _ in clean], 0.2)
    yield "brown", 0.3, real_lines("children", held_out=False) + real_lines("web", held_out=False)
    yield "brown", 0.3, clean
    for name in ("brown", "spanish"):
        lines = corpus(name, 4)
        yield name, 0.7, list(zip(with_typos(lines, seed=1), lines, strict=True))
        yield name, 0.2, list(zip(with_typos(lines, seed=2, rate=0.02), lines, strict=True))


def meanings(lines):
    """By where it starts in the lines joined, what each wrong word or pair should be, if known."""
    found, offset = {}, 0
    for typed, meant in lines:
        spans = list(WORD.finditer(typed))
        ours, theirs = [span[0].lower() for span in spans], WORD.findall(meant.lower())
        matcher = difflib.SequenceMatcher(None, ours, theirs, autojunk=False)
        for tag, first, end, other, other_end in matcher.get_opcodes():
            for at in range(first, end) if tag != "equal" else ():
                wanted = theirs[other:other_end]
                if len(wanted) == end - first:
                    wanted = [wanted[at - first]]
                found[offset + spans[at].start()] = {*wanted, " ".join(wanted)}
        offset += len(typed) + 1
    return found


def examples(folder):
    """The evidence at every doubtful place, with which option was right."""
    seen, weigh = [], Proofreader.evidence

    def recorded(self, rows, places):
        seen.append((places, weigh(self, rows, places)))
        return seen[-1][1]

    Proofreader.evidence = recorded
    default = TypingErrors()
    tallying = TypingErrors(**{name: Tally(getattr(default, name), (name,)) for name in COSTS})
    correctors, parts, before = {}, [], 0
    for name, weight, lines in training_sets():
        if name not in correctors:
            store = Store.open(folder / f"{name}.db", readonly=True)
            correctors[name] = SpellingCorrector(KneserNey(store), tallying, sentences="lines")
        correctors[name].suggest("\n".join(typed for typed, _ in lines))
        meant = meanings(lines)
        while seen:
            places, evidence = seen.pop()
            options = [(place, option) for place in places for option in place.options]
            right = [
                option.text.lower().replace("’", "'") in meant.get(place.span[0], ())
                and option.text.lower() != place.typed.lower()
                for place, option in options
            ]
            wrong = [place.span[0] in meant and place.end == place.first + 1 for place in places]
            names = [getattr(option.channel, "names", ()) for _, option in options]
            edits = [[each.count(cost) for cost in COSTS] for each in names]
            weights = np.full(len(places), weight)
            evidence = evidence._replace(owners=evidence.owners + before)
            parts.append((*evidence, right, wrong, edits, weights))
            before += len(places)
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def fitted(kinds, stray, words, owners, changes, right, wrong, edits, weights):
    """Maximise the likelihood, with a pull towards a plain noisy channel."""
    rows, size = np.hstack([words[owners], changes]), len(kinds)
    costs = np.array([getattr(TypingErrors(), name) for name in COSTS])
    places_share = rows[:, CHANNEL] - edits @ costs
    has_right = np.bincount(owners, right, size) > 0
    otherwise, kept = wrong & ~has_right, ~wrong & ~has_right
    of_place = odds.Evidence(kinds, stray, words, owners, changes).columns()
    of_row = of_place[owners]
    plain = np.zeros_like(odds.WEIGHTS)
    for name, weight in {"typed_prior": -0.7, "context": 0.7, "channel": 0.7, "prior": 0.7}.items():
        plain[FIELDS.index(name), : KINDS // 2] = weight
    usual = [-2, -2, -3.2, -3.4, -2.2, -3, -1.6, -1, -2, 0.8, 0.3, 1, 0.8, 0.3, -0.5]
    centre = np.concatenate([plain.ravel(), np.zeros(odds.ELSE_WEIGHTS.size), usual])
    pull = np.full(len(centre), 2.5)
    pull[:KINDS] = pull[plain.size : plain.size + KINDS] = 0.1
    pull[-len(COSTS) :] = 4.0

    def parts(values):
        one, other, own = np.split(values, [plain.size, -len(COSTS)])
        return one.reshape(-1, KINDS), other.reshape(-1, KINDS), own

    def loss(values):
        one, other, own = parts(values)
        rows[:, CHANNEL] = places_share + edits @ own
        chances = 10 ** (rows @ one * of_row).sum(axis=1).clip(-30, 30)
        others = 10 ** (words @ other * of_place).sum(axis=1).clip(-30, 30)
        total = 1 + others + np.bincount(owners, chances, size)
        true = kept + others * otherwise + np.bincount(owners, chances * right, size)
        slope = LN10 * weights[owners] * chances * (1 / total[owners] - right / true[owners])
        other_slope = LN10 * weights * others * (1 / total - otherwise / true)
        gradient = [
            (rows.T @ (slope[:, None] * of_row)).ravel(),
            (words.T @ (other_slope[:, None] * of_place)).ravel(),
            (slope * (of_row @ one[CHANNEL])) @ edits,
        ]
        away = values - centre
        value = weights @ np.log(total / true) + pull @ away**2
        return value, np.concatenate(gradient) + 2 * pull * away

    start = np.concatenate([odds.WEIGHTS.ravel(), odds.ELSE_WEIGHTS.ravel(), costs])
    found = minimize(
        loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 450, "maxcor": 40}
    )
    print(f"{size:,} places, loss {found.fun:.1f}")
    return parts(found.x)


def write(weights, else_weights, costs):
    rows, path = iter([*weights, *else_weights]), Path(odds.__file__)
    pattern = r"\[[-\d., ]+\](?=,  # )"
    path.write_text(re.sub(pattern, lambda _: str(next(rows).round(2).tolist()), path.read_text()))
    path = Path(typing_errors.__file__)
    source = path.read_text()
    for name, cost in zip(COSTS, costs, strict=True):
        source = re.sub(rf"(?<=    {name}: float = )\S+", f"{cost:.2f}", source)
    path.write_text(source)


if __name__ == "__main__":
    write(*fitted(*examples(Path(sys.argv[1]))))

"""Fit the corrector's constants, and write them to store/tasks/spelling/fitted.json.

    .venv/bin/python scripts/fit_spelling.py FOLDER [--cross-validate]

FOLDER has the stores `mixed.db`, made with default settings, and `brown.db` and `spanish.db`, made
with the whitespace tokenizer. Every fourth line of the sets in ../shared/spelling is left out, so
that the benchmark can measure on those. The evidence depends a little on the constants, so
run it twice.

With --cross-validate it writes nothing. It fits four times, each without another quarter of the
lines, and scores every line by the constants that never saw it.
"""

import difflib
import gzip
import json
import random
import runpy
import sys
import zlib
from collections import Counter, defaultdict
from functools import cache, partial
from itertools import chain
from pathlib import Path
from pydoc_data.topics import topics
from typing import NamedTuple

import numpy as np

from ngramstore import KneserNey, SpellingCorrector, Store, TypingErrors
from ngramstore.tasks.spelling import fitted
from ngramstore.tasks.spelling.odds import Evidence
from ngramstore.tasks.spelling.proofreader import Proofreader
from ngramstore.tasks.spelling.typing_errors import _WORD_ERROR_RATE, _edits_of, _marked

sys.path.append(str(Path(__file__).parent / "bench"))
from typos import FITTED, SHARED, WORD, real_lines, single_errors, with_typos

QUARTERS = range(4)
# A network is the mean of several small ones, each of which errs in its own way on so few lines.
MEMBERS = 4
# Their hidden units for the odds of a correction, and of an error that was not found.
HIDDEN, HIDDEN_ELSE = 16, 3
STEPS, BATCH, STEP, DECAY = 2500, 384, 0.01, 12.0
# A word that is seen this often is never hidden from the `older` corrector.
COMMON = 300


@cache
def corpus(name):
    text = gzip.decompress((SHARED / "corpora" / f"{name}.dev.txt.gz").read_bytes()).decode()
    return text.splitlines()


def misspellings(quarters):
    """Pairs of words as typed and as meant. A habit counts once."""
    lines = real_lines("children", quarters) + real_lines("web", quarters)
    found = {(word[0].lower(), right) for line in lines for word, right in single_errors(*line)}
    return [*map(tuple, real_lines("pairs", quarters)), *sorted(found)]


def short_edits(pairs, shift=0):
    """The edits of a few letters that several pairs show. None is a whole word."""
    seen = Counter(chain(*(set(_edits_of(_marked(b), _marked(a))) for a, b in pairs)))
    return {
        ">".join(edit): round(cost + shift, 1)
        for edit, cost in sorted(TypingErrors().fit(pairs).edits.items())
        if seen[edit] >= 2
        and all(0 < len(side) <= 4 and side[0] + side[-1] != "^$" for side in edit)
    }


def learnt_edits(quarters):
    """Those of all misspellings, and those that make another word, at their rates in the text."""
    lines = real_lines("children", quarters) + real_lines("web", quarters)
    known = set(" ".join(corpus("mixed")).lower().split())
    errors = [(word[0].lower(), right) for line in lines for word, right in single_errors(*line)]
    running = [(word, word) for _, meant in lines for word in WORD.findall(meant.lower())]
    mix_ups = [pair for pair in errors if pair[0] in known]
    return [short_edits(misspellings(quarters)), short_edits(mix_ups + running, -_WORD_ERROR_RATE)]


def with_misspellings(lines, pairs, rate):
    """Put real misspellings into other sentences."""
    known, chance = defaultdict(list), random.Random(0)
    for typed, meant in pairs:
        known[meant].append(typed)

    def typed(word):
        options = known.get(word[0], ())
        is_wrong = options and chance.random() < rate * min(len(word[0]) / 6, 1) ** 2
        return chance.choice(options) if is_wrong else word[0]

    return [(WORD.sub(typed, line), line) for line in lines]


def with_one_misspelling(lines, pairs):
    """Short lines, as of a message, each with one real misspelling among right words.

    No word is misspelled twice, or the few commonest would be all that was learnt.
    """
    typed, chance, found = {meant: typed for typed, meant in pairs}, random.Random(0), []
    for line in lines:
        words = line.split()[: chance.randint(4, 16)]
        if choices := [at for at, word in enumerate(words) if len(word) > 3 and word in typed]:
            at = chance.choice(choices)
            wrong = [*words[:at], typed.pop(words[at]), *words[at + 1 :]]
            found.append((" ".join(wrong), " ".join(words)))
    return found


def hidden_words(store):
    """A quarter of the uncommon words, with their counts. Those that start alike go together."""
    counts = Counter()
    for (word,), count in store.ngrams(1):
        counts[word.lower()] += count
    return {
        word: count
        for word, count in counts.items()
        if len(word) > 2 and word.isalpha() and count < COMMON
        if zlib.crc32(word[:4].encode()) % 4 == 0
    }


def around(words, lines):
    """For each of the words, a short piece of a line that has it."""
    chance, found = random.Random(0), {}
    for tokens in map(str.split, lines):
        for at, token in enumerate(tokens):
            if token in words:
                first, end = max(at - chance.randint(2, 12), 0), at + chance.randint(1, 9)
                found[token] = " ".join(tokens[first:end])
    return [(line, line) for line in found.values()]


def training_sets(quarter, hidden):
    """Each has a store, the weights of right and of wrong words, and lines as typed and as meant.

    The real sets leave errors unmarked, which makes right changes look wrong. So the errors that
    they do mark count for more.
    """
    children, web, clean = (real_lines(name, [quarter]) for name in ("children", "web", "clean"))
    right, pairs = [line for line, _ in clean], misspellings([quarter])
    for name, weight in ("mixed", 2), ("brown", 0.8), ("few", 0.2), ("list", 0.2), ("tiny", 0.2):
        wrong_weight = (2.75 if name == "mixed" else 2.25) * weight
        yield name, (weight, wrong_weight), children
        yield name, (weight, wrong_weight), web
        yield name, (max(weight, 0.5),) * 2, clean
        yield name, (0.04 * weight,) * 2, with_misspellings(right, pairs, 0.25)
    for name in ("brown", "spanish"):
        lines = corpus(name)[quarter::4]
        yield name, (1.5, 1.5), list(zip(with_typos(lines, quarter + 1), lines, strict=True))
        yield name, (0.2, 0.2), list(zip(with_typos(lines[::2], 9, 0.01), lines[::2], strict=True))
    yield "mixed", (0.1, 0.1), list(zip(with_typos(right, quarter), right, strict=True))
    lines = [line for line in corpus("mixed") if len(line) < 300][quarter::12]
    yield "mixed", (0.15, 0.15), with_misspellings(lines[::2], pairs, 0.08)
    yield "mixed", (0.15, 0.15), with_misspellings(lines[1::2], pairs, 0.5)
    # Text that is newer than the store has many words that are unseen and right.
    yield "brown", (0.3, 0.3), with_misspellings(lines, pairs, 0.02)
    paragraphs = dict.fromkeys("".join(topics.values()).split("\n\n"))
    lines = [" ".join(one.split()) for one in paragraphs if one[:1].isalpha()][quarter::4]
    for name in "mixed", "brown":
        yield name, (0.5, 0.5), with_misspellings(lines, pairs, 0.02)
    # One error in a short line says little about the words beside it.
    lines = corpus("mixed")[quarter::4]
    yield "mixed", (1.5, 1), with_one_misspelling(right + lines, pairs)
    # A real word that the store lacks is often near another by chance. The rarest may be typos.
    words = {word for word, count in hidden.items() if count >= 5}
    yield "older", (0.2, 0.2), around(words, lines + right)


def prepared(folder):
    """The correctors by name, and the words that are hidden from `older`.

    People also correct with a store of a little text, and with lists of words.
    """
    names = "mixed", "brown", "spanish"
    stores = {name: Store.open(folder / f"{name}.db", readonly=True) for name in names}
    words = [word for (word,), _ in stores["brown"].ngrams(1) if word.isalpha()]
    for name, order, text in (
        ("few", 3, corpus("brown")),
        ("list", 1, words),
        ("tiny", 1, words[:99]),
    ):
        stores[name] = Store.create(":memory:", order=order)
        stores[name].ingest(text)
    corrector, hidden = partial(SpellingCorrector, sentences="lines"), hidden_words(stores["mixed"])
    correctors = {name: corrector(KneserNey(store)) for name, store in stores.items()}
    return {**correctors, "older": corrector(KneserNey(stores["mixed"]), block=hidden)}, hidden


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
                wanted = [word.replace("’", "'") for word in wanted]
                found[offset + spans[at].start()] = {*wanted, " ".join(wanted)}
        offset += len(typed) + 1
    return found


def use(correctors, edits, networks=None):
    """Put constants in place of those in the file."""
    habits, mix_ups = map(fitted.channel_with, edits)
    constants = fitted.constants()._replace(habits=habits, mix_ups=mix_ups, **networks or {})
    fitted.constants = lambda: constants
    for corrector in correctors.values():
        corrector._memory.stamps = []


class Examples(NamedTuple):
    """The evidence from a text, with the truth."""

    evidence: Evidence
    line_lengths: list[int]
    # For each correction, whether it was meant.
    right: np.ndarray
    # For each place, whether it is wrong, and how much it counts.
    wrong: np.ndarray
    weights: np.ndarray


def examples(correctors, hidden, quarters):
    """A quarter is read with the edits of the others, as new text will be."""
    seen, weigh, found = [], Proofreader._weighed_alone, []

    def recorded(self, places, features):
        evidence, confidences = weigh(self, places, features)
        seen.append((places, evidence, list(features.line_lengths.values())))
        return evidence, confidences

    Proofreader._weighed_alone = recorded
    for quarter in quarters:
        use(correctors, learnt_edits(set(quarters) - {quarter}))
        for name, weights, lines in training_sets(quarter, hidden):
            correctors[name].suggest("\n".join(typed for typed, _ in lines))
            meant = meanings(lines)
            found += [judged(*batch, meant, weights) for batch in seen]
            seen.clear()
    Proofreader._weighed_alone = weigh
    return found


def judged(places, evidence, line_lengths, meant, weights):
    right = [
        option.text.lower().replace("’", "'") in meant.get(place.span[0], ())
        and option.text.lower() != place.typed.lower()
        for place in places
        for option in place.options
    ]
    wrong = [place.span[0] in meant and place.end == place.first + 1 for place in places]
    weights = np.take(weights, np.bincount(evidence.owners, right) > 0)
    return Examples(evidence, line_lengths, np.array(right), np.array(wrong), weights)


def together(texts):
    firsts = np.cumsum([0, *(len(text.kinds) for text in texts)])
    texts = [
        text._replace(owners=text.owners + at) for text, at in zip(texts, firsts, strict=False)
    ]
    return Evidence(*map(np.concatenate, zip(*texts, strict=True)))


def forward(rows, kinds, linear, inner, bias, outer):
    """The odds by the formula of `fitted.Weights`, and the hidden layer."""
    hidden = np.tanh(rows @ inner + bias)
    return np.exp(
        (np.einsum("ij,ij->i", rows, linear[kinds]) + hidden @ outer).clip(-30, 30)
    ), hidden


def gradients(rows, kinds, hidden, slope, outer):
    inner = slope[:, None] * outer * (1 - hidden**2)
    by_kind = (np.eye(4, dtype=np.float32)[kinds].T * slope) @ rows
    return [by_kind, rows.T @ inner, inner.sum(axis=0), slope @ hidden]


def averaged(members):
    linear, inner, bias, outer = zip(*members, strict=True)
    arrays = np.mean(linear, axis=0), np.hstack(inner), np.hstack(bias), np.hstack(outer) / MEMBERS
    return fitted.Weights(*(each.round(3) for each in arrays))


def trained(*examples):
    members = (trained_member(seed, *examples) for seed in range(MEMBERS))
    return fitted.Network(*map(averaged, zip(*members, strict=True)))


def trained_member(seed, evidence, right, wrong, weights):
    """Maximise the likelihood by Adam, with weight decay. The last steps are averaged.

    Places are drawn by their weights, and the wrong ones more often, since they teach most.
    """
    chance, owners, kinds = np.random.default_rng(seed), evidence.owners, evidence.kinds
    words = np.hstack([np.eye(4)[kinds], evidence.words], dtype=np.float32)
    inputs = words, np.hstack([words[owners], evidence.changes], dtype=np.float32)
    scales = [(each.mean(0, float), np.maximum(each.std(0, float), 0.5)) for each in inputs]
    for each, (mean, spread) in zip(inputs, scales, strict=True):
        mean[:4], spread[:4] = 0, 0.2  # The kinds serve as intercepts.
        each -= mean
        each /= spread
    values, rows = [], inputs[1]
    for size, hidden in (words.shape[1], HIDDEN_ELSE), (rows.shape[1], HIDDEN):
        start = (
            chance.normal(0, 0.1, (size, hidden)),
            np.zeros(hidden),
            chance.normal(0, 0.1, hidden),
        )
        values += map(np.float32, [np.zeros((4, size)), *start])
    moments, squares, average = ([0 * value for value in values] for _ in range(3))
    has_right, sizes = np.bincount(owners, right) > 0, np.bincount(owners)
    firsts, otherwise = sizes.cumsum() - sizes, wrong & ~has_right
    boosts = np.where(wrong | has_right, 3, 1)
    total_weight = weights @ boosts
    drawn = chance.choice(len(kinds), (STEPS, BATCH), p=weights * boosts / total_weight)
    for step, some in enumerate(drawn):
        own = np.arange(BATCH).repeat(sizes[some])
        at = np.arange(len(own)) + (firsts[some] - sizes[some].cumsum() + sizes[some])[own]
        parts = (words[some], kinds[some]), (rows[at], kinds[some][own])
        others, other_hidden = forward(*parts[0], *values[:4])
        odds, hidden = forward(*parts[1], *values[4:])
        total = 1 + others + np.bincount(own, odds)
        true = np.bincount(own, odds * right[at]) + ~has_right[some]
        slope = odds * (1 / total[own] - right[at] / true[own]) / boosts[some][own]
        other_slope = (others / total - otherwise[some]) / boosts[some]
        found = gradients(*parts[0], other_hidden, np.float32(other_slope), values[3])
        found += gradients(*parts[1], hidden, np.float32(slope), values[7])
        for n, gradient in enumerate(found):
            # The kinds' sums are drawn together, since two of them have few examples.
            away = values[n] - 0.9 * values[n].mean(axis=0) if n % 4 == 0 else values[n]
            gradient += float((8 if n % 4 == 0 else 1) * DECAY * BATCH / total_weight) * away
            moments[n] += 0.1 * (gradient - moments[n])
            squares[n] += max(0.01, 1 / (step + 1)) * (gradient**2 - squares[n])
            values[n] -= (
                STEP * min(1, 2.1 - 2 * step / STEPS) * moments[n] / (squares[n] ** 0.5 + 1e-6)
            )
            average[n] += (values[n] - average[n]) / max(step - 0.8 * STEPS, 1)
    return fitted.Network(unscaled(average[:4], *scales[0]), unscaled(average[4:], *scales[1]))


def unscaled(values, mean, spread):
    """The same weights for features that are not standardised."""
    linear, inner, bias, outer = map(np.float64, values)
    linear, inner = linear / spread, inner / spread[:, None]
    linear[:, :4] -= np.diag(linear @ mean)
    return fitted.Weights(linear, inner, bias - mean @ inner, outer)


def networks(found):
    texts, line_lengths, *truth = zip(*found, strict=True)
    truth = list(map(np.concatenate, truth))
    alone = trained(together(texts), *truth)
    evidence = together(
        [
            text.in_company(text.confidences(alone), lengths)
            for text, lengths in zip(texts, line_lengths, strict=True)
        ]
    )
    evidence.words[evidence.lines % 6 == 0, -1] = 0  # As if those lines had come by themselves.
    return {"alone": alone, "in_company": trained(evidence, *truth)}


def write(edits, found):
    constants = {name: [each.tolist() for each in chain(*found[name])] for name in found}
    text = json.dumps({"edits": edits, **constants}, separators=(",", ":"))
    fitted.FILE.write_text(text.replace("],", "],\n") + "\n")


def cross_validate(correctors, hidden):
    score, corrector = runpy.run_path(SHARED / "spelling/score.py")["score"], correctors["mixed"]
    answers = {}
    for quarter in QUARTERS:
        others = [other for other in QUARTERS if other != quarter]
        found = networks(examples(correctors, hidden, others))
        use(correctors, learnt_edits(others), found)
        lines = chain(*(real_lines(name, [quarter]) for name in ("children", "web", "clean")))
        answers |= {typed: corrector.correct(typed) for typed, _ in lines}
    for name in "children", "web", "clean":
        fixed, broken = score(answers.get, SHARED / "spelling" / f"{name}.tsv")
        print(f"{name}: {fixed:.1%} fixed, {broken:.2%} broken")


if __name__ == "__main__":
    correctors, hidden = prepared(Path(sys.argv[1]))
    if "--cross-validate" in sys.argv:
        cross_validate(correctors, hidden)
    else:
        write(learnt_edits(FITTED), networks(examples(correctors, hidden, FITTED)))

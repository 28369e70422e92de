"""A compact model is checked against the exact one, and its ARPA text against the plain reader."""

import pickle
import random
import struct
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from support import CORPORA, ROOT, T, memory_store, write, zipf_corpus

from ngramstore import (
    FrozenModel,
    KneserNey,
    Mixture,
    NgramStoreError,
    OptionError,
    SpellingCorrector,
    load_model,
    mix,
    read_lines,
)

TRAINING = zipf_corpus(1, 3000)
# Longer than a block of lookups, so that walks cross from one to the next.
HELD_OUT = [*map(" ".join, zipf_corpus(2, 150, words=330) + TRAINING[:150]), "w0 " * 500]
CONTEXTS = ["", "<s>", "w0", "w299", "zebra", "<s> w1", "w0 w0 w0", "w3 zebra w0", "w1 w0 w2"]
ARPA = ROOT.parent / "shared" / "arpa"


@pytest.fixture(scope="module")
def zipf():
    with memory_store(TRAINING, order=5) as store:
        yield store


@pytest.fixture(scope="module")
def exact(zipf):
    return KneserNey(zipf).freeze()


@pytest.fixture(scope="module")
def compact(exact, tmp_path_factory):
    path = tmp_path_factory.mktemp("compact") / "m.frozen"
    exact.freeze(compact=True).save(path)
    return FrozenModel.load(path)


def rows(model, text=HELD_OUT):
    return model.explain("\n".join(text))


def listed(model):
    """Each n-gram's log probability and backoff weight, read from its ARPA text."""
    model.to_arpa("listed.arpa")
    lines = (line.split("\t") for line in Path("listed.arpa").read_text("utf-8").splitlines())
    return {
        tuple(fields[1].split()): (float(fields[0]), float((*fields, 0)[2]))
        for fields in lines
        if len(fields) > 1
    }


def backed_off(table, ngram):
    if ngram in table:
        return table[ngram][0]
    return table.get(ngram[:-1], (0, 0))[1] + backed_off(table, ngram[1:])


def version(path):
    return struct.unpack_from("<I", Path(path).read_bytes(), 20)[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "order"),
    [*(("kneser-ney", n) for n in (1, 2, 3, 5)), ("katz", 4), ("witten-bell", 3)],
)
def test_the_same_ngrams_match_with_nearly_the_same_scores(zipf, name, order):
    whole = load_model(zipf, name, order=order).freeze()
    small = whole.freeze(compact=True)
    assert small.ngrams == whole.ngrams
    found, expected = rows(small), rows(whole)
    assert [row.order for row in found] == [row.order for row in expected]
    assert [row.logprob for row in found] == approx([row.logprob for row in expected], abs=0.04)
    held_out = HELD_OUT[:150]
    assert small.evaluate(held_out).perplexity == approx(whole.evaluate(held_out).perplexity, 5e-3)


@pytest.mark.slow
def test_it_scores_by_the_very_figures_that_it_exports(exact, compact):
    table = listed(compact)
    assert table.keys() == listed(exact).keys()
    expected = []
    for sentence in HELD_OUT:
        words = ["<s>", *(w if (w,) in table else "<unk>" for w in sentence.split()), "</s>"]
        ngrams = (tuple(words[max(end - 5, 0) : end]) for end in range(2, len(words) + 1))
        expected.append(sum(backed_off(table, ngram) for ngram in ngrams))
    assert compact.score_many(HELD_OUT) == approx(expected, rel=1e-5)
    assert list(map(compact.score, HELD_OUT)) == approx(expected, rel=1e-5)


def test_every_reading_method_agrees_with_the_unpacked_model(compact):
    plain = compact.freeze()
    assert compact.is_compact and not plain.is_compact
    uses = [
        lambda m: [m.prob("w5", context) for context in CONTEXTS],
        lambda m: [m.predict(context, 7, prefix) for context in CONTEXTS for prefix in ("", "w2")],
        lambda m: [m.distribution(context)[1].tolist() for context in CONTEXTS],
        lambda m: m.explain(HELD_OUT[200]),
        lambda m: m.evaluate(HELD_OUT),
        lambda m: m.complete("w0 w1", words=2),
        lambda m: m.generate_many(5, seed=1),
        lambda m: m.decode([{"w0": 0, "w9": 0}, {"w1": -1, "w70": 0}]),
        lambda m: SpellingCorrector(m).correct("w0 ww1 w2"),
        lambda m: Mixture([m, m]).score_many(HELD_OUT[:20]).tolist(),
        lambda m: (m.vocabulary, "w1" in m, "zebra" in m),
        lambda m: m.freeze(entropy=1e-5).score_many(HELD_OUT).tolist(),
    ]
    for use in uses:
        assert use(compact) == use(plain)


@pytest.mark.slow
def test_a_decoder_gets_the_same_scores_and_states(compact):
    plain = compact.freeze()
    for sentence in HELD_OUT[130:190]:
        state, total = compact.start(), 0.0
        for word in [*sentence.split(), "</s>"]:
            step = compact.advance(state, word)
            assert step == plain.advance(state, word)
            total, state = total + step[0], step[1]
        assert total == approx(compact.score(sentence))


def test_the_files_and_their_versions(exact, compact):
    exact.save("exact.frozen")
    assert (version("exact.frozen"), version(compact.path)) == (1, 2)
    assert compact.path.stat().st_size < Path("exact.frozen").stat().st_size / 4
    compact.freeze(compact=True).save("again.frozen")
    assert Path("again.frozen").read_bytes() == compact.path.read_bytes()
    assert (compact.estimator, compact.revision) == (exact.estimator, exact.revision)


def test_pickling(exact, compact):
    for model in (compact, exact.freeze(compact=True)):
        twin = pickle.loads(pickle.dumps(model))
        assert twin.is_compact
        assert twin.score_many(HELD_OUT).tolist() == compact.score_many(HELD_OUT).tolist()
    assert len(pickle.dumps(compact)) < 1000


def test_a_model_with_few_distinct_scores_keeps_them():
    model = KneserNey(memory_store(T))
    text = ["a b", "b a", "", "z"]
    assert model.freeze(compact=True).score_many(text) == approx(model.score_many(text), abs=1e-6)


def test_the_tokenizer_and_personal_words_are_kept():
    base = memory_store(["The café opens.", "The cat sat."] * 3, tokenizer="words", lowercase=True)
    mine = memory_store(["the cazoo", "the cawl", "a cawl"], tokenizer="words", lowercase=True)
    mixed = mix([KneserNey(base), KneserNey(mine)])
    mixed.freeze(compact=True).save("m.frozen")
    small = FrozenModel.load("m.frozen")
    assert small.score("THE CAFÉ sat.") == approx(mixed.score("THE CAFÉ sat."), abs=1e-3)
    assert {each.text for each in small.complete("the ca")} == {"café", "cat", "cawl"}


def test_missing_suffixes_and_extreme_figures_change_no_score():
    chance, words = random.Random(1), ["a", "b", "c", "d"]
    orders = [[(word,) for word in [*words, "<s>", "</s>", "<unk>"]]]
    orders += [chance.sample(list(product(words, repeat=n)), 7) for n in (2, 3, 4)]
    lines = ["\\data\\", *(f"ngram {n}=7" for n in range(1, 5))]
    for n, ngrams in enumerate(orders, 1):
        lines.append(f"\\{n}-grams:")
        for ngram, logprob in zip(ngrams, [-0.5, -1, -2, -99, -0.25, -1.5, -3], strict=True):
            backoff = chance.choice([0, -0.5, 0.25]) if n < 4 else ""
            lines.append(f"{logprob}\t{' '.join(ngram)}\t{backoff}".strip())
    whole = FrozenModel.from_arpa(write("m.arpa", "\n".join([*lines, "\\end\\", ""])))
    small, text = whole.freeze(compact=True), list(product(words, repeat=5))
    assert sum(small.ngrams) > sum(whole.ngrams)
    assert small.score_many(text) == approx(whole.score_many(text), abs=1e-4)


@pytest.mark.parametrize("path", sorted(ARPA.glob("*.arpa")), ids=lambda path: path.stem)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_other_toolkits_files(path):
    whole = FrozenModel.from_arpa(path)
    expected, found = listed(whole), listed(whole.freeze(compact=True))
    assert np.array([found[ngram] for ngram in expected]) == approx(
        np.array(list(expected.values())), abs=0.02
    )


@pytest.mark.slow
def test_pruning_to_a_size_fills_it(exact, compact):
    whole, perplexities = compact.path.stat().st_size, []
    for most in (whole // 8, whole // 2, whole):
        small = exact.freeze(compact=True, max_bytes=most)
        small.save("m.frozen")
        assert 0.95 * most < Path("m.frozen").stat().st_size <= most
        assert small.distribution("w0 w1")[1].sum() == approx(1, abs=0.01)
        perplexities.append(small.evaluate(TRAINING).perplexity)
    assert small.ngrams == exact.ngrams
    assert perplexities == sorted(perplexities, reverse=True)


def test_the_least_size_is_named_and_can_be_had(exact):
    with pytest.raises(OptionError, match="words alone take") as error:
        exact.freeze(compact=True, max_bytes=100)
    least = int(str(error.value).split()[4].replace(",", ""))
    exact.freeze(compact=True, max_bytes=least).save("m.frozen")
    assert Path("m.frozen").stat().st_size == least
    small = FrozenModel.load("m.frozen")
    assert small.ngrams[1:] == [0] * 4
    assert small.prob("w1", "w0 w0") == approx(exact.prob("w1"), 1e-3)
    assert small.predict("w0", 1)[0][0] == exact.predict("", 1)[0][0]


@pytest.mark.slow
def test_a_flipped_bit_or_a_cut_is_refused():
    KneserNey(memory_store(T)).freeze(compact=True).save("m.frozen")
    whole, messages = Path("m.frozen").read_bytes(), Counter()
    for at in range(0, len(whole), 3):
        flipped = whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :]
        for data in (flipped, whole[:at]):
            with pytest.raises(NgramStoreError) as error:
                FrozenModel.load(write("damaged.frozen", data))
            messages["checksum" in str(error.value)] += 1
    assert messages[True] and messages[False]


@pytest.mark.slow
def test_brown_is_small_and_as_good(corpus_store):
    whole = KneserNey(corpus_store("brown"), order=3).freeze()
    small = whole.freeze(compact=True, memory=1 << 24)  # So little that it works on disk.
    small.save("m.frozen")
    assert Path("m.frozen").stat().st_size < 3.7 * sum(small.ngrams)
    text = list(read_lines(CORPORA / "brown.test.txt.gz"))
    assert small.evaluate(text).perplexity == approx(whole.evaluate(text).perplexity, 2e-3)


@pytest.mark.slow
def test_the_commands(store_t, cli):
    KneserNey(store_t).to_arpa("m.arpa")
    cli("freeze", "m.arpa", "m.frozen", "--compact", "--max-bytes", "1K")
    assert version("m.frozen") == 2
    assert float(cli("score", "m.frozen", "-", stdin=b"a b")) == approx(-0.8649, abs=1e-4)
    assert "compact" in cli("info", "m.frozen")
    cli("mix", "both.frozen", "m.frozen", "s.db", "--compact")
    assert version("both.frozen") == 2
    assert ".frozen" in cli("mix", "both.arpa", "m.frozen", "s.db", "--compact", status=1)

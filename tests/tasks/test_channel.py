"""Ranking and decoding."""

import json
import math
import random
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support import T, corpora, memory_store, write, zipf_corpus

from ngramstore import (
    Cached,
    InputError,
    Katz,
    KneserNey,
    MaximumLikelihood,
    Mixture,
    load_model,
)
from ngramstore.api.catalogue import BUILT_IN

alternatives = st.dictionaries(
    st.sampled_from(["a", "b", "z", "a c", ""]), st.floats(-2, 0), min_size=1
)


@pytest.mark.slow
@given(
    corpora, st.lists(alternatives, max_size=3), st.floats(0, 2), st.floats(-1, 1), st.booleans()
)
def test_viterbi_equals_ranking_every_path(corpus, positions, weight, bonus, cached):
    model = KneserNey(memory_store(corpus, 3))
    model = Cached(model) if cached else model
    paths = list(product(*(position.items() for position in positions)))
    candidates = [(" ".join(text for text, _ in path), sum(s for _, s in path)) for path in paths]
    expected = [
        s + weight * model.score(text) + bonus * len(text.split()) for text, s in candidates
    ]
    ranked = model.rank(candidates, weight, bonus)
    assert [row.score for row in ranked] == approx(sorted(expected, reverse=True))
    choices, confidences, score = model.decode(positions, weight, bonus)
    assert score == approx(ranked[0].score)
    for at, (choice, confidence) in enumerate(zip(choices, confidences, strict=True)):
        agreeing = sum(
            10**s for path, s in zip(paths, expected, strict=True) if path[at][0] == choice
        )
        assert confidence == approx(agreeing / sum(10**s for s in expected))


def assert_decodes_as_brute_force(model, positions):
    paths = list(product(*positions))
    texts = [" ".join(path) for path in paths]
    scores = np.array([sum(map(dict.get, positions, path)) for path in paths])
    scores += [row.logprob for (row,) in model.rank_many([[(text, 0)] for text in texts])]
    choices, confidences, score = model.decode(positions)
    assert (score, scores[paths.index(tuple(choices))]) == approx((scores.max(),) * 2)
    weights = 10 ** (scores - scores.max())
    assert confidences == approx(((np.array(paths) == choices).T @ weights) / weights.sum())


HIGH_ORDER = {
    **BUILT_IN,
    "cutoffs": lambda store: Katz(store, min_counts=[1, 3, 3, 3, 4]),
    "backoff": lambda store: KneserNey(store, backoff=True),
    "frozen": lambda store: KneserNey(store).freeze(),
    "pruned": lambda store: KneserNey(store).freeze(entropy=1e-3),
    "mixture": lambda store: Mixture([load_model(store, "katz", order=2), KneserNey(store)]),
    "cached": lambda store: Cached(KneserNey(store)),
    "small cache": lambda store: Cached(KneserNey(store), size=2),
    "cache in a mixture": lambda store: Mixture(
        [KneserNey(store), Cached(KneserNey(memory_store(["z w1 y"])))]
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", HIGH_ORDER)
def test_merging_states_changes_no_result(kind):
    corpus, chance = zipf_corpus(3, 150, words=5), random.Random(1)
    model = HIGH_ORDER[kind](memory_store(corpus, 5))
    for words in [sentence for sentence in corpus if len(sentence) == 5][:4]:
        others = ["w0", "w1", "w2", "w3", "w4", "z", "", "w0 w1"]
        positions = [
            {w: -chance.random() for w in [word, *chance.sample(others, 3)]} for word in words
        ]
        assert_decodes_as_brute_force(model, positions)


def test_decoding_finds_an_imported_context_that_follows_nothing():
    store = memory_store([], 4)
    store.import_counts(write("c.txt", "a b c d\t9\nd b c a\t9\n"), derive_lower=True)
    assert_decodes_as_brute_force(KneserNey(store), [dict.fromkeys("abcd", 0.0)] * 5)


@pytest.mark.parametrize("size", [1, 3, 500])
def test_ranking_with_a_cache_scores_each_candidate_alone(size):
    model = Cached(KneserNey(memory_store(zipf_corpus(0, 50, words=5))), size=size)
    texts = [*map(" ".join, zipf_corpus(1, 20, words=7)), "", "w0 w1\nw0 w1"]
    for row in model.rank([(text, 0) for text in texts]):
        assert row.logprob == approx(model.score(row.text))


@pytest.mark.parametrize("size", [1, 500])
def test_a_cache_does_not_carry_from_one_candidate_to_the_next(store_t, size):
    cached = Cached(KneserNey(store_t), size=size)
    for model in (cached, Mixture([KneserNey(store_t), cached])):
        ranked = model.rank([("b", 0), ("b", 0)])
        assert [row.logprob for row in ranked] == approx([model.score("b")] * 2)


def test_zero_probabilities_leave_the_channel_to_decide(store_t):
    model = MaximumLikelihood(store_t)
    assert [row.text for row in model.rank({"b a": -2, "c a": -1, "a b": -9})] == [
        "a b",
        "c a",
        "b a",
    ]
    assert model.rank({"b a": -1, "a b": -2}, weight=0)[0] == ("b a", -1, -1, -math.inf)


@pytest.mark.parametrize("candidates", [["ab"], [("a", "1")], [("a", math.nan)], "ab"])
def test_bad_candidates(store_t, candidates):
    with pytest.raises(InputError, match="channel score"):
        KneserNey(store_t).rank(candidates)


@pytest.mark.parametrize("score", [1e308, -1e308])
def test_scores_that_overflow_are_refused(store_t, score):
    with pytest.raises(InputError, match="too large"):
        KneserNey(store_t).decode([{"a": score}] * 2)


def test_tuning_lowers_the_word_error_rate():
    model, chance = KneserNey(memory_store(T * 9)), random.Random(0)
    references = [chance.choice(T) for _ in range(30)]
    items = [
        [
            {other: 10 * (chance.gauss(0, 1) + (other == word)) for other in "abc"}
            for word in text.split()
        ]
        for text in references
    ]
    lists = [
        [(f"{x} {y}", first[x] + second[y]) for x, y in product("abc", repeat=2)]
        for first, second in items
    ]
    tuned = model.tune_ranking(lists, references)
    assert model.tune_decoding(items, references) == tuned
    for (weight, bonus), rate in [
        ((0, 0), tuned.error_rate_before),
        ((tuned.weight, tuned.bonus), tuned.error_rate_after),
    ]:
        best = [ranked[0].text for ranked in model.rank_many(lists, weight, bonus)]
        wrong = sum(x != y for x, y in zip("".join(best), "".join(references), strict=True))
        assert rate == wrong / 60
    assert tuned.error_rate_after < tuned.error_rate_before / 1.5


@pytest.mark.slow
@pytest.mark.parametrize(
    "content",
    [
        "u1\t-1\tb a\nu1\t-1.5\ta b\n",
        "\ufeffID\tScore\tText\r\n\r\nu1 -1 b a\r\nu1  -15e-1  a b",
        '"id","score","text"\n"u1","-1","b a"\nu1,-1.5,a b\n',
        '"u1"\t"-1"\t"b a"\nu1;-1.5;a b\n',
        "u1 ||| b a ||| lm= -3 ||| -1\nu1 ||| a b ||| lm= -4 ||| -1.5\n",
    ],
)
def test_the_rank_command(store_t, cli, content):
    (best,) = json.loads(cli("rank", "s.db", write("n.tsv", content), "-k", 1, "--json"))
    assert (best["id"], best["text"], best["channel"]) == ("u1", "a b", -1.5)


@pytest.mark.slow
def test_the_rank_command_tunes_and_names_bad_lines(store_t, cli):
    lists = write("n.tsv", "u1\t-1\tb a\nu1\t-1.5\ta b\n")
    tuned = json.loads(cli("rank", "s.db", lists, "--references", "-", "--json", stdin=b"u1 a b"))
    assert (tuned["error_rate_before"], tuned["error_rate_after"]) == (1, 0)
    assert "line 2: '-1,5' is not a score" in cli(
        "rank", "s.db", "-", stdin=b"\nu -1,5 a", status=1
    )

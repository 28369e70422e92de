"""Predicting, generating and stepping through states, against brute force."""

import json
import math
import pickle
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from itertools import accumulate
from multiprocessing import get_context

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from support import T, corpora, memory_store, sql, zipf_corpus

from ngramstore import (
    AddDelta,
    Cached,
    DamagedStoreError,
    EmptyStoreError,
    KneserNey,
    MaximumLikelihood,
    Mixture,
    OptionError,
    StoreFileError,
    load_model,
)
from ngramstore.api.catalogue import BUILT_IN

KINDS = [*BUILT_IN, "mixture", "flat mixture", "cached"]


def make(kind, store):
    other = memory_store(["w1 zebra a", "w0 w1 w299 w1x"])
    if kind == "mixture":
        return Mixture([load_model(store, "katz"), Cached(KneserNey(other))], [0.6, 0.4])
    if kind == "flat mixture":
        return Mixture([AddDelta(store), AddDelta(other), MaximumLikelihood(store)])
    return Cached(AddDelta(store), size=3) if kind == "cached" else load_model(store, kind)


def assert_exact(model, context, ks, prefixes):
    words, probabilities = model.distribution(context)
    expected = {word: model.prob([word], context) for word in words}
    assert probabilities.tolist() == approx(list(expected.values()), rel=1e-12)
    assert probabilities.sum() == approx(1) or not model.is_distribution
    ranked = sorted(expected.items(), key=lambda pair: (-pair[1], pair[0]))
    for prefix in prefixes:
        for k in ks:
            matching = [pair for pair in ranked if pair[0].startswith(prefix)]
            assert model.predict(context, k, prefix) == matching[:k]


@pytest.mark.slow
@settings(max_examples=15)
@given(corpora, st.integers(1, 3), st.lists(st.sampled_from(["<s>", "a", "b", "z"]), max_size=3))
def test_predict_equals_brute_force_on_tiny_corpora(corpus, order, context):
    store = memory_store(corpus, order)
    for kind in KINDS:
        assert_exact(make(kind, store), context, [0, 2, 99], ["", "<"])


@cache
def zipf_store():
    return memory_store(zipf_corpus(0, 2500), 3)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_predict_equals_brute_force_where_it_looks_at_few_words(kind):
    model = make(kind, zipf_store())
    for context in ("", "<s>", "w0 w0", "w2 w250", "z"):
        assert_exact(model, context, [1, 10, 45], ["", "w1", "w29", "x"])


def test_the_top_three(store_t):
    model = KneserNey(store_t)
    assert model.predict("a", 3) == [
        ("b", approx(0.35)),
        ("c", approx(0.35)),
        ("</s>", approx(0.15)),
    ]
    store_t.ingest(["a d"] * 3)
    assert model.predict("a", 1)[0][0] == "d"
    assert "d" in model.distribution("a")[0]


def test_an_empty_store_says_so(store):
    for ask in (KneserNey(store).predict, KneserNey(store).generate, KneserNey(store).complete):
        with pytest.raises(EmptyStoreError):
            ask("a")


def first_words(model, prompt="a", **options):
    sentences = model.generate_many(3000, prompt, seed=0, max_length=1, **options)
    counted = Counter(" ".join(sentence[1:]) or "</s>" for sentence in sentences)
    return {word: count / len(sentences) for word, count in counted.items()}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["kneser-ney", "katz", "mixture"])
def test_samples_follow_the_probabilities_without_unk(kind):
    model = make(kind, zipf_store())
    found, known = first_words(model, "w0"), 1 - model.prob("<unk>", "<s> w0")
    assert "<unk>" not in found
    for word, probability in model.predict("<s> w0", 20):
        expected = probability / known * (word != "<unk>")
        assert found.get(word, 0) == approx(expected, abs=4 * math.sqrt(expected / 3000))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({"temperature": 0.5}, {"b": 0.35**2, "c": 0.35**2, "</s>": 0.15**2, "a": 0.1**2}),
        ({"temperature": 0}, {"b": 1}),
        ({"temperature": 1e-9}, {"b": 1, "c": 1}),
        ({"top_k": 3}, {"b": 0.35, "c": 0.35, "</s>": 0.15}),
        ({"top_p": 0.7}, {"b": 1, "c": 1}),
        ({"top_k": 99, "top_p": 0.01}, {"b": 1}),
    ],
)
def test_sampling_options(options, weights):
    expected = {word: weight / sum(weights.values()) for word, weight in weights.items()}
    assert first_words(KneserNey(memory_store(T)), **options) == approx(expected, abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(("top_k", "top_p"), [(3, 1), (20, 0.5), (None, 0.2)])
def test_sampling_a_large_vocabulary_keeps_exactly_the_likeliest(top_k, top_p):
    model = KneserNey(memory_store(zipf_corpus(0, 3000, words=3000)))
    words, probabilities = zip(*model.predict("<s>", top_k or 9999), strict=True)
    size = sum(part < top_p * sum(probabilities) for part in accumulate(probabilities[:-1])) + 1
    drawn = model.generate_many(200, seed=0, top_k=top_k, top_p=top_p, max_length=1)
    assert {word for (word,) in drawn} == set(words[:size])


@pytest.mark.slow
def test_a_seed_gives_the_same_sentences_in_another_process(store_t, cli):
    sentences = MaximumLikelihood(store_t).generate_many(1000, seed=7)
    assert Counter(map(" ".join, sentences)) == approx({"a b": 500, "a c": 500}, abs=60)
    again = cli("generate", "s.db", "--model", "mle", "-n", 1000, "--seed", 7, "--json")
    assert json.loads(again) == sentences


@pytest.mark.parametrize("prompt", ["", "z", "c c a", "<s> a"])
def test_a_sentence_keeps_its_prompt_and_has_no_marks(store_t, prompt):
    opening = prompt.removeprefix("<s>").split()
    for model in (KneserNey(store_t), MaximumLikelihood(store_t)):
        for sentence in model.generate_many(50, prompt, seed=1, max_length=4):
            assert sentence[: len(opening)] == opening
            assert len(sentence) <= len(opening) + 4
            assert set(sentence[len(opening) :]) <= set("abc")


@pytest.mark.parametrize(
    "options",
    [{"temperature": -1}, {"top_k": 0}, {"top_p": 0}, {"prompt": "a </s> b"}, {"seed": "x"}],
)
def test_bad_sampling_options(store_t, options):
    with pytest.raises(OptionError):
        KneserNey(store_t).generate(**options)


@pytest.mark.parametrize("kind", ["kneser-ney", "katz", "mixture", "cached"])
def test_stepping_through_states_gives_the_scores(kind):
    model, text = make(kind, zipf_store()), [*zipf_corpus(5, 3), ["z", "w1", "z", "z", "w1"]]
    state, total = model.start(), 0
    for word in (word for sentence in text for word in [*sentence, "</s>"]):
        logprob, state = model.advance(state, word)
        total += logprob
    assert total == approx(model.score_many(text).sum())


def test_states_merge_when_the_history_no_longer_matters(store_t):
    model = KneserNey(store_t)
    assert (
        len({model.advance(state, "a")[1] for state in (model.start(), model.start(bos=False))})
        == 1
    )


@pytest.mark.slow
def test_threads_and_spawned_processes_share_a_model(store_t):
    model = Cached(Mixture([KneserNey(store_t), KneserNey(store_t)]))
    expected = model.predict("a")
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(model.predict, ["a"] * 200)) == [expected] * 200
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        assert process.submit(model.predict, "a").result() == expected
    assert pickle.loads(pickle.dumps(store_t)).count("a b") == 1
    store_t.check()
    with pytest.raises(StoreFileError, match="in memory"):
        pickle.dumps(memory_store(T))


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_predict_covers_listed_words_that_were_never_seen(kind):
    listed = [f"w{n}" for n in range(0, 400, 2)]
    store = memory_store(zipf_corpus(0, 300), vocabulary=listed)
    for context in ("", "w0", "z"):
        assert_exact(make(kind, store), context, [3, 40], ["", "w39"])


def test_predictions_follow_a_removal(store_t):
    model = KneserNey(store_t)
    store_t.ingest(["a d"] * 40, source="more")
    assert model.predict("a", 1)[0][0] == "d"
    store_t.remove("more")
    assert model.predict("a") == KneserNey(memory_store(T)).predict("a")
    assert "d" not in model.distribution("a")[0]


@pytest.mark.slow
def test_characters_are_printed_as_text(cli):
    cli("ingest", "c.db", "-", "--tokenizer", "chars", stdin=b"to be")
    assert cli("generate", "c.db", "--model", "mle").strip() == "to be"


@cache
def crowded_store():
    ids = [["id", f"x{number * 7919 % 3001:x}"] for number in range(3000)]
    return memory_store([*ids, *zipf_corpus(1, 50), ["id", "w1"]], order=3)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["kneser-ney", "katz", "mixture", "cached"])
@pytest.mark.parametrize("prefix", ["", "x"])
def test_thousands_of_tied_followers_come_in_order_of_spelling(kind, prefix):
    model = make(kind, crowded_store())
    words, probabilities = model.distribution("<s> id")
    ranked = sorted(zip((-probabilities).round(15).tolist(), words, strict=True))
    expected = [word for _, word in ranked if word.startswith(prefix)][:20]
    assert [word for word, _ in model.predict("<s> id", 20, prefix)] == expected


@cache
def two_crowds():
    """The ids after `order` are spelled after those after `user`, and a few come twice."""
    crowds = [("user", "a"), ("order", "z")]
    lines = [[verb, f"{letter}{n * 7919 % 2503:x}"] for verb, letter in crowds for n in range(2100)]
    return memory_store([*lines, *lines[::700], ["order", "<unk>"]], order=3)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["kneser-ney", "mle", "witten-bell-backoff", "cached"])
def test_ties_are_broken_among_a_context_s_own_followers(kind):
    model = make(kind, two_crowds())
    for context in ("<s> order", "user", ""):
        words, probabilities = model.distribution(context)
        ranked = sorted(zip((-probabilities).round(15).tolist(), words, strict=True))
        for k, prefix in [(10, ""), (10, "z"), (10, "a1"), (100, "")]:
            expected = [word for _, word in ranked if word.startswith(prefix)][:k]
            assert [word for word, _ in model.predict(context, k, prefix)] == expected


@pytest.mark.slow
def test_predictions_do_not_depend_on_what_was_asked_before(monkeypatch):
    text = zipf_corpus(3, 12)
    asked = [(s[:at], 3 + at, s[at][: at % 3]) for s in text for at in range(len(s))]
    expected = [KneserNey(zipf_store()).predict(*each) for each in asked]
    for most in (1000, 2):
        for limit in ("_MOST_CONTEXTS", "_MOST_WORDS", "_MOST_UNIGRAMS"):
            monkeypatch.setattr(f"ngramstore.models.live.contexts.{limit}", most)
        model = KneserNey(zipf_store())
        assert [model.predict(*each) for each in asked * 2] == expected * 2


def test_a_follower_without_a_word_is_reported_as_damage(store_t):
    sql("s.db", "DELETE FROM words WHERE word = 'b'")
    with pytest.raises(DamagedStoreError, match="ngramstore check"):
        KneserNey(store_t).predict("a")

"""Mixtures and the cache model."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support import T, corpora, memory_store, zipf_corpus

from ngramstore import (
    AddDelta,
    Cached,
    EmptyStoreError,
    Katz,
    KneserNey,
    Mixture,
    OptionError,
    StupidBackoff,
    WittenBell,
    mix,
)
from ngramstore.models import batches


def model_of(text, **options):
    return KneserNey(memory_store(text, **options))


def total(model, words, context):
    return sum(model.prob(word, context) for word in [*words, "</s>", "<unk>"])


def test_each_part_shares_its_unknown_mass_with_the_words_it_lacks():
    first, second = model_of(T), model_of("d e")
    mixture = Mixture([first, second], [0.5, 0.5])
    assert mixture.prob("b", "a") == approx(0.35 / 2 + second.prob("<unk>") / 4 / 2)
    assert mixture.prob("z") == approx(0.1 / 3 / 2 + second.prob("<unk>") / 4 / 2)
    for context in ("", "<s>", "a", "d", "z"):
        assert total(mixture, "abcde", context) == approx(1, abs=1e-9)
    assert mixture.evaluate(["a d z"]).unknown == 1


@pytest.mark.slow
@given(corpora, st.lists(st.text("adef ", max_size=9), max_size=4), st.text("abez ", max_size=9))
def test_nested_mixtures_sum_to_one_and_score_as_they_predict(corpus, other, test):
    base, personal = memory_store(corpus, 3), memory_store(other)
    inner = Mixture([KneserNey(base), AddDelta(personal)], [0.7, 0.3])
    model = Mixture([Cached(inner), Katz(base, 2), model_of("g a"), WittenBell(personal, 1)])
    for new_text in ([], ["h a"]):
        personal.ingest(new_text)
        listed = {word for store in (base, personal) for (word,), _ in store.ngrams(1)}
        words = (listed | {"g", "a"}) - {"<s>", "</s>", "<unk>"}
        tokens = ["<s>", *test.split(), "</s>"]
        assert total(model, words, tokens[:-1]) == approx(1, abs=1e-9)
        expected = [model.prob(tokens[at], tokens[:at]) for at in range(1, len(tokens))]
        rows = model.explain(test)
        assert [row.probability for row in rows] == approx(expected)
        assert [sum(term.share for term in row.terms) for row in rows] == approx(expected)


@pytest.mark.parametrize("weights", [[1.2, -0.2], [0.5, 0.6], [1], [math.nan, 1]])
def test_bad_weights_are_shown(weights):
    with pytest.raises(OptionError, match=", ".join(map(str, weights))):
        Mixture([model_of(T), model_of("d e")], weights)


@pytest.mark.slow
def test_what_cannot_be_mixed():
    with pytest.raises(OptionError, match="different tokenizers"):
        Mixture([model_of(T), model_of(T, tokenizer="words")])
    with pytest.raises(OptionError, match="different tokenizers"):
        Mixture([model_of(T), model_of(T, lowercase=True)])
    with pytest.raises(OptionError, match="not a distribution"):
        Mixture([StupidBackoff(memory_store(T))])
    for stranger in ([], [memory_store(T)], model_of(T)):
        with pytest.raises(OptionError, match="list of models"):
            Mixture(stranger)


def test_an_empty_part_has_no_weight_until_it_has_text(store):
    mixture = Mixture([model_of(T), KneserNey(store)], [0.6, 0.4])
    assert mixture.prob("b", "a") == approx(0.35)
    assert mixture.tune(T).weights == approx((0.6, 0.4))
    with pytest.raises(EmptyStoreError):
        Mixture([KneserNey(store)]).prob("a")
    store.ingest(["a b"])
    assert mixture.prob("b", "a") == approx(0.6 * 0.35 + 0.4 * KneserNey(store).prob("b", "a"))


def test_the_cache_holds_recent_known_words():
    base = model_of(T)
    model = Cached(base, weight=0.2, size=3)
    assert model.prob("a", "<s> z") == base.prob("a", "z")
    assert model.prob("b", "b a b z <unk> a") == approx(0.8 * 0.35 + 0.2 / 3)
    assert model.prob("z", "z a") == approx(0.8 * base.prob("z", "a"))


def test_the_cache_spans_one_calls_sentences_and_its_batches(monkeypatch):
    model = Cached(model_of(zipf_corpus(0, 50)), size=20)
    text = zipf_corpus(1, 30)
    history, expected = [], []
    for sentence in text:
        history.append("<s>")
        expected.append(0)
        for word in [*sentence, "</s>"]:
            expected[-1] += model.logprob(word, history)
            history.append(word)
    assert model.score_many(text).tolist() == approx(expected)
    monkeypatch.setattr(batches, "_FIGURES_PER_BATCH", 40)
    assert model.score_many(text).tolist() == approx(expected)


@pytest.mark.parametrize(
    "make",
    [
        lambda first, second: model_of(["a b", "a c", "d"], lowercase=True),
        lambda first, second: Mixture([first, second]),
        lambda first, second: Cached(Mixture([first.freeze(), second])),
        lambda first, second: mix([first, second]),
    ],
    ids=["live", "mixture", "cache", "frozen"],
)
def test_every_model_says_which_words_it_has(make):
    model = make(model_of(T, lowercase=True), model_of(["d"], lowercase=True))
    assert model.vocabulary == model.distribution()[0]
    assert sorted(model.vocabulary) == ["</s>", "<unk>", "a", "b", "c", "d"]
    assert all(word in model for word in [*model.vocabulary, "D"])
    assert not any(word in model for word in ["z", "a b", "", "<s>", "a\0", "\udc80", None, 1])


def test_the_vocabulary_follows_the_store():
    model = model_of([])
    assert (model.vocabulary, "a" in model) == ([], False)
    model.store.ingest(["a"])
    assert (model.vocabulary, "a" in model) == (["</s>", "<unk>", "a"], True)

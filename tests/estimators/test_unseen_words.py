"""No estimator prefers a word that it has never seen, and backing off always leaves some mass."""

import pytest
from pytest import approx
from support import memory_store, write, zipf_corpus

from ngramstore import FrozenModel, Katz, Store, load_model
from ngramstore.api.catalogue import BUILT_IN

TEXT = [*zipf_corpus(0, 300), ["rare"]]
BACKING_OFF = ["katz", "witten-bell-backoff", "absolute-backoff", "kneser-ney-backoff"]


@pytest.fixture(scope="module")
def counted():
    return memory_store(TEXT, 3)


@pytest.fixture
def millions():
    """Two million of one sentence, so that Katz's discounts leave no mass, and one other."""
    many = 2_000_000
    lines = [f"{ngram}\t{many}" for ngram in ("a", "b", "<s> a", "a b", "b </s>")]
    lines += [f"{ngram}\t1" for ngram in ("rare", "<s> rare", "rare </s>")]
    lines += [f"{mark}\t{many + 1}" for mark in ("<s>", "</s>")]
    with Store.create("m.db", order=2, tokenizer="whitespace") as store:
        store.import_counts([write("m.counts", "\n".join(lines) + "\n")])
        yield store


@pytest.mark.slow
@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize("name", BUILT_IN)
def test_a_word_never_seen_is_no_likelier_than_one_seen_once(counted, name, order):
    model = load_model(counted, name, order=order)
    for each in (model, model.tune(zipf_corpus(1, 10))):
        assert each.prob("xqz") <= each.prob("rare")
        assert each.score("xqz", False, False) <= each.score("rare", False, False)


@pytest.mark.slow
@pytest.mark.parametrize("name", BACKING_OFF)
@pytest.mark.parametrize("srilm", [False, True])
def test_frozen_and_exported_models_agree(counted, name, srilm):
    model, text = load_model(counted, name, srilm_unigrams=srilm), ["xqz w1 rare vvk", "w0 w1"]
    model.to_arpa("m.arpa")
    for finished in (model.freeze(), FrozenModel.from_arpa("m.arpa")):
        assert finished.score_many(text) == approx(model.score_many(text), abs=1e-4)
        assert srilm or finished.prob("xqz") <= finished.prob("rare")


@pytest.mark.parametrize("name", BACKING_OFF[1:])
def test_gibberish_wins_only_in_srilms_way(counted, name):
    candidates = [("xqz vvk qqj", 0), ("w20 w30 w40", 0)]
    assert load_model(counted, name).rank(candidates)[0].text == "w20 w30 w40"
    assert load_model(counted, name, srilm_unigrams=True).rank(candidates)[0].text == "xqz vvk qqj"


def test_listed_words_that_were_never_seen_are_no_likelier():
    store = memory_store(["a a b"], 1, vocabulary=["a", "b", "listed"])
    for name in BACKING_OFF:
        model = load_model(store, name)
        assert model.prob("listed") == model.prob("xqz") <= model.prob("b")


@pytest.mark.slow
def test_the_denominator_grows_until_enough_mass_is_left(millions):
    # 6 more leave 2.99999e-6 after `a`, so it takes 7. The unigrams' 6,000,002 take 19.
    srilm, default = Katz(millions, srilm_unigrams=True), Katz(millions)
    for model in (srilm, default):
        assert 1 - model.prob("b", "a") == approx(7 / 2_000_007, rel=1e-6)
        assert model.distribution("a")[1].sum() == approx(1, abs=1e-12)
    assert srilm.prob("xqz") == approx(19 / 6_000_021, rel=1e-6)
    for model in (default, default.freeze()):
        assert 0 < model.prob("xqz") <= model.prob("rare")

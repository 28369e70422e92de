"""A word that a personal store has seen once stays hidden in all that is made from a mixture."""

import pickle

import pytest
from support import memory_store

from ngramstore import Cached, FrozenModel, KneserNey, Mixture, SpellingCorrector, WittenBell, mix

BASE = ["my cat is here", "my dog is there", "the cat sat"] * 20 + ["my heron is here"]
BASE += [f"{a} {b}" for a in ("a", "one", "that") for b in ("cat", "dog", "is", "sat", "there")]
PERSONAL = ["my hunterz is here", "my weasel is here", "the weasel sat"]


def model_of(text, estimator=KneserNey):
    return estimator(memory_store(text, order=3, tokenizer="words"))


def reloaded(model):
    model.save("m.frozen")
    return FrozenModel.load("m.frozen")


def through_arpa(model):
    model.to_arpa("m.arpa")
    return FrozenModel.from_arpa("m.arpa", "words")


def pickled(model):
    return pickle.loads(pickle.dumps(model))


def offered(model, **options):
    return {each.text for each in model.complete("my ", k=100, **options)}


def twice(model):
    return [model, WittenBell(model.store)]


MADE = {
    "live": lambda b, p: Mixture([b, p]),
    "mix": lambda b, p: mix([b, p]),
    "loaded": lambda b, p: reloaded(mix([b, p])),
    "pruned": lambda b, p: reloaded(mix([b, p]).freeze(max_ngrams=30)),
    "pickled": lambda b, p: pickled(mix([b, p])),
    "loaded and pickled": lambda b, p: pickled(reloaded(mix([b, p]))),
    "ARPA": lambda b, p: through_arpa(mix([b, p])),
    "ARPA, twice": lambda b, p: through_arpa(reloaded(through_arpa(mix([b, p])))),
    "cached": lambda b, p: Cached(mix([b, p])),
    "frozen parts": lambda b, p: pickled(Mixture([reloaded(b.freeze()), p.freeze()])),
    "ARPA base": lambda b, p: mix([through_arpa(b), p.freeze()]),
    "nested": lambda b, p: mix([Mixture([b, p]), p.freeze()]),
    "two models of one store": lambda b, p: mix([b, *twice(p)]),
    "a merged personal part": lambda b, p: Mixture([b, mix(twice(p))]),
    "a merged base": lambda b, p: Mixture([mix([b, p]), model_of(["the cat"])]),
    "merged again": lambda b, p: mix([mix([b, p]), p]),
    "two people": lambda b, p: mix([b, p, model_of(["the hunterz"])]),
}


@pytest.mark.slow
@pytest.mark.parametrize("make", MADE.values(), ids=MADE)
def test_a_word_seen_once_is_neither_offered_nor_corrected_to(make):
    model = make(model_of(BASE), model_of(PERSONAL))
    assert "hunterz" in model
    assert "hunterz" not in offered(model) >= {"weasel", "heron"}
    assert "hunterz" in offered(model, min_count=1) & offered(model, accept=["hunterz"])
    corrector = SpellingCorrector(model)
    assert "hunterz" not in corrector.correct("my hutnerz is here")
    assert corrector.correct("my waesel is here") == "my weasel is here"
    assert SpellingCorrector(model, min_count=1).correct("my hutnerz") == "my hunterz"


@pytest.mark.slow
@pytest.mark.parametrize("min_count", [None, 1, 3])
@pytest.mark.parametrize("texts", [(BASE, PERSONAL), (PERSONAL, BASE), ([], PERSONAL)])
def test_a_merged_model_offers_what_the_live_mixture_does(texts, min_count):
    parts = list(map(model_of, texts))
    assert offered(mix(parts), min_count=min_count) == offered(Mixture(parts), min_count=min_count)


def test_models_of_one_store_merge_with_all_their_words_trusted():
    assert "hunterz" in offered(mix(twice(model_of(PERSONAL))))


def test_kenlm_reads_a_merged_model_that_notes_its_personal_words():
    model = through_arpa(mix([model_of(BASE), model_of(PERSONAL)]))
    peer = pytest.importorskip("kenlm").Model("m.arpa")
    assert peer.score(PERSONAL[0]) == pytest.approx(model.score(PERSONAL[0]), abs=1e-5)

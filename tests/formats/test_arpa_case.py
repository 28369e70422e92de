"""ARPA models whose words are spelled otherwise than the text."""

import pickle
import subprocess
import sys

import pytest
from pytest import approx
from support import memory_store, write

from ngramstore import FrozenModel, KneserNey, Mixture, Store

TEXT = ["the boat left", "the boat came back", "a gull left"]


@pytest.fixture
def lower():
    """Writes `upper.arpa`, and gives the same model in lower case."""
    KneserNey(memory_store([line.upper() for line in TEXT])).to_arpa("upper.arpa")
    return KneserNey(memory_store(TEXT))


def test_lowercase_folds_the_words(lower):
    FrozenModel.from_arpa("upper.arpa", lowercase=True).save("m.frozen")
    model = FrozenModel.load("m.frozen")
    assert sorted(model.vocabulary) == sorted(lower.vocabulary)
    assert model.score("The gull came") == approx(lower.score("the gull came"), abs=1e-5)
    assert "BOAT" in FrozenModel.from_arpa("upper.arpa").vocabulary


def test_a_mixture_folds_them_as_its_store_does(lower):
    store = Store.create(":memory:", order=2, tokenizer="whitespace", lowercase=True)
    store.ingest(TEXT)
    FrozenModel.from_arpa("upper.arpa").save("m.frozen")
    upper = FrozenModel.load("m.frozen")
    before = upper.score("THE BOAT")
    mixture = Mixture([upper, KneserNey(store)])
    for model in (mixture, pickle.loads(pickle.dumps(mixture.models[0]))):
        assert model.score("The boat left") == approx(lower.score("the boat left"), abs=1e-5)
    assert upper.score("THE BOAT") == before


def test_of_several_spellings_the_lower_or_else_the_likeliest_is_used():
    cased = KneserNey(memory_store(["The the The", "Paris PARIS PARIS"], 1))
    cased.to_arpa("cased.arpa")
    model = FrozenModel.from_arpa("cased.arpa", lowercase=True)
    assert model.prob("THE") == approx(cased.prob("the"))
    assert model.prob("paris") == approx(cased.prob("PARIS"))
    assert model.distribution()[1].sum() == approx(1)


@pytest.mark.slow
def test_a_command_says_when_nearly_every_word_is_unknown(lower):
    def warnings_of(*arguments):
        command = [sys.executable, "-m", "ngramstore", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    write("t.txt", "\n".join(TEXT))
    assert "--lowercase" in warnings_of("perplexity", "upper.arpa", "t.txt")
    assert not warnings_of("freeze", "upper.arpa", "m.frozen", "--lowercase")
    assert not warnings_of("score", "m.frozen", "t.txt")
    write("es.txt", "el barco sale del puerto")
    assert "5 of the text's first 5 are unknown" in warnings_of("score", "m.frozen", "es.txt")

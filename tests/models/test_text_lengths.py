"""A sentence is read by a statement an order, and a long text on two connections. Both equal `prob`."""

import pytest
from pytest import approx
from support import zipf_corpus

from ngramstore import KneserNey, Store, load_model
from ngramstore.database.read import halves

TEXT = zipf_corpus(2, 60, words=400)


@pytest.fixture
def filled(monkeypatch):
    monkeypatch.setattr(halves, "_FEWEST_KEYS", 16)
    with Store.create("filled.db", order=3) as store:
        store.ingest(zipf_corpus(1, 400))
        yield store


def by_words(model, sentence):
    marked = ["<s>", *sentence, "</s>"]
    return sum(model.logprob([marked[at]], marked[:at]) for at in range(1, len(marked)))


@pytest.mark.parametrize("name", ["kneser-ney", "katz", "add-delta"])
def test_short_and_long_texts_score_as_their_words_do(filled, name):
    model = load_model(filled, name)
    expected = [by_words(model, sentence) for sentence in TEXT]
    assert [model.score(sentence) for sentence in TEXT] == approx(expected)
    assert model.score_many(TEXT).tolist() == approx(expected)


def test_a_sentence_that_was_scored_before_follows_a_change(filled):
    model, sentence = KneserNey(filled), ["w0", "w1", "zebra", "w0"]
    before = model.score(sentence)
    filled.ingest([sentence] * 3, source="more")
    assert model.score(sentence) == approx(by_words(model, sentence)) != before
    filled.remove("more")
    assert model.score(sentence) == before


def test_a_commit_during_a_long_text_does_not_reach_half_of_it(filled, monkeypatch):
    model = KneserNey(filled)
    expected, fetch_stamp = model.score_many(TEXT).tolist(), halves.fetch_stamp

    def commit_first(connection):
        monkeypatch.setattr(halves, "fetch_stamp", fetch_stamp)
        filled.ingest(TEXT)
        return fetch_stamp(connection)

    monkeypatch.setattr(halves, "fetch_stamp", commit_first)
    monkeypatch.setattr(halves, "cores", lambda: 2)
    assert model.score_many(TEXT).tolist() == expected
    assert model.score_many(TEXT).sum() > sum(expected)

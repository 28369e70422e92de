"""Figures that others worked out: KenLM's, NLTK's and a textbook's."""

import json
from pathlib import Path

import pytest
from nltk.lm import MLE
from nltk.lm.preprocessing import padded_everygram_pipeline
from support import CORPORA, memory_store, zipf_corpus

from ngramstore import KneserNey, MaximumLikelihood, read_lines

KENLM = CORPORA / "kenlm-reference.json"
KENLM_ROWS = json.loads(KENLM.read_text()) if KENLM.exists() else []
SMALL = Path(__file__).resolve().parent / "kenlm"
SMALL_ROWS = json.loads((SMALL / "figures.json").read_text())
JUAN = [
    "juan abrió la puerta",
    "el viento abrió la puerta",
    "enero abrió limones en tus mejillas nuevas",
    "juan recoge limones",
]


@pytest.mark.parametrize("row", SMALL_ROWS, ids=lambda row: row["order"])
def test_kneser_ney_equals_kenlm_on_a_text_of_our_own(row):
    train, test = (list(read_lines(SMALL / name)) for name in ("train.txt", "test.txt"))
    model = KneserNey(memory_store(train, 4), row["order"])
    assert model.discounts == [pytest.approx(order, rel=1e-5) for order in row["discounts"]]
    assert model.score_many(test).tolist() == pytest.approx(row["scores"], rel=2e-6)
    found = model.evaluate(test)
    assert found.perplexity == pytest.approx(row["perplexity"], rel=2e-6)
    assert found.perplexity_known == pytest.approx(row["perplexity_known"], rel=2e-6)


@pytest.mark.slow
@pytest.mark.parametrize("row", KENLM_ROWS, ids=lambda row: f"{row['corpus']}-{row['order']}")
def test_perplexity_equals_kenlm(corpus_store, row):
    store = corpus_store(row["corpus"])
    test = read_lines(CORPORA / f"{row['corpus']}.test.txt.gz")
    found = KneserNey(store, row["order"]).evaluate(test)
    assert found.perplexity == pytest.approx(row["perplexity"], rel=2e-6)
    assert found.perplexity_known == pytest.approx(row["perplexity_known"], rel=2e-6)
    assert (found.tokens, found.unknown) == (row["tokens"], row["unknown"])
    unigrams, *longer = store.info().ngrams[: row["order"]]
    assert [unigrams + 1, *longer] == row["arpa_entries"]  # KenLM lists <unk> too.


def test_maximum_likelihood_equals_nltk():
    corpus = zipf_corpus(0, 200)
    theirs = MLE(2)
    theirs.fit(*padded_everygram_pipeline(2, corpus))
    with memory_store(corpus) as store:
        ours = MaximumLikelihood(store)
        for (context, word), _ in store.ngrams(2):
            assert ours.prob(word, context) == pytest.approx(theirs.score(word, [context]))


@pytest.mark.parametrize(
    ("sentence", "probability"),
    [
        ("juan abrió limones", 1 / 24),
        ("enero abrió la puerta", 1 / 6),
        ("juan come", 0),
        ("en la puerta", 0),
    ],
)
def test_textbook_bigrams(sentence, probability):
    with memory_store(JUAN, tokenizer="words") as store:
        assert 10 ** MaximumLikelihood(store).score(sentence) == pytest.approx(probability)


def test_textbook_trigram_padding():
    with memory_store(JUAN, 3) as store:
        model = MaximumLikelihood(store)
        assert model.prob("juan", "<s> <s>") == 1 / 2
        assert model.score(f"<s> <s> {JUAN[0]} </s> </s>") == model.score(JUAN[0])

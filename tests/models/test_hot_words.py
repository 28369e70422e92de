import pytest
from pytest import approx
from support import memory_store, zipf_corpus

from ngramstore import KneserNey, OptionError, with_hot_words


@pytest.fixture(scope="module")
def base():
    return KneserNey(memory_store(zipf_corpus(1, 300, 40), 3, lowercase=True))


@pytest.mark.parametrize("freeze", [False, True])
def test_it_is_a_distribution_that_favours_only_the_phrases(base, freeze):
    model = base.freeze() if freeze else base
    hot = with_hot_words(model, ["w39", "New York", "new delhi w1 w2 w3", " ", "w1 w1 w1"], 0.2)
    for context in ["<s>", "w1", "w1 w1", "new", "new york", "w39", "new delhi", "delhi w1", "z"]:
        assert hot.distribution(context)[1].sum() == approx(1, abs=1e-6)
        for word in "</s>", "w5":
            assert hot.prob(word, context) == approx(0.8 * base.prob(word, context), rel=1e-5)
    assert hot.prob("w39", "w0") == approx(0.8 * base.prob("w39", "w0") + 0.2 / 4)
    assert hot.prob("york", "new") > 0.08 > 100 * hot.prob("york", "w0")
    assert hot.prob("w3", "new delhi w1 w2") > 0.18
    assert "york" in hot and "york" not in model
    assert hot.complete("new y")[0].text == "york"


def test_phrases_may_have_weights(base):
    hot = with_hot_words(base, {"ann": 3, "bo": 1})
    assert hot.prob("ann") / hot.prob("bo") == approx(3, rel=1e-3)
    assert with_hot_words(base, []) is base


@pytest.mark.parametrize(
    "arguments", [("ann",), (["ann </s>"],), (["ann"], 1), (["ann"], 0), ({"ann": -1},), (None,)]
)
def test_bad_arguments(base, arguments):
    with pytest.raises(OptionError):
        with_hot_words(base, *arguments)

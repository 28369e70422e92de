"""Every estimator against a plain reference, and against values worked by hand."""

import math
from functools import partial

import pytest
import reference
from hypothesis import example, given, settings
from hypothesis import strategies as st
from nltk.lm import Lidstone, WittenBellInterpolated
from nltk.lm.preprocessing import padded_everygram_pipeline
from pytest import approx
from sqlalchemy import create_engine, literal, select
from support import T, corpora, memory_store, zipf_corpus

from ngramstore import (
    AbsoluteDiscounting,
    AddDelta,
    ContextInterpolated,
    Interpolated,
    Katz,
    KneserNey,
    MaximumLikelihood,
    OptionError,
    StupidBackoff,
    WittenBell,
    load_model,
)
from ngramstore.api.catalogue import BUILT_IN
from ngramstore.estimators.evidence import Context, Level
from ngramstore.models.reading import ReadScope

PAIRS = {
    reference.MaximumLikelihood: MaximumLikelihood,
    reference.AddDelta: partial(AddDelta, delta=0.3),
    reference.Stupid: StupidBackoff,
    reference.Katz: Katz,
    reference.WittenBell: WittenBell,
    reference.BackoffWittenBell: lambda store, order: WittenBell(
        store, order, backoff=True, min_counts=[1, 1, 2, 2][:order]
    ),
    reference.SrilmWittenBell: lambda store, order: WittenBell(
        store, order, backoff=True, min_counts=[1, 1, 2, 2][:order], srilm_unigrams=True
    ),
    reference.Absolute: AbsoluteDiscounting,
    reference.BackoffAbsolute: partial(AbsoluteDiscounting, backoff=True),
    reference.KneserNey: KneserNey,
    reference.SingleKneserNey: partial(KneserNey, modified=False),
    reference.BackoffKneserNey: partial(KneserNey, backoff=True),
    reference.Interpolated: lambda store, order: Interpolated(
        store, reference.falling_weights(order), order
    ),
    reference.ContextInterpolated: lambda store, order: ContextInterpolated(
        store, order, lambdas=[reference.BUCKET_LAMBDAS] * order
    ),
}
SMOOTHED = [name for name in BUILT_IN if name not in ("mle", "stupid-backoff")]


def assert_equals_reference(store, corpus, order, contexts):
    for plain, ours in PAIRS.items():
        model, expected = ours(store, order=order), plain(corpus, order)
        for context in contexts:
            wanted = [expected.prob(word, context) for word in expected.vocabulary]
            assert [model.prob(word, context) for word in expected.vocabulary] == approx(wanted), (
                plain
            )
            if model.is_distribution:
                assert sum(wanted) == approx(1, abs=1e-9), plain
                assert min(wanted) > 0 or ours is MaximumLikelihood, plain
        test = ["<s>", *corpus[0], "z", *corpus[-1][::-1], "</s>"]
        rows = model.explain(test)
        wanted = [expected.prob(test[at], test[:at]) for at in range(1, len(test))]
        assert [row.probability for row in rows] == approx(wanted, rel=1e-9), plain
        assert [sum(row.shares.values()) for row in rows] == approx(wanted, rel=1e-9), plain


@pytest.mark.slow
@settings(max_examples=30)
@given(corpora, st.sampled_from([1, 2, 11]), st.integers(1, 4))
@example([["a", "a"], ["a", "<unk>"]], 1, 2)
@example([list("abba"), list("ba")], 50, 4)
def test_tiny_and_duplicated_corpora(corpus, copies, order):
    contexts = [[], ["<s>"], ["a"], ["z"], ["<s>", "a"], ["z", "a"], ["a", "b", "b"]]
    with memory_store(corpus * copies, 4) as store:
        assert_equals_reference(store, corpus * copies, order, contexts)


@pytest.mark.slow
def test_a_corpus_with_real_discounts_and_stored_aggregates():
    corpus = zipf_corpus(3, 120, words=45)
    with memory_store(corpus, 3) as store:
        assert min(Katz(store).good_turing(2).coefficients.values()) < 1
        assert_equals_reference(store, corpus, 3, [["w0"], ["w0", "w0"], ["w30", "w1"]])


@pytest.mark.slow
@pytest.mark.parametrize("name", SMOOTHED)
def test_sums_to_one_before_and_after_an_ingest(store_t, name):
    model = load_model(store_t, name)
    for words, text in (("abc", T), ("abcd", [*T, "a d"])):
        fresh = load_model(memory_store(text), name)
        for context in ("", "<s>", "a", "z"):
            found = [model.prob(word, context) for word in [*words, "</s>", "<unk>"]]
            assert sum(found) == approx(1, abs=1e-9)
            assert found == [fresh.prob(word, context) for word in [*words, "</s>", "<unk>"]]
            assert model.prob("<s>", context) == 0
        assert model.score("a z b") == fresh.score("a z b") > -math.inf
        store_t.ingest(["a d"])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["katz", "witten-bell-backoff", "kneser-ney-backoff"])
def test_backing_off_sums_to_one_on_real_text(corpus_store, name):
    store = corpus_store("brown")
    model = load_model(store, name, order=3)
    words = ["<unk>", *(word for (word,), _ in store.ngrams(1) if word not in ("<s>", "</s>"))]
    scores = model.score_many([["of", "the", word] for word in [*words, "</s>"]], False, False)
    assert (10 ** (scores - model.score("of the", False, False))).sum() == approx(1, abs=1e-9)


def test_equal_to_nltk_where_the_conventions_agree():
    corpus = zipf_corpus(0, 200)
    store = memory_store(corpus)
    lidstone, witten_bell = Lidstone(0.2, 2), WittenBellInterpolated(2)
    for theirs in (lidstone, witten_bell):
        theirs.fit(*padded_everygram_pipeline(2, corpus))
    ours = AddDelta(store, 0.2, vocabulary_size=len(lidstone.vocab))  # NLTK's V has <s>.
    for word in ("w0", "w7", "</s>"):
        assert ours.prob(word, "w1") == approx(lidstone.score(word, ["w1"]))
        top, lower, _ = WittenBell(store).explain(["w1", word], bos=False, eos=False)[1].terms
        assert (top.share, lower.weight) == approx(witten_bell.estimator.alpha_gamma(word, ("w1",)))


def test_textbook_laplace():
    text = "Esta es la historia de un hombre y la ciudad que él creó"
    store = memory_store(text, 1, lowercase=True)
    model, words = AddDelta(store, vocabulary_size=12, total=13), ["esta", "la", "quiso"]
    assert list(map(model.prob, words)) == approx([2 / 25, 3 / 25, 1 / 25])
    assert list(map(model.adjusted_count, words)) == approx([1.04, 1.56, 0.52])
    assert list(map(model.discount, words)) == approx([1.04, 0.78, math.nan], nan_ok=True)
    assert AddDelta(store).prob("esta") == approx(2 / 28)


def test_add_one(store_t):
    assert AddDelta(store_t).prob("b", "a") == approx(2 / 7)
    assert AddDelta(store_t).adjusted_count("b", "a") == approx(4 / 7)


def test_unigrams_cannot_tell_a_sentence_from_its_shuffle():
    store = memory_store(["el viento abrió el portal", "el viento sopla"])
    unigrams, bigrams = AddDelta(store, 0.1, order=1), AddDelta(store, 0.1)
    assert unigrams.score("el viento sopla") == approx(unigrams.score("sopla el viento"))
    assert unigrams.score("el el el") > unigrams.score("el viento sopla")
    assert bigrams.score("el viento sopla") > max(
        map(bigrams.score, ["sopla el viento", "el el el"])
    )


def test_katz_on_singletons():
    model = Katz(memory_store("p q r"))
    assert (model.prob("q", "p"), model.prob("p"), model.prob("z")) == approx((1 / 2, 1 / 5, 1 / 5))
    assert model.prob("r", "p") == approx(1 / 2 * (1 / 5) / (4 / 5))


def test_good_turing_on_view():
    catch = ["carp"] * 10 + ["perch"] * 3 + ["whitefish"] * 2 + ["trout", "salmon"]
    found = Katz(memory_store([catch], 1)).good_turing()  # </s> is the third singleton.
    assert found.unseen_mass == approx(3 / 18)
    assert found.adjusted_counts[1] == approx(2 / 3)
    assert [found.counts_of_counts[r] for r in (1, 2, 3, 4)] == [3, 1, 1, 0]


def test_stupid_backoff_refuses_perplexity(store_t):
    model = StupidBackoff(store_t)
    assert model.prob("a", "b") == approx(0.4 * 2 / 6)
    with pytest.raises(OptionError, match="not a distribution"):
        model.evaluate(T)


def test_weights_of_zero_give_infinite_perplexity_and_no_nan(store_t):
    model = Interpolated(store_t, [1, 0, 0])
    assert model.prob("a", "z") == approx(1 / 3)
    assert model.evaluate(["b a z"]).perplexity == math.inf


def test_given_discounts(store_t):
    assert AbsoluteDiscounting(store_t, 1, discounts=0.75).prob("z") == approx(0.75 * 4 / 6 / 5)
    model = KneserNey(store_t, discounts=[None, (0.2, 0.3, 0.4)])
    assert model.discounts == [(0.5, 1, 1.5), (0.2, 0.3, 0.4)]
    assert model.prob("b", "a") == approx(0.8 / 2 + 0.2 * 0.2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("add-delta", {"delta": 0}),
        ("add-delta", {"delta": math.nan}),
        ("add-delta", {"delta": "1"}),
        ("add-delta", {"total": 0}),
        ("add-delta", {"gamma": 1}),
        ("interpolated", {"weights": [0.5, 0.5]}),
        ("interpolated", {"weights": [0.5, 0.6, -0.1]}),
        ("context-interpolated", {"lambdas": 1.5}),
        ("context-interpolated", {"lambdas": [[0.5, 0.5], 0.5]}),
        ("kneser-ney", {"discounts": 1.2}),
        ("kneser-ney", {"discounts": [0.5, 1, 1.5]}),
        ("kneser-ney-single", {"discounts": [(0.5, 1, 1.5)] * 2}),
        ("kneser-ney-backoff", {"discounts": 1}),
        ("katz", {"min_counts": [2, 1]}),
        ("katz", {"max_counts": 8}),
        ("witten-bell", {"min_counts": 2}),
        ("witten-bell", {"backoff": "no"}),
        ("stupid-backoff", {"factor": 2}),
        ("witten-bell", {"srilm_unigrams": True}),
        ("add-delta", {"delta": 10**400}),
        ("add-delta", {"delta": 5e-324}),
        ("kneser-ney", {"discounts": 1e-200}),
        ("stupid-backoff", {"factor": 1e-200}),
        ("interpolated", {"weights": [0.5, 0.5, 5e-324]}),
        ("no-such-model", {}),
    ],
)
def test_bad_options_are_refused(store, name, options):
    with pytest.raises(OptionError):
        load_model(store, name, **options)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("add-delta", {"delta": 1e308}),
        ("add-delta", {"delta": 1e-250}),
        ("kneser-ney", {"discounts": 1e-125}),
        ("kneser-ney-backoff", {"discounts": 1e-125}),
        ("absolute-backoff", {"discounts": 1 - 1e-16}),
        ("interpolated", {"weights": [1, 0, 1e-250]}),
        ("interpolated", {"weights": [1, 1e-20, 1e-40]}),
        ("katz", {"min_counts": 2**62}),
    ],
)
def test_extreme_options_still_give_a_distribution(store_t, name, options):
    model = load_model(store_t, name, **options)
    for each in (model, model.tune(["a b z"])):
        found = [each.prob(word, "a") for word in ("a", "b", "c", "</s>", "<unk>")]
        assert min(found) > 0
        assert sum(found) == approx(1)
        assert math.isfinite(each.score("c z b a"))


@pytest.mark.parametrize(
    "name", [name for name in SMOOTHED if "backoff" not in name and name != "katz"]
)
def test_a_formula_gives_the_same_as_a_sql_expression(name):
    model = load_model(memory_store(zipf_corpus(0, 100), 3), name)
    with ReadScope() as reading:
        scorer = model._scorer(reading)
        levels = model._fetch(scorer.snapshot.connection, "w1", ["w299", "w0"]).levels
    columns = [
        Level(literal(count), Context(*map(literal, context))) for count, context, *_ in levels
    ]
    with create_engine("sqlite://").connect() as connection:
        found = connection.scalar(select(scorer.formula.probability(columns)))
    assert float(found) == approx(model.prob("w1", "w299 w0"))

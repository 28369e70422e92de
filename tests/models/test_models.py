import math
import sqlite3
import typing
from importlib.metadata import version

import pytest
from pytest import approx
from support import ROOT, T, memory_store, output_of

import ngramstore
from ngramstore import EmptyStoreError, InputError, KneserNey, MaximumLikelihood, OptionError


@pytest.fixture
def model(store_t):
    return KneserNey(store_t)


@pytest.mark.parametrize(
    ("word", "context", "expected"),
    [
        ("a", "", 0.2),
        ("</s>", "", 0.3),
        ("<unk>", "", 0.1),
        ("never", "", 0.1),
        ("a", "<s>", 0.6),
        ("b", "a", 0.35),
        ("b", ["a"], 0.35),
        ("</s>", "b", 0.65),
        ("a", "z", 0.2),
        ("b", "c c a", 0.35),
    ],
)
def test_probabilities_worked_by_hand(model, word, context, expected):
    assert model.prob(word, context) == approx(expected)
    assert model.logprob(word, context) == approx(math.log10(expected))


def test_discounts_fall_back_when_out_of_range_or_undefined():
    assert KneserNey(memory_store("a a b b b c c c d d d e e e e", 1)).prob("z") == approx(15 / 224)
    assert KneserNey(memory_store(["a b"] * 1000)).prob("b", "a") == approx(0.9989375)


def test_a_discount_of_zero_does_not_leave_unseen_words_nothing():
    # Four bigrams are seen once, four twice and eight three times, which makes D2 zero.
    with memory_store(["a", "b"] + ["c", "d"] * 2 + ["e", "f", "g", "h"] * 3) as store:
        assert KneserNey(store).prob("a", "c") > 0


def test_characters_at_order_five_sum_to_one():
    model = KneserNey(memory_store(["a b b a", "b a"] * 50, 5))
    for context in ["", "<s>", "a", "z", "<s> a b b"]:
        assert sum(model.prob(w, context) for w in ["a", "b", "</s>", "<unk>"]) == approx(
            1, abs=1e-9
        )


@pytest.mark.parametrize("text", ["a b", "<s> a b </s>", ["a", "b"], "a b\r\n", "\ufeffa\u00a0b"])
def test_one_sentence(model, text):
    found = model.evaluate([text, "", " \n"])
    assert (found.tokens, found.unknown, found.sentences) == (3, 0, 1)
    assert found.logprob == model.score(text) == approx(-0.8649, abs=1e-4)
    assert found.perplexity == approx(1.9422, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("text", ["a b </s> a c", "a b <s> a c", "a b\n\na c\n"])
def test_a_mark_or_line_end_inside_an_item_starts_a_sentence(model, text):
    assert model.evaluate([text]) == model.evaluate(T)
    assert model.score_many([text]).tolist() == approx([model.score_many(T).sum()])


def test_unknown_words(model):
    found = model.evaluate(["a z"])
    assert found.unknown == 1
    assert (found.perplexity, found.perplexity_known) == approx((4.8075, 2.3570), abs=1e-4)


def test_zero_probability_is_infinite_perplexity(store_t):
    model = MaximumLikelihood(store_t)
    found = model.evaluate(["b a", "z"])
    assert found.perplexity == found.perplexity_known == math.inf
    assert model.logprob("a", "b") == model.score("b a") == -math.inf


def test_a_blank_item_has_a_score(model):
    blank = model.logprob("</s>", "<s>")
    assert model.score_many(["", "a b", []]).tolist() == approx([blank, model.score("a b"), blank])
    assert model.score("", bos=False, eos=False) == 0
    assert model.score_many([]).shape == (0,)


@pytest.mark.parametrize("nothing", [[], iter([]), ["", " "]])
def test_nothing_to_score(model, nothing):
    with pytest.raises(InputError, match="nothing to score"):
        model.evaluate(nothing)


def test_a_string_is_never_read_letter_by_letter(model):
    assert model.evaluate("a b") == model.evaluate(["a b"])
    assert len(model.score_many("a b")) == 1


@pytest.mark.parametrize("word", ["a b", "", None, b"a", [1.5]])
def test_prob_takes_one_word(model, word):
    with pytest.raises(InputError):
        model.prob(word)


@pytest.mark.parametrize("text", ["", "\n \n"])
def test_an_empty_store_says_so(store, text):
    assert store.ingest([text]).sentences == 0
    model = KneserNey(store)
    for ask in (model.prob, model.score, model.evaluate):
        with pytest.raises(EmptyStoreError, match="is empty"):
            ask("a")


@pytest.mark.parametrize("order", [0, 3, 1.5, "2", True])
def test_an_order_that_the_store_lacks(store, order):
    with pytest.raises(OptionError, match="up to order 2"):
        KneserNey(store, order)


def test_the_vocabulary_may_be_longer_than_any_one_sqlite_value():
    words = [f"é{n:039}" for n in range(30_000)]
    store = memory_store([words], 1)
    with store._database.pool.borrowed() as connection:
        connection.driver.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 600_000)
    assert sorted(KneserNey(store).distribution()[0]) == ["</s>", "<unk>", *words]


def test_the_version_is_the_installed_one_and_loads_nothing():
    code = "import sys, ngramstore; print(ngramstore.__version__, 'numpy' in sys.modules)"
    assert output_of(code).split() == [version("ngramstore"), "False"]


def test_every_type_that_a_public_method_returns_is_exported():
    def ours(hint):
        if getattr(hint, "__module__", "").startswith("ngramstore"):
            yield hint.__name__
        for part in typing.get_args(hint):
            yield from ours(part)

    returned = set()
    for owner in (ngramstore.Store, KneserNey, ngramstore.Katz, ngramstore.SpellingCorrector):
        for name in set(dir(owner)) - {"scorer", "tabulated", "steps", "fetch"}:
            method = getattr(owner, name)
            hint = getattr(method, "__annotations__", {}).get("return")
            if not name.startswith("_") and hint:
                names = {**vars(ngramstore.api.public), **getattr(method, "__globals__", {})}
                returned.update(ours(eval(hint, names) if isinstance(hint, str) else hint))
    assert {"Line", "Stream", "Chart"} <= returned <= set(ngramstore.__all__)


@pytest.mark.slow
def test_a_model_follows_ingests_here_and_in_other_processes(store_t, model):
    def fresh(text):
        return KneserNey(memory_store(text))

    assert model.prob("b", "a") == approx(0.35)
    store_t.ingest(["a d"])
    assert model.prob("b", "a") == fresh([*T, "a d"]).prob("b", "a") != approx(0.35)
    output_of("from ngramstore import Store; Store.open('s.db').ingest(['e a b'])")
    assert model.score("e a") == fresh([*T, "a d", "e a b"]).score("e a")


def test_models_show_only_what_is_documented(store_t):
    pages = set((ROOT / "docs").glob("*.md")) - {ROOT / "docs" / "reference.md"}  # It lists all.
    manual = "".join(page.read_text("utf-8") for page in pages)
    model = KneserNey(store_t)
    for one in (model, model.freeze(), ngramstore.Mixture([model]), ngramstore.Cached(model)):
        assert [name for name in dir(one) if name[0] != "_" and name not in manual] == []
        assert not {"scorer", "fitted", "adopting", "apart", "database"} & set(dir(one))

"""A user's own estimator works wherever a built-in one does."""

import os
import pickle
from pathlib import Path

import pytest
import smoothers
from pytest import approx
from support import memory_store, sql, write, zipf_corpus

from ngramstore import (
    AddDelta,
    Estimator,
    FrozenModel,
    KneserNey,
    Mixture,
    OptionError,
    compare,
    load_model,
    register_estimator,
    save_model,
)

TRAIN, DEV = zipf_corpus(0, 600), zipf_corpus(1, 40)


@pytest.fixture(scope="module")
def trained():
    return memory_store(TRAIN, 3)


def test_a_probability_worked_by_hand(store_t):
    model = load_model(store_t, "prior", mu=2)
    assert model.prob("b", "a") == approx(1 / 4 + 2 / 4 * (1 / 8 + 2 / 8 / 5))
    assert store_t.sql("SELECT prob('b', 'a', 'prior')") == [
        (load_model(store_t, "prior").prob("b", "a"),)
    ]
    assert model.options == {"order": 2, "mu": 2}
    assert repr(model).startswith("Prior(")


def test_built_in_estimators_written_again(trained):
    ours = load_model(trained, "own-kneser-ney")
    theirs = KneserNey(trained, discounts=0.3, modified=False)
    assert ours.score_many(DEV) == approx(theirs.score_many(DEV))
    assert ours.generate(seed=1) == theirs.generate(seed=1)
    assert [s.text for s in ours.complete("w1 w")] == [s.text for s in theirs.complete("w1 w")]
    rows = compare([Mixture([ours, theirs]), ours, theirs], DEV)
    assert [row.name for row in rows] == ["Mixture", "OwnKneserNey", "KneserNey"]
    assert [row.perplexity for row in rows] == approx([theirs.evaluate(DEV).perplexity] * 3)
    assert load_model(trained, "own-laplace").prob("w1", "w0") == AddDelta(trained).prob("w1", "w0")


@pytest.mark.parametrize("name", ["prior", "own-kneser-ney", "own-laplace", "bump"])
@pytest.mark.parametrize("context", ["", "<s>", "w0", "w1 w0", "z"])
def test_prediction_is_exact(trained, name, context):
    model = load_model(trained, name)
    words, probabilities = model.distribution(context)
    expected = sorted(zip(words, probabilities, strict=True), key=lambda row: (-row[1], row[0]))
    assert [word for word, _ in model.predict(context, 5)] == [word for word, _ in expected[:5]]


def test_prediction_is_exact_where_counts_are_too_large_to_try_each(trained, monkeypatch):
    def predictions():
        ours = load_model(trained, "prior")
        return [one.predict("w0") for one in (ours, Mixture([ours, KneserNey(memory_store(DEV))]))]

    expected = predictions()
    monkeypatch.setattr("ngramstore.models.live.contexts._MOST_TRIED", 2)
    assert predictions() == expected


@pytest.mark.parametrize(
    ("name", "option", "grid"),
    [("prior", "mu", [1, 10, 100, 300, 1000]), ("own-kneser-ney", "alpha", [0.5, 0.8, 0.9, 1])],
)
def test_tuning_beats_a_grid_and_keeps_a_distribution(trained, name, option, grid):
    tuned = load_model(trained, name).tune(DEV)
    others = [load_model(trained, name, **{option: value}).evaluate(DEV) for value in grid]
    assert tuned.evaluate(DEV).perplexity <= 1.001 * min(found.perplexity for found in others)
    assert tuned.distribution("w0")[1].sum() == approx(1)
    assert tuned.distribution("w0")[1].min() > 0
    rows = compare(trained, DEV, DEV, models=[name], orders=[2, 3])
    assert [row.order for row in rows] == [2, 3]
    assert rows[1].model.options == tuned.options


@pytest.mark.parametrize("name", ["prior", "own-kneser-ney", "own-laplace"])
def test_a_published_view_needs_no_python(store_t, name):
    model = load_model(store_t, name)
    view, _ = store_t.publish(model)
    assert view == name.replace("-", "_")
    store_t.ingest(["a b d"])
    query = f"SELECT probability FROM {view} WHERE w1 = 'a' AND w2 = 'b'"
    assert sql("s.db", query) == [(approx(model.prob("b", "a")),)]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["prior", "own-kneser-ney"])
def test_freezing(trained, name):
    model = load_model(trained, name)
    model.to_arpa("m.arpa")
    for finished in (model.freeze(), FrozenModel.from_arpa("m.arpa")):
        assert finished.score_many(DEV) == approx(model.score_many(DEV), abs=1e-4)


@pytest.mark.slow
def test_what_a_formula_cannot_do_is_refused(trained):
    with pytest.raises(OptionError, match="not 0 for a count of 0"):
        load_model(trained, "own-laplace").freeze()
    with pytest.raises(OptionError, match="not probabilities"):
        load_model(trained, "bump").to_arpa("m.arpa")
    with pytest.raises(OptionError, match="SQL cannot run"):
        trained.publish("bump")


@pytest.mark.slow
def test_saving_pickling_and_the_command_line(store_t, cli):
    model = load_model(store_t, "prior", mu=0.5)
    assert pickle.loads(pickle.dumps(model)).prob("b", "a") == model.prob("b", "a")
    save_model(store_t, "mine", Mixture([model]))
    assert load_model(store_t, "mine").prob("b", "a") == approx(model.prob("b", "a"))
    ask = ("prob", "s.db", "b", "--context", "a", "--model")
    assert "'prior', which is not registered" in cli(*ask, "mine", status=1)
    write("site/own-1.dist-info/METADATA", "Name: own\nVersion: 1\n")
    write(
        "site/own-1.dist-info/entry_points.txt", "[ngramstore.estimators]\nprior = smoothers:Prior"
    )
    path = os.pathsep.join(["site", str(Path(smoothers.__file__).parent)])
    for choice in (["mine"], ["prior", "--set", "mu=0.5"]):
        printed = cli(*ask, *choice, env={**os.environ, "PYTHONPATH": path})
        assert float(printed) == approx(model.prob("b", "a"))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (lambda self, count, context: (count / context.total, 0.5), "sum to 1.5"),
        (lambda self, count, context: (max(count - 1, 0), 0.5), "ngramstore.where"),
        (lambda self, count, context: ((count - 1) / context.total, 0.5), "negative"),
        (Estimator.alpha_gamma, "defines no alpha_gamma"),
    ],
)
def test_a_wrong_formula_is_refused(store_t, formula, message):
    register_estimator("wrong", type("Wrong", (Estimator,), {"alpha_gamma": formula}))
    with pytest.raises(OptionError, match=message):
        load_model(store_t, "wrong")


@pytest.mark.slow
def test_wrong_names_and_options_are_refused(store_t):
    class Clash(smoothers.Prior):
        name: str = ""

    for mistake in (
        lambda: register_estimator("katz", smoothers.Prior),
        lambda: register_estimator(smoothers.Prior),
        lambda: register_estimator("other", KneserNey),
        lambda: register_estimator("other", Clash),
        lambda: load_model(store_t, "prior", nu=1),
        lambda: load_model(store_t, "prior", mu="much"),
        lambda: load_model(store_t, "prior", order=3),
        lambda: save_model(store_t, "prior", KneserNey(store_t)),
    ):
        with pytest.raises(OptionError):
            mistake()


def test_a_refusal_names_the_user_s_estimator(store_t):
    with pytest.raises(OptionError, match=r"^Bump gives scores"):
        load_model(store_t, "bump").evaluate(["a b"])

"""Tuning, saving, comparing and splitting."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from support import CORPORA, T, memory_store, write, zipf_corpus

from ngramstore import (
    AddDelta,
    Cached,
    InputError,
    Interpolated,
    KneserNey,
    Mixture,
    OptionError,
    Store,
    compare,
    delete_model,
    load_model,
    read_lines,
    save_model,
    saved_models,
    split,
    split_file,
)
from ngramstore.api.catalogue import BUILT_IN

TRAIN, DEV, TEST = (zipf_corpus(seed, size, 900) for seed, size in enumerate([400, 80, 80]))


@pytest.fixture(scope="module")
def trained():
    return memory_store(TRAIN, 3)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_tuned_model_is_new_no_worse_and_survives_saving(trained, name):
    model = load_model(trained, name)
    before = model.score_many(DEV).tolist()
    tuned = model.tune(iter(DEV))
    assert type(tuned) is type(model)
    assert model.score_many(DEV).tolist() == before
    if tuned.options != model.options:
        field = "perplexity_known" if "discounts" in tuned.options else "perplexity"
        assert getattr(tuned.evaluate(DEV), field) < getattr(model.evaluate(DEV), field)
    else:
        assert name.startswith(("mle", "stupid", "katz", "witten"))
    save_model(trained, "mine", tuned)
    assert load_model(trained, "mine").score_many(TEST) == approx(tuned.score_many(TEST))


@pytest.mark.slow
@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("dev", ["a b", "z"])
def test_tuning_on_almost_nothing_keeps_a_distribution(store_t, name, dev):
    model = load_model(store_t, name).tune([dev])
    found = [model.prob(word, "a") for word in ("a", "b", "c", "</s>", "<unk>")]
    assert sum(found) == approx(1, abs=1e-9) or name == "stupid-backoff"
    assert min(found) > 0 or name == "mle"


def test_the_search_for_delta_beats_a_grid(trained):
    best = AddDelta(trained, order=2).tune(DEV).evaluate(DEV).perplexity
    grid = (
        AddDelta(trained, delta, 2).evaluate(DEV).perplexity for delta in np.logspace(-3, 1, 30)
    )
    assert best <= min(grid)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["kneser-ney-backoff", "absolute-backoff"])
def test_no_change_to_one_tuned_backoff_discount_helps(name):
    store = memory_store(TRAIN, 4)
    tuned = load_model(store, name, **({"min_counts": [1, 1, 1, 2]} if "abs" in name else {}))
    tuned = tuned.tune(DEV)
    best = tuned.evaluate(DEV).perplexity_known
    for n, row in enumerate(tuned.discounts[1:], 1):
        for k, share in product(range(len(row)), (0.1, 0.3, 0.5, 0.7, 0.9)):
            discounts = [None, *map(list, tuned.discounts[1:])]
            discounts[n][k] = share * (k + 1)
            other = type(tuned)(store, **{**tuned.options, "discounts": discounts})
            assert other.evaluate(DEV).perplexity_known > best * 0.9995


def test_em_beats_a_grid(trained):
    best = Interpolated(trained, order=2).tune(DEV).evaluate(DEV).perplexity
    steps = np.linspace(0.05, 0.95, 10)
    weights = ([top, (1 - top) * low, (1 - top) * (1 - low)] for top in steps for low in steps)
    assert best <= min(Interpolated(trained, w, 2).evaluate(DEV).perplexity for w in weights)


def test_em_finds_the_share_of_each_source():
    parts = [KneserNey(memory_store([f"{word} " * 100] * 9), 1) for word in "xy"]
    assert Mixture(parts).tune(["x " * 3000 + "y " * 1000]).weights == approx(
        (0.75, 0.25), abs=0.01
    )


def test_nothing_to_tune_on(trained):
    with pytest.raises(InputError, match="nothing to score"):
        KneserNey(trained).tune([""])


@pytest.mark.slow
@pytest.mark.parametrize("corpus", ["brown", "spanish"])
def test_tuned_models_beat_kenlm(corpus_store, corpus):
    model = KneserNey(corpus_store(corpus))
    rows = json.loads((CORPORA / "kenlm-reference.json").read_text())
    (kenlm,) = (row for row in rows if (row["corpus"], row["order"]) == (corpus, 5))
    dev, test = (list(read_lines(CORPORA / f"{corpus}.{part}.txt.gz")) for part in ("dev", "test"))
    tuned = model.tune(dev).evaluate(test)
    assert tuned.perplexity_known < kenlm["perplexity_known"] - 1
    assert tuned.perplexity < kenlm["perplexity"] - 1
    cached = Cached(model).tune(dev).evaluate(test).perplexity_known
    assert cached < kenlm["perplexity_known"] * (0.88 if corpus == "brown" else 1)


def test_a_saved_mixture_moves_with_its_stores_and_follows_their_counts():
    Path("old").mkdir()
    with Store.create("old/a.db") as first, Store.create("old/b.db") as second:
        first.ingest(T)
        second.ingest(["d e"])
        model = Cached(Mixture([KneserNey(first, 2), AddDelta(second, 0.5)], [0.3, 0.7]), 0.2, 9)
        save_model(first, "both", model)
        expected = model.score("a d a z")
    Path("old").rename("new")
    with Store.open("new/a.db") as store:
        loaded = load_model(store, "both")
        assert loaded.score("a d a z") == approx(expected)
        store.ingest(["z"])
        assert loaded.score("a d a z") > expected


@pytest.mark.slow
def test_names_of_saved_models(store_t):
    save_model(store_t, "it's mine", AddDelta(store_t, 0.5))
    assert saved_models(store_t) == ["it's mine"]
    for refused in (
        lambda: save_model(store_t, "katz", AddDelta(store_t)),
        lambda: save_model(store_t, "other", AddDelta(memory_store(T))),
        lambda: load_model(store_t, "it's mine", order=1),
        lambda: delete_model(store_t, "other"),
    ):
        with pytest.raises(OptionError):
            refused()
    delete_model(store_t, "it's mine")
    assert saved_models(store_t) == []


@pytest.mark.slow
def test_compare_gives_what_each_model_gives_alone(trained):
    rows = compare(trained, iter(TEST), iter(DEV), orders=[1, 3])
    assert {row.name for row in rows} == set(BUILT_IN) - {"stupid-backoff"}
    for row in rows:
        model = load_model(trained, row.name, order=row.order)
        alone = (model if row.name == "laplace" else model.tune(DEV)).evaluate(TEST)
        assert {field: getattr(row, field) for field in vars(alone)} == vars(alone)


def test_a_tiny_model_does_not_win_by_calling_words_unknown(trained):
    large, tiny = KneserNey(trained), KneserNey(memory_store(["w0 w1"]))
    assert tiny.evaluate(TEST).perplexity < large.evaluate(TEST).perplexity
    first, second = compare({"large": large, "tiny": tiny}, TEST)
    assert second.perplexity > first.perplexity == large.evaluate(TEST).perplexity
    assert second.perplexity_known > first.perplexity_known
    assert second.own_unknown_rate > second.unknown_rate == first.unknown_rate


def test_evaluation_rates_and_explanations(store_t):
    model = KneserNey(store_t)
    found = model.evaluate(["a b", "c z"])
    assert (found.hit_rates, found.unknown_rate) == (approx([2 / 6, 3 / 6]), approx(1 / 6))
    assert 2**found.bits_per_token == approx(found.perplexity)
    _, b, z, _ = model.explain("a b z")
    assert (b.token, b.order, z.order, z.unknown) == ("b", 2, 0, True)
    assert b.shares == approx({2: 0.25, 1: 0.05, 0: 0.05})
    assert [(term.count, term.total, term.weight) for term in b.terms] == [
        (1, 2, 1),
        (1, 5, 0.5),
        (1, 5, 0.25),
    ]


def test_split_is_seeded_exact_and_keeps_order():
    lines = [f"line {n:03}" for n in range(200)]
    parts = split(["", *lines])
    assert list(map(len, parts)) == [160, 20, 20]
    assert all(part == sorted(part) for part in parts)
    assert sorted(line for part in parts for line in part) == lines
    assert parts == split(lines) != split(lines, seed=1)
    _, test = split(lines, (90, 10), block=10)
    assert len({line[:-1] for line in test}) == 2
    assert list(map(len, split(list("abc")))) == [1, 1, 1]


def test_split_file_writes_the_same_parts_and_over_nothing(tmp_path):
    lines = [f"línea {n}" for n in range(50)]
    path = write("all.txt", "\ufeff\r\n" + "\r\n".join(lines))
    written = split_file(path)
    assert [name.name for name in written] == ["all.train.txt", "all.dev.txt", "all.test.txt"]
    assert [list(read_lines(name)) for name in written] == split(lines)
    with pytest.raises(OptionError, match="already exists"):
        split_file(path, seed=1)
    with pytest.raises(InputError, match="Give more text"):
        split_file(write("short.txt", "one line"))
    assert len(list(tmp_path.iterdir())) == 5


@pytest.mark.slow
def test_the_commands(cli):
    write("all.txt", "\n".join(map(" ".join, TRAIN)))
    assert json.loads(cli("split", "all.txt", "--json"))["all.dev.txt"] == 40
    cli("ingest", "a.db", "all.train.txt")
    cli("ingest", "b.db", "-", stdin=b"w0 other")
    tune = ["tune", "a.db", "all.dev.txt", "--model", "absolute", "--mix", "b.db", "--cache", 50]
    tuned = json.loads(cli(*tune, "--save", "mine", "--json"))
    assert json.loads(cli("perplexity", "a.db", "all.dev.txt", "--model", "mine", "--json")) == {
        field: approx(value) for field, value in tuned["after"].items()
    }
    rows = json.loads(cli("compare", "a.db", "b.db", "all.test.txt", "--model", "katz", "--json"))
    assert [row["name"] for row in rows] == ["a.db katz"] * 3 + ["b.db katz"] * 3
    assert "\\x1b" in cli("explain", "a.db", "w0 \x1b", "--model", "mine")
    assert cli("models", "a.db", "--delete", "mine", "--json").strip() == "[]"
    assert "not a distribution" in cli(
        "perplexity", "a.db", "-", "--model", "stupid-backoff", status=1
    )

"""`tune_best`, and what becomes of saved classes as their store changes."""

import gzip
import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pytest import approx
from support import CORPORA, ROOT, memory_store, output_of, sql, write, zipf_corpus

from ngramstore import (
    ClassBackoff,
    ClassBased,
    DamagedStoreError,
    EmptyStoreError,
    InputError,
    KneserNey,
    Mixture,
    OptionError,
    SpellingCorrector,
    Store,
    delete_model,
    load_model,
    mix,
    read_lines,
    save_model,
    saved_models,
    tune_best,
)

pytestmark = pytest.mark.slow

TRAIN, EXTRA, DEV = (zipf_corpus(seed, size) for seed, size in enumerate([300, 100, 60]))
SECRET = "hunter2xyzzy"


@pytest.fixture
def saved():
    """A store with the models `best` and `given`, and a source that holds a secret."""
    with Store.create("s.db", order=3, tokenizer="whitespace") as store:
        store.ingest(TRAIN, source="train")
        write("notes/a.txt", "".join(f"{' '.join(line)} {SECRET}\n" for line in EXTRA))
        write("notes/b.txt", "w1 w2\n")
        store.sync("notes")
        save_model(store, "best", tune_best(store, DEV))
        save_model(store, "given", ClassBased(store, {"w1": "x", "w2": "x", SECRET: "x"}))
        yield store


def scores_with_no_learning(path, name):
    """Those of a new process, which fails if it loads the code that learns."""
    code = (
        "import sys, json, ngramstore as ns\n"
        "sys.modules['ngramstore.models.classes.learning'] = None\n"
        "model = ns.load_model(ns.Store.open(sys.argv[1], readonly=True), sys.argv[2])\n"
        "print(model.score_many(json.loads(sys.argv[3])).tolist())"
    )
    return json.loads(output_of(code, path, name, json.dumps(DEV)))


def learnt(path):
    rows = sql(path, "SELECT * FROM ngramstore_classes WHERE model NOT LIKE 'given%'")
    return rows, sql(path, "SELECT count(DISTINCT model) FROM ngramstore_class_tables")


def test_it_reaches_its_perplexities_on_spanish(corpus_store):
    dev, test = (read_lines(CORPORA / f"spanish.{part}.txt.gz") for part in ("dev", "test"))
    best, test = tune_best(corpus_store("spanish"), dev), list(test)
    assert best.evaluate(test).perplexity_known < 63
    assert best.model.evaluate(test).perplexity_known < 69


def test_without_a_cache_sentences_are_scored_apart():
    store, stages = memory_store(TRAIN, 3), []
    model = tune_best(store, iter(DEV), cache=False, progress=lambda *told: stages.append(told))
    assert model.score_many(EXTRA).tolist() == approx(list(map(model.score, EXTRA)))
    assert (
        model.evaluate(EXTRA).perplexity_known < KneserNey(store).evaluate(EXTRA).perplexity_known
    )
    assert {stage.split()[0] for stage, _ in stages} == {"Learning", "Counting", "Fitting"}


@pytest.mark.parametrize(
    "options",
    [
        {"order": 1},
        {"order": 2, "keep_text": False},
        {"order": 7, "tokenizer": "chars"},
        {"order": 3, "vocabulary": ["the", "cat", "never"]},
    ],
)
@pytest.mark.parametrize("text", [["a"], ["the cat sat", "the dog sat down"] * 15])
@pytest.mark.parametrize("dev", ["zzz", "the the the the"])
def test_tiny_stores_and_dev_sets_give_sane_models(options, text, dev):
    store = Store.create(":memory:", **options)
    store.ingest(text)
    save_model(store, "best", tune_best(store, [dev]))
    model, test = load_model(store, "best"), ["the cat sat down", "a dog"]
    assert model.distribution("the")[1].sum() == approx(1)
    assert model.evaluate(test).perplexity < 2 * KneserNey(store).evaluate(test).perplexity
    store.check()


def test_nothing_to_learn_from_is_refused(store):
    with pytest.raises(EmptyStoreError):
        tune_best(store, ["a"])
    store.ingest(["a"])
    with pytest.raises(InputError, match="nothing to score"):
        tune_best(store, [""])
    with pytest.raises(OptionError, match="--model best --save best"):
        load_model(store, "best")


def test_it_completes_generates_and_corrects():
    store = Store.create(":memory:")
    store.ingest(["the weather is fine today", "the water is cold today", "a winter day"] * 20)
    model = tune_best(store, ["a weather is cold", "a water is fine day", "the winter is today"])
    assert model.classes
    assert model.complete("the wea")[0].text == "weather"
    assert set(model.generate(seed=1)) <= set(model.vocabulary)
    assert SpellingCorrector(model).correct("the wether is fine") == "the weather is fine"


def test_it_cannot_be_frozen_or_exported(saved):
    model = load_model(saved, "best")
    for export in (model.freeze, lambda: model.model.to_arpa("x.arpa"), lambda: mix([model.model])):
        with pytest.raises(OptionError, match="no backoff form"):
            export()


def test_a_class_that_is_named_after_a_forgotten_word_loses_its_name(saved):
    save_model(saved, "lemmas", ClassBased(saved, {"w1": SECRET, "w2": SECRET}))
    saved.forget(SECRET)
    classes = load_model(saved, "lemmas").word_classes
    assert classes["w1"] == classes["w2"] != classes["w3"]
    saved.close()
    assert SECRET.encode() not in Path("s.db").read_bytes()


def test_a_saved_model_keeps_its_snapshot_through_ingests_merges_and_backups(saved):
    model = load_model(saved, "best")
    saved.ingest(["w1 brand new"])
    saved.merge(memory_store(EXTRA, 3))
    saved.backup("copy.db")
    assert model.predict("w1", 1, "bra")[0][0] == "brand"
    expected = model.score_many(DEV).tolist()
    assert scores_with_no_learning("copy.db", "best") == expected
    assert pickle.loads(pickle.dumps(model)).score_many(DEV).tolist() == expected


@pytest.mark.parametrize("how", ["forget", "remove", "sync"])
def test_erased_text_leaves_nothing_in_saved_or_loaded_models(saved, how):
    reader = Store.open("s.db", readonly=True)
    loaded, unsaved = load_model(reader, "best"), ClassBased(reader, 5)
    stale = load_model(saved, "given")
    Path("notes/a.txt").unlink()
    getattr(saved, how)({"forget": SECRET, "remove": "notes/a.txt", "sync": "notes"}[how])
    save_model(saved, "again", stale)
    saved.check()

    masked = [[*line, "<unk>"] for line in EXTRA] if how == "forget" else []
    with Store.create("fresh.db", order=3, tokenizer="whitespace") as fresh:
        fresh.ingest([["w1", "w2"], *masked, *TRAIN])
        parts = [ClassBased(fresh, **part.options) for part in loaded.model.models]
        save_model(fresh, "parts", Mixture([*parts, ClassBased(fresh, {"w1": "x", "w2": "x"})]))
        pairs = [(unsaved, ClassBased(fresh, 5)), *zip(loaded.model.models, parts, strict=True)]
        for ours, theirs in pairs:
            assert ours.score_many(DEV) == approx(theirs.score_many(DEV))
    assert learnt("s.db") == learnt("fresh.db")
    assert load_model(saved, "given").classes == {"w1": "x", "w2": "x"}
    assert SECRET not in loaded.vocabulary
    reader.close()
    saved.close()
    assert not any(SECRET.encode() in file.read_bytes() for file in Path().glob("s.db*"))


def test_a_word_that_is_edited_away_leaves_the_classes(saved):
    write("notes/a.txt", "".join(f"{' '.join(line)}\n" for line in EXTRA))
    saved.sync("notes")
    saved.check()
    assert load_model(saved, "given").distribution("w1")[1].sum() == approx(1)
    saved.close()
    assert SECRET.encode() not in Path("s.db").read_bytes()


def test_a_derived_store_learns_its_own_classes(saved):
    with saved.derive("part.db", sources="train") as part:
        assert load_model(part, "given").classes == {"w1": "x", "w2": "x"}
        expected = load_model(part, "best").score_many(DEV).tolist()
    assert scores_with_no_learning("part.db", "best") == expected
    assert SECRET.encode() not in Path("part.db").read_bytes()
    assert saved_models(saved.derive(":memory:", order=2)) == []


def test_classes_go_with_the_last_model_that_uses_them(saved):
    delete_model(saved, "best")
    labelled = "SELECT word, class FROM ngramstore_classes WHERE label = 'x' ORDER BY word"
    assert sql("s.db", labelled) == [(SECRET, 1), ("w1", 1), ("w2", 1)]
    assert learnt("s.db") == ([], [(1,)])


def test_another_stores_classes_stay_in_that_store(saved):
    with Store.create("personal.db", order=3, tokenizer="whitespace") as personal:
        personal.ingest(["w1 mine"])
        with pytest.raises(OptionError, match="its own store first"):
            save_model(personal, "mixed", ClassBased(saved, 7))
        mixed = Mixture([load_model(saved, "best"), KneserNey(personal)])
        save_model(personal, "mixed", mixed)
        assert load_model(personal, "mixed").score_many(DEV) == approx(mixed.score_many(DEV))
    assert learnt("personal.db") == ([], [(0,)])


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE ngramstore_class_tables SET data = zeroblob(length(data)) WHERE position = 1",
        "DELETE FROM ngramstore_class_tables WHERE position = 1",
        "UPDATE ngramstore_classes SET class = 9999 WHERE word = 'w1'",
    ],
)
def test_damage_is_found_and_repaired(saved, damage):
    expected = load_model(saved, "best").score_many(DEV)
    sql("s.db", damage)
    for use in (saved.check, lambda: load_model(saved, "best")):
        with pytest.raises(DamagedStoreError, match="repair"):
            use()
    assert saved.repair()
    assert load_model(saved, "best").score_many(DEV) == approx(expected)


def test_threads_share_a_model_while_the_store_changes(saved):
    model = load_model(saved, "best")
    with ThreadPoolExecutor(3) as threads:
        sums = threads.map(lambda line: model.distribution(line)[1].sum(), DEV * 4)
        saved.ingest(["w1 late"], source="late")
        saved.forget("w3")
        saved.remove("late")
        assert list(sums) == approx([1] * 4 * len(DEV))


def test_a_store_of_an_older_format_can_be_tuned_read_only():
    with gzip.open(ROOT / "tests/stores/0003.db.gz") as packed, Path("old.db").open("wb") as file:
        shutil.copyfileobj(packed, file)
    with Store.open("old.db", readonly=True) as store:
        model = tune_best(store, [KneserNey(store).vocabulary[2:]])
        assert model.distribution()[1].sum() == approx(1)


def test_the_commands(saved, cli):
    write("dev.txt", "".join(f"{' '.join(line)}\n" for line in DEV))
    arguments = "--model", "best", "--no-cache", "--order", 2, "--save", "plain", "--json"
    result = json.loads(cli("tune", "s.db", "dev.txt", *arguments))
    expected = tune_best(saved, DEV, cache=False, order=2).evaluate(DEV).perplexity
    assert result["after"]["perplexity"] == approx(expected)
    assert load_model(saved, "plain").evaluate(DEV).perplexity == approx(expected)
    rows = json.loads(cli("similar", "s.db", "w1", "-k", 3, "--json"))
    assert rows == [row._asdict() for row in saved.similar("w1", 3)]


def test_pruned_imported_counts_give_a_distribution_that_predict_ranks():
    counted = memory_store(zipf_corpus(5, 2000), 3)
    rows = [row for n in (1, 2, 3) for row in counted.ngrams(n) if row[1] >= n]
    store = Store.create(":memory:", order=3, tokenizer="whitespace")
    store.import_counts(write("counts.txt", "".join(f"{' '.join(n)}\t{c}\n" for n, c in rows)))
    model = ClassBackoff([ClassBased(store, 9), ClassBased(store, 30, 2)]).tune(DEV)
    for context in ("<s>", "w0 w1", "w250 w0", "zebra"):
        probabilities = model.distribution(context)[1]
        assert probabilities.sum() == approx(1)
        assert [p for _, p in model.predict(context, 5)] == sorted(probabilities)[:-6:-1]

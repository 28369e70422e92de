import os
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support import CORPORA, ROOT, T, corpora, memory_store, output_of, write, zipf_corpus

import ngramstore
from ngramstore import (
    Cached,
    DamagedStoreError,
    FrozenModel,
    InputError,
    KneserNey,
    Mixture,
    OptionError,
    SpellingCorrector,
    Store,
    StoreFileError,
    load_model,
)

FREEZABLE = [
    ("kneser-ney", {}),
    ("kneser-ney-single", {}),
    ("kneser-ney-backoff", {}),
    ("katz", {}),
    ("katz", {"min_counts": 2}),
    ("witten-bell", {}),
    ("witten-bell-backoff", {}),
    ("absolute", {"modified": True}),
    ("absolute-backoff", {}),
    ("interpolated", {}),
    ("context-interpolated", {}),
]
HELD_OUT = [" ".join(words) for words in zipf_corpus(2, 150, words=330)]


@pytest.fixture(scope="module")
def zipf():
    with memory_store(zipf_corpus(1, 3000), order=4) as store:
        yield store


@pytest.fixture(scope="module")
def pair(zipf):
    return KneserNey(zipf), KneserNey(zipf).freeze()


def by_token(model, sentences):
    return [row.logprob for row in model.explain("\n".join(sentences))]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "options"), FREEZABLE)
@pytest.mark.parametrize("order", [1, 2, 4])
def test_frozen_scores_equal_those_on_demand(zipf, name, options, order):
    model = load_model(zipf, name, order=order, **options)
    assert by_token(model.freeze(), HELD_OUT) == approx(by_token(model, HELD_OUT), abs=1e-5)


@pytest.mark.slow
@given(corpora, st.sampled_from(FREEZABLE), st.lists(st.sampled_from(["a", "b", "z", "<s>"])))
def test_any_small_store_freezes_exactly(corpus, choice, context):
    with memory_store(corpus, order=3) as store:
        model = load_model(store, choice[0], **choice[1])
        words, expected = model.distribution(context)
        frozen = model.freeze()
    assert [frozen.prob([word], context) for word in words] == approx(expected, rel=1e-5)
    assert frozen.distribution(context)[0] == words
    assert frozen.distribution(context)[1] == approx(expected, rel=1e-5)


def test_a_backoff_weight_stays_exact_when_almost_no_mass_is_left():
    with memory_store(["x a b"] * 100_000 + ["x a c"] * 100_000, order=3) as store:
        model = ngramstore.Katz(store)
        assert model.freeze().logprob("x", "x a") == approx(model.logprob("x", "x a"), abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["kneser-ney", "katz"])
def test_brown_freezes_exactly(corpus_store, name):
    model = load_model(corpus_store("brown"), name)
    lines = list(ngramstore.read_lines(CORPORA / "brown.test.txt.gz"))[::4]
    assert model.freeze().score_many(lines) == approx(model.score_many(lines), abs=5e-5)


def test_removed_words_and_fixed_vocabularies_freeze():
    with memory_store([], vocabulary=["a", "b", "never"]) as fixed, memory_store([]) as gaps:
        fixed.ingest(["a b q", "q a"])
        gaps.ingest(["x y"], source="gone")
        gaps.ingest(T)
        gaps.remove("gone")
        for model in map(KneserNey, (fixed, gaps)):
            text = ["a never x b", "q a c"]
            found, expected = model.freeze().evaluate(text), model.evaluate(text)
            assert (found.hit_rates, found.unknown) == (expected.hit_rates, expected.unknown)
            assert found.logprob == approx(expected.logprob)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (ngramstore.AddDelta, "uniform"),
        (ngramstore.StupidBackoff, "never seen"),
        (ngramstore.MaximumLikelihood, "probability 0"),
        (lambda store: Cached(KneserNey(store)), "changes with the text"),
        (lambda store: Mixture([KneserNey(store), ngramstore.Katz(store)]), "ngramstore mix"),
    ],
)
def test_a_model_with_no_backoff_form_is_refused(store_t, make, reason):
    with pytest.raises(OptionError, match=reason):
        make(store_t).freeze()
    with pytest.raises(OptionError, match=reason):
        make(store_t).to_arpa("x.arpa")
    assert not Path("x.arpa").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "options"), FREEZABLE)
def test_pruned_and_incomplete_imported_counts_freeze_exactly(zipf, name, options):
    rows = (row for n in (1, 3) for row in zipf.ngrams(n))
    write("c.txt", "".join(f"{' '.join(ngram)}\t{count}\n" for ngram, count in rows if count > 1))
    with memory_store(HELD_OUT[:20], order=3) as store:
        store.import_counts("c.txt", derive_lower=True)
        model = load_model(store, name, **options)
        assert by_token(model.freeze(), HELD_OUT) == approx(by_token(model, HELD_OUT), abs=1e-5)


def test_an_empty_store_is_refused(store):
    with pytest.raises(ngramstore.EmptyStoreError):
        KneserNey(store).freeze()


PIECES = [
    *["a", "b", "A", "é", "É", "e\u0301", "7", "um", "a,", ",", "it's", "b-", "日本", "x" * 9],
    *["abcdefghi", "abcdefghj", "<s>", "</s>", "<unk>", "<UNK>", "\ufeff", "\x1b[1m", "İ"],
    *[" ", " ", " ", " ", "\t", "\n", "\r\n", "\u00a0", "\u2003", "\u3000", "\x0b", "\x1c", "\x85"],
]
# Letters that change or join beside their neighbours, and what the kernel separates tokens with.
PIECES += [*"Σ\u0600\u0301\u200b\u00ad\u200d\u1100\u1161가🇪🇸👍क\u094d<>.\x1f", "\n\n", ". The "]
TOKENIZERS = [
    {"tokenizer": "whitespace"},
    {"tokenizer": "whitespace", "lowercase": True, "map_digits": True},
    {"tokenizer": "words"},
    {"tokenizer": "words", "lowercase": True, "drop": ["punctuation", "fillers", "fragments"]},
    {"tokenizer": "words", "drop": "repeats"},
    {"tokenizer": "prose"},
    {"tokenizer": "chars"},
    {"tokenizer": "chars", "lowercase": True, "map_digits": True, "drop": "punctuation"},
    {"tokenizer": "regex", "pattern": r"\w+"},
    {"tokenizer": "regex", "pattern": r"(a) ?b|\W?", "lowercase": True},
]


def awkward_item(chance, kind):
    def text(most):
        return "".join(chance.choices(PIECES, k=chance.randint(1, most)))

    if chance.random() < 0.1:
        return kind()
    return text(12) if kind is str else kind(text(2) for _ in range(chance.randint(1, 6)))


@pytest.mark.slow
@pytest.mark.parametrize("kinds", [[str], [list, tuple], [str, list]], ids=["str", "list", "both"])
@pytest.mark.parametrize("options", TOKENIZERS, ids=str)
def test_frozen_text_is_split_as_the_store_splits_it(options, kinds):
    chance = random.Random(1)
    seen = [awkward_item(chance, kind) for kind in [str, list] * 150]
    with memory_store(seen, order=3, **options) as store:
        model = KneserNey(store)
        frozen = model.freeze()
        for _ in range(60):
            items = [awkward_item(chance, kind) for kind in chance.choices(kinds, k=4)]
            marks = chance.random() < 0.7, chance.random() < 0.7
            expected = approx(model.score_many(items, *marks), abs=1e-4)
            assert [frozen.score(item, *marks) for item in items] == expected
            assert frozen.score_many(items, *marks) == expected
            assert [frozen.score(item, *marks) for item in items] == expected
            found, expected = (
                each.evaluate([*items, ["a"] if list in kinds else "a"]) for each in (frozen, model)
            )
            assert found.perplexity_known == approx(expected.perplexity_known, rel=1e-5)
            for name in ("tokens", "unknown", "sentences", "hit_rates"):
                assert getattr(found, name) == getattr(expected, name)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tokenizer", "item"),
    [("whitespace", ["New York", "é,"]), ("words", ("a", "É")), ("chars", "añb 日本 e\u0301!")],
)
def test_pieces_that_were_met_are_not_tokenised_again(monkeypatch, tokenizer, item):
    frozen = KneserNey(memory_store([item], tokenizer=tokenizer)).freeze()
    expected = frozen.score(item)
    monkeypatch.delattr(type(frozen.tokenizer), "_fold")
    assert [frozen.score(item), *frozen.score_many([item] * 9)] == approx([expected] * 10)


@pytest.mark.slow
def test_long_runs_of_characters_and_iterators_of_tokens_score_alike():
    model = KneserNey(memory_store(["日本語 ab"], tokenizer="chars"))
    frozen = model.freeze()
    for item in ("日本" * size for size in (1, 2046, 2047, 2048, 9000)):
        assert [frozen.score(item), frozen.score(item)] == approx([model.score(item)] * 2)
    assert frozen.score(iter("a\x1fb")) == approx(model.score(list("a\x1fb")))


@pytest.mark.slow
def test_every_kind_of_white_space_separates(store_t):
    frozen = KneserNey(store_t).freeze()
    spaces = [c for c in map(chr, range(0x3001)) if c.isspace() and c not in "\r\n"]
    assert frozen.score_many(f"a{space}b" for space in spaces) == approx(-0.8649, abs=1e-4)


@pytest.mark.parametrize(
    "bad",
    [
        "a\0b",
        "a \udc80",
        b"a b",
        None,
        3,
        ["a", ""],
        [""],
        ["a\x1fb", ""],
        ["a\0b"],
        ["\udc80"],
        ["a", 1],
        ["x" * (1 << 22) + "x"],
    ],
    ids=lambda bad: ascii(bad)[:20],
)
def test_bad_text_is_refused_as_by_a_store(pair, bad):
    frozen = pair[1]
    assert frozen.score("w1") == frozen.score(["w1"])
    for ask in (
        frozen.score,
        frozen.explain,
        lambda item: frozen.score_many(["w1", item]),
        lambda item: frozen.score_many([["w1"], item]),
    ):
        with pytest.raises(InputError):
            ask(bad)


@pytest.mark.slow
def test_large_batches_long_lines_and_threads_agree(pair):
    model, frozen = pair
    items = [*HELD_OUT * 200, " ".join(HELD_OUT * 100), "", ["w1", "w2"], "é " * 1000]
    items += [" ".join(f"é{n}" for n in range(start, start + 50)) for start in range(0, 5000, 50)]
    expected = model.score_many(items)
    for frozen.threads in (1, 3, None):
        assert frozen.score_many(iter(items)) == approx(expected, rel=1e-6)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(frozen.score, items[-3000:])) == approx(expected[-3000:], rel=1e-6)
    assert frozen.score_many([]).shape == (0,)


@pytest.mark.parametrize("context", ["", "<s>", "w0", "w1 w0 w0", "zebra w3", "w299 w298"])
@pytest.mark.parametrize("prefix", ["", "w1", "w29", "<", "none"])
def test_prediction_is_exact(pair, context, prefix):
    frozen = pair[1]
    words = [word for word in frozen.distribution(context)[0] if word.startswith(prefix)]
    ranked = sorted((-frozen.prob([word], context), word) for word in words)
    for k in (3, 40):
        assert frozen.predict(context, k, prefix) == [(word, -p) for p, word in ranked[:k]]


@pytest.mark.slow
def test_the_tasks_work_on_a_frozen_model():
    text = ["the weather is fine", "the cat sat on the mat", "Émile weaves the mat"] * 5
    with memory_store(text, order=3, tokenizer="words") as store:
        model = KneserNey(store)
        frozen = model.freeze()
        for ask in (
            lambda m: [s.text for s in m.complete("the wea") + m.complete("em", words=2)],
            lambda m: m.generate_many(20, seed=1),
            lambda m: SpellingCorrector(m).correct("teh cat sat on hte mat"),
            lambda m: [row.text for row in m.rank([("cat the", 0), ("the cat", 0)])],
            lambda m: m.decode([[("the", 0)], [("is", 0), ("cat", 0)]])[0],
            lambda m: round(m.advance(m.start(), "the")[0], 5),
            lambda m: round(Cached(m).tune(text).evaluate(text).perplexity, 4),
            lambda m: [(row.token, row.order, row.unknown) for row in m.explain("the cat is q")],
        ):
            assert ask(frozen) == ask(model)
    assert SpellingCorrector(frozen).correct("teh cat") == "the cat"
    for row in frozen.explain("the cat is q"):
        assert sum(row.shares.values()) == approx(row.probability)


def test_a_frozen_base_mixes_with_a_live_store(zipf, pair):
    with memory_store(["w1 secret", "w1 pet", "w1 pet"]) as personal:
        live, mixed = (Mixture([base, KneserNey(personal)], [0.7, 0.3]) for base in pair)
        assert mixed.distribution("w1")[1].sum() == approx(1)
        text = ["w1 pet zebra w2"]
        assert mixed.score_many(text) == approx(live.score_many(text))
        assert [s.text for s in mixed.complete("w1 pe") + mixed.complete("w1 se")] == ["pet"]
        assert [w for w, _ in mixed.predict("w1", 5)] == [w for w, _ in live.predict("w1", 5)]


def test_the_file_carries_its_tokenizer_and_revision_and_outlives_the_store():
    with Store.create("s.db", order=2, lowercase=True) as store:
        store.ingest(T)
        frozen, revision = KneserNey(store).freeze(), store.info().revision
        frozen.save("t.frozen")
        store.ingest(["a d"])
    os.remove("s.db")  # noqa: PTH107
    for model in (frozen, FrozenModel.load("t.frozen")):
        for copy in (model, pickle.loads(pickle.dumps(model))):
            assert (copy.revision, copy.estimator, copy.ngrams) == (revision, "KneserNey", [6, 5])
            assert copy.score("A B") == approx(-0.8649, abs=1e-4)


@pytest.mark.slow
def test_loading_maps_the_file_and_leaves_numba_alone(pair):
    pair[1].save("z.frozen")
    loaded = FrozenModel.load("z.frozen")
    assert len(pickle.dumps(loaded)) < 1000
    code = (
        "import sys, ngramstore; ngramstore.FrozenModel.load('z.frozen'); print(list(sys.modules))"
    )
    assert "'numba'" not in output_of(code)
    KneserNey(memory_store(T)).freeze().save("z.frozen")
    assert loaded.score_many(HELD_OUT) == approx(pair[1].score_many(HELD_OUT))
    with pytest.raises(OptionError, match="replaced"):
        pickle.loads(pickle.dumps(loaded))


@pytest.mark.slow
def test_a_cut_foreign_or_newer_file_is_refused(store_t):
    KneserNey(store_t).freeze().save("t.frozen")
    whole = Path("t.frozen").read_bytes()
    for size in range(20, len(whole), 7):
        with pytest.raises(DamagedStoreError, match="cut short"):
            FrozenModel.load(write("cut", whole[:size]))
    for content in (b"", b"text", pickle.dumps(T)):
        with pytest.raises(StoreFileError, match="not a frozen model"):
            FrozenModel.load(write("foreign", content))
    with pytest.raises(StoreFileError, match="Upgrade"):
        FrozenModel.load(write("newer", whole[:20] + b"\x03" + whole[21:]))
    with pytest.raises(StoreFileError, match="Cannot open"):
        FrozenModel.load("missing")
    changed = FrozenModel.load(write("changed", whole[:-70] + b"\x55" + whole[-69:]), verify=False)
    for use in (changed.check, lambda: changed.to_arpa("x"), lambda: changed.save("x")):
        with pytest.raises(DamagedStoreError):
            use()


def test_a_file_of_format_1_keeps_opening():
    frozen = FrozenModel.load(ROOT / "tests" / "stores" / "format-1.frozen")
    frozen.check()
    assert frozen.score_many(["A b", "a unabbreviated"]) == approx([-0.6770, -0.6770], abs=1e-4)


@pytest.mark.slow
def test_a_table_past_the_budget_is_built_in_a_nameless_file(corpus_store):
    model = KneserNey(corpus_store("brown"), order=3)
    model.freeze(memory=16 << 20).save("small")
    model.freeze().save("large")
    assert Path("small").read_bytes() == Path("large").read_bytes()
    assert sorted(os.listdir()) == ["large", "small"]  # noqa: PTH208


def test_a_saved_mixture_finds_its_frozen_part(store_t, pair):
    with pytest.raises(OptionError, match="no file"):
        ngramstore.save_model(store_t, "both", Mixture([pair[1], KneserNey(store_t)]))
    pair[1].save("z.frozen")
    mixture = Mixture([FrozenModel.load("z.frozen"), KneserNey(store_t)], [0.4, 0.6])
    ngramstore.save_model(store_t, "both", mixture)
    assert load_model(store_t, "both").score("a w1") == mixture.score("a w1")


@pytest.mark.slow
def test_commands_take_a_frozen_or_arpa_file(store_t, cli):
    write("t.txt", "a b\n\na z\n")
    assert "6  5" in cli("freeze", "s.db", "model")
    cli("export", "model", "t.arpa.gz")
    cli("freeze", "t.arpa.gz", "lower", "--lowercase")
    expected = approx(list(map(float, cli("score", "s.db", "t.txt").split())), abs=1e-5)
    for path, text in [
        ("model", b"a b\n\na z"),
        ("t.arpa.gz", b"a b\n\na z"),
        ("lower", b"A B\n\nA Z"),
    ]:
        assert list(map(float, cli("score", path, "-", stdin=text).split())) == expected
    assert cli("predict", "model", "a") == cli("predict", "s.db", "a")
    assert "t.arpa.gz " in cli("compare", "s.db", "t.arpa.gz", "t.txt", "--model", "katz")
    assert "FrozenModel" in cli("tune", "s.db", "t.txt", "--mix", "t.arpa.gz")
    assert cli("export", "s.db", "-").endswith("\\end\\\n")
    assert cli("export", "s.db", "-", "--format", "counts", "--order", "1").count("\n") == 5
    assert "KneserNey" in cli("info", "model")
    assert cli("check", "model") == "ok\n"
    assert "finished model" in cli("score", "model", "t.txt", "--model", "katz", status=1)
    assert "needs a store" in cli("sql", "model", "select 1", status=1)
    assert "also an input" in cli("export", "model", "model", status=1)
    assert "Choose another name" in cli("export", "model", "s.db", status=1)


@pytest.mark.slow
def test_fuzzed_files_give_a_result_or_an_error(tmp_path):
    environment = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    fuzzer = [sys.executable, ROOT / "tests" / "fuzz_models.py", "1", "400"]
    subprocess.run(fuzzer, check=True, env={**os.environ, **environment}, timeout=300)


def test_a_mixture_keeps_the_very_parts_that_have_a_tokenizer(pair):
    parts = [Cached(pair[0]), Mixture(pair), pair[1]]
    assert all(kept is part for kept, part in zip(Mixture(parts).models, parts, strict=True))


@pytest.mark.parametrize(
    ("options", "text"), [({}, "a <UN\u00adK> b"), ({"drop": "fragments"}, "a b-\x1c a")]
)
def test_odd_characters_score_as_they_do_live(options, text):
    model = KneserNey(memory_store(["a b", "a <unk> b"], tokenizer="words", **options))
    assert model.freeze().score(text) == pytest.approx(model.score(text), abs=1e-5)

"""Our stand-in beside KenLM's own module, which reads the ARPA file of the same model."""

import copy
import pickle
import shutil
from pathlib import Path

import pytest
from pytest import approx
from support import ROOT, memory_store, output_of, write, zipf_corpus

from ngramstore import (
    AddDelta,
    Cached,
    ClassBased,
    FrozenModel,
    Interpolated,
    Katz,
    KneserNey,
    Mixture,
    NgramStoreError,
    Store,
    StoreFileError,
    StupidBackoff,
    WittenBell,
)
from ngramstore.compat import kenlm

TRAIN = [*zipf_corpus(1, 400, 40), ["café", "no\xa0break", "w1,", "Ünï"]]
ORDINARY = [" ".join(words) for words in zipf_corpus(2, 40, 50)]
ODD = [
    *("", " ", "\n", "w1\nw2\r\nw0", "\tw1  w2\x0bw3\x0cw0 ", "w1\xa0w2 no\xa0break w1\u3000w2"),
    *("<s> w1 w2 </s>", "w1 </s> w2 w0", "w0 w1 <s> w0 w1", "</s>", "<s>", "w1 <unk> w0"),
    *("café Ünï w1, W1", "w1\x1fw2 w3\x85", "\ufeffw1 w2", b"w1 caf\xc3\xa9", b"w1 caf\xe9 w2"),
]


@pytest.fixture(scope="module")
def real():
    return pytest.importorskip("kenlm")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    with Store.create(folder / "m.db", order=4, tokenizer="whitespace") as store:
        store.ingest(TRAIN)
        KneserNey(store).to_arpa(folder / "m.arpa")
        KneserNey(store).freeze().save(folder / "m.frozen")
        KneserNey(store).to_arpa(folder / "pruned.arpa", max_ngrams=400)
    return folder


def walk(module, model, sentences):
    """Each word's full score, and the first place at which its state was met."""
    first, found = {}, []
    for sentence in sentences:
        state = module.State()
        model.BeginSentenceWrite(state)
        for word in sentence:
            after, twin = module.State(), module.State()
            full = model.BaseFullScore(state, word, after)
            assert (model.BaseScore(state, word, twin), twin) == (full.log_prob, after)
            place = first.setdefault(after, len(found))
            found.append((approx(full.log_prob, abs=1e-4), full.ngram_length, full.oov, place))
            state = after
    return found


def plain(found):
    return [(logprob.expected, *rest) for logprob, *rest in found]


@pytest.mark.parametrize("name", ["m.db", "m.frozen", "m.arpa", "pruned.arpa"])
def test_every_method_gives_what_kenlm_gives(real, folder, name):
    ours = kenlm.Model(folder / name)
    theirs = real.Model(str(folder / (name if name == "pruned.arpa" else "m.arpa")))
    assert (ours.order, ours.path) == (theirs.order, bytes(folder / name))
    for text in ORDINARY + ODD:
        assert ours.perplexity(text) == approx(theirs.perplexity(text), rel=1e-4), text
        for marks in [(True, True), (True, False), (False, True), (False, False)]:
            assert ours.score(text, *marks) == approx(theirs.score(text, *marks), abs=1e-4), text
            expected = [approx(row, abs=1e-4) for row in theirs.full_scores(text, *marks)]
            assert list(ours.full_scores(text, *marks)) == expected, text
    words = ["", " ", "w1", "w1 ", "w1 w2", "W1", "<s>", "</s>", "<unk>", "<UNK>", "no\xa0break"]
    assert [word in ours for word in [*words, b"w1"]] == [
        word in theirs for word in [*words, b"w1"]
    ]
    steps = [*([*text.split(), "</s>"] for text in ORDINARY), *(["w0", w, "w1"] for w in words)]
    assert plain(walk(kenlm, ours, steps)) == walk(real, theirs, steps)


@pytest.mark.filterwarnings("ignore:.*has no <unk>")
def test_another_toolkits_file(real):
    path = ROOT.parent / "shared" / "arpa" / "cdec-3gram.arpa"
    if not path.exists():
        pytest.skip("the shared files are absent")
    ours, theirs = kenlm.Model(path), real.Model(str(path))
    for words in ours.model.generate_many(30, seed=1):
        text = " ".join([*words, "?!", *words])
        assert list(ours.full_scores(text)) == [approx(row) for row in theirs.full_scores(text)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "make",
    [
        Katz,
        AddDelta,
        StupidBackoff,
        Interpolated,
        lambda store: KneserNey(store, 1),
        lambda store: ClassBased(store, classes=5),
        lambda store: KneserNey(store).freeze(compact=True),
        lambda store: KneserNey(store).freeze(),
        lambda store: Cached(WittenBell(store), size=5),
        lambda store: Mixture([Katz(store).freeze(), KneserNey(memory_store(["w1 w45 new"]))]),
    ],
)
def test_any_model_can_be_wrapped_and_short_states_change_no_score(make):
    model = make(memory_store(TRAIN, 7))
    wrapped = kenlm.Model(model)
    for text in [*ORDINARY[:12], "w1 w45 new w1", " ".join(max(TRAIN, key=len))]:
        rows = [(row.logprob, max(row.order, 1), row.unknown) for row in model.explain(text)]
        assert list(wrapped.full_scores(text)) == [approx(row) for row in rows]
        state, total = model.start(), 0
        for word in [*text.split(), "</s>"]:
            logprob, state = model.advance(state, word)
            total += logprob
        assert total == approx(model.score(text)) == wrapped.score(text)


@pytest.mark.slow
def test_a_decoder_sees_an_ingest_at_once(store_t):
    mixture = Mixture([KneserNey(memory_store(["x y"])).freeze(), KneserNey(store_t)])
    models = [kenlm.Model(one) for one in ("s.db", store_t, mixture)]
    other = "import ngramstore; ngramstore.Store.open('s.db').ingest(['a far'])"
    for word, ingest in (
        ("near", lambda: store_t.ingest(["a near"])),
        ("far", lambda: output_of(other)),
    ):
        assert not any(word in model for model in models)
        ingest()
        assert all(word in model for model in models)
        for model in models:
            assert model.score(f"a {word}") == approx(model.model.score(f"a {word}"))


def test_words_get_the_models_spelling_but_are_not_split():
    store = memory_store(["Hello, world"], tokenizer="words", lowercase=True)
    for model in kenlm.Model(store), kenlm.Model(KneserNey(store).freeze()):
        assert [oov for *_, oov in model.full_scores("HELLO , world,")] == [0, 0, 1, 0]
        assert model.score("HELLO , world,") == approx(model.model.score(["hello", ",", "?"]))
        assert "a\0b" not in model and "\ud83d" not in model


@pytest.mark.parametrize("name", ["m.db", "m.frozen"])
def test_states_and_models_are_copied_and_pickled(folder, name):
    model, state, empty = (
        kenlm.LanguageModel(folder / name, kenlm.Config()),
        kenlm.State(),
        kenlm.State(),
    )
    model.BeginSentenceWrite(state)
    kept = copy.copy(state)
    model.BaseScore(state, "w1", state)
    assert kept != state and empty < state and copy.deepcopy(state) == state
    model.BaseScore(state, "never seen", state)
    assert state == empty and hash(state) == hash(empty)
    for one in model, kenlm.Model(model.model):
        again = pickle.loads(pickle.dumps(one))
        assert (again.score("w1 w2"), again.path) == (model.score("w1 w2"), model.path)


def test_errors_are_of_the_kinds_that_kenlm_raises(folder):
    for path in "missing.arpa", write("kenlm.bin", "mmap lm http://"), write("a.txt", "some text"):
        with pytest.raises(OSError) as caught:
            kenlm.Model(path)
        assert isinstance(caught.value, NgramStoreError)
    for name in "m.db", "m.frozen":
        model = kenlm.Model(folder / name)
        with pytest.raises(TypeError):
            model.score(["w1"])
        with pytest.raises(TypeError):
            model.BaseScore(kenlm.State(), None, kenlm.State())


def test_a_file_that_is_written_over_is_refused(folder):
    shutil.copy(folder / "m.frozen", "m.frozen")
    wrapped, model, state = kenlm.Model("m.frozen"), FrozenModel.load("m.frozen"), kenlm.State()
    steps = [lambda: wrapped.BaseScore(state, "w1", state), lambda: model.advance((), "w1")]
    assert steps[0]() == approx(steps[1]()[0])
    Path("m.frozen").write_bytes(b"")
    for step in steps:
        with pytest.raises(StoreFileError, match="written over"):
            step()

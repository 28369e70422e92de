"""No frozen file that is damaged, or is not the one that was loaded, gives a score."""

import os
import pickle
import sys
from pathlib import Path

import pytest
from pytest import approx
from support import T, memory_store, write, zipf_corpus

from ngramstore import (
    Cached,
    DamagedStoreError,
    FrozenModel,
    KneserNey,
    Mixture,
    NgramStoreError,
    SpellingCorrector,
    StoreFileError,
    load_model,
    mix,
    save_model,
)

USES = {
    "score": lambda model: model.score("a b"),
    "score_many": lambda model: model.score_many(["a b"]).tolist(),
    "evaluate": lambda model: model.evaluate(["a b"]),
    "prob": lambda model: model.prob("b", "a"),
    "complete": lambda model: model.complete("a "),
    "correct": lambda model: SpellingCorrector(model).correct("a bb"),
    "in": lambda model: "a" in model,
    "in a mixture": lambda model: Mixture([model, model]).score("a b"),
    "frozen again": lambda model: model.freeze().score("a b"),
    "mix": lambda model: mix([model, model]).ngrams,
    "save": lambda model: model.save("copy"),
}

posix = pytest.mark.skipif(os.name != "posix", reason="only there are files mapped")


def saved(text, name="m.frozen"):
    KneserNey(memory_store(text)).freeze().save(name)
    return Path(name).read_bytes()


def flipped(data, at, bit=0):
    return data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]


@pytest.mark.slow
def test_a_flipped_bit_in_any_byte_is_refused():
    whole = saved(T)
    for at in range(len(whole)):
        with pytest.raises(NgramStoreError):
            FrozenModel.load(write(f"{at}.frozen", flipped(whole, at, at % 8)))


def test_pickles_and_saved_mixtures_verify_their_file(store_t):
    whole = saved(T)
    mixture = Cached(Mixture([FrozenModel.load("m.frozen"), KneserNey(store_t)]))
    save_model(store_t, "both", mixture)
    checked, trusting = pickle.dumps(mixture), pickle.dumps(FrozenModel.load("m.frozen", False))
    write("new", flipped(whole, len(whole) - 1)).replace("m.frozen")
    for load in (lambda: pickle.loads(checked), lambda: load_model(store_t, "both")):
        with pytest.raises(DamagedStoreError, match="checksum"):
            load()
    assert pickle.loads(trusting).score("a b") == approx(-0.8649, abs=1e-4)


@pytest.mark.slow
def test_commands_verify_the_file(cli):
    whole = saved(T)
    write("m.frozen", flipped(whole, len(whole) - 70))
    assert "is damaged" in cli("score", "m.frozen", "-", stdin=b"a b", status=1)


def test_a_pickled_mixture_holds_only_the_path_of_a_loaded_part(store_t):
    size = len(saved(zipf_corpus(1, 500)))
    mixture = Cached(Mixture([FrozenModel.load("m.frozen"), KneserNey(store_t)]))
    assert len(pickle.dumps(mixture)) < size / 10


@pytest.mark.slow
@posix
@pytest.mark.parametrize("use", USES.values(), ids=USES)
@pytest.mark.parametrize("change", ["emptied", "another model", "one bit"])
def test_a_file_that_is_written_over_gives_no_more_answers(use, change):
    whole, other = saved(T), saved(["a b", "c c"], "other")
    os.utime("m.frozen", (0, 0))
    model = FrozenModel.load("m.frozen")
    use(model)
    contents = {"emptied": b"", "another model": other, "one bit": flipped(whole, len(whole) - 70)}
    Path("m.frozen").write_bytes(contents[change])
    with pytest.raises(StoreFileError, match="written over"):
        use(model)


@posix
def test_a_stream_of_scores_stops_when_its_file_is_written_over():
    saved(T)
    model = FrozenModel.load("m.frozen")
    model.threads = 1
    parts = model.scores_in_parts(["a b"] * 5000)
    next(parts)
    Path("m.frozen").write_bytes(b"")
    with pytest.raises(StoreFileError, match="written over"):
        list(parts)


def test_a_file_that_is_only_touched_or_renamed_goes_on_answering():
    saved(T)
    model = FrozenModel.load("m.frozen")
    os.utime("m.frozen", (0, 0))
    Path("m.frozen").rename("moved")
    assert model.score("a b") == approx(-0.8649, abs=1e-4)


def test_a_pruned_copy_outlives_the_file():
    saved(T)
    pruned = FrozenModel.load("m.frozen").freeze(max_ngrams=100, entropy=1e-9)
    Path("m.frozen").write_bytes(b"")
    assert pruned.score("a b") == approx(-0.8649, abs=1e-4)


@pytest.mark.skipif(sys.platform != "linux", reason="simulates Windows with /proc")
def test_on_windows_a_loaded_file_is_not_held(monkeypatch):
    saved(T)
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        model = FrozenModel.load("m.frozen")
    held = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    assert str(model.path) not in "".join([*held, Path("/proc/self/maps").read_text()])
    saved(["x y"])
    assert model.score("a b") == approx(-0.8649, abs=1e-4)

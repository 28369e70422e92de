"""The recipes of docs/decoders.md, in real decoders and on a real recogniser's output."""

import gzip
import json
import re
import sys
from collections import Counter

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from support import CORPORA, ROOT, memory_store

from ngramstore import KneserNey, OptionError, Store, with_hot_words

SPEECH = CORPORA.parent / "speech"
UTTERANCES = 15


def recipe(name):
    """Run the manual's block that imports it."""
    page = (ROOT / "docs" / "decoders.md").read_text("utf-8")
    (block,) = (one for one in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if name in one)
    exec(block, names := {})
    return names


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    if not SPEECH.exists():
        pytest.skip("the shared files are absent")
    folder = tmp_path_factory.mktemp("speech")
    with gzip.open(CORPORA / "brown.train.txt.gz", "rt") as lines:
        text = [re.findall(r"[a-z]+(?:'[a-z]+)*", line.lower()) for line in list(lines)[::6]]
    with Store.create(folder / "m.db", order=3, tokenizer="whitespace") as store:
        store.ingest(text)
        KneserNey(store).to_arpa(folder / "m.arpa")
        labels = json.loads((SPEECH / "labels.json").read_text())
        with np.load(SPEECH / "emissions.npz") as saved:
            sounds = [saved[name].astype(np.float32) for name in sorted(saved)[:UTTERANCES]]
        said = (SPEECH / "references.txt").read_text().splitlines()[:UTTERANCES]
        yield folder, store, labels, sounds, said


@pytest.fixture
def import_afresh():
    """pyctcdecode keeps whichever `kenlm` it found first."""

    def forget():
        for name in [name for name in sys.modules if name.startswith("pyctcdecode")]:
            del sys.modules[name]

    real = pytest.importorskip("kenlm")
    yield forget
    sys.modules["kenlm"] = real
    forget()


def errors(said, heard, words=None):
    """All word errors, or those that miss or invent one of some words."""
    pairs = [(one.split(), other.split()) for one, other in zip(said, heard, strict=True)]
    if words is None:
        return sum(Levenshtein.distance(*pair) for pair in pairs)
    counts = [map(Counter, pair) for pair in pairs]
    return sum(abs(one[word] - other[word]) for one, other in counts for word in words)


@pytest.mark.slow
def test_pyctcdecode(speech, import_afresh):
    folder, store, labels, sounds, said = speech
    labels = [label.lower() for label in labels]

    def heard(decoder, **options):
        return [decoder.decode(sound, **options) for sound in sounds]

    theirs = pytest.importorskip("pyctcdecode").build_ctcdecoder(labels, str(folder / "m.arpa"))
    rare = {word for line in said for word in line.split() if store.count(word) <= 1}
    expected, with_own = heard(theirs), heard(theirs, hotwords=rare)
    import_afresh()
    make_decoder = recipe("pyctcdecode")["make_decoder"]
    assert sys.modules["pyctcdecode.language_model"].kenlm.__name__ == "ngramstore.compat.kenlm"
    assert heard(make_decoder(labels, folder / "m.db")) == expected
    with_ours = heard(make_decoder(labels, with_hot_words(KneserNey(store), rare)))
    assert errors(said, with_ours, rare) <= errors(said, with_own, rare)
    assert errors(said, with_ours, rare) < errors(said, expected, rare)
    assert errors(said, with_ours) < errors(said, expected)


@pytest.mark.slow
def test_flashlight(speech):
    theirs = pytest.importorskip("flashlight.lib.text.decoder.kenlm").KenLM
    folder, store, labels, sounds, said = speech
    make, model = recipe("flashlight")["make_transcriber"], KneserNey(store)
    with_arpa = make(labels, model, "a.txt", lambda _, words: theirs(str(folder / "m.arpa"), words))
    heard = list(map(make(labels, model, "b.txt"), sounds[:6]))
    assert heard == list(map(with_arpa, sounds[:6]))
    assert errors(said[:6], heard) < 0.3 * len(" ".join(said[:6]).split())


def test_a_lexicon_has_the_words_that_the_letters_spell(tmp_path):
    model = KneserNey(memory_store([["it's", "Ab", "café", "a|b", "a b", "1"]]))
    assert model.to_lexicon("a.txt", ["<pad>", "|", *"ABCFEITS'"]) == 2
    assert (tmp_path / "a.txt").read_text() == "Ab\tA B |\nit's\tI T ' S |\n"
    assert model.to_lexicon("a.txt", word_end="") == 5
    assert "café\tc a f é\n" in (tmp_path / "a.txt").read_text("utf-8")
    with pytest.raises(OptionError, match="None of"):
        model.to_lexicon("a.txt", "xyz")

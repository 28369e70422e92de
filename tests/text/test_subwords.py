import io
import json
import pickle
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from support import all_counts, memory_store, write

from ngramstore import FrozenModel, InputError, KneserNey, Mixture, OptionError, Store

sentencepiece = pytest.importorskip("sentencepiece")
tokenizers = pytest.importorskip("tokenizers")

SAMPLE = "The the cat cats sat sitting on a mat, mats. dog dogs ran running 12 café"
chance = random.Random(1)
LINES = [" ".join(chance.choices(SAMPLE.split(), k=chance.randint(1, 9))) for _ in range(300)]
DOCUMENTS = ["\n".join(LINES[at : at + 5]) for at in range(200, 300, 5)] + ["Zoë 猫  sat\tthere"]


@pytest.fixture(scope="module")
def pieces():
    model = io.BytesIO()
    options = {"vocab_size": 40, "minloglevel": 2, "num_threads": 1}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES), model_writer=model, **options
    )
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())


def byte_pairs():
    """A tokenizer.json like GPT-2's, saved with the truncation that training uses."""
    merges = [["Ġ", "c"], ["a", "t"], ["Ġc", "at"], ["h", "e"]]
    tokens = [*map(chr, range(33, 324)), *map("".join, merges), "<|endoftext|>"]
    level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    settings = {
        "version": "1.0",
        "truncation": {"max_length": 2, "strategy": "LongestFirst", "stride": 0},
        "added_tokens": [{"id": len(tokens) - 1, "content": tokens[-1], "special": True, **flags}],
        "pre_tokenizer": level,
        "decoder": level,
        "model": {"type": "BPE", "vocab": {t: n for n, t in enumerate(tokens)}, "merges": merges},
    }
    return write("tokenizer.json", json.dumps(settings)), tokens


def subword_store(subwords, text=LINES[:200], **options):
    return memory_store(text, 4, tokenizer=None, subwords=subwords, **options)


def test_documents_have_the_perplexities_of_a_loop_over_kenlm(pieces):
    kenlm = pytest.importorskip("kenlm")
    live = KneserNey(subword_store(pieces))
    live.to_arpa("m.arpa")
    theirs, expected = kenlm.Model("m.arpa"), []
    for document in DOCUMENTS:
        lines = [" ".join(pieces.encode_as_pieces(line)) for line in document.split("\n")]
        length = sum(len(line.split()) + 1 for line in lines)
        expected.append(10 ** (-sum(map(theirs.score, lines)) / length))
    for model in live, live.freeze(), FrozenModel.from_arpa("m.arpa", subwords=pieces):
        assert model.score_documents(DOCUMENTS).perplexity == approx(expected, rel=1e-5)


@pytest.mark.slow
def test_stores_and_frozen_files_carry_their_tokenizer(pieces, cli):
    write("sp.model", pieces.serialized_model_proto())
    cli("ingest", "m.db", write("a.txt", "\n".join(LINES)), "--subwords", "sp.model")
    Path("sp.model").unlink()
    shutil.move("m.db", "moved.db")
    with Store.create("moved.db", exist_ok=True, subwords=pieces) as store:
        assert store.tokenize(DOCUMENTS[-1]) == pieces.encode_as_pieces(DOCUMENTS[-1])
        assert store.detokenize(store.tokenize(LINES[0])) == LINES[0]
        assert store.info().tokenizer == "subwords"
        store.check()
        with store.derive("short.db", order=2) as short:
            KneserNey(short).freeze().save("m.frozen")
    frozen = pickle.loads(pickle.dumps(FrozenModel.load("m.frozen")))
    expected = KneserNey(memory_store(pieces.encode_as_pieces(LINES)))
    assert frozen.score_many(LINES) == approx(expected.score_many(pieces.encode_as_pieces(LINES)))
    assert len(cli("info", "m.frozen")) < 300


def test_hugging_face_tokenizers_and_their_ids():
    path, tokens = byte_pairs()
    store = subword_store(path.parent, ["The cat", "the cat <|endoftext|>a cat"], lowercase=True)
    assert store.tokenize("THE CAT é") == ["t", "he", "Ġcat", "Ġ", "Ã", "©"]
    assert store.detokenize(store.tokenize("the cat é")) == "the cat é"
    assert store.count(["he", "Ġcat"]) == 2 and store.info().sentences == 3
    ids = [tokens.index(token) for token in ("t", "he", "Ġcat")]
    model = KneserNey(store).freeze()
    assert (
        model.score(ids) == model.score(np.array([*ids, len(tokens) - 1])) == model.score("the cat")
    )
    assert model.next_token_probabilities([ids]).argmax() == len(tokens) - 1


def test_ids_count_as_their_text_does(pieces):
    expected = all_counts(subword_store(pieces))
    ids = pieces.encode(LINES[:200])
    assert all_counts(subword_store(pieces, map(np.array, ids))) == expected
    from_file = subword_store(pieces, [])
    records = "\n".join(json.dumps({"ids": [1, *row, 2]}) for row in ids)
    from_file.ingest_files(write("ids.jsonl", records), field="ids")
    assert all_counts(from_file) == expected
    for model in KneserNey(from_file), KneserNey(from_file).freeze():
        assert model.score_many(ids[:5]) == approx(model.score_many(LINES[:5]))
        assert model.advance(model.start(), ids[0][0])[0] == approx(
            model.score(ids[0][:1], eos=False)
        )
        for stranger in 40, -100:
            with pytest.raises(InputError, match=f"no token id {stranger}"):
                model.score_many([np.array([5, stranger])])


def test_the_matrix_of_next_tokens(pieces):
    live = KneserNey(subword_store(pieces, ["the cat sat", "the 猫 ran"]))
    contexts = ["", "the", "the cat sat", pieces.encode("the cat"), "the cat\nthe"]
    for model in live, live.freeze(), Mixture([live.freeze(), KneserNey(subword_store(pieces))]):
        matrix = model.next_token_probabilities(contexts, 48)
        assert matrix.shape == (5, 48) and matrix.sum(axis=1) == approx(1, abs=1e-5)
        assert not matrix[:, 40:].any() and not matrix[:, pieces.bos_id()].any()
        assert matrix[:, 2:40].all() and (matrix[1] == matrix[4]).all()
        for number in {*pieces.encode("the cat sat"), pieces.eos_id()}:
            assert matrix[1, number] == approx(model.prob(number, "<s> the"), rel=1e-5)


@pytest.mark.slow
def test_a_store_of_bare_ids():
    model = KneserNey(memory_store(np.array([[0, 7, 3], [0, 7, 5]], np.uint16), 3))
    assert (
        model.score(np.array([0, 7])) == model.score("0 7") == approx(model.freeze().score([0, 7]))
    )
    matrix = model.next_token_probabilities(np.array([[0, 7], [9, 0]]), 12, end_id=9)
    assert matrix.sum(axis=1) == approx(1)
    assert matrix[0, [3, 9]] == approx([model.prob(word, "0 7") for word in ("3", "</s>")])
    assert matrix[1, 7] == approx(model.prob(7, "<s> 0"))
    with pytest.raises(OptionError, match="there are 8 ids"):
        model.next_token_probabilities([[0]], 4)
    with pytest.raises(OptionError, match="no ids"):
        KneserNey(memory_store(["a b"])).next_token_probabilities(["a"])


def test_what_cannot_be_done_is_refused_briefly(pieces):
    Store.create("m.db", subwords=pieces).close()
    other = KneserNey(subword_store(byte_pairs()[0]))
    for attempt in [
        *(lambda bad=bad: Store.create("new.db", subwords=bad) for bad in ("missing", 3)),
        *(
            lambda bad=bad: Store.create("new.db", subwords=write("x", bad))
            for bad in ("", "a", "{}")
        ),
        lambda: Store.create("new.db", tokenizer="subwords"),
        lambda: Store.create("new.db", tokenizer="chars", subwords=pieces),
        lambda: Store.create("m.db", exist_ok=True, subwords="tokenizer.json"),
        lambda: Mixture([other, KneserNey(subword_store(pieces))]),
        lambda: other.complete("the c"),
    ]:
        with pytest.raises(OptionError) as caught:
            attempt()
        assert len(str(caught.value)) < 300
    assert not Path("new.db").exists()

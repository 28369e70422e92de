"""Telling prose from lines, and finding its sentences."""

import io
import tarfile
import textwrap
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import all_counts, memory_store, write

from ngramstore import KneserNey, Store, read_lines
from ngramstore.text.tokenizers import Tokenizer

SPEECHES = Path(__file__).resolve().parents[3] / "shared" / "corpora" / "speeches.tar.gz"
SENTENCES = [
    "The ferry left the harbour long before any of the passengers had found a seat.",
    "Was Mr. Ruiz among them?",
    "Nobody on the quay had thought to ask, and the captain kept no list of names.",
    "By noon the coast was out of sight.",
] * 5
PARAGRAPH = " ".join(SENTENCES)
WRAPPED = textwrap.fill(PARAGRAPH, 60)


def by_lines(text):
    return memory_store(text, 3, tokenizer="words", sentences="lines")


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        WRAPPED,
        "\ufeff" + WRAPPED.replace("\n", " \r\n"),
        textwrap.indent(WRAPPED, "    "),
        "\n".join(textwrap.fill(sentence, 40) for sentence in SENTENCES),
        PARAGRAPH,
        "\n".join(" ".join(SENTENCES[at : at + 4]) for at in range(0, 20, 4)),
        "\n".join(SENTENCES),
    ],
    ids=["wrapped", "windows", "indented", "folded", "one line", "paragraphs", "lines"],
)
def test_any_layout_gives_the_same_sentences(text):
    path, expected = write("t.txt", text), by_lines(SENTENCES)
    with Store.create(":memory:") as store:
        store.ingest_files(path)
        assert all_counts(store) == all_counts(expected)
        logprob = pytest.approx(KneserNey(expected).evaluate(SENTENCES).logprob, rel=1e-5)
        for model in (KneserNey(store), KneserNey(store).freeze()):
            assert model.evaluate(read_lines(path)).logprob == logprob
            assert model.evaluate(SENTENCES).logprob == logprob
            assert model.score(text) == logprob
    for same in (text, [text], io.StringIO(text), read_lines(path)):
        assert all_counts(memory_store(same, 3, tokenizer="words")) == all_counts(expected)


@pytest.mark.parametrize(
    "lines",
    [
        [*SENTENCES, "Stop. Wait for me.", "A title", "and a fragment"],
        [sentence.lower().strip(".") for sentence in SENTENCES[::2]] * 3 + ["is it?"],
        ["The U . S . Has said so . He left .", "it rained .", "we left ."] * 9,
        [f"2020-01-{day} 10:00 the backup of the home folder ended" for day in range(10, 30)],
        ["The tide goes out beneath the moon,", "And leaves the boats upon the sand."] * 9,
        ["apples", "pears", "ripe plums", "figs."],
    ],
    ids=["sentences", "transcript", "tokenised", "log", "verse", "list"],
)
def test_lines_are_left_so(lines):
    path = write("t.txt", "\n".join(lines))
    with Store.create(":memory:") as store:
        assert store.ingest_files(path).sentences == len(lines)
        for model in (KneserNey(store), KneserNey(store).freeze()):
            assert model.evaluate(read_lines(path)).sentences == len(lines)


@pytest.mark.parametrize("options", [{"tokenizer": "whitespace"}, {"sentences": "lines"}])
def test_lines_can_be_insisted_on(options):
    with Store.create(":memory:", **options) as store:
        assert store.ingest_files(write("t.txt", WRAPPED)).sentences == WRAPPED.count("\n") + 1
        assert store.ingest([PARAGRAPH]).sentences == 1


@pytest.mark.skipif(not SPEECHES.exists(), reason="needs ../shared")
def test_real_speeches_are_prose():
    with tarfile.open(SPEECHES) as archive:
        texts = [archive.extractfile(one).read() for one in archive if one.isfile()]
    assert {Tokenizer().for_text(text.decode("latin-1")).sentences for text in texts} == {"prose"}


@pytest.mark.parametrize(
    "sentences",
    [
        ["--Mr. Knightley came.", "_Mrs._ Weston did not."],
        ['She said, "It is late.', "We must go!", 'Oh! how dark it is."', '"Yes," said Ann.'],
        ["“Go!” he said.", "“Why?” Ann asked.", "‘It is John’s.", "Take it.’"],
        ["Il dit : « Viens ici.", "Il pleut. »", "« Non. »"],
        ["他说：“我们走。", "好吗？”", "她笑了。"],
    ],
)
def test_sentences_in_quotations(sentences):
    found = Tokenizer().found_sentences(" ".join(sentences))
    assert list(map(str.strip, found.split("\n"))) == sentences


def test_a_three_letter_code_names_the_same_language():
    store = memory_store("Am 3. Mai kam er. Gut.", tokenizer="words", language="deu")
    assert (store.info().language, store.info().sentences) == ("de", 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("broken", "whole"),
    [
        ("capa-\nbilities", "capabilities"),
        ("capa\u00ad\r\n  bilities", "capabilities"),
        ("well-\nknown", "well-known"),
        ("self-\nish", "selfish"),
        ("Anglo-\nSaxon", "Anglo-Saxon"),
        ("mother-in-\nlaw", "mother-in-law"),
        ("3-\nfold", "3-fold"),
        ("pre-\nand post-war", "pre- and post-war"),
    ],
)
def test_words_broken_at_a_line_end(broken, whole):
    text = "The report has a word or two on {} and then it ends."
    with Store.create(":memory:") as store:
        store.ingest_files(write("t.txt", text.format(broken)))
        assert all_counts(store) == all_counts(by_lines(text.format(whole)))


@given(
    st.lists(st.sampled_from(["capa-\n", "bilities ", "well-", "\n", "It ends. ", "in-", "law "])),
    st.integers(1, 30),
)
def test_mending_ignores_where_chunks_end(parts, size):
    text = "".join(parts)
    chunks = [text[start : start + size] for start in range(0, len(text), size)]
    assert "".join(Tokenizer().sentence_lines(chunks)) == "".join(
        Tokenizer().sentence_lines([text])
    )


@pytest.mark.parametrize(
    ("text", "starts"),
    [("It rained. We", [0, 11]), ("Ask Mr. ", [0]), ("घर है। ", [0, 7]), (" a\r\nb", [1, 4])],
)
def test_sentence_starts(text, starts):
    assert Tokenizer().sentence_starts(text) == starts


@pytest.fixture(scope="module")
def models():
    model = KneserNey(memory_store([*SENTENCES, "好。É"], 3, tokenizer="words"))
    return model, model.freeze()


@pytest.mark.slow
@given(
    st.lists(
        st.lists(st.sampled_from([*'.?  \n"”É好。।\x01\xa0', "The", "ferry", "Mr"])).map("".join),
        min_size=1,
    )
)
def test_frozen_models_split_strings_as_live_ones_do(models, items):
    live, frozen = models
    expected = pytest.approx(list(live.score_many(items)), rel=1e-4)
    assert list(frozen.score_many(items)) == expected
    assert list(map(frozen.score, items)) == expected


def test_one_long_wrapped_sentence_is_one():
    sentence = f"We rowed {'past the mill and under the bridge, ' * 8}and so home."
    with Store.create(":memory:") as store:
        assert store.ingest([textwrap.fill(sentence, 40)]).sentences == 1

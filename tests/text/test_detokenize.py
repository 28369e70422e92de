import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CORPORA

from ngramstore import InputError, Store


def new_store(**options):
    return Store.create(":memory:", **options)


@pytest.fixture(scope="module")
def default():
    return new_store()


@pytest.mark.parametrize(
    "text",
    [
        "“Well,” said Ann (twice), it costs $5!",
        '"Well," said Ann, "it\'s the boys\' turn."',
        "'Go,' she said. 'Now.'",
        'Go home," he said.',
        "It is 5% of £3.50, or 20 €; and/or 30°C...",
        "Wait... what?! [sic] a—b, C++ & C#, #tag @name",
        "He is 6' 2\" tall.",
        "Il voit (l'école) qu'il aime aujourd'hui.",
        "¿Qué hora es? ¡Vamos, «ya»!",
        "„Geh“, sagte er.",
        "「我们坐船回家。」他说：“好！”",
        "私はiPhone 15を買った。",
        "ฉันกินข้าว",
        "안녕하세요, 세계!",
        "نعم، شكرا؟",
        "यह घर है। वह बड़ा है।",
        "",
    ],
)
def test_text_comes_back_as_it_was_written(default, text):
    assert default.detokenize(default.tokenize(text)) == text


def test_french_keeps_its_spaces():
    store, text = new_store(language="fr"), "Il dit : « C'est l'heure ! » Quoi ? 5 %, 20 €."
    assert store.detokenize(store.tokenize(text)) == text


def test_other_tokenizers():
    assert new_store(tokenizer="whitespace").detokenize(["a", ",", "b"]) == "a , b"
    assert new_store(tokenizer="chars").detokenize(["a", ",", " ", "b"]) == "a, b"
    assert new_store(drop="punctuation").detokenize(["a", ",", "b"]) == "a, b"


@given(
    st.lists(st.sampled_from([*"a35.,:/-$#@'\"()船。", "it", "<unk>", "...", "U.S."]), max_size=8)
)
def test_tokens_never_run_into_one(default, tokens):
    assert default.tokenize(default.detokenize(tokens)) == tokens


@pytest.mark.parametrize("given", ["a b", [1], [""], None])
def test_only_tokens_are_taken(default, given):
    with pytest.raises(InputError):
        default.detokenize(given)


@pytest.mark.slow
@pytest.mark.skipif(not CORPORA.exists(), reason="needs the corpora")
def test_real_paragraphs(default):
    with tarfile.open(CORPORA / "speeches.tar.gz") as archive:
        names = [name for name in archive.getnames() if name.startswith("inaugural/18")]
        text = b"\n".join(archive.extractfile(name).read() for name in names).decode()
    # Some speeches have spaces round a dash and some have none.
    lines = [" ".join(line.split()) for line in text.splitlines() if line and "--" not in line]
    same = [default.detokenize(default.tokenize(line)) == line for line in lines]
    assert sum(same) > 0.95 * len(same) > 300

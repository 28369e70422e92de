import random
import unicodedata

import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from support import T_BIGRAMS, all_counts, memory_store

from ngramstore import KneserNey
from ngramstore.text.tokenizers import Tokenizer


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("freedom, (and) «more»!", "freedom , ( and ) « more » !"),
        ("it's l’homme 'quoted' well-known", "it's l' homme ' quoted ' well-known"),
        ("3.5, 1,000 at 12:30. $5", "3.5 , 1,000 at 12:30 . $ 5"),
        ("see https://a.org/x?y=1&z=2#f.", "see https://a.org/x?y=1&z=2#f ."),
        ("(www.a.org/b_(c)), me@a.org;", "( www.a.org/b_(c) ) , me@a.org ;"),
        ("The U.S. won... well--no", "The U.S. won ... well -- no"),
        ("_very_ snake_case", "very snake_case"),
        ("¿Qué? नमस्ते। می\u200cخواهم، שָׁלוֹם", "¿ Qué ? नमस्ते । می\u200cخواهم ، שָׁלוֹם"),
        ("你好，世界。", "你 好 ， 世 界 。"),
        ("ok👍🏽👨\u200d👩\u200d👧", "ok 👍🏽 👨\u200d👩\u200d👧"),
        ("\x1b[1;32mgreen\x1b[0m text", "green text"),
        ("co\u00adop a\u200bb", "coop a b"),
        ("<unk> <UNK> a<s>b", "<unk> <unk> a < s > b"),
    ],
)
def test_words(text, tokens):
    with memory_store(text, 1, tokenizer="words", sentences="lines") as store:
        assert store.tokenize(text) == tokens.split()
        assert all_counts(store) == reference.count_ngrams([tokens.split()], 1)


def test_accents_are_one_word_however_they_are_composed():
    decomposed = unicodedata.normalize("NFD", "café")
    with memory_store(["café", decomposed, [decomposed]], tokenizer="words") as store:
        assert store.count("café") == store.count(decomposed) == store.count([decomposed]) == 3


def test_whitespace_changes_no_token():
    tokens = ["#x", "%", "_", "it's", "007", "7", "nan", "a<s>b", "A,", "e\u0301", "é", "';--"]
    with memory_store(" ".join(tokens)) as store:
        assert all_counts(store) == reference.count_ngrams([tokens], 2)
        assert store.count("7") == 1


def test_lowercase_applies_to_every_ingest_and_query():
    with memory_store(["A b", ["a", "C"]], lowercase=True) as store:
        assert dict(store.ngrams(2)) == T_BIGRAMS
        assert KneserNey(store).prob("B", ["A"]) == pytest.approx(0.35)


@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
def test_marks(tokenizer):
    def counts(text):
        return dict(memory_store(text, tokenizer=tokenizer).ngrams(2))

    assert counts("<s> a b </s>\na c\n") == counts([["<s>", "a", "b", "</s>"], "a c"]) == T_BIGRAMS
    assert counts("a </s> b") == counts("<s> a </s> <s> b </s>") == counts(["a", "b"])
    assert counts(["a <unk>", "a <UNK>", ["a", "<UNK>"]])["a", "<unk>"] == 3


def test_only_line_feeds_and_returns_end_a_sentence():
    with memory_store("a\u00a0b\x0bc\u2028d\n") as store:
        assert all_counts(store) == reference.count_ngrams([list("abcd")], 2)
        assert KneserNey(store).evaluate(["a\u00a0b\x0bc\u2028d"]).tokens == 5


def test_ready_tokens_are_not_split():
    tokens = ["New York", " ", "\n", "e.g.,"]
    with memory_store([tokens], tokenizer="words") as store:
        assert all_counts(store) == reference.count_ngrams([tokens], 2)


awkward = st.text("aB1é\u0301Σ.,'-<>/ \t\x0b\u00a0\u200b\ufeff\x01😀’`_#ﬁ好", max_size=30)


@pytest.mark.slow
@given(st.lists(awkward, max_size=12), st.sampled_from(["words", "whitespace"]), st.booleans())
def test_ingest_splits_as_queries_do(lines, tokenizer, lowercase):
    with memory_store(lines, tokenizer=tokenizer, lowercase=lowercase, sentences="lines") as store:
        tokenised = filter(None, map(store.tokenize, lines))
        assert all_counts(store) == reference.count_ngrams(tokenised, 2)


def test_long_words_that_share_their_ends_stay_apart():
    words = [f"{n:05}{'x' * length}" for n in range(3000) for length in (3, 8, 20)]
    with memory_store([" ".join(words)] * 2, 1) as store:
        assert all_counts(store) == reference.count_ngrams([words] * 2, 1)


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"lowercase": True, "map_digits": True}], ids=str)
def test_lone_characters_keep_their_tokens_in_any_order(options):
    tokenizer = Tokenizer("chars", **options)
    points = [*range(1, 0x3200), *range(0xAC00, 0xAC40), *range(0x1F1E0, 0x1F500)]
    lone = [(c, token) for c in map(chr, points) if (token := tokenizer.lone_token(c))]
    assert {"a", "é", "あ", "가", "👍"} <= dict(lone).keys()
    for seed in range(20):
        random.Random(seed).shuffle(lone)
        characters, tokens = zip(*lone, strict=True)
        assert tokenizer.split("".join(characters)) == list(tokens)

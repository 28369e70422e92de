"""The rules that make one word of what people type in several ways."""

import sys

import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from support import all_counts, memory_store, write

from ngramstore import FrozenModel, KneserNey, OptionError, Store
from ngramstore.text.tokenizers import Tokenizer

# Each rule, a text, and its tokens with the rule and without.
CASES = [
    ("apostrophes", "don’t donʼt don´t", "don't don't don't", "don’t donʼt don ´ t"),
    ("ligatures", "ﬁrst ﻻ", "first لا", "ﬁrst ﻻ"),
    ("directions", "\u202ba\u202c \u2068b\u2069", "a b", "\u202b a \u202c \u2068 b \u2069"),
    ("elisions", "l'école qu’il un'ora", "l' école qu' il un' ora", "l'école qu'il un'ora"),
    ("characters", "坐船3次 ง่าย 한국", "坐 船 3 次 ง่ า ย 한국", "坐船3次 ง่าย 한국"),
    ("symbols", "#sail @river C++ C#.", "#sail @river C++ C# .", "# sail @ river C + + C # ."),
    ("emphasis", "_very good_, _ a_b", "very good , _ a_b", "_ very good _ , _ a_b"),
    ("acronyms", 'בחו"ל "כן"', 'בחו"ל " כן "', 'בחו " ל " כן "'),
]  # fmt: skip


@pytest.mark.slow
@pytest.mark.parametrize(("rule", "text", "on", "off"), CASES)
def test_a_rule_is_on_by_default_and_stays_as_it_was_chosen(rule, text, on, off):
    for name, options, tokens in [("on", {}, on), ("off", {"rules": f"no-{rule}"}, off)]:
        Store.create(name, 2, **options).close()
        with Store.open(name) as store:
            store.ingest_files(write(f"{name}.txt", text))
            assert store.tokenize(text) == tokens.split()
            assert all_counts(store) == reference.count_ngrams([tokens.split()], 2)
            model = KneserNey(store)
            model.freeze().save(f"{name}.frozen")
            expected = pytest.approx(model.score(tokens.split()), abs=1e-4)
            assert FrozenModel.load(f"{name}.frozen").score(text) == expected


@pytest.mark.parametrize(
    "word", ["aujourd'hui", "it's", "O'Brien", "o'clock", "c'mon", "a@b.org", "col·lega"]
)
def test_these_stay_whole(word):
    assert Tokenizer().tokens(f"'{word}'") == ["'", word, "'"]


def test_an_elided_word_can_be_asked_for():
    with memory_store("Il voit l’école et l'avion.", tokenizer="words") as store:
        assert [store.count(text) for text in ("école", "l'", "l’avion")] == [1, 2, 1]


@pytest.mark.slow
@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
@pytest.mark.parametrize("language", ["tr", "tur", "az-Latn"])
def test_case_follows_the_language(tokenizer, language):
    options = {"tokenizer": tokenizer, "lowercase": True, "language": language}
    with memory_store("İyi iyi Işık ışık", **options) as store:
        assert (store.info().words, store.count("İYİ"), store.count("IŞIK")) == (2, 2, 2)
    assert Tokenizer(tokenizer, True).tokens("IT") == ["it"]


def test_imported_counts_are_spelled_as_queries_are():
    with Store.create(":memory:", 1) as store:
        store.import_counts(write("c.txt", "don’t\t3\ndon't\t4\nﬁrst\t2\n"))
        assert (store.count("don’t"), store.count("first")) == (7, 2)


@pytest.mark.slow
def test_an_arpa_models_words_are_not_split():
    with memory_store(["l'école 坐船 #a"], tokenizer="whitespace") as store:
        KneserNey(store).freeze().to_arpa("m.arpa")
    model = FrozenModel.from_arpa("m.arpa", "words")
    assert model.score("l’école 坐船 #a") == model.score(["l'école", "坐船", "#a"])


def test_icu_finds_words():
    pytest.importorskip("icu4py")
    with memory_store(
        "我们坐船回家。他们明天也要坐船回\n家。L’ami 也来了。", tokenizer="icu"
    ) as store:
        assert store.tokenize("我们坐船回家。") == ["我们", "坐船", "回家", "。"]
        assert [store.count(text) for text in ("回家", "ami", "</s>")] == [2, 1, 3]


def test_icu_names_its_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "icu4py.breakers", None)
    with pytest.raises(OptionError, match=r"ngramstore\[icu\]"):
        Store.create(tmp_path / "s.db", tokenizer="icu", language="km")
    assert not (tmp_path / "s.db").exists()


def test_spans_point_at_what_was_typed():
    text = "L’Été \x1b[1mﬁn\u00ade\x1b[0m, cafe\u0301 坐船"
    spans = Tokenizer(lowercase=True).spans(text)
    assert [span.token for span in spans] == ["l'", "été", "fine", ",", "café", "坐", "船"]
    typed = ["L’", "Été", "ﬁn\u00ade", ",", "cafe\u0301", "坐", "船"]
    assert [text[start:end] for _, start, end in spans] == typed


@given(
    st.lists(st.sampled_from([*"aBİΣ1.,'’´_#ﬁ好 \n\u00ad\u202b", "l'", "um", " <UNK> "])).map(
        "".join
    ),
    st.sampled_from([{}, {"lowercase": True, "map_digits": True}, {"drop": "fillers,punctuation"}]),
)
def test_spans_are_the_tokens_in_order(text, options):
    tokenizer = Tokenizer(**options)
    spans = tokenizer.spans(text)
    assert [span.token for span in spans] == tokenizer.tokens(text)
    edges = [edge for span in spans for edge in span[1:]]
    assert edges == sorted(edges)
    assert all(span.start < span.end for span in spans)

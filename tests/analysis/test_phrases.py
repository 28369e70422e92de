"""Phrases, patterns and word lists are read by the store's tokenizer."""

import csv
import io

import pytest
from support import memory_store, write, zipf_corpus

from ngramstore import InputError, OptionError, Store

TEXT = ["I don’t row.", "Il voit l'école et qu'il dort.", "我们坐船回家。", "他们坐车回家。"]


@pytest.fixture(scope="module")
def kept():
    store = Store.create(":memory:", order=2)
    store.ingest(TEXT, source="text")
    return store


def words(rows):
    return {" ".join(row.ngram) for row in rows}


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("don’*", {"don't"}),
        ("l’*", {"l' école"}),
        ("l'éc*", {"l' école"}),
        ("坐*", {"坐 船", "坐 车"}),
        ("*们", {"我 们", "他 们"}),
    ],
)
def test_patterns(kept, pattern, found):
    assert words(kept.top(pattern=pattern)) == found


def test_stop_words(kept):
    left = words(kept.top(limit=None, stop_words=["DON’T", "qu", "l'école", "我们"]))
    assert words(kept.top(limit=None)) - left == {"don't", "qu'", "l'", "école", "我", "们"}


def test_letter_case_in_turkish():
    store = memory_store(["İyi iyi Işık ışık var"], tokenizer="words", language="tr")
    assert words(store.top(stop_words=["iyi", "ışık"])) == {"var"}
    assert store.top(limit=2, ignore_case=True) == [(("iyi",), 2), (("ışık",), 2)]
    assert store.top(pattern="IŞ*", ignore_case=True) == [(("ışık",), 2)]
    assert store.after("İYİ", ignore_case=True) == [("iyi", 1, 0.5), ("ışık", 1, 0.5)]


def test_a_vocabulary_lists_the_tokens_of_its_words():
    store = Store.create(":memory:", vocabulary=["don’t", "l'école", "坐船"])
    store.ingest(["don't l’école 坐船 other"])
    assert [store.count(text) for text in ("don't", "l'école", "坐船", "<unk>")] == [1, 1, 1, 1]


def test_a_phrase_without_spaces_may_be_of_any_length(kept):
    assert [kept.count(text) for text in ("坐船", "坐船回家", "回家。", "船回家了")] == [1, 1, 2, 0]
    assert kept.before("回家") == [("船", 1, 0.5), ("车", 1, 0.5)]


@pytest.mark.slow
@pytest.mark.parametrize("ignore_case", [False, True])
def test_the_kept_text_answers_as_a_higher_order_does(ignore_case):
    text = [[word.upper() if word == "w1" else word for word in s] for s in zipf_corpus(1, 60, 3)]
    low, high = Store.create(":memory:", order=2), memory_store(text, 4, tokenizer="words")
    low.ingest(text, source="text")
    for phrase, count in high.ngrams(3):
        assert low.count(phrase) == count
        for side in (Store.before, Store.after):
            expected = side(high, phrase, ignore_case=ignore_case)
            assert side(low, phrase, ignore_case=ignore_case) == expected


def test_a_long_phrase_is_not_counted_in_part_of_the_text():
    store = memory_store(["a b c"])
    with pytest.raises(InputError, match=r"from 1 to 2.*there is none"):
        store.count("a b c")
    store.ingest(["a b c"], source="kept")
    with pytest.raises(InputError, match="lacks 3 of the tokens"):
        store.count("a b c")
    with pytest.raises(OptionError, match="lacks 3 of the tokens"):
        store.after("a b")


@pytest.mark.slow
def test_phrases_are_shown_as_people_write_them(cli):
    cli("ingest", "t.db", write("t.txt", "我们坐船回家。\n“Well,” said Ann (twice).\n"))
    assert cli("concordance", "t.db", "坐船").split()[-3:] == ["我们", "坐船", "回家。"]
    assert cli("top", "t.db", "坐*").split()[-2:] == ["坐船", "1"]
    _, row = csv.reader(io.StringIO(cli("concordance", "t.db", "said", "--csv")))
    assert row[2:] == ["“Well,”", "said", "Ann (twice)."]


@pytest.mark.slow
def test_several_labels_and_stop_lists_are_all_used(cli):
    with Store.create("r.db") as store:
        for label, text in {"5": "great great", "1": "awful awful", "3": "fine fine"}.items():
            store.ingest([f"it was {text}"], source=label, corpus=label)
        with pytest.raises(OptionError, match="label '7'"):
            store.keywords(corpus=["5", "7"])
    asked = "keywords", "r.db", "--corpus", "5", "--corpus", "1"
    assert {"great", "awful"} <= set(cli(*asked).split())
    lists = "--stop-words", write("a.txt", "great"), "--stop-words", write("b.txt", "x,awful,y")
    assert not {"great", "awful", "fine"} & set(cli(*asked, *lists).split())
    commented = write("c.txt", "# great words\r\nawful | not great\r\n")
    assert {"great", "awful"} & set(cli(*asked, "--stop-words", commented).split()) == {"great"}

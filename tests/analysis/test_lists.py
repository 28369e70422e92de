"""`top`, `collocations` and `keywords`, against plain counting, NLTK and the published formulas."""

import json
import math
import pickle
import random
import re
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from functools import partial

import pytest
from nltk import collocations as nltk
from pytest import approx
from support import ROOT, memory_store, write, zipf_corpus

from ngramstore import NgramStoreError, Store
from ngramstore.analysis.lists import association, ranking, stored_counts, text_counts
from ngramstore.runtime.memory import Budget

WORDS = ["a", "A", "b", "B", "ab", "Ab", "AB", "ba", "é", "É", ",", "<unk>"]
# Each piece of a pattern, and a regular expression for its words, each with a space after it.
ANY = r"(?:(?!<)\S+ )"
PIECES = {
    "*": ANY,
    "a": "a ",
    "a*": r"a\S* ",
    "*b": r"\S*b ",
    "é|B": "(?:é|B) ",
    "/[ab]{2}/": "[ab]{2} ",
    "(a b|,)": "(?:a b|,) ",
}
GAPS = {"*{0,1}": ANY + "?", "*{1,3}": ANY + "{1,3}"}


def make_documents(seed):
    chance = random.Random(seed)
    weights = [chance.random() ** 2 + 0.05 for _ in WORDS]
    return [
        [
            chance.choices(WORDS, weights, k=chance.randint(1, 9))
            for _ in range(chance.randint(1, 6))
        ]
        for _ in range(25)
    ]


def store_of(documents, order=3):
    store = Store.create(":memory:", order=order, tokenizer="whitespace")
    for number, sentences in enumerate(documents):
        store.ingest(sentences, f"d{number:02}")
    return store


def sentences_of(documents, ignore_case=False):
    fold = str.lower if ignore_case else str
    return [list(map(fold, words)) for sentences in documents for words in sentences]


def ngrams(sentences, n):
    return Counter(tuple(s[at : at + n]) for s in sentences for at in range(len(s) - n + 1))


def plain_top(documents, matches, least=1, min_documents=1):
    counts, spread = Counter(), Counter()
    for document in documents:
        found = Counter(matches(document))
        counts.update(found)
        spread.update(found.keys())
    rows = [(ngram, count, spread[ngram]) for ngram, count in counts.items()]
    rows = [row for row in rows if row[1] >= least and row[2] >= min_documents]
    return sorted(rows, key=lambda row: (-row[1], row[0]))


def shortest_matches(expression, sentences):
    for words in sentences:
        for start in range(len(words)):
            spans = (words[start:end] for end in range(start + 1, len(words) + 1))
            fitting = (span for span in spans if expression.fullmatch(" ".join([*span, ""])))
            if span := next(fitting, None):
                yield tuple(span)


@pytest.fixture(params=["whole", "in small parts"])
def parts(request, monkeypatch):
    if request.param != "whole":
        monkeypatch.setattr(Budget, "block_size", lambda *_: 61)
        monkeypatch.setattr(stored_counts, "_FIRST_PAGE", 3)
        monkeypatch.setattr(stored_counts, "_MOST_SOUGHT", 2)
        monkeypatch.setattr(stored_counts, "_FEW_WORDS", 0)
        monkeypatch.setattr(text_counts, "_MOST_BUCKETS", 64)
        monkeypatch.setattr(text_counts, "_FEW_BUCKETS", 64)
        monkeypatch.setattr(text_counts, "_BUCKETS_A_ROW", 1)
        monkeypatch.setattr(ranking, "_MOST_TIED", 0)
        monkeypatch.setattr(association, "_TRIPLE_BYTES", 1 << 24)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_the_top_of_a_pattern_equals_a_plain_search(seed, parts):
    chance, documents = random.Random(seed), make_documents(seed)
    store, counted = store_of(documents), memory_store(sentences_of(documents), 7)
    listed = 0
    for _ in range(24):
        pieces = chance.choices(list(PIECES), k=chance.randint(1, 3))
        if len(pieces) == 2 and chance.random() < 0.6:
            pieces.insert(1, chance.choice(list(GAPS)))
        pattern, ignore_case = " ".join(pieces), chance.random() < 0.5
        expression = re.compile("".join(map((PIECES | GAPS).get, pieces)), re.I * ignore_case)
        limit, least, spread = (chance.choice(x) for x in ([1, 4, None], [1, 1, 3], [1, 1, 2]))

        def matches(document, expression=expression, ignore_case=ignore_case):
            return shortest_matches(expression, sentences_of([document], ignore_case))

        options = {"limit": limit, "min_count": least, "ignore_case": ignore_case}
        found = store.top(pattern=pattern, min_documents=spread, **options)
        expected = plain_top(documents, matches, least, spread)
        assert [(*row, row.documents) for row in found] == expected[:limit], (pattern, options)
        if spread == 1:
            assert counted.top(pattern=pattern, **options) == found, (pattern, options)
        if (limit, least, spread) == (None, 1, 1):
            total = store.count(pattern, pattern=True, ignore_case=ignore_case)
            assert sum(row.count for row in found) == total
        listed += bool(found)
    assert listed > 15


@pytest.mark.slow
@pytest.mark.parametrize("ignore_case", [False, True])
def test_the_top_of_any_order_with_marks_and_stop_words(ignore_case, parts):
    documents = make_documents(5)
    store = store_of(documents, 2)
    for n, limit, spread in [(1, None, 1), (1, 3, 9), (2, 9, 1), (3, None, 2), (6, 5, 1)]:

        def matches(document, n=n):
            marked = [["<s>", *words, "</s>"] for words in sentences_of([document], ignore_case)]
            every = ngrams(marked, n).elements()
            return (ngram for ngram in every if not {"b", "B", ","} & {*ngram})

        options = {"stop_words": ["b"], "punctuation": False, "ignore_case": ignore_case}
        found = store.top(n, limit=limit, min_documents=spread, marks=True, **options)
        expected = plain_top(documents, matches, 1, spread)[:limit]
        assert [(*row, row.documents) for row in found] == expected != []


def test_an_order_picks_one_length_of_a_gap():
    store = store_of([["as far as", "as very far as", "as as as"]])
    assert store.top(3, "as *{0,2} as") == [(("as", "far", "as"), 1)]
    with pytest.raises(NgramStoreError, match="2 or 3 or 4 words"):
        store.top(5, "as *{0,2} as")


def test_a_weighted_record_is_one_document():
    store = Store.create(":memory:", order=2)
    records = [{"text": "a b c", "n": 4}, {"text": "a b c", "n": 1}, {"text": "a b c", "n": 0}]
    store.ingest_documents(records, field="text", weight_field="n")
    for n in (1, 2, 3):
        assert {(row.count, row.documents) for row in store.top(n)} == {(5, 2)}


def test_rows_are_still_pairs():
    (row,) = pickle.loads(pickle.dumps(store_of([["a b"], ["a b"]]).top(2)))
    ngram, count = row
    assert (row, row.documents) == ((ngram, count), 2) == ((("a", "b"), 2), 2)


def test_what_needs_the_text_is_refused_if_some_was_not_kept():
    store = store_of([["a b c d"]])
    store.ingest(["a b c d"])
    assert [(row.count, row.documents) for row in store.top(3, ignore_case=True)] == [(2, None)] * 2
    for call in (
        lambda: store.top(4),
        lambda: store.top(pattern="a *{0,2} d"),
        lambda: store.top(min_documents=2),
        lambda: store.keywords(store_of([["a b c e"]]), order=4),
    ):
        with pytest.raises(NgramStoreError, match="lacks 4 of the tokens"):
            call()
    assert store.top(4, where="tokens > 0") == [(("a", "b", "c", "d"), 1)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda store: store.top(0), "from 1 to 128"),
        (lambda store: store.top(pattern=" "), "has 0 words"),
        (lambda store: store.top(min_documents=-1), "number of documents"),
        (lambda store: store.top(memory=5), "16M"),
        (lambda store: store.collocations(order=4), "2 or 3 words"),
        (lambda store: store.collocations(pattern="a *{0,1} b"), "2 or 3 words"),
        (lambda store: store.collocations("logdice"), "log-dice"),
        (lambda store: store.keywords(store, order=9), "no sentence of 9 tokens"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(NgramStoreError, match=message):
        call(store_of([["a b c"]]))


def test_an_empty_store_and_an_empty_list():
    empty, store = Store.create(":memory:", order=3), store_of([["a b c"]])
    for ignore_case in (False, True):
        assert empty.top(3, ignore_case=ignore_case) == empty.collocations(order=3) == []
        assert store.top(2, limit=0, ignore_case=ignore_case) == store.top(9) == []


def test_ignoring_case_follows_later_text():
    store = memory_store(["the cat"])
    assert store.top(limit=1, ignore_case=True) == [(("cat",), 1)]
    store.ingest(["The"])
    assert store.top(limit=1, ignore_case=True) == [(("the",), 2)]


def dice(count, *margins):
    *_, words, _ = margins
    return len(words) * count / sum(words)


def nltk_scores(sentences, n, measure):
    finder = (nltk.BigramCollocationFinder, nltk.TrigramCollocationFinder)[n - 2]
    theirs = (nltk.BigramAssocMeasures, nltk.TrigramAssocMeasures)[n - 2]
    formula = {
        "log-likelihood": theirs.likelihood_ratio,
        "pmi": theirs.pmi,
        "t-score": theirs.student_t,
        "dice": getattr(theirs, "dice", dice),
        "log-dice": lambda *margins: 14 + math.log2(dice(*margins)),
    }[measure]
    found = finder.from_documents(sentences)
    found.apply_freq_filter(3)
    return dict(found.score_ngrams(formula))


def mixed_case(seed, size):
    chance = random.Random(seed)
    text = zipf_corpus(seed, size, 40)
    return [[chance.choice([word, word, word.upper()]) for word in words] for words in text]


@pytest.mark.slow
@pytest.mark.parametrize("n", [2, 3])
@pytest.mark.parametrize("ignore_case", [False, True])
def test_collocations_equal_nltks_and_the_published_dice(n, ignore_case, parts):
    text = mixed_case(n, 300) + [["x", "Y", "z"], ["X", "y", "z"]] * 9
    stores = memory_store(text, 3), store_of([text], 1)
    for measure in ("log-likelihood", "pmi", "t-score", "dice", "log-dice"):
        expected = nltk_scores(sentences_of([text], ignore_case), n, measure)
        options = {"min_count": 3, "ignore_case": ignore_case}
        for store in stores:
            found = store.collocations(measure, order=n, limit=None, **options)
            assert {row.ngram: row.score for row in found} == approx(expected, abs=1e-8)
            assert store.collocations(measure, order=n, limit=4, **options) == found[:4]
        scores = [row.score for row in found if row.count >= row.expected]
        assert scores == sorted(scores, reverse=True)
    after = stores[0].collocations(measure, " ".join(["w0", *"*" * (n - 1)]), limit=None, **options)
    assert after == [row for row in found if row.ngram[0] == "w0"] != []


def test_log_dice_of_collocates():
    store = store_of([["strong tea", "strong tea", "strong wind", "green tea", "tea"]])
    found = store.collocates("strong", (0, 1), measure="log-dice", min_count=1)
    expected = {"tea": 14 + math.log2(2 * 2 / (3 + 4)), "wind": 14 + math.log2(2 * 1 / (3 + 1))}
    assert {row.word: row.score for row in found} == approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("n", [1, 2, 4])
@pytest.mark.parametrize("ignore_case", [False, True])
def test_key_phrases_equal_plain_counts(n, ignore_case, parts):
    documents = make_documents(7)[:10] + make_documents(8)[:10] + [[["only", "here"] * 2]]
    sides = documents[:10], documents[10:]
    here, there = (ngrams(sentences_of(side, ignore_case), n) for side in sides)
    expected = {}
    for ngram, a in here.items():
        b, c, d = there[ngram], here.total(), there.total()
        if a / c > b / d and not {",", "<unk>"} & {*ngram}:
            cells = [(seen, size * (a + b) / (c + d)) for seen, size in ((a, c), (b, d)) if seen]
            score = 2 * sum(seen * math.log(seen / due) for seen, due in cells)
            expected[ngram] = approx((a, b, score, math.log2(a / c / (max(b, 0.5) / d))))
    store, options = store_of(documents, 2), {"order": n, "ignore_case": ignore_case}
    found = store.keywords(where="source < 'd10'", limit=None, **options)
    assert {row.ngram: row[1:] for row in found} == expected != {}
    assert found == sorted(found, key=lambda row: (-row.score, row.ngram))
    assert [row.word for row in found] == [" ".join(row.ngram) for row in found]
    first, second = store_of(sides[0], 2), memory_store(sentences_of(sides[1]), 4)
    assert first.keywords(second, limit=5, **options) == found[:5]
    common = first.keywords(store, against="source >= 'd10'", min_count=2, limit=None, **options)
    assert common == [row for row in found if row.count >= 2]


@pytest.mark.slow
def test_the_query_files_give_the_librarys_scores():
    subprocess.run([sys.executable, ROOT / "scripts/query_formulas.py", "--check"], check=True)

    def run(name, **values):
        *setup, query = (ROOT / f"queries/{name}.sql").read_text("utf-8").split(";\n\n")
        with closing(sqlite3.connect("one.db")) as bare:
            bare.create_function("ln", 1, lambda x: math.log(x) if x > 0 else None)
            bare.create_function("sqrt", 1, math.sqrt)
            for statement in setup:
                bare.execute(statement, values)
            return bare.execute(query, {"limit": 9, "min_count": 5, **values}).fetchall()

    with Store.create("one.db") as one, Store.create("two.db") as two:
        one.ingest(zipf_corpus(1, 300, 30))
        two.ingest(zipf_corpus(2, 300, 90))
        for measure in ("log-likelihood", "pmi", "t-score", "dice", "log-dice"):
            ours = [approx((*row.ngram, *row[1:])) for row in one.collocations(measure, limit=9)]
            assert run("collocations", measure=measure) == ours
        ours = [approx(tuple(row)) for row in one.keywords(two, limit=9, min_count=5)]
        assert run("keywords", reference="two.db") == ours
        pairs = [(*row.ngram, row.count) for row in one.top(2, limit=9, min_count=5)]
        assert run("top", pattern="*") == pairs
        for side in ("before", "after"):
            ours = [approx(tuple(row)) for row in getattr(one, side)(pairs[0][0], limit=9)]
            assert run("neighbours", word=pairs[0][0], side=side) == ours


@pytest.mark.slow
def test_the_commands(cli):
    files = (
        write("a.txt", "at the end of it\nat the end of it"),
        write("b.txt", "at the end of May"),
    )
    cli("ingest", "s.db", *files, "--order", 2)
    bundles = cli("top", "s.db", "-n", 4, "--min-documents", 2, "--memory", "16M", "--csv")
    assert bundles.split() == ["ngram,count,documents", "at", "the", "end", "of,3,2"]
    assert cli("top", "s.db", "M*", "--csv").split() == ["ngram,count", "May,1"]
    assert json.loads(cli("top", "s.db", "it", "--min-documents", 1, "--json")) == [
        {"ngram": ["it"], "count": 2, "documents": 1}
    ]
    assert "of it" in cli("keywords", "s.db", "-n", 2, "--where", "source LIKE '%a.txt'")
    assert "at the end" in cli("collocations", "s.db", "-n", 3, "--min-count", 3)


@pytest.mark.parametrize("measure", ["pmi", "log-dice"])
def test_rare_pairs_do_not_hide_common_ones_in_any_case(measure, monkeypatch):
    monkeypatch.setattr(association, "_RARE", 16)
    rare = [[f"a{n}", f"b{n}"] for n in range(8)] * 5 + [[f"a{n}"] for n in range(7)] * 4
    sentences = [*rare, *[["Hong", "Kong"], ["hong", "KONG"]] * 8, *[["of", "the"], ["of"]] * 40]
    lowered = memory_store([[word.lower() for word in words] for words in sentences], 2)
    found = memory_store(sentences, 2).collocations(measure, limit=2, ignore_case=True)
    assert found == lowered.collocations(measure, limit=2)


def test_documents_are_counted_unless_they_are_not_wanted():
    store = store_of([[["a", "b"]], [["a"]]])
    assert [store.top(documents=it)[0].documents for it in (True, False)] == [2, None]
    assert store.top(documents=False, min_documents=1)[0].documents == 2


@pytest.mark.parametrize("ignore_case", [False, True])
def test_a_short_list_of_words_is_the_start_of_the_whole_one(ignore_case):
    """Rare spellings together may outnumber a frequent word."""
    counts = {"the": 200, "bed": 150, "Bed": 2, "fed": 40, "led": 32, "wed": 31, "zed": 1, ",": 90}
    counts |= dict.fromkeys(["red", "Red", "RED"], 31)
    store = memory_store([[word] * count for word, count in counts.items()], 1)
    for asked in ({"pattern": "*d"}, {"pattern": "/.ed/"}, {"stop_words": ["The"]}):
        top = partial(store.top, ignore_case=ignore_case, punctuation=False, **asked)
        whole = top(limit=None)
        assert whole[0] == (("bed",), 150 + 2 * ignore_case)
        assert whole[1] == ((("red",), 93) if ignore_case else (("fed",), 40))
        for limit in range(7):
            assert top(limit=limit) == whole[:limit]
        for least in (31, 32, 93, 94):
            assert top(limit=None, min_count=least) == [r for r in whole if r.count >= least]

"""Analyses of chosen documents, against a store that holds only their text, and plain counts."""

import csv
import io
import json
import pickle
import random
import warnings
from collections import Counter
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from pytest import approx
from support import memory_store, write, zipf_corpus

from ngramstore import NgramStoreError, Store
from ngramstore.analysis import kept_text
from ngramstore.analysis.lists import text_counts
from ngramstore.runtime.memory import Budget

CONDITIONS = {
    "stars >= 4": lambda record: record["stars"] >= 4,
    "author = 'O''Hara' OR day < '2020-06'": lambda record: (
        record["author"] == "O'Hara" or record["day"] < "2020-06"
    ),
    "author IS NULL": lambda record: not record["author"],
}


def make_records():
    chance = random.Random(0)
    sentences = iter(zipf_corpus(3, 400, 25))
    records = []
    for number in range(120):
        own = [next(sentences) for _ in range(chance.randint(1, 3))]
        own = [[chance.choice([word, word, word.upper(), ","]) for word in words] for words in own]
        records.append(
            {
                "id": f"r{number}",
                "text": "\n".join(map(" ".join, own)),
                "stars": chance.choice([1, 2, 4, 5, 10]),
                "author": chance.choice(["Ann", "O'Hara", ""]),
                "day": str(date(chance.randint(2019, 2021), chance.randint(1, 12), 1 + number % 2)),
                "times": chance.choice([1, 1, 2, 7]),
            }
        )
    return records


RECORDS = make_records()


def save(name, records):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, records[0])
        writer.writeheader()
        writer.writerows(records)
    return name


def sentences_of(records):
    return [
        line.split()
        for record in records
        for line in record["text"].split("\n") * record["times"]
        if line
    ]


@pytest.fixture
def store():
    with Store.create("r.db", order=3, tokenizer="whitespace") as store:
        store.ingest_files(
            [save("a.csv", RECORDS[:70]), save("b.csv", RECORDS[70:])],
            field="text",
            meta=["stars", "author", "day"],
            id_field="id",
            weight_field="times",
        )
        yield store


@pytest.fixture
def small_blocks(monkeypatch):
    whole = kept_text.KeptText.blocks
    monkeypatch.setattr(Budget, "block_size", lambda *_: 64)
    monkeypatch.setattr(
        kept_text.KeptText,
        "blocks",
        lambda text: (b[at : at + 97] for b in whole(text) for at in range(0, len(b), 97)),
    )


def only(records):
    alone = Store.create(":memory:", order=3, tokenizer="whitespace")
    alone.ingest(sentences_of(records), source="all")
    return alone


@pytest.mark.slow
@pytest.mark.parametrize("where", CONDITIONS)
@pytest.mark.parametrize("ignore_case", [False, True])
def test_a_condition_answers_as_a_store_of_those_documents(store, small_blocks, where, ignore_case):
    alone = only(filter(CONDITIONS[where], RECORDS))
    calls = [
        *(("top", [n], {"limit": k, "marks": k is None}) for n in (1, 2, 3) for k in (5, None)),
        ("top", [3, "w0 * w1*"], {"min_count": 2, "stop_words": ["W1"], "punctuation": False}),
        *((side, [p], {}) for side in ("before", "after") for p in ("w0", "<s>", "w0 , w0")),
        ("stats", [], {"punctuation": False}),
        ("uncertain", [2], {"min_count": 20}),
        ("uncertain", [3], {"limit": None}),
        ("collocations", ["pmi"], {"limit": None}),
        ("collocates", ["w1", (1, 3)], {"min_count": 1}),
    ]
    for name, arguments, options in calls:
        options["ignore_case"] = ignore_case
        expected = getattr(alone, name)(*arguments, **options)
        assert getattr(store, name)(*arguments, **options, where=where) == expected, name
    for ngram in ("w0", "<s>", "<s> w0", "w0 </s>", "</s> <s>", "w0 w0 , w0", "unseen"):
        assert store.count(ngram, where=where) == alone.count(ngram)


@pytest.mark.parametrize("limit", [1, 3, 9])
def test_the_top_is_found_where_rare_ngrams_fill_the_buckets(monkeypatch, limit):
    monkeypatch.setattr(text_counts, "_FEW_BUCKETS", 1024)
    chance = random.Random(limit)
    store = Store.create(":memory:", order=2)
    store.ingest([[f"w{chance.randrange(300)}" for _ in range(9)] for _ in range(2000)], "flat")
    assert store.top(2, limit=limit, where="tokens > 0") == store.top(2, limit=limit)


def test_weights_count_without_a_condition(store):
    alone = only(RECORDS)
    assert store.tokens_without_text() == 0
    assert store.count("<s> w0 w0 ,") == alone.count("<s> w0 w0 ,")
    assert store.collocates("w0") == alone.collocates("w0")


@pytest.mark.slow
def test_keywords_compare_any_two_groups(store):
    low, high, rest = (
        only(record for record in RECORDS if record["stars"] in stars)
        for stars in ([1], [5], [2, 4, 5, 10])
    )
    assert store.keywords(where="stars = 1", against="stars = 5") == low.keywords(high) != []
    assert store.keywords(where="stars = 1") == low.keywords(rest)
    assert low.keywords(store, against="stars = 5") == low.keywords(high)
    with pytest.raises(NgramStoreError, match="second side"):
        store.keywords(where="stars = 1", against="stars = 3")


def test_a_concordance_names_each_document(store, small_blocks):
    expected = [
        (f"{source}#{record['id']}", source, number)
        for source, records in (("a.csv", RECORDS[:70]), ("b.csv", RECORDS[70:]))
        for record in records
        for number, line in enumerate(filter(None, record["text"].split("\n")), 1)
        for word in line.split()
        if word == "w1" and record["stars"] < 4
    ]
    lines = pickle.loads(pickle.dumps(store.concordance("w1", where="stars < 4")))
    assert [(line.document, line.source, line.sentence) for line in lines] == expected


def occurrences(pattern, sentences):
    parts = pattern.split()
    return sum(
        all(
            word == part or (word[0] != "<" and fnmatchcase(word, part))
            for word, part in zip(marked[at : at + len(parts)], parts, strict=True)
        )
        for marked in (["<s>", *words, "</s>"] for words in sentences)
        for at in range(len(marked) - len(parts) + 1)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("by", "group"),
    [
        ("stars", lambda record: record["stars"]),
        ("Author", lambda record: record["author"] or None),
        ("year", lambda record: int(record["day"][:4])),
        ("day:month", lambda record: record["day"][:7]),
        ("document", lambda r: f"{'ab'[int(r['id'][1:]) >= 70]}.csv#{r['id']}"),
    ],
)
def test_trends_equal_plain_counts_with_and_without_the_index(store, small_blocks, by, group):
    def plain(patterns, records):
        rows = []
        for pattern in patterns:
            for value in sorted(set(map(group, records)), key=lambda value: (not value, value)):
                sentences = sentences_of(record for record in records if group(record) == value)
                if tokens := sum(map(len, sentences)):
                    count = occurrences(pattern, sentences)
                    rows.append((pattern, value, count, approx(1e6 * count / tokens)))
        return rows

    short, long = ["w0", "w1* w0", "<s> W*", ", </s>", "unseen"], ["* w0 *", "w0 w0 , w0", "*"]
    for _ in range(2):
        for patterns in (short, long):
            assert store.trend(patterns, by) == plain(patterns, RECORDS)
        chosen = [record for record in RECORDS if record["stars"] > 1]
        assert store.trend(short, by, where="stars > 1") == plain(short, chosen)
        store.index(by=by, order=2)
    found = Counter({row.name: row.count for row in store.frequency("w0", by)})
    assert found == Counter({row[1]: row[2] for row in plain(["w0"], RECORDS)})


@pytest.mark.slow
def test_a_trend_of_google_books():
    with Store.create("g.db", order=2) as store:
        pairs = write("2-00000.txt", "the fox\t1990,3,2\t1992,1,1\n")
        words = write("1-00000.txt", "fox\t1990,5,2\t1991,8,2\nthe\t1990,95,9\t1991,192,9\n")
        store.import_counts([words, pairs], keep_years=True)
        assert store.trend("fox") == [("fox", 1990, 5, 50_000), ("fox", 1991, 8, 40_000)]
        assert store.trend("fox", where="year > 1990") == [("fox", 1991, 8, 40_000)]
        rates = [row.per_million for row in store.trend("* fox")]
        assert rates == approx([30_000, 0, float("nan")], nan_ok=True)
        with pytest.raises(NgramStoreError, match="up to order 2"):
            store.trend("the fox ran")


def test_no_document_fits(store):
    nowhere = {"where": "stars = 3"}
    assert store.top(2, **nowhere) == store.uncertain(**nowhere) == []
    assert store.trend("w0", **nowhere) == store.concordance("w0", **nowhere) == []
    assert store.collocations(**nowhere) == store.collocates("w0", **nowhere) == []
    assert store.count("w0", **nowhere) == store.stats(**nowhere).tokens == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda store: store.top(where="rating > 3"), "no such column: rating.*stars"),
        (lambda store: store.top(where=""), "Give a condition"),
        (lambda store: store.trend("w0", "rating"), "no field 'rating'.*stars"),
        (lambda store: store.trend("w0", "stars:year"), "not a date"),
        (lambda store: store.trend([]), "empty"),
        (lambda store: store.trend(["w0", " "]), "no words"),
        (lambda store: store.trend("w0", smooth=2), "Only a plot"),
        (lambda store: store.plot("delta", "p.png", ["w0"], where="stars = 1"), "derive --where"),
    ],
)
def test_refusals_name_the_cause(store, call, message):
    with pytest.raises(NgramStoreError, match=message):
        call(store)


def test_a_condition_is_not_answered_from_text_that_was_not_kept():
    for store in (memory_store(["a b"]), Store.create(":memory:", keep_text=False)):
        store.ingest(["a b"], source=None if store.info().keep_text else "named")
        with pytest.raises(NgramStoreError, match="keeps no text"):
            store.top(where="tokens > 0")


@pytest.mark.slow
def test_plots_of_chosen_documents(store):
    alone = only(record for record in RECORDS if record["stars"] >= 4)
    for kind in ("zipf", "counts"):
        assert store.plot(kind, "p.svg", where="stars >= 4") == alone.plot(kind, "p.svg")
    (growth,) = store.plot("growth", "p.svg", where="stars >= 4").series
    assert (growth.x[-1], growth.y[-1]) == alone.stats()[:2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("by", "label"), [("year", ">2020<"), ("month", ">Sep<"), ("author", ">O'Hara<")]
)
def test_a_trend_is_drawn_with_its_labels_as_text(store, by, label):
    store.trend(["w0", "_$x^$"], by, plot="t.svg")
    drawn = Path("t.svg").read_text("utf-8")
    assert label in drawn
    assert ">_$x^$<" in drawn


@pytest.mark.slow
def test_a_missing_font_is_named_once(store, monkeypatch):
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", list)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        store.trend(["坐船", "w0"], "month", plot="t.png", smooth=1)
    (warning,) = caught
    assert "fonts-noto-cjk" in str(warning.message)


@pytest.mark.slow
def test_commands(cli):
    write("r.csv", "id,text,year\n7,坐船 boats,1999\n8,x\u0301 boats boats,2005\n")
    cli("ingest", "r.db", "r.csv", "--field", "text", "--meta", "year", "--id-field", "id",
        "--tokenizer", "whitespace")  # fmt: skip
    assert json.loads(cli("trend", "r.db", "boats", "--where", "year < 2000", "--json")) == [
        {"phrase": "boats", "group": 1999, "count": 1, "per_million": 500_000}
    ]
    (line,) = csv.DictReader(io.StringIO(cli("concordance", "r.db", "坐船", "--csv")))
    assert line["document"] == "r.csv#7"
    assert cli("count", "r.db", "boats", "--where", "year = 2005") == "2\n"
    assert cli("top", "r.db").splitlines()[1:] == [
        "boats      3",
        "x\u0301          1",
        "坐船       1",
    ]


@pytest.mark.parametrize(
    ("where", "left"),
    [
        ("id = '500'", ["007", 7, "n1"]),
        ("id = 500", ["007", 7, "n1"]),
        ("\"ID\" in ('007', '500', 'it''s')", [7, "n1"]),
        ("id != '7' AND source != 'id = ''7'''", [7]),
    ],
)
def test_an_id_that_is_a_number_may_be_quoted(where, left):
    store = memory_store([])
    records = [{"id": key, "text": "a b"} for key in ("500", "007", "7", "n1")]
    store.ingest_documents(records, id_field="id")
    store.remove(where=where)
    assert [key for (key,) in store.sql("SELECT id FROM documents ORDER BY document")] == left


@pytest.mark.parametrize(
    ("where", "left"),
    [
        ("id = '2020' -- a year", ["2020s"]),
        ("id IN (1, '2020')", ["2020s"]),
        ("id <> '2020'", ["2020"]),
        ("id = '2020' || 's'", ["2020"]),
        ("id IN ('2020' || 's')", ["2020"]),
    ],
)
def test_a_source_that_is_named_by_a_number_has_that_id(where, left):
    store = memory_store([])
    for name in ("2020", "2020s"):
        store.ingest(["a b"], source=name)
    store.remove(where=where)
    assert [name for (name,) in store.sql("SELECT name FROM sources")] == left


@pytest.mark.parametrize("value", ["7", "'007'", "'note'", "'documents#5'", "'it''s'", "''", "8"])
def test_one_id_chooses_what_the_view_does(value):
    store = memory_store([])
    keys = ("7", "007", "note", "it's")
    store.ingest_documents([{"id": key, "text": "a"} for key in keys], id_field="id")
    store.ingest_documents([{"year": 1, "text": "a"}], meta=["year"], source="documents")
    store.ingest(["a"], source="note")
    ((expected,),) = store.sql(f"SELECT count(*) FROM documents WHERE id = {value}")
    assert bool(expected) == (value not in ("''", "8"))
    assert store.remove(where=f"id = {value}").documents == expected

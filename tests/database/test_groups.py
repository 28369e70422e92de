"""Counts by group, against a plain count of the surviving documents."""

import random
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ngramstore import DamagedStoreError, InputError, OptionError, Store

VIEWS = {1: "unigrams", 2: "bigrams", 3: "trigrams"}


def plain_counts(documents, n):
    """Each document is its group, its text and its weight."""
    counts, spread = Counter(), Counter()
    for group, text, weight in documents:
        sentences = [["<s>", *line.split(), "</s>"] for line in text.splitlines()]
        found = Counter((*s[at : at + n], group) for s in sentences for at in range(len(s) - n + 1))
        counts.update({key: count * weight for key, count in found.items()})
        spread.update(found.keys())
    return {(*key, counts[key], spread[key]) for key in counts}


def assert_index(store, name, documents, order=2):
    for n in range(1, order + 1):
        rows = store.sql(f'SELECT * FROM "{VIEWS[n]}_by_{name}"')
        assert Counter(rows) == Counter(plain_counts(documents, n))
    totals = {}
    for group, text, weight in documents:
        sizes = 1, len(text.splitlines()) * weight, len(text.split()) * weight
        totals[group] = tuple(map(sum, zip(totals.get(group, (0, 0, 0)), sizes, strict=True)))
    assert {row[0]: row[1:] for row in store.sql(f'SELECT * FROM "totals_by_{name}"')} == totals


def edit(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


@pytest.fixture
def reviews(store):
    records = [
        {"id": 1, "text": "a b a b", "stars": 5, "day": "2020-01-05", "user": "ann"},
        {"id": 2, "text": "a b\nc", "stars": 5, "day": "2020-02-01", "user": "bo"},
        {"id": 3, "text": "c a", "stars": 1, "day": "2021-02-01", "user": "zebulon-quist"},
    ]
    store.ingest_documents(records, meta=["stars", "day", "user"], id_field="id")
    return store


sentences = st.lists(st.sampled_from("abcd"), min_size=1, max_size=4).map(" ".join)
records = st.fixed_dictionaries(
    {
        "text": st.lists(sentences, min_size=1, max_size=2).map("\n".join),
        "year": st.sampled_from([1990, 1991, 1992, None]),
        "times": st.integers(1, 3),
    }
)
batches = st.dictionaries(st.integers(1, 5), records, min_size=1, max_size=4)
steps = batches | st.sampled_from([1990, 1991]) | st.sampled_from("ab")


@pytest.mark.slow
@settings(max_examples=15)
@given(first=batches, later=st.lists(steps, max_size=4))
def test_an_index_follows_updates_removals_and_forgetting(first, later):
    alive = {}
    with Store.create(":memory:", order=3, tokenizer="whitespace") as store:
        for number, step in enumerate([first, *later]):
            if isinstance(step, dict):
                # A new word, so that a record is never the same as one with a forgotten word.
                step = {k: r | {"text": f"{r['text']} v{number}"} for k, r in step.items()}
                batch = [record | {"id": key} for key, record in step.items()]
                store.ingest_documents(batch, meta=["year"], id_field="id", weight_field="times")
                alive |= step
            elif isinstance(step, str):
                store.forget(step)
                alive = {
                    k: r | {"text": r["text"].replace(step, "<unk>")} for k, r in alive.items()
                }
            elif any(record["year"] == step for record in alive.values()):
                store.remove(where=f"year = {step}")
                alive = {key: record for key, record in alive.items() if record["year"] != step}
            if not number:
                store.index("year", order=3)
                store.index("id")
        assert_index(store, "year", [(r["year"], r["text"], r["times"]) for r in alive.values()], 3)
        assert_index(store, "id", [(key, r["text"], r["times"]) for key, r in alive.items()])
        store.check()


@pytest.mark.slow
def test_a_document_larger_than_a_block_counts_once(store):
    chance = random.Random(1)
    words = [f"w{number}" for number in range(60)]
    texts = {
        name: "".join(" ".join(chance.choices(words, k=9)) + "\n" for _ in range(lines))
        for name, lines in {"a.txt": 5, "b.txt": 4000, "c.txt": 700}.items()
    }
    for name, text in texts.items():
        Path(name).write_text(text)
    store.ingest_files(list(texts), memory=16 << 20)
    store.index("source", memory=16 << 20)
    assert_index(store, "source", [(name, text, 1) for name, text in texts.items()])
    store.check()


@pytest.mark.slow
def test_an_index_follows_files_that_grow_move_and_go(store):
    store.index("source")
    store.index("corpus")
    Path("a.txt").write_text("a b\nc")
    Path("b.txt").write_text("b b\n")
    store.ingest_files(["a.txt", "b.txt"], corpus="old")
    Path("a.txt").write_text("a b\nc d\na b\n")
    Path("b.txt").rename("moved.txt")
    store.ingest_files(["a.txt", "moved.txt"], corpus="new")
    store.ingest(["unnamed text is in no document"])
    assert_index(store, "source", [("a.txt", "a b\nc d\na b", 1), ("moved.txt", "b b", 1)])
    assert_index(store, "corpus", [("new", "a b\nc d\na b", 1), ("new", "b b", 1)])
    store.remove("a.txt")
    assert_index(store, "corpus", [("new", "b b", 1)])
    store.check()


@pytest.mark.slow
def test_an_index_follows_a_change_to_many_files(store):
    texts = {f"{number}.txt": f"a w{number} b" for number in range(30)}
    for name, text in texts.items():
        Path(name).write_text(text)
    store.ingest_files(list(texts))
    store.index("source")
    store.forget("b")
    assert_index(store, "source", [(name, text[:-1] + "<unk>", 1) for name, text in texts.items()])


def test_an_index_follows_a_table_of_metadata(store):
    Path("a.txt").write_text("a b\n")
    Path("b.txt").write_text("b c\n")
    for first, second in ((7, 7), (7, 8), (7, "n7")):
        Path("list.csv").write_text(f"file,shelf\na.txt,{first}\nb.txt,{second}\n")
        store.ingest_files(["a.txt", "b.txt"], metadata="list.csv")
        store.index("shelf")
        shelves = dict(store.sql("SELECT source, shelf FROM documents"))
        assert str(shelves["b.txt"]) == str(second)
        assert_index(store, "shelf", [(shelves["a.txt"], "a b", 1), (shelves["b.txt"], "b c", 1)])
    store.check()


@pytest.mark.parametrize(
    ("by", "name", "groups"),
    [
        ("year", "year", [2020, 2020, 2021]),
        ("day:month", "month", ["2020-01", "2020-02", "2021-02"]),
        ("day:day", "day_day", ["2020-01-05", "2020-02-01", "2021-02-01"]),
        ("STARS", "stars", [5, 5, 1]),
    ],
)
def test_dates_and_fields_name_their_views(reviews, by, name, groups):
    assert reviews.index(by) == [f"{view}_by_{name}" for view in ("unigrams", "bigrams", "totals")]
    assert_index(
        reviews, name, list(zip(groups, ["a b a b", "a b\nc", "c a"], [1] * 3, strict=True))
    )


def test_a_plain_client_joins_counts_to_documents(reviews):
    reviews.index("document")
    reviews.index("stars")
    with closing(sqlite3.connect("s.db")) as client:
        joined = "SELECT user, count FROM unigrams_by_document JOIN documents USING (document)"
        assert dict(client.execute(f"{joined} WHERE w1 = 'b'")) == {"ann": 2, "bo": 1}
        as_text = "SELECT count, documents FROM unigrams_by_stars WHERE w1 = 'b' AND stars = '5'"
        assert client.execute(as_text).fetchall() == [(3, 2)]


@pytest.mark.parametrize("field", ["count", 'first "name"', "order", "a:b %s?"])
def test_any_field_name_will_do(store, field):
    store.ingest_documents([{"text": "a", field: "x"}], meta=[field])
    view = store.index(field)[0].replace('"', '""')
    assert store.sql(f"""SELECT * FROM "{view}" WHERE w1 = 'a'""") == [("a", "x", 1, 1)]


def test_a_removed_value_leaves_no_trace(reviews):
    reviews.index("user")
    reviews.remove(where="stars = 1")
    reviews.close()
    assert b"zebulon" not in Path("s.db").read_bytes()


def test_dropping_restores_the_schema(reviews):
    before = reviews.sql("SELECT name FROM sqlite_master")
    reviews.index("day:year", order=2)
    assert reviews.index("year", order=1) == ["unigrams_by_year", "totals_by_year"]
    assert reviews.index("year") == ["unigrams_by_year", "totals_by_year"]
    reviews.index("day:year", drop=True)
    assert reviews.sql("SELECT name FROM sqlite_master") == before


def test_refusals_change_nothing(reviews):
    edit("s.db", "CREATE TABLE bigrams_by_user (mine)")
    before = reviews.sql("SELECT name FROM sqlite_master")
    for arguments, reason in [
        ({"by": "user"}, "bigrams_by_user"),
        ({"by": "author"}, "stars, day, user"),
        ({"by": "stars:year"}, "not a date"),
        ({"by": "day:week"}, ":month"),
        ({"by": "stars", "order": 3}, "order 2"),
        ({"by": "stars", "drop": True}, "no index by stars"),
        ({"order": 2}, "--by"),
    ]:
        with pytest.raises(OptionError, match=reason):
            reviews.index(**arguments)
    assert reviews.sql("SELECT name FROM sqlite_master") == before
    with (
        Store.create(":memory:", keep_text=False) as bare,
        pytest.raises(OptionError, match="text"),
    ):
        bare.index("source")


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE ngramstore_by_1_counts_2 SET count = 9 WHERE count = 3",
        "UPDATE ngramstore_by_1_counts_1 SET documents = 1",
        "DELETE FROM ngramstore_by_1_counts_1 WHERE w1 = 4",
        "UPDATE ngramstore_by_1_groups SET value = 2 WHERE value = 1",
        "UPDATE ngramstore_by_1_groups SET tokens = 'x'",
        "DELETE FROM ngramstore_by_1_members",
        "DROP TABLE ngramstore_by_1_counts_2",
    ],
)
def test_check_finds_damage_and_repair_mends_it(reviews, damage):
    reviews.index("stars")
    edit("s.db", damage)
    with pytest.raises(DamagedStoreError, match="by stars"):
        reviews.check()
    reviews.repair()
    assert_index(reviews, "stars", [(5, "a b a b", 1), (5, "a b\nc", 1), (1, "c a", 1)])


@pytest.mark.slow
def test_the_command_names_the_views(reviews, cli):
    assert "unigrams_by_stars and totals_by_stars" in cli(
        *["index", "s.db", "--by", "stars", "--order", "1"]
    )
    assert "Dropped" in cli(*["index", "s.db", "--by", "stars", "--drop"])


BOOKS = {
    "2020.txt": "fox\t1990,5,2\t1991,7,3\na_DET\t1990,5,2\n1,000\t1991,4,4\nred fox\t1990,3,1 \n",
    "2012.txt": "hen\t1990\t6\t2\r\n\r\nhen\t1992\t8\t3\r\n",
    "2009.txt": "owl\t1990\t9\t5\t4",
}
FIRST = {("fox", 1990, 5, 2), ("fox", 1991, 7, 3), ("1,000", 1991, 4, 4)}
OTHERS = {("hen", 1990, 6, 2), ("hen", 1992, 8, 3), ("owl", 1990, 9, 4)}


def by_year(store):
    store.check()
    return set(store.sql("SELECT * FROM unigrams_by_year"))


@pytest.fixture
def books(store):
    for name, text in BOOKS.items():
        Path(name).write_bytes(text.encode())
    store.import_counts("2020.txt")
    store.import_counts("2020.txt", keep_years=True)  # The same file is read again for its years.
    store.import_counts(["2012.txt", "2009.txt"])
    return store


def test_google_books_keep_their_years(books):
    assert by_year(books) == FIRST | OTHERS
    assert books.sql("SELECT * FROM bigrams_by_year") == [("red", "fox", 1990, 3, 1)]
    assert dict(books.sql("SELECT year, tokens FROM totals_by_year")) == {
        1990: 20,
        1991: 11,
        1992: 8,
    }
    assert books.count("fox") == 12
    rows = books.trend("fox", by="year")
    assert [(row.group, row.count) for row in rows] == [(1990, 5), (1991, 7), (1992, 0)]
    assert rows[0].per_million == 250_000


def test_years_follow_removal_forgetting_and_text(books):
    books.remove("2012.txt")
    books.forget("owl")
    books.ingest_documents([{"text": "fox", "year": 1991}], meta=["year"])
    marks = {("<s>", 1991, 1, 1), ("</s>", 1991, 1, 1), ("<unk>", 1990, 9, 4)}
    assert by_year(books) == FIRST - {("fox", 1991, 7, 3)} | {("fox", 1991, 8, 4)} | marks
    assert books.sql("SELECT year FROM totals_by_year ORDER BY 1") == [(1990,), (1991,)]


@pytest.mark.slow
def test_years_go_into_another_store(books):
    with Store.create("other.db", order=2, tokenizer="whitespace") as other:
        other.import_counts("2009.txt")
        other.remove("2009.txt")
        other.merge("s.db")
        other.index("year")
        assert by_year(other) == FIRST | OTHERS


def test_a_list_has_no_years_to_keep(store):
    Path("list.txt").write_text("fox\t5\n")
    with pytest.raises(InputError, match="only Google Books"):
        store.import_counts("list.txt", keep_years=True)
    assert "unigrams_by_year" not in store.tables
    store.import_counts("list.txt")
    with pytest.raises(OptionError, match="--keep-years"):
        store.index("year")

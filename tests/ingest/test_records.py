"""Records as documents: metadata, ids and weights, against plain counts of those that survive."""

import csv
import gzip
import json
import os
import random
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import date, datetime
from itertools import pairwise
from pathlib import Path

import pytest

from ngramstore import ClassBased, InputError, NgramStoreError, OptionError, Store, save_model

STORES = Path(__file__).parents[1] / "stores"
COLUMNS = ["id", "author", "year", "times", "text"]
READING = {"field": "text", "meta": ["author", "year"], "id_field": "id"}


def record(number, text, author="ann", year=2020, times=1):
    return dict(zip(COLUMNS, (number, author, year, times, text), strict=True))


def save(path, records, mode="w"):
    with Path(path).open(mode, newline="") as file:
        writer = csv.DictWriter(file, COLUMNS)
        if mode == "w":
            writer.writeheader()
        writer.writerows(records)
    return str(path)


def plain_bigrams(records):
    counts = Counter()
    for one in records:
        for line in filter(None, one["text"].split("\n")):
            for bigram in pairwise(["<s>", *line.split(), "</s>"]):
                counts[bigram] += one["times"]
    return dict(+counts)


def bigrams(store):
    return {(w1, w2): count for w1, w2, count in store.sql("SELECT w1, w2, count FROM bigrams")}


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def store():
    with Store.create("s.db", order=2, sentences="lines") as made:
        yield made


PETS = [record(1, "a cat"), record(2, "a dog", "zebedee", 1999), record(3, "the cat sat")]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("NGRAMSTORE_SEEDS", "6"))))
def test_any_changes_leave_the_counts_of_the_surviving_records(store, seed):
    chance = random.Random(seed)

    def fresh(number):
        lines = (" ".join(chance.choices("abcde", k=chance.randint(0, 5))) for _ in range(2))
        year, times = chance.randint(1, 4), chance.choice([1, 1, 2, 7])
        return record(number, "\n".join(lines), chance.choice("xyz"), year, times)

    def edited(one):
        name = chance.choice([*COLUMNS[1:], *["id"] * 4])
        return one | {name: fresh(one["id"])[name]}

    held, owner, options = {}, {}, READING | {"weight_field": "times"}
    for step in range(12):
        if step == 3:
            store.index("year", 2)
        action, author = chance.choice(["export", "export", "batch", "remove", "set"]), "x"
        numbers = chance.sample(range(14), chance.randint(1, 9))
        batch = [edited(held[n]) if n in held else fresh(n) for n in numbers]
        if action == "export":
            name = chance.choice(["one.csv", "two.csv"])
            store.ingest_files(save(name, batch), reused="replace", **options)
            held = {n: one for n, one in held.items() if owner[n] != name}
        elif action == "batch" or not held:
            store.ingest_documents(batch, **options)
            name = "documents"
        elif action == "remove":
            store.remove(where=f"author = '{author}' OR year = {step % 4}")
            gone = {
                n for n, one in held.items() if one["author"] == author or one["year"] == step % 4
            }
            held, batch = {n: held[n] for n in held.keys() - gone}, []
        else:
            store.set_metadata({"year": 9}, where="author = 'y'")
            held, batch = (
                {n: r | {"year": 9} if r["author"] == "y" else r for n, r in held.items()},
                [],
            )
        for one in batch:
            held[one["id"]], owner[one["id"]] = one, name
        assert bigrams(store) == plain_bigrams(held.values())
        assert sorted(store.sql("SELECT id, author, year, weight, tokens FROM documents")) == [
            (n, r["author"], r["year"], r["times"], len(r["text"].split()))
            for n, r in sorted(held.items())
        ]
    store.check()
    for year in {one["year"] for one in held.values()}:
        own = [one for one in held.values() if one["year"] == year]
        grouped = store.sql("SELECT w1, w2, count FROM bigrams_by_year WHERE year = ?", [year])
        assert {(w1, w2): count for w1, w2, count in grouped} == plain_bigrams(own)
        words = sum(one["text"].split().count("a") * one["times"] for one in own)
        assert store.count("a", where=f"year = {year}") == words
        with store.derive(":memory:", where=f"year = {year}") as part:
            assert bigrams(part) == plain_bigrams(own)


@pytest.mark.slow
def test_records_that_span_parts_of_the_kept_text_are_cut_exactly(store):
    chance = random.Random(1)
    sizes = [*(chance.randint(0, 300) for _ in range(900)), 90_000, 5]
    words = [f"w{number}" for number in range(30)]
    rows = [
        record(n, " ".join(chance.choices(words, k=size)), year=n % 3, times=1 + n % 2)
        for n, size in enumerate(sizes)
    ]
    store.ingest_files(save("a.csv", rows), weight_field="times", memory=1 << 24, **READING)
    assert store.sql("SELECT count(*) FROM source_tokens")[0][0] > 2
    for year in range(3):
        store.remove(where=f"year = {year}")
        assert bigrams(store) == plain_bigrams(r for r in rows if r["year"] > year)
        store.check()


def test_without_options_a_table_is_one_document_and_keeps_no_columns(store):
    store.ingest_files(save("a.csv", PETS), field="text")
    assert store.sql("SELECT id, source, tokens FROM documents") == [("a.csv", "a.csv", 7)]
    store.close()
    assert b"zebedee" not in Path("s.db").read_bytes()


def test_a_new_export_counts_only_the_changed_records(store):
    store.ingest_files(save("a.csv", PETS), **READING)
    later = [PETS[2], record(1, "one big red cat"), PETS[1] | {"year": 2000}]
    report = store.ingest_files(save("a.csv", later))
    assert (report.tokens, report.records["changed"], report.replaced) == (4, 1, ["a.csv"])
    assert store.sql("SELECT year FROM documents WHERE id = 2") == [(2000,)]
    later[0] = record(3, "gone")
    assert store.ingest_files(save("b.csv", later), **READING).tokens == 1
    assert store.ingest_files(["a.csv", "b.csv"]).tokens == 0
    store.remove("a.csv")
    assert bigrams(store) == plain_bigrams(later)


@pytest.mark.parametrize("id_field", ["id", None])
def test_a_sync_follows_a_table_that_is_edited_and_renamed(store, id_field):
    Path("in").mkdir()
    rows = [record(n, f"note {n} of the day", times=1 + n % 3) for n in range(30)]
    options = READING | {"id_field": id_field, "weight_field": "times"}
    for name in ("a", "a", "b", "c"):
        for old in Path("in").iterdir():
            old.unlink()
        rows = [*rows[2:], rows[0] | {"text": f"{rows[0]['text']} again"}]
        save(f"in/{name}.csv", rows)
        store.sync("in", **options)
        assert bigrams(store) == plain_bigrams(rows)
        assert store.sql("SELECT count(*) FROM documents") == [(len(rows),)]
    store.check()


def test_another_table_with_the_same_ids_replaces_nothing(store):
    store.ingest_files(save("a.csv", PETS), **READING)
    other = [record(1, "red"), record(2, "blue")]
    with pytest.raises(InputError, match="--corpus"):
        store.ingest_files(save("b.csv", other), **READING)
    store.ingest_files("b.csv", corpus="colours", **READING)
    assert bigrams(store) == plain_bigrams(PETS + other)


def test_a_new_batch_under_an_old_name_drops_nothing_unasked(store):
    store.ingest_files(save("a.csv", PETS), **READING)
    with pytest.raises(InputError, match="--keep-earlier"):
        store.ingest_files(save("a.csv", [record(9, "red")]))
    store.ingest_files("a.csv", reused="keep")
    assert bigrams(store) == plain_bigrams([*PETS, record(9, "red")])


@pytest.mark.slow
@pytest.mark.parametrize("id_field", ["id", None])
@pytest.mark.parametrize("forgets", [False, True])
def test_erased_records_leave_no_trace_and_stay_out(store, id_field, forgets):
    rows = [record(f"key{n}", f"note{n} of the day", f"user{n % 2}x") for n in range(400)]
    store.ingest_files(save("a.csv", rows), **READING | {"id_field": id_field})
    assert store.remove(where="author = 'user1x'").documents == 200
    if forgets:
        store.forget("note10")
        rows[10]["text"] = "<unk> of the day"
    os.utime("a.csv")
    store.ingest_files("a.csv")
    store.ingest_files("a.csv", meta=[])
    store.ingest_files("a.csv", meta=["author"])
    store.ingest_files(save("a.csv", [record("last", "the end")], "a"))
    assert bigrams(store) == plain_bigrams([*rows[::2], record("last", "the end")])
    store.check()
    store.close()
    written = Path("s.db").read_bytes()
    assert b"user0x" in written
    assert not any(trace in written for trace in (b"user1x", b"key399", b"note399"))


@pytest.mark.parametrize("where", ["", "autor = 'x'", '"autor" != 1', "1); DROP TABLE words; --"])
def test_a_bad_condition_removes_nothing(store, where):
    store.ingest_documents(PETS, **READING)
    with pytest.raises(NgramStoreError, match="condition"):
        store.remove(where=where)
    assert bigrams(store) == plain_bigrams(PETS)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["9", "10.0", " 1,234 ", "N/A", ""], [9, 10, 1234, None, None]),
        (["4,5", "1.234,5", "-3"], [4.5, 1234.5, -3]),
        (["$5.50", "1E+03", "01"], [5.5, 1000, 1]),
        (["1.200", "15.000", "950"], [1200, 15000, 950]),
        (["1.200", "15.000", "950.000"], [1.2, 15, 950]),
        (["1.125", "950"], [1.125, 950]),
        (
            ["Jan 5, 2020 at 3:04 PM", "2024-03-01 10:00:00 EST", "2024/03/01 10:00:00 AM GMT+1"],
            ["2020-01-05 15:04:00", "2024-03-01 15:00:00", "2024-03-01 09:00:00"],
        ),
        (["007", "7"], ["007", "7"]),
        (["1.2.3", "1.10.12"], ["1.2.3", "1.10.12"]),
        (["May", "June"], ["May", "June"]),
        (["20/01/1961", "4/3/1933"], ["1961-01-20", "1933-03-04"]),
        (["1/20/1961", "3/4/1933 1:05 PM"], ["1961-01-20", "1933-03-04 13:05:00"]),
        (["04.03.1933", "1961/1/20", "1789"], ["1933-03-04", "1961-01-20", "1789"]),
        (["March 4th, 1933", "20-Jan-1961", "Jan 1961"], ["1933-03-04", "1961-01-20", "1961-01"]),
        (
            ["2020-01-01T01:00+02:00", "Wed Oct 10 20:19:24 +0000 2018"],
            ["2019-12-31 23:00:00", "2018-10-10 20:19:24"],
        ),
        (
            [date(2020, 1, 2), datetime(2020, 1, 3), float("nan")],
            ["2020-01-02", "2020-01-03", None],
        ),
    ],
)
def test_values_are_numbers_and_dates_however_they_were_written(store, cells, values):
    store.ingest_documents([{"text": "a", "it": cell} for cell in cells], meta="it")
    assert [it for (it,) in store.sql("SELECT it FROM documents ORDER BY document")] == values


@pytest.mark.parametrize(
    ("cells", "layout", "first"),
    [
        (["03/04/2021", "05/06/2021"], "%d/%m/%Y", "2021-04-03"),
        (["1/20/61"], "%m/%d/%y", "1961-01-20"),
        (["1/2/21 9:00 PM", "3/4/21"], "%m/%d/%y", "2021-01-02 21:00:00"),
    ],
)
def test_an_ambiguous_date_is_refused_until_its_layout_is_given(store, cells, layout, first):
    path = save("a.csv", [record(n, "a", year=cell) for n, cell in enumerate(cells)])
    with pytest.raises(InputError, match=r"ambiguous.*--date-format"):
        store.ingest_files(path, **READING)
    assert not store.sources()
    store.ingest_files(path, date_format=layout, **READING)
    assert store.sql("SELECT min(year) FROM documents") == [(first,)]


def test_unix_times_are_dates_on_request(store):
    posts = [
        {"text": "a", "created_utc": time, "user": 1234567890} for time in (1.7e9, 16 * 10**11)
    ]
    store.ingest_documents(posts, meta=["created_utc", "user"], date_format="%s")
    assert store.sql("SELECT created_utc, user FROM documents ORDER BY 1") == [
        ("2020-09-13 12:26:40", 1234567890),
        ("2023-11-14 22:13:20", 1234567890),
    ]


def test_a_list_of_text_and_records_is_refused_in_the_terms_of_the_file(store):
    with pytest.raises(InputError, match="Join their text"):
        store.ingest_documents([{"text": ["see ", {"type": "link"}]}])


def test_a_title_that_names_the_field_in_another_column_is_no_header(store):
    Path("a.csv").write_text("Sheet;Comments;\nid;stars;Comments\n1;5;good tea\n")
    store.ingest_files("a.csv", field="Comments")
    assert (store.count("good tea"), store.info().tokens) == (1, 2)


def test_text_among_numbers_is_refused_unless_the_field_is_text(store):
    store.ingest_documents(PETS, **READING)
    with pytest.raises(InputError, match="--as-text year"):
        store.ingest_documents([record(4, "a", year="soon")], **READING)
    store.ingest_documents([record(4, "a", year="soon")], as_text="year", **READING)
    assert store.sql("SELECT year FROM documents WHERE id IN (2, 4)") == [("1999",), ("soon",)]


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ([record(1, "a"), record(1, "b")], "record 2: its id '1'"),
        ([record("", "a")], "no usable id"),
        ([record(1, "a", times=1.5)], "weight is '1.5'"),
        ([record(1, "a", times=-1)], "weight is '-1'"),
    ],
)
def test_a_bad_id_or_weight_is_refused(store, rows, problem):
    with pytest.raises(InputError, match=problem):
        store.ingest_files(save("a.csv", rows), weight_field="times", **READING)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "xlsx", "tsv"])
def test_each_format_of_records_gives_the_same_documents(store, suffix):
    frame, path = pytest.importorskip("pandas").DataFrame(PETS), f"a.{suffix}"
    {
        "jsonl": lambda: Path(path).write_text("\n".join(map(json.dumps, PETS))),
        "parquet": lambda: frame.to_parquet(path),
        "xlsx": lambda: frame.to_excel(path),
        "tsv": lambda: frame.to_csv(path, sep="\t"),
    }[suffix]()
    with pytest.raises(InputError, match="no field is named 'yaer'"):
        store.ingest_files(path, field="text", meta="yaer")
    store.ingest_files(path, **READING)
    assert store.sql("SELECT id, author, tokens FROM documents WHERE year < 2000") == [
        (2, "zebedee", 2)
    ]


def test_a_spreadsheets_habits_change_nothing(store):
    Path("a.csv").write_text("id;Date;price;text\n1.0;45325;#DIV/0!;a\n;;;\n2.0;45311;4,5;b\n")
    store.ingest_files("a.csv", field="text", meta=["date", "price"], id_field="id")
    assert store.sql("SELECT id, date, price FROM documents ORDER BY date") == [
        (2, "2024-01-20", 4.5),
        (1, "2024-02-03", None),
    ]


def test_a_word_in_the_place_of_a_forgotten_one_is_not_forgotten(store):
    store.ingest_files(save("a.csv", PETS), **READING)
    store.forget("dog")
    later = [PETS[0], record(2, "a cat"), PETS[2]]
    store.ingest_files(save("a.csv", later))
    assert bigrams(store) == plain_bigrams(later)


def test_without_kept_text_records_can_be_added_but_not_replaced():
    with Store.create(":memory:", order=2, keep_text=False) as store:
        store.ingest_files(save("a.csv", PETS[:2]), **READING)
        store.ingest_files(save("b.csv", PETS), **READING)
        with pytest.raises(InputError, match="keeps no text"):
            store.ingest_documents([record(1, "other")], **READING)
        assert bigrams(store) == plain_bigrams(PETS)
        store.check()


def test_a_record_without_text_changes_only_metadata(store):
    store.ingest_documents(PETS, **READING)
    assert store.ingest_documents([{"id": 2, "stars": 5}], meta="stars", id_field="id").tokens == 0
    store.ingest_documents([record(2, "a big dog")], **READING)
    assert store.sql("SELECT id, tokens FROM documents WHERE stars = 5") == [(2, 3)]


@pytest.fixture
def speeches():
    Path("2024/talks").mkdir(parents=True)
    for name in ("1961-Kennedy", "1933-Roosevelt"):
        Path(f"2024/talks/{name}.txt").write_text(f"we are free\nsaid {name[5:]}\nthank you\n")
    return Path("2024/talks")


def test_metadata_from_names_follows_new_and_edited_files(store, speeches):
    store.ingest_files(speeches)
    report = store.ingest_files(speeches, name_pattern=r"(?P<year>\d{4})")
    assert (report.tokens, len(report.described)) == (0, 2)
    store.set_metadata({"party": "D"}, where="year = 1961")
    (speeches / "1961-Kennedy.txt").write_text("we are all free\nsaid Kennedy\nthank you\n")
    (speeches / "1981-Reagan.txt").write_text("good day")
    store.ingest_files(speeches)
    listed = "SELECT year, party, tokens FROM documents ORDER BY year"
    assert store.sql(listed) == [(1933, None, 7), (1961, "D", 8), (1981, None, 2)]
    assert store.remove(where="year < 1970").documents == 2
    assert store.sql(listed) == [(1981, None, 2)]


def test_a_table_in_the_folder_gives_metadata_and_is_not_counted(store, speeches):
    table = speeches / "list.csv"
    rows = "\ufeffTalks\r\nDate;File\r\n20/01/1961;1961-kennedy\r\n4/3/1933;talks\\1933-Roosevelt"
    table.write_text(rows)
    assert store.ingest_files(speeches, metadata=table).tokens == 14
    table.write_text(rows.replace("4/3", "5/3"))
    assert store.sync(speeches, metadata=table).tokens == 0
    assert store.sql("SELECT date FROM documents ORDER BY 1") == [("1933-03-05",), ("1961-01-20",)]


def test_options_that_fit_no_file_are_refused(store, speeches):
    with pytest.raises(OptionError, match="--meta"):
        store.ingest_files(speeches, meta="year")
    with pytest.raises(OptionError, match="no named group"):
        store.ingest_files(speeches, name_pattern=r"\d+")
    with pytest.raises(InputError, match="matches none"):
        store.ingest_files(speeches, name_pattern=r"(?P<code>\d{12})")


@pytest.mark.slow
def test_weights_and_metadata_survive_derive_merge_and_repair(store, speeches):
    rows = [record(n, f"a cat {n}", year=n % 2, times=3_000_000_000 * n) for n in range(5)]
    store.ingest_files(save("a.csv", rows), weight_field="times", **READING)
    listed = "SELECT id, year, weight FROM documents ORDER BY id"
    with Store.create("all.db", order=2, sentences="lines") as merged:
        for year in (0, 1):
            with store.derive(f"{year}.db", 3, where=f"year = {year}") as part:
                merged.merge(part)
        assert (bigrams(merged), merged.sql(listed)) == (plain_bigrams(rows), store.sql(listed))
    store.ingest(["unnamed text"])
    with Store.create("copy.db", order=2, sentences="lines") as copy:
        copy.merge(store)
        store.remove(where="year = 1")
        copy.merge(store)
        assert (bigrams(copy), copy.sql(listed)) == (bigrams(store), store.sql(listed))
    with closing(sqlite3.connect("all.db")) as client, client:
        client.execute("UPDATE counts_2 SET count = 5 WHERE w1 > 3 AND w2 > 3")
    with Store.open("all.db") as damaged:
        assert damaged.repair()
        assert bigrams(damaged) == plain_bigrams(rows)


def test_new_rules_keep_each_record_its_own_text():
    with Store.create(":memory:", rules="none") as old:
        old.ingest_documents([record(1, "我们是朋友"), record(2, "a dog", year=1)], **READING)
        with old.derive(":memory:", rules="all") as new:
            new.remove(where="year = 2020")
            assert bigrams(new) == plain_bigrams([record(2, "a dog")])


@pytest.mark.slow
@pytest.mark.parametrize("readonly", [True, False])
def test_an_older_store_keeps_a_table_of_the_users_called_documents(readonly):
    Path("old.db").write_bytes(gzip.decompress((STORES / "0003.db.gz").read_bytes()))
    with closing(sqlite3.connect("old.db")) as client:
        client.executescript("CREATE TABLE Documents (mine); INSERT INTO Documents VALUES (7)")
    with Store.open("old.db", readonly=readonly) as old:
        if not readonly:
            old.ingest_documents(PETS, **READING)
            assert old.remove(where="year > 0").documents == 3
        assert old.sql("SELECT * FROM documents") == [(7,)]
        assert old.sql("SELECT count(*) FROM ngramstore_documents") == [(3,)]


@pytest.mark.slow
def test_erased_records_leave_no_trace_in_saved_word_classes(store):
    notes = [{"id": n, "text": f"the cat sat on w{n % 7}", "user": "ann"} for n in range(40)]
    notes += [{"id": 40 + n, "text": "the zanzibar sat", "user": "bob"} for n in range(5)]
    store.ingest_documents(notes, meta=["user"], id_field="id")
    save_model(store, "classes", ClassBased(store, classes=3))
    store.remove(where="user = 'bob'")
    store.check()
    store.close()
    assert b"zanzibar" not in Path("s.db").read_bytes()

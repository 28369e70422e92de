"""Finding hand edits and damage, and rebuilding what can be derived."""

import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import T, sql, write, zipf_corpus

from ngramstore import DamagedStoreError, KneserNey, Store
from ngramstore.maintenance import checksums

TABLES = [f"{kind}_{n}" for kind in ("counts", "contexts") for n in (1, 2, 3)]

DERIVED = [
    "UPDATE counts_2 SET continuation = continuation + 1 WHERE continuation > 9",
    "UPDATE counts_2 SET continuation = continuation + 1 WHERE w1 = 1 AND count > 9",
    "UPDATE contexts_1 SET continuation_total = 5",
    "UPDATE contexts_2 SET once = -1",
    "DELETE FROM contexts_2",
    "INSERT INTO contexts_3 VALUES (90, 90, 40, 40, 40, 0)",
    "DELETE FROM count_buckets",
    "UPDATE store_info SET vocabulary_size = 9",
    "INSERT INTO words (word) VALUES ('stray')",
]
SHORTER = ["DELETE FROM counts_2 WHERE w1 = 50", "UPDATE counts_1 SET count = 1 WHERE w1 = 5"]
LONGEST = [
    "UPDATE counts_3 SET count = count + 1 WHERE count > 5",
    "UPDATE counts_3 SET count = 1.5 WHERE w1 = 50",
    "UPDATE counts_3 SET count = 'many' WHERE w1 = 50",
    "UPDATE counts_3 SET count = 0 WHERE w1 = 50",
    "INSERT INTO counts_3 VALUES (-1, 5, 5, 1)",
    "UPDATE counts_1 SET count = count + 1 WHERE w1 = 1",
    "DELETE FROM counts_3",
]


def rows():
    tables = [*TABLES, "words", "count_buckets WHERE by_count OR by_continuation"]
    return [sql("s.db", f"SELECT * FROM {table}") for table in tables]


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(checksums, "_PAGE_ROWS", 500)


def filled(kind):
    store = Store.create("s.db")
    store.ingest(zipf_corpus(0, 300), source="text")
    if "unnamed" in kind:
        store.ingest(zipf_corpus(1, 20))
    if "imported" in kind:
        store.import_counts([write("c.txt", "w0 w1 w2\t7\nw1\t50\nx y\t3\n")], derive_lower=True)
    return store


def can_repair(kind, edit):
    return "unnamed" not in kind or edit in DERIVED or (edit in SHORTER and "imported" not in kind)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["kept", "unnamed", "imported", "imported unnamed"])
def test_an_edit_is_found_and_then_undone_exactly_or_left_alone(kind, small_pages):
    with filled(kind) as store:
        assert store.repair() == []
    whole, right = Path("s.db").read_bytes(), rows()
    for edit in [*DERIVED, *SHORTER, *LONGEST][:: 4 if "imported" in kind else 1]:
        write("s.db", whole)
        sql("s.db", edit)
        edited = rows()
        with Store.open("s.db") as store:
            with pytest.raises(DamagedStoreError, match="--repair"):
                store.check()
            if can_repair(kind, edit):
                assert store.repair(), edit
            else:
                with pytest.raises(DamagedStoreError):
                    store.repair()
        assert rows() == (right if can_repair(kind, edit) else edited), edit


@pytest.mark.slow
def test_any_one_changed_number_is_found(small_pages):
    chance = random.Random(0)
    with filled("kept") as store, closing(sqlite3.connect("s.db", isolation_level=None)) as editor:
        for table in TABLES * 4:
            cursor = editor.execute(f"SELECT * FROM {table}")
            names, row = [name for name, *_ in cursor.description], chance.choice(cursor.fetchall())
            name, step = chance.choice(names), chance.choice([1000, 2**32, 2**62])
            key = " AND ".join(f"{column} = :{column}" for column in names)
            values = dict(zip(names, row, strict=True))
            editor.execute(f"UPDATE {table} SET {name} = {name} + {step} WHERE {key}", values)
            with pytest.raises(DamagedStoreError):
                store.check()
            values[name] += step
            editor.execute(f"UPDATE {table} SET {name} = {name} - {step} WHERE {key}", values)
        store.check()


def test_a_sentence_that_only_shorter_ngrams_remember_is_not_dropped(store_t):
    sql("s.db", "DELETE FROM counts_2")
    sql("s.db", "DELETE FROM counts_1 WHERE w1 = 1")
    with pytest.raises(DamagedStoreError, match="Nothing was changed"):
        store_t.repair()
    assert store_t.count("a") == 2


def test_a_model_follows_a_repair(store_t):
    sql("s.db", "UPDATE store_info SET vocabulary_size = 99")
    model = KneserNey(store_t)
    assert model.prob("b", "a") != pytest.approx(0.35)
    store_t.repair()
    assert model.prob("b", "a") == pytest.approx(0.35)


def test_a_damaged_index_is_rebuilt():
    with Store.create("s.db") as store:
        store.ingest([*T, "zebra"])
    ((page,),) = sql("s.db", "SELECT rootpage FROM sqlite_master WHERE name LIKE '%index_words%'")
    ((size,),) = sql("s.db", "PRAGMA page_size")
    content = bytearray(Path("s.db").read_bytes())
    content[content.index(b"zebra", (page - 1) * size)] = ord("y")
    write("s.db", bytes(content))
    with Store.open("s.db") as store:
        assert "index" in store.repair()[0]
        assert store.count("zebra") == 1


@pytest.mark.slow
def test_the_command_says_what_it_repaired(cli, store_t):
    sql("s.db", "UPDATE contexts_1 SET total = 5")
    assert "--repair" in cli("check", "s.db", status=1)
    shown = json.loads(cli("check", "s.db", "--repair", "--json"))
    assert shown == {"ok": True, "repaired": ["the aggregates of 1-grams are wrong"]}

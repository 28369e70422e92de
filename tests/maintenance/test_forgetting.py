"""What was forgotten stays forgotten, and nothing in the file depends on it."""

import gzip
import hashlib
import time
from pathlib import Path

import pytest
from support import all_counts, memory_store, plain_counts, send, sql, write

from ngramstore import InputError, Store

TEXT = "one two\nthree four\nmy pin is hunter2"


def on_disk():
    return b"".join(path.read_bytes() for path in Path().glob("s.db*"))


def assert_holds_masked(store, text):
    store.check()
    assert all_counts(store) == plain_counts(text.replace("hunter2", "<unk>"))
    assert b"hunter2" not in on_disk()
    assert hashlib.sha256(text.encode()).hexdigest().encode() not in on_disk()


LATER = [
    TEXT,
    TEXT.replace("two", "2"),
    TEXT + " okay then",
    TEXT + "\nmy pin is swordfish\n",
    TEXT + "\nhunter2 again\n",
    "my pin is swordfish\nnew\n" + TEXT,
    TEXT.replace("pin is", "code was"),
    TEXT.replace("is ", "is two ") + " four\nlast",
    "my pin is hunter2\none two\nthree four",
]


@pytest.mark.slow
@pytest.mark.parametrize("later", LATER)
@pytest.mark.parametrize("way", ["sync", "ingest", "move", "name", "merge"])
def test_a_later_version_keeps_the_word_out(store, way, later):
    other = memory_store([]) if way == "merge" else store

    def add(text, name):
        if way in ("name", "merge"):
            other.ingest(text.split("\n"), source="diary")
            if way == "merge":
                store.merge(other)
            return
        for path in Path("in").glob("*"):
            path.unlink()
        write(name, gzip.compress(text.encode()) if name.endswith("gz") else text)
        (store.sync if way == "sync" else store.ingest_files)("in")

    add(TEXT, "in/a.txt")
    store.forget("hunter2")
    for text in (later, later + "\nend"):
        add(text, "in/b.txt.gz" if way == "move" else "in/a.txt")
        assert_holds_masked(store, text)


@pytest.mark.slow
@pytest.mark.parametrize("keep_text", [True, False])
@pytest.mark.parametrize("first", [TEXT, "hunter2\n", "a\nhunter2\nb\n"])
def test_a_log_goes_on_growing_and_rotating(first, keep_text):
    with Store.create("s.db", 2, tokenizer="whitespace", keep_text=keep_text) as store:
        store.ingest_files([write("log/app.log", first), write("log/other.txt", "x y")])
        store.forget("hunter2")
        assert store.ingest_files("log").tokens == 0
        grown = f"{first} ok\nhunter2 again\n"
        store.ingest_files(write("log/app.log", grown).parent)
        assert_holds_masked(store, grown + "x y")
        write("log/app.log.1.gz", gzip.compress(f"{grown}late\n".encode()))
        report = store.ingest_files(write("log/app.log", "new day\n").parent)
        assert (report.tokens, report.added) == (3, [str(Path("log/app.log"))])
        assert_holds_masked(store, grown + "late\nnew day\nx y")


def test_without_kept_text_another_text_of_the_same_shape_is_refused():
    with Store.create("s.db", keep_text=False) as store:
        store.ingest_files(write("t.txt", "my pin hunter2"))
        store.forget("hunter2")
        with pytest.raises(InputError, match="keeps no text"):
            store.ingest_files(write("t.txt", "some other words"))


def test_a_source_from_which_the_line_was_deleted_is_an_ordinary_one_again(store):
    store.ingest_files(write("t.txt", TEXT))
    store.forget("hunter2")
    store.ingest_files(write("t.txt", "one two\nthree four\n"))
    assert store.sources()[0].bytes == 19


RANDOM_OR_OF_THE_FILE = {
    "identity",
    "stamp",
    "lineage",
    "origin",
    "version_vector",
    "ingested_at",
    "inode",
    "modified",
}


def rows(path):
    tables = [name for (name,) in sql(path, "SELECT name FROM sqlite_master WHERE type = 'table'")]
    found = {}
    for table in tables:
        names = {row[1] for row in sql(path, f"PRAGMA table_info({table})")} - RANDOM_OR_OF_THE_FILE
        found[table] = sql(path, f"SELECT {', '.join(sorted(names))} FROM {table}")
    return found


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [{}, {"keep_text": False}, {"vocabulary": ["my", "pin"]}, {"map_digits": True}],
    ids=str,
)
@pytest.mark.parametrize("way", ["file", "name", "counts", "derived"])
def test_stores_that_forgot_different_words_are_alike(way, options):
    found = []
    for pin in ("482913", "77"):
        Path("s.db").unlink(missing_ok=True)
        text = f"my pin {pin} my pin\t1" if way != "counts" else f"my\t2\n{pin}\t1\n"
        with Store.create("s.db", **options) as store:
            if way == "name":
                store.ingest([text], source="notes")
            else:
                (store.import_counts if way == "counts" else store.ingest_files)(
                    write("t.txt", text)
                )
            digest = sql("s.db", "SELECT sha256 FROM source_records")[0][0]
            if way == "derived":
                store.derive("new.db", min_count=2).close()
            else:
                store.forget(pin)
        if way == "derived":
            Path("new.db").replace("s.db")
        assert digest.encode() not in on_disk()
        found.append(rows("s.db"))
    assert found[0] == found[1]


@pytest.mark.slow
def test_an_imported_file_does_not_bring_the_word_back(store):
    path = write("c.txt", "a\t2\nhunter2\t1\n")
    time.sleep(0.1)  # Long enough for the file's times to be trusted.
    store.import_counts(path)
    store.forget("hunter2")
    assert store.import_counts(path).unchanged
    assert store.import_counts(path.rename("d.txt")).moved
    with pytest.raises(InputError, match="would come back"):
        store.import_counts(write("d.txt", "a\t3\nhunter2\t1\n"))
    assert store.count("hunter2") == 0


@pytest.mark.slow
def test_another_text_under_the_name_loses_no_word(store):
    store.ingest(["in the old days we had hunter2"], source="notes")
    store.forget("hunter2")
    text = ["the sun is out at long last", "we had better go and buy some more milk"]
    store.ingest(text, source="notes")
    assert all_counts(store) == plain_counts("\n".join(text))


def forgotten_with_its_digest_left(store, text):
    """As release 0.3.0 left a source: no lineage, and the digest of the text with the word."""
    store.ingest_files(write("in/a.txt", text))
    store.forget("hunter2")
    digest = hashlib.sha256(text.encode()).hexdigest()
    change = f"lineage = NULL, sha256 = '{digest}', bytes = {len(text)}"
    sql("s.db", f"UPDATE source_records SET {change}")
    return digest


@pytest.mark.slow
@pytest.mark.parametrize("later", ["one\npin hunter2 ok then", "another\npin hunter2 ok"])
def test_a_word_that_the_last_release_forgot_stays_out(store, later):
    forgotten_with_its_digest_left(store, "one\npin hunter2 ok")
    store.sync(write("in/a.txt", later).parent)
    assert all_counts(store) == plain_counts(later.replace("hunter2", "<unk>"))


def test_forgetting_again_clears_a_digest_that_the_last_release_left(store):
    digest = forgotten_with_its_digest_left(store, "pin hunter2 ok")
    assert store.forget("hunter2") == 0
    store.close()
    assert digest.encode() not in Path("s.db").read_bytes()


def test_a_common_word_that_takes_a_forgotten_ones_place_in_a_document_stays(store):
    send(store, {1: "send hunter2 now", 2: "the cat and the dog"})
    store.forget("hunter2")
    send(store, {1: "send the now"})
    assert_holds_masked(store, "send the now\nthe cat and the dog")


@pytest.mark.parametrize(
    "later",
    [
        {3: "my key is long", 1: "my key is hunter2", 2: "we left"},
        {3: "hello there", 1: "my key is hunter2", 2: "we left"},
        {1: "hello there", 2: "my key is hunter2", 3: "we left"},
    ],
    ids=["a like record above", "another above", "renumbered"],
)
@pytest.mark.parametrize("is_file", [False, True])
def test_a_record_that_is_sent_again_keeps_the_word_out(store, later, is_file):
    def ingest(texts):
        if not is_file:
            return send(store, texts)
        rows = "".join(f"{key},{text}\n" for key, text in texts.items())
        return store.ingest_files(write("a.csv", f"id,text\n{rows}"), field="text", id_field="id")

    ingest({1: "my key is hunter2", 2: "we left"})
    store.forget("hunter2")
    ingest(later)
    assert_holds_masked(store, "\n".join(later.values()))


@pytest.mark.parametrize("verb", ["ingest_files", "sync"])
def test_a_table_that_lost_a_word_and_a_record_is_followed_when_renamed(store, verb):
    path = write("in/a.csv", "id,text\n1,removed\n2,key is hunter2\n3,we left\n")
    getattr(store, verb)("in", field="text", id_field="id")
    store.remove(where="id = 1")
    store.forget("hunter2")
    path.rename("in/b.csv")
    getattr(store, verb)("in", field="text", id_field="id")
    assert_holds_masked(store, "key is hunter2\nwe left")
    assert [source.name for source in store.sources()] == ["in/b.csv"]


def test_a_new_record_like_a_dropped_one_loses_no_word_that_the_store_has(store):
    store.ingest(["everyone came"], source="notes")
    table = write("a.csv", "id,text\n1,thanks hunter2\n2,we left\n")
    store.ingest_files(table, field="text", id_field="id")
    store.forget("hunter2")
    store.ingest_files(write("a.csv", "id,text\n2,we left\n3,thanks everyone\n"))
    assert_holds_masked(store, "everyone came\nwe left\nthanks everyone")


def test_a_new_file_that_is_only_the_word_is_followed_when_renamed(store):
    store.ingest_files(path := write("in/a.txt", "hunter2\n"))
    store.forget("hunter2")
    path.rename("in/b.txt")
    assert store.ingest_files("in").moved == ["in/b.txt"]
    assert_holds_masked(store, "hunter2")

"""Writes beside reads that are long, or never all end at once."""

import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from support import T, python, sql, zipf_corpus

from ngramstore import BusyError, KneserNey, OptionError, Store


def holds(word):
    """Asked of another process, since closing the file here would drop our locks."""
    code = (
        f"import pathlib; exit(any({word!r} in f.read_bytes() for f in pathlib.Path().iterdir()))"
    )
    return bool(subprocess.run(python(code)).returncode)


@pytest.mark.slow
def test_the_wal_stays_small_beside_readers_that_always_overlap():
    stop, largest = threading.Event(), 0
    with Store.create("s.db", order=5) as store, ThreadPoolExecutor(3) as threads:
        store.ingest(zipf_corpus(0, 10_000, words=3000))

        def read():
            with closing(sqlite3.connect("s.db")) as reader:
                while not stop.is_set():
                    reader.execute("BEGIN").execute("SELECT * FROM store_info").fetchall()
                    time.sleep(0.1)
                    reader.rollback()

        readers = [threads.submit(read) for _ in range(3)]
        try:
            for sentence in zipf_corpus(1, 250, words=3000):
                store.ingest([sentence])
                largest = max(largest, Path("s.db-wal").stat().st_size)
        finally:
            stop.set()
        assert [reader.result() for reader in readers] == [None] * 3
    assert 30 << 20 < largest < 40 << 20


@pytest.fixture(params=["rested.db", ":memory:"])
def rested(request):
    """A store that has not been written through this handle, if it is in a file."""
    store = Store.create(request.param, order=2, timeout=5)
    store.ingest(T)
    if request.param != ":memory:":
        store.close()
        store = Store.open(request.param, timeout=5)
    with store:
        yield store


def test_a_first_ingest_inside_a_stream(rested):
    query = "SELECT w1, count FROM unigrams"
    before, seen = rested.sql(query), []
    with rested.stream(query) as found:
        for row in found.rows:
            seen.append(row)
            rested.ingest(["a b c new"])
    assert seen == before
    assert rested.count("new") == len(before)


@pytest.mark.slow
def test_a_first_ingest_inside_an_evaluation(rested):
    model, half = KneserNey(rested), ["a b " * 100] * 4000

    def text():
        yield from half
        rested.ingest(["a b"] * 9)
        yield from half

    before = model.evaluate(half).perplexity
    assert model.evaluate(text()).perplexity == pytest.approx(before)
    assert rested.count("a b") == 10


def test_a_first_ingest_inside_a_read_of_another_handles_engine(store_t):
    store_t.close()
    with (
        Store.open("s.db", readonly=True) as reader,
        Store.open("s.db", timeout=5) as writer,
        reader.engine.connect() as connection,
    ):
        for (word,) in connection.exec_driver_sql("SELECT word FROM words WHERE id > 3"):
            writer.ingest([f"{word}2"])
        assert [writer.count(word) for word in ("a2", "b2", "c2", "a22")] == [1, 1, 1, 0]


def test_a_store_that_rests_in_wal_mode_is_written_during_a_long_query(store_t):
    def ingest_during_a_query():
        with closing(sqlite3.connect("s.db")) as client, Store.open("s.db", timeout=0.05) as store:
            client.execute("BEGIN").execute("SELECT * FROM words").fetchone()
            store.ingest(["a"])

    store_t.close()
    with pytest.raises(BusyError, match=r"ngramstore journal s\.db wal"):
        ingest_during_a_query()
    with Store.open("s.db") as store:
        store.set_journal("wal")
        store.compact()
    assert [path.name for path in Path().iterdir()] == ["s.db"]
    ingest_during_a_query()
    with Store.open("s.db") as store:
        assert store.journal == "wal"
        with pytest.raises(OptionError, match="wal or delete"):
            store.set_journal("off")
        store.set_journal("delete")
    assert sql("s.db", "PRAGMA journal_mode") == [("delete",)]


@pytest.mark.slow
def test_a_removed_word_goes_when_another_process_ends_its_read(store_t):
    store_t.ingest(["hunter2"], source="secret")
    code = "from ngramstore import Store; Store.open('s.db').remove('secret')"
    with store_t.stream("SELECT * FROM words"):
        subprocess.run(python(code), check=True)
        assert holds(b"hunter2")
    assert not holds(b"hunter2")


@pytest.mark.slow
def test_a_removed_word_goes_when_another_client_ends_its_read(store_t):
    store_t.ingest(["hunter2"], source="secret")
    with closing(sqlite3.connect("s.db")) as client:
        client.execute("BEGIN").execute("SELECT * FROM words").fetchone()
        store_t.remove("secret")
        assert holds(b"hunter2")
        client.rollback()
        assert any(not holds(b"hunter2") for _ in range(500))

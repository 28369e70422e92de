"""Stores that are moved, deleted, overwritten and restored while they are open."""

import os
import shutil
import sqlite3
import stat
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest
from released import FORMATS, answers, expected, unpack
from support import T, all_counts, output_of, python, sql, write, zipf_corpus

from ngramstore import (
    BusyError,
    DamagedStoreError,
    KneserNey,
    NgramStoreError,
    Store,
    StoreFileError,
)

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows will not move an open file")

KILLED_WRITER = """
import os
from ngramstore import Store
store = Store.open("s.db")
store.ingest([f"w{n} x" for n in range(3000)])
os._exit(0)
"""


def make(name, text, **options):
    with Store.create(name, **{"order": 2, "tokenizer": "whitespace", **options}) as store:
        store.ingest(text)
        return all_counts(store)


def counts(name):
    with Store.open(name) as store:
        store.check()
        return all_counts(store)


def files():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("replace", [os.replace, shutil.copyfile])
@pytest.mark.parametrize("is_opened_first", [False, True])
def test_a_store_put_over_a_written_one_is_intact(store_t, replace, is_opened_first):
    good = make("new.db", zipf_corpus(0, 300))
    replace("new.db", "s.db")
    if is_opened_first:
        assert counts("s.db") == good
    store_t.close()
    assert not [name for name in files() if "-" in name]
    assert counts("s.db") == good


def test_a_renamed_store_refuses_and_keeps_its_earlier_writes(store_t):
    before = all_counts(store_t)
    Path("s.db").rename("moved.db")
    for use in (lambda: store_t.ingest(["x"]), lambda: store_t.count("a")):
        with pytest.raises(StoreFileError, match="moved, deleted or replaced"):
            use()
    assert files() == ["moved.db"]
    assert counts("moved.db") == before


def test_a_store_deleted_during_a_write_does_not_acknowledge_it(store_t):
    def lines():
        yield "x"
        Path("s.db").unlink()

    with pytest.raises(StoreFileError, match="deleted"):
        store_t.ingest(lines())
    assert files() == []


@pytest.mark.slow
@pytest.mark.parametrize("replace", [os.replace, shutil.copyfile, lambda a, b: Store.restore(b, a)])
def test_each_answer_is_wholly_one_stores(replace):
    def ask(model):
        return [lambda: model.prob("w1", "w0"), lambda: tuple(model.score_many(["w0 w1", "w7"]))]

    right = set()
    for seed, name in enumerate(["s.db", "new.db"]):
        make(name, zipf_corpus(seed, 500))
        with Store.open(name) as store:
            right |= {question() for question in ask(KneserNey(store))}
    seen, asked, stop = set(), threading.Semaphore(0), threading.Event()

    def keep_asking(question):
        while not stop.is_set():
            try:
                with suppress(StoreFileError):
                    seen.add(question())
            except Exception as error:
                seen.add(error)
            asked.release()

    with Store.open("s.db") as store, ThreadPoolExecutor(4) as threads:
        threads.map(keep_asking, ask(KneserNey(store)) * 2)
        try:
            for step in (lambda: replace("new.db", "s.db"), list):
                while asked.acquire(blocking=False):
                    pass
                for _ in range(200):
                    asked.acquire()
                step()
        finally:
            stop.set()
    assert seen and seen <= right


def test_an_older_store_copied_over_another_of_its_revision_is_not_mixed_with_it():
    unpack("0003", "s.db"), unpack("0003", "new.db")
    sql("new.db", "UPDATE store_info SET vocabulary_size = 999")
    with Store.open("s.db", True) as store, Store.open("new.db", True) as new:
        model = KneserNey(store)
        before = model.prob("zzz")
        shutil.copyfile("new.db", "s.db")
        time.sleep(0.01)  # A point query looks at the file once a millisecond.
        assert model.prob("zzz") == KneserNey(new).prob("zzz") != before


@pytest.mark.slow
@pytest.mark.parametrize("put", [shutil.copyfile, lambda a, b: Store.restore(b, a)])
def test_a_killed_writers_wal_does_not_damage_a_backup_put_in_place(put):
    good = make("s.db", T)
    shutil.copyfile("s.db", "copy.db")
    output_of(KILLED_WRITER)
    assert "s.db-wal" in files()
    put("copy.db", "s.db")
    assert counts("s.db") == good
    assert files() == ["copy.db", "s.db"]


def test_open_handles_follow_a_restore(store_t):
    model = KneserNey(store_t)
    before = model.prob("b", "a")
    store_t.backup("copy.db")
    store_t.ingest(["a b"] * 5)
    with store_t.stream("SELECT sum(count) FROM bigrams WHERE w1 = 'a'") as earlier:
        assert model.prob("b", "a") != before
        Store.restore("s.db", "copy.db")
        assert list(earlier.rows) == [(7,)]
    assert model.prob("b", "a") == before
    store_t.ingest(["a"])
    assert store_t.count("a") == 3
    store_t.check()


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"order": 1}, {"order": 4}, {"lowercase": True}])
def test_open_handles_refuse_a_restored_store_with_other_settings(store_t, options):
    model, good = KneserNey(store_t), make("new.db", ["a b A"], **options)
    uses = [lambda: model.prob("b", "a"), lambda: store_t.count("a"), lambda: store_t.ingest(["A"])]
    for use in uses:
        use()
    with store_t.stream("SELECT 1"):  # So that no checkpoint gives it away.
        for use in uses[:2]:
            use()
        Store.restore("s.db", "new.db")
        for use in uses:
            with pytest.raises(StoreFileError, match="another order or tokenizer"):
                use()
    assert counts("s.db") == good


@pytest.mark.slow
@pytest.mark.parametrize(
    "harm",
    [
        lambda content: None,
        lambda content: b"",
        lambda content: content[:20_001],
        lambda content: b"x" * 200 + content[200:],
        lambda content: content[:100] + b"\xff" * 999 + content[1099:],
        lambda content: content[:16384] + b"\xff" * (len(content) - 16384),
    ],
)
def test_restore_mends_a_damaged_or_missing_store(harm):
    good = make("copy.db", T)
    Path("copy.db").chmod(0o600)
    if (content := harm(Path("copy.db").read_bytes())) is not None:
        write("s.db", content).chmod(0o600)
    Store.restore("s.db", "copy.db")
    assert counts("s.db") == good
    assert files() == ["copy.db", "s.db"]
    assert stat.S_IMODE(Path("s.db").stat().st_mode) == 0o600


@pytest.mark.slow
@pytest.mark.parametrize("format", FORMATS)
def test_restore_takes_an_older_copy_and_leaves_it_alone(store_t, format):
    unpack(format, "copy.db")
    with closing(sqlite3.connect("copy.db")) as editor:
        editor.executescript("PRAGMA page_size = 4096; VACUUM")
    content = Path("copy.db").read_bytes()
    Store.restore("s.db", "copy.db")
    with Store.open("s.db", readonly=True) as store:
        assert answers(store) == expected(format)
    assert Path("copy.db").read_bytes() == content


def test_a_refused_restore_changes_nothing():
    make("s.db", T), write("notes.txt", "my notes\n" * 99), sql("other.db", "CREATE TABLE t (x)")
    content = Path("s.db").read_bytes()
    write("bad.db", content[:-16384] + b"\xff" * 16384)
    before = {name: Path(name).read_bytes() for name in files()}
    for name in ("notes.txt", "other.db", "s.db", ".", "s.db-wal", "no/such.db", ":memory:"):
        for arguments in ((name, "s.db"), ("s.db", name)):
            with pytest.raises(NgramStoreError):
                Store.restore(*arguments)
    with pytest.raises(DamagedStoreError):
        Store.restore("s.db", "bad.db")
    assert {name: Path(name).read_bytes() for name in files()} == before


def test_restore_waits_for_a_writer_no_longer_than_it_is_told(store_t):
    store_t.backup("copy.db")
    with closing(sqlite3.connect("s.db")) as writer, pytest.raises(BusyError):
        writer.execute("BEGIN IMMEDIATE")
        Store.restore("s.db", "copy.db", timeout=0.05)


@pytest.mark.slow
def test_another_process_opens_a_store_put_over_a_written_one(store_t):
    good = make("new.db", zipf_corpus(0, 300))
    Path("new.db").replace("s.db")
    code = "from ngramstore import Store; s = Store.open('s.db'); s.check(); s.ingest(['new'])"
    subprocess.run(python(code), check=True)
    store_t.close()
    assert counts("s.db").keys() == good.keys() | {("new",), ("<s>", "new"), ("new", "</s>")}

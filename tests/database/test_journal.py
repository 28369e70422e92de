"""Real threads and processes on one file."""

import multiprocessing
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from pytest import approx
from support import ROOT, T_BIGRAMS, T, memory_store, output_of, python, sql, zipf_corpus

from ngramstore import BusyError, DiskError, KneserNey, Store

PAUSED_WRITER = """
import sys
from ngramstore import Store

def pause(stage, share):
    if stage == "Writing 1-grams":
        print("paused", flush=True)
        sys.stdin.readline()

with Store.open("s.db") as store:
    store.ingest([f"a b w{n}" for n in range(400_000)], progress=pause)
"""


@contextmanager
def paused_writer():
    """Another process, stopped with most of a large ingest written and nothing committed."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(python(PAUSED_WRITER), **pipes) as writer:
        assert writer.stdout.readline().strip() == b"paused"
        yield writer
        writer.communicate()


def files():
    return sorted(os.listdir())  # noqa: PTH208


def test_a_store_is_in_wal_mode_only_while_it_is_written(store):
    assert sql("s.db", "PRAGMA journal_mode") == [("delete",)]
    store.ingest(T)
    assert sql("s.db", "PRAGMA journal_mode") == [("wal",)]
    store.close()
    assert files() == ["s.db"]
    assert sql("s.db", "PRAGMA journal_mode") == [("delete",)]


def test_the_last_handle_puts_the_store_to_rest_even_if_it_only_reads(store_t):
    with Store.open("s.db", readonly=True) as reader:
        store_t.close()
        assert reader.count("a") == 2
        assert os.path.getsize("s.db-wal") < 20_000  # noqa: PTH202
    assert files() == ["s.db"]
    assert sql("s.db", "PRAGMA journal_mode") == [("delete",)]


@pytest.mark.slow
def test_a_handle_that_is_never_closed_still_leaves_one_file():
    output_of("from ngramstore import Store; store = Store.create('s.db'); store.ingest(['a'])")
    assert files() == ["s.db"]


@pytest.mark.slow
def test_readers_see_a_whole_ingest_or_none_of_it(store_t):
    model = KneserNey(store_t)
    with paused_writer(), Store.open("s.db", timeout=0.2) as impatient:
        assert model.prob("b", "a") == KneserNey(impatient).prob("b", "a") == approx(0.35)
        with pytest.raises(BusyError, match="busy"):
            impatient.ingest(["a"])
    assert model.prob("b", "a") > 0.99


@pytest.mark.slow
def test_a_kill_loses_only_the_unfinished_ingest(store_t):
    store_t.close()
    with paused_writer() as writer:
        writer.kill()
    with Store.open("s.db", readonly=True) as store:
        assert dict(store.ngrams(2)) == T_BIGRAMS
        store.check()
    assert files() == ["s.db"]


def test_a_reader_recovers_from_another_clients_crash(store_t):
    store_t.close()
    output_of("""
import os, sqlite3
connection = sqlite3.connect("s.db")
connection.execute("PRAGMA cache_size = 1")
connection.execute("UPDATE counts_2 SET count = 9")
connection.executemany("INSERT INTO words (word) VALUES (?)", [(f"{n:99}",) for n in range(9999)])
os._exit(0)
""")
    assert "s.db-journal" in files()
    with Store.open("s.db", readonly=True) as store:
        assert dict(store.ngrams(2)) == T_BIGRAMS


@pytest.mark.slow
def test_a_full_disk_changes_nothing(store_t):
    with store_t._database.reading() as session:
        session.rows("PRAGMA max_page_count = 25")
    with pytest.raises(DiskError, match="disk is full"):
        store_t.ingest(zipf_corpus(0, 20_000, words=2000))
    assert dict(store_t.ngrams(2)) == T_BIGRAMS
    store_t.check()


@pytest.mark.slow
def test_processes_create_and_fill_one_store_at_once():
    code = """
from ngramstore import Store
with Store.create("new.db", exist_ok=True) as store:
    store.ingest(["a b"])
"""
    processes = [subprocess.Popen(python(code)) for _ in range(4)]
    assert [process.wait() for process in processes] == [0] * 4
    assert files() == ["new.db"]
    assert sql("new.db", "SELECT count FROM bigrams WHERE w1 = 'a'") == [(4,)]


@pytest.mark.parametrize("path", ["threads.db", ":memory:"])
def test_threads_share_a_store(path):
    with Store.create(path, order=2) as store, ThreadPoolExecutor(8) as threads:
        store.ingest(T)
        model = KneserNey(store)
        assert list(threads.map(model.prob, ["b"] * 400, ["a"] * 400)) == approx([0.35] * 400)
        list(threads.map(store.ingest, [["x y"]] * 16))
        assert store.count("x y") == 16
        store.check()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.slow
def test_both_sides_of_a_fork_can_write(store_t):
    code = """
import os
from ngramstore import Store
store = Store.open("s.db")
store.ingest(["x y"])
child = os.fork()
store.ingest(["x y"])
store.close()
if child:
    os.wait()
"""
    store_t.close()
    output_of(code)
    assert sql("s.db", "SELECT count FROM unigrams WHERE w1 = 'x'") == [(3,)]


def test_an_open_iterator_does_not_keep_a_writer_out(store_t):
    store_t.close()
    with Store.open("s.db") as reader, Store.open("s.db", timeout=0.2) as writer:
        ngrams = reader.ngrams(2)
        next(ngrams)
        assert writer.ingest(["a"]).tokens == 1


@pytest.mark.slow
def test_a_writer_waiting_for_a_long_read_says_busy(store_t):
    store_t.close()
    with closing(sqlite3.connect("s.db")) as reader, Store.open("s.db", timeout=0.2) as writer:
        reader.execute("BEGIN").execute("SELECT * FROM words").fetchone()
        with pytest.raises(BusyError):
            writer.ingest(["a"])
        reader.rollback()
        assert writer.ingest(["a"]).tokens == 1


def test_a_generator_may_read_the_store_but_not_write_it(store_t):
    for store in (store_t, memory_store(T)):
        store.ingest(line for line in ["a b", "x y"] if store.count(line))
        assert (store.count("a b"), store.count("x y")) == (2, 0)
        with pytest.raises(BusyError, match="in a list first"):
            store.ingest(str(store.ingest(["a"])) for _ in range(1))
        store.check()


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods()[:2])
@pytest.mark.slow
def test_a_model_works_on_both_sides_of_a_worker(store_t, method):
    code = """
import multiprocessing, sys
from ngramstore import KneserNey, Store
model = KneserNey(Store.open("s.db"))
before = model.prob("b", "a")
with multiprocessing.get_context(sys.argv[1]).Pool(1) as workers:
    print(before, workers.apply(model.prob, ["b", "a"]), model.prob("b", "a"))
"""
    assert list(map(float, output_of(code, method).split())) == approx([0.35] * 3)
    store_t.check()


@pytest.mark.slow
def test_listing_ngrams_keeps_to_one_revision(store, monkeypatch):
    monkeypatch.setattr("ngramstore.database.read.ngrams._HELD_PAGES", 1)
    store.ingest([f"w{n}" for n in range(40_000)], source="text")
    ngrams = store.ngrams(2)
    first = next(ngrams)
    store.remove("text")
    assert {first, *ngrams} == {
        (pair, 1) for n in range(40_000) for pair in [("<s>", f"w{n}"), (f"w{n}", "</s>")]
    }


@pytest.mark.slow
def test_a_long_evaluation_keeps_to_one_revision(store_t):
    model, half = KneserNey(store_t), ["a b " * 100] * 4000

    def text():
        yield from half
        store_t.ingest(["a b"] * 9)
        yield from half

    before = model.evaluate(half).perplexity
    assert model.evaluate(text()).perplexity == approx(before)
    assert model.evaluate(half).perplexity != approx(before)


def test_a_journal_that_never_took_effect_is_cleared(store_t):
    store_t.close()
    with open("s.db-journal", "wb") as journal:  # noqa: PTH123
        journal.write(bytes(512))
    Store.open("s.db", readonly=True).close()
    assert files() == ["s.db"]


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
@pytest.mark.slow
def test_writes_that_the_system_refuses_change_nothing(store_t):
    code = """
import resource
from ngramstore import DiskError, Store
with Store.open("s.db") as store:
    store.ingest([])
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, -1))
    for write in (lambda: store.ingest(map(str, range(50_000))), store.compact,
                  lambda: store.backup("copy.db")):
        try:
            write()
        except DiskError:
            print("refused")
    resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
"""
    store_t.close()
    assert output_of(code).split() == ["refused"] * 3
    assert files() == ["s.db"]
    with Store.open("s.db") as store:
        assert dict(store.ngrams(2)) == T_BIGRAMS
        store.check()


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_a_large_backup_that_does_not_fit_is_a_disk_error(store_t):
    code = """
import pytest, resource
from ngramstore import DiskError, Store
with Store.open("s.db", readonly=True) as store:
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, -1))
    pytest.raises(DiskError, store.backup, "copy.db")
"""
    store_t.close()
    sql("s.db", "CREATE TABLE larger_than_the_cache AS SELECT zeroblob(20000000)")
    output_of(code)
    assert files() == ["s.db"]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@pytest.mark.slow
def test_a_call_returns_only_after_its_writes_are_synced(tmp_path):
    code = """
import os
from ngramstore import Store
store = Store.create("s.db")
for step in (lambda: store.ingest(["a b"], source="x"), lambda: store.ingest(["c"]),
             lambda: store.remove("x"), store.compact, lambda: store.backup("copy.db"),
             store.close, list):
    os.write(1, b"returned")
    step()
"""
    calls = "trace=write,pwrite64,fsync,fdatasync,openat,unlink,link"
    tracing = ["strace", "-y", "-o", "trace", "-e", calls]
    if subprocess.run([*tracing, "true"]).returncode:
        pytest.skip("tracing is not permitted")
    subprocess.run([*tracing, *python(code)], check=True, stdout=subprocess.DEVNULL)
    folder, unsynced, returns = str(tmp_path.resolve()), set(), 0
    for line in (tmp_path / "trace").read_text().splitlines():
        call, _, arguments = line.partition("(")
        file = (re.findall(r"^\d+<(.*?)>", arguments) or [""])[0]
        if '"returned"' in line:
            assert not unsynced
            returns += 1
        elif call in ("fsync", "fdatasync"):
            unsynced.discard(file)
        elif call == "pwrite64" and re.search(r"(\.db|-wal|-[0-9a-f]{12})$", file):
            unsynced.add(file)
        elif call == "link" or (call == "unlink" and 's.db-journal") = 0' in line):
            unsynced.add(folder)
    assert returns == 7


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs timers")
@pytest.mark.slow
def test_ctrl_c_stops_a_statement_that_would_never_end(store_t):
    code = """
import signal
from ngramstore import Store
numbers = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
signal.signal(signal.SIGALRM, signal.default_int_handler)
with Store.open("s.db") as store:
    for term in ["i", "ln(i)", "prob('a')"] * 3:
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            store.sql(f"{numbers} SELECT max({term}) FROM n")
        except KeyboardInterrupt:
            print(store.ingest(["a"]).tokens)
"""
    assert output_of(code).split() == ["1"] * 9


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("stuck_in", ["Revision.write", "journal.checkpoint_if_large"])
@pytest.mark.slow
def test_ctrl_c_ends_a_command_that_is_inside_one_long_call(store_t, stuck_in):
    code = f"""
import hashlib, os, signal, threading
from ngramstore.__main__ import main
from ngramstore.database.sqlite import journal
from ngramstore.database.write.revision import Revision

def stuck(*_):
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)

{stuck_in} = stuck
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""
    store_t.close()
    command = python(code, "ingest", "s.db", "-")
    done = subprocess.run(command, input="x", capture_output=True, text=True, timeout=120)
    is_saved = stuck_in.startswith("journal")
    assert (done.returncode, "already being saved" in done.stderr) == (130, is_saved)
    with Store.open("s.db", readonly=True) as store:
        assert store.count("x") == is_saved
    assert files() == ["s.db"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.slow
def test_writers_readers_and_kills_under_stress():
    script = [sys.executable, ROOT / "scripts" / "stressing.py"]
    sizes = ["--seconds=3", "--kills=24", "--forks=9", "--restores=3", "--seed=1"]
    subprocess.run([*script, *sizes], check=True)

"""Forks in the middle of reads and writes. Each case runs in a process of its own."""

import os
import subprocess
import sys

import pytest
from support import python

from ngramstore import Store

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")]

PRELUDE = """
import os, signal, sys, threading, traceback
from ngramstore import KneserNey, Store, StoreFileError

def fork(work):
    if not (child := os.fork()):
        signal.alarm(40)
        try:
            work()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    return child

def join(child):
    assert os.waitpid(child, 0)[1] == 0
"""


def run(code, *arguments):
    done = subprocess.run(python(PRELUDE + code, *arguments), capture_output=True, timeout=100)
    assert (done.returncode, done.stderr.decode()) == (0, "")


def count(ngram):
    with Store.open("s.db") as store:
        store.check()
        return store.count(ngram)


@pytest.mark.parametrize(
    "reading",
    [
        "with store.stream('SELECT * FROM unigrams'):",
        "with store.engine.connect() as open, open.exec_driver_sql('SELECT * FROM unigrams'):",
    ],
)
@pytest.mark.parametrize("first", [[], ["a"]])
def test_a_child_forked_inside_a_read_loses_no_write(store_t, reading, first):
    store_t.close()
    run(f"""
(wrote, tell), (closed, tell_closed) = os.pipe(), os.pipe()
def write():
    with Store.open("s.db") as own:
        own.ingest(["x"])
        os.write(tell, b".")
        os.read(closed, 1)
        for _ in range(10):
            own.ingest(["x"])
store = Store.open("s.db")
for line in {first}:
    store.ingest([line])
{reading}
    child = fork(write)
os.close(tell)
os.read(wrote, 1)
store.close()
os.write(tell_closed, b".")
join(child)
""")
    assert count("x") == 11
    assert os.listdir() == ["s.db"]  # noqa: PTH208


def test_a_child_forked_inside_a_large_write_reads_and_then_writes(store_t):
    store_t.close()
    run("""
store, children, (read, tell) = Store.open("s.db"), [], os.pipe()
def use():
    assert store.count("a") == 2
    os.write(tell, b".")
    store.ingest(["x"])
def progress(stage, share):
    if stage == "Writing 1-grams" and not children:
        assert os.path.getsize("s.db-wal") > 1e6
        children.append(fork(use))
        os.close(tell)
        os.read(read, 1)
store.ingest([f"a w{n} v{n % 999}" for n in range(400_000)], progress=progress)
join(children[0])
""")
    assert (count("a"), count("x")) == (400_002, 1)


@pytest.mark.parametrize("path", ["s.db", ":memory:"])
def test_children_work_while_other_threads_read_and_write(path):
    run(
        """
store, stop = Store.create(sys.argv[1]), threading.Event()
store.ingest(["a b", "a c"])
model = KneserNey(store)
def repeat(job):
    while not stop.wait(0.001):
        job()
jobs = [lambda: store.ingest(["c d"]), lambda: model.score_many(["a b"] * 20),
        lambda: store.sql("SELECT prob(w1) FROM unigrams"), lambda: model.prob("b", "a")]
threads = [threading.Thread(target=repeat, args=[job], daemon=True) for job in jobs]
[thread.start() for thread in threads]
def use():
    store.ingest(["x"])
    assert store.count("x") and model.prob("b", "a")
    assert store.count("c d") <= store.count("d")  # The parent may write between the two.
for _ in range(20):
    join(fork(use))
stop.set()
[thread.join() for thread in threads]
store.check()
assert store.count("x") == (0 if sys.argv[1] == ":memory:" else 20)
""",
        path,
    )


def test_a_child_cannot_finish_its_parents_write(store_t):
    store_t.close()
    run("""
def lines():
    yield "x"
    if child := os.fork():
        join(child)
try:
    with Store.open("s.db") as store:
        store.ingest(lines())
except StoreFileError as error:
    assert "forked" in str(error)
""")
    assert count("x") == 1


def test_a_child_that_cannot_shed_its_parents_locks_refuses(store_t):
    store_t.close()
    run("""
import pytest, sqlite3
store = Store.open("s.db")
store.ingest(["x"])
other = sqlite3.connect("s.db")
other.execute("SELECT * FROM words").fetchall()
def use():
    with pytest.raises(StoreFileError, match="forked"):
        store.ingest(["x"])
with store.stream("SELECT * FROM words"):
    join(fork(use))
""")
    assert count("x") == 1

"""Writers, readers, forks, restores and kills. Each acknowledged write must be there once.

Each write adds or removes one text, which starts with `a b MARK` and ends with `c d MARK`. So its
mark is counted twice or not at all, and `a b` is as frequent as `c d` in every revision.
"""

import argparse
import gzip
import multiprocessing
import os
import random
import signal
import sqlite3
import tempfile
import threading
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from ngramstore import KneserNey, MaximumLikelihood, Store
from ngramstore.database.sqlite.migrate import CURRENT_FORMAT

OLD_STORE = Path(__file__).resolve().parent.parent / "tests" / "stores" / "0002.db.gz"
KILLED = ("ingest", "remove", "merge", "upgrade")

# A forked child has its imports done, so a kill lands in the work and not in start-up.
processes = multiprocessing.get_context("fork")


def require(condition, fault):
    if not condition:
        raise SystemExit(f"FAILED: {fault}")


def text(mark, chance):
    size = chance.choice([0, 5, 300, 3000])
    filler = (f"q{chance.randrange(60)} q{chance.randrange(60)}" for _ in range(size))
    return [f"a b {mark}", *filler, f"c d {mark}"]


def make_other(path, mark, chance):
    path.unlink(missing_ok=True)
    with Store.create(path) as other:
        other.ingest(text(mark, chance), source=chance.choice([mark, None]))


def read_once(path, chance):
    with Store.open(path, readonly=True) as store:
        kind = chance.randrange(4)
        if kind == 0:
            bigrams = dict(store.ngrams(2))
            pair = bigrams.get(("a", "b")), bigrams.get(("c", "d"))
        elif kind == 1:
            count = "(SELECT count FROM bigrams WHERE w1 = ? AND w2 = ?)"
            (pair,) = store.sql(f"SELECT {count}, {count}", list("abcd"))
        else:
            # Now and then long enough to be scored in several batches.
            between = ["q1 q2 q3 " * 50] * (4000 if chance.random() < 0.05 else 1)
            scores = MaximumLikelihood(store).score_many(["a b", *between, "c d"], eos=False)
            pair = scores[0], scores[-1]
        require(pair[0] == pair[1], f"a reader saw part of a write: {pair}")
        KneserNey(store).predict("a")


def keep_reading(path, seed, stop, reads):
    chance = random.Random(seed)
    while True:
        read_once(path, chance)
        with reads.get_lock():
            reads.value += 1
        if stop.wait(chance.uniform(0, 0.05)):
            return


@contextmanager
def readers(path, number, chance, tally):
    stop, reads = processes.Event(), processes.Value("i")
    started = [start(keep_reading, path, chance.random(), stop, reads) for _ in range(number)]
    try:
        yield
    finally:
        stop.set()
        for reader in started:
            reader.join()
    require(not any(reader.exitcode for reader in started), "a reader saw an error")
    tally["reads"] += reads.value


def start(function, *arguments):
    process = processes.Process(target=function, args=arguments, daemon=True)
    process.start()
    return process


def verify(path, expected):
    """`expected` says for each mark whether its text is in; None if either is right. Settles it."""
    with Store.open(path, readonly=True) as store:
        store.check()
        for mark, is_in in expected.items():
            count = store.count(mark)
            allowed = (0, 2) if is_in is None else (2 * is_in,)
            require(count in allowed, f"{mark} is counted {count} times, not {allowed}")
            expected[mark] = bool(count)
        require(store.count("a b") == sum(expected.values()), "text is there that nobody wrote")
    beside = [file.name for file in path.parent.iterdir() if file != path]
    require(not beside, f"files were left beside the store: {beside}")
    with closing(sqlite3.connect(path)) as connection:
        for pragma, wanted in (("integrity_check", "ok"), ("journal_mode", "delete")):
            found = connection.execute(f"PRAGMA {pragma}").fetchall()
            require(found == [(wanted,)], f"{pragma} gave {found}")


def new_store(folder, name):
    (folder / name).mkdir()
    path = folder / name / "s.db"
    with Store.create(path) as store:
        store.ingest(["a b first", "c d first"])
    return path, {"first": True}


def keep_writing(path, ledger, seed, seconds):
    """Each line of the ledger is a write that returned."""
    chance, removable = random.Random(seed), []
    deadline = time.monotonic() + seconds
    with ledger.open("w") as acknowledged:
        for number in range(10**9):
            mark, kind = f"{ledger.name}x{number}", chance.random()
            with Store.open(path) as store:
                if kind < 0.2 and removable:
                    store.remove(mark := removable.pop(chance.randrange(len(removable))))
                    print(mark, 0, file=acknowledged)
                    continue
                if kind < 0.4:
                    make_other(ledger.with_suffix(".db"), mark, chance)
                    store.merge(ledger.with_suffix(".db"))
                elif kind < 0.7:
                    store.ingest(text(mark, chance))
                else:
                    store.ingest(text(mark, chance), source=mark)
                    removable.append(mark)
                print(mark, 1, file=acknowledged)
                if chance.random() < 0.05:
                    store.compact()
            if time.monotonic() > deadline:
                return
            time.sleep(chance.uniform(0, 0.1))


def crowd(folder, seconds, chance, tally):
    path, expected = new_store(folder, "crowd")
    ledgers = [folder / f"writer{number}" for number in range(4)]
    with readers(path, 4, chance, tally):
        writers = [start(keep_writing, path, own, chance.random(), seconds) for own in ledgers]
        for writer in writers:
            writer.join()
    require(not any(writer.exitcode for writer in writers), "a writer saw an error")
    for ledger in ledgers:
        for mark, is_in in map(str.split, ledger.read_text().splitlines()):
            expected[mark] = is_in == "1"
            tally["writes"] += 1
    verify(path, expected)


@contextmanager
def writing_threads(store, chance):
    """Give a list that gains each write's mark, with the times of its call and of its return."""
    stop, written = threading.Event(), []

    def write(own, name):
        while not stop.wait(own.uniform(0, 0.1)):
            mark, started = f"{name}x{len(written)}", time.monotonic()
            store.ingest(text(mark, own))
            written.append((mark, started, time.monotonic()))

    def read():
        model = MaximumLikelihood(store)
        while not stop.wait(0.001):
            first, last = model.score_many(["a b", "c d"], eos=False)
            require(first == last and model.prob("b", "a") == 1, "a thread saw part of a write")

    with ThreadPoolExecutor(3) as threads:
        jobs = [threads.submit(write, random.Random(chance.random()), name) for name in "tu"]
        jobs.append(threads.submit(read))
        try:
            yield written
        finally:
            stop.set()
        for job in jobs:
            job.result()


def fork_a_writer(store, path, mark, chance):
    if child := os.fork():
        return child
    try:
        signal.alarm(120)
        read_once(path, chance)
        with store if chance.random() < 0.5 else Store.open(path) as own:
            own.ingest(text(mark, chance))
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def forks(folder, number, chance, tally):
    """Fork beside busy threads: between calls, inside a read, and inside a write."""
    path, expected = new_store(folder, "forks")
    children = []

    def fork(mark):
        children.append(fork_a_writer(store, path, mark, random.Random(chance.random())))
        expected[mark] = True

    def forking_text(mark):
        yield f"a b {mark}"
        fork(f"{mark}child")
        yield f"c d {mark}"

    with Store.open(path) as store, writing_threads(store, chance) as written:
        for turn in range(number):
            time.sleep(chance.uniform(0, 0.1))
            mark = f"fork{turn}"
            if turn % 3 == 0:
                fork(mark)
            elif turn % 3 == 1:
                with store.stream("SELECT * FROM bigrams"):
                    fork(mark)
            else:
                store.ingest(forking_text(mark))
                expected[mark] = True
            # The last children outlive their parent's handle.
            if len(children) > 2:
                require(not os.waitpid(children.pop(0), 0)[1], "a forked child failed or hung")
    require(not any(os.waitpid(child, 0)[1] for child in children), "a forked child failed or hung")
    verify(path, expected | {mark: True for mark, *_ in written})
    tally["forks"] += number


def restores(folder, number, chance, tally):
    """Only what was written after the last restore may be there, and all of that must be."""
    path, expected = new_store(folder, "restores")
    copy, began, ended = folder / "copy.db", 0, 0
    with readers(path, 2, chance, tally), Store.open(path) as store:
        store.backup(copy)
        with writing_threads(store, chance) as written:
            for _ in range(number):
                began = time.monotonic()
                restorer = start(Store.restore, path, copy)
                restorer.join()
                require(not restorer.exitcode, "a restore failed")
                ended = time.monotonic()
                time.sleep(chance.uniform(0.1, 0.3))
    for mark, called, returned in written:
        expected[mark] = True if called > ended else False if returned < began else None
    verify(path, expected)
    tally["restores"] += number


def victim(path, action, pipe):
    pipe.send("started")
    with Store.open(path) as store:
        action(store)
        pipe.send("acknowledged")
    pipe.send("closed")
    signal.pause()


def kill_during(path, action, delay):
    """Return how far the victim got."""
    ours, theirs = processes.Pipe()
    with ours, theirs:
        process = start(victim, path, action, theirs)
        stages = [ours.recv()]
        time.sleep(delay)
        process.kill()
        process.join()
        require(process.exitcode == -signal.SIGKILL, "a writer saw an error")
        while ours.poll():
            stages.append(ours.recv())
    return stages[-1]


def schema(path):
    with closing(sqlite3.connect(path)) as connection:
        return [
            connection.execute(query).fetchall()
            for query in (
                "SELECT version_num FROM ngramstore_version",
                "SELECT name, sql FROM sqlite_master ORDER BY name",
                "SELECT * FROM trigrams ORDER BY 1, 2, 3",
                "SELECT * FROM my_counts",
            )
        ]


def kill_an_upgrade(path, delay, chance, tally):
    path.write_bytes(gzip.decompress(OLD_STORE.read_bytes()))
    before = schema(path)
    with readers(path, chance.randrange(2), chance, tally):
        stage = kill_during(path, lambda store: None, delay)
    verify(path, {})
    left = schema(path)
    Store.open(path).close()
    after = schema(path)
    require(after[0] == [(CURRENT_FORMAT,)] and after[2:] == before[2:], "an upgrade lost rows")
    require(left == after or (left == before and stage == "started"), "half an upgrade was left")
    return stage


def kill_a_write(path, kind, expected, delay, chance, tally):
    mark, other = f"{kind}{len(expected)}", path.parent.with_name("other.db")
    lines = text(mark, chance)
    if kind == "remove":
        with Store.open(path) as store:
            store.ingest(lines, source=mark)
    elif kind == "merge":
        make_other(other, mark, chance)
    source = chance.choice([mark, None])
    action = {
        "ingest": lambda store: store.ingest(lines, source=source),
        "remove": lambda store: store.remove(mark),
        "merge": lambda store: store.merge(other),
    }[kind]
    # With no reader, the next run finds the files just as the kill left them.
    with readers(path, chance.randrange(2), chance, tally):
        stage = kill_during(path, action, delay)
    expected[mark] = None if stage == "started" else kind != "remove"
    verify(path, expected)
    return stage


def kills(folder, number, chance, tally):
    path, expected = new_store(folder, "kills")
    (folder / "old").mkdir()
    spans = dict.fromkeys(KILLED, 0.1)
    for turn in range(number):
        kind = KILLED[turn % len(KILLED)]
        delay = chance.uniform(0, spans[kind])
        if kind == "upgrade":
            stage = kill_an_upgrade(folder / "old" / "s.db", delay, chance, tally)
        else:
            stage = kill_a_write(path, kind, expected, delay, chance, tally)
        # Keeps the kills spread over the whole of the work, on a machine of any speed.
        spans[kind] *= 0.6 if stage == "closed" else 1.1
        tally[f"kills of {kind}, last stage: {stage}"] += 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of 4 writers and 4 readers")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--forks", type=int, default=100)
    parser.add_argument("--restores", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    chance, tally = random.Random(given.seed), Counter()
    with tempfile.TemporaryDirectory() as folder:
        crowd(Path(folder), given.seconds, chance, tally)
        forks(Path(folder), given.forks, chance, tally)
        restores(Path(folder), given.restores, chance, tally)
        kills(Path(folder), given.kills, chance, tally)
    for name, number in sorted(tally.items()):
        print(f"{number:6}  {name}")
    print("ok")


if __name__ == "__main__":
    main()

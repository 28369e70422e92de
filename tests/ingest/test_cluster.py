import os
import shutil
import signal
import socket
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster
from sharing_support import TOKENIZERS, contents, text, write_every_kind
from support import write
from web_support import SECRETS, served

from ngramstore import InputError, NgramStoreError, Store
from ngramstore.counting.tallies import sum_repeats
from ngramstore.database.write.revision import Revision
from ngramstore.ingest.cluster import connection, dispatch, shuffle


def local_cluster(folder, workers):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(folder),
    )


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with local_cluster(tmp_path_factory.mktemp("dask"), 2) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(dispatch, "PART_BYTES", 24_000)


def on_both(scheduler, job, **options):
    """Do a job on two stores, one of them with the cluster, and require the same of both."""
    results = []
    for path, address in [("here.db", None), ("there.db", scheduler)]:
        with Store.create(path, exist_ok=True, **options) as store:
            results.append(job(store, address))
            store.check()
    assert results[0] == results[1]
    assert contents("here.db") == contents("there.db")
    return results[0]


def ingesting(*paths, **options):
    return lambda store, address: store.ingest_files(paths, scheduler=address, **options)


@pytest.mark.slow
@pytest.mark.parametrize("kind", TOKENIZERS)
def test_every_tokenizer_and_reader_gives_the_local_result(scheduler, kind):
    write_every_kind("in")
    report = on_both(scheduler, ingesting("in", field="text"), **TOKENIZERS[kind])
    assert len(report.added) == 19
    assert any(note.startswith("in/c.jsonl: records skipped") for note in report.notes)


@pytest.mark.slow
def test_a_store_lives_on_as_a_local_one_does(scheduler):
    def sync(store, address):
        return store.sync("in", scheduler=address)

    for name in "bcdef":
        write(f"in/{name}.txt", text(ord(name), 900))
    on_both(scheduler, sync)
    write("in/a.txt", text(1, 900, words=600))
    write("in/b.txt", text(ord("b"), 900) + text(2, 50, words=700))
    write("in/c.txt", text(3, 900, words=800))
    Path("in/d.txt").unlink()
    Path("in/e.txt").rename("in/g.txt")
    report = on_both(scheduler, sync)
    outcomes = report.added, report.appended, report.replaced, report.removed, report.moved
    assert outcomes == tuple([f"in/{name}.txt"] for name in "abcdg")
    assert on_both(scheduler, lambda store, _: list(store.concordance("own1")))
    assert on_both(scheduler, lambda store, _: store.remove("in/a.txt")).tokens > 0


@pytest.mark.slow
def test_one_big_file_is_cut_up_and_the_writer_only_appends(scheduler, monkeypatch):
    write("big.txt", text(1, 5000))
    with Store.create("here.db") as store:
        store.ingest_files("big.txt")
    sent, send = [], dispatch.ClusterDispatcher._send
    monkeypatch.setattr(
        dispatch.ClusterDispatcher, "_send", lambda *given: sent.append(given[1]) or send(*given)
    )
    monkeypatch.setattr(shuffle, "FAN", 2)  # Several rounds.
    monkeypatch.delattr(Revision, "count")
    monkeypatch.delattr(Revision, "count_windows")
    with Store.create("there.db") as store:
        store.ingest_files("big.txt", scheduler=scheduler)
    assert len(sent) >= 5
    assert contents("here.db") == contents("there.db")


@pytest.mark.slow
def test_a_sentence_longer_than_a_batch(scheduler, monkeypatch):
    monkeypatch.setattr(dispatch, "BATCH_NUMBERS", 1000)
    write("line.txt", " ".join(text(1, 2000).replace("</s>", "").split() * 50))
    assert (
        on_both(
            scheduler, ingesting("line.txt", memory=16 << 20), order=4, sentences="lines"
        ).sentences
        == 1
    )


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1253"])
def test_other_encodings(scheduler, encoding):
    write("a.txt", text(1, 1500).encode(encoding, "replace"))
    on_both(scheduler, ingesting("a.txt", encoding=encoding), order=2)


@pytest.mark.slow
@pytest.mark.parametrize("ranges", [True, False])
def test_urls_are_read_by_workers(scheduler, ranges):
    write("site/a.txt", text(1, 2000))
    with served("site", ranges=ranges) as site:
        report = on_both(scheduler, ingesting(site.url("a.txt")))
    assert report.added == [f"{site.public}/a.txt"]
    assert (len(site.range_starts) > 2) == ranges
    assert not any(secret in str(contents("there.db")) for secret in SECRETS)


@pytest.mark.slow
def test_bad_files_give_the_local_error_and_change_nothing(scheduler):
    write("good.txt", text(1, 50))
    on_both(scheduler, ingesting("good.txt"))
    before = contents("there.db")
    write("in/a.txt", text(2, 2000).encode() + b"late \xff\n" + text(3, 2000).encode() + b"\xfe")
    write("in/b.txt", text(4, 50))
    write("in/c.txt.gz", b"not gzip")
    write("in/d.jsonl", '{"text": "a"}\n')
    write("in/e.txt", b"\0" + text(5, 2000).encode())

    def failing(*paths):
        def job(store, address):
            with pytest.raises(InputError) as raised:
                store.ingest_files(paths, scheduler=address)
            return str(raised.value)

        return job

    assert on_both(scheduler, failing("in/a.txt")).startswith("in/a.txt, line 2")
    assert on_both(scheduler, failing("in")).startswith("4 files cannot be ingested")
    assert contents("there.db") == before


def test_a_worker_that_finds_other_content_is_an_error(scheduler, store, monkeypatch):
    other = write("elsewhere/a.txt", "b a\n").absolute()
    monkeypatch.setattr(dispatch, "_path_for_workers", lambda content: str(other))
    with pytest.raises(InputError, match=r"a\.txt can be read here, but not by a worker"):
        store.ingest_files(write("a.txt", "a b\n"), scheduler=scheduler)
    assert store.info().tokens == 0


@pytest.mark.slow
def test_killed_workers_change_nothing(scheduler):
    write("big.txt", text(1, 5000))
    killed, calls = {}, []

    def kill_one(stage, share):
        calls.append(stage)
        if stage not in killed and (stage == "Writing 3-grams" or len(calls) == 7):
            client.wait_for_workers(2, timeout=60)
            held = client.has_what()
            killed[stage] = client.run(os.getpid)[max(held, key=lambda worker: len(held[worker]))]
            os.kill(killed[stage], signal.SIGKILL)

    def job(store, address):
        return store.ingest_files(
            "big.txt", scheduler=address, **({"progress": kill_one} if address else {})
        )

    with Client(scheduler, set_as_default=False) as client:
        on_both(scheduler, job)
    assert set(killed) == {"Reading", "Writing 3-grams"}


@pytest.mark.slow
def test_the_command_with_standard_input_among_the_files(scheduler, cli):
    write("a.txt", "a b\n")
    write("b.txt", "e f a\n")
    for database, more in [("here.db", []), ("there.db", ["--scheduler", scheduler])]:
        shown = cli("ingest", database, "a.txt", "-", "b.txt", *more, stdin=b"c d\n")
        assert shown == "Counted 3 sentences, 7 tokens.\n"
    assert contents("here.db") == contents("there.db")


@pytest.mark.slow
def test_a_cluster_that_cannot_work_is_a_clear_error(store, tmp_path, monkeypatch):
    def refused(address, message):
        with pytest.raises(NgramStoreError, match=message):
            store.ingest_files(write("a.txt", "a b\n"), scheduler=address)

    refused("", "address alone")
    threads = set(threading.enumerate())
    refused("tcp://127.0.0.1:no", "Cannot reach a Dask scheduler")
    assert "IO loop" not in [thread.name for thread in set(threading.enumerate()) - threads]
    monkeypatch.setattr(connection, "WORKERLESS_SECONDS", 0.2)
    with local_cluster(tmp_path, 0) as idle:
        refused(idle.scheduler_address, "has had no worker")
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        refused(address, "Cannot reach a Dask scheduler")
        monkeypatch.setitem(sys.modules, "distributed", None)
        refused(address, "pip install distributed")
    assert store.info().tokens == 0


class AtOnce:
    def submit(self, job, *arguments):
        return job(*arguments)


@pytest.mark.parametrize("runs", [1, 2, 17, 40])
def test_ranges_ascend_and_are_even(runs):
    chance = np.random.default_rng(runs)
    raw = [np.vstack([chance.zipf(1.3, (2, 3000)) % 9999, np.ones(3000, int)]) for _ in range(runs)]
    ranges = shuffle.by_range(AtOnce(), [sum_repeats(tally, 2) for tally in raw], 2)
    assert np.array_equal(np.hstack(ranges), sum_repeats(np.hstack(raw), 2))
    assert len(ranges) == runs
    assert max(map(shuffle.length, ranges)) <= 3000


@pytest.mark.slow
def test_an_archive_and_a_byte_order_mark(scheduler):
    write("in/a.html", "<p>a b")
    write("in/b.txt", text(1, 50))
    path = shutil.make_archive("in", "gztar", "in")
    on_both(scheduler, ingesting(path, write("c.txt", text(2, 1500).encode("utf-16"))), order=2)

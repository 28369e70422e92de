import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from sharing_support import TOKENIZERS, contents, text, write_every_kind
from support import write

from ngramstore import InputError, Store
from ngramstore.counting import budget, sorter
from ngramstore.database import process_sharing


@pytest.fixture
def on_one_core_and_three(monkeypatch):
    """Do a job both ways, require the same result, and give that and the processes started."""
    monkeypatch.setattr(process_sharing, "_WORTHWHILE_BYTES", 0)
    monkeypatch.setattr(process_sharing, "_PART_BYTES", 5000)
    monkeypatch.setattr(process_sharing, "_LONGEST_SLICE", 10_000)
    monkeypatch.setattr("ngramstore.text.content._HELD_BYTES", 10_000)
    started, start = [], subprocess.Popen

    def noted(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", noted)

    def run(job, **options):
        results = []
        for cores in (1, 3):
            monkeypatch.setattr(budget, "cores", lambda cores=cores: cores)
            with Store.create(f"{cores}.db", **options) as store:
                results.append(job(store, started))
        assert results[0] == results[1]
        assert contents("1.db") == contents("3.db")
        assert started
        assert all(process.poll() is not None for process in started)
        return results[0]

    return run


@pytest.mark.parametrize("kind", ["prose", "chars", "regex", "repeats"])
def test_processes_give_the_same_store(on_one_core_and_three, kind, monkeypatch):
    # A fresh interpreter has no such patch, so the work cannot fall back to this process.
    monkeypatch.delattr("ngramstore.text.shares.read_share")
    write_every_kind("in")
    write("in/uncut.txt", text(5, 400) + " ".join(text(6, 900).split()) + "\n" + text(7, 400))
    report = on_one_core_and_three(
        lambda store, _: store.ingest_files("in", field="text"), **TOKENIZERS[kind]
    )
    assert report.tokens > 0


def test_processes_give_the_same_errors(on_one_core_and_three):
    write("in/a.jsonl", '{"text": "a"}\n')
    write("in/b.txt", text(1, 900).encode() * 10 + b"\xff")
    write("in/c.txt", b"\0")

    def job(store, _):
        with pytest.raises(InputError, match="3 files") as raised:
            store.ingest_files("in")
        return str(raised.value)

    on_one_core_and_three(job, tokenizer="chars")


def test_a_killed_process_changes_nothing(on_one_core_and_three):
    write("a.txt", text(1, 900) * 20)

    def job(store, started):
        return store.ingest_files("a.txt", progress=lambda *_: [one.kill() for one in started])

    on_one_core_and_three(job, tokenizer="chars")


def test_a_script_needs_no_main_guard():
    write("a.txt", text(1, 900) * 100)
    script = """
import ngramstore
print("once")
ngramstore.Store.create("t.db", 1, tokenizer="chars").ingest_files("a.txt")
"""
    done = subprocess.run([sys.executable, write("run.py", script)], capture_output=True)
    assert (done.stdout.split(), done.stderr) == ([b"once"], b"")


def test_a_small_ingest_starts_no_process(monkeypatch):
    monkeypatch.delattr(process_sharing, "Processes")
    with Store.create("t.db", tokenizer="chars") as store:
        assert store.ingest_files(write("a.txt", "ab\n")).tokens == 2


def test_sorting_on_several_threads_with_spills(monkeypatch):
    monkeypatch.setattr(sorter, "cores", lambda: 4)
    monkeypatch.setattr(sorter, "_SORTING_BYTES", 1)
    chance = np.random.default_rng(0)
    tallies = [chance.integers(1, 500, (3, size), np.int32) for size in [30_000, 5, 20_000] * 6]
    sorting = sorter.Sorter(2, memory=1 << 20, block_size=20_000, folder=None)
    expected = Counter()
    for tally in tallies:
        sorting.add(tally)
        for *ngram, amount in tally.T.tolist():
            expected[*ngram] += amount
    assert sorting.size >= len(expected)
    summed = np.hstack(list(sorting.blocks())).T.tolist()
    assert summed == [[*ngram, amount] for ngram, amount in sorted(expected.items())]

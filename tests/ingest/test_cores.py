import gzip
import io
import json
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from sharing_support import TOKENIZERS, contents, text, write_every_kind
from support import write

from ngramstore import InputError, Store, read_lines
from ngramstore.corpus import parallel
from ngramstore.counting import sorter
from ngramstore.ingest import process_dispatch
from ngramstore.runtime import memory
from ngramstore.text.storable import MAX_TOKEN_CHARACTERS


@pytest.fixture
def on_one_core_and_three(monkeypatch):
    """Do a job both ways, require the same result, and give that and the processes started."""
    monkeypatch.setattr(parallel, "_WORTHWHILE_SIZE", 0)
    for module in (process_dispatch, parallel):
        monkeypatch.setattr(module, "BATCH_SIZE", 5000)
        monkeypatch.setattr(module, "LONGEST_SENT", 10_000)
    monkeypatch.setattr("ngramstore.files.content._HELD_BYTES", 10_000)
    started, start = [], subprocess.Popen

    def noted(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", noted)

    def run(job, **options):
        results = []
        for cores in (1, 3):
            monkeypatch.setattr(memory, "cores", lambda cores=cores: cores)
            with Store.create(f"{cores}.db", **options) as store:
                results.append(job(store, started))
        assert results[0] == results[1]
        assert contents("1.db") == contents("3.db")
        assert started
        assert all(process.poll() is not None for process in started)
        return results[0]

    return run


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["prose", "chars", "regex", "repeats"])
def test_processes_give_the_same_store(on_one_core_and_three, kind, monkeypatch):
    # A fresh interpreter has no such patch, so the work cannot fall back to this process.
    monkeypatch.delattr("ngramstore.corpus.shares.read_share")
    write_every_kind("in")
    write("in/small.txt.gz", gzip.compress(text(8, 20).encode()))
    write("in/uncut.txt", text(5, 400) + " ".join(text(6, 900).split()) + "\n" + text(7, 400))
    report = on_one_core_and_three(
        lambda store, _: store.ingest_files("in", field="text"), **TOKENIZERS[kind]
    )
    assert report.tokens > 0


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["prose", "chars"])
@pytest.mark.parametrize("given", ["records", "pipe", "sentences", "lines"])
def test_one_run_of_text_is_spread_too(on_one_core_and_three, kind, given, monkeypatch):
    whole = text(1, 1500) + " ".join(text(2, 900).split()) + "\n" + text(3, 300)
    items = [*whole.splitlines(), ["ready", "a b"], whole]
    write("a.jsonl", "\n".join(json.dumps({"text": item}) for item in items))
    write("a.txt", whole + "\n" + "no blank line\n" * 600)

    def job(store, _):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(whole.encode())))
        if given == "records":
            return store.ingest_files("a.jsonl", field="text")
        if given == "pipe":
            return store.ingest_files("-")
        return store.ingest(items if given == "sentences" else read_lines("a.txt"), source="named")

    assert on_one_core_and_three(job, **TOKENIZERS[kind]).tokens > 0


@pytest.mark.slow
def test_a_pipe_that_is_spread_names_the_right_line(on_one_core_and_three, monkeypatch):
    whole = b"a b c\n" * 9000 + b"x" * (MAX_TOKEN_CHARACTERS + 1)

    def job(store, _):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(whole)))
        with pytest.raises(InputError, match="line 9001: more than"):
            store.ingest_files("-")

    on_one_core_and_three(job, tokenizer="chars")


def test_the_first_bad_sentence_is_the_one_reported(on_one_core_and_three):
    items = ["a" + "\u0301" * 2100, *["a b c"] * 300, None]

    def job(store, _):
        with pytest.raises(InputError, match="combining marks"):
            store.ingest(items)

    on_one_core_and_three(job, tokenizer="chars")


@pytest.mark.slow
def test_processes_give_the_same_errors(on_one_core_and_three):
    write("in/a.jsonl", '{"text": "a"}\n')
    write("in/b.txt", text(1, 900).encode() * 10 + b"\xff")
    write("in/c.txt", b"\0")

    def job(store, _):
        with pytest.raises(InputError, match="3 files") as raised:
            store.ingest_files("in")
        return str(raised.value)

    on_one_core_and_three(job, tokenizer="chars")


@pytest.mark.slow
def test_compressed_files_fill_a_job_by_their_unpacked_size(on_one_core_and_three, monkeypatch):
    for number in range(4):
        write(f"in/{number}.gz", gzip.compress(b"a b\n" * 2000))
    sizes, send = [], process_dispatch.ProcessDispatcher._send

    def noted(self, shares):
        sizes.append(len(shares))
        return send(self, shares)

    monkeypatch.setattr(process_dispatch.ProcessDispatcher, "_send", noted)
    on_one_core_and_three(lambda store, _: store.ingest_files("in"), tokenizer="chars")
    assert sizes == [1] * 4


@pytest.mark.slow
def test_a_killed_process_changes_nothing(on_one_core_and_three):
    write("a.txt", text(1, 900) * 20)

    def job(store, started):
        return store.ingest_files("a.txt", progress=lambda *_: [one.kill() for one in started])

    on_one_core_and_three(job, tokenizer="chars")


@pytest.mark.slow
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
    monkeypatch.delattr(parallel, "Processes")
    with Store.create("t.db", tokenizer="chars") as store:
        assert store.ingest_files(write("a.txt", "ab\n")).tokens == 2


@pytest.mark.slow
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


@pytest.mark.slow
def test_web_pages_are_spread_whatever_the_tokenizer(on_one_core_and_three, monkeypatch):
    monkeypatch.delattr("ngramstore.corpus.shares.read_share")
    for number, lines in enumerate([5, 900, 40]):
        write(f"in/{number}.html", text(number, lines).replace("\n", "<p>"))
    path = shutil.make_archive("pages", "zip", "in")
    report = on_one_core_and_three(
        lambda store, _: store.ingest_files(path), tokenizer="whitespace"
    )
    assert len(report.added) == 3

"""Input past a stated limit is refused, and no bytes can upset the text kernel."""

import gzip
import os
import subprocess
import sys
from collections import deque

import pytest
from support import ROOT, output_of, write

from ngramstore import InputError, KneserNey, Store, read_lines
from ngramstore.corpus.manuscripts import manuscripts
from ngramstore.corpus.nbest import read_candidates
from ngramstore.corpus.reading import TextFiles
from ngramstore.text.lines import MAX_LINE_CHARACTERS, split_lines
from ngramstore.text.storable import MAX_TOKEN_CHARACTERS


def bomb(name, unit, start=""):
    """Ten gigabytes on one line, once expanded."""
    member = gzip.compress(unit.encode() * (10_000_000 // len(unit.encode())))
    return write(f"{name}.gz", gzip.compress(start.encode()) + member * 1000)


@pytest.mark.parametrize(
    "options",
    [{}, {"tokenizer": "prose"}, {"tokenizer": "chars"}, {"pattern": "x"}, {"drop": "repeats"}],
    ids=str,
)
def test_text_with_no_white_space(options):
    with Store.create(":memory:", **options) as store:
        with pytest.raises(InputError, match=r"t\.gz, line \d: more than 4,194,304 characters"):
            store.ingest_files([bomb("t", "x", "ok\n")])
        assert store.info().tokens == 0


@pytest.mark.slow
def test_words_without_end_on_one_line(store):
    with pytest.raises(InputError, match=r"t\.gz, line 2: more than 134,217,728 characters in one"):
        store.ingest_files([bomb("t", "x" * 99 + " ", "ok\n")])
    assert store.info().tokens == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "unit", "start", "limit"),
    [
        ("t.jsonl", "x ", '{"text": "', "134,217,728 characters in one line"),
        ("t.json", "x" * 999 + "\n", "[\n", "at most 134,217,728"),
        ("t.csv", "x ", "id,text\n1,", "134,217,728 characters in one line"),
        ("t.csv", "x" * 999 + "\n", 'id,text\n1,"', r"field limit \(16777216\)"),
        ("t.csv", "x" * 9996 + '\n","', 'id,text\n1,"', "134,217,728 characters in one row"),
    ],
    ids=range(5),
)
def test_records_without_end(store, name, unit, start, limit):
    with pytest.raises(InputError, match=limit):
        store.ingest_files([bomb(name, unit, start)], field="text")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("read", "limit"),
    [
        (lambda path: deque(read_lines(path), 0), MAX_LINE_CHARACTERS),
        (lambda path: list(manuscripts(path, TextFiles([path]))), MAX_LINE_CHARACTERS),
        (read_candidates, MAX_TOKEN_CHARACTERS),
        (lambda path: Store.create(":memory:", vocabulary=path), MAX_TOKEN_CHARACTERS),
    ],
)
def test_every_reader_of_lines_has_a_limit(read, limit):
    with pytest.raises(InputError, match=f"t.gz, line 2: more than {limit:,} characters"):
        read(bomb("t", "x ", "\n"))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_scoring_refuses_an_endless_line_within_the_memory_budget(store_t):
    code = """
import re, sys
from ngramstore import *
try:
    KneserNey(Store.open("s.db")).evaluate(read_lines(sys.argv[1]))
except InputError:
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
    assert int(output_of(code, bomb("t", "x "))) < 400_000


@pytest.mark.slow
def test_the_token_limit_is_exact(store):
    longest = "x" * MAX_TOKEN_CHARACTERS
    store.ingest_files([write("t.txt", f"a {longest} b")])
    store.ingest([[longest], longest])
    assert store.count([longest]) == 3
    for attempt in (
        lambda: store.ingest_files([write("u.txt", f"a {longest}x b")]),
        lambda: store.ingest([["a", longest + "x"]]),
        lambda: store.ingest([longest + "x"]),
        lambda: KneserNey(store).score([longest + "x"]),
    ):
        with pytest.raises(InputError, match="more than 4,194,304 characters"):
            attempt()


@pytest.mark.parametrize("tokenizer", ["words", "chars"])
@pytest.mark.parametrize("pair", ["\u0301\u0323", "🇪🇸"])
def test_an_endless_run_of_marks_or_flags(tokenizer, pair):
    with Store.create(":memory:", tokenizer=tokenizer) as store:
        assert store.ingest(["a" + pair * 1000]).sentences == 1
        with pytest.raises(InputError, match="more than 2,000 combining marks"):
            store.ingest(["a" + pair * 1_000_000])


def test_a_url_that_ends_in_endless_punctuation():
    with Store.create(":memory:") as store:
        assert store.tokenize("www.a" + "." * 500_000) == ["www.a", "." * 500_000]


def test_the_line_limit_is_exact():
    assert list(split_lines(["a\nbc", "de", "\nf"], "t", 4)) == ["a", "bcde", "f"]
    with pytest.raises(InputError, match="line 2"):
        list(split_lines(["a\nbc", "de", "f\n"], "t", 4))


@pytest.mark.slow
def test_fuzzing_the_text_kernel_with_bounds_checked(tmp_path):
    # A cache of its own, since numba would take kernels compiled without the checks.
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    command = [sys.executable, ROOT / "tests" / "fuzz_text.py"]
    subprocess.run(command, env={**os.environ, **checked}, check=True, timeout=600)

"""Reading and writing count files."""

import gzip
import json
import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, T, all_counts, memory_store, python, write, zipf_corpus

from ngramstore import InputError, NgramStoreError, OptionError, Store

A = "<s>\t1\n<s> a\t1\na\t1\na </s>\t1\n</s>\t1\n"


def imported(content, name="c.txt", order=2, **options):
    store = memory_store([], order)
    store.import_counts(write(name, content), **options)
    return store


@pytest.mark.slow
@pytest.mark.parametrize(
    "content",
    [
        A,
        A[:-1],
        A.replace("\t", " "),
        A.replace(" ", "\t"),
        A.replace("\n", "\r\n"),
        A.replace("\n", " \t\n\n"),
        "\ufeff" + A.replace("\na\t", "\n\ufeffa\t"),
        A.replace("s>", "S>"),
        A + "never\t0\n</s> <s>\t1\n<s> <s>\t1\n",
    ],
)
def test_the_counts_of_a_text_equal_the_text(content):
    assert all_counts(imported(content)) == all_counts(memory_store(["a"]))


def test_only_spaces_and_tabs_separate_and_the_last_field_is_the_count():
    store = imported("route 9 4\na\u00a0b\x0bc\u2028d\t3\n<UNK>\t2\n<unk>\t5\n")
    assert store.count("route 9") == 4
    assert store.count(["a\u00a0b\x0bc\u2028d"]) == 3
    assert store.count("<unk>") == 7


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        *((f"b\t{count}", "does not end with a count") for count in ("-1", "1.5", "x", "1,00")),
        ("7", "no words"),
        (f"b\t{2**63}", r"2\*\*63"),
        ("b\t" + "9" * 40, r"2\*\*63"),
        ("b\t12\t3", "more than one column"),
        ("b c d\t1", "3 words.*order 2"),
        ("b\0\t1", "NUL"),
        pytest.param("b" * (1 << 21), "no n-gram", id="endless"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_imported(store_t, line, cause):
    before = all_counts(store_t)
    with pytest.raises(InputError, match=f"bad.txt, line 3: .*{cause}"):
        store_t.import_counts([write("good.txt", A), write("bad.txt", f"new\t1\n\n{line}\n")])
    assert all_counts(store_t) == before
    assert store_t.sources() == []
    store_t.check()


def test_what_is_refused_can_be_asked_for():
    assert imported("b\t12\t3\n", format="counts").count("b 12") == 3
    assert all_counts(imported("a b c\t1\na\t2\n", skip_longer=True)) == {("a",): 2}
    assert imported("té\t2\n".encode("latin-1"), encoding="latin-1").count("té") == 2


@pytest.mark.parametrize(
    "content",
    [
        "red fox\t1990\t7\t2\nred fox\t1991\t5\t3\n",
        "red fox\t1990,7,2\t1991,5,3\n",
        "red fox\t1990\t7\t4\t2\nred fox\t1991\t5\t4\t3\n",
    ],
    ids=["2012", "2020", "2009"],
)
def test_google_books_counts_matches_over_all_years(content):
    assert imported(content).count("red fox") == 12


@pytest.mark.parametrize(
    "line", ["a\t1991", "a\t1991\t5", "a\t1991,5,3\t1992,4", "a 3", "a\t1,2,x"]
)
def test_a_broken_line_of_google_books_is_refused(line):
    with pytest.raises(InputError, match=r"line 2: .* Google Books"):
        imported(f"a\t1990,7,2\n{line}\n")


def test_google_books_tags_are_skipped_and_its_marks_are_ours(store):
    rows = {"fox": 7, "fox_NOUN": 6, "_NOUN_": 9, "a_b": 3, "_START_": 4, "_END_": 4, "._.": 1}
    lines = "".join(f"{word}\t1990\t{matches}\t2\n" for word, matches in rows.items())
    report = store.import_counts(write("g.txt", lines + "only _VERB_\t1990\t1\t1\n"))
    assert all_counts(store) == {("fox",): 7, ("a_b",): 3, ("<s>",): 4, ("</s>",): 4}
    assert (report.tagged, report.rows) == (4, [4, 0])
    store.check()


def test_a_web_1t_folder_counts_its_unigrams_once(store):
    for name in ("vocab", "vocab_cs"):
        write(f"data/1gms/{name}.gz", gzip.compress(b"</S>\t300\n<S>\t300\n<UNK>\t200\na\t900\n"))
    write("data/1gms/total", "1700\n")
    write("data/2gms/2gm.idx", "2gm-0000.gz\t<S> a\n")
    write("data/2gms/2gm-0000.gz", gzip.compress(b"<S> a\t250\na </S>\t40\n"))
    report = store.import_counts("data")
    assert (store.count("a"), store.count("<s> a"), store.count("<unk>")) == (900, 250, 200)
    assert (len(report.ignored), report.is_complete) == (3, True)


def test_words_are_spelled_as_the_store_spells_them():
    store = memory_store([], lowercase=True, drop="punctuation", vocabulary=["the"])
    report = store.import_counts(write("c.txt", "The\t2\nthe\t3\n,\t9\nthe ,\t1\ncat\t4\n"))
    assert (all_counts(store), report.dropped) == ({("the",): 5, ("<unk>",): 4}, 2)


@pytest.mark.slow
def test_large_counts_are_exact_up_to_the_limit(store):
    assert imported("a\t3000000000\n" * 2).count("a") == 6_000_000_000
    store.import_counts(write("most.txt", f"a b\t{2**62 - 3}\nc\t2\n"))
    store.ingest(["a"])
    assert store.count("a") == 2**62 - 2
    with pytest.raises(InputError, match=r"2\*\*63"):
        store.ingest(["a"])
    with pytest.raises(InputError, match=r"2\*\*63"):
        store.merge(memory_store(["a"]))
    store.export_counts("out.txt")
    assert all_counts(imported(Path("out.txt").read_bytes())) == all_counts(store)
    store.check()
    store.remove("most.txt")
    assert all_counts(store) == all_counts(memory_store(["a"]))


@pytest.mark.parametrize(
    "files",
    [
        [f"a\t{2**62}\n" * 2],
        [f"a\t{2**62}\n" * 4],
        [f"a\t{2**62}\n", f"b\t{2**62}\n"],
        [f"a b\t{2**62}\n"],
        [f"a\t1990,{2**62},1\t1991,{2**62},1\n"],
    ],
)
def test_sums_past_the_limit_are_refused(store, files):
    with pytest.raises(InputError, match=r"2\*\*63"):
        store.import_counts([write(f"{n}.txt", content) for n, content in enumerate(files)])
    assert all_counts(store) == {}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["out.txt", "out.txt.gz", "out.parquet"])
def test_an_export_imports_as_the_same_store(name):
    text = [*zipf_corpus(1, 3000), "#x % _ it's 007 7 nan", "a <unk> <UNK> <S> é _START_ b_NOUN"]
    store, again = memory_store(text, 3), memory_store([], 3)
    written = store.export_counts(name, "parquet" if "parquet" in name else "counts")
    report = again.import_counts(name, memory=16 << 20)
    assert written == report.rows == store.info().ngrams
    assert report.implied == [0, 0, 0]
    assert all_counts(again) == all_counts(store)
    assert again.sources()[0].tokens == store.info().tokens
    again.check()


def test_exports_as_other_programs_read_them(store_t):
    assert store_t.export_counts("t.txt", order=1) == [5]
    assert Path("t.txt").read_bytes() == b"<s>\t2\n</s>\t2\na\t2\nb\t1\nc\t1\n"
    store_t.export_counts("t.parquet", "parquet")
    rows = pd.read_parquet("t.parquet").fillna("").itertuples(index=False)
    assert {tuple(filter(None, words)): count for *words, count in rows} == all_counts(store_t)
    with pytest.raises(NgramStoreError):
        store_t.export_counts("s.db")
    store_t.check()


@pytest.mark.slow
@pytest.mark.parametrize("word", [" ", "new york", "a\tb", "a\nb", "a\rb", "\ufeffa"])
def test_a_word_that_a_line_cannot_hold_goes_to_parquet_only(word):
    store, again = memory_store([["a", word]]), memory_store([])
    with pytest.raises(OptionError, match="parquet"):
        store.export_counts(write("out.txt", "earlier"))
    assert Path("out.txt").read_text() == "earlier"
    store.export_counts("out.parquet", "parquet")
    again.import_counts("out.parquet")
    assert all_counts(again) == all_counts(store)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"text": ["a"], "count": [1]}, "needs w1"),
        ({"w1": ["a", "b"], "count": [1, -1]}, "row 2: the count"),
        ({"w1": ["a"], "count": [1.5]}, "whole counts"),
        ({"w1": ["a"], "count": [2**63]}, "whole counts"),
        ({"w1": ["a", None], "w2": ["a", "b"], "count": [1, 1]}, "row 2: a word is missing"),
        ({"w1": [""], "count": [1]}, "row 1: a word is empty"),
    ],
)
def test_a_bad_parquet_table_is_refused(store, columns, cause):
    pd.DataFrame(columns).to_parquet("bad.parquet")
    with pytest.raises(InputError, match=cause):
        store.import_counts("bad.parquet")


@pytest.mark.slow
def test_the_command_makes_a_store_of_the_files_order(cli):
    write("m.arpa", "made by hand\n\\data\\\nngram 1=1\n\n\\1-grams:\n-1\ta\n\n\\end\\\n")
    assert "ngramstore freeze m.arpa OUT" in cli("import", "new.db", "m.arpa", status=1)
    assert not Path("new.db").exists()
    assert "1 4-gram" in cli("import", "new.db", write("c.txt", "#p q r s\t5\n"))
    report = json.loads(cli("import", "new.db", "-", "--derive-lower", "--json", stdin=b"q\t7\n"))
    assert report["is_complete"]
    with Store.open("new.db") as store:
        assert (store.order, store.count("#p q r s"), store.count("q")) == (4, 5, 7)


FUZZ = r"""
import random, re
from pathlib import Path
from ngramstore import NgramStoreError
from ngramstore.runtime.memory import Budget
from ngramstore.formats.counts.text import parsed
from support import memory_store

chance = random.Random(7)
seeds = ["<s> a\t1\na é\t20\nb 3\n", "a b\t1990\t7\t2\n_X_\t1991\t5\t3\n"]
seeds.append("a\t1990,7,2\t1991,5,3\n")
bits = [*" \t\n,09a-\ufeff\u00a0", "", "", "9" * 19, str(2**63 - 1), "</s>"]
results = 0
for case in range(4000):
    text = list(chance.choice(seeds))
    for _ in range(chance.randint(1, 4)):
        text[chance.randrange(len(text))] = chance.choice(bits)
    text = "".join(text)
    format = chance.choice(["auto", "counts"])
    try:
        batches = list(parsed([text], "f", format, Budget(), []))
    except NgramStoreError:
        continue
    results += 1
    if batches and format == "counts":
        lines = [re.findall("[^ \t]+", line) for line in text.removeprefix("\ufeff").split("\n")]
        assert batches[0].counts.tolist()[: len(lines)] == [int(f[-1]) if f else 0 for f in lines]
        assert batches[0].words.split() == [w.encode() for f in lines for w in f[:-1]]
    if results % 20 == 0:
        Path("f.txt").write_text(text, "utf-8")
        with memory_store([], 4) as store:
            try:
                store.import_counts("f.txt")
                store.export_counts("out.txt")
            except NgramStoreError:
                pass
            store.check()
assert 400 < results < 3600
"""


@pytest.mark.slow
def test_mangled_files_give_a_result_or_our_error_and_stay_in_bounds(tmp_path):
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    environment = {**os.environ, **checked, "PYTHONPATH": str(ROOT / "tests")}
    subprocess.run(python(FUZZ), check=True, env=environment)


def test_a_store_is_no_count_file(store):
    memory_store(T).derive("other.db").close()
    with pytest.raises(InputError, match="merge"):
        store.import_counts("other.db")

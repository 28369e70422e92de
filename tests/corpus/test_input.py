"""Files and iterables as people really have them."""

import bz2
import gzip
import lzma
import os
import sys
import tracemalloc
from importlib import import_module

import numpy as np
import pytest
from support import T_BIGRAMS, all_counts, output_of, write

from ngramstore import InputError, KneserNey, OptionError, read_lines
from ngramstore.files.decoding import ZSTD_MODULE
from ngramstore.text.storable import MAX_TOKEN_CHARACTERS

TEXT = b"a b\na c\n"
COMPRESSORS = {"gz": gzip, "GZ": gzip, "bz2": bz2, "xz": lzma, "zst": import_module(ZSTD_MODULE)}


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbfa b\na c\n",
        b"\xef\xbb\xbfa b\n\xef\xbb\xbfa c\n",
        "a b\r\na c\r\n".encode("utf-16"),
        b"a b\r\na c\r\n",
        b"a b\ra c\r",
        b"a b\na c",
        b"\n  a\tb \n \n\na  c\n\n",
    ],
)
def test_ways_of_saving_one_text(store, content):
    report = store.ingest_files([write("t.txt", content)])
    assert (report.sentences, report.tokens) == (2, 4)
    assert dict(store.ngrams(2)) == T_BIGRAMS
    model = KneserNey(store)
    assert model.evaluate(read_lines("t.txt")) == model.evaluate(["a b", "a c"])


@pytest.mark.parametrize(("suffix", "module"), COMPRESSORS.items())
def test_compressed_files(store, suffix, module):
    whole = module.compress(b"a b\n") + module.compress(b"a c\n")
    for broken in (whole[:-4], b"plain text\n"):
        with pytest.raises(InputError, match=f"Cannot decompress t.{suffix}"):
            store.ingest_files([write(f"t.{suffix}", broken)])
    store.ingest_files([write(f"t.{suffix}", whole)])
    assert dict(store.ngrams(2)) == T_BIGRAMS


def test_a_folder_is_read_without_hidden_files_or_the_store(store):
    write("one.txt", "a b")
    write("deep/er/two.txt", "a c")
    write("empty.txt", "")
    write(".git/config", "hidden")
    store.ingest([])  # The WAL is now in the folder too.
    store.ingest_files([".", "one.txt"])
    assert dict(store.ngrams(2)) == T_BIGRAMS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ok\nt\xe9\n", r"bad.txt, line 2: is not utf-8.*--encoding"),
        (b"ok\r\n" * 100_000 + b"t\xe9", r"line 100001: is not utf-8"),
        (b"ok\nt\xc3", r"line 2: is not utf-8"),
        ("a b\n".encode("utf-16-le"), r"line 1: holds a NUL.*--encoding"),
        (b"a\x00b\n", r"line 1: holds a NUL.*--encoding"),
        (b"ok\n" + b"x" * 2 * MAX_TOKEN_CHARACTERS, r"line 2: more than .* without a space"),
    ],
    ids=range(6),
)
def test_a_bad_file_changes_nothing(store_t, content, message):
    before = store_t.info(), all_counts(store_t)
    with pytest.raises(InputError, match=message):
        store_t.ingest_files([write("good.txt", "fine words"), write("bad.txt", content)])
    assert (store_t.info(), all_counts(store_t)) == before
    store_t.check()


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-be", "utf-8-sig", "cp1252"])
def test_a_named_encoding(store, encoding):
    store.ingest_files([write("t.txt", "ok\nté\n".encode(encoding))], encoding=encoding)
    assert (store.count("ok"), store.count("té")) == (1, 1)


@pytest.mark.parametrize("encoding", ["utf-9", "hex"])
def test_an_unknown_encoding(store, encoding):
    with pytest.raises(OptionError, match="Unknown encoding"):
        store.ingest_files([write("t.txt", TEXT)], encoding=encoding)


@pytest.mark.slow
def test_the_locale_does_not_choose_the_encoding(cli, store):
    ascii_locale = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    cli("ingest", "s.db", write("t.txt", "té\n"), "-", stdin="té\n".encode(), env=ascii_locale)
    assert store.count("té") == 2


def test_a_missing_file(store):
    with pytest.raises(InputError, match=r"Cannot read gone\.txt"):
        store.ingest_files(["gone.txt"])


@pytest.mark.parametrize("bad", [None, b"a b", 7, ["a", 7], ["a", ""], "a\0b", ["a\0"], "\udce9"])
def test_a_bad_sentence_changes_nothing(store, bad):
    with pytest.raises(InputError, match="Sentence 2"):
        store.ingest(["fine", bad])
    assert all_counts(store) == {}


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_a_failing_iterator_changes_nothing(store_t, error):
    def sentences():
        yield from (f"new word{n}" for n in range(100_000))
        raise error

    with pytest.raises(error):
        store_t.ingest(sentences())
    assert dict(store_t.ngrams(2)) == T_BIGRAMS
    store_t.ingest(["new"])
    store_t.check()


def test_a_very_long_line(store):
    line = "abcdef " * 300_000
    assert store.ingest_files([write("t.txt", line)]).sentences == 1
    assert store.count("abcdef abcdef") == 299_999
    store.ingest(["x", line, "y"])
    assert (store.count("abcdef abcdef"), store.info().sentences) == (2 * 299_999, 4)


@pytest.mark.slow
def test_many_distinct_words(store):
    line = " ".join(f"w{n}" for n in range(300_000))
    store.ingest([line])
    assert store.info().words == 300_000
    found = KneserNey(store).evaluate([line])
    assert (found.tokens, found.unknown) == (300_001, 0)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_repeated_text(tmp_path):
    code = """
import re, sys
from ngramstore import Store
with Store.create(sys.argv[1] + ".db", order=2) as store:
    store.ingest("a b\\n" for _ in range(int(sys.argv[1])))
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
    _, small, large = (int(output_of(code, lines)) for lines in (1, 100_000, 1_000_000))
    assert large < small * 1.25
    assert {path.suffix for path in tmp_path.iterdir()} == {".db"}


def test_a_zstandard_dump_with_a_long_window(store):
    zstd = import_module(ZSTD_MODULE)
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    store.ingest_files(write("t.zst", packer.compress(b"a b\na c\n") + packer.flush()))
    assert dict(store.ngrams(2)) == T_BIGRAMS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "cp1252", "shift_jis"])
def test_a_binary_file_is_refused_in_little_memory(store, encoding):
    np.save("numbers.npy", np.random.default_rng(0).integers(0, 2**16, 10**6, np.uint16))
    tracemalloc.start()
    with pytest.raises(InputError, match=r"numbers\.npy is a NumPy"):
        store.ingest_files("numbers.npy", encoding)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 << 20

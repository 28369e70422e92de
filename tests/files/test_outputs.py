"""Files that commands write: whole or absent, and never in place of a store or an input."""

import errno
import gzip
import os
import sqlite3
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest
from support import (
    T_BIGRAMS,
    T,
    all_counts,
    memory_store,
    output_of,
    python,
    sql,
    write,
    zipf_corpus,
)

from ngramstore import (
    DiskError,
    FrozenModel,
    InputError,
    KneserNey,
    NgramStoreError,
    OptionError,
    ReadOnlyError,
    Store,
    StoreFileError,
    mix,
    read_lines,
    split_file,
)
from ngramstore.files.outputs import compressing, replacing

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def files():
    return sorted(path.name for path in Path().iterdir())


def put(path, content=b"new", inputs=()):
    with replacing(path, inputs) as file:
        file.write(content)


@pytest.mark.parametrize(
    ("error", "raised"),
    [(OSError(28, "No space"), DiskError), (KeyboardInterrupt, KeyboardInterrupt)],
)
def test_a_failed_write_leaves_the_earlier_file(error, raised):
    write("out", "old")
    with pytest.raises(raised), replacing("out") as file:
        file.write(b"new")
        raise error
    assert (files(), Path("out").read_text()) == (["out"], "old")


@posix
@pytest.mark.parametrize("name", ["s.db", "s.db-wal", "s.db-shm", "s.db-journal", "soft", "hard"])
def test_no_output_replaces_a_store_or_its_journals(store_t, name):
    Path("soft").symlink_to("s.db")
    Path("hard").hardlink_to("s.db")
    with pytest.raises(OptionError, match="is a store"):
        put(name)
    with pytest.raises(StoreFileError):
        store_t.backup(name)
    store_t.check()


def test_no_store_takes_the_name_of_a_journal(store_t):
    with pytest.raises(StoreFileError, match="for a journal"):
        Store.create("s.db-journal")


@pytest.mark.slow
def test_a_plot_does_not_replace_its_own_text(cli, store_t):
    store_t.plot("zipf", "p.svg")
    assert "also an input" in cli("plot", "s.db", "delta", "p.svg", "--file", "p.svg", status=1)


def test_a_damaged_store_is_not_replaced_either(store_t):
    store_t.close()
    write("cut.db", Path("s.db").read_bytes()[:5000])
    with pytest.raises(OptionError, match="is a store"):
        put("cut.db")


@posix
def test_naming_an_open_store_as_a_file_keeps_its_locks(store_t):
    code = """
import sqlite3
try:
    sqlite3.connect("s.db", timeout=0).execute("BEGIN EXCLUSIVE")
except sqlite3.OperationalError as error:
    print(error)
"""
    store_t.close()
    Path("s.png").hardlink_to("s.db")
    attempts = [put, lambda name: list(read_lines(name)), lambda name: store.plot("zipf", name)]
    with Store.open("s.db") as store, store.stream("SELECT * FROM words"):
        for attempt in attempts:
            with pytest.raises(NgramStoreError):
                attempt("s.png")
        assert "locked" in output_of(code)


def test_a_store_is_not_read_as_text(store_t):
    with pytest.raises(InputError, match="SQLite database, not text"):
        list(read_lines("s.db"))


@posix
def test_no_output_replaces_an_input():
    Path("link").symlink_to(write("in", "old"))
    for name in ("in", "./in", "link"):
        with pytest.raises(OptionError, match="also an input"):
            put(name, inputs=iter(["gone", "in"]))
    assert Path("in").read_text() == "old"


@pytest.mark.parametrize("name", ["", ".", "new/", "no/folder", "a\0b", "x" * 300])
def test_an_impossible_name(name):
    with pytest.raises(NgramStoreError):
        put(name)
    assert files() == []


def test_two_writers_of_one_output_do_not_mix():
    with replacing("out") as first:
        first.write(b"first")
        put("out", b"second, and longer")
        assert Path("out").read_text() == "second, and longer"
    assert (files(), Path("out").read_text()) == (["out"], "first")


@pytest.mark.slow
def test_the_next_output_clears_what_a_kill_left(store_t):
    store_t.close()
    write("out", "old")
    output_of("""
import os
from ngramstore import Store
from ngramstore.files.outputs import replacing
with replacing("out") as file:
    Store.open("s.db").backup("copy.db", progress=lambda *_: os._exit(0))
""")
    assert len(files()) > 2
    put("other")
    assert (files(), Path("out").read_text()) == (["other", "out", "s.db"], "old")


@posix
def test_a_link_is_followed_and_permissions_stay():
    write("real/out", "old").chmod(0o600)
    Path("link").symlink_to("real/out")
    put("link")
    assert Path("link").is_symlink()
    assert Path("real/out").read_text() == "new"
    assert stat.S_IMODE(Path("real/out").stat().st_mode) == 0o600
    put("fresh")
    assert Path("fresh").stat().st_mode == write("plain", "").stat().st_mode


@pytest.mark.slow
@posix
def test_pipes_and_standard_output_are_written_into():
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as threads:
        received = threads.submit(Path("pipe").read_bytes)
        put("pipe")
    assert received.result() == b"new"
    code = """
from ngramstore.files.outputs import replacing
for name in ("/dev/stdout", "-"):
    with replacing(name) as file:
        file.write(b"xb"), file.seek(0), file.write(b"a")
"""
    assert output_of(code) == "abab"
    with write("log", "old ").open("ab") as log:
        subprocess.run(python(code), stdout=log, check=True)
    assert Path("log").read_text() == "old abab"


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.fixture
def umask():
    earlier = os.umask(0o022)
    yield os.umask
    os.umask(earlier)


def exported(store, name):
    KneserNey(store).to_arpa(name)
    return name


OUTPUTS = {
    "frozen": lambda store: KneserNey(store).freeze().save("out"),
    "pruned": lambda store: KneserNey(store).freeze().freeze(entropy=1e-3).save("out"),
    "ARPA": lambda store: exported(store, "out"),
    "from ARPA": lambda store: FrozenModel.from_arpa(exported(store, "a.gz")).save("out"),
    "from frozen": lambda store: [
        KneserNey(store).freeze().save("first"),
        FrozenModel.load("first").to_arpa("out"),
    ],
    "mix": lambda store: mix([KneserNey(memory_store(T)), KneserNey(store).freeze()]).save("out"),
    "counts": lambda store: store.export_counts("out"),
    "parquet": lambda store: store.export_counts("out", "parquet"),
    "split": lambda store: [
        write("t.txt", "a\nb\nc\n").chmod(mode("s.db")),
        next(iter(split_file("t.txt"))).replace("out"),
    ],
}


@pytest.mark.slow
@posix
@pytest.mark.parametrize("make", OUTPUTS.values(), ids=OUTPUTS)
def test_an_output_is_no_more_open_than_its_source(store_t, umask, make):
    for source, expected in [(0o666, 0o644), (0o640, 0o640), (0o600, 0o600)]:
        Path("s.db").chmod(source)
        make(store_t)
        assert mode("out") == expected
        for part in Path().glob("t.*.txt"):
            part.unlink()


@posix
def test_a_draft_is_private_from_the_moment_that_it_exists(umask, monkeypatch):
    write("in", "secret").chmod(0o600)
    monkeypatch.setattr(Path, "chmod", lambda *_: None)
    with replacing("out", ["in"]) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600


@posix
def test_the_umask_holds_too(umask):
    write("in", "text").chmod(0o644)
    umask(0o027)
    put("out", inputs=["in"])
    assert mode("out") == 0o640


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="needs a second group")
def test_one_groups_rights_do_not_pass_to_another(umask):
    write("in", "secret").chmod(0o640)
    os.chown("in", -1, 4321)
    put("out", inputs=["in"])
    assert mode("out") == 0o600


@posix
@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_outputs_are_written_where_there_are_no_locks(monkeypatch, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr("fcntl.flock", flock)
    test_two_writers_of_one_output_do_not_mix()


@posix
@pytest.mark.parametrize("is_supported", [True, False])
def test_macos_is_asked_to_empty_the_drives_cache(monkeypatch, is_supported):
    synced = []

    def control(descriptor, command):
        if not is_supported:
            raise OSError(errno.ENOTSUP, "Operation not supported")
        synced.append(command)

    monkeypatch.setattr("fcntl.F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr("fcntl.fcntl", control)
    monkeypatch.setattr("os.fsync", lambda _: synced.append("fsync"))
    put("out")
    assert synced == [51 if is_supported else "fsync"] * 2  # The file, and then its folder.


def test_a_compressed_output_is_the_same_each_time():
    for name in ("a.gz", "b.gz", "c.xz", "d.zst", "e.bz2"):
        with compressing(name) as file:
            file.write(b"text\n")
        assert list(read_lines(name)) == ["text"]
    assert Path("a.gz").read_bytes() == Path("b.gz").read_bytes()
    assert gzip.decompress(Path("a.gz").read_bytes()) == b"text\n"


def test_a_split_leaves_only_its_parts():
    split_file(write("t.txt", "a\nb\nc\n"))
    assert files() == ["t.dev.txt", "t.test.txt", "t.train.txt", "t.txt"]


@pytest.mark.slow
def test_a_backup_is_one_revision_in_one_file(store):
    store.ingest(zipf_corpus(0, 200), source="text")
    sql("s.db", "CREATE TABLE mine AS SELECT zeroblob(40000000) AS filler")
    before, steps = all_counts(store), []

    def write_meanwhile(stage, share):
        steps.append(store.ingest(["later"]))

    store.backup("copy.db", progress=write_meanwhile)
    assert len(steps) > 1
    assert [name for name in files() if not name.startswith("s.db")] == ["copy.db"]
    assert sql("copy.db", "PRAGMA journal_mode") == [("delete",)]
    assert sql("copy.db", "SELECT length(filler) FROM mine") == [(40_000_000,)]
    with Store.open("copy.db") as copy:
        copy.check()
        assert all_counts(copy) == before


@posix
def test_a_backup_is_as_private_as_its_store_and_replaces_nothing(store_t):
    Path("s.db").chmod(0o600)
    store_t.backup("copy.db")
    assert stat.S_IMODE(Path("copy.db").stat().st_mode) == 0o600
    with pytest.raises(StoreFileError, match="already exists"):
        store_t.backup("copy.db")
    with pytest.raises(StoreFileError, match="already exists"):
        store_t.backup("late", progress=lambda *_: write("late", "mine"))
    assert Path("late").read_text() == "mine"


def test_an_interrupted_backup_leaves_nothing(store_t):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = files()
    with suppress(KeyboardInterrupt):
        store_t.backup("copy.db", progress=interrupt)
    assert files() == before


def test_a_store_in_memory_can_be_compacted_and_backed_up():
    with Store.create(":memory:", order=2) as store:
        store.ingest(["a b", "a c"])
        assert store.compact() == 0
        store.backup("copy.db")
    with Store.open("copy.db") as copy:
        assert dict(copy.ngrams(2)) == T_BIGRAMS


@pytest.mark.slow
def test_compact_gives_back_free_space_while_another_reads(store_t):
    store_t.ingest(zipf_corpus(0, 20_000, words=5000), source="text")
    store_t.remove("text")
    store_t.close()
    before = Path("s.db").stat().st_size
    with Store.open("s.db", timeout=0.2) as store, closing(sqlite3.connect("s.db")) as reader:
        store.ingest([])
        reader.execute("BEGIN").execute("SELECT * FROM words").fetchone()
        freed = store.compact()
        assert reader.execute("SELECT count(*) FROM bigrams").fetchone() == (5,)
        store.check()
    assert Path("s.db").stat().st_size == before - freed < before / 2
    with Store.open("s.db", readonly=True) as store, pytest.raises(ReadOnlyError):
        store.compact()


@pytest.mark.slow
def test_a_store_is_not_its_own_input(cli, store_t):
    assert "SQLite database, not text" in cli("ingest", "s.db", "s.db", status=1)


@pytest.mark.slow
def test_the_next_derive_clears_what_a_killed_one_left(store_t):
    store_t.close()
    output_of("""
import os
from ngramstore import Store
Store.open("s.db").derive("new.db", progress=lambda *_: os._exit(0))
""")
    assert len(files()) > 1
    with Store.open("s.db") as store:
        store.derive("new.db").close()
    assert files() == ["new.db", "s.db"]


def test_a_plot_is_no_more_open_than_its_store(store_t):
    Path("s.db").chmod(0o600)
    store_t.plot("zipf", "zipf.svg")
    assert Path("zipf.svg").stat().st_mode & 0o777 == 0o600

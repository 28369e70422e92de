"""Zip and tar archives, whose members are sources."""

import gzip
import io
import re
import shlex
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest
from support import CORPORA, T_BIGRAMS, write

from ngramstore import InputError, Store

MEMBERS = {"talks/one.txt": "a b\n", "talks/deep/two.html": "<p>a c</p>"}


def pack(path, members):
    members = {
        name: text.encode() if isinstance(text, str) else text for name, text in members.items()
    }
    Path(path).parent.mkdir(exist_ok=True)
    if path.lower().endswith(".zip"):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in members.items():
                archive.writestr(name, data)
        return path
    with tarfile.open(path, "w:" + {"ar": "", "z2": "bz2"}.get(path[-2:], path[-2:])) as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return path


def bigrams(store):
    return dict(store.ngrams(2))


def names(store):
    return [source.name for source in store.sources()]


@pytest.mark.parametrize(
    "name", ["a.zip", "A.ZIP", "a.tar", "a.tar.gz", "a.tgz", "a.tar.bz2", "a.txz"]
)
def test_members_are_sources(store, name):
    clutter = {"__MACOSX/talks/x": b"\0", "talks/.DS_Store": b"\0"}
    store.ingest_files(pack(name, MEMBERS | clutter))
    assert bigrams(store) == T_BIGRAMS
    assert names(store) == [f"{name}/talks/deep/two.html", f"{name}/talks/one.txt"]
    assert len(store.ingest_files(name).unchanged) == 2
    assert store.remove(f"{name}/talks/deep").tokens == 2
    assert store.remove(name).removed == [f"{name}/talks/one.txt"]


@pytest.mark.parametrize("name", ["in/a.zip", "in/a.tar.gz"])
def test_sync_follows_the_members(store, name):
    pack(name, {"grows": "a", "goes": "x y\n", "moves": "a c\n"})
    store.sync("in")
    assert store.sync("in", exclude="goes").removed == []
    assert store.sync("in", exclude="a.*").removed == []
    pack(name, {"grows": "a b\n", "moved": "a c\n"})
    report = store.sync("in")
    assert [report.appended, report.moved, report.removed] == [
        [f"{name}/{member}"] for member in ("grows", "moved", "goes")
    ]
    Path(name).rename(name.replace("a.", "b.", 1))
    assert len(store.sync("in").moved) == 2
    assert bigrams(store) == T_BIGRAMS


@pytest.mark.parametrize(
    "steps", ["in/a.zip in/talks in/a.zip in", "in/talks in/a.zip in", "in in in/talks in/a.zip"]
)
def test_an_archive_and_its_unpacked_copy_count_once(store, steps):
    shutil.unpack_archive(pack("in/a.zip", MEMBERS), "in")
    for path in steps.split():
        store.ingest_files(path)
        assert bigrams(store) == T_BIGRAMS, path
    Path("in/a.zip").unlink()
    store.sync("in")
    assert (bigrams(store), len(names(store))) == (T_BIGRAMS, 2)


def test_another_file_of_a_members_name_is_another_text(store):
    store.ingest_files(pack("a.zip", {"one.txt": "a b\n"}))
    store.ingest_files(write("one.txt", "a c\n"))
    store.ingest_files("a.zip")
    assert bigrams(store) == T_BIGRAMS


def test_patterns_paths_and_labels_reach_inside(store):
    pack(
        "a.zip", {"x/1.txt": "a b", "y/2.txt.gz": gzip.compress(b"a c"), "y/3.png": b"\x89PNG\r\n"}
    )
    assert store.ingest_files("a.zip/x/1.txt").added == ["a.zip/x/1.txt"]
    store.ingest_files("a.zip", include="*.txt*", label_folders=True)
    assert [source.corpus for source in store.sources()] == ["x", "y"]
    assert bigrams(store) == T_BIGRAMS
    with pytest.raises(InputError, match="no member z"):
        store.ingest_files("a.zip/z")


def test_a_members_name_is_never_a_path(store):
    write("outside.txt", "secret")
    pack("in/a.tar", {"../../up.txt": "a b", "/top.txt": "a c"})
    with tarfile.open("in/a.tar", "a") as archive:
        link = tarfile.TarInfo("link.txt")
        link.type, link.linkname = tarfile.SYMTYPE, "../outside.txt"
        archive.addfile(link)
    store.ingest_files("in")
    assert names(store) == ["in/a.tar/__/__/up.txt", "in/a.tar/top.txt"]
    assert (bigrams(store), [path.name for path in Path("in").iterdir()]) == (T_BIGRAMS, ["a.tar"])


def test_a_solid_archive_is_not_read_again_for_each_member(store, monkeypatch):
    pack("a.tar.gz", {f"{-n}.txt": "a b\n" * (300_000 if n < 2 else 1) for n in range(50)})
    opened, real = [], gzip.open
    monkeypatch.setattr(gzip, "open", lambda *given: opened.append(1) or real(*given))
    assert store.ingest_files("a.tar.gz").sentences == 600_048
    assert len(opened) == 2


def test_archives_that_are_refused(store):
    huge = tarfile.TarInfo("huge.txt")
    huge.size = 1 << 32
    whole = Path(pack("whole.tar.gz", MEMBERS)).read_bytes()
    nested = {"inner.zip": Path(pack("inner.zip", MEMBERS)).read_bytes()}
    for path, message in [
        (write("huge.tar.gz", gzip.compress(huge.tobuf())), "unpacks to more than"),
        (write("cut.tar.gz", whole[:-10]), "cut short"),
        (write("text.zip", "a b"), "Cannot unpack text.zip"),
        (pack("outer.zip", nested), "outer.zip/inner.zip is an archive.*inside another"),
    ]:
        with pytest.raises(InputError, match=message):
            store.ingest_files(path)
    assert store.sources() == []


def run_remedy(cli, message):
    commands = message.splitlines()[-1].split(" && ")
    for command in commands:
        cli(*shlex.split(command)[1:])
    return len(commands)


@pytest.mark.slow
def test_the_remedy_for_an_encoding_can_be_pasted(cli):
    write("my talks/it's.txt", "Café\n".encode("cp1252"))
    write("my talks/other.csv", "text\nCafé\n")
    options = ["--lowercase", "--order", "1", "--field", "text"]
    message = cli("sync", "s.db", "my talks", *options, status=1)
    assert run_remedy(cli, message) == 2
    with Store.open("s.db") as store:
        assert (store.count("café"), store.info().order) == (2, 1)


@pytest.mark.slow
@pytest.mark.skipif(not CORPORA.exists(), reason="the shared corpora are absent")
def test_raw_speeches_go_in_with_two_commands(cli):
    path = CORPORA / "speeches.tar.gz"
    assert run_remedy(cli, cli("ingest", "s.db", path, "--order", "2", status=1)) == 2
    with tarfile.open(path) as archive:
        files = [archive.extractfile(member).read() for member in archive if member.isfile()]
    text = b" . ".join(files).decode("latin-1").replace("â\x80\x99", "'").replace("\x92", "'")
    with Store.open("s.db") as store:
        assert len(store.sources()) == 124
        for phrase in ("fellow citizens", "our Nation", "Soviet Union", "must be", "of the"):
            words = phrase.replace(" ", r" *\n? *(?<=\s)")
            found = re.findall(rf"(?<!\w)(?<!\w[-'.]){words}(?!\w|[-'.]\w)", text, re.ASCII)
            assert store.count(phrase) == len(found) > 50, phrase

import gzip
import sys
import traceback
from pathlib import Path

import fsspec
import pytest
from sharing_support import text, write_every_kind
from support import all_counts, memory_store, write
from web_support import PASSWORD, SECRETS, served

from ngramstore import InputError, OptionError, Store, read_lines


def has_secret(shown):
    return any(secret in shown for secret in SECRETS)


@pytest.mark.parametrize(("ranges", "lengths"), [(True, True), (False, True), (False, False)])
def test_a_url_is_counted_as_the_file_is(store, ranges, lengths):
    files = [
        write("site/a.txt", text(1, 900) * 50),
        write("site/b.txt.gz", gzip.compress(b"a b\n")),
        write("site/empty.txt", ""),
    ]
    with served("site", ranges=ranges, lengths=lengths) as site:
        store.ingest_files(site.url(file.name) for file in files)
    expected = memory_store([])
    expected.ingest_files(files)
    assert all_counts(store) == all_counts(expected)


def test_a_url_is_a_source_like_any_other(store):
    write("site/a.txt", "a b\n")
    with served("site") as site:
        name = f"{site.public}/a.txt"
        assert store.ingest_files(site.url("a.txt")).added == [name]
        assert store.ingest_files(site.url("a.txt", signature="renewed")).unchanged == [name]
        write("site/a.txt", "a b\na c\n")
        assert store.ingest_files(site.url("a.txt")).appended == [name]
        write("site/a.txt", "a d\na c\n")
        assert store.ingest_files(site.url("a.txt")).replaced == [name]
    # A copy on disk is another source, and a folder has no say over a URL.
    assert store.sync(".", include="*.txt").added == ["site/a.txt"]
    assert (store.count("a b"), store.count("a d")) == (0, 2)
    Path("other").mkdir()
    with store.derive("other/new.db") as derived:
        assert [source.name for source in derived.sources()] == ["../site/a.txt", name]
    assert store.remove(site.url("a.txt")).removed == [name]
    with pytest.raises(OptionError, match=f"No source is named '{name}'"):
        store.remove(site.url("a.txt"))


def test_a_query_tells_files_apart_and_is_not_kept(store):
    write(f"site/get-{PASSWORD}", "a b\n")
    write("site/get-2", "c d\n")
    with served("site") as site:
        store.ingest_files(site.url(f"get?id={PASSWORD}"))
        report = store.ingest_files(site.url("get?id=2"))
    assert [source.name for source in store.sources()].count(report.added[0]) == 1
    assert store.info().tokens == 4
    assert not has_secret(str(store.sources()))


def test_credentials_are_neither_stored_nor_printed(cli):
    write("site/a.txt", "a b\n")
    write("site/bad.txt", b"a\n\xff")
    with served("site") as site:
        shown = cli("ingest", "t.db", site.url("missing.txt"), status=1)
        assert not Path("t.db").exists()
        shown += cli("ingest", "t.db", site.url("a.txt"), "--json")
        assert f"{site.public}/a.txt" in shown
        assert not has_secret(shown + Path("t.db").read_text("latin-1"))
        with Store.open("t.db") as store:
            for call, url, message in [
                (store.ingest_files, site.url("missing.txt"), "there is no such file"),
                (store.ingest_files, site.url("bad.txt"), "bad.txt, line 2: is not utf-8"),
                (store.ingest_files, site.url("a.txt", f"{PASSWORD}2"), "answered 401"),
                (store.ingest_files, site.url("a.txt", f"{PASSWORD}/2"), "%2F"),
                (store.ingest_files, f"simplecache::{site.url('a.txt')}", "one protocol"),
                (store.ingest_files, f"unheard{site.url('a.txt')}", "no such protocol"),
                (store.sync, site.url("a.txt"), "no such folder"),
                (lambda url: list(read_lines(url)), site.url("a.txt"), "Cannot read"),
            ]:
                with pytest.raises(InputError, match=message) as raised:
                    call(url)
                assert not has_secret("".join(traceback.format_exception(raised.value)))


def test_a_file_url_is_the_same_source_as_its_path(store):
    path = write("a b é.txt", "a b\n")
    store.ingest_files(path)
    assert store.ingest_files(path.absolute().as_uri()).unchanged == [str(path.absolute())]


def test_remote_folders_and_patterns(store, tmp_path):
    top = f"memory://{tmp_path.name}"
    for name in ["news/b.txt", "news/a.txt", "news/.hidden", "mail/c.txt", "mail/d.log"]:
        with fsspec.open(f"{top}/{name}", "wb") as file:
            file.write(name.encode())
    report = store.ingest_files(f"{top}/", exclude="*.log", label_folders=True)
    assert report.added == [f"{top}/mail/c.txt", f"{top}/news/a.txt", f"{top}/news/b.txt"]
    assert [source.corpus for source in store.sources()] == ["mail", "news", "news"]
    report = store.ingest_files(f"{top}/mail/*")
    assert (report.unchanged, report.added) == ([f"{top}/mail/c.txt"], [f"{top}/mail/d.log"])
    with pytest.raises(InputError, match="no file matches"):
        store.ingest_files(f"{top}/*.csv")


def test_a_url_without_fsspec_names_the_extra(store, monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec.core", None)
    with pytest.raises(InputError, match="needs fsspec"):
        store.ingest_files("memory://a.txt")


def test_parquet_at_a_url(store):
    write_every_kind("site")
    with served("site") as site:
        remote = store.ingest_files(site.url("e.parquet"), field="text")
    assert remote.tokens == store.ingest_files("site/e.parquet", field="text").tokens > 0

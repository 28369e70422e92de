import gzip
import shutil
import sys
import time
import traceback
from email.utils import formatdate
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from sharing_support import text, write_every_kind
from support import all_counts, memory_store, sql, write
from web_support import PASSWORD, SECRETS, served

from ngramstore import InputError, OptionError, Store, read_lines
from ngramstore.files import web
from ngramstore.files.urls import Url


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that were to be slept."""
    slept = []
    monkeypatch.setattr(web, "time", SimpleNamespace(time=time.time, sleep=slept.append))
    return slept


def has_secret(shown):
    return any(secret in shown for secret in SECRETS)


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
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
                (lambda url: list(read_lines(url)), site.url("missing.txt"), "no such file"),
            ]:
                with pytest.raises(InputError, match=message) as raised:
                    call(url)
                assert not has_secret("".join(traceback.format_exception(raised.value)))


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize(("ranges", "lengths"), [(True, True), (False, True), (False, False)])
def test_parquet_text_and_counts_at_a_url(store, ranges, lengths):
    write_every_kind("site")
    local, imported = memory_store([]), memory_store([])
    local.ingest_files("site/e.parquet", field="text")
    local.export_counts("site/counts.parquet", format="parquet")
    with served("site", ranges=ranges, lengths=lengths) as site:
        store.ingest_files(site.url("e.parquet"), field="text")
        imported.import_counts(site.url("counts.parquet"))
    assert all_counts(store) == all_counts(imported) == all_counts(local) != {}


AZURE = "sv=2024-11-04&sr=b&sp=r&st={0}&se={0}&spr=https&skoid={0}&sktid={0}&skt={0}&ske={0}&sks=b"


@pytest.mark.parametrize(
    "url",
    [
        *(f"https://h/get?{key}={{}}" for key in ["skip", "sku", "sp", "st", "sr", "se", "sv"]),
        *(f"https://h/get?{key}={{}}" for key in ["policy", "expires", "signature", "sig"]),
        "https://h/get?sig=networking&st={}",
        "https://h/get?sv=1&sig=abc&skip={}",
        "https://h/get?X-Amz-Signature=abc&st={}",
        "github://org:repo{}@main/a.txt",
        "github://org{}:repo@/a.txt",
        "git://repo:v{}@a.txt",
        "hf://model{}@main/a.txt",
        "oci://bucket{}@space/a.txt",
        "az://box{}@account/a.txt",
        "ftp://user{}:password@h/a.txt",
    ],
)
def test_urls_of_two_files_have_two_names(url):
    one, two = Url(url.format(1)), Url(url.format(2))
    assert one.name != two.name
    assert one.former_name == two.former_name
    assert "password" not in one.name


@pytest.mark.parametrize(
    ("url", "name"),
    [
        (f"https://h/a.txt?{AZURE}&sig={{0}}", "https://h/a.txt"),
        ("https://h/a.txt?AWSAccessKeyId=k&Expires={0}&Signature={0}", "https://h/a.txt"),
        ("https://h/a.txt?Policy={0}&Signature={0}&Key-Pair-Id=k", "https://h/a.txt"),
        ("https://h/a.txt?X-Goog-Date={0}&X-Goog-Signature={0}#top", "https://h/a.txt"),
        ("https://h/a.txt?access_token={0}&expires={0}", "https://h/a.txt"),
        ("https://h/a.txt?sig=0123456789abcdef{0}", "https://h/a.txt"),
        ("https://me{0}:word@h/get?id=2&api_key={0}", "https://h/get?25d0c83ec3d0"),
        ("abfs://box@account/a.txt?sv=1&sig={0}", "abfs://box@account/a.txt"),
        ("s3://key{0}:secret@bucket/a.txt", "s3://bucket/a.txt"),
        ("ftp://anonymous:{0}@h/a.txt", "ftp://h/a.txt"),
    ],
)
def test_a_renewed_link_keeps_the_name_that_earlier_stores_have(url, name):
    links = [Url(url.format(day)) for day in (1, 2)]
    assert {link.name for link in links} == {link.former_name for link in links} == {name}


def test_pages_of_one_address_are_all_counted(store):
    with served("site") as site:
        for skip, line in enumerate(["a b\n", "c d\n"]):
            write("site/rows", line)
            store.ingest_files(site.url(f"rows?skip={skip}"))
    assert (store.count("a b"), store.count("c d")) == (1, 1)


class Bucket(MemoryFileSystem):
    """Remembers listings, and answers `info` from them, as s3fs does."""

    protocol = "bucket"

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path.removeprefix("bucket://"))

    def ls(self, path, detail=True, **options):
        if path not in self.dircache:
            self.dircache[path] = super().ls(path)
        return self.dircache[path]

    find, info = fsspec.AbstractFileSystem.find, fsspec.AbstractFileSystem.info


@pytest.mark.parametrize("pattern", ["*.txt", ""])
def test_new_and_longer_objects_are_seen_by_the_same_process(store, tmp_path, pattern):
    fsspec.register_implementation("bucket", Bucket, clobber=True)
    elsewhere, top = fsspec.filesystem("memory"), tmp_path.name
    elsewhere.pipe(f"/{top}/a.txt", b"a b\n")
    store.ingest_files(f"bucket://{top}/{pattern}")
    elsewhere.pipe({f"/{top}/a.txt": b"a b\nc d\n", f"/{top}/b.txt": b"e f\n"})
    store.ingest_files(f"bucket://{top}/{pattern}")
    assert [store.count(pair) for pair in ("a b", "c d", "e f")] == [1, 1, 1]


def test_a_signed_url_is_sent_as_given_also_after_a_redirect(store):
    signed = "a%3Db%7E.txt?X-Amz-Credential=k%2F2026%2fs3&sig=a%2Bb%3D&v=%3A%40,+"
    write("site/a=b~.txt", "a b\n")
    with served("site") as site:
        site.troubles = [(302, {"Location": f"/{signed}"})]
        store.ingest_files(site.url(signed))
    assert {path for path, _ in site.asked} == {f"/{signed}"}
    assert store.count("a b") == 1


@pytest.mark.parametrize("name", ["a b.txt", "é.txt", "100%.txt"])
def test_a_url_that_is_typed_unquoted(store, name):
    write(f"site/{name}", "a b\n")
    with served("site") as site:
        assert store.ingest_files(site.url(name)).tokens == 2


def test_a_password_does_not_follow_a_redirect_to_another_site(store):
    with served("site") as site, served("site") as other:
        site.troubles = [(302, {"Location": f"{other.public}/a.txt"})]
        with pytest.raises(InputError, match="answered 401"):
            store.ingest_files(site.url("a.txt"))
    assert [headers["Authorization"] for _, headers in other.asked] == [None]


@pytest.mark.slow
@pytest.mark.parametrize("lengths", [True, False])
@pytest.mark.parametrize(("name", "layers"), [("a.txt", 1), ("a.txt.gz", 1), ("a.txt.gz", 2)])
def test_a_file_that_comes_with_a_content_encoding(store, name, layers, lengths):
    body = gzip.compress(b"a b\n" * 1000)
    write(f"site/{name}", gzip.compress(body) if layers == 2 else body)
    with served("site", lengths=lengths) as site:
        site.headers = {"Content-Encoding": "gzip"}
        store.ingest_files(site.url(name))
    assert store.count("a b") == 1000


@pytest.mark.parametrize("name", ["a.txt", "a.txt.zst"])
def test_a_file_that_comes_in_zstd(store, name):
    zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    write(f"site/{name}", zstd.compress(b"a b\n"))
    with served("site") as site:
        site.headers = {"Content-Encoding": "zstd"}
        assert store.ingest_files(site.url(name)).tokens == 2


def test_a_busy_server_is_asked_again(store, pauses):
    write("site/a.txt", "a b\n")
    later = formatdate(time.time() + 100, usegmt=True)
    with served("site") as site:
        site.troubles = [(429, {"Retry-After": "7"}), (503, {}), (None, {})]
        site.troubles.append((503, {"Retry-After": later}))
        assert store.ingest_files(site.url("a.txt")).tokens == 2
    assert pauses[:3] == [7, 1, 2]
    assert 8 < pauses[3] <= 100


@pytest.mark.parametrize(
    ("status", "headers", "tries"), [(503, {}, 6), (429, {"Retry-After": "121"}, 1), (403, {}, 1)]
)
def test_the_limits_on_asking_again(store, pauses, status, headers, tries):
    with served("site") as site, pytest.raises(InputError, match=f"answered {status}"):
        site.troubles = [(status, headers)] * 10
        store.ingest_files(site.url("a.txt"))
    assert len(site.asked) == len(pauses) + 1 == tries


def test_a_download_that_breaks_off_changes_nothing(store):
    write("site/a.txt", "a b\n" * 10)
    with served("site") as site, pytest.raises(InputError, match="broke off"):
        site.most_bytes = 8
        store.ingest_files(site.url("a.txt"))
    assert store.info().tokens == 0


def test_the_proxy_of_the_environment_is_used(store, monkeypatch):
    write("site/a.txt", "a b\n")
    with served("site") as site, served("site") as proxy:
        monkeypatch.setenv("http_proxy", proxy.public)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        store.ingest_files(site.url("a.txt"))
        assert site.asked and not proxy.asked
        site.asked.clear()
        monkeypatch.setenv("no_proxy", "other.invalid")
        assert store.ingest_files(site.url("a.txt")).unchanged
        assert proxy.asked and not site.asked


def test_a_url_that_had_another_name_before_format_0004_is_known(store):
    url = "memory://bucket@place/a.txt"
    with fsspec.open(url, "w") as file:
        file.write("a b")
    store.ingest_files(url)
    sql(
        "s.db",
        "UPDATE source_records SET name = 'memory://place/a.txt', path = NULL, lineage = NULL",
    )
    assert store.ingest_files(url).tokens == 0
    assert [source.name for source in store.sources()] == [url]


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_at_a_url(store, kind):
    write("in/a.txt", "a b")
    name = Path(shutil.make_archive("site/all", kind, "in")).name
    with served("site", ranges=False) as site:
        assert store.ingest_files(site.url(name)).tokens == 2
        assert store.ingest_files(site.url(name)).unchanged == [store.sources()[0].name]
    assert store.sources()[0].name.endswith(f"{name}/a.txt")

"""Ingesting a named source again."""

import gzip
import os
import shutil
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from support import T_BIGRAMS, all_counts, memory_store, sql, write

from ngramstore import InputError, OptionError, Store


def test_an_unchanged_file_is_skipped_from_any_folder(store, monkeypatch):
    assert store.ingest_files([write("texts/t.txt", "a b\na c\n")]).added == [
        str(Path("texts/t.txt"))
    ]
    monkeypatch.chdir("texts")
    report = store.ingest_files(["t.txt"])
    assert (report.unchanged, report.tokens) == (["t.txt"], 0)
    assert dict(store.ngrams(2)) == T_BIGRAMS


def test_a_store_and_its_texts_move_together():
    path = write("old/t.txt", "a b")
    with Store.create("old/s.db") as store:
        store.ingest_files([path])
    shutil.copytree("old", "new")
    with Store.open("new/s.db") as store:
        assert store.ingest_files(["new/t.txt"]).unchanged


def test_an_edited_file_replaces_its_old_text(store):
    store.ingest_files([write("t.txt", "a b\ngone words\n")])
    assert store.ingest_files([write("t.txt", "a b\na c\n")]).replaced == ["t.txt"]
    assert all_counts(store) == all_counts(memory_store(["a b", "a c"]))
    assert store.info().words == 3
    store.check()


def test_a_renamed_file_counts_once_and_a_copy_twice(store):
    store.ingest_files([write("t.txt", "a b")])
    Path("t.txt").rename("u.txt")
    assert store.ingest_files(["u.txt"]).moved == ["u.txt"]
    assert store.count("a b") == 1
    store.ingest_files([shutil.copy("u.txt", "v.txt")])
    assert store.count("a b") == 2


def test_a_file_remembers_its_encoding_and_can_be_read_again_in_another(store):
    store.ingest_files([write("t.txt", "té")], encoding="latin-1")
    assert store.ingest_files(["t.txt"]).unchanged
    store.ingest_files(["t.txt"], encoding="UTF8")
    assert [word for (word,), _ in store.ngrams(1)] == ["<s>", "</s>", "té"]


def test_named_text_is_replaced_and_unnamed_text_adds(store):
    store.ingest(["x y"], source="notes", corpus="mine")
    assert store.ingest(["a b"], source="notes").replaced == ["notes"]
    assert store.ingest(["a b"], source="notes").unchanged == ["notes"]
    store.ingest(["a b"])
    assert (store.count("a b"), store.count("x")) == (2, 0)
    rows = sql("s.db", "SELECT name, corpus, sentences, tokens FROM source_records")
    assert rows == [("notes", "mine", 1, 2)]


def test_a_label_needs_a_name(store):
    with pytest.raises(OptionError, match="source="):
        store.ingest(["a"], corpus="mine")


def test_without_kept_text_a_changed_file_is_refused():
    with Store.create("s.db", keep_text=False) as store:
        store.ingest_files([write("t.txt", "a b")])
        assert store.ingest_files(["t.txt"]).unchanged
        with pytest.raises(InputError, match="keeps no text"):
            store.ingest_files([write("t.txt", "a c")])
        assert store.count("a b") == 1
    assert sql("s.db", "SELECT count(*) FROM source_tokens") == [(0,)]


@pytest.mark.slow
@pytest.mark.parametrize("keep_text", [True, False])
@pytest.mark.parametrize(
    ("options", "name", "parts"),
    [
        ({}, "t.txt", ["a b\nc unfin", "ished d\r", "\ne\n", "f"]),
        ({"tokenizer": "chars"}, "t.txt", ["ab\nc", "d e\n"]),
        ({"tokenizer": "prose"}, "t.txt", ["It rained. We\nstayed\n", "in. Then\n", "\nSun."]),
        ({}, "t.csv", ["id,text\n1,a b\n2,c", "d\n3,e\n"]),
        ({}, "t.jsonl", ['{"text": "a b"}', '\n{"text": "c"}\n']),
    ],
)
def test_appending_counts_only_the_tail(options, name, parts, keep_text):
    field = None if name == "t.txt" else "text"
    with Store.create("s.db", keep_text=keep_text, **options) as store:
        store.ingest_files([write(name, parts[0])], field=field)
        for size in range(2, len(parts) + 1):
            report = store.ingest_files([write(name, "".join(parts[:size]))])
            assert (report.appended, report.replaced) == ([name], [])
            with Store.create(":memory:", **options) as fresh:
                whole = fresh.ingest_files([name], field=field)
                assert all_counts(store) == all_counts(fresh)
            assert report.tokens < whole.tokens == store.sources()[0].tokens
            store.check()


def test_appending_to_a_large_file_with_a_long_unfinished_line(store):
    start = "a b c\n" * 100_000 + "long line " * 150_000
    store.ingest_files([write("t.txt", start)], memory=16 << 20)
    assert store.ingest_files([write("t.txt", start + "ends\n")]).sentences == 1
    assert (store.count("a b"), store.count("line ends"), store.count("line </s>")) == (10**5, 1, 0)
    store.remove("t.txt")
    assert all_counts(store) == {}


def test_appending_to_a_compressed_file(store):
    store.ingest_files([write("t.gz", gzip.compress(b"a b\n"))])
    report = store.ingest_files([write("t.gz", Path("t.gz").read_bytes() + gzip.compress(b"a c"))])
    assert (report.appended, report.tokens) == (["t.gz"], 2)
    assert dict(store.ngrams(2)) == T_BIGRAMS


def test_a_file_that_grows_while_it_is_read_is_counted_once(store):
    path = write("log.txt", "a b\n" * 400_000)

    def grow(stage, share):
        if path.stat().st_size == 1_600_000:
            with path.open("a") as file:
                file.write("late line\n")

    store.ingest_files([path], progress=grow)
    store.ingest_files([path])
    assert store.count("late line") == 1


def test_an_edit_that_keeps_size_and_time_is_seen(store):
    path = write("t.txt", "a b")
    status = path.stat()
    time.sleep(0.1)  # Long enough for the file's times to be trusted.
    store.ingest_files([path])
    os.utime(write(path, "a c"), ns=(status.st_atime_ns, status.st_mtime_ns))
    assert store.ingest_files([path]).replaced == ["t.txt"]


def test_an_untouched_file_still_takes_a_new_label_or_encoding(store):
    path = write("t.txt", "té")
    time.sleep(0.1)
    store.ingest_files(path)
    assert store.ingest_files(path).unchanged == store.ingest_files(path, corpus="new").unchanged
    assert store.sources()[0].corpus == "new"
    assert store.ingest_files(path, "latin-1").replaced == ["t.txt"]


def test_a_store_that_moves_alone_still_knows_its_files():
    with Store.create("s.db") as store:
        store.ingest_files([write("texts/t.txt", "a b"), write("texts/u.txt", "x")])
    Path("far/away").mkdir(parents=True)
    write("texts/t.txt", "a c")
    Path("texts/u.txt").unlink()
    with Store.open(shutil.move("s.db", "far/away")) as store:
        store.sync("texts")
        assert all_counts(store) == all_counts(memory_store("a c", 3))


def test_sync(store):
    for name in ("same", "edited", "moved", "gone", "grown"):
        write(f"docs/{name}.txt", f"{name} text\n")
    store.sync("docs")
    store.ingest_files([write("docs2/outside.txt", "outside")])
    store.ingest(["named"], source="docs/named")
    write("docs/edited.txt", "other")
    write("docs/grown.txt", "grown text\nmore")
    write("docs/new.txt", "new")
    Path("docs/moved.txt").rename("docs/renamed.txt")
    Path("docs/gone.txt").unlink()
    Path("docs2/outside.txt").unlink()
    before = store.info(), store.sources()
    planned = store.sync("docs", dry_run=True)
    assert (store.info(), store.sources()) == before
    done = store.sync("docs")
    assert replace(done, sentences=0, tokens=0) == planned
    outcomes = done.unchanged, done.replaced, done.moved, done.removed, done.appended, done.added
    stems = [Path(name).stem for (name,) in outcomes]
    assert stems == ["same", "edited", "renamed", "gone", "grown", "new"]
    text = "same text\nother\nmoved text\ngrown text\nmore\nnew\noutside\nnamed"
    assert all_counts(store) == all_counts(memory_store(text))
    store.check()


def test_sync_keeps_files_that_it_was_told_not_to_read(store):
    store.ingest_files([write("docs/a.md", "a"), write("docs/.hidden", "b")])
    assert store.sync("docs", exclude="*.md").removed == []


@pytest.mark.skipif(sys.platform != "linux", reason="needs links and raw bytes in names")
def test_sync_with_links_and_names_that_are_not_utf8(store):
    write(os.fsdecode(b"docs/caf\xe9.txt"), "a")
    Path("docs/link.txt").symlink_to(write("elsewhere.txt", "b").resolve())
    assert len(store.sync("docs").added) == 2
    assert store.sync("docs", include="link.txt").removed == []
    Path("docs/link.txt").unlink()
    assert store.sync("docs").removed == ["elsewhere.txt"]


def test_a_missing_folder_removes_nothing(store):
    store.sync(write("docs/t.txt", "a b").parent)
    Path("docs").rename("elsewhere")
    with pytest.raises(InputError, match="no such folder"):
        store.sync("docs")
    assert store.count("a b") == 1


def test_an_unreadable_folder_removes_nothing(store, monkeypatch):
    write("docs/deep/t.txt", "a b")
    store.sync("docs")
    scandir = os.scandir

    def refuse_deep(path):  # Permissions do not stop root, as whom tests may run.
        if "deep" in path:
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse_deep)
    with pytest.raises(InputError, match=r"deep.*Permission denied"):
        store.sync("docs")
    assert store.count("a b") == 1


def test_patterns_and_labels_from_subfolders(store):
    for name in ("news/a.txt", "news/old/b.txt", "mail/c.TXT", "mail/d.md", "top.txt"):
        write(f"docs/{name}", name)
    store.ingest_files("docs", corpus="rest", include="*.txt", exclude="old", label_folders=True)
    labels = {source.name: source.corpus for source in store.sources()}
    assert labels == {"docs/mail/c.TXT": "mail", "docs/news/a.txt": "news", "docs/top.txt": "rest"}
    assert store.ingest_files("docs/**/*.md").added == [str(Path("docs/mail/d.md"))]
    assert store.ingest_files("docs", include="news/old/*").added == [
        str(Path("docs/news/old/b.txt"))
    ]
    with pytest.raises(InputError, match="no file matches"):
        store.ingest_files("docs/*.rst")


def test_stores_in_a_folder_are_not_text(store_t):
    store_t.derive("copy.db").close()
    with store_t.derive("open.db") as opened:
        opened.ingest(["x"])
        report = store_t.sync(".")
    assert (report.ignored, report.tokens, store_t.sources()) == (["copy.db"], 0, [])
    with pytest.raises(InputError, match="use `merge`"):
        store_t.ingest_files("copy.db")


def test_all_undecodable_files_are_listed_at_once(store):
    write("docs/a.txt", b"t\xe9")
    write("docs/b.txt", "té")
    write("docs/c.txt", b"ok\nt\xe9")
    with pytest.raises(InputError, match=r"2 files.*a\.txt, line 1.*c\.txt, line 2.*--encoding"):
        store.sync("docs")
    assert all_counts(store) == {}
    store.ingest_files(["docs/a.txt", "docs/c.txt"], encoding="latin-1")
    write("docs/a.txt", b"t\xe9 t\xe9")
    store.sync("docs")
    assert store.count("té") == 4

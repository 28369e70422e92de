"""What a newcomer gets wrong is refused with its remedy, and the remedy works."""

import os
import shlex
import sys
import zipfile

import pandas as pd
import polars as pl
import pytest
from support import all_counts, write

from ngramstore import (
    Cached,
    FrozenModel,
    InputError,
    KneserNey,
    OptionError,
    Store,
    StoreFileError,
    with_hot_words,
)
from ngramstore.cli.app import run

PNG = b"\x89PNG\r\n\x1a\n\0\0"


@pytest.fixture
def command(monkeypatch, capsys):
    """Run a command line in this process, and give all that it printed."""
    monkeypatch.setattr("warnings.showwarning", None)

    def call(line, status=0):
        monkeypatch.setattr(sys, "argv", ["ngramstore", *shlex.split(line)])
        with pytest.raises(SystemExit) as end:
            run()
        printed = "".join(capsys.readouterr())
        assert end.value.code == status, printed
        return printed

    return call


def words_in(path):
    with Store.open(path) as store:
        return {word for (word,), _ in store.ngrams(1)} - {"<s>", "</s>"}


@pytest.mark.parametrize("verb", ["ingest", "sync"])
def test_a_mixed_folder_goes_in_by_the_command_that_the_error_gives(command, verb):
    for name in ("a.png", "b c.PNG", "in [1]/scan.txt", "in [1]/notes.txt"):
        write(f"my docs/{name}", PNG)
    write("my docs/notes.txt", "tea")
    write("my docs/old.txt", "café".encode("cp1252"))
    write("my docs/table.csv", "id,text\n1,milk\n")
    heading, images, table, old, _, remedy = command(f"{verb} s.db 'my docs'", 1).splitlines()
    assert "6 files" in heading
    assert images.count("PNG image") == 1
    assert all(name in images for name in ("a.png", "b c.PNG", "scan.txt", "]/notes.txt"))
    assert "--field" in table
    assert "old.txt, line 1" in old
    for line in remedy.split(" && "):
        command(line.removeprefix("ngramstore "))
    assert words_in("s.db") == {"tea", "café"}


def test_a_log_with_a_stray_nul_gets_no_command_that_reads_it_as_utf16(command):
    refusal = command(f"ingest s.db {write('a.txt', b'begun' + bytes(4) + b'resumed')}", 1)
    assert "a.txt, line 1: holds a NUL" in refusal
    assert "delete its NULs" in refusal
    assert "ngramstore ingest" not in refusal


def test_no_command_is_given_that_would_leave_out_a_good_file(command):
    for name, content in {"a.txt": PNG, "b.png": PNG, "sub/a.txt": "tea"}.items():
        write(f"docs/{name}", content)
    assert "ngramstore ingest" not in command("ingest s.db docs", 1)


@pytest.mark.parametrize("place", ["docs", "docs.zip"])
def test_what_the_system_adds_to_a_folder_is_not_counted(command, place):
    files = {
        "a.txt": b"tea",
        "sub/desktop.ini": "[.ShellClassInfo]".encode("utf-16"),
        "Thumbs.db": b"\xd0\xcf\x11\xe0\0",
        "__MACOSX/b.txt": b"fork",
        "~$a.docx": b"\3Ann\0\0",
    }
    with zipfile.ZipFile("docs.zip", "w") as archive:
        for name, content in files.items():
            archive.write(write(f"docs/{name}", content), name)
    command(f"ingest s.db {place}")
    assert words_in("s.db") == {"tea"}


@pytest.mark.parametrize(
    ("line", "status", "remedy"),
    [
        ("top docs", 1, "docs is a folder"),
        ("top docs/a.txt", 1, "run `ngramstore ingest NEW.db FILE`"),
        ("ingest docs new.db", 1, "`ngramstore ingest NEW.db docs`"),
        ("ingest docs/a.txt new.db", 1, "Name the store first"),
        ("import docs/a.txt new.db", 1, "Name the store first"),
        ("ingest s.db missing.txt", 1, "Cannot read missing.txt"),
        ("top m.arpa", 1, "finished model"),
        ("ingest m.arpa docs", 1, "finished model"),
        ("ingest new.db m.arpa", 1, "a language model, not text"),
        ("score s.db 'a b.'", 1, "echo TEXT | ngramstore score DB -"),
        ("score s.db 'my notes.txt'", 1, "Cannot read my notes.txt"),
        ("count s.db new york", 2, "Put quotes round a phrase"),
        ("perplexity s.db", 2, "give - as the file"),
        ("export s.db", 2, "Example: ngramstore export"),
        ("help", 0, "Add text to a store"),
        ("help top", 0, "Example: ngramstore top"),
    ],
)
def test_a_command_line_that_is_nearly_right(command, store_t, line, status, remedy):
    write("docs/a.txt", "a b\n" * 100)
    write("m.arpa", "\\data\\\nngram 1=1\n\n\\1-grams:\n-1\t</s>\n\n\\end\\\n")
    assert remedy in command(line, status)
    assert not os.path.lexists("new.db")


def test_the_advice_on_a_field_suits_the_file(command):
    write("chat.json", '{"messages": [{"text": "hello"}]}')
    assert "a list of records" in command("ingest s.db chat.json --field messages", 1)
    write("t.csv", "stars,text\n5,good\n")
    assert "all by number" in command("ingest s.db t.csv --field 2 --meta stars", 1)
    assert "--format text" in command("ingest s.db t.csv", 1)
    pd.DataFrame({"text": ["a"]}).to_parquet("t.parquet")
    assert "--format text" not in command("ingest s.db t.parquet", 1)


def test_a_file_whose_name_looks_like_text_is_read(command, store_t):
    write("a b", "a b")
    assert float(command("score s.db 'a b'")) == pytest.approx(-0.8649, abs=1e-4)


def test_an_empty_result_is_explained_only_on_a_terminal(command, store_t, monkeypatch):
    assert command("count s.db A") == "0\n"
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "--ignore-case" in command("count s.db A")
    assert command("count s.db a") == "2\n"
    assert "--min-count" in command("collocations s.db")
    assert "--ignore-case" not in command("after s.db z --ignore-case")


def test_a_field_is_offered_as_a_condition_must_spell_it(store):
    store.ingest_documents([{"text": "a", "Sent By": "Ann"}], meta=["Sent By"])
    with pytest.raises(InputError, match='document, "Sent By"'):
        store.count("a", where="Sent By = 'Ann'")
    assert store.count("a", where=""""Sent By" = 'Ann'""") == 1


TABLE = {"text": ["a b", "a c"]}


@pytest.mark.parametrize(
    "table", [TABLE, [{"text": "a b"}], pd.DataFrame(TABLE), pl.DataFrame(TABLE)]
)
def test_a_table_is_not_taken_for_the_names_of_its_columns(store_t, table):
    before, model = all_counts(store_t), KneserNey(store_t)
    frozen = model.freeze()
    for use in (store_t.ingest, model.evaluate, model.score_documents, frozen.score_many):
        with pytest.raises(InputError, match=r"one column|the field"):
            use(table)
    assert all_counts(store_t) == before


def test_one_kind_of_object_in_place_of_another(store_t):
    with pytest.raises(OptionError, match=r"Store\.open"):
        Store("s.db")
    with pytest.raises(OptionError, match="a store's path"):
        Store.open(store_t)
    for make in (Cached, lambda model: with_hot_words(model, ["a"])):
        with pytest.raises(OptionError, match=r"KneserNey\(store\)"):
            make(store_t)
    KneserNey(store_t).freeze().save("model")
    with pytest.raises(StoreFileError, match="finished model"):
        Store.open("model")
    with pytest.raises(OptionError, match=r"FrozenModel\.load"):
        FrozenModel("model")
    with pytest.raises(InputError, match="a language model"):
        store_t.ingest_files("model")


def test_a_list_of_file_names_is_not_counted_as_sentences():
    names = [str(write(name, "the cat sat")) for name in ("a.txt", "b.txt")]
    with Store.create(":memory:", tokenizer="whitespace") as store:
        with pytest.raises(InputError, match="ingest_files"):
            store.ingest(names)
        assert store.ingest_files(names).tokens == 6
        assert store.ingest(iter(names)).tokens == 2
        assert store.ingest(names[:1]).tokens == 1
        assert store.ingest([*names, "and more"]).tokens == 4


def test_a_file_name_is_known_whatever_space_it_holds(store):
    with pytest.raises(InputError, match="name of a file"):
        store.ingest(str(write("at 9\N{NARROW NO-BREAK SPACE}AM.txt", "the cat sat")))
    with pytest.raises(InputError, match="NUL"):
        store.ingest(["~\0", "the cat sat"])

"""Creating, opening and checking a store, and reading it with bare SQL."""

import logging
import os
import re
import sqlite3
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine, inspect
from support import ROOT, T_BIGRAMS, T, output_of, sql, write, zipf_corpus

from ngramstore import (
    DamagedStoreError,
    InputError,
    KneserNey,
    OptionError,
    ReadOnlyError,
    Store,
    StoreFileError,
)
from ngramstore.database import schema
from ngramstore.database.sqlite.migrate import CURRENT_FORMAT
from ngramstore.database.write import create
from ngramstore.files.sqlite_files import sqlite_uri


def test_views_have_words_as_text():
    with Store.create("s.db", order=4) as store:
        store.ingest(T)
    assert {(a, b): n for a, b, n in sql("s.db", "SELECT w1, w2, count FROM bigrams")} == T_BIGRAMS
    assert sql("s.db", "SELECT count FROM unigrams WHERE w1 = 'a'") == [(2,)]
    assert sql("s.db", "SELECT * FROM trigrams WHERE w2 = 'b'") == [("a", "b", "</s>", 1)]
    assert sql("s.db", "SELECT * FROM grams_4 WHERE w3 = 'c'") == [("<s>", "a", "c", "</s>", 1)]
    plan = sql("s.db", "EXPLAIN QUERY PLAN SELECT * FROM trigrams WHERE w1 = 'a' AND w2 = 'b'")
    assert not any("SCAN" in step for *_, step in plan)


@pytest.mark.parametrize("order", [1, 3])
def test_the_migrations_make_the_tables_that_the_code_expects(order):
    def described(path):
        engine = create_engine(f"sqlite:///{path}")
        found = inspect(engine)
        aspects = ["columns", "pk_constraint", "unique_constraints", "indexes"]
        tables = {
            name: [
                re.sub(" at 0x\\w+", "", str(getattr(found, f"get_{aspect}")(name)))
                for aspect in aspects
            ]
            for name in found.get_table_names()
            if name != "ngramstore_version"
        }
        engine.dispose()
        keyed = "SELECT name FROM sqlite_master WHERE sql LIKE '%WITHOUT ROWID%' ORDER BY name"
        return tables, sql(path, keyed)

    Store.create("migrated.db", order=order).close()
    engine = create_engine("sqlite:///declared.db")
    schema.metadata.create_all(engine)
    for n in range(1, order + 1):
        schema.order_tables(n, order).counts.metadata.create_all(engine)
    engine.dispose()
    assert described("migrated.db") == described("declared.db")
    assert ScriptDirectory(ROOT / "migrations").get_current_head() == CURRENT_FORMAT


@pytest.mark.slow
def test_reading_loads_neither_alembic_nor_numba(store_t):
    code = """
import sys
from ngramstore import KneserNey, Store
model = KneserNey(Store.create("s.db", exist_ok=True))
model.prob("b", "a"), model.evaluate(["a b"])
print("alembic" in sys.modules, "numba" in sys.modules)
"""
    assert output_of(code).split() == ["False", "False"]


def test_a_failed_creation_leaves_no_tables(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(create, "write_settings", interrupt)
        Store.create("s.db", order=5)
    assert sql("s.db", "SELECT name FROM sqlite_master") == []
    assert Store.create("s.db", order=2).order == 2


def test_an_awkward_name_is_taken_literally(tmp_path):
    name = "50% a#b.db" if os.name == "nt" else "50% a#b?.db"
    logging_before = logging.root.level, logging.root.handlers[:]
    with Store.create(name) as store:
        store.ingest(T)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert (logging.root.level, logging.root.handlers) == logging_before


def test_open_never_creates(tmp_path):
    with pytest.raises(StoreFileError, match="no store at"):
        Store.open("missing.db")
    with pytest.raises(StoreFileError, match="folder exists"):
        Store.create("no/such/folder.db")
    assert not list(tmp_path.iterdir())


def test_an_existing_store_keeps_its_options(store_t):
    with pytest.raises(StoreFileError, match="already exists"):
        Store.create("s.db")
    with pytest.raises(OptionError, match="order 2, but order 3"):
        Store.create("s.db", order=3, exist_ok=True)
    with pytest.raises(OptionError, match="tokenizer whitespace, but tokenizer words"):
        Store.create("s.db", tokenizer="words", exist_ok=True)
    with Store.create("s.db", exist_ok=True) as again:
        assert again.info() == store_t.info()


@pytest.mark.parametrize("options", [{"order": 0}, {"order": 21}, {"tokenizer": "spacy"}])
def test_a_bad_option_creates_nothing(tmp_path, options):
    with pytest.raises(OptionError):
        Store.create("s.db", **options)
    assert not list(tmp_path.iterdir())


def make_newer(path):
    Store.create(path).close()
    sql(path, "UPDATE ngramstore_version SET version_num = 'from the future'")


def make_foreign(path):
    sql(path, "PRAGMA journal_mode = WAL")
    sql(path, "CREATE TABLE words (x)")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (make_newer, "newer version"),
        (make_foreign, "another program's"),
        (lambda path: write(path, "some text\n" * 50), "not an ngramstore file"),
        (lambda path: write(path, "x"), "not an ngramstore file"),
    ],
)
def test_other_files_are_refused_untouched(tmp_path, make, message):
    make("x.db")
    before = Path("x.db").read_bytes()
    for attempt in (Store.open, lambda path: Store.create(path, exist_ok=True)):
        with pytest.raises(StoreFileError, match=message):
            attempt("x.db")
    assert Path("x.db").read_bytes() == before
    assert len(list(tmp_path.iterdir())) == 1


def test_read_only_and_closed_handles(store_t):
    with Store.open("s.db", readonly=True) as reader, pytest.raises(ReadOnlyError):
        reader.ingest(["a"])
    with pytest.raises(StoreFileError, match="closed"):
        reader.count("a")


def test_count(store_t):
    found = [store_t.count(ngram) for ngram in ("a", "<s>", ["a", "b"], "b a", "z", "a z")]
    assert found == [2, 2, 1, 0, 0, 0]
    for ngram in ("", "a b c"):
        with pytest.raises(InputError, match="from 1 to 2"):
            store_t.count(ngram)


@pytest.mark.slow
@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE counts_3 SET count = count + 1 WHERE count > 20",
        "UPDATE counts_1 SET count = count + 1 WHERE w1 = 1",
        "UPDATE counts_2 SET continuation = continuation + 1 WHERE continuation > 9",
        "DELETE FROM counts_2 WHERE w1 = 50",
        "UPDATE contexts_1 SET continuation_total = 5",
        "UPDATE contexts_2 SET once = once + 1",
        "DELETE FROM contexts_2",
        "INSERT INTO contexts_3 VALUES (90, 90, 40, 40, 40, 0)",
        "UPDATE count_buckets SET by_count = 1 WHERE n = 3 AND bucket = 2",
        "UPDATE store_info SET vocabulary_size = 9",
        "UPDATE words SET id = 9999 WHERE id = 20",
        "DELETE FROM source_tokens",
        "UPDATE source_tokens SET ids = x'00'",
    ],
)
def test_check_finds_a_hand_edit(edit):
    with Store.create("s.db") as store:
        store.ingest(zipf_corpus(0, 1000), source="text")
        store.check()
        sql("s.db", edit)
        with pytest.raises(DamagedStoreError):
            store.check()


def test_check_finds_a_damaged_page(store_t):
    store_t.close()
    ((page,),) = sql("s.db", "SELECT rootpage FROM sqlite_master WHERE name = 'counts_2'")
    ((size,),) = sql("s.db", "PRAGMA page_size")
    with Path("s.db").open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * 64)
    with Store.open("s.db") as store, pytest.raises(DamagedStoreError):
        store.check()


def test_an_old_sqlite_is_refused(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(StoreFileError, match=r"3\.34"):
        Store.create(":memory:")


def test_no_statement_needs_a_newer_sqlite(store):
    statements = []
    with store._database.reading() as session:
        session.driver.set_trace_callback(statements.append)
    for text in ("a b", "a c"):
        store.ingest([text], source="notes")
    assert len(statements) > 20
    assert not [statement for statement in statements if "RETURNING" in statement]


@pytest.mark.parametrize("timeout", [None, float("inf"), 1e300, 0])
def test_any_length_of_timeout_works(timeout):
    with Store.create("s.db", timeout=timeout) as store:
        assert store.ingest(["a"]).tokens == 1


@pytest.mark.parametrize("timeout", [-1, float("nan"), "5"])
def test_a_timeout_that_is_no_length_is_refused(timeout):
    with pytest.raises(OptionError, match="seconds"):
        Store.create("s.db", timeout=timeout)


def test_a_view_of_any_name_leaves_removal_working(store_t):
    store_t.ingest(["x"], source="notes")
    store_t.publish(name="ngramstore_surviving")
    store_t.remove("notes")
    assert store_t.count("x") == 0


@pytest.mark.parametrize("function", ["fold", "ln", "prob"])
def test_text_that_is_not_utf8_is_no_interruption(store_t, function):
    with pytest.raises(InputError, match="UTF-8"):
        store_t.sql(f"SELECT {function}('a'), {function}(CAST(x'ff' AS TEXT))")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_copy_is_never_more_open_than_its_store(store_t):
    def note_modes(*_):
        modes.update(path.stat().st_mode & 0o777 for path in Path().glob(".*[0-9a-f]"))

    modes = set()
    Path("s.db").chmod(0o600)
    store_t.backup("copy.db", progress=note_modes)
    with create.drafted_store("new.db", {}, like=store_t._database):
        note_modes()
    assert modes == {Path(name).stat().st_mode & 0o777 for name in ("copy.db", "new.db")} == {0o600}


def test_a_windows_share_has_no_host_in_its_uri():
    share, drive = PureWindowsPath(r"\\server\share\a b.db"), PureWindowsPath(r"C:\a.db")
    assert sqlite_uri(share, "mode=rw") == "file:////server/share/a%20b.db?mode=rw"
    assert sqlite_uri(drive, "mode=rw") == "file:///C:/a.db?mode=rw"


def test_a_backup_on_macos_is_synced_past_the_drives_cache(store_t, monkeypatch):
    fcntl, commands = pytest.importorskip("fcntl"), []
    monkeypatch.setattr("ngramstore.files.sqlite_files.sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda file, command: commands.append(command))
    store_t.backup("copy.db")
    assert set(commands) == {51}


@pytest.mark.parametrize("lost", ["a", "last"])
@pytest.mark.parametrize(
    "use",
    [
        lambda store: store.similar("b", min_count=1),
        lambda store: store.derive("d.db", order=1),
        lambda store: Store.create(":memory:", order=2).merge(store),
        lambda store: store.export_counts("counts.tsv"),
        lambda store: KneserNey(store).freeze(),
    ],
    ids=["similar", "derive", "merge", "export", "freeze"],
)
def test_a_word_deleted_by_hand_is_named_as_damage(use, lost):
    with Store.create("s.db", order=2) as store:
        store.ingest(["x a y", "x b y", "x last y"])
    sql("s.db", f"DELETE FROM words WHERE word = '{lost}'")
    with Store.open("s.db") as store, pytest.raises(DamagedStoreError, match="ngramstore check"):
        use(store)

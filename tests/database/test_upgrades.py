"""Stores that earlier versions wrote."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import released
from released import FORMATS, answers, expected, unpack
from support import all_counts, python, sql

from ngramstore import DamagedStoreError, OptionError, Store, StoreFileError
from ngramstore.database import handle, schema
from ngramstore.database.sqlite.migrate import CURRENT_FORMAT

OLDER = [format for format in FORMATS if format != CURRENT_FORMAT]
VERSION = "SELECT version_num FROM ngramstore_version"
SCHEMA = "SELECT name, sql FROM sqlite_master ORDER BY name"


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_the_current_format_has_a_kept_store():
    assert CURRENT_FORMAT in FORMATS


@pytest.mark.parametrize("format", FORMATS)
def test_a_read_only_handle_answers_and_changes_nothing(format):
    unpack(format, "s.db")
    before = files()
    with Store.open("s.db", readonly=True) as store:
        assert answers(store) == expected(format)
        for table in schema.metadata.tables:
            store.sql(f"SELECT * FROM {table}")
        assert files() == before
    assert files() == before


@pytest.mark.slow
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("opening", [Store.open, lambda path: Store.create(path, exist_ok=True)])
def test_a_writable_handle_upgrades(format, opening):
    before = sql(unpack(format, "s.db"), SCHEMA)
    with opening("s.db") as store:
        assert answers(store) == expected(format)
        store.remove("pets")
        store.ingest(["the cat"])
        store.check()
    assert list(files()) == ["s.db"]
    assert sql("s.db", VERSION) == [(CURRENT_FORMAT,)]
    Store.create("new.db").close()
    assert dict(sql("s.db", SCHEMA)) == dict(before) | dict(sql("new.db", SCHEMA))


@pytest.mark.slow
@pytest.mark.parametrize("format", OLDER)
def test_an_older_store_can_be_merged_derived_from_and_backed_up(format):
    content = unpack(format, "old.db").read_bytes()
    with Store.open("old.db", readonly=True) as old, Store.create("new.db") as new:
        new.merge("old.db")
        with old.derive("derived.db") as derived:
            assert all_counts(new) == all_counts(derived) == all_counts(old)
        new.check()
        old.backup("copy.db")
    assert Path("old.db").read_bytes() == content
    with Store.open("copy.db") as copy:
        assert answers(copy) == expected(format)


def test_an_interrupted_upgrade_changes_nothing_and_can_be_retried(monkeypatch):
    before = sql(unpack("0002", "s.db"), SCHEMA)
    migrate = handle.migrate

    def interrupted(*arguments):
        migrate(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(handle, "migrate", interrupted)
        Store.open("s.db")
    assert list(files()) == ["s.db"]
    assert (sql("s.db", SCHEMA), sql("s.db", VERSION)) == (before, [("0002",)])
    with Store.open("s.db") as store:
        assert answers(store) == expected("0002")


@pytest.mark.slow
def test_processes_upgrade_one_store_at_once():
    unpack("0002", "s.db")
    code = """
import sys
import alembic.command
from ngramstore import Store
print(flush=True)
sys.stdin.read()
Store.open("s.db").close()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen(python(code), **pipes) for _ in range(4)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    assert [process.wait() for process in processes] == [0] * 4
    assert sql("s.db", VERSION) == [(CURRENT_FORMAT,)]
    with Store.open("s.db") as store:
        assert answers(store) == expected("0002")


def test_a_reader_follows_an_upgrade_by_another_handle():
    query = "SELECT count(*) FROM source_counts"
    with Store.open(unpack("0002", "s.db"), readonly=True) as reader:
        assert reader.sql(query) == [(0,)]
        Store.open("s.db").close()
        sql("s.db", "INSERT INTO source_counts VALUES (9, 1, 0, x'00')")
        assert reader.sql(query) == [(1,)]


def test_a_refused_open_does_not_upgrade():
    sql(unpack("0002", "s.db"), "CREATE TABLE Source_Counts (mine)")
    before = files()
    with pytest.raises(OptionError, match="order 3"):
        Store.create("s.db", order=2, exist_ok=True)
    with pytest.raises(StoreFileError, match=r"your table source_counts\. Rename"):
        Store.open("s.db")
    with Store.open("s.db", readonly=True) as store:
        assert answers(store) == expected("0002")
    assert files() == before


def test_a_handle_stops_writing_once_a_newer_version_has_upgraded(store_t):
    sql("s.db", "UPDATE ngramstore_version SET version_num = '9999'")
    with pytest.raises(StoreFileError, match="newer version"):
        store_t.ingest(["a"])
    sql("s.db", "DELETE FROM ngramstore_version")
    with pytest.raises(DamagedStoreError, match="format number"):
        Store.open("s.db")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("file_mode", "folder_mode"), [(0o444, 0o555), (0o666, 0o555), (0o444, 0o777)]
)
@pytest.mark.slow
def test_a_read_only_file_or_folder_answers_and_gains_no_files(format, file_mode, folder_mode):
    code = """
import os, sys
sys.path.insert(0, sys.argv[1])
from released import answers, expected
from ngramstore import ReadOnlyError, Store
for readonly in (True, False):
    with Store.open("s.db", readonly) as store:
        assert answers(store) == expected(sys.argv[2])
        try:
            store.ingest(["a"])
        except ReadOnlyError as error:
            print(error)
        assert os.listdir() == ["s.db"]
"""
    command = python(code, released.FOLDER.parent, format)
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("root ignores permissions")
        command = ["setpriv", "--bounding-set=-dac_override", *command]
    unpack(format, "s.db").chmod(file_mode)
    before = files()
    Path().chmod(folder_mode)
    shown = subprocess.check_output(command, text=True)
    assert ["read-only" in line for line in shown.splitlines()] == [True, True]
    assert files() == before


@pytest.mark.slow
@pytest.mark.parametrize("format", OLDER)
def test_an_upgrade_keeps_the_identity_and_what_sql_sees(format):
    def seen(store):
        assert {"my_counts", "store_info", *views} <= store.tables.keys()
        with store.engine.connect() as connection:
            words = connection.execute(store.tables["unigrams"].select()).all()
            assert connection.execute(store.tables["store_info"].select()).all()
        names = "my_counts", "documents", *views
        rows = [store.sql(f"SELECT * FROM {name} LIMIT 3") for name in names]
        return store.sql("SELECT identity FROM store_info"), words, rows

    with Store.open(unpack(format, "s.db"), readonly=True) as store:
        views = [
            name for (name,) in sql("s.db", "SELECT name FROM sqlite_master WHERE type='view'")
        ]
        before = seen(store)
    with Store.open("s.db") as store:
        assert seen(store) == before

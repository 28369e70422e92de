"""No reply says where the server's files are."""

from pathlib import Path

import pytest
from server_support import serving
from support import write

from ngramstore import DiskError, KneserNey, Mixture, Store, save_model
from ngramstore.server.privacy import hide_folders

pytestmark = pytest.mark.slow

PATHS = "SELECT path FROM source_records"


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "private place" / "stores").mkdir(parents=True)
    return folder


def test_sql_and_conditions_cannot_read_paths(folder):
    with Store.create(path := folder / "s.db") as store:
        store.ingest_files(write(folder / "a.txt", "the sky is grey\n"))
        assert store.sql(PATHS) == [(str(folder / "a.txt"),)]
    with serving(path, "--writable") as server:
        for query in (
            PATHS,
            "PRAGMA database_list",
            "SELECT file FROM Pragma_Database_List",
            "SELECT * FROM main.[SOURCE_RECORDS]",
            "SELECT * FROM (SELECT '' path) FULL JOIN'source_records'USING (path)",
            "SELECT sql FROM sqlite_stmt",
        ):
            assert "may not name" in server("sql", 403, query=query)
        condition = f"({PATHS}) LIKE '/%'"
        assert "may not name" in server("top", 403, where=condition)
        assert "may not name" in server("duplicates", 403, against=condition)
        assert "may not name" in server("remove", 403, where=condition)
        query = "SELECT name, source, ? word FROM sources, documents"
        assert server("sql", query=query, parameters=["source_records"]) == [
            {"name": "a.txt", "source": "a.txt", "word": "source_records"}
        ]


@pytest.mark.parametrize("is_linked", [False, True])
def test_errors_name_no_folder(folder, tmp_path, is_linked):
    other = folder.with_name("other.db")
    with Store.create(path := folder / "s.db") as store, Store.create(other) as second:
        for one in (store, second):
            one.ingest(["the sky is grey"])
        save_model(store, "both", Mixture([KneserNey(store), KneserNey(second)]))
    other.unlink()
    if is_linked:
        (path := tmp_path / "s.db").symlink_to(folder / "s.db")
    with serving(path) as server:
        assert "The store s.db keeps no text" in server("concordance", 400, phrase="sky")
        assert "no store at ../other.db." in server("prob", 503, word="sky", model="both")
        # A right guess is quoted as a wrong one is.
        guess = f"{tmp_path.parent}/x"
        assert guess in server("prob", 400, word="sky", model=guess)
        path.unlink()
        (folder / "s.db").unlink(missing_ok=True)
        assert "no store at s.db." in server("info", 503)
        path.write_text("This is no store.\n" * 100)
        assert server("info", 503).startswith("s.db is not")


def test_a_full_disk_names_no_folder(folder):
    error = DiskError(f"Cannot use temporary space in {folder}: it is full.")
    assert hide_folders(error, str(Path(folder, "s.db"))) == (
        "Cannot use temporary space in the server's folder: it is full."
    )

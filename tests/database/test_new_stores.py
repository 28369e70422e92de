"""A command that makes a store builds it out of sight."""

import os
import subprocess
from pathlib import Path

import pytest
from sharing_support import contents, write_every_kind
from support import python, sql, write

from ngramstore import OptionError, Store
from ngramstore.api.filling import fill


def files():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.slow
def test_it_equals_a_store_that_was_filled_in_place(cli):
    write_every_kind("in")
    cli("ingest", "new.db", "in", "--field", "text", "--lowercase")
    with Store.create("old.db", lowercase=True) as store:
        store.ingest_files("in", field="text")
    assert contents("new.db") == contents("old.db")
    assert sql("new.db", "PRAGMA journal_mode") == [("delete",)]
    assert Path("new.db").stat().st_mode == Path("old.db").stat().st_mode
    assert files() == ["in", "new.db", "old.db"]


@pytest.mark.slow
@pytest.mark.parametrize("command", ["ingest", "sync", "import"])
def test_a_failure_leaves_no_store_to_fix_the_options(cli, command):
    write("in/a.txt", b"a\t1\n\xff\t1\n")
    assert "a.txt, line 2" in cli(command, "n.db", "in", "--order", 2, status=1)
    assert files() == ["in"]
    cli(command, "n.db", "in", "--order", 1, "--encoding", "latin-1")
    assert cli("count", "n.db", "a").strip() == "1"


@pytest.mark.slow
def test_a_pattern_does_not_match_the_draft(cli):
    write(".a", "a b")
    cli("ingest", "n.db", ".*")
    assert sql("n.db", "SELECT name FROM sources") == [(".a",)]


@pytest.mark.slow
def test_a_name_with_no_room_for_a_journal_is_refused(cli):
    assert "name too long" in cli("ingest", "n" * 250, write("a.txt", "a b"), status=1)
    assert files() == ["a.txt"]


@pytest.mark.slow
def test_the_folder_that_is_read_may_hold_the_store(cli):
    write("a.txt", "a b")
    assert "2 tokens" in cli("sync", "n.db", ".")
    assert sql("n.db", "SELECT name FROM sources") == [("a.txt",)]


@pytest.mark.parametrize("taken", ["while reading", "at the last moment"])
def test_a_store_made_meanwhile_is_added_to(taken, monkeypatch):
    write("a.txt", "a b")
    link = os.link

    def take_the_name():
        with Store.create("n.db", exist_ok=True, keep_text=False) as other:
            other.ingest(["a c"])

    def add(store):
        if taken == "while reading" and not Path("n.db").exists():
            take_the_name()
        return store.ingest_files("a.txt")

    monkeypatch.setattr(os, "link", lambda *names: (take_the_name(), link(*names)))
    assert fill("n.db", {}, ["a.txt"], add).added == ["a.txt"]
    with Store.open("n.db") as store:
        assert (store.count("a b"), store.count("a c"), store.info().keep_text) == (1, 1, False)
    assert files() == ["a.txt", "n.db"]


def test_a_store_made_meanwhile_with_other_options_is_left_alone():
    write("a.txt", "a b")

    def add(store):
        Store.create("n.db", order=2).close()
        return store.ingest_files("a.txt")

    with pytest.raises(OptionError, match="order 2, but order 4"):
        fill("n.db", {"order": 4}, ["a.txt"], add)
    assert sql("n.db", "SELECT * FROM unigrams") == []


@pytest.mark.slow
def test_commands_that_start_together_each_count_once():
    code = "from ngramstore.__main__ import main; main()"
    names = [write(f"{number}.txt", f"a b\nown{number}").name for number in range(3)]
    started = [subprocess.Popen(python(code, "ingest", "n.db", name)) for name in names]
    piped = subprocess.run(python(code, "ingest", "n.db", "-"), input=b"a b")
    assert [piped.returncode, *(process.wait() for process in started)] == [0] * 4
    with Store.open("n.db") as store:
        assert store.count("a b") == 4
    assert files() == [*names, "n.db"]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("again", ["a.txt", "-"])
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_the_next_run_clears_up_after_an_interruption(cli, name, again):
    code = f"""
import signal
from ngramstore.__main__ import main
from ngramstore.database.write import create as new_stores

def require_free(name, calls=[]):
    if calls:  # The draft is whole by now.
        signal.raise_signal(signal.{name})
    calls.append(name)

new_stores.require_free = require_free
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""
    write("a.txt", "a b")
    done = subprocess.run(python(code, "ingest", "n.db", "a.txt"), capture_output=True, text=True)
    assert done.returncode != 0
    assert "already being saved" not in done.stderr
    assert "n.db" not in files()
    assert len(files()) == (3 if name == "SIGKILL" else 1)
    cli("ingest", "n.db", again, stdin=b"a b")
    assert cli("count", "n.db", "a b").strip() == "1"
    assert files() == ["a.txt", "n.db"]


@pytest.mark.slow
def test_a_journal_left_by_a_deleted_store_is_not_applied(cli, store_t):
    write("n.db-wal", Path("s.db-wal").read_bytes())
    cli("ingest", "n.db", write("a.txt", "x y"))
    assert cli("check", "n.db").strip() == "ok"
    assert cli("count", "n.db", "a").strip() == "0"

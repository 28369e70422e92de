import json
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict

import pytest
from pytest import approx
from support import write

from ngramstore import KneserNey


@pytest.mark.slow
def test_a_session(cli):
    write("t.txt", "a b\n")
    assert "1 sentence, 2 tokens" in cli("ingest", "n.db", "t.txt", "--order", 2)
    assert "already in and unchanged: t.txt" in cli("ingest", "n.db", "t.txt", "-", stdin=b"a c")
    assert cli("count", "n.db", "a b").strip() == "1"
    assert float(cli("prob", "n.db", "b", "--context", "a")) == approx(0.35)
    assert float(cli("prob", "n.db", "a", "--model", "mle", "--order", 1)) == approx(1 / 3)
    scores = cli("score", "n.db", "-", stdin=b"a b\n\na b").split()
    assert list(map(float, scores)) == approx([-0.8649, -0.8239, -0.8649], abs=1e-4)
    assert "1.9422" in cli("perplexity", "n.db", "t.txt")
    assert cli("check", "n.db").strip() == "ok"


@pytest.mark.slow
def test_json(cli, store_t):
    def ask(command, *arguments):
        return json.loads(cli(command, "s.db", *arguments, "--json", stdin=b"b a"))

    assert ask("perplexity", "-") == asdict(KneserNey(store_t).evaluate(["b a"]))
    assert ask("perplexity", "-", "--model", "mle")["perplexity"] is None
    assert ask("score", "-") == [KneserNey(store_t).score("b a")]
    assert ask("prob", "a")["probability"] == approx(0.2)
    assert ask("count", "a")["count"] == 2
    assert ask("info")["ngrams"] == [5, 5]
    assert ask("ingest", "-")["tokens"] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["info", "missing.db"], "no store at missing.db"),
        (["ingest", "new.db", "missing.txt"], "Cannot read missing.txt"),
        (["ingest", "new.db", "\x1b[2J"], "Cannot read \\x1b[2J"),
        (["ingest", "s.db", "-", "--order", 3], "order 2, but order 3"),
        (["prob", "s.db", "a", "--order", 3], "up to order 2"),
        (["perplexity", "s.db", "-"], "nothing to score"),
    ],
)
@pytest.mark.slow
def test_an_error_is_one_message(cli, store_t, tmp_path, arguments, message):
    error = cli(*arguments, status=1)
    assert message in error
    assert len(error.splitlines()) == 1
    assert [path.name for path in tmp_path.glob("*.db")] == ["s.db"]


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar():
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    text = write("t.txt", " ".join(f"w{n}" for n in range(200_000)))
    command = [sys.executable, "-m", "ngramstore", "ingest", "n.db", text]
    shown = b""
    with subprocess.Popen(command, stderr=terminal), suppress(OSError):
        os.close(terminal)
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert b"Reading" in shown
    assert b"%|" in shown


@pytest.mark.slow
def test_json_of_the_source_commands(cli, store):
    def ask(*arguments, **options):
        return json.loads(cli(*arguments, "--json", **options))

    write("docs/t.txt", "a b secret")
    assert len(ask("sync", "new.db", "docs", "--dry-run")["added"]) == 1
    assert not os.path.lexists("new.db")
    store.sync("docs", corpus="\x1b[2J")
    assert "\x1b" not in cli("sources", "s.db")
    (source,) = ask("sources", "s.db")
    assert (source["name"], source["tokens"]) == ("docs/t.txt", 3)
    assert ask("forget", "s.db", "-", stdin=b"secret\n") == {"occurrences": 1}
    assert ask("derive", "s.db", "new.db", "--source", "docs", "--counts-only")["words"] == 2
    assert ask("merge", "s.db", "new.db")["tokens"] == 3
    assert ask("remove", "s.db", "--older-than", "1h")["removed"] == []
    assert ask("remove", "s.db", "--before", "2999-01-01")["removed"] == ["docs/t.txt"]
    assert store.count("a b") == 1


@pytest.mark.slow
def test_a_published_view_is_named_after_the_default_model(store_t, cli):
    assert "Published kneser_ney " in cli("publish", "s.db")


@pytest.mark.slow
def test_ingest_works_with_numba_switched_off(cli):
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    cli("ingest", "n.db", "-", stdin="a añadiríamos\nañadiríamos a".encode(), env=environment)
    assert cli("count", "n.db", "añadiríamos").strip() == "2"


@pytest.mark.slow
def test_choosing_for_a_reused_name_and_putting_a_backup_back(cli):
    cli("ingest", "s.db", write("in/today.txt", "monday"))
    cli("backup", "s.db", "monday.db")
    today = write("in/today.txt", "tuesday")
    assert "--keep-earlier" in cli("ingest", "s.db", today, status=1)
    assert "not both" in cli("ingest", "s.db", today, "--replace", "--keep-earlier", status=2)
    cli("ingest", "s.db", today, "--replace")
    assert cli("count", "s.db", "monday") == "0\n"
    assert cli("journal", "s.db", "wal") == cli("journal", "s.db") == "wal\n"
    cli("restore", "s.db", "monday.db")
    assert cli("count", "s.db", "monday") == "1\n"
    today.unlink()
    assert "--force" in cli("sync", "s.db", "in", status=1)
    assert "Gone" in cli("sync", "s.db", "in", "--force")

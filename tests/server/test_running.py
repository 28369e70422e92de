"""A server's life: refusing to start, following its file, the time limit, the log and the end."""

import os
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner
from server_support import ENDLESS, serving
from support import output_of

from ngramstore import AddDelta, KneserNey, OptionError, Store, save_model
from ngramstore.cli.app import app
from ngramstore.server.answers import failure


def refusal(*arguments):
    with pytest.raises(OptionError) as raised:
        CliRunner().invoke(app, ["serve", *arguments], catch_exceptions=False)
    return str(raised.value)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--host", "::"], "needs a token"),
        (["--host", "site.example"], "needs a token"),
        (["--allow-host", "site.example"], "needs a token"),
        (["--host", ""], "name or address"),
        (["--token", ""], "token"),
        (["--allow-origin", "*"], "Name one site"),
        (["--allow-origin", "null"], "Name one site"),
    ],
)
def test_an_unsafe_start_is_refused(options, cause, monkeypatch):
    monkeypatch.delenv("NGRAMSTORE_TOKEN", raising=False)
    # There is no store, so it could not come to listen even if the guard failed.
    assert cause in refusal("missing.db", *options)


def test_other_refusals_to_start(store_t, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = "--port", str(taken.getsockname()[1])
        assert "is in use" in refusal("s.db", *port)
        assert "no model 'mine'" in refusal("s.db", "--model", "mine", *port)
        KneserNey(store_t).freeze().save("s.frozen")
        assert "--writable" in refusal("s.frozen", "--writable", *port)
        monkeypatch.setitem(sys.modules, "uvicorn", None)
        assert "ngramstore[serve]" in refusal("s.db", *port)


def test_a_fault_is_logged_without_its_message():
    try:
        int("hunter" + "2".upper() + "x")
    except ValueError as error:
        answer = failure(error)
    assert (answer.status, "ValueError" in answer.note, __file__ in answer.note) == (
        500,
        True,
        True,
    )
    assert "hunter2" not in answer.note + answer.body.decode()


def children(process):
    return set(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split())


def running_children(process):
    states = {pid: Path(f"/proc/{pid}/stat").read_text().split()[2] for pid in children(process)}
    return [pid for pid, state in states.items() if state == "R"]


def wait_until(is_so):
    deadline = time.monotonic() + 120
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_stopped_cleanly(server):
    assert server.process.wait(30) == 0
    with pytest.raises(ProcessLookupError):
        os.killpg(server.process.pid, 0)
    assert [file.name for file in server.path.parent.glob(f"{server.path.name}*")] == [
        server.path.name
    ]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it looks at the processes in /proc")
def test_a_server_that_only_reads(tmp_path):
    path = tmp_path / "s.db"
    Store.create(path).close()
    with serving(path) as server:
        assert "--writable" in server("ingest", 403, sentences=["a"])
        assert "/api/ingest" not in server.client.get("/openapi.json").json()["paths"]
        server("prob", 409, word="a")

        with Store.open(path) as store:
            store.ingest(["the weather is fine"], source="first")
            store.backup("copy.db")
            for delta in (0.5, 2):
                save_model(store, "mine", model := AddDelta(store, delta))
                assert server("logprob", word="is", model="mine") == model.logprob("is")
            store.ingest(["the weasel ran"] * 2)
        assert server("complete", text="the wea")[0]["text"] == "weasel"
        Store.restore(path, "copy.db")
        assert (server("count", ngram="weasel")["count"], server("models")) == (0, [])
        server("prob", 400, word="is", model="mine")
        with Store.create("other.db", order=2, lowercase=True) as other:
            other.ingest(["The weather held"], source="second")
        Store.restore(path, "other.db")
        assert (server("info")["order"], server("predict", context="WEATHER")[0]["word"]) == (
            2,
            "held",
        )

        killed = children(server.process)
        for pid in killed:
            os.kill(int(pid), signal.SIGKILL)
        wait_until(lambda: not killed & children(server.process))
        assert server("complete", text="the wea")[0]["text"] == "weather"
        assert "hunter2" in server("sql", 400, query="SELECT hunter2")
        os.killpg(server.process.pid, signal.SIGINT)  # As Ctrl-C does.
        assert_stopped_cleanly(server)
    assert "hunter2" not in server.log.read_text()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it waits for a process without reaping it")
def test_a_process_that_died_while_idle_is_given_no_request(store_t):
    code = """
import asyncio, multiprocessing, os
from ngramstore.server.lanes import Lane
from ngramstore.server.processes import Job
from ngramstore.server.settings import Settings

async def main():
    lane = Lane(Settings("s.db"), "quick", 2, 4)
    await lane.start()
    for child in multiprocessing.active_children():  # The event loop has no turn to notice.
        child.kill()
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    try:
        print((await lane.run([Job("info", b"{}")]))[0].status)
    finally:
        await lane.close()

asyncio.run(main())
"""
    assert output_of(code).split() == ["200"]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it looks at the processes in /proc")
def test_the_time_limit_ends_a_process(store_t, tmp_path):
    with serving(tmp_path / "s.db", "--timeout", "0.3") as server:
        before = children(server.process)
        assert "time limit of 0.3 s" in server("sql", 504, query=f"{ENDLESS} AS hunter2")
        wait_until(lambda: len(before - children(server.process)) == 1)
        wait_until(lambda: len(children(server.process)) == len(before))
    assert "sql: 504" in server.log.read_text()
    assert "hunter2" not in server.log.read_text()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it looks at the processes in /proc")
def test_an_endless_query_delays_neither_a_first_write_nor_the_end(tmp_path):
    Store.create(path := tmp_path / "s.db").close()
    with serving(path) as server, ThreadPoolExecutor() as clients:
        wait_until(lambda: not running_children(server.process))
        slow = clients.submit(server, "sql", 503, query=ENDLESS)
        wait_until(lambda: running_children(server.process))
        with Store.open(path, timeout=120) as store:
            store.ingest(["a b"])
        assert server("complete", text="a ")[0]["text"] == "b"
        assert server("explain", sentence="a b")[0]["token"] == "a"
        assert server("suggest", text="a b") == []
        assert not slow.done()
        server.process.terminate()
        slow.result()
        assert_stopped_cleanly(server)


@pytest.mark.slow
def test_a_frozen_file(store_t, tmp_path):
    frozen = KneserNey(store_t).freeze()
    frozen.save(path := tmp_path / "s.frozen")
    with serving(path) as server:
        assert server("score_many", sentences=["a b"]) == [frozen.score("a b")]
        assert (server("info")["ngrams"], server("models")) == (frozen.ngrams, [])
        assert "needs a store" in server("top", 400)
        assert "frozen model" in server("prob", 400, word="a", model="katz")
        store_t.ingest(["a dog"] * 5)
        KneserNey(store_t).freeze().save(path)
        assert server("complete", text="a ")[0]["text"] == "dog"

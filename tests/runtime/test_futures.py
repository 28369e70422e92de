import os
import signal
import threading
from contextlib import closing

import pytest

from ngramstore import NgramStoreError
from ngramstore.runtime.futures import Backlog
from ngramstore.runtime.ordered_jobs import in_order
from ngramstore.runtime.processes import Processes
from ngramstore.runtime.worker import Worker

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def holds_in_a_child(check):
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(60)
        os._exit(0 if check() else 1)
    finally:
        os._exit(2)


def test_a_backlog_keeps_its_order_and_its_limit():
    backlog = Backlog(2, str.upper)
    assert [backlog.put(ticket) for ticket in "abc"] == [[], [], ["A"]]
    assert backlog.drain() == ["B", "C"]
    tickets = iter("defgh")
    assert next(backlog.results(tickets)) == "D"
    assert "".join(tickets) == "gh"


def test_a_worker_reads_ahead_in_order_and_raises_what_a_job_raised():
    with closing(Worker()) as worker:
        worker.start()
        assert list(worker.ahead(iter(range(20)))) == list(range(20))
        worker.submit(int, "x")
        with pytest.raises(ValueError, match="invalid literal"):
            worker.finish()


@forks
def test_a_child_finishes_a_map_that_its_parent_began():
    parent, go_on = os.getpid(), threading.Event()

    def job(number):
        if number and os.getpid() == parent:
            go_on.wait(60)
        return -number

    results, rest = in_order(job, range(20), threads=2), list(range(-1, -20, -1))
    assert next(results) == 0
    is_right = holds_in_a_child(lambda: list(results) == rest)
    go_on.set()
    assert is_right
    assert list(results) == rest


@forks
def test_a_child_does_not_wait_for_its_parents_worker():
    def check():
        with pytest.raises(NgramStoreError, match="fork"):
            worker.finish()
        return worker.submit(abs, -1).result() == 1

    go_on = threading.Event()
    with closing(Worker()) as worker:
        worker.start()
        worker.submit(go_on.wait, 60)
        is_right = holds_in_a_child(check)
        go_on.set()
        worker.finish()
    assert is_right


@forks
def test_a_child_has_processes_of_its_own():
    def check():
        with closing(processes):
            return processes.submit(os.getppid).result() == os.getpid()

    with closing(Processes(1)) as processes:
        first = processes.submit(os.getpid).result()
        assert holds_in_a_child(check)
        assert processes.submit(os.getpid).result() == first != os.getpid()

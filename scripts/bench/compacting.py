"""Compact frozen models, beside KenLM's quantised trie."""

import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import kenlm
from harness import Bench, Row
from peers import KENLM_BIN

from ngramstore import FrozenModel, KneserNey, Store

TRIE = "build_binary -q 8 -b 8 -a 22 trie"


def compact(bench: Bench) -> Iterator[Row]:
    """Both sides start from the same n-grams, since our ARPA file equals that of lmplz."""
    program, *options = TRIE.split()

    def build(order: int) -> FrozenModel:
        path = bench.folder / f"compact{order}"
        with Store.open(store, readonly=True) as opened:
            exact = KneserNey(opened, order).freeze()
        exact.to_arpa(arpa := path.with_suffix(".arpa"))
        command = [KENLM_BIN / program, *options, arpa, path.with_suffix(".trie")]
        subprocess.run(command, check=True, capture_output=True)
        arpa.unlink()
        exact.freeze(compact=True).save(path.with_suffix(".frozen"))
        return exact

    store = bench.store("mixed", 5)
    with ThreadPoolExecutor() as threads:
        models = list(threads.map(build, (3, 5)))
    for exact in models:
        rows = _compared(bench, exact)
        yield from (row._replace(job=f"{row.job}, order {exact.order}") for row in rows)


def _compared(bench: Bench, exact: FrozenModel) -> Iterator[Row]:
    path, trie = (bench.folder / f"compact{exact.order}.{kind}" for kind in ("frozen", "trie"))
    yield Row(
        "compact file size", path.stat().st_size, f"`{TRIE}`", trie.stat().st_size, 4 / 3, "B"
    )
    config = kenlm.Config()
    config.show_progress = False
    ours, peer = FrozenModel.load(path), kenlm.Model(str(trie), config)
    test, other = bench.lines("mixed.test"), bench.lines("mixed.dev")
    right = exact.evaluate(test)
    errors = [
        abs(10 ** ((right.logprob - sum(scores)) / right.tokens) - 1)
        for scores in (ours.score_many(test), map(peer.score, test))
    ]
    yield Row("change in perplexity", errors[0], "the most allowed", 0.005, 1, "%")
    yield Row("change in perplexity", errors[0], "the trie", errors[1], None, "%")

    def once(score_all) -> float:
        score_all(other)  # So that the processor's caches hold another text's n-grams.
        start = time.process_time()
        score_all(test)
        return time.process_time() - start

    ours.threads = 1
    jobs = ours.score_many, lambda lines: list(map(peer.score, lines))
    turns = [list(map(once, jobs)) for _ in range(3 * bench.repeat)]
    own, loop = map(statistics.median, zip(*turns, strict=True))
    yield Row("compact `score_many`, threads = 1", own, "the trie's `score` loop", loop, 2)

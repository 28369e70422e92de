"""Frozen models and ARPA files, beside KenLM's binaries and programs."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import kenlm
from harness import Bench, Row, seconds
from peers import KENLM_BIN

from ngramstore import FrozenModel, KneserNey, Store

COMMAND = [sys.executable, "-m", "ngramstore"]


def frozen(bench: Bench) -> Iterator[Row]:
    # Fills numba's cache.
    small = bench.folder / "small.arpa"
    for arguments in (
        ["export", bench.store("brown", 3), small],
        ["freeze", small, bench.folder / "small.frozen"],
        ["score", small, bench.text("brown.test")],
    ):
        subprocess.run([*COMMAND, *arguments], check=True, capture_output=True)
    for order in (3, 5):
        rows = [*_building(bench, order), *_scoring(bench, order)]
        yield from (row._replace(job=f"{row.job}, order {order}") for row in rows)


def _building(bench: Bench, order: int) -> Iterator[Row]:
    store, model = bench.store("mixed", order), bench.folder / f"mixed{order}.frozen"
    arpa, imported = bench.folder / "ours.arpa", bench.folder / "imported.frozen"
    lmplz, build_binary = bench.kenlm_steps("mixed", order)

    def timed(*arguments: object) -> float:
        return bench.median(partial(bench.time_command, arguments[-1], [*COMMAND, *arguments]))

    yield Row(
        "freeze", timed("freeze", store, model), "lmplz + build_binary", lmplz + build_binary, 2
    )
    yield Row("ARPA export", timed("export", store, arpa), "lmplz", lmplz, 1)
    yield Row("ARPA import", timed("freeze", arpa, imported), "build_binary", build_binary, 1)
    sizes = (path.stat().st_size for path in (model, bench.kenlm("mixed", order)))
    yield Row("file size", next(sizes), "KenLM's binary", next(sizes), 1, "B")


def _scoring(bench: Bench, order: int) -> Iterator[Row]:
    path, binary = bench.folder / f"mixed{order}.frozen", bench.kenlm("mixed", order)
    config = kenlm.Config()
    config.show_progress = False
    ours, peer = FrozenModel.load(path), kenlm.Model(str(binary), config)
    test, other = bench.lines("mixed.test"), bench.lines("mixed.dev")

    def timed(score_all) -> float:
        def once() -> float:
            score_all(other)  # So that the processor's caches hold another text's n-grams.
            return seconds(lambda: score_all(test))

        return bench.median(once)

    loop = timed(lambda lines: list(map(peer.score, lines)))
    for ours.threads, target in [(1, 2), (2, 3)]:
        job = f"`score_many`, threads = {ours.threads}"
        yield Row(job, timed(ours.score_many), "KenLM's `score` loop", loop, target)
    yield Row(
        "`score` loop", timed(lambda lines: list(map(ours.score, lines))), "the same", loop, 1
    )

    bench.time_ingest("mixed", order, "words")
    with Store.open(bench.folder / f"mixed{order}.words.db") as store:
        KneserNey(store).freeze().save(bench.folder / "words.frozen")
    words = FrozenModel.load(bench.folder / "words.frozen")
    words.threads = ours.threads = 1
    times = timed(words.score_many), "ours, `whitespace`", timed(ours.score_many)
    yield Row("`score_many`, `words` tokenizer", *times, 1 / 1.5)

    def process(*command: object) -> float:
        with bench.text("mixed.train").open() as text:
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            return seconds(lambda: subprocess.run(command, stdin=text, check=True, **quiet))

    score = partial(process, *COMMAND, "score", path, bench.text("mixed.train"))
    query = partial(process, KENLM_BIN / "query", "-v", "sentence", binary)
    yield Row("`score` command", bench.median(score), "query -v sentence", bench.median(query), 1)

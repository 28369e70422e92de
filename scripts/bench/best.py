"""`tune_best`: its perplexity beside KenLM's, what it saves a typist, and what it costs."""

import json
import sys
from collections.abc import Iterator
from functools import partial

from embedding import keystrokes
from harness import Bench, Row, seconds, usage

from ngramstore import KneserNey, Model, Store, load_model

# KenLM 0.3.0's perplexity on known words at order 5, then our targets without a cache and with one.
PERPLEXITIES = {"brown": (283.8, 231, 182), "spanish": (86.65, 74, 68)}
EARLIER_SENTENCES = 30


def best(bench: Bench) -> Iterator[Row]:
    for corpus in ("brown", "spanish", "mixed"):
        ingest, path = bench.time_ingest(corpus, 5), bench.store_copy(corpus, 5)
        arguments = json.dumps(list(map(str, [path, bench.text(f"{corpus}.dev")])))
        code = (
            f"import ngramstore as ns; path, dev = {arguments}; store = ns.Store.open(path)\n"
            "ns.save_model(store, 'best', ns.tune_best(store, ns.read_lines(dev))); store.close()"
        )
        tuning = usage([sys.executable, "-c", code])
        yield Row(f"{corpus}: `tune_best` and save", tuning.seconds, "ours, ingest", ingest, 1 / 20)
        yield Row(f"{corpus}: its memory", tuning.peak_bytes, "`--memory`", 1 << 30, 1, "B")
        with Store.open(path, readonly=True) as store:
            yield from _using(bench, corpus, load_model(store, "best"), KneserNey(store))


def _using(bench: Bench, corpus: str, model: Model, plain: Model) -> Iterator[Row]:
    test, variants = bench.lines(f"{corpus}.test"), {"no cache": model.model, "cache": model}
    peer, *targets = PERPLEXITIES.get(corpus, [None])
    for (name, variant), target in zip(variants.items(), targets, strict=False):
        ours = variant.evaluate(test).perplexity_known
        yield Row(f"{corpus}: perplexity, {name}", ours, "KenLM", peer, peer / target, "")

    def complete(each: Model) -> float:
        typed = [line[: len(line) * 2 // 3] for line in test[:1500:3]]
        return seconds(lambda: list(map(each.complete, typed))) / len(typed)

    def evaluate(each: Model) -> float:
        return seconds(lambda: each.evaluate(test))

    for job, target in ((evaluate, 1 / 3), (complete, 1 / 5)):
        ours, peer = (bench.median(partial(job, each)) for each in (model, plain))
        yield Row(f"{corpus}: `{job.__name__}`", ours, "ours, Kneser-Ney", peer, target)
    if corpus == "brown":
        running = _typing(test)
        before = keystrokes(plain, running)
        for name, variant in variants.items():
            jobs = ["next words not in the top 3", "keystrokes still needed"]
            for job, ours, peer in zip(jobs, keystrokes(variant, running), before, strict=True):
                yield Row(f"brown: {job}, {name}", ours, "ours, Kneser-Ney", peer, 1, "%")


def _typing(lines: list[str]) -> list[tuple[list[str], str]]:
    """Each word of every tenth sentence, after the sentences before that."""
    marked, running = [["<s>", *line.split()] for line in lines], []
    for at in range(0, len(marked), 10):
        earlier = [word for line in marked[max(at - EARLIER_SENTENCES, 0) : at] for word in line]
        words = marked[at]
        running += [(earlier + words[:end], words[end]) for end in range(1, len(words))]
    return running

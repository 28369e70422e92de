"""In KenLM's place: a decoder's steps, and a filter's documents."""

import json
import sys
from collections.abc import Iterator
from functools import partial

import kenlm
from harness import Bench, Row, seconds

from ngramstore import FrozenModel, KneserNey, Mixture, Store
from ngramstore.compat import kenlm as stand_in

LINES_OF_A_DOCUMENT = 20
REPEATED_SENTENCES = 1000


def pipelines(bench: Bench) -> Iterator[Row]:
    for order in (3, 5):
        path = bench.folder / f"pipelines{order}.frozen"
        with Store.open(bench.store("mixed", order), readonly=True) as store:
            KneserNey(store).freeze().save(path)
            config = kenlm.Config()
            config.show_progress = False
            ours, peer = (
                FrozenModel.load(path),
                kenlm.Model(str(bench.kenlm("mixed", order)), config),
            )
            rows = [*_steps(bench, store, ours, peer), *_documents(bench, ours, peer)]
        yield from (row._replace(job=f"{row.job}, order {order}") for row in rows)


def _steps(bench: Bench, store: Store, frozen: FrozenModel, peer: kenlm.Model) -> Iterator[Row]:
    test = [[*line.split(), "</s>"] for line in bench.lines("mixed.test")]
    repeated = test[:REPEATED_SENTENCES]

    def each_word(walk, sentences) -> float:
        walk(sentences)
        return bench.median(partial(seconds, partial(walk, sentences))) / sum(map(len, sentences))

    def base_scores(module, model, sentences) -> None:
        state, after = module.State(), module.State()
        for sentence in sentences:
            model.BeginSentenceWrite(state)
            for word in sentence:
                model.BaseScore(state, word, after)
                state, after = after, state

    def advances(model, sentences) -> None:
        state = model.start()
        for sentence in sentences:
            for word in sentence:
                _, state = model.advance(state, word)

    ours = each_word(partial(base_scores, stand_in, stand_in.Model(frozen)), test)
    theirs = each_word(partial(base_scores, kenlm, peer), test)
    yield Row("`BaseScore`, frozen", ours, "KenLM's", theirs, 1 / 3)
    with Store.create(
        bench.folder / f"personal{store.order}.db", store.order, tokenizer="whitespace"
    ) as small:
        small.ingest(bench.lines("mixed.dev")[:1000])
        mixture = Mixture([frozen, KneserNey(small)], [0.8, 0.2])
        for name, model in ("live store", KneserNey(store)), ("frozen base and store", mixture):
            cost = each_word(partial(advances, model), repeated)
            yield Row(f"repeated `advance`, {name}", cost, "a budget", 1e-5, 1)


def _documents(bench: Bench, ours: FrozenModel, peer: kenlm.Model) -> Iterator[Row]:
    def documents(name: str) -> list[str]:
        lines = bench.lines(name)
        starts = range(0, len(lines), LINES_OF_A_DOCUMENT)
        return ["\n".join(lines[at : at + LINES_OF_A_DOCUMENT]) for at in starts]

    def perplexity(document: str) -> float:
        logprob = tokens = 0
        for line in document.split("\n"):
            logprob += peer.score(line)
            tokens += len(line.split()) + 1
        return 10 ** (-logprob / tokens)

    test, other = documents("mixed.test"), documents("mixed.dev")

    def timed(score_all) -> float:
        def once() -> float:
            score_all(other)  # So that the processor's caches hold another text's n-grams.
            return seconds(lambda: score_all(test))

        return bench.median(once)

    ours.threads = 1
    loop = timed(lambda texts: list(map(perplexity, texts)))
    yield Row(
        "`score_documents`, one thread", timed(ours.score_documents), "a loop over KenLM", loop, 3
    )

    pages, scored = bench.folder / "pages.jsonl", bench.folder / "scored.jsonl"
    pages.write_text("".join(json.dumps({"text": one}) + "\n" for one in documents("mixed.train")))

    def by_kenlm() -> None:
        with pages.open() as lines, scored.open("w") as output:
            for record in map(json.loads, lines):
                print(json.dumps({**record, "perplexity": perplexity(record["text"])}), file=output)

    command = [sys.executable, "-m", "ngramstore", "score", ours.path, pages, "--field", "text"]
    whole = bench.median(partial(bench.time_command, scored, [*command, "--output", scored]))
    yield Row(
        "`score --output`, JSON Lines", whole, "that loop, once loaded", seconds(by_kenlm), None
    )

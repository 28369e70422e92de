"""Completion with slips of the fingers, and for one person."""

import random
import string
import time
from collections.abc import Iterator

from harness import Bench, Row
from typos import slip

from ngramstore import KneserNey, Model, Personalized, Store

# The text before a word, and the word.
Typing = list[tuple[str, str]]


def completing(bench: Bench) -> Iterator[Row]:
    with Store.open(bench.store("brown", 3), readonly=True) as store:
        model = KneserNey(store)
        yield from with_slips(model, bench.lines("brown.test")[::40])
        # The first part of this corpus is financial news.
        yield from for_one_person(model, "news", bench.lines("mixed.test")[:1600])
        yield from for_one_person(model, "more of the same", bench.lines("brown.test")[:1600])


def _typing(lines: list[str]) -> Typing:
    return [
        (" ".join([*words[:at], ""]), word)
        for words in map(str.split, lines)
        for at, word in enumerate(words)
        if word.isalpha()
    ]


def _is_offered(model: Model, text: str, word: str) -> bool:
    return word.lower() in [one.text.lower() for one in model.complete(text, 3)]


def _slipped(start: str, chance: random.Random) -> str:
    slipped = start
    while slipped == start and len(start) > 1:
        slipped = slip(start, string.ascii_lowercase, chance)
    return slipped


def with_slips(model: Model, lines: list[str]) -> Iterator[Row]:
    """Three suggestions are on show. Taking one costs a keystroke, and types the space."""
    typing, chance = _typing(lines), random.Random(0)

    def saved(every: int) -> float:
        """A slip stays in the word for as long as that is typed."""
        keys = 0
        for number, (before, word) in enumerate(typing):
            typed = word
            if every and number % every == 0:
                typed = _slipped(word[:3], chance) + word[3:]
            offers = (n for n in range(len(typed)) if _is_offered(model, before + typed[:n], word))
            keys += len(word) - next(offers, len(word))
        return keys / sum(len(word) + 1 for _, word in typing)

    job = "letters for each keystroke saved, with a typo in every fifth word"
    yield Row(job, 1 / saved(5), "ours, with none", 1 / saved(0), 0.75, "")

    def cost(starts: list[str]) -> float:
        began = time.process_time()
        for (before, _), start in zip(long, starts, strict=True):
            model.complete(before + start)
        return (time.process_time() - began) / len(starts)

    long = [(before, word[: chance.randint(4, len(word))]) for before, word in typing if word[3:]]
    exact = cost([start for _, start in long])
    slipped = cost([_slipped(start, chance) for _, start in long])
    yield Row("`complete` with a typo", slipped, "ours, with none", exact, 1 / 3)


def for_one_person(base: Model, kind: str, lines: list[str]) -> Iterator[Row]:
    lines = random.Random(0).sample(lines, len(lines))
    typing, mine, learnt = _typing(lines[1000:])[:2000], Personalized(base, ":memory:"), 0

    def missed(model: Model) -> float:
        return 1 - sum(_is_offered(model, *pair) for pair in typing) / len(typing)

    alone = missed(base)
    for size in (3, 100, 1000):
        mine.store.ingest(lines[learnt:size])
        learnt = size
        job = f"next words not in the top 3, after {size:,} personal sentences of {kind}"
        yield Row(job, missed(mine), "ours, the base alone", alone, alone / (alone + 0.005), "%")

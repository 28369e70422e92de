"""A published view beside a bare SELECT, and lists beside NLTK, a plain list and less text."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from harness import Bench, Row, seconds
from nltk.collocations import BigramAssocMeasures, BigramCollocationFinder
from scaling import BOUND, BUDGET, COPIES, big_text, command

from ngramstore import Store

PATTERNS = {
    1: ["*", "*ing", "/.*[aeiou]{3}.*/"],
    2: ["* *", "*ing *ed", "*e* *a*", "* zebra", "/[a-z]+ing/ /.*ed/"],
    3: ["* * *", "* * *ing", "*e* *a* *o*", "* * zebra", "(the|a) *{0,1} of"],
    4: ["* * * *", "*e* *a* *o* *i*", "as *{0,2} as"],
}
# Neither the frequent words nor the text's opening have enough that fit this.
RARE_PATTERN = "/.*[aeiou]{5}.*/"
SCALED = [
    ["top", "*ing *ed"],
    ["top", "--order=3", "--ignore-case"],
    ["top", "--order=6"],
    ["collocations", "--ignore-case"],
    ["collocations", "--order=3"],
    ["keywords", "--order=3"],
]


def analysis(bench: Bench) -> Iterator[Row]:
    yield _published(bench)
    yield from _collocations(bench)
    yield from _patterns(bench)


def _published(bench: Bench) -> Row:
    path = bench.store_copy("mixed", 3)
    with Store.open(path) as store:
        store.publish("kneser-ney")
        ids = dict(store.sql("SELECT word, id FROM words"))
    sentences = (line.split() for line in bench.lines("mixed.test")[::10])
    windows = (zip(words, words[1:], words[2:], strict=False) for words in sentences)
    found = dict.fromkeys(trigram for window in windows for trigram in window)
    trigrams = [trigram for trigram in found if all(word in ids for word in trigram)]

    def look_up(source: str, keys: list) -> float:
        sql = f"SELECT {source} WHERE w1 = ? AND w2 = ? AND w3 = ?"
        with closing(sqlite3.connect(path)) as connection:
            spent = seconds(lambda: [connection.execute(sql, key).fetchone() for key in keys])
        return spent / len(keys)

    ours = bench.median(partial(look_up, "probability FROM kneser_ney", trigrams))
    numbered = [[ids[word] for word in trigram] for trigram in trigrams]
    bare = bench.median(partial(look_up, "count FROM counts_3", numbered))
    return Row("A lookup in a published view", ours, "one bare SELECT", bare, 1 / 50)


def first_call(
    bench: Bench, path: Path, method: str, *arguments: object, **options: object
) -> float:
    """On a store that was just opened, so that nothing is left from the run before."""

    def job() -> None:
        with Store.open(path, readonly=True) as store:
            getattr(store, method)(*arguments, **options)

    return bench.median(partial(seconds, job))


def _collocations(bench: Bench) -> Iterator[Row]:
    path, text = bench.store("mixed", 3), bench.text("mixed.train")

    def nltk(fold: Callable[[str], str]) -> None:
        finder = BigramCollocationFinder.from_words(fold(text.read_text("utf-8")).split())
        finder.apply_freq_filter(5)
        finder.apply_word_filter(lambda word: not any(map(str.isalnum, word)))
        finder.nbest(BigramAssocMeasures.likelihood_ratio, 50)

    for job, fold in ("The top 50 collocations", str), ("The same, ignoring case", str.lower):
        peer = bench.median(partial(seconds, partial(nltk, fold)))
        listed = partial(first_call, bench, path, "collocations", ignore_case=fold is not str)
        slowest = max(listed(one, limit=50) for one in ("log-likelihood", "pmi", "log-dice"))
        yield Row(f"{job}, by the slowest measure", slowest, "NLTK's finder", peer, 30)


def _patterns(bench: Bench) -> Iterator[Row]:
    top = partial(first_call, bench, bench.store("mixed", 3), "top")
    for n, patterns in PATTERNS.items():
        plain = top(order=n)
        for ignore_case in (False, True):
            slowest = max(top(pattern=pattern, ignore_case=ignore_case) for pattern in patterns)
            job = f"`top` of order {n}, the slowest pattern{', ignoring case' * ignore_case}"
            yield Row(job, slowest, "a plain `top`", plain, 1 / 3)
    rare, plain = top(pattern=RARE_PATTERN), top(order=1)
    yield Row(
        "`top` of an expression that only rare words fit", rare, "a plain `top`", plain, 1 / 3
    )


def lists_at_scale(bench: Bench) -> Iterator[Row]:
    """Each command once on `mixed`, and once on ten times its text."""
    big_text(bench)
    small, big = bench.store("mixed", 3), bench.store("big", 3)
    for name, *options in SCALED:
        job = f"`{' '.join([name, *options])}` on {COPIES}x mixed"
        other = [bench.store("brown", 3)] * (name == "keywords")
        less, more = (command(name, path, *other, *options) for path in (small, big))
        yield Row(job, more.seconds, f"ours, mixed, times {COPIES}", COPIES * less.seconds, 1)
        yield Row("Its peak memory", more.peak_bytes, BOUND, BUDGET, 1, "B")
    big.unlink()  # The group `scale` times making it.

"""More words than the reader and the writer remember, and ids too wide to pack into one integer."""

import random
from collections import Counter
from itertools import pairwise

import numba  # noqa: F401 (the radix sort is used only once it is loaded)
import numpy as np
import pytest

from ngramstore import Store
from ngramstore.counting.sorter import Sorter
from ngramstore.counting.tallies import sum_repeats


@pytest.mark.parametrize("bits", [1, 9, 20, 22, 31])
def test_sums_equal_a_counters_however_wide_the_ids(bits):
    rng = np.random.default_rng(bits)
    ngrams = rng.choice(rng.integers(0, 2**bits, 30), (3, 20_000)).astype(np.int32)
    amounts = rng.integers(-2, 3, (1, 20_000), np.int32)
    expected = Counter()
    for *ngram, amount in np.vstack([ngrams, amounts]).T.tolist():
        expected[*ngram] += amount
    summed = sum_repeats(np.vstack([ngrams, amounts]), 3).T.tolist()
    assert summed == [[*ngram, amount] for ngram, amount in sorted(expected.items())]


@pytest.mark.parametrize("memory", [1 << 16, 1 << 30])
def test_blocks_stay_full_when_each_run_has_words_of_its_own(tmp_path, memory):
    rng, size = np.random.default_rng(1), 4096
    sorter, expected = Sorter(2, memory=memory, block_size=size, folder=tmp_path), Counter()
    for own in range(1, 9):
        words = np.r_[np.full(500, 1), np.arange(1000) + 1000 * own, 2**31 - 1]
        tally = np.vstack([rng.choice(words, (2, size)), np.ones(size)]).astype(np.int32)
        expected.update(map(tuple, tally[:2].T.tolist()))
        sorter.add(tally)
    blocks = list(sorter.blocks())
    assert np.hstack(blocks).T.tolist() == [[*key, n] for key, n in sorted(expected.items())]
    assert len(blocks) <= 8
    assert max(block.shape[1] for block in blocks) <= 1.5 * size


@pytest.mark.slow
def test_contexts_that_span_blocks_grow_and_shrink_in_a_file(tmp_path):
    """The old rows come from a second connection, which does not see the blocks before."""
    rng = random.Random(2)
    texts = {
        name: [f"the w{rng.randrange(30_000)} w{rng.randrange(900)}" for _ in range(size)]
        for name, size in {"large": 40_000, "small": 12_000}.items()
    }

    def bigrams(*names):
        lines = (line for name in names for line in texts[name])
        return Counter(two for line in lines for two in pairwise(["<s>", *line.split(), "</s>"]))

    with Store.create(tmp_path / "grown.db", order=3) as store:
        for name, lines in texts.items():
            store.ingest(lines, source=name)
        assert dict(store.ngrams(2)) == bigrams("large", "small")
        store.check()
        store.remove("small")
        assert dict(store.ngrams(2)) == bigrams("large")
        store.check()
        store.ingest(texts["small"], source="small")
        store.remove("large", memory=16 << 20)
        assert dict(store.ngrams(2)) == bigrams("small")
        store.check()


@pytest.mark.slow
def test_words_keep_their_ids_when_the_caches_start_again():
    rng = random.Random(1)
    tokens = [rng.choice([f"w{rng.randrange(60_000)}", "the"]) for _ in range(200_000)]
    # Some words come with a comma, so that one word is met in several pieces.
    text = " ".join(token + rng.choice(["", "", ","]) for token in tokens)
    marked = ["<s>", *text.replace(",", " ,").split(), "</s>"]
    with Store.create(":memory:", order=2, sentences="lines") as store:
        store.ingest([text], memory=16 << 20)
        assert dict(store.ngrams(2)) == Counter(pairwise(marked))
        in_order = store.sql("SELECT word FROM words WHERE id > 3 ORDER BY id")
        assert [word for (word,) in in_order] == list(dict.fromkeys(marked[1:-1]))
        store.check()

"""Any way of feeding a store gives what the plain reference gives."""

import math
import random
from collections import Counter

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select
from support import all_counts, corpora, memory_store, sentences, sql, zipf_corpus

from ngramstore import KneserNey, MaximumLikelihood, Store
from ngramstore.counting.sorter import Sorter
from ngramstore.counting.tallies import sum_repeats
from ngramstore.database.sqlite.bulk import BatchStatement, Packed, batch_table
from ngramstore.runtime.memory import MINIMUM_MEMORY

MODELS = [(KneserNey, reference.KneserNey), (MaximumLikelihood, reference.MaximumLikelihood)]
CONTEXTS = [[], ["<s>"], ["a"], ["z"], ["<s>", "a"], ["a", "b"], ["z", "a"], ["b", "a", "a", "c"]]


@pytest.mark.slow
@given(st.lists(corpora, min_size=1, max_size=4), st.integers(1, 5), st.data())
def test_any_split_into_ingests_gives_the_reference(parts, order, data):
    corpus = [sentence for part in parts for sentence in part]
    with memory_store([], order) as store:
        for part in data.draw(st.permutations(parts)):
            store.ingest(part if data.draw(st.booleans()) else map(" ".join, part))
        store.check()
        assert all_counts(store) == reference.count_ngrams(corpus, order)
        model_order = data.draw(st.integers(1, order))
        for ours, plain in MODELS:
            model, expected = ours(store, model_order), plain(corpus, model_order)
            for context in CONTEXTS:
                found = [model.prob(word, context) for word in expected.vocabulary]
                assert found == pytest.approx(
                    [expected.prob(w, context) for w in expected.vocabulary]
                )
                assert sum(found) == pytest.approx(1, abs=1e-9)
                assert model.prob("<s>", context) == 0


@pytest.mark.slow
@given(corpora, st.lists(sentences, max_size=4), st.integers(1, 5), st.booleans(), st.booleans())
def test_a_score_is_the_sum_of_its_words(corpus, tests, order, bos, eos):
    with memory_store(corpus, order) as store:
        for ours, _ in MODELS:
            model = ours(store)
            marked = [["<s>"] * bos + sentence + ["</s>"] * eos for sentence in tests]
            expected = [
                sum(model.logprob(words[at], words[:at]) for at in range(bos, len(words)))
                for words in marked
            ]
            assert model.score_many(tests, bos, eos).tolist() == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_contexts_cross_the_stored_threshold_in_both_directions(order):
    chance = random.Random(order)
    texts = {}
    with Store.create("s.db", order=order) as store:
        for seed in range(14):
            name = chance.choice("xyz")
            texts[name] = zipf_corpus(seed, chance.choice([0, 3, 40, 150, 900]))
            store.ingest(texts[name], source=name)
            store.check()
        texts["last"] = zipf_corpus(99, 300)
        store.ingest(texts["last"])
        corpus = [sentence for text in texts.values() for sentence in text]
        assert all_counts(store) == reference.count_ngrams(corpus, order)
        assert sql("s.db", f"SELECT count(*) FROM contexts_{min(order, 2)}") != [(0,)]
        test = ["<s>", "w0", "w0", "w1", "w250", "new", "w2", "</s>"]
        plain = reference.KneserNey(corpus, order)
        expected = sum(math.log10(plain.prob(test[at], test[:at])) for at in range(1, len(test)))
        assert KneserNey(store).score(test) == pytest.approx(expected)


@pytest.mark.slow
def test_the_least_memory_spills_and_counts_the_same(tmp_path):
    corpus = zipf_corpus(1, 60_000, words=100) + [[f"rare{n}", "w1"] for n in range(30_000)] * 2
    with Store.create("s.db", order=4) as store:
        for part in (corpus[::2], corpus[1::2]):
            store.ingest(map(" ".join, part), memory=MINIMUM_MEMORY)
        store.check()
        assert all_counts(store) == reference.count_ngrams(corpus, 4)
    assert [path.name for path in tmp_path.iterdir()] == ["s.db"]


@pytest.mark.parametrize(("order", "highest"), [(1, 5000), (3, 9), (3, 2**31 - 1), (20, 1)])
def test_the_sorter_sums_spilled_runs(order, highest):
    chance = np.random.default_rng(order)
    sorter = Sorter(order, memory=50_000, block_size=700, folder=None)
    expected = {}
    for size in [1, 3000, 0, 257, 256, *[900] * 12]:
        ngrams = chance.integers(0, highest, (order, size), endpoint=True)
        tally = np.vstack([ngrams, chance.integers(-(2**33), 2**33, size)])
        sorter.add(tally)
        for *ngram, amount in tally.T.tolist():
            expected[*ngram,] = expected.get((*ngram,), 0) + amount
    found = np.concatenate(list(sorter.blocks()), axis=1).T.tolist()
    assert found == [[*ngram, amount] for ngram, amount in sorted(expected.items())]


@st.composite
def tallies(draw, most, signs=(1,)):
    """Rows whose spans add up to either side of 63 bits, in 32 bits where they fit."""
    edges = [0, 1, 2, 2**15, 2**21 - 1, 2**21, 2**31 - 1, most]
    values = st.sampled_from([sign * edge for sign in signs for edge in edges])
    size, choices = draw(st.integers(1, 30)), st.lists(values, min_size=1, max_size=3)
    rows = draw(st.lists(choices, min_size=2, max_size=6))
    tally = np.array([[draw(st.sampled_from(row)) for _ in range(size)] for row in rows])
    return tally.astype(np.int32) if abs(tally).max() < 2**31 else tally


@pytest.mark.slow
@settings(max_examples=200)
@given(tallies(2**57, signs=(1, -1)))
def test_summing_repeats_of_any_magnitude(tally):
    order = len(tally) - 1
    tally[:order] = abs(tally[:order]).clip(max=2**31 - 1)
    expected = Counter()
    for *ngram, amount in tally.T.tolist():
        expected[*ngram] += amount
    summed = sum_repeats(tally, order).T.tolist()
    assert summed == [[*ngram, amount] for ngram, amount in sorted(expected.items())]


@pytest.mark.slow
def test_numbers_of_any_magnitude_reach_sqlite_unchanged(store):
    @settings(max_examples=200)
    @given(tallies(2**63 - 1))
    def round_trip(tally):
        with store._database.reading() as session:
            rows = BatchStatement(select(batch_table(len(tally)))).run(session, Packed(tally))
        assert rows == list(map(tuple, tally.T.tolist()))

    round_trip()


@pytest.mark.slow
def test_order_twenty():
    corpus = [list("abracadabra" * 3), list("abra")] * 2
    with memory_store(corpus, 20) as store:
        store.ingest(corpus[:1])
        store.check()
        assert all_counts(store) == reference.count_ngrams(corpus + corpus[:1], 20)
        expected = reference.KneserNey(corpus + corpus[:1], 20).prob("c", corpus[0][:26])
        assert KneserNey(store).prob("c", corpus[0][:26]) == pytest.approx(expected)

"""What `derive` and `merge` carry over."""

from pathlib import Path

import pytest
from support import all_counts, memory_store

from ngramstore import AddDelta, KneserNey, Mixture, Store, load_model, save_model, saved_models


def test_derive_keeps_the_saved_models_that_fit(store_t):
    Path("out").mkdir()
    with Store.create("other.db", 2, tokenizer="whitespace") as other:
        other.ingest(["d e"])
        mixed = Mixture([KneserNey(store_t, 1), KneserNey(other)], [0.25, 0.75])
        save_model(store_t, "mixed", mixed)
        save_model(store_t, "pairs", AddDelta(store_t, 0.25))
        with store_t.derive("out/same.db") as same:
            assert load_model(same, "pairs").delta == 0.25
            assert load_model(same, "mixed").prob("e", "d") == mixed.prob("e", "d")
    assert saved_models(store_t.derive(":memory:", 1)) == ["mixed"]
    assert saved_models(store_t.derive(":memory:", counts_only=True)) == ["pairs"]


def test_merge_keeps_the_stores_own_models(store_t):
    save_model(store_t, "tuned", AddDelta(store_t, 0.25))
    with store_t.derive("other.db") as other:
        save_model(other, "tuned", AddDelta(other, 0.5))
        store_t.merge(other)
    assert load_model(store_t, "tuned").delta == 0.25


@pytest.mark.slow
def test_a_vocabulary_is_carried_in_parts(store):
    words = [f"w{number}" for number in range(30_000)]
    store.ingest([words, words[5:]])
    cut = store.derive(":memory:", min_count=2, memory=16 << 20)
    assert (cut.info().words, cut.count("<unk>")) == (29_995, 5)
    cut.merge(memory_store([words, words[5:]], vocabulary=words[5:]), memory=16 << 20)
    assert all_counts(cut) == all_counts(memory_store([words, words[5:]] * 2, vocabulary=words[5:]))
    cut.check()

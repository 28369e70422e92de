"""Word classes, the models over them, caches that decay, and weights by context."""

import math
import random
from collections import Counter
from itertools import pairwise, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from support import corpora, memory_store, write, zipf_corpus

from ngramstore import (
    Cached,
    ClassBackoff,
    ClassBased,
    EmptyStoreError,
    InputError,
    KneserNey,
    Mixture,
    OptionError,
    Store,
    WittenBell,
    load_model,
    save_model,
)

pytestmark = pytest.mark.slow  # The first to run compiles the kernels.

KINDS = [[f"{kind}{n}" for n in range(6)] for kind in ("det", "noun", "verb")]
TRAIN, DEV = zipf_corpus(0, 500), zipf_corpus(1, 60)


def grammar(seed, size):
    chance = random.Random(seed)
    return [[chance.choice(KINDS[kind]) for kind in (0, 1, 2, 0, 1)] for _ in range(size)]


def new_models(store, dev):
    given = ClassBased(store, {"a": "x", "b": "x", "w1": 1, "w2": 1})
    few = ClassBased(store, 2) if store.order > 1 else given
    backoff = ClassBackoff([few, given]).tune(dev)
    other = KneserNey(memory_store(["a z w1", "z y"]))
    return [
        given,
        few,
        backoff,
        Cached(KneserNey(store), 0.3, 4, decay=2),
        Cached(KneserNey(store), 0.3, 5, bigrams=True),
        Cached(backoff, 0.4, 6, decay=[2, 9], bigrams=True, classes=few),
        Mixture([few, other, Cached(WittenBell(store), decay=3)], by_context=True).tune(dev),
    ]


def assert_is_exact(model, context, prefix="", k=4):
    words, probabilities = model.distribution(context)
    assert probabilities.sum() == approx(1, abs=1e-6)
    assert probabilities.min() > 0
    ranked = sorted(zip(words, probabilities.tolist(), strict=True), key=lambda p: (-p[1], p[0]))
    assert model.predict(context, k, prefix) == [p for p in ranked if p[0].startswith(prefix)][:k]
    for word, probability in ranked[:2] + ranked[-2:]:
        assert model.prob([word], context) == approx(probability, rel=1e-12)


contexts = st.lists(st.sampled_from(["a", "b", "c", "z", "new", "<unk>", "<s>"]), max_size=8)


@settings(max_examples=15)
@given(corpora, corpora, contexts, st.integers(1, 4))
def test_every_new_model_is_a_distribution_that_predict_ranks_exactly(text, later, context, order):
    store = memory_store(["a"], order)
    store.ingest(text, source="text")
    models = new_models(store, later)
    for change in (
        lambda: None,
        lambda: store.ingest([*later, ["new", "a"]], source="later"),
        lambda: store.ingest([["a", "a"]], source="text"),  # An edit, which may empty classes.
        lambda: store.remove("later"),
    ):
        change()
        for model in models:
            assert_is_exact(model, context)


def test_predict_is_exact_where_it_looks_at_only_part_of_the_vocabulary():
    text = zipf_corpus(2, 4000, 9000)
    store = memory_store(text, 3)
    assert len(KneserNey(store).vocabulary) > 4000
    history = [word for sentence in text[:30] for word in sentence]
    for model in new_models(store, DEV):
        for context, (prefix, k) in product([["<s>"], ["z"], history], [("", 5), ("w1", 60)]):
            assert_is_exact(model, context, prefix, k)


@pytest.mark.parametrize("order", [1, 3])
def test_batches_single_words_explanations_and_decoding_agree(order):
    store = memory_store(TRAIN, order)
    model_of = new_models(store, DEV)
    store.ingest(["w1 only here"], source="edited")
    model_of += new_models(store, DEV)[:3:2]
    store.ingest(["w1 late"], source="edited")
    text = [["w1", "w2", "zz", "w1", "w2", "late", "w1"], ["w2", "w1", "w2", "w7", "w1", "w2"]]
    positions = [{"w1": 0, "w0": -0.1}, {"w2": 0, "zz": -0.2}] * 3
    for model in model_of:
        state, total = model.start(), 0
        for word in [*text[0], "</s>", *text[1], "</s>"]:
            logprob, state = model.advance(state, [word])
            total += logprob
        assert model.score_many(text).sum() == approx(total)
        for row in model.explain(text[0]):
            assert sum(term.share for term in row.terms) == approx(row.probability)
        paths = {
            " ".join(path): sum(
                position[word] for position, word in zip(positions, path, strict=True)
            )
            for path in product(*positions)
        }
        best = max(channel + model.score(path) for path, channel in paths.items())
        assert model.decode(positions).score == approx(best)
        assert model.rank(paths)[0].score == approx(best)


@pytest.mark.parametrize("order", [1, 2, 4])
def test_a_class_model_is_kneser_ney_on_the_classes_times_the_words_share(order):
    labels = {f"w{n}": f"c{n % 7}" for n in range(300)}
    model = ClassBased(memory_store(TRAIN, 4), labels, order)
    over_classes = KneserNey(memory_store([[labels[w] for w in line] for line in TRAIN], order))
    counts = Counter(word for line in TRAIN for word in line)
    totals = Counter(labels[word] for line in TRAIN for word in line)
    for line in TRAIN[:20]:
        line = line[::-1]
        shares = sum(math.log10(counts[word] / totals[labels[word]]) for word in line)
        expected = over_classes.score([labels[word] for word in line]) + shares
        assert model.score(line) == approx(expected, abs=1e-5)


def test_with_a_class_for_each_word_it_is_kneser_ney_also_on_imported_counts():
    store = memory_store(TRAIN, 3)
    listed = [
        f"{' '.join(ngram)}\t{count}\n" for n in (1, 2, 3) for ngram, count in store.ngrams(n)
    ]
    imported = Store.create(":memory:", order=3, tokenizer="whitespace")
    imported.import_counts(write("counts.txt", "".join(listed)))
    imported.ingest(DEV[:9])
    for each, order in product([store, imported], [2, 3]):
        expected = KneserNey(each, order).score_many(DEV)
        assert ClassBased(each, {}, order).score_many(DEV) == approx(expected, abs=1e-4)


def test_learning_finds_the_parts_of_speech():
    store = memory_store(grammar(0, 300))
    classes = ClassBased(store, 3).word_classes
    assert sorted(sorted(w for w in classes if classes[w] == n) for n in range(3)) == KINDS
    assert {row.word for row in store.similar("noun0", 5)} == set(KINDS[1][1:])


def test_no_single_move_makes_the_text_likelier():
    text = zipf_corpus(3, 600, 25)  # Some words follow themselves.
    classes = ClassBased(memory_store(text), 4).word_classes
    bigrams = Counter(pair for line in text for pair in pairwise(["<s>", *line, "</s>"]))

    def likelihood(classes):
        pairs, lefts, rights = Counter(), Counter(), Counter()
        for (first, second), count in bigrams.items():
            first, second = classes.get(first, first), classes.get(second, second)
            pairs[first, second] += count
            lefts[first] += count
            rights[second] += count
        return sum(n * math.log(n / lefts[a] / rights[b]) for (a, b), n in pairs.items())

    moved = (likelihood({**classes, word: other}) for word in classes for other in range(4))
    assert max(moved) == approx(likelihood(classes))


def test_classes_depend_on_the_counts_and_the_seed_alone():
    store, backwards = memory_store(TRAIN), memory_store(TRAIN[::-1])
    classes = ClassBased(store, 9).word_classes
    assert ClassBased(backwards, 9, memory=16 << 20).word_classes == classes
    assert ClassBased(store, 9, seed=1).word_classes != classes


def test_the_caches_follow_their_formulas():
    store = memory_store(["a b c d", "a a b"])
    base, classes = KneserNey(store), ClassBased(store, {"b": "x", "c": "x"})
    model = Cached(base, [0.1, 0.2, 0.3], 5, decay=2, bigrams=True, classes=classes)
    context, r = "b a b zebra a c a", math.exp(-1 / 2)  # It holds a b a c a.
    single = r**3 / (1 + r + r**2 + r**3 + r**4)
    bigram = (r**3 + 0.3 * single) / (r**3 + r + 0.3)
    of_class = classes.prob("b", context) + classes.prob("c", context)
    by_class = of_class * (r**3 + 0.3 * 2 / 3) / (r**3 + r + 0.3)
    expected = 0.4 * base.prob("b", context) + 0.1 * single + 0.2 * bigram + 0.3 * by_class
    assert model.prob("b", context) == approx(expected)
    assert model.prob("a", "<s> zebra") == base.prob("a", "<s> zebra")


def test_a_cache_carries_over_from_one_batch_to_the_next(monkeypatch):
    store = memory_store(TRAIN)
    model = Cached(KneserNey(store), decay=[5, 40], bigrams=True, classes=ClassBased(store, 5))
    whole = model.score_many(DEV)
    monkeypatch.setattr("ngramstore.models.batches._FIGURES_PER_BATCH", 50)
    assert model.score_many(DEV) == approx(whole)


def test_weights_by_context_trust_each_part_where_it_is_right():
    # After the common word the first store knows what comes, and after the rare one the second.
    first, second = ([f"x {word}"] * 40 + [f"y {word}"] * 5 for word in "ab")
    store, dev = Store.create("s.db", order=2), ["x a", "y b"] * 200
    store.ingest(first)
    other = Store.create("other.db", order=2)
    other.ingest(second)
    parts = [KneserNey(store), KneserNey(other)]
    plain, tuned = (Mixture(parts, by_context=how).tune(dev) for how in (False, True))
    assert plain.prob("a", "x") == approx(0.5, abs=0.05)
    save_model(store, "both", tuned)
    for model in (tuned, load_model(store, "both")):
        assert model.prob("a", "x") == approx(parts[0].prob("a", "x"), rel=0.1)
        assert model.prob("b", "y") == approx(parts[1].prob("b", "y"), rel=0.1)


def test_similar_is_the_cosine_of_log_counts():
    store = memory_store(["a x b", "a x b", "a y b", "c y b", "c z d"])
    one, two = math.log(2), math.log(3)
    left = two * one / math.sqrt((two**2 + 10) * (2 * one**2 + 10))
    right = two**2 / (two**2 + 10)
    assert store.similar("x") == [("y", approx(math.sqrt(left * right)), 2)]
    assert store.similar("x", min_count=3) == store.similar("zebra") == []
    with pytest.raises(InputError, match="one word"):
        store.similar("a x")


def test_a_model_made_on_an_empty_store_learns_once_there_is_text(store):
    model = ClassBased(store, 3)
    with pytest.raises(EmptyStoreError):
        model.prob("a")
    store.ingest(["a b"])
    assert_is_exact(model, "a")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda store: ClassBased(store, 0), "from 1 to 2000"),
        (lambda store: ClassBased(store, ["a", "b"]), "number of classes"),
        (lambda store: ClassBased(store, {"day": ["a", "b"]}), "Map each word"),
        (lambda store: ClassBased(memory_store(["a"], lowercase=True), {"a": 1, "A": 2}), "both"),
        (lambda store: ClassBased(memory_store(["a"], 1)), "derive --order 2"),
        (lambda store: memory_store(["a"], 1).similar("a"), "derive --order 2"),
        (lambda store: ClassBased(store).freeze(), "no backoff form"),
        (lambda store: ClassBackoff([KneserNey(store)]), "ClassBased models"),
        (lambda store: ClassBackoff([ClassBased(store)], [[0.5, 0.5]]), "36 rows"),
        (lambda store: Cached(KneserNey(store), decay=0), "decay"),
        (lambda store: Cached(KneserNey(store), [0.1], bigrams=True), "2 caches"),
        (lambda store: Cached(KneserNey(store), [0.5, 0.5], bigrams=True), "below 1"),
        (lambda store: Cached(KneserNey(store), classes=ClassBased(memory_store(["a"]))), "Store"),
    ],
)
def test_what_cannot_work_is_refused(store_t, make, message):
    with pytest.raises(OptionError, match=message):
        make(store_t)

"""A store that holds imported counts: pruned, partial, and mixed with text."""

import random
from collections import Counter
from pathlib import Path

import pytest
import reference
from support import CORPORA, T, all_counts, memory_store, sql, write, zipf_corpus

from ngramstore import (
    DamagedStoreError,
    InputError,
    KneserNey,
    OptionError,
    Store,
    load_model,
    read_lines,
)
from ngramstore.api.catalogue import BUILT_IN
from ngramstore.models.reading import ReadScope

SMALL = {"memory": 16 << 20}


def count_file(name, counts):
    return write(name, "".join(f"{' '.join(ngram)}\t{count}\n" for ngram, count in counts.items()))


def counted(text, order):
    marked = [["<s>", *sentence, "</s>"] for sentence in text]
    sizes = range(1, order + 1)
    return Counter(
        tuple(s[i : i + n]) for s in marked for n in sizes for i in range(len(s) - n + 1)
    )


def completed(given):
    counts = Counter(given)
    for n in range(max(map(len, given), default=0), 1, -1):
        for side in (slice(1, None), slice(-1)):
            sums = Counter()
            for ngram, count in counts.items():
                if len(ngram) == n:
                    sums[ngram[side]] += count
            counts |= sums
    return counts


def assert_holds(store, path, expected):
    """Each occurrence that no longer n-gram explains is one more continuation."""
    assert all_counts(store) == dict(expected)
    continuations = Counter(expected)
    for ngram, count in expected.items():
        continuations[ngram[1:]] -= count - 1
    words = dict(sql(path, "SELECT id, word FROM words"))
    assert {*words.values()} == {"<s>", "</s>", "<unk>", *(w for gram in expected for w in gram)}
    for n in range(1, store.order):
        for *ids, _, continuation in sql(path, f"SELECT * FROM counts_{n}"):
            assert continuation == continuations[tuple(map(words.get, ids))] > 0
    store.check()


def assert_sums_to_one(store, contexts):
    words = {word for (word,), _ in store.ngrams(1)} - {"<s>"} | {"</s>", "<unk>"}
    for name in BUILT_IN.keys() - {"stupid-backoff"}:
        model = load_model(store, name)
        for context in contexts:
            total = sum(model.prob([word], context) for word in words)
            assert total == pytest.approx(1, abs=1e-9), (name, context)


def test_missing_orders_are_named_and_derived_on_request():
    store = memory_store([], 3)
    report = store.import_counts(write("3.txt", "p q r\t5\n"))
    assert (store.count("p q r"), report.implied, report.is_complete) == (5, [3, 2, 0], False)
    with pytest.raises(InputError, match=r"order 1 is missing; order 2 is missing.*--derive-lower"):
        KneserNey(store).prob("r", "p q")
    assert store.import_counts(derive_lower=True).is_complete
    assert_sums_to_one(store, ["", "<s>", "p", "p q", "q r", "z"])
    model = KneserNey(store)
    model.prob("r")
    store.import_counts(write("more.txt", "x y z\t1\n"))
    with pytest.raises(InputError, match="incomplete"):
        model.prob("r")


@pytest.mark.parametrize("orders", [(3, 2, 1), (1, 2, 3), (2, 3, 1)])
def test_orders_that_arrive_apart_add_up_to_the_text(orders):
    text = zipf_corpus(2, 300)
    store, whole = memory_store([], 3), memory_store(text, 3)
    for n in orders:
        with pytest.raises(Exception, match=r"empty|incomplete|stop at order"):
            KneserNey(store).prob("w1")
        store.import_counts(count_file(f"{n}.txt", dict(whole.ngrams(n))))
    assert all_counts(store) == all_counts(whole)
    assert KneserNey(store).evaluate(text) == KneserNey(whole).evaluate(text)


@pytest.mark.parametrize("orders", [(1, 2, 3), (3, 2, 1)])
def test_google_books_needs_no_unigrams_for_its_marks(orders):
    text = zipf_corpus(2, 100)
    store, whole = memory_store([], 3), memory_store(text, 3)
    for n in orders:
        rows = [(" ".join(ngram), count) for ngram, count in whole.ngrams(n)]
        lines = "".join(f"{w}\t1990\t{count}\t1\n" for w, count in rows if w not in ("<s>", "</s>"))
        lines = lines.replace("<s>", "_START_").replace("</s>", "_END_")
        report = store.import_counts(write(f"{n}.txt", lines))
    assert report.is_complete
    assert KneserNey(store).evaluate(text) == KneserNey(whole).evaluate(text)
    assert not store.import_counts(write("more.txt", "new w1\t3\n")).is_complete


def test_short_sentences_are_not_taken_for_a_missing_order():
    store = memory_store([], 5)
    store.import_counts(count_file("c.txt", counted(["a"], 5)))
    assert KneserNey(store).prob("a") == KneserNey(memory_store(["a"], 5)).prob("a")


@pytest.mark.slow
@pytest.mark.parametrize(("scale", "marks"), [(1, True), (1, False), (10**6, True)])
def test_pruned_counts_give_distributions(scale, marks):
    counts = {
        ngram: count * scale
        for ngram, count in counted(zipf_corpus(3, 1500, words=40), 3).items()
        if count >= 4 and (marks or not {"<s>", "</s>"} & {*ngram})
    }
    with Store.create("s.db", 3, tokenizer="whitespace") as store:
        assert store.import_counts(count_file("c.txt", counts)).is_complete
        assert_holds(store, "s.db", counts)
        assert_sums_to_one(store, ["", "<s>", "w0 w0", "w1 w30", "z"])


def pruned_reference(plain, counts, order):
    """The plain estimator on the followers that were kept, scaled to their share of the context."""

    def kept_share(history):
        kept = sum(model.followers(history).values())
        cut = counts[history] - sum(n for ngram, n in counts.items() if ngram[:-1] == history)
        return kept / (kept + cut) if history and kept else 1

    class Interpolating(plain):
        def estimate(self, word, history):
            share, estimate = kept_share(history), super().estimate(word, history)
            return share * estimate + (1 - share) * self.shorter(word, history)

    class BackingOff(plain):
        def normalised(self, history):
            self.shorter("<unk>", history)  # The shorter contexts are done first.
            self.share = kept_share(history)
            return super().normalised(history)

        def discounted(self, *figures):
            return self.share * super().discounted(*figures)

    model = (BackingOff if issubclass(plain, reference.BackingOff) else Interpolating)(["a"], order)
    model.counts = Counter(counts)
    if issubclass(plain, reference.KneserNey) and not issubclass(plain, reference.Absolute):
        for ngram, count in counts.items():
            model.counts[ngram[1:]] -= count - 1
        del model.counts[()]
    del model.counts["<s>",]
    model.vocabulary = sorted({"<unk>", *(ngram[-1] for ngram in model.counts)})
    return model


def pruned(text, order, least):
    return {ngram: count for ngram, count in counted(text, order).items() if count >= least}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "plain"),
    [
        ("kneser-ney", {}, reference.KneserNey),
        ("kneser-ney-backoff", {}, reference.BackoffKneserNey),
        ("absolute", {}, reference.Absolute),
        ("witten-bell", {}, reference.WittenBell),
        ("katz", {"min_counts": [1, 1, 2]}, reference.Katz),
        (
            "context-interpolated",
            {"lambdas": [reference.BUCKET_LAMBDAS] * 3},
            reference.ContextInterpolated,
        ),
    ],
)
def test_the_mass_that_was_cut_goes_to_the_shorter_context_on_every_path(name, options, plain):
    counts, extra = pruned(zipf_corpus(3, 1200, words=45), 3, 3), zipf_corpus(4, 9, words=60)
    with Store.create("s.db", 3, tokenizer="whitespace") as store:
        store.ingest(extra)
        model = load_model(store, name, **options)
        model.prob("w0")
        backs_off = issubclass(plain, reference.BackingOff)
        if not backs_off:
            store.publish(model, name="published")
        store.import_counts(count_file("c.txt", counts))
        expected = pruned_reference(plain, counted(extra, 3) + Counter(counts), 3)
        frozen, words = model.freeze(), expected.vocabulary
        for context in (["<s>"], ["<s>", "w0"], ["w0", "w1"], ["w40", "w9"], ["w2", "z"]):
            wanted = {word: expected.prob(word, context) for word in words}
            assert sum(wanted.values()) == pytest.approx(1, abs=1e-9)
            assert {word: model.prob(word, context) for word in words} == pytest.approx(wanted)
            assert dict(zip(*model.distribution(context), strict=True)) == pytest.approx(wanted)
            best = sorted(wanted.values(), reverse=True)[:3]
            found = model.predict(context, 3)
            assert [probability for _, probability in found] == pytest.approx(best)
            for word in words[::5]:
                last = model.explain([*context, word], bos=False, eos=False)[-1]
                assert last.probability == pytest.approx(wanted[word])
                assert frozen.prob(word, context) == pytest.approx(wanted[word], rel=1e-5)
                if not backs_off and "z" not in context:
                    query = "SELECT probability FROM published WHERE w1 = ? AND w2 = ? AND w3 = ?"
                    ((published,),) = store.sql(query, ["<s>", *context, word][-3:])
                    assert published == pytest.approx(wanted[word])


def test_stupid_backoff_divides_by_the_count_of_the_context(store):
    store.import_counts(write("c.txt", "a\t10\nb\t6\nc\t4\na b\t5\n"))
    model = load_model(store, "stupid-backoff", order=2)
    assert (model.prob("b", "a"), model.prob("c", "a")) == pytest.approx((0.5, 0.4 * 4 / 20))
    assert model.explain("a b", bos=False, eos=False)[1].terms[0].total == 10


@pytest.mark.slow
def test_whole_counts_are_told_from_those_that_lack_any_one_ngram():
    def may_be_pruned(counts):
        store = memory_store([], 5)
        store.import_counts(count_file("c.txt", counts), derive_lower=True)
        with ReadScope() as reading:
            return KneserNey(store)._scorer(reading).formula.needs_cut

    whole = counted(["a", "ab", "abc", "abcd"], 5)
    assert not may_be_pruned(whole)
    for ngram in [ngram for ngram in whole if len(ngram) == 5] + [("<s>", "a", "</s>")]:
        assert may_be_pruned({other: whole[other] for other in whole.keys() - {ngram}})


def test_em_on_pruned_counts_beats_a_grid():
    store, dev = memory_store([], 2), zipf_corpus(1, 300, words=40)
    text = [[*sentence, "w7", "w8"] for sentence in zipf_corpus(0, 500, words=40)]
    store.import_counts(count_file("c.txt", pruned(text, 2, 9)))
    dev[::2] = [[*sentence, "w7", "w8"] for sentence in dev[::2]]
    tuned = load_model(store, "interpolated").tune(dev)
    _, low, uniform = (weight / (1 - tuned.weights[0]) for weight in tuned.weights)
    for top in (step / 20 for step in range(1, 20)):
        other = load_model(
            store, "interpolated", weights=[top, (1 - top) * low, (1 - top) * uniform]
        )
        assert tuned.evaluate(dev).perplexity < other.evaluate(dev).perplexity + 1e-3


@pytest.mark.slow
def test_kneser_ney_is_good_on_heavily_pruned_counts(corpus_store):
    whole, store = corpus_store("brown"), memory_store([], 3)
    rows = (row for n in (1, 2, 3) for row in whole.ngrams(n) if n == 1 or row[1] >= 40)
    store.import_counts(count_file("c.txt", dict(rows)))
    test = read_lines(CORPORA / "brown.test.txt.gz")
    assert KneserNey(store).evaluate(test).perplexity == pytest.approx(677, abs=1)


def test_counts_too_large_to_estimate_from_are_said_to_be(store):
    store.import_counts(write("c.txt", f"a a\t{2**50}\n"), derive_lower=True)
    with pytest.raises(InputError, match=r"2\*\*48"):
        KneserNey(store).prob("a")


def masked(counts, word):
    result = Counter()
    for ngram, count in counts.items():
        result[tuple("<unk>" if w == word else w for w in ngram)] += count
    return result


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_any_history_equals_the_text_plus_the_completed_imports(seed):
    chance, order = random.Random(seed), 2 + seed % 3
    texts, files = {}, {}
    store = Store.create("0.db", order, tokenizer="whitespace")
    path = "0.db"
    for step in range(1, 16):
        text = zipf_corpus(chance.random(), chance.choice([2, 150]), words=chance.choice([5, 60]))
        counts = counted(text, order)
        partial = Counter({g: chance.choice([c, c, 1]) for g, c in counts.items()})
        partial = Counter(dict(chance.sample(sorted(partial.items()), len(partial) // 2)))
        action = chance.choice(["import", "import", "text", "remove", "forget", "merge", "derive"])
        if action == "import":
            name = f"{chance.choice('abc')}.txt"
            if any(one.name.endswith(name) and not one.bytes for one in store.sources()):
                store.remove(name)  # A word of it was forgotten.
            store.import_counts(count_file(name, partial), **SMALL)
            files[name] = partial
        elif action == "text":
            name = chance.choice([None, f"text {step}"])
            store.ingest(text, name, **SMALL)
            texts[name or step] = counts
        elif action == "remove" and (listed := store.sources()):
            name = chance.choice(listed).name
            store.remove(name)
            del (files if name in files else texts)[name]
        elif action == "forget":
            word = f"w{chance.randrange(5)}"
            assert store.count(word) == store.forget(word)
            texts, files = ({k: masked(c, word) for k, c in d.items()} for d in (texts, files))
        elif action == "merge":
            with Store.create(f"other{step}.db", order, tokenizer="whitespace") as other:
                other.import_counts(count_file(f"{step}.txt", partial))
                other.ingest(text)
                store.merge(other)
            texts[step], files[f"{step}.txt"] = counts, partial
        elif action == "derive":
            with store:
                store = store.derive(path := f"{step}.db")
        given = sum(files.values(), Counter())
        assert_holds(store, path, sum(texts.values(), completed(given)))
    store.close()


def test_a_file_is_skipped_followed_or_replaced(store):
    path = write("c.txt", "a\t1\n")
    assert store.import_counts(path, corpus="web").added == ["c.txt"]
    assert store.import_counts(path).unchanged == ["c.txt"]
    assert store.import_counts(path.rename("d.txt")).moved == ["d.txt"]
    assert store.import_counts(write("d.txt", "a\t1\nb\t2\n")).replaced == ["d.txt"]
    assert all_counts(store) == {("a",): 1, ("b",): 2}
    (source,) = store.sources()
    assert (source.name, source.corpus, source.is_imported, source.tokens) == (
        "d.txt",
        "web",
        True,
        3,
    )


def test_importing_a_file_that_was_ingested_by_mistake_replaces_its_text(store):
    store.ingest_files(write("c.txt", "a\t7\n"))
    assert store.import_counts("c.txt").replaced == ["c.txt"]
    assert all_counts(store) == {("a",): 7}


def test_sync_neither_reads_nor_removes_an_imported_file(store):
    store.import_counts(write("in/c.txt", "a\t7\n"))
    store.sync("in")
    for content in ("a\t7\nb\t1\n", "b\t1\n"):
        write("in/c.txt", content)
        with pytest.raises(InputError, match=r"c\.txt"):
            store.sync("in")
    Path("in/c.txt").unlink()
    assert store.sync("in").removed == []
    assert all_counts(store) == {("a",): 7}


@pytest.mark.parametrize(
    "erase", [lambda s: s.remove("private.txt"), lambda s: s.forget("hunter2")]
)
def test_imported_words_can_be_erased_even_without_kept_text(erase):
    with Store.create("s.db", 2, keep_text=False) as store:
        store.ingest(T)
        store.import_counts(write("private.txt", "a hunter2\t3\n"))
        erase(store)
        store.check()
        assert not any(b"hunter2" in path.read_bytes() for path in Path().glob("s.db*"))


def test_a_file_that_both_stores_hold_merges_once(store_t):
    other = memory_store(["d"])
    for one in (store_t, other):
        one.import_counts(write("c.txt", "p q\t5\n"), derive_lower=True)
    store_t.merge(other.derive("other.db"))
    assert (store_t.count("p q"), store_t.count("d")) == (5, 1)
    assert KneserNey(store_t).prob("q", "p") > 0.5


@pytest.mark.slow
def test_derive_chooses_cuts_and_lowers_imported_counts():
    store = memory_store(T, 3)
    counts = counted(["ppq", "pr"], 3)
    store.import_counts(count_file("c.txt", counts))
    assert all_counts(store.derive(":memory:", sources="c.txt")) == counts
    lower = store.derive(":memory:", 2, max_words=1, counts_only=True)
    assert all_counts(lower) == all_counts(memory_store([*T, "p p q", "p r"], vocabulary=["p"]))
    assert lower.sources() == []
    assert all_counts(lower.derive(":memory:")) == all_counts(lower)
    with pytest.raises(OptionError, match="imported at order 3"):
        store.derive(":memory:", 4)
    store.import_counts(write("3.txt", "x y z\t1\n"))
    for sources in (None, "3.txt"):
        with pytest.raises(OptionError, match="from longer ones"):
            store.derive(":memory:", 2, sources=sources)


@pytest.mark.slow
def test_much_text_after_an_import_keeps_the_import():
    text = zipf_corpus(5, 2000)
    with Store.create("s.db", 3, tokenizer="whitespace") as store:
        store.import_counts(write("c.txt", "w0\t9\nw0 w1 x\t2\n"))
        store.ingest(text, **SMALL)
        given = {("w0",): 9, ("w0", "w1", "x"): 2}
        assert_holds(store, "s.db", counted(text, 3) + completed(given))


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE counts_2 SET continuation = continuation + 1 WHERE count = 50",
        "UPDATE counts_2 SET continuation = continuation - 1 WHERE count = 60",
        "DELETE FROM source_counts WHERE n = 2",
        "DELETE FROM source_records",
        "UPDATE source_counts SET ngrams = x'00'",
    ],
)
def test_check_finds_damage_among_imported_counts(damage):
    with Store.create("s.db", 3) as store:
        store.import_counts(write("c.txt", "a b c\t20\nb c\t50\nc d\t60\n"))
        store.check()
        sql("s.db", damage)
        with pytest.raises(DamagedStoreError):
            store.check()


@pytest.mark.slow
def test_removing_the_only_import_when_it_is_most_of_the_store():
    large = memory_store(zipf_corpus(1, 9000), order=3)
    often = (row for n in (1, 2, 3) for row in large.ngrams(n) if row[1] > 1)
    write("c.txt", "".join(f"{' '.join(ngram)}\t{count}\n" for ngram, count in often))
    store, expected = (memory_store(zipf_corpus(2, 50), order=3) for _ in range(2))
    store.import_counts("c.txt")
    store.remove("c.txt", memory=16 << 20)
    store.check()
    assert all_counts(store) == all_counts(expected)

"""Merging stores, deriving new ones, and fixed vocabularies."""

from pathlib import Path

import pytest
from support import all_counts, memory_store, sql, write, zipf_corpus

from ngramstore import InputError, KneserNey, OptionError, Store, StoreFileError

FIRST, SECOND = zipf_corpus(1, 600), zipf_corpus(2, 600, words=400)


def assert_same(store, text, **options):
    store.check()
    with memory_store(text, store.order, **options) as fresh:
        assert (all_counts(store), store.info().words) == (all_counts(fresh), fresh.info().words)


@pytest.fixture
def labelled(store):
    store.ingest(FIRST, source="first", corpus="one")
    store.ingest(SECOND, source="second", corpus="two")
    return store


@pytest.mark.slow
@pytest.mark.parametrize(
    ("order", "keep_text", "source"),
    [(3, True, "x"), (2, True, "x"), (3, True, None), (4, True, None), (3, False, "x")],
)
def test_merge(order, keep_text, source):
    with Store.create("other.db", order, tokenizer="whitespace", keep_text=keep_text) as other:
        other.ingest(SECOND, source=source)
    before = Path("other.db").read_bytes()
    with memory_store(FIRST, 3) as store:
        assert store.merge("other.db").tokens == sum(map(len, SECOND))
        assert_same(store, FIRST + SECOND)
        if source and keep_text:
            store.remove(source)
            assert_same(store, FIRST)
        elif source:
            with pytest.raises(InputError, match="keeps no text"):
                store.remove(source)
    assert Path("other.db").read_bytes() == before


@pytest.mark.slow
def test_merging_counts_of_many_pages():
    text = [[f"w{n}", f"w{n % 7}"] for n in range(40_000)]
    with memory_store([]) as store:
        store.merge(memory_store(text))
        assert_same(store, text)


@pytest.mark.slow
@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize("way", ["ingest", "merge"])
def test_adding_more_than_the_store_holds(order, way):
    small, large = zipf_corpus(3, 200, words=50), zipf_corpus(4, 3000)
    with memory_store(small, order) as store:
        addition = large if way == "ingest" else memory_store(large, order)
        getattr(store, way)(addition, memory=16 << 20)
        assert_same(store, small + large)


def test_merged_files_are_known_again(store):
    write("far/t.txt", "a b")
    with Store.create("far/o.db", 2, tokenizer="whitespace") as other:
        other.ingest_files("far/t.txt", corpus="label")
    store.merge("far/o.db")
    assert [(source.name, source.corpus) for source in store.sources()] == [("far/t.txt", "label")]
    assert store.merge("far/o.db").unchanged == ["far/t.txt"]
    store.ingest_files(write("far/t.txt", "a c"))
    assert store.merge("far/o.db").unchanged == ["far/t.txt"]
    assert_same(store, ["a c"])


def test_a_name_that_is_taken_is_changed(store):
    store.ingest(["a"], source="notes")
    with Store.create("o.db", 2, tokenizer="whitespace") as other:
        other.ingest(["b"], source="notes")
        assert store.merge(other).renamed == {"notes": "notes (o.db)"}
        assert store.merge(other).tokens == 0
    assert_same(store, ["a", "b"])


def test_merging_does_not_bring_back_a_forgotten_word_of_a_shared_source(store):
    other = memory_store(["c"])
    write("t.txt", "a secret")
    for each in (store, other):
        each.ingest_files("t.txt")
        each.ingest(["secret"], source="notes")
    store.forget("secret")
    with pytest.raises(OptionError, match="both stores hold notes"):
        store.merge(other)
    other.remove("notes")
    store.merge(other)
    assert_same(store, ["a <unk>", "<unk>", "c"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tokenizer": "words"}, r"\(words\).*\(whitespace\)"),
        ({"lowercase": True}, "lowercase"),
        ({"vocabulary": ["a"]}, "fixed vocabulary"),
        ({"order": 1}, "were not kept"),
    ],
)
def test_a_refused_merge_changes_nothing(store_t, options, message):
    with pytest.raises(OptionError, match=message):
        store_t.merge(memory_store("fine"), memory_store("a", **options))
    assert_same(store_t, ["a b", "a c"])


def test_a_store_is_not_merged_into_itself(store_t):
    with pytest.raises(OptionError, match="twice"):
        store_t.merge("./s.db")


def test_a_fixed_vocabulary():
    listed = write("words.txt", "\ufeffA\r\nb \r\n\r\nunseen\r\n<unk>\r\nb\r\n")
    with Store.create("s.db", 2, lowercase=True, vocabulary=listed) as store:
        store.ingest(["a b z", "y a"], source="text")
        assert (store.count("<unk>"), store.count("z"), store.info().words) == (2, 0, 3)
        model = KneserNey(store)
        assert sum(
            model.prob(w, "a") for w in ["a", "b", "unseen", "<unk>", "</s>"]
        ) == pytest.approx(1)
        assert model.evaluate(["unseen z"]).unknown == 1
        options = {"tokenizer": "words", "lowercase": True}
        store.merge(memory_store("b q", vocabulary=["unseen", "b", "a"], **options))
        with pytest.raises(OptionError, match="fixed vocabulary"):
            store.merge(memory_store("b", vocabulary=["a", "b"], **options))
        store.remove("text")
        assert_same(store, ["b <unk>"], vocabulary=["a", "b", "unseen"])
    Store.create("s.db", exist_ok=True, vocabulary=listed).close()
    with pytest.raises(OptionError, match="another word list"):
        Store.create("s.db", exist_ok=True, vocabulary=["a"])


@pytest.mark.parametrize(
    ("content", "message"), [("a\nb 12\n", "line 2"), ("a,12\n", "line 1"), ("\n", "empty")]
)
def test_a_bad_word_list_makes_no_store(content, message):
    with pytest.raises(InputError, match=message):
        Store.create("s.db", vocabulary=write("words.txt", content))
    assert not Path("s.db").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"order": 1}, FIRST + SECOND),
        ({"order": 4}, FIRST + SECOND),
        ({"sources": "first"}, FIRST),
        ({"corpus": ["two"], "order": 3}, SECOND),
    ],
)
def test_derive(labelled, options, text):
    with labelled.derive("new.db", **options) as new:
        assert new.order == options.get("order", 2)
        assert_same(new, text)
        new.remove(new.sources())
        assert all_counts(new) == {}


@pytest.mark.slow
@pytest.mark.parametrize("source", [None, "text"])
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"min_count": 2}, ["a", "b", "c"]),
        ({"max_words": 2}, ["a", "b"]),
        ({"vocabulary": ["d", "c", "e"]}, ["c", "d", "e"]),
        ({"vocabulary": ["d", "c", "e"], "min_count": 2}, ["c"]),
    ],
)
def test_a_vocabulary_cut(store, source, options, words):
    text = ["d c a", "a b c", "b a"]
    store.ingest(text, source=source)
    with store.derive(":memory:", **options) as new:
        new.ingest(["d z"])
        assert_same(new, [*text, "d z"], vocabulary=words)


def test_counts_only_holds_no_text_names_or_order_of_words(store):
    store.ingest(["z y x x"], source="diary")
    with store.derive("new.db", counts_only=True) as new:
        assert_same(new, ["z y x x"])
    assert b"diary" not in Path("new.db").read_bytes()
    assert sql("new.db", "SELECT count(*) FROM source_tokens") == [(0,)]
    assert sql("new.db", "SELECT word FROM words WHERE id > 3 ORDER BY id") == [
        ("x",),
        ("y",),
        ("z",),
    ]


def test_what_cannot_be_derived_leaves_no_file(labelled):
    labelled.ingest(["unnamed"])
    with pytest.raises(OptionError, match="1 of its sentences were not kept"):
        labelled.derive("new.db", 3)
    with pytest.raises(OptionError, match="No word would be left"):
        labelled.derive("new.db", min_count=10**6)
    with pytest.raises(OptionError, match="lacks"):
        labelled.derive(":memory:", max_words=1).derive("new.db", vocabulary=["w9"])
    with pytest.raises(StoreFileError, match="already exists"):
        labelled.derive("s.db")
    with memory_store([], keep_text=False) as textless:
        textless.ingest(["a"], source="x")
        with pytest.raises(InputError, match="keeps no text of x"):
            textless.derive("new.db", sources="x")

    def interrupt(stage, share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        labelled.derive("new.db", progress=interrupt)
    assert all(path.name.startswith("s.db") for path in Path().iterdir())

"""Merging a store that has been merged before."""

import shutil
from pathlib import Path

import pytest
from released import unpack
from support import all_counts, memory_store, plain_counts, send, write

from ngramstore import (
    FrozenModel,
    InputError,
    KneserNey,
    Mixture,
    OptionError,
    Store,
    load_model,
    save_model,
)


def holds(store, *texts):
    store.check()
    return all_counts(store) == plain_counts("\n".join(texts))


def create(name):
    return Store.create(name, 2, tokenizer="whitespace")


@pytest.mark.slow
def test_a_later_version_from_the_same_store_replaces_the_earlier(store):
    phone, laptop = create("phone.db"), create("laptop.db")
    store.ingest(["own"], source="diary")
    days = ["one", "two", "three", "four"]
    for day in range(1, 5):
        phone.ingest(days[:day], source="diary")
        laptop.ingest([f"only {day}"], source="diary")
        if day == 2:
            phone.backup("monday.db")
        report = store.merge(phone, laptop)
    assert report.replaced == ["diary (phone.db)", "diary (laptop.db)"]
    assert store.merge("monday.db").unchanged == ["diary"]
    assert holds(store, *days, "own", "only 4")


@pytest.mark.slow
def test_a_source_that_comes_by_two_ways_counts_once(store):
    first, between = memory_store(["unnamed"]), memory_store([])
    first.ingest(["one"], source="diary")
    between.merge(first)
    first.ingest(["two"], source="diary")
    store.merge(first, between, first.derive(":memory:"))
    assert holds(store, "unnamed", "two")


def test_a_source_that_was_removed_and_added_again(store):
    other = memory_store([])
    for text in (["a", "b"], ["a", "b", "c"], ["other"]):
        other.ingest(text, source="diary")
        store.merge(other)
        other.remove("diary")
    assert holds(store, "a", "b", "c", "other")


def test_a_source_that_both_stores_have_changed_is_refused(store):
    other = memory_store([])
    other.ingest(["one"], source="diary")
    store.merge(other)
    store.ingest(["ours"], source="diary")
    other.ingest(["theirs"], source="diary")
    with pytest.raises(OptionError, match="more than one store"):
        store.merge(other)
    assert holds(store, "ours")


def test_a_rotated_log_is_merged_daily(store):
    other = create("o.db")
    for day in range(5):
        for old, new in (("log/a.log.1", "log/a.log.2"), ("log/a.log", "log/a.log.1")):
            if Path(old).exists():
                Path(old).replace(new)
        other.ingest_files(write("log/a.log", f"day{day}\n").parent)
        store.merge(other)
    assert holds(store, *(f"day{day}" for day in range(5)))
    assert store.ingest_files("log").tokens == 0


def test_unnamed_text_is_merged_once(store):
    other = memory_store(["a b"])
    store.merge(other)
    other.ingest(["c"], source="named")
    assert store.merge(other).tokens == 1
    assert store.merge(other).tokens == 0
    other.ingest(["d"])
    with pytest.raises(OptionError, match=r"unnamed text.*source="):
        store.merge(other)
    assert holds(store, "a b", "c")


@pytest.mark.slow
def test_a_store_does_not_take_in_its_own_backup_or_a_bare_copy_twice(store_t):
    store_t.ingest(["c"], source="named")
    store_t.backup("backup.db")
    assert store_t.merge("backup.db").tokens == 0
    total = memory_store([])
    total.merge(
        store_t.derive("one.db", counts_only=True), store_t.derive("two.db", counts_only=True)
    )
    assert holds(total, "a b", "a c", "c")


def test_copies_of_one_store_that_gained_texts_of_their_own_all_count(store):
    with create("base.db") as base:
        base.ingest(["shared"], source="base")
    for name in ("one", "two"):
        with Store.open(shutil.copy("base.db", f"{name}.db")) as copy:
            copy.ingest([f"{name}1"])
            copy.ingest([f"{name}2"], source="batch")
    store.merge("one.db", "two.db")
    assert holds(store, "shared", "one1", "one2", "two1", "two2")


def test_a_store_without_kept_text_can_be_merged_again_until_it_changes(store):
    other = memory_store([], keep_text=False)
    other.ingest_files(write("a.txt", "a\n"))
    store.merge(other)
    assert store.merge(other).unchanged
    other.ingest_files(write("a.txt", "a\nb\n"))
    with pytest.raises(InputError, match="keeps no text"):
        store.merge(other)
    assert holds(store, "a")


def test_a_word_forgotten_in_the_other_store_goes_with_the_next_merge(store):
    other = memory_store([])
    other.ingest(["my hunter2"], source="diary")
    store.merge(other)
    other.forget("hunter2")
    store.merge(other)
    assert holds(store, "my <unk>")


def test_a_store_of_an_older_format_is_known_before_and_after_its_upgrade():
    with Store.create("s.db") as store:
        tokens = store.merge(unpack("0003", "old.db")).tokens
        assert store.merge("old.db").tokens == 0
        with Store.open("old.db") as old:
            old.ingest(["the cat ran"], source="pets")
        assert store.merge("old.db").replaced == ["pets"]
        assert store.info().tokens == tokens - 6


def test_derive_copies_a_mixture_with_a_frozen_part(store_t):
    KneserNey(store_t).freeze().save("m.frozen")
    save_model(store_t, "both", Mixture([KneserNey(store_t), FrozenModel.load("m.frozen")]))
    Path("far").mkdir()
    with store_t.derive("far/new.db") as derived:
        assert load_model(derived, "both").score("a b") == load_model(store_t, "both").score("a b")


CHANGES = {
    "document": lambda store, word: send(store, {word: word}),
    "removal": lambda store, word: store.remove(where=f"id = {1 + (word == 'here')}"),
    "text": lambda store, word: store.ingest(["notes", word], source="notes"),
}


def twins(store, way):
    """A store, and another that holds the same sources."""
    other = create("other.db")
    send(first := other if way == "merged" else store, {1: "ann", 2: "bob", 3: "cy"})
    first.ingest(["notes"], source="notes")
    if way == "merged":
        store.merge(other)
        return other
    store.backup("copy.db")
    return Store.open("copy.db")


@pytest.mark.parametrize("way", ["backup", "merged"])
@pytest.mark.parametrize(
    ("ours", "theirs"), [*((one, one) for one in CHANGES), ("removal", "document")]
)
def test_versions_that_have_parted_are_refused_either_way_round(store, way, ours, theirs):
    other = twins(store, way)
    CHANGES[ours](store, "here")
    CHANGES[theirs](other, "there")
    for target, origin in ((store, other), (other, store)):
        before = all_counts(target)
        with pytest.raises(OptionError, match="more than one store"):
            target.merge(origin)
        assert all_counts(target) == before


@pytest.mark.parametrize("way", ["backup", "merged"])
@pytest.mark.parametrize("change", CHANGES)
def test_stores_may_take_turns_to_change_a_source(store, way, change):
    other = twins(store, way)
    for editor, follower, word in ((store, other, "here"), (other, store, "there")):
        CHANGES[change](editor, word)
        changed = all_counts(editor)
        assert not editor.merge(follower).replaced
        assert follower.merge(editor).replaced
        assert all_counts(editor) == all_counts(follower) == changed


def test_each_word_forgotten_in_either_store_stays_out(store):
    phone = create("phone.db")
    phone.ingest(["key is hunter2", "pin is zebra", "code is tango"], source="notes")
    store.merge(phone)
    store.forget("tango")
    for word in ("hunter2", "zebra"):
        phone.forget(word)
        assert store.merge(phone).replaced == ["notes"]
    assert store.merge(phone).unchanged == ["notes"]
    assert holds(store, "key is <unk>", "pin is <unk>", "code is <unk>")

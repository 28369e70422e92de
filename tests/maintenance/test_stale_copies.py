"""Balancing a B-tree leaves copies of some rows in unused space. Small erasures look for them."""

import random
import re
import shutil
import string
from collections import Counter
from pathlib import Path

import pytest

from ngramstore import Store
from ngramstore.database.write import erasing

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    """A store of many notes, with the notes that have stale copies and those that have none."""
    rng, path = random.Random(1), tmp_path_factory.mktemp("stale") / "notes.db"
    notes = {
        f"note{number}": ["".join(rng.choices(string.ascii_lowercase, k=12)) for _ in range(100)]
        for number in range(160)
    }
    with Store.create(path, order=1) as store:
        for name, words in notes.items():
            store.ingest([words], source=name)
    runs = Counter(run[:12] for run in re.findall(rb"[a-z]{12,}", path.read_bytes()))
    # A word is in the table and in its index.
    stale = {name for name in notes if any(runs[word.encode()] > 2 for word in notes[name])}
    return path, notes, sorted(stale), sorted(notes.keys() - stale)


@pytest.fixture
def store(filled):
    with Store.open(shutil.copy(filled[0], "notes.db")) as store:
        yield store


def left_of(words):
    content = b"".join(path.read_bytes() for path in Path().glob("notes.db*"))
    return [word for word in words if word.encode() in content]


@pytest.mark.parametrize("way", ["remove", "edit"])
def test_a_stale_copy_is_cleared(store, filled, way):
    _, notes, stale, _ = filled
    assert stale
    for name in stale[:6]:
        store.remove(name) if way == "remove" else store.ingest(["other text"], source=name)
        assert left_of(notes[name]) == []
    store.check()


@pytest.fixture
def rewritten(monkeypatch):
    names, rewrite = [], erasing.rewrite
    monkeypatch.setattr(
        erasing, "rewrite", lambda to, tables: (names.extend(tables), rewrite(to, tables))
    )
    return names


def test_no_table_is_rewritten_for_words_that_have_no_stale_copy(store, filled, rewritten):
    _, notes, _, clean = filled
    store.remove(clean[0])
    assert left_of(notes[clean[0]]) == []
    assert "words" not in rewritten


def test_the_next_write_finishes_an_erasure_that_was_cut_short(store, filled, monkeypatch):
    _, notes, stale, _ = filled
    with monkeypatch.context() as killed:
        killed.setattr(erasing, "rewrite_where_found", lambda *_: None)
        store.remove(stale[0])
    assert left_of(notes[stale[0]])
    store.ingest(["more"])
    assert left_of(notes[stale[0]]) == []


def digits(rng):
    """Of all text, these look most like the offsets that SQLite leaves in a page."""
    return "".join(rng.choices("123456789", k=14))


def add_records(store, rng, keys):
    users = {key: digits(rng) for key in keys}
    records = [{"id": key, "user": user, "text": "a b"} for key, user in users.items()]
    store.ingest_documents(records, id_field="id", meta=["user"], as_text=["user"])
    return users


def copies_in_file():
    content = b"".join(path.read_bytes() for path in Path().glob("notes.db*"))
    return Counter(re.findall(rb"(?=([1-9]{14}))", content))


def test_no_id_or_metadata_of_a_removed_record_is_left(rewritten):
    rng, stale, removals = random.Random(2), 0, 24
    with Store.create("notes.db", order=1) as store:
        users = add_records(store, rng, [digits(rng) for _ in range(10_000)])
        for number in range(removals):
            if number % 4 == 0:
                users |= add_records(store, rng, [digits(rng) for _ in range(1000)])
                store.close()  # So that no old page in the WAL is taken for a stale copy.
                copies, store = copies_in_file(), Store.open("notes.db")
                key = max(users, key=lambda key: copies[key.encode()])
                stale += copies[key.encode()] > 2  # An id is in the table and in its index.
            else:
                key = rng.choice(list(users))
            gone = [key, users.pop(key)]
            if number % 3 == 0:
                gone += add_records(store, rng, [key]).values()
            assert store.remove(where=f"id = {key}").documents == 1
            assert left_of(gone) == []
        store.check()
        store.close()
    assert stale > 1
    assert rewritten.count("ngramstore_document_rows") < removals / 2


def test_no_name_that_a_removed_file_ever_had_is_left(rewritten):
    rng, folder = random.Random(3), Path("texts")
    folder.mkdir()
    with Store.create("notes.db", order=1) as store:
        store.ingest([[f"w{number}" for number in range(10_000)]])
    # A name is there as a name and as a path, each with an index. How soon a stale copy joins
    # those depends on the length of the folder's path.
    names, copies = [], Counter()
    while len(names) < 3000 or copies[names[0].encode()] <= 4:
        assert len(names) < 30_000
        files = [folder / digits(rng) for _ in range(300)]
        for file in files:
            file.write_text(" ".join(rng.choices(string.ascii_lowercase, k=30)))
        with Store.open("notes.db") as store:
            store.ingest_files(files)
        copies = copies_in_file()
        names += [file.name for file in files]
        names.sort(key=lambda name: -copies[name.encode()])
    with Store.open("notes.db") as store:
        for name in names[:6]:
            moved = (folder / name).rename(folder / digits(rng))
            assert store.ingest_files(moved).moved
            store.remove(moved)
            assert left_of([name, moved.name]) == []
    assert 0 < rewritten.count("source_records") < 6

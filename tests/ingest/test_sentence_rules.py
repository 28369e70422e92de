"""Each file's own rule for sentences, and what a report says of labels."""

import textwrap

import pytest
from support import all_counts, sql, write

from ngramstore import Store

SENTENCES = [
    "The small boat left the old harbour at dawn, while the town was still asleep.",
    "Nobody saw it go, and nobody thought to ask about it until the evening.",
    "It came back in the spring with a new sail and a crew of two.",
]
WRAPPED = textwrap.fill(" ".join(SENTENCES), 40) + "\n"
LINES = "the boat left\nit came back\n"


@pytest.fixture
def words():
    with Store.create("w.db", order=2) as store:
        yield store


def rules(store):
    return {source.name: source.sentence_rule for source in store.sources()}


def test_the_rule_is_decided_recorded_and_reported(words):
    report = words.ingest_files([write("novel.txt", WRAPPED), write("lines.txt", LINES)])
    assert (report.prose, report.sentences) == (["novel.txt"], 5)
    assert rules(words) == {"novel.txt": "prose", "lines.txt": "lines"}
    assert words.ingest_files("novel.txt", sentences="prose").unchanged == ["novel.txt"]
    assert words.ingest_files("novel.txt", sentences="lines").sentences == WRAPPED.count("\n")
    words.ingest_files(write("novel.txt", WRAPPED.replace("small", "red")))
    assert rules(words)["novel.txt"] == "lines"
    assert words.ingest_files("novel.txt", sentences="auto").sentences == 3


@pytest.mark.parametrize(
    ("first", "more", "rule"),
    [
        (WRAPPED, LINES * 200, "prose"),
        (LINES, WRAPPED * 50, "lines"),
        ("", WRAPPED, "prose"),
        ("A title\n\n", WRAPPED, "prose"),
    ],
    ids=range(4),
)
def test_a_growing_file_keeps_its_rule_once_that_has_mattered(words, first, more, rule):
    words.ingest_files(write("diary.txt", first))
    assert words.ingest_files(write("diary.txt", first + more)).appended == ["diary.txt"]
    assert rules(words) == {"diary.txt": rule}
    with Store.create(":memory:", order=2, sentences=rule) as fresh:
        fresh.ingest_files("diary.txt")
        assert all_counts(words) == all_counts(fresh)


def test_a_source_of_an_older_format_is_read_as_it_was():
    with Store.create("old.db", order=2, tokenizer="whitespace") as store:
        store.ingest_files(write("a.html", "<p>a b</p>\n"), format="text")
    sql(
        "old.db",
        "UPDATE source_records SET format = NULL, sentence_rule = NULL, read_options = NULL",
    )
    with Store.open("old.db") as store:
        for text in ("<p>a b</p>\n<p>a c</p>\n", "<p>a c</p>\n<p>a b</p>\n"):
            store.ingest_files(write("a.html", text))
            assert (store.count("<p>a"), store.count("a")) == (2, 0)
        store.ingest_files("a.html", format="html")
        assert (store.count("<p>a"), store.count("a")) == (0, 2)


def test_named_folders_give_their_names_as_labels(store):
    write("a/1.txt", "x"), write("b/2.txt", "y")
    store.ingest_files(["a", "b/"], label_folders=True)
    assert [source.corpus for source in store.sources()] == ["a", "b"]


@pytest.mark.slow
def test_a_new_label_is_reported(cli, store):
    store.ingest_files(write("a.txt", "x"))
    said = cli("ingest", "s.db", "a.txt", "--corpus", "news")
    assert "new label: a.txt" in said and "Skipped" not in said
    assert store.ingest_files("a.txt", corpus="news").relabelled == []

"""Models and commands read a file as ingest does."""

import csv
import io
import json
import textwrap
import zipfile
from pathlib import Path

import pytest
from pytest import approx
from support import all_counts, write

from ngramstore import InputError, KneserNey, OptionError, Store, read_lines

PARAGRAPHS = [
    ["The boat left the harbour at dawn, and nobody saw it go.", "Mr. Lee rowed all of the day."],
    ["The gulls came back to the harbour before the boat did.", "It rained.", "They ate the fish."],
]
SENTENCES = [sentence for paragraph in PARAGRAPHS for sentence in paragraph]
JOINED = list(map(" ".join, PARAGRAPHS))


def as_csv(texts):
    table = io.StringIO()
    csv.writer(table).writerows([("id", "text"), *enumerate(texts)])
    return table.getvalue()


def as_jsonl(texts):
    return "".join(json.dumps({"id": n, "text": text}) + "\n" for n, text in enumerate(texts))


FILES = {
    "lines.txt": ("\n".join(SENTENCES), {}),
    "paragraphs.txt": ("\n".join(JOINED), {}),
    "wrapped.txt": ("\n\n".join(textwrap.fill(text, 36) for text in JOINED), {}),
    "narrow.txt": ("\n\n".join(text.replace(" ", "\n") for text in JOINED), {"sentences": "prose"}),
    "ids.txt": ("".join(f"u-{n} {s}\n" for n, s in enumerate(SENTENCES)), {"skip_ids": True}),
    "a.csv": (as_csv(JOINED), {"field": "text"}),
    "a.jsonl": (as_jsonl(JOINED), {"field": "text"}),
    "b.jsonl": (as_jsonl(f"<p>{text}</p>" for text in JOINED), {"field": "text", "strip": "html"}),
    "a.html": ("".join(f"<p>{text}</p>" for text in JOINED), {}),
    "a.dat": ("\n\n".join(f"*{text}*" for text in JOINED), {"format": "markdown"}),
    "wide.txt": ("\n".join(SENTENCES).encode("utf-16-le"), {"encoding": "utf-16-le"}),
}


@pytest.fixture
def model():
    with Store.create("m.db") as store:
        store.ingest(SENTENCES)
        yield KneserNey(store)


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
def test_perplexity_is_that_of_the_sentences_that_ingest_finds(model, name):
    content, options = FILES[name]
    wanted, store = model.evaluate(SENTENCES), Store.create(":memory:")
    store.ingest_files(write(name, content), **options)
    assert all_counts(store) == all_counts(Store.open("m.db"))
    for scorer in (model, model.freeze()):
        for tokenizer in (None, model.tokenizer):
            found = scorer.evaluate(read_lines(name, tokenizer=tokenizer, **options))
            assert (found.sentences, found.tokens) == (wanted.sentences, wanted.tokens)
            assert found.logprob == approx(wanted.logprob)


@pytest.mark.slow
@pytest.mark.parametrize("made_with", ["auto", "lines", "prose"])
@pytest.mark.parametrize("asked", [None, "auto", "lines", "prose"])
def test_the_option_outranks_the_store_as_in_ingest(made_with, asked):
    for name in ("wrapped.txt", "a.csv", "a.html"):
        content, options = FILES[name]
        store = Store.create(":memory:", sentences=made_with)
        report = store.ingest_files(write(name, content), sentences=asked, **options)
        model = KneserNey(store)
        texts = read_lines(name, sentences=asked, tokenizer=model.tokenizer, **options)
        assert model.evaluate(texts).sentences == report.sentences


def test_each_file_of_a_folder_or_archive_is_told_alone(model):
    Path("in").mkdir()
    with zipfile.ZipFile("in.zip", "w") as archive:
        for name in ("lines.txt", "wrapped.txt", "a.jsonl", "a.html"):
            archive.write(write(f"in/{name}", FILES[name][0]))
    Store.create("in/other.db").close()
    for path in ("in", "in.zip"):
        found = model.evaluate(read_lines(path, field="text", exclude="*.html"))
        assert found.logprob == approx(3 * model.evaluate(SENTENCES).logprob)


def test_records_without_text_keep_their_places():
    write("a.jsonl", '{"text": "a"}\n{"text": ""}\n{"other": 1}\n{"text": ["b", "c"]}\n')
    with pytest.warns(UserWarning, match="no field 'text': 1"):
        assert list(read_lines("a.jsonl", field="text")) == ["a", "", "", ["b", "c"]]


def test_syntax_is_never_scored_unasked():
    with pytest.raises(InputError, match=r"--field.*'id', 'text'"):
        list(read_lines(write("a.jsonl", as_jsonl(["a"]))))
    assert list(read_lines("a.jsonl", format="text")) == ['{"id": 0, "text": "a"}']
    with pytest.raises(OptionError, match="applies to no file"):
        list(read_lines(write("a.txt", "a b\n"), field="text"))


@pytest.mark.slow
def test_the_commands_take_the_options(cli, model):
    def ask(*arguments, **options):
        return json.loads(cli(*arguments, "--json", **options))

    for name in ("a.csv", "lines.txt", "wrapped.txt", "paragraphs.txt"):
        write(name, FILES[name][0])
    field, wanted = ("--field", "text"), approx(model.evaluate(SENTENCES).perplexity)
    piped = as_jsonl(JOINED).encode()
    assert ask("perplexity", "m.db", "-", *field, stdin=piped)["perplexity"] == wanted
    assert ask("tune", "m.db", "a.csv", *field)["before"]["perplexity"] == wanted
    mle = "--model", "mle", "--order", 1
    (row,) = ask("compare", "m.db", "lines.txt", "--dev", "a.csv", *field, *mle)
    assert row["sentences"] == len(SENTENCES)
    by_paragraph = [model.score_many(paragraph).sum() for paragraph in PARAGRAPHS]
    assert ask("score", "m.db", "a.csv", *field) == approx(by_paragraph)
    assert ask("score", "m.db", "paragraphs.txt") == approx(by_paragraph)
    assert ask("score", "m.db", "wrapped.txt") == approx(model.score_many(SENTENCES))
    guesses = b"The boat left at dawn.\nthe boat left at dorm\nthe boot left at dawn\nthe boat lift"
    assert len(ask("score", "m.db", "-", stdin=guesses)) == 4

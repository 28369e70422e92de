import csv
import gzip
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pytest import approx
from support import memory_store, write, zipf_corpus

from ngramstore import (
    Cached,
    FrozenModel,
    InputError,
    KneserNey,
    OptionError,
    Store,
    score_file,
    select,
)

TEXTS = ["w0 w1\nw2 zebra", "", None, 'w1, "w2"\n\n w0 w0\r\n', " \n ", "w3"]
NAMES = ["logprob", "tokens", "unknown", "perplexity"]


@pytest.fixture(scope="module")
def live():
    return KneserNey(memory_store(zipf_corpus(1, 300, 40), 3, tokenizer="words"))


@pytest.fixture(scope="module")
def model(live):
    return live.freeze()


def figures(model, texts):
    """By `evaluate`, a document at a time."""
    found = [model.evaluate([text]) if text and text.strip() else None for text in texts]
    return [[getattr(one, name) for name in NAMES] if one else [0, 0, 0, None] for one in found]


def rows(scores):
    return [
        [*row[:3], row[3] if row[1] else None] for row in zip(*vars(scores).values(), strict=True)
    ]


def alike(expected):
    return [approx(row) for row in expected]


def test_documents_are_scored_apart_and_as_evaluate_reads_them(live, model):
    texts = [*TEXTS, "W1 w2 w0 was here. Then w1\nw2 came and went, as w0 had. It w1.", "w0 w0 w0"]
    for one in live, model, Cached(live):
        scores = one.score_documents(iter(texts))
        assert rows(scores) == alike(figures(one, texts))
        assert np.isnan(scores.perplexity[1:3]).all() and scores.tokens.dtype == np.int64
        assert len(one.score_documents([])) == 0


@pytest.mark.parametrize(
    "column",
    [
        lambda texts: pd.Series(texts, index=range(9, 3, -1)),
        lambda texts: pd.Series(texts, dtype="string"),
        lambda texts: pd.Series(texts, dtype="category"),
        lambda texts: np.array(texts, object),
        lambda texts: pa.array(texts),
        lambda texts: pa.chunked_array([texts[:2], texts[2:]], pa.large_string()),
        lambda texts: pytest.importorskip("polars").Series(texts),
    ],
)
def test_columns_of_data_frames(model, column):
    assert rows(model.score_documents(column(TEXTS))) == alike(figures(model, TEXTS))


def test_a_whole_table_is_refused_and_broken_characters_are_not(live, model):
    for table in pd.DataFrame({"text": TEXTS}), pa.table({"text": TEXTS}):
        with pytest.raises(InputError, match="one column"):
            model.score_documents(table)
    for one in live, model:
        found = one.score_documents(["w1\0w2", "w1 \ud83d"])
        assert rows(found) == alike(figures(one, ["w1 w2", "w1 \ufffd"]))


def test_json_lines_keep_their_own_text(model):
    lines = [json.dumps({"id": 1e300, "in": {"text": text}}) for text in TEXTS] + [
        '{"n":1.50}',
        "{ }",
    ]
    write("in.jsonl", "\ufeff" + "\r\n\r\n".join(lines))
    assert score_file(model, "in.jsonl", "out.jsonl.gz", field="in.text").written == 8
    written = gzip.decompress(Path("out.jsonl.gz").read_bytes()).decode().splitlines()
    assert all(new.startswith(old[:-1].strip()) for old, new in zip(lines, written, strict=True))
    found = [[json.loads(line)[name] for name in NAMES] for line in written]
    assert found == alike(figures(model, [*TEXTS, None, None]))


@pytest.mark.parametrize("separator", ",;\t")
def test_tables(model, separator):
    frame = pd.DataFrame({"id": [f"00{n}" for n in range(6)], "Text": TEXTS, "note": "a, b"})
    frame.to_csv("in.csv", index=False, sep=separator, encoding="utf-8-sig", lineterminator="\r\n")
    score_file(model, "in.csv", "out.csv", field="text", prefix="lm_")
    found = pd.read_csv("out.csv", sep=separator, dtype={"id": str})
    assert list(found) == [*frame, *(f"lm_{name}" for name in NAMES)]
    assert found[["id", "note"]].equals(frame[["id", "note"]])
    assert found.iloc[:, 3:].to_numpy() == approx(
        np.array(figures(model, TEXTS), float), nan_ok=True
    )


@pytest.mark.parametrize(
    ("table", "cells"),
    [
        ("text\nw1, w2\n", [["text"], ["w1, w2"]]),
        (
            "id,text,note\n1,w1\n2,w2,a,,\n",
            [["id", "text", "note"], ["1", "w1", ""], ["2", "w2", "a"]],
        ),
    ],
)
def test_uneven_rows_get_their_figures_in_the_right_columns(model, table, cells):
    score_file(model, write("in.csv", table), "out.csv", field="text")
    assert [row[:-4] for row in csv.reader(Path("out.csv").read_text().splitlines())] == cells


def test_parquet_keeps_its_types(model):
    table = pa.table({"id": pa.array(range(6), pa.int8()), "text": TEXTS, "tags": [["a"]] * 6})
    pq.write_table(table, "in.parquet", row_group_size=4)
    score_file(model, "in.parquet", "out.parquet", field="text")
    found = pq.read_table("out.parquet")
    assert found.drop_columns(NAMES) == pq.read_table("in.parquet")
    assert [list(row.values()) for row in found.select(NAMES).to_pylist()] == alike(
        figures(model, TEXTS)
    )
    for limit, ids in (1e9, [0, 3, 5]), (1, []):
        select(model, "in.parquet", "kept.parquet", field="text", max_perplexity=limit)
        assert pq.read_table("kept.parquet")["id"].to_pylist() == ids


@pytest.mark.parametrize(
    ("content", "output", "message"),
    [
        ('{"text": "a"}\n{"text": "a", "tokens": ["a"]}', "out.jsonl", "--prefix"),
        ('{"text": "a"}\n{"text": ', "out.jsonl", "line 2"),
        ('{"body": "a"}', "out.jsonl", "'body'"),
        ('{"text": "a"}', "out.csv", "keep their format"),
        ('{"text": "a"}', "in.jsonl", "also an input"),
    ],
)
def test_nothing_is_written_after_an_error(model, content, output, message):
    with pytest.raises((InputError, OptionError), match=message):
        score_file(model, write("in.jsonl", content), output, field="text")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("in.jsonl", content)]


def test_selecting_by_perplexity(model):
    lines = [" ".join(words) for words in zipf_corpus(3, 40, 60)]
    ranked = sorted(lines, key=lambda line: model.evaluate([line]).perplexity)
    write("in.txt", "\n".join(["", *lines]))
    limit = model.evaluate([ranked[9]]).perplexity * 1.000001
    choices = [
        {"best": 10},
        {"best": 0.25},
        {"max_perplexity": limit, "best": 30},
        {"max_perplexity": limit},
    ]
    for choice in choices:
        select(model, "in.txt", "out.txt", **choice)
        assert Path("out.txt").read_text().splitlines() == [
            one for one in lines if one in ranked[:10]
        ]
    assert select(model, "in.txt", "out.txt", best=1.0).written == 40
    for choice in {}, {"best": 0}, {"best": 1.5}, {"max_perplexity": math.nan}:
        with pytest.raises(OptionError):
            select(model, "in.txt", "out.txt", **choice)


def test_moore_lewis_prefers_the_domain_to_the_merely_easy_and_to_nonsense():
    domain = ["the dose was raised", "the patient was stable", "a dose was given", "it is so"]
    general = [*domain, *["it is so"] * 200, *map(" ".join, zipf_corpus(1, 2000, 2000))]
    near, far = (KneserNey(memory_store(text)) for text in (domain, general))
    write("in.txt", "it is so\nqq zz xx yy\nthe dose was stable\nw1 w0 w3\n")
    for choice in {"best": 1}, {}:
        select(near, "in.txt", "out.txt", against=far, **choice)
        assert Path("out.txt").read_text() == "the dose was stable\n"


@pytest.mark.slow
def test_a_long_file_is_shared_among_processes(model):
    model.save("m.frozen")
    texts = [" ".join(words) for words in zipf_corpus(4, 180)]
    write(
        "in.jsonl",
        "\n".join(json.dumps({"text": text, "rest": "x" * 100_000}) for text in texts * 2),
    )
    score_file(FrozenModel.load("m.frozen"), "in.jsonl", "out.jsonl", field="text", workers=2)
    found = [json.loads(line)["logprob"] for line in Path("out.jsonl").read_text().splitlines()]
    assert found == approx(list(model.score_many(texts * 2)))


@pytest.mark.slow
def test_the_commands(cli):
    with Store.create("m.db") as store:
        store.ingest(["the cat sat", "the dog sat"])
    records = b'{"text": "<p>the cat sat</p>"}\n{"text": "sat sat the"}\n'
    reading = "-", "--field", "text", "--strip", "html"
    scored = cli("score", "m.db", *reading, "--output", "-", stdin=records)
    assert [json.loads(line)["tokens"] for line in scored.splitlines()] == [4, 4]
    kept = cli("select", "m.db", *reading, "--max-perplexity", 4, stdin=records)
    assert kept.encode() == records.splitlines(keepends=True)[0]
    assert "read twice" in cli("select", "m.db", *reading, "--best", "50%", stdin=records, status=1)

"""JSON Lines, CSV, TSV and Parquet."""

import gzip
import io

import pytest
from support import T_BIGRAMS, all_counts, memory_store, write

from ngramstore import InputError

JSON_LINES = '{"id": 1, "text": "a b"}\n{"id": 2, "text": "a c"}\n'
TABLE = "id,text\n1,a b\n2,a c\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content", "field"),
    [
        ("t.jsonl", JSON_LINES, "text"),
        ("t.txt", JSON_LINES, "text"),
        ("t.JSONL.gz", gzip.compress(JSON_LINES.encode()), "text"),
        ("t.jsonl", "\ufeff\r\n" + JSON_LINES.replace("\n", "\r\n\r\n"), "TEXT"),
        ("t.jsonl", '{"m": {"t": "a b\\na c"}}\n{"m": {"t": null}}\n{"m": null}', "m.t"),
        ("t.jsonl", '{"text": ["a", "b"]}\n{"text": ["a", "c"]}', "text"),
        ("t.json", '[\n {\n  "text": "a b"\n },\n {"text": "a c"}\n]\n', "text"),
        ("t.json", '[{"text": "a b"}, {"text": "a c"}]', "text"),
        ("t.jsonl", f"```json\n// Exported\n{JSON_LINES}```\n", "text"),
        ("t.csv", "```csv\ntext\na b\na c\n```\n", "text"),
        ("t.csv", TABLE, "text"),
        ("t.txt", TABLE.replace(",", "\t"), "text"),
        ("t.csv", "\ufeffsep=;\r\nId; Text \r\n1;a b\r\n;\r\n\r\n2;a c", "text"),
        ("t.csv", 'My export,\n\nid,text\n1,"a b\na c"\nid,text\n', "text"),
        ("t.csv", "Text\n\nid,text\n1,a b\n2,a c\n", "text"),
        ("t.csv", 'text\na b\n"a c"\n', "text"),
        ("t.csv", "1,a b\n2,a c\n", "2"),
        ("t.tsv", 'note\ttext\n"open\ta b\nshut"\ta c\n', "text"),
        ("t.tsv", 'note\ttext\n"Hi," he said\ta b\nx\t"a c"\n', "text"),
    ],
)
def test_ways_of_saving_one_text(store, name, content, field):
    store.ingest_files(write(name, content), field=field)
    assert dict(store.ngrams(2)) == T_BIGRAMS
    assert store.ingest_files(name).unchanged == [name]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content", "field", "message"),
    [
        ("t.jsonl", JSON_LINES, None, r"t\.jsonl, line 1: this is JSON.*--field.*'id', 'text'"),
        ("t.txt", JSON_LINES, None, "this is JSON"),
        ("t.csv", TABLE, None, r"this is a table.*'id', 'text'"),
        ("t.txt", TABLE, None, "this is a table"),
        ("t.jsonl", JSON_LINES, "body", "no field is named 'body'"),
        ("t.csv", TABLE, "body", "no field is named 'body'"),
        ("t.jsonl", JSON_LINES + '{"text": "cut', "text", "line 3: not valid JSON"),
        ("t.jsonl", JSON_LINES + "[" * 100_000, "text", "line 3: not valid JSON"),
        ("t.jsonl", JSON_LINES + '{"text": {"a": 1}}', "text", "line 3: The field holds dict"),
        ("t.jsonl", JSON_LINES + '{"text": "\\u0000"}', "text", "line 3: .*NUL"),
        ("t.jsonl", '{"text": ["A whole long sentence."]}', "text", "taken as tokens"),
        ("t.csv", TABLE + "3,one, two\n", "text", "line 4: .* 2 columns, but this row has 3"),
        ("t.csv", TABLE + '3,"open\n4,d\n', "text", "line 4: the quoting is broken"),
        ("t.csv", "text,text\na,b\n", "text", "2 columns are named"),
        ("t.parquet", "not parquet", "text", "Cannot read t.parquet as Parquet"),
    ],
    ids=range(15),
)
def test_a_refusal_changes_nothing(store_t, name, content, field, message):
    with pytest.raises(InputError, match=message):
        store_t.ingest_files([write("good.txt", "fine"), write(name, content)], field=field)
    assert (dict(store_t.ngrams(2)), store_t.sources()) == (T_BIGRAMS, [])


def test_a_folder_of_several_formats(store):
    write("docs/a.txt", "Some text, and text\n")
    store.sync("docs")
    write("docs/b.jsonl", JSON_LINES + '{"id": 3}')
    write("docs/c.csv", "text\n" + "x" * 200_000 + ", y\n")
    report = store.sync("docs", field="text")
    assert (len(report.unchanged), report.tokens) == (1, 6)
    assert "no field 'text': 1" in report.notes[0]


def test_another_field_or_format_replaces_the_text(store):
    store.ingest_files(write("t.csv", TABLE), format="text")
    assert store.count("id,text") == 1
    store.ingest_files("t.csv", field="text")
    assert store.ingest_files("t.csv", field="id").replaced == ["t.csv"]
    assert all_counts(store) == all_counts(memory_store(["1", "2"]))


@pytest.mark.slow
def test_standard_input(cli, store):
    assert "--field" in cli("ingest", "s.db", "-", stdin=JSON_LINES.encode(), status=1)
    for content in (JSON_LINES, TABLE):
        cli("ingest", "s.db", "-", "--field", "text", stdin=content.encode())
    assert dict(store.ngrams(2)) == {ngram: 2 * count for ngram, count in T_BIGRAMS.items()}


@pytest.mark.parametrize("name", ["t.parquet", "t.bin"])
def test_parquet(store, name):
    pyarrow, parquet = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet"])
    columns = {
        "id": [1, 2, 3],
        "Text": ["a b", None, "a c"],
        "more": [{"tokens": ["a", "b"]}, None, {"tokens": ["a", "c"]}],
    }
    parquet.write_table(pyarrow.table(columns), content := io.BytesIO())
    write(name, content.getvalue())
    for field, message in [(None, "'id', 'Text'"), ("id", "row 1: .*int"), ("more.x", "'tokens'")]:
        with pytest.raises(InputError, match=message):
            store.ingest_files(name, field=field)
    for field in ("text", "more.tokens"):
        store.ingest_files(name, field=field)
        assert dict(store.ngrams(2)) == T_BIGRAMS

"""`split` keeps records whole."""

import csv
import datetime
import gzip
import io
import json
import textwrap
from pathlib import Path

import pytest
from support import write

from ngramstore import InputError, split_file

ROWS = [[str(n), f'Line one of {n},\n\nand "two".', "ab"[n % 2]] for n in range(20)]
HEADER = ["number", "body", "label"]
OBJECTS = [{"text": f"boat {n}", "size": n / 10, "tags": [n]} for n in range(20)]


def table(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def gathered(parts, read, above=()):
    """The records of all the parts, each of which must start with the rows `above`."""
    found = []
    for path, size in parts.items():
        records = list(read(path))
        assert records[: len(above)] == list(above)
        assert len(records) - len(above) == size
        found += records[len(above) :]
    assert list(parts.values()) == [16, 2, 2]
    return sorted(found, key=str)


@pytest.mark.parametrize("field", [None, "body"])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("above", [[HEADER], [["Boats of 2024"], HEADER]])
def test_a_table_keeps_its_cells_and_its_header(field, delimiter, above):
    content = "\ufeff" + table([*above, *ROWS[:9], [], HEADER, *ROWS[9:]], delimiter)
    parts = split_file(write("t.csv.gz", gzip.compress(content.encode())), field=field)
    assert [path.name for path in parts] == ["t.train.csv", "t.dev.csv", "t.test.csv"]

    def read(path):
        return csv.reader(io.StringIO(path.read_text("utf-8")), delimiter=delimiter)

    assert gathered(parts, read, above) == sorted(ROWS, key=str)


@pytest.mark.parametrize(
    ("above", "row", "field"),
    [
        ([], "{n},The boat left.", None),
        ([], "ham,see you at {n}", None),
        ([], "u{n},boats", "2"),
        (["review"], "Good, but boat {n}", None),
        (["review"], "Good, but boat {n}", "review"),
    ],
)
def test_no_record_is_taken_for_a_header(above, row, field):
    rows = [row.format(n=n) for n in range(20)]
    parts = split_file(write("t.csv", "\n".join([*above, *rows])), field=field)
    assert gathered(parts, lambda path: path.read_text().splitlines(), above) == sorted(rows)


def test_json_keeps_its_form():
    wanted = sorted(OBJECTS, key=str)
    parts = split_file(write("a.json", json.dumps(OBJECTS, indent=2)))
    assert gathered(parts, lambda path: json.loads(path.read_text())) == wanted
    parts = split_file(write("b.jsonl", "\n\n".join(map(json.dumps, OBJECTS))), field="text")
    assert gathered(parts, lambda path: map(json.loads, path.read_text().splitlines())) == wanted
    with pytest.raises(InputError, match="no field is named 'body'"):
        split_file("b.jsonl", field="body", prefix="c")


def test_parquet_keeps_its_columns():
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(arrow.Table.from_pylist(OBJECTS), "a.parquet", row_group_size=7)
    found = gathered(split_file("a.parquet"), lambda path: parquet.read_table(path).to_pylist())
    assert found == sorted(OBJECTS, key=str)


def test_a_workbook_keeps_its_values_and_gains_no_formula():
    openpyxl = pytest.importorskip("openpyxl")
    rows = [(n, f"=boat {n}", datetime.datetime(2024, 1, n + 1)) for n in range(20)]
    book = openpyxl.Workbook()
    for row in [HEADER, *rows]:
        book.active.append(row)
    for cell in book.active["B"]:
        cell.data_type = "s"
    book.save("a.xlsx")

    def read(path):
        return openpyxl.load_workbook(path, data_only=True).active.values

    assert gathered(split_file("a.xlsx"), read, [tuple(HEADER)]) == sorted(rows, key=str)


def test_conllu_keeps_its_sentences():
    rest = "\t_" * 8
    blocks = [f"# sent_id = {n}\n1\tboat{rest}\n2\t{n}{rest}" for n in range(20)]
    parts = split_file(write("a.conllu", "\n\n".join(blocks)))
    assert gathered(parts, lambda path: path.read_text().split("\n\n")[:-1]) == sorted(blocks)


def test_prose_is_dealt_by_sentence_and_ids_stay():
    def lines(path):
        return path.read_text().splitlines()

    sentences = [f"The boat of Mr. Lee left on day {n} of the year." for n in range(20)]
    write("a.txt", textwrap.fill(" ".join(sentences), 60))
    write("b.html", f"<p>{' '.join(sentences)}</p>")
    for name in ("a.txt", "b.html"):
        assert gathered(split_file(name), lines) == sorted(sentences)
    spoken = [f"u-{n} Yes. The boat left. It did" for n in range(20)]
    parts = split_file(write("c.txt", "\n".join(spoken)), skip_ids=True)
    assert gathered(parts, lines) == sorted(spoken)


@pytest.mark.slow
def test_the_command_splits_a_pipe(cli):
    content = table([HEADER, *ROWS]).encode()
    shown = cli("split", "-", "--prefix", "p", "--field", "body", stdin=content)
    assert "p.train.csv: 16 records" in shown
    assert Path("p.dev.csv").read_text().startswith("number,body,label\n")

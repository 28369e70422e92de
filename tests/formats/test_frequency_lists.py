"""Frequency lists as people publish them, and counts as a table."""

import csv
from pathlib import Path

import pytest
from support import all_counts, memory_store, write

from ngramstore import InputError, OptionError

WANTED = {("the",): 1900, ("of",): 500, ("cat",): 7}


def imported(content, **options):
    store = memory_store([], 3)
    store.import_counts(write("list.txt", content), **options)
    return all_counts(store)


LISTS = {
    "leipzig": "101\tthe\t1900\n102\tof\t500\n105\tcat\t7\n",
    "old leipzig": "1\tthe\tThe\t1900\n2\tof\tof\t500\n3\tcat\tcat\t7\n",
    "wordfrequency": "* From a corpus\n\nrank\tlemma\tPoS\tfreq\tperMil\trange\n"
    "1\tthe\ta\t1900\t50.5\t9\n2\tof\ti\t500\t13.1\t9\n3\tcat\tn\t7\t0.2\t2\n",
    "ranks and spaces": "   1. the 1900\n   2. of 500\n   3. cat 7\n",
    "csv": "ngram,freq\nthe,1900\nof,500\ncat,7\n",
    "count first": 'Frequency;Word\r\n"1900";"the"\r\n500;of\r\n7;cat\r\n;\r\n',
    "pandas": ",word,count,share\n0,the,1900.0,0.7\n1,of,500.0,0.2\n2,cat,7.0,0.1\n",
    "r": '"word" "n"\n'.replace(" ", "\t") + '"1"\t"the"\t1900\n"2"\t"of"\t500\n"3"\t"cat"\t7\n',
    "no header": "the,1900\nof,500\ncat,7",
    "typed": "the, 1,900\nof, 500\ncat, 7\n",
    "colons": "the: 1900\nof: 500\ncat: 7\n",
    "uniq": "   1900 the\n    500 of\n     31 \n      7 cat\n",
    "uniq, trimmed": "1900 the\n500 of\n7 cat\n",
    "comments": "# made in 2024\nthe\t1900\n# part 2\nof\t500\ncat\t7\n#end\n",
    "comments and spaces": "# the top 3\n# of a corpus\nthe 1,900\nof 500\ncat 7\n",
    "header and spaces": "Word Count\nthe 1900\nof 500\ncat 7\n",
    "title": "Words of 2024\n\nthe\t1900\nof\t500\ncat\t7\n",
    "total": "the\t1900\nof\t500\ncat\t7\nTotal\t2407\n",
    "total first": "word,count\nTOTAL,2407\nthe,1900\nof,500\ncat,7\n",
    "total of more": 'word,count\nthe,"1,900"\nof,500\ncat,7\nGrand Total,"9,000"\n',
    "total as a rank": "1\tthe\t1900\n2\tof\t500\n3\tcat\t7\nTotal\t\t2407\n",
    "spaced thousands": "the\t1 900\nof\t500\ncat\t7\n",
    "shares": "the\t1900\t78.9%\nof\t500\t20.8%\ncat\t7\t0.3%\n",
    "antconc": "#Word Types: 3\n#Word Tokens: 2407\n1\t1900\tthe\t\n2\t500\tof\t\n3\t7\tcat\t\n",
    "quoted tabs": '"1"\t"the"\t"1900"\n"2"\t"of"\t"500"\n"3"\t"cat"\t"7"\n',
    "quoted words": '"the"\t1900\n"of"\t500\n"cat"\t7\n',
    "dashes": "the - 1900\nof - 500\ncat - 7\n",
    "all quoted": '"","word","n"\n"1","the",1900\n"2","of",500\n"3","cat",7\n',
    "markdown": "| Word | Count |\n|---|--:|\n| the | 1900 |\n| of | 500 |\n| cat | 7 |\n",
    "other language": "Слово\tЧастота\nthe\t1900\nof\t500\ncat\t7\n",
    "json": '{\n  "the": 1900,\n  "of": 500,\n  "cat": 7\n}\n',
    "json pairs": '[["the", 1900], ["of", 500], ["cat", 7]]',
    "json records": '[{"ngram": ["the"], "count": 1900}, {"count": 500, "ngram": ["of"]},\n'
    '{"ngram": ["cat"], "count": 7}]',
    "joined": "word,count\nthe,1900\n\ufeffword,count\nof,500\ncat,7\n",
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", LISTS)
def test_a_list_gives_its_counts(kind):
    assert imported(LISTS[kind]) == WANTED


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "ngram", "count"),
    [
        ("101\tthe\t900\n", "the", 900),
        ("the, 90\n", "the", 90),
        ("the,\t90\n", "the,", 90),
        ("the, 9\nof 5\ncat 3\n", "the,", 9),
        ("101 the\t900\n102 of\t5\n", "101 the", 900),
        ("1990\t55\n1991\t4\n", "1990", 55),
        ("     12 1990\n      3 1991\n", "1990", 12),
        ("     12 route 66\n      3 red fox\n", "route 66", 12),
        ("# of\t3\n#\t4\n", "# of", 3),
        ("#tag 3\ncat 4\n", "#tag", 3),
        ("word\t5\ncount\t4\n", "word", 5),
        ("total\t90\ncost\t5\nsum\t2\n", "total", 90),
        ("the\t90\nof\t5\nTotal\t2\n", "Total", 2),
        ('1\t"\t90\n2\t,\t80\n', '"', 90),
        ('{"\\"a;\\"": 3, "\'-": 2}', '"a;"', 3),
        ('{"-": 3, "\'-": 2}', "'-", 2),
        ('{"word": 3, "count": 2}', "word", 3),
        ("the,90\n,,80\nof,7\n", ",", 80),
        ("w1,w2,count\nred,fox,4\nred,,9\n", "red fox", 4),
        ("40\tred\tfox\n9\tred\then\n", "red fox", 40),
        ("the;1.234.567\nof;1.234\n", "of", 1234),
    ],
)
def test_words_that_look_like_something_else_are_words(content, ngram, count):
    assert imported(content)[tuple(ngram.split())] == count


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "format", "count"),
    [
        ("the\t1.900\nof\t500\n", "word-count", 1900),
        ("the\t190\t12\nof\t500\t9\n", "word-count", 190),
        ("the,190,12\nof,50,9\n", "word-count", 190),
        ("900\tthe\t1\n500\tof\t2\n", "count-word", 900),
        ("1 the\n2 of\n3 cat\n", "count-word", 1),
        ("7 the 900\n3 of 500\n", "rank-word-count", 900),
        ("1\tthe\tDET\t900\n2\tof\tADP\t500\n", "rank-word-count", 900),
        ("the\tDET\t900\nof\tADP\t500\n", "word-count", 900),
        ("n/a\tthe\t900\n2\tof\t500\n3\tcat\t7\n", "rank-word-count", 900),
        ("word,news,fiction\nthe,9,4\n", "word-count", 9),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(content, format, count):
    with pytest.raises(InputError, match=f"line [12]: .*--format .*{format}"):
        imported(content)
    assert imported(content, format=format)["the",] == count


@pytest.mark.parametrize(
    "content",
    ["a\tx\nb\t3\n", "a\t1.5\nb\t3\nc\t4\n", "a\t-1\nb\t3\n", "a\nb\t3\n", "a,1,234\nb,3\nc,4\n"],
)
def test_a_bad_first_row_is_no_title(content):
    with pytest.raises(InputError, match="line 1: "):
        imported(content)


def test_the_end_of_a_long_list_is_read_as_its_start_is(store):
    rows = "".join(f"w{n}\t2\n" for n in range(20_000))
    content = f"Some words\n{rows}# the rest\nthe\t1,000\nTotal\t41,000\n"
    report = store.import_counts(write("l.txt", content))
    assert (store.count("the"), store.count("Total"), report.rows[0]) == (1000, 0, 20_001)
    assert report.ignored == ["l.txt, line 1", "l.txt, line 20004"]


@pytest.mark.slow
def test_a_workbook_is_a_list_too(store):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in [["A title"], ["Rank", "Word", "Freq"], [1, "the", 1900], [2, "=", 5], [3, 1990, 2]]:
        book.active.append(row)
    book.save("list.xlsx")
    store.import_counts("list.xlsx")
    assert all_counts(store) == {("the",): 1900, ("=",): 5, ("1990",): 2}


def test_a_binary_file_is_refused_by_its_kind():
    with pytest.raises(InputError, match="is a PNG image"):
        imported(b"\x89PNG\r\n\x1a\n\0\0")


ODD = ["=1+1 '=x ''-y", '"q" , ; | a,b', "' - @me 007 1,000 #x # total", "ngram count \u00a0"]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "OUT.CSV.gz"])
def test_a_table_of_counts_imports_as_the_same_store(name):
    store, again = memory_store(ODD, 3), memory_store([], 3)
    assert store.export_counts(name) == again.import_counts(name).rows
    assert all_counts(again) == all_counts(store)


def test_a_table_of_counts_holds_no_formula():
    memory_store(ODD).export_counts("out.csv")
    header, *rows = csv.reader(Path("out.csv").read_text("utf-8").splitlines())
    assert header == ["ngram", "count"]
    assert ["'=1+1", "1"] in rows
    assert not [row for row in rows if row[0][0] in "=+-@"]


@pytest.mark.parametrize("name", ["out.xlsx", "out.json.gz", "out.arpa"])
def test_a_name_that_promises_another_format_is_refused(store_t, name):
    with pytest.raises(OptionError, match=r"promises.*\.csv"):
        store_t.export_counts(name)
    assert not Path(name).exists()


@pytest.mark.slow
def test_the_commands_write_tables_that_import_reads(cli, store):
    store.ingest(ODD)
    write("top.csv", cli("top", "s.db", "-k", 0, "--csv"))
    cli("export", "s.db", "all.csv")
    assert all_counts(store) == imported(Path("all.csv").read_bytes())
    words = {n: c for n, c in all_counts(store).items() if len(n) == 1 and "s>" not in n[0]}
    assert imported(Path("top.csv").read_bytes()) == words
    for line in ("export s.db o.xlsx", "freeze s.db o.arpa", "mix o.csv s.db s.db"):
        assert "promises" in cli(*line.split(), status=1)

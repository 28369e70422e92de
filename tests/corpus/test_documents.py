"""Marked-up text, documents, subtitles and annotated text."""

import gzip
import io
import random
import sys
import zipfile
from pathlib import Path

import pytest
from support import T_BIGRAMS, all_counts, write

from ngramstore import InputError, KneserNey, OptionError, Store, read_lines

SAVED = Path(__file__).parent / "saved"
BOAT = [
    "The Boat",
    "The small boat left the old harbour at dawn, while the rest of the town was still asleep and "
    "the lamps along the quay were still burning.",
    "Nobody saw it go, and nobody thought to ask about it until the evening.",
    *["Café & crew", "Zoë steered", "Unbelievable weather", "Name", "Job", "Ann", "Cook"],
    "It came back in May.",
    "So the story goes.",
]
TWO = ["The boat left.", "It came back."]
TIMES = "00:00:01,000 --> 00:00:02,500"
CONLLU = "".join(
    "\t".join([*row.split(), *"______"]) + "\n" if row[:1].isdecimal() else f"{row}\n"
    for row in [
        *["# text = The boat left.", "1 The the DET", "2-3 boatleft _ _", "2 boat boat NOUN"],
        *["3 left leave VERB", "3.1 sailed sail VERB", "4 . . PUNCT", "", "1 It it PRON"],
        *["2 came come VERB", "3 back back ADV", "4 . . PUNCT"],
    ]
)
TEXTS = {
    "a.html": "<title>Page</title><style>p {}</style><p>The <b>bo</b>at\n left.<!-- no -->"
    "<script>x < y</script><div hidden>Unseen</div><li>It&nbsp;came <a href=x>back</a>&#46;",
    "page": "<!DOCTYPE html><body><pre>The boat\nleft.\n\nIt came back.</pre>",
    "a.md": "---\ntitle: Page\n---\n\n# The *boat* left.\n- [x] It [came](to.md) ![](a.png)back.\n",
    "a.xml": "\n<?xml version='1.0'?><all><one><x>The</x> boat <y>left</y>.</one>"
    "<one><z><![CDATA[It came]]>&nbsp;back.</z></one></all>",
    "pairs.xml": "<all><q><i>The</i> <b>boat</b> left.</q><a>It came back.</a></all>",
    "a.tei": '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><title>Page</title></teiHeader>'
    "<text><p>The <choice> <sic>baot</sic> <corr>boat</corr> </choice><fw>12</fw><lb/>le-\n"
    '<lb break="no"/>ft.</p><s><w>It</w><w>came</w>\n<w>back</w><pc>.</pc></s></text></TEI>',
    "a.rtf": r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}The {\b boat} left.\par It came back\'2e}",
    "a.srt": f"1\n{TIMES}\n<i>The boat</i>\n\n2\n{TIMES}\nleft.\n"
    f"3\n{TIMES}\n{{\\an8}}- It\ncame back.",
    "a.vtt": "WEBVTT\nKind: captions\n\nNOTE by whom\nand when\n\nfirst\n00:01.000 --> 00:02.000 "
    "align:start\n<v Ann>The boat left.\n<v Bo>It came back.\n",
    "rolling.vtt": f"WEBVTT\n\n{TIMES}\n \nThe<00:00:01.500><c> boat left.</c>\n\n{TIMES}\n"
    "The boat left.\nIt<00:00:02.100><c> came back.</c>\n",
    "a.conllu": CONLLU,
    "treebank.txt": CONLLU,
    "penn.txt": "The/DT boat/NN left/VBD ./.\nIt/PRP came/VBD back/RB ./.\n",
    "brown": "\n\tThe/at boat/nn left/vbd ./.\n\n\tIt/pps came/vbd back/rb ./.\n",
    "stanford.txt": "The_DT boat_NN left_VBD ._.\nIt_PRP came_VBD back_RB ._.\n",
    "plain.txt": "The boat left.\nIt came back.\n",
}
SAVINGS = {
    "clean": str.encode,
    "windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "utf-16": lambda text: ("\ufeff" + text).encode("utf-16-le"),
    "utf-16-be": lambda text: ("\ufeff" + text.replace("\n", "\r\n") + "\r\n").encode("utf-16-be"),
}


def counts_of(path, **options):
    with Store.create(":memory:", order=2) as store:
        store.ingest_files(path, **options)
        return all_counts(store)


def expected(sentences):
    with Store.create(":memory:", order=2, sentences="lines") as store:
        store.ingest(sentences)
        return all_counts(store)


@pytest.mark.slow
@pytest.mark.parametrize("name", TEXTS)
def test_only_the_text_is_counted_however_it_was_saved(name):
    wanted = expected(TWO)
    for saving, save in SAVINGS.items():
        assert counts_of(write(f"{saving}/{name}", save(TEXTS[name]))) == wanted, saving
    assert counts_of(write(f"{name.upper()}.gz", gzip.compress(TEXTS[name].encode()))) == wanted


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        *["boat.md", "pandoc.html", "pandoc.docx", "pandoc.tei", "pandoc.xml", "pandoc.rtf"],
        *["writer.docx", "writer.rtf"],
    ],
)
def test_files_that_real_programs_saved(name):
    # The library that reads RTF leaves footnotes out.
    assert counts_of(SAVED / name) == expected(BOAT[:-1] if name.endswith("rtf") else BOAT)


@pytest.mark.slow
def test_pdf():
    pytest.importorskip("pypdfium2")
    with Store.create(":memory:", order=4) as store:
        store.ingest_files(write("misnamed.txt", (SAVED / "writer.pdf").read_bytes()))
        for phrase in ("town was still asleep", "<s> The Boat </s>", "<s> Zoë steered </s>"):
            assert store.count(phrase) == 1
        assert store.count("obj") == 0


def test_a_scanned_pdf_is_refused(store):
    pdfium = pytest.importorskip("pypdfium2")
    blank = pdfium.PdfDocument.new()
    blank.new_page(100, 100)
    blank.save("scan.pdf")
    with pytest.raises(InputError, match=r"no text.*OCR"):
        store.ingest_files("scan.pdf")


@pytest.mark.slow
def test_excel(store):
    pytest.importorskip("openpyxl")
    with pytest.raises(InputError, match=r"Excel.*--field.*'id', 'Text'"):
        store.ingest_files(SAVED / "calc.xlsx")
    store.ingest_files(SAVED / "calc.xlsx", field="text")
    assert dict(store.ngrams(2)) == T_BIGRAMS


@pytest.mark.parametrize(
    ("name", "module"), [("writer.pdf", "pypdfium2"), ("calc.xlsx", "openpyxl")]
)
def test_a_missing_extra_is_named(store, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=r"ngramstore\[documents\]"):
        store.ingest_files(SAVED / name)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content", "options", "sentences"),
    [
        ("a.conllu", CONLLU, {"field": "LEMMA"}, ["the boat leave .", "it come back ."]),
        ("a.conllu", CONLLU, {"field": "upos"}, ["DET NOUN VERB PUNCT", "PRON VERB ADV PUNCT"]),
        ("a.txt", TEXTS["penn.txt"], {"field": "tag"}, ["DT NN VBD .", "PRP VBD RB ."]),
        ("a.txt", "1\tThe boat left.\n2\tIt came back.\n", {"field": "2"}, TWO),
        ("a.txt", "# Exported\n1;The boat left.\n2;It came back.\n", {"field": "2"}, TWO),
        ("a.txt", "s-1 The boat left.\ns-2\tIt came back.\ns-3\n", {"skip_ids": True}, TWO),
        (
            "a.xml",
            "<a><id>1</id><T>The boat left.</T><b t='It came back.'/></a>",
            {"field": "t"},
            TWO,
        ),
        (
            "a.csv",
            "t\n<p>The <i>boat</i> left.</p>It came back.",
            {"field": "t", "strip": "html"},
            TWO,
        ),
        (
            "a.json",
            '{"t": "# The boat left.\\nIt *came* back."}',
            {"field": "t", "strip": "markdown"},
            TWO,
        ),
        ("a.html", '<meta charset="windows-1252"><p>Zoë'.encode("cp1252"), {}, ["Zoë"]),
        ("a", '<?xml version="1.0" encoding="KOI8-R"?><p>Да</p>'.encode("koi8-r"), {}, ["Да"]),
        ("a.txt", "The boat left.".encode("utf-32"), {"encoding": "utf-32"}, TWO[:1]),
        ("a.html", "<b>x</b>", {"format": "text"}, ["<b>x</b>"]),
    ],
    ids=range(13),
)
def test_options_choose_the_text(name, content, options, sentences):
    assert counts_of(write(name, content), **options) == expected(sentences)


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "and/or km/h 1/2 a/b\n",
        "1,000 came.\n2,000 left.\n1999, a year.\n",
        "src/at src/nn.py\nMAX_SIZE MIN_SIZE\n",
        "\tIndented text here.\n" * 3,
    ],
)
def test_plain_text_is_not_taken_for_another_format(text):
    assert counts_of(write("a.txt", text)) == expected(text.splitlines())


def test_lists_of_integers_in_parquet(store):
    pyarrow, parquet = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet"])
    parquet.write_table(pyarrow.table({"ids": [[1, 2], [1, 3]]}), "t.parquet")
    assert counts_of("t.parquet", field="ids") == expected(["1 2", "1 3"])


def swollen_docx():
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as package:
        package.writestr("word/document.xml", "<a/>")
        package.filelist[0].file_size = 1 << 30
    return saved.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0", "a PNG image"),
        ("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1", r"Office file.*\.docx"),
        ("a.odt", (SAVED / "pandoc.odt").read_bytes(), "OpenDocument"),
        ("a", gzip.compress(b"a b"), r"Add \.gz"),
        ("a.dat", random.Random(0).randbytes(2000), "binary data"),
        ("a.docx", b"PK\x03\x04 cut", "as a Word document"),
        ("a.docx", swollen_docx(), "unpacks to more than"),
        ("a.txt", "1\tThe boat left.\n2\tIt came back.\n", "a table.*--field 2"),
        ("a.xml", "<a>\n<b></a>", "line 2: not well-formed"),
        ("a.xml", "<a>" * 2000, "nested more than"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY x "ha">]><a>&x;</a>', "never expanded"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY x SYSTEM "good.txt">]><a>&x;</a>', "never expanded"),
        ("a.html", "<div>" * 20_000, "nested more than"),
        ("a.srt", "Only words.", "no subtitles"),
        ("a.conllu", CONLLU + "stray words\n", "line 13: not a CoNLL-U row"),
    ],
    ids=range(15),
)
def test_a_refusal_names_the_cause(store, name, content, message):
    with pytest.raises(InputError, match=message):
        store.ingest_files([write("good.txt", "fine"), write(name, content)])
    assert store.sources() == []


def test_a_dtd_is_not_read():
    write("own.dtd", '<!ENTITY x "secret">')
    assert counts_of(write("a.xml", '<!DOCTYPE a SYSTEM "own.dtd"><a>b</a>')) == expected(["b"])
    with pytest.raises(InputError, match="never expanded"):
        counts_of(write("a.xml", '<!DOCTYPE a SYSTEM "own.dtd"><a>&x;</a>'))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.txt", {"field": "2"}, "--field .* applies to no file"),
        ("a.txt", {"strip": "html"}, "--strip .* applies to no file"),
        ("a.html", {"skip_ids": True}, "--skip-ids .* applies to no file"),
        ("a.csv", {"field": ["a", "b"]}, "Only one field"),
        ("a.txt", {"sentences": "prose"}, "whitespace"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(store, name, options, message):
    with pytest.raises(OptionError, match=message):
        store.ingest_files(write(name, "a b\n"), **options)


def test_ids_are_pointed_out_and_the_option_is_remembered(store):
    assert "--skip-ids" in store.ingest_files(write("text", "s1-01 a b\ns1-02 a")).notes[0]
    assert store.ingest_files("text", skip_ids=True).replaced == ["text"]
    assert store.ingest_files(write("text", "s1-01 a b\ns1-02 a c\n")).appended == ["text"]
    assert dict(store.ngrams(2)) == T_BIGRAMS


def test_a_document_is_scored_as_it_was_counted():
    with Store.create(":memory:") as store:
        store.ingest_files(path := write("a.md", "The boat\nLeft\n\nIt came. It went.\n"))
        model = KneserNey(store)
        sentences = ["The boat Left", "It came.", "It went."]
        assert model.evaluate(read_lines(path)) == model.evaluate(sentences)


@pytest.mark.slow
def test_a_document_from_a_pipe(cli):
    assert "12 sentences" in cli("ingest", "s.db", "-", stdin=(SAVED / "writer.docx").read_bytes())

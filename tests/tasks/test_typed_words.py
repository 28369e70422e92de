"""Completion and correction find the words and sentences that ingest does."""

import json

import pytest
from support import write

from ngramstore import KneserNey, SpellingCorrector, Store

TEXT = [
    "I don’t row.",
    "Il voit l'école et un avion.",
    "El col·legi és gran.",
    "The U.S. Navy has well-known capabilities.",
    "Mr. Knightley came first.",
    "I like #sailing and C++ very much.",
    "我们坐船回家。",
    "ฉันกินข้าว",
    "نعم، شكرا لك.",
    'הוא גר בחו"ל היום.',
    "the cat sat on the mat",
]


def model_of(text, **options):
    store = Store.create(":memory:", **options)
    store.ingest(text * 20)
    return KneserNey(store)


@pytest.fixture(scope="module")
def model():
    return model_of(TEXT)


def completed(model, typed, **options):
    return [typed[: one.start] + one.text for one in model.complete(typed, **options)]


@pytest.mark.parametrize(
    ("typed", "whole"),
    [
        ("I don'", "I don't"),
        ("I don’", "I don’t"),
        ("l'avi", "l'avion"),
        ("Il voit l’", "Il voit l’école"),
        ("L'ÉC", "L'ÉCOLE"),
        ("El col·", "El col·legi"),
        ("El col·l", "El col·legi"),
        ("The U.", "The U.S."),
        ("has well-", "has well-known"),
        ("Mr.", "Mr. Knightley"),
        ("came ﬁr", "came first"),
        ("like #sa", "like #sailing"),
        ("C++ _ve", "C++ _very"),
        ("我们坐", "我们坐船"),
        ("ฉันก", "ฉันกิ"),
        ("نعم،", "نعم، شكرا"),
        ('גר בחו"', 'גר בחו"ל'),
        ("on the mat " * 100 + "on the m", "on the mat " * 100 + "on the mat"),
    ],
)
def test_completing(model, typed, whole):
    assert completed(model, typed)[0] == whole


def test_a_suggestion_is_written_as_people_do(model):
    assert model.complete("l'avi")[0].text == "l'avion"
    assert completed(model, "Il v", words=3)[0] == "Il voit l'école"
    assert completed(model, "我们", words=4)[0] == "我们坐船回家"
    assert not any("l' " in text for text in completed(model, "Il voit l'", k=50))


@pytest.mark.parametrize(
    ("ended", "space"), [("यह घर है।", " "), ("He said “Go.”", " "), ("回家。", ""), ("هل؟ ", "")]
)
def test_a_sentence_ends_where_it_would_at_ingest(ended, space):
    model = model_of(["वह बड़ा है।", "वह घर है।", "यह घर है।"])
    first, after = model.complete("")[0], model.complete(ended)[0]
    assert (after.text, after.probability) == (space + "वह", first.probability)


def test_icu_words_are_finished_and_followed():
    pytest.importorskip("icu4py")
    model = model_of(["我们喜欢北京。"], tokenizer="icu")
    assert completed(model, "我们喜")[0] == completed(model, "我们")[0] == "我们喜欢"


@pytest.mark.parametrize(
    ("typed", "word", "entry"),
    [
        ("I do", "don't", "don’t"),
        ("I do", "don't", "DON'T"),
        ("came fi", "first", "ﬁrst"),
        ("Il voit l'é", "l'école", "l’école"),
        ("我们坐", "船", "坐船"),
    ],
)
def test_a_block_list_is_read_by_the_tokenizer(model, typed, word, entry):
    assert word in map(str, model.complete(typed))
    assert word not in map(str, model.complete(typed, block=[entry]))


def test_a_blocked_phrase_leaves_its_parts_free(model):
    assert completed(model, "我们", block=["坐船"])[0] == "我们坐"
    assert "l'école" not in SpellingCorrector(model, block=["l'école"]).correct("Il voit l'ecole")


def test_an_accept_list_is_read_by_the_tokenizer(model):
    assert SpellingCorrector(model).correct("l'avoin") == "l'avion"
    assert SpellingCorrector(model, accept=["l’avoin"]).correct("l'avoin") == "l'avoin"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("I don’t rwo.", "I don’t row."),
        ("I don't rwo.", "I don't row."),
        ("I dno’t row.", "I don’t row."),
        ("I dont row. I don’t row.", "I don’t row. I don’t row."),
        ("Il voit l’ecole et l’avoin.", "Il voit l’école et l’avion."),
        ("Il voit lécole.", "Il voit l'école."),
        ("El col·lgi és grna.", "El col·legi és gran."),
        ("C++ _vrey_ much", "C++ _very_ much"),
        ("\u202bI\u202c don´t rwo", "\u202bI\u202c don´t row"),
        ("我们teh cat", "我们the cat"),
    ],
)
def test_correcting(model, typed, meant):
    assert SpellingCorrector(model).correct(typed) == meant


@pytest.mark.parametrize(
    "text",
    [
        *TEXT,
        "Mr. Knightley came ﬁrst.",
        "The U.S. Navy has capa\u00adbilities.",
        "the cat sat on the ma-\r\nt",
        "I like #sialing, @cta and C#.",
        "我门坐船回家。",
    ],
)
def test_what_is_not_corrected_stays_as_it_was_typed(model, text):
    assert SpellingCorrector(model).suggest(text) == []


@pytest.mark.parametrize(("stored", "typed"), [("'", "’"), ("’", "'")])
@pytest.mark.parametrize("options", [{"tokenizer": "whitespace"}, {"rules": "none"}])
def test_a_store_with_two_apostrophes_does_not_impose_one(options, stored, typed):
    model = model_of([f"I don{stored}t row"], **options)
    assert SpellingCorrector(model).correct(f"I don{typed}t rwo") == f"I don{typed}t row"
    assert completed(model, "I do", block=[f"don{typed}t"]) == []


@pytest.mark.slow
@pytest.mark.parametrize("text", ["iyi bir ışık", "İyi bir Işık"])
@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("language", [None, "tr"])
def test_turkish_capitals(text, lowercase, language):
    model = model_of([text], lowercase=lowercase, language=language)
    corrector = SpellingCorrector(model)
    assert corrector.suggest("İyi bir Işık, iyi bir ışık, İYİ BİR IŞIK") == []
    assert corrector.correct("İyii bir Işkı") == "İyi bir Işık"
    assert completed(model, "İY") + completed(model, "Iş") == ["İYİ", "Işık"]


def test_a_store_of_tokenised_text_takes_text_as_typed():
    model = model_of(["Mr. Smith said , the cat sat ."], tokenizer="whitespace")
    corrected = SpellingCorrector(model).correct("Mr. Smith siad, (teh cat) sat.")
    assert corrected == "Mr. Smith said, (the cat) sat."
    assert completed(model, "Smith said,")[0] == "Smith said, the"


def test_context_runs_over_the_line_ends_of_prose():
    model = model_of(["We ran from the shop.", "Sign the form.", "form a line"])
    wrapped = "Sign the form. We ran\nform the shop."
    assert SpellingCorrector(model, sentences="prose").correct(wrapped).endswith("from the shop.")
    assert SpellingCorrector(model).correct(wrapped).endswith("from the shop.")


@pytest.fixture
def saved():
    with Store.create("m.db") as store:
        store.ingest(["the cat sat in the café", "“Well,” said Ann (twice), it costs $5!"] * 50)


@pytest.mark.slow
@pytest.mark.usefixtures("saved")
def test_generating_text_or_tokens(cli):
    asked = "generate", "m.db", "“", "--temperature", "0"
    assert cli(*asked) == "“Well,” said Ann (twice), it costs $5!\n"
    assert cli(*asked, "--tokens") == "“ Well , ” said Ann ( twice ) , it costs $ 5 !\n"


@pytest.mark.slow
@pytest.mark.usefixtures("saved")
def test_correcting_the_text_of_records(cli):
    lines = write("a.jsonl", '{"teh": 1, "body": "the cat"}\n{"teh": 2, "body": "teh\\u0020cat"}\n')
    table = write("a.csv", 'teh,body\r\n1,the cat\r\n2,"teh cat"\r\n')
    assert cli("correct", "m.db", lines, "--field", "body") == "the cat\nthe cat\n"
    listed = cli("correct", "m.db", "-", "--field", "body", "--json", stdin=table.read_bytes())
    assert [list(row.values())[:5] for row in json.loads(listed)] == [[2, 0, 3, "teh", "the"]]


@pytest.mark.slow
@pytest.mark.usefixtures("saved")
@pytest.mark.parametrize(
    ("name", "form"),
    [
        (
            "a.md",
            "{0} cat\n\n    teh cat\n\n- sat\n\n  ```\n  teh cat\n  ```\n\n> ~~~\n> teh cat\n",
        ),
        ("a.md", "{0} cat `` teh ` cat `` sat <KBD>teh cat</KBD>\n"),
        ("a.md", "# {0} cat\r\n\r\n```\r\nteh\r\n```\r\n\r\nsat in [{0}](teh) café\r\n"),
        ("a.html", '<script>teh</script><p>sat in <a title="teh">{0}</a> caf&eacute;</p>'),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\n<i>{0} cat</i>\n"),
    ],
)
def test_correcting_leaves_markup_alone(cli, name, form):
    assert cli("correct", "m.db", write(name, form.format("teh"))) == form.format("the")

"""The tokenizers and options for text that is not tokenised."""

import io
import textwrap

import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from support import all_counts, memory_store, write

from ngramstore import InputError, KneserNey, OptionError, Store, read_lines
from ngramstore.text.sentences import marked_tokens
from ngramstore.text.storable import MAX_TOKEN_CHARACTERS
from ngramstore.text.tokenizers import Tokenizer

BORGES = (
    "Con alivio, con humillación, con terror, comprendió que él también era una apariencia, "
    "que otro estaba soñándolo."
)
SPOKEN = "Eh.. en reali- en realidad yo creía.. creía que era más sencillo."
SLIPS = ["fillers", "fragments", "repeats"]
SENTENCES = [
    "Dr. Smith paid $3.50 on Jan. 5 at https://example.org/a?b=C.",
    "Was it worth it?",
    "Nobody in the village had ever thought to ask him, and he never said.",
]


@pytest.mark.parametrize("tokenizer", ["words", "prose"])
@pytest.mark.parametrize(("drop", "tokens"), [((), 22), ("punctuation", 17)])
def test_the_textbook_token_counts(tokenizer, drop, tokens):
    with memory_store(BORGES, tokenizer=tokenizer, language="es", drop=drop) as store:
        assert store.info().tokens == len(store.tokenize(BORGES)) == tokens


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "text", "tokens"),
    [
        (
            {"lowercase": True, "drop": [*SLIPS, "punctuation"]},
            SPOKEN,
            "en realidad yo creía que era más sencillo",
        ),
        (
            {"drop": "fragments"},
            SPOKEN,
            "Eh .. en en realidad yo creía .. creía que era más sencillo .",
        ),
        (
            {"drop": SLIPS},
            "I was, um, I was well-known. Go. Go 1 1",
            "I was well-known . Go . Go 1 1",
        ),
        ({"drop": "fillers", "language": "de-AT"}, "äh er kommt um acht", "er kommt um acht"),
        ({"map_digits": True}, "B52 costs 1,250.5", "B00 costs 0,000.0"),
        ({"drop": "punctuation"}, "«it's» <unk> … ok", "it's <unk> ok"),
        (
            {"pattern": r"[A-Z](\w)+|#\w+ \w+", "lowercase": True},
            "An ox <unk> #a b",
            "an <unk> #a_b",
        ),
        ({"tokenizer": "chars"}, "e\u0301a \t 👍🏽好", "é a _ 👍🏽 好"),
        ({"tokenizer": "chars", "drop": "punctuation"}, "a - b!", "a _ b"),
    ],
)
def test_options(options, text, tokens):
    expected = [token.replace("_", " ") for token in tokens.split()]
    Store.create("s.db", 2, sentences="lines", **options).close()
    with Store.open("s.db") as store:
        store.ingest_files(write("t.txt", text))
        assert store.tokenize(text) == expected
        assert all_counts(store) == reference.count_ngrams([expected], 2)
    Store.create("s.db", exist_ok=True, **options).close()


def test_a_space_is_a_character_except_at_a_sentences_ends():
    with memory_store([" ab c ", "<s> ab </s>"], tokenizer="chars") as store:
        assert (store.count("b "), store.count("<s> a"), store.count(" ")) == (1, 2, 1)
        model = KneserNey(store)
        assert model.prob("c", "b ") == model.prob(["c"], ["b", " "]) > model.prob("c", "b")
        assert model.score(" ab ") == model.score(["a", "b"])


def test_a_line_too_long_to_read_whole():
    path = write("t.txt", "ok\n" + "a " * MAX_TOKEN_CHARACTERS)
    with pytest.raises(InputError, match=r"t\.txt, line 2: more than"):
        Store.create(":memory:", tokenizer="chars").ingest_files(path)


@pytest.mark.parametrize(
    "options",
    [
        {"tokenizer": "regex"},
        {"tokenizer": "words", "pattern": "a"},
        {"pattern": "("},
        {"drop": "vowels"},
        {"tokenizer": "chars", "drop": "repeats"},
        {"tokenizer": "prose", "language": "Spanish"},
        {"rules": "no-vowels"},
        {"sentences": "verse"},
        {"tokenizer": "whitespace", "sentences": "prose"},
    ],
)
def test_bad_options(options):
    with pytest.raises(OptionError):
        Store.create(":memory:", **options)


def test_tokenizers_are_equal_if_they_tokenise_alike():
    assert Tokenizer("prose") == Tokenizer("prose", language="en-GB") != Tokenizer("words")
    assert Tokenizer("whitespace", drop=("repeats", "fragments")) == Tokenizer(
        "whitespace", drop="fragments,repeats", language="es", rules=()
    )
    assert Tokenizer("prose") != Tokenizer("prose", language="es")


@pytest.mark.slow
@pytest.mark.parametrize("width", [20, 72, 10**6])
@pytest.mark.parametrize("repeats", [1, 100])
def test_prose_is_the_same_however_it_is_wrapped(width, repeats):
    paragraph = textwrap.fill(" ".join(SENTENCES * repeats), width, break_long_words=False)
    text = f"A title\r\n \r\n{paragraph}\n\n\n{paragraph}\n"
    expected = ["A title", *SENTENCES * repeats * 2]
    with Store.create(":memory:", tokenizer="prose") as store:
        report = store.ingest_files(write("t.txt", text))
        assert (report.sentences, report.notes) == (len(expected), [])
        assert all_counts(store) == all_counts(memory_store(expected, 3, tokenizer="words"))
        for same in (text, io.StringIO(text), read_lines("t.txt"), expected):
            assert all_counts(store) == all_counts(memory_store(same, 3, tokenizer="prose"))
        model = KneserNey(store)
        for same in (text, read_lines("t.txt"), list(read_lines("t.txt"))):
            assert model.evaluate(same).logprob == pytest.approx(model.evaluate(expected).logprob)


@pytest.mark.parametrize(
    ("language", "text"), [("de", "Am 3. Mai kam er. Gut."), ("zh", "你好。世界！")]
)
def test_prose_by_language(language, text):
    assert memory_store(text, tokenizer="prose", language=language).info().sentences == 2


@given(
    st.lists(st.sampled_from(["It ends. ", "x" * 700, "and on " * 90, "\n", " ", '"', "好。"])),
    st.integers(1, 3000),
)
def test_prose_loses_nothing_and_ignores_where_chunks_end(parts, size):
    text = "".join(parts)
    whole = "".join(Tokenizer().sentence_lines([text]))
    chunks = [text[start : start + size] for start in range(0, len(text), size)]
    assert "".join(Tokenizer().sentence_lines(chunks)) == whole
    assert "".join(whole.split()) == "".join(text.split())


pieces = [
    "a",
    "a",
    "B",
    "é",
    "1",
    "um",
    "re-",
    ".",
    ",",
    " ",
    " ",
    "\n",
    " </s> ",
    " <UNK> ",
    "\ufeff",
]


@pytest.mark.slow
@given(
    st.lists(st.lists(st.sampled_from(pieces), max_size=15).map("".join), max_size=8),
    st.sampled_from(
        [
            {"name": "words"},
            {"name": "chars", "sentences": "auto"},
            {"name": "prose", "drop": ("fillers", "fragments")},
            {"name": "chars", "drop": ("punctuation",), "lowercase": True},
            {"name": "regex", "pattern": r"\w+-?| ", "map_digits": True, "drop": ("fragments",)},
            {"name": "whitespace", "drop": (*SLIPS, "punctuation")},
        ]
    ),
)
def test_ingest_splits_as_scoring_does(items, options):
    tokenizer = Tokenizer(**options)
    marked = [
        token for item in items for token in marked_tokens(tokenizer, item, bos=True, eos=True)
    ]
    sentences = [part.split("|")[2:-1] for part in f"|{'|'.join(marked)}".split("</s>")]
    given = {
        "tokenizer" if option == "name" else option: value for option, value in options.items()
    }
    with memory_store(items, **given) as store:
        assert all_counts(store) == reference.count_ngrams(filter(None, sentences), 2)

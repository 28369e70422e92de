"""Completion for text as people really type it: with slips, without capitals, as queries."""

import random

import pytest
from rapidfuzz.distance import OSA
from support import memory_store

from ngramstore import Cached, KneserNey, Mixture, OptionError

TEXT = [
    *["I am definitely sure.", "Thank you very much.", "It is necessary to separate them."] * 90,
    *["We saw the United States.", "They formed a united front.", "It was a new year."] * 20,
    *["He lives in New York.", "She works at NASA.", "We ate at McDonald Farm."] * 20,
    *["La educación pública.", "They sat, and the sun shone."] * 20,
    "It is nessisary to seperate the septet.",
    "Seperate them.",
]
QUERIES = {
    "how to boil eggs": 9,
    "how to boil eggs in a microwave": 4,
    "how to bake bread": 6,
    "how to become a vet": 2,
    "banana bread": 30,
    "new york": 5,
    "new york times": 8,
    "new york, ny weather": 3,
}


def model_of(text):
    return KneserNey(memory_store(text, 3, tokenizer="words"))


KINDS = {
    "live": lambda model: model,
    "frozen": lambda model: model.freeze(),
    "mixed": lambda model: Mixture([model, model_of(["zip zap"])], [0.99, 0.01]),
    "cached": lambda model: Cached(model, 0.01),
}


@pytest.fixture(scope="module", params=KINDS)
def model(request):
    return KINDS[request.param](model_of(TEXT))


@pytest.fixture(scope="module", params=KINDS)
def search(request):
    return KINDS[request.param](model_of([q for q, n in QUERIES.items() for _ in range(n)]))


def offered(model, text, **options):
    return [one.text for one in model.complete(text, **options)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("I am definat", "definitely"),
        ("very mcu", "much"),
        ("very mmu", "much"),
        ("very nuc", "much"),
        ("very uch", "much"),
        ("very xmuc", "much"),
        ("very muv", "much"),
        ("VERY MCU", "MUCH"),
        ("It is nessesa", "necessary"),
        ("the unti", "United"),
        ("works at nsa", "NASA"),
        ("ate at mcdno", "McDonald"),
        ("La edcua", "educación"),
        ("La edcuación", "educación"),
    ],
)
def test_a_slip_in_the_half_typed_word(model, typed, meant):
    first = model.complete(typed)[0]
    assert (first.text, first.start, first.end) == (meant, typed.rindex(" ") + 1, len(typed))
    assert meant not in offered(model, typed, typos=False) + offered(model, typed, block=[meant])


def test_every_word_one_slip_away_is_found():
    chance = random.Random(0)
    words = sorted({"".join(chance.choices("abcde", k=7)) for _ in range(35)})
    model, tried = model_of(words), 0
    for _ in range(300):
        typed = "".join(chance.choices("abcde", k=chance.choice([3, 4, 5])))
        edits = {word: min(OSA.distance(typed, word[:n]) for n in range(8)) for word in words}
        if min(edits.values()):
            tried += 1
            assert sorted(offered(model, typed, k=99)) == [w for w in words if edits[w] == 1]
    assert tried > 200


def test_slips_do_not_pad_the_words_that_start_as_typed(model):
    assert offered(model, "Thank you ver") == ["very"]
    assert offered(model, "zq") == offered(model, "qqqqqqq") == offered(model, "at 1984") == []
    assert offered(model, "a wesael", accept=["weasel"]) == ["weasel"]


def test_a_corpus_s_own_misspellings_are_not_offered(model):
    assert offered(model, "to sep") == ["separate", "septet"]
    assert offered(model, "to seper") == ["separate"]
    assert offered(model, "It is nessi") == []
    assert "seperate" in offered(model, "to sep", accept=["seperate"])
    assert "nessisary" not in " ".join(offered(model, "It ", words=3, k=50))


def test_a_misspelling_too_common_to_hide_comes_second():
    text = [f"w{n} defin{'i' if n >= 18 else 'a'}tely." for n in range(268)] + 9000 * ["I am here."]
    assert offered(model_of(text), "I am definat") == ["definitely", "definately"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("the united s", "States"),
        ("We saw the united ", "States"),
        ("THE UNITED ST", "STATES"),
        ("He lives in new ", "York"),
        ("It was a new ", "year"),
        ("They formed a united ", "front"),
        ("They Formed A United ", "front"),
        ("thank ", "you"),
        ("at mcdonald ", "Farm"),
        ("la educacion ", "pública"),
    ],
)
def test_a_context_in_the_wrong_case(model, typed, meant):
    assert offered(model, typed)[0] == meant


def test_what_was_worked_out_does_not_outlive_an_ingest():
    model = model_of(["the united sun"])
    assert offered(model, "the united s") + offered(model, "a wesa") == ["sun"]
    model.store.ingest(["the United States", "a weasel"] * 20)
    assert offered(model, "the united s")[0] == "States"
    assert offered(model, "a wesa") == ["weasel"]


def test_lines_end_where_the_logged_ones_do(search):
    assert offered(search, "how to b", line=True) == [
        "boil eggs",
        "bake bread",
        "boil eggs in a microwave",
        "become a vet",
    ]
    assert offered(search, "new y", line=True) == ["york times", "york", "york, ny weather"]
    assert offered(search, "new york ", line=True, k=1) == ["times"]
    assert offered(search, "How To bka", line=True, k=1) == ["bake bread"]
    assert offered(search, "how to bo", line=True, block=["microwave"]) == ["boil eggs"]
    assert offered(search, "xq", line=True) == offered(search, "n", line=True, k=0) == []


def test_a_line_s_probability_includes_its_end():
    model = model_of(list(QUERIES))
    for one in model.complete("how ", line=True):
        whole = model.score(f"how {one.text}") - model.score("how", eos=False)
        assert one.probability == pytest.approx(10**whole)


def test_offsets_in_utf_16(model):
    typed = "🙂 é 👨‍👩‍👧 very mu"
    _, _, start, end = model.complete(typed)[0]
    assert typed[start:end] == "mu"
    _, _, start, end = model.complete(typed, offsets="utf-16")[0]
    assert typed.encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le") == "mu"


@pytest.mark.parametrize(
    "options", [{"offsets": "bytes"}, {"line": True, "words": 3}, {"line": "x"}]
)
def test_bad_options(model, options):
    with pytest.raises(OptionError):
        model.complete("a", **options)

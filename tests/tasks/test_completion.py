import pytest
from support import memory_store

from ngramstore import KneserNey, Mixture, OptionError

TEXT = [
    *["The weather is fine, thanks."] * 4,
    *["The weather was awful."] * 2,
    "We met Émile at the café on Hauptstraße, and it's the wealth of Paris.",
    "Weather permitting, we go.",
]


def words_store(text, **options):
    return memory_store(text, 3, tokenizer="words", **options)


@pytest.fixture(scope="module")
def model():
    return KneserNey(words_store(TEXT))


def texts(suggestions):
    return list(map(str, suggestions))


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("The wea", "The weather"),
        ("THE WEA", "THE WEATHER"),
        ("We met emi", "We met Émile"),
        ("at the cafe\u0301", "at the café"),
        ("on hauptstras", "on Hauptstraße"),
        ("and it'", "and it's"),
        ("and it’", "and it’s"),
        ('of ("par', 'of ("Paris'),
        ("The weather ", "The weather is"),
        ("is fine,", "is fine, thanks"),
        ("It was awful. ", "It was awful. The"),
        ("The weather\n", "The weather\nThe"),
        ("", "The"),
    ],
)
def test_the_span_and_the_best_suggestion(model, typed, completed):
    text, _, start, end = model.complete(typed)[0]
    assert typed[:start] + text + typed[end:] == completed


def test_only_words_are_shown_and_each_once(model):
    shown = texts(model.complete("The weather is fine ", k=99))
    assert all(word[0].isalpha() for word in shown)
    assert len({word.lower() for word in shown}) == len(shown) > 15
    assert texts(model.complete("The wea")) == ["weather", "wealth"]
    assert model.complete("xyz") == []


def test_a_lower_case_store_follows_the_typed_capital():
    assert texts(KneserNey(words_store(TEXT, lowercase=True)).complete("Of Par")) == ["Paris"]


def test_looking_ahead(model):
    found = model.complete("The wea", k=3, words=3)
    assert texts(found)[:2] == ["weather is fine", "weather was awful"]
    assert found[0].probability == pytest.approx(
        10 ** (model.score("The weather is fine", eos=False) - model.score("The", eos=False))
    )
    assert texts(model.complete("The weather was ", k=1, words=4)) == ["awful"]


@pytest.mark.slow
@pytest.mark.parametrize(("base_first", "base_text"), [(True, TEXT), (False, TEXT), (True, [])])
def test_a_personal_word_is_shown_once_it_has_been_typed_twice(base_first, base_text):
    personal = words_store([])
    parts = [KneserNey(words_store(base_text)), KneserNey(personal)]
    model = Mixture(parts if base_first else parts[::-1])
    personal.ingest(["my key hunter2", "my key"])
    assert model.complete("my key hun") == []
    assert "hunter2" not in " ".join(texts(model.complete("my ", k=50, words=3)))
    assert texts(model.complete("hun", min_count=1)) == ["hunter2"]
    assert texts(model.complete("hun", accept=["hunter2"])) == ["hunter2"]
    personal.ingest(["hunter2"])
    assert texts(model.complete("my key hun")) == ["hunter2"]
    assert model.complete("hun", min_count=3) == model.complete("hun", block=["Hunter2"]) == []
    assert ("wealth" in texts(model.complete("weal"))) == bool(base_first and base_text)


def test_lists_for_one_store(model):
    assert texts(model.complete("The wea", accept=["weasel"], block=["weather"])) == [
        "wealth",
        "weasel",
    ]
    assert texts(model.complete("The wea", min_count=2)) == ["weather"]
    with pytest.raises(OptionError, match="list of words"):
        model.complete("a", block="weather")

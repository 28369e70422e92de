import json
import pickle

import pytest
from support import memory_store

from ngramstore import (
    Cached,
    FrozenModel,
    KneserNey,
    Mixture,
    OptionError,
    Personalized,
    SpellingCorrector,
    Store,
    StoreFileError,
    StupidBackoff,
    load_model,
    mix,
    save_model,
)

ENDINGS = {"good day": 9, "long day": 7, "fine thing": 5, "small thing": 4, "rare heron": 1}
BASE = [f"It was a very {ending}." for ending, count in ENDINGS.items() for _ in range(count)]
BASE *= 3
BASE += ["An egret flew."]
NOTES = ["Ask Priya about the milk.", "Tell Priya about the oat milk.", "My code is hunterz."]


@pytest.fixture
def base():
    with Store.create("base.db") as store:
        store.ingest(BASE)
        yield KneserNey(store)


def offered(model, text, k=5):
    return [one.text for one in model.complete(text, k)]


def test_a_few_sentences_leave_the_base_s_suggestions_alone(base):
    mine = Personalized(base, "mine.db")
    assert mine.score(BASE[0]) == pytest.approx(base.score(BASE[0]))
    mine.store.ingest(NOTES)
    assert offered(mine, "It was a very ") == offered(base, "It was a very ")
    assert offered(mine, "Ask P") == ["Priya"]


def test_the_person_says_what_follows_a_word_that_is_only_theirs(base):
    mine = Personalized(base, ":memory:")
    mine.store.ingest(NOTES)
    assert offered(mine, "Call Priya ")[0] == "about"
    for model in (mine, Personalized(Cached(base), mine.store)):
        state, total = model.start(), 0.0
        for token in [*mine.store.tokenize(NOTES[1]), "</s>"]:
            logprob, state = model.advance(state, token)
            total += logprob
        assert total == pytest.approx(model.score(NOTES[1]))
        assert model.decode([{word: 0} for word in NOTES[1].split()]).score == pytest.approx(total)


def test_the_weight_follows_the_store_whoever_writes_to_it(base):
    mine, weights = Personalized(base, "mine.db"), []
    with Store.open("mine.db") as other:
        for times in (1, 30, 1000):
            other.ingest(NOTES * times)
            weights.append(mine.weights[1])
            same = Mixture([base, KneserNey(other)], mine.weights)
            assert mine.score_many(BASE) == pytest.approx(same.score_many(BASE))
            assert mine.distribution("about the")[1].sum() == pytest.approx(1)
    assert 0 < weights[0] < 0.005 < weights[1] < 0.1 < weights[2] < 0.3


def test_a_word_is_hidden_until_its_second_use_however_large_the_store(base):
    mine = Personalized(base, ":memory:")
    mine.store.ingest([*NOTES, *NOTES[:2] * 200])
    for model in (mine, Cached(mine), mix([mine])):
        assert offered(model, "is hun") == offered(model, "is hunetr") == []
        assert not any("hunterz" in one.text for one in model.complete("My ", line=True))
    assert SpellingCorrector(mine).correct("is hutnerz") != "is hunterz"
    assert offered(mine, "An eg") == ["egret"]
    mine.store.ingest(["hunterz"])
    assert offered(mine, "is hun") == offered(mine, "is hunetr") == ["hunterz"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"lowercase": True, "map_digits": True, "drop": "punctuation", "language": "fr"},
        {"tokenizer": "whitespace"},
        {"pattern": r"\w+"},
        {"rules": "none"},
    ],
)
@pytest.mark.parametrize("given", ["path", "file", "memory"])
def test_the_store_takes_the_base_s_tokenizer(options, given):
    shared, text = Store.create(":memory:", **options), "L’Heure, c'est 12."
    shared.ingest(BASE)
    store = "p.db" if given == "path" else Store.create("p.db" if given == "file" else ":memory:")
    mine = Personalized(KneserNey(shared), store)
    mine.store.ingest([text])
    assert mine.store.tokenize(text) == shared.tokenize(text)
    assert mine.store.count(shared.tokenize(text)[:1]) == 1
    mine.store.check()
    if given != "memory":
        assert KneserNey(Store.open("p.db")).tokenizer == mine.tokenizer


def test_a_handle_with_the_old_tokenizer_cannot_write():
    other = Store.create("p.db")
    Personalized(KneserNey(memory_store(BASE, 3, tokenizer="whitespace")), "p.db")
    with pytest.raises(StoreFileError, match="Open it again"):
        other.ingest(NOTES)


def test_frozen_and_arpa_bases(base):
    base.to_arpa("base.arpa")
    for shared in (base.freeze(), FrozenModel.from_arpa("base.arpa")):
        mine = Personalized(shared, ":memory:")
        mine.store.ingest(NOTES)
        assert offered(mine, "Ask P") + offered(mine, "An egr") == ["Priya", "egret"]
        assert offered(mine, "hun") == []


@pytest.mark.parametrize("home", ["base.db", "mine.db"])
def test_it_is_saved_and_goes_on_growing(base, home):
    mine = Personalized(base, "mine.db", pace=3)
    with Store.open(home) as store:
        save_model(store, "me", mine)
        copies = [load_model(store, "me"), pickle.loads(pickle.dumps(mine))]
        mine.store.ingest(NOTES)
        for model in copies:
            assert isinstance(model, Personalized)
            assert model.score(NOTES[0]) == mine.score(NOTES[0])
            assert model.weights == mine.weights
            assert offered(model, "Ask P") + offered(model, "hun") == ["Priya"]


def test_tuning_finds_how_unlike_the_base_a_person_is(base):
    mine = Personalized(base, ":memory:")
    assert mine.tune(NOTES).pace == 1
    mine.store.ingest(NOTES * 20)
    assert mine.tune(BASE).pace < 1 < mine.tune(NOTES).pace
    assert mine.tune(NOTES).evaluate(NOTES).perplexity < mine.evaluate(NOTES).perplexity


def test_what_is_refused(base):
    for arguments, message in [
        ((base.store, ":memory:"), "must be a model"),
        ((StupidBackoff(base.store), ":memory:"), "not a distribution"),
        ((base, base), "Store or a path"),
        ((base, base.store), "store of its own"),
        ((base, "base.db"), "store of its own"),
        ((base, memory_store(NOTES, 3, tokenizer="whitespace")), "different tokenizers"),
    ]:
        with pytest.raises(OptionError, match=message):
            Personalized(*arguments)
    with pytest.raises(OptionError, match="pace"):
        Personalized(base, ":memory:", pace=0)


@pytest.mark.slow
def test_on_the_command_line(base, cli):
    Personalized(base, "mine.db").store.ingest(NOTES)
    asked = "complete", "base.db", "🙂 Ask Pirya", "--personal", "mine.db", "--json"
    first = json.loads(cli(*asked, "--line", "--offsets", "utf-16"))[0]
    assert (first["text"], first["start"], first["end"]) == ("Priya about the milk.", 7, 12)
    assert json.loads(cli(*asked, "--no-typos")) == []

"""Ranking, decoding and correcting spelling."""

import json
import math
import random
import sys
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from rapidfuzz.distance import OSA
from support import CORPORA, ROOT, T, corpora, memory_store, output_of, write, zipf_corpus

from ngramstore import (
    Cached,
    InputError,
    Katz,
    KneserNey,
    MaximumLikelihood,
    Mixture,
    SpellingCorrector,
    TypingErrors,
    load_model,
    read_lines,
)
from ngramstore.api.catalogue import BUILT_IN
from ngramstore.tasks.spelling.index import SpellingIndex
from ngramstore.tasks.spelling.new_words import NewWords

TEXT = [
    "The cat sat on the mat.",
    "I saw the cat in the garden, and it ran from the house.",
    "Please fill in this form today.",
    "We went to London together.",
    "Ella está en el café.",
    "I don't know.",
] * 200
alternatives = st.dictionaries(
    st.sampled_from(["a", "b", "z", "a c", ""]), st.floats(-2, 0), min_size=1
)


@pytest.mark.slow
@given(
    corpora, st.lists(alternatives, max_size=3), st.floats(0, 2), st.floats(-1, 1), st.booleans()
)
def test_viterbi_equals_ranking_every_path(corpus, positions, weight, bonus, cached):
    model = KneserNey(memory_store(corpus, 3))
    model = Cached(model) if cached else model
    paths = list(product(*(position.items() for position in positions)))
    candidates = [(" ".join(text for text, _ in path), sum(s for _, s in path)) for path in paths]
    expected = [
        s + weight * model.score(text) + bonus * len(text.split()) for text, s in candidates
    ]
    ranked = model.rank(candidates, weight, bonus)
    assert [row.score for row in ranked] == approx(sorted(expected, reverse=True))
    choices, confidences, score = model.decode(positions, weight, bonus)
    assert score == approx(ranked[0].score)
    for at, (choice, confidence) in enumerate(zip(choices, confidences, strict=True)):
        agreeing = sum(
            10**s for path, s in zip(paths, expected, strict=True) if path[at][0] == choice
        )
        assert confidence == approx(agreeing / sum(10**s for s in expected))


def assert_decodes_as_brute_force(model, positions):
    paths = list(product(*positions))
    texts = [" ".join(path) for path in paths]
    scores = np.array([sum(map(dict.get, positions, path)) for path in paths])
    scores += [row.logprob for (row,) in model.rank_many([[(text, 0)] for text in texts])]
    choices, confidences, score = model.decode(positions)
    assert (score, scores[paths.index(tuple(choices))]) == approx((scores.max(),) * 2)
    weights = 10 ** (scores - scores.max())
    assert confidences == approx(((np.array(paths) == choices).T @ weights) / weights.sum())


HIGH_ORDER = {
    **BUILT_IN,
    "cutoffs": lambda store: Katz(store, min_counts=[1, 3, 3, 3, 4]),
    "backoff": lambda store: KneserNey(store, backoff=True),
    "frozen": lambda store: KneserNey(store).freeze(),
    "pruned": lambda store: KneserNey(store).freeze(entropy=1e-3),
    "mixture": lambda store: Mixture([load_model(store, "katz", order=2), KneserNey(store)]),
    "cached": lambda store: Cached(KneserNey(store)),
    "small cache": lambda store: Cached(KneserNey(store), size=2),
    "cache in a mixture": lambda store: Mixture(
        [KneserNey(store), Cached(KneserNey(memory_store(["z w1 y"])))]
    ),
}


@pytest.mark.parametrize("kind", HIGH_ORDER)
def test_merging_states_changes_no_result(kind):
    corpus, chance = zipf_corpus(3, 150, words=5), random.Random(1)
    model = HIGH_ORDER[kind](memory_store(corpus, 5))
    for words in [sentence for sentence in corpus if len(sentence) == 5][:4]:
        others = ["w0", "w1", "w2", "w3", "w4", "z", "", "w0 w1"]
        positions = [
            {w: -chance.random() for w in [word, *chance.sample(others, 3)]} for word in words
        ]
        assert_decodes_as_brute_force(model, positions)


def test_decoding_finds_an_imported_context_that_follows_nothing():
    store = memory_store([], 4)
    store.import_counts(write("c.txt", "a b c d\t9\nd b c a\t9\n"), derive_lower=True)
    assert_decodes_as_brute_force(KneserNey(store), [dict.fromkeys("abcd", 0.0)] * 5)


@pytest.mark.parametrize("size", [1, 3, 500])
def test_ranking_with_a_cache_scores_each_candidate_alone(size):
    model = Cached(KneserNey(memory_store(zipf_corpus(0, 50, words=5))), size=size)
    texts = [*map(" ".join, zipf_corpus(1, 20, words=7)), "", "w0 w1\nw0 w1"]
    for row in model.rank([(text, 0) for text in texts]):
        assert row.logprob == approx(model.score(row.text))


@pytest.mark.parametrize("size", [1, 500])
def test_a_cache_does_not_carry_from_one_candidate_to_the_next(store_t, size):
    cached = Cached(KneserNey(store_t), size=size)
    for model in (cached, Mixture([KneserNey(store_t), cached])):
        ranked = model.rank([("b", 0), ("b", 0)])
        assert [row.logprob for row in ranked] == approx([model.score("b")] * 2)


def test_zero_probabilities_leave_the_channel_to_decide(store_t):
    model = MaximumLikelihood(store_t)
    assert [row.text for row in model.rank({"b a": -2, "c a": -1, "a b": -9})] == [
        "a b",
        "c a",
        "b a",
    ]
    assert model.rank({"b a": -1, "a b": -2}, weight=0)[0] == ("b a", -1, -1, -math.inf)


@pytest.mark.parametrize("candidates", [["ab"], [("a", "1")], [("a", math.nan)], "ab"])
def test_bad_candidates(store_t, candidates):
    with pytest.raises(InputError, match="channel score"):
        KneserNey(store_t).rank(candidates)


@pytest.mark.parametrize("score", [1e308, -1e308])
def test_scores_that_overflow_are_refused(store_t, score):
    with pytest.raises(InputError, match="too large"):
        KneserNey(store_t).decode([{"a": score}] * 2)


def test_tuning_lowers_the_word_error_rate():
    model, chance = KneserNey(memory_store(T * 9)), random.Random(0)
    references = [chance.choice(T) for _ in range(30)]
    items = [
        [
            {other: 10 * (chance.gauss(0, 1) + (other == word)) for other in "abc"}
            for word in text.split()
        ]
        for text in references
    ]
    lists = [
        [(f"{x} {y}", first[x] + second[y]) for x, y in product("abc", repeat=2)]
        for first, second in items
    ]
    tuned = model.tune_ranking(lists, references)
    assert model.tune_decoding(items, references) == tuned
    for (weight, bonus), rate in [
        ((0, 0), tuned.error_rate_before),
        ((tuned.weight, tuned.bonus), tuned.error_rate_after),
    ]:
        best = [ranked[0].text for ranked in model.rank_many(lists, weight, bonus)]
        wrong = sum(x != y for x, y in zip("".join(best), "".join(references), strict=True))
        assert rate == wrong / 60
    assert tuned.error_rate_after < tuned.error_rate_before / 1.5


@pytest.mark.slow
@pytest.mark.parametrize(
    "content",
    [
        "u1\t-1\tb a\nu1\t-1.5\ta b\n",
        "\ufeffID\tScore\tText\r\n\r\nu1 -1 b a\r\nu1  -15e-1  a b",
        '"id","score","text"\n"u1","-1","b a"\nu1,-1.5,a b\n',
        '"u1"\t"-1"\t"b a"\nu1;-1.5;a b\n',
        "u1 ||| b a ||| lm= -3 ||| -1\nu1 ||| a b ||| lm= -4 ||| -1.5\n",
    ],
)
def test_the_rank_command(store_t, cli, content):
    (best,) = json.loads(cli("rank", "s.db", write("n.tsv", content), "-k", 1, "--json"))
    assert (best["id"], best["text"], best["channel"]) == ("u1", "a b", -1.5)


def test_the_rank_command_tunes_and_names_bad_lines(store_t, cli):
    lists = write("n.tsv", "u1\t-1\tb a\nu1\t-1.5\ta b\n")
    tuned = json.loads(cli("rank", "s.db", lists, "--references", "-", "--json", stdin=b"u1 a b"))
    assert (tuned["error_rate_before"], tuned["error_rate_after"]) == (1, 0)
    assert "line 2: '-1,5' is not a score" in cli(
        "rank", "s.db", "-", stdin=b"\nu -1,5 a", status=1
    )


@pytest.fixture(scope="module")
def base():
    return KneserNey(memory_store(TEXT, 3, tokenizer="words"))


@pytest.fixture(scope="module")
def corrector(base):
    return SpellingCorrector(base)


@pytest.mark.parametrize(
    ("typed", "corrected"),
    [
        ("teh cat", "the cat"),
        ("Teh  CTA sat,\ton (teh) matt!\r\n\n", "The  CAT sat,\ton (the) mat!\r\n\n"),
        ("it ran form the house", "it ran from the house"),
        ("fill in this from today", "fill in this form today"),
        ("Ella esta en el cafe.", "Ella está en el café."),
        ("I saw thecat in the gar den", "I saw the cat in the garden"),
        ("We went to ondon togehter", "We went to London together"),
        ("I dont know", "I don't know"),
        (
            "teh https://teh.example/cta teh@x.org teh_cat teh2",
            "the https://teh.example/cta teh@x.org teh_cat teh2",
        ),
    ],
)
def test_corrections(corrector, typed, corrected):
    assert corrector.correct(typed) == corrected


@pytest.mark.parametrize(
    "text",
    [*TEXT[:6], "", " \n", "we went to london", "I don’t know", "I saw Xiomara", "cafe\u0301 😀"],
)
def test_correct_text_is_left_alone(corrector, text):
    assert corrector.suggest(text) == []


def test_spans_and_confidences(corrector):
    (found,) = corrector.suggest("The cat sat.\nI saw teh cat")
    assert found[:4] == (19, 22, "teh", "the")
    assert 0.9 < found.confidence <= 1


def test_a_personal_typo_is_not_trusted_but_a_habit_is(base):
    personal = memory_store([], 3, tokenizer="words")
    corrector = SpellingCorrector(Mixture([base, KneserNey(personal)]))
    personal.ingest(["I saw the catt", "the swordfish"])
    assert corrector.correct("I saw the catt") == "I saw the cat"
    assert corrector.correct("the swordfsh") == "the swordfsh"
    personal.ingest(["I saw the catt", "the swordfish"])
    assert corrector.correct("I saw the catt") == "I saw the catt"
    assert corrector.correct("the swordfsh") == "the swordfish"


def test_the_corrector_follows_words_that_come_and_go():
    store = memory_store(TEXT, 3, tokenizer="words")
    corrector, typed = SpellingCorrector(KneserNey(store)), "the swordfsh\nthe starfsh"
    store.ingest(["the swordfish", "zebra"] * 9, source="fish")
    assert corrector.correct(typed) == "the swordfish\nthe starfsh"
    # The new word takes the id of the old, and the vocabulary's size and last word stay the same.
    store.remove("fish")
    store.ingest(["the starfish", "zebra"] * 9, source="fish")
    assert corrector.correct(typed) == "the swordfsh\nthe starfish"
    store.ingest(["the swordfish"] * 9)
    assert corrector.correct(typed) == "the swordfish\nthe starfish"
    store.remove("fish")
    assert corrector.correct(typed) == "the swordfish\nthe starfsh"


def test_lines_are_corrected_together_as_they_are_alone(corrector):
    lines = [line[:at] + line[at + 1 :] for line in TEXT[:6] for at in range(0, len(line), 3)]
    assert corrector.correct("\n".join(lines)).split("\n") == list(map(corrector.correct, lines))


short_words = st.text("abcя!", min_size=1, max_size=5)


@given(st.lists(short_words, max_size=30), short_words, st.integers(1, 2))
def test_the_index_finds_every_word_within_reach(words, typed, edits):
    expected = {word for word in words if OSA.distance(word, typed) <= edits}
    assert sorted(SpellingIndex(words).near(typed, edits)) == sorted(expected)


@pytest.mark.parametrize(("letters", "size"), [(3, 2), (6, 400), (7000, 5000)])
def test_new_words_are_scored_as_by_a_store_of_their_letters(letters, size):
    chance, alphabet = random.Random(0), [chr(0x4E00 + n) for n in range(letters)]
    words = ["".join(chance.choices(alphabet, k=chance.randint(1, 8))) for _ in range(size + 20)]
    known, asked = sorted(set(words[:size])), [*words[-22:], "a", "\U00020000"]
    expected = KneserNey(memory_store(map(list, known), 5)).score_many(map(list, asked))
    assert NewWords(known, 0, 99).logprobs(asked) == approx(expected - 2)


@pytest.mark.slow
def test_correcting_compiles_nothing(store_t):
    code = """import sys; from ngramstore import *
SpellingCorrector(KneserNey(Store.open("s.db"))).correct("ab"); print("numba" in sys.modules)"""
    assert output_of(code).strip() == "False"


def test_lists_and_a_channel_of_ones_own(base):
    assert SpellingCorrector(base, accept=["teh"]).correct("Teh cta") == "Teh cat"
    assert "cat" not in SpellingCorrector(base, block=["cat"]).correct("the cta")
    no_swaps = SpellingCorrector(base, TypingErrors(swap=-99, deletion=-99, substitution=-99))
    assert no_swaps.correct("teh catt") == "teh cat"
    assert (
        SpellingCorrector(base, lambda typed, intended: -math.inf).correct("teh cat") == "teh cat"
    )


@pytest.mark.slow
def test_the_correct_command_keeps_the_files_form(store, cli):
    store.ingest(["the café"] * 50)
    typed = write("t.txt", "\ufeffteh café\r\n\r\nteh")
    assert cli("correct", "s.db", typed) == "\ufeffthe café\r\n\r\nthe"
    found = json.loads(cli("correct", "s.db", typed, "--accept", "-", "--json", stdin=b"teh"))
    assert found == []


@pytest.mark.slow
def test_real_text(corpus_store, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, str(ROOT / "scripts" / "bench")])
    from typos import with_typos, word_errors

    corrector = SpellingCorrector(KneserNey(corpus_store("brown"), 3))
    clean = list(read_lines(CORPORA / "brown.test.txt.gz"))[::25]
    noisy = with_typos(clean)
    left = word_errors(clean, corrector.correct("\n".join(noisy)).split("\n"))
    assert left < word_errors(clean, noisy) / 3
    assert len(corrector.suggest("\n".join(clean))) < len(" ".join(clean).split()) / 100

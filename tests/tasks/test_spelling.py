"""Correcting spelling."""

import json
import math
import pickle
import random
import subprocess
import sys
from threading import Timer

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from rapidfuzz.distance import OSA
from support import CORPORA, ROOT, memory_store, output_of, write

from ngramstore import (
    Cached,
    InputError,
    KneserNey,
    Mixture,
    OptionError,
    SpellingCorrector,
    TypingErrors,
    read_lines,
)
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
        ("Teh  cta sat,\ton (teh) matt!\r\n\n", "The  cat sat,\ton (the) mat!\r\n\n"),
        ("WE WENT TO THE GRADEN", "WE WENT TO THE GARDEN"),
        ("the hosue's garden", "the house's garden"),
        ("`teh` and teh cat", "`teh` and the cat"),
        ("```\nteh cat\n```\nteh cat", "```\nteh cat\n```\nthe cat"),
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
    lines = [line[:at] + line[at + 1 :] for line in TEXT[:6] for at in range(5, len(line), 6)]
    assert corrector.correct("\n".join(lines)).split("\n") == list(map(corrector.correct, lines))


short_words = st.text("abcяб", min_size=1, max_size=5)


@given(st.lists(st.text("дяб", min_size=1, max_size=7), max_size=30), st.integers(1, 3))
def test_the_index_finds_every_word_within_reach(words, edits):
    """The words have no Metaphone code. Those far behind the nearest may be left out."""
    typed = "дябя"
    found = {word for word, _ in SpellingIndex(" ".join(words)).near(typed, edits, -math.inf, 99)}
    apart = {word: OSA.distance(word, typed) for word in words}
    close = min(edits, min(apart.values(), default=0) + 1)
    assert (
        {w for w in words if apart[w] <= close} <= found <= {w for w in words if apart[w] <= edits}
    )


@pytest.mark.slow
@pytest.mark.parametrize(("letters", "size"), [(3, 2), (6, 400), (7000, 5000)])
def test_new_words_are_scored_as_by_a_store_of_their_letters(letters, size):
    chance, alphabet = random.Random(0), [chr(0x4E00 + n) for n in range(letters)]
    words = ["".join(chance.choices(alphabet, k=chance.randint(1, 8))) for _ in range(size + 20)]
    known, asked = sorted(set(words[:size])), [*words[-22:], "a", "\U00020000"]
    expected = KneserNey(memory_store(map(list, known), 5)).score_many(map(list, asked))
    found = NewWords(known, 0, 99).logprobs(asked)
    assert [whole for whole, _ in found] == approx(expected - 2)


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
    assert (
        sum(one.sure for one in corrector.suggest("\n".join(clean)))
        < len(" ".join(clean).split()) / 100
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "The referee's whistle.",
        "The referee’s whistle.",
        "C'est l'heure de l'apéritif.",
        "The CPUs, the HSA, iOS and the iPhone.",
        "The `stdin` and ``stdin``, stdin() or --stdin and $stdin.",
        "The whistle-stain.",
    ],
)
@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
def test_what_is_spelled_on_purpose_stays_beside_a_word_list(text, tokenizer):
    words = "the and or referee referees whistle est heure de apéritif cups has is phone stain"
    store = memory_store([], 1, tokenizer=tokenizer)
    store.import_counts(write("words.txt", "".join(f"{word}\t1\n" for word in words.split())))
    corrector = SpellingCorrector(KneserNey(store))
    assert corrector.correct(text) == text
    assert corrector.correct("the whislte") == "the whistle"


def test_a_misspelling_in_the_store_is_neither_trusted_nor_offered():
    text = ["It is necessary to separate them."] * 430 + ["It is nessisary to seperate them."]
    model = KneserNey(memory_store(TEXT + text, 3, tokenizer="words"))
    corrector = SpellingCorrector(model)
    assert corrector.correct("It is nessesary to seperate them.") == text[0]
    assert corrector.correct("nessesary\nseperate") == "necessary\nseparate"
    assert "nessisary" not in dict(corrector.suggest("nessesary")[0].alternatives)
    assert SpellingCorrector(model, accept=["seperate"]).correct("seperate") == "seperate"


def test_a_long_word_with_one_wrong_vowel_is_a_slip_at_a_lower_ratio():
    text = ["It is definitely a compliment."] * 45 + ["It is definately so."] * 2
    corrector = SpellingCorrector(KneserNey(memory_store(TEXT + text, 3, tokenizer="words")))
    assert corrector.correct("It is definately a compliment.") == text[0]
    assert "definately" not in dict(corrector.suggest("definatly")[0].alternatives)


def test_an_affix_counts_where_words_with_that_ending_take_it():
    stems = ["walk", "talk", "milk", "bulk", "bake", "make", "take", "wake"]
    words = NewWords([*stems, "walking", "talking", "milking", "baking", "making"], 0, 99)
    assert words.affixes("bulking")[0] > 1
    assert words.affixes("wakeing") == words.affixes("sulking") == (0, 0, "")


def test_a_word_may_have_both_a_prefix_and_a_suffix():
    stems = [f"{a}{b}{c}lk" for a in "bcdfg" for b in "aeiou" for c in "aeiou"]
    fillers = [f"x{n}" for n in range(300)]  # The commonest words are not asked about prefixes.
    forms = [form for stem in stems[1:] for form in (f"re{stem}", f"{stem}ed")]
    words = NewWords([*fillers, *stems, *forms], 0, 99)
    found = words.affixes(f"re{stems[0]}ed")
    assert found.prefixed > 1 and found.stem == stems[0]
    assert words.affixes(f"zo{stems[0]}ed").prefixed == 0


@pytest.mark.parametrize("order", [1, 2, 5])
@pytest.mark.parametrize("wrapped", [lambda model: model, Cached], ids=["plain", "cached"])
def test_earlier_calls_change_no_confidence(order, wrapped):
    model = wrapped(KneserNey(memory_store(TEXT[:60], order, tokenizer="words")))
    lines = ["the cat, the cat, the cat sat on teh mat", "I saw the cat sat on teh mat <s> teh"]
    used = SpellingCorrector(model)
    for line in lines:
        fresh = [one.confidence for one in SpellingCorrector(model).suggest(line)]
        assert fresh and [one.confidence for one in used.suggest(line)] == approx(fresh)


def test_a_doubtful_place_is_listed_and_not_changed(base):
    text = "I saw the xat"
    (found,) = SpellingCorrector(base, min_confidence=1).suggest(text)
    shares = [share for _, share in found.alternatives]
    assert {"cat", "mat", "sat"} <= dict(found.alternatives).keys()
    assert found.alternatives[0] == (found.replacement, found.confidence)
    assert shares == sorted(shares, reverse=True) and sum(shares) <= 1 and not found.sure
    assert SpellingCorrector(base, min_confidence=1).correct(text) == text


def test_offsets_in_utf_16(corrector):
    text = "😀 I saw teh cat 😀 in teh garden"
    units = text.encode("utf-16-le")
    found = corrector.suggest(text, offsets="utf-16")
    assert [units[2 * one.start : 2 * one.end].decode("utf-16-le") for one in found] == ["teh"] * 2
    with pytest.raises(OptionError, match="utf-16"):
        corrector.suggest(text, offsets="bytes")


def test_fitting_learns_edits_and_whole_words(corrector):
    pairs = [("rnan", "man"), ("corne", "come"), ("frorn", "from"), ("2gthr", "together")] * 5
    fitted = corrector.fit([*pairs, *[("tgr", "together")] * 5])
    assert fitted.channel("rnat", "mat") > corrector.channel("rnat", "mat") + 2
    assert fitted.channel("teh", "the") == corrector.channel("teh", "the")
    assert fitted.correct("We went to London tgr.") == "We went to London together."
    assert corrector.correct("We went to London tgr.") != "We went to London together."


@pytest.mark.parametrize("pairs", [[], ["ab"], [("a", "")], [("a", 1)], [("a", "a")], {"a": "b"}])
def test_bad_pairs(corrector, pairs):
    with pytest.raises(InputError, match="pairs"):
        corrector.fit(pairs)


@given(short_words, short_words)
def test_equal_costs_give_the_edit_distance(typed, meant):
    kinds = ["deletion", "swap", "insertion", "substitution", "doubling"]
    extras = ["single", "vowel_gap", "vowel_change", "similar", "neighbour", "first"]
    channel = TypingErrors(**dict.fromkeys(kinds, -1), **dict.fromkeys(extras, 0), respelling=-99)
    each = -1 - math.log10(len(meant))
    assert channel(typed, meant) == approx(each * OSA.distance(typed, meant))


@pytest.mark.slow
def test_a_used_corrector_works_in_another_process(store):
    store.ingest(["the cat sat"] * 50)
    corrector = SpellingCorrector(KneserNey(store))
    assert corrector.correct("teh cat") == "the cat"
    code = f"import pickle; print(pickle.loads({pickle.dumps(corrector)!r}).correct('the cta'))"
    assert output_of(code).strip() == "the cat"


@pytest.mark.slow
def test_a_pipe_is_answered_line_by_line(store):
    store.ingest(["the cat sat"] * 50)
    command = [sys.executable, "-m", "ngramstore", "correct", "s.db", "-"]
    answers = [("\ufeffteh cat\r\n", "\ufeffthe cat\r\n"), ("\n", "\n")]
    answers += [(line, line) for line in ("```\n", "teh\n", "```\n")] + [("the cta\n", "the cat\n")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        guard = Timer(120, process.kill)
        guard.start()
        try:
            for typed, meant in answers:
                process.stdin.write(typed.encode())
                process.stdin.flush()
                assert process.stdout.readline().decode() == meant
            assert process.communicate(b"teh cat")[0] == b"the cat"
        finally:
            guard.cancel()


@pytest.mark.slow
def test_the_command_learns_pairs_and_lists_alternatives(store, cli):
    store.ingest(["the cat sat together"] * 50)
    pairs = write("pairs.csv", '\ufeff"tgr","together"\r\n\r\ntgr\ttogether\r\n')
    asked = "correct", "s.db", write("t.txt", "😀 cat sat tgr"), "--pairs"
    (found,) = json.loads(cli(*asked, pairs, "--json", "--offsets", "utf-16"))
    assert (found["start"], found["alternatives"][0][0], found["sure"]) == (11, "together", True)
    assert "line 1: expected two" in cli(*asked, write("bad.txt", "tgr\n"), status=1)


@pytest.fixture(scope="module")
def english(corpus_store):
    return SpellingCorrector(KneserNey(corpus_store("brown"), 3))


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "Buy oat milk, kale and tofu.",
        "Bake the salmon with miso and lime.",
        "My wifi keeps dropping.",
        "She retweeted it.",
        "He unfriended me last week.",
        "They rebranded the company.",
    ],
)
def test_words_newer_than_the_store_stay(english, text):
    assert english.correct(text) == text


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["a restaurant.", "a resteraunt.", "a xqzvrt."])
@pytest.mark.parametrize("start", ["We ate at", "They ate in", "It is on the hat of"])
def test_a_right_word_stays_beside_one_wrong_one(english, start, ending):
    assert english.correct(f"{start} {ending}").startswith(start)


@pytest.mark.slow
def test_real_lines_get_the_same_answers_alone_as_together(english):
    path = CORPORA.parent / "spelling" / "web.tsv"
    lines = [line.split("\t")[0] for line in path.read_text("utf-8").splitlines()[:60]]
    corrector = SpellingCorrector(english.model, sentences="lines")
    together = corrector.correct("\n".join(lines)).split("\n")
    assert lines != together == list(map(corrector.correct, lines))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("I took a fotograf.", "photograph"),
        ("That is enuf.", "enough"),
        ("He has no nollege of it.", "knowledge"),
        ("We ate at a resteraunt.", "restaurant"),
        ("I could of gone.", "have"),
        ("Your going to love it.", "You're"),
        ("I think their is a way.", "there"),
    ],
)
def test_words_spelled_by_ear_are_offered(english, text, meant):
    assert meant in [word for one in english.suggest(text) for word, _ in one.alternatives[:5]]


def test_half_an_emoji_is_left_as_it_is():
    corrector = SpellingCorrector(KneserNey(memory_store(["the cat sat"] * 50)))
    assert corrector.correct("teh cat sat \ud83d") == "the cat sat \ud83d"

"""Patterns find what a plain search finds, from the counts and from the text alike."""

import csv
import io
import json
import random
import re
import warnings
from collections import Counter

import pytest
from support import memory_store, write

from ngramstore import InputError, OptionError, Store
from ngramstore.analysis import kept_text
from ngramstore.analysis.search import line_order, phrases
from ngramstore.text import patterns

WORDS = ["a", "A", "b", "ab", "Ab", "ba", "abb", "bab", "é", "É", "c", "."]
# How each is written, and the same as an expression for Python's `re`.
PLACES = [
    *((word, re.escape(word)) for word in ("a", "b", "Ab", "é", ".", "none")),
    *[("*", ".+"), ("*", ".+"), ("a*", "a.*"), ("*b*", ".*b.*"), ("a?b", "a.b")],
    *[("a|b|É", "a|b|É"), ("(b*|c)", "b.*|c"), ("a(b|bb|)", "ab{0,2}")],
    *[("/[ab]+/", "[ab]+"), ("/.|ba/", ".|ba"), ("/b./|a", "b.|a")],
]


def make_records():
    chance = random.Random(1)

    def sentence():
        return " ".join(chance.choices(WORDS, range(len(WORDS), 0, -1), k=chance.randint(1, 9)))

    return [
        {
            "id": number,
            "text": "\n".join(sentence() for _ in range(chance.randint(1, 4))),
            "year": 2000 + number % 3,
            "times": chance.randint(1, 3),
        }
        for number in range(1, 41)
    ]


RECORDS = make_records()


def filled(**options):
    path = write("r.jsonl", "".join(json.dumps(record) + "\n" for record in RECORDS))
    store = Store.create(":memory:", tokenizer="whitespace", **options)
    store.ingest_files([path], field="text", meta=["year"], id_field="id", weight_field="times")
    return store


@pytest.fixture
def small_blocks(monkeypatch):
    whole = kept_text.KeptText.blocks
    monkeypatch.setattr(phrases, "_BATCH_TOKENS", 100)
    monkeypatch.setattr(line_order, "_FEWEST_TO_SORT", 3)
    monkeypatch.setattr(
        kept_text.KeptText,
        "blocks",
        lambda text: (b[at : at + 53] for b in whole(text) for at in range(0, len(b), 53)),
    )


def random_pattern(chance):
    """Its text, and for each step the lists of expressions that it may stand for."""
    written, steps, size = [], [], chance.randint(1, 3)
    for at in range(size):
        kind = chance.random()
        if kind < 0.5 and 0 < at < size - 1:
            least = chance.randint(0, 1)
            written.append(f"*{{{least},2}}")
            steps.append([[".+"] * length for length in range(least, 3)])
        elif kind > 0.8:
            options = [chance.choices(PLACES[:11], k=length) for length in (2, 1)]
            written.append(f"({'|'.join(' '.join(w for w, _ in one) for one in options)})")
            steps.append([[expression for _, expression in one] for one in options])
        else:
            text, expression = chance.choice(PLACES)
            written.append(text)
            steps.append([[expression]])
    opens, closes = chance.random() < 0.15, chance.random() < 0.15
    return " ".join(["<s>"] * opens + written + ["</s>"] * closes), steps, opens, closes


def plain_search(steps, opens, closes, ignore_case):
    """Each match's record, sentence number, and the words before it, in it and after it."""
    flags = re.IGNORECASE * ignore_case
    for record in RECORDS:
        for number, words in enumerate(map(str.split, record["text"].split("\n")), 1):
            for start in range(1 if opens else len(words)):
                ends = {start}
                for options in steps:
                    ends = {
                        end + len(option)
                        for end in ends
                        for option in options
                        if end + len(option) <= len(words)
                        and all(
                            re.fullmatch(e, words[end + i], flags) for i, e in enumerate(option)
                        )
                    }
                if ends := ends & {len(words)} if closes else ends:
                    end = min(ends)
                    yield record, number, words[:start], words[start:end], words[end:]


@pytest.mark.slow
@pytest.mark.parametrize("ignore_case", [False, True])
def test_every_search_agrees_with_a_plain_one(ignore_case, small_blocks):
    text, counts, indexed = filled(order=1), filled(order=9, keep_text=False), filled(order=3)
    indexed.index("year", 3)
    chance, fold = random.Random(ignore_case), str.lower if ignore_case else str
    case, matches = {"ignore_case": ignore_case}, 0
    for _ in range(40):
        pattern, steps, opens, closes = random_pattern(chance)
        found = list(plain_search(steps, opens, closes, ignore_case))
        matches += len(found)
        assert [line[1:] for line in text.concordance(pattern, 2, **case)] == [
            (number, tuple(left[-2:]), tuple(match), tuple(right[:2]))
            for _, number, left, match, right in found
        ], pattern
        lines = text.concordance(pattern, 2, **case)
        for limit in (1, 4, 9):
            assert text.concordance(pattern, 2, limit=limit, **case) == lines[:limit], pattern
        years, before, after, near = Counter(), Counter(), Counter(), {}
        for record, number, left, match, right in found:
            years[record["year"]] += record["times"]
            before[fold(left[-1]) if left else "<s>"] += record["times"] * (not opens)
            after[fold(right[0]) if right else "</s>"] += record["times"] * (not closes)
            for at, word in enumerate(right[:2], len(left + match)):
                near[record["id"], number, at] = [fold(word)] * record["times"]
        for store in (text, counts, indexed):
            assert store.count(pattern, pattern=True, **case) == years.total(), pattern
            assert dict(r[:2] for r in store.before(pattern, limit=None, **case)) == +before, (
                pattern
            )
            assert dict(r[:2] for r in store.after(pattern, limit=None, **case)) == +after, pattern
        for store in (text, indexed):
            rows = store.trend(pattern, **case)
            assert {row.group: row.count for row in rows if row.count} == years, pattern
        assert text.count(pattern, pattern=True, where="year = 2001", **case) == years[2001]
        rows = text.collocates(pattern, (0, 2), limit=None, min_count=1, punctuation=True, **case)
        assert dict(row[:2] for row in rows) == Counter(w for some in near.values() for w in some)
    assert matches > 1000


def test_imported_counts_answer_patterns():
    store = Store.create(":memory:", order=3)
    store.import_counts(write("c.txt", "of all the\t5\nof the the\t2\nOf most the\t1\n"))
    assert store.count("of * the", pattern=True) == 7
    assert store.count("of all|most the", pattern=True, ignore_case=True) == 6
    assert store.after("of /a.+|the/") == [("the", 7, 1.0)]
    with pytest.raises(InputError, match="there is none"):
        store.count("of *{0,2} the", pattern=True)


def test_a_limit_leaves_the_shares_of_neighbours_alone():
    store = filled(order=2)
    assert store.after("a*", limit=3) == store.after("a*", limit=None)[:3]


@pytest.mark.slow
@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize("sort", ["left", "right", "match"])
def test_lines_are_sorted_before_the_limit(sort, across, small_blocks):
    def key(line):
        words = {"left": line.left[::-1], "right": line.right, "match": line.match}[sort]
        return [word.lower() for word in words], [w.lower() for w in line.right] * (sort == "match")

    store, asked = filled(order=1), {"phrase": "(a b|*b|A)", "width": 3, "across_sentences": across}
    expected = sorted(store.concordance(**asked), key=key)
    for limit in (None, 0, 1, 7, 60):
        assert store.concordance(**asked, sort=sort, limit=limit) == expected[:limit]
    drawn = store.concordance(**asked, sample=20)
    assert store.concordance(**asked, sample=20, sort=sort, limit=5) == sorted(drawn, key=key)[:5]


def test_context_crosses_sentences_but_not_documents(small_blocks):
    expected = [
        (words[:at][-5:], words[at + 1 :][:5], {"year": record["year"]})
        for record in RECORDS
        for words in [tuple(record["text"].split())]
        for at, word in enumerate(words)
        if word == "a"
    ]
    lines = filled(order=1).concordance("a", 5, across_sentences=True)
    assert [(line.left, line.right, line.metadata) for line in lines] == expected


@pytest.mark.slow
def test_a_sample_is_fair_and_repeatable(small_blocks):
    store = Store.create(":memory:", order=1)
    store.ingest(["a b c"] * 60, source="text")

    def drawn(size, seed):
        return [line.sentence for line in store.concordance("b", sample=size, seed=seed)]

    samples = [drawn(6, seed) for seed in range(100)]
    assert all(len(one) == 6 and one == sorted(set(one)) for one in samples)
    thirds = Counter((number - 1) // 20 for one in samples for number in one)
    assert all(160 < thirds[part] < 240 for part in range(3))
    assert drawn(6, 0) == samples[0] != samples[1]
    assert (drawn(99, 0), drawn(0, 0)) == (list(range(1, 61)), [])


ORDINARY = [
    *("and/or", "(", "?", "|", "||", "/", "//", "3/4", r"3\/4", "[sic]", "[]", "why?", "a | b"),
    *(
        "(see above)",
        "/usr/bin/",
        "/p/",
        "{2}",
        "c++",
        ":|",
        "(x || y)",
        "http://a.org/b?c=1",
        "\\",
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize("tokenizer", ["words", "whitespace", "chars"])
def test_ordinary_text_is_no_pattern(tokenizer):
    store = Store.create(":memory:", order=1, tokenizer=tokenizer)
    store.ingest([f"so {text} on" for text in ORDINARY] + ["a b"], source="text")
    for text in ORDINARY:
        matches = [line.match for line in store.concordance(text)]
        assert matches == [tuple(store.tokenize(text))] * store.count(text) != [], text


@pytest.mark.parametrize(
    ("token", "escaped"),
    [
        *[("*", r"\*"), ("a|b", r"a\|b"), ("(a|b)", r"\(a\|b\)"), ("a?b", r"a\?b")],
        *[("/a.*/", r"\/a.\*/"), ("*{2}", r"\*{2}"), ("[]{2}", r"\[]{2}"), ("\\*", r"\\\*")],
    ],
)
def test_each_sign_can_be_escaped(token, escaped):
    store = Store.create(":memory:", tokenizer="whitespace")
    store.ingest([f"a {token} b acb"], source="text")
    for phrase in (escaped, [token]):
        assert [line.match for line in store.concordance(phrase)] == [(token,)]
    assert store.count(token) == 1


@pytest.mark.parametrize(
    ("options", "text", "pattern", "found"),
    [
        ({}, "Be free, be freed.", "free*,", ["free ,"]),
        ({}, "I don’t, he won't", "/(do|wo)n’t/", ["don't", "won't"]),
        ({}, "The end, the END", "the /e.+/i", ["the END"]),
        ({}, "a b c a c", "a []{0,1} c", ["a b c", "a c"]),
        ({}, "a b d c d", "((a|x) b|c) d", ["a b d", "c d"]),
        ({"lowercase": True}, "The Free State", r"THE /Free\S*/ St*|x", ["the free state"]),
        ({}, "我们坐船回家。他坐车。", "坐(船|车)", ["坐 船", "坐 车"]),
        ({}, "我们坐船回家。", "我*{0,4}家", ["我 们 坐 船 回 家"]),
        ({"tokenizer": "chars"}, "a cat, a cot, acut", "a c*t", ["a   c a t", "a   c o t"]),
        ({"tokenizer": "chars"}, "a cat, a dog", "a cat|dog", ["a   c a t", "a   d o g"]),
        ({"pattern": r"\w+"}, "to be, to do", "to *", ["to be", "to do"]),
        ({"drop": ["punctuation"]}, "Be free, be", "fr*, be", ["free be"]),
    ],
)
def test_a_pattern_is_read_as_the_text_was(options, text, pattern, found):
    store = Store.create(":memory:", **options)
    store.ingest([text], source="text")
    assert [" ".join(line.match) for line in store.concordance(pattern)] == found


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        *[("a *{0,2}", "each side of a gap"), ("(a|)", "may be empty"), ("a *{3,1} b", "fewest")],
        *[("a *{1,} b", "up to 100"), ("/a(/", "missing"), ("/(a{9999}){9999}/", "repeats")],
        *[("(a|b)" * 20, "too many"), ("(a|</s>) b", "only last"), (" ", "no words")],
    ],
)
def test_a_bad_pattern_is_explained(pattern, message):
    with pytest.raises((InputError, OptionError), match=message):
        filled(order=1).concordance(pattern)


@pytest.mark.filterwarnings("ignore:.*was read as a pattern")
@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
def test_text_that_looks_like_a_pattern_is_found(tokenizer):
    texts = ["P(w|h)", "page?id", "/etc/x.conf/", "5*3", "**bold**", "***"]
    store = Store.create(":memory:", tokenizer=tokenizer)
    store.ingest([f"see {text} , bold cat|grep cat" for text in texts], source="notes")
    for text in texts:
        lines = store.concordance(text)
        assert [list(line.match) for line in lines] == [store.tokenize(text)], text
    with pytest.warns(UserWarning, match=r"search for cat\\\|grep"):
        assert ("cat",) in {line.match for line in store.concordance("cat|grep")}


def test_words_are_told_apart_in_bulk_and_after_each_change():
    chance = random.Random(3)
    middles = ("".join(chance.choices("aAbéÉ*[?", k=chance.randint(0, 4))) for _ in range(400))
    words = [edge + middle + edge for middle in middles for edge in ("x", "long-edge")]
    store = Store.create(":memory:", order=1, tokenizer="whitespace", rules="none")
    fits = {"*a*é*": ".*a.*é.*", "x?b*": "x.b.*", r"*\**\[*": r".*\*.*\[.*", "*ge": ".*ge"}
    fits |= {f"/{one}/": one for one in ("x[ab]*x", "x[^a]+", r"^\w+$", r".+\W.+")}
    for size in (400, 800):
        store.ingest(words[size - 400 : size])
        seen = Counter(word.lower() for word in words[:size])
        assert {word: n for (word,), n in store.top(limit=None, ignore_case=True)} == seen
        for word in chance.sample(words, 20):
            assert store.count([word.upper()], ignore_case=True) == seen[word.lower()]
        for pattern, expression in fits.items():
            expected = sum(n for word, n in seen.items() if re.fullmatch(expression, word))
            assert store.count(pattern, pattern=True, ignore_case=True) == expected > 0, pattern


def test_wildcards_beside_a_final_sigma_and_between_characters():
    store = Store.create(":memory:")
    store.ingest(["ΟΔΟΣ ΟΔΟΣΑ οδος", "坐船回家"], source="notes")
    assert store.count("ΟΔΟΣ*", pattern=True, ignore_case=True) == 3
    assert store.count("*Σ", pattern=True, ignore_case=True) == 2
    assert store.count("坐**家", pattern=True) == 1


def test_a_runaway_expression_is_stopped(monkeypatch):
    monkeypatch.setattr(patterns, "_SECONDS", 0.05)
    text, runaway = "a" * 80 + "!", "(a|aa)+$"
    with pytest.raises(OptionError, match="was stopped"):
        memory_store([text]).count(f"/{runaway}/", pattern=True)
    store = Store.create(":memory:", pattern=runaway)
    with pytest.raises(OptionError, match="was stopped"):
        store.ingest(["aa", text])
    assert store.info().tokens == 0


@pytest.mark.slow
def test_an_expression_that_is_slow_on_every_line_is_stopped(monkeypatch):
    monkeypatch.setattr(patterns, "_SECONDS", 0.2)
    store, line = Store.create(":memory:", pattern="(a|aa)+$|!"), "a" * 21 + "!"
    assert store.tokenize(line) == ["!"]
    with pytest.raises(OptionError, match="was stopped"):
        store.ingest([line] * 1000)


def test_count_says_when_a_star_finds_nothing():
    store = memory_store(["a * b", "a c"])
    with warnings.catch_warnings(action="error"):
        assert [store.count(one) for one in ("a *", "a b", ["c", "*"])] == [1, 0, 0]
    with pytest.warns(UserWarning, match="pattern=True"):
        assert store.count("* c") == 0


def test_a_search_of_part_of_the_text_says_so():
    store = memory_store(["a b c"])
    store.ingest(["a b c d"], source="kept")
    store.ingest(["a b c e"], source="also kept")
    for search in (
        store.concordance,
        store.collocates,
        store.frequency,
        store.dispersion,
        lambda text: store.overlap([text]),
        lambda _: store.duplicates(),
    ):
        with pytest.warns(UserWarning, match="3 of its tokens") as seen:
            search("a b c")
        assert seen[0].filename == __file__


@pytest.mark.slow
def test_commands(cli):
    reviews = "text,year\nThe tea was cold. We left.,1999\nThe cake was awful.,2001\n"
    cli("ingest", "r.db", write("r.csv", reviews), "--field", "text", "--meta", "year")
    assert cli("count", "r.db", "the * was", "--pattern", "-i") == "2\n"
    asked = "concordance", "r.db", "was", "--sort", "right", "--meta", "YEAR,id", "--csv"
    rows = list(csv.DictReader(io.StringIO(cli(*asked, "--across-sentences"))))
    assert [(row["right"], row["year"]) for row in rows] == [
        ("awful.", "2001"),
        ("cold. We left.", "1999"),
    ]
    assert "no field 'age'" in cli("concordance", "r.db", "was", "--meta", "age", status=1)


def test_patterns_fit_words_with_control_characters_after_a_removal():
    store = Store.create(":memory:", order=1)
    store.ingest([["gone"]], source="first")
    store.ingest([["a\x1fb", "ab", "cb", "a"]], source="second")
    store.remove("first")
    assert store.sql("SELECT max(id) - count(*) FROM words") == [(1,)]
    assert [row.ngram for row in store.top(1, "*b")] == [("a\x1fb",), ("ab",), ("cb",)]
    assert store.count("a*", pattern=True) == 3

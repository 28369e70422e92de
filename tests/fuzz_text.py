"""Seeded fuzzing of the text kernel and the readers before it. Takes a number of rounds."""

import random
import re
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

from ngramstore import NgramStoreError, Store
from ngramstore.text import interner

PARTS = [
    *(" ", " ", "\n", "\r", "\r\n", "\t", "\x0b", "\x1c", "\x85", "\xa0", "\u2028", "\ufeff"),
    *("<s>", "</s>", "<unk>", "<UNK>", "a", "b", "é", "e\u0301", "ÿ", "字", "👩‍👩‍👧", "\x1b[0m"),
    *("abcdefgh", "xabcdefgh", "yabcdefgh", "z" * 300, "www.", "U.S.", "-", ". ", "\x01", "\u00ad"),
    *('"', ",", ";", "text", '{"text": "', '"}\n', "[", "]", '{"text": ["', "\\u0000", "\\ud800"),
]
STORES = [
    {"tokenizer": "whitespace"},
    {"tokenizer": "words", "lowercase": True},
    {"tokenizer": "prose"},
    {"tokenizer": "chars"},
    {"pattern": r"\w+"},
    {"drop": "punctuation,repeats"},
]
PIECE = re.compile(r"[\n\r]|\0[^\0]*\0?|[^ \t\n\r]+")


def random_text(chance, parts=PARTS):
    size = chance.choice([0, 1, 2, 8, 40, 40, 3000])
    return "".join(chance.choice(parts) if chance.random() < 0.8 else f" {n} " for n in range(size))


def require_bounds_checks():
    state = np.zeros(4, np.int64)
    text, slots = np.frombuffer(b"ab", np.uint8), np.zeros((8, 3), np.int64)
    numbers, pieces = np.zeros(2, np.int32), np.zeros((1, 4), np.int64)
    try:
        interner._intern(text, slots, np.zeros(9, np.uint8)[:1], numbers, state, pieces)
    except IndexError:
        return
    sys.exit("Run this with NUMBA_BOUNDSCHECK=1 and an empty NUMBA_CACHE_DIR.")


def fuzz_interner(chance):
    """Quoted tokens stay whole pairs of NULs, as in every passage."""
    numberer, known = interner.Interner(), []
    for _ in range(4):
        text = random_text(chance, [*PARTS, " \0\0 ", " \0a b\0", " \0\n\0\0abcdefghi\0"])
        numbers, fresh = numberer.number(text.encode())
        known += fresh
        assert [known[number] for number in numbers] == PIECE.findall(text), text
    assert len(set(known)) == len(known)


def fuzz_store(chance, store):
    before, text = store.info().tokens, random_text(chance)
    if store.ingest([text]).tokens and store.info().tokenizer == "whitespace":
        words = [word for word in store.tokenize(text) if word not in ("<s>", "</s>")]
        assert store.info().tokens - before == len(words), text
    with suppress(NgramStoreError):
        store.ingest([chance.choices([*PARTS, "", "\0"], k=4)])
    content = bytearray((chance.choice(["", "id,text\n", '{"text": "']) + text).encode())
    for _ in range(chance.choice([0, 0, 0, 2]) if content else 0):
        content[chance.randrange(len(content))] = chance.randrange(256)
    path = Path(f"fuzz.{chance.choice(['txt', 'txt', 'csv', 'tsv', 'jsonl'])}")
    with path.open(chance.choice(["wb", "ab"])) as file:
        file.write(content)
    with suppress(NgramStoreError):
        store.ingest_files([path], chance.choice(["utf-8", "utf-8", "latin-1"]), field="text")


require_bounds_checks()
rounds = int(sys.argv[1]) if sys.argv[1:] else 30
for seed, options in enumerate(STORES):
    chance = random.Random(seed)
    with Store.create(":memory:", **options) as store:
        for _ in range(rounds):
            fuzz_interner(chance)
            fuzz_store(chance, store)
        store.check()

import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from hypothesis import strategies as st
from reference import count_ngrams

from ngramstore import Store

ROOT = Path(__file__).resolve().parent.parent
CORPORA = ROOT.parent / "shared" / "corpora"

T = ["a b", "a c"]
T_BIGRAMS = {("<s>", "a"): 2, ("a", "b"): 1, ("a", "c"): 1, ("b", "</s>"): 1, ("c", "</s>"): 1}

# A tiny alphabet forces repeats.
sentences = st.lists(st.sampled_from(["a", "b", "c", "d", "<unk>"]), min_size=1, max_size=7)
corpora = st.lists(sentences, min_size=1, max_size=12)


def zipf_corpus(seed, size, words=300):
    """Sentences in which some contexts have many followers and most have few."""
    chance = random.Random(seed)
    names, weights = [f"w{n}" for n in range(words)], [1 / (n + 1) for n in range(words)]
    return [chance.choices(names, weights, k=chance.randint(1, 12)) for _ in range(size)]


def memory_store(text, order=2, **options):
    store = Store.create(":memory:", order=order, **{"tokenizer": "whitespace", **options})
    store.ingest(text)
    return store


def all_counts(store):
    return {ngram: count for n in range(1, store.order + 1) for ngram, count in store.ngrams(n)}


def plain_counts(text, order=2):
    """What `all_counts` gives for these lines, at far less cost than a second store."""
    return count_ngrams(filter(None, map(str.split, text.split("\n"))), order)


def sql(path, statement):
    """Run a statement through a bare connection."""
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def python(code, *arguments):
    return [sys.executable, "-c", code, *map(str, arguments)]


def output_of(code, *arguments):
    return subprocess.run(
        python(code, *arguments), check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def send(store, texts):
    """Add or replace documents, given by their ids."""
    records = [{"id": key, "text": text} for key, text in texts.items()]
    return store.ingest_documents(records, id_field="id")

"""The kept store of each released format, and what the version that wrote it answered.

Run this file once for each new format, to add its pair of files to stores/.
"""

import gzip
import json
import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import ngramstore
from ngramstore import AddDelta, Store, load_model, save_model

FOLDER = Path(__file__).resolve().parent / "stores"
FORMATS = sorted(path.stem for path in FOLDER.glob("*.json"))

QUERIES = [
    "SELECT * FROM my_counts ORDER BY 1",
    "SELECT * FROM sources ORDER BY 1",
    "SELECT * FROM bigram_probabilities ORDER BY 1, 2",
    "SELECT probability FROM kneser_ney WHERE w1 = 'the' AND w2 = 'cat' AND w3 = 'ran'",
    "SELECT prob('sat', 'the cat')",
]
MODELS = ["kneser-ney", "mle", "katz", "witten-bell", "interpolated", "tuned"]


def unpack(format, path):
    Path(path).write_bytes(gzip.decompress((FOLDER / f"{format}.db.gz").read_bytes()))
    return Path(path)


def expected(format):
    return json.loads((FOLDER / f"{format}.json").read_text("utf-8"))


def answers(store):
    store.check()
    info = store.info()
    models = {name: load_model(store, name) for name in MODELS}
    found = {
        "sizes": [info.order, info.tokenizer, info.sentences, info.tokens, info.words, info.ngrams],
        "ngrams": [sorted(store.ngrams(n)) for n in (1, 2, 3)],
        "sources": [(source.name, source.corpus, source.tokens) for source in store.sources()],
        "saved": ngramstore.saved_models(store),
        "scores": {name: model.score("the cat sat") for name, model in models.items()},
        "prob": [models["kneser-ney"].prob(word, "the") for word in ("cat", "café")],
        "predict": models["kneser-ney"].predict("the", 3),
        "top": [row[:2] for row in store.top(2, limit=3)],
        "concordance": len(store.concordance("the cat")),
        "sql": [store.sql(query) for query in QUERIES],
    }
    return json.loads(json.dumps(found), parse_float=lambda text: round(float(text), 9))


def _make():
    Path("notes.txt").write_text("the cat sat on the mat\nthe café is shut\n", "utf-8")
    with Store.create("s.db") as store:
        store.ingest_files(["notes.txt"], corpus="files")
        store.ingest(["the cat ran", "a dog sat on the cat"], source="pets", corpus="typed")
        store.ingest([f"the w{n} sat" for n in range(40)], source="many")
        store.ingest(["the cat sat down"])
        save_model(store, "tuned", AddDelta(store, 0.25))
        store.publish()
    with closing(sqlite3.connect("s.db")) as connection:
        connection.executescript("""
            CREATE TABLE my_words (word TEXT PRIMARY KEY, note TEXT);
            INSERT INTO my_words VALUES ('cat', 'pet'), ('mat', 'thing');
            CREATE VIEW my_counts AS
                SELECT word, note, count FROM my_words JOIN unigrams ON w1 = word;
            UPDATE source_records SET path = '/corpus/notes.txt' WHERE is_file;
            VACUUM;
        """)
        ((format,),) = connection.execute("SELECT version_num FROM ngramstore_version")
    with Store.open("s.db", readonly=True) as store:
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in answers(store).items())
        (FOLDER / f"{format}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    (FOLDER / f"{format}.db.gz").write_bytes(gzip.compress(Path("s.db").read_bytes(), mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        _make()
        os.chdir(FOLDER)

"""Comparing an ingest that is shared out with one that is not."""

import gzip
import json
import random
from pathlib import Path

import numpy as np
from support import sql, write

from ngramstore.database.tables.sources import unpack_ids

TOKENIZERS = {
    "words": {"lowercase": True},
    "whitespace": {"tokenizer": "whitespace", "order": 1, "keep_text": False},
    "prose": {"tokenizer": "prose"},
    "chars": {"tokenizer": "chars", "order": 5},
    "regex": {"pattern": r"\w+ \w|\w+", "order": 2},
    "repeats": {"drop": "repeats,punctuation", "order": 4},
    "fixed": {"vocabulary": ["w1", "w2", "w5", "unseen", "."]},
}


def text(seed, lines, words=400):
    """Wrapped paragraphs, with marks, repeats, other scripts and all three line ends."""
    chance = random.Random(seed)
    names = [f"w{n}" for n in range(words)]
    names[3:3] = ["end. Next", "é", "so so", "Ωμέγα,", "</s>", "<unk>", "\ufeffit's", f"own{seed}"]
    weights = [1 / (n + 1) for n in range(len(names))]
    ends = ["\n", "\n", "\r\n", "\r", ".\n\n", ".\r\n \r\n"]
    made = (chance.choices(names, weights, k=chance.randint(0, 12)) for _ in range(lines))
    return "".join(" ".join(line) + chance.choice(ends) for line in made)


def write_every_kind(folder):
    import pyarrow
    from pyarrow import parquet

    rows = [line.replace(",", "") for line in text(1, 60).splitlines()]
    write(f"{folder}/a.txt", text(2, 1500) + "no line end")
    write(f"{folder}/b.txt.gz", gzip.compress(text(3, 500).encode()))
    records = [*({"text": row} for row in rows), {"other": "x"}, {"text": ["ready", "a b"]}]
    write(f"{folder}/c.jsonl", "\n".join(map(json.dumps, records)))
    write(f"{folder}/d.csv", "id,text\n" + "".join(f"1,{row}\n" for row in rows))
    parquet.write_table(pyarrow.table({"text": rows}), f"{folder}/e.parquet")
    write(f"{folder}/empty.txt", "")
    write(f"{folder}/long.txt", " ".join(text(4, 800).split()))
    for number in range(12):
        write(f"{folder}/small/{number}.txt", text(10 + number, 5))
    return Path(folder)


def contents(path):
    """Every row, word ids included. Kept text is joined, since it may be cut anywhere."""
    tables = [name for (name,) in sql(path, "SELECT name FROM sqlite_master WHERE type = 'table'")]
    found = {name: sql(path, f"SELECT * FROM {name}") for name in tables}
    random_ones = {"identity", "stamp", "unnamed_lineage", "unnamed_stamp"}
    settings = {row[1] for row in sql(path, "PRAGMA table_info(store_info)")} - random_ones
    found["store_info"] = sql(path, f"SELECT {', '.join(sorted(settings))} FROM store_info")
    found["source_records"] = sql(
        path,
        "SELECT id, name, corpus, has_text, path, link, inode, encoding, format, field, sha256, "
        "bytes, sentences, tokens, sentence_rule, read_options FROM source_records",
    )
    streams = {}
    for source, position, ids in sorted(found["source_tokens"]):
        assert position == sum(map(len, streams.setdefault(source, [])))
        streams[source].append(unpack_ids(ids))
    found["source_tokens"] = {key: np.concatenate(parts).tolist() for key, parts in streams.items()}
    return found

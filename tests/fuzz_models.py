"""Damage ARPA and frozen files at random, and use them. Arguments: a seed and a number of rounds.

Run it with NUMBA_BOUNDSCHECK=1, so that a stray read raises.
"""

import json
import random
import struct
import sys
import warnings
import zlib
from collections import Counter
from pathlib import Path

from support import memory_store, zipf_corpus

from ngramstore import FrozenModel, KneserNey, NgramStoreError
from ngramstore.text.tokenizers import Tokenizer

SCRAPS = [b"\\", b"\n", b"\r", b"\t", b" ", b"\0", b"\xff", b"-", b"e", b"9" * 30, b".", b"<s>"]
SCRAPS += [b"\\end\\", b"\\2-grams:\n", b"-inf", b"1e999", b"x " * 600, b"<unk>", b"ngram 4=1\n"]
TEXT = ["w0 w1 w2 unabbreviated", "", "é, w1\nw2 </s> w0", "w3 " * 300]
PROLOGUE = 32


def edited(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data) + 1)
        if chance.random() < 0.3:  # Keeps the file valid more often than not.
            lines = bytes(data).split(b"\n")
            one, other = chance.randrange(len(lines)), chance.randrange(len(lines))
            lines[one] = lines[other]
            data = bytearray(b"\n".join(lines))
        else:
            data[at : at + chance.choice([0, 0, 1, 5, 10**6])] = chance.choice([*SCRAPS, b""])
    return data


def overwritten(data, chance):
    """Checksums are made to agree, so that the damage reaches the kernels."""
    length = struct.unpack_from("<I", data, 24)[0]
    fields, body = (
        json.loads(data[PROLOGUE : PROLOGUE + length]),
        bytearray(data[PROLOGUE + length :]),
    )
    for _ in range(chance.choice([1, 10, 200])):
        at, size = chance.randrange(len(body) - 64), chance.choice([1, 4, 64])
        body[at : at + size] = chance.choice([chance.randbytes(size), b"\xff" * size, bytes(size)])
    fields["crc32"] = zlib.crc32(body)
    if chance.random() < 0.3:
        name, odd = (
            chance.choice(list(fields)),
            chance.choice([-1, 0, 5, 2**70, "x", None, [], {}, 1.5]),
        )
        if isinstance(fields[name], list) and chance.random() < 0.8:
            fields[name][chance.randrange(len(fields[name]))] = odd
        else:
            fields[name] = odd
    header = json.dumps(fields).encode()
    header += b" " * (-(PROLOGUE + len(header)) % 64)
    return data[:24] + struct.pack("<II", len(header), zlib.crc32(header)) + header + body


def use(load, path, outcomes, converts):
    uses = [
        lambda model: model.score_many(TEXT),
        lambda model: [model.score(item) for item in TEXT],
        lambda model: model.evaluate(TEXT),
        lambda model: model.score_many(item.split() for item in TEXT),
        lambda model: model._adopting(Tokenizer("chars")).score_many([*TEXT, "w" * 5000]),
        lambda model: model.explain(TEXT[0]),
        lambda model: model.predict("w0", 5),
        lambda model: model.complete("w0 w"),
        lambda model: model.advance(("w1", "w0"), "w2"),
        lambda model: model.generate(seed=1, max_length=5),
        lambda model: model.freeze(entropy=1e-4).to_arpa("out.arpa"),
        lambda model: model.to_arpa("out.arpa"),
    ]
    if converts:
        uses.append(lambda model: model.freeze(compact=not model.is_compact).score(TEXT[0]))
    try:
        model = load(path)
    except NgramStoreError:
        outcomes[load.__name__, "refused"] += 1
        return
    outcomes[load.__name__, "loaded"] += 1
    for each in uses:
        try:
            each(model)
        except NgramStoreError:
            outcomes[load.__name__, "stopped"] += 1


def load_compact(path):
    return FrozenModel.load(path)


def main(seed, rounds):
    warnings.simplefilter("ignore", UserWarning)
    warnings.simplefilter("ignore", RuntimeWarning)
    chance, outcomes = random.Random(seed), Counter()
    model = KneserNey(memory_store([*zipf_corpus(seed, 25, words=12), TEXT[0]], order=3))
    model.to_arpa("whole.arpa")
    model.freeze().save("whole.frozen")
    # Large enough for a context's followers to fill several blocks.
    wide = KneserNey(memory_store([*zipf_corpus(seed, 250, words=200), TEXT[0]], order=4))
    wide.freeze(compact=True).save("whole.compact")
    for turn in range(rounds):
        for name, damage, load in [
            ("whole.arpa", edited, FrozenModel.from_arpa),
            ("whole.frozen", overwritten, FrozenModel.load),
            ("whole.compact", overwritten, load_compact),
        ]:
            Path("damaged").unlink(missing_ok=True)
            Path("damaged").write_bytes(damage(Path(name).read_bytes(), chance))
            use(load, "damaged", outcomes, converts=turn % 8 == 0)
    print(outcomes)
    for kind in ("from_arpa", "load", "load_compact"):
        assert outcomes[kind, "loaded"] and outcomes[kind, "refused"]


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

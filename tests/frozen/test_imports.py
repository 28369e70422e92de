"""A program that only scores a frozen file does not pay for SQLAlchemy."""

import subprocess
import sys

import pytest
from support import output_of, write

import ngramstore
from ngramstore import KneserNey

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def files(store_t):
    KneserNey(store_t).freeze().save("m.frozen")
    KneserNey(store_t).freeze(compact=True).save("small.frozen")
    KneserNey(store_t).to_arpa("m.arpa")
    write("t.txt", "a b\n")


def test_from_the_library():
    code = """
import pickle, sys
from ngramstore import Evaluation, FrozenModel, NgramStoreError, SpellingCorrector, read_lines
from ngramstore.compat import kenlm
loaded = map(FrozenModel.load, ["m.frozen", "small.frozen"])
for model in [*loaded, FrozenModel.from_arpa("m.arpa")]:
    model = pickle.loads(pickle.dumps(model))
    model.evaluate(read_lines("t.txt")), model.score_many(["a"]), model.prob("b", "a")
    model.explain("a"), model.complete("a "), model.generate(), model.advance(model.start(), "a")
    SpellingCorrector(model).correct("a bb")
    print(round(model.score("a b"), 4))
print(round(kenlm.Model("m.frozen").score("a b"), 4), "sqlalchemy" in sys.modules)
"""
    assert output_of(code).split() == [*["-0.8649"] * 4, "False"]


@pytest.mark.parametrize(
    ("command", "is_needed"),
    [
        ("score m.frozen t.txt", False),
        ("score m.frozen t.txt --output scored.tsv", False),
        ("perplexity small.frozen t.txt --json", False),
        ("prob m.frozen a --json", False),
        ("predict m.arpa a", False),
        ("score s.db t.txt", True),
    ],
)
def test_from_the_command_line(command, is_needed):
    run = [sys.executable, "-X", "importtime", "-m", "ngramstore", *command.split()]
    done = subprocess.run(run, capture_output=True, text=True, check=True)
    assert done.stdout
    assert ("sqlalchemy" in done.stderr) == is_needed


def test_every_public_name_is_still_found():
    assert all(getattr(ngramstore, name) for name in ngramstore.__all__)
    assert not hasattr(ngramstore, "nothing")

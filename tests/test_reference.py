"""Every public name has a docstring that explains its arguments, and its examples run."""

import dataclasses
import doctest
import inspect
import re
import runpy

import pytest
from support import ROOT

import ngramstore

script = runpy.run_path(str(ROOT / "scripts" / "reference_page.py"))
DOCUMENTED = dict(script["documented"]())


def test_the_page_is_up_to_date():
    assert script["PAGE"].read_text("utf-8") == script["page"](), "run scripts/reference_page.py"


def test_every_argument_is_explained():
    lacking = {}
    for name, thing in DOCUMENTED.items():
        text = (inspect.getdoc(thing) or "").partition(">>>")[0]
        assert not (thing.__doc__ or "").startswith(f"{name}("), (
            f"{name} has only a made-up docstring"
        )
        # A method may hand its other arguments on to one that explains them.
        for other in re.findall(r"(?:those of|as (?:for|in|by)) `(\w+)`", " ".join(text.split())):
            text += inspect.getdoc(DOCUMENTED.get(f"{name.partition('.')[0]}.{other}")) or ""
        is_result = dataclasses.is_dataclass(thing) or hasattr(thing, "_fields")
        names = [] if is_result else [parameter.name for parameter in script["parameters"](thing)]
        if missing := [word for word in names if not re.search(rf"\b{word}\b", text)] or not text:
            lacking[name] = missing
    assert lacking == {}


@pytest.mark.slow
@pytest.mark.parametrize("name", [n for n, it in DOCUMENTED.items() if ">>>" in (it.__doc__ or "")])
def test_example(name):
    with ngramstore.Store.create(":memory:") as store:
        store.ingest(["the cat sat down", "the cat ran", "the dog sat up"])
        names = {public: getattr(ngramstore, public) for public in ngramstore.__all__}
        names |= {"store": store, "model": ngramstore.KneserNey(store), "__name__": "example"}
        example = doctest.DocTestParser().get_doctest(
            DOCUMENTED[name].__doc__, names, name, name, 0
        )
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert not doctest.DocTestRunner(optionflags=flags).run(example).failed

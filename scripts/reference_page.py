"""Writes docs/reference.md from the docstrings. Run it with the project's own Python."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from types import GenericAlias

import ngramstore

PAGE = Path(__file__).resolve().parent.parent / "docs" / "reference.md"
INTRODUCTION = """# Reference

Every name that `from ngramstore import …` gives. `scripts/reference_page.py` writes this page from
the docstrings. In the examples, `store` is an order-3 store of `the cat sat down`, `the cat ran`
and `the dog sat up`, and `model` is `KneserNey(store)`.
`State`, which `Model.start` and `Model.advance` give, is a tuple of tokens.
"""
SECTIONS = ("The store", "Models", "Functions", "Other classes", "Errors")
_DESCRIPTORS = property | cached_property


def section_of(thing: object) -> str:
    if not isinstance(thing, type):
        return "Functions"
    kinds = {ngramstore.Store: "The store", ngramstore.Model: "Models", Exception: "Errors"}
    return next((name for kind, name in kinds.items() if issubclass(thing, kind)), "Other classes")


def members(owner: type) -> dict[str, object]:
    """Its public methods and properties, but for those that it has from another public class."""
    public = [getattr(ngramstore, name) for name in ngramstore.__all__]
    parents = [parent for parent in owner.__mro__[1:] if parent in public]
    found = {}
    for base in reversed(owner.__mro__):
        for name in vars(base) if base.__module__.startswith("ngramstore") else ():
            member = getattr(owner, name, None)
            is_new = not name.startswith("_") and not any(hasattr(one, name) for one in parents)
            if is_new and (inspect.isroutine(member) or isinstance(member, _DESCRIPTORS)):
                found[name] = member
    fields = getattr(owner, "_fields", ())
    return {name: found[name] for name in sorted(found) if name not in fields}


def documented() -> Iterator[tuple[str, object]]:
    """Each public name with what it stands for, in the order of the page."""
    things = {name: getattr(ngramstore, name) for name in ngramstore.__all__}
    for name in sorted(things, key=lambda n: (SECTIONS.index(section_of(things[n])), n != "Model")):
        if isinstance(things[name], GenericAlias):
            continue
        yield name, things[name]
        for inner, member in (
            members(things[name]).items() if isinstance(things[name], type) else ()
        ):
            yield f"{name}.{inner}", member


def parameters(thing: object) -> list[inspect.Parameter]:
    is_opaque = isinstance(thing, type) and section_of(thing) in ("Errors", "The store")
    if is_opaque or not callable(thing) or thing is ngramstore.Model:
        return []
    listed = inspect.signature(thing).parameters.values()
    return [one for one in listed if one.name != "self" and not one.name.startswith("_")]


def call(name: str, thing: object) -> str:
    def plain(parameter: inspect.Parameter) -> inspect.Parameter:
        default = parameter.default
        is_shown = default is parameter.empty or (
            not callable(default) and "<" not in repr(default)
        )
        return parameter.replace(annotation=parameter.empty, default=default if is_shown else ...)

    signature = inspect.Signature(list(map(plain, parameters(thing))))
    return name + str(signature).replace("Ellipsis", "…")


def markdown(docstring: str) -> str:
    blocks = []
    for block in docstring.split("\n\n"):
        if block.startswith(">>>"):
            block = f"```python\n{block}\n```"
        elif re.match(r"(Args|Attributes):\n", block):
            items = re.sub(r"\n {8}", " ", block.partition("\n")[2])
            block = re.sub(r"(?m)^ {4}([\w*, ]+): ", r"- `\1`: ", items)
        blocks.append(block)
    return "\n\n".join(blocks)


def page() -> str:
    parts, section = [INTRODUCTION], None
    for name, thing in documented():
        if "." not in name and section_of(thing) != section:
            parts.append(f"## {(section := section_of(thing))}\n")
        parts.append(f"{'####' if '.' in name else '###'} {name}\n")
        if parameters(thing):
            parts.append(f"`{call(name, thing)}`\n")
        parts.append(markdown(inspect.getdoc(thing) or "") + "\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")

"""Checking the names and labels that users give to sources."""

from ..errors import OptionError
from ..text.storable import first_unstorable


def require_names(**names: object) -> None:
    for option, name in names.items():
        is_good = isinstance(name, str) and name and first_unstorable(name) < 0
        if name is not None and not is_good:
            raise OptionError(f"Cannot use {name!r} as a {option} name. Give a non-empty string.")


def require_unlabelled(stream: str, corpus: str | None) -> None:
    if corpus is not None:
        raise OptionError(f"A corpus label needs a file, and {stream} is none. Save it first.")

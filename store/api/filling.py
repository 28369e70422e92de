"""Adding files to a store that may not exist yet."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from ..corpus.wordlists import read_words
from ..database.sqlite.pool import MEMORY
from ..database.write.create import NameTakenError, drafted_store
from ..files.discovery import has_pipe
from .store import Store

Report = TypeVar("Report")


def fill(
    name: str, options: dict[str, Any], paths: Sequence[str], add: Callable[[Store], Report]
) -> Report:
    """Run `add`, which reads `paths`, on the store. `options` are those of `Store.create`.

    A missing store is built out of sight, where it needs no WAL. If another process takes the name
    meanwhile, the files are read again into that one's store. A pipe cannot be, so it goes straight
    to a store that others can see.
    """
    options = dict(options)
    if (vocabulary := options.pop("vocabulary", None)) is not None:
        vocabulary = read_words(vocabulary)
    if name != MEMORY and not os.path.lexists(name) and not has_pipe(paths):
        with suppress(NameTakenError), drafted_store(name, options, vocabulary) as draft:
            return add(Store(draft))
    with Store.create(name, exist_ok=True, vocabulary=vocabulary, **options) as store:
        return add(store)

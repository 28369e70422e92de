"""New store files, which appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ..errors import StoreFileError
from ..text.databases import belongs_to_database, companions
from ..text.drafts import drafting, put_in_place
from ..text.outputs import write_errors
from ..text.wordlists import WordList
from . import commits
from .handle import Database


class NameTakenError(StoreFileError):
    def __init__(self, path: Path | str) -> None:
        super().__init__(f"{path} already exists. Choose another name, or delete it.")


def require_free(name: str) -> None:
    # SQLite would apply a journal that an earlier store of this name left behind.
    for path in companions(Path(name)):
        try:
            os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            raise StoreFileError(
                f"Cannot make {name}: {error.strerror}. Choose another name or folder."
            ) from error
        raise NameTakenError(path)
    if belongs_to_database(name):
        raise StoreFileError(f"SQLite needs the name {name} for a journal. Choose another name.")
    if not Path(name).parent.is_dir():
        raise StoreFileError(f"Cannot make {name}: its folder does not exist. Make that first.")


@contextmanager
def new_store_file(name: str) -> Iterator[Path]:
    """Give a path to make a store at. Once the block has closed it, it takes the name `name`."""
    require_free(name)
    with write_errors(name), drafting(Path(name)) as draft:
        yield draft
        require_free(name)
        commits.begun.add(name)
        try:
            put_in_place(draft, Path(name), replace=False)
        except FileExistsError:
            commits.begun.discard(name)
            raise NameTakenError(name) from None


@contextmanager
def drafted_store(
    name: str, options: dict[str, Any], vocabulary: WordList | None = None
) -> Iterator[Database]:
    """A store that nobody else sees until the block ends. Its pages are written only once."""
    with new_store_file(name) as draft:
        new = Database.create(name, options, vocabulary, exist_ok=False, timeout=0, draft=draft)
        with closing(new):
            yield new

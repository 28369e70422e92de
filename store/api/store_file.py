"""The methods of `Store` that open, close, copy and check its file."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self

from ..corpus.wordlists import WordList
from ..database.handle import DEFAULT_TIMEOUT, Database
from ..database.sqlite.journal import resting_mode
from ..errors import OptionError, StoreFileError
from ..files.paths import PathLike, label
from ..runtime.memory import DEFAULT_MEMORY, Budget
from ..runtime.progress import Progress, silent
from .relearning import relearn


@contextmanager
def _store_name(path: PathLike) -> Iterator[str]:
    """If the path turns out to be no store, say what it is."""
    if not isinstance(path, str | bytes | os.PathLike):
        raise OptionError(f"Expected a store's path, not {path!r}. Give a str or a Path.")
    name = os.fsdecode(path)
    try:
        yield name
    except StoreFileError:
        from ..files.decoding import decompressor
        from ..formats.recognising import kind_of

        if os.path.isdir(name):  # noqa: PTH112 (Path's can raise)
            raise StoreFileError(
                f"{label(name)} is a folder, not a store. Name the store first. To make one of "
                f"this folder's files, run `ngramstore ingest NEW.db {label(name)}`."
            ) from None
        # Any compressed file would be tried as ARPA.
        if (".arpa" in name.lower() or not decompressor(name)) and kind_of(name) != "store":
            raise StoreFileError(
                f"{label(name)} is a finished model, which has no text or counts. It can score and "
                "predict, but this needs a store, such as the one that it was made from."
            ) from None
        raise


class StoreFile:
    def __init__(self, database: Database) -> None:
        if not isinstance(database, Database):
            raise OptionError(
                "Use Store.open(path) for a store that exists, or Store.create(path)."
            )
        self._database = database

    @classmethod
    def create(
        cls,
        path: PathLike,
        order: int | None = None,
        exist_ok: bool = False,
        tokenizer: str | None = None,
        lowercase: bool | None = None,
        keep_text: bool | None = None,
        *,
        pattern: str | None = None,
        language: str | None = None,
        map_digits: bool | None = None,
        drop: str | Iterable[str] | None = None,
        sentences: str | None = None,
        rules: str | Iterable[str] | None = None,
        subwords: object = None,
        vocabulary: WordList | None = None,
        timeout: float | None = DEFAULT_TIMEOUT,
    ) -> Self:
        """Make a store. It keeps the options that it is made with.

        Args:
            path: The file to make, or `":memory:"` for a store that lasts until it is closed.
            order: The longest n-gram to count, 3 by default.
            exist_ok: Open the store if it exists. An option left out then takes the store's
                value, and one that conflicts with it is refused.
            tokenizer: How text is split into tokens, `"words"` by default.
            lowercase: Count `The` as `the`. Off by default.
            keep_text: Keep the text of named sources, so that it can be searched and removed.
                On by default.
            pattern: A regular expression that matches one token.
            language: The language whose rules split sentences and lower the case.
            map_digits: Count numbers that differ only in their digits as one word.
            drop: What to leave out: any of punctuation, fillers, fragments and repeats.
            sentences: `"lines"` takes each line for a sentence, and `"prose"` finds sentences in
                paragraphs. `"auto"`, the default for words, tells which suits each text.
            rules: The rules for spelling and word ends that are on: `"all"` (the default),
                `"none"`, their names, or names to leave out, such as `"no-elisions"`.
            subwords: A SentencePiece or Hugging Face tokenizer, or its file, to split text with.
                The store keeps a copy.
            vocabulary: A list of words, or a file of them. All others count as `<unk>`.
            timeout: How many seconds a call waits for another writer. None sets no limit.

        >>> with Store.create("notes.db", order=2, lowercase=True) as notes:
        ...     notes.order
        2
        """
        from ..database.write.create import create_store

        options = {
            "order": order,
            "tokenizer": tokenizer,
            "lowercase": lowercase,
            "keep_text": keep_text,
            "pattern": pattern,
            "language": language,
            "map_digits": map_digits,
            "drop": drop,
            "sentences": sentences,
            "rules": rules,
            "subwords": subwords,
        }
        with _store_name(path) as name:
            return cls(create_store(name, options, vocabulary, exist_ok=exist_ok, timeout=timeout))

    @classmethod
    def open(
        cls, path: PathLike, readonly: bool = False, *, timeout: float | None = DEFAULT_TIMEOUT
    ) -> Self:
        """Open an existing store. One of an older format is upgraded, unless it is only read.

        Args:
            path: The store's file.
            readonly: Refuse every change.
            timeout: How many seconds a call waits for another writer. None sets no limit.
        """
        with _store_name(path) as name:
            return cls(Database.open(name, readonly=readonly, timeout=timeout))

    @staticmethod
    def restore(
        path: PathLike,
        copy: PathLike,
        *,
        timeout: float | None = DEFAULT_TIMEOUT,
        progress: Progress = silent,
    ) -> None:
        """Put a backup or a rebuilt store in place of a store, even while that is in use.

        Open handles follow. If the copy has other settings, or the file was too damaged to open,
        they raise `StoreFileError` and must be opened again.

        Args:
            path: The store to replace. It may be damaged or missing.
            copy: The store to put there. It is checked first, and left as it is.
            timeout: How many seconds to wait for a writer. None sets no limit.
            progress: Called with the name of each stage and the share of it that is done.

        >>> store.backup("monday.db")
        >>> Store.restore("live.db", "monday.db")
        >>> with Store.open("live.db") as live:
        ...     live.count("the cat")
        2
        """
        from ..maintenance.restore import restore

        restore(os.fspath(path), os.fspath(copy), timeout, progress)

    @property
    def order(self) -> int:
        """The length of the longest n-grams that the store counts."""
        return self._database.settings.order

    @property
    def journal(self) -> str:
        """The journal mode that the store rests in once it is closed: `"delete"` or `"wal"`."""
        with self._database.reading() as connection:
            return resting_mode(connection)

    def set_journal(self, mode: str) -> None:
        """Choose the journal mode that the store rests in. The choice is kept in its file.

        Args:
            mode: With `"wal"`, another client's long query never holds up a write, but readers
                need write permission on the folder. `"delete"` is the default.

        >>> with Store.create("shared.db") as shared:
        ...     shared.set_journal("wal")
        ...     shared.journal
        'wal'
        """
        self._database.rest_in(mode)

    def backup(self, path: PathLike, *, progress: Progress = silent) -> None:
        """Copy one revision of the store to a new file, while others go on using it.

        Args:
            path: The file to make, which must not exist. It gets the store's permissions.
            progress: Called with the name of each stage and the share of it that is done.
        """
        from ..maintenance import backup

        backup.backup(self._database, os.fspath(path), progress)

    def compact(self) -> int:
        """Give the store's free space back to the disk. Return how many bytes that was."""
        from ..maintenance import backup

        return backup.compact(self._database)

    def check(self, *, progress: Progress = silent) -> None:
        """Raise `DamagedStoreError` if a page is damaged, or the counts and figures disagree.

        Args:
            progress: Called with the name of each stage.
        """
        from ..maintenance.check import check

        check(self._database, progress)

    def repair(self, *, memory: int = DEFAULT_MEMORY, progress: Progress = silent) -> list[str]:
        """Rebuild what `check` finds wrong, and return its findings. All is mended, or nothing.

        Args:
            memory: About how many bytes to count in. The rest goes to temporary files.
            progress: Called with the name of each stage and the share of it that is done.

        >>> store.repair()
        []
        """
        from ..maintenance.repair import repair

        found = repair(self._database, Budget(memory), progress)
        relearn(self._database, memory, progress)
        return found

    def close(self) -> None:
        """Let go of the file. Leaving a `with` block does so too."""
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Store {self._database.pool.name!r}, order {self.order}>"

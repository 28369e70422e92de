"""`Store`: the public face of one SQLite file of counts."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from typing import Self

from ..analysis.summary import StoreInfo, summarise
from ..counting.budget import DEFAULT_MEMORY, Budget
from ..database import copies, counts, deriving, merging, removal
from ..database.audit import check
from ..database.handle import DEFAULT_TIMEOUT, Database
from ..database.repair import repair
from ..database.reports import MergeReport, RemovalReport
from ..database.revision import Progress, silent
from ..database.selection import Labels, Selection, SourceInfo, SourceNames, list_sources
from ..errors import OptionError
from ..text.marks import Text
from ..text.paths import PathLike
from ..text.wordlists import WordList
from .analysis import Analysis
from .count_files import CountFiles
from .ingesting import Ingesting


class Store(Ingesting, CountFiles, Analysis):
    """N-gram counts in a SQLite file. Make one with `create` or `open`. Threads may share it."""

    def __init__(self, database: Database) -> None:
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
        vocabulary: WordList | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Self:
        """Make a store: by default of order 3, with the `words` tokenizer, keeping case and text.

        `drop` chooses among punctuation, fillers, fragments and repeats. `vocabulary`, a list of
        words or a file of them, fixes the words; all others count as `<unk>`.

        With `exist_ok`, an existing store is opened. An option left out then takes the store's
        value, and one that conflicts with it is refused.
        """
        options = {
            "order": order,
            "tokenizer": tokenizer,
            "lowercase": lowercase,
            "keep_text": keep_text,
            "pattern": pattern,
            "language": language,
            "map_digits": map_digits,
            "drop": drop,
        }
        name = os.fspath(path)
        return cls(Database.create(name, options, vocabulary, exist_ok=exist_ok, timeout=timeout))

    @classmethod
    def open(
        cls, path: PathLike, readonly: bool = False, *, timeout: float = DEFAULT_TIMEOUT
    ) -> Self:
        """Open an existing store. A call waits up to `timeout` seconds for another writer."""
        return cls(Database.open(os.fspath(path), readonly=readonly, timeout=timeout))

    @property
    def order(self) -> int:
        return self._database.settings.order

    def sources(self, corpus: Labels | None = None) -> list[SourceInfo]:
        """The named sources in name order: all, or those with one of these labels."""
        return list_sources(self._database, Selection(None, corpus))

    def remove(
        self,
        *sources: SourceNames,
        corpus: Labels | None = None,
        before: date | None = None,
        older_than: timedelta | None = None,
        memory: int = DEFAULT_MEMORY,
        progress: Progress = silent,
    ) -> RemovalReport:
        """Take sources out, as if they had never been ingested. They must meet every condition.

        A source is given by its name, or by a path to it or to its folder. Its age counts from
        when its text last changed in the store. A time without a zone is local.
        """
        if older_than is not None:
            if before is not None or not isinstance(older_than, timedelta) or older_than.days < 0:
                raise OptionError("Give one age: a time to remove before, or a positive timedelta.")
            now = datetime.now(UTC)
            before = now - min(older_than, timedelta(seconds=now.timestamp()))
        selection = Selection(sources or None, corpus, before)
        return removal.remove(self._database, selection, Budget(memory), progress)

    def forget(
        self, word: str, *, memory: int = DEFAULT_MEMORY, progress: Progress = silent
    ) -> int:
        """Erase a word, counting `<unk>` in its place. Return how often it occurred."""
        return removal.forget(self._database, word, Budget(memory), progress)

    def merge(
        self,
        *others: "PathLike | Store | Iterable[PathLike | Store]",
        memory: int = DEFAULT_MEMORY,
        progress: Progress = silent,
    ) -> MergeReport:
        """Add the counts and sources of other stores, which stay as they are. All, or none."""

        def opened(stores: Iterable[object]) -> Generator[Database, None, None]:
            for other in stores:
                if isinstance(other, Store):
                    yield other._database
                elif isinstance(other, str | os.PathLike):
                    with Store.open(other, True, timeout=self._database.pool.timeout) as store:
                        yield store._database
                elif isinstance(other, Iterable):
                    yield from opened(other)
                else:
                    raise OptionError(f"Cannot merge {other!r}. Give a Store or the path of one.")

        with closing(opened(others)) as databases:
            return merging.merge(self._database, databases, Budget(memory), progress)

    def derive(
        self,
        path: PathLike,
        order: int | None = None,
        *,
        sources: SourceNames | None = None,
        corpus: Labels | None = None,
        min_count: int | None = None,
        max_words: int | None = None,
        vocabulary: WordList | None = None,
        counts_only: bool = False,
        memory: int = DEFAULT_MEMORY,
        progress: Progress = silent,
    ) -> Self:
        """Make a new store from this one, without the original files, and return it open.

        `min_count`, `max_words` and `vocabulary` fix its words. With `counts_only` it holds no
        text and no names of sources.
        """
        derived = deriving.derive(
            self._database,
            os.fspath(path),
            order=order,
            selection=Selection(sources, corpus),
            cut=deriving.Cut(min_count, max_words, vocabulary),
            counts_only=counts_only,
            budget=Budget(memory),
            progress=progress,
        )
        return type(self)(derived)

    def tokenize(self, text: Text) -> list[str]:
        """The tokens that this store makes of a text."""
        return self._database.tokenizer.tokens(text)

    def count(self, ngram: Text) -> int:
        """How often an n-gram occurs."""
        return counts.count_of(self._database, self.tokenize(ngram))

    def ngrams(self, order: int) -> Iterator[tuple[tuple[str, ...], int]]:
        """Every n-gram of one order, with its count."""
        return counts.each_ngram(self._database, self._database.checked_order(order))

    def info(self) -> StoreInfo:
        """The store's settings and sizes."""
        return summarise(self._database)

    def backup(self, path: PathLike, *, progress: Progress = silent) -> None:
        """Copy one revision of the store to a new file, while others go on using it."""
        copies.backup(self._database, os.fspath(path), progress)

    def compact(self) -> int:
        """Give the store's free space back to the disk. Return how many bytes that was."""
        return copies.compact(self._database)

    def check(self, *, progress: Progress = silent) -> None:
        """Raise `DamagedStoreError` if a page is damaged, or the counts and figures disagree."""
        check(self._database, progress)

    def repair(self, *, memory: int = DEFAULT_MEMORY, progress: Progress = silent) -> list[str]:
        """Rebuild what `check` finds wrong, and return its findings. All is mended, or nothing."""
        return repair(self._database, Budget(memory), progress)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Store {self._database.pool.name!r}, order {self.order}>"

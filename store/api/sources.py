"""The methods of `Store` that list, remove and combine sources."""

import os
from collections.abc import Generator, Iterable
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from typing import Self

from ..corpus.wordlists import WordList
from ..database.handle import Database
from ..database.tables.source_selection import (
    Labels,
    Selection,
    SourceInfo,
    SourceNames,
    list_sources,
)
from ..errors import OptionError
from ..files.paths import PathLike
from ..maintenance import derive, merge, remove
from ..reports import MergeReport, RemovalReport
from ..runtime.memory import DEFAULT_MEMORY, Budget
from ..runtime.progress import Progress, silent
from .store_file import StoreFile


class SourceMethods(StoreFile):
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
        return remove.remove(self._database, selection, Budget(memory), progress)

    def forget(
        self, word: str, *, memory: int = DEFAULT_MEMORY, progress: Progress = silent
    ) -> int:
        """Erase a word, counting `<unk>` in its place. Return how often it occurred."""
        return remove.forget(self._database, word, Budget(memory), progress)

    def merge(
        self,
        *others: "PathLike | StoreFile | Iterable[PathLike | StoreFile]",
        memory: int = DEFAULT_MEMORY,
        progress: Progress = silent,
    ) -> MergeReport:
        """Add the counts and sources of other stores, which stay as they are. All, or none."""

        def opened(stores: Iterable[object]) -> Generator[Database, None, None]:
            for other in stores:
                if isinstance(other, StoreFile):
                    yield other._database
                elif isinstance(other, str | os.PathLike):
                    with StoreFile.open(other, True, timeout=self._database.pool.timeout) as store:
                        yield store._database
                elif isinstance(other, Iterable):
                    yield from opened(other)
                else:
                    raise OptionError(f"Cannot merge {other!r}. Give a Store or the path of one.")

        with closing(opened(others)) as databases:
            return merge.merge(self._database, databases, Budget(memory), progress)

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
        derived = derive.derive(
            self._database,
            os.fspath(path),
            order=order,
            selection=Selection(sources, corpus),
            cut=derive.Cut(min_count, max_words, vocabulary),
            counts_only=counts_only,
            budget=Budget(memory),
            progress=progress,
        )
        return type(self)(derived)

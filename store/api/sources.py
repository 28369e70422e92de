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
from ..reports import MergeReport, RemovalReport
from ..runtime.memory import DEFAULT_MEMORY, Budget
from ..runtime.progress import Progress, silent
from .relearning import relearn
from .store_file import StoreFile


class SourceMethods(StoreFile):
    def sources(self, corpus: Labels | None = None) -> list[SourceInfo]:
        """The named sources in name order: all, or those with a label in `corpus`."""
        return list_sources(self._database, Selection(None, corpus))

    def remove(
        self,
        *sources: SourceNames,
        corpus: Labels | None = None,
        where: str | None = None,
        before: date | None = None,
        older_than: timedelta | None = None,
        memory: int = DEFAULT_MEMORY,
        progress: Progress = silent,
    ) -> RemovalReport:
        """Take sources out, as if they had never been ingested. They must meet every condition.

        Args:
            *sources: Each is a source's name, or a path to a file or to a folder.
            corpus: Only sources with this label, or one of these.
            where: Only the documents that meet this SQL condition, such as "author = 'x'".
            before: Only sources whose text last changed in the store before this day or time. A
                time without a zone is local.
            older_than: The same, as an age.
            memory: Working memory in bytes. What does not fit goes to temporary files.
            progress: Called with a stage's name and the share of it that is done, or None.

        >>> _ = store.ingest(["the cat hid"], source="monday")
        >>> store.remove("monday").tokens, store.count("hid")
        (3, 0)
        """
        from ..maintenance import remove

        if older_than is not None:
            if before is not None or not isinstance(older_than, timedelta) or older_than.days < 0:
                raise OptionError("Give one age: a time to remove before, or a positive timedelta.")
            now = datetime.now(UTC)
            before = now - min(older_than, timedelta(seconds=now.timestamp()))
        selection = Selection(sources or None, corpus, before)
        report = remove.remove(self._database, selection, where, Budget(memory), progress)
        relearn(self._database, memory, progress)
        return report

    def forget(
        self, word: str, *, memory: int = DEFAULT_MEMORY, progress: Progress = silent
    ) -> int:
        """Erase a word, counting `<unk>` in its place. Return how often it occurred.

        Args:
            word: One token. Nothing that is left in the file depends on it.
            memory: Working memory in bytes. What does not fit goes to temporary files.
            progress: Called with a stage's name and the share of it that is done, or None.

        >>> store.forget("dog"), store.count("the <unk> sat")
        (1, 1)
        """
        from ..maintenance import remove

        occurrences = remove.forget(self._database, word, Budget(memory), progress)
        relearn(self._database, memory, progress)
        return occurrences

    def merge(
        self,
        *others: "PathLike | StoreFile | Iterable[PathLike | StoreFile]",
        memory: int = DEFAULT_MEMORY,
        progress: Progress = silent,
    ) -> MergeReport:
        """Add the counts and sources of other stores, which stay as they are. All, or none.

        A store can be merged again: later versions of its sources then replace the earlier ones.

        Args:
            *others: Stores, or their paths. They need this store's tokenizer and options, but
                may have other rules.
            memory: Working memory in bytes. What does not fit goes to temporary files.
            progress: Called with a stage's name and the share of it that is done, or None.
        """
        from ..maintenance import merge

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
        where: str | None = None,
        min_count: int | None = None,
        max_words: int | None = None,
        vocabulary: WordList | None = None,
        counts_only: bool = False,
        rules: str | Iterable[str] | None = None,
        memory: int = DEFAULT_MEMORY,
        progress: Progress = silent,
    ) -> Self:
        """Make a new store from this one, without the original files, and return it open.

        Args:
            path: Where to make it. No file is written over.
            order: Its order, by default this store's. A higher one needs kept text.
            sources: Take only these sources, by name or path.
            corpus: Take only the sources with this label, or one of these.
            where: Take only the documents that meet this SQL condition.
            min_count: Count rarer words as `<unk>`.
            max_words: Count all but this many of the commonest words as `<unk>`.
            vocabulary: Count all but these words as `<unk>`. A list, or a file of one a line.
            counts_only: Leave out the kept text and the names of sources.
            rules: Its rules for words, as in `create`. Words are spelled and split anew by them.
            memory: Working memory in bytes. What does not fit goes to temporary files.
            progress: Called with a stage's name and the share of it that is done, or None.

        >>> store.derive(":memory:", order=2, min_count=2).count("the <unk>")
        1
        """
        from ..maintenance import derive

        derived = derive.derive(
            self._database,
            os.fspath(path),
            order=order,
            selection=Selection(sources, corpus),
            where=where,
            cut=derive.Cut(min_count, max_words, vocabulary),
            counts_only=counts_only,
            rules=rules,
            budget=Budget(memory),
            progress=progress,
        )
        relearn(derived, memory, progress)
        return type(self)(derived)

"""Ingesting text: applying to a store what has changed in its sources."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..corpus.parallel import ParallelTokenizer
from ..database.handle import Database
from ..database.tables.sources import OpenRecord, Source
from ..database.write.revision import Revision, revise
from ..database.write.sources import SourceWriter, require_text
from ..errors import OptionError
from ..reports import IngestReport
from ..runtime.memory import Budget
from ..runtime.progress import Progress
from ..runtime.scratch import ScratchFile
from ..text.marks import Text
from ..text.passages import sentence_parts
from ..text.prose import looks_like_prose
from ..text.sample import Sample
from ..text.tails import differing_tails
from ..text.tokenizers import first_unstorable
from .change_detection import Change

if TYPE_CHECKING:
    from .encode import BatchEncoder

_PROSE_NOTE = (
    "Each line was counted as a sentence, but this looks like running prose. To have its "
    "sentences found, make a new store with --tokenizer prose."
)


def require_names(**names: str | None) -> None:
    for option, name in names.items():
        if name is not None and (
            not isinstance(name, str) or not name or first_unstorable(name) >= 0
        ):
            raise OptionError(f"Cannot use {name!r} as a {option} name. Give a non-empty string.")


def require_unlabelled(stream: str, corpus: str | None) -> None:
    if corpus is not None:
        raise OptionError(f"A corpus label needs a file, and {stream} is none. Save it first.")


def require_possible(change: Change, label: str) -> None:
    if change.outdated:
        require_text(
            change.outdated,
            f"take back the old version of {label}, which has changed",
            "Ingest only the new text under another name, or make a new store.",
        )


class Ingest:
    def __init__(self, revision: Revision, report: IngestReport) -> None:
        self.revision = revision
        self.source_writer = SourceWriter(revision)
        self.sample = Sample()
        self.report = report
        self.spreader = ParallelTokenizer(revision.database.tokenizer, revision.budget.processes)

    @cached_property
    def intake(self) -> "BatchEncoder":
        from .encode import BatchEncoder  # It loads numba, which only new text has a use for.

        return BatchEncoder(self.revision, self.source_writer, self.sample)

    @property
    def has_intake(self) -> bool:
        return "intake" in vars(self)

    def open(self, change: Change) -> OpenRecord:
        """Make way for a source that is counted from its start."""
        if change.outdated:
            self.source_writer.take_back(change.outdated)
        return self.source_writer.open(change.source)

    def apply(
        self, change: Change, passages: Iterator[bytes], before: Iterator[bytes] | None = None
    ) -> None:
        """`before` is what the earlier version gave, of a file that has been appended to."""
        if not change.earlier:
            record = self.open(change)
            self.intake.add(passages, record)
            return
        if change.outdated:
            self.source_writer.take_back(change.outdated)
        if change.source != change.earlier.source:
            self.source_writer.sources.rewrite(change.earlier, change.source)
        if before:
            record = self.source_writer.sources.reopen(change.earlier)
            unfinished, tail = differing_tails(before, passages)
            self.source_writer.take_back_end(self.intake.known_ids(unfinished), record)
            self.intake.add(tail, record)

    def finish(self) -> None:
        by_lines = self.revision.database.tokenizer.name in ("words", "whitespace")
        if by_lines and looks_like_prose(self.sample.start.decode(errors="ignore")):
            self.report.notes.append(_PROSE_NOTE)
        if self.has_intake:
            self.intake.flush()
        self.source_writer.flush()
        self.report.sentences, self.report.tokens = (
            self.source_writer.sentences,
            self.source_writer.tokens,
        )

    def close(self) -> None:
        self.spreader.close()
        if self.has_intake:
            self.intake.close()
            del self.intake  # Frees the vocabulary's share of memory before the writing starts.


@contextmanager
def ingesting(
    database: Database, report: IngestReport, budget: Budget, progress: Progress
) -> Iterator[Ingest]:
    with (
        revise(database, budget, progress) as revision,
        closing(Ingest(revision, report)) as ingest,
    ):
        yield ingest
        ingest.finish()


def ingest_sentences(
    database: Database,
    sentences: Iterable[Text],
    *,
    source: str | None,
    corpus: str | None,
    budget: Budget,
    progress: Progress,
) -> IngestReport:
    require_names(source=source, corpus=corpus)
    report = IngestReport()
    parts = sentence_parts(database.tokenizer, sentences)
    if source is None:
        if corpus is not None:
            raise OptionError("A corpus label belongs to a named source. Pass source= as well.")
        with ingesting(database, report, budget, progress) as ingest:
            ingest.intake.add(ingest.spreader.passages(parts), None)
        return report
    # Whether the text is already in is known only once all of it has been seen.
    with (
        closing(ScratchFile(database.folder)) as spool,
        ingesting(database, report, budget, progress) as ingest,
    ):
        digest, size = hashlib.sha256(), 0
        for passage in ingest.spreader.passages(parts):
            digest.update(passage)
            size += len(passage)
            spool.append(np.frombuffer(passage, np.uint8))
        change = _named_change(ingest, Source(source, False, digest.hexdigest(), size, corpus))
        require_possible(change, source)
        ingest.apply(change, (passage.tobytes() for passage in spool.read(range(len(spool)))))
    getattr(report, change.outcome).append(source)
    return report


def _named_change(ingest: Ingest, source: Source) -> Change:
    earlier = ingest.source_writer.sources.named(source.name, is_file=False)
    if not earlier:
        return Change("added", source)
    source = source._replace(corpus=source.corpus or earlier.source.corpus)
    if source.sha256 == earlier.source.sha256:
        return Change("unchanged", source, earlier)
    return Change("replaced", source, outdated=earlier)

"""The steps of every ingest: read, encode, count and write."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import NamedTuple

from ..corpus.parallel import ParallelTokenizer
from ..database.handle import Database
from ..database.write.revision import Revision, revise
from ..database.write.sources import SourceWriter
from ..reports import IngestReport
from ..runtime.memory import Budget
from ..runtime.progress import Progress
from ..text.prose import looks_like_prose
from ..text.sample import Sample
from .encode import NewText, encode

_PROSE_NOTE = (
    "Each line was counted as a sentence, but this looks like running prose. To have its "
    "sentences found, make a new store with --tokenizer prose."
)


class Ingest(NamedTuple):
    """What the steps of one ingest share."""

    revision: Revision
    writer: SourceWriter
    tokenizer: ParallelTokenizer
    sample: Sample
    report: IngestReport


# Gives the new text. After a None, all that it gave has been counted and kept.
Reader = Callable[[Ingest], Generator[NewText | None, None, None]]


def ingest(database: Database, read: Reader, budget: Budget, progress: Progress) -> IngestReport:
    """Commit all that `read` gives, or nothing."""
    with revise(database, budget) as revision:
        writer, sample, report = SourceWriter(revision), Sample(), IngestReport()
        with (
            closing(ParallelTokenizer(database.tokenizer, budget.processes)) as tokenizer,
            closing(read(Ingest(revision, writer, tokenizer, sample, report))) as texts,
            closing(encode(texts, revision, sample)) as streams,
        ):
            for word_ids, record in streams:
                revision.count(word_ids, 1)
                writer.keep(word_ids, record)
        writer.flush()
        revision.write(progress)
    report.sentences, report.tokens = writer.sentences, writer.tokens
    report.notes += _advice(database, sample)
    return report


def _advice(database: Database, sample: Sample) -> Iterable[str]:
    by_lines = database.tokenizer.name in ("words", "whitespace")
    if by_lines and looks_like_prose(sample.start.decode(errors="ignore")):
        yield _PROSE_NOTE

"""Ingesting sentences that a program gives, with a name or without."""

from collections.abc import Generator, Iterable
from contextlib import closing

import numpy as np

from ..database.handle import Database
from ..database.tables.sources import Source, new_lineage
from ..database.write.sources import require_text
from ..errors import OptionError
from ..files.digests import Digest
from ..reports import IngestReport
from ..runtime.memory import Budget
from ..runtime.progress import Progress
from ..runtime.scratch import ScratchFile
from ..text.marks import Text
from ..text.passages import Part, refuse_file_names, sentence_parts
from .encode import NewText
from .names import require_names
from .pipeline import Ingest, ingest
from .versions import replace_version


def ingest_sentences(
    database: Database,
    sentences: Iterable[Text],
    name: str | None,
    corpus: str | None,
    budget: Budget,
    progress: Progress,
) -> IngestReport:
    require_names(source=name, corpus=corpus)
    refuse_file_names(sentences)
    if name is None and corpus is not None:
        raise OptionError("A corpus label belongs to a named source. Pass source= as well.")

    def read(work: Ingest) -> Generator[NewText | None, None, None]:
        parts = sentence_parts(database.tokenizer, sentences)
        if name is None:
            yield NewText(work.tokenizer.passages(parts), None)
        else:
            yield from _named(work, parts, name, corpus)

    return ingest(database, read, budget, progress)


def _named(
    work: Ingest, parts: Iterable[Part], name: str, corpus: str | None
) -> Generator[NewText | None, None, None]:
    writer, digest = work.writer, Digest()
    # Whether the text is already in is known only once all of it has been seen.
    with closing(ScratchFile(work.revision.database.folder)) as spool:
        for passage in work.tokenizer.passages(parts):
            digest.update(passage)
            spool.append(np.frombuffer(passage, np.uint8))
        if old := writer.sources.named(name, is_file=False):
            corpus = corpus or old.source.corpus
            if digest.sha256 == old.source.sha256:
                if corpus != old.source.corpus:
                    writer.sources.rewrite(old.id, old.source._replace(corpus=corpus))
                work.report.unchanged.append(name)
                return
            action = f"take back the old version of {name}, which has changed"
            require_text(old, action, "Ingest only the new text under another name.")
            old = writer.set_aside(old)
        source = Source(name, False, digest.sha256, digest.size, corpus, lineage=new_lineage())
        record = writer.open(source)
        yield NewText((passage.tobytes() for passage in spool.read(range(len(spool)))), record)
        yield None
    writer.flush()
    outcome = replace_version(writer, old, record.id) if old else "added"
    getattr(work.report, outcome).append(name)

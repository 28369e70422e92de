"""Taking text back out of a store: whole sources, or one word."""

import numpy as np

from ..database.handle import Database
from ..database.read.windows import text_windows
from ..database.sqlite.connection import Connection
from ..database.tables.counts import fetch_counts
from ..database.tables.source_selection import Selection
from ..database.tables.sources import NO_DIGEST, Sources, pack_ids
from ..database.tables.words import find_ids
from ..database.write.imports import ImportWriter
from ..database.write.revision import revise
from ..database.write.sources import SourceWriter, require_text
from ..errors import InputError, OptionError
from ..reports import RemovalReport
from ..runtime.memory import Budget
from ..runtime.progress import Progress
from ..text.marks import FIXED_IDS, UNKNOWN_ID


def remove(
    database: Database, selection: Selection, budget: Budget, progress: Progress
) -> RemovalReport:
    if selection.is_everything:
        raise OptionError("Nothing was chosen. Name the sources to remove, a label or an age.")
    with revise(database, budget, progress) as revision:
        source_writer, imports = SourceWriter(revision), ImportWriter(revision, progress)
        records = selection.records(source_writer.sources, database.folder)
        for record in records:
            if not record.source.is_imported:
                require_text(record, "remove it", "Ingest the other sources into a new store.")
        for record in records:
            if record.source.is_imported:
                imports.take_back(record, source_writer.sources)
            else:
                source_writer.take_back(record)
            revision.erase()
        imports.finish()
    return RemovalReport(
        sentences=sum(record.sentences for record in records),
        tokens=sum(record.tokens for record in records),
        removed=[record.source.name for record in records],
    )


def forget(database: Database, word: str, budget: Budget, progress: Progress) -> int:
    """Count the word as `<unk>` wherever it stood, which keeps the counts those of a text."""
    order = database.settings.order
    with revise(database, budget, progress) as revision:
        word_id = _find_word(database, revision.connection, word)
        if word_id is None:
            return 0
        connection, imports = revision.connection, ImportWriter(revision, progress)
        occurrences = fetch_counts(
            connection, database.tables(1), ("count",), np.array([[word_id]])
        )
        for tally, weight in text_windows(database, connection, order, budget, holding=word_id):
            revision.count_windows(tally, -weight)
            tally[:-1][tally[:-1] == word_id] = UNKNOWN_ID
            revision.count_windows(tally, weight)
        imports.mask(word_id)
        imports.finish()
        _mask_kept_text(Sources(connection), word_id)
        revision.vocabulary.strike(word_id)
        revision.erase()
    return int(occurrences[0, 0])


def _find_word(database: Database, connection: Connection, word: str) -> int | None:
    """Take the word as a ready token if the store has it so, and otherwise as text."""
    whole, tokens = database.tokenizer.tokens([word]), database.tokenizer.tokens(word)
    if FIXED_IDS.keys() & {*whole, *tokens}:
        raise InputError(f"{word} is a mark, which every store needs. Name a word to forget.")
    if found := find_ids(connection, whole):
        return found[whole[0]]
    if len(tokens) > 1:
        raise InputError(
            f"This store counts that as {len(tokens)} tokens: {tokens}. Forget each one that "
            "should go, or remove the source."
        )
    return next(iter(find_ids(connection, tokens).values()), None)


def _mask_kept_text(sources: Sources, word_id: int) -> None:
    for record in sources.where():
        held_it = False
        for position, stream in sources.parts(record.id):
            if (is_word := stream == word_id).any():
                masked = np.where(is_word, UNKNOWN_ID, stream)
                sources.keep_text([(record.id, position, pack_ids(masked))])
                held_it = True
        if held_it and not record.source.is_file:
            # With the rest of the text known, its digest would confirm a guess at the word.
            sources.rewrite(record, record.source._replace(sha256=NO_DIGEST))

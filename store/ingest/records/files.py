"""Reading a file of records into its source, which is changed in place if it has one already."""

from collections.abc import Iterable
from typing import NamedTuple

from ...corpus.readers.documents import Document
from ...corpus.readers.fields import Row
from ...corpus.readers.options import ReadOptions
from ...database.read.documents import has_records, numbers_in_source
from ...database.tables.sources import Record, Source
from ...database.write.documents import DocumentWriter, erased_ordinals
from ...files.decoding import OnRead
from ...files.digests import Digest
from ..encode import RecordEncoder
from ..found_file import FoundFile, Outcome, options_of
from ..pipeline import Ingest
from .matching import Intake, RecordReader, digests_agree, has_lost_word
from .metadata import MetadataWriter, field_name


class ReadFile(NamedTuple):
    """The id of a file's source, what to record of it, and what became of it."""

    id: int
    source: Source
    digest: Digest
    outcome: Outcome
    has_forgotten: bool


class RecordFiles:
    """`claimed` has the sources that are spoken for. `reused` is the user's choice in this call."""

    def __init__(
        self, work: Ingest, claimed: set[int], reused: str | None, *, mirrors: bool
    ) -> None:
        self._work = work
        self._claimed = claimed
        self._reused = reused
        self._mirrors = mirrors
        self._encoder = RecordEncoder(work.revision)

    def earlier(self, found: FoundFile, options: ReadOptions) -> Record | None:
        """The source to change in place. Without ids, an edit is told as that of any text is."""
        old = found.match or found.reread
        if not old and (own := found.own) and own.id not in self._claimed and not found.is_rotated:
            has_ids = options.id_field and options_of(own.source).id_field
            old = own if has_ids or (own.source.erased and not own.source.sha256) else None
        if not (old or found.own) and options.id_field:
            old = self._renamed(found)
        is_split = old and (
            old.source.erased or has_records(self._work.revision.connection, old.id)
        )
        return old if is_split or found.match else None

    def _renamed(self, found: FoundFile) -> Record | None:
        """A source that lost a word has no digest, but a move keeps its file's number and time."""
        alike = self._work.writer.sources.where(inode=found.inode, modified=found.modified)
        free = (old for old in alike if not old.source.sha256 and old.id not in self._claimed)
        return next((old for old in free if options_of(old.source).id_field), None)

    def read(
        self, found: FoundFile, source: Source, old: Record | None, on_read: OnRead
    ) -> ReadFile:
        work, options, digest = self._work, options_of(source), Digest()
        document = Document(found.content()._replace(digest=digest), options, on_read)
        tokenizer = work.revision.database.tokenizer
        source = source._replace(sentence_rule=document.sentence_rule(tokenizer))
        rows: Iterable[Row] = document.rows()
        is_same_file = bool(found.match or found.reread)
        if old:
            self._claimed.add(old.id)
            old = work.writer.sources.numbered(old.id)  # An earlier file may have taken records.
            if old.source.erased and not (is_same_file or old.source.sha256):
                is_same_file = digests_agree(work, old.id, rows := list(rows))
            source = source._replace(lineage=old.source.lineage, erased=old.source.erased)
        if source.erased and not (old and is_same_file):
            work.report.notes.append(
                f"{found.file.label} has changed since records were removed from its source. The "
                "store keeps no trace of those, so any that the file still has are counted again."
            )
            source = source._replace(erased=None)
        source = source._replace(reused=self._reused or source.reused)
        choice = "replace" if self._mirrors else source.reused
        intake = Intake(
            found.file.label,
            options,
            work.writer.sources.reopen(old) if old else work.writer.open(source),
            source.corpus,
            is_whole=True,
            erased=frozenset(erased_ordinals(source).tolist()),
            keeps_absent=choice == "keep" and bool(options.id_field) if choice else None,
            takes_over=source.reused == "replace",
            is_reread=bool(old and _text_rules(old.source) != _text_rules(source)),
        )
        if is_same_file and not intake.keeps_absent:
            intake.keeps_absent = False
        if old:
            self._drop_fields(old, options)
        reader = RecordReader(work, self._encoder, intake)
        has_changed = reader.read(rows, tokenizer.with_sentences(source.sentence_rule))
        work.report.notes += document.notes
        outcome: Outcome = "added" if not old else "appended" if found.match else "replaced"
        if old and not has_changed:
            outcome = "unchanged"
            DocumentWriter(work.writer).mark_changed(old)
            work.report.described += [found.file.label] * reader.has_relabelled
        return ReadFile(
            intake.record.id, source, digest, outcome, has_lost_word(work, intake.record.id)
        )

    def _drop_fields(self, old: Record, options: ReadOptions) -> None:
        """Columns that are no longer asked for are no longer kept."""
        wanted = {field_name(name).lower() for name in options.kept_meta}
        for name in map(field_name, options_of(old.source).kept_meta):
            if name.lower() not in wanted and (
                field := DocumentWriter(self._work.writer).find(name)
            ):
                numbers = numbers_in_source(self._work.revision.connection, old.id)[1:]
                MetadataWriter(self._work, options).put(field, numbers, [None] * len(numbers))
                self._work.revision.erase()


def _text_rules(source: Source) -> tuple[str | None, ...]:
    return options_of(source).sentences, source.sentence_rule

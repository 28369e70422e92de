"""Settling which earlier text a newly counted one is an edit of, and what becomes of the rest."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ..corpus.readers.options import Reused
from ..database.read.documents import weighted_text
from ..database.tables.sources import Record
from ..database.write.sources import SourceWriter, require_text
from ..errors import InputError
from ..text.marks import UNKNOWN_ID, Ids
from .change_detection import ChangeDetector
from .forgotten import forgotten_words, masked, resume_counts
from .found_file import FoundFile, Outcome
from .resemblance import Overlap, Sentences, overlap
from .rotation import are_batches, log_name

# The texts of files that have gone are searched, newest first, up to this many tokens and a few
# times the new text. A sketch reads only a text's first part.
_SEARCHED_TOKENS, _SKETCHED_TOKENS = 5_000_000, 300_000
_MOST_COMPARED = 3
_MOST_NAMED = 10


class CountedFile(NamedTuple):
    """A file that is new to its name, and its record. `reread` gives its token stream again."""

    found: FoundFile
    record_id: int
    reread: Callable[[], Iterator[Ids]]


def kept_text(writer: SourceWriter, source_id: int) -> Sentences:
    return Sentences(partial(writer.sources.text, source_id))


def compare_versions(
    writer: SourceWriter, old: Record, new_id: int, *, in_order: bool = False
) -> Overlap:
    before, after = kept_text(writer, old.id), kept_text(writer, new_id)
    if not old.source.sha256:
        after = masked(
            after, forgotten_words(before, after, writer.revision.vocabulary.first_new_id)
        )
    return overlap(before, after, in_order=in_order)


def count_as_unknown(writer: SourceWriter, source_id: int, words: list[int]) -> None:
    """Forget words in a source that has been counted with them."""
    for part, repeats in weighted_text(writer.revision.connection, source_id):
        writer.revision.count(part, -1, repeats)
        writer.revision.count(np.where(np.isin(part, words), UNKNOWN_ID, part), 1, repeats)
    writer.mask(source_id, words)


def replace_version(writer: SourceWriter, old: Record, new_id: int) -> Outcome:
    """Take back a text whose next version has been counted. What was forgotten stays so."""
    outcome: Outcome = "replaced"
    has_forgotten = False
    if not old.source.sha256:
        revision, before, after = (
            writer.revision,
            kept_text(writer, old.id),
            kept_text(writer, new_id),
        )
        if words := forgotten_words(before, after, revision.vocabulary.first_new_id):
            count_as_unknown(writer, new_id, words)
            after = kept_text(writer, new_id)
        has_forgotten = any(UNKNOWN_ID in part for part in after)
        if np.array_equal(before.hashes, after.hashes[: old.sentences]):
            outcome = "appended"
    writer.take_back(old)
    return _succeed(writer, old, new_id, outcome, has_forgotten=has_forgotten)


def _succeed(
    writer: SourceWriter, old: Record, new_id: int, outcome: Outcome, *, has_forgotten: bool
) -> Outcome:
    new = writer.sources.numbered(new_id)
    source = new.source._replace(
        lineage=old.source.lineage,
        corpus=new.source.corpus or old.source.corpus,
        metadata=new.source.metadata or old.source.metadata,
    )
    writer.sources.follow(new_id, old, new.ingested_at)
    if has_forgotten:
        source = source.without_digest()
        writer.revision.erase()
    if outcome == "appended":
        writer.sentences -= old.sentences
        writer.tokens -= old.tokens
        if new.tokens == old.tokens:
            outcome = "unchanged" if source.name == old.source.last_name else "moved"
            source = source._replace(origin=old.source.origin)
            writer.sources.set_version(new_id, old)
    writer.sources.rewrite(new_id, source)
    return outcome


class VersionMatcher:
    """`outcomes` has the files that turn out to be versions, and `kept` the texts put aside.

    With `mirrors`, as in a sync, a name holds only what its file holds now.
    """

    def __init__(
        self,
        writer: SourceWriter,
        detector: ChangeDetector,
        reused: Reused | None,
        *,
        mirrors: bool,
    ) -> None:
        self._writer = writer
        self._claimed = detector.claimed
        self._candidates = detector.candidates
        self._reused = reused
        self._mirrors = mirrors
        self.outcomes: dict[FoundFile, Outcome] = {}
        self.kept: list[FoundFile] = []

    def settle(self, files: list[CountedFile]) -> None:
        """First by name, then by content, and last by the user's choice."""
        for file in files:
            own = self._free(file.found.own)
            if old := self._free(file.found.reread) or (
                own if self._is_edit_of(own, file) else None
            ):
                self._replace(old, file)
        self._match_moved(
            [file for file in files if not (file.found.match or file.found in self.outcomes)]
        )
        unclear = [file.found.file.label for file in files if not self._settle_name(file)]
        if unclear:
            raise InputError(
                f"{', '.join(unclear[:_MOST_NAMED])}{' and others' * bool(unclear[_MOST_NAMED:])}: "
                "the text has little in common with what was ingested under that name, so it may "
                "be a rewrite or a new batch. Nothing was changed. Give --replace to drop the "
                'earlier text, or --keep-earlier to count both (reused="replace" or "keep" in '
                "Python). The choice is remembered for that file."
            )

    def _free(self, record: Record | None) -> Record | None:
        return record if record and record.id not in self._claimed else None

    def _choice(self, found: FoundFile) -> str | None:
        if self._mirrors:
            return "replace"
        return (
            "keep" if found.is_rotated else self._reused or (found.own and found.own.source.reused)
        )

    def _is_edit_of(self, own: Record | None, file: CountedFile) -> bool:
        if not own or file.found.is_rotated or not own.has_text:
            return bool(own and not own.tokens and not own.source.is_imported)
        if self._mirrors and own.source.sha256:
            return True
        is_kept = self._choice(file.found) == "keep"
        shared = compare_versions(self._writer, own, file.record_id, in_order=is_kept)
        return shared.is_sure_edit(among_batches=True) if is_kept else shared.is_edit_in_place

    def _replace(self, old: Record, file: CountedFile) -> None:
        action = f"take back the old version of {file.found.file.label}, which has changed"
        require_text(old, action, "Give --keep-earlier to count both, or make a new store.")
        self._claimed.add(old.id)
        if file.found.match or file.found in self.outcomes:
            self._writer.take_back(old)
            self.outcomes[file.found] = "replaced"
        else:
            self.outcomes[file.found] = replace_version(self._writer, old, file.record_id)

    def _match_moved(self, files: list[CountedFile]) -> None:
        free = (
            [old for old in self._candidates.values() if self._free(old) and old.tokens]
            if files
            else []
        )
        if uncheckable := [old for old in free if not (old.has_text or old.source.sha256)]:
            self._resume_without_text(files, uncheckable)
        owners = self._sketches(free)
        # A short text that lost a word may share no part of its sketch, but a move keeps these.
        by_status = {(o.source.inode, o.source.modified): o for o in owners.values()}
        for file in files if owners else ():
            sketch = kept_text(self._writer, file.record_id).sketch(sentences=sys.maxsize)
            votes = Counter(owners[part] for part in sketch if part in owners)
            status = file.found.inode, file.found.modified
            if file.found.inode and (same := by_status.get(status)):
                votes[same] += len(sketch)
            for old, _ in votes.most_common(_MOST_COMPARED):
                if (
                    self._free(old)
                    and file.found.may_follow(old.source)
                    and self._is_moved_edit(old, file)
                ):
                    self._replace(old, file)
                    break

    def _is_moved_edit(self, old: Record, file: CountedFile) -> bool:
        found = file.found
        among_batches = found.is_rotated or are_batches(old.source.last_name, found.name)
        if found.is_rotated and old.source.sha256 and old.source.last_name == found.name:
            return False  # A rotation leaves no text under the name that it had.
        shared = compare_versions(self._writer, old, file.record_id, in_order=True)
        return shared.is_sure_edit(among_batches=among_batches)

    def _sketches(self, records: list[Record]) -> dict[int, Record]:
        owners: dict[int, Record] = {}
        room = _SEARCHED_TOKENS + 4 * self._writer.tokens
        for old in sorted(records, key=lambda record: (bool(record.source.sha256), -record.id)):
            # What was put aside is known to be over, unless it has no digest to be found by.
            if old.has_text and room > 0 and not (old.source.earlier_name and old.source.sha256):
                room -= min(old.tokens, _SKETCHED_TOKENS)
                for part in kept_text(self._writer, old.id).sketch():
                    owners.setdefault(part, old)
        return owners

    def _resume_without_text(self, files: list[CountedFile], records: list[Record]) -> None:
        writer = self._writer
        for old in sorted(records, key=lambda record: -record.tokens):
            for found, record_id, reread in files:
                new, source = writer.sources.numbered(record_id), old.source
                is_likely = (
                    (new.sentences, new.tokens) == (old.sentences, old.tokens)
                    or source.inode == found.inode
                    or log_name(source.last_name).live == log_name(found.name).live
                )
                is_possible = found not in self.outcomes and found.may_follow(source)
                if (
                    is_likely
                    and is_possible
                    and not source.is_imported
                    and resume_counts(writer.revision, old, Sentences(reread))
                ):
                    self._claimed.add(old.id)
                    writer.sources.drop(old)
                    self.outcomes[found] = _succeed(
                        writer, old, record_id, "appended", has_forgotten=True
                    )
                    break

    def _settle_name(self, file: CountedFile) -> bool:
        """Deal with the text that the name had, if it is nowhere now. False if that is unclear."""
        found, sources = file.found, self._writer.sources
        if not (own := self._free(found.own)):
            return True
        if not (choice := self._choice(found)) and own.has_text:
            return False
        if choice != "keep":
            self._replace(own, file)
        else:
            self.kept.append(found)
        if self._reused and not found.is_rotated:
            source = sources.numbered(file.record_id).source
            sources.rewrite(file.record_id, source._replace(reused=self._reused))
        return True

"""Adding other stores to one."""

from collections.abc import Iterable
from itertools import count, zip_longest
from typing import Any

import numpy as np

from ..database.handle import Database
from ..database.read.documents import Numbers
from ..database.tables.imports import imported
from ..database.tables.lineage import add_unnamed_versions
from ..database.tables.sources import NO_DIGEST, Record, Source
from ..database.tables.version_vectors import has_more
from ..database.tables.words import each_word
from ..database.write.imports import ImportWriter
from ..database.write.revision import Revision, revise
from ..database.write.sources import SourceWriter, require_text
from ..errors import OptionError
from ..files import paths
from ..ingest.versions import compare_versions, replace_version
from ..reports import MergeReport
from ..runtime.memory import Budget
from ..runtime.progress import Progress
from ..text.marks import UNKNOWN_ID
from .transfer import Origin, Transfer


def merge(
    database: Database, others: Iterable[Database], budget: Budget, progress: Progress
) -> MergeReport:
    report = MergeReport()
    merged = [database]
    with revise(database, budget) as revision:
        writer, imports = SourceWriter(revision), ImportWriter(revision, progress)
        origins_accept = False
        all_accept = all(order.accepted for order in imported(revision.connection))
        for other in others:
            if any(_is_same(other, earlier) for earlier in merged):
                raise OptionError(
                    f"{other.pool.name} is named twice, so its text would be counted twice. "
                    "Name each store once."
                )
            merged.append(other)
            progress(f"Reading {other.pool.name}", None)
            with other.reading() as connection:
                origin = Origin(other, connection)
                _require_compatible(origin, revision)
                _Merge(origin, writer, imports, report).run()
            origins_accept |= origin.is_accepted
            all_accept &= all(order.accepted for order in origin.imported)
        imports.finish(accept=origins_accept and all_accept)
        revision.write(progress)
    return report


def _is_same(one: Database, other: Database) -> bool:
    path, other_path = one.pool.path, other.pool.path
    return one is other or bool(path and other_path and path.samefile(other_path))


def _require_compatible(origin: Origin, revision: Revision) -> None:
    ours, theirs = revision.database, origin.database
    if not ours.tokenizer.is_akin(theirs.tokenizer):
        raise OptionError(
            f"Cannot merge {origin.name}: its tokenizer is ({theirs.tokenizer}), but that of "
            f"{ours.pool.name} is ({ours.tokenizer}). Ingest its text instead."
        )
    is_fixed = ours.settings.fixed_vocabulary
    pairs = zip_longest(
        each_word(revision.connection), each_word(origin.connection), fillvalue=(0, "")
    )
    if is_fixed != theirs.settings.fixed_vocabulary or (
        is_fixed and any(one != other for (_, one), (_, other) in pairs)
    ):
        raise OptionError(
            f"Cannot merge {origin.name}: it and {ours.pool.name} do not have the same fixed "
            "vocabulary. Derive from each a store with one word list, and merge those."
        )
    origin.require_order(ours.settings.order)


class _Merge:
    """Adds one store. A source's lineage says which of ours it is a version of."""

    def __init__(
        self, origin: Origin, writer: SourceWriter, imports: ImportWriter, report: MergeReport
    ) -> None:
        self._origin = origin
        self._writer = writer
        self._imports = imports
        self._report = report
        self._revision = revision = writer.revision
        self._target = Origin(revision.database, revision.connection)
        self._theirs = [(one, origin.source_for(one, revision.database)) for one in origin.records]
        self._lineages = {source.lineage for _, source in self._theirs}
        self._taken: set[str] = set()
        # By the name that a new source gets: the one that it replaces, or may be an edit of.
        self._outdated: dict[str, Record] = {}
        self._rivals: dict[str, Record] = {}

    def run(self) -> None:
        ours = {self._target.lineage_of(one.source): one for one in self._target.records}
        adds_unnamed = self._has_new_unnamed()
        # Names are freed first, since those of a rotated log pass from one source to the next.
        holders = [
            self._freed(ours.get(source.lineage or 0), record, source)
            for record, source in self._theirs
        ]
        new: list[tuple[Record, Source | None]] = []
        already_in = []
        for (record, source), holder in zip(self._theirs, holders, strict=True):
            is_known = source.lineage in ours and not holder
            placed = None if is_known else self._placed(source, record)
            if placed and holder and not self._is_later(record, source, holder):
                self._writer.sources.rewrite(
                    holder.id, placed._replace(**_digest_of(holder.source))
                )
                placed = None
            if not placed:
                already_in.append(record)
                self._report.unchanged.append(source.name)
                continue
            new.append((record, placed))
            if holder:
                self._outdated[placed.name] = holder
            elif placed.name != source.name:
                self._report.renamed[source.name] = placed.name
        self._carry(new, already_in, adds_unnamed=adds_unnamed)
        for _, placed in new:
            assert placed
            self._settle(placed)

    def _has_new_unnamed(self) -> bool:
        ours, theirs = self._target.unnamed_versions, self._origin.unnamed_versions
        if not ours.keys() & theirs.keys():
            add_unnamed_versions(self._revision.connection, theirs)
            return bool(theirs)
        if not theirs.items() <= ours.items():
            raise OptionError(
                f"Cannot merge {self._origin.name}: some of its unnamed text is already in, and "
                "that cannot be told from the rest. Nothing was changed. Merge the stores afresh "
                "into a new one, and from now on give text a name with source=, or ingest files."
            )
        self._report.notes.append(f"The unnamed text of {self._origin.name} is already in.")
        return False

    def _is_later(self, record: Record, source: Source, holder: Record) -> bool:
        """Whether their version of a source follows ours. Forgetting a word makes one too."""
        is_ahead = has_more(record.version_vector, holder.version_vector)
        is_behind = has_more(holder.version_vector, record.version_vector)
        # Release 0.3.0 changes a source without a note of it, and so does a new import.
        is_noted = is_ahead or (is_behind and record.source.lineage is not None)
        if is_noted and is_ahead != is_behind:
            return is_ahead
        is_same_editor = (holder.source.origin or self._target.identity) == source.origin
        if record.ingested_at == holder.ingested_at and not (is_ahead or is_behind):
            return self._has_forgotten_more(record, holder)
        if is_same_editor and not is_noted:
            return record.ingested_at > holder.ingested_at
        if _is_same_text(holder.source, source) and holder.source.erased == source.erased:
            return False
        raise OptionError(
            f"Cannot merge {self._origin.name}: it holds another version of {source.name}, "
            "which was changed in more than one store. Remove the version that should go, "
            "then merge."
        )

    def _has_forgotten_more(self, record: Record, holder: Record) -> bool:
        if not all(one.has_text and not one.source.sha256 for one in (record, holder)):
            return bool(holder.source.sha256) and not record.source.sha256
        theirs, ours = _unknown_places(self._origin, record), _unknown_places(self._target, holder)
        return not np.isin(theirs, ours).all()

    def _freed(self, holder: Record | None, record: Record, source: Source) -> Record | None:
        """Put our version aside if theirs is later, or is the same under a new name."""
        if not holder:
            return None
        has_moved = holder.source.is_file and holder.source.name != source.name
        if self._is_later(record, source, holder) or (
            has_moved and record.ingested_at == holder.ingested_at
        ):
            return self._writer.set_aside(holder)
        return None

    def _placed(self, source: Source, record: Record) -> Source | None:
        """Find a source a name that is free. None if its text is in the store already."""
        name, origin, rival = source.name, self._origin, None
        store_name = paths.storable(getattr(origin.database.pool.path, "name", "merged"))
        for attempt in count(1):
            holder = self._writer.sources.named(source.name, is_file=source.is_file)
            if holder and _is_same_text(holder.source, source):
                return None
            if (
                holder
                and holder.source.origin == source.origin
                and holder.source.lineage not in self._lineages
            ):
                rival = holder  # That store has since removed it, and used the name again.
                if source.is_file:
                    self._writer.set_aside(holder)
                    break
            elif holder:
                self._require_other_text(holder.source, source)
            is_taken = source.name in self._taken or origin.sources.named(
                source.name, is_file=False
            )
            if not holder and not (attempt > 1 and is_taken):
                break
            # The name no longer leads to a file, so the source is kept as named text.
            suffix = f"{store_name} {attempt}" if attempt > 1 else store_name
            source = source._replace(name=f"{name} ({suffix})", is_file=False, path=None, link=None)
        self._taken.add(source.name)
        if rival and rival.has_text and record.has_text and rival.ingested_at < record.ingested_at:
            self._rivals[source.name] = rival
        return source

    def _require_other_text(self, holder: Source, source: Source) -> None:
        start = f"Cannot merge {self._origin.name}: both stores hold {source.name}"
        if NO_DIGEST in (holder.sha256, source.sha256) and (source.is_file or not holder.origin):
            raise OptionError(
                f"{start}, and since a word of it was forgotten, whether they are one text cannot "
                "be told. Remove one, then merge."
            )
        if source.is_file and holder.path == source.path:
            raise OptionError(
                f"{start}, each in another version, and most of that would be counted twice. "
                "Remove the older version, then merge."
            )

    def _carry(
        self,
        new: list[tuple[Record, Source | None]],
        already_in: list[Record],
        *,
        adds_unnamed: bool,
    ) -> None:
        origin, report = self._origin, self._report
        transfer = Transfer(origin, self._revision, self._writer, self._imports)
        # Text that was not kept can only be had with all the rest, less what was kept.
        needs_all = adds_unnamed or not (origin.unnamed_versions or all(r.has_text for r, _ in new))
        for record in already_in if needs_all else [record for record, _ in new]:
            if not record.source.is_imported:
                action = f"merge {origin.name} without counting twice what both stores hold"
                require_text(record, action, "Merge the stores afresh into a new one.")
        if needs_all:
            transfer.carry_all(new, already_in)
        else:
            transfer.carry_sources(new)
        self._writer.flush()
        left_out = origin.records if adds_unnamed else []
        sizes = origin.sizes if adds_unnamed else (0, 0)
        report.sentences += (
            sizes[0] + sum(r.sentences for r, _ in new) - sum(r.sentences for r in left_out)
        )
        report.tokens += sizes[1] + sum(r.tokens for r, _ in new) - sum(r.tokens for r in left_out)
        if origin.database.tokenizer.rules != self._revision.database.tokenizer.rules:
            report.sentences += int(transfer.gained[0])
            report.tokens += int(transfer.gained[1])
            report.notes.append(
                f"{origin.name} was made with other rules, so its words were spelled anew. What "
                "it had cut apart, such as # and a word, stays apart."
            )

    def _settle(self, source: Source) -> None:
        """Take back the version that a new source replaces, if there is one."""
        writer, old = self._writer, self._outdated.get(source.name)
        rival = self._rivals.get(source.name)
        new = writer.sources.named(source.name, is_file=source.is_file) if old or rival else None
        if (
            new
            and rival
            and new.has_text
            and compare_versions(writer, rival, new.id).is_edit_in_place
        ):
            old = rival
        (self._report.replaced if old else self._report.added).append(source.name)
        if old and old.source.is_imported:
            if source.sha256 and not old.source.sha256:
                raise OptionError(
                    f"Cannot merge {self._origin.name}: a word that was forgotten here would come "
                    f"back with {source.name}. Forget it there too, then merge."
                )
            self._imports.take_back(old, writer.sources)
        elif old and new:
            require_text(old, f"replace {source.name} by its later version", "Make a new store.")
            # The later version goes on under its own lineage.
            replace_version(
                writer, old._replace(source=old.source._replace(lineage=source.lineage)), new.id
            )
            writer.sources.set_version(new.id, new)


def _unknown_places(store: Origin, record: Record) -> Numbers:
    parts = store.sources.parts(record.id)
    places = (start + np.flatnonzero(part == UNKNOWN_ID) for start, part in parts)
    return np.concatenate([np.zeros(0, np.int64), *places])


def _digest_of(source: Source) -> dict[str, Any]:
    return {name: getattr(source, name) for name in ("sha256", "bytes", "text_bytes")}


def _is_same_text(one: Source, other: Source) -> bool:
    """Without digests, only a file's place and time can tell."""
    if (one.encoding, one.field) != (other.encoding, other.field):
        return False
    if one.sha256 and other.sha256:
        return one.sha256 == other.sha256
    return bool(one.modified) and (one.path, one.inode, one.modified) == (
        other.path,
        other.inode,
        other.modified,
    )

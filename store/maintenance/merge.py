"""Adding other stores to one."""

from collections.abc import Iterable
from itertools import count, zip_longest

from ..database.handle import Database
from ..database.tables.imports import imported
from ..database.tables.sources import NO_DIGEST, Record, Source, Sources
from ..database.tables.words import each_word
from ..database.write.imports import ImportWriter
from ..database.write.revision import Revision, revise
from ..database.write.sources import SourceWriter, require_text
from ..errors import OptionError
from ..files import paths
from ..reports import MergeReport
from ..runtime.memory import Budget
from ..runtime.progress import Progress
from .transfer import Origin, Transfer


def merge(
    database: Database, others: Iterable[Database], budget: Budget, progress: Progress
) -> MergeReport:
    report = MergeReport()
    merged = [database]
    with revise(database, budget, progress) as revision:
        source_writer, imports = SourceWriter(revision), ImportWriter(revision, progress)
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
                _merge_one(origin, revision, source_writer, imports, report)
            origins_accept |= origin.is_accepted
            all_accept &= all(order.accepted for order in origin.imported)
            source_writer.flush()
        imports.finish(accept=origins_accept and all_accept)
    return report


def _is_same(one: Database, other: Database) -> bool:
    path, other_path = one.pool.path, other.pool.path
    return one is other or bool(path and other_path and path.samefile(other_path))


def _merge_one(
    origin: Origin,
    revision: Revision,
    source_writer: SourceWriter,
    imports: ImportWriter,
    report: MergeReport,
) -> None:
    _require_compatible(origin, revision)
    named: list[tuple[Record, Source | None]] = []
    already_in = []
    taken: set[str] = set()
    for record in origin.records:
        source = origin.source_for(record, revision.database)
        if placed := _placed(source, source_writer.sources, origin, taken):
            named.append((record, placed))
            report.added.append(placed.name)
            if placed.name != source.name:
                taken.add(placed.name)
                report.renamed[source.name] = placed.name
        else:
            action = f"merge {origin.name} without counting twice a source that both stores hold"
            if not record.source.is_imported:
                require_text(record, action, "Remove it from the store that you merge into first.")
            already_in.append(record)
            report.unchanged.append(source.name)
    Transfer(origin, revision, source_writer, imports).carry_all(named, already_in)
    report.sentences += origin.sizes[0] - sum(record.sentences for record in already_in)
    report.tokens += origin.sizes[1] - sum(record.tokens for record in already_in)


def _require_compatible(origin: Origin, revision: Revision) -> None:
    ours, theirs = revision.database, origin.database
    if ours.tokenizer != theirs.tokenizer:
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


def _placed(source: Source, sources: Sources, origin: Origin, taken: set[str]) -> Source | None:
    """Find a source a name that is free. None if it is in the store already."""
    name, store_name = source.name, paths.storable(getattr(origin.database.pool.path, "name", ""))
    for attempt in count(1):
        holder = sources.named(source.name, is_file=source.is_file)
        if holder and NO_DIGEST in (holder.source.sha256, source.sha256):
            raise OptionError(
                f"Cannot merge {origin.name}: both stores hold {name}, and since a word of it was "
                "forgotten, whether they are one text cannot be told. Remove one, then merge."
            )
        if holder and _is_same_text(holder.source, source):
            return None
        if holder and source.is_file and holder.source.path == source.path:
            raise OptionError(
                f"Cannot merge {origin.name}: it holds another version of {name}, and most of that "
                "would be counted twice. Remove the older version, then merge."
            )
        is_renamed = attempt > 1
        if not holder and not (
            is_renamed
            and (source.name in taken or origin.sources.named(source.name, is_file=False))
        ):
            break
        # The name no longer leads to a file, so the source is kept as named text.
        suffix = f"{store_name or 'merged'}{f' {attempt}' if is_renamed else ''}"
        source = source._replace(name=f"{name} ({suffix})", is_file=False, path=None, link=None)
    return source


def _is_same_text(one: Source, other: Source) -> bool:
    return (one.sha256, one.encoding, one.field) == (other.sha256, other.encoding, other.field)

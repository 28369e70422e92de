"""Documents that a program gives, and metadata that it gives to those already in."""

import os
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from ...corpus.field_values import cell_text
from ...corpus.readers.fields import nested, object_rows
from ...corpus.readers.options import ReadOptions
from ...database.handle import Database
from ...database.read.documents import chosen_documents, has_records
from ...database.tables.sources import Source, new_lineage
from ...database.write.documents import DocumentWriter
from ...errors import InputError, OptionError
from ...reports import IngestReport
from ...runtime.memory import Budget
from ...runtime.progress import Progress, silent
from ..encode import NewText, RecordEncoder
from ..found_file import with_options
from ..names import require_names
from ..pipeline import Ingest, ingest
from .matching import Intake, RecordReader
from .metadata import MetadataWriter, field_name


def ingest_documents(
    database: Database,
    records: Iterable[Mapping[str, Any]],
    options: ReadOptions,
    name: str,
    corpus: str | None,
    budget: Budget,
    progress: Progress,
) -> IngestReport:
    require_names(source=name or "", corpus=corpus, field=options.field or "")

    def read(work: Ingest) -> Generator[NewText | None, None, None]:
        sources = work.writer.sources
        old = sources.named(name, is_file=False)
        if old and old.tokens and not has_records(work.revision.connection, old.id):
            raise OptionError(
                f"The source {name} holds one text, not records. Give another source=."
            )
        source = old.source if old else Source(name, False, "", 0, lineage=new_lineage())
        # Nothing holds all of its text at once, so a random number stands for each version.
        source = with_options(source, options)._replace(
            sha256=os.urandom(32).hex(), corpus=corpus or source.corpus, origin=None
        )
        record = sources.reopen(old) if old else work.writer.open(source)
        intake = Intake(name, options, record, source.corpus, is_whole=False, takes_over=True)
        reader = RecordReader(work, RecordEncoder(work.revision), intake)
        # A batch may well lack a field that earlier ones had.
        known = [
            one for one in options.kept_meta if DocumentWriter(work.writer).find(field_name(one))
        ]
        objects = _numbered(records, options.field or "")
        rows = object_rows(objects, f"{name}, record", options.other_fields, known)
        has_changed = reader.read(rows, database.tokenizer)
        sources.rewrite(record.id, source)
        outcome = "added" if not old else "appended" if has_changed else "unchanged"
        getattr(work.report, outcome).append(name)
        work.report.described += [name] * reader.has_relabelled
        yield None

    return ingest(database, read, budget, progress)


def _numbered(records: object, field: str) -> Iterator[tuple[int, dict[str, Any], Any]]:
    for number, record in enumerate(records if isinstance(records, Iterable) else [records], 1):
        if not isinstance(record, Mapping):
            raise InputError(
                f"Record {number} is {type(record).__name__}, not a dict. Give a list such as "
                '[{"text": "…"}], or to_dict("records") of a data frame.'
            )
        named, text = dict(record), ...
        with suppress(KeyError):
            text = nested(named, field)
        yield number, named, text


def set_metadata(
    database: Database, values: Mapping[str, Any], where: str, options: ReadOptions, budget: Budget
) -> int:
    if not isinstance(values, Mapping) or not values or where is None:
        raise OptionError('Give values and a condition, as in ({"year": 1961}, "id = 7").')
    options._replace(meta=tuple(values)).checked()
    cells, chosen = {name: cell_text(value) for name, value in values.items()}, []

    def read(work: Ingest) -> Generator[NewText | None, None, None]:
        documents = chosen_documents(work.revision.connection, where)
        chosen.append(len(documents))
        metadata, records = MetadataWriter(work, options), documents[documents.numbers > 0]
        wholes = documents.sources[documents.numbers < 0].tolist()
        metadata.give_sources("The values", dict.fromkeys(wholes, cells))
        one_each = {name: [cell] for name, cell in cells.items() if len(records)}
        for field, value in metadata.columns("The values", one_each).items():
            metadata.put(field, records.numbers.tolist(), value * len(records))
        for source_id, _ in records.by_source():
            DocumentWriter(work.writer).mark_changed(work.writer.sources.numbered(source_id))
        if metadata.has_changed and "" in cells.values():
            work.revision.erase()
        yield None

    ingest(database, read, budget, silent)
    return chosen[0]

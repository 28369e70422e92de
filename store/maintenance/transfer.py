"""Carrying text and counts from one store into a revision of another."""

import hashlib
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from ..counting.tallies import Tally
from ..database.handle import Database
from ..database.read.documents import Documents, Numbers, counted_sizes, document_text, records_of
from ..database.read.point import fetch_total, word_counts
from ..database.read.windows import text_windows
from ..database.sqlite.connection import Connection
from ..database.tables.imports import UNNAMED, KeptCounts, imported
from ..database.tables.lineage import store_identity, unnamed_versions
from ..database.tables.sources import OpenRecord, Record, Source, Sources, sizes
from ..database.tables.words import spell, spelled_parts
from ..database.write.imports import ImportWriter
from ..database.write.revision import Revision
from ..database.write.sources import SourceWriter
from ..errors import OptionError
from ..files import paths
from ..text.marks import END_ID, UNKNOWN_ID, Ids
from .document_copies import DocumentCopier
from .respelling import Respelling

# In place of an id, for a word that has become several tokens, or none.
_NOT_ONE = -2


class Origin:
    """The store that is read, as it is in one read transaction."""

    def __init__(self, database: Database, connection: Connection) -> None:
        self.database = database
        self.connection = connection
        self.name = database.pool.name
        self.sources = Sources(connection)
        # Their sizes are those counted, which weights make larger than those of the kept text.
        self.records = counted_sizes(connection, self.sources.where())
        # The records to take, by source, where not all are wanted.
        self.chosen: dict[int, Documents] = {}
        self.kept_counts = KeptCounts(database, connection)
        self.imported = imported(connection)
        self.identity = store_identity(connection)

    @cached_property
    def word_counts(self) -> NDArray[np.int64]:
        return word_counts(self.connection)

    @property
    def is_accepted(self) -> bool:
        """Whether its imports have implied counts, which models may use."""
        orders = self.imported
        return any(order.implied for order in orders) and all(order.accepted for order in orders)

    @cached_property
    def sizes(self) -> tuple[int, int]:
        """Its sentences and tokens."""
        unigrams = self.database.tables(1)
        ends = select(unigrams.counts.c["count"]).where(unigrams.key[0] == END_ID)
        sentences = self.connection.execute(ends).scalar() or 0
        total = self.connection.execute(select(unigrams.contexts.c.total)).scalar() or 0
        return sentences, total - sentences

    @property
    def unnamed_versions(self) -> dict[str, str]:
        texts = (record for record in self.records if not record.source.is_imported)
        size = fetch_total(self.connection, self.database.tables(1))
        size -= sum(record.tokens + 2 * record.sentences for record in texts)
        size -= self.imported[0].total if self.imported else 0
        return unnamed_versions(self.connection, size + len(self.kept_counts.parts(UNNAMED)))

    def records_of(self, record: Record) -> Documents | None:
        return self.chosen.get(record.id) or records_of(self.connection, record.id)

    def text(
        self, record: Record, documents: Documents | None
    ) -> Iterator[tuple[Ids, Numbers | None]]:
        """A source's text. If it has `documents`, with each token's index into them."""
        if documents:
            return document_text(self.connection, documents)
        return ((stream, None) for stream in self.sources.text(record.id))

    def lineage_of(self, source: Source) -> int:
        """A source from before format 0004 is known by its store and its name."""
        digest = hashlib.sha256(f"{self.identity} {source.name}".encode()).digest()
        return source.lineage or int.from_bytes(digest[:8], signed=True)

    @property
    def unkept_sentences(self) -> int:
        return self.sizes[0] - sum(record.sentences for record in self.records if record.has_text)

    @property
    def has_unkept_text(self) -> bool:
        kept = sum(r.tokens + 2 * r.sentences for r in self.records if r.has_text)
        kept += self.imported[0].total if self.imported else 0
        return fetch_total(self.connection, self.database.tables(1)) > kept

    def require_imports_at(self, order: int, implied: Container[int]) -> None:
        """`implied` has the orders at which the imports in question lean on longer n-grams."""
        if order > self.database.settings.order:
            raise OptionError(
                f"{self.name} holds counts that were imported at order "
                f"{self.database.settings.order}, and order {order} cannot be had from those. "
                "Import the files into a store of that order."
            )
        if order in implied:
            raise OptionError(
                f"Some imported {order}-grams of {self.name} have their counts from longer ones, "
                f"which a store of order {order} would lose. Export the counts with --order "
                f"{order}, and import that file."
            )

    def require_order(self, order: int) -> None:
        if self.imported:
            self.require_imports_at(order, [one.n for one in self.imported if one.implied])
        if order > self.database.settings.order and self.unkept_sentences:
            raise OptionError(
                f"{self.name} counts up to order {self.database.settings.order}, and order {order} "
                f"needs its text, but {self.unkept_sentences:,} of its sentences were not kept: "
                "they were unnamed, or keep_text was off. Derive a store of the sources that were "
                "kept, or ingest the files again at that order."
            )

    def source_for(self, record: Record, target: Database) -> Source:
        """A record's source as another store keeps it: with its origin, and named from there."""

        def renamed(name: str | None) -> str | None:
            return name and paths.portable_name(
                paths.located(name, self.database.folder), target.folder
            )

        old = record.source
        source = old._replace(lineage=self.lineage_of(old), origin=old.origin or self.identity)
        if (own := self.database.tokenizer.sentences) not in ("auto", target.tokenizer.sentences):
            source = source._replace(sentence_rule=old.sentence_rule or own)
        if chosen := self.chosen.get(record.id):  # A part is not a version of the whole.
            digest = hashlib.sha256(b"%d %s" % (self.lineage_of(old), chosen.numbers.tobytes()))
            source = source._replace(
                sha256=old.sha256 and digest.hexdigest(),
                lineage=int.from_bytes(digest.digest()[:8], signed=True),
                stamp=None,
                modified=None,
            )
        if not source.is_file:
            return source
        return source._replace(
            name=renamed(old.name) or "",
            link=renamed(old.link),
            earlier_name=renamed(old.earlier_name),
        )


class Transfer:
    """Word ids are translated as they are met, so that only words in use are added."""

    def __init__(
        self, origin: Origin, revision: Revision, writer: SourceWriter, imports: ImportWriter
    ) -> None:
        self._origin = origin
        self._revision = revision
        self._writer = writer
        self._imports = imports
        self._ids = np.full(len(origin.word_counts), -1, np.int32)
        self._ids[: UNKNOWN_ID + 1] = range(UNKNOWN_ID + 1)
        old, new = origin.database.tokenizer, revision.database.tokenizer
        self._respelling = Respelling(origin.name, old, new) if old.rules != new.rules else None
        # The sentences and tokens that other rules have added to the text.
        self.gained = np.zeros(2, np.int64)
        self._copier = DocumentCopier(origin.connection, writer)
        self._several: dict[int, Ids] = {}

    def learn(self, ids: Tally) -> None:
        """Translate these words now, and number the new ones in this order."""
        vocabulary = self._revision.vocabulary
        for part, words in spelled_parts(self._origin.connection, ids):
            if self._respelling:
                self._learn_respelled(part, list(map(self._respelling.tokens, words)))
            else:
                self._ids[part] = vocabulary.ids(words)

    def _learn_respelled(self, old_ids: Iterable[int], spelled: list[list[str]]) -> None:
        ids, at = self._revision.vocabulary.ids(list(chain.from_iterable(spelled))), 0
        for old, size in zip(old_ids, map(len, spelled), strict=True):
            self._ids[old] = ids[at] if size == 1 else _NOT_ONE
            if size != 1:
                self._several[int(old)] = ids[at : at + size]
            at += size

    def carry_sources(self, chosen: list[tuple[Record, Source | None]]) -> None:
        """Count what sources kept, each under a new record or without a name."""
        for record, source in chosen:
            if record.source.is_imported:
                self._carry_imported(record, source)
                continue
            opened = source and self._writer.open(source, copy_of=record)
            for stream, repeats in self._text(record, opened):
                self._revision.count(stream, 1, repeats)
                self._writer.keep(stream, opened)

    def carry_all(self, named: list[tuple[Record, Source | None]], left_out: list[Record]) -> None:
        """Add everything but some sources. Each other record is in `named`."""
        origin, revision = self._origin, self._revision
        self._carry_counts(UNNAMED, UNNAMED)
        if not origin.has_unkept_text:  # Text is several times as quick to read as its counts.
            self.carry_sources(named)
            return
        order = revision.database.settings.order
        for tally, weight in text_windows(
            origin.database, origin.connection, order, revision.budget
        ):
            revision.count_windows(self._translated_tally(tally), weight)
        for record in left_out:
            for stream, repeats in self._text(record, None):
                revision.count(stream, -1, repeats)
        for record, source in named:
            if record.source.is_imported:
                self._carry_imported(record, source)
            elif source:
                opened = self._writer.open(source, has_text=record.has_text, copy_of=record)
                if opened.keeps_text:
                    for stream, _ in self._text(record, opened):
                        self._writer.keep(stream, opened)
                else:
                    kept = origin.sources.numbered(record.id)
                    self._writer.grow(opened, kept.sentences, kept.tokens)
                    self._copier.copy(record, opened.id, origin.records_of(record))

    def _carry_imported(self, record: Record, source: Source | None) -> None:
        opened = source and self._writer.open(source, has_text=False, copy_of=record)
        if opened:
            self._writer.grow(opened, record.sentences, record.tokens)
        self._carry_counts(record.id, opened.id if opened else UNNAMED)

    def _carry_counts(self, old_id: int, new_id: int) -> None:
        kept = self._origin.kept_counts
        for part in kept.parts(old_id):
            if part.n <= self._revision.database.settings.order:
                self._imports.add(new_id, self._translated_tally(kept.read(part)))
        for part in kept.parts(old_id, by_year=True):
            if -part.n <= self._revision.database.settings.order:
                tally = kept.read(part)
                self._imports.add_years(
                    new_id, np.vstack([self._translated(tally[:-3]), tally[-3:]])
                )

    def _translated_tally(self, tally: Tally) -> Tally:
        ids = self._translated(tally[:-1])
        if self._respelling and len(split := tally[:-1][ids == _NOT_ONE]):
            self._respelling.refuse_counts(*spell(self._origin.connection, [int(split[0])]))
        return np.vstack([ids, tally[-1:]])

    def _text(
        self, record: Record, opened: OpenRecord | None
    ) -> Iterator[tuple[Ids, Numbers | None]]:
        """Yield the text with its tokens' weights, and then give `opened` its documents."""
        last, documents = END_ID, self._origin.records_of(record)
        is_weighted = documents and (documents.weights != 1).any()
        resized = np.zeros((2, len(documents or ())), np.int64)
        for old, owners in self._origin.text(record, documents):
            stream = self._translated(old)
            if self._several:
                stream, places = self._expanded(old, stream)
                # A sentence may have lost its only word.
                stays = (stream != END_ID) | (np.r_[last, stream[:-1]] != END_ID)
                stream = stream[stays]
                owners = None if owners is None else owners[places[stays]]
                self.gained += np.subtract(sizes(stream), sizes(old))
            if self._respelling and owners is not None:
                np.add.at(resized, ((stream != END_ID).astype(np.intp), owners), 1)
            if len(stream):
                last = stream[-1]
                yield stream, documents.weights[owners] if documents and is_weighted else None
        if documents and self._respelling:
            documents = replace(documents, sentences=resized[0], tokens=resized[1])
        if opened:
            self._copier.copy(record, opened.id, documents)

    def _expanded(self, old: Ids, stream: Ids) -> tuple[Ids, Numbers]:
        """The tokens that the words have become, and the place that each came from."""
        is_split = stream == _NOT_ONE
        parts = list(map(self._several.__getitem__, old[is_split].tolist()))
        lengths = np.ones(len(stream), np.intp)
        lengths[is_split] = list(map(len, parts))
        places = np.arange(len(stream)).repeat(lengths)
        expanded = stream[places]
        expanded[expanded == _NOT_ONE] = np.concatenate([stream[:0], *parts])
        return expanded, places

    def _translated(self, ids: Tally) -> Ids:
        translated: Ids = self._ids.take(ids)
        if (is_new := translated == -1).any():
            fresh = ids[is_new]
            self.learn(np.unique(fresh))
            translated[is_new] = self._ids.take(fresh)
        return translated

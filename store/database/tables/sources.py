"""Named sources: their records, and their text kept as token ids."""

import os
import sys
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib import import_module
from itertools import pairwise
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import delete, func, insert, select, update

from ...errors import DamagedStoreError, InputError
from ...files.decoding import ZSTD_MODULE
from ...runtime.memory import cores
from ...runtime.ordered_jobs import in_order
from ...text.marks import END_ID, Bytes, Ids
from ...text.prefixes import prefix_range
from ..schema import document_rows
from ..schema import source_records as records
from ..schema import source_tokens as texts
from ..sqlite.bulk import ListedQuery
from ..sqlite.connection import PARAMETER, Connection, to_sql
from .version_vectors import advanced

# In place of the digest of a text in which a word has been forgotten.
NO_DIGEST = ""
# The `format` of a source that gave counts, and no text. Its `field` is then the file's layout.
IMPORTED = "counts"

_FEWEST_PARTS_AHEAD = 8
# More would only wait for the one that searches the text.
_MOST_THREADS = 3
# Making a compressor takes longer than packing a small file's text.
_of_thread = threading.local()


# Inside `Source`, `bytes` is a field.
Packed = bytes


class Source(NamedTuple):
    """What identifies a text and its version. docs/schema.md explains each field.

    A file's `name` and `link` are relative to the store's folder, and its `path` is absolute.
    """

    name: str
    is_file: bool
    sha256: str
    bytes: int
    corpus: str | None = None
    path: str | None = None
    link: str | None = None
    inode: int | None = None
    stamp: str | None = None
    encoding: str | None = None
    format: str | None = None
    field: str | None = None
    text_bytes: int | None = None
    modified: int | None = None
    mount: str | None = None
    reused: str | None = None
    earlier_name: str | None = None
    lineage: int | None = None
    origin: str | None = None
    sentence_rule: str | None = None
    read_options: str | None = None
    metadata: str | None = None
    erased: Packed | None = None

    @property
    def last_name(self) -> str:
        """The name that it had while it was the current version."""
        return self.earlier_name or self.name

    def without_digest(self) -> "Source":
        """With the rest of the text known, these would confirm a guess at a forgotten word."""
        return self._replace(sha256=NO_DIGEST, bytes=0, text_bytes=None)

    @property
    def is_imported(self) -> bool:
        return self.format == IMPORTED

    def require_not_imported(self) -> None:
        """Refuse to read as text a file of counts that has changed."""
        if self.is_imported:
            raise InputError(
                f"{self.name} was imported as counts, and has changed since. Import it again, or "
                "leave it out with --exclude."
            )


class Record(NamedTuple):
    id: int
    ingested_at: str
    has_text: bool
    sentences: int
    tokens: int
    version_vector: str | None
    source: Source


@dataclass
class OpenRecord:
    """A source whose token stream is still arriving."""

    id: int
    keeps_text: bool
    position: int = 0


_OWN_FIELDS = len(Record._fields) - 1
_COLUMNS = [records.c[name] for name in (*Record._fields[:-1], *Source._fields)]
_SELECT = select(*_COLUMNS)
# SQLAlchemy writes a statement's columns in the order of the table.
_in_insert_order = itemgetter(*map([column.name for column in _COLUMNS].index, records.c.keys()))
_in_update_order = attrgetter(
    *(column.name for column in records.c if column.name in Source._fields)
)
_FILES_NAMED = ListedQuery(_SELECT.where(records.c.is_file), records.c.name)


@cache
def _where_sql(*names: str) -> str:
    return to_sql(_SELECT.where(*(records.c[name] == PARAMETER for name in names)))


class _Statements:
    """Those that may run once for each of many sources."""

    def __init__(self) -> None:
        this, own = records.c.id == PARAMETER, texts.c.source_id == PARAMETER
        grown = {name: records.c[name] + PARAMETER for name in ("sentences", "tokens")}
        self.grow = to_sql(update(records).values(grown).where(this))
        version = dict.fromkeys(("ingested_at", "version_vector"), PARAMETER)
        self.set_version = to_sql(update(records).values(version).where(this))
        self.add = to_sql(insert(records).values(dict.fromkeys(records.c, PARAMETER)))
        self.rewrite = to_sql(
            update(records).values(dict.fromkeys(Source._fields, PARAMETER)).where(this)
        )
        files = select(records.c.name).where(records.c.is_file)
        self.latest_files = to_sql(files.order_by(records.c.id.desc()).limit(PARAMETER))
        self.files_between = to_sql(files.where(records.c.name.between(PARAMETER, PARAMETER)))
        self.labels = to_sql(select(records.c.corpus).distinct().where(records.c.corpus != ""))
        self.last_id = to_sql(select(func.max(records.c.id)))
        self.drop = to_sql(delete(records).where(this))
        rows = insert(texts).prefix_with("OR REPLACE")
        self.put_text = to_sql(rows.values(dict.fromkeys(texts.c, PARAMETER)))
        self.positions = to_sql(select(texts.c.position).where(own).order_by(texts.c.position))
        self.part = to_sql(select(texts.c.ids).where(own, texts.c.position == PARAMETER))
        one = own, texts.c.position == PARAMETER
        self.move_part = to_sql(update(texts).values(position=PARAMETER).where(*one))
        self.drop_part = to_sql(delete(texts).where(*one))
        self.drop_rows = to_sql(delete(document_rows).where(document_rows.c.source_id == PARAMETER))
        self.with_ids = to_sql(_SELECT.where(func.instr(records.c.read_options, '"id_field"')))
        self.drop_text = to_sql(delete(texts).where(own, texts.c.position >= PARAMETER))


_statements = cache(_Statements)


def new_lineage() -> int:
    return int.from_bytes(os.urandom(8), signed=True)


def _now() -> str:
    return datetime.now(UTC).replace(tzinfo=None).isoformat(" ", "microseconds")


def pack_ids(stream: Ids) -> bytes:
    """Zstandard over little-endian 32-bit ids: all first bytes, then all second bytes, etc."""
    planes = stream.astype("<i4").view(np.uint8).reshape(-1, 4).T
    if not (packer := getattr(_of_thread, "packer", None)):
        packer = _of_thread.packer = import_module(ZSTD_MODULE).ZstdCompressor(1)
    packed: bytes = packer.compress(planes.tobytes(), packer.FLUSH_FRAME)
    return packed


def unpack_ids(packed: bytes) -> Ids:
    zstd = import_module(ZSTD_MODULE)
    try:
        planes = np.frombuffer(zstd.decompress(packed), np.uint8).reshape(4, -1)
    except (zstd.ZstdError, ValueError) as error:
        raise DamagedStoreError(
            f"The text kept in this store is damaged ({error}). Restore a copy."
        ) from error
    ids: Ids = _joined(planes[0], planes[1]).astype(np.int32)
    for place in (2, 3):
        if planes[place].max(initial=0):
            ids |= np.multiply(planes[place], np.int32(1 << 8 * place))
    return ids


def _joined(low: Bytes, high: Bytes) -> NDArray[np.uint16]:
    """Several times as fast as transposing bytes."""
    pairs: NDArray[np.uint16] = np.multiply(high, np.uint16(256))
    pairs |= low
    return pairs


def sizes(stream: Ids) -> tuple[int, int]:
    """Count a token stream's sentences and words."""
    sentences = int(np.count_nonzero(stream == END_ID))
    return sentences, len(stream) - sentences


def _record(row: Sequence[Any]) -> Record:
    return Record._make((*row[:_OWN_FIELDS], Source._make(row[_OWN_FIELDS:])))


class Sources:
    """The source tables, inside one transaction."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._sql = _statements()
        self._last_id = 0
        self._unwritten: list[Record] = []

    def where(self, **values: object) -> list[Record]:
        """The records with these values, or all of them."""
        return list(map(_record, self._connection.rows(_where_sql(*values), list(values.values()))))

    def named(self, name: str, *, is_file: bool) -> Record | None:
        return next(iter(self.where(name=name, is_file=is_file)), None)

    def numbered(self, source_id: int) -> Record:
        return self.where(id=source_id)[0]

    def labels(self) -> set[str]:
        return {label for (label,) in self._connection.rows(self._sql.labels)}

    def with_ids(self) -> list[Record]:
        """Those whose records are known by their ids."""
        return list(map(_record, self._connection.rows(self._sql.with_ids)))

    def files_named(self, names: Sequence[str]) -> dict[str, Record]:
        found = map(_record, _FILES_NAMED.rows(self._connection, names))
        return {record.source.name: record for record in found}

    def latest_files(self, most: int = -1) -> list[str]:
        """The names of files, newest record first."""
        return [name for (name,) in self._connection.rows(self._sql.latest_files, [most])]

    def files_under(self, prefix: str) -> list[str]:
        found = self._connection.rows(self._sql.files_between, prefix_range(prefix))
        return [name for (name,) in found]

    def add(self, source: Source, *, keep_text: bool, copy_of: Record | None) -> OpenRecord:
        """The record is written by the next `grow`, along with others."""
        self._last_id = (self._last_id or self._connection.value(self._sql.last_id) or 0) + 1
        time, vector = (copy_of.ingested_at, copy_of.version_vector) if copy_of else (_now(), None)
        self._unwritten.append(Record(self._last_id, time, keep_text, 0, 0, vector, source))
        return OpenRecord(self._last_id, keep_text)

    def rewrite(self, source_id: int, source: Source) -> None:
        self.grow([])
        self._connection.rows(self._sql.rewrite, [*_in_update_order(source), source_id])

    def set_version(self, source_id: int, like: Record) -> None:
        version = like.ingested_at, like.version_vector
        self._connection.rows(self._sql.set_version, [*version, source_id])

    def follow(self, source_id: int, old: Record, time: str) -> None:
        """Make it the version after `old`."""
        vector = advanced(old.version_vector, self._connection)
        self.set_version(source_id, old._replace(ingested_at=time, version_vector=vector))

    def reopen(self, record: Record) -> OpenRecord:
        """Go on where the source's text ends."""
        record.source.require_not_imported()
        self.follow(record.id, record, _now())
        return OpenRecord(record.id, record.has_text, record.sentences + record.tokens)

    def grow(self, rows: list[tuple[int, int, int]]) -> None:
        """Each row is the sentences and tokens to add, and a record's id."""
        new = (_in_insert_order((*record[:-1], *record.source)) for record in self._unwritten)
        self._connection.repeat(self._sql.add, new)
        self._unwritten = []
        self._connection.repeat(self._sql.grow, rows)

    def keep_text(self, rows: list[tuple[int, int, bytes]]) -> None:
        self._connection.repeat(self._sql.put_text, rows)

    def parts(self, source_id: int, *, backwards: bool = False) -> Iterator[tuple[int, Ids]]:
        """Each part of a source's token stream, after its position."""
        positions = self._connection.rows(self._sql.positions, [source_id])
        for (position,) in reversed(positions) if backwards else positions:
            yield position, self.part(source_id, position)

    def part(self, source_id: int, position: int) -> Ids:
        return unpack_ids(self._connection.value(self._sql.part, [source_id, position]))

    def parts_ahead(self, source_id: int, positions: Sequence[int]) -> Iterator[Ids]:
        """The parts at these positions. If they are many, threads unpack a few ahead."""
        packed = (self._connection.value(self._sql.part, [source_id, at]) for at in positions)
        if len(positions) < _FEWEST_PARTS_AHEAD:
            return map(unpack_ids, packed)
        return in_order(unpack_ids, packed, min(cores(), _MOST_THREADS))

    def move_part(self, source_id: int, position: int, to: int, stream: Ids | None) -> None:
        """Give a part a lower position, and other text unless `stream` is None."""
        if stream is None:
            self._connection.rows(self._sql.move_part, [to, source_id, position])
            return
        self._connection.rows(self._sql.drop_part, [source_id, position])
        self.keep_text([(source_id, to, pack_ids(stream))] if len(stream) else [])

    def extents(self, source_id: int) -> list[tuple[int, int]]:
        """Where each part begins, and where the next does."""
        rows = self._connection.rows(self._sql.positions, [source_id])
        return list(pairwise([*(position for (position,) in rows), sys.maxsize]))

    def text(self, source_id: int) -> Iterator[Ids]:
        return (stream for _, stream in self.parts(source_id))

    def cut_text(self, source_id: int, sentences: int) -> Ids:
        """Take the last sentences off a source's kept text, and return them."""
        cut: list[Ids] = []
        for position, stream in self.parts(source_id, backwards=True):
            ends = np.flatnonzero(stream == END_ID)
            staying = int(ends[-sentences - 1]) + 1 if len(ends) > sentences else 0
            cut.append(stream[staying:])
            self._connection.rows(self._sql.drop_text, [source_id, position])
            if staying:
                self.keep_text([(source_id, position, pack_ids(stream[:staying]))])
                break
            sentences -= len(ends)
        return np.concatenate([*reversed(cut), np.empty(0, np.int32)])

    def drop(self, record: Record) -> None:
        self._connection.rows(self._sql.drop_text, [record.id, 0])
        self._connection.rows(self._sql.drop_rows, [record.id])
        self._connection.rows(self._sql.drop, [record.id])

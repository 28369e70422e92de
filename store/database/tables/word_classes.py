"""The word classes of saved models, and the tables of probabilities over them."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple
from uuid import uuid4

import numpy as np
from sqlalchemy import delete, exists, func, insert, select, update

from ...errors import DamagedStoreError
from ...frozen.mapping import crc32
from ...frozen.table import Table, read_only
from ...frozen.workspace import Workspace
from ...text.marks import FIXED_IDS, UNKNOWN_ID
from ..schema import class_tables, store_info, word_classes, words
from ..sqlite.connection import PARAMETER, Connection, to_sql
from .words import find_ids

_CELLS_A_ROW = 1 << 18

_rows, _parts = word_classes.c, class_tables.c
_is_known = exists().where(words.c.word == _rows.word)
_ERA = to_sql(select(store_info.c.identity, store_info.c.erasure))
_IDS = to_sql(select(_rows.word, _rows["class"] + UNKNOWN_ID).where(_rows.model == PARAMETER))
_ADD_WORD = to_sql(insert(word_classes).values(dict.fromkeys(_rows, PARAMETER)))
_PART = to_sql(
    select(_parts.crc32, _parts.data).where(_parts.model == PARAMETER, _parts.position == PARAMETER)
)

# Which store it is, and when text was last erased from it.
Era = tuple[str, int | None]


class Classes(NamedTuple):
    """What was learnt from one revision. `ids` has each word's class, as a word of `table`.

    A word that it lacks is in the class of `<unk>`.
    """

    ids: dict[str, int]
    table: Table
    era: Era


def class_names(width: int) -> list[str]:
    """What a table over classes has for words."""
    return [*FIXED_IDS, *map(str, range(1, width - UNKNOWN_ID))]


def fetch_era(connection: Connection) -> Era:
    identity, erasure = connection.rows(_ERA)[0]
    return identity, erasure


def fetch_labels(connection: Connection, key: str) -> dict[str, str]:
    """The classes that the user gave."""
    given = select(_rows.word, _rows.label).where(_rows.model == key, _rows.label.is_not(None))
    return {row.word: row.label for row in connection.execute(given)}


def keys_with_tables(connection: Connection) -> set[str]:
    return set(connection.execute(select(_parts.model).distinct()).scalars())


def fetch_classes(connection: Connection, key: str, space: Workspace) -> Classes | None:
    """None if they were never saved, or have been unlearnt."""
    if not connection.rows(_PART, [key, 0]):
        return None
    from ...frozen.word_index import index_words  # It loads numba.

    parts = _checked_parts(connection, key)
    header = json.loads(next(parts))
    width, bounds = header["width"], read_only(np.array(header["bounds"], np.int64))
    cells = space.zeros(int(bounds[-1]), np.uint32, share=3 / 4)
    for at, part in enumerate(parts):
        cells[at * _CELLS_A_ROW : (at + 1) * _CELLS_A_ROW] = np.frombuffer(part, "<u4")
    ids = dict(connection.rows(_IDS, [key]))
    if not set(ids.values()).issubset(range(UNKNOWN_ID, width)):
        raise _damaged(connection, key)
    index, counts = index_words(class_names(width)), np.zeros(width, np.int64)
    table = Table(index, counts, read_only(cells), bounds, header["sizes"])
    return Classes(ids, table, fetch_era(connection))


def put_classes(
    connection: Connection, key: str, classes: Classes | None, labels: Mapping[str, str]
) -> None:
    """Of classes from before an erasure, which may know what was erased, only labels are kept."""
    for table in (word_classes, class_tables):
        connection.execute(delete(table).where(table.c.model == key))
    is_current = classes is not None and classes.era == fetch_era(connection)
    ids = classes.ids if classes and is_current else dict.fromkeys(labels, UNKNOWN_ID)
    # Words that the store lacks are never written, so that no page has a copy of one.
    rows = (
        [key, word, ids[word] - UNKNOWN_ID, labels.get(word)]
        for word in sorted(find_ids(connection, list(ids)))
    )
    connection.repeat(_ADD_WORD, rows)
    for position, data in enumerate(_serialised(classes.table) if classes and is_current else ()):
        row = {"model": key, "position": position, "crc32": crc32(data), "data": data}
        connection.execute(insert(class_tables), row)


def copy_labels(reading: Connection, writing: Connection, keys: Collection[str]) -> None:
    for key in keys:
        put_classes(writing, key, None, fetch_labels(reading, key))


def keep_only(connection: Connection, keys: Collection[str]) -> None:
    for table in (word_classes, class_tables):
        connection.execute(delete(table).where(table.c.model.not_in(list(keys))))


def unlearn(connection: Connection) -> None:
    """Drop all that was learnt from the text, and tell models in memory to do the same."""
    connection.execute(delete(class_tables))
    connection.execute(delete(word_classes).where(_rows.label.is_(None)))
    # With the revision in it, a restored copy seldom comes to a value that was used before.
    erasure = func.coalesce(store_info.c.erasure, 0) + store_info.c.revision + 1
    connection.execute(update(store_info).values(erasure=erasure))


def mask_label(connection: Connection, word_id: int) -> None:
    """A class may be named after a word, such as its lemma."""
    word = select(words.c.word).where(words.c.id == word_id).scalar_subquery()
    connection.execute(update(word_classes).where(_rows.label == word).values(label=uuid4().hex))


def drop_lost_words(connection: Connection) -> None:
    connection.execute(delete(word_classes).where(~_is_known))


def damaged_classes(connection: Connection) -> Iterator[str]:
    if connection.execute(select(_rows.word).where(~_is_known).limit(1)).first():
        yield "a word that has a class is not listed"
    for key in sorted(keys_with_tables(connection)):
        try:
            parts = _checked_parts(connection, key)
            last = json.loads(next(parts))["width"] - UNKNOWN_ID - 1
            for _ in parts:
                pass
        except DamagedStoreError:
            yield f"the table of the saved model over {key} is damaged"
            continue
        strays = select(_rows.word).where(_rows.model == key, ~_rows["class"].between(0, last))
        if connection.execute(strays.limit(1)).first():
            yield f"a word is in none of the {key}"


def _serialised(table: Table) -> Iterator[bytes]:
    header = {"width": len(table.counts), "bounds": table.bounds.tolist(), "sizes": table.sizes}
    yield json.dumps(header).encode()
    for start in range(0, len(table.cells), _CELLS_A_ROW):
        yield table.cells[start : start + _CELLS_A_ROW].astype("<u4").tobytes()


def _checked_parts(connection: Connection, key: str) -> Iterator[bytes]:
    def part(position: int) -> bytes:
        for crc, data in connection.rows(_PART, [key, position]):
            if isinstance(data, bytes) and crc32(data) == crc:
                return data
        raise _damaged(connection, key)

    yield (header := part(0))
    yield from map(part, range(1, 1 - json.loads(header)["bounds"][-1] // -_CELLS_A_ROW))


def _damaged(connection: Connection, key: str) -> DamagedStoreError:
    return DamagedStoreError(
        f"The saved model over {key} in {connection.name} was damaged or edited by hand. Run "
        "`ngramstore check --repair`."
    )

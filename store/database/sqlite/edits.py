"""Inserting, updating and deleting rows of a table keyed by word ids."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Table, delete, select, true, tuple_
from sqlalchemy.dialects.sqlite import insert

from ...counting.tallies import Tally
from .bulk import BatchStatement, Packed, batch_table
from .connection import Connection

Mask = NDArray[np.bool_]


@cache
def _put(table: Table, *, may_exist: bool) -> BatchStatement:
    # SQLite's grammar needs a WHERE between a SELECT and an ON CONFLICT.
    rows = select(batch_table(len(table.c))).where(true())
    # OR FAIL alone needs no journal for each statement. Any failure rolls everything back anyway.
    statement = insert(table).prefix_with("OR FAIL").from_select(list(table.c), rows)
    if not may_exist:
        return BatchStatement(statement)
    key = list(table.primary_key)
    values = {column.name: statement.excluded[column.name] for column in list(table.c)[len(key) :]}
    # Fewer rows, since the statement's journal holds each page that it changes.
    return BatchStatement(statement.on_conflict_do_update(key, set_=values), most_rows=256)


@cache
def _delete(table: Table) -> BatchStatement:
    keys = select(batch_table(len(table.primary_key)))
    return BatchStatement(delete(table).where(tuple_(*table.primary_key).in_(keys)))


class Edit:
    """Rows packed in one thread, to be written in another. Keys ascend."""

    def __init__(
        self, table: Table, keys: Tally, values: Tally, *, existed: Mask, keep: Mask
    ) -> None:
        self._steps = []
        if (gone := existed & ~keep).any():
            self._steps.append((_delete(table), Packed(keys[:, gone])))
        if not keep.all():
            kept = np.flatnonzero(keep)
            keys, values = keys[:, kept], values[:, kept]
        if keep.any():
            put = _put(table, may_exist=bool(existed.any()))
            self._steps.append((put, Packed(np.concatenate([keys, values]))))

    def apply(self, connection: Connection) -> None:
        for statement, packed in self._steps:
            statement.run(connection, packed)

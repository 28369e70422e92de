"""The counts that imported files gave, kept so that they can be completed again and taken out."""

from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np
from sqlalchemy import delete, func, insert, select

from ..counting.budget import Budget
from ..counting.completion import Completed, completed
from ..counting.tallies import Tally, stack
from ..errors import DamagedStoreError
from .handle import Database
from .schema import source_counts
from .session import Session
from .sources import pack_ids, unpack_ids

# In place of a record's id, for counts that came from a pipe or have lost their name.
UNNAMED = 0


class Part(NamedTuple):
    source_id: int
    n: int
    position: int


class KeptCounts:
    """The table of imported counts, inside one transaction."""

    def __init__(self, database: Database, session: Session) -> None:
        self._database = database
        self._session = session

    def parts(self, source_id: int | None = None) -> list[Part]:
        keys = select(*source_counts.primary_key).order_by(*source_counts.primary_key)
        if source_id is not None:
            keys = keys.where(source_counts.c.source_id == source_id)
        return list(map(Part._make, self._session.execute(keys)))

    def read(self, part: Part) -> Tally:
        query = select(source_counts.c.ngrams).filter_by(**part._asdict())
        numbers = unpack_ids(self._session.execute(query).scalar_one())
        if len(numbers) % (part.n + 2):
            raise DamagedStoreError(
                f"The imported counts kept in {self._session.name} are damaged. Restore a copy."
            )
        rows = numbers.reshape(part.n + 2, -1)
        counts = rows[-1].astype(np.int64) << 32 | rows[-2].view(np.uint32)
        return stack(rows[:-2], counts[None])

    def write(self, part: Part, tally: Tally) -> None:
        counts = tally[-1].astype(np.int64)
        rows = np.vstack([tally[:-1], counts, counts >> 32], dtype=np.int32, casting="unsafe")
        row = {**part._asdict(), "ngrams": pack_ids(rows.ravel())}
        self._session.execute(insert(source_counts).prefix_with("OR REPLACE"), row)

    def append(self, source_id: int, tally: Tally) -> None:
        n = len(tally) - 1
        last = select(func.max(source_counts.c.position)).filter_by(source_id=source_id, n=n)
        self.write(Part(source_id, n, (self._session.execute(last).scalar() or 0) + 1), tally)

    def drop(self, source_id: int) -> None:
        self._session.execute(delete(source_counts).filter_by(source_id=source_id))

    def completed(self, budget: Budget, only: Container[int] | None = None) -> Iterator[Completed]:
        """What all imports, or those of some records, add to the store's counts."""
        parts = [part for part in self.parts() if only is None or part.source_id in only]

        def given(n: int) -> Iterator[Tally]:
            return (self.read(part) for part in parts if part.n == n)

        order = max((part.n for part in parts), default=0)
        return completed(given, order, budget, self._database.folder)

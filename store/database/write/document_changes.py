"""Telling what is derived from documents, such as counts by group, of every change to them."""

from collections.abc import Callable, Iterable

from ..read.documents import numbers_in_source
from ..sqlite.connection import Connection

# Is given documents' numbers, and -1 as they leave or 1 as they arrive. Their text and metadata
# can be read at that moment, by `chosen_documents(numbers=...)`. Some may not exist.
Follower = Callable[[list[int], int], None]


class DocumentChanges:
    """Those of one revision. A changed document leaves as it was, and arrives as it ends up."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.followers: list[Follower] = []
        self.has_changed = False
        self._changed: set[int] = set()

    def added(self, numbers: Iterable[int]) -> None:
        if self.followers:
            self._changed.update(numbers)

    def changing(self, numbers: Iterable[int]) -> None:
        """Call it before documents are taken back, or their text or metadata is changed."""
        self.has_changed = True
        if self.followers and (leaving := sorted(set(numbers) - self._changed)):
            self._changed.update(leaving)
            for follower in self.followers:
                follower(leaving, -1)

    def changing_source(self, source_id: int) -> None:
        self.changing(numbers_in_source(self._connection, source_id) if self.followers else ())

    def finish(self) -> None:
        """All text and rows have been written, and no word has been dropped yet."""
        arriving, self._changed = sorted(self._changed), set()
        for follower in self.followers if arriving else ():
            follower(arriving, 1)

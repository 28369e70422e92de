"""The method of `Store` that makes and drops its optional indexes."""

from ..database.handle import Database
from ..errors import OptionError
from ..runtime.memory import DEFAULT_MEMORY, Budget
from ..runtime.progress import Progress, silent


class Indexing:
    _database: Database

    def index(
        self,
        by: str | None = None,
        order: int | None = None,
        *,
        drop: bool = False,
        memory: int = DEFAULT_MEMORY,
        progress: Progress = silent,
    ) -> list[str]:
        """Keep counts for each value of a field, or else index n-grams by their last words.

        Either follows every later change, and slows ingest. Returns the views made or dropped.

        Args:
            by: A field of the documents, `document` for each one, or a date's `date:year`,
                `date:month` or `date:day`. Without it, the index is the one that speeds `before`.
            order: The longest n-grams to count by that field. A new index has 2 by default.
            drop: Remove the index.
            memory: The bytes to work in.
            progress: Called with each stage's name and the share of it that is done.

        >>> store.index("source", order=1)
        ['unigrams_by_source', 'totals_by_source']
        """
        from ..database.write import group_views, views

        if order is not None and (by is None or drop):
            raise OptionError(
                "An order is only for making an index by a field. Leave it out, or give --by FIELD "
                "(by= in Python) without --drop."
            )
        if by is None:
            views.set_reverse_index(self._database, wanted=not drop)
            return []
        if drop:
            return group_views.drop_index(self._database, by, progress)
        return group_views.index_by(self._database, by, order, Budget(memory), progress)

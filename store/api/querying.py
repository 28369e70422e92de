"""The methods of `Store` that run users' SQL, and publish models for it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from sqlalchemy import Engine, Table

from ..database.read import user_sql
from ..database.read.user_sql import Stream, Values
from ..database.write import views
from ..errors import OptionError
from .sql_functions import model_functions
from .store_file import StoreFile

if TYPE_CHECKING:
    from ..models.base import BaseModel

DEFAULT_MODEL = "kneser-ney"


def view_name(model: str | BaseModel) -> str:
    """`kneser-ney` and a `KneserNey` both give `kneser_ney`."""
    if not isinstance(model, str):
        model = re.sub(r"\B(?=[A-Z])", "_", model._title).lower()
    return re.sub(r"\W", "_", model)


class Querying(StoreFile):
    def sql(
        self, query: str, parameters: Values = (), *, model: str | BaseModel = DEFAULT_MODEL
    ) -> list[tuple[Any, ...]]:
        """The rows of a query that only reads. It may call prob(), logprob() and score().

        Args:
            query: One SQL statement.
            parameters: The values of its `?` or `:name` places.
            model: The model, or the name of one, that those functions use unless told another.

        >>> store.sql("SELECT count FROM bigrams WHERE w1 = ? AND w2 = ?", ["the", "cat"])
        [(2,)]
        """
        with self.stream(query, parameters, model=model) as found:
            return list(found.rows)

    def stream(
        self, query: str, parameters: Values = (), *, model: str | BaseModel = DEFAULT_MODEL
    ) -> AbstractContextManager[Stream]:
        """Give `columns`, and `rows` as the block reads them. The arguments are those of `sql`."""
        functions = model_functions(self._model, model)
        return user_sql.stream(self._database, query, parameters, functions)

    @property
    def engine(self) -> Engine:
        """A read-only SQLAlchemy engine with the functions of `sql`, for pandas and Polars."""
        return user_sql.reading_engine(self._database, model_functions(self._model, DEFAULT_MODEL))

    @property
    def tables(self) -> Mapping[str, Table]:
        """Every table and view in the file by its name, for building SQLAlchemy statements."""
        return user_sql.reflect(self._database)

    def publish(self, model: str | BaseModel = DEFAULT_MODEL, name: str | None = None) -> list[str]:
        """Create views of a model that any SQLite client can read, and give their names.

        Args:
            model: A model of this store that does not back off, or the name of one.
            name: What to call the views; by default after the model.

        >>> store.publish("witten-bell")
        ['witten_bell', 'witten_bell_seen']
        """
        from ..models.live.model import LiveModel  # Most uses of a store need no model.

        loaded = self._model(model)
        if not isinstance(loaded, LiveModel) or loaded._database is not self._database:
            raise OptionError(
                "Only one estimator over this store can be published, not a mixture, a cache or "
                "another store's model. Call prob() in `ngramstore sql` for those."
            )
        name = view_name(model) if name is None else name
        return views.publish(self._database, loaded.estimator, name)

    def unpublish(self, name: str) -> None:
        """Drop the views that were published under a name."""
        views.unpublish(self._database, view_name(name))

    def _model(self, model: str | BaseModel) -> BaseModel:
        from .catalogue import load_model  # Most uses of a store need no model.

        return load_model(self, model) if isinstance(model, str) else model

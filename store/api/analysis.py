"""The methods of `Store` that analyse what it holds."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from sqlalchemy import Engine, Table

from ..analysis import association, concordance, frequencies
from ..analysis.association import Collocate, Collocation, Keyword, with_measure
from ..analysis.concordance import Frequency, Line
from ..analysis.frequencies import Frequent, Neighbour, Uncertainty, WordStats
from ..analysis.named import bounds
from ..analysis.selection import Pattern, Place, parse_pattern, parse_phrase, word_filter
from ..database.handle import Database
from ..database.read import user_sql
from ..database.read.user_sql import Stream, Values
from ..database.write import views
from ..errors import OptionError
from ..files.paths import PathLike
from ..text.marks import Text
from .sql_functions import model_functions

if TYPE_CHECKING:
    from ..analysis.charts import Chart
    from ..models.base import Model
    from .store import Store

DEFAULT_MODEL = "kneser-ney"
PLOTS = ("zipf", "growth", "counts", "perplexity", "delta", "surprisal")


def view_name(model: str | Model) -> str:
    """`kneser-ney` and a `KneserNey` both give `kneser_ney`."""
    if not isinstance(model, str):
        model = re.sub(r"\B(?=[A-Z])", "_", type(model).__name__).lower()
    return re.sub(r"\W", "_", model)


class Analysis:
    """A `limit` of None lists everything. With `ignore_case`, lists of words are in lower case."""

    _database: Database

    def sql(
        self, query: str, parameters: Values = (), *, model: str | Model = DEFAULT_MODEL
    ) -> list[tuple[Any, ...]]:
        """The rows of a query that only reads. It may call prob(), logprob() and score()."""
        with self.stream(query, parameters, model=model) as found:
            return list(found.rows)

    def stream(
        self, query: str, parameters: Values = (), *, model: str | Model = DEFAULT_MODEL
    ) -> AbstractContextManager[Stream]:
        """Like `sql`, but gives `columns`, and `rows` that are fetched as the block reads them."""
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

    def publish(self, model: str | Model = DEFAULT_MODEL, name: str | None = None) -> list[str]:
        """Create views of a model that any SQLite client can read, and give their names."""
        from ..models.live.model import LiveModel  # Most uses of a store need no model.

        loaded = self._model(model)
        if not isinstance(loaded, LiveModel) or loaded.database is not self._database:
            raise OptionError(
                "Only one estimator over this store can be published, not a mixture, a cache or "
                "another store's model. Call prob() in `ngramstore sql` for those."
            )
        name = view_name(model) if name is None else name
        return views.publish(self._database, loaded.estimator, name)

    def unpublish(self, name: str) -> None:
        """Drop the views that were published under a name."""
        views.unpublish(self._database, view_name(name))

    def index(self, *, drop: bool = False) -> None:
        """Index n-grams by their last words, which speeds `before` up and slows ingest."""
        views.set_reverse_index(self._database, wanted=not drop)

    def top(
        self,
        order: int | None = None,
        pattern: Pattern | None = None,
        *,
        limit: int | None = 20,
        min_count: int = 1,
        stop_words: Iterable[str] = (),
        punctuation: bool = True,
        marks: bool = False,
        ignore_case: bool = False,
    ) -> list[Frequent]:
        """The most frequent n-grams, or those like `of * the`. The order defaults to its length."""
        allowed = word_filter(
            self._database.tokenizer, stop_words, punctuation=punctuation, marks=marks
        )
        places, values = self._pattern(pattern), bounds(limit, min_count)
        return frequencies.top(
            self._database, order, places, allowed, values, ignore_case=ignore_case
        )

    def collocations(
        self,
        measure: str = "log-likelihood",
        pattern: Pattern | None = None,
        *,
        limit: int | None = 20,
        min_count: int = 5,
        stop_words: Iterable[str] = (),
        punctuation: bool = False,
        ignore_case: bool = False,
    ) -> list[Collocation]:
        """Pairs of adjacent words, by `log-likelihood`, `pmi`, `t-score` or `dice`."""
        return association.collocations(
            self._database,
            self._pattern(pattern),
            word_filter(self._database.tokenizer, stop_words, punctuation=punctuation),
            with_measure(bounds(limit, min_count), measure),
            ignore_case=ignore_case,
        )

    def collocates(
        self,
        phrase: Text,
        window: int | tuple[int, int] = 5,
        *,
        measure: str = "log-likelihood",
        corpus: str | None = None,
        limit: int | None = 20,
        min_count: int = 5,
        stop_words: Iterable[str] = (),
        punctuation: bool = False,
        ignore_case: bool = False,
    ) -> list[Collocate]:
        """The words near a phrase in the kept text. `window` may be a pair, (before, after)."""
        allowed = word_filter(self._database.tokenizer, stop_words, punctuation=punctuation)
        places, values = self._phrase(phrase), with_measure(bounds(limit, min_count), measure)
        return association.collocates(
            self._database, places, window, corpus, allowed, values, ignore_case=ignore_case
        )

    def keywords(
        self,
        other: Analysis | PathLike | None = None,
        *,
        corpus: str | None = None,
        limit: int | None = 20,
        min_count: int = 1,
        stop_words: Iterable[str] = (),
        punctuation: bool = False,
        ignore_case: bool = False,
    ) -> list[Keyword]:
        """The words that mark this store out from another, or one corpus label from the rest."""
        allowed = word_filter(self._database.tokenizer, stop_words, punctuation=punctuation)
        values = bounds(limit, min_count)
        with ExitStack() as opened:
            if other is not None and not isinstance(other, Analysis):
                other = opened.enter_context(cast("Store", self).open(other, readonly=True))
            reference = other._database if other else None
            return association.keywords(
                self._database, reference, corpus, allowed, values, ignore_case=ignore_case
            )

    def before(
        self, phrase: Text, *, limit: int | None = 20, ignore_case: bool = False
    ) -> list[Neighbour]:
        """The words that come straight before a phrase."""
        return frequencies.neighbours(
            self._database, self._phrase(phrase), limit, before=True, ignore_case=ignore_case
        )

    def after(
        self, phrase: Text, *, limit: int | None = 20, ignore_case: bool = False
    ) -> list[Neighbour]:
        """The words that come straight after a phrase."""
        return frequencies.neighbours(
            self._database, self._phrase(phrase), limit, before=False, ignore_case=ignore_case
        )

    def stats(self, *, punctuation: bool = True, ignore_case: bool = False) -> WordStats:
        """Tokens, types, hapaxes, and how much of the text the most frequent words cover."""
        allowed = word_filter(self._database.tokenizer, (), punctuation=punctuation)
        return frequencies.stats(self._database, allowed, ignore_case=ignore_case)

    def uncertain(
        self,
        order: int = 2,
        *,
        limit: int | None = 20,
        min_count: int = 5,
        ignore_case: bool = False,
    ) -> list[Uncertainty]:
        """The contexts of `order - 1` words whose next word is hardest to guess."""
        values = bounds(limit, min_count)
        return frequencies.uncertain(self._database, order, values, ignore_case=ignore_case)

    def concordance(
        self,
        phrase: Text,
        width: int = 8,
        *,
        corpus: str | None = None,
        limit: int | None = None,
        ignore_case: bool = False,
    ) -> list[Line]:
        """Each occurrence of a phrase in the kept text, with up to `width` words on each side."""
        return concordance.concordance(
            self._database, self._phrase(phrase), width, limit, corpus, ignore_case=ignore_case
        )

    def frequency(
        self, phrase: Text, by: str = "source", *, ignore_case: bool = False
    ) -> list[Frequency]:
        """How often a phrase of any length occurs in each `source` or `corpus`."""
        places = self._phrase(phrase)
        return concordance.frequency(self._database, places, by, ignore_case=ignore_case)

    def tokens_without_text(self) -> int:
        """How many counted tokens are in no kept text, and so are missed by searches of it."""
        return concordance.tokens_without_text(self._database)

    def plot(
        self,
        kind: str,
        path: PathLike,
        text: Iterable[Text] | None = None,
        *,
        models: str | Model | Sequence[str | Model] = (),
        order: int | None = None,
    ) -> Chart:
        """Draw one of `PLOTS` into a .png or .svg file, and give the figures that it shows."""
        from .plotting import plot

        listed = [models] if isinstance(models, str) or not isinstance(models, Iterable) else models
        return plot(cast("Store", self), kind, Path(path), text, listed, order)

    def _model(self, model: str | Model) -> Model:
        from .catalogue import load_model  # Which needs `Store`, which needs this class.

        return load_model(cast("Store", self), model) if isinstance(model, str) else model

    def _pattern(self, pattern: Pattern | None) -> list[Place] | None:
        return None if pattern is None else parse_pattern(self._database.tokenizer, pattern)

    def _phrase(self, phrase: Text) -> list[Place]:
        return parse_phrase(self._database.tokenizer, phrase)

"""The methods of `Store` that analyse what it holds."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Engine, Table

from ..analysis import association, concordance, frequencies, trends
from ..analysis.association import Collocate, Collocation, Keyword, with_measure
from ..analysis.concordance import Line
from ..analysis.frequencies import Frequent, Neighbour, Uncertainty, WordStats
from ..analysis.kept_text import Labels, tokens_without_text
from ..analysis.named import bounds
from ..analysis.selection import Pattern, Place, parse_pattern, parse_phrase, word_filter
from ..analysis.trends import Frequency, Trend
from ..database.read import user_sql
from ..database.read.user_sql import Stream, Values
from ..database.write import views
from ..errors import OptionError
from ..files.paths import PathLike
from ..text.marks import Text
from .sql_functions import model_functions
from .store_file import StoreFile

if TYPE_CHECKING:
    from ..analysis.charts import Chart
    from ..models.base import BaseModel

DEFAULT_MODEL = "kneser-ney"
PLOTS = ("zipf", "growth", "counts", "perplexity", "delta", "surprisal")


def view_name(model: str | BaseModel) -> str:
    """`kneser-ney` and a `KneserNey` both give `kneser_ney`."""
    if not isinstance(model, str):
        from .comparing import title

        model = re.sub(r"\B(?=[A-Z])", "_", title(model)).lower()
    return re.sub(r"\W", "_", model)


class Analysis(StoreFile):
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
        where: str | None = None,
        ignore_case: bool = False,
    ) -> list[Frequent]:
        """The most frequent n-grams.

        Args:
            order: Their length; by default the pattern's.
            pattern: List only n-grams like this, such as `of * the`.
            limit: How many rows at most. None gives them all.
            min_count: Leave out what occurs less often.
            stop_words: Words to leave out.
            punctuation: Whether tokens of punctuation count as words.
            marks: Whether to list n-grams with `<s>`, `</s>` or `<unk>`.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one, and list words in lower case.

        >>> store.top(2, limit=1)[0].count
        2
        """
        allowed = word_filter(
            self._database.tokenizer, stop_words, punctuation=punctuation, marks=marks
        )
        places, values = self._pattern(pattern), bounds(limit, min_count)
        return frequencies.top(
            self._database, order, places, allowed, values, where=where, ignore_case=ignore_case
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
        where: str | None = None,
        ignore_case: bool = False,
    ) -> list[Collocation]:
        """Pairs of adjacent words that occur together more than chance would have it.

        Args:
            measure: `log-likelihood`, `pmi`, `t-score` or `dice`.
            pattern: List only pairs like this, such as `strong *`.
            limit: How many rows at most. None gives them all.
            min_count: Leave out what occurs less often.
            stop_words: Words to leave out.
            punctuation: Whether tokens of punctuation count as words.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one, and list words in lower case.
        """
        return association.collocations(
            self._database,
            self._pattern(pattern),
            word_filter(self._database.tokenizer, stop_words, punctuation=punctuation),
            with_measure(bounds(limit, min_count), measure),
            where=where,
            ignore_case=ignore_case,
        )

    def collocates(
        self,
        phrase: Text,
        window: int | tuple[int, int] = 5,
        *,
        measure: str = "log-likelihood",
        corpus: Labels = None,
        limit: int | None = 20,
        min_count: int = 5,
        stop_words: Iterable[str] = (),
        punctuation: bool = False,
        where: str | None = None,
        ignore_case: bool = False,
    ) -> list[Collocate]:
        """The words that occur near a phrase in the kept text, most closely tied first.

        Args:
            phrase: The words to look for, as text or as a list of tokens.
            window: How many words to look on each side, or a pair: (before, after).
            measure: `log-likelihood`, `pmi`, `t-score` or `dice`.
            corpus: Search only the sources with this label, or with any of a list of them.
            limit: How many rows at most. None gives them all.
            min_count: Leave out what occurs less often.
            stop_words: Words to leave out.
            punctuation: Whether tokens of punctuation count as words.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one, and list words in lower case.
        """
        allowed = word_filter(self._database.tokenizer, stop_words, punctuation=punctuation)
        places, values = self._phrase(phrase), with_measure(bounds(limit, min_count), measure)
        return association.collocates(
            self._database,
            places,
            window,
            corpus,
            allowed,
            values,
            where=where,
            ignore_case=ignore_case,
        )

    def keywords(
        self,
        other: StoreFile | PathLike | None = None,
        *,
        corpus: Labels = None,
        limit: int | None = 20,
        min_count: int = 1,
        stop_words: Iterable[str] = (),
        punctuation: bool = False,
        where: str | None = None,
        against: str | None = None,
        ignore_case: bool = False,
    ) -> list[Keyword]:
        """The words that mark this store out from another, or some documents from others.

        Args:
            other: The store to set this one against, or its path.
            corpus: A label or a list of them, whose sources are set against the other store or
                else the rest.
            limit: How many rows at most. None gives them all.
            min_count: Leave out what occurs less often.
            stop_words: Words to leave out.
            punctuation: Whether tokens of punctuation count as words.
            where: An SQL condition on documents, which chooses the first side as `corpus` does.
            against: A condition that chooses the second side, here or in the other store.
            ignore_case: Take `The` and `the` as one, and list words in lower case.
        """
        allowed = word_filter(self._database.tokenizer, stop_words, punctuation=punctuation)
        values = bounds(limit, min_count)
        with ExitStack() as opened:
            if other is not None and not isinstance(other, StoreFile):
                other = opened.enter_context(self.open(other, readonly=True))
            reference = other._database if other else None
            return association.keywords(
                self._database,
                reference,
                corpus,
                allowed,
                values,
                where=where,
                against=against,
                ignore_case=ignore_case,
            )

    def before(
        self,
        phrase: Text,
        *,
        limit: int | None = 20,
        where: str | None = None,
        ignore_case: bool = False,
    ) -> list[Neighbour]:
        """The words that come straight before a phrase.

        Args:
            phrase: The words to look for, as text or as a list of tokens.
            limit: How many rows at most. None gives them all.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one, and list words in lower case.
        """
        return frequencies.neighbours(
            self._database,
            self._phrase(phrase),
            limit,
            before=True,
            where=where,
            ignore_case=ignore_case,
        )

    def after(
        self,
        phrase: Text,
        *,
        limit: int | None = 20,
        where: str | None = None,
        ignore_case: bool = False,
    ) -> list[Neighbour]:
        """The words that come straight after a phrase.

        Args:
            phrase: The words to look for, as text or as a list of tokens.
            limit: How many rows at most. None gives them all.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one, and list words in lower case.
        """
        return frequencies.neighbours(
            self._database,
            self._phrase(phrase),
            limit,
            before=False,
            where=where,
            ignore_case=ignore_case,
        )

    def stats(
        self, *, punctuation: bool = True, where: str | None = None, ignore_case: bool = False
    ) -> WordStats:
        """Tokens, types, hapaxes, and how much of the text the most frequent words cover.

        Args:
            punctuation: Whether tokens of punctuation count as words.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one, and list words in lower case.
        """
        allowed = word_filter(self._database.tokenizer, (), punctuation=punctuation)
        return frequencies.stats(self._database, allowed, where=where, ignore_case=ignore_case)

    def uncertain(
        self,
        order: int = 2,
        *,
        limit: int | None = 20,
        min_count: int = 5,
        where: str | None = None,
        ignore_case: bool = False,
    ) -> list[Uncertainty]:
        """The contexts whose next word is hardest to guess.

        Args:
            order: The length of the n-grams, which is one more than that of the contexts.
            limit: How many rows at most. None gives them all.
            min_count: Leave out what occurs less often.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one, and list words in lower case.
        """
        values = bounds(limit, min_count)
        return frequencies.uncertain(
            self._database, order, values, where=where, ignore_case=ignore_case
        )

    def concordance(
        self,
        phrase: Text,
        width: int = 8,
        *,
        corpus: Labels = None,
        limit: int | None = None,
        where: str | None = None,
        ignore_case: bool = False,
    ) -> list[Line]:
        """Each occurrence of a phrase in the kept text, with the words round it.

        Args:
            phrase: The words to look for, as text or as a list of tokens.
            width: How many words to show on each side.
            corpus: Search only the sources with this label, or with any of a list of them.
            limit: How many rows at most. None gives them all.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one, and list words in lower case.

        >>> report = store.ingest(["a fox ran off"], source="tale")
        >>> len(store.concordance("fox ran"))
        1
        """
        return concordance.concordance(
            self._database,
            self._phrase(phrase),
            width,
            limit,
            corpus,
            where=where,
            ignore_case=ignore_case,
        )

    def frequency(
        self,
        phrase: Text,
        by: str = "source",
        *,
        where: str | None = None,
        ignore_case: bool = False,
    ) -> list[Frequency]:
        """How often a phrase of any length occurs in each part of the kept text.

        Args:
            phrase: The words to look for, as text or as a list of tokens.
            by: `source`, `corpus`, `document` or a field, as for `trend`.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one, and list words in lower case.
        """
        found = trends.count_by_group(
            self._database, [self._phrase(phrase)], by, where=where, ignore_case=ignore_case
        )
        return trends.frequency_rows(found)

    def trend(
        self,
        phrases: str | Iterable[Pattern],
        by: str = "year",
        *,
        where: str | None = None,
        ignore_case: bool = False,
        plot: PathLike | None = None,
        smooth: int = 0,
    ) -> list[Trend]:
        """Counts and rates of some phrases in each group of documents, with zeros, in order.

        Args:
            phrases: One phrase or pattern, such as `free*`, or a list of them.
            by: A field of the documents, or `source`, `corpus` or `document`. A date can be
                grouped as `date:year`, `date:month` or `date:day`; if it is the only one, just
                `year`, `month` or `day` will do.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one.
            plot: A .png or .svg file to draw the rates in.
            smooth: In the plot, pool each group with this many on either side.

        >>> report = store.ingest(["a fox ran off"], source="tale")
        >>> store.trend(["fox *"], by="source")
        [Trend(phrase='fox *', group='tale', count=1, per_million=250000.0)]
        """
        patterns = trends.named_patterns(self._database.tokenizer, phrases)
        if plot is not None:
            from ..analysis import charts, drawing  # Most uses of a store draw nothing.

            drawing.require_drawable(Path(plot))
        elif smooth:
            raise OptionError("Only a plot is smoothed. Give --plot, or leave --smooth out.")
        found = trends.count_by_group(
            self._database, list(patterns.values()), by, where=where, ignore_case=ignore_case
        )
        if plot is not None:
            chart = charts.trend(list(patterns), by, found, smooth)
            drawing.draw(chart, Path(plot), self._database.pool.path)
        return trends.trend_rows(list(patterns), found)

    def tokens_without_text(self) -> int:
        """How many counted tokens are in no kept text, and so are missed by searches of it."""
        with self._database.reading() as connection:
            return tokens_without_text(connection)

    def plot(
        self,
        kind: str,
        path: PathLike,
        text: Iterable[Text] | None = None,
        *,
        models: str | BaseModel | Sequence[str | BaseModel] = (),
        order: int | None = None,
        where: str | None = None,
    ) -> Chart:
        """Draw a chart into a file, and give the figures that it shows.

        Args:
            kind: `zipf`, `growth` or `counts`, which show the store; or `perplexity`, `delta` or
                `surprisal`, which score a text.
            path: A .png or .svg file.
            text: The sentences to score.
            models: The models to score them with, or their names.
            order: The models' order, or for `perplexity` the highest.
            where: An SQL condition on documents, for the charts that show the store.
        """
        from .plotting import plot

        if kind not in PLOTS:
            raise OptionError(f"There is no plot {kind!r}. Use one of {', '.join(PLOTS)}.")
        listed = [models] if isinstance(models, str) or not isinstance(models, Iterable) else models
        return plot(self, kind, Path(path), text, listed, order, where)

    def _model(self, model: str | BaseModel) -> BaseModel:
        from .catalogue import load_model  # Most uses of a store need no model.

        return load_model(self, model) if isinstance(model, str) else model

    def _pattern(self, pattern: Pattern | None) -> list[Place] | None:
        return None if pattern is None else parse_pattern(self._database.tokenizer, pattern)

    def _phrase(self, phrase: Text) -> list[Place]:
        return parse_phrase(self._database.tokenizer, phrase)

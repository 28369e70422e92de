"""The methods of `Store` that look for a phrase or a pattern."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from ..analysis.kept_text import Labels, tokens_without_text
from ..analysis.lists.measures import checked_measure
from ..analysis.lists.planning import Wanted
from ..analysis.pattern_syntax import parse_search
from ..analysis.patterns import Pattern, Step, literal
from ..analysis.search import collocates, concordance, phrase_counts, trends
from ..analysis.search.collocates import Collocate
from ..analysis.search.concordance import Line
from ..analysis.search.phrase_counts import Neighbour
from ..analysis.search.plain_text import read_search
from ..analysis.search.trends import Frequency, Trend
from ..analysis.word_keys import word_filter
from ..database.read.ngrams import count_of
from ..errors import OptionError
from ..files.paths import PathLike
from ..runtime.warning import warn
from .store_file import StoreFile


class Searching(StoreFile):
    def count(
        self,
        ngram: Pattern,
        *,
        pattern: bool = False,
        where: str | None = None,
        ignore_case: bool = False,
    ) -> int:
        """How often a phrase of any length occurs.

        One longer than the store's order is looked up in the kept text, and refused if some of
        the text was not kept.

        Args:
            ngram: The words to count, as text or as a list of tokens.
            pattern: Read the text as a pattern, such as `the * of free*`. Otherwise `*` is a star.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one.

        >>> store.count("the cat")
        2
        >>> store.count("THE c*", pattern=True, ignore_case=True)
        2
        """
        database = self._database
        if pattern:
            steps = parse_search(database.tokenizer, ngram)
            return phrase_counts.count(database, steps, where=where, ignore_case=ignore_case)
        tokens = database.tokenizer.tokens(ngram)  # type: ignore[arg-type]
        if tokens and (where is not None or ignore_case or len(tokens) > database.settings.order):
            steps = [*literal(tokens)]
            found = phrase_counts.count(database, steps, where=where, ignore_case=ignore_case)
        else:
            found = count_of(database, tokens)
        if not found and isinstance(ngram, str) and "*" in ngram:
            warn(
                "Nothing was found with * taken as a star. To have it stand for any word, give "
                "--pattern (pattern=True in Python)."
            )
        return found

    def before(
        self,
        phrase: Pattern,
        *,
        limit: int | None = 20,
        where: str | None = None,
        ignore_case: bool = False,
    ) -> list[Neighbour]:
        """The words that come straight before a phrase.

        Args:
            phrase: Text or a pattern, such as `the * of free*`, or a list of literal tokens.
            limit: How many rows at most. None gives them all.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one, and list words in lower case.
        """
        return phrase_counts.neighbours(
            self._database,
            self._phrase(phrase),
            limit,
            before=True,
            where=where,
            ignore_case=ignore_case,
        )

    def after(
        self,
        phrase: Pattern,
        *,
        limit: int | None = 20,
        where: str | None = None,
        ignore_case: bool = False,
    ) -> list[Neighbour]:
        """The words that come straight after a phrase.

        Args:
            phrase: Text or a pattern, such as `the * of free*`, or a list of literal tokens.
            limit: How many rows at most. None gives them all.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one, and list words in lower case.
        """
        return phrase_counts.neighbours(
            self._database,
            self._phrase(phrase),
            limit,
            before=False,
            where=where,
            ignore_case=ignore_case,
        )

    def concordance(
        self,
        phrase: Pattern,
        width: int = 8,
        *,
        corpus: Labels = None,
        limit: int | None = None,
        sort: str | None = None,
        sample: int | None = None,
        seed: int = 0,
        across_sentences: bool = False,
        meta: str | Iterable[str] | None = None,
        where: str | None = None,
        ignore_case: bool = False,
    ) -> list[Line]:
        """Each occurrence of a phrase in the kept text, with the words round it.

        Args:
            phrase: Text or a pattern, such as `the * of free*`, or a list of literal tokens.
            width: How many words to show on each side.
            corpus: Search only the sources with this label, or with any of a list of them.
            limit: How many rows at most, after sampling and sorting. None gives them all.
            sort: `left`, `right` or `match`: order the lines by those words, in any case and the
                nearest first. By default they are in the order of the text.
            sample: Take this many of the occurrences at random.
            seed: The same seed takes the same sample.
            across_sentences: Let each side run on into other sentences of its document.
            meta: The fields to put in each line's `metadata`. By default, all that were ingested.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one.

        >>> report = store.ingest(["a fox ran off"], source="tale")
        >>> [line.match for line in store.concordance("fox|hare r*", sort="right")]
        [('fox', 'ran')]
        """
        return concordance.concordance(
            self._database,
            self._phrase(phrase),
            width,
            corpus,
            limit=limit,
            sort=sort,
            sample=sample,
            seed=seed,
            across_sentences=across_sentences,
            meta=meta,
            where=where,
            ignore_case=ignore_case,
        )

    def collocates(
        self,
        phrase: Pattern,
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
            phrase: Text or a pattern, such as `the * of free*`, or a list of literal tokens.
            window: How many words to look on each side, or a pair: (before, after).
            measure: `log-likelihood`, `pmi`, `t-score`, `dice` or `log-dice`.
            corpus: Search only the sources with this label, or with any of a list of them.
            limit: How many rows at most. None gives them all.
            min_count: Leave out what occurs less often.
            stop_words: Words to leave out.
            punctuation: Whether tokens of punctuation count as words.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one, and list words in lower case.
        """
        allowed = word_filter(self._database.tokenizer, stop_words, punctuation=punctuation)
        wanted = Wanted.checked(allowed, where, ignore_case, limit, min_count)
        steps, measure = self._phrase(phrase), checked_measure(measure)
        return collocates.collocates(self._database, steps, window, corpus, measure, wanted)

    def frequency(
        self,
        phrase: Pattern,
        by: str = "source",
        *,
        where: str | None = None,
        ignore_case: bool = False,
    ) -> list[Frequency]:
        """How often a phrase of any length occurs in each part of the kept text.

        Args:
            phrase: Text or a pattern, such as `the * of free*`, or a list of literal tokens.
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
        patterns = trends.named_patterns(self._database, phrases)
        if plot is not None:
            from ..analysis.plots import charts, drawing  # Most uses of a store draw nothing.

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

    def _phrase(self, phrase: Pattern) -> list[Step]:
        return read_search(self._database, phrase)

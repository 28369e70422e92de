"""The methods of `Store` that list and chart what is frequent in it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from ..analysis.kept_text import Labels
from ..analysis.lists import association, frequencies, keywords, top
from ..analysis.lists.association import Collocation
from ..analysis.lists.frequencies import Uncertainty, WordStats
from ..analysis.lists.keywords import Keyword
from ..analysis.lists.measures import checked_measure
from ..analysis.lists.planning import Wanted
from ..analysis.lists.top import Frequent
from ..analysis.pattern_syntax import parse_pattern
from ..analysis.patterns import Pattern, Step
from ..analysis.search.plain_text import unless_text
from ..analysis.similarity import Similar, similar
from ..analysis.word_keys import ALL_WORDS, WordFilter, word_filter
from ..errors import OptionError
from ..files.paths import PathLike
from ..runtime.memory import DEFAULT_MEMORY
from ..text.marks import Text
from .querying import Querying
from .store_file import StoreFile

if TYPE_CHECKING:
    from ..analysis.plots.charts import Chart
    from ..models.base import BaseModel

PLOTS = ("zipf", "growth", "counts", "perplexity", "delta", "surprisal")


class Analysis(Querying):
    def top(
        self,
        order: int | None = None,
        pattern: Pattern | None = None,
        *,
        limit: int | None = 20,
        min_count: int = 1,
        min_documents: int | None = None,
        documents: bool = True,
        stop_words: Iterable[str] = (),
        punctuation: bool = True,
        marks: bool = False,
        where: str | None = None,
        ignore_case: bool = False,
        memory: int = DEFAULT_MEMORY,
    ) -> list[Frequent]:
        """The most frequent n-grams, and how many documents have each.

        Args:
            order: Their length; by default the pattern's. Above the store's order they are
                counted from the kept text.
            pattern: List only n-grams like this, such as `of * the` or `as *{1,3} as`.
            limit: How many rows at most. None gives them all.
            min_count: Leave out what occurs less often.
            min_documents: Leave out what occurs in fewer documents.
            documents: Whether to count each row's documents, which takes a pass over the text.
                With `min_documents` they are always counted.
            stop_words: Words to leave out.
            punctuation: Whether tokens of punctuation count as words.
            marks: Whether to list n-grams with `<s>`, `</s>` or `<unk>`.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one, and list words in lower case.
            memory: How many bytes to work in, apart from the vocabulary and the rows.

        >>> store.top(2, limit=1)[0].count
        2
        """
        allowed = self._filter(stop_words, punctuation=punctuation, marks=marks)
        wanted = Wanted.checked(allowed, where, ignore_case, limit, min_count, memory)
        steps = self._pattern(pattern)
        return top.top(self._database, order, steps, min_documents, wanted, documents=documents)

    def collocations(
        self,
        measure: str = "log-likelihood",
        pattern: Pattern | None = None,
        *,
        order: int | None = None,
        limit: int | None = 20,
        min_count: int = 5,
        stop_words: Iterable[str] = (),
        punctuation: bool = False,
        where: str | None = None,
        ignore_case: bool = False,
        memory: int = DEFAULT_MEMORY,
    ) -> list[Collocation]:
        """Two or three adjacent words that occur together more than chance would have it.

        Args:
            measure: `log-likelihood`, `pmi`, `t-score`, `dice` or `log-dice`.
            pattern: List only n-grams like this, such as `strong *`.
            order: How many words, 2 or 3; by default the pattern's, or 2.
            limit: How many rows at most. None gives them all.
            min_count: Leave out what occurs less often.
            stop_words: Words to leave out.
            punctuation: Whether tokens of punctuation count as words.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one, and list words in lower case.
            memory: How many bytes to work in, apart from the vocabulary and the rows.
        """
        allowed = self._filter(stop_words, punctuation=punctuation)
        wanted = Wanted.checked(allowed, where, ignore_case, limit, min_count, memory)
        steps = self._pattern(pattern)
        return association.collocations(
            self._database, checked_measure(measure), order, steps, wanted
        )

    def keywords(
        self,
        other: StoreFile | PathLike | None = None,
        *,
        order: int = 1,
        corpus: Labels = None,
        limit: int | None = 20,
        min_count: int = 1,
        stop_words: Iterable[str] = (),
        punctuation: bool = False,
        where: str | None = None,
        against: str | None = None,
        ignore_case: bool = False,
        memory: int = DEFAULT_MEMORY,
    ) -> list[Keyword]:
        """The words or phrases that mark this store out from another, or some documents.

        Args:
            other: The store to set this one against, or its path.
            order: How many words a phrase has. Above a store's order they are counted from its
                kept text.
            corpus: A label or a list of them, whose sources are set against the other store or
                else the rest.
            limit: How many rows at most. None gives them all.
            min_count: Leave out what occurs less often.
            stop_words: Words to leave out.
            punctuation: Whether tokens of punctuation count as words.
            where: An SQL condition on documents, which chooses the first side as `corpus` does.
            against: A condition that chooses the second side, here or in the other store.
            ignore_case: Take `The` and `the` as one, and list words in lower case.
            memory: How many bytes to work in, apart from the vocabulary and the rows.
        """
        allowed = self._filter(stop_words, punctuation=punctuation)
        wanted = Wanted.checked(allowed, where, ignore_case, limit, min_count, memory)
        with ExitStack() as opened:
            if other is not None and not isinstance(other, StoreFile):
                other = opened.enter_context(self.open(other, readonly=True))
            reference = other._database if other else None
            return keywords.keywords(self._database, reference, order, corpus, against, wanted)

    def stats(
        self, *, punctuation: bool = True, where: str | None = None, ignore_case: bool = False
    ) -> WordStats:
        """Tokens, types, hapaxes, and how much of the text the most frequent words cover.

        Args:
            punctuation: Whether tokens of punctuation count as words.
            where: An SQL condition on documents, such as `year >= 1900`. Only those are read.
            ignore_case: Take `The` and `the` as one, and list words in lower case.
        """
        allowed = self._filter((), punctuation=punctuation)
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
        wanted = Wanted.checked(ALL_WORDS, where, ignore_case, limit, min_count)
        return frequencies.uncertain(self._database, order, wanted)

    def similar(self, word: Text, limit: int | None = 10, *, min_count: int = 1) -> list[Similar]:
        """The words whose neighbours are most like a word's, best first. An unseen word has none.

        Args:
            word: One token.
            limit: The most words to give, or None for all that share neighbours with it.
            min_count: Leave out rarer words.

        >>> store.similar("cat")[0].word
        'dog'
        """
        return similar(self._database, word, limit, min_count)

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

    def _filter(self, stop_words: Iterable[str], **which: bool) -> WordFilter:
        return word_filter(self._database.tokenizer, stop_words, **which)

    def _pattern(self, pattern: Pattern | None) -> list[Step] | None:
        if pattern is None:
            return None
        steps = parse_pattern(self._database.tokenizer, pattern)
        return steps if "*" in pattern else unless_text(self._database, pattern, steps)

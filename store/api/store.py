"""`Store`: the public face of one SQLite file of counts."""

from collections.abc import Iterator

from ..analysis.summary import StoreInfo, summarise
from ..database.read import ngrams
from ..text.marks import Text
from .analysis import Analysis
from .count_files import CountFiles
from .ingesting import Ingesting
from .similar import SimilarWords
from .sources import SourceMethods


class Store(Ingesting, SourceMethods, CountFiles, Analysis, SimilarWords):
    """N-gram counts in a SQLite file. Make one with `create` or `open`. Threads may share it."""

    def tokenize(self, text: Text) -> list[str]:
        """The tokens that this store makes of `text`.

        >>> store.tokenize("Hello, world")
        ['Hello', ',', 'world']
        """
        return self._database.tokenizer.tokens(text)

    def count(self, ngram: Text) -> int:
        """How often `ngram` occurs. Give it as text, or as a list of tokens.

        >>> store.count("the cat")
        2
        """
        return ngrams.count_of(self._database, self.tokenize(ngram))

    def ngrams(self, order: int) -> Iterator[tuple[tuple[str, ...], int]]:
        """Every n-gram of `order` tokens, with its count.

        >>> dict(store.ngrams(2))["the", "cat"]
        2
        """
        return ngrams.each_ngram(self._database, self._database.checked_order(order))

    def info(self) -> StoreInfo:
        """The store's settings and sizes."""
        return summarise(self._database)

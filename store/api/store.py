"""`Store`: the public face of one SQLite file of counts."""

from collections.abc import Iterable, Iterator

from ..analysis.summary import StoreInfo, summarise
from ..database.read import ngrams
from ..text.detokenize import detokenize
from ..text.marks import Text
from .analysis import Analysis
from .count_files import CountFiles
from .dispersing import Dispersing
from .indexing import Indexing
from .ingesting import Ingesting
from .overlapping import Overlapping
from .searching import Searching
from .sources import SourceMethods


class Store(
    Ingesting,
    SourceMethods,
    CountFiles,
    Indexing,
    Searching,
    Analysis,
    Overlapping,
    Dispersing,
):
    """N-gram counts in a SQLite file. Make one with `create` or `open`. Threads may share it."""

    def tokenize(self, text: Text) -> list[str]:
        """The tokens that this store makes of `text`.

        >>> store.tokenize("Hello, world")
        ['Hello', ',', 'world']
        """
        return self._database.tokenizer.tokens(text)

    def detokenize(self, tokens: Iterable[str]) -> str:
        """Write tokens as people do, with no space before a comma or inside brackets.

        >>> store.detokenize(["Hello", ",", "world", "(", "twice", ")", "!"])
        'Hello, world (twice)!'
        """
        return detokenize(tokens, self._database.tokenizer)

    def ngrams(self, order: int) -> Iterator[tuple[tuple[str, ...], int]]:
        """Every n-gram of `order` tokens, with its count.

        >>> dict(store.ngrams(2))["the", "cat"]
        2
        """
        return ngrams.each_ngram(self._database, self._database.checked_order(order))

    def info(self) -> StoreInfo:
        """The store's settings and sizes."""
        return summarise(self._database)

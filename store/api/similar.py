"""The method of `Store` that finds similar words."""

from ..analysis.similarity import Similar, similar
from ..text.marks import Text
from .store_file import StoreFile


class SimilarWords(StoreFile):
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

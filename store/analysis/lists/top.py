"""The most frequent n-grams, and the number of documents that have each."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...counting.tallies import Tally
from ...database.handle import Database
from ...database.read.word_table import frequent_ids
from ...database.schema import FREQUENT_WORD
from ...errors import OptionError
from ...estimators.options import whole
from ...text.marks import NO_WORD
from ..kept_text import KeptText, lack_of_text
from ..patterns import Place, Step, words_of
from ..word_keys import WordKeys
from .ngram_counts import Bar, NgramCounts, reaching
from .planning import Wanted, counts_of, shapes, templates_of
from .ranking import Ranking
from .stored_counts import StoredCounts
from .text_counts import TextCounts


class _Frequent(NamedTuple):
    ngram: tuple[str, ...]
    count: int  # type: ignore[assignment]


class Frequent(_Frequent):
    """A row of `Store.top`.

    Attributes:
        ngram: The words.
        count: How often they occur.
        documents: In how many documents, or None if some of the store's text was not kept or they
            were not wanted. It is read by name only: a row unpacks into the two above.
    """

    documents: int | None = None

    def _asdict(self) -> dict[str, Any]:
        known = {} if self.documents is None else {"documents": self.documents}
        return super()._asdict() | known

    def __repr__(self) -> str:
        known = "" if self.documents is None else f", documents={self.documents}"
        return f"{super().__repr__()[:-1]}{known})"


def top(
    database: Database,
    order: int | None,
    steps: list[Step] | None,
    min_documents: int | None,
    wanted: Wanted,
    *,
    documents: bool,
) -> list[Frequent]:
    """Answer `Store.top`."""
    found = shapes(steps, order, 1)
    documents = documents or min_documents is not None
    least = 1 if min_documents is None else min_documents
    min_documents = whole(least, "a number of documents", least=0)
    longest = len(found[-1])
    with database.reading() as connection:
        words = WordKeys(database, connection, wanted.ignore_case)
        counts = counts_of(database, words, longest, wanted.budget, wanted.where)
        text = _by_document(counts, wanted, is_needed=min_documents > 1) if documents else None
        if text and min_documents > len(text.text.documents):
            return []
        # Documents are counted along with the n-grams if those come from the text anyway.
        if text and (min_documents > 1 or (longest > 1 and isinstance(counts, TextCounts))):
            counts = text
        for tried, floor in _attempts(counts, found, wanted):
            ranking = Ranking(tried.words, longest, wanted.limit)
            bar = Bar(max(wanted.min_count, min_documents, floor), wanted.limit)
            by_length = templates_of(tried.words, found, wanted.allowed)
            for templates in by_length[0 if order is None else -1 :]:
                n = templates.order
                for tally in tried.sums(templates, bar):
                    tally = reaching(tally, n + 1, min_documents) if counts is text else tally
                    ranking.add(np.insert(tally, [n] * (longest - n), NO_WORD, axis=0), tally[n])
                    bar.least = ranking.lowest or bar.least
            if ranking.lowest or wanted.min_count >= floor:
                break
        figures = partial(_figures, text, longest) if text and counts is not text else None
        rows = []
        for ngram, count, *number in ranking.rows(figures):
            rows.append(Frequent(ngram, count))
            if number:
                (rows[-1].documents,) = number
    return rows


def _attempts(
    counts: NgramCounts, found: list[list[Place]], wanted: Wanted
) -> Iterator[tuple[NgramCounts, int]]:
    """Counts to fill the list from, each with the lowest count for which it is complete.

    The frequent words often fill a list of words, and the others need then not be tested.
    """
    words, allowed = counts.words, wanted.allowed
    tested = [word for places in found for word in words_of(places)]
    if words.ignore_case:  # All the words are read anyway, to find their cases.
        is_slow = any(word.expressions for word in tested)
    else:
        is_slow = any(
            [*map(words.must_read_all, tested), allowed.stop_words, not allowed.punctuation]
        )
    can_stop = wanted.limit >= 0 or wanted.min_count >= FREQUENT_WORD
    if is_slow and can_stop and len(found[-1]) == 1 and isinstance(counts, StoredCounts):
        few = words.among(np.flatnonzero(words.mask(frequent_ids(words.connection))))
        cases = int(words.cases.max()) if words.ignore_case else 1
        yield StoredCounts(few, wanted.budget), (FREQUENT_WORD - 1) * cases + 1
    yield counts, 0


def _by_document(counts: NgramCounts, wanted: Wanted, *, is_needed: bool) -> TextCounts | None:
    words = counts.words
    if wanted.where is None and (lack := lack_of_text(words.connection)):
        if is_needed:
            raise OptionError(
                f"Documents are counted from {lack}. Leave --min-documents out, or choose "
                "documents that have text with --where."
            )
        return None
    text = counts.text if isinstance(counts, TextCounts) else KeptText(words.connection)
    return TextCounts(words, wanted.budget, text, by_document=True)


def _figures(text: TextCounts, longest: int, best: Tally) -> list[Tally]:
    """Each row's count, and its documents."""
    lengths, documents = np.count_nonzero(best[:longest], axis=0), np.zeros_like(best[longest])
    for n in np.unique(lengths).tolist():
        documents[lengths == n] = text.documents(best[:n, lengths == n])
    return [best[longest], documents]

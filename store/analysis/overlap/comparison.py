"""What other texts, or a store's own documents, share with its kept text."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...database.handle import Database
from ...database.read.documents import chosen_documents, document_names
from ...database.sqlite.connection import Connection
from ...database.tables.words import token_ids
from ...errors import OptionError
from ...estimators.options import whole
from ...runtime.memory import Budget
from ...text.detokenize import detokenize
from ...text.encoder import Encoder
from ...text.growing import extended
from ...text.marks import END_ID, NO_WORD, UNKNOWN_ID, Ids
from ...text.passages import TEXT_END
from ...text.tokenizers import Tokenizer
from ...text.whole_texts import WholeText
from ..kept_text import KeptText
from ..word_keys import WordKeys
from .rows import Overlap, Span, Writer, overlap_row
from .shared_spans import Found, Matcher, RunningText, Words

# No document has this number.
_NO_DOCUMENT = 0
_MOST_BYTES_AT_A_TIME = 1 << 22

# A span's position, length, document, start there, and where its words are.
Described = tuple[int, int, str, int, tuple[Writer, int]]
# Passages, with the name and `own` of each text in them. The last text may go on in the next.
Joined = Iterator[tuple[bytearray, list[str | int], list[str | None]]]


class _Waiting(NamedTuple):
    """The texts that have no row yet, and the position of the `NO_WORD` after each."""

    names: deque[str | int]
    ends: deque[int]


@dataclass(frozen=True)
class Search:
    """The options of `Store.overlap`. `where` chooses the documents to look in."""

    min_length: int
    where: str | None
    ignore_case: bool
    budget: Budget


class _Vocabulary:
    """The store's words, for the encoder. Any other is `<unk>`, unless only its case is new."""

    def __init__(self, database: Database, connection: Connection, ignore_case: bool) -> None:
        self._words = WordKeys(database, connection, ignore_case)
        self._as_written = WordKeys(database, connection, ignore_case=False)
        # Spellings in a new case take the ids after the store's.
        self._new: dict[str, int] = {}
        self._keys = self._words.keys(np.arange(self._words.size, dtype=np.int32))

    def ids(self, tokens: list[str]) -> Ids:
        ids = token_ids(self._words.connection, tokens)
        if self._words.ignore_case and len(unknown := np.flatnonzero(ids == UNKNOWN_ID)):
            keys = self._words.case_keys_of(tokens[at] for at in unknown.tolist())
            for at, key in zip(unknown[keys > 0].tolist(), keys[keys > 0], strict=True):
                if tokens[at] not in self._new:
                    new = self._new[tokens[at]] = self._words.size + len(self._new)
                    self._keys = extended(self._keys, new, np.array([key]))
                ids[at] = self._new[tokens[at]]
        return ids

    def fold(self, ids: Ids) -> Ids:
        return self._keys.take(ids) if self._words.ignore_case else ids

    def spelled(self, ids: Ids) -> NDArray[np.object_]:
        stored = self._as_written.spelled(ids[ids < self._words.size])
        return np.concatenate([stored, np.array(list(self._new), object)])


class _Comparison:
    def __init__(self, database: Database, connection: Connection, search: Search) -> None:
        min_length = whole(search.min_length, "a minimum length", least=1)
        self._connection, self._tokenizer = connection, database.tokenizer
        self.corpus = RunningText(text := KeptText(connection, search.where))
        self.vocabulary = _Vocabulary(database, connection, search.ignore_case)
        self.matcher = Matcher(self.corpus, min_length, self.vocabulary.fold, search.budget)
        if not len(self.corpus.documents):  # Or every text would pass for new.
            raise OptionError(
                f"No document with any text meets the condition {search.where}, so there is "
                "nothing to compare with. Give another."
            )
        text.warn_if_partial()

    def rows(self, words: Iterable[Words], waiting: _Waiting) -> Iterator[Overlap]:
        """A text must be `waiting` by the time that the word after its end is given."""
        spans: deque[Described] = deque()
        (names, ends), first = waiting, 0
        for found in chain(self.matcher.spans(words), [None]):
            if found:
                spans.extend(self._described(found))
            while ends and (not found or ends[0] <= found.settled):
                end = ends.popleft()
                own = []
                while spans and spans[0][0] < end:
                    start, length, document, origin, source = spans.popleft()
                    start -= first
                    own.append(span := Span(start, start + length, document, origin))
                    span._words = source
                yield overlap_row(names.popleft(), end - first, own)
                first = end + 1

    def _described(self, found: Found) -> Iterator[Described]:
        owners = self.corpus.owners(found.origins)
        numbers = self.corpus.documents.numbers[owners].tolist()
        names = document_names(self._connection, list(set(numbers)))
        write = partial(_written, self._tokenizer, self.vocabulary.spelled(found.ids)[found.ids])
        return zip(
            found.starts.tolist(),
            found.lengths.tolist(),
            map(names.__getitem__, numbers),
            (found.origins - self.corpus.starts[owners]).tolist(),
            ((write, first) for first in found.firsts.tolist()),
            strict=True,
        )


def _written(tokenizer: Tokenizer, words: NDArray[np.object_], start: int, end: int) -> str:
    return detokenize(words[start:end].tolist(), tokenizer)


def overlap(database: Database, texts: Iterable[WholeText], search: Search) -> Iterator[Overlap]:
    """Answer `Store.overlap`, giving each batch's rows before more texts are read."""
    with database.reading() as connection:
        comparison = _Comparison(database, connection, search)
        encoder = Encoder(database.tokenizer, comparison.vocabulary, search.budget.vocabulary)
        waiting = _Waiting(deque(), deque())
        joined = _joined(texts, min(search.budget.total // 256, _MOST_BYTES_AT_A_TIME))
        yield from comparison.rows(_encoded(connection, encoder, joined, waiting), waiting)


def _encoded(
    connection: Connection, encoder: Encoder, joined: Joined, waiting: _Waiting
) -> Iterator[Words]:
    numbers: dict[str, int] = {}
    position = 0
    for passage, names, owns in joined:
        streams = encoder.encode([passage])
        ends = np.cumsum(np.fromiter(map(len, streams), np.int64))[:-1]
        ids = np.insert(np.concatenate(streams), ends, NO_WORD)
        ids = ids[ids != END_ID]
        ends = np.flatnonzero(ids == NO_WORD)
        waiting.names.extend(names[: len(ends)])
        waiting.ends.extend((position + ends).tolist())
        own = [_NO_DOCUMENT if one is None else _number(connection, numbers, one) for one in owns]
        sizes = np.diff(ends + 1, prepend=0, append=len(ids))[: len(own)]
        left_out = np.array(own, np.int64).repeat(sizes)
        yield Words(ids, np.arange(position, position + len(ids)), left_out)
        position += len(ids)


def _joined(texts: Iterable[WholeText], size: int) -> Joined:
    joined, names, owns = bytearray(), [], []
    for name, passages, own in texts:
        names.append(name)
        owns.append(own)
        for passage in passages:
            if len(joined) > size:
                yield joined, names, owns
                joined, names, owns = bytearray(), [name], [own]
            joined += passage
        joined += TEXT_END.encode()
    yield joined, names, owns


def _number(connection: Connection, numbers: dict[str, int], name: str) -> int:
    """That of the document with this name. `numbers` is filled when it is first needed."""
    if not numbers:
        names = document_names(connection, chosen_documents(connection).numbers.tolist())
        numbers.update(zip(names.values(), names, strict=True))
    if name not in numbers:
        raise OptionError(
            f"No document is named {name!r}. Name it as a span does, such as "
            f"{list(numbers)[-1]!r}, or give None for a text that is not in the store."
        )
    return numbers[name]


def duplicates(database: Database, checked: str | None, search: Search) -> Iterator[Overlap]:
    """Answer `Store.duplicates`, for the documents that meet the condition `checked`."""
    with database.reading() as connection:
        comparison = _Comparison(database, connection, search)
        own = both = comparison.corpus
        if checked != search.where:
            own = RunningText(KeptText(connection, checked))
            either = checked and search.where and f"(\n{checked}\n) OR (\n{search.where}\n)"
            both = RunningText(KeptText(connection, either))
        if len(both.documents) == 1:
            raise OptionError(
                "There is only one document, and so no other to compare it with. Ingest each as "
                "a file, or as a record with --id-field or --meta."
            )
        # Every window matches itself, so only those that occur twice are worth a batch's room.
        repeated = comparison.matcher.new_filter(both.size)
        repeated.add(both.blocks(), only_repeats=True)
        comparison.matcher = replace(comparison.matcher, has_texts=search.where in (None, checked))
        numbers = own.documents.numbers
        words = (
            Words(ids, positions, own.numbers(positions))
            for ids, positions in repeated.passed(own.blocks())
        )
        names = map(document_names(connection, numbers.tolist()).__getitem__, numbers.tolist())
        ends = (own.starts + own.documents.tokens).tolist()
        yield from comparison.rows(words, _Waiting(deque(names), deque(ends)))

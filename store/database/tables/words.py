"""Reading the words table: by id, by spelling, or whole."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import LargeBinary, Text, cast, column, func, literal_column, select, table

from ...counting.tallies import Tally
from ...errors import DamagedStoreError
from ...text.marks import FIXED_IDS, START_ID, UNKNOWN_ID, Ids
from ...text.prefixes import prefix_range
from ..schema import OrderTables, words
from ..sqlite.bulk import BatchStatement, ListedQuery, Packed, batch_table, parse_integers
from ..sqlite.connection import PARAMETER, Connection, to_sql

_FEW_WORDS = 128
_MOST_WORDS = 1024
_MOST_PREFIXES = 512
_MOST_SPELLED = 8192
# One value a page costs far less than a row a word, and stays under SQLite's limit of 1 GB.
_IDS_A_PAGE = 1 << 13
# Between the words of a page: a byte that UTF-8 never has.
SEPARATOR = b"\xff"

# Some ids, and their words in UTF-8 with separators.
Pages = Iterator[tuple[NDArray[np.int64], bytes]]

_IDS_OF = ListedQuery(select(words.c.word, words.c.id), words.c.word)
_WORDS_OF = ListedQuery(select(words), words.c.id)
_LAST_ID = to_sql(select(func.max(words.c.id)))
_in_page = words.c.id.between(PARAMETER, PARAMETER)
_ids = func.group_concat(words.c.id, " ")
_joined = cast(func.group_concat(words.c.word, literal_column("x'ff'")), LargeBinary)
_PAGE = to_sql(select(_joined).where(_in_page))
_PAGE_IDS = to_sql(select(_ids).where(_in_page))
# Text is joined twice as fast as by a blob. But a word may hold this character.
_UNIT = "\x1f"
_joined_by_unit = cast(func.group_concat(words.c.word, _UNIT), LargeBinary)
_QUICK_PAGE = to_sql(select(_joined_by_unit, func.count()).where(_in_page))
_in_range = words.c.word.between(PARAMETER, PARAMETER)
_STARTING = to_sql(select(_ids, _joined).where(_in_range, words.c.id + 0 > UNKNOWN_ID))
_WORDS_AFTER = to_sql(
    select(words).where(words.c.word > PARAMETER).order_by(words.c.word).limit(_MOST_WORDS)
)


def find_ids(connection: Connection, wanted: Sequence[str]) -> dict[str, int]:
    """The ids of those words that the store knows."""
    return dict(_IDS_OF.rows(connection, wanted))


def id_limit(connection: Connection) -> int:
    """One more than the highest id."""
    return int(connection.value(_LAST_ID)) + 1


def _id_ranges(connection: Connection, first_id: int) -> Iterator[tuple[int, int]]:
    limit = id_limit(connection)
    return ((at, min(at + _IDS_A_PAGE, limit) - 1) for at in range(first_id, limit, _IDS_A_PAGE))


def _parsed(rows: Iterable[Any]) -> Pages:
    return ((parse_integers(ids), joined) for ids, joined in rows if ids)


def word_pages(connection: Connection, first_id: int) -> Pages:
    """The words from an id up, in order."""
    for ends in _id_ranges(connection, first_id):
        ((joined, size),) = connection.rows(_QUICK_PAGE, ends)
        if not size:
            continue
        ids = np.arange(ends[0], ends[1] + 1)
        if size < len(ids):
            ids = parse_integers(connection.value(_PAGE_IDS, ends))
        if joined.count(_UNIT.encode()) < size:
            yield ids, joined.replace(_UNIT.encode(), SEPARATOR)
        else:
            yield ids, connection.value(_PAGE, ends)


def pages_of(connection: Connection, ids: Tally) -> Pages:
    """The words of those ids that exist."""
    return _parsed(_spelling_statement().run(connection, Packed(ids[None])))


def pages_starting(connection: Connection, prefix: str) -> Pages:
    """The words with a prefix, but for the marks, in the order of their spelling."""
    return _parsed(connection.rows(_STARTING, prefix_range(prefix)))


def _split(joined: bytes) -> list[str]:
    return joined.decode(errors="surrogateescape").split("\udcff")


def all_words(connection: Connection, first_id: int) -> tuple[NDArray[np.int64], list[str]]:
    """The ids from one up, in order, and their words."""
    ids, listed = [np.zeros(0, np.int64)], []
    for page, joined in word_pages(connection, first_id):
        ids.append(page)
        listed += _split(joined)
    return np.concatenate(ids), listed


def spellings(connection: Connection) -> dict[int, str]:
    """Every word but the marks, by id."""
    ids, listed = all_words(connection, UNKNOWN_ID + 1)
    return dict(zip(ids.tolist(), listed, strict=True))


def lacking_word(connection: Connection) -> DamagedStoreError:
    return DamagedStoreError(
        f"The store {connection.name} has counts for a word it lacks. Run `ngramstore check`."
    )


def spell(connection: Connection, ids: list[int]) -> list[str]:
    """The words of these ids. A row for each is quickest for a few, and one value for many."""
    if len(ids) <= _FEW_WORDS:
        found = dict(_WORDS_OF.rows(connection, ids))
    else:
        found = {}
        for page, joined in pages_of(connection, np.array(ids)):
            found.update(zip(page.tolist(), _split(joined), strict=True))
    try:
        return [found[id_] for id_ in ids]
    except KeyError:
        raise lacking_word(connection) from None


def spelled_parts(connection: Connection, ids: Tally) -> Iterator[tuple[Tally, list[str]]]:
    """The ids, a few thousand at a time, with their words."""
    for start in range(0, len(ids), _MOST_SPELLED):
        part = ids[start : start + _MOST_SPELLED]
        yield part, spell(connection, part.tolist())


def each_word(connection: Connection) -> Iterator[tuple[int, str]]:
    """Every word but the marks, after its id, in the order of their spelling."""
    last = ""
    while rows := connection.rows(_WORDS_AFTER, [last]):
        yield from (row for row in rows if row[0] > UNKNOWN_ID)
        last = rows[-1][1]


def token_ids(
    connection: Connection, tokens: list[str], known: dict[str, int] | None = None
) -> Ids:
    """Give each token its id, and that of `<unk>` if the store lacks it. Adds to `known`."""
    ids = {} if known is None else known
    ids.update(FIXED_IDS)
    if missing := sorted(set(tokens).difference(ids)):  # The index is quicker in its own order.
        ids.update(dict.fromkeys(missing, UNKNOWN_ID) | find_ids(connection, missing))
    return np.fromiter(map(ids.__getitem__, tokens), np.int32, len(tokens))


@cache
def _spelling_statement() -> BatchStatement:
    batch = batch_table(1)
    found = batch.outerjoin(words, words.c.id == batch.c.c0)
    return BatchStatement(select(_ids, _joined).select_from(found))


_predictable = words.c.id != START_ID
_FIRST = to_sql(
    select(words.c.word).where(_in_range, _predictable).order_by(words.c.word).limit(PARAMETER)
)
_HOW_MANY = to_sql(select(func.count()).where(_in_range))
_AFTER = to_sql(select(func.min(words.c.word)).where(words.c.word > PARAMETER))


def first_words(connection: Connection, prefix: str, limit: int) -> list[str]:
    """The words with a prefix that come first by code point."""
    return [word for (word,) in connection.rows(_FIRST, [*prefix_range(prefix), limit])]


def count_words(connection: Connection, prefix: str) -> int:
    count: int = connection.value(_HOW_MANY, prefix_range(prefix))
    return count


def next_characters(connection: Connection, prefix: str) -> list[str]:
    """The characters that follow a prefix in some word, by one index seek each."""
    found = []
    word = connection.value(_AFTER, [prefix])
    while word is not None and word.startswith(prefix):
        found.append(word[len(prefix)])
        word = connection.value(_AFTER, [max(word, prefix_range(prefix + found[-1])[1])])
    return found


def commonest_starting(
    connection: Connection, unigrams: OrderTables, prefixes: list[str], limit: int
) -> list[str]:
    rows = []
    for start in range(0, len(prefixes), _MOST_PREFIXES):
        part = prefixes[start : start + _MOST_PREFIXES]
        # Padded, so that prepared statements are used again.
        padding = [None] * (-len(part) % 64)
        sql = _starting_sql(unigrams, len(part) + len(padding))
        rows += connection.rows(sql, [*part, *padding, prefix_range("")[1], limit])
    return [word for word, _ in sorted(rows, key=lambda row: -row[1])[:limit]]


@cache
def _starting_sql(unigrams: OrderTables, prefixes: int) -> str:
    given = table("given", column("prefix", Text))
    has_prefix = words.c.word.between(given.c.prefix, given.c.prefix.concat(PARAMETER))
    counted = select(unigrams.counts.c["count"]).where(unigrams.key[0] == words.c.id)
    count = func.coalesce(counted.scalar_subquery(), 0).label("n")
    found = select(words.c.word, count).select_from(given.join(words, has_prefix))
    best = found.order_by(count.desc(), words.c.word).limit(PARAMETER)
    return f"WITH given (prefix) AS (VALUES {','.join(['(?)'] * prefixes)}) {to_sql(best)}"


def joined_words(connection: Connection, unigrams: OrderTables, least: int, most: int) -> str:
    """Each with a space after it. With `least` at 0, every word is listed, counted or not."""
    listed = select(func.group_concat(words.c.word, " ")).where(_in_page)
    if least:
        is_wanted = unigrams.counts.c["count"].between(least, most)
        listed = listed.where(unigrams.key[0] == words.c.id, is_wanted)
    sql = to_sql(listed)
    pages = (connection.value(sql, ends) for ends in _id_ranges(connection, UNKNOWN_ID + 1))
    return "".join(f"{page} " for page in pages if page)

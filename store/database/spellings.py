"""Reading the words table by spelling."""

from sqlalchemy import func, select

from ..text.marks import START_ID
from .schema import words
from .session import PARAMETER, Session, to_sql

LAST_CHARACTER = "\U0010ffff"

_predictable = words.c.id != START_ID
_in_range = words.c.word.between(PARAMETER, PARAMETER)
_FIRST = to_sql(
    select(words.c.word).where(_in_range, _predictable).order_by(words.c.word).limit(PARAMETER)
)
_HOW_MANY = to_sql(select(func.count()).where(_in_range))
_AFTER = to_sql(select(func.min(words.c.word)).where(words.c.word > PARAMETER))


def prefix_range(prefix: str) -> tuple[str, str]:
    return prefix, prefix + LAST_CHARACTER * 2


def first_words(session: Session, prefix: str, limit: int) -> list[str]:
    """The words with a prefix that come first by code point."""
    return [word for (word,) in session.rows(_FIRST, [*prefix_range(prefix), limit])]


def count_words(session: Session, prefix: str) -> int:
    count: int = session.value(_HOW_MANY, prefix_range(prefix))
    return count


def next_characters(session: Session, prefix: str) -> list[str]:
    """The characters that follow a prefix in some word, by one index seek each."""
    found = []
    word = session.value(_AFTER, [prefix])
    while word is not None and word.startswith(prefix):
        found.append(word[len(prefix)])
        word = session.value(_AFTER, [max(word, prefix_range(prefix + found[-1])[1])])
    return found

"""Reading many words as one text, which is many times as fast as a row for each."""

from sqlalchemy import func, select

from ..text.marks import UNKNOWN_ID
from .schema import OrderTables, words
from .session import Session


def joined_words(session: Session, unigrams: OrderTables, least: int, most: int) -> str:
    """Each with a space after it. With `least` at 0, every word is listed, counted or not."""
    listed = select(func.group_concat(words.c.word, " ")).where(words.c.id > UNKNOWN_ID)
    if least:
        is_wanted = unigrams.counts.c["count"].between(least, most)
        listed = listed.where(unigrams.key[0] == words.c.id, is_wanted)
    joined = session.execute(listed).scalar()
    return f"{joined} " if joined else ""

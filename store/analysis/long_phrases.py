"""Counts and neighbours of phrases too long for the store's order, from the kept text."""

from collections import Counter

import numpy as np

from ..database.handle import Database
from ..database.sqlite.connection import Connection
from ..errors import InputError, OptionError
from ..text.marks import END, NO_WORD, START
from .kept_text import KeptText, keeps_text, tokens_without_text
from .phrases import Phrase, find
from .selection import Place, lowering


def count(database: Database, tokens: list[str], where: str | None) -> int:
    """How often the phrase occurs."""
    with database.reading() as connection:
        if where is None and (lack := _lack_of_text(connection)):
            raise InputError(
                f"Cannot count {tokens}: that is {len(tokens)} tokens, and this store counts from "
                f"1 to {database.settings.order}. {lack}"
            )
        if START in tokens[1:] or END in tokens[:-1]:
            return 0
        text = KeptText(connection, where)
        phrase = Phrase(connection, [(token,) for token in tokens], ignore_case=False)
        return sum(
            int(text.weights(hits.positions).sum()) for hits in find(text.blocks(), [phrase])
        )


def neighbours(
    database: Database, places: list[Place], *, before: bool, where: str | None, ignore_case: bool
) -> Counter[str]:
    """How often each word stands straight before the phrase, or after it."""
    side, edge = (0, START) if before else (-1, END)
    with database.reading() as connection:
        if where is None and (lack := _lack_of_text(connection)):
            raise OptionError(
                f"The neighbours of this phrase need order {len(places) + 1}, and this store "
                f"counts up to order {database.settings.order}. {lack}"
            )
        words: Counter[str] = Counter()
        if places[side] == (edge,):
            return words
        text = KeptText(connection, where)
        phrase = Phrase(connection, places, ignore_case=ignore_case)
        counts = np.zeros(text.id_limit(), np.int64)
        for hits in find(text.blocks(), [phrase], before, not before):
            np.add.at(counts, hits.windows[:, side], text.weights(hits.positions))
        lower = lowering(connection, ignore_case=ignore_case)
        for number in np.flatnonzero(counts).tolist():
            word = edge if number == NO_WORD else text.spell(number)
            words[lower(word)] += int(counts[number])
        return words


def _lack_of_text(connection: Connection) -> str | None:
    """A figure from a part of the text would pass for that of the whole."""
    if not keeps_text(connection):
        return (
            "Use a shorter phrase. A longer one is looked up in the kept text, and there is none: "
            "only files and text with a source name are kept."
        )
    if missed := tokens_without_text(connection):
        return (
            f"A longer phrase is looked up in the kept text, which lacks {missed:,} of the tokens. "
            "Use a shorter phrase, or `frequency` or `collocates` to search what is kept."
        )
    return None

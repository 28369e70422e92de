"""Giving another tokenizer to a store that has no words yet."""

from dataclasses import replace

from sqlalchemy import delete, func, select, update

from ...text.marks import UNKNOWN_ID
from ...text.tokenizers import Tokenizer
from ..handle import Database
from ..schema import store_info, subword_model, words
from ..settings import settings_row, tokenizer_options
from ..sqlite.connection import Connection


def _is_blank(connection: Connection) -> bool:
    return not connection.execute(select(words.c.id).where(words.c.id > UNKNOWN_ID).limit(1)).all()


def retokenize_if_blank(database: Database, tokenizer: Tokenizer) -> None:
    if database.tokenizer == tokenizer or database.pool.readonly:
        return
    with database.reading() as connection:
        if not _is_blank(connection):
            return
    settings = replace(database.settings, **tokenizer_options(tokenizer))
    with database.writing() as connection:
        if not _is_blank(connection):  # Another writer got there first.
            return
        connection.execute(delete(subword_model))
        row = settings_row(connection, settings)
        connection.execute(update(store_info).values(**row, stamp=func.random()))
        # A new version of the schema makes other handles read the settings again.
        connection.rows(f"PRAGMA schema_version = {connection.value('PRAGMA schema_version') + 1}")
    database.follow(settings)

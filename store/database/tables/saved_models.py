"""Definitions of models, kept in the store by name."""

import json
from contextlib import suppress
from typing import Any

from sqlalchemy import delete, insert, select

from ...files import paths
from ..handle import Database
from ..schema import saved_models
from ..sqlite.connection import Connection


def definitions(database: Database) -> dict[str, str]:
    with database.reading() as connection:
        rows = connection.execute(select(saved_models).order_by(saved_models.c.name))
        return {row.name: row.definition for row in rows}


def put_definition(database: Database, name: str, definition: str | None) -> None:
    """Save a definition in place of any of that name. None only deletes."""
    with database.writing() as connection:
        connection.execute(delete(saved_models).where(saved_models.c.name == name))
        if definition is not None:
            connection.execute(insert(saved_models).values(name=name, definition=definition))


def copy_definitions(
    old: Database, reading: Connection, new: Database, writing: Connection, *, alone: bool
) -> None:
    """Copy the models that the new store has the orders for. If `alone`, none that name others."""

    def carried(model: dict[str, Any]) -> bool:
        if "parts" in model:
            return all(map(carried, model["parts"]))
        if not (key := next((key for key in ("store", "file") if key in model), None)):
            return bool(model["options"]["order"] <= new.settings.order)
        model[key] = paths.portable_name(paths.located(model[key], old.folder), new.folder)
        return not alone

    for row in reading.execute(select(saved_models)).all():
        with suppress(ValueError, KeyError, TypeError):  # It did not load in the old store either.
            if carried(model := json.loads(row.definition)):
                writing.execute(
                    insert(saved_models), {"name": row.name, "definition": json.dumps(model)}
                )

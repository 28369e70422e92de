"""Definitions of models, kept in the store by name."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from sqlalchemy import delete, insert, select

from ...files import paths
from ..handle import Database
from ..schema import saved_models
from ..sqlite.connection import Connection
from .word_classes import copy_labels, keep_only


def definitions(database: Database) -> dict[str, str]:
    with database.reading() as connection:
        rows = connection.execute(select(saved_models).order_by(saved_models.c.name))
        return {row.name: row.definition for row in rows}


def class_models(connection: Connection) -> dict[str, dict[str, Any]]:
    """The options of the saved models' parts that are over this store's classes, by their key."""

    def parts(model: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
        if "key" in model and "store" not in model:
            yield model["key"], model["options"]
        for part in model.get("parts", ()):
            yield from parts(part)

    found: dict[str, dict[str, Any]] = {}
    for definition in connection.execute(select(saved_models.c.definition)).scalars():
        with suppress(ValueError, KeyError, TypeError, AttributeError):  # Loading it says so.
            found.update(parts(json.loads(definition)))
    return found


def put_definition(
    database: Database,
    name: str,
    definition: str | None,
    classes: Iterable[Callable[[Connection], None]] = (),
) -> None:
    """Save a definition in place of any of that name. None only deletes.

    Each of `classes` writes those of one of its parts. Classes that no model uses any more go.
    """
    with database.writing() as connection:
        for write in classes:
            write(connection)
        connection.execute(delete(saved_models).where(saved_models.c.name == name))
        if definition is not None:
            connection.execute(insert(saved_models).values(name=name, definition=definition))
        keep_only(connection, class_models(connection))


def copy_definitions(
    old: Database, reading: Connection, new: Database, writing: Connection, *, alone: bool
) -> None:
    """Copy the models that the new store has the orders for. If `alone`, none that name others."""

    order = new.settings.order

    def carried(model: dict[str, Any]) -> bool:
        if "parts" in model:
            fits = "store" in model["parts"][0] or model["options"].get("order", 1) <= order
            return fits and all(map(carried, model["parts"]))
        if not (key := next((key for key in ("store", "file") if key in model), None)):
            return bool(model["options"]["order"] <= order)
        model[key] = paths.portable_name(paths.located(model[key], old.folder), new.folder)
        return not alone

    for row in reading.execute(select(saved_models)).all():
        with suppress(ValueError, KeyError, TypeError):  # It did not load in the old store either.
            if carried(model := json.loads(row.definition)):
                writing.execute(
                    insert(saved_models), {"name": row.name, "definition": json.dumps(model)}
                )
    copy_labels(reading, writing, class_models(writing))

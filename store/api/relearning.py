"""Making a store's saved class models whole again, after a change that voided them."""

from contextlib import suppress

from ..database.handle import Database
from ..database.tables.saved_models import class_models
from ..database.tables.word_classes import keys_with_tables
from ..errors import NgramStoreError
from ..runtime.progress import Progress


def relearn(database: Database, memory: int, progress: Progress) -> None:
    """This only spares later readers the wait, since each could learn the same for itself."""
    # The change is committed, so its caller must not be told that it failed, even if a saved
    # definition is damaged.
    with suppress(NgramStoreError, KeyError):
        with database.reading() as connection:
            saved, whole = class_models(connection), keys_with_tables(connection)
        for key in sorted(saved.keys() - whole):
            from ..models.classes.model import ClassModel  # Most stores never need it.

            model = ClassModel._from_options(database, key, saved[key], memory)
            model._learn(progress)
            with database.writing() as connection:
                if key in class_models(connection).keys() - keys_with_tables(connection):
                    model._write(connection)

"""Recognising a store's format, and running the migrations that make it."""

import threading
from importlib import resources

from sqlalchemy.exc import DBAPIError

from ..errors import StoreFileError
from .session import Session, explained

# The newest revision in migrations/, named here so that opening a store need not load Alembic.
CURRENT_FORMAT = "0003"

# Alembic keeps the running migration in module globals.
_migrating = threading.Lock()


def holds_store(session: Session) -> bool:
    """Tell a current store from an empty database, and refuse anything else."""
    tables = {name for (name,) in session.rows("SELECT name FROM sqlite_master")}
    if not tables:
        return False
    if "ngramstore_version" not in tables:
        raise StoreFileError(
            f"{session.name} is another program's SQLite database, not an ngramstore file. "
            "Choose another name for the store."
        )
    found = session.value("SELECT max(version_num) FROM ngramstore_version")
    if found != CURRENT_FORMAT:
        raise StoreFileError(
            f"{session.name} was made by a newer version of ngramstore (format {found}; this "
            f"version reads {CURRENT_FORMAT}). Upgrade ngramstore to open it."
        )
    return True


def migrate(session: Session, order: int) -> None:
    """Bring the schema to the current format, inside the session's transaction."""
    with _migrating:
        from alembic import command
        from alembic.config import Config

        # Alembic commits by itself unless SQLAlchemy knows that a transaction is open.
        if not session.connection.in_transaction():
            session.connection.begin()
        config = Config(attributes={"connection": session.connection, "order": order})
        package = __name__.split(".")[0]
        location = str(resources.files(f"{package}.migrations"))
        config.set_main_option("script_location", location.replace("%", "%%"))
        try:
            command.upgrade(config, CURRENT_FORMAT)
        except DBAPIError as error:
            raise explained(error, session.name) from error

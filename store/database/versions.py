"""Recognising a store's format, reading an older one, and running the migrations."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources

from sqlalchemy.exc import DBAPIError

from ..errors import DamagedStoreError, StoreFileError
from .schema import imported_orders, source_counts
from .session import Session, explained

# The newest revision in migrations/, named here so that opening a store need not load Alembic.
CURRENT_FORMAT = "0003"

# Alembic keeps the running migration in module globals.
_migrating = threading.Lock()

# Each older format, with the tables that it lacks.
_LACKING = {"0002": (source_counts, imported_orders)}


def stored_format(session: Session) -> str | None:
    """The format of a store that we can read, or None for an empty database. Refuses the rest."""
    tables = {name for (name,) in session.rows("SELECT name FROM sqlite_master")}
    if not tables:
        return None
    if "ngramstore_version" not in tables:
        raise StoreFileError(
            f"{session.name} is another program's SQLite database, not an ngramstore file. "
            "Choose another name for the store."
        )
    return known_format(session)


def known_format(session: Session) -> str:
    found: str | None = session.value("SELECT max(version_num) FROM ngramstore_version")
    if found is None:
        raise DamagedStoreError(f"{session.name} has lost its format number. Restore a copy.")
    if found != CURRENT_FORMAT and found not in _LACKING:
        raise StoreFileError(
            f"{session.name} was made by a newer version of ngramstore (format {found}; this "
            f"version reads {CURRENT_FORMAT}). Upgrade ngramstore to open it."
        )
    return found


def require_upgradable(session: Session, found: str) -> None:
    """Refuse to upgrade a store in which a user has taken a name that the new format needs."""
    for table in _LACKING[found]:
        named = "SELECT type FROM sqlite_master WHERE name = ? COLLATE NOCASE AND type != 'trigger'"
        for (kind,) in session.rows(named, [table.name]):
            raise StoreFileError(
                f"Cannot upgrade {session.name} to format {CURRENT_FORMAT}, which needs the name "
                f"of your {kind} {table.name}. Rename that, or open the store read-only."
            )


def add_stand_ins(session: Session) -> None:
    """Let one connection read an older store as it is, through empty temporary tables."""
    tables = _LACKING.get(known_format(session), ())
    with _temporary_writes(session):
        for table in tables:
            session.rows(f"CREATE TEMP TABLE {table.name} ({', '.join(table.c.keys())})")
    session.connection.info["stand_ins"] = tables


def drop_stale_stand_ins(session: Session) -> None:
    """At the start of a read: once another process has upgraded, they hide the real tables."""
    tables = session.connection.info["stand_ins"]
    if tables and known_format(session) == CURRENT_FORMAT:
        session.roll_back()
        with _temporary_writes(session):
            for table in tables:
                session.rows(f"DROP TABLE IF EXISTS temp.{table.name}")
        session.connection.info["stand_ins"] = ()
        session.rows("BEGIN")


@contextmanager
def _temporary_writes(session: Session) -> Iterator[None]:
    session.rows("PRAGMA query_only = 0")
    try:
        yield
    finally:
        session.rows("PRAGMA query_only = 1")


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

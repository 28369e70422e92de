"""Which store this is, and whose unnamed text it holds, so that `merge` adds none twice."""

from sqlalchemy import insert, select

from ..schema import merged_texts, store_info
from ..sqlite.connection import Connection, to_sql

_IDENTITY = to_sql(select(store_info.c.identity))


def store_identity(connection: Connection) -> str:
    return str(connection.value(_IDENTITY))


def unnamed_versions(connection: Connection, size: int) -> dict[str, str]:
    """The version of each store's unnamed text that this one holds. `size` is that of them all."""
    versions = {row.lineage: row.version for row in connection.execute(select(merged_texts))}
    own = select(store_info.c.unnamed_lineage, store_info.c.unnamed_stamp)
    lineage, stamp = connection.rows(to_sql(own))[0]
    # Text from before format 0004 has no stamp, but unnamed text only ever grows.
    if lineage and (stamp is not None or size):
        versions[lineage] = f"size {size}" if stamp is None else str(stamp)
    return versions


def add_unnamed_versions(connection: Connection, versions: dict[str, str]) -> None:
    for lineage, version in versions.items():
        connection.execute(insert(merged_texts).values(lineage=lineage, version=version))

"""Which store files have changed a source, and when. `merge` tells a later version by this."""

import hashlib
import json
import time

from ..sqlite.connection import Connection
from .lineage import store_identity


def advanced(vector: str | None, connection: Connection) -> str:
    """With a change made here and now. A copy has its store's identity, but not its file."""
    driver = connection.driver
    place = repr((store_identity(connection), driver.path, driver.file))
    editor, times = hashlib.sha256(place.encode()).hexdigest()[:16], json.loads(vector or "{}")
    times[editor] = max(time.time_ns() // 1000, times.get(editor, 0) + 1)
    return json.dumps(times, sort_keys=True)


def has_more(vector: str | None, other: str | None) -> bool:
    """Whether it has a change that the other lacks. If each has, the versions have parted."""
    known = json.loads(other or "{}")
    return any(at > known.get(editor, 0) for editor, at in json.loads(vector or "{}").items())

"""Keeping from a client where the server's files are, and what other clients asked."""

import os
import re
import tempfile
from pathlib import Path
from typing import Any

from ..errors import InputError, OptionError
from .answers import RequestError

_SQL_ARGUMENTS = ("query", "where", "against")
# These hold paths, or pages, samples and statements that may. SQL has to spell a table's name out,
# whereas SQLite's authorizer is not asked about the columns that USING and NATURAL compare.
_PRIVATE = re.compile(
    r"\b(?:source_records|(?:pragma_)?database_list|sqlite_(?:stmt|dbpage|dbdata|stat[34]))\b",
    re.ASCII | re.IGNORECASE,
)


def require_public_sql(given: dict[str, Any]) -> None:
    for name in _SQL_ARGUMENTS:
        if found := _PRIVATE.search(given.get(name) or ""):
            raise RequestError(
                403,
                f"SQL over HTTP may not name {found[0]}, which describes the server's files. Read "
                "the views sources and documents. If it is only a text, give it as a parameter.",
            )


def hide_folders(error: Exception, served: str) -> str:
    """An error's message, with the served file by its name alone. Its path must be absolute.

    A saved model may use files nearby, and a sort temporary ones, so those folders go too. They
    stay where a message may quote the client, who could otherwise guess them a part at a time.
    """
    files = Path(served), Path(os.path.realpath(served))
    folders = {file.parent for file in files}
    if not isinstance(error, InputError | OptionError):
        folders.update(*(file.parents for file in files), [Path(tempfile.tempdir or "")])
    message = str(error)
    for folder in sorted((str(one) for one in folders if one.name), key=len, reverse=True):
        written = rf"(?<![\w.]){re.escape(folder)}(?:([\\/])|(?=:))"
        message = re.sub(written, lambda it: "" if it[1] else "the server's folder", message)
    return message

"""A status and a body of JSON, for a result or for an error."""

import json
import traceback
from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import errors
from ..api.replies import dumps
from .settings import Limits


class Answer(NamedTuple):
    status: int
    body: bytes
    # A line for the log, which never holds what a client sent.
    note: str = ""
    # What the library warned of, such as text that could not be searched.
    warning: str = ""


class RequestError(errors.NgramStoreError):
    """The server refuses a request, where the library has no say."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


_STATUSES = {
    errors.OptionError: 400,
    errors.InputError: 400,
    errors.ReadOnlyError: 403,
    errors.EmptyStoreError: 409,
    errors.BusyError: 503,
    errors.StoreFileError: 503,
    errors.DiskError: 507,
}
_LONGEST_MESSAGE = 2000


def success(result: Any, limits: Limits) -> Answer:
    """Rows that are still being found are read no further than the limits."""
    parts, size, is_list = list[str](), 0, isinstance(result, list | Iterator)
    for row in result if is_list else [result]:
        parts.append(dumps(row))
        size += len(parts[-1]) + 2
        if len(parts) > limits.rows or size > limits.reply_bytes:
            raise RequestError(
                413,
                f"The result has more than {limits.rows:,} rows or {limits.reply_bytes:,} bytes. "
                "Ask for less, as with a limit, or raise the server's --max-rows or --max-reply.",
            )
    return Answer(200, (f"[{', '.join(parts)}]" if is_list else parts[0]).encode())


def failure(error: BaseException, message: str | None = None) -> Answer:
    """`message` takes the place of the one that an error of the library has."""
    if isinstance(error, MemoryError):
        message = "The request needs too much memory. Ask for less, or raise the server's --memory."
        error = RequestError(413, message)
    kind, message = type(error).__name__, message or str(error)
    if isinstance(error, RequestError):
        status, note = error.status, message * (error.status >= 500)
    elif isinstance(error, errors.NgramStoreError):
        status = next((code for of, code in _STATUSES.items() if isinstance(error, of)), 500)
        note = kind * (status >= 500)
    else:  # Its message may quote a client's text, so only its kind and place are logged.
        status, note = 500, f"{kind}\n{''.join(traceback.format_tb(error.__traceback__))}".rstrip()
        message = f"The server failed with {kind}. Its log says where."
    if len(message) > _LONGEST_MESSAGE:
        message = f"{message[: _LONGEST_MESSAGE // 2]} … {message[-_LONGEST_MESSAGE // 2 :]}"
    return Answer(status, json.dumps({"error": message, "type": kind}).encode(), note)

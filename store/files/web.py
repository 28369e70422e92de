"""Reading a file over HTTP, with its URL sent as it was given, since a signature covers that."""

import base64
import io
import re
import ssl
import string
import sys
import time
import zlib
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from http.client import HTTPResponse, IncompleteRead
from importlib import import_module
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, unquote_to_bytes, urlsplit
from urllib.request import BaseHandler, HTTPSHandler, Request, build_opener

# The seconds before each new try, unless the server asks for more.
PAUSES = (0.5, 1, 2, 4, 8)
LONGEST_PAUSE = 120

_SILENT_SECONDS = 120
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
# For each Content-Encoding: how the name of such a file ends, and the module that reads it.
_ENCODINGS = {"gzip": ("gz", "gzip"), "x-gzip": ("gz", "gzip"), "zstd": ("zst", _ZSTD)}
_LONE_PERCENT = re.compile(r"%(?![0-9a-fA-F]{2})")
# Loading the certificates takes longer than fetching a small file.
_tls = cache(ssl.create_default_context)


class WebFile:
    """The file at `url`. Its `size` is None if the server does not tell it."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        user, _, host = parts.netloc.rpartition("@")
        site = f"{parts.scheme}://{host if host.isascii() else host.encode('idna').decode()}/"
        target = parts.path[1:] + f"?{parts.query}" * bool(parts.query)
        self._url = site + quote(_LONE_PERCENT.sub("%25", target), string.punctuation)
        self._name = parts.path.lower()
        self._opener = build_opener(HTTPSHandler(context=_tls()), _Login(site, user))
        self._position = 0
        self._response = self._get()
        self._body: Any = self._response
        self.size = self._response.length
        self._unwrap(self._response.headers.get("Content-Encoding", "").strip().lower())

    def _unwrap(self, encoding: str) -> None:
        if encoding not in _ENCODINGS:
            return
        ending, module = _ENCODINGS[encoding]
        if self._name.endswith(ending):
            # Servers give a .gz file the encoding gzip whether or not they compress it again.
            self._body = body = io.BufferedReader(self._body)
            if module != "gzip" or zlib.decompressobj(31).decompress(body.peek(), 2) != b"\x1f\x8b":
                return
        self._body, self.size = import_module(module).open(self._body), None

    def read(self, size: int) -> bytes:
        """Read up to `size` bytes. A download that breaks off is an error, and not an end."""
        data: bytes = self._body.read(size)
        if size and not data and self._position < (self.size or 0):
            raise IncompleteRead(data)
        self._position += len(data)
        return data

    def can_seek(self) -> bool:
        """Some servers only send files whole."""
        if self.size is None or self.size < 2:
            return False
        with self._get(Range="bytes=1-1") as response:
            return response.status == 206

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """Go on from another place, which takes a new request."""
        size = self.size or 0
        offset += (0, self._position, size)[whence]
        if offset != self._position:
            self.close()
            self._body, self._position = io.BytesIO(), offset
            if offset < size:
                self._body = self._response = self._get(Range=f"bytes={offset}-{size - 1}")
                if self._response.status != 206 and offset:
                    raise IncompleteRead(b"")
        return offset

    def tell(self) -> int:
        """How many bytes come before the next that is read."""
        return self._position

    def close(self) -> None:
        """Hang up."""
        self._response.close()

    def _get(self, **headers: str) -> HTTPResponse:
        # Google's storage unpacks a .gz file for a client that does not accept gzip.
        headers["Accept-Encoding"] = "gzip" if self._name.endswith("gz") else "identity"
        headers["User-Agent"] = "ngramstore"
        pauses = iter(PAUSES)
        while True:
            try:
                request = Request(self._url, headers=headers)
                response: HTTPResponse = self._opener.open(request, timeout=_SILENT_SECONDS)
                return response
            except OSError as error:
                asked, pause = _asked_pause(error), next(pauses, None)
                if asked is None or pause is None or asked > LONGEST_PAUSE:
                    raise
                time.sleep(max(asked, pause))


def _asked_pause(error: OSError) -> float | None:
    """How many seconds the server wants to be left alone, or None if trying again is no use."""
    if not isinstance(error, HTTPError):
        return 0 if isinstance(getattr(error, "reason", error), ConnectionResetError) else None
    error.close()
    if error.code not in _PASSING_STATUSES:
        return None
    asked = error.headers.get("Retry-After", "").strip()
    if date := parsedate_tz(asked):
        return mktime_tz(date) - time.time()
    return int(asked) if asked.isdecimal() else 0


class _Login(BaseHandler):
    """Sends the user and password to their own site, and not to one that it redirects to."""

    def __init__(self, site: str, user: str) -> None:
        self._site = site.lower()
        self._login = user and unquote_to_bytes(user if ":" in user else f"{user}:")

    def http_request(self, request: Request) -> Request:
        if self._login and request.full_url.lower().startswith(self._site):
            encoded = base64.b64encode(self._login).decode()
            request.add_unredirected_header("Authorization", f"Basic {encoded}")
        return request

    https_request = http_request

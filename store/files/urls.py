"""Files that fsspec reads, and names for them that hold no credentials."""

import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from ..errors import InputError

_START = re.compile(r"(?:[\w+.-]+::)*[a-zA-Z][\w+.-]+://")
_PARTS = re.compile(r"([\w+.-]+)://(?:([^/?#]*)@)?([^/?#]*)([^?]*)\??([^#]*).*", re.DOTALL)
_CHAINED = re.compile(r"^[\w+.-]+::|::[\w+.-]+://")
_HOST = re.compile(r"(?:\[[^]]*\]|[^:]*)(?::\d+)?")
# Parameters that grant access, and so change while the file stays the same.
_GRANT = re.compile(
    r"(?:x-amz-.*|x-goog-.*|awsaccesskeyid|googleaccessid|key-pair-id|policy|signature|expires"
    r"|sig|s[eprtv]|spr|sk[a-z]+|password|secret|api_?key|access_token)=.*",
    re.IGNORECASE,
)
_WEB = ("http", "https")
# In these, what stands before the @ is a container.
_AZURE = ("abfs", "abfss", "wasb", "wasbs")
_SILENT_SECONDS = 120
_BLOCK_BYTES = 1 << 20


def is_url(path: str) -> bool:
    return "://" in path and bool(_START.match(path))


def local_path(path: str) -> str:
    """Turn a file: URL into the path that it stands for, and leave all else as it is."""
    if path[:7].lower() != "file://":
        return path
    from urllib.request import url2pathname

    parts = urlsplit(path)
    if parts.netloc not in ("", "localhost"):
        raise InputError("A file: URL cannot name a host. Write it as file:///folder/name.")
    return url2pathname(parts.path)


@dataclass(frozen=True, repr=False)
class Url:
    """`whole` may hold credentials, so it is only ever given to fsspec."""

    whole: str

    def __repr__(self) -> str:
        return self.name

    def _parts(self) -> tuple[str, ...]:
        parts = _PARTS.fullmatch(self.whole)
        if not parts or _CHAINED.search(self.whole) or not _HOST.fullmatch(parts[3]):
            raise InputError(
                "Cannot use this URL, which is left out here since it may hold a password. Give "
                "one protocol, with no ::, and in a password write / ? # as %2F %3F %23."
            )
        return parts.groups("")

    @property
    def _is_web(self) -> bool:
        return self._parts()[0].lower() in _WEB

    @property
    def bare(self) -> str:
        """With no user, password or query."""
        protocol, user, host, path, _ = self._parts()
        container = f"{user}@" if user and protocol in _AZURE and ":" not in user else ""
        path = path.partition("#")[0] if self._is_web else path
        return f"{protocol.lower()}://{container}{host}{path}"

    @property
    def name(self) -> str:
        """A query may choose the file and may be a secret, so a digest stands in for it."""
        chosen = [pair for pair in self._parts()[4].split("&") if not _GRANT.fullmatch(pair)]
        query = "&".join(chosen).encode(errors="replace")
        return f"{self.bare}?{hashlib.sha256(query).hexdigest()[:12]}" if query else self.bare

    def files(self) -> Iterator[tuple["Url", int, str]]:
        """Each file that is meant, in name order, with its size and its path below a folder."""
        if self._is_web:
            yield self, self._web_size(), ""
            return
        path, mark, query = self.whole.partition("?")
        magic = re.compile(r"[*\[]").search(path, len(path) - len(self._parts()[3]))
        top = path[: path.rfind("/", 0, magic.start())] if magic else path.rstrip("/")
        with self.errors():
            system, root = Url(top + mark + query)._locate()
            if magic:
                found = system.glob(root + path[len(top) :], detail=True)
            else:
                info = system.info(root)
                found = {root: info} if info["type"] == "file" else system.find(root, detail=True)
        if magic and not found:
            raise InputError(f"Cannot read {self}: no file matches. Check the pattern.")
        for name, info in sorted(found.items(), key=lambda item: item[0].split("/")):
            rest = name[len(root.rstrip("/")) :]
            if info["type"] == "file" and "/." not in rest:
                yield Url(top + rest + mark + query), info["size"], "" if magic else rest[1:]

    def _web_size(self) -> int:
        # Opened first, since fsspec's `info` calls every failure a missing file.
        with self.errors():
            system, path = self._locate()
            with system.open(path, block_size=0, size=1) as file:
                size: int | None = system.info(path)["size"]
                return size or sum(map(len, iter(lambda: file.read(_BLOCK_BYTES), b"")))

    def open(self, *, seekable: bool) -> io.RawIOBase:
        with self.errors():
            system, path = self._locate()
            streaming = {"block_size": 0} if self._is_web and not seekable else {}
            return _RemoteFile(self, system.open(path, **streaming))

    def can_seek(self) -> bool:
        """Some web servers only send files whole."""
        try:
            with self.open(seekable=True) as file:
                file.seek(1)
                file.read(1)
        except InputError:
            return False
        return True

    def _locate(self) -> tuple[Any, str]:
        from fsspec.core import url_to_fs

        options = {}
        if self._is_web:
            from aiohttp import ClientTimeout

            # By default a whole download must end within five minutes.
            patience = ClientTimeout(sock_connect=_SILENT_SECONDS, sock_read=_SILENT_SECONDS)
            options = {"client_kwargs": {"timeout": patience}}
        protocol, _, rest = self.whole.partition(":")
        system, path = url_to_fs(f"{protocol.lower()}:{rest}", **options)
        return system, path

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Libraries' own messages quote the whole URL, so they are left out."""
        try:
            yield
        except InputError:
            raise
        except ImportError:
            raise InputError(
                f"Cannot read {self}: a URL needs fsspec, and its package for that protocol, such "
                'as s3fs or gcsfs. Run `pip install "fsspec[http]"`, and install that too.'
            ) from None
        except Exception as error:  # Each protocol has errors of its own.
            raise InputError(
                f"Cannot read {self}: {_cause(error)}. Check the URL, the credentials and the "
                "network."
            ) from None


def _cause(error: Exception) -> str:
    if isinstance(status := getattr(error, "status", None), int):
        return f"the server answered {status}"
    if isinstance(error, FileNotFoundError):
        return "there is no such file"
    if str(error).startswith("Protocol not known"):
        return "fsspec knows no such protocol"
    if "range requests" in str(error) or "Cannot seek" in str(error):
        return "the server sends only whole files, so save this one first"
    return type(error).__name__


class _RemoteFile(io.RawIOBase):
    def __init__(self, url: Url, file: Any) -> None:
        self._url = url
        self._file = file

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with self._url.errors():
            self._file.seek(offset, whence)
            return int(self._file.tell())

    def readinto(self, buffer: Any) -> int:
        with self._url.errors():
            data = self._file.read(len(buffer))
        memoryview(buffer).cast("B")[: len(data)] = data
        return len(data)

    def close(self) -> None:
        if not self.closed:
            self._file.close()
        super().close()

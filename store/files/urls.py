"""Files at URLs, and names for them that hold no credentials."""

import hashlib
import io
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from ..errors import InputError, install_advice

_START = re.compile(r"(?:[\w+.-]+::)*[a-zA-Z][\w+.-]+://")
_PARTS = re.compile(r"([\w+.-]+)://(?:([^/?#]*)@)?([^/?#]*)([^?]*)\??([^#]*).*", re.DOTALL)
_CHAINED = re.compile(r"^[\w+.-]+::|::[\w+.-]+://")
_HOST = re.compile(r"(?:\[[^]]*\]|[^:]*)(?::\d+)?")
# Parameters that grant access, and so change while the file stays the same.
_GRANT = (
    "x-amz-.*|x-goog-.*|awsaccesskeyid|googleaccessid|key-pair-id|password|secret|api_?key"
    "|access_token"
)
# These are plain words too, which may choose a file. They grant access only beside a signature.
_WITH_SIGNATURE = {
    "signature": "signature|expires|policy",
    "sig": "sig|expires|policy|s[eprtv]|spr|sk(?:oid|tid|duoid|dutid|[tesv])",
}
# A value this long is a signature even with no key, version or expiry beside it.
_SHORTEST_SIGNATURE = 16
_WEB = ("http", "https")
_AZURE = ("abfs", "abfss", "wasb", "wasbs")
# In these, what stands before the @ is a container, bucket or repository, unless it has a colon.
_PLACES = (*_AZURE, "az", "adl", "oci", "hf", "memory")
_REPOSITORIES = ("github", "git")
_BLOCK_BYTES = 1 << 20


def is_url(path: str) -> bool:
    """Whether a path starts with a protocol, such as `https://`."""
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
    """`whole` may hold credentials, so it is never stored or shown."""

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
        protocol, user = self._parts()[0].lower(), self._parts()[1]
        return self._bare(protocol in _REPOSITORIES or (protocol in _PLACES and ":" not in user))

    @property
    def name(self) -> str:
        """A query may choose the file and may be a secret, so a digest stands in for it."""
        protocol, user, _, _, query = self._parts()
        values = dict(pair.lower().partition("=")[::2] for pair in query.split("&"))
        has_grant = any(re.fullmatch(_GRANT, key) for key in values)
        grants = [_GRANT + "|expires" * has_grant]
        is_accompanied = has_grant or not values.keys().isdisjoint(["expires", "se", "sv"])
        for key, others in _WITH_SIGNATURE.items():
            if key in values and (is_accompanied or len(values[key]) >= _SHORTEST_SIGNATURE):
                grants.append(others)
        chosen = self._query_without("|".join(grants))
        # An FTP server shows each user a folder of their own as its root.
        if protocol.lower() == "ftp" and (login := user.partition(":")[0]) not in ("", "anonymous"):
            chosen = f"{login}@{chosen}"
        return _with_digest(self.bare, chosen)

    @property
    def former_name(self) -> str:
        """The name in a store that 0.3.0 wrote. Where it differs, several files may share it."""
        protocol, user, *_ = self._parts()
        chosen = self._query_without("|".join([_GRANT, *_WITH_SIGNATURE.values(), "sk[a-z]+"]))
        return _with_digest(self._bare(protocol in _AZURE and ":" not in user), chosen)

    def _bare(self, keeps_user: bool) -> str:
        protocol, user, host, path, _ = self._parts()
        place = f"{user}@" if user and keeps_user else ""
        path = path.partition("#")[0] if self._is_web else path
        return f"{protocol.lower()}://{place}{host}{path}"

    def _query_without(self, keys: str) -> str:
        left_out = re.compile(f"(?:{keys})=.*", re.IGNORECASE)
        return "&".join(
            pair for pair in self._parts()[4].split("&") if not left_out.fullmatch(pair)
        )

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
        with self.errors(), closing(self._open()) as file:
            size: int | None = file.size
            return size or sum(map(len, iter(lambda: file.read(_BLOCK_BYTES), b"")))

    def open(self, *, seekable: bool) -> io.RawIOBase:
        """Open the file. If it must be `seekable` and its server cannot seek, a copy is saved."""
        with self.errors():
            file = self._open()
            if seekable and self._is_web and not file.can_seek():
                with closing(file) as download:
                    file = tempfile.TemporaryFile()  # noqa: SIM115
                    shutil.copyfileobj(download, file)
                file.seek(0)
            return _RemoteFile(self, file)

    def can_seek(self) -> bool:
        """Whether a part of the file can be read without fetching it all."""
        with self.errors(), closing(self._open()) as file:
            return bool(file.can_seek() if self._is_web else file.seekable())

    def _open(self) -> Any:
        if self._is_web:
            from .web import WebFile  # The standard library's client is slow to import.

            return WebFile(self.whole)
        system, path = self._locate()
        return system.open(path)

    def _locate(self) -> tuple[Any, str]:
        from fsspec.core import url_to_fs

        protocol, _, rest = self.whole.partition(":")
        system, path = url_to_fs(f"{protocol.lower()}:{rest}")
        # fsspec would go by the names and sizes that this process has seen before.
        system.invalidate_cache()
        system.dircache.clear()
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
                f"Cannot read {self}: this URL needs fsspec, and its package for that protocol, "
                f"such as s3fs or gcsfs. {install_advice('cluster')} Install that package too."
            ) from None
        except Exception as error:  # Each protocol has errors of its own.
            raise InputError(
                f"Cannot read {self}: {_cause(error)}. Check the URL, the credentials and the "
                "network."
            ) from None


def _with_digest(bare: str, chosen: str) -> str:
    digest = hashlib.sha256(chosen.encode(errors="replace")).hexdigest()[:12]
    return f"{bare}?{digest}" if chosen else bare


def _cause(error: Exception) -> str:
    status = getattr(error, "status", None)
    if isinstance(error, FileNotFoundError) or status == 404:
        return "there is no such file"
    if isinstance(status, int):
        return f"the server answered {status}" + ", so try again later" * (status in (429, 503))
    if str(error).startswith("Protocol not known"):
        return "fsspec knows no such protocol"
    kind = type(reason if isinstance(reason := getattr(error, "reason", 0), OSError) else error)
    return "the download broke off" if kind.__name__ == "IncompleteRead" else kind.__name__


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

"""What the readers of marked-up text share: tidy paragraphs, and failing in one way."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, AnyStr

from ...errors import InputError, install_advice
from ...files.archives import require_modest

# A document that is parsed whole may have this many bytes or characters.
MAX_DOCUMENT_SIZE = 1 << 28


def whole(parts: Iterable[AnyStr], name: str) -> list[AnyStr]:
    """All the parts of a document, to be joined."""
    kept, size = [], 0
    for part in parts:
        kept.append(part)
        if (size := size + len(part)) > MAX_DOCUMENT_SIZE:
            raise InputError(
                f"{name} is over {MAX_DOCUMENT_SIZE >> 20} MiB, the limit for a document of its "
                "format. Split it, or save it as plain text."
            )
    return kept


def tidy(paragraph: str) -> str:
    """Keep a paragraph's line breaks, with one space between words and no blank line."""
    return "\n".join(filter(None, (" ".join(line.split()) for line in paragraph.split("\n"))))


def optional(module: str, name: str, kind: str) -> Any:
    """Import a library of the `documents` extra, which the file `name` needs."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"{name} is {kind}, which needs {module}. {install_advice('documents')}"
        ) from None


@contextmanager
def read_as(kind: str, name: str) -> Iterator[None]:
    """Turn whatever a library raises over a damaged file into one error."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"Cannot read {name} as {kind}: {str(error).rstrip('.')}. If it is cut short or has a "
            "password, save it again. If it is something else, name its format with --format."
        ) from error


def office_package(data: bytes, name: str) -> Any:
    """Open a .docx or .xlsx file, which is a zip archive."""
    import zipfile

    package = zipfile.ZipFile(io.BytesIO(data))
    require_modest(sum(part.file_size for part in package.infolist()), len(data), name)
    return package

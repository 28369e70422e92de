"""The frozen file: a prologue, a JSON header and five little-endian arrays. See docs/frozen.md."""

import json
import mmap
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import DamagedStoreError, StoreFileError
from ..files.outputs import replacing
from ..files.paths import PathLike, label
from ..files.sqlite_files import belongs_to_database
from ..text.marks import FIXED_IDS
from ..text.tokenizers import Tokenizer
from .table import WIDE, Table, WordIndex, read_only

MAGIC = b"ngramstore frozen\n\0\0"
FORMAT_VERSION = 1

# The magic, the version, then the header's length and its CRC-32.
_PROLOGUE = struct.Struct(f"<{len(MAGIC)}sIII")
_DTYPES = ("u1", "<u8", "<i8", "<u4")
_ALIGNMENT = 64
_BYTES_AT_A_TIME = 1 << 22


@dataclass(frozen=True)
class Provenance:
    """`tokenizer` is None where nothing said how the text was split, as in an ARPA file."""

    tokenizer: Tokenizer | None
    estimator: str
    revision: int | None = None


def _arrays(table: Table) -> list[NDArray[Any]]:
    return [table.index.text, table.index.slots.reshape(-1), table.counts, table.cells]


def _parts(table: Table) -> Iterator[memoryview | bytes]:
    for array, dtype in zip(_arrays(table), _DTYPES, strict=True):
        data = array.astype(dtype, copy=False).data.cast("B")
        for start in range(0, len(data), _BYTES_AT_A_TIME):
            yield data[start : start + _BYTES_AT_A_TIME]
        yield bytes(-len(data) % _ALIGNMENT)


def checksum(table: Table) -> int:
    crc = 0
    for part in _parts(table):
        crc = zlib.crc32(part, crc)
    return crc


def save(table: Table, provenance: Provenance, path: PathLike, crc: int | None) -> None:
    """`crc` is the table's checksum, if that is known."""
    fields = {
        **asdict(provenance),
        "lengths": [len(array) for array in _arrays(table)],
        "bounds": table.bounds.tolist(),
        "sizes": table.sizes,
        "crc32": checksum(table) if crc is None else crc,
    }
    header = json.dumps(fields).encode()
    header += b" " * (-(_PROLOGUE.size + len(header)) % _ALIGNMENT)
    with replacing(path) as file:
        prologue = _PROLOGUE.pack(MAGIC, FORMAT_VERSION, len(header), zlib.crc32(header))
        file.writelines(_in_blocks(chain([prologue, header], _parts(table))))


def _in_blocks(parts: Iterable[memoryview | bytes]) -> Iterator[bytearray]:
    """Linux caches what is written in aligned blocks as huge pages, which are quicker to probe."""
    block = bytearray()
    for part in parts:
        room = _BYTES_AT_A_TIME - len(block)
        block += part[:room]
        if len(block) == _BYTES_AT_A_TIME:
            yield block
            block = bytearray(part[room:])
    yield block


def load(path: PathLike) -> tuple[Table, Provenance, int]:
    """Map a file, reading only its header. Also give the checksum that its arrays should have."""
    name = label(path)
    data = _mapped(path)
    _, version, length, crc = _PROLOGUE.unpack(data[: _PROLOGUE.size].ljust(_PROLOGUE.size))
    at = _PROLOGUE.size + length
    if len(data) >= _PROLOGUE.size and version != FORMAT_VERSION:
        raise StoreFileError(
            f"{name} has frozen format {version}, and this version reads {FORMAT_VERSION}. "
            "Upgrade ngramstore to open it."
        )
    try:
        if len(data) < at:
            raise EOFError
        if zlib.crc32(header := data[_PROLOGUE.size : at]) != crc:
            raise ValueError("its header has changed")
        fields = json.loads(header)
        options = fields["tokenizer"]
        provenance = Provenance(
            options and Tokenizer(**options), str(fields["estimator"]), fields["revision"]
        )
        return _table(data, at, fields), provenance, fields["crc32"]
    except EOFError:
        raise DamagedStoreError(f"{name} is cut short. Copy it or freeze it again.") from None
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise DamagedStoreError(
            f"{name} is damaged: {error}. Copy it or freeze it again."
        ) from None


def _mapped(path: PathLike) -> mmap.mmap:
    if belongs_to_database(path):
        raise StoreFileError(f"{label(path)} is a SQLite file. Open it with Store.open().")
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            if file.read(len(MAGIC)) == MAGIC:
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                with suppress(AttributeError, OSError):  # Only Linux takes this advice.
                    data.madvise(mmap.MADV_HUGEPAGE)
                return data
    except OSError as error:
        raise StoreFileError(
            f"Cannot open {label(path)}: {error.strerror}. Check the path and its permissions."
        ) from error
    raise StoreFileError(
        f"{label(path)} is not a frozen model. Make one from a store or an ARPA file with "
        "`ngramstore freeze`."
    )


def _table(data: mmap.mmap, at: int, fields: dict[str, Any]) -> Table:
    arrays = []
    for length, dtype in zip(fields["lengths"], _DTYPES, strict=True):
        size = length * np.dtype(dtype).itemsize
        if length < 1:
            raise ValueError("an array is empty")
        if at + size + -size % _ALIGNMENT > len(data):
            raise EOFError
        arrays.append(np.frombuffer(data, dtype, length, at))
        at += size + -size % _ALIGNMENT
    text, slots, counts, cells = arrays
    bounds, sizes = np.array(fields["bounds"], np.int64), list(map(int, fields["sizes"]))
    table = Table(WordIndex(text, slots.reshape(-1, 2)), counts, cells, read_only(bounds), sizes)
    # All that the kernels take on trust.
    if not (
        at == len(data)
        and at % _ALIGNMENT == 0
        and len(slots).bit_count() == 1
        and len(counts) >= len(FIXED_IDS)
        and bounds.shape == (len(sizes) + 1,)
        and len(sizes) < 128
        and bounds[:2].tolist() == [0, len(counts) * WIDE]
        and bounds[-1] == len(cells)
        and all(start <= end for start, end in pairwise(bounds.tolist()))
    ):
        raise ValueError("its parts do not fit together")
    return table

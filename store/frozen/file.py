"""The frozen file: a prologue, a JSON header and little-endian arrays. See docs/frozen.md."""

import json
import struct
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import reduce
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import DamagedStoreError, StoreFileError
from ..files.outputs import Access, access_of, replacing
from ..files.paths import PathLike, label
from ..files.sqlite_files import belongs_to_database
from ..text.marks import FIXED_IDS, START_ID
from ..text.rules import ruleless
from ..text.tokenizers import Tokenizer
from .compact_table import CompactTable
from .mapping import MappedFile, crc32
from .table import WIDE, Table, WordIndex, read_only

MAGIC = b"ngramstore frozen\n\0\0"
# The versions of the format. A file has the lowest that can hold it.
_HASHED, _COMPACT = 1, 2

# The magic, the version, then the header's length and its CRC-32.
_PROLOGUE = struct.Struct(f"<{len(MAGIC)}sIII")
_DTYPES = {_HASHED: ("u1", "<u8", "<i8", "<u4"), _COMPACT: ("u1", "<u8")}
_ALIGNMENT = 64
_BYTES_AT_A_TIME = 1 << 22


@dataclass(frozen=True)
class Provenance:
    """`tokenizer` is None where nothing said how the text was split, as in an ARPA file.

    In a merged model, the last `personal_words` words are those that its base did not have.
    """

    tokenizer: Tokenizer | None
    estimator: str
    revision: int | None = None
    personal_words: int = 0
    access: Access = frozenset()


def _version(table: Table) -> int:
    return _COMPACT if isinstance(table, CompactTable) else _HASHED


def _arrays(table: Table) -> list[NDArray[Any]]:
    if isinstance(table, CompactTable):
        return [table.lexicon, table.cells]
    return [table.index.text, table.index.slots.reshape(-1), table.counts, table.cells]


def _parts(table: Table) -> Iterator[memoryview | bytes]:
    for array, dtype in zip(_arrays(table), _DTYPES[_version(table)], strict=True):
        data = array.astype(dtype, copy=False).data.cast("B")
        for start in range(0, len(data), _BYTES_AT_A_TIME):
            yield data[start : start + _BYTES_AT_A_TIME]
        yield bytes(-len(data) % _ALIGNMENT)


def _contents(table: Table, provenance: Provenance) -> Iterator[memoryview | bytes]:
    fields = {
        **asdict(provenance),
        "lengths": [len(array) for array in _arrays(table)],
        "bounds": table.bounds.tolist(),
        "sizes": table.sizes,
        "crc32": reduce(lambda crc, part: crc32(part, crc), _parts(table), 0),
    }
    del fields["access"]  # The file's own permissions carry it.
    header = json.dumps(fields).encode()
    header += b" " * (-(_PROLOGUE.size + len(header)) % _ALIGNMENT)
    prologue = _PROLOGUE.pack(MAGIC, _version(table), len(header), crc32(header))
    return chain([prologue, header], _parts(table))


def save(table: Table, provenance: Provenance, path: PathLike) -> None:
    with replacing(path, access=provenance.access) as file:
        file.writelines(_in_blocks(_contents(table, provenance)))


def file_size(table: Table, provenance: Provenance) -> int:
    return sum(map(len, _contents(table, provenance)))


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


def load(path: PathLike, *, verify: bool) -> tuple[Table, Provenance]:
    file = _mapped(path)
    name, data = file.name, file.data
    _, version, length, crc = _PROLOGUE.unpack(data[: _PROLOGUE.size].ljust(_PROLOGUE.size))
    at = _PROLOGUE.size + length
    if len(data) >= _PROLOGUE.size and version not in _DTYPES:
        raise StoreFileError(
            f"{name} has frozen format {version}, and this version reads 1 and 2. "
            "Upgrade ngramstore to open it or, if it is damaged, copy it again."
        )
    try:
        if len(data) < at:
            raise EOFError
        if crc32(header := data[_PROLOGUE.size : at]) != crc:
            raise ValueError("its header has changed")
        fields = json.loads(header)
        file.expect(at, fields["crc32"])
        table, personal = _table(file, version, fields), fields.get("personal_words", 0)
        if not (isinstance(personal, int) and 0 <= personal <= len(table.counts) - len(FIXED_IDS)):
            raise ValueError("it has fewer words than its header says")
        tokenizer = _tokenizer(fields["tokenizer"]) if fields["tokenizer"] else None
        estimator, revision = str(fields["estimator"]), fields["revision"]
    except (EOFError, ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        fault = "cut short" if isinstance(error, EOFError) else f"damaged: {error}"
        raise DamagedStoreError(f"{name} is {fault}. Copy it or freeze it again.") from None
    if verify:
        file.verify()
    return table, Provenance(tokenizer, estimator, revision, personal, access_of(path))


def _tokenizer(options: dict[str, Any]) -> Tokenizer:
    return Tokenizer(**{**ruleless(options["name"]), **options})


def _mapped(path: PathLike) -> MappedFile:
    if belongs_to_database(path):
        raise StoreFileError(f"{label(path)} is a SQLite file. Open it with Store.open().")
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            if file.read(len(MAGIC)) == MAGIC:
                return MappedFile(file, label(path))
    except OSError as error:
        raise StoreFileError(
            f"Cannot open {label(path)}: {error.strerror}. Check the path and its permissions."
        ) from error
    raise StoreFileError(
        f"{label(path)} is not a frozen model. Make one from a store or an ARPA file with "
        "`ngramstore freeze`."
    )


def _table(file: MappedFile, version: int, fields: dict[str, Any]) -> Table:
    data, at, arrays = file.data, len(file.header), []
    _require_fit(len(fields["lengths"]) == len(_DTYPES[version]))
    for length, dtype in zip(fields["lengths"], _DTYPES[version], strict=True):
        size = length * np.dtype(dtype).itemsize
        if length < 1:
            raise ValueError("an array is empty")
        if at + size + -size % _ALIGNMENT > len(data):
            raise EOFError
        arrays.append(np.frombuffer(data, dtype, length, at))
        at += size + -size % _ALIGNMENT
    bounds, sizes = np.array(fields["bounds"], np.int64), list(map(int, fields["sizes"]))
    # All that the kernels take on trust.
    _require_fit(at == len(data) and at % _ALIGNMENT == 0 and 0 < len(sizes) < 128)
    if version == _COMPACT:
        lexicon, cells = arrays
        # Every 32 records have a head.
        _require_fit(len(cells) > 1 and all(0 <= size <= 32 * len(cells) for size in sizes))
        compact = CompactTable(lexicon, cells, sizes, file)
        _require_fit(
            sizes[0] + START_ID >= len(FIXED_IDS) and np.array_equal(compact.bounds, bounds)
        )
        return compact
    text, slots, counts, cells = arrays
    _require_fit(
        len(slots).bit_count() == 1
        and len(counts) >= len(FIXED_IDS)
        and bounds.shape == (len(sizes) + 1,)
        and bounds[:2].tolist() == [0, len(counts) * WIDE]
        and bounds[-1] == len(cells)
        and all(start <= end for start, end in pairwise(bounds.tolist()))
    )
    index = WordIndex(text, slots.reshape(-1, 2))
    return Table(index, counts, cells, read_only(bounds), sizes, file)


def _require_fit(fits: bool) -> None:
    if not fits:
        raise ValueError("its parts do not fit together")

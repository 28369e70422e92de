"""Every error that ngramstore raises. Messages name the cause and the remedy."""

_EXTRAS = {
    "cluster": "distributed fsspec",
    "documents": "openpyxl pypdfium2",
    "icu": "icu4py",
    "parquet": "pyarrow",
    "plot": "matplotlib",
    "serve": "docstring-parser httptools pydantic starlette uvicorn",
    "subwords": "sentencepiece tokenizers",
}


def install_advice(extra: str) -> str:
    """Names the extra's libraries, which works however ngramstore itself was installed."""
    return f"To add the extra ngramstore[{extra}], run `pip install {_EXTRAS[extra]}`."


class NgramStoreError(Exception):
    """The base of all errors raised by ngramstore."""


class OptionError(NgramStoreError, ValueError):
    """An option is out of range, or conflicts with how the store was made."""


class InputError(NgramStoreError, ValueError):
    """Text, or the file that should hold it, cannot be read."""

    # Where several files failed, the error of each.
    file_errors: tuple["InputError", ...] = ()


class EmptyStoreError(NgramStoreError):
    """A probability was asked of a store that holds no text."""


class StoreFileError(NgramStoreError):
    """The file is missing, in the way, closed, foreign or of a newer format."""


class ReadOnlyError(NgramStoreError):
    """A write was asked of a read-only store."""


class BusyError(NgramStoreError):
    """Another connection held the store for longer than the timeout."""


class DiskError(NgramStoreError):
    """The disk is full or failed."""


class DamagedStoreError(NgramStoreError):
    """The file is corrupt, or its derived figures disagree with its counts."""


class ClusterError(NgramStoreError):
    """A Dask cluster cannot be reached, or cannot do the work."""

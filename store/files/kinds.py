"""Naming the kind of a file that is not text, so that its refusal can say what to do."""

import re

from ..errors import InputError

_SAVE = "Save its text as .txt or .docx"
_NO_TEXT = "It holds no text to count"
_KINDS = [
    (rb"PK\x03\x04.{26}mimetypeapplication/epub", "an EPUB book", _SAVE),
    (
        rb"PK\x03\x04.{26}mimetypeapplication/vnd\.oasis",
        "an OpenDocument file",
        "Save it as .docx or .xlsx",
    ),
    (rb"PK\x03\x04.*ppt/", "a PowerPoint file", "Save it as PDF"),
    (
        rb"PK\x03\x04|PK\x05\x06|.{257}ustar[\0 ][0 ][0\0]",
        "an archive",
        "One is read if its name ends in .zip or .tar, and it is not inside another. Unpack it",
    ),
    (
        rb"\xd0\xcf\x11\xe0",
        "an old or encrypted Microsoft Office file",
        "Save it as .docx or .xlsx",
    ),
    (rb"7z\xbc\xaf|Rar!\x1a", "a 7z or RAR archive", "Unpack it"),
    (rb"\x1f\x8b\x08", "gzip data", "Add .gz to its name"),
    (rb"BZh\d1AY&SY", "bzip2 data", "Add .bz2 to its name"),
    (rb"\xfd7zXZ\0", "xz data", "Add .xz to its name"),
    (rb"\x28\xb5\x2f\xfd", "Zstandard data", "Add .zst to its name"),
    (rb"\x89PNG\r\n", "a PNG image", _NO_TEXT),
    (rb"\xff\xd8\xff", "a JPEG image", _NO_TEXT),
    (rb"GIF8[79]a.{,12}\0|II\*\0|MM\0\*|RIFF.{4}WEBP", "an image", _NO_TEXT),
    (
        rb"RIFF.{4}(WAVE|AVI )|ID3[\2-\4]|OggS\0|fLaC[\0\x80]|\0.{3}ftyp|\x1aE\xdf\xa3",
        "an audio or video file",
        _NO_TEXT,
    ),
    (rb"\x7fELF|MZ\x90\0|\xcf\xfa\xed\xfe|\xca\xfe\xba\xbe", "a program", _NO_TEXT),
    (rb"\x93NUMPY|\x89HDF|ARROW1\0|\x80[\4\5]\x95", "a NumPy, HDF5, Arrow or pickle file", _SAVE),
    (rb"SQLite format 3\0", "a SQLite database", "Export its text as CSV"),
    (
        rb"ngramstore frozen\n\0|mmap lm http://|\s*\\data\\\s+ngram +1 *=",
        "a language model",
        "A frozen or ARPA file goes in place of the store, in commands that score or predict",
    ),
    (rb"%!PS-Adobe", "a PostScript file", "Convert it to PDF"),
]
_SIGNATURES = b"|".join(b"(?P<k%d>%b)" % (number, kind[0]) for number, kind in enumerate(_KINDS))
_CONTROL_BYTES = bytes([*range(1, 8), *range(14, 26)])
_HEAD_BYTES = 4096


def require_no_binary(head: bytes, name: str) -> None:
    """Refuse a file whose first bytes are the signature of a kind that no reader takes."""
    if found := re.match(_SIGNATURES, head[:_HEAD_BYTES], re.DOTALL):
        _, kind, remedy = _KINDS[int((found.lastgroup or "")[1:])]
        raise InputError(
            f"{name} is {kind}, not text. {remedy}. To leave it out of a folder, use --exclude."
        )


def looks_binary(head: bytes) -> bool:
    """Whether bytes that failed to decode are unlikely to be text in any encoding."""
    head = head[:_HEAD_BYTES]
    # In UTF-16, one of each two bytes may be any control code, but it seldom changes.
    halves = (set(head[start::2]).intersection(_CONTROL_BYTES) for start in (0, 1))
    return min(map(len, halves)) >= 3

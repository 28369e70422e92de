"""Writing in one way what people type in several."""

import re
import unicodedata

from ..errors import InputError
from .patterns import compiled_pattern

# Normalising a run of marks, and pairing flag letters, take time in the square of its length.
MAX_MARKS = 2000
# The languages in which I and i are different letters.
TURKIC = ("tr", "az")

_MARK = r"[\p{M}\p{Regional_Indicator}]"
_LONG_RUN = f"(?<!{_MARK}){_MARK}{{{MAX_MARKS + 1}}}"

# Soft hyphens and direction marks are layout, not spelling. A zero-width space ends a word.
_INVISIBLE = {"\u200b": " ", **dict.fromkeys("\u00ad\u200e\u200f\u2060\ufeff", "")}
_DIRECTIONS = re.compile("[\u061c\u202a-\u202e\u2066-\u2069]")
_APOSTROPHE = re.compile(r"[’‘ʼ＇]|[´`′](?<=[^\W\d_].)(?=[^\W\d_])")
# Latin and Armenian ligatures, and the shapes that an Arabic letter takes beside others.
_LIGATURE = re.compile("[Ĳĳ\ufb00-\ufb17\ufb50-\ufbb1\ufbd3-\ufc5d\ufc64-\ufd3d\ufe80-\ufefc]")


def composed(text: str, rules: tuple[str, ...]) -> str:
    """Join letters and their accents, and take out what cannot be seen."""
    if text.isascii():
        return text
    for invisible, left in _INVISIBLE.items():
        text = text.replace(invisible, left)
    if "directions" in rules:
        text = _DIRECTIONS.sub("", text)
    if len(text) > MAX_MARKS and compiled_pattern(_LONG_RUN).search(text):
        raise InputError(
            f"The text has more than {MAX_MARKS:,} combining marks or flag letters in a row. "
            "Remove them, or use the whitespace tokenizer."
        )
    return unicodedata.normalize("NFC", text)


def respelled(text: str, rules: tuple[str, ...]) -> str:
    """Compose text, with plain apostrophes and no ligatures where the `rules` say so."""
    if text.isascii() and "`" not in text:
        return text
    if "ligatures" in rules:
        text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = composed(text, rules)
    return _APOSTROPHE.sub("'", text) if "apostrophes" in rules else text


def turkic_lower(text: str) -> str:
    """Lower the case where `İ` goes with `i`, and `I` with `ı`."""
    return text.replace("I\u0307", "i").replace("İ", "i").replace("I", "ı").lower()

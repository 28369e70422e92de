"""Keeping a spreadsheet from running a cell's text as a formula."""

import re

# Text that already looks guarded is guarded again, so that reading it back is exact.
_GUARDED = re.compile(r"'+[^\S ]*[-=+@＝＋－＠]")
_FORMULA = re.compile(rf"\s*[-=+@＝＋－＠]|{_GUARDED.pattern}")


def guarded(text: str) -> str:
    """Put a `'` before text that starts as a formula does."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    """Undo `guarded`."""
    return text[1:] if _GUARDED.match(text) else text

"""Warnings that point at the caller's line, however deep in the package they arise."""

import sys
import warnings

_OWN = __name__.partition(".")[0], "contextlib"


def warn(message: str) -> None:
    """Python shows a warning once for each line, so a line of ours would hide the later ones."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _OWN:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)

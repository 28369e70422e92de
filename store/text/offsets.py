"""Places in a text, counted as the caller's language counts them."""

import re
from bisect import bisect_left
from collections.abc import Callable

from ..errors import OptionError

# Python counts code points. JavaScript, Java and Swift's NSRange count UTF-16 units.
OFFSETS = ("code-points", "utf-16")

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


def checked_offsets(offsets: str) -> str:
    if offsets not in OFFSETS:
        raise OptionError(f"Cannot count offsets in {offsets!r}. Use {' or '.join(OFFSETS)}.")
    return offsets


def offset_counter(text: str, offsets: str) -> Callable[[int], int]:
    """A function from an index into `text` to the same place in the unit that `offsets` names.

    >>> offset_counter("\U0001f642 ok", "utf-16")(2)
    3
    """
    is_same = checked_offsets(offsets) == "code-points" or text.isascii()
    wide = [] if is_same else [found.start() for found in _TWO_UNITS.finditer(text)]
    return lambda index: index + bisect_left(wide, index)

"""Regular expressions that know Unicode's properties."""

from functools import cache
from typing import TYPE_CHECKING

from ..errors import OptionError

if TYPE_CHECKING:
    import regex


@cache
def compiled_pattern(pattern: str) -> "regex.Pattern[str]":
    """Compile a pattern once, or say what is wrong with it."""
    import regex  # Most queries hold no punctuation and need not pay for this import.

    try:
        return regex.compile(pattern)
    except (regex.error, TypeError) as error:
        raise OptionError(
            f"Cannot use the pattern {pattern!r}: {error}. Give, as a string, a regular "
            r"expression that matches one token, such as \w+."
        ) from None

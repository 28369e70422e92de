"""Text that only looks like a pattern, as `P(w|h)`, `page?id` and `/etc/x.d/` do."""

import re
from contextlib import suppress

from ...database.handle import Database
from ...database.read.ngrams import count_of
from ...errors import InputError
from ...runtime.warning import warn
from ..pattern_syntax import parse_search
from ..patterns import Pattern, Step, literal
from .phrase_counts import count

_SIGN = re.compile(r"[*?|]|\[(?=\]\{)|(?<!\S)/")


def read_search(database: Database, pattern: Pattern) -> list[Step]:
    """The steps to look for."""
    return unless_text(database, pattern, parse_search(database.tokenizer, pattern))


def unless_text(database: Database, pattern: Pattern, steps: list[Step]) -> list[Step]:
    """A pattern that finds nothing is taken as text, if the store has that. If both fit, warn."""
    if not isinstance(pattern, str) or "\\" in pattern or not _SIGN.search(pattern):
        return steps
    tokens, order = database.tokenizer.tokens(pattern), database.settings.order
    text: list[Step] = [*literal(tokens)]
    windows = (tokens[at : at + order] for at in range(max(len(tokens) - order, 0) + 1))
    # A store may drop punctuation.
    has_signs = all(sign in "".join(tokens) for sign in _SIGN.findall(pattern))
    if not has_signs or text == steps or not all(count_of(database, some) for some in windows):
        return steps
    with suppress(InputError):  # It is too long for the counts, and some text was not kept.
        if not count(database, text, where=None, ignore_case=False):
            return steps
        if not count(database, steps, where=None, ignore_case=True):
            return text
    escaped = _SIGN.sub(r"\\\g<0>", pattern)
    warn(f"{pattern} was read as a pattern. To find the signs themselves, search for {escaped}")
    return steps

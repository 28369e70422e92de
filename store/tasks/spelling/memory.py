"""What a corrector keeps from one call to the next, until one of its stores changes."""

from dataclasses import dataclass, field

from ...runtime.cache import BoundedCache
from ...text.spans import Span
from .candidate import Alternative
from .lexicon import Forms

_MOST_REMEMBERED = 400_000
_MOST_NGRAMS = 100_000


@dataclass
class Memory:
    """`stamps` has each store's revision. All else is filled by what is named."""

    stamps: list[int]
    # `typed_sentences`, by what stands between spaces.
    pieces: dict[str, list[Span]] = field(default_factory=dict)
    # `Lexicon.forms`, by plain form.
    forms: dict[str, Forms] = field(default_factory=dict)
    # `Alternatives.as_typed`, `.trusted` and `.corrections`, by the word as typed.
    as_typed: dict[str, Alternative | None] = field(default_factory=dict)
    trusted: dict[str, Alternative | None] = field(default_factory=dict)
    corrections: dict[str, list[Alternative]] = field(default_factory=dict)
    # `PlaceFinder.rows`: the model's tokens for a typed one.
    tokens: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # `ContextScorer`. An editor asks about much the same line after every key.
    ngrams: BoundedCache[tuple[str, ...], tuple[float, int]] = field(
        default_factory=lambda: BoundedCache(_MOST_NGRAMS)
    )
    # `Features`, by the word as typed, and by that with a correction.
    spellings: dict[str, tuple[float, ...]] = field(default_factory=dict)
    changes: dict[tuple[str, Alternative], tuple[float, ...]] = field(default_factory=dict)

    def is_full(self) -> bool:
        return len(self.forms) + len(self.tokens) + len(self.pieces) > _MOST_REMEMBERED

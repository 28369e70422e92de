"""Choosing the places of a text that may be wrong, and the corrections worth weighing there."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ...text.marks import END, START, UNKNOWN
from ...text.tokenizers import Tokenizer
from ..trust import Trust
from .alternatives import (
    PAIR,
    USUAL,
    Alternatives,
    familiarity,
    is_homophone,
    least_score,
)
from .candidate import Alternative
from .memory import Memory
from .spans import Sentence, Typed, is_spelled_on_purpose

Tokens = tuple[str, ...]

# A usual word is not doubted if its neighbours make it this much likelier.
_SUPPORTED = 0.75
# Words that sound alike are tried at worse odds, for a menu.
_SAME_SOUND = 1.0


@dataclass(slots=True)
class Row:
    """A sentence. The lists have an entry for each typed token.

    `reading` has the model's tokens for each, after an entry for `<s>` and before one for `</s>`.
    `gains` says how much likelier each is here than with no context, and then the same of `</s>`.
    """

    line: int
    typed: list[Typed]
    known: list[Alternative | None]
    reading: list[Tokens]
    gains: list[float] = field(default_factory=list)


@dataclass(slots=True)
class Place:
    """The typed tokens of a row from `first` up to `end`, and what may be put in their place."""

    row: Row
    first: int
    end: int
    kind: int
    options: list[Alternative]
    typed: str
    confidences: list[float] = field(default_factory=list)

    @property
    def span(self) -> tuple[int, int]:
        return self.row.typed[self.first].start, self.row.typed[self.end - 1].end

    def has_homophone(self) -> bool:
        """Whether the likeliest option sounds like a usual word that was typed."""
        best = self.options[self.confidences.index(max(self.confidences))]
        known = self.row.known[self.first]
        return known is not None and self.kind == USUAL and is_homophone(known, best)


class PlaceFinder:
    """Most words are right, and this is where they cost least to pass over."""

    def __init__(
        self, alternatives: Alternatives, trust: Trust, tokenizer: Tokenizer, memory: Memory
    ) -> None:
        self._alternatives = alternatives
        self._trust = trust
        self._tokenizer = tokenizer
        self._memory = memory

    def rows(self, sentences: list[Sentence]) -> list[Row]:
        """The sentences as the model reads them, still without their `gains`."""
        words = {one.token for _, tokens in sentences for one in tokens if one.is_word}
        trusted = self._alternatives.trusted(words)
        return [self._row(sentence, trusted) for sentence in sentences]

    def _row(self, sentence: Sentence, trusted: dict[str, Alternative | None]) -> Row:
        known = [trusted[one.token] if one.is_word else None for one in sentence.tokens]
        reading: list[Tokens] = [(START,)]
        may_drop = self._tokenizer.drop  # Such as fillers.
        for (token, _, _, is_word), word in zip(sentence.tokens, known, strict=True):
            if not is_word or (may_drop and not self._tokens(token)):
                reading.append(self._tokens(token))
            else:
                reading.append(word.tokens if word else (UNKNOWN,))
        return Row(sentence.line, sentence.tokens, known, [*reading, (END,)])

    def _tokens(self, typed: str) -> Tokens:
        if (tokens := self._memory.tokens.get(typed)) is None:
            tokens = self._memory.tokens[typed] = tuple(
                UNKNOWN if token in (START, END) else token
                for token in self._tokenizer.tokens([typed])
            )
        return tokens

    def doubtful(self, rows: list[Row], text: str) -> list[Place]:
        """In the order of the text. The rows must have their `gains`."""
        places = [place for row in rows for place in self._suspects(row, text)]
        singles = [place for place in places if place.kind != PAIR]
        corrections = self._alternatives.corrections({place.typed for place in singles})
        for place in singles:
            place.options = self._worth_weighing(place, corrections[place.typed])
        return [place for place in places if place.options]

    def _suspects(self, row: Row, text: str) -> Iterator[Place]:
        """Two words that may be one, and single words, whose options are yet to be found."""
        last: Typed | None = None
        for at, typed in enumerate(row.typed):
            if not (typed.is_word and row.reading[at + 1]) or self._is_respected(row, at):
                last = None
                continue
            token = typed.token
            is_pair = last and text[last.end : typed.start] == " " and token.islower()
            if last and is_pair and (whole := self._alternatives.joined(last.token, token)):
                yield Place(row, at - 1, at + 1, PAIR, [whole], f"{last.token} {token}")
            kind = familiarity(row.known[at])
            if kind != USUAL or row.gains[at] + row.gains[at + 1] < _SUPPORTED:
                yield Place(row, at, at + 1, kind, [], token)
            last = typed

    def _worth_weighing(self, place: Place, options: list[Alternative]) -> list[Alternative]:
        row, at = place.row, place.first
        if options and (known := row.known[at]):
            least = least_score(known, row.gains[at] + row.gains[at + 1])
            options = [
                other
                for other in options
                if other.score > least
                or (other.score > least - _SAME_SOUND and is_homophone(known, other))
            ]
        if self._trust.blocks_phrases:
            before = [row.typed[at - 1].token] if at else []
            return [one for one in options if not self._trust.ends_blocked([*before, *one.tokens])]
        return options

    def _is_respected(self, row: Row, at: int) -> bool:
        """Whether a word stays as it is, however unlikely."""
        token = row.typed[at].token
        if self._trust.is_accepted(token) or is_spelled_on_purpose(row.typed, at):
            return True
        # People make up compounds freely.
        is_compound = "-" in token and familiarity(row.known[at]) != USUAL
        return is_compound and all(map(self._alternatives.as_typed, filter(None, token.split("-"))))

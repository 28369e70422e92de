"""Finding the words and sentences of what a person has typed, by a store's tokenizer."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, lru_cache

from ..models.base import BaseModel
from ..models.reading import ReadScope
from ..text.spans import Span
from ..text.tokenizers import Tokenizer
from ..text.words import is_unspaced

_LINE_END = re.compile(r"[\r\n]")
_LINE = re.compile(r"[^\r\n]+")
# Numbers, addresses, initials and names such as C++ are tokens, but have no spelling to judge.
_NO_SPELLING = re.compile(r"[\d_@.:/+#]")
_NO_STOPS = re.compile(r"[\w ,'’-]*")
_PLAIN_WORDS, _PIECE = re.compile("[A-Za-z ]*"), re.compile("[^ ]+")
_LAST_LETTER = re.compile(r"([^\W\d_\0-\u02ff])\W?\Z")


class WordFinder:
    """Its tokens keep their case and digits, and none is dropped."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._own = replace(tokenizer, lowercase=False, map_digits=False, drop=())
        # These two may leave punctuation on a word, since they expect text to be tokenised.
        self._is_coarse = tokenizer.name in ("whitespace", "regex")
        usual = Tokenizer(language=tokenizer.language, rules=("symbols", "acronyms", "quotations"))
        self.words = usual if self._is_coarse else self._own
        self._prose = self.words.with_sentences("prose")

    def spans(self, text: str, is_known: Callable[[str], bool]) -> Iterator[Span]:
        """The tokens. One with punctuation on it, as `Mr.` has, stays whole if it `is_known`."""
        if self._own.name != "regex" and _PLAIN_WORDS.fullmatch(text):
            yield from (Span(word[0], *word.span()) for word in _PIECE.finditer(text))
            return
        for line in _LINE.finditer(text):
            for token, start, end in self._own.spans(line[0]):
                span = Span(token, line.start() + start, line.start() + end)
                if not self._is_coarse or token.isalnum() or is_known(token):
                    yield span
                else:
                    for part, first, last in self.words.spans(text[span.start : span.end]):
                        yield Span(part, span.start + first, span.start + last)

    def sentence_starts(self, text: str, rule: str | None = None) -> list[int]:
        """Where sentences start, up to `len(text)`. `rule` says if they run on over line ends.

        Stops count even where a store's sentences were lines, since people type on after them.
        """
        if _NO_STOPS.fullmatch(text):
            return [len(text) - len(text.lstrip())]
        # One line does not show that its writer wraps lines.
        sample = text if _LINE_END.search(text.strip()) else ""
        is_prose = self._own.with_sentences(rule).is_prose(sample)
        # A name stands for what may come, since `Then` would start a sentence even after `Mr.`.
        longer = f"{text}Quinn"
        parts = [(0, longer)] if is_prose else [(m.start(), m[0]) for m in _LINE.finditer(longer)]
        return [start + at for start, part in parts for at in self._prose.sentence_starts(part)]

    def unfinished(self, text: str) -> int:
        """Where the token starts that one more letter would add to. `len(text)` if it is new."""
        piece = "" if text[-1:].isspace() else "".join(text.rsplit(maxsplit=1)[-1:])
        if self._own.name != "regex" and piece.isascii() and (piece.isalpha() or not piece):
            return len(text) - len(piece)
        letter = _LAST_LETTER.search(piece[-2:])
        # Where no space ends a word, the last token may always be unfinished.
        more = "" if is_unspaced(piece[-1:]) else "a"
        tokenizer = self._own if self._own.name == "regex" else self.words
        spans = tokenizer.spans(piece + (letter[1] if letter and more else more))
        reaches_end = spans and spans[-1].end >= len(piece) + len(more)
        return (
            len(text) - len(piece) + min(spans[-1].start, len(piece)) if reaches_end else len(text)
        )

    def has_spelling(self, token: str) -> bool:
        """Whether it is one word of letters, in a script that has spaces."""
        if token.isascii() and token.isalpha():
            return True
        if not token[0].isalpha() or is_unspaced(token) or _NO_SPELLING.search(token):
            return False
        return token.isalpha() or not self._is_coarse or len(self.words.split(token)) == 1


word_finder = lru_cache(maxsize=16)(WordFinder)


def known_test(model: BaseModel, reading: ReadScope) -> Callable[[str], bool]:
    """Tells whether any store of the model has a token."""
    stores, spell = list(map(reading.of, model._origins)), model.tokenizer.spell
    return cache(lambda token: any(store.known_among({spell(token)}) for store in stores))

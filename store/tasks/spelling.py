"""Spelling correction as a noisy channel."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..errors import InputError, OptionError
from ..models.model import Model
from ..models.reading import Reading, Snapshot
from ..text.marks import END, UNKNOWN
from .alternatives import Alternative, Alternatives, Channel
from .decoder import LEAST_LOGPROB, Arc, Decoder
from .letters import SENTENCE_ENDS
from .lexicon import Lexicon, NewWords
from .spans import Span, spans
from .trust import Trust
from .typing_errors import TypingErrors

_BEAM = 3.5
# Added for keeping a word never seen, and more for a capital inside a sentence, as names have.
# Chosen on English and Spanish held-out text: changing a right word is worse than missing a typo.
_NEW_WORD, _NEW_NAME = 1.1, 2.5
_LINES_AT_A_TIME = 500
_MOST_CACHED = 100_000


class Correction(NamedTuple):
    """Put `replacement` in place of `text[start:end]`, which is `original`."""

    start: int
    end: int
    original: str
    replacement: str
    confidence: float


class _Knowledge:
    """What the corrector has worked out from one revision of each store."""

    def __init__(self, lexicons: list[Lexicon], alternatives: Alternatives) -> None:
        self.lexicons = lexicons
        self.alternatives = alternatives
        self._corrections: dict[str, list[Alternative]] = {}

    def corrections(self, typed: str) -> list[Alternative]:
        found = self._corrections.get(typed)
        if found is None:
            if len(self._corrections) > _MOST_CACHED:
                self._corrections = {}
            found = self._corrections[typed] = self.alternatives.corrections(typed)
        return found


class SpellingCorrector:
    """Corrects non-words, real-word slips, missing accents, and words split or run together.

    `channel(typed, intended)` gives log10 P(typed | intended). A word in `accept` is never
    changed, and one in `block` is never offered. `min_count` is as for `complete`.
    """

    def __init__(
        self,
        model: Model,
        channel: Channel | None = None,
        *,
        min_count: int | None = None,
        accept: Iterable[str] = (),
        block: Iterable[str] = (),
    ) -> None:
        if not isinstance(model, Model):
            raise OptionError(f"A corrector needs a model, not {model!r}. Pass KneserNey(store).")
        self.model = model
        self._channel = channel or TypingErrors()
        self._trust = Trust(model, min_count, accept, block)
        self._accepted = Lexicon(
            (w, 1) for w in self._trust.accepted if not self._trust.is_blocked(w)
        )
        self._lexicons: dict[object, tuple[tuple[int, int], Lexicon]] = {}
        self._knowledge: _Knowledge | None = None
        self._new_words: NewWords | None = None

    def correct(self, text: str) -> str:
        """The text with its corrections made, and all else as it was."""
        parts, at = [], 0
        for correction in self.suggest(text):
            parts += [text[at : correction.start], correction.replacement]
            at = correction.end
        return "".join([*parts, text[at:]])

    def suggest(self, text: str) -> list[Correction]:
        """The corrections, in order, each with its share of the readings that were weighed."""
        if not isinstance(text, str):
            raise InputError(f"Cannot correct {type(text).__name__}. Pass the text as a str.")
        lines = list(re.finditer(r"[^\r\n]+", text))
        with Reading() as reading:
            reader = _Reader(self.model, reading, self._know(reading), self._trust)
            found: list[Correction] = []
            for first in range(0, len(lines), _LINES_AT_A_TIME):
                some = lines[first : first + _LINES_AT_A_TIME]
                found += reader.corrections(some, self._spelling_model(reader.knowledge))
            return found

    def _know(self, reading: Reading) -> _Knowledge:
        lexicons = [self._lexicon(*store) for store in self._trust.least_counts(reading)]
        lexicons.append(self._accepted)
        knowledge = self._knowledge
        if not knowledge or knowledge.lexicons != lexicons:
            cased = self.model.tokenizer.tokens(["A"]) == ["A"]
            alternatives = Alternatives(lexicons, self._channel, cased=cased)
            knowledge = self._knowledge = _Knowledge(lexicons, alternatives)
        return knowledge

    def _lexicon(self, snapshot: Snapshot, least: int) -> Lexicon:
        cached = self._lexicons.get(snapshot.origin)
        if not cached or cached[0] != (snapshot.revision, least):
            vocabulary, is_blocked = snapshot.vocabulary(), self._trust.is_blocked
            counted = zip(vocabulary.words, vocabulary.counts.tolist(), strict=True)
            lexicon = Lexicon((w, n) for w, n in counted if n >= least and not is_blocked(w))
            cached = self._lexicons[snapshot.origin] = (snapshot.revision, least), lexicon
        return cached[1]

    def _spelling_model(self, knowledge: _Knowledge) -> NewWords | None:
        """Learnt from the largest store, and again only once that has changed by a tenth."""
        largest = max(knowledge.lexicons, key=lambda lexicon: len(lexicon.forms))
        if not largest.forms:
            return None
        if not self._new_words or abs(len(largest.forms) / self._new_words.size - 1) > 0.1:
            self._new_words = NewWords(largest)
        return self._new_words


class _Reader:
    """Turns lines into lattices and decodes them, during one reading of the stores."""

    def __init__(self, model: Model, reading: Reading, knowledge: _Knowledge, trust: Trust) -> None:
        self.knowledge = knowledge
        self._tokens = model.tokenizer.tokens
        self._trust = trust
        self._scorer = model.scorer(reading)
        self._decoder = Decoder(model, self._scorer)
        unknown = self._scorer.after([]).probabilities([UNKNOWN])[0][0]
        self._unknown = math.log10(unknown) if unknown else LEAST_LOGPROB

    def corrections(
        self, lines: list[re.Match[str]], new_words: NewWords | None
    ) -> Iterator[Correction]:
        if not new_words:
            return
        found = [list(spans(line[0], self._is_token)) for line in lines]
        words = {
            line[0][s.start : s.end]
            for line, row in zip(lines, found, strict=True)
            for s in row
            if s.is_word
        }
        strangers = [word for word in words if not self.knowledge.alternatives.as_typed(word)]
        # The model scores `<unk>` by its context. This swaps its unigram share for the spelling's.
        scores = (score - self._unknown for score in new_words.logprobs(strangers))
        keeping = dict(zip(strangers, scores, strict=True))
        for line, row in zip(lines, found, strict=True):
            texts = [line[0][span.start : span.end] for span in row]
            lattice = [list(self._arcs(at, row, texts, keeping)) for at in range(len(row))]
            path = self._decoder.best_path(lattice, weight=1.0, bonus=0.0, beam=_BEAM)
            for arc, confidence in zip(path.arcs, path.confidences, strict=True):
                start, end = row[arc.start].start, row[arc.end - 1].end
                if arc.text != (original := line[0][start:end]):
                    yield Correction(
                        line.start() + start, line.start() + end, original, arc.text, confidence
                    )
        self._decoder.forget()

    def _is_token(self, piece: str) -> bool:
        tokens = self._tokens(piece)
        return len(tokens) == 1 and any(store.counts(tokens) for store in self._scorer.snapshots)

    def _arcs(
        self, at: int, row: list[Span], texts: list[str], keeping: dict[str, float]
    ) -> Iterator[Arc]:
        typed, alternatives = texts[at], self.knowledge.alternatives
        following = texts[at + 1] if at + 1 < len(row) else ""
        tokens = tuple(self._tokens(typed))
        if not (row[at].is_word and tokens):  # The store may drop a word, such as a filler.
            ends = (
                typed[-1] in SENTENCE_ENDS
                and tokens[-1:] == (typed[-1],)
                and following[:1].isupper()
            )
            yield Arc(at, at + 1, typed, tokens + (END,) * ends, 0.0)
            return
        if known := alternatives.as_typed(typed):
            yield Arc(at, at + 1, typed, known.tokens, known.score)
        else:
            is_name = at > 0 and typed[0].isupper() and texts[at - 1][-1] not in SENTENCE_ENDS
            yield Arc(
                at,
                at + 1,
                typed,
                (UNKNOWN,),
                keeping[typed] + (_NEW_NAME if is_name else _NEW_WORD),
            )
        if self._trust.is_accepted(typed):
            return
        for other in self.knowledge.corrections(typed):
            yield Arc(at, at + 1, other.text, other.tokens, other.score)
        is_next = following and row[at + 1].is_word and row[at + 1].start == row[at].end + 1
        if (
            is_next
            and not self._trust.is_accepted(following)
            and (whole := alternatives.joined(typed, following))
        ):
            yield Arc(at, at + 2, whole.text, whole.tokens, whole.score)

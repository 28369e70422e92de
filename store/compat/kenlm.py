"""The interface of KenLM's Python module, over any model. See docs/decoders.md.

Text is split at ASCII white space, as KenLM splits it, whatever the model's own tokenizer. Each
word then gets the model's spelling, such as its lower case.
"""

import os
import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import total_ordering
from time import perf_counter
from typing import Any, NamedTuple

from ..errors import NgramStoreError, StoreFileError
from ..files.paths import PathLike
from ..models.base import BaseModel
from ..models.frozen.model import TableModel
from ..text.marks import END, START, UNKNOWN, UNKNOWN_ID
from ..text.storable import first_unstorable

__all__ = [
    "ARPALoadComplain",
    "Config",
    "FullScoreReturn",
    "LanguageModel",
    "LoadMethod",
    "Model",
    "State",
]

_WORD = re.compile(r"[^ \t-\r]+")

LoadMethod = IntEnum(
    "LoadMethod", "LAZY POPULATE_OR_LAZY POPULATE_OR_READ READ PARALLEL_READ", start=0
)
ARPALoadComplain = IntEnum("ARPALoadComplain", "ALL EXPENSIVE NONE", start=0)


class LoadError(StoreFileError, OSError):
    """A model cannot be opened. Programs written for KenLM catch `OSError`."""


class Config:
    """KenLM's settings. With `LoadMethod.LAZY` a frozen file is not read through at the start."""

    def __init__(self) -> None:
        self.load_method: int = LoadMethod.POPULATE_OR_READ
        self.show_progress = True
        self.arpa_complain: int = ARPALoadComplain.ALL


class FullScoreReturn(NamedTuple):
    """A word's log10 probability, the longest n-gram found, and whether the word is unknown."""

    log_prob: float
    ngram_length: int
    oov: bool


@total_ordering
class State:
    """The words that can still change a score. Hypotheses with equal states can be merged."""

    # Tokens, or for a frozen model their ids. There is no `__init__`, since a decoder makes a
    # state for each step.
    _words: tuple[Any, ...] = ()

    def _key(self) -> tuple[Any, ...]:
        return tuple(filter(None, self._words))

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, State) else NotImplemented

    def __lt__(self, other: "State") -> bool:
        return self._key() < other._key()

    def __hash__(self) -> int:
        return hash(self._key())


class Model:
    """Stands in for `kenlm.Model`.

    Args:
        path: A store, a frozen file or an ARPA file; or a `Store`, or any model. A store gives
            Kneser-Ney, and follows later ingests.
        config: KenLM's settings.

    Attributes:
        model: The model that answers.
        order: Its order.
        path: Its file's absolute path as bytes, which are empty if it has no one file.
    """

    def __init__(self, path: Any, config: Config | None = None) -> None:
        is_path = isinstance(path, str | bytes | os.PathLike)
        self.path = os.fsencode(os.path.abspath(path) if is_path else _file_of(path) or "")  # noqa: PTH100
        self._source, self._config = self.path if is_path else path, config
        self.model = _opened(os.fsdecode(path), config) if is_path else _as_model(path)
        self.order = self.model.order
        self._tokenizer = self.model.tokenizer
        self._is_frozen = isinstance(self.model, TableModel) and not self._tokenizer.drop
        self._start: tuple[Any, ...] = (START,) * (self.order > 1)
        if isinstance(self.model, TableModel) and self._is_frozen:
            from ..models.frozen.steps import FrozenSteps  # It loads numba.

            steps = FrozenSteps(self.model._table, self._tokenizer)
            self._ids, self._step, self._no_history = steps.ids, steps.step, steps.no_history
            self._start, self._file = steps.history((START,)), self.model._table.file

    def score(self, sentence: str | bytes, bos: bool = True, eos: bool = True) -> float:
        """The log10 probability of a sentence, after `<s>` if `bos` and with `</s>` if `eos`."""
        text = _as_text(sentence)
        if self._is_frozen and "s>" not in text and text.isprintable():
            is_split_alike = self._tokenizer.name == "whitespace"
            return self.model.score(text if is_split_alike else text.split(), bos, eos)
        return sum((found[0] for found in self.full_scores(text, bos, eos)), 0.0)

    def perplexity(self, sentence: str | bytes) -> float:
        """The perplexity of one sentence, whose `</s>` counts as a word."""
        words = len(_WORD.findall(_as_text(sentence))) + 1
        return float(10.0 ** (-self.score(sentence) / words))

    def full_scores(
        self, sentence: str | bytes, bos: bool = True, eos: bool = True
    ) -> Iterator[tuple[float, int, bool]]:
        """Yield what `BaseFullScore` gives for each word, with the arguments of `score`."""
        state = State()
        if bos:
            self.BeginSentenceWrite(state)
        for word in _WORD.findall(_as_text(sentence)) + [END] * bool(eos):
            yield self._full_score(state, word, state)

    def BeginSentenceWrite(self, state: State) -> None:
        """Set `state` to the start of a sentence."""
        state._words = self._start

    def NullContextWrite(self, state: State) -> None:
        """Set `state` to no context at all."""
        state._words = ()

    def BaseScore(self, in_state: State, word: str, out_state: State) -> float:
        """The log10 probability of `word` after `in_state`. `out_state` gets what follows."""
        if not self._is_frozen:
            return self._advance(in_state, word, out_state)[0]
        # The same as in `_full_score`, where a further call would take a fifth of the time.
        if (file := self._file) is not None and perf_counter() > file.next_look:
            file.require_unchanged()
        history = in_state._words or self._no_history
        logprob, _, out_state._words = self._step(history, self._ids[word])
        return logprob

    def BaseFullScore(self, in_state: State, word: str, out_state: State) -> FullScoreReturn:
        """As `BaseScore`, with the length of the n-gram found and whether the word is unknown."""
        return FullScoreReturn(*self._full_score(in_state, word, out_state))

    def __contains__(self, word: str | bytes) -> bool:
        if self._is_frozen:
            return self._ids[_as_text(word)] != UNKNOWN_ID
        return not self._advance(State(), _as_text(word), State())[2]

    def __repr__(self) -> str:
        return f"<Model from {os.path.basename(self.path) or self.model!r}>"  # noqa: PTH119

    def __reduce__(self) -> tuple[Callable[..., "Model"], tuple[object, ...]]:
        return type(self), (self._source, self._config)

    def _full_score(self, state: State, word: str, after: State) -> tuple[float, int, bool]:
        if self._is_frozen:
            if self._file:
                self._file.require_unchanged()
            number = self._ids[word]
            logprob, length, after._words = self._step(state._words or self._no_history, number)
            return logprob, length, number == UNKNOWN_ID
        context = state._words
        logprob, matched, unknown = self._advance(state, word, after)
        if matched is None:
            ngram = [*context, UNKNOWN if unknown else word][-self.order :]
            matched = self.model.explain(ngram, bos=False, eos=False)[-1].order
        return logprob, max(matched, 1), unknown

    def _advance(self, state: State, word: str, after: State) -> tuple[float, int | None, bool]:
        model, context = self.model, state._words
        if word == START:
            # KenLM gives it the probability 1 as a unigram, and so just the cost of backing off.
            logprob = model._advance(context, UNKNOWN)[0] - model._advance((), UNKNOWN)[0]
            after._words = self._start
            return logprob, 1, False
        is_word = first_unstorable(_as_text(word)) < 0 and word
        token = self._tokenizer.spell(word) if is_word else UNKNOWN
        logprob, after._words, found = model._advance(context, token)
        if token == END and not model._spans_sentences:
            after._words = ()
        return logprob, found.matched, found.unknown


class LanguageModel(Model):
    """KenLM's older name for `Model`."""


def _as_text(text: str | bytes) -> str:
    if isinstance(text, str):
        return text
    if isinstance(text, bytes):
        return text.decode(errors="surrogateescape")
    raise TypeError(f"Expected str or bytes, not {type(text).__name__}. Join tokens with spaces.")


def _opened(name: str, config: Config | None) -> BaseModel:
    from ..api.model import FrozenModel
    from ..formats.recognising import kind_of

    try:
        match kind_of(name):
            case "frozen":
                is_lazy = config is not None and config.load_method == LoadMethod.LAZY
                return FrozenModel.load(name, verify=not is_lazy)
            case "arpa":
                return FrozenModel.from_arpa(name)
        from ..api.store import Store

        return _as_model(Store.open(name, readonly=True))
    except NgramStoreError as error:
        raise LoadError(str(error)) from error


def _as_model(source: Any) -> BaseModel:
    if isinstance(source, BaseModel):
        return source
    from ..api.models import KneserNey
    from ..api.store import Store

    if not isinstance(source, Store):
        raise TypeError(f"Expected a path, a store or a model, not {type(source).__name__}.")
    return KneserNey(source)


def _file_of(source: Any) -> PathLike | None:
    database = getattr(source, "_database", None)
    return database.pool.path if database else getattr(source, "path", None)

"""`Model`, with the methods that every public model has, and `FrozenModel`. They only delegate."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from ..database.handle import Database
from ..errors import OptionError
from ..estimators.search import Floats
from ..files.outputs import require_replaceable
from ..files.paths import PathLike
from ..formats.trimming import Pruning, pruned
from ..frozen import file
from ..frozen.workspace import Workspace
from ..models import base
from ..models.frozen.model import TableModel
from ..runtime.memory import DEFAULT_MEMORY, Budget
from ..tasks import channel, completion, generation, prediction
from ..tasks.channel import ChannelTuning, Decoded, Ranked, Scored
from ..tasks.completion import Suggestion
from ..tasks.prediction import State
from ..tasks.trust import Trust
from ..text.marks import START, Text
from ..text.tokenizers import Tokenizer


class Model(base.Model):
    """A language model."""

    def predict(self, context: Text = "", k: int = 10, prefix: str = "") -> list[tuple[str, float]]:
        """The exact k likeliest tokens that start with `prefix`, best first, ties by spelling."""
        return prediction.predict(self, context, k, prefix)

    def distribution(self, context: Text = "") -> tuple[list[str], Floats]:
        """The vocabulary, and an array with each word's probability."""
        return prediction.distribution(self, context)

    def complete(
        self,
        text: str,
        k: int = 10,
        *,
        words: int = 1,
        min_count: int | None = None,
        accept: Iterable[str] = (),
        block: Iterable[str] = (),
    ) -> list[Suggestion]:
        """Suggestions of up to `words` words to show a person, for text as typed.

        A word must have been seen `min_count` times: by default once, or twice in the personal
        stores of a mixture. Words in `accept` need not, and those in `block` are never shown.
        """
        return completion.complete(self, text, k, words, Trust(self, min_count, accept, block))

    def generate(
        self,
        prompt: Text = "",
        seed: int | None = None,
        *,
        temperature: float = 1.0,
        top_k: int | None = None,
        top_p: float = 1.0,
        max_length: int = 100,
    ) -> list[str]:
        """Sample one sentence: the prompt's tokens, then at most `max_length` more."""
        sampling = generation.Sampling(temperature, top_k, top_p, max_length)
        return generation.generate(self, 1, prompt, seed, sampling)[0]

    def generate_many(
        self, number: int, prompt: Text = "", seed: int | None = None, **options: Any
    ) -> list[list[str]]:
        """Sample several sentences from one seed, with the options of `generate`."""
        return generation.generate(self, number, prompt, seed, generation.Sampling(**options))

    def start(self, bos: bool = True) -> State:
        """A decoder's first state: at a sentence's start, or with no context."""
        return prediction.next_state(self, [START] * bos)

    def advance(self, state: State, word: Text) -> tuple[float, State]:
        """The log10 probability of one more word, and the hashable state after it."""
        token = self.one_token(word)
        return self.logprob([token], state), prediction.next_state(self, state, token)

    def rank(self, candidates: Scored, weight: float = 1.0, bonus: float = 0.0) -> list[Ranked]:
        """Sort (text, channel score) pairs by channel + weight * log10 P(text) + bonus * tokens."""
        return channel.rank_lists(self, [candidates], weight, bonus)[0]

    def rank_many(
        self, lists: Iterable[Scored], weight: float = 1.0, bonus: float = 0.0
    ) -> list[list[Ranked]]:
        return channel.rank_lists(self, lists, weight, bonus)

    def decode(
        self, positions: Iterable[Scored], weight: float = 1.0, bonus: float = 0.0
    ) -> Decoded:
        """Choose one (text, channel score) alternative at each position, by the score of `rank`."""
        return channel.decode(self, positions, weight, bonus)

    def tune_ranking(self, lists: Iterable[Scored], references: Iterable[Text]) -> ChannelTuning:
        """The weight and bonus for `rank` that give the fewest word errors."""
        return channel.tune_ranking(self, lists, references)

    def tune_decoding(
        self, items: Iterable[Iterable[Scored]], references: Iterable[Text]
    ) -> ChannelTuning:
        """The weight and bonus for `decode` that give the fewest word errors."""
        return channel.tune_decoding(self, items, references)

    def freeze(self, *, memory: int = DEFAULT_MEMORY, **pruning: Any) -> "FrozenModel":
        """A read-only copy that scores fast, and does not follow later ingests.

        It can be pruned by `min_counts`, `entropy`, `max_ngrams` and `max_bytes`.
        """
        return FrozenModel(*pruned(self, Pruning(**pruning), workspace(self, memory)))

    def to_arpa(self, path: PathLike, *, memory: int = DEFAULT_MEMORY, **pruning: Any) -> list[int]:
        """Write an ARPA file, pruned as by `freeze`. Return each order's number of n-grams."""
        from ..formats.arpa.writing import ArpaWriter  # It loads numba.

        require_replaceable(path)
        table, _ = pruned(self, Pruning(**pruning), workspace(self, memory))
        ArpaWriter(table, spells_space=self.tokenizer.name == "chars").write(path)
        return list(table.sizes)


class FrozenModel(TableModel, Model):
    """A backoff model in read-only tables. Threads may share it, and processes share its file."""

    # The file that it was loaded from, if any.
    path: Path | None = None

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Map a file that `save` wrote."""
        loaded = cls(*file.load(path))
        loaded.path = Path(path).resolve()
        return loaded

    @classmethod
    def from_arpa(
        cls,
        path: PathLike,
        tokenizer: str | None = None,
        lowercase: bool | None = None,
        *,
        encoding: str = "utf-8",
        memory: int = DEFAULT_MEMORY,
    ) -> Self:
        """Read an ARPA file, which may be compressed.

        With no `tokenizer`, it splits text at white space, and in a mixture as the others do.
        """
        from ..formats.arpa.reading import read_arpa  # It loads numba.

        given = Tokenizer(tokenizer or "whitespace", bool(lowercase))
        space = Workspace(Budget(memory))
        table = read_arpa(os.fspath(path), encoding, space, spells_space=tokenizer == "chars")
        return cls(table, file.Provenance(given if tokenizer or lowercase else None, "ARPA"))

    def save(self, path: PathLike) -> None:
        """Write the file whole or not at all. Processes that have the old one keep using it."""
        self.check()
        file.save(self._table, self._provenance, path, self._crc)

    @property
    def ngrams(self) -> list[int]:
        """How many n-grams each order lists."""
        return list(self._table.sizes)

    @property
    def estimator(self) -> str:
        """The class of the model that it was made from, or "ARPA"."""
        return self._provenance.estimator

    @property
    def revision(self) -> int | None:
        """The revision of the store that it was made from, as `Store.info` gives it."""
        return self._provenance.revision

    def __reduce__(self) -> Any:
        """Another process maps the file anew, if there is one."""
        if self.path:
            return _reloaded, (self.path, self._crc, self._provenance, self.threads)
        return _remade, (self._table, self._provenance, self.threads)

    def __repr__(self) -> str:
        return (
            f"<FrozenModel of {self.estimator}, order {self.order}, {sum(self.ngrams):,} n-grams>"
        )


def _reloaded(
    path: Path, crc: int, provenance: file.Provenance, threads: int | None
) -> FrozenModel:
    table, _, found = file.load(path)
    if found != crc:
        raise OptionError(f"{path} has been replaced since this model was loaded. Load it again.")
    model = FrozenModel(table, provenance, crc)
    model.path, model.threads = path, threads
    return model


def _remade(table: Any, provenance: file.Provenance, threads: int | None) -> FrozenModel:
    model = FrozenModel(table, provenance)
    model.threads = threads
    return model


def workspace(model: base.Model, memory: int) -> Workspace:
    """Temporary files go beside a store if they can, since the system's folder is often small."""
    folders = (each.folder for each in model.origins if isinstance(each, Database) and each.folder)
    return Workspace(Budget(memory), next((f for f in folders if os.access(f, os.W_OK)), None))
